"""Measures how long the HTML report of python3's profile takes to open in Chromium."""

import shlex
import time
from contextlib import closing
from pathlib import Path

from tests.bench import tables
from tests.bench.platforms import BUILD, PLATFORMS
from tests.bench.runs import execute
from tests.bench.workloads import WORKLOADS
from tests.browser import Browser

NAME = "html"
PROGRAM = "python3"
ARCH = "mipsel"
TARGET_SECONDS = 2
PROFILES: dict[str, list[str]] = {
    "plain": [],
    "`--values --flow`": ["--values", "--flow"],
}
VIEWS = {"overview": "overview", "flame graph": "flame"}


def write_page(folder: Path, options: list[str], scale: float) -> tuple[Path, float]:
    """Also returns the seconds that `qsim report` took."""
    [platform] = (each for each in PLATFORMS if each.name == ARCH)
    [workload] = (each for each in WORKLOADS if each.name == PROGRAM)
    guest = workload.prepare(platform, folder, workload.scaled(scale))
    qsim, page = str(BUILD / "qsim"), folder / "report.html"
    run = [qsim, "run", "--engine", "jit", "--profile", "out.qprof", *options]
    run += ["-L", str(guest.root), *guest.command]
    execute(run, shlex.join(run), folder)
    report = [qsim, "report", "out.qprof", "--format", "html", "-o", str(page)]
    return page, execute(report, shlex.join(report), folder)[0]


def time_opening(browser: Browser, page: Path, view: str) -> float:
    browser.driver.get("about:blank")  # closing the last page takes time too
    start = time.perf_counter()
    browser.open(page, view)
    return time.perf_counter() - start


def measure(folder: Path, repeats: int, scale: float) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    body = []
    for name, options in PROFILES.items():
        page, writing = write_page(folder, options, scale)
        with closing(Browser()) as browser:
            times = [
                min(time_opening(browser, page, view) for _ in range(repeats))
                for view in VIEWS.values()
            ]
        verdict = "met" if max(times) <= TARGET_SECONDS else "missed"
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        shown = map(tables.show_time, [writing, *times])
        body.append([name, size, *shown, f"{TARGET_SECONDS} s: {verdict}"])
    head = [
        "profile",
        "size",
        "writing",
        *(f"opening the {v}" for v in VIEWS),
        "target",
    ]
    return tables.section(f"The HTML report of {PROGRAM}", tables.table(head, body))
