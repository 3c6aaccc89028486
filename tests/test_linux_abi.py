"""The o32 tables against the kernel's headers: the cross compiler checks each row."""

import re
import subprocess

import pytest
from conftest import ROOT

TABLES = (ROOT / "sim/linux/mips/o32.c").read_text()
CALLS = (ROOT / "sim/linux/mips/o32_calls.c").read_text()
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
    "SIGALTSTACK": ("sigaltstack", "ss_", {}),
    "TERMIOS": ("termios", "c_", {}),
    "SYSINFO": ("sysinfo", "", {}),
    "RUSAGE": ("rusage", "ru_utime.tv_", {"fraction": "ru_utime.tv_usec"}),
}


def compile_claims(arch, headers, claims):
    assert claims
    lines = [f"#include <{header}>" for header in headers]
    lines += [f'_Static_assert({claim}, "");' for claim in claims]
    command = [f"{arch}-linux-gnu-gcc", "-fsyntax-only", "-xc", "-"]
    result = subprocess.run(
        command, input="\n".join(lines), text=True, capture_output=True
    )
    failed = [lines[int(n) - 1] for n in re.findall(r":(\d+):1: error", result.stderr)]
    assert result.returncode == 0, failed or result.stderr


def test_constants(arch):
    rows = re.findall(r"\bCONSTANT\((\w+)[^,]*, (\w+)\)", TABLES)
    assert len(rows) == TABLES.count("CONSTANT(")
    claims = [f"{name} == {value}" for name, value in rows]
    # The kernel exports no socket types.
    sockets = [claim for claim in claims if claim.startswith("SOCK_")]
    compile_claims(arch, ["sys/socket.h"], sockets)
    compile_claims(arch, HEADERS, [claim for claim in claims if claim not in sockets])


def test_call_numbers_and_that_none_is_missing(arch):
    rows = dict(re.findall(r'\[(\d+)\] = \{\.name = "(\w+)"', CALLS))
    compile_claims(arch, HEADERS, [f"__NR_{rows[n]} == 4000 + {n}" for n in rows])
    with open(f"/usr/{arch}-linux-gnu/include/asm/unistd_o32.h") as header:
        numbers = re.findall(r"__NR_Linux \+ (\d+)", header.read())
    assert {n for n in numbers if int(n) <= max(map(int, rows))} == set(rows)


@pytest.mark.parametrize("layout", re.findall(r" \[LAYOUT_(\w+)\] =", TABLES))
def test_layout(arch, layout):
    name, prefix, renamed = STRUCTS[layout]
    text = re.search(rf"\[LAYOUT_{layout}\] =(.*?)\}}\}}\}}", TABLES, re.S)[1] + "}"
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
