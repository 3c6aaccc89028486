"""Alpha instructions in guests, against qemu-alpha and the architecture manual."""

import os
import signal
import struct
import subprocess

import pytest
from alpha_sequences import (
    ALWAYS_TRAP,
    NO_TRAPS,
    STATE_BYTES,
    STATE_NAMES,
    double,
    random_guest,
)
from alpha_words import rows
from conftest import ALPHA, qemu_command
from mips_words import decode, pack

pytestmark = pytest.mark.on(ALPHA)

SEEDS = range(int(os.environ.get("SEEDS", 2)))
ROUNDS = 40

INFINITY, SIGN, QUIET = 0x7FF << 52, 1 << 63, 1 << 51
SMALLEST, LARGEST, ONE = 1 << 52, INFINITY - 1, double(1)
NEAREST = NO_TRAPS | 2 << 58
INV, DZE, OVF, UNF, INE, IOV = (1 << bit for bit in range(52, 58))
DNZ, UNDZ, SUM = 1 << 48, 1 << 60, 1 << 63
# Of Linux's IEEE control word.
TRAP_INV, TRAP_DZE, TRAP_OVF, TRAP_UNF, TRAP_INE = (1 << bit for bit in range(1, 6))
MAP_DMZ, MAP_UMZ = 1 << 12, 1 << 13


def run_qemu(program):
    command = [*qemu_command("alpha"), program]
    return subprocess.run(command, capture_output=True, cwd=program.parent)


@pytest.fixture(scope="module")
def sequences(request, guest, tmp_path_factory):
    made = random_guest(request.param, ROUNDS)
    source = tmp_path_factory.mktemp("sequences") / "random.s"
    source.write_text(made.source())
    program = guest(source, arch="alpha")
    return made, program, run_qemu(program).stdout


@pytest.mark.parametrize("sequences", SEEDS, indirect=True)
def test_random_sequences_equal_qemus(qsim, arch, engine, sequences):
    made, program, expected = sequences
    assert len(expected) == STATE_BYTES * len(made.sequences)
    actual = qsim("run", "--engine", engine, program, text=False).stdout
    states = (struct.iter_unpack("<Q", output) for output in (actual, expected))
    wrong = []
    for index, ((ours,), (theirs,)) in enumerate(zip(*states, strict=True)):
        if ours != theirs and len(wrong) < 10:
            sequence, name = divmod(index, len(STATE_NAMES))
            code = [
                insn.text for insn in decode(pack(made.sequences[sequence]), "alpha")
            ]
            wrong.append(
                f"{STATE_NAMES[name]}: {ours:#x}, not {theirs:#x}, after {code}"
            )
    assert not wrong, "\n".join(wrong)


@pytest.fixture
def lone(guest, tmp_path):
    """Builds a guest that runs `code` on a and b, and prints $f3 and FPCR.

    Both kinds of register 1 and 2 have the operands, and $16 has a too.
    """

    def build(code, a=0, b=0, fpcr=NEAREST, control=None):
        source = tmp_path / "lone.s"
        source.write_text(
            f"""
        .arch ev67
        .globl _start
_start: br $29, 1f
1:      ldgp $29, 0($29)
        lda $9, values
        ldt $f0, 16($9); mt_fpcr $f0
        {"" if control is None else "lda $0, 257; lda $16, 14; lda $17, 24($9); callsys"}
        ldq $1, 0($9); ldq $2, 8($9); itoft $1, $f1; itoft $2, $f2; mov $1, $16
        {code}
        mf_fpcr $f0; stt $f3, 0($9); stt $f0, 8($9)
        lda $0, 4; lda $16, 1; mov $9, $17; lda $18, 16; callsys
        lda $0, 1; clr $16; callsys
        .data
values: .quad {a}, {b}, {fpcr}, {control or 0}
"""
        )
        return guest(source, arch="alpha")

    return build


FPE, TRAP, ILL = signal.SIGFPE, signal.SIGTRAP, signal.SIGILL
ENABLED = "floating-point exception"

# Code, a, b, the control word, the signal, and words of the message.
TRAPS = [
    ("addl/v $1, 1, $31", 2**31 - 1, 0, None, FPE, "integer overflow"),
    ("addq/v $1, $2, $3", -(2**63), -1, None, FPE, "integer overflow"),
    ("subl/v $31, $1, $3", 2**31, 0, None, FPE, "integer overflow"),
    ("subq/v $1, $2, $3", 2**63 - 1, -1, None, FPE, "integer overflow"),
    ("mull/v $1, $2, $3", 2**16, 2**15, None, FPE, "integer overflow"),
    ("mulq/v $1, $2, $3", -(2**63), -1, None, FPE, "integer overflow"),
    ("addt $f1, $f2, $f3", INFINITY, ONE, None, FPE, "-mieee"),
    ("mult $f1, $f2, $f3", 1, ONE, None, FPE, "-mieee"),
    ("mult $f1, $f2, $f3", LARGEST, LARGEST, None, FPE, "-mieee"),
    ("mult/u $f1, $f2, $f3", SMALLEST, SMALLEST, None, FPE, "-mieee"),
    ("divs $f1, $f31, $f3", ONE, 0, None, FPE, "-mieee"),
    ("cmpteq $f1, $f2, $f3", INFINITY | QUIET, ONE, None, FPE, "-mieee"),
    ("cvttq/v $f1, $f3", double(2**63), 0, None, FPE, "-mieee"),
    ("cvtql/v $f1, $f3", 2**31, 0, None, FPE, "-mieee"),
    ("cvtql/sv $f1, $f3", 2**31, 0, TRAP_INV, FPE, ENABLED),
    ("sqrtt/su $f1, $f3", ONE | SIGN, 0, TRAP_INV, FPE, ENABLED),
    ("divt/su $f1, $f31, $f3", ONE, 0, TRAP_DZE, FPE, ENABLED),
    ("addt/su $f1, $f1, $f3", LARGEST, 0, TRAP_OVF, FPE, ENABLED),
    ("mult/su $f1, $f1, $f3", SMALLEST, 0, TRAP_UNF, FPE, ENABLED),
    ("divt/sui $f1, $f2, $f3", ONE, double(3), TRAP_INE, FPE, ENABLED),
    ("gentrap", -1, 0, None, FPE, "integer overflow"),
    ("gentrap", -2, 0, None, FPE, "division by zero"),
    ("gentrap", -7, 0, None, FPE, ENABLED),
    ("gentrap", -8, 0, None, TRAP, "trap instruction"),
    ("bpt", 0, 0, None, TRAP, "trap instruction"),
    ("bugchk", 0, 0, None, TRAP, "trap instruction"),
    ("halt", 0, 0, None, ILL, "privileged"),
    (".long 0x04000000", 0, 0, None, ILL, "reserved"),
    ("ldq $3, 0($31)", 0, 0, None, signal.SIGSEGV, "not mapped"),
]


@pytest.mark.parametrize("case", TRAPS, ids=lambda case: f"{case[0]} {case[1]:#x}")
def test_traps_equal_qemus(qsim, lone, arch, engine, case):
    code, a, b, control, number, words = case
    program = lone(code, a, b, control=control)
    assert run_qemu(program).returncode == -number
    assert words in qsim("run", "--engine", engine, program, status=128 + number).stderr


def test_every_row_is_exercised():
    assert ALWAYS_TRAP <= {case[0] for case in TRAPS}
    exercised = random_guest(SEEDS[0], ROUNDS).exercised
    assert exercised | ALWAYS_TRAP == {row.name for row in rows()}


HALF = double(0.5)

# Code, a, b, FPCR or the control word, and then $f3 and the flags.
RESULTS = {
    "an underflow without /s is a true zero": (
        ("mult $f1, $f2, $f3", SMALLEST | SIGN, HALF),
        (0, UNF | INE),
    ),
    "so is one with UNDZ": (
        ("mult/su $f1, $f2, $f3", SMALLEST | SIGN, HALF, NEAREST | UNDZ),
        (0, UNF),
    ),
    "and one with UMZ": (
        ("mult/sui $f1, $f2, $f3", SMALLEST, HALF, NEAREST, MAP_UMZ),
        (0, UNF | INE),
    ),
    "DMZ makes a subnormal operand zero": (
        ("cmpteq/su $f1, $f31, $f3", 1, 0, NEAREST, MAP_DMZ),
        (double(2), 0),
    ),
    "DNZ does so without /s too": (
        ("addt $f1, $f2, $f3", 1, ONE, NEAREST | DNZ),
        (ONE, 0),
    ),
    "of two NaNs, Fb is the result": (
        ("addt/su $f1, $f2, $f3", INFINITY | QUIET | 2, INFINITY | 1),
        (INFINITY | QUIET | 1, INV),
    ),
    "FPCR alone enables no signal": (
        ("divt/su $f1, $f31, $f3", ONE, 0, 2 << 58),
        (INFINITY, DZE),
    ),
    "an inexact result needs /i to trap": (
        ("divt/su $f1, $f2, $f3", ONE, double(3), NEAREST, TRAP_INE),
        (double(1 / 3), 0),
    ),
    "infinities compare without /s": (
        ("cmptlt $f1, $f2, $f3", INFINITY | SIGN, INFINITY),
        (double(2), 0),
    ),
    "the cycle counter stands still": (("rpcc $1; itoft $1, $f3", 5), (0, 0)),
    "a load into register 31 never faults": (
        ("ldl $31, 0($31); ldt $f31, 8($31); ldq_u $31, 0($1); fmov $f31, $f3", -1),
        (0, 0),
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_follow_the_manual(qsim, lone, arch, engine, name):
    case, (value, flags) = RESULTS[name]
    output = qsim("run", "--engine", engine, lone(*case), text=False).stdout
    result, fpcr = struct.unpack("<QQ", output)
    assert (result, fpcr & (63 * INV | SUM)) == (value, flags | (SUM if flags else 0))
    assert fpcr % (1 << 47) == 0


def test_vax_floating_point_is_refused_by_name(qsim, lone, arch, engine):
    result = qsim(
        "run", "--engine", engine, lone("addg $f1, $f2, $f3"), status=128 + ILL
    )
    assert "VAX floating-point" in result.stderr
