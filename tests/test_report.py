"""`qsim report` and `qsim list`, on guests whose counts are known by arithmetic."""

import json
import os
import random
import re
import subprocess
from collections import Counter

import exact
import pytest

import chunks
from conftest import ROOT

CALLS = "profile/calls.c"
LABELS = "profile/labels.s"
GOLDEN = ROOT / "tests/golden/labels-1.qprof"
PROFILE = 1  # the container's kind
ROUNDS = 5000  # of calls.c


@pytest.fixture
def profile(qsim):
    """Profiles a program into p.qprof, and gives the JSON report."""

    def run(program, *options):
        qsim("--profile", "p.qprof", *options, program)
        return exact.report(qsim, "p.qprof")

    return run


def commented_counts(source):
    """The count that each line of an assembly guest claims in its comment."""
    lines = (ROOT / "tests/guests" / source).read_text().splitlines()
    claims = (re.search(r"# (\d+)$", line) for line in lines)
    return {number: int(claim[1]) for number, claim in enumerate(claims, 1) if claim}


def graph(report):
    """Blocks and edges, with each address as an instruction's number in the guest."""
    first = int(report["instructions"][0]["address"], 16)

    def index(address):
        return (int(address, 16) - first) // 4

    blocks = [(index(b["address"]), b["length"], b["count"]) for b in report["blocks"]]
    edges = [
        (index(e["from"]), index(e["to"]), e["kind"], e["count"])
        for e in report["edges"]
    ]
    return blocks, edges


def check_labels_report(report):
    claimed = {line: n for line, n in commented_counts(LABELS).items() if n}
    assert {row["line"]: row["count"] for row in report["lines"]} == claimed
    assert [row["count"] for row in report["instructions"]] == list(claimed.values())
    kinds = "instructions", "loads", "stores", "branches", "calls", "syscalls"
    assert [report["events"][kind] for kind in kinds] == [165, 0, 0, 61, 10, 1]
    assert report["cpus"] == [{"cpu": 0, "instructions": 165}]
    assert [(i["name"], i["self"]) for i in report["images"]] == [("labels", 165)]
    assert [
        (p["name"], p["image"], p["self"], p["inclusive"]) for p in report["procedures"]
    ] == [("helper", "labels", 110, 110), ("__start", "labels", 55, 165)]
    assert exact.by_name(report)["helper"]["calls"] == 10
    assert [
        (a["caller"], a["callee"], a["calls"], a["inclusive"]) for a in report["arcs"]
    ] == [("__start", "helper", 10, 110)]
    mix = {row["mnemonic"]: row["count"] for row in report["mix"]}
    assert sum(mix.values()) == 165
    assert (mix["addiu"], mix["bnezl"], mix["jal"], mix["nop"]) == (60, 30, 10, 20)
    assert graph(report) == (
        [(0, 1, 1), (1, 2, 10), (3, 3, 10), (6, 2, 1), (8, 2, 1)]
        + [(11, 1, 10), (12, 2, 30), (14, 1, 20), (15, 2, 10)],
        [
            (0, 1, "next", 1),
            (1, 11, "call", 10),
            (3, 1, "jump", 9),
            (3, 6, "next", 1),
            (6, 8, "next", 1),
            (11, 12, "next", 10),
            (12, 14, "next", 20),
            (12, 15, "next", 10),
            (14, 12, "jump", 20),
            (15, 3, "return", 10),
        ],
    )


def test_every_number_of_a_small_program(profile, guest, arch, engine):
    check_labels_report(profile(guest(LABELS, arch=arch), "--engine", engine))


def test_a_profile_of_the_first_format_opens_whole(qsim):
    check_labels_report(exact.report(qsim, GOLDEN))
    assert re.search(r" 0 +\w+ +break", qsim("list", GOLDEN, "__start").stdout)
    assert "never ran" in qsim("list", GOLDEN, "idle", status=2).stderr


def test_a_slot_that_is_a_target_is_a_block(profile, guest):
    source = "profile/slot_target.s"
    report = profile(guest(source))
    counts = {row["line"]: row["count"] for row in report["lines"]}
    assert counts == commented_counts(source)
    assert graph(report) == (
        [(0, 3, 1), (3, 1, 4), (4, 1, 5), (5, 2, 4), (7, 2, 1)],
        [
            (0, 4, "jump", 1),
            (3, 4, "next", 4),
            (4, 5, "next", 4),
            (4, 7, "jump", 1),
            (5, 3, "jump", 4),
        ],
    )


def test_calls_and_totals_of_a_c_program(profile, guest):
    report = profile(guest(CALLS))
    named = exact.by_name(report)
    calls = [named[name]["calls"] for name in ("main", "twice", "leaf", "printf")]
    assert calls == [1, ROUNDS, 2 * ROUNDS, 1]
    assert named["twice"]["inclusive"] == named["twice"]["self"] + named["leaf"]["self"]
    assert (named["main"]["image"], named["printf"]["image"]) == ("calls", "libc.so.6")
    total = report["events"]["instructions"]
    assert sum(row["self"] for row in report["procedures"]) == total
    assert sum(row["count"] for row in report["instructions"]) == total
    assert sum(row["count"] * row["length"] for row in report["blocks"]) == total
    lines = [row["count"] for row in report["lines"] if row["procedure"] == "twice"]
    assert sum(lines) == named["twice"]["self"]


def test_flow_is_conserved_at_every_block_but_the_first_and_last(profile, guest):
    report = profile(guest(CALLS))
    entering = Counter(
        {(b["image"], b["address"]): b["count"] for b in report["blocks"]}
    )
    leaving = entering.copy()
    for edge in report["edges"]:
        entering[edge["to_image"], edge["to"]] -= edge["count"]
        leaving[edge["image"], edge["from"]] -= edge["count"]
    assert [n for n in entering.values() if n] == [1]
    assert [n for n in leaving.values() if n] == [1]


def test_equal_runs_give_equal_files(qsim, guest, tmp_path):
    qsim("--profile", "a", "--engine=unicorn", "--counters=quick", guest(CALLS))
    qsim("--profile", "b", "--engine=interp", "--counters=slow", guest(CALLS))
    qsim("--profile", "c", "--engine=jit", "--counters=quick", guest(CALLS))
    assert len({(tmp_path / name).read_bytes() for name in "abc"}) == 1


def test_the_text_report(qsim):
    rows = [line.split() for line in qsim("report", GOLDEN).stdout.splitlines()]
    for expected in (
        "165 instructions",
        "165 100.0% labels",
        "110 66.7% 66.7% 110 66.7% 10 helper labels",
        "30 18.2% labels.s:20 helper",
        "110 66.7% 10 to helper",
        "110 66.7% 10 from __start",
        "10 6.1% call",
        "30 18.2% branch bnezl",
    ):
        assert expected.split() in rows


def test_the_text_report_is_bounded_unless_asked(qsim, profile, guest):
    count = len(profile(guest(CALLS))["procedures"])
    for options, expected in ((), 20), (("--rows", "3"), 3), (("--rows=all",), count):
        text = qsim("report", "p.qprof", *options).stdout
        table = text.split("\nFlat profile")[1].split("\n\n")[0]
        assert len(table.splitlines()) == 2 + expected


def test_list_gives_source_and_assembly_of_the_hottest(qsim, profile, guest):
    profile(guest(LABELS))
    text = qsim("list", "p.qprof").stdout
    assert text.startswith("helper (labels): self 110 (66.7%)")
    assert re.search(r"\n +30 +21: +bnezl +\$a0, spin +# 30\n +30 +\w+ +bnezl", text)
    assert "<spin> taken 20 (66.7%)" in text and "spin:\n" in text
    assert "__start" not in text


def test_list_flags(qsim, profile, guest):
    profile(guest(LABELS))
    assembly = qsim("list", "p.qprof", "-asm", "-p", "__start").stdout
    assert "<helper>" in assembly and "# 10" not in assembly
    source = qsim("list", "p.qprof", "--source", "-allprocs").stdout
    assert "<helper>" not in source
    shown = {int(n): int(c) for c, n in re.findall(r"(\d+) +(\d+):", source)}
    expected = commented_counts(LABELS)
    assert shown == {line: n for line, n in expected.items() if line < 25}


def test_list_finds_clones_and_aliases(qsim, profile, guest):
    profile(guest(CALLS))
    assert qsim("list", "p.qprof", "cloned").stdout.startswith("cloned.")
    assert qsim("list", "p.qprof", "_IO_printf").stdout.startswith("printf (libc.so.6)")
    assert "-g" in qsim("list", "p.qprof", "-source", "printf").stdout.splitlines()[1]


@pytest.mark.parametrize(
    "name, words",
    [("twcie", "did you mean twice?"), ("never_called", "never ran"), ("zq", "report")],
)
def test_list_explains_a_name_that_it_cannot_show(qsim, profile, guest, name, words):
    profile(guest(CALLS))
    result = qsim("list", "p.qprof", name, status=2)
    assert words in result.stderr and not result.stdout


@pytest.fixture
def own_source(guest, tmp_path):
    """Builds src/own.c from these bytes."""

    def build(text):
        (tmp_path / "src").mkdir()
        (tmp_path / "src/own.c").write_bytes(text)
        return guest(tmp_path / "src/own.c")

    return build


def test_list_needs_neither_program_nor_source(qsim, profile, own_source, tmp_path):
    program = own_source(b"int x;\r\nint main(void) {\r\n\tx = 1;\r\n}")
    profile(program)
    program.unlink()
    (tmp_path / "src/own.c").rename(tmp_path / "own.c")
    moved = qsim("list", "p.qprof", "main", text=False).stdout
    assert b"3:         x = 1;\n" in moved and b"\r" not in moved

    (tmp_path / "own.c").unlink()
    os.mkfifo(tmp_path / "src/own.c")
    gone = qsim("list", "p.qprof", "main").stdout
    assert "own.c (cannot be read)" in gone and re.search(r"jr +\$?ra", gone)


def test_hostile_names_and_source_stay_text(qsim, profile, own_source, tmp_path):
    program = own_source(b"int main(void) { return 0; /* \x1b[2J \xff \xc2\x9b */ }\n")
    name = b'</script>"\\\x1b[2J\n\xff\xc3\xa9%s'
    hostile = tmp_path / "a\x1b[2Jb"
    rename = ["mipsel-linux-gnu-objcopy", b"--redefine-sym=main=" + name]
    subprocess.run([*rename, program, hostile], check=True)
    named = exact.by_name(profile(hostile))
    assert named[name.decode(errors="replace")]["image"] == hostile.name
    listing = qsim("list", "p.qprof", "-allprocs").stdout
    report = qsim("report", "p.qprof", "--rows=all").stdout
    for text in listing, report:
        assert '</script>"\\\\x1b[2J\\x0a\\xffé%s' in text
    assert r"/* \x1b[2J \xff \xc2\x9b */" in listing
    assert "\x1b" not in listing + report + qsim("info", "p.qprof").stdout


def test_a_profile_that_lacks_a_part_is_refused(qsim, tmp_path):
    parts = chunks.read(GOLDEN)
    for missing in parts:
        chunks.write(tmp_path / "p", [p for p in parts if p is not missing], PROFILE)
        assert "damaged: it lacks" in qsim("report", "p", status=2).stderr
    (tmp_path / "p").write_bytes(GOLDEN.read_bytes()[: parts[2].end])
    assert "cut short" in qsim("report", "p", status=2).stderr


def test_unknown_chunks_are_skipped(qsim, tmp_path):
    later = chunks.Chunk(b"NEW!", 0, b"from a later release")
    chunks.write(tmp_path / "p", [later, *chunks.read(GOLDEN)], PROFILE)
    assert qsim("report", "p").stdout == qsim("report", GOLDEN).stdout


@pytest.mark.parametrize("golden", [GOLDEN, GOLDEN.with_name("threads-1.qprof")])
def test_malformed_payloads_are_reported_or_refused(qsim, tmp_path, golden):
    chance = random.Random(1)
    statuses = Counter()
    for _ in range(120):
        parts = chunks.read(golden)
        victim = chance.choice(parts)
        at = chance.randrange(len(victim.payload))
        values = [0, 1, 4, chance.randrange(128), 2**32, 2**64 - 1]
        new = chance.choice([b""] + [chunks.number(value) for value in values])
        victim.payload = victim.payload[:at] + new + victim.payload[at + 1 :]
        chunks.write(tmp_path / "p", parts, PROFILE)
        result = qsim("report", "p", "--format=json", status=None)
        statuses[result.returncode] += 1
        if result.returncode == 0:
            assert "procedures" in json.loads(result.stdout)
            qsim("report", "p")
            qsim("list", "p", "-allprocs")
            qsim("report", "p", golden, "p", "--format=profile", "-o", "sum")
    assert statuses.keys() == {0, 2}
