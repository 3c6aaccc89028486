"""Makes the fuzz targets' seeds and runs the targets; `make fuzz` builds them first."""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
LINES_OF_A_FAILURE = 120


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def prepare(target: Path, work: Path, seconds: int | None) -> list[str | Path]:
    """Makes the seeds, and gives the command. A long run keeps its corpus for the next."""
    module = importlib.import_module(f"tests.fuzz.seeds.{target.name}")
    seeds = fresh(work / "seeds")
    with tempfile.TemporaryDirectory() as scratch:
        module.make(seeds, Path(scratch))
    command: list[str | Path] = [target]
    if seconds is None:
        command += ["-seed=1", f"-runs={module.QUICK_RUNS}", fresh(work / "quick")]
    else:
        (work / "corpus").mkdir(exist_ok=True)
        command += [f"--cpu-seconds={seconds}", work / "corpus"]
    dictionary = HERE / "seeds" / f"{target.name}.dict"
    if dictionary.exists():
        command.append(f"-dict={dictionary}")
    return [*command, seeds, *HERE.glob(f"regressions/{target.name}")]


def run(target: Path, seconds: int | None) -> bool:
    work = target.with_suffix(".work")
    command = prepare(target, work, seconds)
    with open(work / "log", "w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    text = (work / "log").read_text(errors="replace")
    if status:
        tail = text.splitlines()[-LINES_OF_A_FAILURE:]
        print(
            *tail, f"fuzz {target.name}: FAILED; see {work}/log", sep="\n", flush=True
        )
        return False
    runs = re.findall(r"number_of_executed_units: (\d+)", text)[-1]
    edges = re.findall(r" cov: (\d+)", text)[-1]
    cpu = usage.ru_utime + usage.ru_stime
    print(f"fuzz {target.name}: {runs} inputs, {edges} edges, {cpu:.0f} s", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=int, help="of CPU time for each; without it, the quick run"
    )
    parser.add_argument("targets", type=Path, nargs="+")
    options = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(
            pool.map(lambda each: run(each, options.seconds), options.targets)
        )
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
