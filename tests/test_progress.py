"""The progress line: it comes and goes on a terminal without a mark, and is nowhere else."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import termios
import time

import pytest
from conftest import BUILD
from terminal import PROMPT, process_status
from test_board import BOARD, firmware  # noqa: F401

AMOUNT = r"[\d.]+[KMG]?"
OPEN_ENDED = rf"{AMOUNT} instructions, {AMOUNT}/s"
BOUNDED = rf"\d+% of {AMOUNT} instructions, {AMOUNT}/s, [^\n]+ left"
DELAY = 0.5
LENGTH = 1_500_000_000  # several times what the quickest reader takes in DELAY


@pytest.fixture
def busy(guest):
    return guest("cli/busy.c", "-static")


@pytest.fixture(scope="module")
def traces(guest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    for content in ("all", "inputs"):
        options = (
            f"--engine jit --max-events {LENGTH} --trace-content {content} --trace"
        )
        command = [
            *options.split(),
            folder / content,
            guest("cli/busy.c", "-static"),
            "",
        ]
        ended = subprocess.run([BUILD / "qsim", *command], capture_output=True)
        assert ended.returncode == 124
    return folder


def since(screen, command):
    """What the screen has after the latest command that ends so."""
    return screen.rpartition(f"{command}\n")[2]


def run(terminal, *args, until):
    """From a file, so that the command never wraps on the screen."""
    (terminal.folder / "job").write_text(f"exec {terminal.command(*args)}\n")
    return terminal.press("sh job", "Enter", until=until)


def test_it_makes_way_for_the_guest_and_leaves_nothing(terminal, busy, engine):
    args = "--engine", engine, "--stats", "stats", busy, "first\n", "enough"
    run(terminal, *args, until=rf"first\n\nqsim: running: {OPEN_ENDED}")
    (terminal.folder / "enough").touch()
    terminal.wait("first\na line")
    screen = terminal.press("typed", "Enter", until="\nsh>")
    assert since(screen, "sh job") == "first\na line\ntyped\ngot typed\nsh>"


@pytest.mark.parametrize("world", ["--seed=0", "--hermetic"])
def test_it_goes_while_the_guest_waits_for_typing(terminal, busy, world):
    run(terminal, world, "--count", busy, "", "enough", "quietly", until=OPEN_ENDED)
    (terminal.folder / "enough").touch()
    terminal.wait("sh job")


def test_it_spares_an_unfinished_line_and_what_is_typed_ahead(terminal, busy):
    command = terminal.command("--count", "--max-events", "900G", busy, "")
    (terminal.folder / "job").write_text(f"printf 'before '; exec {command}\n")
    terminal.press("sh job", "Enter", until=rf"before\nqsim: running: {BOUNDED}")
    terminal.press("ahead", "Enter", until=rf"before ahead\n\nqsim: running: {BOUNDED}")
    assert "running:" not in terminal.press("C-c", until="\nsh>")


@pytest.mark.parametrize(
    "line, doing",
    [
        ("dump all -o /dev/null", "reading the trace"),
        ("verify all --engine interp", "reading the trace"),
        ("verify inputs --engine interp", "replaying"),
        ("cache all", "reading the trace"),
        ("report all", "reading the trace"),
        ("list all --vprof", "replaying"),
        ("replay all --count --engine interp", "replaying"),
    ],
)
def test_readers_show_the_time_left_until_ctrl_c(terminal, traces, line, doing):
    command, name, *rest = line.split()
    run(terminal, command, traces / name, *rest, until=f"qsim: {doing}: {BOUNDED}")
    assert doing not in terminal.press("C-c", until="sh>")


def test_rewriting_a_large_program_shows_it(terminal, debian):
    args = "rewrite", debian / "usr/bin/python3", "-o", "counted"
    run(terminal, *args, until=f"qsim: rewriting: {BOUNDED}")
    assert "rewriting" not in terminal.press("C-c", until="sh>")


def test_ctrl_z_erases_it_and_fg_brings_it_back(terminal, busy):
    run(terminal, "--count", busy, "", until=OPEN_ENDED)
    assert "running" not in terminal.press("C-z", until="Stopped[^\n]*\nsh>")
    terminal.press("fg", "Enter", until=OPEN_ENDED)


def test_the_shell_shows_it_going_forward_and_backward(terminal, busy):
    terminal.start("--engine", "interp", busy, "")
    terminal.press("goto 900G", "Enter", until=f"running: {BOUNDED}")
    terminal.press("C-c", until=f"Interrupted at.*{PROMPT}")
    terminal.press("continue", "Enter", until=f"running: {OPEN_ENDED}")
    terminal.press("C-c", until=f"continue.*Interrupted at.*{PROMPT}")
    terminal.press(
        "break every 50 if 0", "Enter", until=f"every 50 instructions\n{PROMPT}"
    )
    terminal.press("reverse-continue", "Enter", until=f"searching back: {BOUNDED}")
    assert "/s" not in terminal.press("C-c", until=f"interrupted[^\n]*\n{PROMPT}")


def test_a_board_shows_it_beside_its_console(terminal, firmware):  # noqa: F811
    args = *BOARD, "--append", "e", "--trace", "t", firmware("own")
    run(terminal, *args, until=OPEN_ENDED)
    terminal.press("one", "C-j", until=f"\none\n\nqsim: running: {OPEN_ENDED}")
    screen = terminal.press("two.", until="sh>")
    assert since(screen, "ends the run") == "one\ntwo.sh>"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def pass_the_delay(pid):
    """Returns once it has worked, after being stopped for longer than the delay."""

    def work():
        user_ticks = 11
        enough = int(process_status(pid)[user_ticks]) + 10
        wait_for(lambda: int(process_status(pid)[user_ticks]) >= enough)

    work()
    os.kill(pid, signal.SIGSTOP)
    time.sleep(DELAY)
    os.kill(pid, signal.SIGCONT)
    work()


def written_to_terminal(folder, script):
    """The script starts qsim with `start ARG...`. Gives all that reaches the terminal."""
    (folder / "start").write_text(f'echo $$ >pid; exec "{BUILD}/qsim" "$@"\n')
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["sh", "-c", script],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "TERM": "vt100"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text())
        pid = int((folder / "pid").read_text())
        try:
            pass_the_delay(pid)
        finally:
            os.kill(pid, signal.SIGKILL)
            shell.kill()
            shell.wait()
        written = b""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := screen.read(4096):
                written += more
        return written


@pytest.mark.parametrize(
    "script, shown",
    [
        ("sh start --count busy 'line\n'", True),
        ("sh start --count busy '\033[31mred\033[m\n'", True),
        ("sh start --count busy '' >file", True),
        ("sh start --count busy 'unfinished'", False),
        ("sh start --count busy '\033[Hmoved\n'", False),
        ("sh start run busy ''", False),
        ("sh start --count --progress never busy ''", False),
        ("QSIM_PROGRESS=never sh start --count busy ''", False),
        ("TERM=dumb sh start --count busy ''", False),
        ("sh start --count busy '' | cat", False),
        ("sh start --count busy '' 2>&1 >/dev/null | cat", False),
        ("set -m; sh start --count busy '' & read -r line", False),
    ],
)
def test_where_it_is_shown(busy, tmp_path, script, shown):
    (tmp_path / "busy").symlink_to(busy)
    assert (b"running" in written_to_terminal(tmp_path, script)) == shown
