"""Guests of random instructions and random system calls neither crash nor hang qsim.

They run in a jail. THOROUGH=N tries N times as many.
"""

import json
import os
import random
import shutil
import socket
import struct
import subprocess

import alpha_words
import mips_words
import pytest
from conftest import BUILD, EVERY_FAMILY, MIPS32, TARGETS, engines_of

ROUNDS = range(int(os.environ.get("THOROUGH", 1)))
EVENTS = 300_000


def run_jailed(folder, *words):
    command = [BUILD / "tests/tools/jailed", folder, *map(str, words)]
    try:
        return subprocess.run(
            command, input="", capture_output=True, errors="replace", timeout=120
        )
    finally:  # pytest cannot remove a folder whose permissions a guest has taken away
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)


@pytest.fixture(scope="module")
def jail(guest, tmp_path_factory):
    """Gives run_jailed, once a guest has failed to reach what it does without a jail."""
    inside, outside = tmp_path_factory.mktemp("in"), tmp_path_factory.mktemp("out")
    program = shutil.copy(guest("wild/reach.c", "-static"), inside)
    with socket.create_server(("127.0.0.1", 0)) as server:
        words = ["run", program, outside, str(server.getsockname()[1])]
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
            words.append(str(other.pid))
            free = subprocess.check_output(
                [BUILD / "qsim", *words], input="", text=True
            )
            jailed = run_jailed(inside, *words)
    assert free.split()[:2] == ["folder", "port"]
    assert (jailed.returncode, jailed.stdout) == (0, ""), jailed.stderr
    return run_jailed


def survive(jail, folder, *words):
    """Runs with every measurement, checks the files, and gives the status and the counts."""
    trace, profile, stats = (folder / name for name in ("trace", "profile", "stats"))
    stats.unlink(missing_ok=True)
    outputs = ["--trace", trace, "--profile", profile, "--stats", stats]
    result = jail(folder, "run", *outputs, *words)
    assert result.returncode != 1 and stats.exists(), result.stderr
    for reader in ["verify", trace], ["report", profile]:
        read = jail(folder, *reader)
        assert read.returncode == 0, read.stdout + read.stderr
    return result.returncode, json.loads(stats.read_text())["events"]


def rows_of(arch):
    if arch == "alpha":
        return alpha_words.rows()
    return mips_words.rows(TARGETS[arch].isa + ("-fr1" if arch in MIPS32 else ""))


def pack(arch, words):
    order = "<" if TARGETS[arch].order == "little" else ">"
    return struct.pack(f"{order}{len(words)}I", *words)


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("seed", ROUNDS)
def test_random_instructions(jail, guest, arch, seed, tmp_path):
    program = shutil.copy(guest("wild/instructions.c", "-static", arch=arch), tmp_path)
    table = [word for row in rows_of(arch) for word in (row.mask, row.match)]
    (tmp_path / "rows").write_bytes(pack(arch, table))
    options = ["--seed", seed, "--stdin", tmp_path / "rows", "--max-events", EVENTS]
    options += [["--values"], ["--flow"], ["--counters", "slow"]][seed % 3]
    first, *others = (
        survive(jail, tmp_path, "--engine", engine, *options, program)
        for engine in engines_of(arch)
    )
    assert others == [first] * len(others)
    assert seed or first[1]["instructions"] > EVENTS // 10  # it may end by itself


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("seed", ROUNDS)
def test_random_system_calls(jail, guest, arch, seed, tmp_path):
    program = shutil.copy(guest("wild/calls.c", "-static", arch=arch), tmp_path)
    dice = random.Random(f"{arch} {seed}")
    options = ["--seed", seed, "--engine", dice.choice(engines_of(arch)), "--strace"]
    options += dice.choice([[], ["--hermetic"], ["--cpus", 3], ["--flow"]])
    status, events = survive(jail, tmp_path, *options, program)
    assert status == 42 and events["syscalls"] > 500


def values_for_firmware(dice):
    """Addresses of RAM, of the code and of each device, and numbers to store there."""
    ports = [0x20, 0x70, 0xA0, 0x2F8, 0x3F8, 0x4D0, 0xCF8, 0x1000]
    devices = [0xB8000000 + port for port in ports]
    devices += [0xB4000000, 0xB4000CF8, 0xBBE00000, 0xBBE00CF8, 0xBF000400, 0xBF000900]
    kinds = [
        lambda: dice.choice(devices) + dice.choice([0, 0, 1, 4, dice.randrange(64)]),
        lambda: dice.choice([0, 0x80108000, 0xA0200000]) + dice.randrange(4096) * 4,
        lambda: 1 << dice.randrange(32) | dice.getrandbits(dice.choice([1, 8, 16])),
    ]
    return [dice.choice(kinds)() for _ in range(1026)]


def code_for_firmware(dice, arch):
    """Loads, stores and privileged instructions are common, and so are small offsets."""
    rows = rows_of(arch)
    favourites = "sb sh sw lb lw mtc0 mfc0 tlbwr tlbwi tlbr tlbp".split()
    rows += [row for row in rows if row.name in favourites] * 8
    masks = [0xFFFFFFFF, 0xFFFFF800, 0xFFFF0007, 0xFFFF0000]
    return [
        row.match | dice.getrandbits(32) & dice.choice(masks) & ~row.mask
        for row in dice.choices(rows, k=4096)
    ]


@pytest.mark.parametrize("seed", ROUNDS)
def test_random_firmware(jail, guest, arch, seed, tmp_path):
    dice = random.Random(f"{arch} {seed}")
    (tmp_path / "code").write_bytes(pack(arch, code_for_firmware(dice, arch)))
    (tmp_path / "values").write_bytes(pack(arch, values_for_firmware(dice)))
    files = f'-DCODE="{tmp_path}/code"', f'-DVALUES="{tmp_path}/values"'
    places = "-Wl,-Ttext-segment=0x80100000,--section-start=.flash=0xbfc00200"
    program = shutil.copy(guest("wild/firmware.S", *files, places, arch=arch), tmp_path)
    options = ["--machine", "malta", "--memory", "4M", "--max-events", EVENTS, program]
    unicorn, interp = (
        survive(jail, tmp_path, "--engine", engine, *options)
        for engine in ("unicorn", "interp")
    )
    assert unicorn == interp
    assert seed or interp[1]["instructions"] > 1000
