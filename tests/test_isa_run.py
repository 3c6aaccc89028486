"""Instructions as a guest meets them: against qemu-user, and those that are refused."""

import math
import random
import re
import signal
import struct
import subprocess

import pytest
from mips_words import decode, pack, random_word, rows

WORDS_PER_ROW = 4
SEQUENCE_LENGTH = 8

# A state is the general registers, FCSR, hi, lo, padding, the floating-point registers
# and some memory. $1 is the generator's own.
FCSR, HI, LO, FLOATS, SCRATCH, STATE_BYTES = 128, 132, 136, 144, 400, 432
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


def integer(rng):
    return rng.choice([rng.choice(INTEGERS), rng.getrandbits(32)])


def random_state(rng):
    words = [integer(rng) for _ in range(32)]
    words += [rng.getrandbits(32) & FCSR_WITHOUT_TRAPS, integer(rng), integer(rng), 0]
    pairs = [
        rng.choice([float_bits(rng, 8), float_bits(rng, 4) << 32 | float_bits(rng, 4)])
        for _ in range((STATE_BYTES - FLOATS) // 8)
    ]
    return [f".word {word:#x}" for word in words] + [f".quad {p:#x}" for p in pairs]


def with_field(word, shift, value, bits=5):
    return word & ~((1 << bits) - 1 << shift) | value << shift


def harmless_operands(name):
    """A pair of values that a trap of this name lets pass."""
    return {"tge": (0, 1), "tlt": (1, 0), "teq": (0, 1), "tne": (1, 1)}[name[:3]]


def hide_nan(number, kind):
    """Replaces a NaN by other bits. Where the manual and Unicorn hand a quiet NaN on,
    recent versions of QEMU give the default one."""
    reg = f"$f{number}"
    lines = ["cfc1 $1, $31", f"c.un.{kind} {reg}, {reg}", "bc1f 1f", "ctc1 $1, $31"]
    return lines + [f"mtc1 $29, {reg}"] + [f"mthc1 $29, {reg}"] * (kind == "d") + ["1:"]


def usable(rng, row, word):
    """Lines that run the word, changed so that it neither faults nor goes astray."""
    name, rs, rt = row.name, word >> 21 & 31, word >> 16 & 31
    before, after = [], []
    if "(s)" in row.operands:
        offset = SCRATCH + rng.randrange(3) * 8
        offset += rng.randrange(8) if re.fullmatch(r"[ls](bu?|w[lr]|uxc1)", name) else 0
        word = with_field(word, 21, 1)
        if "t(s)" in row.operands:
            before = [f"la $1, state + {offset - 8}", "li $2, 8"]
            word = with_field(word, 16, 2)
        else:
            before = ["la $1, state"] + [f"ll $2, {offset}($1)"] * (name == "sc")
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
        before = [f"sra ${rs}, 1", f"sra ${rt}, 1"]
    elif match := re.match(r"(n?m?(add|sub)|mul|div|r?sqrt|recip|cvt)\.([sd])", name):
        after = hide_nan(word >> 6 & 31, match[3])
    elif name == "ctc1":
        before = [f"li $1, {integer(rng) & FCSR_WITHOUT_TRAPS:#x}"]
        word = with_field(word, 16, 1)
    elif name == "rdhwr":
        word = with_field(word, 11, rng.choice([1, 3, 29]))
    return before + [f".word {word:#x}"] + after


def instructions(rng, isa):
    """Some words of every row that can run, in random order."""
    table = [row for row in rows() if row.name != "syscall"]
    tries = [(row, random_word(rng, row)) for row in table for _ in range(100)]
    decoded = decode(pack(word for _, word in tries), isa)
    chosen = {row: [] for row in table}
    for (row, word), insn in zip(tries, decoded):
        if insn.runs and len(chosen[row]) < WORDS_PER_ROW:
            chosen[row].append(usable(rng, row, word))
    assert sum(map(bool, chosen.values())) > 200
    result = [lines for some in chosen.values() for lines in some]
    rng.shuffle(result)
    return result


def registers(general, floating, step):
    lines = [f"{general} ${n}, {4 * n}($1)" for n in range(2, 32)]
    return lines + [
        f"{floating} $f{n}, {FLOATS + 8 * n}($1)" for n in range(0, 32, step)
    ]


def program(rng, fr1):
    """Each sequence starts from a random state, and writes out the one it ends in."""
    step = 1 if fr1 else 2
    load = [f"lw $2, {FCSR}($1)", "ctc1 $2, $31", f"lw $2, {HI}($1)", "mthi $2"]
    load += [f"lw $2, {LO}($1)", "mtlo $2", *registers("lw", "ldc1", step)]
    save = ["la $1, state", *registers("sw", "sdc1", step), "cfc1 $2, $31"]
    save += [f"sw $2, {FCSR}($1)", "mfhi $2", f"sw $2, {HI}($1)", "mflo $2"]
    save += [f"sw $2, {LO}($1)", "li $4, 1", "move $5, $1", f"li $6, {STATE_BYTES}"]
    save += ["li $2, 4004", "syscall"]

    pending = instructions(rng, "mips32el-fr1" if fr1 else "mips32el")
    text = [".set noreorder", ".set noat", ".globl __start", "__start:"]
    data = [".data", ".balign 8", "state:", *random_state(rng)]
    for start in range(0, len(pending), SEQUENCE_LENGTH):
        data += [f"state{start}:", *random_state(rng)]
        text += [f"la $1, state{start}", *load]
        text += sum(pending[start : start + SEQUENCE_LENGTH], []) + save
    text += ["li $4, 0", "li $2, 4001", "syscall"]
    return "\n".join(text + data) + "\n"


def states(output):
    return [
        output[i : i + STATE_BYTES].hex() for i in range(0, len(output), STATE_BYTES)
    ]


@pytest.mark.parametrize("mode", ["-mfp32", "-mfp64"])
def test_random_sequences_end_as_under_qemu(qsim, guest, tmp_path, arch, engine, mode):
    source = tmp_path / "sequences.s"
    source.write_text(program(random.Random(arch + mode), mode == "-mfp64"))
    path = guest(source, mode, arch=arch)
    expected = states(subprocess.check_output([f"qemu-{arch}", "-cpu", "24Kf", path]))
    assert len(expected) > 100
    assert states(qsim("run", "--engine", engine, path, text=False).stdout) == expected


def run_lines(qsim, guest, tmp_path, arch, engine, lines):
    """Runs two instructions and then these, and exits with $4 if it can."""
    source = tmp_path / "dies.s"
    start = [".set noreorder", ".globl __start", "__start:", "li $4, 0", "li $5, -1"]
    end = ["li $2, 4001", "syscall", ""]
    source.write_text("\n".join(start + lines + end))
    path = guest(source, arch=arch)
    return qsim("run", "--engine", engine, path, status=None)


@pytest.mark.parametrize(
    "extension, lines",
    [
        ("DSP", [".word 0x7c851010  # addu.qb v0,a0,a1"]),
        ("DSP", [".word 0x00850818  # mult $ac1,a0,a1"]),
        ("MSA", [".word 0x7842080e  # addv.w $w0,$w1,$w2"]),
        ("R6", [".word 0x00851098  # mul v0,a0,a1"]),
        ("R6", [".word 0x18850001  # bgeuc a0,a1"]),
        ("MIPS64", [".word 0x0085102d  # daddu v0,a0,a1"]),
        ("paired-single", [".word 0x46c41000  # add.ps $f0,$f2,$f4"]),
        ("MIPS16", [".word 0x74100000  # jalx", "nop"]),
        ("microMIPS", ["la $2, __start + 1", "jr $2", "nop"]),
    ],
)
def test_an_extension_is_named(qsim, guest, tmp_path, arch, engine, extension, lines):
    result = run_lines(qsim, guest, tmp_path, arch, engine, lines)
    assert result.returncode > 124
    assert extension in result.stderr


@pytest.mark.parametrize(
    "number, lines",
    [
        (signal.SIGFPE, ["lui $2, 0x8000", "add $2, $2, $5"]),
        (signal.SIGFPE, ["teq $4, $0, 7"]),
        (signal.SIGTRAP, ["tne $4, $5"]),
        (signal.SIGTRAP, ["break"]),
        (signal.SIGILL, ["mfc0 $2, $12"]),
        (
            signal.SIGFPE,
            ["li $2, 0x800", "ctc1 $2, $31", "mtc1 $0, $f0", "div.s $f0, $f0"],
        ),
    ],
)
def test_a_trap_has_its_signal(qsim, guest, tmp_path, arch, engine, number, lines):
    result = run_lines(qsim, guest, tmp_path, arch, engine, lines)
    assert result.returncode == 128 + number


def test_narrowing_keeps_a_nan_whose_fraction_is_cut_away(
    qsim, guest, tmp_path, engine
):
    nan = ["lui $2, 0x7ff0", "li $3, 1", "mtc1 $3, $f0", "mthc1 $2, $f0"]
    is_nan = ["cvt.s.d $f2, $f0", "c.un.s $f2, $f2", "li $3, 42", "movt $4, $3, $fcc0"]
    assert (
        run_lines(qsim, guest, tmp_path, "mipsel", engine, nan + is_nan).returncode
        == 42
    )
