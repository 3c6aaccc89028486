"""Command lines that use most options."""

from pathlib import Path

from tests.fuzz.seeds import scenes

QUICK_RUNS = 60

RUN = "run --max-events=1e3 --engine interp"
LINES = [
    f"{RUN} --profile p --values=3 --flow --only leaf --counters quick --weights profile mipsel",
    f"{RUN} --trace t --trace-from 1_0 --trace-count 0x20 --trace-content all --stats - mipsel",
    f"{RUN} -L. --env A=b --seed 1,000 --cpus 2 --argv0 a --stdin trace --hermetic -- mipsel a",
    f"{RUN} --machine malta --memory 4M --append a --initrd trace --symbols mipsel firmware",
    "replay trace --batch -ex c --history-memory 16M --count",
    "dump trace --format chrome --shortest 9 --from 9 --count 1K --thread 1 --cpu 0 -o o",
    "dump trace --format simpoint --interval 100",
    "cache trace --l1i 1K:2:32:fifo --l1d 1K:full:16 --l2 4K:4:64 --kinds --curve --lines",
    "cache trace --dtlb 4:full:4K --predictor gshare:1K --warmup 9 --format json --profile p",
    "report profile trace --format dot --event loads --rows 3 --function leaf",
    "list trace -asm -vprof -vcutoff 5.5 -vshow 2 -vtotcut 1 --cycles -p leaf",
    "diff profile trace --function main --fail-above 2.5% --format json",
    "rewrite mipsel --counters calls --threads yes -o o",
    "help dump",
]


def make(seeds: Path, scratch: Path) -> None:
    scenes.make(seeds, scratch)
    for number, line in enumerate(LINES):
        (seeds / str(number)).write_text(line.replace(" ", "\n"))
