"""Threads, processes and signal handlers in the shell."""

import re

import pytest
from conftest import EVERY_FAMILY
from transcript import answers, batch, line_of, numbers, places, stops

CROWD = "names/crowd.c"
WORKERS, ROUNDS = 2, 3

pytestmark = pytest.mark.on(*EVERY_FAMILY)


@pytest.fixture
def crowd(guest, arch):
    return guest(CROWD, "-O0", "-static", arch=arch)


def threads_of_stops(output):
    return [int(number) for number in re.findall(r", in thread (\d+)", output)]


def test_each_arrival_stops_once_and_changes_nothing(qsim, crowd, engine):
    options = "--engine", engine, "--cpus", 2
    visits = ["continue", "print who"] * WORKERS * ROUNDS
    commands = batch("break visit", *visits, "continue")
    output = qsim(*options, *commands, crowd, "threads").stdout
    seen = sorted(zip(threads_of_stops(output), numbers(output)))
    assert seen == [(2, 10)] * ROUNDS + [(3, 11)] * ROUNDS
    plain = qsim(*options, *batch("run"), crowd, "threads").stdout
    assert output.splitlines()[-1] == plain.splitlines()[-1]


def test_the_selected_thread_is_looked_at_and_changed(qsim, crowd):
    commands = "break visit", "run", "info threads", "thread apply all backtrace"
    more = "thread 1", "print own", "thread 3", "print own", "set var own = 99"
    more = *more, "delete", "continue"
    output = qsim(*batch(*commands, *more), crowd, "threads").stdout
    rows = re.findall(r"^([* ]) (\d) .*\n.*, (\d+) instructions", output, re.MULTILINE)
    assert [int(number) for _, number, _ in rows] == [1, 2, 3]
    assert [int(n) for mark, n, _ in rows if mark == "*"] == threads_of_stops(output)
    assert sum(int(count) for _, _, count in rows) == stops(output)[0][0]
    traces = output.split("\nThread ")[1:]
    assert [" in work " in trace for trace in traces] == [False, True, True]
    assert " in main " in traces[0]
    assert numbers(output)[:2] == [-1, 11] and "own 99" in output


def test_steps_stay_with_their_thread(qsim, crowd, engine):
    spin, visit = (line_of("../" + CROWD, name) for name in ("spin", "visit"))
    commands = f"tbreak crowd.c:{spin} if who == 10", "run", "next", "step", "finish"
    other = "thread 3", "nexti", "thread 1", "finish"
    output = qsim(
        "--engine", engine, *batch(*commands, *other), crowd, "threads"
    ).stdout
    found = places(output)
    assert found[:2] == [("work", spin), ("work", visit)]
    assert [name for name, _ in found[2:4]] == ["visit", "work"]
    assert threads_of_stops(output) == [2, 2, 2, 2, 3, 1]


def test_a_deadlock_shows_each_thread(qsim, crowd):
    for text in (
        qsim("run", crowd, "deadlock", status=125).stderr,
        qsim(*batch("run"), crowd, "deadlock").stdout,
    ):
        head, first, second = text.split("\nThread ")
        assert "Deadlock at event" in head
        assert " in main " in first and " in take_lock " in second


def test_a_handler_lies_on_what_it_interrupted(qsim, crowd):
    commands = "catch signal SIGUSR1", "run", "backtrace"
    output = qsim(*batch(*commands), crowd, "signal").stdout
    assert re.search(r"#0 .* in on_signal .*\n#1  <signal handler called>\n", output)
    number = re.search(r"#(\d+) .* in main ", output)[1]
    more = f"frame {number}", "print argc", "print *argv[1]", "frame 0", "finish"
    output = qsim(*batch(*commands, *more, "continue"), crowd, "signal").stdout
    assert answers(output)[:2] == ["2", "115 's'"]
    assert "exited with status 0" in output
    ignoring = qsim(*batch("catch signal SIGUSR2", "run"), crowd, "signal").stdout
    assert not stops(ignoring)


def test_a_breakpoint_holds_only_where_its_code_is(qsim, guest, crowd, arch):
    """The second program lies at the same addresses, and has a `main` of its own."""
    other = guest("names/data.c", "-O0", "-static", arch=arch)
    commands = ["break visit", "break main", "break leaf", "run"]
    result = qsim(*batch(*commands), crowd, "fork", other, status=1)
    assert "no function 'leaf'" in result.stderr
    commands[2:] = ["run", "continue", "print who", "continue", "print head.bits.low"]
    commands += ["thread 1", "print sink", "continue", "print who", "continue"]
    output = qsim(*batch(*commands), crowd, "fork", other).stdout
    assert [name for name, _ in places(output)] == ["main", "visit", "main", "visit"]
    assert threads_of_stops(output) == [2, 3, 1]
    assert numbers(output) == [1, 5, 0, 2]
