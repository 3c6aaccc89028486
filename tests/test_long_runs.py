"""Counts pass 2^32, and memory does not grow with a run's length."""

import json
import os
import re
import subprocess

import chunks
import pytest
from conftest import BUILD, engines_of
from exact import report
from nested import OUTER, SOURCE, SPINS, START, line_of, spin
from test_board import BOARD, IN_KSEG0
from test_library import records
from test_profile_exports import PROFILE, Tools
from transcript import batch, numbers

JIT = "--engine", "jit"
# With so many nops in its loop, nested.S passes 2^32 instructions in a moment.
PAD = 24000
PADDED_SPIN = spin() + 6 * SPINS * PAD
PADDED_TOTAL = START + OUTER + PADDED_SPIN


def costs(counts):
    rows = counts["procedures"]
    return {row["name"]: (row["calls"], row["self"], row["inclusive"]) for row in rows}


@pytest.mark.on(("mipsel",), ("mips64",), ("alpha",))
def test_every_engine_and_a_trace_cross_event_2_to_the_32(qsim, guest, arch):
    program = guest(SOURCE, f"-DPAD={PAD}", arch=arch)
    first, count = 2**32 - 30000, 60000
    stop = f"break at-event {first}", "run", "save state", "continue", "p $events"
    assert numbers(qsim(*JIT, *batch(*stop), program).stdout) == [PADDED_TOTAL]
    for engine in engines_of(arch):
        files = "--trace", "t.trc", "--profile", "p.qprof", "--stats", "-"
        limit = "--max-events", first + count, "--engine", engine
        stats = qsim("--restore", "state", *files, *limit, status=124).stdout
        assert json.loads(stats)["events"]["instructions"] == first + count
        assert report(qsim, "p.qprof")["events"]["instructions"] == count
        qsim("verify", "t.trc")

    lines = qsim("dump", "t.trc", "--from", 2**32 - 1, "--count", 2).stdout
    assert re.findall(r"^ *(\d+)", lines, re.M) == [str(2**32 - 1), str(2**32)]
    travel = f"goto {2**32 + 1}", "reverse-stepi 2", "p $events"
    assert numbers(qsim("replay", *batch(*travel), "t.trc").stdout) == [2**32 - 1]


def test_a_whole_trace_is_longer_than_2_to_the_32(qsim, guest, tmp_path):
    qsim(*JIT, "--trace", "t.trc", guest(SOURCE, f"-DPAD={PAD}"))
    assert f"0 to {PADDED_TOTAL:,}\n" in qsim("info", "t.trc").stdout
    assert costs(report(qsim, "t.trc"))["spin"] == (6, PADDED_SPIN, PADDED_SPIN)
    head, (last,) = records(tmp_path / "t.trc", PADDED_TOTAL - 1, 9)
    assert head.endswith(f" 0 {PADDED_TOTAL} 1")
    assert (last.event, last.line) == (PADDED_TOTAL - 1, line_of("EXIT"))


def test_a_board_passes_2_to_the_32(qsim, guest):
    """It is stopped just before the system call."""
    firmware, end = guest(SOURCE, f"-DPAD={PAD}", IN_KSEG0), PADDED_TOTAL - 1
    files = "--profile", "p.qprof", "--trace", "t.trc", "--trace-from", end - 1000
    qsim(*BOARD, *files, "--max-events", end, firmware, status=124)
    assert costs(report(qsim, "p.qprof"))["spin"] == (6, PADDED_SPIN, PADDED_SPIN)
    assert "1,000 instructions" in qsim("verify", "t.trc").stdout


def test_one_counter_passes_2_to_the_32_in_every_report(qsim, guest, tmp_path):
    spins = 0x2B000000  # one instruction loads it
    rounds, cost = 6 * spins, spin(spins)
    assert rounds - 6 > 2**32
    qsim(*JIT, "--profile", "p.qprof", guest(SOURCE, f"-DSPINS={spins}"))
    counts = report(qsim, "p.qprof")
    assert counts["events"]["instructions"] == START + OUTER + cost
    assert counts["events"]["branches"] == rounds + 6 + 3 * 3 + 3 * 2
    assert costs(counts)["outer"] == (3, OUTER, OUTER + cost)
    assert max(row["count"] for row in counts["instructions"]) == rounds
    assert f"{cost:,}" in qsim("report", "p.qprof").stdout
    assert f"{rounds:,}" in qsim("list", "p.qprof", "spin").stdout

    tools = Tools(qsim, tmp_path)
    assert tools.callgrind()["spin"] == tools.folded()["__start;outer;spin"] == cost
    assert tools.pprof()["spin"] == (cost, cost)
    loop = f"count {rounds:,}"
    assert (loop, loop, f"{rounds - 6:,}") in tools.dot("--function", "spin")[1]
    coverage = tools.export("lcov").read_text()
    assert f"DA:{line_of('DOWN($11)')},{rounds}\n" in coverage
    assert f",{rounds - 6}\n" in coverage

    qsim("--profile", "short.qprof", guest(SOURCE))
    gate = qsim(
        "diff", "short.qprof", "p.qprof", "--function=spin", "--fail-above=9", status=1
    )
    assert f"from {spin():,} to {cost:,}" in gate.stderr


def test_calls_pass_2_to_the_32(qsim, guest, tmp_path):
    """To make so many would take a minute, so runs are added up."""
    qsim("--profile", "0", guest(SOURCE, "-DSPINS=1"))
    for step in range(9):
        kept = [c for c in chunks.read(tmp_path / str(step)) if c.type != b"PTHR"]
        chunks.write(tmp_path / str(step), kept, PROFILE)
        qsim("report", *[step] * 10, "--format", "profile", "-o", step + 1)
    calls, counts = 6 * 10**9, report(qsim, 9)
    assert (
        costs(counts)["spin"][0] == max(arc["calls"] for arc in counts["arcs"]) == calls
    )
    assert counts["events"]["calls"] == 9 * 10**9
    assert f"{calls:,}" in qsim("report", 9).stdout
    for name, text in ("callgrind", f"calls={calls // 2} "), ("lcov", f"FNDA:{calls},"):
        assert text in qsim("report", 9, "--format", name).stdout


def test_memory_does_not_grow_with_the_length_of_a_run(guest, tmp_path):
    def peak_bytes(*args):
        """On one core, so that the shorter run too fills every thread's buffers."""
        core = str(min(os.sched_getaffinity(0)))
        timed = ["taskset", "-c", core, "/usr/bin/time", "-qf%M", "-opeak"]
        env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        command = [*timed, BUILD / "qsim", *args]
        status = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
        assert status.returncode in (0, 124)
        return int((tmp_path / "peak").read_text()) * 1024

    def peaks(length):
        files = "--profile", "p.qprof", "--trace", "t.trc", "--max-events", length
        recording = peak_bytes(*JIT, *files, guest("trace/long.S"))
        return recording, peak_bytes("dump", "t.trc", "--format", "none")

    for short, long in zip(peaks("100M"), peaks("500M")):
        assert long < short + (8 << 20)


@pytest.mark.on(("mipsel",), ("alpha",))
def test_mappings_find_the_highest_room_among_many(qsim, guest, arch):
    qsim("run", guest("linux/many_maps.c", "-static", arch=arch))
