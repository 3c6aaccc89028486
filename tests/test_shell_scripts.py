"""Where the shell's commands come from, and what it says of mistakes."""

import re
from pathlib import Path

import pytest
from transcript import batch, numbers


def test_a_file_may_come_from_any_editor(qsim, guest, tmp_path):
    text = "\ufeff# a comment\r\n\r\n\tstepi\t3 \r\n\r\nprint $events\rprint\xa02"
    (tmp_path / "my script").write_bytes(text.encode())
    options = ["--batch", "-ex", "p 1", "-x", "my script", "-ex", "p 4"]
    assert numbers(qsim(*options, guest("shell/loop.s")).stdout) == [1, 3, 2, 4]


def test_a_file_ends_at_its_first_failure_and_names_the_line(qsim, guest, tmp_path):
    (tmp_path / "script").write_bytes(b"print 1\r\n\r\nprint 1 + $nope\r\nprint 2\r\n")
    options = ["--batch", "-x", "script", "-ex", "p 3"]
    result = qsim(*options, guest("shell/loop.s"), status=1)
    assert numbers(result.stdout) == [1, 3]
    message, line, caret = result.stderr.splitlines()
    assert message.startswith("qsim: script:3: ")
    assert caret.index("^") == line.index("$nope")


@pytest.mark.parametrize(
    "content, message",
    [
        (None, "cannot read the commands in script"),
        ("print 1\n".encode("utf-16"), "not text in UTF-8"),
        (b"p " + b"1+" * 50000, "at most 65536 bytes"),
    ],
    ids=["missing", "utf-16", "endless"],
)
def test_an_unreadable_file_is_a_failure(qsim, guest, tmp_path, content, message):
    if content:
        (tmp_path / "script").write_bytes(content)
    options = ["--batch", "-x", "script", guest("shell/loop.s")]
    assert message in qsim(*options, status=1).stderr


def test_a_pipe_goes_on_after_a_mistake_until_quit(qsim, guest):
    commands = "stepi\n\nwhat\nprint $events\nquit 3\nprint 9\n"
    result = qsim(guest("shell/loop.s"), input=commands, status=3)
    assert numbers(result.stdout) == [1] and "(qsim)" not in result.stdout
    assert "stdin:3: unknown command 'what'" in result.stderr


def test_with_piped_commands_the_guest_gets_end_of_file(qsim, guest, tmp_path):
    result = qsim(guest("shell/talk.c"), input="run\nrun\nprint 1\n")
    assert "got" not in result.stdout and numbers(result.stdout) == [1]
    assert result.stderr.count("end of input") == 2
    assert result.stderr.count("--stdin") == 1
    assert qsim(guest("shell/loop.s"), input="run\n").stderr == ""

    (tmp_path / "in").write_text("text\n")
    result = qsim("--stdin", "in", guest("shell/talk.c"), input="run\nrun\n")
    assert result.stdout.count("got text") == 2 and "--stdin" not in result.stderr


@pytest.mark.parametrize("options", [["-ex", "run"], batch("run")])
def test_with_scripts_stdin_is_the_guests(qsim, guest, options):
    result = qsim(*options, guest("shell/talk.c"), input="print 1\n")
    assert "got print 1" in result.stdout and not numbers(result.stdout)


def test_run_quotes_its_arguments_and_keeps_them(qsim, guest):
    commands = ["run", r"""run 'a b' "c\"d" e\ f '' '>'""", "run", "set args", "run"]
    output = qsim(*batch(*commands), guest("shell/talk.c"), "given").stdout
    quoted = '<a b><c"d><e f><><>>'
    assert re.findall(r"(.*)ready", output) == ["<given>", quoted, quoted, ""]


def test_run_redirects(qsim, guest, tmp_path):
    (tmp_path / "in put").write_text("text\n")
    commands = ["run a <'in put' >out 2> errors", "run", "run < /dev/null >> out 2>&1"]
    result = qsim(*batch(*commands), guest("shell/talk.c"))
    assert "ready" not in result.stdout and not result.stderr
    assert (tmp_path / "errors").read_text() == "end of input\n"
    expected = "<a>ready\ngot text\n<a>ready\nend of input\n"
    assert (tmp_path / "out").read_text() == expected


def test_a_failed_run_leaves_the_present_one(qsim, guest):
    program = guest("shell/loop.s")
    code = program.read_bytes()
    commands = ["stepi 5", "run < missing", f"run > {program}", "print $events"]
    assert numbers(qsim(*batch(*commands), program, status=1).stdout)[-1] == 5
    assert program.read_bytes() == code


MISTAKES = {
    "contineu": "did you mean 'continue'?",
    "frobnicate": "`help` lists the commands",
    "st": "several commands: start, starti, stepi, step",
    "info": "registers, float",
    "info regsiters": "did you mean 'registers'?",
    "info registers a0 q9": "no register 'q9'",
    "break lop": "did you mean 'loop'?",
    "break cell": "is data",
    "break 0x400000": "*0x400000",
    "break *loop + 1": "multiple of 4",
    "break loop.s:999": "no code at or after line 999",
    "break loop if $a0 = 1": "'=='",
    "break at-event": "expected a count",
    "break at-event 1.5": "whole number",
    "break at-event 5 laods": "did you mean 'loads'?",
    "break every 0": "at least 1",
    "catch syscall wirte": "did you mean 'write'?",
    "delete 7": "`info breakpoints`",
    "continue 3": "expected the end",
    "finish": "outermost",
    "print $evnets": "did you mean '$events'?",
    "print $8": "$r8",
    "print sp": "did you mean '$sp'?",
    "print/q 1": "formats",
    "x/4x 0": "cannot access memory at 0x0",
    "set $zero = 1": "always 0",
    "set $a0": "expected '='",
    "run 'open": "not closed",
    "run >": "expected a file",
    "trace start": "expected a file",
    "\x1b[2J": "\\x1b[2J",
}


def test_each_mistake_gets_its_own_message(qsim, guest):
    result = qsim(
        *batch(*MISTAKES, "info breakpoints"), guest("shell/loop.s"), status=1
    )
    messages = re.findall(r"^qsim: (.*)", result.stderr, re.M)
    assert len(messages) == len(MISTAKES)
    for message, expected in zip(messages, MISTAKES.values()):
        assert expected in message
    assert "No breakpoints" in result.stdout and "\x1b" not in result.stderr


def test_help_explains_every_command_that_it_lists(qsim, guest):
    program = guest("shell/loop.s")
    overview = qsim(*batch("help"), program).stdout
    names = re.findall(r"^  ([a-z][a-z-]*(?: [a-z-]+\b)?)", overview, re.M)
    assert {"run", "x", "info maps", "catch syscall", "trace stop"} <= set(names)
    output = qsim(*batch(*(f"help {name}" for name in names)), program).stdout
    docs = Path(__file__).resolve().parents[1] / "docs"
    manual = "".join((docs / page).read_text() for page in ("shell.md", "travel.md"))
    for name in names:
        assert re.search(rf"^{name}\b.*: \w", output, re.M)
        assert f"`{name}" in manual


# The commands of the first release, with a colon after the shortest form that worked.
SHORT_FORMS = (
    "r:un, cont:inue, f:inish, a:dvance, "
    "u:ntil, br:eak, tb:reak, ca:tch, de:lete, disab:le, e:nable, cond:ition, ig:nore, "
    "pri:nt, ba:cktrace, disas:semble, l:ist, h:elp, q:uit, info r:egisters, info f:loat, "
    "info a:ll-registers, info e:vents, info b:reakpoints, info t:hreads, info m:aps, "
    "pro:file top, profile t:op, profile r:eset, profile s:ave, tr:ace start"
)


def test_new_commands_take_no_short_form_from_old_ones(qsim, guest):
    def helps(names):
        words = [word for name in names for word in ("-ex", f"help {name}")]
        return qsim("--batch", *words, guest("linux/act.c")).stdout

    short, whole = [], []
    for form in SHORT_FORMS.split(", "):
        head, tail = form.split(":")
        rest, space, after = tail.partition(" ")
        short += [head + rest[:i] + space + after for i in range(len(rest))]
        whole += [head + tail] * len(rest)
    assert helps(short) == helps(whole)
