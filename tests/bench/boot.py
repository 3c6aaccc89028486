"""Measures a boot of Debian's kernel on the Malta board, beside qemu-system-mipsel."""

import os
import shlex
from pathlib import Path

from tests.bench import tables
from tests.bench.platforms import BUILD
from tests.bench.runs import BenchError, execute

NAME = "boot"
MALTA = Path(os.environ.get("DEBIAN", "build/debian-mipsel")).with_name("debian-malta")
# The first program powers off at once.
APPEND = "console=ttyS0 rdinit=/bin/busybox -- poweroff -f"
PEER = "qemu-system-mipsel"
TARGETS = {"`qsim run`": 2, "`--profile`": 3}


def commands(qemu: str) -> dict[str, list[str]]:
    kernel, initrd = (
        str(MALTA.resolve() / name) for name in ("vmlinuz", "initrd.cpio")
    )
    qsim = [str(BUILD / "qsim"), "run", "--machine", "malta", "--engine", "unicorn"]
    qsim += ["--initrd", initrd, "--append", APPEND]
    board = (
        "-M malta -cpu 24Kf -m 256 -nographic -vga none -nic none -no-reboot".split()
    )
    return {
        PEER: [qemu, *board, "-kernel", kernel, "-initrd", initrd, "-append", APPEND],
        "`qsim run`": [*qsim, kernel],
        "`--profile`": [*qsim, "--profile", "boot.qprof", kernel],
    }


def measure(qemu: str, folder: Path, repeats: int) -> str:
    """The runs take turns, and each keeps its best."""
    folder.mkdir(parents=True, exist_ok=True)
    best: dict[str, float] = {}
    for _ in range(repeats):
        for name, words in commands(qemu).items():
            seconds, output = execute(words, shlex.join(words), folder)
            if b"as init process" not in output or b"Power down" not in output:
                raise BenchError(f"the kernel did not reach init: {shlex.join(words)}")
            best[name] = min(seconds, best.get(name, seconds))
    body = [[PEER, tables.show_time(best[PEER]), "", ""]]
    for name, target in TARGETS.items():
        ratio = best[name] / best[PEER]
        verdict = f"{target} ×: {'met' if ratio <= target else 'missed'}"
        body.append(
            [name, tables.show_time(best[name]), tables.show(ratio, "×"), verdict]
        )
    head = ["", "time", f"÷ {PEER}", "target"]
    return tables.section("A boot to `/init`", tables.table(head, body))
