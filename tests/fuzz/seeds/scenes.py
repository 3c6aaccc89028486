"""The guests of support/scene.h."""

import shutil
from pathlib import Path

from tests.fuzz.seeds import guest, qsim

COUNT = 6  # of the settings in support/scene.c
IN_KSEG0 = "-Wl,-Ttext-segment=0x80100000"
SMALL_PAGES = "-Wl,-z,max-page-size=4096"


def tiny(scratch: Path, *flags: str, arch: str = "mipsel") -> Path:
    return guest(scratch, "fuzz/tiny.c", SMALL_PAGES, *flags, arch=arch)


def make(seeds: Path, scratch: Path) -> None:
    """Puts them beside the folder `seeds`."""
    folder = seeds.with_name("scenes")
    folder.mkdir(exist_ok=True)
    for arch in "mipsel", "mips64", "alpha":
        shutil.copy(tiny(scratch, arch=arch), folder / arch)
    shutil.copy(guest(scratch, "trace/family.s"), folder / "family")
    shutil.copy(
        guest(scratch, "board/switcher.S", "-G0", IN_KSEG0), folder / "firmware"
    )
    qsim(folder, "--trace=trace", "--profile=profile", "mipsel", makes="trace")


def add_scripts(seeds: Path, scripts: dict[str, list[str]]) -> None:
    """Each script is a seed for half of the settings, which its first byte chooses."""
    for turn, (name, lines) in enumerate(scripts.items()):
        for choice in range(turn % 2, COUNT, 2):
            digit = chr(ord("0") + choice)
            (seeds / f"{name}-{choice}").write_text(digit + "\n".join(lines) + "\n")
    pool = "".join(f"{line}\n" for lines in scripts.values() for line in lines)
    (seeds.with_name("scenes") / "lines").write_text(pool)
