"""The files that the command line names: trace windows, readers, and never losing one."""

import json
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BUILD, ROOT, symbols
from exact import report
from transcript import batch

LOOP_LENGTH = 3 + 100 * 8 + 3
FIRST_WORK = 3 + 2
READERS = ["dump", "verify", "info", "report", "list", "replay"]


@pytest.fixture
def loop(guest, tmp_path):
    shutil.copy(guest("cli/loop.s"), tmp_path / "loop")
    return "./loop"


@pytest.fixture
def recorded(qsim, loop):
    qsim("--trace", "t.trc", "--profile", "p.qprof", loop, status=7)


@pytest.fixture
def long_dump(qsim, guest, tmp_path):
    """A command with far more output than a pipe holds."""
    options = ["--trace", "t.trc", "--max-events", "30M"]
    qsim(*options, guest("cli/world.c"), "spin", status=124)
    return [BUILD / "qsim", "dump", tmp_path / "t.trc"]


def fetches(qsim, *options):
    lines = qsim("dump", "t.trc", "--format", "lackey", *options).stdout.splitlines()
    return [int(line[3:].split(",")[0], 16) for line in lines if line[0] == "I"]


def loop_stream(program):
    """The addresses that loop.s runs, from its listing."""
    start, work = symbols(program)["__start"], symbols(program)["work"]
    main = [start + 4 * i for i in range(10)]
    body = main[3:5] + [work + 4 * i for i in range(4)] + main[5:7]
    return main[:3] + body * 100 + main[7:]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_window_is_that_slice_of_the_run(qsim, loop, engine, tmp_path):
    stream = loop_stream(tmp_path / loop)
    choose = random.Random(1).randrange
    edges = [(0, 1), (4, 1), (LOOP_LENGTH - 1, 1), (800, 2**64 - 2)]
    for start, count in edges + [(choose(800), choose(1, 99)) for _ in range(6)]:
        window = ["--trace-from", start, "--trace-count", count]
        qsim("--engine", engine, "--trace", "t.trc", *window, loop, status=7)
        assert fetches(qsim) == stream[start:][:count]
        qsim("verify", "t.trc")


def test_a_window_keeps_the_runs_event_numbers(qsim, loop, tmp_path):
    qsim("--trace", "t.trc", "--trace-from", 100, loop, status=7)
    expected = loop_stream(tmp_path / loop)[203:210]
    assert fetches(qsim, "--from", 203, "--count=7") == expected


@pytest.mark.parametrize("name, start", [("work", FIRST_WORK), ("__start", 0)])
def test_a_window_opens_at_a_function(qsim, loop, engine, tmp_path, name, start):
    window = ["--trace", "t.trc", "--trace-from", name, "--trace-count", 20]
    qsim("--engine", engine, *window, "--profile", "p.qprof", loop, status=7)
    assert fetches(qsim) == loop_stream(tmp_path / loop)[start:][:20]
    assert report(qsim, "p.qprof")["events"]["instructions"] == LOOP_LENGTH


@pytest.mark.parametrize(
    "name, found", [("scale", "scale.constprop.0"), ("getrandom", "getrandom")]
)
def test_a_window_opens_at_a_clone_or_in_a_library(qsim, guest, engine, name, found):
    window = ["--trace", "t.trc", "--trace-from", name, "--trace-count", 1]
    qsim("--engine", engine, *window, guest("cli/world.c"), "scale,random")
    assert [p["name"] for p in report(qsim, "t.trc")["procedures"] if p["self"]] == [
        found
    ]


def test_a_window_leaves_the_shells_stops_alone(qsim, loop, tmp_path):
    window = ["--trace", "t.trc", "--trace-from", "work", "--trace-count", 3]
    script = ["break work", "run", "p $events", "continue", "p $events"]
    printed = qsim(*window, *batch(*script), loop).stdout
    assert f"$1 = {FIRST_WORK}\n" in printed and f"$2 = {FIRST_WORK + 8}\n" in printed
    assert fetches(qsim) == loop_stream(tmp_path / loop)[FIRST_WORK:][:3]


@pytest.mark.parametrize(
    "start, words",
    [
        (LOOP_LENGTH, f"the run ended at event {LOOP_LENGTH}, before --trace-from"),
        ("unused", "without entering 'unused'"),
        ("wrok", "no function 'wrok'; did you mean 'work'?"),
    ],
)
def test_a_window_that_never_opens_writes_nothing(qsim, loop, tmp_path, start, words):
    (tmp_path / "t.trc").write_text("earlier")
    before = contents(tmp_path)
    result = qsim("--trace", "t.trc", "--trace-from", start, loop, status=125)
    assert words in result.stderr
    assert contents(tmp_path) == before


def test_the_shell_may_restart_before_the_window_opens(qsim, loop):
    window = ["--trace", "t.trc", "--trace-from", 800]
    result = qsim(*window, "-ex", "stepi", "-ex", "run", "--batch", loop)
    assert "no trace was written" in result.stderr
    assert len(fetches(qsim)) == LOOP_LENGTH - 800


def test_a_function_in_no_library_is_reported_after_the_run(qsim, guest):
    options = ["--trace", "t.trc", "--trace-from", "getrandmo", "--profile", "p.qprof"]
    result = qsim(*options, guest("cli/world.c"), "ready", status=125)
    assert result.stdout == "ready\n"
    assert "did you mean 'getrandom'?" in result.stderr
    qsim("info", "p.qprof")


@pytest.mark.parametrize(
    "content, dump, replay", [("all", 0, 0), ("addresses", 0, 2), ("inputs", 2, 0)]
)
def test_any_trace_serves_as_a_profile(qsim, loop, content, dump, replay):
    options = ["--trace", "t.trc", "--trace-content", content, "--profile", "p.qprof"]
    qsim(*options, loop, status=7)
    assert report(qsim, "t.trc") == report(qsim, "p.qprof")
    assert (
        qsim("list", "t.trc", "work").stdout == qsim("list", "p.qprof", "work").stdout
    )
    qsim("dump", "t.trc", status=dump)
    qsim("replay", "t.trc", "--count", status=replay)


def test_a_replay_gives_results_without_the_program(qsim, recorded, engine, tmp_path):
    stream = loop_stream(tmp_path / "loop")
    (tmp_path / "loop").unlink()
    (tmp_path / "t.trc").rename(tmp_path / "whole.trc")
    replay = ["replay", "--engine", engine, "whole.trc"]
    result = qsim(*replay, "--profile", "again.qprof", "--stats", "-")
    assert json.loads(result.stdout)["events"]["instructions"] == LOOP_LENGTH
    assert report(qsim, "again.qprof") == report(qsim, "p.qprof")
    qsim(
        *replay, "--trace", "t.trc", "--trace-from", 50, "--max-events", 60, status=124
    )
    assert fetches(qsim) == stream[50:60]
    assert "$1 = 3\n" in qsim(*replay, input="stepi 3\nprint $events\n").stdout


def test_list_and_report_take_their_flags(qsim, recorded):
    def listed(*options):
        return qsim("list", "p.qprof", *options).stdout

    assert listed("work") == listed("-p", "work") != listed("__start")
    assert "%hi(cell)" in listed("--source", "__start")
    assert "%hi(cell)" not in listed("-asm", "__start")
    assert listed("work") in listed("--allprocs")
    assert "mean work" in qsim("list", "p.qprof", "wrok", status=2).stderr
    rows = [qsim("report", "p.qprof", "--rows", n).stdout for n in [1, "all"]]
    assert len(rows[0]) < len(rows[1])


@pytest.mark.parametrize("command", ["dump", "report", "list"])
def test_output_goes_to_a_file_or_stdout(qsim, recorded, tmp_path, command):
    printed = qsim(command, "t.trc").stdout
    assert qsim(command, "-o", "out", "t.trc").stdout == ""
    assert (tmp_path / "out").read_text() == printed != ""
    assert qsim(command, "t.trc", "-o", "-").stdout == printed


@pytest.mark.parametrize("name", ["t.trc", "p.qprof"])
def test_info_reads_both_kinds(qsim, recorded, tmp_path, name):
    text = qsim("info", name).stdout
    assert f" {(tmp_path / name).stat().st_size:,} bytes" in text
    assert "./loop" in text and str(LOOP_LENGTH) in text


@pytest.mark.parametrize("command", READERS)
def test_a_reader_refuses_what_is_no_trace(qsim, loop, command):
    assert "No such file" in qsim(command, "missing", status=2).stderr
    assert "is a program" in qsim(command, loop, status=2).stderr


def test_a_trace_or_profile_is_no_program(qsim, recorded):
    assert "try 'qsim replay t.trc'" in qsim("t.trc", status=126).stderr
    assert "try 'qsim report p.qprof'" in qsim("run", "p.qprof", status=126).stderr


@pytest.mark.parametrize("command", ["dump", "replay"])
def test_a_profile_is_no_trace(qsim, recorded, command):
    assert "is a profile, not a trace" in qsim(command, "p.qprof", status=2).stderr


@pytest.mark.parametrize("command", READERS)
def test_a_damaged_trace_is_refused(qsim, recorded, tmp_path, command):
    data = bytearray((tmp_path / "t.trc").read_bytes())
    for offset in range(40, len(data), 16):
        data[offset] ^= 1
    (tmp_path / "t.trc").write_bytes(data)
    result = qsim(command, "t.trc", status=1 if command == "verify" else 2)
    assert "t.trc is damaged" in result.stderr


def test_a_trace_that_was_cut_short_is_used_with_a_warning(qsim, recorded, tmp_path):
    whole = qsim("dump", "t.trc").stdout
    os.truncate(tmp_path / "t.trc", (tmp_path / "t.trc").stat().st_size - 1)
    result = qsim("dump", "t.trc")
    assert result.stdout == whole and "cut short" in result.stderr
    qsim("verify", "t.trc", status=1)


@pytest.mark.parametrize("option", ["--trace", "--profile", "--stats"])
@pytest.mark.parametrize("path", ["missing/out", "."])
def test_an_unwritable_output_is_refused_before_the_run(qsim, guest, option, path):
    result = qsim(option, path, guest("cli/world.c"), "ready", status=125)
    assert result.stdout == "" and f"cannot write {path}" in result.stderr


@pytest.mark.parametrize(
    "line, role",
    [
        ("--profile loop ./loop", "the program"),
        ("--trace link ./loop", "the program"),
        ("--stats in --stdin ./in ./loop", "the file of --stdin"),
        ("--stats in -x in ./loop", "the file of -x"),
        ("--profile p.qprof --weights p.qprof ./loop", "the file of --weights"),
        ("--trace new --profile ./new ./loop", "the file of --trace"),
        ("--profile - --stats /dev/stdout ./loop", "the file of --profile"),
        ("dump t.trc -o t.trc", "the file being read"),
        ("report p.qprof -o ./p.qprof", "the file being read"),
        ("replay t.trc --profile t.trc", "the file being read"),
        ("--trace dangling --profile new ./loop", "the file of --trace"),
        ("--profile alias ./loop 1 in", "an argument of the guest"),
        ("--profile alias ./loop --input=in", "an argument of the guest"),
        ("--stats alias --machine malta --initrd in ./loop", "the file of --initrd"),
        ("--stats map --machine malta --symbols map ./loop", "a file of --symbols"),
        ("report p.qprof --image in -o alias", "the file of --image"),
        ("diff p.qprof p.qprof --old-image in -o alias", "the file of --old-image"),
        ("diff p.qprof t.trc -o t.trc", "a file being read"),
        ("list p.qprof t.trc -o t.trc", "a file being read"),
        ("cache t.trc --profile t.trc", "the file being read"),
        ("cache t.trc --profile new -o dangling", "the file of --profile"),
        ("rewrite loop --weights p.qprof -o p.qprof", "the file of --weights"),
    ],
)
def test_an_output_never_replaces_an_input(qsim, recorded, tmp_path, line, role):
    (tmp_path / "link").symlink_to("loop")
    (tmp_path / "dangling").symlink_to("new")
    (tmp_path / "in").write_text("run\n")
    (tmp_path / "map").write_text("80100000 T start\n")
    os.link(tmp_path / "in", tmp_path / "alias")
    before = contents(tmp_path)
    result = qsim(*line.split(), status=125 if line[0] == "-" else 2)
    assert f"it is also {role}" in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "commands, role",
    [
        ("run < in > ./in", "the guest's input"),
        ("starti < in; profile save in", "the guest's input"),
        ("starti in; save ./in", "an argument of the guest"),
        ("starti >> in; trace start in", "the guest's output"),
        ("trace start in; profile save in", "the trace being recorded"),
        ("trace start in; run > in", "the trace being recorded"),
        ("trace start loop", "the program"),
    ],
)
def test_the_shell_spares_the_files_in_use(qsim, loop, tmp_path, commands, role):
    (tmp_path / "in").write_text("precious")
    before = contents(tmp_path)
    result = qsim(*batch(*commands.split("; ")), loop, status=1)
    assert f"it is also {role}" in result.stderr
    assert contents(tmp_path) == before


def test_an_output_never_replaces_the_state_being_restored(qsim, loop):
    qsim(*batch("save state"), loop)
    result = qsim("--restore", "state", "--trace", "./state", status=125)
    assert "it is also the file being read" in result.stderr


def test_only_a_rewritten_program_replaces_a_program(qsim, recorded, tmp_path):
    shutil.copy(tmp_path / "loop", tmp_path / "other")
    before = contents(tmp_path)
    for line, status in ("--profile other ./loop", 125), ("dump t.trc -o loop", 2):
        assert "a program or library" in qsim(*line.split(), status=status).stderr
    assert contents(tmp_path) == before
    qsim("rewrite", "loop", "-o", "other")


def test_a_listing_never_replaces_its_source(qsim, guest, tmp_path):
    source = shutil.copy(ROOT / "tests/guests/cli/loop.s", tmp_path)
    qsim("--profile", "p.qprof", guest(source), status=7)
    assert "a source file" in qsim("list", "p.qprof", "-o", "loop.s", status=2).stderr


def test_a_result_never_replaces_source_code(qsim, recorded, tmp_path):
    (tmp_path / "loop.c").write_text("int main;\n")
    before = contents(tmp_path)
    for args, status in [
        (["--profile", "loop.c", "./loop"], 125),
        (["--trace", "loop.c", "./loop"], 125),
        (["--stats", "loop.c", "./loop"], 125),
        ([*batch("save loop.c"), "./loop"], 1),
        (["cache", "t.trc", "--profile", "loop.c"], 2),
        (["rewrite", "loop", "-o", "loop.c"], 2),
    ]:
        assert "it is source code" in qsim(*args, status=status).stderr
    assert contents(tmp_path) == before


def test_a_result_may_be_named_like_source_code(qsim, recorded):
    for _ in range(2):
        qsim("--profile", "p.c", "--stats", "s.s", "./loop", status=7)
        qsim("rewrite", "loop", "-o", "loop.c")
        qsim("list", "p.c", "-o", "listing.s")
        qsim(*batch("save state.s", "run > printed.s"), "./loop")


def test_an_argument_may_name_an_earlier_result(qsim, loop):
    for _ in range(2):
        qsim("--profile", "1", "--stats", "2", loop, "1", "2", status=7)


def test_a_dump_is_not_appended_to_its_trace(recorded, tmp_path):
    with open(tmp_path / "t.trc", "a") as out:
        result = subprocess.run([BUILD / "qsim", "dump", out.name], stdout=out)
    assert result.returncode == 2


def test_an_output_never_replaces_stdin(qsim, loop, tmp_path):
    (tmp_path / "in").write_text("precious")
    with open(tmp_path / "in") as stdin:
        qsim("--stats", "in", loop, stdin=stdin, status=125)
    assert (tmp_path / "in").read_text() == "precious"


def test_outputs_may_share_a_device(qsim, loop):
    qsim("--trace", "/dev/null", "--profile", "/dev/null", loop, status=7)


@pytest.mark.parametrize(
    "line, status",
    [
        ("--trace t.trc --profile p.qprof --stats out missing", 127),
        ("--trace t.trc --profile p.qprof --weights out ./loop", 125),
        ("--trace t.trc --profile p.qprof -ex nonsense --batch ./loop", 1),
        ("list p.qprof nothing -o out", 2),
        ("dump p.qprof -o out", 2),
    ],
)
def test_a_failure_spares_earlier_files(qsim, recorded, tmp_path, line, status):
    (tmp_path / "out").write_text("earlier")
    before = contents(tmp_path)
    qsim(*line.split(), status=status)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "line, status",
    [
        ("dump t.trc -o out", 2),
        ("--stats out ./loop", 125),
        ("--profile out ./loop", 125),
    ],
)
def test_a_failed_write_is_reported(qsim, recorded, tmp_path, line, status):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "out").write_text("earlier")
    before = contents(tmp_path)
    result = qsim(*line.split(), preexec_fn=limit_files, status=status)
    assert "cannot write out: File too large" in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["dump", "report", "list"])
def test_a_full_disk_is_reported(qsim, recorded, command):
    result = qsim(command, "t.trc", "-o", "/dev/full", status=2)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("option", ["--trace", "--profile"])
def test_a_binary_file_has_stdout_to_itself(qsim, guest, tmp_path, option):
    result = qsim(option, "-", guest("cli/world.c"), "ready", text=False)
    assert result.stderr == b"ready\n"
    (tmp_path / "out").write_bytes(result.stdout)
    assert qsim("report", "out").stderr == ""


def test_a_binary_file_is_not_sent_to_a_terminal(qsim, loop):
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        result = qsim("--profile", os.ttyname(terminal), loop, status=125)
    assert "it is a terminal" in result.stderr


def test_a_binary_file_is_not_mixed_with_the_shells_output(qsim, loop):
    result = qsim("--trace", "-", "-ex", "run", "--batch", loop, status=125)
    assert "the shell prints on stdout" in result.stderr


def test_a_named_pipe_is_opened_once(qsim, loop, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as cat:
        qsim("--stats", "pipe", loop, status=7, timeout=30)
        assert json.load(cat.stdout)["events"]["instructions"] == LOOP_LENGTH


@pytest.mark.parametrize("command", ["dump", "report", "list", "info"])
def test_a_closed_pipe_ends_a_reader_quietly(recorded, tmp_path, command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as out:
        line = [BUILD / "qsim", command, tmp_path / "t.trc"]
        result = subprocess.run(line, stdout=out, stderr=subprocess.PIPE, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_dump_that_is_killed_leaves_nothing(long_dump, tmp_path):
    with subprocess.Popen([*long_dump, "-o", tmp_path / "out"]) as process:
        partial = tmp_path / "out.partial"
        while process.poll() is None and not has_bytes(partial):
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["t.trc"]


def has_bytes(path):
    try:
        return path.stat().st_size > 0
    except FileNotFoundError:
        return False
