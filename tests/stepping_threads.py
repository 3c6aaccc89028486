"""Counts a run with threads, handlers and processes the plain way, as stepping.py does.

A stack here is the whole, unfolded chain of procedures. A longjmp restores the stack that its
setjmp saw, so stack pointers play no part.
"""

import functools
import subprocess
from collections import Counter, defaultdict

from conftest import BUILD
from stepping import EM_ALPHA, alpha_flow, mips_flow

LOAD, STORE = 1, 2


class Thread:
    def __init__(self):
        self.chain = ()  # of arcs, each a caller or None, and a callee
        self.frames = ()  # each a return address or "handler", and the chain before it
        self.branch = None  # a taken one, whose slot has not completed

    def enter(self, caller, callee):
        self.chain += ((caller, callee),)

    def arrive(self, procedure):
        if not self.chain or self.chain[-1][1] != procedure:
            self.enter(None, procedure)

    def push(self, back):
        self.frames += ((back, self.chain),)

    def pop(self):
        back, self.chain = self.frames[-1]
        self.frames = self.frames[:-1]
        return back


class Run:
    """`steps` counts by thread, processor, process, chain, place and access; `calls` by thread,
    process and chain."""

    def __init__(self, program, cpus):
        self.is_alpha = program.read_bytes()[18:20] == EM_ALPHA
        self.threads, self.saved = defaultdict(Thread), {}
        self.steps, self.calls = Counter(), Counter()
        self.order = []  # each instruction's processor, thread and procedure
        self.pids = {}
        command = [BUILD / "tests/tools/step_threads", str(cpus), program]
        output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
        for line in output.splitlines():
            kind, number, *rest = line.split()
            getattr(self, kind)(int(number), *rest)

    def fork(self, child, number):
        parent = self.threads[int(number)]
        self.threads[child].chain = parent.chain
        self.threads[child].frames = parent.frames

    def call(self, number, caller, callee):
        self.threads[number].enter(caller, callee)
        self.calls[number, self.threads[number].chain] += 1

    def handler(self, number, pc, procedure, offset):
        thread = self.threads[number]
        thread.branch = None
        thread.push("handler")
        self.call(number, thread.chain[-1][1], procedure)

    def resume(self, number, pc, procedure, offset):
        while self.threads[number].pop() != "handler":
            pass

    def step(self, number, cpu, pid, image, address, word, access, taken, sp, *places):
        pc, procedure, _, target, callee, offset = places
        thread = self.threads[number]
        thread.arrive(procedure)
        self.pids[number] = int(pid)
        place = image, int(address)
        self.steps[number, int(cpu), thread.chain, place, int(access)] += 1
        self.order.append((int(cpu), number, procedure))

        if self.is_alpha:
            flow, back = alpha_flow(int(word)), int(pc) + 4
            flow = (
                None
                if flow == "syscall" or flow == "jump" and int(target) == back
                else flow
            )
        else:
            flow, back = thread.branch, int(pc) + 4
            thread.branch = mips_flow(int(word)) if taken == "1" else None
        if not flow and callee != procedure and offset == "0":
            is_last = (alpha_flow if self.is_alpha else mips_flow)(
                int(word)
            ) == "syscall"
            flow = None if is_last else "jump"
        if flow:
            self.transfer(
                number, flow, procedure, back, int(target), callee, int(offset)
            )

    def transfer(self, number, flow, caller, back, target, callee, offset):
        thread = self.threads[number]
        if flow.startswith("call"):
            if "setjmp" in callee:
                self.saved[back] = thread.chain, thread.frames
            thread.push(back)
            self.call(number, caller, callee)
        elif flow == "jump" and caller == callee:
            pass
        elif thread.frames and thread.frames[-1][0] == target:
            thread.pop()
        elif target in self.saved:
            thread.chain, thread.frames = self.saved[target]
        elif flow == "jump" and offset in ((0, 8) if self.is_alpha else (0,)):
            self.call(number, caller, callee)
        elif flow == "jump":
            is_open = any(callee == open for _, open in thread.chain)
            thread.enter(None if is_open else caller, callee)
        else:  # to the code that ends a handler
            back, thread.chain = thread.frames[-1]
            assert back == "handler"
            thread.arrive(callee)


@functools.cache
def run_of(program, cpus):
    return Run(program, cpus)
