"""Measures qsim beside qemu-user and the host, and prints Markdown tables."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Optional

from tests.bench import boot, page, tables
from tests.bench.platforms import BUILD, HOST, PLATFORMS, Platform
from tests.bench.rows import GROUPS, ROWS, SKIPPED, Row
from tests.bench.runs import (
    REPEATS,
    RUNS,
    BenchError,
    Measure,
    command_line,
    measure,
    measure_start,
)
from tests.bench.workloads import WORKLOADS, Kind, Workload


@dataclass
class Job:
    """One command, with its least time and greatest peak so far."""

    name: str  # of its run
    engine: str  # empty for a peer
    command: str
    folder: Path
    best: Optional[Measure] = None

    def keep(self, new: Measure) -> None:
        old = self.best or new
        self.best = replace(
            new,
            seconds=min(old.seconds, new.seconds),
            peak_bytes=max(old.peak_bytes, new.peak_bytes),
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH=...", description=__doc__)
    add = parser.add_argument
    for flag, names in (
        ("--archs", [platform.name for platform in PLATFORMS]),
        ("--engines", sorted({name for each in PLATFORMS for name in each.engines})),
        ("--programs", [*(workload.name for workload in WORKLOADS), boot.NAME]),
    ):
        listed = ", ".join(names)
        add(flag, nargs="+", choices=names, default=names, metavar="NAME", help=listed)
    groups = [*GROUPS, boot.NAME, page.NAME]
    add("--rows", nargs="+", choices=groups, metavar="NAME", help=", ".join(groups))
    add("--repeats", type=int, help="keep the best of so many (3; 1 for some rows)")
    add("--scale", type=float, default=1, help="shrink or grow the workloads (1)")
    add("--folder", type=Path, default=BUILD / "bench", help="for inputs and results")
    add("--commands", action="store_true", help="only print the commands")
    arguments = parser.parse_args()
    if (
        not arguments.scale > 0
        or arguments.repeats is not None
        and arguments.repeats < 1
    ):
        parser.error("--repeats and --scale must be positive")
    return arguments


def find(command: str) -> str:
    found = shutil.which(command)
    if not found:
        raise BenchError(f"{command} is missing: run .ci/setup")
    return found


def rows_for(engine: str, arguments: argparse.Namespace) -> list[Row]:
    groups = arguments.rows or set(GROUPS) - set(SKIPPED.get(engine, ()))
    return [row for row in ROWS if row.group in groups]


def runs_for(rows: list[Row], workload: Workload) -> set[str]:
    wanted = {name for row in rows if row.applies_to(workload) for name in row.runs}
    return wanted and wanted | {"qemu"} | {RUNS[name].needs for name in wanted}


def plan(
    platform: Platform,
    workload: Workload,
    rows: dict[str, list[Row]],
    arguments: argparse.Namespace,
) -> list[Job]:
    """Makes the inputs and the jobs for each engine's rows. Engines share the peers."""
    wanted = dict.fromkeys(
        (name, "" if run.is_peer else engine)
        for name, run in RUNS.items()
        for engine in rows
        if name in runs_for(rows[engine], workload)
    )
    if not wanted or workload.needs_port and not platform.has_port:
        return []
    folder = arguments.folder.resolve() / platform.name / workload.name
    for engine in rows:
        (folder / engine).mkdir(parents=True, exist_ok=True)
    size = workload.scaled(arguments.scale)
    guest = workload.prepare(platform, folder, size)
    fields = {
        "qsim": [str(BUILD / "qsim")],
        "plugins": [str(BUILD / "tests/qemu")],
        "qemu": [find(f"qemu-{platform.name}")],
        "zstd": [find("zstd")],
        "loader": [str(platform.sysroot / platform.loader)],
        "root": [str(guest.root)],
        "guest": guest.command,
        "program": guest.command[:1],
        "arguments": guest.command[1:],
        "one_core": [find("taskset"), "-c", str(min(os.sched_getaffinity(0)))],
    }
    if ("host", "") in wanted:
        fields["native"] = workload.prepare(HOST, folder, size).command
    jobs = []
    for name, engine in wanted:
        command = command_line(RUNS[name], {**fields, "engine": [engine]})
        jobs.append(Job(name, engine, command, folder / engine))
    return jobs


def perform(jobs: list[Job], workload: Workload, arguments: argparse.Namespace) -> None:
    """The jobs take turns, to share any noise. The first is qemu-user's."""
    starting = workload.kind is Kind.START
    measurer = measure_start if starting else measure
    tries = workload.scaled(arguments.scale) if starting else 1
    repeats = arguments.repeats or (1 if workload.kind is Kind.LONG else 0)
    turns = [tries * (repeats or RUNS[job.name].repeats) for job in jobs]
    expected = None
    for turn in range(max(turns, default=0)):
        for job in (job for job, most in zip(jobs, turns) if turn < most):
            new, output = measurer(RUNS[job.name], job.command, job.folder)
            expected = output if expected is None else expected
            # The host's mathematical library rounds in its own way.
            comparable = job.name != "host" or workload.kind is not Kind.FLOAT
            if comparable and output not in (None, expected):
                raise BenchError(f"the output differs from qemu-user's: {job.command}")
            job.keep(new)
            if turn % tries == 0:
                label = f"{workload.name:8} {job.engine:8} {job.name:11}"
                print(label, tables.show_time(new.seconds), file=sys.stderr)


def discard_traces(jobs: list[Job]) -> None:
    """They come to gigabytes, and their way to the disk would slow the runs that follow."""
    for job in jobs:
        for trace in *job.folder.glob("*.trc"), *job.folder.glob("trace.zst"):
            trace.unlink()


def bench(platform: Platform, arguments: argparse.Namespace) -> list[tables.Result]:
    engines = [engine for engine in platform.engines if engine in arguments.engines]
    rows = {engine: rows_for(engine, arguments) for engine in engines}
    results = [tables.Result(platform, engine, rows[engine], {}) for engine in engines]
    for workload in (each for each in WORKLOADS if each.name in arguments.programs):
        jobs = plan(platform, workload, rows, arguments)
        if arguments.commands:
            for job in jobs:
                print(f"cd {job.folder} && {job.command}")
            continue
        perform(jobs, workload, arguments)
        discard_traces(jobs)
        for result in results:
            result.measures[workload] = {
                job.name: job.best
                for job in jobs
                if job.best and job.engine in ("", result.engine)
            }
    return results


def wants_boot(arguments: argparse.Namespace) -> bool:
    chosen = arguments.programs, arguments.rows or [boot.NAME]
    runnable = "mipsel" in arguments.archs and "unicorn" in arguments.engines
    return runnable and all(boot.NAME in names for names in chosen)


def wants_page(arguments: argparse.Namespace) -> bool:
    runnable = page.ARCH in arguments.archs and "jit" in arguments.engines
    chosen = page.NAME in (arguments.rows or [page.NAME])
    return runnable and chosen and page.PROGRAM in arguments.programs


def report(platforms: list[Platform], arguments: argparse.Namespace) -> None:
    """Prints a platform's tables as soon as it can, so that a later failure loses none."""
    turns = f"Best of {arguments.repeats}" if arguments.repeats else "Default repeats"
    print(f"{tables.hardware()}. {turns}, scale {arguments.scale:g}.", flush=True)
    everything = []
    for platform in platforms:
        results = bench(platform, arguments)
        sections = tables.times(results), *map(tables.ratios, results)
        print(*sections, sep="", end="", flush=True)
        everything += results
    print(
        tables.summary(everything),
        tables.growth(everything),
        sep="",
        end="",
        flush=True,
    )
    if wants_boot(arguments):
        folder, repeats = arguments.folder / boot.NAME, arguments.repeats or REPEATS
        print(boot.measure(find(boot.PEER), folder, repeats), end="")
    if wants_page(arguments):
        folder = arguments.folder.resolve() / page.NAME
        repeats = arguments.repeats or REPEATS
        print(page.measure(folder, repeats, arguments.scale), end="")


def main() -> None:
    arguments = parse_arguments()
    platforms = [
        platform
        for platform in PLATFORMS
        if platform.name in arguments.archs
        and set(platform.engines) & set(arguments.engines)
    ]
    try:
        if not platforms:
            raise BenchError("none of those engines runs any of those architectures")
        if arguments.commands:
            for platform in platforms:
                bench(platform, arguments)
        else:
            report(platforms, arguments)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
