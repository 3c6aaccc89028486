"""Fixtures for the tests that run qsim as a user does."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")


@pytest.fixture(params=["unicorn", "interp"])
def engine(request):
    return request.param


@pytest.fixture(params=["mipsel", "mips"])
def arch(request):
    return request.param


@pytest.fixture
def qsim(tmp_path):
    """Runs qsim in the test's own folder. `status=None` accepts any exit status."""

    def run(*args, status=0, **options):
        options = {"cwd": tmp_path, "text": True, "timeout": 120, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [BUILD / "qsim", *map(str, args)]
        result = subprocess.run(command, capture_output=True, **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """Builds a file of tests/guests, or any other by its full path. Assembly gets no libc."""

    @functools.cache
    def build(source, *flags, arch="mipsel"):
        path = ROOT / "tests/guests" / source
        program = tmp_path_factory.mktemp(arch) / path.stem
        if path.suffix in (".s", ".S"):
            flags = ("-nostdlib", "-static", "-fno-pic", "-mno-abicalls", *flags)
            flags += ("-Wa,-mno-fix-loongson3-llsc",)  # or mipsel gets a sync before ll
        compiler = f"{arch}-linux-gnu-gcc"
        subprocess.run([compiler, "-O2", "-g", "-o", program, path, *flags], check=True)
        return program

    return build


@pytest.fixture(scope="session")
def debian():
    """A tree for `-L`, with Debian's usr/bin/{sqlite3,lua5.4,xz} and bin/bzip2 for mipsel."""
    tree = ROOT / os.environ.get("DEBIAN", "build/debian-mipsel")
    if not tree.exists():
        subprocess.run([ROOT / "tests/fetch-debian.sh", tree], check=True)
    return tree


def pytest_unconfigure(config):
    """Closes with one total, in which a cmocka program that passed counts its cases."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput") or not reporter.stats:
        return
    passed, failed, errors, skipped = (
        reporter.stats.get(outcome, [])
        for outcome in ("passed", "failed", "error", "skipped")
    )
    cases = sum(dict(report.user_properties).get("cases", 1) for report in passed)
    line = f"{cases} passed, {len(failed) + len(errors)} failed"
    print(line + (f", {len(skipped)} skipped" if skipped else ""))
