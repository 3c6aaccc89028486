"""Translated slices give the same stream as interpreted ones."""

import subprocess

import pytest
from conftest import BUILD, EVERY_FAMILY, ROOT
from random_guest import random_guest

RECORD = "run", "--engine", "jit", "--trace", "out.trc", "--trace-content", "addresses"


@pytest.fixture
def check(qsim, tmp_path):
    def record_and_compare(*command, status=None):
        qsim(*RECORD, *command, status=status, errors="replace")
        tool = [BUILD / "tests/tools/regenerate_twice", tmp_path / "out.trc"]
        translated, interpreted = subprocess.check_output(tool).splitlines()
        assert translated == interpreted
        assert int(translated.split()[0]) > 0

    return record_and_compare


@pytest.mark.on(*EVERY_FAMILY)
def test_a_program_whose_code_is_replaced(check, guest, arch):
    libraries = [
        guest("trace/reload.c", "-shared", f"-DSTEP={step}", arch=arch)
        for step in (2, 5, 2)
    ]
    check(guest("trace/reload.c", arch=arch), *libraries, status=9)


@pytest.mark.parametrize("seed", range(200, 204))
def test_random_programs(check, guest, seed, tmp_path):
    source = tmp_path / "random.S"
    source.write_text(random_guest(seed))
    check(guest(source, f"-I{ROOT}/tests/guests/exact"))


def test_more_code_than_the_cache_holds(check, guest):
    check(guest("trace/vast.S"), status=0)
