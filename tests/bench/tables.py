"""The benchmark's results as Markdown."""

import os
import platform as host
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from tests.bench.platforms import Platform
from tests.bench.rows import ROWS, Growth, Measures, Row
from tests.bench.runs import RUNS
from tests.bench.workloads import Kind

KINDS = {
    Kind.INTEGER: "integer programs",
    Kind.FLOAT: "floating point",
    Kind.LONG: "ten billion instructions",
    Kind.START: "dynamic hello world",
}

# The columns of the table of times.
TIMED = {
    "host": "host",
    "qemu": "qemu-user",
    "qemu-trace": "tracing plugin",
    "run": "`run`",
    "profile": "`--profile`",
    "trace": "`--trace`",
}


@dataclass(frozen=True)
class Result:
    platform: Platform
    engine: str
    rows: list[Row]
    measures: Measures

    def target(self, row: Row) -> Optional[float]:
        jit = self.engine == "jit"
        return row.targets.get(self.platform.family if jit else self.engine)

    def judge(self, row: Row) -> list[str]:
        """The cells for a row's mean and its target."""
        mean, target = row.mean(self.measures), self.target(row)
        if mean is None:
            return ["", ""]
        verdict = ""
        if target is not None:
            verdict = f"{target:g} {row.unit}: {'met' if mean <= target else 'missed'}"
        return [f"**{show(mean, row.unit)}**", verdict]


def show(value: float, unit: str) -> str:
    digits = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3
    return f"{value:,.{digits}f} {unit}"


def show_time(seconds: float) -> str:
    return show(seconds, "s") if seconds >= 0.1 else show(seconds * 1000, "ms")


def table(head: list[str], body: list[list[str]]) -> str:
    lines = [head, ["---", *["---:"] * (len(head) - 1)], *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else ""


def section(title: str, table: str) -> str:
    return f"\n### {title}\n\n{table}\n" if table else ""


def times(results: list[Result]) -> str:
    """Of one platform: the peers, then each engine."""
    columns = {}
    for result in results:
        for name, title in TIMED.items():
            cells = {
                w: runs[name] for w, runs in result.measures.items() if name in runs
            }
            if cells:
                peer = RUNS[name].is_peer
                columns[title if peer else f"{result.engine} {title}"] = cells
    body = [
        [w.name, *(show_time(c[w].seconds) if w in c else "" for c in columns.values())]
        for w in results[0].measures
        if any(w in cells for cells in columns.values())
    ]
    return section(f"{results[0].platform.title}: times", table(["", *columns], body))


def ratios(result: Result) -> str:
    rows = [row for row in result.rows if row.kind is Kind.INTEGER]
    measured = [workload for workload, runs in result.measures.items() if runs]
    shown = [w for w in measured if any(row.applies_to(w) for row in rows)]
    head = ["", *(workload.name for workload in shown), "integer mean", "target"]
    body = [
        [
            row.title,
            *(
                show(row.of(result.measures[w]), row.unit) if row.applies_to(w) else ""
                for w in shown
            ),
            *result.judge(row),
        ]
        for row in rows
        if shown
    ]
    return section(f"{result.platform.title} on `{result.engine}`", table(head, body))


def summary(results: list[Result]) -> str:
    """The jit's targets, on all platforms."""
    jits = [result for result in results if result.engine == "jit"]
    head = ["", *(cell for jit in jits for cell in (jit.platform.title, "target"))]
    body = [
        [
            f"{row.title}, {KINDS[row.kind]}",
            *(cell for jit in jits for cell in jit.judge(row)),
        ]
        for jit in jits[:1]
        for row in jit.rows
        if jit.target(row) and row.mean(jit.measures) and not isinstance(row, Growth)
    ]
    return section("Targets of `jit`", table(head, body))


def growth(results: list[Result]) -> str:
    rows = [row for row in ROWS if isinstance(row, Growth)]
    shown = [r for r in results if rows[0] in r.rows and rows[0].mean(r.measures)]
    titles = (f"{result.platform.title} on `{result.engine}`" for result in shown)
    head = ["", *(cell for title in titles for cell in (title, "target"))]
    body = [
        [row.title, *(cell for result in shown for cell in result.judge(row))]
        for row in rows
        if shown
    ]
    return section("At ten times the length", table(head, body))


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    qemu = subprocess.check_output(["qemu-mipsel", "--version"], text=True).split()[2]
    unicorn = subprocess.getoutput("pkg-config --modversion unicorn")
    return (
        f"{model[1] if model else host.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB; "
        f"Unicorn {unicorn}, QEMU {qemu}"
    )
