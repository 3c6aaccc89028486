"""What a kill, a full disk, a signal and a closed pipe leave behind."""

import json
import os
import re
import resource
import signal
import subprocess
import time
from contextlib import contextmanager

import chunks
import pytest
from conftest import BUILD
from nested import SOURCE
from test_board import BOARD, IN_KSEG0
from test_cli_files import has_bytes
from test_cli_run import ALL_FILES, check_files_end_at, event_in, wait_until_blocked
from test_library import records
from transcript import batch, numbers

JIT = "--engine", "jit"


@pytest.fixture
def running(tmp_path):
    @contextmanager
    def start(*args, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        line = [BUILD / "qsim", *args]
        with subprocess.Popen(line, cwd=tmp_path, text=True, **pipes, **options) as run:
            try:
                yield run
            finally:
                run.kill()

    return start


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def check_opens_as_incomplete(qsim, path):
    """In every reader. Gives the event at which it ends."""

    def read(*args):
        result = qsim(*args, path.name)
        assert f"{path.name}.partial is incomplete" in result.stderr
        return result.stdout

    end = int(re.search(r"events +0 to ([\d,]+)", read("info"))[1].replace(",", ""))
    assert read("dump", "--format=none").startswith(f"{end} instructions")
    assert json.loads(read("report", "--format=json"))["events"]["instructions"] == end
    tail = "--from", end - 100, "--format=json"
    assert json.loads(read("cache", *tail))["l1i"]["accesses"] == 100
    assert numbers(read("replay", *batch("goto 1000", "p $events"))) == [1000]
    assert "incomplete" in qsim("verify", path.name, status=1).stderr
    head, found = records(path, end - 1, 9)
    assert head.endswith(f" 0 {end} 0") and [r.event for r in found] == [end - 1]
    return end


# Traces that are cut short.


@pytest.mark.parametrize("board", [False, True])
def test_the_trace_of_a_killed_run_opens_by_its_name(
    qsim, running, guest, tmp_path, board
):
    options, flags = (BOARD, [IN_KSEG0]) if board else (JIT, [])
    partial = tmp_path / "t.partial"
    with running(*options, "--trace", "t", guest("trace/long.S", *flags)):
        # The log is flushed after two stretches.
        wait_for(lambda: partial.exists() and partial.read_bytes().count(b"ADDR") > 2)
    assert check_opens_as_incomplete(qsim, tmp_path / "t") > 0
    refusal = qsim("diff", "t", "t", "--fail-above=0", status=2).stderr
    assert "No such file" in refusal and partial.name in refusal
    assert "being read" in qsim("dump", "t", "-o", partial, status=2).stderr


def test_a_killed_run_spares_the_earlier_files(qsim, running, guest, tmp_path):
    program = guest("cli/world.c", "-static")
    qsim(*ALL_FILES, program)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for leftover in "t.trc.partial", "t.trc.1.partial":
        with running(*ALL_FILES, program, "ready,copy") as run:
            assert run.stdout.readline() == "ready\n"
        assert qsim("info", "t.trc").stderr.endswith(f"wrote is in {leftover}\n")
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("content", ["all", "inputs"])
def test_a_trace_that_is_cut_at_any_chunk_says_so(qsim, guest, tmp_path, content):
    qsim("--trace", "t", "--trace-content", content, guest("cli/loop.s"), status=7)
    whole = (tmp_path / "t").read_bytes()
    for chunk in chunks.read(tmp_path / "t"):
        (tmp_path / "cut").write_bytes(whole[: chunk.end - 1])
        for command in ["info"], ["report"], ["replay", "--count"], ["dump"]:
            result = qsim(*command, "cut", status=None)
            assert result.returncode in (0, 2) and "incomplete" in result.stderr
            assert "damaged" not in result.stderr
    assert re.search(r"events +0 to 806\n", qsim("info", "cut").stdout)


def test_a_full_disk_is_told_of_while_the_run_goes_on(qsim, running, guest, tmp_path):
    options = *JIT, "--trace", "t", "--stats", "s.json", guest("trace/long.S")
    qsim("--max-events", "100M", *options, status=124)
    room = room_for((tmp_path / "t").stat().st_size)
    earlier = (tmp_path / "t").read_bytes()
    with running(*options, preexec_fn=room) as run:
        warning = run.stderr.readline()
        assert "goes on without its trace" in warning and "t.partial" in warning
        run.terminate()
        assert run.wait(60) == 125
        stopped_at = event_in(run.stderr.read())
    assert (
        json.loads((tmp_path / "s.json").read_text())["events"]["instructions"]
        == stopped_at
    )
    assert (tmp_path / "t").read_bytes() == earlier
    (tmp_path / "t").unlink()
    assert 0 < check_opens_as_incomplete(qsim, tmp_path / "t") < stopped_at


def test_a_full_device_is_told_of_before_the_guest_waits(running, guest):
    with running("--trace", "/dev/full", guest("cli/world.c"), "copy") as run:
        assert "No space left" in run.stderr.readline()
        assert run.communicate("typed")[0] == "typed" and run.returncode == 125


@pytest.mark.parametrize(
    "line, status",
    [
        ("--batch -ex stepi -ex profile_save_out PROG", 1),
        ("--batch -ex stepi -ex save_out PROG", 1),
        ("--batch -ex trace_start_out -ex stepi -ex trace_stop PROG", 1),
        ("replay t --profile out", 2),
        ("replay t --trace out", 2),
        ("report t -o out", 2),
        ("report t --format profile -o out", 2),
        ("list t -o out", 2),
        ("cache t -o out", 2),
        ("cache t --profile out", 2),
        ("diff t t -o out", 2),
        ("rewrite PROG -o out", 2),
    ],
)
def test_a_full_disk_spares_the_earlier_file(qsim, guest, tmp_path, line, status):
    program = guest("cli/loop.s")
    qsim("--trace", "t", program, status=7)
    (tmp_path / "out").write_text("earlier")
    words = [program if w == "PROG" else w.replace("_", " ") for w in line.split()]
    result = qsim(*words, preexec_fn=room_for(40), status=status)
    assert "cannot write out: File too large" in result.stderr
    assert (tmp_path / "out").read_text() == "earlier"
    assert (tmp_path / "out.partial").exists() == ("trace" in line)


# Signals.


@pytest.mark.parametrize(
    "number, args", [(signal.SIGINT, []), (signal.SIGTERM, ["spin"])]
)
def test_a_signal_ends_threads_and_processes_with_complete_files(
    qsim, running, guest, tmp_path, engine, number, args
):
    program = guest("cli/waits.c", "-static")
    with running("--engine", engine, *ALL_FILES, program, *args) as run:
        assert run.stdout.readline() == "ready\n"
        if not args:
            wait_until_blocked(run)
        run.send_signal(number)
        assert run.wait(60) == 128 + number
        check_files_end_at(qsim, tmp_path, event_in(run.stderr.read()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_waiting_board_with_complete_files(
    qsim, running, guest, tmp_path, number
):
    with running(*BOARD, *ALL_FILES, guest("board/spaces.S", IN_KSEG0)) as run:
        print("a", end="", file=run.stdin, flush=True)
        assert run.stdout.read(1) == "a"
        wait_until_blocked(run)
        run.send_signal(number)
        assert run.wait(60) == 128 + number
        check_files_end_at(qsim, tmp_path, event_in(run.stderr.read()))


def test_ctrl_c_in_a_script_leaves_complete_files(qsim, running, guest, tmp_path):
    with running(*ALL_FILES, *batch("run"), guest("cli/waits.c", "-static")) as run:
        assert run.stdout.readline() == "ready\n"
        wait_until_blocked(run)
        run.send_signal(signal.SIGINT)
        run.wait(60)
        check_files_end_at(qsim, tmp_path, event_in(run.stdout.read()))


def test_a_signal_ends_a_replay_with_complete_files(qsim, running, guest, tmp_path):
    source = tmp_path / "source/t"
    source.parent.mkdir()
    recording = "--trace", source, "--trace-content=inputs", "--max-events=500M"
    qsim(*JIT, *recording, guest("trace/long.S"), status=124)
    with running("replay", source, "--engine=interp", *ALL_FILES) as run:
        wait_for(lambda: has_bytes(tmp_path / "t.trc.partial"))
        run.terminate()
        assert run.wait(60) == 128 + signal.SIGTERM
        source.unlink()
        source.parent.rmdir()
        check_files_end_at(qsim, tmp_path, event_in(run.stderr.read()))


# Closed pipes.


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"dump --format {f}"
            for f in "lackey din champsim simpoint chrome none".split()
        ),
        *(f"report --format {f}" for f in "json html pprof gmon profile".split()),
        "cache",
        "verify",
    ],
)
def test_a_closed_pipe_ends_every_format_quietly(qsim, guest, tmp_path, line):
    qsim("--trace", "t", guest("cli/loop.s"), status=7)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as out:
        command = [BUILD / "qsim", *line.split(), tmp_path / "t"]
        result = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("form", ["text", "lackey", "din", "champsim"])
def test_a_dump_stops_when_its_reader_leaves(qsim, guest, tmp_path, form):
    """To write all of it would take far longer than it is given."""
    qsim(*JIT, "--trace", "t", guest(SOURCE, "-DPAD=24000"))
    command = [BUILD / "qsim", "dump", "--format", form, tmp_path / "t"]
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)

    def limit_time():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    with subprocess.Popen(command, preexec_fn=limit_time, **pipes) as dump:
        assert dump.stdout.read(1)
        dump.stdout.close()
        assert (dump.stderr.read(), dump.wait()) == (b"", 0)
