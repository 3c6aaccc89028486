"""`qsim report` in other tools' formats, each read back by its own tool."""

import json
import os
import pty
import re
import shutil
import subprocess
from collections import Counter

import pytest

import chunks
from conftest import BUILD, EVERY_FAMILY, ROOT, qemu_command, tool
from exact import BARE, FIXED_ADDRESS, report
from nested import OUTER, SOURCE, SPIN, SPINS, START, TOTAL, claimed_counts, line_of

every_isa = pytest.mark.on(*EVERY_FAMILY)
BAD_INPUT = 2
PROFILE = 1  # the container's kind
GOLDEN = ROOT / "tests/golden/labels-1.qprof"
HOSTILE = '(7) a;b,"c"\\N&lt;</script>\nfn=x\x1b'
HARMLESS = HOSTILE.replace("\n", "\\x0a").replace("\x1b", "\\x1b")


class Tools:
    """Each method exports `source`, and gives what the format's reader makes of it."""

    def __init__(self, qsim, folder):
        self.qsim, self.folder, self.source = qsim, folder, "p.qprof"
        self.options, self.notes = (), ""

    def profile(self, *command):
        self.qsim("--profile", self.source, *command)

    def export(self, name, *options):
        options = ("--format", name, "-o", name, *self.options, *options)
        self.notes = self.qsim("report", self.source, *options).stderr
        return self.folder / name

    def run(self, *command, cwd=None):
        offline = {"GOPROXY": "off", "GOFLAGS": "", "HOME": str(self.folder)}
        options = {"env": {**os.environ, **offline}, "text": True, "timeout": 120}
        result = subprocess.run(
            command, cwd=cwd or self.folder, capture_output=True, **options
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def annotate(self, *flags):
        # It shortens the paths below its own folder, but not those of callees.
        empty = self.folder / "empty"
        empty.mkdir(exist_ok=True)
        command = ["callgrind_annotate", "--show-percs=no", "--threshold=100", *flags]
        return self.run(*command, self.export("callgrind"), cwd=empty)

    def callgrind(self, *flags):
        costs = Counter()
        table = self.annotate("--auto=no", *flags).split("file:function")[1]
        for cost, name in re.findall(
            r"^ *([\d,]+)  [^:]*:(.*?)(?: \[.*\])?$", table, re.M
        ):
            costs[name] += int(cost.replace(",", ""))
        return +costs

    def pprof(self, *flags):
        """Flat and cumulative costs."""
        command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *flags]
        text = self.run(*command, self.export("pprof"))
        rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", text, re.M)
        return {name: (int(flat), int(cum)) for flat, cum, name in rows}

    def gprof(self, program, arch="mipsel", *options):
        """Self costs and calls."""
        file = self.export("gmon", *options)
        text = self.run(tool(arch, "gprof"), "-b", program, file).split("Call graph")[0]
        row = r"^ *[\d.]+ +[\d.]+ +(\d+)\.00 +(?:(\d+) +[\d.]+ +[\d.]+ +)?(\S+)$"
        self.unit = re.search(r"counts as 1 (\w+)", text)[1]
        rows = re.findall(row, text, re.M)
        return {name: (int(cost), int(calls or 0)) for cost, calls, name in rows}

    def folded(self):
        rows = [
            row.rsplit(" ", 1) for row in self.export("folded").read_text().splitlines()
        ]
        assert len(dict(rows)) == len(rows)
        return {stack: int(cost) for stack, cost in rows}

    def genhtml(self):
        """How many of each thing were hit and found."""
        text = self.run(
            "genhtml", "--branch-coverage", "-o", "html", self.export("lcov")
        )
        rows = re.findall(r"(\w+)\.+: \S+ \((\d+) of (\d+)", text)
        return {kind: (int(hit), int(found)) for kind, hit, found in rows}

    def dot(self, *options):
        """The lines that are drawn in each node, and the edges between their first."""
        graph = json.loads(self.run("dot", "-Tjson", self.export("dot", *options)))

        def texts(item):
            return [op["text"] for op in item.get("_ldraw_", []) if op["op"] == "T"]

        nodes = [texts(node) for node in graph["objects"]]
        self.edges = graph.get("edges", [])
        edges = [
            (nodes[e["tail"]][0], nodes[e["head"]][0], *texts(e)) for e in self.edges
        ]
        return nodes, sorted(edges)


@pytest.fixture
def tools(qsim, tmp_path):
    return Tools(qsim, tmp_path)


@pytest.fixture
def nested(guest, tools):
    def run(arch="mipsel"):
        program = guest(SOURCE, arch=arch)
        tools.profile(program)
        return program

    return run


def start_of(arch):
    return "_start" if arch == "alpha" else "__start"


@every_isa
def test_callgrind_has_functions_lines_and_call_sites(tools, nested, arch):
    nested(arch)
    start = start_of(arch)
    assert tools.callgrind() == {start: START, "outer": OUTER, "spin": SPIN}
    inclusive = tools.callgrind("--inclusive=yes")
    assert inclusive == {start: TOTAL, "outer": OUTER + SPIN, "spin": SPIN}
    text = tools.annotate()
    assert f"{TOTAL:,}  PROGRAM TOTALS" in text
    assert re.search(rf"^{12 * SPINS:,} +LOOP\(\$11", text, re.M)
    assert (
        len(re.findall(rf"CALL\(spin\).*\n{SPIN // 2:,}  => .*:spin \(3x\)", text)) == 2
    )


@every_isa
def test_pprof_has_stacks_lines_and_calls(tools, nested, arch):
    nested(arch)
    assert tools.pprof() == {
        start_of(arch): (START, TOTAL),
        "outer": (OUTER, OUTER + SPIN),
        "spin": (SPIN, SPIN),
    }
    lines = tools.pprof("-lines")
    assert lines[f"spin {SOURCE}:{line_of('DOWN($11)')}"] == (6 * SPINS, 6 * SPINS)
    call = f"{start_of(arch)} {SOURCE}:{line_of('CALL(outer)')}"
    assert lines[call] == (6, 6 + OUTER + SPIN)
    calls = tools.pprof("-sample_index=entries")
    assert (calls["outer"][0], calls["spin"][0]) == (3, 6)


@every_isa
def test_gprof_adds_up_counts_beyond_16_bits(tools, nested, arch):
    assert tools.gprof(nested(arch), arch) == {
        start_of(arch): (START, 0),
        "outer": (OUTER, 3),
        "spin": (SPIN, 6),
    }


def test_gprof_takes_calls_beyond_32_bits_and_larger_units(
    qsim, tools, guest, tmp_path
):
    program = guest(SOURCE, "-DSPINS=1")
    tools.profile(program)
    path = tmp_path / "p.qprof"
    required = {chunk.type for chunk in chunks.read(GOLDEN)}
    for _ in range(10):  # without the threads, which would multiply
        kept = [chunk for chunk in chunks.read(path) if chunk.type in required]
        chunks.write(path, kept, PROFILE)
        qsim("report", *[path] * 10, "--format", "profile", "-o", "sum")
        (tmp_path / "sum").rename(path)
    rows = tools.gprof(program)
    assert tools.unit == "Kinstructions"
    assert (rows["outer"], rows["spin"]) == (
        (OUTER * 10**7, 3 * 10**10),
        (36 * 10**7, 6 * 10**10),
    )


@every_isa
def test_folded_stacks(tools, nested, arch):
    nested(arch)
    start = start_of(arch)
    assert tools.folded() == {
        start: START,
        f"{start};outer": OUTER,
        f"{start};outer;spin": SPIN,
    }


@every_isa
def test_genhtml_shows_lines_functions_and_branches(tools, nested, arch, tmp_path):
    nested(arch)
    assert tools.genhtml() == {
        "lines": (14, 16),
        "functions": (3, 4),
        "branches": (4, 6),
    }
    page = next((tmp_path / "html").rglob("nested.S.gcov.html")).read_text()
    shown = re.findall(r'"lineNum"> *(\d+) </span>.*"line(?:No)?Cov"> *(\d+) :', page)
    assert {int(line): int(count) for line, count in shown} == claimed_counts()
    ways = re.findall(r'title="Branch \d was (?:taken (\d+)|not executed)', page)
    assert ways == ["1", "2", "", "", "6", str(6 * SPINS - 6)]
    page = next((tmp_path / "html").rglob("nested.S.func.html")).read_text()
    calls = dict(re.findall(r'>(\w+)</a></td>\s*<td class="coverFn\w+">(\d+)', page))
    assert calls == {start_of(arch): "1", "outer": "3", "spin": "6", "idle": "0"}


def test_coverage_warns_when_the_program_was_rebuilt(tools, guest, tmp_path):
    shutil.copy(guest(SOURCE), tmp_path / "prog")
    tools.profile("./prog")
    shutil.copy(guest(SOURCE, "-DSPINS=1"), tmp_path / "prog")
    assert tools.genhtml()["functions"] == (3, 3)
    assert "coverage is too high" in tools.notes


@every_isa
def test_dot_draws_calls_and_control_flow(tools, nested, arch):
    nested(arch)
    nodes, edges = tools.dot()
    assert edges == [(start_of(arch), "outer", "3"), ("outer", "spin", "6")]
    outer = [
        "outer",
        "nested",
        f"self {OUTER} (0.0%)",
        f"inclusive {OUTER + SPIN:,} (100.0%)",
    ]
    assert [*outer, "calls 3"] in nodes
    assert tools.dot("--rows", "2")[1] == edges[:1] and "first 2 of 3" in tools.notes

    loop, once = f"count {6 * SPINS:,}", "count 6"
    assert tools.dot("--function", "spin")[1] == [
        (loop, loop, f"{6 * SPINS - 6:,}"),
        (loop, once, "6"),
        (once, loop, "6"),
        (once, "out", "6"),
        ("in", once, "6"),
    ]
    # One counter for the loop, and one for the way through.
    chosen = [edge["label"] for edge in tools.edges if edge.get("color") == "red"]
    assert sorted(chosen) == [f"{6 * SPINS - 6:,}", "6"]


def test_dot_draws_data_flow(qsim, tools, guest):
    qsim("--flow", "--profile", "p.qprof", guest("flow/known.c", "-static"))
    edges = tools.dot("--graph", "data", "--rows", "60")[1]
    assert ("overwrite", "consume", f"{2 * 10 * 4} bytes") in edges
    assert ("produce", "consume", f"{2 * (90 * 4 - 1)} bytes") in edges


def test_another_event_has_no_inclusive_costs(tools, nested):
    program = nested()
    tools.options = ("--event", "branches")
    branches = {"__start": 6, "outer": 9, "spin": 6 * SPINS + 6}
    assert tools.folded() == branches and "no calling contexts" in tools.notes
    assert tools.callgrind() == branches and "no inclusive costs" in tools.notes
    assert tools.pprof() == {name: (n, n) for name, n in branches.items()}
    assert {name: row[0] for name, row in tools.gprof(program).items()} == branches


def test_a_profile_from_before_contexts(tools):
    tools.source = GOLDEN
    assert tools.folded() == {"__start": 55, "helper": 110}
    assert tools.callgrind("--inclusive=yes") == {"__start": 165, "helper": 110}


@pytest.mark.parametrize("counters", ["quick", "calls"])
def test_counts_of_a_rewritten_program(qsim, tools, guest, counters):
    program = guest(SOURCE)
    qsim("rewrite", program, "--counters", counters, "-o", "new")
    tools.run(*qemu_command("mipsel"), "./new")
    tools.source = "new.counts"
    assert tools.dot()[1] == [("__start", "outer", "3"), ("outer", "spin", "6")]
    assert "lacks inclusive costs" in tools.notes
    assert tools.gprof(program)["spin"] == (SPIN if counters == "quick" else 0, 6)
    if counters == "quick":
        costs = {"__start": START, "outer": OUTER, "spin": SPIN}
        assert tools.folded() == tools.callgrind() == costs
        assert tools.genhtml()["lines"][0] == 14
    else:
        costs = {"outer": 3, "spin": 6}
        assert tools.folded() == costs
        assert "cfn=" in tools.export("callgrind").read_text()
        assert (
            "only calls"
            in qsim("report", "new.counts", "--format", "lcov", status=2).stderr
        )
    assert tools.pprof() == {name: (n, n) for name, n in costs.items()}


@pytest.mark.parametrize(
    "source", ["profile/calls.c", "flow/threads.c", "flow/known.c"]
)
def test_dynamic_programs_threads_and_processes(qsim, tools, guest, source):
    """The tools agree with the JSON, which other tests hold to arithmetic and QEMU."""
    program = guest(source)
    tools.profile("--cpus", 4, program)
    counts = report(qsim, "p.qprof")
    names = Counter(row["name"] for row in counts["procedures"])
    rows = [
        row for row in counts["procedures"] if names[row["name"]] == 1 and row["self"]
    ]
    total = counts["events"]["instructions"]
    flat, stacks = tools.callgrind(), tools.pprof()
    inclusive = tools.callgrind("--inclusive=yes")
    assert sum(flat.values()) == sum(tools.folded().values()) == total
    assert sum(cost for cost, _ in stacks.values()) == total
    assert len(stacks) >= sum(row["self"] > 0 for row in counts["procedures"])
    own = tools.gprof(program)
    for row in rows:
        name = row["name"]
        assert (flat[name], stacks[name]) == (
            row["self"],
            (row["self"], row["inclusive"]),
        )
        if row["image"] == program.name:
            assert inclusive[name] == row["inclusive"], name
    image = next(row for row in counts["images"] if row["name"] == program.name)
    assert sum(cost for cost, _ in own.values()) == image["self"]
    assert tools.genhtml()["functions"][0] > 2
    assert len(tools.dot("--rows", "20")[0]) == 20


def test_a_trimmed_tree_keeps_its_sums(qsim, tools, guest):
    program = guest("profile/paths.c", *BARE, *FIXED_ADDRESS)
    count = qsim("--count", "--profile", "p.qprof", program).stderr
    total = int(re.search(r"[\d,]+", count)[0].replace(",", ""))
    stacks = tools.folded()
    assert sum(stacks.values()) == total
    assert any(stack.endswith(";(elided)") for stack in stacks)
    rows = tools.pprof("-sample_index=entries")
    assert rows["left0"][0] == 2**18 and "(elided)" in rows


def test_names_and_paths_stay_text(tools, guest, tmp_path):
    source = tmp_path / 'a;"b" <i>.S'
    source.write_text(SOURCE.read_text())
    program = tmp_path / 'x\n"y";'
    rename = ("--redefine-sym", "spin=" + HOSTILE.replace("=", "-"))
    tools.run(tool("mipsel", "objcopy"), *rename, guest(source), program)
    name = HARMLESS.replace("=", "-")
    tools.profile(program)
    assert tools.callgrind()[name] == SPIN
    assert tools.pprof()[name] == (SPIN, SPIN)
    assert tools.folded()["__start;outer;" + name.replace(";", "\\x3b")] == SPIN
    assert ("outer", name, "6") in tools.dot()[1]
    assert tools.genhtml()["functions"] == (3, 4)
    page = next((tmp_path / "html").rglob("*.func.html")).read_text()
    assert "&lt;/script&gt;\\x0afn-x" in page and "</script>" not in page


@pytest.mark.parametrize("name", ["pprof", "gmon"])
def test_binary_formats_are_not_for_terminals(name):
    terminal, screen = pty.openpty()
    command = [BUILD / "qsim", "report", GOLDEN, "--format", name]
    result = subprocess.run(command, stdout=screen, stderr=subprocess.PIPE, text=True)
    os.close(screen)
    os.close(terminal)
    assert result.returncode == BAD_INPUT and "add -o FILE" in result.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("dot --function helpr", "did you mean helper"),
        ("dot --function idle", "never ran"),
        ("dot --graph data", "--flow"),
        ("gmon --object libc.so.6", "no image is named"),
        ("lcov --event loads", "goes with --format callgrind"),
        ("text --function helper", "goes with --format dot"),
    ],
)
def test_a_refusal_leaves_no_file(qsim, tmp_path, words, message):
    result = qsim(
        "report", GOLDEN, "--format", *words.split(), "-o", "out", status=BAD_INPUT
    )
    assert message in result.stderr and not list(tmp_path.iterdir())


def test_gmon_is_of_the_library_that_object_names(qsim, guest, tmp_path):
    """The library has `main`, which calls `outer`, `inner` and `use` in turn."""
    library = guest("values/handed_on.c", "-shared", "-fPIC")
    link = [tool("mipsel", "gcc"), "-o", tmp_path / "prog", library]
    subprocess.run(link, check=True)
    qsim("--profile", "p", "./prog")
    qsim("report", "p", "--format", "gmon", "--object", library.name, "-o", "out")
    command = [tool("mipsel", "gprof"), "-b", "-p", library, tmp_path / "out"]
    flat = subprocess.check_output(command, text=True)
    # `use` is a return and an addition in its delay slot.
    assert re.search(r" 2\.00 +1 +2\.00 +2\.00 +use$", flat, re.M)
