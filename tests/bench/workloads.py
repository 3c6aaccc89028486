"""The programs that the benchmark runs, and their inputs."""

import enum
import functools
import itertools
import random
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from tests.bench.platforms import HOST, Guest, Platform

PROGRAMS = Path(__file__).resolve().parent / "programs"
SEED = 20240229

# From a platform, a folder for inputs, and a size, to a program that is ready to run.
Prepare = Callable[[Platform, Path, int], Guest]


class Kind(enum.Enum):
    INTEGER = enum.auto()
    FLOAT = enum.auto()
    OTHER = enum.auto()  # has only the main rows, and is in no mean
    LONG = enum.auto()  # ten billion instructions, which are run only once
    START = enum.auto()  # does next to nothing, so its time is that of starting


@dataclass(frozen=True)
class Workload:
    name: str
    kind: Kind
    size: int  # in the program's own unit; gives a little over a billion instructions
    prepare: Prepare
    needs_port: bool = False  # only Debian's own build will do

    def scaled(self, scale: float) -> int:
        return max(1, round(self.size * scale))


@functools.cache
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


def compressor(program: str, *flags: str) -> Prepare:
    def prepare(platform: Platform, folder: Path, size: int) -> Guest:
        (folder / "corpus").write_bytes(corpus(size))
        return platform.packaged(program, *flags, "-c", str(folder / "corpus"))

    return prepare


def sqlite(platform: Platform, folder: Path, size: int) -> Guest:
    script = (PROGRAMS / "shop.sql").read_text().replace("@size", str(size))
    (folder / "shop.sql").write_text(script)
    flags = ["-batch", "-bail", "-init", str(folder / "shop.sql")]
    return platform.packaged("usr/bin/sqlite3", *flags, ":memory:", ".quit")


def lua(platform: Platform, folder: Path, size: int) -> Guest:
    return platform.packaged("usr/bin/lua5.4", str(PROGRAMS / "mix.lua"), str(size))


def physics(platform: Platform, folder: Path, size: int) -> Guest:
    return platform.compiled(PROGRAMS / "physics.c", folder, str(size))


def python(platform: Platform, folder: Path, size: int) -> Guest:
    # It neither reads nor writes compiled modules, so every run does the same work.
    flags = ["-BIS", "-X", f"pycache_prefix={folder / 'none'}"]
    arguments = [*flags, str(PROGRAMS / "mix.py"), str(size)]
    if platform is HOST:
        return Guest(platform.sysroot, [sys.executable, *arguments])
    return platform.packaged("usr/bin/python3", *arguments)


def workers(platform: Platform, folder: Path, size: int) -> Guest:
    return platform.compiled(PROGRAMS / "workers.c", folder, str(size))


def hello(platform: Platform, folder: Path, size: int) -> Guest:
    return platform.compiled(PROGRAMS / "hello.c", folder)


SHORT = Workload("sqlite3", Kind.INTEGER, 7600, sqlite)
LONG = Workload("long", Kind.LONG, 69_000, sqlite)

WORKLOADS = [
    SHORT,
    Workload("lua", Kind.INTEGER, 13, lua),
    Workload("xz", Kind.INTEGER, 560_000, compressor("usr/bin/xz", "-6", "-T1")),
    Workload("bzip2", Kind.INTEGER, 2_800_000, compressor("bin/bzip2", "-9")),
    Workload("physics", Kind.FLOAT, 240, physics),
    Workload("python3", Kind.OTHER, 36, python, needs_port=True),
    Workload("workers", Kind.OTHER, 2100, workers),
    LONG,
    Workload("hello", Kind.START, 50, hello),  # starts, in each repeat
]
