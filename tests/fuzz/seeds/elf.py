"""Small programs in many forms, for each of their readers."""

import shutil
import subprocess
from pathlib import Path

from tests.bench.platforms import ROOT
from tests.targets import tool
from tests.fuzz.seeds import guest, scenes

QUICK_RUNS = 70

CHOICE_OFFSET = 15
IMAGE, PROGRAM, BOARD, REWRITE = range(4)  # as in elf.c


def linked(scratch: Path, source: str, *flags: str, arch: str) -> Path:
    """Dynamic, and so small although it has a C library. Its loader is the scene's."""
    program = scratch / "linked"
    command = [tool(arch, "gcc"), "-O2", scenes.SMALL_PAGES, "-Wl,-I/loader"]
    subprocess.run(
        [*command, "-o", program, ROOT / "tests/guests" / source, *flags], check=True
    )
    return program


def make(seeds: Path, scratch: Path) -> None:
    def add(name: str, program: Path, *readers: int) -> None:
        content = bytearray(program.read_bytes())
        for reader in readers:
            content[CHOICE_OFFSET] = reader
            (seeds / f"{name}-{reader}").write_bytes(content)

    for arch, version in ("mipsel", 5), ("mips64", 4), ("alpha", 2):
        program = scenes.tiny(scratch, f"-gdwarf-{version}", arch=arch)
        add(arch, program, IMAGE, PROGRAM, REWRITE)
    add("packed", scenes.tiny(scratch, "-O0", "-gz", arch="mips"), IMAGE, PROGRAM)
    add("kernel", scenes.tiny(scratch, scenes.IN_KSEG0), BOARD)
    add("firmware", guest(scratch, "board/switcher.S", "-G0", scenes.IN_KSEG0), BOARD)
    for arch in "mipsel", "mips64el", "alpha":
        program = linked(scratch, "shell/walk.c", "-s", "-fexceptions", arch=arch)
        add(f"stripped-{arch}", program, IMAGE, PROGRAM, REWRITE)
    program = linked(scratch, "profile/throws.cc", "-g1", "-lstdc++", arch="mips")
    add("throws", program, IMAGE, REWRITE)

    folder = seeds.with_name("scenes")
    folder.mkdir(exist_ok=True)
    loader = guest(
        scratch, "shell/loop.s", scenes.SMALL_PAGES, "-Wl,-Ttext-segment=0x1000000"
    )
    shutil.copy(loader, folder / "loader")
