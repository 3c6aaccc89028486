"""The tables of each ABI against the kernel's headers: the cross compiler checks each row."""

import functools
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
    linux/time_types.h linux/stat.h asm/socket.h asm/shmbuf.h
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
    "MSGHDR": ("msghdr", "msg_", {}),
    "CMSGHDR": ("cmsghdr", "cmsg_", {}),
    "SHMID": (
        "shmid64_ds",
        "shm_",
        {name: f"shm_perm.{name}" for name in "key uid gid cuid cgid mode".split()},
    ),
    "EPOLL_EVENT": ("epoll_event", "", {}),
    "SIGNALFD_SIGINFO": ("signalfd_siginfo", "ssi_", {}),
    "RUSAGE": ("rusage", "ru_utime.tv_", {"fraction": "ru_utime.tv_usec"}),
}
# Programs take flock from the C library, whose order Linux 6.1 departs from. The kernel
# does not export the two of messages.
OWN_HEADERS = {
    "FLOCK": "fcntl.h",
    "MSGHDR": "sys/socket.h",
    "CMSGHDR": "sys/socket.h",
    "EPOLL_EVENT": "linux/eventpoll.h",
    "SIGNALFD_SIGINFO": "linux/signalfd.h",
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
    own = OWN_HEADERS.get(layout)
    compile_claims(arch, ["stddef.h", own] if own else HEADERS, claims)


def test_the_layouts_that_every_abi_shares(arch):
    text = source("kinds/epoll.c", "kinds/signalfd.c")
    layouts = re.findall(r"struct layout (\w+)_layout = (.*?\})\}\};", text, re.S)
    assert len(layouts) == 2
    for name, fields in layouts:
        check_layout(arch, name.upper(), fields)


# The handlers use the host's values for these.
SAME = """
    AF_UNIX AF_INET AF_INET6 SCM_RIGHTS MSG_OOB MSG_PEEK MSG_CTRUNC MSG_TRUNC MSG_DONTWAIT
    MSG_WAITALL MSG_NOSIGNAL MSG_CMSG_CLOEXEC SHUT_RDWR IP_TOS IP_TTL IPV6_V6ONLY
    TCP_NODELAY TCP_KEEPIDLE EPOLLIN EPOLLOUT EPOLLHUP EPOLLRDHUP EPOLLET EPOLLONESHOT
    EPOLL_CTL_MOD EFD_SEMAPHORE TFD_TIMER_ABSTIME IN_DONT_FOLLOW IPC_CREAT IPC_EXCL
    IPC_RMID IPC_STAT SHM_RDONLY SHM_RND MREMAP_DONTUNMAP MFD_ALLOW_SEALING F_SEAL_WRITE
    LOCK_NB SPLICE_F_NONBLOCK
""".split()
SAME_HEADERS = """
    fcntl.h netinet/in.h netinet/tcp.h sys/epoll.h sys/eventfd.h sys/file.h sys/inotify.h
    sys/mman.h sys/shm.h sys/socket.h sys/timerfd.h
""".split()


@functools.cache
def values_of_same(compiler):
    lines = ["#define _GNU_SOURCE", *(f"#include <{name}>" for name in SAME_HEADERS)]
    lines += [
        "void f(void) {",
        *(f'asm("#is %0" :: "n"((int){n}));' for n in SAME),
        "}",
    ]
    command = [compiler, "-S", "-xc", "-o-", "-"]
    text = subprocess.check_output(command, input="\n".join(lines), text=True)
    return dict(zip(SAME, re.findall(r"#is [$#]?(-?\d+)", text), strict=True))


def test_the_constants_that_have_no_table(arch):
    assert values_of_same(tool(arch, "gcc")) == values_of_same("cc")
    tables = source(*abi_of(arch)[0])
    level = re.search(r"socket_level = (\w+)", tables)[1]
    compile_claims(arch, HEADERS, [f"SOL_SOCKET == {level}"])


def signals_source(arch):
    return source("alpha/signals.c" if arch in ALPHA else "mips/signals.c")


def members(text, name):
    """The numbers in the initializer of the variable `name`."""
    body = re.search(rf"\b{name} = \{{(.*?)\}};", text, re.S)[1]
    return dict(re.findall(r"\.(\w+) = (-?\d+)", body))


def test_signal_flags_and_numbers(arch):
    text = signals_source(arch)
    rows = re.findall(r"\bCONSTANT\((\w+), (\w+)\)", text)
    claims = [f"{name} == {value}" for name, value in rows]
    meanings = {
        "least_stack": "MINSIGSTKSZ",
        "timer_code": "SI_TIMER",
        "info_code": "offsetof(siginfo_t, si_code)",
    }
    for member, meaning in meanings.items():
        claims.append(f"{meaning} == " + re.search(rf"{member} = (-?\d+)", text)[1])
    prefix = "" if arch in ALPHA else "O32_" if arch in MIPS32 else "N64_"
    for name, number in re.findall(rf"\b{prefix}(\w*SIGRETURN) = (\d+)", text):
        claims.append(f"__NR_{name.lower()} == {number}")
    assert len(claims) > 10
    compile_claims(arch, [*HEADERS, "asm/siginfo.h"], claims)


def test_signal_frames(arch):
    """The frames themselves are private to the kernel, but their parts are not."""
    text = signals_source(arch)
    abi = "alpha" if arch in ALPHA else "o32" if arch in MIPS32 else "n64"
    context = members(text, f"{abi}_context")
    assert len(context) > 6
    claims = [f"offsetof(struct sigcontext, {m}) == {context[m]}" for m in context]
    compile_claims(arch, [*HEADERS, "asm/sigcontext.h"], claims)

    frame = members(text, f"{abi}_rich")
    claims = [f"{frame['info']} + sizeof(siginfo_t) == {frame['user_context']}"]
    for part, member in (
        ("stack", "stack"),
        ("context", "mcontext"),
        ("mask", "sigmask"),
    ):
        offset = f"offsetof(ucontext_t, uc_{member})"
        claims.append(f"{frame['user_context']} + {offset} == {frame[part]}")
    compile_claims(arch, ["stddef.h", "signal.h"], claims)
