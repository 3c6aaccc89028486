"""Measures qsim beside qemu-user, and prints a Markdown table."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from tests.bench.rows import ROWS, Row, hardware, table
from tests.bench.runs import (
    NO_ENVIRONMENT,
    RUNS,
    BenchError,
    Measure,
    command_line,
    measure,
)
from tests.bench.workloads import WORKLOADS, Workload

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
DEBIAN = ROOT / os.environ.get("DEBIAN", "build/debian-mipsel")


def parse_arguments() -> argparse.Namespace:
    programs = [workload.name for workload in WORKLOADS]
    groups = list(dict.fromkeys(row.group for row in ROWS))
    parser = argparse.ArgumentParser(prog="make bench BENCH=...", description=__doc__)
    add = parser.add_argument
    for flag, names in (("--programs", programs), ("--rows", groups)):
        listed = ", ".join(names)
        add(flag, nargs="+", choices=names, default=names, metavar="NAME", help=listed)
    add("--repeats", type=int, default=3, help="keep the best of so many (3)")
    add("--scale", type=float, default=1, help="shrink or grow the workloads (1)")
    add("--folder", type=Path, default=BUILD / "bench", help="for inputs and results")
    add("--commands", action="store_true", help="only print the commands")
    arguments = parser.parse_args()
    if arguments.repeats < 1 or not arguments.scale > 0:
        parser.error("--repeats and --scale must be positive")
    return arguments


def find_paths() -> dict[str, Path]:
    paths = {"qsim": BUILD / "qsim", "plugins": BUILD / "tests/qemu", "debian": DEBIAN}
    for name, command in (("qemu", "qemu-mipsel"), ("zstd", "zstd")):
        found = shutil.which(command)
        if not found:
            raise BenchError(f"{command} is missing: run .ci/setup")
        paths[name] = Path(found)
    return paths


def runs_for(rows: list[Row]) -> list[str]:
    wanted = {name for row in rows for name in row.runs}
    wanted |= {RUNS[name].needs for name in wanted}
    return [name for name in RUNS if name in wanted]


def bench(
    workload: Workload, names: list[str], arguments: argparse.Namespace
) -> dict[str, Measure]:
    """Each run's least time and greatest peak. Runs take turns, to share any noise."""
    paths = find_paths()
    folder = arguments.folder.resolve() / workload.name
    folder.mkdir(parents=True, exist_ok=True)
    size = max(1, round(workload.size * arguments.scale))
    guest = workload.prepare(DEBIAN, folder, size)
    commands = {name: command_line(RUNS[name], paths, guest) for name in names}
    if arguments.commands:
        print(f"cd {folder}", *commands.values(), sep="\n")
        return {}

    reference = [str(paths["qemu"]), "-L", str(DEBIAN), *guest]
    expected = subprocess.check_output(
        reference, env=NO_ENVIRONMENT, stdin=subprocess.DEVNULL
    )
    best: dict[str, Measure] = {}
    for _ in range(arguments.repeats):
        for name, command in commands.items():
            new = measure(RUNS[name], command, folder, expected)
            print(f"{workload.name:8} {name:11} {new.seconds:6.2f} s", file=sys.stderr)
            old = best.get(name, new)
            best[name] = replace(
                new,
                seconds=min(old.seconds, new.seconds),
                peak_bytes=max(old.peak_bytes, new.peak_bytes),
            )
    return best


def main() -> None:
    arguments = parse_arguments()
    rows = [row for row in ROWS if row.group in arguments.rows]
    try:
        measures = {
            workload: bench(workload, runs_for(rows), arguments)
            for workload in WORKLOADS
            if workload.name in arguments.programs
        }
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
    if not arguments.commands:
        print(f"{hardware()}. Best of {arguments.repeats}, scale {arguments.scale:g}.")
        print(f"\n{table(rows, measures)}")


if __name__ == "__main__":
    main()
