"""Random traces, with the steps that single-stepping finds, for the tests of trace readers."""

import functools
import subprocess
from collections import namedtuple

from conftest import ALPHA, BUILD, TARGETS
from exact import BARE
from stepping import ALPHA_BR, ALPHA_BSR, REGIMM, alpha_flow, mips_flow, single_step

Recording = namedtuple("Recording", "program trace steps branches")

# `last` is the index of the step after which it takes effect.
Branch = namedtuple("Branch", "index last flow conditional indirect taken")

BEQ, BLEZ, BGEZ, BGEZAL = 4, 6, 1, 17


def is_conditional(word, alpha):
    op, rs, rt = word >> 26, word >> 21 & 31, word >> 16 & 31
    if alpha:
        return op > ALPHA_BR and op != ALPHA_BSR
    if op == REGIMM:
        return rs != 0 or rt not in (BGEZ, BGEZAL)
    return op >= BEQ and not (op in (BEQ, BLEZ) and rs == rt)


def branches_of(steps, alpha):
    for index, (step, after) in enumerate(zip(steps, steps[1:])):
        flow = (alpha_flow if alpha else mips_flow)(step.word)
        if flow in (None, "syscall"):
            continue
        conditional = is_conditional(step.word, alpha)
        goes_on = after.pc == step.pc + 4
        taken = not (conditional and goes_on) if alpha else bool(step.taken)
        indirect = step.word >> 26 == (0x1A if alpha else 0)
        last = index + (goes_on and not alpha)
        yield Branch(index, last, flow, conditional, indirect, taken)


@functools.cache
def record(program, alpha=False):
    trace = program.with_suffix(".trc")
    command = [BUILD / "qsim", "run", "--hermetic", "--trace", trace, program]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    steps = single_step(program)
    return Recording(program, trace, steps, list(branches_of(steps, alpha)))


def scatter(guest, arch="mipsel"):
    seed = f"-DSEED={list(TARGETS).index(arch)}"
    return record(guest("trace/scatter.c", *BARE, seed, arch=arch), arch in ALPHA)
