"""Fixtures for the tests that run qsim as a user does."""

import functools
import os
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
from targets import TARGETS, tool
from terminal import Terminal

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")

ENGINES = ["unicorn", "jit", "interp"]

# A family is an ISA in each of its byte orders.
MIPS32 = ("mipsel", "mips")
MIPS64 = ("mips64el", "mips64")
MIPS = (MIPS32, MIPS64)
ALPHA = ("alpha",)
EVERY_FAMILY = (*MIPS, ALPHA)
DEBIANS = (("mipsel",), ("mips64el",))  # Debian 12 is built for these


def binutils(name, *args, arch="mipsel", **options):
    command = [tool(arch, name), *args]
    options.update(capture_output=True, text=True, check=True)
    return subprocess.run(command, **options).stdout


def symbols(program, arch="mipsel"):
    """Addresses by name, from nm."""
    rows = map(str.split, binutils("nm", program, arch=arch).splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def sysroot(arch):
    return Path("/usr", TARGETS[arch].triplet)


def qemu_command(arch, root=None):
    return [f"qemu-{arch}", "-cpu", TARGETS[arch].cpu, "-L", root or sysroot(arch)]


def qemu(arch, *args, root=None, **options):
    """What the guest prints under qemu-user."""
    command = [*qemu_command(arch, root), *args]
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def engines_of(arch):
    return [engine for engine in ENGINES if engine != "unicorn" or arch in MIPS32]


def pairs_of(family, turn, every_pair):
    """Each byte order and each engine at least once. `turn` varies which go together."""
    engines = engines_of(family[0])
    if every_pair:
        return [(arch, engine) for arch in family for engine in engines]
    return [
        (family[(i + turn) % len(family)], engines[i % len(engines)])
        for i in range(max(len(family), len(engines)))
    ]


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*families, every_pair): what `arch` may be")
    # Under nohup or a script's & these are ignored, and every guest would inherit that.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_generate_tests(metafunc):
    """Gives a test its `arch`, its `engine`, or pairs of them that go together.

    `arch` is 32-bit MIPS unless the test or its file is marked `on(family, ...)`.
    """
    mark = metafunc.definition.get_closest_marker("on") or pytest.mark.on(MIPS32)
    wanted = {"arch", "engine"} & set(metafunc.fixturenames)
    for own in metafunc.definition.iter_markers("parametrize"):
        wanted -= set(own.args[0].replace(",", " ").split())
    if wanted == {"engine"}:
        metafunc.parametrize("engine", ENGINES)
    elif wanted == {"arch"}:
        metafunc.parametrize("arch", [arch for family in mark.args for arch in family])
    elif wanted:
        turn = zlib.crc32(metafunc.function.__name__.encode())
        every_pair = mark.kwargs.get("every_pair")
        pairs = [pairs_of(family, turn, every_pair) for family in mark.args]
        metafunc.parametrize("arch, engine", sum(pairs, []))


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


@pytest.fixture
def terminal(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("tty"), BUILD / "qsim")
    yield terminal
    terminal.call("kill-server")


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """Builds a file of tests/guests, or any other by its full path. Assembly gets no libc."""

    @functools.cache
    def build(source, *flags, arch="mipsel"):
        path = ROOT / "tests/guests" / source
        program = tmp_path_factory.mktemp(arch) / path.stem
        if path.suffix in (".s", ".S"):
            flags = ("-nostdlib", "-static", *TARGETS[arch].assembly_flags, *flags)
        if arch in ALPHA and "-static" in flags:
            flags += (
                "-Wl,--no-relax",
            )  # or the linker breaks the C library's start-up
        compiler = tool(arch, "gcc")
        subprocess.run([compiler, "-O2", "-g", "-o", program, path, *flags], check=True)
        return program

    return build


def debian_tree(arch):
    """A tree for `-L`, with Debian's usr/bin/{sqlite3,lua5.4,xz} and bin/bzip2."""
    tree = ROOT / os.environ.get("DEBIAN", "build/debian-mipsel")
    if arch != "mipsel":
        tree = tree.with_name(f"debian-{arch}")
    if not tree.exists():
        subprocess.run([ROOT / "tests/fetch-debian.sh", tree, arch], check=True)
    return tree


@pytest.fixture(scope="session")
def debian():
    return debian_tree("mipsel")


@pytest.fixture(scope="session")
def malta(debian):
    """A folder with Debian's `vmlinuz`, and busybox in `initrd.cpio`."""
    folder = debian.with_name("debian-malta")
    if not folder.exists():
        subprocess.run([ROOT / "tests/fetch-malta.sh", folder], check=True)
    return folder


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
