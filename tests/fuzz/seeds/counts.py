"""The plans and counts of rewritten programs, as counts.c takes them."""

import re
import subprocess
from pathlib import Path

from tests.fuzz.seeds import files, guest, qsim

QUICK_RUNS = 300
RECORD_HEADER_BYTES = 4096


def plan_of(program: Path) -> bytes:
    headers = subprocess.check_output(["readelf", "-lW", program], text=True)
    ((offset, size),) = re.findall(r"LOOS\+0xf717369 +(\w+) \w+ \w+ (\w+)", headers)
    return program.read_bytes()[int(offset, 0) :][: int(size, 0)]


def make(seeds: Path, scratch: Path) -> None:
    runs = [
        ("rewrite/small.S", "mipsel", "quick"),
        ("rewrite/small.S", "mips", "calls"),
        ("exact/integers.c", "mipsel", "slow"),
        ("profile/nested.S", "mips64", "quick"),
        ("rewrite/awkward_alpha.S", "alpha", "quick"),
    ]
    for turn, (source, arch, counters) in enumerate(runs):
        program = guest(scratch, source, arch=arch)
        new = qsim(
            scratch, "rewrite", program, "--counters", counters, "-o=new", makes="new"
        )
        counts = qsim(scratch, "run", new, makes="new.counts").read_bytes()
        seed = files.piece(b"PLAN", turn, plan_of(new))
        used = re.compile(rb"[^\0](\0{0,64}[^\0])*\0{0,8}")
        for run in used.finditer(counts, RECORD_HEADER_BYTES):
            seed += files.piece(b"OVER", run.start(), run[0])
        (seeds / f"{program.name}-{counters}").write_bytes(seed)
