"""The rows of the benchmark's table, with their targets, and the table itself."""

import os
import platform
import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from tests.bench.runs import Measure
from tests.bench.workloads import Workload

MB = 1e6


@dataclass(frozen=True)
class Row:
    group: str  # what --rows selects
    title: str
    runs: tuple[str, ...]
    value: Callable[..., float]  # of those runs' measures
    target: Optional[float] = None  # the most that the mean may be
    unit: str = "×"


def seconds(run: Measure) -> float:
    return run.seconds


def time_ratio(run: Measure, peer: Measure) -> float:
    return run.seconds / peer.seconds


def result_ratio(run: Measure, peer: Measure) -> float:
    return run.result / peer.result


def millions(run: Measure) -> float:
    return run.result / 1e6


def peak(*runs: Measure) -> float:
    return max(run.peak_bytes for run in runs) / MB


def peak_beyond_guest(qemu: Measure, idle: Measure, *runs: Measure) -> float:
    return peak(*runs) - (peak(qemu) - peak(idle))


def against_qemu(group: str, title: str, run: str, target: Optional[float]) -> Row:
    return Row(group, f"{title} ÷ qemu-user", (run, "qemu"), time_ratio, target)


WEIGHED = ("run", "profile", "trace", "regenerate")

ROWS = [
    Row("run", "instructions", ("run",), millions, unit="M"),
    Row("run", "qemu-user", ("qemu",), seconds, unit="s"),
    against_qemu("run", "`qsim run`", "run", 1.7),
    against_qemu("shell", "shell with a far `break at-event`", "shell", None),
    against_qemu("profile", "`--profile`", "profile", 2.2),
    against_qemu("profile", "counting plugin", "qemu-count", None),
    against_qemu("counters", "`--counters slow`", "slow", None),
    Row(
        "counters",
        "counter updates, quick ÷ slow",
        ("profile", "slow"),
        result_ratio,
        0.45,
    ),
    Row("counters", "the same with `--weights`", ("weights", "slow"), result_ratio),
    Row("trace", "tracing plugin with `zstd -3`", ("qemu-trace",), seconds, unit="s"),
    Row("trace", "`--trace` ÷ tracing plugin", ("trace", "qemu-trace"), time_ratio, 1),
    Row("size", "tracing plugin's size", ("qemu-trace",), millions, unit="MB"),
    Row(
        "size",
        "`--trace-content addresses` size ÷ plugin's",
        ("addresses", "qemu-trace"),
        result_ratio,
        0.25,
    ),
    Row("size", "whole trace's size ÷ plugin's", ("trace", "qemu-trace"), result_ratio),
    Row(
        "regenerate", "regenerating ÷ recording", ("regenerate", "trace"), time_ratio, 1
    ),
    Row("memory", "peak memory", WEIGHED, peak, unit="MB"),
    Row(
        "memory",
        "peak memory beyond the guest's own",
        ("qemu", "qemu-idle", *WEIGHED),
        peak_beyond_guest,
        150,
        "MB",
    ),
]


def show(value: float, unit: str) -> str:
    digits = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3
    return f"{value:,.{digits}f} {unit}"


def cells(row: Row, measures: dict[Workload, dict[str, Measure]]) -> list[str]:
    values = {
        workload: row.value(*(runs[name] for name in row.runs))
        for workload, runs in measures.items()
    }
    integer = [value for workload, value in values.items() if workload.integer]
    mean, target = "", ""
    if integer and min(integer) > 0:
        average = statistics.geometric_mean(integer)
        mean = f"**{show(average, row.unit)}**"
        if row.target is not None:
            verdict = "met" if average <= row.target else "missed"
            target = f"{row.target:g} {row.unit}: {verdict}"
    return [row.title, *(show(v, row.unit) for v in values.values()), mean, target]


def table(rows: list[Row], measures: dict[Workload, dict[str, Measure]]) -> str:
    head = ["", *(workload.name for workload in measures), "integer mean", "target"]
    rule = ["---", *["---:"] * (len(head) - 2), "---"]
    lines = [head, rule, *(cells(row, measures) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    qemu = subprocess.check_output(["qemu-mipsel", "--version"], text=True).split()[2]
    unicorn = subprocess.getoutput("pkg-config --modversion unicorn")
    return (
        f"{model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB; "
        f"Unicorn {unicorn}, QEMU {qemu}"
    )
