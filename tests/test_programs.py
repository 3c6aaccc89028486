"""Whole programs: the examples, Debian's own, and the benchmark."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, MIPS, ROOT, TARGETS, qemu_command
from exact import profile, report

sys.path.insert(0, str(ROOT))
from tests.bench.platforms import PLATFORMS  # noqa: E402
from tests.bench.rows import GROUPS, ROWS  # noqa: E402
from tests.bench.workloads import PROGRAMS, WORKLOADS, Kind  # noqa: E402

SUDOKU = BUILD / "examples/sudoku"
SHORT = {"sqlite3": 20, "lua": 1, "xz": 3000, "bzip2": 5000, "physics": 1}


def assert_every_way_agrees(qsim, tmp_path, *run):
    """Engines and placements give one profile, and the output is qemu-user's."""
    expected = subprocess.check_output(["qemu-mipsel", *run], stdin=subprocess.DEVNULL)
    ways = {
        "quick": [],
        "slow": ["--counters", "slow"],
        "weighted": ["--weights", "quick"],
        "jit": ["--engine", "jit"],
        "interp": ["--engine", "interp"],
    }
    for name, options in ways.items():
        result = qsim("run", "--profile", name, *options, *run, text=False)
        assert result.stdout == expected, name
    quick = report(qsim, "quick")
    assert sum(row["self"] for row in quick["procedures"]) > 100_000
    for name in list(ways)[1:]:
        other = report(qsim, name)
        assert [key for key in quick if quick[key] != other[key]] == [], name


def test_engines_and_placements_agree_on_a_plain_gcc_program(qsim, tmp_path):
    assert_every_way_agrees(qsim, tmp_path, "-L", "/usr/mipsel-linux-gnu", SUDOKU)


@pytest.mark.parametrize("name", SHORT)
def test_engines_and_placements_agree_on_real_programs(qsim, debian, tmp_path, name):
    workload = next(workload for workload in WORKLOADS if workload.name == name)
    mipsel = next(platform for platform in PLATFORMS if platform.name == "mipsel")
    guest = workload.prepare(mipsel, tmp_path, SHORT[name])
    assert_every_way_agrees(qsim, tmp_path, "-L", guest.root, *guest.command)


def test_the_sudoku_example_solves_its_puzzle(qsim):
    *rows, last = qsim("run", SUDOKU).stdout.splitlines()
    board = [row.split() for row in rows]
    boxes = [
        [digit for row in board[top : top + 3] for digit in row[left : left + 3]]
        for top in (0, 3, 6)
        for left in (0, 3, 6)
    ]
    for group in *board, *zip(*board), *boxes:
        assert sorted(group) == list("123456789")
    puzzle = re.search(r'"([.\d]{81})"', (ROOT / "docs/examples/sudoku.c").read_text())
    assert re.fullmatch(puzzle[1], "".join(sum(board, [])))
    assert last.startswith("solved")


@pytest.mark.on(*MIPS)
def test_calls_into_a_shared_library_are_counted_past_lazy_binding(qsim, guest, arch):
    program = guest(ROOT / "docs/examples/sudoku.c", arch=arch)
    guesses = int(qsim("run", program).stdout.split()[-2])
    counts = profile(qsim, program)
    calls = {(arc["caller"], arc["callee"]): arc["calls"] for arc in counts["arcs"]}
    assert calls["main", "printf"] == 81 + 1
    assert calls["main", "solve"] == 1 and calls["solve", "solve"] == guesses


def test_the_assembly_example_finds_the_longest_chain(qsim, engine):
    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    result = qsim("run", "--engine", engine, BUILD / "examples/collatz")
    assert result.stdout == f"{max(range(1, 1000), key=steps)}\n"


@pytest.mark.parametrize("name", ["sudoku.c", "collatz.s"])
def test_an_examples_opening_comment_works(name, tmp_path):
    source = ROOT / "docs/examples" / name
    shutil.copy(source, tmp_path)
    commands = re.findall(r"^(?: \*|#) {5}(.*)", source.read_text(), re.MULTILINE)
    script = "\n".join([f"PATH='{BUILD}':$PATH", *commands])
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    assert commands[-1].split()[-1] in output


def test_qsim_replaces_no_library_function_by_accident():
    """All its symbols are exported, for the sake of those that Unicorn is meant to find."""

    def symbols(*args):
        table = subprocess.check_output(["nm", "--defined-only", *args], text=True)
        return set(re.findall(r"^\w+ [TW] (\w+)", table, re.MULTILINE))

    libraries = re.findall(r"=> (\S+)", subprocess.getoutput(f"ldd '{BUILD}/qsim'"))
    replaced = symbols(BUILD / "libqsim.a") & symbols("--dynamic", *libraries)
    assert replaced and all(
        re.search(r"_mips(el)?$", name) for name in replaced
    ), replaced


def benchmark(options, folder):
    """Each table's rows below its heading, as cells, by the table's title."""
    command = f"-m tests.bench --scale 0.002 --repeats 1 --folder {folder} {options}"
    output = subprocess.check_output([sys.executable, *command.split()], cwd=ROOT)
    return {
        title: [line[2:-2].split(" | ") for line in table.splitlines()[2:]]
        for title, table in re.findall(r"### (.*)\n\n((?:\|.*\n)+)", output.decode())
    }


def verdicts(table):
    return [cell for row in table for cell in row if cell.endswith(("met", "missed"))]


def test_the_benchmark_fills_every_row(debian, tmp_path):
    """The host's rows are left to the next test, since its bzip2 takes minutes to get."""
    groups = " ".join(group for group in GROUPS if group != "host")
    tables = benchmark(f"--archs mipsel --programs bzip2 --rows {groups}", tmp_path)
    assert all(re.search(r"\d", row[1]) for table in tables.values() for row in table)
    for engine, owner in ("unicorn", "unicorn"), ("jit", "mips"):
        rows = [r for r in ROWS if r.kind is Kind.INTEGER and owner in r.targets]
        assert len(verdicts(tables[f"MIPS32 on `{engine}`"])) == len(rows) > 5


@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda platform: platform.name)
def test_the_benchmark_runs_beside_the_host(platform, tmp_path):
    options = f"--archs {platform.name} --engines jit --programs physics hello"
    tables = benchmark(options, tmp_path)
    physics, hello = tables[f"{platform.title}: times"]
    assert len(physics) == 7 and all(physics) and all(hello[:3])
    assert len(verdicts(tables["Targets of `jit`"])) == 2


@pytest.mark.parametrize("arch", [platform.name for platform in PLATFORMS])
def test_the_tracing_peer_records_whole_addresses(arch, guest, tmp_path):
    program = guest(PROGRAMS / "hello.c", "-static", arch=arch)
    plugin = f"{BUILD}/tests/qemu/trace.so,out={tmp_path}/trace"
    subprocess.run([*qemu_command(arch), "-plugin", plugin, program], check=True)
    size = TARGETS[arch].word_bytes
    entry = program.read_bytes()[24:][:size]  # e_entry
    assert (tmp_path / "trace").read_bytes()[:size] == entry


def test_coroutines_are_counted_and_traced(qsim, guest, engine):
    program = guest("exact/coroutines.c")
    result = qsim("--engine", engine, "--profile", "p", "--trace", "t", program)
    assert result.stdout == f"{50 * 1 + 50 * 2}\n"
    qsim("verify", "t")
    counts = report(qsim, "p")
    calls = {row["name"]: row["calls"] for row in counts["procedures"]}
    assert (calls["give_way"], calls["swapcontext"]) == (100, 200)
    assert report(qsim, "t") == counts
