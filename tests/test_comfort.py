"""Colour, suggestions for mistyped names, and the examples in the shell's help."""

import contextlib
import os
import pty
import re
import subprocess
import tty

import pytest
from conftest import BUILD
from test_board import BOARD, firmware  # noqa: F401
from transcript import batch

RED, GREEN, YELLOW, PLAIN = (f"\033[{code}m" for code in (31, 32, 33, 0))


@pytest.fixture
def sort(guest, tmp_path):
    (tmp_path / "sort").symlink_to(guest("shell/sort.c", "-static", "-O0"))
    return "sort"


@pytest.fixture
def on_terminal(tmp_path):
    def run(*args, **variables):
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        process = subprocess.Popen(
            [BUILD / "qsim", *args],
            cwd=tmp_path,
            env={"TERM": "xterm", **variables},
            stdin=subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        written = b""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 4096):
                written += more
        os.close(ours)
        process.wait()
        return written.decode()

    return run


@pytest.mark.parametrize(
    "line, coloured",
    [
        ("dump missing", f"{RED}qsim:{PLAIN} "),
        ("--only nothing --profile p sort", f"{YELLOW}qsim:{PLAIN} warning"),
        ("--batch -ex nonsense sort", f"{RED}qsim:{PLAIN} unknown"),
        ("diff short long", f"{RED}+1,000{PLAIN}"),
        ("diff long short", f"{GREEN}-1,000{PLAIN}"),
        ("list long", RED),
    ],
)
def test_colour_is_only_for_a_terminal_that_wants_it(
    qsim, on_terminal, sort, line, coloured
):
    qsim("--max-events", 1000, "--profile", "short", sort, status=124)
    qsim("--max-events", 2000, "--profile", "long", sort, status=124)
    args = line.split()
    piped = qsim(*args, status=None, env={"TERM": "xterm"})
    plain, shown = piped.stderr + piped.stdout, on_terminal(*args)
    assert coloured in shown
    assert re.sub("\033\\[\\d+m", "", shown) == plain
    assert on_terminal(*args, NO_COLOR="") == shown
    assert on_terminal(*args, NO_COLOR="1") == on_terminal(*args, TERM="dumb") == plain


def test_a_listing_shows_heat(qsim, on_terminal, sort):
    qsim("--profile", "p", sort)
    listing = on_terminal("list", "p", "sort", "--asm")
    costs = re.findall(r"^(\033\[\d+m)? +(\d+)\b", listing, re.M)
    most = max(int(cost) for _, cost in costs)
    assert {colour for colour, _ in costs} == {RED, YELLOW, ""}
    for colour, cost in costs:
        share = int(cost) / most
        assert colour == (RED if share > 0.5 else YELLOW if share > 0.1 else "")


def test_mistyped_names_on_the_command_line_get_suggestions(qsim, sort):
    qsim("--trace", "t", "--profile", "p", sort)
    qsim("report", "p", "--format", "json", "-o", "j")
    for line, meant in [
        ("--only srot --count sort", "sort"),
        ("report t --only srot", "sort"),
        ("--trace u --trace-from mian sort", "main"),
        ("list p srot", "sort"),
        ("list p -p mian", "main"),
        ("report p --format dot --function srot", "sort"),
        ("report p --format gmon --object srot -o g", "sort"),
        ("report p --format folded --event laods", "loads"),
        ("diff p p --function srot", "sort"),
        ("diff j j --function srot", "sort"),
        ("cache t --l1d 8K:2:32:fifi", "fifo"),
        ("cache t --predictor gshar:4K", "gshare"),
    ]:
        assert re.search(
            rf"did you mean '?{meant}'?\?", qsim(*line.split(), status=None).stderr
        )


def test_mistyped_names_in_the_shell_get_suggestions(qsim, sort):
    cases = {
        "contniue": "continue",
        "help brake": "break",
        "info regsiters": "registers",
        "info registers spp": "sp",
        "profile tpo": "top",
        "break srot": "sort",
        "list srot": "sort",
        "list srot.c:19": "sort.c",
        "advance sotr.c:19": "sort.c",
        "disassemble srot": "sort",
        "break at-evnt 5": "at-event",
        "break evrey 5": "every",
        "break at-event 1M laods": "loads",
        "goto strat": "start",
        "catch syscall wirte": "write",
        "catch signal SIGALARM": "SIGALRM",
        "print totla": "total",
        "print titel": "title",
        "print list->nmae": "name",
        "print $evnets": "$events",
        "watch tabel[0]": "table",
    }
    result = qsim(*batch("break sort.c:30", "run", *cases), sort, status=1)
    assert re.findall(r"did you mean '(.*)'\?", result.stderr) == [*cases.values()]


def test_a_mistyped_tag_is_blamed_and_not_its_keyword(qsim, sort):
    commands = batch("print (struct nothing *)0", "print sizeof(enum none)")
    said = re.findall("^qsim: (.*?);", qsim(*commands, sort, status=1).stderr, re.M)
    assert said == ["no type 'struct nothing'", "no type 'enum none'"]


def test_a_mistyped_exception_gets_a_suggestion(qsim, firmware):  # noqa: F811
    commands = batch("catch exception tbl-miss")
    assert "'tlb-miss'?" in qsim(*BOARD, *commands, firmware("own"), status=1).stderr


def test_every_shell_command_has_examples_that_work(
    qsim, sort, firmware, tmp_path  # noqa: F811
):
    overview = qsim(*batch("help"), sort).stdout
    names = re.findall(r"^  ([a-z][-a-z]*(?: [a-z][-a-z0-9]*)?) ", overview, re.M)
    assert len(names) == len(re.findall("^  ", overview, re.M)) > 50
    helps = qsim(*batch(*(f"help {name}" for name in names)), sort).stdout
    blocks = re.findall(r"^Examples?: (.*(?:\n {10}.*)*)", helps, re.M)
    examples = {}
    for name, block in zip(names, blocks, strict=True):
        for example in map(str.strip, block.splitlines()):
            assert example.startswith(name)
            examples[example] = name

    on_board = [line for line in examples if re.search("tlb|cp0", line)]
    qsim(*BOARD, *batch(*on_board), firmware("own"))
    (tmp_path / "in.txt").touch()
    needs = {
        "down": ["up"],
        "x": ["set $a0 = title"],
        "undisplay": ["display 1"],
        "trace stop": ["trace start t"],
    }
    for example in examples.keys() - on_board:
        before = needs.get(examples[example], [])
        commands = batch("break sort.c:19", "run", *before, example)
        qsim("--engine", "interp", *commands, sort)
