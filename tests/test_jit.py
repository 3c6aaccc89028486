"""What is hard for the engine jit in particular. tests/unit/test_jit_*.c has the random tests."""

import itertools
import json
import os
import re
import signal
import subprocess

import pytest
from conftest import BUILD, EVERY_FAMILY, engines_of, sysroot

SEGV = 128 + signal.SIGSEGV
STRAIN = "jit/strain.c"
JIT = "--engine", "jit"
MEGABYTE = 1 << 20

on_every_isa = pytest.mark.on(*EVERY_FAMILY)


@on_every_isa
@pytest.mark.parametrize("task", ["bounce", "rewrite-short", "rewrite-long"])
def test_code_that_is_written_at_run_time_runs(qsim, guest, arch, task):
    qsim("run", *JIT, "-L", sysroot(arch), guest(STRAIN, arch=arch), task, 50)


def test_memory_stays_bounded_as_the_code_cache_fills(guest):
    """A round is 1,024 checked stores, and over 40 KB of host code. The cache holds 32 MB."""

    def peak_bytes(rounds):
        command = [BUILD / "qsim", "run", *JIT, guest(STRAIN, "-static")]
        env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        process = subprocess.Popen([*command, "rewrite-long", str(rounds)], env=env)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0
        return usage.ru_maxrss * 1024

    assert peak_bytes(3000) < peak_bytes(1000) + 30 * MEGABYTE


@pytest.mark.parametrize(
    "count, engine, lines", [(900, "jit", 0), (32000, "interp", 1)]
)
def test_too_many_mappings_hand_the_run_to_interp(qsim, guest, count, engine, lines):
    run = "--stats", "-", guest(STRAIN, "-static"), "protect", count
    result = qsim("run", *JIT, *run)
    stats = json.loads(result.stdout)
    assert stats["engine"] == engine
    assert (
        result.stderr.count("\n") == result.stderr.count("too many mappings") == lines
    )
    reference = json.loads(qsim("run", "--engine", "interp", *run).stdout)
    assert stats["events"] == reference["events"]


@on_every_isa
def test_a_backtrace_has_only_the_calls_that_are_open(qsim, guest, arch):
    program = guest("jit/late_crash.c", "-Wl,-z,lazy", arch=arch)
    on_jit, on_interp = (
        qsim(
            "run", "--engine", engine, "-L", sysroot(arch), program, status=SEGV
        ).stderr
        for engine in ("jit", "interp")
    )
    assert on_jit == on_interp
    own = re.findall(r"^#\d+ +0x\w+ in (\w+) \(\) at late_crash.c", on_jit, re.M)
    assert own == ["compare", *["last_calls"] * 3, "main"]


def test_a_fault_is_the_guests_even_if_the_signal_was_blocked(qsim, guest):
    def block():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGSEGV])

    qsim("run", *JIT, guest("cli/crash.c"), status=SEGV, preexec_fn=block)


@on_every_isa
def test_a_trace_of_any_engine_replays_on_every_other(qsim, guest, arch):
    run = "-L", sysroot(arch), guest(STRAIN, arch=arch), "bounce", 20
    look = "--batch", "-ex", "continue", "-ex", "info registers", "-ex", "info events"
    ends = set()
    for engine in engines_of(arch):
        qsim("run", "--hermetic", "--engine", engine, "--trace", engine, *run)
    for recorder, player in itertools.permutations(engines_of(arch), 2):
        qsim("verify", "--engine", player, recorder)
        ends.add(qsim("replay", "--engine", player, *look, recorder).stdout)
    assert len(ends) == 1 and "exited" in ends.pop()
