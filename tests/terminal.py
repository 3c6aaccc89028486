"""A real terminal, which tmux provides."""

import re
import shlex
import subprocess
import time
from pathlib import Path

PROMPT = r"\(qsim\) ?"


def process_status(pid):
    """The fields of proc(5)'s stat file, from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


class Terminal:
    """A tmux server of its own, with sh in one window."""

    def __init__(self, folder, qsim):
        self.folder, self.qsim = folder, qsim
        self.tmux = ["tmux", "-S", folder / "socket", "-f", "/dev/null"]
        shell = [
            "env",
            "-u",
            "QSIM_PROGRESS",
            "PS1=sh> ",
            f"XDG_STATE_HOME={folder}/state",
            "sh",
        ]
        self.call("new-session", "-d", "-x", "120", "-y", "200", "-c", folder, *shell)
        self.wait("sh>")

    def call(self, *args):
        return subprocess.check_output([*self.tmux, *args], text=True)

    def wait(self, ending):
        """Waits until the screen ends with this pattern, and returns the screen."""
        deadline = time.monotonic() + 60
        while True:
            screen = self.call("capture-pane", "-p").rstrip()
            if re.search(rf"(?:{ending})\Z", screen, re.S):
                return screen
            assert (
                time.monotonic() < deadline
            ), f"no {ending!r} at the end of:\n{screen}"
            time.sleep(0.02)

    def settle(self):
        """Waits until the guest is past its output: blocked, or spinning for a while."""
        state, foreground, user_ticks = 0, 5, 11
        shell = self.call("display-message", "-p", "#{pane_pid}").strip()
        qsim = process_status(shell)[foreground]
        enough = int(process_status(qsim)[user_ticks]) + 10
        deadline = time.monotonic() + 60
        while True:
            status = process_status(qsim)
            if status[state] == "S" or int(status[user_ticks]) >= enough:
                return
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def press(self, *keys, until):
        self.call("send-keys", *keys)
        return self.wait(until)

    def command(self, *args):
        return shlex.join(map(str, [self.qsim, *args]))

    def start(self, *args):
        self.press(self.command(*args), "Enter", until=rf"`help`\.\n{PROMPT}")
