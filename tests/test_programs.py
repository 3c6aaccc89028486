"""Whole programs: the examples, Debian's own, the installed qsim, and the benchmark."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT
from exact import profile, report

sys.path.insert(0, str(ROOT))
from tests.bench.workloads import WORKLOADS  # noqa: E402

SUDOKU = BUILD / "examples/sudoku"
SHORT = {"sqlite3": 20, "lua": 1, "xz": 3000, "bzip2": 5000, "physics": 1}


def assert_every_way_agrees(qsim, tmp_path, *run):
    """Engines and placements give one profile, and the output is qemu-user's."""
    expected = subprocess.check_output(["qemu-mipsel", *run], stdin=subprocess.DEVNULL)
    ways = {
        "quick": [],
        "slow": ["--counters", "slow"],
        "weighted": ["--weights", "quick"],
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


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_engines_and_placements_agree_on_real_programs(
    qsim, debian, tmp_path, workload
):
    command = workload.prepare(debian, tmp_path, SHORT[workload.name])
    assert_every_way_agrees(qsim, tmp_path, "-L", debian, *command)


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


def test_calls_into_a_shared_library_are_counted_past_lazy_binding(qsim):
    guesses = int(qsim("run", SUDOKU).stdout.split()[-2])
    counts = profile(qsim, SUDOKU)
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


def test_the_installed_qsim_works_outside_the_checkout(tmp_path):
    install = ["make", "install", f"DESTDIR={tmp_path}/stage", "PREFIX=/opt/my tools"]
    subprocess.run(install, cwd=ROOT, check=True)
    shutil.copy(SUDOKU, tmp_path)
    script = "qsim --profile out.qprof ./sudoku && qsim report out.qprof"
    output = subprocess.check_output(
        ["/bin/sh", "-c", script],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}/stage/opt/my tools/bin"},
        text=True,
    )
    assert "solved" in output and "candidates" in output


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


def test_the_benchmark_fills_every_row(debian, tmp_path):
    options = f"--programs bzip2 --scale 0.002 --repeats 1 --folder {tmp_path}"
    output = subprocess.check_output(
        [sys.executable, "-m", "tests.bench", *options.split()], cwd=ROOT, text=True
    )
    rows = [line.split("|") for line in output.splitlines() if line.startswith("|")]
    assert all(re.search(r"\d", row[2]) for row in rows[2:])
    assert len(re.findall(r": (?:met|missed) \|", output)) == 7


def test_coroutines_are_counted_and_traced(qsim, guest, engine):
    program = guest("exact/coroutines.c")
    result = qsim("--engine", engine, "--profile", "p", "--trace", "t", program)
    assert result.stdout == f"{50 * 1 + 50 * 2}\n"
    qsim("verify", "t")
    counts = report(qsim, "p")
    calls = {row["name"]: row["calls"] for row in counts["procedures"]}
    assert (calls["give_way"], calls["swapcontext"]) == (100, 200)
    assert report(qsim, "t") == counts
