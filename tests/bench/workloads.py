"""The programs that the benchmark runs, and their inputs."""

import itertools
import random
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

PROGRAMS = Path(__file__).resolve().parent / "programs"
SEED = 20240229


@dataclass(frozen=True)
class Workload:
    name: str
    integer: bool
    size: int  # in the program's own unit; gives a little over a billion instructions
    # From Debian's tree, a folder for inputs, and a size, to the guest's command line.
    prepare: Callable[[Path, Path, int], list[str]]


def corpus(size: int) -> bytes:
    """A stand-in for an archive: prose, server logs and binary tables by turns."""
    dice = random.Random(SEED)
    syllables = [c + v for c in "tnshrdlcmwfgpb" for v in ("e", "a", "o", "i", "ou")]
    words = [
        "".join(dice.choices(syllables, k=1 + min(rank // 60, dice.randrange(4))))
        for rank in range(8000)
    ]
    zipf = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(words))))
    serial = itertools.count(1_700_000_000, 3)

    def some_words(least: int, most: int) -> list[str]:
        return dice.choices(words, cum_weights=zipf, k=dice.randint(least, most))

    phrases = [" ".join(some_words(1, 4)) for _ in words]

    def sentence() -> bytes:
        parts = dice.choices(phrases, cum_weights=zipf, k=dice.randint(2, 8))
        return (" ".join(parts).capitalize() + dice.choice((". ", ".\n"))).encode()

    def log_line() -> bytes:
        status = dice.choice((200, 200, 200, 304, 404))
        path = "/".join(some_words(1, 3))
        return f"{next(serial)} GET /{path} {status} {dice.randrange(9999)}\n".encode()

    def record() -> bytes:
        name = some_words(1, 1)[0].encode()
        return struct.pack("<Ii16s", next(serial), int(dice.gauss(0, 300)), name)

    data = bytearray()
    while len(data) < size:
        piece = dice.choice((sentence, sentence, log_line, record))
        data += b"".join(piece() for _ in range(dice.randint(50, 400)))
    return bytes(data[:size])


def compressor(program: str, *flags: str) -> Callable[[Path, Path, int], list[str]]:
    def prepare(debian: Path, folder: Path, size: int) -> list[str]:
        (folder / "corpus").write_bytes(corpus(size))
        return [str(debian / program), *flags, "-c", str(folder / "corpus")]

    return prepare


def sqlite(debian: Path, folder: Path, size: int) -> list[str]:
    script = (PROGRAMS / "shop.sql").read_text().replace("@size", str(size))
    (folder / "shop.sql").write_text(script)
    flags = ["-batch", "-bail", "-init", str(folder / "shop.sql")]
    return [str(debian / "usr/bin/sqlite3"), *flags, ":memory:", ".quit"]


def lua(debian: Path, folder: Path, size: int) -> list[str]:
    return [str(debian / "usr/bin/lua5.4"), str(PROGRAMS / "mix.lua"), str(size)]


def physics(debian: Path, folder: Path, size: int) -> list[str]:
    program = folder / "physics"
    command = ["mipsel-linux-gnu-gcc", "-O2", "-g", "-o", str(program)]
    subprocess.run([*command, str(PROGRAMS / "physics.c"), "-lm"], check=True)
    return [str(program), str(size)]


WORKLOADS = [
    Workload("sqlite3", True, 7600, sqlite),
    Workload("lua", True, 13, lua),
    Workload("xz", True, 560_000, compressor("usr/bin/xz", "-6", "-T1")),
    Workload("bzip2", True, 2_800_000, compressor("bin/bzip2", "-9")),
    Workload("physics", False, 240, physics),
]
