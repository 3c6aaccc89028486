"""A replay goes through the states of the recorded run, from the trace alone."""

import json
import random
import re
import shutil
import signal
import subprocess
import time

import chunks
import pytest
from chunks import Entry, number
from conftest import BUILD, DEBIANS, EVERY_FAMILY, ROOT, debian_tree, engines_of
from transcript import batch

ATOMIC_EVENTS, ATOMIC_TOTAL = 29, 15  # worked out in atomic.s
DATA = random.Random(1).randbytes(2_500_000)  # more than two chunks of the log
WORLD_STATUS = (2 * sum(DATA[::4096]) + ord("x")) % 128


def other(engine, arch):
    engines = engines_of(arch)
    return engines[engines.index(engine) - 1]


def go_to(event):
    return f"break at-event {event}", "continue"


def values(result):
    return [int(n, 0) for n in re.findall(r"^\$\d+ = (-?\w+)", result.stdout, re.M)]


def output(result):
    return result.stdout + result.stderr


def look_at(events):
    for event in events:
        yield from (*go_to(event), "info registers", "info events", "info maps")
        yield from ("x/48xw &seen", "x/1024xw $sp - 4000")


def states(result):
    """What `look_at` printed, without the lines that only a live run has."""
    live_only = ("Started tracing", "Completed the trace", "guest output")
    lines = result.stdout.splitlines()
    return [line for line in lines if line and not line.startswith(live_only)]


def listing(folder):
    return {p.name: (p.stat().st_mtime_ns, p.read_bytes()) for p in folder.iterdir()}


@pytest.fixture
def world(guest, arch, tmp_path):
    (tmp_path / "data").write_bytes(DATA)
    shutil.copy(guest("replay/world.c", arch=arch), tmp_path / "world")
    return "./world"


@pytest.mark.on(*EVERY_FAMILY)
def test_replay_has_the_live_states_without_program_or_files(
    qsim, world, arch, engine, tmp_path
):
    qsim("--stats", "stats", world, input="x", status=WORLD_STATUS)
    total = json.loads((tmp_path / "stats").read_text())["events"]["instructions"]
    events = [*sorted(random.Random(2).sample(range(total // 2, total), 4)), total - 1]
    commands = (*look_at(events), "continue", "p $events", "p $a0")
    live = qsim(
        "--engine", engine, *batch("trace start t", *commands), world, input="x"
    )
    for name in ("world", "data"):
        (tmp_path / name).unlink()

    result = qsim("replay", "--engine", other(engine, arch), *batch(*commands), "t")
    assert values(result) == [total, WORLD_STATUS]
    assert states(result) == states(live)
    qsim("verify", "t")


@pytest.mark.parametrize("arch", ["mipsel"])
def test_replay_leaves_the_host_alone(qsim, world, tmp_path):
    (tmp_path / "victim").write_text("first")
    live = qsim("--trace", "t", world, input="x", status=WORLD_STATUS)
    assert "guest output" in live.stdout and not (tmp_path / "victim").exists()
    (tmp_path / "made").unlink()
    (tmp_path / "victim").write_text("second")

    before = listing(tmp_path)
    result = qsim("replay", *batch("continue", "p $a0"), "t")
    assert values(result) == [WORLD_STATUS]
    assert "guest output" not in output(result) + output(qsim("verify", "t"))
    assert listing(tmp_path) == before


def test_a_window_may_start_at_any_event(qsim, guest, arch, engine):
    program = guest("replay/atomic.s", arch=arch)
    look = batch("p $events", "continue", "p $events", "p $a0", "p $s2")
    for first in range(12):  # between ll and sc at 4 and 5; in a delay slot at 10
        window = ("--engine", engine, "--trace", "t", "--trace-from", first)
        qsim(*window, program, status=ATOMIC_TOTAL)
        result = qsim("replay", "--engine", other(engine, arch), *look, "t")
        assert values(result) == [first, ATOMIC_EVENTS, ATOMIC_TOTAL, 2]
        qsim("verify", "t")


@pytest.mark.parametrize("last", [4, 7, 8, 10, 28])
def test_replay_stays_at_the_end_of_a_window(qsim, guest, engine, last):
    window = ("--trace", "t", "--trace-from", 2, "--trace-count", last - 2)
    qsim(*window, guest("replay/atomic.s"), status=ATOMIC_TOTAL)
    look = batch("continue", "p $events", "stepi", "p $events")
    result = qsim("replay", "--engine", engine, *look, "t", status=None)
    assert values(result) == [last, last]
    assert f"trace ends at event {last}" in result.stdout
    qsim("verify", "t")


def test_replay_ends_at_max_events(qsim, guest, engine):
    limit = ("--max-events", 400_000, "--trace", "t")
    qsim(*limit, guest("replay/ends.c", "-static"), "spin", status=124)
    result = qsim("replay", "--engine", engine, *batch("continue", "p $events"), "t")
    assert values(result) == [400_000]
    qsim("verify", "t")


def test_edits_are_replayed_at_their_events(qsim, guest, arch, engine):
    live = batch(
        "trace start t",
        *go_to(3),
        "set *$s0 = 20",  # the total starts at 20
        *go_to(4),
        "set $t0 = $t0 + 1",  # and becomes 26 in the first pass
        *go_to(11),
        "set $s1 = 9",
        "set $pc = $pc + 32",  # there is no second pass
        "continue",
    )
    qsim("--engine", engine, *live, guest("replay/atomic.s", arch=arch))
    look = (*go_to(4), "p $t0", "continue", "p $a0", "p $s1", "p $events")
    result = qsim("replay", "--engine", other(engine, arch), *batch(*look), "t")
    assert values(result) == [21, 26, 9, 11 + 3]
    qsim("verify", "t")


@pytest.mark.parametrize(
    "how, status, name",
    [("store", 139, "SIGSEGV"), ("jump", 139, "SIGSEGV"), ("abort", 134, "SIGABRT")],
)
def test_a_crash_happens_again(qsim, guest, engine, how, status, name):
    program = guest("replay/ends.c", "-static")
    live = qsim("--engine", engine, "--trace", "t", program, how, status=status)
    result = qsim(
        "replay", "--engine", other(engine, "mipsel"), *batch("continue"), "t"
    )
    assert name in live.stderr
    for line in live.stderr.splitlines():
        assert line.removeprefix("qsim: ") in output(result)
    qsim("verify", "t")


def test_a_crash_that_the_user_cured_is_passed(qsim, guest, engine):
    cure = ("stepi 3", "set $s0 = $s0 + 0x100000", "continue", "p $events")
    cure += ("set $s0 = $s0 - 0x100000", "continue")
    live = qsim(*batch("trace start t", *cure), guest("replay/atomic.s"))
    assert values(live) == [3] and "SIGSEGV" in output(live)
    result = qsim("replay", "--engine", engine, *batch("continue", "p $a0"), "t")
    assert values(result) == [ATOMIC_TOTAL]
    qsim("verify", "t")


@pytest.mark.parametrize(
    "how, reason",
    [
        ("register", "other registers at event 7"),
        ("skip", "no system call at event 1"),
        ("spin", "a system call at event 7"),
    ],
)
def test_a_replay_that_departs_is_stopped(qsim, guest, engine, tmp_path, how, reason):
    qsim("--trace", "t", guest("replay/atomic.s"), status=ATOMIC_TOTAL)
    [start] = values(qsim("replay", *batch("p/x $pc"), "t"))
    change = {
        "register": number(Entry.REGISTER, 20, 1),
        "skip": number(Entry.PC, start + 24),
        "spin": number(Entry.WRITE, start, 4) + bytes.fromhex("ffff0010"),  # b .
    }[how]
    trace = chunks.read(tmp_path / "t")
    chunks.start_log_with(trace, number(Entry.EDIT, 0, 0, 0, 0) + change)
    chunks.write(tmp_path / "t", trace)
    said = output(qsim("replay", "--engine", engine, *batch("continue"), "t"))
    assert "departed from the trace" in said and reason in said
    qsim("replay", "--engine", engine, "--count", "t", status=1)


def test_a_refused_system_call_is_refused_again(qsim, guest, engine):
    program = guest("replay/ends.c", "-static")
    live = qsim("--trace", "t", program, "pause", status=None)
    result = qsim("replay", "--engine", engine, *batch("continue"), "t")
    assert live.stderr.splitlines()[0].removeprefix("qsim: ") in output(result)
    qsim("verify", "t")
    qsim("replay", "--engine", engine, "--count", "t", status=0)


def test_an_interrupted_system_call_leaves_nothing_to_replay(qsim, guest, tmp_path):
    command = [
        BUILD / "qsim",
        "--trace",
        "t",
        guest("replay/ends.c", "-static"),
        "read",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as run:
        assert run.stdout.readline() == b"started\n"
        time.sleep(0.1)
        run.send_signal(signal.SIGINT)
        run.wait(20)
    assert "trace ends" in qsim("replay", *batch("continue"), "t").stdout
    qsim("verify", "t")


def test_a_version_1_log_still_replays(qsim, engine):
    """This file is never made again. It has big-endian atomic.s from event 10, a delay slot."""
    golden = ROOT / "tests/golden/atomic-inputs-1.trc"
    look = batch("p $events", "continue", "p $events", "p $a0")
    result = qsim("replay", "--engine", engine, *look, golden)
    assert values(result) == [10, ATOMIC_EVENTS, ATOMIC_TOTAL]
    qsim("verify", golden)


def test_a_trace_without_inputs_says_how_to_record_one(qsim, guest):
    record = ("--trace", "t", "--trace-content", "addresses")
    qsim(*record, guest("replay/atomic.s"), status=ATOMIC_TOTAL)
    result = qsim("replay", "--batch", "t", status=None)
    assert result.returncode != 0 and "--trace-content" in result.stderr


@pytest.mark.parametrize("arch", ["mipsel"])
def test_a_cut_trace_replays_as_far_as_its_log_is_whole(qsim, world, tmp_path):
    qsim("--trace", "t", world, input="x", status=WORLD_STATUS)
    log = [chunk for chunk in chunks.read(tmp_path / "t") if chunk.type == b"INPT"]
    assert len(log) > 5
    for chunk in log:
        (tmp_path / "cut").write_bytes((tmp_path / "t").read_bytes()[: chunk.end + 5])
        result = qsim("replay", *batch("continue", "p $events"), "cut")
        assert values(result) == [chunk.key], output(result)
        assert "incomplete" in qsim("verify", "cut", status=1).stderr


def test_what_a_killed_run_leaves_can_be_replayed(qsim, guest, tmp_path):
    program = guest("replay/ends.c", "-static")
    command = [BUILD / "qsim", "--trace", "t", "--trace-content", "inputs", program]
    partial = tmp_path / "t.partial"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline() == b"started\n"
            size, deadline = partial.stat().st_size, time.monotonic() + 100
            while partial.stat().st_size < size + 64 and time.monotonic() < deadline:
                time.sleep(0.01)
        finally:
            run.kill()
    result = qsim("replay", *batch(*go_to("1M"), "p $events"), partial)
    assert values(result) == [1_000_000]


@pytest.mark.on(*DEBIANS)
@pytest.mark.parametrize(
    "command, expected",
    [
        (["usr/bin/sqlite3", "db", "create table t(a); select 6 * 7"], b"42\n"),
        (["usr/bin/lua5.4", "-e", "print(#io.open('text'):read('a') / 8)"], b"125.0\n"),
        (["usr/bin/xz", "-0", "-c", "text"], b"\xfd7zXZ"),
    ],
    ids=["sqlite3", "lua", "xz"],
)
def test_debian_programs_verify_and_replay(qsim, arch, tmp_path, command, expected):
    debian = debian_tree(arch)
    (tmp_path / "text").write_text("some text\n" * 100)
    record = ("-L", debian, "--trace", "t", "--stats", "stats", debian / command[0])
    assert qsim(*record, *command[1:], text=False).stdout.startswith(expected)
    total = json.loads((tmp_path / "stats").read_text())["events"]["instructions"]
    (tmp_path / "text").unlink()
    assert f"{total:,} instructions" in output(qsim("verify", "t"))
    result = qsim("replay", *batch("continue", "p $events", "p $a0"), "t")
    assert values(result) == [total, 0]
