"""The Alpha instruction table, and words that match its rows."""

import functools
import subprocess
from collections import namedtuple

from conftest import BUILD

Row = namedtuple("Row", "name mask match operands traps")

A, B, C, TRAPS = 21, 16, 0, 13  # where the fields start
ZERO, LITERAL = 31, 1 << 12


@functools.cache
def rows():
    text = subprocess.check_output([BUILD / "tests/tools/alpha_rows"], text=True)
    return [
        Row(name, int(mask, 0), int(match, 0), operands, int(traps, 0))
        for name, mask, match, operands, traps in (
            line.split("\t") for line in text.splitlines()
        )
    ]


def field(word, shift):
    return word >> shift & 31


def with_field(word, shift, value, bits=5):
    return word & ~((1 << bits) - 1 << shift) | value << shift


def random_word(rng, row, registers=range(32)):
    """Register 31 and repeated registers are common, as they are in aliases and folds."""
    word = rng.getrandbits(32)
    favourite = rng.choice(registers)
    for shift in A, B, C:
        choices = [ZERO, favourite, *rng.choices(registers, k=3)]
        word = with_field(word, shift, rng.choice(choices))
        if row.operands == "=":
            word = with_field(word, shift, favourite)
    if "l" in row.operands and word & LITERAL:
        word = with_field(
            word, 13, rng.choice([rng.randrange(9), rng.randrange(256)]), 8
        )
    if row.traps:
        allowed = [traps for traps in range(8) if row.traps >> traps & 1]
        word = with_field(word, TRAPS, rng.choice(allowed), 3)
    return row.match | word & ~row.mask
