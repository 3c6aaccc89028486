"""The ways in which a workload is run, and the measuring of one run."""

import json
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

NO_ENVIRONMENT: dict[str, str] = {}
REPEATS = 3


class BenchError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    # For bash, in a folder of the run's engine. The guest's stdout goes to the file `output`.
    command: str
    needs: str = ""  # a run whose files this one reads
    result: Callable[[Path], int] = lambda folder: 0  # a count that the run leaves
    runs_guest: bool = True
    # By default. None has more than a peer that it is compared with, which would favour it.
    repeats: int = REPEATS

    @property
    def is_peer(self) -> bool:
        return "{qsim}" not in self.command


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int = 0
    result: int = 0


def qemu(options: str = "") -> str:
    return f"{{qemu}} {options} -L {{root}} {{guest}}"


def qsim(options: str = "") -> str:
    return f"{{qsim}} run --engine {{engine}} {options} -L {{root}} {{guest}} >output"


def instructions(program: str) -> str:
    """On one core, since the plugin's counters are not safe for threads."""
    plugin = "-plugin {plugins}/count.so,out=executed -0 {program} -L {root}"
    return f"{{one_core}} {{qemu}} {plugin} {program} {{arguments}} >output"


def executed(folder: Path) -> int:
    return int((folder / "executed").read_text())


def rewritten(name: str, options: str = "") -> Run:
    command = f"{{qsim}} rewrite {{program}} {options} -o {name} && "
    return Run(command + instructions(f"./{name}"), result=executed, repeats=1)


def own_instructions(folder: Path) -> int:
    return int(json.loads((folder / "own.json").read_text())["events"]["instructions"])


def size_of(name: str) -> Callable[[Path], int]:
    return lambda folder: (folder / name).stat().st_size


def statistic(*keys: str) -> Callable[[Path], int]:
    def read(folder: Path) -> int:
        value = json.loads((folder / "stats.json").read_text())
        for key in keys:
            value = value[key]
        return int(value)

    return read


def slowest_move(folder: Path) -> int:
    """In microseconds, from the times at which the shell reported its stops."""
    lines = (folder / "moves").read_text().splitlines()
    times = [float(line.split()[0]) for line in lines if " at event " in line]
    if len(times) != 1 + 2 * len(PLACES):
        raise BenchError("the shell did not make every move:\n" + "\n".join(lines))
    return int(1e6 * max(after - before for before, after in zip(times, times[1:])))


PLACES = (97, 13, 61, 37, 89, 5, 73, 50)  # percent of the run
MOVES = " ".join(
    f'-ex reverse-stepi -ex "goto $((BASH_REMATCH[1] * {place} / 100))"'
    for place in PLACES
)
WITH_COUNT = "[[ $(<stats.json) =~ instructions.:\\ ([0-9]+) ]] && "

STATS = "--stats stats.json"
UPDATES = statistic("counter_updates")

# A run comes after the one that it needs, and all come after "qemu", whose output is the right one.
RUNS = {
    "qemu": Run(qemu() + " >output"),
    "host": Run("{native} >output"),
    "qemu-idle": Run("{qemu} {loader} --version", runs_guest=False, repeats=1),
    "qemu-count": Run(qemu("-plugin {plugins}/count.so,out=count") + " >output"),
    "qemu-trace": Run(
        qemu("-plugin {plugins}/trace.so,out=/dev/fd/3")
        + " 3>&1 >output | {zstd} -3 >trace.zst",
        result=size_of("trace.zst"),
        repeats=1,
    ),
    "run": Run(qsim(STATS), result=statistic("events", "instructions")),
    "profile": Run(qsim(f"--profile quick.qprof {STATS}"), result=UPDATES),
    "slow": Run(
        qsim(f"--profile slow.qprof --counters slow {STATS}"), result=UPDATES, repeats=1
    ),
    "weights": Run(
        qsim(f"--profile weighted.qprof --weights quick.qprof {STATS}"),
        needs="profile",
        result=UPDATES,
        repeats=1,
    ),
    "original": Run(instructions("{program}"), result=executed, repeats=1),
    "re-quick": rewritten("quick"),
    "re-slow": rewritten("slow", "--counters slow"),
    "re-threads": rewritten("threads", "--threads yes"),
    "re-own": Run(
        "{qsim} report quick.counts --format json -o own.json",
        needs="re-quick",
        result=own_instructions,
        runs_guest=False,
        repeats=1,
    ),
    "values": Run(qsim("--values --profile values.qprof"), repeats=1),
    "sampled": Run(qsim("--values=1000 --profile sampled.qprof")),
    "flow": Run(qsim("--flow --profile flow.qprof"), repeats=1),
    "shell": Run(
        "{qsim} --engine {engine} --batch -ex 'break at-event 1e15' -ex 'run > output' "
        "-L {root} {guest}",
        repeats=1,
    ),
    # Just above the first stack pointer lie the arguments, which no program here writes.
    "watch": Run(
        "{qsim} --engine {engine} --batch -ex 'watch *($sp + 8192)' -ex 'run > output' "
        "-L {root} {guest}",
        repeats=1,
    ),
    "travel": Run(
        WITH_COUNT
        + f"{{qsim}} --engine {{engine}} --batch -ex 'run > output' {MOVES} -L {{root}} {{guest}}"
        + ' | while read -r line; do echo "$EPOCHREALTIME $line"; done >moves',
        needs="profile",
        result=slowest_move,
        repeats=1,
    ),
    "trace": Run(
        qsim(f"--trace all.trc {STATS}"), result=size_of("all.trc"), repeats=1
    ),
    "addresses": Run(
        qsim("--trace addresses.trc --trace-content addresses"),
        result=size_of("addresses.trc"),
        repeats=1,
    ),
    "regenerate": Run(
        "{qsim} dump all.trc --format none", needs="trace", runs_guest=False, repeats=1
    ),
    "cache": Run(
        "{qsim} cache all.trc --l1i 32K:8:64 --l1d 32K:8:64",
        needs="trace",
        runs_guest=False,
        repeats=1,
    ),
    "seek": Run(
        WITH_COUNT
        + "{qsim} dump all.trc --count 20 --from $((BASH_REMATCH[1] * 99 / 100))",
        needs="trace",
        runs_guest=False,
        repeats=1,
    ),
}


def command_line(run: Run, fields: dict[str, list[str]]) -> str:
    return run.command.format(**{name: shlex.join(fields[name]) for name in fields})


def execute(words: list[str], command: str, folder: Path) -> tuple[float, bytes]:
    start = time.perf_counter()
    process = subprocess.run(
        words,
        cwd=folder,
        env=NO_ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        message = process.stderr.decode(errors="replace")
        raise BenchError(f"status {process.returncode} from {command}\n{message}")
    return seconds, process.stdout


def measure(run: Run, command: str, folder: Path) -> tuple[Measure, Optional[bytes]]:
    """Also returns what the guest printed, if one ran."""
    (folder / "output").unlink(missing_ok=True)
    # A child of this process would start with this process's size as its peak.
    timed = ["/usr/bin/time", "--format=%M", "--output=peak"]
    shell = ["/bin/bash", "-o", "pipefail", "-c", command]
    seconds, _ = execute([*timed, *shell], command, folder)
    peak_bytes = int((folder / "peak").read_text()) * 1024
    output = (folder / "output").read_bytes() if run.runs_guest else None
    return Measure(seconds, peak_bytes, run.result(folder)), output


def measure_start(run: Run, command: str, folder: Path) -> tuple[Measure, bytes]:
    """Uses no shell, whose own start would be a good part of the time, and finds no peak."""
    words = shlex.split(command.removesuffix(">output"))
    seconds, output = execute(words, command, folder)
    return Measure(seconds, result=run.result(folder)), output
