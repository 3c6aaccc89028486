"""Counts a run the plain way, one instruction at a time, to check the profiler against.

It takes from qsim only the stream of completed instructions. Which of them branch and call
is decoded here from the architectures' manuals, and the call stack is kept here too.
"""

import functools
import subprocess
from collections import Counter, namedtuple

from conftest import BUILD

# `address` and `procedure` are the image's own. `sp` is that after the instruction.
Step = namedtuple(
    "Step", "image access pc address procedure word cycles taken sp reference size"
)
Frame = namedtuple("Frame", "return_address sp open")

SPECIAL, REGIMM, J, JAL, COP1, BC1 = 0, 1, 2, 3, 17, 8
JR, JALR, SYSCALL, RA = 8, 9, 12, 31
BRANCHES, LIKELY_BRANCHES = range(4, 8), range(20, 24)
ALPHA_JUMP, ALPHA_BR, ALPHA_BSR, CALLSYS = 0x1A, 0x30, 0x34, 0x83
EM_ALPHA = b"\x26\x90"


@functools.cache
def single_step(program):
    output = subprocess.check_output(
        [BUILD / "tests/tools/step", program],
        cwd=program.parent,
        stdin=subprocess.DEVNULL,
        text=True,
    )
    lines = map(str.split, output.splitlines())
    return [Step(image, access, *map(int, rest)) for image, access, *rest in lines]


def lackey_stream(steps):
    stream = []
    for step in steps:
        stream.append(f"I  {step.pc:08x},4")
        if step.access != "-":
            stream.append(f" {step.access} {step.reference:08x},{step.size}")
    return stream


@functools.cache
def mips_flow(word):
    """None, "syscall", "jump", "return", "call" or "call if taken"."""
    op, rs, rt, function = word >> 26, word >> 21 & 31, word >> 16 & 31, word & 63
    if op == SPECIAL:
        jump = "return" if rs == RA else "jump"
        return {JR: jump, JALR: "call", SYSCALL: "syscall"}.get(function)
    if op == REGIMM and rt in range(16, 20):
        always, never = rs == 0 and rt & 1, rs == 0 and not rt & 1
        if never or word & 0xFFFF == 1:  # the idioms that only read the pc
            return "jump"
        return "call" if always else "call if taken"
    if op == JAL:
        return "call"
    is_jump = op == J or op in BRANCHES or op in LIKELY_BRANCHES
    if is_jump or op == REGIMM and rt < 4 or op == COP1 and rs == BC1:
        return "jump"
    return None


def alpha_flow(word):
    op, ra, rb, hint = word >> 26, word >> 21 & 31, word >> 16 & 31, word >> 14 & 3
    if op == ALPHA_JUMP and ra == 31:
        return "return" if hint == 2 or rb == 26 else "jump"
    if op == ALPHA_JUMP or op == ALPHA_BSR and ra != 31 and word % (1 << 21):
        return "call"
    return "jump" if op >= ALPHA_BR else "syscall" if word == CALLSYS else None


def place_of(step):
    return step.image, step.address


def procedure_of(step):
    return step.image, step.procedure


class Counts:
    """Of the first `limit` steps. `calls` and `inclusive` are by procedure and by arc."""

    flow = staticmethod(mips_flow)
    slots = 1  # after a branch
    entries = [0]  # where a procedure may be called, from its start

    def is_taken(self, step, after):
        return step.taken

    def __init__(self, steps, limit=None):
        flow = self.flow
        done, ahead = steps[:limit], steps[1:][:limit]
        self.instructions = Counter(map(place_of, done))
        self.own = Counter(map(procedure_of, done))
        self.pairs = Counter(zip(map(place_of, done), map(place_of, done[1:])))
        last = done[-1]
        if len(done) < len(steps):
            self.last_pair = [(place_of(last), place_of(steps[len(done)]))]
        elif flow(last.word) != "syscall":  # the next instruction faulted
            self.last_pair = [(place_of(last), (last.image, last.address + 4))]
        else:
            self.last_pair = []

        flows = Counter(flow(step.word) for step in done)
        accesses = Counter(step.access for step in done)
        self.events = {
            "instructions": len(done),
            "loads": accesses["L"],
            "stores": accesses["S"],
            "branches": len(done) - flows[None] - flows["syscall"],
            "calls": flows["call"],
            "syscalls": flows["syscall"],
            "cycles": sum(step.cycles for step in done),
        }

        self.calls, self.inclusive = Counter(), Counter()
        self.stack = [Frame(None, float("inf"), {procedure_of(done[0])})]
        self.charged = 0
        slots = self.slots
        transfers = zip(done, done[slots:], ahead[slots:])
        for now, (branch, last, after) in enumerate(transfers, 1 + slots):
            if self.is_taken(branch, after):
                self.transfer(branch, last.sp, after, now)
        self.charge(len(done))

    def charge(self, now):
        """All that is on the stack pays for the time since the last change, once."""
        for key in self.stack[-1].open:
            self.inclusive[key] += now - self.charged
        self.charged = now

    def transfer(self, branch, sp, target, now):
        self.charge(now)
        kind, top = self.flow(branch.word), self.stack[-1]
        caller, callee = procedure_of(branch), procedure_of(target)
        entered = callee, (caller, callee)
        if kind.startswith("call"):
            self.events["calls"] += kind == "call if taken"
            self.calls.update(entered)
            back = branch.pc + 4 + 4 * self.slots
            self.stack.append(Frame(back, sp, top.open.union(entered)))
        elif kind == "jump" and caller == callee:
            pass
        elif kind == "jump" and target.address - target.procedure in self.entries:
            self.calls.update(entered)
            top.open.update(entered)
        elif target.pc == top.return_address:
            self.stack.pop()
        else:  # longjmp
            while self.stack[-1].sp <= sp:
                self.stack.pop()


class AlphaCounts(Counts):
    flow = staticmethod(alpha_flow)
    slots = 0
    entries = [0, 8]

    def is_taken(self, step, after):
        return self.flow(step.word) in ("call", "return") or (
            self.flow(step.word) == "jump"
            and (after.pc != step.pc + 4 or after.procedure != step.procedure)
        )


@functools.cache
def counts_of(program, limit):
    is_alpha = program.read_bytes()[18:20] == EM_ALPHA
    return (AlphaCounts if is_alpha else Counts)(single_step(program), limit)
