"""What `qsim rewrite` refuses, where the counts go, and how they are read."""

import fcntl
import gzip
import os
import random
import shutil
import struct
import subprocess
import zlib

import pytest
from conftest import ROOT, qemu_command
from exact import instruction_counts, profile, report

BAD_INPUT = 2
RECORD = 65536
# Of small.S: li, five rounds of six with two more in `twice`, and the exit.
INSTRUCTIONS = 1 + 5 * (6 + 2) + 3


def run(folder, program="./small", **variables):
    command = [*qemu_command("mipsel"), program]
    environment = {**os.environ, **variables}
    options = {"cwd": folder, "env": environment, "text": True, "timeout": 60}
    return subprocess.run(command, capture_output=True, check=True, **options)


@pytest.fixture
def original(guest):
    return guest("rewrite/small.S")


@pytest.fixture
def small(qsim, original, tmp_path):
    qsim("rewrite", original, "-o", "small")
    run(tmp_path)
    return tmp_path / "small"


def total(qsim, *args):
    text = qsim("report", *args).stdout
    return int(text.split("Events\n")[1].split()[0].replace(",", ""))


def test_a_run_replaces_the_counts_of_the_last(qsim, small, tmp_path):
    run(tmp_path)
    assert total(qsim, "small.counts") == INSTRUCTIONS
    assert (tmp_path / "small.counts").stat().st_size == RECORD


def test_a_run_adds_to_those_of_one_that_is_still_running(qsim, small, tmp_path):
    with open(tmp_path / "small.counts") as running:
        fcntl.flock(running, fcntl.LOCK_SH)
        run(tmp_path)
    counts = report(qsim, "small.counts")
    assert counts["events"]["instructions"] == 2 * INSTRUCTIONS
    assert {row["name"]: row["calls"] for row in counts["procedures"]} == {
        "__start": 0,
        "twice": 10,
    }


def test_a_program_that_executes_itself_keeps_its_counts(qsim, guest):
    """In the simulator, since qemu-user leaves `execve` to the host."""
    qsim("rewrite", guest("rewrite/again.c"), "-o", "again")
    for _ in range(2):
        qsim("run", "./again", "b", "c")
    counts = report(qsim, "again.counts")
    assert counts["command"] == "again, started 3 times"
    assert [row["calls"] for row in counts["procedures"] if row["name"] == "main"] == [
        3
    ]


def test_runs_are_named_and_merged(qsim, small, tmp_path):
    (tmp_path / "small.counts").unlink()
    for name in "one", "two":
        run(tmp_path, QSIM_COUNTS=name, QSIM_COUNTS_NOT="other")
    assert sorted(os.listdir(tmp_path)) == ["one", "small", "two"]
    assert total(qsim, "one", "two") == 2 * INSTRUCTIONS
    (tmp_path / "both").write_bytes((tmp_path / "one").read_bytes() * 2)
    qsim("report", "one", "both", "--format", "profile", "-o", "all.qprof")
    assert total(qsim, "all.qprof") == 3 * INSTRUCTIONS
    assert "inclusive" in report(qsim, "all.qprof")["lacks"]


def test_counts_go_beside_the_program_or_else_to_the_current_folder(small, tmp_path):
    (tmp_path / "small.counts").unlink()
    (tmp_path / "elsewhere").mkdir()
    run(tmp_path / "elsewhere", small, QSIM_COUNTS="")
    (tmp_path / "small.counts").unlink()
    (tmp_path / "small.counts").mkdir()
    run(tmp_path / "elsewhere", small)
    assert os.listdir(tmp_path / "elsewhere") == ["small.counts"]


@pytest.mark.parametrize("path", ["no/such/folder", "/dev/null"])
def test_a_program_that_cannot_write_counts_says_so_and_runs(small, tmp_path, path):
    assert "this run is not counted" in run(tmp_path, QSIM_COUNTS=path).stderr


def test_other_files_are_not_overwritten(qsim, small, original, tmp_path):
    shutil.copy(original, tmp_path / "prog")
    assert "this run is not counted" in run(tmp_path, QSIM_COUNTS="prog").stderr
    assert (tmp_path / "prog").read_bytes() == original.read_bytes()
    qsim("report", "small.counts", "-o", "small", status=BAD_INPUT)
    assert total(qsim, "small.counts") == INSTRUCTIONS


def test_the_simulator_runs_a_rewritten_program_too(qsim, small, engine):
    qsim("run", "--engine", engine, "--env", "QSIM_COUNTS=simulated", "./small")
    assert total(qsim, "simulated") == INSTRUCTIONS


def test_the_program_is_found_or_named(qsim, small, original, tmp_path):
    (tmp_path / "board").mkdir()
    shutil.move(tmp_path / "small.counts", tmp_path / "board/run")
    assert total(qsim, "board/run") == INSTRUCTIONS
    shutil.move(small, tmp_path / "board/small")
    assert total(qsim, "board/run") == INSTRUCTIONS
    shutil.move(tmp_path / "board/small", tmp_path / "renamed")
    assert "--image" in qsim("report", "board/run", status=BAD_INPUT).stderr
    assert total(qsim, "board/run", "--image", "renamed") == INSTRUCTIONS
    assert "twice" in qsim("list", "board/run", "--image=renamed", "twice").stdout

    qsim("rewrite", original, "--counters", "slow", "-o", "small")
    for image, words in ("small", "did not make"), (
        original,
        "not a rewritten program",
    ):
        result = qsim("report", "board/run", "--image", image, status=BAD_INPUT)
        assert words in result.stderr


def test_records_of_another_program_are_left_out(qsim, small, original, tmp_path):
    qsim("rewrite", original, "--counters", "calls", "-o", "other")
    with open(tmp_path / "small.counts") as running:
        fcntl.flock(running, fcntl.LOCK_SH)
        run(tmp_path, "./other", QSIM_COUNTS="small.counts")
    assert "other programs" in qsim("report", "small.counts").stderr
    assert total(qsim, "small.counts") == INSTRUCTIONS
    assert total(qsim, "small.counts", "--image", "other") == 5  # calls


def test_reports_say_what_is_lacking(qsim, small, original, tmp_path):
    for command in "report", "list", "info":
        text = qsim(command, "small.counts").stdout
        assert "lacks" in text and "inclusive costs" in text
        assert text.count("inclusive") == 1
    counts = report(qsim, "small.counts")
    assert {row["inclusive"] for row in counts["procedures"] + counts["arcs"]} == {None}

    qsim("rewrite", original, "--counters", "calls", "-o", "small")
    run(tmp_path)
    counts = report(qsim, "small.counts")
    assert "instructions" in counts["lacks"] and not counts["instructions"]
    assert (counts["events"]["instructions"], counts["events"]["calls"]) == (None, 5)
    assert "self  " not in qsim("report", "small.counts").stdout
    assert "only calls" in qsim("list", "small.counts", status=BAD_INPUT).stderr


def test_counts_serve_as_weights_and_not_as_a_trace(qsim, small, original):
    simulated = profile(qsim, "--weights", "small.counts", original)
    assert instruction_counts(simulated) == instruction_counts(
        report(qsim, "small.counts")
    )
    qsim("rewrite", original, "--weights", "small.counts", "-o", "weighted")
    assert "not a trace" in qsim("dump", "small.counts", status=BAD_INPUT).stderr
    qsim("report", "small.counts", "--only", "twice", status=BAD_INPUT)


def test_golden_counts_open(qsim, tmp_path):
    for name in "small-1", "small-1.counts":
        packed = (ROOT / "tests/golden" / f"{name}.gz").read_bytes()
        (tmp_path / name).write_bytes(gzip.decompress(packed))
    counts = report(qsim, "small-1.counts")
    assert counts["events"]["instructions"] == INSTRUCTIONS
    assert [(arc["caller"], arc["callee"], arc["calls"]) for arc in counts["arcs"]] == [
        ("__start", "twice", 5)
    ]


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-DREADS"], "reads its own code"),
        (["-DWRITES"], "stores into its own code"),
        (["-DDSP"], "DSP"),
        (["-DGO"], "written in Go"),
        (["-DDIAMOND"], "load-linked"),
        (["-Wl,-N"], "writable"),
        (["-Wl,-Ttext-segment=0x10000"], "no room"),
    ],
)
def test_what_is_not_safe_is_refused(qsim, guest, tmp_path, flags, words):
    program = guest("rewrite/refused.S", *flags)
    assert words in qsim("rewrite", program, "-o", "out", status=BAD_INPUT).stderr
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("way", ["INDEXES", "SUMS", "COPIES"])
def test_unoptimised_c_that_reads_its_code_is_refused(qsim, guest, way):
    program = guest("rewrite/doubtful.c", "-O0", f"-D{way}")
    result = qsim("rewrite", program, "-o", "out", status=BAD_INPUT)
    assert "reads its own code" in result.stderr


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-DPOINTS", "-s"], "by its looks"),
        (["-DCHECKS"], "checksum"),
        (["-DCANCELS"], "no destructors"),
        (["-DCATCHES", "-fexceptions", "-fnon-call-exceptions"], "signal handlers"),
    ],
)
def test_what_may_not_work_gets_a_warning(qsim, guest, flags, words):
    program = guest("rewrite/doubtful.c", *flags)
    (line,) = qsim("rewrite", program, "-o", "out").stderr.splitlines()
    assert "warning" in line and words in line


def test_mistakes_on_the_command_line(qsim, small, original, tmp_path):
    shutil.copy(original, tmp_path / "prog")
    os.link(tmp_path / "prog", tmp_path / "alias")
    for args, words in [
        (["prog"], "-o prog.counted"),
        (["prog", "-o", "alias"], "will not write"),
        (["small", "-o", "again"], "rewritten already"),
        (["small.counts", "-o", "out"], "not an ELF file"),
        (["missing", "-o", "out"], "missing"),
        (["/usr/mipsel-linux-gnu/lib/libm.so.6", "-o", "out"], "library"),
        (["/usr/mipsel-linux-gnu/lib/libc.so.6", "-o", "out"], "library"),
        (["prog", "--counters", "fast", "-o", "out"], "quick, slow or calls"),
    ]:
        assert words in qsim("rewrite", *args, status=BAD_INPUT).stderr
    assert (tmp_path / "prog").read_bytes() == original.read_bytes()
    assert os.access(small, os.X_OK)


def mutated(dice, data, start, end):
    data = bytearray(data)
    for _ in range(dice.randint(1, 4)):
        data[dice.randrange(start, end)] = dice.choice((0, 255, dice.randrange(256)))
    return data


ROUNDS = 40 * int(os.environ.get("THOROUGH", 1))


def test_damaged_counts_and_plans_do_no_harm(qsim, small, tmp_path):
    dice = random.Random(1)
    program, counts = small.read_bytes(), (tmp_path / "small.counts").read_bytes()
    for size in 8, 4096, RECORD - 1:
        (tmp_path / "small.counts").write_bytes(counts[:size])
        assert "cut short" in qsim("report", "small.counts", status=BAD_INPUT).stderr

    (segments,) = struct.unpack_from("<H", program, 44)
    (plan_at,) = struct.unpack_from("<I", program, 52 + 32 * (segments - 1) + 4)
    statuses = set()
    for _ in range(ROUNDS):
        bad = mutated(dice, program, plan_at, len(program))
        small.write_bytes(bad)
        record = mutated(dice, counts, 4096, 4400)
        struct.pack_into("<I", record, 12, zlib.crc32(bad[plan_at:]))
        record[4064:4096] = bytes(32)  # no seals
        (tmp_path / "small.counts").write_bytes(record)
        result = qsim("report", "small.counts", status=None, errors="replace")
        statuses.add(result.returncode)
    assert statuses == {0, BAD_INPUT}


def test_damaged_programs_do_no_harm(qsim, guest, tmp_path):
    dice = random.Random(2)
    program = guest("rewrite/unwinding.cc", "-lstdc++", "-s").read_bytes()
    statuses = set()
    for turn in range(ROUNDS):
        end = 500 if turn % 2 else len(program)
        (tmp_path / "bad").write_bytes(mutated(dice, program, 0, end))
        result = qsim("rewrite", "bad", "-o", "out", status=None, errors="replace")
        statuses.add(result.returncode)
    assert statuses == {0, BAD_INPUT}


@pytest.mark.parametrize("form", "callgrind pprof folded gmon lcov dot html".split())
def test_exports_take_counts_and_say_what_they_lack(qsim, small, tmp_path, form):
    result = qsim("report", "small.counts", "--format", form, "-o", "out")
    assert "lacks inclusive costs" in result.stderr
    assert (tmp_path / "out").stat().st_size


def test_counts_do_not_differ_from_the_simulators_profile(qsim, small, original):
    profile(qsim, original)
    for pair in ("out.qprof", "small.counts"), ("small.counts", "out.qprof"):
        qsim("diff", *pair, "--fail-above", "0")
