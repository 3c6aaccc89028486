"""Runs the cmocka programs of tests/unit."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, ROOT

NAMES = sorted(path.stem for path in (ROOT / "tests/unit").glob("test_*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit_program(name, record_property):
    result = subprocess.run(
        [BUILD / "tests/unit" / name],
        cwd=ROOT,
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=600,
    )
    started = len(re.findall(r"^\[ RUN +\]", result.stdout, re.MULTILINE))
    passed = len(re.findall(r"^\[ +OK \]", result.stdout, re.MULTILINE))
    assert result.returncode == 0 and 0 < passed == started, result.stdout
    record_property("cases", passed)
