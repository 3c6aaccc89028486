"""Profiles with every part, and JSON reports."""

import json
import shutil
from pathlib import Path

from tests.fuzz.seeds import GOLDEN, files, guest, qsim

QUICK_RUNS = 300
READ_BY_DIFF = """command settings images lacks events procedures procedure_events
    arcs contexts lines""".split()


def make(seeds: Path, scratch: Path) -> None:
    for golden in GOLDEN.glob("*.qprof"):
        files.add(seeds, golden.name, golden)
    shutil.copy(GOLDEN / "labels-1.qprof", seeds / "whole")
    programs = [
        guest(scratch, "profile/nested.S", arch="mips64"),
        guest(scratch, "profile/nested.S", arch="alpha"),
        guest(scratch, "trace/family.s"),
    ]
    for program in programs:
        options = "--values", "--flow", "--cpus=2", "--max-events=2000"
        made = qsim(scratch, "--profile=out", *options, program, makes="out")
        files.add(seeds, program.name, made)
        text = qsim(scratch, "report", made, "--format=json", "-o=json", makes="json")
        report = json.loads(text.read_text())
        kept = {key: report[key] for key in READ_BY_DIFF if key in report}
        (seeds / f"{program.name}.json").write_text(json.dumps(kept))
