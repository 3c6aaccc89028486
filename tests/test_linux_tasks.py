"""Threads, signals and processes, and the scheduler that makes their runs repeat."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from conftest import (
    ALPHA,
    BUILD,
    DEBIANS,
    EVERY_FAMILY,
    ROOT,
    debian_tree,
    engines_of,
    qemu,
)
from exact import instruction_counts, report
from transcript import batch

GUESTS = ROOT / "tests/guests/tasks"
TOPICS = ["threads", "signals", "processes"]
ONE_OF_EACH = (*DEBIANS, ALPHA)
START_OF_2025 = 1735689600


def checker(guest, topic, arch):
    return guest(f"tasks/{topic}.c", "-lm", *["-mieee"] * (arch in ALPHA), arch=arch)


def events(folder):
    return json.loads((folder / "stats.json").read_text())["events"]


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("topic", TOPICS)
def test_calls_do_what_linux_promises(qsim, guest, topic, arch, engine):
    world = [
        "--engine",
        engine,
        "--seed",
        len(arch + engine),
        "--cpus",
        len(engine) - 2,
    ]
    result = qsim("run", *world, checker(guest, topic, arch))
    assert (result.stdout, result.stderr) == ("ok\n", "")


@pytest.mark.on(*ONE_OF_EACH)
@pytest.mark.parametrize("topic", TOPICS)
def test_the_same_checks_hold_under_qemu(guest, topic, arch, tmp_path):
    assert qemu(arch, checker(guest, topic, arch), "qemu", cwd=tmp_path) == b"ok\n"


@pytest.mark.on(*ONE_OF_EACH)
@pytest.mark.parametrize("topic", TOPICS)
def test_a_trace_holds_all_that_they_do(qsim, guest, topic, arch):
    qsim("run", "--cpus", 2, "--trace", "t.trc", checker(guest, topic, arch))
    qsim("verify", "t.trc")


@pytest.mark.parametrize(
    "arch, engine", [("mips", "unicorn"), ("mips64el", "jit"), ("alpha", "jit")]
)
def test_cxx_threads_and_exceptions_count_the_same(qsim, guest, arch, engine):
    flags = ["-O1", "-g0", "-fnon-call-exceptions", "-lstdc++"]
    program = guest("tasks/exceptions.cc", *flags, arch=arch)

    def count(kind):
        options = ["--engine", engine, "--cpus", 2, "--counters", kind]
        result = qsim("run", *options, "--profile", "p.qprof", program)
        # Each of three threads unwinds three guards twice, and two more are unwound.
        assert result.stdout == "3 6 three 11 20\n"
        return report(qsim, "p.qprof")

    quick, slow = count("quick"), count("slow")
    assert instruction_counts(quick) == instruction_counts(slow)
    assert quick["procedures"] == slow["procedures"]


@pytest.mark.on(*EVERY_FAMILY)
def test_openmp_uses_every_processor(qsim, guest, arch):
    program = guest("tasks/openmp.c", "-fopenmp", arch=arch)
    squares = sum(i * i for i in range(1, 1001))
    assert qsim("run", "--cpus", 5, program).stdout == f"5 {squares}\n"


@pytest.mark.on(*ONE_OF_EACH)
def test_calls_with_random_arguments_are_survived_and_logged(qsim, guest, arch):
    program = guest("tasks/chaos.c", arch=arch)
    qsim("run", "--cpus", 3, "--trace", "t.trc", program, status=42)
    qsim("verify", "t.trc")


def race(qsim, program, *options, words=(1000,)):
    output = qsim("run", "--stats", "stats.json", *options, program, *words).stdout
    return [int(word) for word in output.split()]


@pytest.mark.on(*ONE_OF_EACH)
def test_a_seed_repeats_a_race_on_every_engine(qsim, guest, arch, tmp_path):
    program = guest("tasks/race.c", arch=arch)
    sums = [race(qsim, program, "--seed", seed)[0] for seed in range(4)]
    assert len(set(sums)) > 2 and max(sums) <= 4000
    seed = sums.index(min(sums))
    runs = [
        (race(qsim, program, "--seed", seed, "--engine", engine)[0], events(tmp_path))
        for engine in engines_of(arch)
    ]
    assert all(run == (min(sums), runs[0][1]) for run in runs)


def test_watching_a_race_does_not_change_it(qsim, guest):
    program = guest("tasks/race.c")
    plain = race(qsim, program)
    assert race(qsim, program, "--trace", "t.trc", "--profile", "p.qprof") == plain
    commands = ["break add", "run", "delete", "stepi 3000", "continue"]
    output = qsim(*batch(*commands), program, 1000).stdout
    assert " ".join(map(str, plain)) in output


@pytest.mark.parametrize("arch", ["mips", "mips64el"])
def test_the_guest_sees_its_processors(qsim, guest, arch):
    program = guest("tasks/race.c", arch=arch)
    assert race(qsim, program)[1:] == [1, 1, 0, 0, 0, 0]
    _, allowed, online, *used = race(qsim, program, "--cpus", 64)
    assert allowed == online == 64 and len(set(used)) == 4
    assert race(qsim, program, "--cpus", 40, words=(9, 33))[1:] == [40, 40] + [33] * 4


@pytest.mark.parametrize("count", [0, 65])
def test_other_numbers_of_processors_are_refused(qsim, guest, count):
    result = qsim("run", "--cpus", count, guest("tasks/race.c"), status=125)
    assert "from 1 to 64" in result.stderr


@pytest.fixture
def waits(guest):
    return guest("tasks/waits.c")


def test_a_deadlock_shows_where_each_thread_waits(qsim, waits):
    message = qsim("run", waits, "deadlock", status=125).stderr
    assert "eadlock" in message and len(re.findall(r"#\d.* dine ", message)) == 2


def start(*args):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([BUILD / "qsim", "run", *args], bufsize=0, **pipes)


def test_a_thread_that_waits_for_the_host_stalls_no_other(waits):
    with start("--max-events", "1e10", waits, "beside") as run:
        assert run.stdout.readline() == b"slept until %d\n" % (START_OF_2025 + 86400)
        run.stdin.write(b"A")
        assert run.wait(60) == ord("A")


def test_a_timeout_on_the_hosts_descriptor_is_really_waited_for(waits):
    began = time.monotonic()
    with start(waits, "timeout") as run:
        assert run.wait(60) == 0 and time.monotonic() - began >= 0.4


def test_signals_from_outside_reach_handlers_and_are_recorded(qsim, waits, tmp_path):
    with start("--trace", tmp_path / "t.trc", waits, "outside") as run:
        assert run.stdout.readline() == b"ready\n"
        run.send_signal(signal.SIGUSR1)
        assert run.stdout.readline() == b"USR1\n"
        run.send_signal(signal.SIGINT)
        assert (run.stdout.read(), run.wait(60)) == (b"", 128 + signal.SIGINT)
    qsim("verify", "t.trc")


def test_ctrl_c_at_the_terminal_reaches_a_handler(waits):
    keyboard, terminal = os.openpty()
    command = ["setsid", "--ctty", BUILD / "qsim", "run", waits, "outside"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        os.write(keyboard, b"\x03")
        assert run.stdout.readline() == b"INT\n"
        os.write(keyboard, b"A\n")
        assert run.wait(60) == ord("A")
    os.close(keyboard)
    os.close(terminal)


def test_the_run_outlasts_the_first_process_and_has_its_status(qsim, waits):
    assert qsim("run", waits, "orphans", status=7).stdout == "parent 1\n"


def test_the_first_process_is_continued_when_nothing_else_would(qsim, waits):
    qsim("run", waits, "stop", status=3)


def test_programs_for_other_machines_are_refused_once(qsim, guest, waits, tmp_path):
    for other in shutil.which("true"), guest("tasks/race.c", arch="mips"):
        shutil.copy(other, tmp_path / "host-program")
        result = qsim("run", waits, "host")
        (warning,) = result.stderr.splitlines()
        assert not result.stdout and "host-program is not a program for" in warning


def test_ten_runs_of_a_pipeline_count_the_same(qsim, debian, tmp_path):
    command = ["/bin/busybox", "sh", "-c", "seq 1 300 | tr -cd 7 | wc -c"]
    counts = []
    for engine in (engines_of("mipsel") * 4)[:10]:
        options = ["--engine", engine, "--stats", "stats.json", "-L", debian]
        assert qsim("run", *options, *command).stdout == "60\n"
        counts.append(events(tmp_path))
    assert all(count == counts[0] for count in counts)


def assert_replay_leaves_the_host_alone(folder):
    watched = "trace=%file,%network,%process,pipe,pipe2"
    replay = [BUILD / "qsim", "replay", "--batch", "-ex", "continue", "t.trc"]
    command = ["strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", watched, *replay]
    # The leak checker cannot work under strace.
    options = {"cwd": folder, "env": {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}}
    result = subprocess.run(command, capture_output=True, check=True, **options)
    assert b"status 0" in result.stdout
    first, *calls = (folder / "calls").read_text().splitlines()
    making = (
        r"O_CREAT|O_WRONLY|O_RDWR|\b(socket|pipe|v?fork|execve|mk|rename|unlink)\w*\("
    )
    assert "execve" in first and any("t.trc" in call for call in calls)
    calls = [call for call in calls if ".gcda" not in call]  # those of `make coverage`
    assert not [call for call in calls if re.search(making, call)]
    assert all(
        "CLONE_THREAD" in call for call in calls if re.search(r"clone3?\(", call)
    )


SQL = "create table t(n); insert into t values (6), (7); select sum(n * n) from t;"
PROGRAMS = {
    "busybox": ["bin/busybox", "sh", GUESTS / "pipelines.sh"],
    "bash": ["bin/bash", GUESTS / "pipelines.sh"],
    "sort": ["usr/bin/sort", "--parallel=2", "-r", GUESTS / "pipelines.sh"],
    "sqlite3": ["usr/bin/sqlite3", "-init", "/dev/null", "db", SQL],
    "xz": ["usr/bin/xz", "-0", "-T2", "--block-size=4096", "-c", GUESTS / "signals.c"],
    "python3": [
        "usr/bin/python3",
        "-ISX",
        "pycache_prefix=../compiled",
        GUESTS / "mixed.py",
    ],
}


@pytest.mark.on(*DEBIANS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_debians_programs_match_qemu_and_replay(qsim, tmp_path, arch, name):
    debian = debian_tree(arch)
    command = [debian / PROGRAMS[name][0], *PROGRAMS[name][1:]]
    # Python's compiled modules go beside these two, so that only QEMU has to make them.
    for folder in "qemu", "qsim":
        (tmp_path / folder).mkdir()
    where = {"root": debian, "cwd": tmp_path / "qemu", "env": {"PATH": os.defpath}}
    expected = qemu(arch, *command, **where)
    options = ["--trace", tmp_path / "t.trc", "--cpus", 2, "-L", debian]
    options += ["--env", f"PATH={os.defpath}"]
    result = qsim("run", *options, *command, cwd=tmp_path / "qsim", text=False)
    assert expected and (result.stdout, result.stderr) == (expected, b"")
    qsim("verify", "t.trc")
    assert_replay_leaves_the_host_alone(tmp_path)
