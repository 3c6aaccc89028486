"""The guest's world: system calls, paths, signals, and what makes runs repeat."""

import errno
import fcntl
import lzma
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import time

import pytest
from conftest import ALPHA, BUILD, DEBIANS, EVERY_FAMILY, debian_tree, engines_of, qemu

# The guest's numbers, from asm/errno.h and asm/signal.h for MIPS.
ENOSYS = 89
SIGUSR1 = 16


@pytest.fixture
def act(qsim, guest):
    """Runs tests/guests/linux/act.c."""

    def run(*words, options=(), flags=(), **more):
        return qsim("run", *options, guest("linux/act.c", *flags), *words, **more)

    return run


def failure(number):
    return f"errno {number}\n"


TOPICS = ["files", "folders", "memory", "process"]


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("topic", TOPICS)
def test_calls_do_what_linux_promises(qsim, guest, topic, arch, engine):
    result = qsim("run", "--engine", engine, guest(f"linux/{topic}.c", arch=arch))
    assert (result.stdout, result.stderr) == ("ok\n", "")


@pytest.mark.parametrize(
    "arch, topic",
    [(arch, topic) for (arch,) in DEBIANS for topic in TOPICS]
    # QEMU 7.2 for Alpha fails to grow a shared mapping with mremap.
    + [("alpha", topic) for topic in TOPICS if topic != "memory"],
)
def test_the_same_checks_hold_under_qemu(guest, topic, arch, tmp_path):
    program = guest(f"linux/{topic}.c", arch=arch)
    assert qemu(arch, program, cwd=tmp_path, stdin=subprocess.DEVNULL) == b"ok\n"


@pytest.mark.on(*DEBIANS, ALPHA)
@pytest.mark.parametrize("topic", TOPICS)
def test_the_input_log_holds_every_effect_of_the_calls(qsim, guest, topic, arch):
    qsim("run", "--trace", "t.trc", guest(f"linux/{topic}.c", arch=arch))
    qsim("verify", "t.trc")


@pytest.mark.on(*EVERY_FAMILY)
def test_terminal_modes_are_translated_both_ways(qsim, guest, arch):
    master, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (31, 97))
    result = qsim("run", guest("linux/terminal.c", arch=arch), stdin=terminal)
    assert result.stdout == "31x97 eof=4 echo=1 iexten=1 tostop=0\nok\n"
    *_, local, _, speed, characters = termios.tcgetattr(terminal)
    assert speed == termios.B115200
    changed = termios.ICANON | termios.IEXTEN | termios.TOSTOP
    assert local & changed == termios.TOSTOP and characters[termios.VMIN] == 7
    assert termios.tcgetwinsize(terminal) == (31, 300)
    os.close(master)
    os.close(terminal)


def world(qsim, program, *options):
    lines = qsim("run", *options, program).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines)


@pytest.mark.on(*EVERY_FAMILY)
def test_runs_repeat_on_every_engine_and_only_the_seed_changes_them(qsim, guest, arch):
    program = guest("linux/world.c", arch=arch)
    first, *others = (world(qsim, program, "--engine", e) for e in engines_of(arch))
    assert all(other == first for other in others)
    assert (first["cpus"], first["environment"]) == ("1", "")
    assert int(first["end"]) - int(first["start"]) == 86400
    other = world(qsim, program, "--seed", "9")
    changed = {key for key in first if first[key] != other[key]} - {"clock"}
    assert changed == {"getrandom", "urandom", "at_random"}


def test_the_stack_is_the_same_for_names_of_every_length(qsim, guest):
    program = guest("linux/world.c", arch="mipsel")
    names = ["n" * length for length in [*range(1, 18), 255]]
    (argv,) = {world(qsim, program, "--argv0", name)["argv"] for name in names}
    assert (int(argv, 16) - 4) % 16 == 0


def run_drift(program, folder, pieces, out, *options):
    """Runs a copy of the program from a folder of its own, with stdin in pieces."""
    (folder / "in").mkdir(parents=True)
    (folder / "beside").write_text("beside")
    copy = shutil.copy(program, folder)
    command = [BUILD / "qsim", "run", "--count", *options, copy]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder / "in", stdin=pipe, stdout=out, stderr=pipe, bufsize=0
    ) as child:
        for piece in pieces:
            child.stdin.write(piece)
            time.sleep(0.1 * (len(pieces) > 1))
        output, counts = child.communicate()
    assert child.returncode == 0
    return re.search(rb"[\d,]{5,}", counts)[0], output


@pytest.mark.parametrize("hermetic", [True, False])
def test_hermetic_hides_the_folder_and_the_kind_of_stdio(guest, tmp_path, hermetic):
    program = guest("linux/drift.c")
    options = ["--hermetic"] * hermetic
    whole, pieces = [b"0123456789abc"], [b"012", b"3456789a", b"bc"]
    master, terminal = pty.openpty()
    count, output = run_drift(program, tmp_path / "a", whole, subprocess.PIPE, *options)
    with open(tmp_path / "out", "wb") as file:
        to_file, _ = run_drift(program, tmp_path / "b/deeper", pieces, file, *options)
    to_terminal, _ = run_drift(program, tmp_path / "long", whole, terminal, *options)
    os.close(master)
    os.close(terminal)
    assert output.endswith(b"ok\n") and b"line" not in output
    assert len({count, to_file, to_terminal}) == (1 if hermetic else 3)
    if hermetic:
        assert output == (tmp_path / "out").read_bytes()
        assert b"read 0123456789\nread abc\n" in output and b"uid=1000" in output


@pytest.mark.parametrize(
    "words, named",
    [
        (["call", "4999"], "4999"),
        (["call", "4355"], "bpf"),
    ],
)
def test_a_missing_call_gives_enosys_and_one_warning(act, words, named):
    result = act(*words, *words)
    assert result.stdout == failure(ENOSYS) * 2
    (warning,) = result.stderr.splitlines()
    assert named in warning


@pytest.mark.parametrize(
    "words, host_signal",
    [
        (["raise", "6"], signal.SIGABRT),
        (["raise", SIGUSR1], signal.SIGUSR1),
        (["pipe", "closed"], signal.SIGPIPE),
        (["block", "15", "raise", "15", "block", "15"], signal.SIGTERM),
    ],
)
def test_a_signal_to_itself_kills_the_guest(act, words, host_signal):
    assert act(*words, "say", "alive", status=128 + host_signal).stdout == ""


def test_blocked_and_ignored_signals_do_not_kill(act):
    result = act("block", 15, "raise", 15, "ignore", 13, "pipe", "closed")
    assert result.stdout == failure(errno.EPIPE)


def test_the_guest_sees_no_process_of_the_host(act):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        expected = "" if other.pid == 1000 else failure(errno.ESRCH)
        assert act("probe", other.pid).stdout == expected


@pytest.mark.parametrize(
    "words, message",
    [
        (["handle", 11, "stack", 9 << 20], "handler cannot run"),
        (["call", 4029], "pause would wait forever"),
        (["pipe", "empty"], "read would wait forever"),
        (["stack", 9 << 20], "stack overflow"),
        (["stack", 200 << 20], "stack overflow"),
    ],
)
def test_a_guest_that_cannot_go_on_is_told_why(act, words, message):
    result = act(*words, status=None)
    assert result.returncode >= 125 and message in result.stderr


def test_nearly_8_mb_of_stack_can_be_used(act):
    assert act("stack", (8 << 20) - 50_000, "say", "done").stdout == "done\n"


def test_a_null_pointer_is_not_blamed_on_another_mistake(act):
    assert not re.search(r"overflow|\$gp|exit", act("store", 0, status=139).stderr)


def test_the_address_space_limit_holds(act):
    assert 40 <= int(act("limit", 64).stdout) < 56


def test_mappings_are_limited_as_on_linux(act):
    count, rest = act("split", 70_000).stdout.split("\n", 1)
    assert 65_500 < int(count) <= 65_530 and rest == failure(errno.ENOMEM) * 2


@pytest.mark.parametrize("ending, status", [([], 0), (["store", 0], 139)])
def test_a_shared_mapping_is_saved_however_the_run_ends(act, tmp_path, ending, status):
    (tmp_path / "f").write_text("1234567")
    act("share", "f", *ending, status=status)
    assert (tmp_path / "f").read_text() == "------7"


def test_the_guest_has_only_its_own_descriptors(act):
    result = act("descriptors", 64, options=["--trace", "t.trc"])
    assert result.stdout == "0\n1\n2\n"


@pytest.mark.parametrize(
    "path",
    [
        "/proc/self/mem",
        "/proc/self/fd/4",
        "/dev/fd/5",
        "/proc/self/root/etc",
        "via/mem",
    ],
)
def test_qsims_own_proc_is_out_of_reach(act, tmp_path, path):
    (tmp_path / "via").symlink_to("/proc/self")
    assert act("cat", path).stdout == failure(errno.ENOENT)


def test_proc_and_dev_name_the_guests_own_files(act, guest, tmp_path):
    (tmp_path / "input").write_text("from the file")
    words = ["cat", "/dev/stdin", "put", "/dev/stdout", "link", "/proc/self/exe"]
    result = act(*words, "link", "/dev/fd/0", options=["--stdin", "input"])
    program = guest("linux/act.c")
    assert result.stdout == f"from the file\nput{program}\n{tmp_path}/input\n"


def test_folders_are_listed_in_order_to_a_guest_with_32_bit_offsets(act, tmp_path):
    names = [f"{i * 7919 % 100:02}" for i in range(100)]
    for name in names:
        (tmp_path / name).touch()
    assert act("list", ".").stdout.split() == [".", "..", *sorted(names)]


@pytest.fixture
def sysroot(tmp_path):
    """Has a folder of the same name as the test's own, and the cross libraries."""
    root = tmp_path / "root"
    (root / tmp_path.relative_to("/")).mkdir(parents=True)
    (root / "lib/mipsel-linux-gnu").mkdir(parents=True)
    for name in "ld.so.1", "libc.so.6":
        shutil.copy(f"/usr/mipsel-linux-gnu/lib/{name}", root / "lib/mipsel-linux-gnu")
    (root / "lib/ld.so.1").symlink_to("/lib/mipsel-linux-gnu/ld.so.1")
    return root


def test_absolute_paths_are_tried_in_the_sysroot_first(act, sysroot, tmp_path):
    (tmp_path / "both").write_text("host")
    (tmp_path / "only").write_text("only")
    (sysroot / tmp_path.relative_to("/") / "both").write_text("sysroot")
    (sysroot / "up").symlink_to(f"../../..{tmp_path}/both")
    paths = [tmp_path / "both", tmp_path / "only", "both", "/up", "/etc/ld.so.cache"]
    result = act(*[word for p in paths for word in ("cat", p)], options=["-L", sysroot])
    assert result.stdout == "sysroot\nonly\nhost\nsysroot\n" + failure(errno.ENOENT)


def test_new_files_are_made_on_the_host(act, sysroot, tmp_path):
    act("put", tmp_path / "a", "cd", tmp_path, "put", "b", options=["-L", sysroot])
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text() == "put"
    assert not list((sysroot / tmp_path.relative_to("/")).iterdir())


def test_what_is_installed_takes_no_new_files(act, sysroot, tmp_path):
    inside = sysroot / tmp_path.relative_to("/")
    for folder in "lib/both/cache", "lib/own", "home":
        (tmp_path / folder).mkdir(parents=True)
    for folder in "lib/both", "lib/guests", "home":
        (inside / folder).mkdir(parents=True)
    (tmp_path / "lib/old").touch()
    refused = ["lib/new", "lib/both/new", "lib/both/cache/new", "lib/guests/new"]
    allowed = ["lib/old", "lib/own/new", "home/new", "lib/both/../../new"]
    paths = [tmp_path / name for name in refused + allowed] + [inside / "lib/new"]
    result = act(*[word for p in paths for word in ("put", p)], options=["-L", sysroot])
    assert result.stdout == failure(errno.EROFS) * len(refused)
    assert not any((tmp_path / name).exists() for name in refused)
    assert all(path.read_text() == "put" for path in paths[len(refused) :])


def test_the_guests_folder_is_not_qsims(act, tmp_path):
    (tmp_path / "in").mkdir()
    act("cd", "in", "put", "f", options=["--profile", "out.qprof"])
    assert (tmp_path / "in/f").exists() and (tmp_path / "out.qprof").exists()


def wait_until_blocked(child, pipe):
    """Until the pipe holds some bytes, and qsim sleeps in a call of the host."""
    for _ in range(6000):
        (held,) = struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
        with open(f"/proc/{child.pid}/stat") as status:
            if held and status.read().split()[2] == "S":
                return
        time.sleep(0.01)
    child.kill()
    raise TimeoutError


def test_ctrl_c_in_the_middle_of_a_write_loses_and_repeats_nothing(guest):
    program = guest("linux/flood.c")
    command = [BUILD / "qsim", "--batch", "-ex", "run", "-ex", "continue", program]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        wait_until_blocked(child, child.stderr)
        child.send_signal(signal.SIGINT)
        assert select.select([child.stdout], [], [], 60)[0], "the write went on waiting"
        output, flood = child.communicate()
    assert b"Interrupted" in output and b"status 0" in output
    assert flood == bytes(i % 251 for i in range(2_000_000))


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("seed", [1, 2])
def test_calls_with_random_arguments_are_survived_and_logged(qsim, guest, arch, seed):
    program = guest("linux/monkey.c", arch=arch)
    qsim("run", "--seed", seed, "--trace", "t.trc", program, status=42)
    qsim("verify", "t.trc")


SQL = b"""pragma journal_mode = wal; create table t(n, s);
with recursive c(n) as (select 1 union all select n + 1 from c where n < 300)
insert into t select n, hex(n * n) from c;
create index i on t(s); vacuum;
select count(*), avg(n), max(s) from t; pragma integrity_check;"""
LUA = b"""local f = io.open("f", "w+") f:write(("%.3f "):format(math.pi):rep(999))
f:seek("set", 6) print(f:read("n"), f:seek("end"), os.remove("f"), os.remove("f"))
print(os.date("!%F", 1e9), pcall(error, "caught"))"""


@pytest.mark.on(*DEBIANS)
@pytest.mark.parametrize(
    "command, data",
    [
        (["usr/bin/sqlite3", "db"], SQL),
        (["usr/bin/lua5.4", "-"], LUA),
        (["usr/bin/xz", "-1", "-T1", "-c"], SQL * 50),
        (["bin/bzip2", "-c"], SQL * 5),
    ],
    ids=["sqlite3", "lua", "xz", "bzip2"],
)
def test_debians_programs_print_what_they_do_under_qemu(
    qsim, tmp_path, arch, engine, command, data
):
    debian = debian_tree(arch)
    command = [debian / command[0], *command[1:]]
    (tmp_path / "qemu").mkdir()
    where = {"root": debian, "cwd": tmp_path / "qemu", "env": {"PATH": os.defpath}}
    expected = qemu(arch, *command, input=data, **where)
    result = qsim(
        "run", "--engine", engine, "-L", debian, *command, input=data, text=False
    )
    assert expected and (result.stdout, result.stderr) == (expected, b"")


def test_xz_ends_quietly_when_its_reader_has_gone(debian, tmp_path):
    """It has a handler for SIGPIPE."""
    (tmp_path / "f.xz").write_bytes(lzma.compress(bytes(1 << 20)))
    xz = [debian / "usr/bin/xz", "-dc", tmp_path / "f.xz"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BUILD / "qsim", "run", "-L", debian, *xz], **pipes) as run:
        assert run.stdout.read(1) == b"\0"
        run.stdout.close()
        assert (run.stderr.read(), run.wait(60)) == (b"", 128 + signal.SIGPIPE)
