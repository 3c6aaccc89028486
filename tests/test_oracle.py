"""Counts and address streams against qemu-user, and against the manual where it differs."""

import collections
import re
import subprocess

import pytest
from conftest import BUILD, MIPS, MIPS64, ROOT, qemu_command, symbols
from exact import (
    BARE,
    FIXED_ADDRESS,
    assert_same_stream,
    instruction_counts,
    profile,
    traced_stream,
)

COMPILED = ["integers.c", "floats.c"]
BUILDS = [
    *(
        (source, *FIXED_ADDRESS, o)
        for source in COMPILED
        for o in ("-O0", "-O2", "-Os")
    ),
    ("integers.c", "-O2"),  # reaches its data and functions through the GOT
    ("recursion.c", *FIXED_ADDRESS),
    ("late_target.c", *FIXED_ADDRESS),
    ("addresses.S",),
]


def assert_qsim_sees(stream, status, qsim, engine, program):
    run = "--engine", engine, program
    assert_same_stream(traced_stream(qsim, *run, status=status), stream)

    counts = profile(qsim, *run, status=status)
    fetched = (int(line[3:-2], 16) for line in stream if line[0] == "I")
    assert instruction_counts(counts) == collections.Counter(
        (program.name, address) for address in fetched
    )
    kinds = collections.Counter(line.split()[0] for line in stream)
    for letter, event in ("I", "instructions"), ("L", "loads"), ("S", "stores"):
        assert counts["events"][event] == kinds[letter]


@pytest.mark.on(*MIPS)
@pytest.mark.parametrize("build", BUILDS, ids=" ".join)
def test_stream_and_counts_equal_qemus(qsim, guest, engine, arch, build, tmp_path):
    program = guest(f"exact/{build[0]}", *BARE, *build[1:], arch=arch)
    plugin = f"{BUILD}/tests/qemu/lackey.so,out=qemu.txt"
    qemu = subprocess.run(
        [*qemu_command(arch), "-plugin", plugin, program], cwd=tmp_path
    )
    stream = (tmp_path / "qemu.txt").read_text().splitlines()
    assert_qsim_sees(stream, qemu.returncode, qsim, engine, program)


@pytest.mark.on(*MIPS, every_pair=True)
def test_annulled_slots_partial_words_and_sc_follow_the_manual(
    qsim, guest, engine, arch
):
    name = "exact/manual64.S" if arch in MIPS64 else "exact/manual.S"
    program = guest(name, arch=arch)
    addresses = symbols(program, arch)
    source = (ROOT / "tests/guests" / name).read_text()

    stream = []
    for index, comment in enumerate(re.findall(r" # (.*)", source)):
        kind, *reference = comment.split()
        if kind != "annulled":
            stream.append(f"I  {addresses['__start'] + 4 * index:08x},4")
        if reference:
            offset, size = reference
            stream.append(f" {kind} {addresses['data'] + int(offset):08x},{size}")
    assert_qsim_sees(stream, -5 + 12, qsim, engine, program)
