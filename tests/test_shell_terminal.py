"""The shell on a real terminal, which tmux provides."""

import re
import time

from terminal import PROMPT


def test_an_empty_line_repeats_and_history_outlives_qsim(terminal, guest):
    terminal.start(guest("shell/loop.s"))
    terminal.press("stepi 2", "Enter", until=rf"event 2:.*{PROMPT}")
    terminal.press("Enter", until=rf"event 4:.*{PROMPT}")
    terminal.press("print 6 * 7", "Enter", until=rf"\$1 = 42\n{PROMPT}")
    terminal.press("C-d", until="\nsh>")
    terminal.start(guest("shell/loop.s"))
    terminal.press("Up", "Up", until=PROMPT + "stepi 2")
    terminal.press("C-c", until=rf"\^C\n{PROMPT}")
    terminal.press("C-r", "pri", until=r"print 6 \* 7\nbck:pri")
    terminal.press("Enter", until=rf"`help`.{{1,80}}\$1 = 42\n{PROMPT}")


def test_tab_completes_and_ctrl_c_clears_the_line(terminal, guest):
    terminal.start(guest("shell/walk.c"))
    for typed, completed in {
        "disas": "disassemble",
        "info all": "info all-registers",
        "help prof": "help profile",
        "b by_t": "b by_tail_call",
        "b prin": "b printf",
        "break at-": "break at-event",
        "break every 5 sto": "break every 5 stores",
        "break main if tota": "break main if total",
        "p/x 1+$fc": "p/x 1+$fcsr",
        "i r fc": "i r fcsr",
        "catch syscall exit_": "catch syscall exit_group",
        "run <stat": "run <state/",
        "profile save state/qsi": "profile save state/qsim/",
    }.items():
        terminal.press(typed, "Tab", until=PROMPT + re.escape(completed))
        terminal.press("C-c", until=rf"\^C\n{PROMPT}")
    terminal.press("ste", "Tab", "Tab", until=rf"step +stepi *\n{PROMPT}step")


def test_the_guest_reads_the_terminal_and_ctrl_c_stops_it(terminal, guest, engine):
    terminal.start("--engine", engine, guest("shell/talk.c"))
    terminal.press("run", "Enter", until="ready")
    terminal.press("helo", "BSpace", "lo", "Enter", until="hello\ngot hello")
    terminal.settle()
    screen = terminal.press("C-c", until=rf"Interrupted at event \d+.*{PROMPT}")
    assert "syscall" in screen
    terminal.press("continue", "Enter", until="continue")
    terminal.press("spin", "Enter", until="got spin")
    terminal.settle()
    terminal.press("C-c", until=rf"Interrupted at event \d+: \w+ in spin.*{PROMPT}")


def test_the_guests_terminal_modes_are_its_own(terminal, guest):
    terminal.start(guest("shell/talk.c"))
    terminal.press("run", "Enter", until="ready")
    terminal.press("hush", "Enter", until="got hush")
    terminal.press("C-c", until=PROMPT)
    terminal.press("continue", "Enter", until=PROMPT + "continue")
    time.sleep(0.3)  # nothing shows when the terminal has changed hands
    terminal.settle()
    terminal.press("secret", "Enter", until="continue\ngot secret")
    terminal.press("C-c", until=PROMPT)
    terminal.press("quit", "Enter", until="sh>")
    screen = terminal.press("stty -a", "Enter", until="icanon.*sh>")
    assert " echo " in screen and " icanon" in screen
