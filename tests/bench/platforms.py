"""The machines that the programs are built for, and how each gets them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
DEBIAN = ROOT / os.environ.get("DEBIAN", "build/debian-mipsel")
SOURCES = DEBIAN.with_name("debian-sources")


@dataclass(frozen=True)
class Guest:
    root: Path  # where its libraries are, for -L
    command: list[str]


def run_script(name: str, *arguments: str | Path) -> None:
    subprocess.run([ROOT / "tests" / name, *arguments], stdout=sys.stderr, check=True)


@dataclass(frozen=True)
class Platform:
    name: str  # QEMU's, and Debian's if it has a port
    title: str
    tree: Path  # Debian's programs, made on first use
    triplet: str = ""
    flags: tuple[str, ...] = ()
    has_port: bool = False
    loader: str = ""  # under the sysroot
    family: str = ""  # whose targets hold for it
    engines: tuple[str, ...] = ("jit",)

    @property
    def sysroot(self) -> Path:
        return Path("/usr", self.triplet)

    def packaged(self, program: str, *arguments: str) -> Guest:
        """One of Debian's programs: its own build, or else one made from its source."""
        if self.has_port and not self.tree.exists():
            run_script("fetch-debian.sh", self.tree, self.name)
        if not self.tree.exists():
            if not SOURCES.exists():
                run_script("fetch-sources.sh", SOURCES)
            target = (self.triplet, *self.flags)
            run_script("build-sources.sh", SOURCES, self.tree, *target)
        root = self.tree if self.has_port else self.sysroot
        return Guest(root, [str(self.tree / program), *arguments])

    def compiled(self, source: Path, folder: Path, *arguments: str) -> Guest:
        program = str(folder / f"{source.stem}-{self.name}")
        compiler = f"{self.triplet}-gcc" if self.triplet else "gcc"
        command = [compiler, "-O2", "-g", *self.flags, "-o", program, str(source)]
        subprocess.run([*command, "-Wl,--as-needed", "-lm"], check=True)
        return Guest(self.sysroot, [program, *arguments])


HOST = Platform("host", "host", DEBIAN.with_name("built-host"))

PLATFORMS = [
    Platform(
        "mipsel",
        "MIPS32",
        DEBIAN,
        "mipsel-linux-gnu",
        has_port=True,
        loader="lib/ld.so.1",
        family="mips",
        engines=("jit", "unicorn"),
    ),
    Platform(
        "mips64el",
        "MIPS64",
        DEBIAN.with_name("debian-mips64el"),
        "mips64el-linux-gnuabi64",
        has_port=True,
        loader="lib64/ld.so.1",
        family="mips",
    ),
    Platform(
        "alpha",
        "Alpha",
        DEBIAN.with_name("built-alpha"),
        "alpha-linux-gnu",
        flags=("-mcpu=ev67",),
        loader="lib/ld-linux.so.2",
        family="alpha",
    ),
]
