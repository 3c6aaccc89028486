"""Going back in a run, and to any event of it."""

import json
import random
import re
import signal
import subprocess
import time

import pytest
from conftest import BUILD, EVERY_FAMILY, MIPS32, ROOT, TARGETS, sysroot
from transcript import batch, numbers, places, stops

OVERRUN = ROOT / "docs/examples/overrun.c"
LINES = {"copy": "= name[i]", "short": '"Ada"', "few": "interest(10)", "sum": "day % 3"}

pytestmark = pytest.mark.on(*EVERY_FAMILY)


def line(name):
    texts = OVERRUN.read_text().splitlines()
    (number,) = (i + 1 for i, text in enumerate(texts) if LINES[name] in text)
    return number


@pytest.fixture
def overrun(guest, arch):
    return guest(OVERRUN, "-O0", "-static", arch=arch)


def travel(engine, arch, program, folder, budget=1 << 30):
    """Has tests/tools/travel.c compare all state. Gives the output, events and checkpoints."""
    folder.mkdir()
    command = BUILD / "tests/tools/travel", engine, 1, budget, sysroot(arch), program
    result = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    exited, status, events, checkpoints = map(int, result.stderr.split()[-4:])
    assert (exited, status) == (1, 0)
    return result.stdout, events, checkpoints


STATEFUL = [
    "tasks/processes.c",
    "tasks/signals.c",
    "tasks/threads.c",
    "linux/sharing.c",
    "exact/generate.c",
]


@pytest.mark.parametrize("source", STATEFUL)
def test_every_event_is_as_it_first_was(qsim, guest, tmp_path, arch, engine, source):
    program = guest(source, "-static", "-lm", arch=arch)
    output, events, _ = travel(engine, arch, program, tmp_path / "a")
    (tmp_path / "b").mkdir()
    options = "--cpus", 2, "--engine", engine, "--stats", tmp_path / "stats"
    assert qsim("run", *options, program, cwd=tmp_path / "b").stdout == output
    stats = json.loads((tmp_path / "stats").read_text())
    assert stats["events"]["instructions"] == events


@pytest.mark.on(MIPS32)
def test_two_checkpoints_are_enough(guest, tmp_path, arch):
    program = guest("tasks/signals.c", "-static", "-lm", arch=arch)
    assert travel("jit", arch, program, tmp_path / "a", budget=0)[2] == 2


LOOK = "info registers", "info events", "backtrace", "print account", "x/16x $sp"


def looks(output):
    return [re.sub(r"\$\d+", "$", look) for look in output.split("Stopped at ")[1:]]


@pytest.mark.parametrize("replays", [False, True])
def test_moves_end_where_a_fresh_run_does(qsim, overrun, engine, replays):
    chance = random.Random(1)
    last = 6_000_000 if engine != "interp" else 300_000
    events, commands, now = [], [], 0
    for _ in range(12):
        event = chance.choice([chance.randrange(1, last), max(1, now - 3), now + 2])
        step = f"{'reverse-' * (event < now)}stepi {abs(event - now)}"
        commands += [
            step if event != now and chance.random() < 0.5 else f"goto {event}"
        ]
        commands += LOOK
        events.append(now := event)
    target = ("--hermetic", overrun)
    if replays:
        qsim(
            "run",
            "--hermetic",
            "--trace",
            "t",
            "--max-events",
            last + 99,
            overrun,
            status=124,
        )
        target = "replay", "t"
    *verb, file = target
    seen = looks(qsim(*verb, "--engine", engine, *batch(*commands), file).stdout)

    ordered = sorted(set(events))
    steps = [[f"stepi {b - a}", *LOOK] for a, b in zip([0, *ordered], ordered)]
    fresh = looks(qsim("--hermetic", *batch(*sum(steps, [])), overrun).stdout)
    wanted = [fresh[ordered.index(event)] for event in events]
    assert seen == wanted


def test_watch_and_reverse_continue_find_the_damage(qsim, overrun, arch, engine):
    commands = "run", "watch account.balance", "reverse-continue", "print i", "x/i $pc"
    output = qsim("--engine", engine, *batch(*commands), overrun).stdout
    assert "SIGSEGV" in output
    assert places(output)[-1] == ("set_name", line("copy"))
    assert numbers(output) == [8 + TARGETS[arch].word_bytes - 1]
    assert re.search(r"\t(sb|stb|stq_u) [^\n]*\n$", output)


def test_the_past_repeats_no_output(qsim, guest, tmp_path, arch):
    program = guest("travel/effects.c", "-static", arch=arch)
    commands = "run", "goto start", "continue", "goto -1000", "rc", "goto 1e9"
    result = qsim(*batch(*commands), program, input="typed\n")
    assert result.stdout.count("read typed") == 1
    assert result.stdout.count("exited with status 0") == 3
    assert (tmp_path / "log").read_text() == "typed\n"


def test_reverse_steps_undo_steps(qsim, overrun, engine):
    start = f"tbreak overrun.c:{line('short')}", "run"
    commands = batch(*start, *["step"] * 14, *["reverse-step"] * 14)
    found = stops(qsim("--engine", engine, *commands, overrun).stdout)
    forward, backward = found[:15], found[15:]
    assert {name for _, _, name, _ in forward} == {"main", "set_name", "interest"}
    assert backward == forward[-2::-1]


def test_reverse_next_and_finish_pass_whole_calls(qsim, overrun, engine):
    commands = f"tbreak overrun.c:{line('short')}", "run", *["next"] * 4
    back = *["reverse-next"] * 4, "tbreak interest", "continue", "reverse-finish"
    more = "x/i $pc", "nexti", "reverse-nexti"
    output = qsim("--engine", engine, *batch(*commands, *back, *more), overrun).stdout
    found = stops(output)
    assert found[5:9] == found[3::-1]
    entry, call, after, again = found[9:]
    assert call[2:] == ("main", line("few")) and 1 <= entry[0] - call[0] <= 2
    assert after[0] > entry[0] + 10 and again == call


def test_breakpoints_stop_a_run_backward(qsim, overrun):
    commands = "goto 300000", "break interest", "break at-event 9"
    condition = f"break overrun.c:{line('copy')} if i == 1"
    output = qsim(*batch(*commands[:2], condition, *["rc"] * 5), overrun).stdout
    names = [name for name, _ in places(output)[1:]]
    assert names[:4] == ["interest", "set_name", "interest", "set_name"]
    assert "The history starts at event 0" in output


def test_profiles_are_those_of_the_place_reached(qsim, overrun, tmp_path, engine):
    def profile(*commands):
        options = "--engine", engine, "--hermetic", "--values", "--profile", "p"
        qsim(*options, *batch(*commands), overrun)
        return qsim("report", "--format", "json", "p").stdout

    assert profile("goto 90000", "goto 30000") == profile("stepi 30000")
    anew = profile("stepi 9000", "profile reset", "stepi 41000")
    assert json.loads(anew)["events"]["instructions"] == 41000
    assert profile("goto 50000", "goto 9000", "profile reset", "goto end") == anew
    assert profile("goto 9000", "profile reset", "goto 90000", "goto 50000") == anew


@pytest.mark.on(MIPS32)
def test_a_change_to_the_past_is_told_and_dropped(qsim, overrun):
    commands = "break interest", "run", "goto 100000", "rc", "rc", "delete"
    change = "set var savings = 5", "finish", "print savings", "info history"
    result = qsim(*batch(*commands, *change, "goto -1", "print savings"), overrun)
    assert "recorded future, up to event 100000, no longer follows" in result.stdout
    assert "of a changed past" in result.stdout and "is dropped" in result.stdout
    assert numbers(result.stdout)[-2:] == [5, 100]


@pytest.mark.on(MIPS32)
def test_a_change_at_the_frontier_becomes_history(qsim, overrun):
    commands = "break main", "run", "set var savings = 5", "delete", "stepi 100"
    looks = "rsi 101", "print savings", "stepi", "print savings"
    assert numbers(qsim(*batch(*commands, *looks), overrun).stdout) == [100, 5]


@pytest.mark.on(MIPS32)
def test_a_trace_is_whole_wherever_the_user_went(qsim, overrun):
    commands = "goto 20000", "goto 10", "goto 30000", "goto 15"
    qsim("--trace", "t", *batch(*commands), overrun, status=None)
    assert "30,000 instructions" in qsim("verify", "t").stdout


@pytest.mark.on(MIPS32)
def test_threads_step_back_by_themselves(qsim, guest, arch):
    crowd = guest("names/crowd.c", "-O0", "-static", arch=arch)
    commands = "break visit", "run", "delete", "thread 1", "reverse-nexti", "rc"
    output = qsim("--cpus", 2, *batch(*commands), crowd, "threads").stdout
    found = re.findall(r"at event (\d+): .*, in thread (\d+)", output)
    assert found[1][1] == "1" != found[0][1] and int(found[1][0]) < int(found[0][0])


@pytest.mark.on(MIPS32)
@pytest.mark.parametrize(
    "command, message",
    [
        ("reverse-stepi", "the history starts here, at event 0"),
        ("goto -1", "only 0 events have passed"),
        ("goto soon", "soon"),
        ("reverse-finish", "outermost frame"),
    ],
)
def test_mistakes_are_named(qsim, guest, command, message):
    program = guest(OVERRUN, "-O0", "-static", arch="mipsel")
    assert message in qsim(*batch(command), program, status=1).stderr


@pytest.mark.on(MIPS32)
def test_checkpoints_keep_to_their_budget(qsim, guest):
    program = guest("travel/churn.c", "-static", arch="mipsel")
    commands = "run", "info history", "goto 5e7", "print pass"
    options = "--engine", "jit", "--history-memory"
    used = []
    for budget in "1G", "4M":
        output = qsim(*options, budget, *batch(*commands), program).stdout
        used.append((float(re.search(r"take ([\d.]+) MB", output)[1]), numbers(output)))
    assert used[1][0] <= 4 < used[0][0] and used[0][1] == used[1][1]


@pytest.fixture
def leaps(guest, arch):
    return guest("travel/leaps.c", "-O0", "-static", arch=arch)


def test_reverse_step_goes_back_through_a_longjmp(qsim, leaps):
    commands = "tbreak leaps.c:22", "run", *["step"] * 9, *["reverse-step"] * 9
    found = stops(qsim(*batch(*commands), leaps).stdout)
    assert [stop[2] for stop in found[:10]] == ["main", *["descend"] * 8, "main"]
    assert found[10:] == found[8::-1]


@pytest.mark.on(MIPS32)
def test_a_watchpoint_is_left_behind_at_an_exec(qsim, leaps):
    commands = "break main if argc > 1", "run", "delete", "watch level", "rc", "rc"
    output = qsim(*batch(*commands), leaps).stdout
    assert "New value = <not mapped>" in output
    assert "The history starts at event 0" in output


@pytest.mark.on(MIPS32)
def test_ctrl_c_ends_a_search_that_is_busy_with_conditions(overrun):
    commands = "run", f"break overrun.c:{line('sum')} if day < 0", "rc", "print $events"
    command = [BUILD / "qsim", *batch(*commands), overrun]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as shell:
        while "Breakpoint 1" not in shell.stdout.readline():
            assert shell.poll() is None
        time.sleep(0.05)
        shell.send_signal(signal.SIGINT)
        output = shell.stdout.read()
        assert "interrupted" in shell.stderr.read()
    assert [stop[0] for stop in stops(output)] == numbers(output) != [0]


@pytest.mark.on(MIPS32)
def test_steps_go_on_across_the_frontier(qsim, overrun):
    def end(*between):
        commands = f"tbreak overrun.c:{line('short')}", "run", *between, "next 3"
        return stops(qsim(*batch(*commands), overrun).stdout)[-1]

    assert end("stepi 9", "reverse-stepi 9") == end()


@pytest.mark.on(MIPS32)
def test_a_profile_of_the_past_keeps_the_selected_frame(qsim, leaps):
    commands = "break descend if n == 0", "run", "rsi", "up", "profile top", "frame"
    output = qsim(*batch(*commands), leaps).stdout
    assert len(re.findall(r"^#1 .* in main ", output, re.MULTILINE)) == 2
