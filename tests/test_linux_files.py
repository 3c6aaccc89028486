"""Pipes, sockets, shared memory, /proc and --strace: between guests, and with the host."""

import contextlib
import fcntl
import json
import mmap
import os
import re
import shutil
import socket
import subprocess
import time

import exact
import pytest
from conftest import ALPHA, BUILD, DEBIANS, EVERY_FAMILY, engines_of, qemu_command


def has_ipv6():
    """A guest has IPv6 only if the host's loopback does."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6) as probe:
        probe.bind(("::1", 0))
        return True
    return False


FAMILIES = [socket.AF_UNIX, socket.AF_INET] + [socket.AF_INET6] * has_ipv6()
ARGUMENTS = {
    "waiting": [],
    "sockets": [str(int(family)) for family in FAMILIES],
    "sharing": [],
    "proc": ["3"],
}
OPTIONS = ["--cpus", 3, "--env", "A=b"]


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("topic", ARGUMENTS)
def test_calls_do_what_linux_promises(qsim, guest, topic, arch, engine):
    program = guest(f"linux/{topic}.c", arch=arch)
    result = qsim("run", "--engine", engine, *OPTIONS, program, *ARGUMENTS[topic])
    assert (result.stdout, result.stderr) == ("ok\n", "")


@pytest.mark.on(*DEBIANS)
@pytest.mark.parametrize("topic", ["waiting", "sockets", "sharing"])
def test_the_same_checks_hold_under_qemu(guest, topic, arch, tmp_path):
    program = guest(f"linux/{topic}.c", arch=arch)
    command = [*qemu_command(arch), "-E", "QEMU=1", program, *ARGUMENTS[topic]]
    assert subprocess.check_output(command, cwd=tmp_path, timeout=60) == b"ok\n"


@pytest.mark.parametrize("topic", ARGUMENTS)
def test_every_engine_counts_the_same_and_the_run_replays(qsim, guest, topic, tmp_path):
    command = [*OPTIONS, guest(f"linux/{topic}.c", arch="mipsel"), *ARGUMENTS[topic]]
    events = []
    for number, engine in enumerate(engines_of("mipsel")):
        folder = tmp_path / str(number)
        folder.mkdir()
        outputs = ["--stats", "../stats", *["--trace", "../t.trc"] * (engine == "jit")]
        qsim("run", "--hermetic", "--engine", engine, *outputs, *command, cwd=folder)
        events.append(json.loads((tmp_path / "stats").read_text())["events"])
    assert events == events[:1] * len(events)
    qsim("verify", "t.trc")


@pytest.fixture
def outside(guest, tmp_path):
    """Starts tests/guests/linux/outside.c, which must end well and then replay."""

    @contextlib.contextmanager
    def start(*words, stdin=subprocess.DEVNULL):
        program = guest("linux/outside.c", arch="mips")
        trace = ["--trace", "t.trc", "--trace-content", "inputs"]
        command = ["timeout", "60", BUILD / "qsim", "run", *trace, program, *words]
        with subprocess.Popen(
            command, cwd=tmp_path, stdin=stdin, stdout=subprocess.PIPE, text=True
        ) as child:
            yield child.stdout.readline()
            assert (child.stdout.read(), child.wait()) == ("ok\n", 0)
        verify = [BUILD / "qsim", "verify", tmp_path / "t.trc"]
        subprocess.run(verify, check=True, capture_output=True)

    return start


def test_a_spinning_guest_and_the_host_see_each_others_stores(outside, tmp_path):
    (tmp_path / "f").write_text("--")
    with open(tmp_path / "f", "r+b") as file, mmap.mmap(file.fileno(), 2) as shared:
        with outside("spin"):
            shared[0] = ord("a")
            deadline = time.monotonic() + 30
            while shared[:] != b"ab" and time.monotonic() < deadline:
                time.sleep(0.001)
            assert shared[:] == b"ab"
            shared[0] = ord("c")


def test_a_guest_serves_and_calls_processes_outside(outside):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        with outside("relay", str(listener.getsockname()[1])) as port:
            with socket.create_connection(("127.0.0.1", int(port)), 60) as client:
                with listener.accept()[0] as server:
                    client.sendall(b"hello")
                    server.sendall(server.recv(5).upper())
                    assert client.recv(5) == b"HELLO"


@pytest.mark.parametrize(
    "name, family, kind",
    [
        ("udp", socket.AF_INET, socket.SOCK_DGRAM),
        ("datagrams", socket.AF_UNIX, socket.SOCK_DGRAM),
        ("packets", socket.AF_UNIX, socket.SOCK_SEQPACKET),
        ("stream", socket.AF_UNIX, socket.SOCK_STREAM),
    ],
)
def test_a_guest_converses_with_the_outside(
    outside, tmp_path, monkeypatch, name, family, kind
):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    is_ip, has_names = family == socket.AF_INET, kind == socket.SOCK_DGRAM
    with contextlib.ExitStack() as stack:
        server, client = (
            stack.enter_context(socket.socket(family, kind)) for _ in "ab"
        )
        server.settimeout(60)
        client.settimeout(60)
        server.bind(("127.0.0.1", 0) if is_ip else "host")
        client.bind(("127.0.0.1", 0) if is_ip else "")
        if not has_names:
            server.listen()
        with outside(name, str(server.getsockname()[1] if is_ip else 0)) as port:
            if has_names:
                text, sender = server.recvfrom(9)
                server.sendto(text.upper(), sender)
            else:
                peer = stack.enter_context(server.accept()[0])
                peer.send(peer.recv(9).upper())
            client.connect(("127.0.0.1", int(port)) if is_ip else "guest")
            client.send(b"hello")
            assert client.recv(9) == b"he"


@pytest.mark.parametrize("what", ["stdin", "fifo", "flock", "lockf"])
def test_a_wait_for_the_host_stalls_no_other_thread(outside, tmp_path, what):
    os.mkfifo(tmp_path / "fifo")
    reader, writer = os.pipe()
    with open(tmp_path / "f", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        fcntl.lockf(held, fcntl.LOCK_EX)
        with outside(what, stdin=reader) as line:
            assert line == "waiting\n" and os.get_blocking(reader)
            held.close()
            os.write(writer, b"go")
            if what == "fifo":
                (tmp_path / "fifo").write_text("go")
    os.close(reader)
    os.close(writer)


def test_a_waiting_call_keeps_its_file_when_the_descriptor_is_closed(qsim, guest):
    program = guest("linux/outside.c", arch="mips")
    assert qsim("run", program, "close").stdout == "ok\n"


@pytest.mark.on(*DEBIANS, ALPHA)
def test_libraries_at_one_address_are_counted_apart(qsim, guest, tmp_path, arch):
    library = guest("linux/outside.c", "-shared", "-fPIC", arch=arch)
    names = [str(shutil.copy(library, tmp_path / name)) for name in ("a.so", "b.so")]
    program = guest("linux/outside.c", arch=arch)
    result = qsim("run", "--profile", "p", program, "load", *names, names[0])
    assert len(set(result.stdout.split())) == 2  # one address, and "ok"
    report = exact.report(qsim, "p")
    calls = {
        os.path.basename(procedure["image"]): procedure["calls"]
        for procedure in report["procedures"]
        if procedure["name"] == "work"
    }
    assert calls == {"a.so": 1 + 3, "b.so": 2}


@pytest.mark.on(*EVERY_FAMILY)
def test_strace_names_the_calls_that_qemu_does(qsim, guest, arch, tmp_path):
    command = [guest("linux/act.c", arch=arch), "put", "a\nb", "cat", "none"]
    ours = qsim("run", "--strace", *command).stderr
    theirs = subprocess.run(
        [*qemu_command(arch), "-strace", *command], cwd=tmp_path, capture_output=True
    ).stderr.decode()
    # Loaders differ in what they find, so only the program's own calls are compared.
    ours = ours[
        ours.index('openat(AT_FDCWD, "a\\nb", O_WRONLY|O_APPEND|O_CREAT, 0666) = 3') :
    ]
    theirs = theirs[theirs.index('openat(AT_FDCWD,"a') :]
    assert re.findall(r"(\w+)\(", ours) == re.findall(r"(\w+)\(", theirs)
    assert '"none", O_RDONLY' in ours and "= -1 ENOENT (No such file" in ours
    assert ours.endswith("exit_group(0) = ?\n+++ exited with 0 +++\n")


def test_strace_shows_each_wait_once_and_changes_no_count(qsim, guest, tmp_path):
    def run(folder, *options):
        (tmp_path / folder).mkdir()
        program = guest("linux/waiting.c", arch="mipsel")
        result = qsim("run", "--count", *options, program, cwd=tmp_path / folder)
        return result.stderr

    plain, traced = run("a"), run("b", "--strace")
    assert traced.endswith(plain)
    assert (
        traced.count(" writev(") == traced.count("<... writev resumed>) = 300000") == 1
    )
    assert traced.count("<unfinished ...>") == traced.count(" resumed>")
    assert "[pid 1002] +++ killed by SIGPIPE +++" in traced
    assert "[pid 1000] --- SIGALRM" in traced and "= -1 EINTR" in traced


@pytest.mark.on(*EVERY_FAMILY)
def test_strace_spells_out_structs_and_shows_every_signal(qsim, guest, arch):
    lines = qsim(
        "run", "--strace", guest("linux/shown.c", arch=arch), status=143
    ).stderr
    expected = [
        "(SIGUSR1, {sa_handler=SIG_IGN, sa_mask=[SIGINT], sa_flags=SA_RESTART}, NULL",
        "kill(1000, SIGUSR1) = 0\n--- SIGUSR1 {si_code=0, si_pid=1000} ---\n",
        "{it_interval={tv_sec=1, tv_usec=2}, it_value={tv_sec=3, tv_usec=4}}",
        "RLIMIT_CORE, {rlim_cur=5, rlim_max=6}",
        'msg_iov=["hi"]',
        "[{fd=3, events=POLLIN, revents=0}, {fd=4, events=POLLIN, revents=POLLIN}]",
        "(5, [4], NULL, NULL",
        "(5, [{events=EPOLLIN, data=0x7}], 1, 0",
        'getsockname(3, {AF_UNIX, "s"}',
        "[pid 1001] --- SIGSEGV {si_code=1, si_addr=0x8} ---",
        "[killed by SIGSEGV]",
        "--- SIGCHLD",
        "kill(1000, SIGTERM) = ",
        "--- SIGTERM",
    ]
    assert [text for text in expected if text not in lines] == []


def test_a_trace_can_start_while_memory_is_shared(qsim, guest):
    program = guest("linux/sharing.c", arch="mipsel")
    qsim("run", "--trace", "t.trc", "--trace-from", "pread", program)
    qsim("verify", "t.trc")
