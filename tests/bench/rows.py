"""What the benchmark works out from its measures, and the targets."""

import statistics
from dataclasses import dataclass, field
from typing import Callable, Optional

from tests.bench.runs import RUNS, Measure
from tests.bench.workloads import LONG, SHORT, Kind, Workload

MB = 1e6

# What one engine and the peers did on one platform, by the names of the runs.
Measures = dict[Workload, dict[str, Measure]]


@dataclass(frozen=True)
class Row:
    group: str  # what --rows selects
    title: str
    runs: tuple[str, ...]
    value: Callable[..., float]  # of those runs' measures
    # The most that the mean may be: for "unicorn", and for the jit on each family.
    targets: dict[str, float] = field(default_factory=dict)
    unit: str = "×"
    kind: Kind = Kind.INTEGER  # of the programs in the mean

    def applies_to(self, workload: Workload) -> bool:
        """The integer programs' rows show some others too, outside the mean."""
        is_main = self.group in ("run", "host", "profile", "rewrite")
        shown = workload.kind is Kind.FLOAT or workload.kind is Kind.OTHER and is_main
        return shown and self.kind is Kind.INTEGER or workload.kind is self.kind

    def of(self, runs: dict[str, Measure]) -> float:
        return self.value(*(runs[name] for name in self.runs))

    def mean(self, measures: Measures) -> Optional[float]:
        values = [self.of(measures[w]) for w in measures if w.kind is self.kind]
        return statistics.geometric_mean(values) if values and min(values) > 0 else None


@dataclass(frozen=True)
class Growth(Row):
    """A value for the long workload, over that for the same program on a tenth of the work."""

    kind: Kind = Kind.LONG

    def applies_to(self, workload: Workload) -> bool:
        return workload in (SHORT, LONG)

    def mean(self, measures: Measures) -> Optional[float]:
        if SHORT not in measures or LONG not in measures:
            return None
        return (
            self.of(measures[LONG]) / self.of(measures[SHORT]) * self.factor(measures)
        )

    def factor(self, measures: Measures) -> float:
        return 1


class TimeGrowth(Growth):
    def factor(self, measures: Measures) -> float:
        """Makes the work exactly tenfold."""
        return 10 * measures[SHORT]["run"].result / measures[LONG]["run"].result


def time_ratio(run: Measure, peer: Measure) -> float:
    return run.seconds / peer.seconds


def time_percent(run: Measure, peer: Measure) -> float:
    return 100 * time_ratio(run, peer)


def microseconds_percent(run: Measure, peer: Measure) -> float:
    return 100 * run.result / 1e6 / peer.seconds


def result_ratio(run: Measure, peer: Measure) -> float:
    return run.result / peer.result


def overhead_ratio(run: Measure, other: Measure, original: Measure) -> float:
    return (run.result - original.result) / (other.result - original.result)


def own_ratio(run: Measure, original: Measure, own: Measure) -> float:
    return 1 + (run.result - original.result) / own.result


def seconds(run: Measure, *others: Measure) -> float:
    return run.seconds


def millions(run: Measure) -> float:
    return run.result / 1e6


def peak(*runs: Measure) -> float:
    return max(run.peak_bytes for run in runs) / MB


def peak_beyond_guest(qemu: Measure, idle: Measure, *runs: Measure) -> float:
    return peak(*runs) - (peak(qemu) - peak(idle))


def growth_over_guest(
    qemu: Measure, idle: Measure, run: Measure, base: Measure
) -> float:
    """The guest's memory and all that `run` needs beyond `base`, in units of the former."""
    return 1 + (peak(run) - peak(base)) / max(peak(qemu) - peak(idle), 1)


def against_qemu(
    group: str, title: str, run: str, kind: Kind = Kind.INTEGER, **targets: float
) -> Row:
    runs = (run, "qemu")
    return Row(group, f"{title} ÷ qemu-user", runs, time_ratio, targets, kind=kind)


def everywhere(target: float) -> dict[str, float]:
    return dict.fromkeys(("unicorn", "mips", "alpha"), target)


def growth(title: str, run: str) -> list[Row]:
    """The longer run has more data, which is no growth of qsim's."""
    guest = ("qemu", "qemu-idle") if RUNS[run].runs_guest else ()
    memory: Callable[..., float] = peak
    if guest:
        memory = peak_beyond_guest
    return [
        TimeGrowth("growth", f"time of {title}", (run, "run"), seconds, everywhere(11)),
        Growth("growth", f"memory of {title}", (*guest, run), memory, everywhere(1.2)),
    ]


WEIGHED = ("run", "profile", "trace", "regenerate")

ROWS = [
    Row("run", "instructions", ("run",), millions, unit="M"),
    against_qemu("run", "`qsim run`", "run", unicorn=1.7, mips=0.6, alpha=0.8),
    Row("host", "`qsim run` ÷ host", ("run", "host"), time_ratio),
    against_qemu("shell", "shell with a far `break at-event`", "shell"),
    Row(
        "watch", "shell with a quiet `watch` ÷ without", ("watch", "shell"), time_ratio
    ),
    against_qemu("profile", "`--profile`", "profile", unicorn=2.2, mips=0.8, alpha=1),
    against_qemu("profile", "`--profile`", "profile", Kind.FLOAT, mips=0.2, alpha=0.4),
    against_qemu("counters", "counting plugin", "qemu-count"),
    against_qemu("counters", "`--counters slow`", "slow"),
    Row(
        "counters",
        "counter updates, quick ÷ slow",
        ("profile", "slow"),
        result_ratio,
        {"unicorn": 0.45},
    ),
    Row("counters", "the same with `--weights`", ("weights", "slow"), result_ratio),
    against_qemu("values", "`--values`", "values", mips=10, alpha=10),
    against_qemu("values", "`--values=1000`", "sampled", mips=1.5, alpha=1.5),
    Row("values", "peak memory with `--values`", ("values",), peak, unit="MB"),
    against_qemu("flow", "`--flow`", "flow", mips=6, alpha=6),
    Row("flow", "peak memory with `--flow`", ("flow",), peak, unit="MB"),
    Row(
        "flow",
        "memory with `--flow` ÷ the guest's",
        ("qemu", "qemu-idle", "flow", "profile"),
        growth_over_guest,
        {"mips": 5, "alpha": 5},
    ),
    Row(
        "trace",
        "`--trace` ÷ tracing plugin",
        ("trace", "qemu-trace"),
        time_ratio,
        {"unicorn": 1, "mips": 0.33, "alpha": 0.33},
    ),
    Row("size", "tracing plugin's size", ("qemu-trace",), millions, unit="MB"),
    Row(
        "size",
        "`--trace-content addresses` size ÷ plugin's",
        ("addresses", "qemu-trace"),
        result_ratio,
        {"unicorn": 0.25},
    ),
    Row("size", "whole trace's size ÷ plugin's", ("trace", "qemu-trace"), result_ratio),
    Row(
        "regenerate",
        "regenerating ÷ recording",
        ("regenerate", "trace"),
        time_ratio,
        {"unicorn": 1},
    ),
    Row(
        "cache",
        "`qsim cache` ÷ regenerating",
        ("cache", "regenerate"),
        time_ratio,
        {"unicorn": 2, "mips": 2, "alpha": 2},
    ),
    Row(
        "rewrite",
        "instructions, rewritten ÷ original",
        ("re-quick", "original"),
        result_ratio,
        {"mips": 1.35, "alpha": 1.35},
    ),
    Row(
        "rewrite",
        "the same without the libraries",
        ("re-quick", "original", "re-own"),
        own_ratio,
    ),
    Row(
        "rewrite",
        "instructions, rewritten for threads ÷ original",
        ("re-threads", "original"),
        result_ratio,
        {"mips": 2, "alpha": 2},
    ),
    Row(
        "rewrite",
        "instructions that rewriting adds, quick ÷ slow",
        ("re-quick", "re-slow", "original"),
        overhead_ratio,
        {"mips": 0.5, "alpha": 0.5},
    ),
    Row(
        "seek",
        "`dump --from` near the end ÷ regenerating",
        ("seek", "regenerate"),
        time_percent,
        {"mips": 1, "alpha": 1},
        "%",
        Kind.LONG,
    ),
    Row(
        "travel",
        "the shell, with checkpoints ÷ `--profile`",
        ("shell", "profile"),
        time_ratio,
        {"mips": 1.15, "alpha": 1.15},
        kind=Kind.LONG,
    ),
    Row(
        "travel",
        "slowest `reverse-stepi` or `goto` ÷ the run",
        ("travel", "shell"),
        microseconds_percent,
        {"mips": 1, "alpha": 1},
        "%",
        Kind.LONG,
    ),
    Row("memory", "peak memory", WEIGHED, peak, unit="MB"),
    Row(
        "memory",
        "peak memory beyond the guest's own",
        ("qemu", "qemu-idle", *WEIGHED),
        peak_beyond_guest,
        {"unicorn": 150},
        "MB",
    ),
    *growth("`qsim run`", "run"),
    *growth("`--profile`", "profile"),
    *growth("`--trace`", "trace"),
    *growth("regenerating", "regenerate"),
    against_qemu("start", "start to exit", "run", Kind.START, mips=1, alpha=1),
    Row("host", "start to exit ÷ host", ("run", "host"), time_ratio, kind=Kind.START),
]

GROUPS = list(dict.fromkeys(row.group for row in ROWS))

# The groups that an engine skips unless asked, to save time. Counts and sizes are much the same on
# every engine.
SKIPPED = {
    "unicorn": ("rewrite", "values", "flow", "travel", "seek"),
    "jit": ("shell", "counters", "size"),
}
