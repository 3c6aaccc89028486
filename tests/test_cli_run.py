"""Batch runs: the guest's world, counts, limits, crashes and signals."""

import json
import os
import pty
import re
import signal
import subprocess
import termios
import time
from pathlib import Path

import exact
import pytest
from conftest import BUILD, MIPS, tool

LOOP_EVENTS = {
    "instructions": 3 + 100 * 8 + 3,
    "loads": 100,
    "stores": 100,
    "branches": 300,
    "calls": 100,
    "syscalls": 1,
}
ALL_FILES = ["--profile", "p.qprof", "--trace", "t.trc", "--stats", "s.json"]


@pytest.fixture
def run(qsim, engine):
    return lambda *args, **options: qsim("run", "--engine", engine, *args, **options)


@pytest.fixture
def start(engine, tmp_path):
    """Starts a run whose guest says when it is ready."""
    started = []

    def start_run(*args, command=("run",), **options):
        line = [BUILD / "qsim", *command, "--engine", engine, *args]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(line, cwd=tmp_path, text=True, **pipes, **options)
        started.append(process)
        assert process.stdout.readline() == "ready\n"
        return process

    yield start_run
    for process in started:
        with process:
            process.kill()


def stats(tmp_path):
    return json.loads((tmp_path / "s.json").read_text())


def check_files_end_at(qsim, tmp_path, event):
    assert stats(tmp_path)["events"]["instructions"] == event
    for name in ["p.qprof", "t.trc"]:
        report = exact.report(qsim, name)
        assert report["events"] == stats(tmp_path)["events"]
    qsim("verify", "t.trc")
    assert sorted(os.listdir(tmp_path)) == ["p.qprof", "s.json", "t.trc"]


def event_in(message):
    return int(re.search(r"at event (\d+)", message)[1])


def test_the_guest_owns_the_status_and_qsim_is_silent(run, guest, arch):
    result = run(guest("cli/loop.s", arch=arch), status=7)
    assert result.stdout == result.stderr == ""


def test_stats_has_the_counts(run, guest, arch, engine, tmp_path):
    run("--stats", "s.json", guest("cli/loop.s", arch=arch), status=7)
    found = stats(tmp_path)
    assert list(found) == ["engine", "events", "counter_updates", "clock_updates"]
    assert found["engine"] == engine
    assert found["events"].pop("cycles") >= LOOP_EVENTS["instructions"]
    assert found["events"] == LOOP_EVENTS


def test_slow_counters_and_weights_change_the_work_alone(run, guest, tmp_path):
    def measure(*options):
        run("--stats", "s.json", *options, guest("cli/world.c"), "scale")
        return stats(tmp_path)

    quick = measure("--profile", "p.qprof", "--trace", "t.trc")
    slow = measure("--counters", "slow")
    weighted = [measure("--weights", name) for name in ["p.qprof", "t.trc"]]
    assert quick["events"] == slow["events"] == weighted[0]["events"]
    assert weighted[0] == weighted[1]
    work = [each["counter_updates"] for each in (weighted[0], quick, slow)]
    assert 0 < work[0] < work[1] < work[2]


@pytest.mark.parametrize("option", ["--count", "--stats=s", "--profile=p", "--trace=t"])
def test_asking_for_a_result_implies_run(qsim, guest, option):
    qsim(option, guest("cli/loop.s"), status=7)


def test_with_commands_the_shell_completes_the_files(qsim, guest, engine, tmp_path):
    commands = ["-ex", "break at-event 50", "-ex", "run", "--batch"]
    qsim("--engine", engine, *ALL_FILES, *commands, guest("cli/loop.s"))
    check_files_end_at(qsim, tmp_path, 50)


def test_count_is_split_by_image(run, guest, tmp_path):
    result = run("--count", "--stats", "s.json", guest("cli/world.c"))
    lines = result.stderr.replace(",", "").splitlines()
    total, *parts = [int(re.search(r"\d+", line)[0]) for line in lines]
    assert total == sum(parts) == stats(tmp_path)["events"]["instructions"]
    assert {line.split()[-1] for line in lines[1:]} == {"world", "libc.so.6", "ld.so.1"}
    assert result.stdout == ""


@pytest.mark.parametrize("limit", [0, 1, 4, 403, 805])
def test_max_events_stops_exactly(qsim, run, guest, tmp_path, limit):
    result = run("--max-events", limit, *ALL_FILES, guest("cli/loop.s"), status=124)
    assert event_in(result.stderr) == limit
    check_files_end_at(qsim, tmp_path, limit)


def test_an_exit_at_max_events_is_an_exit(run, guest):
    run("--max-events", LOOP_EVENTS["instructions"], guest("cli/loop.s"), status=7)


def test_the_engine_comes_from_the_option_or_else_the_environment(qsim, guest):
    def engine_of(variable, *options):
        env = {**os.environ, "QSIM_ENGINE": variable}
        result = qsim(*options, "--stats", "-", guest("cli/loop.s"), env=env, status=7)
        return json.loads(result.stdout)["engine"]

    assert engine_of("") == "unicorn"
    assert engine_of("jit") == "jit"
    assert engine_of("interp") == "interp"
    assert engine_of("nonsense", "--engine", "unicorn") == "unicorn"
    result = qsim("run", "p", env={"QSIM_ENGINE": "nonsense"}, status=125)
    assert result.stderr.startswith("qsim: QSIM_ENGINE: 'nonsense'")


def test_the_sysroot_comes_from_the_option_or_else_the_environment(
    run, guest, tmp_path
):
    world, env = guest("cli/world.c"), {"QSIM_SYSROOT": str(tmp_path)}
    assert "-L" in run(world, env=env, status=126).stderr
    run("-L/usr/mipsel-linux-gnu", world, env=env)
    run("--sysroot", "/usr/mipsel-linux-gnu", world, env=env)


def test_the_environment_is_what_was_asked_for(run, guest):
    def seen(*options):
        host = {"A": "host", "AB": "host"}
        return run(*options, guest("cli/world.c"), "env", env=host).stdout.split()

    assert seen() == []
    assert seen("--env", "B=1", "--env=C=x=y", "--env", "B=") == ["B=", "C=x=y"]
    assert seen("--env", "A=mine", "--inherit-env") == ["A=mine", "AB=host"]


def test_argv0(run, guest):
    assert run("--argv0", "-sh", guest("cli/world.c"), "args").stdout == "-sh\nargs\n"


def test_the_seed_decides_the_random_bytes(run, guest):
    world = guest("cli/world.c")
    drawn = [run("--seed", seed, world, "random").stdout for seed in ["1K", 1000, 2]]
    assert drawn[0] == drawn[1] != drawn[2]


def test_stdin_is_the_guests_unless_a_file_is_named(run, guest, tmp_path):
    world = guest("cli/world.c")
    (tmp_path / "in").write_text("file")
    assert run(world, "copy", input="pipe").stdout == "pipe"
    assert run("--stdin", "-", world, "copy", input="pipe").stdout == "pipe"
    assert run("--stdin", "in", world, "copy", input="pipe").stdout == "file"
    assert "No such file" in run("--stdin", "out", world, status=125).stderr
    assert "Is a directory" in run("--stdin", ".", world, status=125).stderr


def test_hermetic_hides_the_kind_of_stdin(run, guest, tmp_path):
    options = ["--hermetic", "--stats", "s.json", guest("cli/world.c"), "copy"]
    (tmp_path / "in").write_text("")
    run("--stdin", "in", *options)
    from_file = stats(tmp_path)
    run("--stdin", "/dev/null", *options)
    assert stats(tmp_path) == from_file


def test_a_fault_is_reported_and_leaves_complete_files(
    qsim, run, guest, arch, tmp_path
):
    result = run(*ALL_FILES, guest("cli/fault.s", arch=arch), status=128 + 11)
    assert result.stderr.startswith("qsim: Program received signal SIGSEGV")
    assert "Cause: a load from an address that is not mapped" in result.stderr
    assert "Address: 0x00000010\n" in result.stderr
    assert event_in(result.stderr) == 3
    check_files_end_at(qsim, tmp_path, 3)


@pytest.mark.on(*MIPS)
def test_the_backtrace_agrees_with_addr2line(run, guest, arch):
    program = guest("cli/crash.c", "-no-pie", arch=arch)
    report = run(program, 2, status=128 + 11).stderr
    frames = re.findall(r"^#\d+ +(0x\w+) in (\w+) \(\) at (\S+)$", report, re.M)
    names = [name for _, name, _ in frames]
    assert names == ["store", "descend", "descend", "descend", "main"]
    for address, name, line in frames:
        command = [tool(arch, "addr2line"), "-fse", program, address]
        assert subprocess.check_output(command, text=True).split()[:2] == [name, line]
    assert "\n9\t    nowhere[4] = 1;\n" in report
    assert re.search(r"in __libc_start_main \(\) from libc.so.6", report)


def test_a_deep_backtrace_is_cut(run, guest):
    def frames(depth):
        report = run(guest("cli/crash.c"), depth, status=128 + 11).stderr
        more = re.search(r"\((\d+) more frames\)\n$", report)
        return report.count("\n#"), int(more[1]) if more else 0

    shallow, _ = frames(0)
    assert frames(1000) == (32, shallow + 1000 - 32)


def test_abort_is_reported(qsim, run, guest, tmp_path):
    result = run(*ALL_FILES, guest("cli/world.c"), "abort", status=128 + 6)
    assert "terminated with signal SIGABRT" in result.stderr
    assert " in abort () " in result.stderr
    check_files_end_at(qsim, tmp_path, event_in(result.stderr))


def wait_until_blocked(process):
    deadline = time.monotonic() + 60
    while Path(f"/proc/{process.pid}/stat").read_text().split()[2] != "S":
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    "task, number",
    [("spin", signal.SIGINT), ("copy", signal.SIGTERM), ("copy", signal.SIGINT)],
)
def test_a_signal_stops_the_run_with_complete_files(
    qsim, start, guest, tmp_path, task, number
):
    process = start(*ALL_FILES, guest("cli/world.c"), f"ready,{task}")
    if task == "copy":
        wait_until_blocked(process)
    process.send_signal(number)
    assert process.wait(60) == 128 + number
    message = process.stderr.read()
    assert f"stopped by {number.name}" in message
    check_files_end_at(qsim, tmp_path, event_in(message))


def test_sigterm_ends_a_batch_of_commands_with_complete_files(
    qsim, start, guest, tmp_path
):
    commands = ["-ex", "run", "-ex", "run", "--batch"]
    process = start(*ALL_FILES, guest("cli/world.c"), "ready,spin", command=commands)
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM
    check_files_end_at(qsim, tmp_path, event_in(process.stdout.read()))


def test_an_ignored_hangup_stays_ignored(start, guest):
    def as_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    process = start(guest("cli/world.c"), "ready,copy", preexec_fn=as_nohup)
    process.send_signal(signal.SIGHUP)
    assert process.communicate("still here") == ("still here", "")
    assert process.returncode == 0


def test_a_closed_pipe_kills_the_guest_and_not_qsim(qsim, start, guest, tmp_path):
    process = start(*ALL_FILES, guest("cli/world.c"), "ready,flood")
    process.stdout.close()
    assert process.wait(60) == 128 + signal.SIGPIPE
    assert process.stderr.read() == ""
    check_files_end_at(qsim, tmp_path, stats(tmp_path)["events"]["instructions"])


@pytest.mark.parametrize(
    "task, status, echoes", [("noecho,abort", 134, True), ("noecho", 0, False)]
)
def test_the_terminal_is_restored_after_a_crash(run, guest, task, status, echoes):
    local_modes = 3
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        run(guest("cli/world.c"), task, stdin=terminal, status=status)
        assert bool(termios.tcgetattr(terminal)[local_modes] & termios.ECHO) == echoes


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("make_input", [pty.openpty, lambda: os.pipe()[::-1]])
def test_a_signal_at_the_prompt_leaves_complete_files(
    qsim, guest, tmp_path, number, make_input
):
    keyboard, stdin = make_input()
    process = subprocess.Popen(
        [BUILD / "qsim", guest("cli/world.c")],
        cwd=tmp_path,
        env={**os.environ, "XDG_STATE_HOME": str(tmp_path)},
        stdin=stdin,
        stdout=subprocess.PIPE,
    )
    with open(keyboard, "wb", 0) as keys, open(stdin), process:
        keys.write(b"trace start t\nstepi 1000\n")
        assert any(b"event 1000" in line for line in process.stdout)
        while "State:\tS" not in Path(f"/proc/{process.pid}/status").read_text():
            os.sched_yield()
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert "1,000 instructions" in qsim("verify", "t").stdout
