"""`save` and --restore."""

import fcntl
import json
import os
import random
import re
import shutil
import socket
import subprocess

import chunks
import exact
import pytest
from conftest import BUILD, EVERY_FAMILY, ROOT
from test_board import BOARD, firmware  # noqa: F401
from transcript import answers, batch, numbers, stops

STATE = 3
GOLDEN = ROOT / "tests/golden/bare-1.qsave"
SAVE_HERE = batch("break here", "continue", "save s")


@pytest.fixture
def holder(guest, arch):
    return guest("save/holder.c", "-O0", "-static", arch=arch)


@pytest.fixture
def opener(guest):
    return guest("save/opener.c")


def events_in(path):
    return json.loads(path.read_text())["events"]


def frames_in(output):
    return re.findall(r"^#\d.*", output, re.M)


def hop_through(qsim, tmp_path, program, options, hops):
    """Runs a program once whole, and once with a new qsim after each of some system calls."""

    def shell(start, *commands, status=0):
        commands = batch("starti >> ../out", *commands)
        return qsim("--stats", "../stats", *commands, *start, cwd=work, status=status)

    def take_results():
        results = (tmp_path / "out").read_text(), events_in(tmp_path / "stats")
        (tmp_path / "out").unlink()
        shutil.rmtree(work)
        work.mkdir()
        return results

    work = tmp_path / "work"
    work.mkdir()
    first = *options, program
    shell(first, "continue")
    whole = take_results()

    calls = sorted(random.Random(1).sample(range(1, whole[1]["syscalls"]), hops))
    saves = [
        (f"tbreak at-event {n} syscalls", "continue", f"save ../{n}") for n in calls
    ]
    result = shell(first, *sum(saves, ()), "continue", status=None)
    assert take_results() == whole, "saving changes nothing"
    events = re.findall(r"Saved the state to \S+ at event (\d+)", result.stdout)
    assert len(events) + result.stderr.count("cannot be kept") == hops, result.stderr
    assert len(events) > hops / 2

    start = first
    for event in events:
        shell(start, f"goto {event}", f"save ../at{event}")
        start = *options[:2], "--restore", f"../at{event}"
    shell(start, "continue")
    assert take_results() == whole


HOPS = int(os.environ.get("QSIM_SAVE_HOPS", 6))
STATEFUL = [
    "linux/sockets",
    "linux/sharing",
    "linux/waiting",
    "linux/files",
    "linux/proc",
    "tasks/signals",
    "tasks/processes",
    "tasks/threads",
]


@pytest.mark.parametrize("source", STATEFUL)
def test_a_run_in_hops_is_the_whole_run(qsim, guest, tmp_path, source):
    turn = STATEFUL.index(source)
    arch = ("mipsel", "alpha", "mips64")[turn % 3]
    options = "--engine", "jit", "--cpus", 1 + turn % 2
    hop_through(qsim, tmp_path, guest(f"{source}.c", "-lm", arch=arch), options, HOPS)


@pytest.mark.on(*EVERY_FAMILY)
def test_everything_is_as_it_was(qsim, holder, tmp_path, arch, engine):
    whole = qsim("run", "--hermetic", "--stats", "whole", holder).stdout
    assert whole.startswith("45 ") and whole.endswith("\nok\n") and "line" not in whole
    look = "thread apply all backtrace", "print answer", "print depth", "print $events"
    commands = batch("break here if depth == 0", "continue", "save s", *look)
    before = qsim("--hermetic", *commands, holder).stdout
    after = qsim("--engine", engine, "--restore", "s", *batch(*look)).stdout
    assert before.endswith(after) and numbers(after)[:2] == [42, 0]
    assert after.count("here (") == 3 and "take_mutex" in after

    result = qsim("run", "--engine", engine, "--stats", "rest", "--restore", "s")
    assert (result.stdout, result.stderr) == (whole, "")
    assert events_in(tmp_path / "rest") == events_in(tmp_path / "whole")


@pytest.mark.parametrize("arch", ["mipsel"])
class TestRestoredRuns:
    def test_it_travels_back_to_where_it_was_restored(self, qsim, holder):
        ((event, *_),) = stops(qsim(*SAVE_HERE, holder).stdout)
        look = "print $events", "backtrace"
        commands = *look, "continue", "reverse-continue", "profile top", *look, "goto 5"
        result = qsim("--restore", "s", *batch(*commands), status=1)
        assert numbers(result.stdout) == [event, event]
        frames = frames_in(result.stdout)
        assert frames[: len(frames) // 2] * 2 == frames and "main" in frames[1]
        assert f"this run starts at event {event:,}" in result.stderr

    def test_its_profile_and_trace_are_of_the_rest(self, qsim, holder, tmp_path):
        ((event, *_),) = stops(qsim(*SAVE_HERE, holder).stdout)
        qsim("--restore", "s", "--profile", "p", "--trace", "t", "--stats", "stats")
        qsim("verify", "t")
        rest = events_in(tmp_path / "stats")["instructions"] - event
        report = exact.report(qsim, "p")
        costs = {each["name"]: each for each in report["procedures"]}
        assert report["events"]["instructions"] == rest
        assert sum(each["self"] for each in costs.values()) == rest
        assert (costs["main"]["calls"], costs["here"]["calls"]) == (0, 2)
        assert costs["main"]["inclusive"] > costs["printf"]["inclusive"] > 0

    def test_a_past_follows_its_log_and_then_runs_on(self, qsim, holder, tmp_path):
        whole = qsim("run", "--stats", "whole", holder).stdout
        commands = (
            "break here",
            "continue",
            "goto 3000",
            "save a",
            "goto end",
            "continue",
        )
        qsim(*batch(*commands), holder)
        assert "log " in qsim("info", "a").stdout
        commands = "goto 9000", "goto 6000", "save b", "set answer = 1"
        assert (
            "follows the log"
            in qsim("--restore", "a", *batch(*commands), status=1).stderr
        )
        for name in "ab":
            assert qsim("run", "--stats", "rest", "--restore", name).stdout == whole
            assert events_in(tmp_path / "rest") == events_in(tmp_path / "whole")

    def test_a_change_at_the_frontier_is_kept(self, qsim, holder):
        commands = "break here", "continue", "set answer = 7", "goto 3000", "save s"
        result = qsim(*batch(*commands, "set answer = 8", "save t"), holder, status=1)
        assert "a past that was changed cannot be saved" in result.stderr
        assert qsim("run", "--restore", "s").stdout.startswith("10 ")

    def test_a_replay_is_kept_to_its_end(self, qsim, guest, tmp_path, arch):
        qsim("run", "--trace", "t", "--stats", "whole", guest("save/holder.c"))
        qsim("replay", *batch("goto 9000", "goto 100", "save s"), "t")
        (tmp_path / "t").unlink()
        commands = batch("break printf", "continue", "print answer", "continue")
        result = qsim("--restore", "s", "--stats", "rest", *commands)
        assert answers(result.stdout) == ["45"] and "ok" not in result.stdout
        assert events_in(tmp_path / "rest") == events_in(tmp_path / "whole")


def test_files_are_opened_again_at_their_offsets(qsim, opener, tmp_path):
    (tmp_path / "in").write_text("abcdef")
    qsim(*SAVE_HERE, opener, "files")
    assert f"{tmp_path}/out, to read and write" in qsim("info", "s").stdout
    assert qsim("--restore", "s", *batch("stepi", "run")).stderr == ""
    assert (tmp_path / "out").read_text() == "abcdef"
    assert "out has changed since" in qsim("run", "--restore", "s").stderr

    for lock in fcntl.flock, fcntl.lockf:
        with open(tmp_path / "out", "r+") as out:
            lock(out, fcntl.LOCK_EX)
            assert "lock on" in qsim("run", "--restore", "s", status=125).stderr
    (tmp_path / "out").unlink()
    assert (
        f"cannot open {tmp_path}/out"
        in qsim("run", "--restore", "s", status=125).stderr
    )
    assert not (tmp_path / "out").exists()


def test_stdin_goes_on_if_it_is_the_same_file(qsim, opener, tmp_path):
    (tmp_path / "in").write_text("abcdef")
    qsim("--stdin", "in", *SAVE_HERE, opener, "stdin")
    assert qsim("run", "--stdin", "in", "--restore", "s").stdout == "def"
    result = qsim("run", "--restore", "s", input="xyz")
    assert result.stdout == "xyz" and "in, at byte 3" in result.stderr


@pytest.mark.parametrize("what", ["inotify", "fifo", "outside"])
def test_what_cannot_be_kept_is_refused(qsim, opener, tmp_path, what):
    (tmp_path / "s").write_text("earlier")
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = qsim(*SAVE_HERE, opener, what, server.getsockname()[1], status=1)
    assert re.search(f"{what}.*cannot be kept", result.stderr)
    assert (tmp_path / "s").read_text() == "earlier"
    assert not list(tmp_path.glob("*.partial"))


def test_inputs_are_spared_and_mistakes_explained(qsim, opener, tmp_path):
    (tmp_path / "in").write_text("abcdef")
    shutil.copy(opener, tmp_path / "prog")
    qsim(*SAVE_HERE, "./prog", "files")
    for name in "s", "in", "prog", "-":
        result = qsim("--restore", "s", *batch(f"save {name}"), status=1)
        assert re.search("name (another|a) file", result.stderr)
    assert (tmp_path / "in").read_text() == "abcdef"
    (tmp_path / "cut").write_bytes((tmp_path / "s").read_bytes()[:-32])
    for words, advice in [
        (("--restore", "s", "prog"), "leave out 'prog'"),
        (("--restore", "s", "--cpus", 2), "leave out --cpus"),
        (("--restore", "s", *batch("run x")), "keeps the arguments"),
        (("--restore", "cut"), "cut short"),
        (("--restore", ROOT / "tests/golden/labels-1.qprof"), "not a saved state"),
        (("./s",), "qsim --restore ./s"),
        (("replay", "s"), "qsim --restore s"),
    ]:
        result = qsim(*words, status=None)
        assert result.returncode and advice in result.stderr


def test_a_state_cannot_open_qsims_memory(qsim, opener, tmp_path):
    (tmp_path / "in").write_text("abcdef")
    qsim(*SAVE_HERE, opener, "files")
    parts = chunks.read(tmp_path / "s")
    old, new = (
        chunks.number(len(path)) + path.encode()
        for path in (f"{tmp_path}/in", "/proc/self/mem")
    )
    for part in parts:
        part.payload = part.payload.replace(old, new)
    chunks.write(tmp_path / "s", parts, STATE)
    assert "not permitted" in qsim("run", "--restore", "s", status=125).stderr


def test_the_golden_state_runs_on(qsim, engine):
    result = qsim("run", "--engine", engine, "--restore", GOLDEN, status=5)
    assert result.stdout == "child\nsocket\nmapping\ninux"
    assert "cannot open /tmp/qsim-bare again" in result.stderr
    result = qsim("--restore", GOLDEN, *batch("backtrace"))
    assert re.search(r"#\d .* in __start .*bare.c", result.stdout)


def test_no_forged_state_crashes_qsim(qsim, guest, tmp_path):
    """Only the kernel and the stacks are changed, so the guest stays the harmless one."""
    rng = random.Random(int(os.environ.get("QSIM_SAVE_SEED", 1)))
    qsim(*SAVE_HERE, guest("save/holder.c", "-O0", "-static", arch="mipsel"))
    parts = chunks.read(tmp_path / "s")
    kernel, stacks = (next(p for p in parts if p.type == t) for t in (b"LNUX", b"SSTK"))
    statuses = set()
    for _ in range(10 * HOPS):
        part = rng.choices((kernel, stacks), (9, 1))[0]
        whole, forged = part.payload, bytearray(part.payload)
        # Most of the zeros are the actions of signals.
        places = [i for i in range(len(whole)) if any(whole[max(i - 6, 0) : i + 6])]
        for at in rng.sample(places, rng.randint(1, 3)):
            big = chunks.number(rng.getrandbits(rng.choice((12, 31, 62, 64))))
            forged[at : at + 1] = rng.choice(
                (b"\0", b"\1", bytes([forged[at] ^ 1]), bytes([rng.randrange(16)]), big)
            )
        part.payload = bytes(forged)
        chunks.write(tmp_path / "s", parts, STATE)
        part.payload = whole
        options = "--engine", "interp", "--max-events", "1M", "--profile", "p"
        result = qsim(
            "run", *options, "--restore", "s", status=None, timeout=20, errors="replace"
        )
        assert (
            result.returncode >= 0
            and "Sanitizer" not in result.stderr
            and "runtime error" not in result.stderr
        ), result.stderr
        statuses.add(result.returncode)
    assert {0, 125} <= statuses


def test_gdb_debugs_a_restored_run(qsim, guest, tmp_path):
    program = guest("save/holder.c", "-O0", "-static", arch="mipsel")
    qsim(*SAVE_HERE, program)
    command = BUILD / "qsim", "--gdb", "0", "--restore", tmp_path / "s"
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            port = re.search(r":(\d+)", server.stderr.readline())[1]
            commands = (
                f"target remote 127.0.0.1:{port}",
                "print answer",
                "break finish",
                "continue",
                "print answer",
                "kill",
            )
            gdb = "gdb-multiarch", "-nx", *batch(*commands), program
            output = subprocess.check_output(gdb, text=True, timeout=60)
        finally:
            server.kill()
    assert answers(output) == ["42", "45"]


@pytest.mark.parametrize("back", [0, 700])
def test_a_board_goes_on(qsim, firmware, tmp_path, back):  # noqa: F811
    program = firmware("processor")
    whole = qsim("run", *BOARD, "--stats", "whole", program, status=42)
    middle = events_in(tmp_path / "whole")["instructions"] // 2
    commands = "starti > out", f"goto {middle}", f"goto -{back}", "save s"
    qsim(*BOARD, *batch(*commands), program)
    commands = "starti >> out", "stepi 1000", "goto start", "stepi", "save t"
    qsim("--restore", "s", *batch(*commands))
    rest = qsim("run", "--stats", "rest", "--restore", "t", status=42).stdout
    assert rest and (tmp_path / "out").read_text() + rest == whole.stdout
    assert events_in(tmp_path / "rest") == events_in(tmp_path / "whole")
