"""The ways in which a workload is run, and the measuring of one run."""

import json
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable


NO_ENVIRONMENT: dict[str, str] = {}


class BenchError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    # For bash, in the workload's folder. The guest's stdout goes to the file `output`.
    command: str
    needs: str = ""  # a run whose files this one reads
    result: Callable[[Path], int] = lambda folder: 0  # a count that the run leaves
    runs_guest: bool = True


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int
    result: int


def qemu(options: str = "") -> str:
    return f"{{qemu}} {options} -L {{debian}} {{guest}}"


def qsim(options: str = "") -> str:
    return f"{{qsim}} run {options} -L {{debian}} {{guest}} >output"


def size_of(name: str) -> Callable[[Path], int]:
    return lambda folder: (folder / name).stat().st_size


def statistic(*keys: str) -> Callable[[Path], int]:
    def read(folder: Path) -> int:
        value = json.loads((folder / "stats.json").read_text())
        for key in keys:
            value = value[key]
        return int(value)

    return read


STATS = "--stats stats.json"
UPDATES = statistic("counter_updates")

# A run comes after the one that it needs.
RUNS = {
    "qemu": Run(qemu() + " >output"),
    "qemu-idle": Run("{qemu} {debian}/lib/ld.so.1 --version", runs_guest=False),
    "qemu-count": Run(qemu("-plugin {plugins}/count.so,out=count") + " >output"),
    "qemu-trace": Run(
        qemu("-plugin {plugins}/trace.so,out=/dev/fd/3")
        + " 3>&1 >output | {zstd} -3 >trace.zst",
        result=size_of("trace.zst"),
    ),
    "run": Run(qsim(STATS), result=statistic("events", "instructions")),
    "profile": Run(qsim(f"--profile quick.qprof {STATS}"), result=UPDATES),
    "slow": Run(qsim(f"--profile slow.qprof --counters slow {STATS}"), result=UPDATES),
    "weights": Run(
        qsim(f"--profile weighted.qprof --weights quick.qprof {STATS}"),
        needs="profile",
        result=UPDATES,
    ),
    "shell": Run(
        "{qsim} --batch -ex 'break at-event 1e15' -ex 'run > output' "
        "-L {debian} {guest}"
    ),
    "trace": Run(qsim("--trace all.trc"), result=size_of("all.trc")),
    "addresses": Run(
        qsim("--trace addresses.trc --trace-content addresses"),
        result=size_of("addresses.trc"),
    ),
    "regenerate": Run(
        "{qsim} dump all.trc --format none", needs="trace", runs_guest=False
    ),
}


def command_line(run: Run, paths: dict[str, Path], guest: list[str]) -> str:
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return run.command.format(guest=shlex.join(guest), **quoted)


def measure(run: Run, command: str, folder: Path, expected: bytes) -> Measure:
    (folder / "output").unlink(missing_ok=True)
    # A child of this process would start with this process's size as its peak.
    timed = ["/usr/bin/time", "--format=%M", "--output=peak"]
    start = time.perf_counter()
    process = subprocess.run(
        [*timed, "/bin/bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=NO_ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        message = process.stderr.decode(errors="replace")
        raise BenchError(f"status {process.returncode} from {command}\n{message}")
    if run.runs_guest and (folder / "output").read_bytes() != expected:
        raise BenchError(f"the output differs from qemu-user's: {command}")
    peak_bytes = int((folder / "peak").read_text()) * 1024
    return Measure(seconds, peak_bytes, run.result(folder))
