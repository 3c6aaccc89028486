"""Each fuzz target has a module of its name here, and may have a NAME.dict for libFuzzer.

A module defines QUICK_RUNS, how many inputs the quick run tries, and make(seeds, scratch), which
fills the folder `seeds`.
"""

import subprocess
from pathlib import Path

from tests.bench.platforms import BUILD, ROOT
from tests.targets import TARGETS, tool

GOLDEN = ROOT / "tests/golden"
JAIL_SCRATCH = "/scratch"  # as in support/jail.h


def guest(scratch: Path, source: str, *flags: str, arch: str = "mipsel") -> Path:
    """Builds a file of tests/guests without the C library, so that it is small."""
    path = ROOT / "tests/guests" / source
    program = scratch / f"{path.stem}-{arch}"
    bare = "-nostdlib", "-static", "-ffreestanding", *TARGETS[arch].assembly_flags
    place = f"-fdebug-prefix-map={path.parent}={JAIL_SCRATCH}"
    command = [tool(arch, "gcc"), "-O2", "-g", place, *bare, *flags]
    subprocess.run([*command, "-o", program, path], check=True)
    return program


def qsim(scratch: Path, *args: str | Path, makes: str) -> Path:
    """Runs the ordinary build in `scratch`, and gives the file that it must make there."""
    made = scratch / makes
    made.unlink(missing_ok=True)
    result = subprocess.run(
        [BUILD / "qsim", *args], cwd=scratch, input=b"", capture_output=True
    )
    assert made.exists(), (args, result.stderr)
    return made
