"""A flipped bit is noticed, in every byte of every kind of file."""

import subprocess

import pytest
from conftest import BUILD, EVERY_FAMILY, qemu_command
from nested import SOURCE
from test_board import BOARD, IN_KSEG0
from transcript import batch

HEADER, SEALS = 4096, 32  # of a record of counts, and at the end of that


@pytest.fixture
def unnoticed(tmp_path):
    def run(name, *command, start=0, end=None, step=1):
        end = end or (tmp_path / name).stat().st_size
        line = [BUILD / "tests/tools/flips", name, start, end, step, *command]
        options = {"cwd": tmp_path, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.check_output(list(map(str, line)), **options).split()

    return run


@pytest.fixture
def program(guest):
    return guest(SOURCE, "-DSPINS=2", "-g0")


@pytest.mark.parametrize("command", ["info", "report"])
def test_in_a_profile(qsim, program, unnoticed, command):
    qsim("--profile", "file", "--values", "--flow", program)
    assert unnoticed("file", command, "file") == []


@pytest.mark.parametrize("command", ["info", "verify"])
def test_in_a_trace(qsim, program, unnoticed, command):
    qsim("--trace", "file", program)
    assert unnoticed("file", command, "file") == []


def test_in_a_boards_trace(qsim, guest, unnoticed):
    qsim("--trace", "file", *BOARD, guest("board/spaces.S", IN_KSEG0), input="a.")
    assert unnoticed("file", "verify", "file") == []


def test_in_a_saved_state(qsim, program, unnoticed):
    """The kernel and the log of this one are needed only once it runs on."""
    qsim(*batch("stepi 30", "goto 9", "save file"), program)
    assert unnoticed("file", "--restore", "file", "--batch") == []


@pytest.mark.on(*EVERY_FAMILY)
def test_in_counts(qsim, guest, unnoticed, arch, tmp_path):
    """Most of a record is zeros, and of those a sample must do."""
    qsim("rewrite", guest(SOURCE, "-DSPINS=2", "-g0", arch=arch), "-o", "counted")
    subprocess.run([*qemu_command(arch), "counted"], cwd=tmp_path, check=True)
    file = "counted.counts", "info", "counted.counts"
    size = (tmp_path / file[0]).stat().st_size
    start = 0 if arch == "mipsel" else HEADER - SEALS
    assert unnoticed(*file, start=start, end=HEADER + 128) == []
    assert unnoticed(*file, start=HEADER, step=997) == []
    assert unnoticed(*file, start=size - 8) == []


def test_counts_of_a_dynamic_program_that_forks_are_sealed(qsim, guest, tmp_path):
    qsim("rewrite", guest("trace/crowd.c"), "-o", "counted")
    qsim("run", "./counted")
    assert qsim("info", "counted.counts").stderr == ""
    counts = bytearray((tmp_path / "counted.counts").read_bytes())
    counts[-1] ^= 1
    (tmp_path / "counted.counts").write_bytes(counts)
    assert "fail their checksum" in qsim("info", "counted.counts").stderr
