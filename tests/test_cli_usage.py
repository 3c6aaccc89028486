"""The command line itself: help, spellings, and mistakes."""

import os
import re
import shlex
import shutil

import pytest
from conftest import ROOT

COMMANDS = [
    "run",
    "replay",
    "dump",
    "cache",
    "verify",
    "info",
    "report",
    "list",
    "diff",
    "rewrite",
    "help",
]


@pytest.fixture
def loop(guest):
    return guest("cli/loop.s")


@pytest.fixture
def world(guest):
    return guest("cli/world.c")


def test_help_lists_every_command(qsim):
    text = qsim("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", text, re.M) == COMMANDS
    assert qsim("help").stdout == qsim("-h").stdout == text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(qsim, command):
    text = qsim(command, "--help").stdout
    assert text.startswith(f"Usage: qsim {command}")
    assert re.search(rf"Examples?:\n  qsim {command}", text)
    assert qsim("help", command).stdout == text


def test_the_examples_in_the_help_work(qsim, world, tmp_path):
    shutil.copy(world, tmp_path / "prog")
    for command in [[]] + [[name] for name in COMMANDS]:
        examples = qsim(*command, "--help").stdout.split("\nExample")[1]
        for line in examples.splitlines()[1:]:
            qsim(*shlex.split(line.replace("--from 1M", "--from 0"))[1:])


def test_the_manual_has_every_option(qsim):
    manual = (ROOT / "docs/commands.md").read_text()
    helps = "".join(qsim(*name, "--help").stdout for name in [[], *zip(COMMANDS)])
    offered = set(re.findall(r"^  (?:-\w, )?(-[-\w]+)", helps, re.M))
    assert len(offered) > 25
    assert {name for name in offered if not re.search(f"`{name}[ `]", manual)} == set()


def test_version(qsim):
    assert re.fullmatch(r"qsim \d+\.\d+\.\d+\n", qsim("--version").stdout)


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("", 125, "no program is named"),
        ("run", 125, "no program is named"),
        ("--profile p", 125, "'p' is the file that --profile writes"),
        ("dump", 2, "no trace is named"),
        ("replay", 2, "no trace is named"),
        ("report", 2, "no profile or trace is named"),
        ("reprot x.qprof", 127, "did you mean 'report'?"),
        ("profile p", 127, "did you mean '--profile'?"),
        ("version", 127, "did you mean '--version'?"),
        ("help dmup", 2, "did you mean 'dump'?"),
        ("help break", 2, "'help' at the shell's prompt"),
        ("--count run p", 125, "a command comes before its options"),
        ("--count diff", 125, "write ./diff"),
        ("--count rewrite", 125, "write ./rewrite"),
        ("--proflie=x p", 125, "option '--proflie'; did you mean '--profile'?"),
        ("run --max 5 p", 125, "did you mean '--max-events'?"),
        ("run --wibble p", 125, "see 'qsim run --help'"),
        (
            "dump t --seed 1",
            2,
            "--seed is an option of 'qsim PROG', not of 'qsim dump'",
        ),
        ("run -ex run p", 125, "-ex is an option of 'qsim PROG', not of 'qsim run'"),
        ("replay t --stdin x", 2, "not of 'qsim replay'"),
        ("run --profile", 125, "--profile needs a value"),
        ("run --profile --count p", 125, "--profile needs a value"),
        ("run --profile= p", 125, "the FILE is empty"),
        ("run --count=5 p", 125, "--count takes no value"),
        ("dump t --count", 2, "--count needs a value"),
        ("run --engine intrep p", 125, "did you mean 'interp'?"),
        ("run --counters fast p", 125, "not one of quick or slow"),
        ("--trace t --trace-content adresses p", 125, "did you mean 'addresses'?"),
        ("dump t --format lacky", 2, "did you mean 'lackey'?"),
        ("report t --format jsno", 2, "did you mean 'json'?"),
        ("run --max-events lots p", 125, "--max-events: 'lots' is not a count"),
        ("run --max-events -1 p", 125, "'-1' is not a count"),
        ("run --seed 1e30 p", 125, "too large"),
        ("dump t --from 1.5", 2, "not a whole number"),
        ("--trace t --trace-from 12x p", 125, "'12x' is not a count"),
        ("run --env HOME p", 125, "NAME=VALUE"),
        ("run -L nowhere p", 125, "-L: cannot use 'nowhere'"),
        ("run --trace-from 5 p", 125, "add --trace FILE"),
        ("run --trace-count 5 p", 125, "add --trace FILE"),
        ("run --trace-content all p", 125, "add --trace FILE"),
        ("--trace t --trace-count 0 p", 125, "would trace nothing"),
        ("--trace t --trace-from 9 --max-events 9 p", 125, "stops the run before"),
        ("run --weights w --counters slow p", 125, "leave one out"),
        ("list f main --allprocs", 2, "--allprocs lists every procedure"),
        ("list f main extra", 2, "'extra' is one argument too many"),
        ("info a b", 2, "'b' is one argument too many"),
    ],
)
def test_a_mistake_gets_one_line_that_explains_it(qsim, tmp_path, line, status, words):
    result = qsim(*line.split(), status=status)
    assert re.fullmatch(r"qsim: .*\n", result.stderr)
    assert words in result.stderr
    assert result.stdout == ""
    assert os.listdir(tmp_path) == []


def test_control_characters_in_a_mistake_are_made_harmless(qsim):
    assert "'--\\x1b[2J'" in qsim("--\x1b[2J", status=125).stderr


@pytest.mark.parametrize("command", [["run"], []])
def test_a_program_that_cannot_run_has_its_own_status(qsim, tmp_path, command):
    (tmp_path / "notes").write_text("no program\n")
    assert "missing" in qsim(*command, "missing", status=127).stderr
    assert "notes" in qsim(*command, "notes", status=126).stderr


@pytest.mark.parametrize(
    "words", ["--max-events 1e2", "--max-events=0x64", "-max-events 0.1K"]
)
def test_options_have_several_spellings(qsim, loop, words):
    assert "at event 100," in qsim("run", *words.split(), loop, status=124).stderr


@pytest.mark.parametrize("name", ["diff", "run", "reprot"])
def test_a_guest_may_be_named_like_a_command(qsim, loop, tmp_path, name):
    shutil.copy(loop, tmp_path / name)
    qsim("--count", f"./{name}", status=7)
    qsim("--count", "--", name, status=7)
    qsim("run", name, status=7)


def test_options_end_at_the_program(qsim, world):
    args = ["args", "--help", "--", "-x", "", "two words"]
    result = qsim("run", world, *args)
    assert result.stdout.splitlines() == [str(world), *args]
    assert result.stderr == ""


@pytest.mark.parametrize("late", ["--trace", "--profile=p"])
def test_a_late_option_goes_to_the_guest_with_a_hint(qsim, world, tmp_path, late):
    result = qsim("run", world, "args", late)
    assert result.stdout.splitlines()[-1] == late
    assert result.stderr.startswith(f"qsim: hint: {late.split('=')[0]} goes to the")
    assert qsim("run", "--", world, "args", late).stderr == ""
    assert os.listdir(tmp_path) == []
