"""Alpha guests of random instructions, the same for the same seed.

A guest runs short sequences from edge values, and prints its registers, FPCR and memory after
each. Operands are chosen so that nothing traps, and to stay clear of the places where qemu-alpha
departs from the architecture, which docs/isa.md lists.
"""

import math
import random
import struct

from alpha_words import (
    LITERAL,
    TRAPS,
    ZERO,
    A,
    B,
    C,
    field,
    random_word,
    rows,
    with_field,
)

# Left to the frame: $28 links, $29 points at the memory, and $30 at the next values.
REGISTERS = range(28)
MEMORY_BYTES = 64
STATE_NAMES = [
    *(f"${n}" for n in REGISTERS),
    *(f"$f{n}" for n in REGISTERS),
    *(f"memory {at}" for at in range(0, MEMORY_BYTES, 8)),
    "fpcr",
]
STATE_BYTES = 8 * len(STATE_NAMES)
ALWAYS_TRAP = {"bpt", "bugchk", "gentrap"}
NO_TRAPS = 0x600E8000 << 32

INTEGERS = [
    sign * (1 << bits) + step & (1 << 64) - 1
    for bits in (0, 3, 7, 8, 15, 16, 24, 31, 32, 53, 62, 63)
    for step in (-1, 0, 1)
    for sign in (1, -1)
]


def double(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def real(bits):
    return struct.unpack("<d", struct.pack("<Q", bits))[0]


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def any_integer(rng):
    lanes = bytes(rng.choices([0, 1, 0x7F, 0x80, 0xFF], k=8))
    choices = [
        rng.choice(INTEGERS),
        rng.getrandbits(64),
        int.from_bytes(lanes, "little"),
    ]
    return rng.choice(choices)


def any_float(rng, single, tame=False):
    """In the register format. No operation on tame ones leaves the normal range."""
    reach, spare = (127, 29) if single else (1023, 0)
    exponents = [0, 1, -1, 23, 31, 52, rng.randrange(-60, 60)]
    if not tame:
        exponents += [62, 63, 64, 100, 127, -126, -127, reach, 1 - reach, reach // 2]
    exponent = 1023 + max(1 - reach, rng.choice(exponents))
    if not tame and rng.random() < 0.3:
        exponent = rng.choice([0, 0x7FF])
    fractions = [0, 0, 1 << spare, 1 << 51, (1 << 52) - 1, 1 << 28, rng.getrandbits(52)]
    fraction = rng.choice(fractions) >> spare << spare
    return rng.getrandbits(1) << 63 | exponent << 52 | fraction


def any_fpcr(rng):
    flags = rng.choice([0, 0x10, rng.getrandbits(6)])
    zero_operands = rng.random() < 0.1
    return NO_TRAPS | rng.getrandbits(2) << 58 | flags << 52 | zero_operands << 48


class Guest:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines, self.values = [], []
        self.sequences, self.exercised = [], set()

    def load(self, mnemonic, register, value):
        self.lines += [f"{mnemonic} {register}, 0($30)", "lda $30, 8($30)"]
        self.values.append(value % (1 << 64))

    def float_operands(self, row, word):
        """Returns the word, whose Fb may have to change."""
        rng, completed = self.rng, word >> TRAPS & 4
        if not completed and field(word, B) == ZERO:
            word = with_field(word, B, rng.choice(REGISTERS))
        single = row.name in ("adds", "subs", "muls", "divs", "sqrts", "cvtst")
        tame = not completed or rng.random() < 0.3
        a, b = (any_float(rng, single, tame) for _ in range(2))
        if math.isnan(real(b)) and math.isnan(real(a)) or rng.random() < 0.1:
            a = b
        if row.name.startswith("cvtq"):
            fits = row.name == "cvtql" and word >> TRAPS & 7 == 1
            b = signed(any_integer(rng), 32 if fits else 64)
        elif row.name.startswith("sqrt") and not completed:
            b &= (1 << 63) - 1
        self.load("ldt", f"$f{field(word, A)}", a)
        self.load("ldt", f"$f{field(word, B)}", b)
        return word

    def checked_operands(self, row, word):
        rng, bits = self.rng, 32 if row.name[3] == "l" else 64
        operation = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}
        ra, rb = field(word, A), ZERO if word & LITERAL else field(word, B)
        while True:
            values = {ra: any_integer(rng), rb: any_integer(rng), ZERO: 0}
            b = word >> 13 & 255 if word & LITERAL else signed(values[rb], bits)
            exact = operation[row.name[:3]](signed(values[ra], bits), b)
            if exact == signed(exact, bits):
                break
        for register, value in values.items():
            self.load("ldq", f"${register}", value)

    def memory_operands(self, row, word):
        rng = self.rng
        offset = rng.randrange(MEMORY_BYTES - 7)
        if row.name.endswith(("_l", "_c")) or rng.random() < 0.7:
            offset &= ~7
        if row.name.endswith("_c"):  # it fails after another
            self.lines.append(f"ld{row.name[2]}_l $28, {offset}($29)")
            if rng.random() < 0.3:
                self.lines.append(f"{row.name} $28, {offset}($29)")
        return with_field(word, B, 29) & ~0xFFFF | offset

    def add(self, row):
        word, after = random_word(self.rng, row, REGISTERS), []
        skipped = "eqv $0, 1, $0"
        if row.traps:
            word = self.float_operands(row, word)
        elif row.name.endswith("/v"):
            self.checked_operands(row, word)
        elif "o(b)" in row.operands and not row.name.startswith("lda"):
            word = self.memory_operands(row, word)
        elif row.operands.endswith("p"):
            word, after = with_field(word, 0, 1, 21), [skipped]
        elif row.operands.startswith("a,(b)"):
            through = self.rng.choice(REGISTERS)
            distance = 12 + self.rng.randrange(4)
            self.lines += [f"br ${through}, 1f", f"1: addq ${through}, {distance}"]
            word, after = with_field(word, B, through), [skipped]
        elif row.name == "mt_fpcr":
            self.load("ldt", f"$f{field(word, A)}", any_fpcr(self.rng))
        elif row.name == "mf_fpcr":  # QEMU leaves SUM, the sign bit, alone
            after = [f"fabs $f{field(word, C)}, $f{field(word, C)}"]
        elif row.name == "rpcc":
            word = with_field(word, A, ZERO)
        elif row.name == "callsys":  # close(-1)
            self.lines += ["lda $0, 6", "lda $16, -1"]
        self.lines += [f".long {word:#x}", *after]
        self.sequences[-1].append(word)
        self.exercised.add(row.name)

    def add_sequence(self, chosen):
        rng = self.rng
        self.sequences.append([])
        self.values += [any_integer(rng) for _ in REGISTERS]
        self.values += [any_float(rng, rng.random() < 0.3) for _ in REGISTERS]
        self.values += [any_integer(rng) for _ in range(MEMORY_BYTES // 8)]
        self.values.append(any_fpcr(rng))
        self.lines.append("bsr $28, enter")
        for row in chosen:
            self.add(row)
        self.lines.append("bsr $28, leave")

    def source(self):
        """The state is loaded from the memory's start downward, and saved there."""
        base = 16 * len(REGISTERS)

        def move(integer, floating):
            return "\n".join(
                f"{integer} ${n}, {8 * n - base}($29); "
                f"{floating} $f{n}, {8 * n - base // 2}($29)"
                for n in REGISTERS
            )

        return f"""
        .set noat; .set nomacro; .arch ev67
        .globl _start
_start: br $30, 1f
1:      ldah $29, 0($30) !gpdisp!1
        lda $29, 0($29) !gpdisp!1
        ldq $30, values($29) !literal
        ldq $29, memory($29) !literal
        {"; ".join(self.lines)}
        lda $0, 1; clr $16; callsys
enter:  lda $1, -{base}($29); lda $2, {len(STATE_NAMES)}
1:      ldq $0, 0($30); stq $0, 0($1); addq $30, 8; addq $1, 8; subq $2, 1; bne $2, 1b
        ldt $f0, {MEMORY_BYTES}($29); mt_fpcr $f0
        {move("ldq", "ldt")}
        ret $31, ($28), 1
leave:  {move("stq", "stt")}
        mf_fpcr $f0; fabs $f0, $f0; stt $f0, {MEMORY_BYTES}($29)
        lda $0, 4; lda $16, 1; lda $17, -{base}($29); lda $18, {STATE_BYTES}; callsys
        ret $31, ($28), 1
        .data
        .balign 8
        .space {base}
memory: .space {MEMORY_BYTES + 8}
values: .quad {", ".join(map(hex, self.values))}
"""


def random_guest(seed, rounds, length=6):
    """A round has every row that can complete, and the IEEE ones several times."""
    guest = Guest(seed)
    runnable = [row for row in rows() if row.name not in ALWAYS_TRAP]
    chosen = (runnable + [row for row in runnable if row.traps] * 5) * rounds
    guest.rng.shuffle(chosen)
    for first in range(0, len(chosen), length):
        guest.add_sequence(chosen[first:][:length])
    return guest
