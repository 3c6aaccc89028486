"""What nm lists for the firmware, and lines of a kernel's."""

import subprocess
from pathlib import Path

from tests.targets import tool
from tests.fuzz.seeds import scenes

QUICK_RUNS = 200

KERNEL = """\ufeff/ # cat /proc/kallsyms\r
80100000 T _text\r
ffffffff80100000 T kernel_entry
80100200 t __sched_text_start
80100200 T start_kernel
80100280 W _ZN4list3popEv.part.0
80200000 D name
c0001000\tt\tprobe\t[module]
fffffffc B last
"""


def make(seeds: Path, scratch: Path) -> None:
    scenes.make(seeds, scratch)
    command = [tool("mipsel", "nm"), "-S", str(seeds.with_name("scenes") / "firmware")]
    (seeds / "nm").write_bytes(subprocess.check_output(command))
    (seeds / "kernel").write_bytes(KERNEL.encode())
    (seeds / "for-a-board").write_bytes(KERNEL.encode().ljust(512))
