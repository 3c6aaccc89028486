"""The tables of each ABI against the kernel's headers: the cross compiler checks each row."""

import re
import subprocess

import pytest
from conftest import ALPHA, MIPS32, MIPS64, ROOT, sysroot, tool

# For each family: the files of its constants and layouts, the file of its calls' names,
# the header of their numbers, and the first number.
ABIS = {
    MIPS32: (
        ["mips/abis.c", "mips/o32_tables.c"],
        "mips/o32_tables.c",
        "unistd_o32.h",
        4000,
    ),
    MIPS64: (
        ["mips/abis.c", "mips/n64_tables.c"],
        "mips/n64_tables.c",
        "unistd_n64.h",
        5000,
    ),
    ALPHA: (["alpha/abi.c"], "alpha/names.c", "unistd_32.h", 0),
}
pytestmark = pytest.mark.on(*ABIS)

HEADERS = """
    stddef.h asm/errno.h asm/signal.h linux/fcntl.h linux/mman.h asm/poll.h asm/stat.h
    asm/statfs.h asm/termios.h asm/unistd.h linux/resource.h linux/sysinfo.h linux/uio.h
    linux/time_types.h linux/stat.h
""".split()

# For each layout: its struct, the prefix of its members, and those named otherwise.
STRUCTS = {
    "STAT": ("stat", "st_", {}),
    "STAT64": ("stat64", "st_", {}),
    "STATFS": ("statfs", "f_", {}),
    "STATFS64": ("statfs64", "f_", {}),
    "TIMESPEC": ("__kernel_old_timespec", "tv_", {"fraction": "tv_nsec"}),
    "TIMESPEC64": ("__kernel_timespec", "tv_", {"fraction": "tv_nsec"}),
    "TIMEVAL": ("__kernel_old_timeval", "tv_", {"fraction": "tv_usec"}),
    "IOVEC": ("iovec", "iov_", {}),
    "RLIMIT": ("rlimit", "rlim_", {}),
    "RLIMIT64": ("rlimit64", "rlim_", {}),
    "FLOCK": ("flock", "l_", {}),
    "FLOCK64": ("flock64", "l_", {}),
    "SIGACTION": ("sigaction", "sa_", {}),
    "OSF_SIGACTION": ("sigaction", "sa_", {}),
    "SIGALTSTACK": ("sigaltstack", "ss_", {}),
    "TERMIOS": ("termios", "c_", {}),
    "SYSINFO": ("sysinfo", "", {}),
    "RUSAGE": ("rusage", "ru_utime.tv_", {"fraction": "ru_utime.tv_usec"}),
}


def abi_of(arch):
    return next(abi for family, abi in ABIS.items() if arch in family)


def source(*names):
    return "".join((ROOT / "sim/linux" / name).read_text() for name in names)


def compile_claims(arch, headers, claims):
    assert claims
    lines = [f"#include <{header}>" for header in headers]
    lines += [f'_Static_assert({claim}, "");' for claim in claims]
    command = [tool(arch, "gcc"), "-fsyntax-only", "-xc", "-"]
    result = subprocess.run(
        command, input="\n".join(lines), text=True, capture_output=True
    )
    failed = [lines[int(n) - 1] for n in re.findall(r":(\d+):1: error", result.stderr)]
    assert result.returncode == 0, failed or result.stderr


def test_constants(arch):
    tables = source(*abi_of(arch)[0])
    rows = re.findall(r"\bCONSTANT\((\w+)[^,]*, (\w+)\)", tables)
    assert len(rows) == tables.count("CONSTANT(")
    claims = [f"{name} == {value}" for name, value in rows]
    if arch in MIPS64:  # its descriptor leaves these rows out
        claims = [claim for claim in claims if not re.match(r"F_\w+64 ", claim)]
    # The kernel exports no socket types.
    sockets = [claim for claim in claims if claim.startswith("SOCK_")]
    compile_claims(arch, ["sys/socket.h"], sockets)
    compile_claims(arch, HEADERS, [claim for claim in claims if claim not in sockets])


def call_names(arch):
    """By number, less the first."""
    names, number = {}, -1
    for index, name in re.findall(
        r'(?:\[(\d+)\] = )?"(\w+)",', source(abi_of(arch)[1])
    ):
        number = int(index) if index else number + 1
        names[number] = name
    return names


def test_call_numbers_and_that_none_is_missing(arch):
    _, _, header, first = abi_of(arch)
    names = call_names(arch)
    compile_claims(arch, HEADERS, [f"__NR_{names[n]} == {first + n}" for n in names])
    text = (sysroot(arch) / "include/asm" / header).read_text()
    numbers = map(int, re.findall(r"define __NR_[a-z_]\w*\s+\D*(\d+)", text))
    assert {n for n in numbers if n <= max(names)} == set(names)


def test_the_usual_rows_are_in_order_for_searching():
    names = re.findall(r'\.name = "(\w+)"', source("calls/table.c"))
    assert len(names) > 100 and names == sorted(set(names))


def test_layouts(arch):
    tables = source(*abi_of(arch)[0])
    if "LAYOUTS_OF_64_BITS" in tables:
        tables += source("abi.h").replace("\\\n", "")
    shared = source("mips/abis.h").replace("\\\n", "")
    for name, text in re.findall(r"#define (MIPS_\w+)(.*)", shared):
        tables = tables.replace(name, text)
    layouts = re.findall(r" \[LAYOUT_(\w+)\] =(.*?\})\s*\}\s*\}", tables, re.S)
    assert len(layouts) > 10
    for layout, text in layouts:
        # Alpha's headers lack the struct of rt_sigaction; guests/linux/process.c tests it.
        if (arch, layout) != ("alpha", "SIGACTION"):
            check_layout(arch, layout, text)


def check_layout(arch, layout, text):
    name, prefix, renamed = STRUCTS[layout]
    claims = [f"sizeof(struct {name}) == " + re.search(r"size = (\d+)", text)[1]]
    for field, offset, size in re.findall(r"\[[A-Z]+_(\w+)\] = \{(\d+), (\d+)\}", text):
        member = renamed.get(field.lower(), prefix + field.lower())
        claims.append(f"offsetof(struct {name}, {member}) == {offset}")
        if size != "0":
            claims.append(f"sizeof(((struct {name} *)0)->{member}) == {size}")
    assert len(claims) > 4
    # Programs take this one struct from the C library, whose order Linux 6.1 departs from.
    compile_claims(
        arch, ["stddef.h", "fcntl.h"] if layout == "FLOCK" else HEADERS, claims
    )
