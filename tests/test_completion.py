"""The manual page, and completion in a real bash and a real zsh."""

import re
import subprocess

import pytest
from conftest import BUILD, ROOT
from test_cli_usage import COMMANDS

SCRIPTS = ROOT / "shell/completions"
SHELLS = {
    "bash": ("bash --norc", f". '{SCRIPTS}/qsim.bash'"),
    "zsh": ("zsh -f", f"fpath+=('{SCRIPTS}'); autoload compinit; compinit -uD"),
}

# What is typed before Tab, and the words that qsim would then get.
CASES = [
    ("repo", "report"),
    ("help rew", "help rewrite"),
    ("./two", "./two words.trc"),
    ("dump tw", "dump two words.trc"),
    ("dump 'two w", "dump two words.trc"),
    (r"dump two\ w", "dump two words.trc"),
    ("dump t --form", "dump t --format"),
    ("dump t --format la", "dump t --format lackey"),
    ("dump t --format=cha", "dump t --format=champsim"),
    ("report --format cal", "report --format callgrind"),
    ("list f -vcu", "list f -vcutoff"),
    ("run --engine j", "run --engine jit"),
    ("--env A=b:c --engine=i", "--env A=b:c --engine=interp"),
    ("-ex 'break main' --bat", "-ex break main --batch"),
    ("--values --herm", "--values --hermetic"),
    ("--values 10 --herm", "--values 10 --hermetic"),
    ("--trace tw", "--trace two words.trc"),
    ("--weights=tw", "--weights=two words.trc"),
    ("run -L t", "run -L tree"),
    ("run --seed tw", "run --seed tw"),
    ("run prog --engi", "run prog --engi"),
    ("run prog --engine tw", "run prog --engine two words.trc"),
    ("dump t --herm", "dump t --herm"),
]


def options_in_help(qsim, *command):
    lines = re.findall(
        r"^  (?:(-\w), )?(-[-\w]+)", qsim(*command, "--help").stdout, re.M
    )
    return {name for line in lines for name in line if name}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(terminal, shell):
    (terminal.folder / "two words.trc").touch()
    (terminal.folder / "tree").mkdir()
    start, load = SHELLS[shell]
    stand_in = (
        f"""qsim() {{ if [ "$1" = --complete ]; then '{BUILD}/qsim' "$@"; """
        """else echo "got $* ($#)"; fi; }"""
    )
    (terminal.folder / "setup").write_text(f"{load}\n{stand_in}\nPS1='ready> '\n")
    terminal.press(f"HOME=. {start}", "Enter", ". ./setup", "Enter", until="\nready>")
    for number, (typed, expected) in enumerate(CASES):
        keys = f"echo {number}; qsim {typed}", "Tab", "Enter"
        screen = terminal.press(*keys, until=rf"\n{number}\ngot [^\n]*\nready>")
        got = re.findall(r"^got (.*?)/? \((\d+)\)$", screen, re.M)[-1]
        count = len(expected.split()) - len(
            re.findall("two words|break main", expected)
        )
        assert got == (expected, str(count))


def test_completion_offers_what_the_help_does(qsim):
    for command in [(), *zip(COMMANDS)]:
        offered = qsim("--complete", *command, "-").stdout.splitlines()[1:]
        assert {line.split(":")[0] for line in offered} == options_in_help(
            qsim, *command
        )
    offered = qsim("--complete", "").stdout.splitlines()[1:]
    assert [line.split(":")[0] for line in offered] == COMMANDS


def test_the_manual_page_is_clean_and_has_all_the_help(qsim, guest):
    page = qsim("help", "--man").stdout

    def mandoc(*args):
        return subprocess.run(
            ["mandoc", *args], input=page, text=True, capture_output=True
        )

    lint = mandoc("-T", "lint", "-W", "warning")
    assert (lint.returncode, lint.stdout, lint.stderr) == (0, "", "")
    text = re.sub(".\b", "", mandoc("-T", "utf8").stdout)
    for command in [(), *zip(COMMANDS)]:
        assert options_in_help(qsim, *command) <= set(re.findall(r"-[-\w]+", text))
        examples = qsim(*command, "--help").stdout.split("\nExample")[1]
        for line in examples.splitlines()[1:]:
            assert line in text
    overview = qsim("--batch", "-ex", "help", guest("cli/loop.s")).stdout
    for form in re.findall(r"^  (\S+(?: \S+)*)  ", overview, re.M):
        assert f"  {form}" in text
