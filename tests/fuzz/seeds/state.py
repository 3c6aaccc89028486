"""Saved states with every kind of file, with threads, with a past, and of a board."""

import shutil
from pathlib import Path

from tests.fuzz.seeds import GOLDEN, JAIL_SCRATCH, files, guest, qsim

QUICK_RUNS = 200


def make(seeds: Path, scratch: Path) -> None:
    files.add(seeds, "golden", GOLDEN / "bare-1.qsave")
    shutil.copy(GOLDEN / "bare-1.qsave", seeds / "whole")
    bare = guest(scratch, "save/bare.c", arch="mips")
    family = guest(scratch, "trace/family.s")
    firmware = guest(
        scratch, "board/switcher.S", "-G0", "-Wl,-Ttext-segment=0x80100000"
    )
    runs: dict[str, tuple[list[str], list[str | Path]]] = {
        "hermetic": (["break here", "continue"], ["--hermetic", bare]),
        "past": (["break here", "continue", "goto 50"], [bare]),
        "threads": (["stepi 60"], ["--cpus=2", family]),
        "processes": (["break at-event 12 syscalls", "continue"], [family]),
        "alpha": (["stepi 40"], [guest(scratch, "profile/nested.S", arch="alpha")]),
        "board": (["stepi 900"], ["--machine=malta", "--memory=8M", firmware]),
    }
    # The same length keeps the strings whole.
    here, there = bytes(scratch), JAIL_SCRATCH.rjust(len(bytes(scratch)), "/").encode()
    for name, (commands, run) in runs.items():
        script = [f"-ex={each}" for each in (*commands, "save state")]
        made = qsim(scratch, "--batch", *script, *run, makes="state")
        (seeds / name).write_bytes(files.pieces_of(made).replace(here, there))
