"""Short traces of programs and boards, of each instruction set and content."""

import shutil
from pathlib import Path

from tests.fuzz.seeds import GOLDEN, files, guest, qsim

QUICK_RUNS = 150


def make(seeds: Path, scratch: Path) -> None:
    for golden in GOLDEN.glob("*.trc"):
        files.add(seeds, golden.name, golden)
    shutil.copy(GOLDEN / "atomic-inputs-1.trc", seeds / "whole")
    family = guest(scratch, "trace/family.s")
    strides = guest(scratch, "trace/strides.S", "-DROUNDS=20", "-DCHASE", arch="mips64")
    firmware = guest(
        scratch, "board/switcher.S", "-G0", "-Wl,-Ttext-segment=0x80100000"
    )
    runs: dict[str, tuple[str | Path, ...]] = {
        "addresses": ("--trace-content=addresses", "--cpus=2", family),
        "inputs": ("--trace-content=inputs", "--trace-from=100", family),
        "mips64": (strides,),
        "alpha": (guest(scratch, "profile/nested.S", arch="alpha"),),
        "rewritten": (guest(scratch, "exact/rewrite_self.S", arch="mips"),),
        "board": ("--machine=malta", "--memory=8M", firmware),
    }
    for name, run in runs.items():
        made = qsim(scratch, "--trace=out", "--max-events=1500", *run, makes="out")
        files.add(seeds, name, made)
