"""`qsim diff`, on builds whose differences are known by arithmetic."""

import json
import random
import re
import subprocess

import pytest

from conftest import EVERY_FAMILY, ROOT, qemu_command, tool
from nested import OUTER, SOURCE, SPIN, SPINS, START, TOTAL, line_of, spin

FAILED, BAD_INPUT = 1, 2
GOLDEN = ROOT / "tests/golden/labels-1.qprof"
MORE = 30600  # spins


def compare(qsim, *args, **options):
    return json.loads(qsim("diff", *args, "--format", "json", **options).stdout)


def rows(table, *keys):
    return [tuple(row[key] for key in keys) for row in table]


@pytest.fixture
def runs(qsim, guest):
    qsim("--profile", "old", "--trace", "old.trc", guest(SOURCE))
    qsim("--profile", "new", "--trace", "new.trc", guest(SOURCE, f"-DSPINS={MORE}"))
    for side in "old", "new":
        qsim("report", side, "--format", "json", "-o", side + ".json")


@pytest.fixture
def forge(tmp_path):
    """Writes a report with no more than the keys that scripts are promised."""

    def write(name, procedures, lines=None, **more):
        keys = "name", "image", "calls", "self", "inclusive"
        table = [
            dict(zip(keys, (name, "a", 1, n, n))) for name, n in procedures.items()
        ]
        lines = [
            {"file": "a.c", "line": line, "procedure": "f", "count": count}
            for line, count in (lines or {}).items()
        ]
        events = {"instructions": sum(procedures.values())}
        report = {"events": events, "procedures": table, "lines": lines, **more}
        (tmp_path / name).write_text(json.dumps(report))
        return name

    return write


@pytest.mark.on(*EVERY_FAMILY)
def test_another_build_shows_only_what_changed(qsim, guest, arch, tmp_path):
    """It has other addresses, names and lines, a clone, and one more line."""
    text = "\n" * 7 + SOURCE.read_text().replace("spin", "spin.constprop.0")
    text = text.replace("        DOWN($9)", "nop; nop; nop\n        DOWN($9)")
    (tmp_path / "second.S").write_text(text)
    qsim("--profile", "old", guest(SOURCE, arch=arch))
    qsim("--profile", "new", guest(tmp_path / "second.S", f"-DSPINS={MORE}", arch=arch))
    result = compare(qsim, "old", "new", "--function", "spin")
    assert result["total"] == {"old": TOTAL, "new": START + 9 + OUTER + spin(MORE)}
    assert rows([result["function"]], "old", "new", "estimate") == [
        (SPIN, spin(MORE), False)
    ]
    assert rows(result["procedures"], "image", "old", "new", "new_calls") == [
        ("second", SPIN, spin(MORE), 6),
        ("second", START, START + 9, 0),
    ]
    down = line_of("DOWN($11)")
    assert rows(result["lines"], "old_line", "new_line", "old", "new") == [
        (down + 1, down + 9, 12 * SPINS, 12 * MORE),
        (down, down + 8, 6 * SPINS, 6 * MORE),
        (None, line_of("DOWN($9)") + 7, 0, 9),
    ]


def test_every_kind_of_file_gives_the_same(qsim, runs, tmp_path):
    options = "--function", "outer"
    expected = compare(qsim, "old", "new", *options)
    assert rows([expected["function"]], "old", "new") == [
        (OUTER + SPIN, OUTER + spin(MORE))
    ]
    assert compare(qsim, "old.trc", "new.json", *options) == expected
    piped = (tmp_path / "old.json").read_text()
    assert compare(qsim, "-", "new.trc", *options, input=piped) == expected
    inside = compare(qsim, "old.trc", "new.trc", "--only", "spin")
    assert inside["total"] == {"old": SPIN, "new": spin(MORE)}


def test_the_text_and_the_gate(qsim, runs):
    result = qsim("diff", "old", "new", "--fail-above", "1.5%", status=FAILED)
    assert re.search(
        rf"\+10,800 +\+2.00% +{SPIN:,} +{spin(MORE):,} +6 +6 +spin", result.stdout
    )
    assert re.search(rf"\+3,600 .* nested.S:{line_of('DOWN($11)')} ", result.stdout)
    assert "regression" in result.stderr and "more than 1.5%" in result.stderr
    assert qsim("diff", "old", "new", "--fail-above", "2").stderr == ""
    qsim("diff", "old", "new")
    qsim("diff", "new", "old", "--fail-above", "0")
    assert "No procedure" in qsim("diff", "old", "old.json", "--fail-above", "0").stdout


def test_the_gate_is_exact_and_may_be_on_one_function(qsim, forge):
    unit = 10**16
    forge("old", {"f": 100 * unit, "g": 100 * unit})
    forge("equal", {"f": 102 * unit, "g": 90 * unit})
    forge("above", {"f": 102 * unit + 1, "g": 90 * unit})
    qsim("diff", "old", "above", "--fail-above", "0")
    qsim("diff", "old", "equal", "--fail-above", "2", "--function", "f")
    gate = "--fail-above", "2", "--function", "f"
    assert compare(qsim, "old", "above", *gate, status=FAILED)["failed"]
    qsim("diff", forge("none", {"f": 0}), "old", "--fail-above", "1000", status=FAILED)


@pytest.mark.parametrize("old", ["old", "old.json"])
def test_other_events(qsim, runs, old):
    result = compare(qsim, old, "new", "--event", "branches", "--function", "outer")
    assert result["total"] == {"old": 21 + 6 * SPINS, "new": 21 + 6 * MORE}
    assert rows(result["procedures"], "name", "old", "new") == [
        ("spin", 6 + 6 * SPINS, 6 + 6 * MORE)
    ]
    assert rows([result["function"]], "old", "estimate") == [(15 + 6 * SPINS, False)]
    assert rows(result["lines"], "new") == ([(6 * MORE,)] if old == "old" else [])
    qsim("diff", old, "new", "--event", "calls", "--fail-above", "0")


def test_a_shared_callee_makes_other_events_an_estimate(qsim, guest, tmp_path):
    (tmp_path / "shared.S").write_text(
        SOURCE.read_text().replace("        EXIT", "CALL(spin); EXIT")
    )
    qsim("--profile", "p", guest(tmp_path / "shared.S"))
    assert qsim("diff", "p", "p", "--function", "outer").stderr == ""
    result = qsim("diff", "p", "p", "--function", "outer", "--event", "branches")
    assert (
        "estimate" in result.stderr and f" {15 + 6 * SPINS:,}  outer" in result.stdout
    )


def test_a_clone_that_its_original_calls_counts_once(qsim, guest, runs):
    qsim("--profile", "split", guest(SOURCE, "-Dspin=outer.part.0"))
    qsim("report", "split", "--format", "json", "-o", "split.json")
    for new in "split", "split.json":
        result = compare(qsim, "old", new, "--function", "outer", "--fail-above", "0")
        assert result["function"]["new"] == OUTER + SPIN


def test_stripped_code_that_moved_is_one_row(qsim, guest, tmp_path):
    for side, flags in ("old", ()), ("new", (f"-DSPINS={MORE}", "-Wl,-Ttext=0x500000")):
        strip = [
            tool("mipsel", "strip"),
            "-o",
            tmp_path / "prog",
            guest(SOURCE, *flags),
        ]
        subprocess.run(strip, check=True)
        qsim("--profile", side, "./prog")
    (row,) = compare(qsim, "old", "new")["procedures"]
    assert (row["name"], row["new"] - row["old"]) == ("(unnamed)", spin(MORE) - SPIN)


def test_counts_of_rewritten_programs(qsim, guest, tmp_path):
    for side, flags in ("a", ()), ("b", (f"-DSPINS={MORE}",)):
        qsim("rewrite", guest(SOURCE, *flags), "-o", side)
        subprocess.run([*qemu_command("mipsel"), side], cwd=tmp_path, check=True)
        (tmp_path / side).rename(tmp_path / f"moved-{side}")
    files = "a.counts", "b.counts", "--old-image", "moved-a", "--image", "moved-b"
    result = compare(qsim, *files, "--function", "spin")
    assert (
        rows([result["function"], *result["procedures"]], "old", "new")
        == [(SPIN, spin(MORE))] * 2
    )
    qsim("report", "b.counts", "--image", "moved-b", "--format", "json", "-o", "b.json")
    for pair in files, ("b.json", "b.json"):
        refusal = qsim("diff", *pair, "--function", "outer", status=BAD_INPUT)
        assert "no inclusive costs" in refusal.stderr


def test_settings_that_differ_get_a_warning(qsim, guest, runs):
    qsim("--profile", "other", "--seed", "5", "--hermetic", guest(SOURCE, arch="mips"))
    for old in "old", "old.json", "old.trc":
        warnings = qsim("diff", old, "other", "--fail-above", "0").stderr
        assert re.findall(r"differ: (\w+) is '(\w+).*, and '(\w+)", warnings) == [
            ("hermetic", "no", "yes"),
            ("isa", "mips32el", "mips32eb"),
            ("seed", "0", "5"),
        ]


def test_another_input_or_limit_gets_a_warning(qsim, guest, tmp_path):
    for name, text in ("a", "one"), ("b", "one"), ("c", "two"):
        (tmp_path / name).write_text(text)
        qsim("--profile", f"{name}.qprof", "--stdin", name, guest(SOURCE))
    qsim(
        "--trace",
        "cut",
        "--stdin",
        "a",
        "--max-events",
        "1k",
        guest(SOURCE),
        status=124,
    )
    qsim("replay", "cut", "--profile", "again")
    qsim("replay", "cut", "--profile", "less", "--max-events", 9, status=124)

    def differences(*files):
        return re.findall(r"differ: (\S+)", qsim("diff", *files).stderr)

    assert differences("a.qprof", "b.qprof") == differences("cut", "again") == []
    assert differences("a.qprof", "c.qprof") == ["stdin"]
    assert differences("a.qprof", "cut") == differences("cut", "less") == ["max-events"]


def test_other_arguments_and_an_empty_side_get_a_warning(qsim, guest, runs, tmp_path):
    (tmp_path / "it's here").symlink_to(guest(SOURCE))
    qsim("--profile", "same", "./it's here")
    assert qsim("diff", "old.json", "same").stderr == ""
    qsim("--profile", "other", "./it's here", "-n", "5")
    warning = "arguments is not given in old.json, and '-n 5' in other"
    assert warning in qsim("diff", "old.json", "other").stderr
    qsim("--profile", "empty", "--only", "inlined", guest(SOURCE))
    assert "empty has no instructions" in qsim("diff", "old", "empty").stderr


@pytest.mark.parametrize("seed", range(10))
def test_lines_are_followed_through_edits(qsim, forge, seed):
    """Lines are added and removed, and one that is not next to those changes its cost."""
    rng = random.Random(seed)
    costs = iter(rng.sample(range(1, 10**6), 100))
    old, new, expected, shift = {}, {}, set(), rng.randrange(50)
    for step in range(40):
        line = 100 + 3 * step
        old[line] = next(costs)
        edit = rng.choice(["add", "remove", "change"]) if step % 5 == 2 else None
        if edit == "remove":
            expected.add((line, None))
            shift -= 1
            continue
        if edit == "add":
            new[line + shift - 1] = next(costs)
            expected.add((None, line + shift - 1))
            shift += 2
        new[line + shift] = old[line] * (9 if edit == "change" else 1)
        if edit == "change":
            expected.add((line, line + shift))
    result = compare(qsim, forge("old", {"f": 1}, old), forge("new", {"f": 1}, new))
    assert set(rows(result["lines"], "old_line", "new_line")) == expected


def test_a_name_that_is_not_utf8_matches_its_json(qsim, guest, tmp_path):
    rename = [tool("mipsel", "objcopy"), "--redefine-sym", b"outer=caf\xe9"]
    subprocess.run([*rename, guest(SOURCE), tmp_path / "latin"], check=True)
    qsim("--profile", "p", "./latin")
    qsim("report", "p", "--format", "json", "-o", "p.json")
    assert "caf\\ufffd" in (tmp_path / "p.json").read_text()
    assert compare(qsim, "p.json", "p")["procedures"] == []


def test_names_stay_text(qsim, forge):
    name = '"</script>\n\x1b[2J'
    files = forge("old", {name: 1}), forge("new", {name: 2})
    assert compare(qsim, *files)["procedures"][0]["name"] == name
    assert '"</script>\\x0a\\x1b[2J' in qsim("diff", *files).stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("good", "only one file"),
        ("good good good", "too many"),
        ("good absent", "absent"),
        ("good good --function solv", "did you mean solve"),
        (
            f"good {GOLDEN} --function solve",
            "labels-1.qprof: no procedure is named solve",
        ),
        (f"{GOLDEN} {GOLDEN} --function idle", "never ran"),
        ("good good --event loads", "no count of loads"),
        ("good good --event bogus", "not one of"),
        ("good good --fail-above -1", "not a percentage"),
        ("good good --fail-above nan", "not a percentage"),
        ("good good --only solve", "name a trace"),
        (f"{GOLDEN} good -o good", "will not write"),
    ],
)
def test_bad_usage(qsim, forge, words, message):
    forge("good", {"solve": 1})
    assert message in qsim("diff", *words.split(), status=BAD_INPUT).stderr


def test_a_bad_file_is_no_regression(qsim, forge, tmp_path):
    row = {"name": "f", "image": "a"}
    forge("negative", {"f": -1})
    forge("huge", {"f": 2**64})
    forge("loop", {"f": 1}, contexts=[{**row, "parent": 0}])
    forge("stranger", {"f": 1}, arcs=[{"caller": "g"}])
    forge("scalars", {"f": 1}, settings=[1])
    golden = GOLDEN.read_bytes()
    contents = [b"", b"{", b"{}", b"[" * 10**5, golden[:99] + b"??" + golden[101:]]
    for i, content in enumerate(contents):
        (tmp_path / str(i)).write_bytes(content)
    for path in tmp_path.iterdir():
        result = qsim("diff", GOLDEN, path, "--fail-above", "0", status=BAD_INPUT)
        assert path.name in result.stderr and not result.stdout
