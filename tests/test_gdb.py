"""`--gdb`, with the real gdb-multiarch at the other end."""

import contextlib
import re
import signal
import socket
import subprocess
import time

import pytest
from conftest import ALPHA, BUILD, EVERY_FAMILY, MIPS32, ROOT
from transcript import answers, numbers

OVERRUN = ROOT / "docs/examples/overrun.c"

pytestmark = pytest.mark.on(*EVERY_FAMILY)


@pytest.fixture
def serve(tmp_path):
    @contextlib.contextmanager
    def start(*args):
        *before, last = map(str, args)
        verb = [before.pop(0)] if before and before[0] in ("run", "replay") else []
        server = subprocess.Popen(
            [BUILD / "qsim", *verb, "--gdb", "0", *before, *last.split()],
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            yield server, int(
                re.search(r"127.0.0.1:(\d+)", server.stderr.readline())[1]
            )
            server.wait(60)
        finally:
            server.kill()
            server.communicate()

    return start


def gdb_command(port, commands, program=None):
    words = ["gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off"]
    for command in f"target remote 127.0.0.1:{port}", *commands:
        words += "-ex", command
    return words + ([str(program)] if program else [])


@pytest.fixture
def gdb(serve):
    """Gives all that gdb printed. It is not told of the program unless `program` is given."""

    def run(*args, commands, program=None, status=0):
        with serve(*args) as (server, port):
            output = subprocess.run(
                gdb_command(port, commands, program),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
            ).stdout
        assert server.returncode == status, output
        return output

    return run


@pytest.fixture
def overrun(guest, arch):
    return guest(OVERRUN, "-O0", "-static", arch=arch)


def test_a_crash_is_traced_back(gdb, overrun, engine):
    commands = "continue", "watch -l account.balance", "reverse-continue", "x/i $pc"
    more = "print name", "delete", "reverse-finish", "reverse-next", "reverse-step"
    output = gdb("--engine", engine, overrun, commands=commands + more)
    assert "SIGSEGV" in output and "Old value" in output
    assert re.search(r"^=> .*<set_name\+\d+>:\t(sb|stb|stq_u)\t", output, re.MULTILINE)
    assert "Bartholomew Roberts" in answers(output)[0]
    assert re.search(r'^\d+\t +puts\("Renaming', output, re.MULTILINE)


@pytest.mark.parametrize("replays", [False, True])
def test_steps_and_watchpoints_go_both_ways(qsim, gdb, overrun, replays):
    if replays:
        qsim("run", "--trace", "t", "--max-events", "100K", overrun, status=124)
    commands = "break interest", "continue", "delete", "next", "next", "watch sum"
    there = ["continue", "print sum", "x/i $pc - 4"] * 3
    back = "reverse-continue", "print sum", "delete", "rwatch savings", "continue"
    end = "delete", "reverse-continue", "monitor print $events"
    target = ("replay", "t") if replays else (overrun,)
    output = gdb(*target, commands=[*commands, *there, *back, *end], program=overrun)
    assert numbers(output) == [1, 3, 4, 3, 0]
    assert len(re.findall(r">:\t(sw|sd|stq)\t", output)) == 3
    assert "Value = 100" in output and "No more reverse-execution history" in output


@pytest.mark.on(MIPS32, ALPHA)
def test_a_crash_is_left_by_monitor_and_a_watchpoint_ends_a_reverse_step(gdb, overrun):
    back = "continue", "monitor goto 500", "maintenance flush register-cache"
    commands = *back, "tbreak overrun.c:31", "continue", "watch savings", "reverse-next"
    output = gdb(overrun, commands=[*commands, "x/i $pc"], program=overrun)
    assert "Old value = 109\nNew value = 100" in output
    assert re.search(r"^=> .*>:\t(sw|stq)\t", output, re.MULTILINE)


def test_registers_are_the_shells(gdb, overrun, arch):
    names = "pc", "sp", "a0", "ra"
    looks = [f"{who}print/x ${name}" for name in names for who in ("", "monitor ")]
    real = "$f10" if arch == "alpha" else "$f20"
    commands = "monitor break at-event 9000", "continue", *looks, "set $a1 = 77"
    change = "monitor print $a1", f"set {real} = 2.5", f"monitor print $d{real[2:]}"
    output = gdb(overrun, commands=commands + change)
    assert "Breakpoint 1, at event 9000" in output
    *found, changed, double = answers(output)
    assert found[::2] == found[1::2] and (changed, double) == ("77", "2.5")


def test_libraries_are_found_and_the_status_is_kept(gdb, guest, arch):
    program = guest("travel/effects.c", "-pie", "-fpie", arch=arch)
    commands = "set breakpoint pending on", "break fopen", "continue", "backtrace"
    more = "info sharedlibrary", "up", "print &line", "call (int)close(0)", "continue"
    output = gdb("run", program, commands=commands + more, status=1)
    assert re.search(r"#0 .* in fopen\S* \(\) from target:.*libc\.so", output)
    assert re.search(r"#1 .* in main \(\) at ", output)
    assert "exited with code 01" in output and "rchitecture" not in output


def test_threads_are_seen(gdb, guest, arch):
    crowd = guest("names/crowd.c", "-O0", "-static", arch=arch)
    commands = "break visit", "continue", "info threads", "print who"
    rest = ["continue", "print who"] * 5 + ["thread 1", "backtrace", "detach"]
    output = gdb("--cpus", 2, f"{crowd} threads", commands=[*commands, *rest])
    assert len(re.findall(r"^[* ] +\d +Thread \d+ .*processor", output, re.M)) == 3
    assert sorted(numbers(output)) == [10] * 3 + [11] * 3
    assert "pthread_clockjoin" in output.split("Switching to thread 1")[1]


@pytest.mark.on(MIPS32)
def test_stepi_leaves_a_delay_slot(gdb, guest, arch):
    loop = guest("shell/loop.s", arch=arch)
    looks = "monitor print $events", "print/x $pc", "monitor print/x $pc"
    for event in range(4, 9):
        commands = f"monitor break at-event {event}", "continue", "stepi", *looks
        events, pc, true_pc = numbers(gdb(loop, commands=commands, program=loop))
        assert event < events <= event + 2 and pc == true_pc


@pytest.mark.on(MIPS32)
def test_the_board_is_served(gdb, guest, arch):
    source = ROOT / "docs/examples/firmware.S"
    program = guest(source, "-Wl,-Ttext-segment=0x80100000", arch=arch)
    commands = (
        "stepi 20",
        "print/x $sr",
        "monitor print $events",
        "x/2i $pc",
        "continue",
    )
    output = gdb(
        "--machine", "malta", program, commands=commands, program=program, status=1
    )
    assert numbers(output)[1] >= 20 and "exited with code 01" in output
    assert numbers(output)[0] & 0x8001 == 0x8001  # the example has let the timer in


@pytest.mark.on(MIPS32)
@pytest.mark.parametrize("source", ["travel/effects.c", "trace/long.S"])
def test_ctrl_c_stops_a_busy_or_waiting_guest(serve, guest, source):
    program = guest(source, "-static", arch="mipsel")
    with serve("--engine", "interp", program) as (_, port):
        commands = "echo going\\n", "continue", "monitor print $events > 0"
        debugger = subprocess.Popen(
            gdb_command(port, commands, program),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        while debugger.stdout.readline() not in ("going\n", ""):
            continue
        time.sleep(1)
        debugger.send_signal(signal.SIGINT)
        output = debugger.communicate(timeout=60)[0]
    assert "SIGINT" in output and numbers(output) == [1]


@pytest.mark.on(MIPS32)
def test_bad_packets_get_errors_and_no_other_file(serve, guest):
    def ask(text):
        link.sendall(b"$%s#%02x" % (text, sum(text) % 256))
        reply = b""
        while not re.search(rb"#..$", reply):
            reply += link.recv(1 << 16)
        return re.search(rb"\$(.*)#", reply, re.DOTALL)[1]

    with serve(guest(OVERRUN, "-O0", "-static", arch="mipsel")) as (_, port):
        listening = open("/proc/net/tcp").read()
        assert f"0100007F:{port:04X}" in listening
        with socket.create_connection(("127.0.0.1", port)) as link:
            for packet in (
                b"m0,4",
                b"mzz",
                b"M400000,8:00",
                b"P99=00",
                b"Hg99",
                b"Z2,0,0",
            ):
                assert ask(packet) == b"E01"
            assert ask(b"x" * 100_000) == b""
            assert len(ask(b"m400000,ffffffffffffffff")) <= 1 << 14
            private = str(ROOT / "README.md").encode().hex().encode()
            assert ask(b"vFile:open:%s,0,0" % private).startswith(b"F-1")


@pytest.mark.on(MIPS32)
def test_a_port_in_use_is_named(qsim, guest):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        program = guest(OVERRUN, "-O0", "-static", arch="mipsel")
        assert "choose another" in qsim("--gdb", port, program, status=125).stderr
