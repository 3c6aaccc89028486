"""The instruction table and the decoder, as tests/tools/disassemble shows them."""

import subprocess
import tempfile
from collections import namedtuple

from conftest import BUILD

Row = namedtuple("Row", "name mask match operands")
Decoded = namedtuple("Decoded", "text runs extension")


def _tool(*args):
    command = [BUILD / "tests/tools/disassemble", *args]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [line.split("\t") for line in lines]


def rows(isa):
    return [
        Row(name, int(mask, 0), int(match, 0), operands)
        for name, mask, match, operands in _tool(isa)
    ]


def random_word(rng, row):
    """Half of them have many operands that are 0, as aliases do."""
    bits = rng.getrandbits(32)
    if rng.random() < 0.5:
        for shift in (0, 6, 11, 16, 21):
            bits &= ~(rng.choice([0, 63 if shift == 0 else 31]) << shift)
    return row.match | bits & ~row.mask


def pack(words):
    return b"".join(word.to_bytes(4, "little") for word in words)


def decode(code, isa="mips32el-fr1"):
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        return [
            Decoded(text, fate == "runs", extension)
            for text, fate, extension in _tool(isa, file.name)
        ]
