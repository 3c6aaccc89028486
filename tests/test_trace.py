"""The address stream: what is recorded, and what comes back. test_exact.py has more guests."""

import random
import shutil
import subprocess

import chunks
import pytest
from conftest import BUILD, MIPS, ROOT, symbols
from exact import assert_same_stream, report, traced_stream
from random_guest import random_guest
from stepping import lackey_stream, single_step
from transcript import batch

pytestmark = pytest.mark.on(*MIPS)

ADDRESSES = ("--trace-content", "addresses")
MAX_EVENTS_REACHED = 124


@pytest.fixture
def loop(guest, arch):
    return guest("exact/every_event.S", "-DROUNDS=50", arch=arch)


def info(qsim, path="out.trc"):
    lines = qsim("info", path).stdout.splitlines()
    return {line[:14].strip(): line[14:] for line in lines}


def amount(text):
    return int(text.split()[0].replace(",", ""))


def dump(qsim, *flags, path="out.trc", format="lackey"):
    return qsim("dump", path, "--format", format, *flags).stdout.splitlines()


def test_strided_loops_record_nothing_per_iteration(qsim, guest, engine, arch):
    found = []
    for rounds in 100, 5000:
        program = guest("trace/strides.S", f"-DROUNDS={rounds}", arch=arch)
        stream = traced_stream(qsim, "--engine", engine, program, status=0)
        assert_same_stream(stream, lackey_stream(single_step(program)))
        found.append(info(qsim))
    assert found[0]["values"] == found[1]["values"]
    assert amount(found[1]["values"]) <= 4  # the pointers that are loaded
    assert amount(found[1]["addresses"]) < amount(found[0]["addresses"]) + 50


def test_a_chased_pointer_is_recorded_once_per_iteration(qsim, guest):
    program = guest("trace/strides.S", "-DROUNDS=1000", "-DCHASE")
    qsim("run", "--trace", "out.trc", program)
    assert 999 <= amount(info(qsim)["values"]) <= 1005


def test_a_window_may_start_and_end_anywhere(qsim, guest, engine, arch):
    program = guest("exact/every_event.S", "-DROUNDS=50", arch=arch)
    steps = single_step(program)
    for start in range(100, 150):
        count = 1 + start * 7 % 41
        window = "--trace-from", start, "--trace-count", count
        stream = traced_stream(qsim, "--engine", engine, *ADDRESSES, *window, program)
        assert_same_stream(stream, lackey_stream(steps[start : start + count]))


@pytest.mark.on(("mipsel", "mips64"))
def test_a_dump_may_start_and_end_anywhere(qsim, loop):
    qsim("run", "--hermetic", "--trace", "out.trc", loop, status=None)
    steps = single_step(loop)
    for start in [*range(100, 170), len(steps) - 1, len(steps)]:
        count = start * 7 % 41
        stream = dump(qsim, "--from", start, "--count", count)
        assert stream == lackey_stream(steps[start : start + count])
    result = qsim("dump", "out.trc", "--from", len(steps) + 1, status=2)
    assert "give a smaller --from" in result.stderr


@pytest.mark.parametrize("seed", range(100, 104))
def test_new_plans_at_any_point_leave_the_stream_alone(
    qsim, guest, engine, seed, tmp_path
):
    source = tmp_path / "random.S"
    source.write_text(random_guest(seed))
    program = guest(source, f"-I{ROOT}/tests/guests/exact")
    steps, dice = single_step(program), random.Random(seed)
    stops = [(f"stepi {dice.randint(1, 30)}", "profile top") for _ in range(150)]
    commands = batch(*(command for stop in stops for command in stop), "continue")
    qsim("--engine", engine, "--hermetic", "--trace", "out.trc", *commands, program)
    assert_same_stream(dump(qsim), lackey_stream(steps))


def test_the_stream_follows_changes_from_the_shell(qsim, guest, engine):
    program = guest("trace/long.S")
    cells, start = symbols(program)["cells"], symbols(program)["round"]
    commands = batch(
        "stepi 16",
        "set $s0 = $s0 + 64",
        "stepi 1",
        "set $t0 = $t0 + 8",
        "stepi 2",
        "set $pc = $pc - 8",
        "stepi 1",
    )
    qsim("--engine", engine, "--trace", "out.trc", *commands, program)
    store = [f"I  {start + 4:08x},4", f" S {cells + 4 + 64 + 8:08x},4"]
    expected = [f"I  {start:08x},4", *store, f"I  {start + 8:08x},4", *store]
    assert dump(qsim, "--from", 16) == expected


def test_seeking_needs_no_earlier_stretch(qsim, guest, tmp_path):
    program, total = guest("trace/long.S"), 70_000_000
    run = "run", "--trace", "out.trc", *ADDRESSES, "--max-events", total, program
    qsim(*run, status=MAX_EVENTS_REACHED)
    stores = len(range(4, total, 13))
    totals = f"{total} instructions, {stores} data references"
    assert dump(qsim, format="none") == [totals]

    def expected(
        events, cells=symbols(program)["cells"], top=symbols(program)["round"]
    ):
        for round, index in (divmod(event - 3, 13) for event in events):
            yield f"2 {top + 4 * index:x}"
            if index == 1:
                yield f"1 {cells + 4 * (round % 1024):x}"

    trace = chunks.read(tmp_path / "out.trc")
    stretches = [chunk for chunk in trace if chunk.type == b"ADDR"]
    assert len(stretches) == amount(info(qsim)["stretches"]) > 2
    for start in (stretch.key - 20 for stretch in stretches[1:]):
        lines = dump(qsim, "--from", start, "--count", 40, format="din")
        assert lines == list(expected(range(start, start + 40)))

    whole = (tmp_path / "out.trc").read_bytes()
    stretches[0].payload = bytes(4)
    chunks.write(tmp_path / "out.trc", trace)
    lines = dump(qsim, "--from", total - 30, format="din")
    assert lines == list(expected(range(total - 30, total)))
    assert "damaged" in qsim("dump", "out.trc", status=2).stderr

    # A file that is cut short holds the stretches that are whole.
    (tmp_path / "out.trc").write_bytes(whole[: stretches[2].end - 1])
    end = stretches[2].key
    lines = dump(qsim, "--from", end - 30, format="din")
    assert lines == list(expected(range(end - 30, end)))
    assert "incomplete" in info(qsim)["end"]


def test_a_trace_reports_as_the_profile_does_without_its_files(
    qsim, guest, engine, arch, tmp_path
):
    """The second library takes the place of the first."""
    shutil.copy(guest("trace/reload.c", arch=arch), tmp_path)
    for step in 2, 5:
        library = guest("trace/reload.c", "-shared", f"-DSTEP={step}", arch=arch)
        shutil.copy(library, tmp_path / f"{step}.so")
    run = "run", "--engine", engine, "--profile", "out.qprof", "--trace"
    guest_command = "reload", "./2.so", "./5.so", "./2.so"
    qsim(*run, "all.trc", *guest_command, status=9)
    qsim(*run, "out.trc", *ADDRESSES, *guest_command, status=9)
    for name in "reload", "2.so", "5.so":
        (tmp_path / name).unlink()

    assert report(qsim, "out.trc") == report(qsim, "out.qprof")
    qsim("verify", "all.trc")
    text = qsim("dump", "out.trc").stdout
    assert text.count(" 2.so:work+0x0 ") == 2 and text.count(" 5.so:work+0x0 ") == 1


@pytest.mark.parametrize("words", [["1"], ["1", "2"]])
def test_a_crash_leaves_the_whole_stream(qsim, guest, engine, words, tmp_path):
    """By a load in a delay slot, and by a jump to nowhere."""
    source = tmp_path / "crash.s"
    source.write_text(
        ".set noreorder; .globl __start\n"
        "__start: lw $t0, ($sp); addiu $t0, -2; bnez $t0, 1f; nop\n"
        "b __start; lw $t0, ($zero)\n"
        "1: jr $zero; sw $t0, -4($sp)"
    )
    program = guest(source)
    qsim("run", "--engine", engine, "--trace", "out.trc", program, *words, status=139)
    kinds = "".join(line[0] for line in dump(qsim, format="din"))
    assert kinds == {1: "202222", 2: "20222221"}[len(words)]
    assert "signal 11" in info(qsim)["end"]
    qsim("verify", "out.trc")


@pytest.mark.on(("mipsel", "mips64"))
def test_text_has_events_symbols_and_references(qsim, loop):
    qsim("run", "--hermetic", "--trace", "out.trc", loop, status=None)
    steps, lines = single_step(loop), dump(qsim, format="text")
    assert len(lines) == len(steps)
    scale = symbols(loop)["scale"]
    for event, (step, line) in enumerate(zip(steps, lines)):
        number, pc, place, mnemonic, *rest = line.split()
        assert (int(number), int(pc, 16)) == (event, step.pc)
        if step.access != "-":
            kind = {"L": "load", "S": "store"}[step.access]
            assert rest[-2:] == [kind, f"0x{step.reference:08x}"]
        assert (rest[-1:] == ["failed"]) == (mnemonic == "sc" and step.access == "-")
        if step.pc == scale + 4:
            assert (place, mnemonic) == ("scale+0x4", "jr")
    assert any("failed" in line for line in lines)
    assert any("scale+0x4" in line for line in lines)


def test_a_closed_pipe_ends_a_dump_quietly(qsim, guest, tmp_path):
    run = "run", "--trace", "out.trc", "--max-events", "5M", guest("trace/long.S")
    qsim(*run, status=MAX_EVENTS_REACHED)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [BUILD / "qsim", "dump", tmp_path / "out.trc"]
    with subprocess.Popen(command, **pipes) as process:
        assert b"__start" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.on(("mipsel", "mips64"))
@pytest.mark.parametrize("name", [b"THED", b"CODE", b"ADDR", b"TEND"])
def test_forged_chunks_neither_crash_nor_hang(qsim, loop, name, tmp_path):
    qsim("run", "--trace", "out.trc", *ADDRESSES, loop, status=None)
    trace = chunks.read(tmp_path / "out.trc")
    (victim,) = (chunk for chunk in trace if chunk.type == name)
    good, dice = victim.payload, random.Random(name)
    refusals = 0
    for attempt in range(60):
        bad = bytearray(good[: dice.randrange(1, len(good))] if attempt < 6 else good)
        for place in dice.choices(range(len(bad)), k=2):
            bad[place] = dice.choice([0, 1, 0xFF, bad[place] ^ 1 << dice.randrange(8)])
        victim.payload = bytes(bad)
        chunks.write(tmp_path / "out.trc", trace)
        command = ["dump", "report", "info"][attempt % 3]
        result = qsim(command, "out.trc", status=None, errors="replace", timeout=30)
        assert result.returncode in (0, 2), result.stderr
        refusals += result.returncode == 2
    assert refusals


@pytest.mark.parametrize(
    "name, count, status", [("integers", 35317, 56), ("random", 21145, 0)]
)
def test_traces_of_the_first_release_still_serve(qsim, engine, name, count, status):
    """Never record these again: they stand for the files that users have."""
    path = ROOT / f"tests/golden/{name}-1.trc"
    assert len(dump(qsim, path=path, format="text")) == count
    assert report(qsim, path)["events"]["instructions"] == count
    verdict = qsim("verify", "--engine", engine, path).stdout
    assert "exactly as they re-execute" in verdict
    replay = qsim("replay", "--engine", engine, *batch("continue"), path)
    assert f"status {status} at event {count}" in replay.stdout


def test_the_golden_trace_of_several_processes_still_serves(qsim, engine):
    """Never record it again. guests/trace/family.s works out these counts."""
    path = ROOT / "tests/golden/family-2.trc"
    procedures = {
        "__start": 2 * 4,
        "prepare": 19,
        "start_thread": 5 + 2 * 2,
        "count_down": 300,
        "join_and_fork": 8 + 2 * 2,
        "parent": 17,
        "thread": 603,
        "child": 11,
        "second_program": 3,
        "handler": 3,
    }
    total = sum(procedures.values()) + 2
    threads = [
        (1000, 1000, 4 + 19 + 7 + 300 + 10 + 17 + 3 + 2),
        (1000, 1001, 2 + 603),
        (1002, 1002, 2 + 11),
        (1002, 1002, 4 + 3),
    ]
    qsim("replay", "--engine", engine, "--profile", "p", path)
    for found in report(qsim, path), report(qsim, "p"):
        own = [row for row in found["procedures"] if row["image"] == "family"]
        assert {row["name"]: row["self"] for row in own} == procedures
        assert [
            (t["pid"], t["tid"], t["instructions"]) for t in found["threads"]
        ] == threads

    kinds = [line.split()[0] for line in dump(qsim, path=path)]
    assert [kinds.count(kind) for kind in "ILS"] == [
        total,
        4 + 100 + 3 + 1,
        2 + 100 + 4 + 1,
    ]
    child = dump(qsim, "--process", 1002, path=path)
    shared = next(line for line in child if line.startswith(" S"))
    assert dump(qsim, "--thread", 1001, path=path).count(shared) == 100
    assert (
        "exactly as they re-execute" in qsim("verify", "--engine", engine, path).stdout
    )
    replay = qsim("replay", "--engine", engine, *batch("continue"), path)
    assert f"status {100 + 20 + 3 + 40} at event {total}" in replay.stdout
