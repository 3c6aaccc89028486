"""Instructions as a guest meets them: against qemu-user, and those that are refused."""

import functools
import math
import random
import re
import signal
import struct
import subprocess

import pytest
from alpha_words import with_field
from conftest import MIPS, MIPS32, MIPS64, ROOT, TARGETS, qemu_command
from mips_words import decode, pack, random_word, rows

WORDS_PER_ROW = 12
SEQUENCE_LENGTH = 8

# A state is the general registers, FCSR, hi, lo, padding, the floating-point registers
# and some memory, in 8 bytes each. $1 is the generator's own.
FCSR, HI, LO, FLOATS, SCRATCH, STATE_BYTES = 256, 264, 272, 288, 544, 576
FCSR_WITHOUT_TRAPS = 0xFF80007F

INTEGERS = [
    0,
    1,
    2,
    31,
    32,
    0x80,
    0xFF,
    0x8000,
    0xFFFF,
    2**31 - 1,
    2**31,
    2**32 - 1,
]
LONGS = [
    63,
    64,
    2**32,
    2**63 - 1,
    2**63,
    2**64 - 2**31,
    2**64 - 2**15,
    2**64 - 1,
]

# The rows that never complete, and the signal that each gives.
PRIVILEGED = """cache mfc0 mtc0 dmfc0 dmtc0 rdpgpr wrpgpr di ei tlbr tlbwi tlbwr tlbp eret
    deret wait""".split()
FATAL = dict.fromkeys(PRIVILEGED, signal.SIGILL)
FATAL |= dict.fromkeys(["break", "sdbbp"], signal.SIGTRAP)

REALS = [
    0.0,
    0.5,
    1.0,
    1.5,
    2.5,
    1 / 3,
    2.0**31,
    2.0**63,
    3e38,
    2e-38,
    1e-45,
    math.inf,
]
DOUBLES = [5e-324, 2.3e-308, 1.7e308]
NANS = {4: [0x7F900000, 0x7FC00000], 8: [0x7FF2 << 48, 0x7FF8 << 48]}


def float_bits(rng, size):
    if rng.random() < 0.1:
        return rng.choice(NANS[size])
    value = rng.choice(REALS + DOUBLES * (size == 8) + [rng.uniform(0, 100)] * 4)
    packed = struct.pack(">f" if size == 4 else ">d", value * rng.choice([1, -1]))
    return int.from_bytes(packed, "big")


def integer(rng, wide=False):
    """Of the wide ones, some are words with their sign extended, and some without."""
    word = rng.choice([rng.choice(INTEGERS), rng.getrandbits(32)])
    extended = (word ^ 2**31) - 2**31 & 2**64 - 1
    longs = [word, extended, rng.choice(LONGS), rng.choice(LONGS), rng.getrandbits(64)]
    return rng.choice(longs) if wide else word


def random_state(rng, wide):
    form = ".quad {:#x}" if wide else ".word {:#x}, 0"
    lines = [form.format(integer(rng, wide)) for _ in range(FLOATS // 8)]
    lines[FCSR // 8] = f".word {rng.getrandbits(32) & FCSR_WITHOUT_TRAPS:#x}, 0"
    pairs = [
        rng.choice([float_bits(rng, 8), float_bits(rng, 4) << 32 | float_bits(rng, 4)])
        for _ in range((STATE_BYTES - FLOATS) // 8)
    ]
    return lines + [f".quad {p:#x}" for p in pairs]


def harmless_operands(name):
    """A pair of values that a trap of this name lets pass."""
    return {"tge": (0, 1), "tlt": (1, 0), "teq": (0, 1), "tne": (1, 1)}[name[:3]]


def hide_nan(number, kind):
    """Replaces a NaN by other bits. Where the manual and Unicorn hand a quiet NaN on,
    recent versions of QEMU give the default one."""
    reg = f"$f{number}"
    lines = ["cfc1 $1, $31", f"c.un.{kind} {reg}, {reg}", "bc1f 1f", "ctc1 $1, $31"]
    return lines + [f"mtc1 $29, {reg}"] + [f"mthc1 $29, {reg}"] * (kind == "d") + ["1:"]


def usable(rng, row, word, wide):
    """Lines that run the word, changed so that it neither faults nor goes astray."""
    name, rs, rt = row.name, word >> 21 & 31, word >> 16 & 31
    before, after = [], []
    if "(s)" in row.operands:
        offset = SCRATCH + rng.randrange(3) * 8
        offset += (
            rng.randrange(8) if re.fullmatch(r"[ls](bu?|[wd][lr]|uxc1)", name) else 0
        )
        word = with_field(word, 21, 1)
        if "t(s)" in row.operands:
            before = [f"la $1, state + {offset - 8}", "li $2, 8"]
            word = with_field(word, 16, 2)
        else:
            link = f"{name.replace('sc', 'll')} $2, {offset}($1)"
            before = ["la $1, state"] + [link] * name.startswith("sc")
            word = word if name == "synci" else with_field(word, 0, offset, 16)
    elif name in ("j", "jal"):
        return [f"{name} 1f", "addiu $2, 1", "addiu $3, 1", "1:"]
    elif name.startswith(("j", "b")):
        after = ["addiu $2, 1", "addiu $3, 1", "1:"]
        if name.startswith("j"):
            before, word = ["la $1, 1f"], with_field(word, 21, 1)
        else:
            word = with_field(word, 0, 2, 16)
    elif re.fullmatch(r"t(ge|lt|eq|ne)i?u?", name):
        a, b = harmless_operands(name)
        before, word = [f"li $1, {a}", f"li $2, {b}"], with_field(word, 21, 1)
        word = with_field(word, 0, b, 16) if "i" in name else with_field(word, 16, 2)
    elif name in ("add", "addi", "sub"):
        before = [f"sll ${n}, 0; sra ${n}, 1" for n in (rs, rt)]
    elif name in ("dadd", "daddi", "dsub"):
        before = [f"dsra ${n}, 1" for n in (rs, rt)]
    elif name == "cfc1" and wide and not word >> 11 & 31:
        word = with_field(word, 11, 31)  # QEMU's FIR tells of formats that qsim lacks
    elif match := re.match(r"(n?m?(add|sub)|mul|div|r?sqrt|recip|cvt)\.([sd])", name):
        after = hide_nan(word >> 6 & 31, match[3])
    elif name == "ctc1":
        before = [f"li $1, {integer(rng) & FCSR_WITHOUT_TRAPS:#x}"]
        word = with_field(word, 16, 1)
    elif name == "rdhwr":
        word = with_field(word, 11, rng.choice([1, 3, 29]))
    return before + [f".word {word:#x}"] + after


@functools.cache
def instructions(isa):
    """Some words of every row that can run, by row."""
    rng = random.Random(isa)
    table = [row for row in rows(isa) if row.name != "syscall"]
    tries = [(row, random_word(rng, row)) for row in table for _ in range(100)]
    decoded = decode(pack(word for _, word in tries), isa)
    chosen = {row: [] for row in table}
    for (row, word), insn in zip(tries, decoded):
        if insn.runs and len(chosen[row]) < WORDS_PER_ROW:
            chosen[row].append(usable(rng, row, word, isa == "mips64el"))
    return chosen


def registers(general, floating, step):
    lines = [f"{general} ${n}, {8 * n}($1)" for n in range(2, 32)]
    return lines + [
        f"{floating} $f{n}, {FLOATS + 8 * n}($1)" for n in range(0, 32, step)
    ]


def source_of(lines):
    start = ['#include "exact/asm.h"', ".set noat", "begin __start"]
    return "\n".join(start + lines) + "\n"


@functools.cache
def sequences(arch, mode):
    """Each starts from a random state, and writes out the one it ends in."""
    rng, wide = random.Random(arch + mode), arch in MIPS64
    step = 2 if mode == "-mfp32" else 1
    load = [f"lw $2, {FCSR}($1)", "ctc1 $2, $31", f"lp $2, {HI}($1)", "mthi $2"]
    load += [f"lp $2, {LO}($1)", "mtlo $2", *registers("lp", "ldc1", step)]
    save = ["la $1, state", *registers("stp", "sdc1", step), "cfc1 $2, $31"]
    save += [f"sw $2, {FCSR}($1)", "mfhi $2", f"stp $2, {HI}($1)", "mflo $2"]
    save += [f"stp $2, {LO}($1)", "li $4, 1", "move $5, $1", f"li $6, {STATE_BYTES}"]
    save += ["li $2, __NR_write", "syscall"]

    isa = "mips64el" if wide else "mips32el" + "-fr1" * (step == 1)
    pending = sum(instructions(isa).values(), [])
    rng.shuffle(pending)
    text, data = [], [".data", ".balign 8", "state:", *random_state(rng, wide)]
    for start in range(0, len(pending), SEQUENCE_LENGTH):
        data += [f"state{start}:", *random_state(rng, wide)]
        text += [f"la $1, state{start}", *load]
        text += sum(pending[start : start + SEQUENCE_LENGTH], []) + save
    return source_of([*text, "exit $0", *data])


def states(output):
    return [
        output[i : i + STATE_BYTES].hex() for i in range(0, len(output), STATE_BYTES)
    ]


@pytest.fixture
def build(guest, arch, tmp_path):
    def from_text(text, *flags):
        (tmp_path / "guest.S").write_text(text)
        return guest(tmp_path / "guest.S", f"-I{ROOT}/tests/guests", *flags, arch=arch)

    return from_text


@pytest.mark.on(*MIPS, every_pair=True)
def test_random_sequences_end_as_under_qemu(qsim, build, arch, engine):
    for mode in ["-mfp64"] + ["-mfp32"] * (arch in MIPS32):
        path = build(sequences(arch, mode), mode)
        expected = states(subprocess.check_output([*qemu_command(arch), path]))
        assert len(expected) > 100
        result = qsim("run", "--engine", engine, path, text=False)
        assert states(result.stdout) == expected


@pytest.mark.parametrize("isa", ["mips32el-fr1", "mips64el"])
def test_every_row_is_exercised(isa):
    """By the sequences, which also make system calls, or else by the next test."""
    left_out = {row.name for row, words in instructions(isa).items() if not words}
    assert left_out == FATAL.keys() & {row.name for row in rows(isa)}
    assert len(instructions(isa)) > (250 if isa == "mips64el" else 210)


@pytest.mark.on(*MIPS)
def test_rows_that_never_complete_give_their_signal(qsim, build, arch, engine):
    """The guest runs the word that the number of its arguments chooses."""
    fatal = [row for row in rows(TARGETS[arch].isa) if row.name in FATAL]
    lines = ["lp $2, ($sp); sll $2, 2; la $3, 1f - 4; addp $3, $2; jr $3; nop; 1:"]
    path = build(source_of(lines + [f".word {row.match:#x}" for row in fatal]))
    for index, row in enumerate(fatal):
        qsim(
            "run", "--engine", engine, path, *"x" * index, status=128 + FATAL[row.name]
        )


@pytest.fixture
def run_lines(qsim, build, engine):
    """Runs two instructions and then some more, and exits with $4 if it can."""

    def run(lines):
        path = build(source_of(["li $4, 0", "li $5, -1", *lines, "exit $4"]))
        return qsim("run", "--engine", engine, path, status=None)

    return run


@pytest.mark.on(*MIPS)
@pytest.mark.parametrize(
    "extension, lines",
    [
        ("DSP", [".word 0x7c851010 /* addu.qb v0,a0,a1 */"]),
        ("DSP", [".word 0x00850818 /* mult $ac1,a0,a1 */"]),
        ("MSA", [".word 0x7842080e /* addv.w $w0,$w1,$w2 */"]),
        ("R6", [".word 0x00851098 /* mul v0,a0,a1 */"]),
        ("R6", [".word 0x18850001 /* bgeuc a0,a1 */"]),
        ("MIPS64", [".word 0x0085102d /* daddu v0,a0,a1 */"]),
        ("Loongson", [".word 0x70891813 /* gsdmultu v1,a0,t1 */"]),
        ("Octeon", [".set arch=octeon", "seq $3, $4, $9"]),
        ("Octeon", [".set arch=octeon", "bbit0 $3, 1, .", "nop"]),
        ("paired-single", [".word 0x46c41000 /* add.ps $f0,$f2,$f4 */"]),
        ("MIPS16", [".word 0x74100000 /* jalx */", "nop"]),
        ("bad pointer, or MIPS16 or microMIPS", ["la $2, __start + 1", "jr $2", "nop"]),
    ],
)
def test_an_extension_is_named(run_lines, arch, extension, lines):
    result = run_lines(lines)
    if extension == "MIPS64" and arch in MIPS64:
        assert (result.returncode, result.stderr) == (0, "")
        return
    assert result.returncode > 124
    assert extension in result.stderr


@pytest.mark.on(*MIPS)
@pytest.mark.parametrize(
    "number, lines",
    [
        (signal.SIGFPE, ["lui $2, 0x8000", "add $2, $2, $5"]),
        (signal.SIGFPE, ["teq $4, $0, 7"]),
        (signal.SIGTRAP, ["tne $4, $5"]),
        (
            signal.SIGFPE,
            ["li $2, 0x800", "ctc1 $2, $31", "mtc1 $0, $f0", "div.s $f0, $f0"],
        ),
    ],
)
def test_a_trap_has_its_signal(run_lines, number, lines):
    assert run_lines(lines).returncode == 128 + number


@pytest.mark.on(MIPS64)
@pytest.mark.parametrize(
    "lines, status",
    [
        (["dsrl $2, $5, 1", "daddi $2, 1"], 128 + signal.SIGFPE),
        (["dsll $2, $5, 63", "dadd $2, $5"], 128 + signal.SIGFPE),
        (["dsll $2, $5, 63", "dsub $2, $0, $2"], 128 + signal.SIGFPE),
        (["dsll $2, $5, 63", "dsub $4, $5, $2"], 255),
        (["dsll $2, $5, 63", "ddiv $0, $2, $5", "mflo $4", "dsrl $4, 60"], 8),
        (["dsll $2, $5, 32", "tne $2, $0"], 128 + signal.SIGTRAP),
        (["lld $2, 4($sp)"], 128 + signal.SIGBUS),
    ],
)
def test_doublewords_at_their_limits(run_lines, lines, status):
    assert run_lines(lines).returncode == status


def test_narrowing_keeps_a_nan_whose_fraction_is_cut_away(run_lines):
    nan = ["lui $2, 0x7ff0", "li $3, 1", "mtc1 $3, $f0", "mthc1 $2, $f0"]
    is_nan = ["cvt.s.d $f2, $f0", "c.un.s $f2, $f2", "li $3, 42", "movt $4, $3, $fcc0"]
    assert run_lines(nan + is_nan).returncode == 42
