"""`qsim cache`, against a naive model and against arithmetic."""

import json
import random
import re
from collections import Counter

import chunks
import pytest
from conftest import EVERY_FAMILY, ROOT, binutils
from exact import report
from naive_cache import KINDS, Event, options_of, random_shapes, simulate
from scatter import record, scatter

EVERYTHING = ("--kinds", "--curve", "--procedures", "--lines")
SMALL = {"l1i": (4, 2, 16, "lru"), "l1d": (8, 2, 32, "lru"), "predictor": (16, 2)}


def cache(qsim, trace, *options):
    return json.loads(qsim("cache", trace, "--format", "json", *options).stdout)


def events_of(recording):
    steps = recording.steps
    decided = {
        branch.last: (steps[branch.index].pc, branch.taken)
        for branch in recording.branches
        if branch.conditional
    }
    return [
        Event(s.pc, None if s.access == "-" else s.reference, s.address, decided.get(i))
        for i, s in enumerate(steps)
    ]


def assert_counts(found, tallies, kinds=False):
    for role, tally in tallies.items():
        expected = tally.counts(kinds and role != "predictor")
        assert {key: found[role][key] for key in expected} == expected, found[role]


@pytest.mark.on(*EVERY_FAMILY)
def test_random_configurations_equal_a_naive_model(qsim, guest, arch):
    recording, dice = scatter(guest, arch), random.Random(arch)
    events, seed = events_of(recording), dice.randrange(1000)
    all_shapes = [random_shapes(dice) for _ in range(3)]
    options = [option for shapes in all_shapes for option in options_of(shapes)]
    plain, full = (
        cache(qsim, recording.trace, *options, "--seed", seed, *more)
        for more in ((), EVERYTHING)
    )
    for index, shapes in enumerate(all_shapes):
        tallies = simulate(shapes, events, seed=seed)
        assert_counts(plain["configurations"][index], tallies)
        assert_counts(full["configurations"][index], tallies, kinds=True)
        for role in set(shapes) - {"predictor"}:
            name = full["configurations"][index][role]["name"]
            curve = [row for row in full["curves"] if row["cache"] == name]
            assert [(row["lines"], row["misses"]) for row in curve] == [
                (1 << bits, tallies[role].misses_at(1 << bits))
                for bits in range(len(curve))
            ]
            assert curve[-1]["misses"] == tallies[role].kinds["compulsory"]
    assert all(plain[role] == plain["configurations"][0][role] for role in shapes)


@pytest.mark.parametrize("source", ["exact/likely.S", "exact/manual.S"])
def test_annulled_slots_and_failed_stores_are_no_references(qsim, guest, source):
    recording = record(guest(source))
    found = cache(qsim, recording.trace, *options_of(SMALL))
    assert_counts(found, simulate(SMALL, events_of(recording)))


def test_a_warm_up_that_does_not_fit_gets_a_warning(qsim, guest):
    trace = scatter(guest).trace
    assert "nothing is counted" in qsim("cache", trace, "--warmup", "1G").stderr
    assert "cut to 9," in qsim("cache", trace, "--warmup", 10, "--from", 9).stderr
    assert qsim("cache", trace, "--warmup", 9, "--from", 9).stderr == ""


def test_windows_start_cold_or_warm_anywhere(qsim, guest):
    recording, dice = scatter(guest), random.Random(1)
    events = events_of(recording)
    for _ in range(12):
        shapes = random_shapes(dice)
        start, count, warmup = (dice.randrange(600) for _ in range(3))
        window = "--from", start, "--count", count, "--warmup", warmup, "--kinds"
        found = cache(qsim, recording.trace, *options_of(shapes), *window)
        warmup = min(warmup, start)
        assert (found["instructions"], found["warmup"]) == (count, warmup)
        tallies = simulate(shapes, events[start - warmup : start + count], warmup)
        assert_counts(found, tallies, kinds=True)

    found = cache(qsim, recording.trace, *options_of(SMALL), "--warmup", 1000)
    assert_counts(found, simulate(SMALL, events, 1000))


def test_a_loop_over_an_array_misses_as_arithmetic_says(qsim, guest):
    """The guest stores to each word of 4096 bytes in turn, once in 13 instructions."""
    qsim("run", "--trace", "t", "--max-events", "1M", guest("trace/long.S"), status=124)
    laps, lap = 10, 13 * 1024
    shapes = "--l1d=2K:full:4", "--l1d=4K:1:4", "--l1d=2K:1:4", "--l1i=1K:1:4"
    window = "--from", 3, "--count", laps * lap, "--kinds", "--predictor=gshare:4K"
    found = cache(qsim, "t", *shapes, *window)["configurations"]
    assert [[each["l1d"][kind] for kind in KINDS] for each in found] == [
        [1024, 1024 * (laps - 1), 0],
        [1024, 0, 0],
        [1024, 1024 * (laps - 1), 0],
    ]
    assert [each["l1i"]["misses"] for each in found] == [13] * 3
    assert found[0]["predictor"]["shape"] == "gshare:4096:12"
    assert found[0]["predictor"]["accesses"] == 0  # its branch is always taken


@pytest.mark.on(("mipsel", "alpha"))
def test_misses_are_charged_to_their_instructions_lines_and_procedures(
    qsim, guest, arch
):
    recording = scatter(guest, arch)
    shapes = {**SMALL, "l2": (16, 2, 64, "lru")}
    shown = cache(
        qsim, recording.trace, *options_of(shapes), *EVERYTHING, "--profile=p"
    )
    saved = report(qsim, "p")
    tallies = simulate(shapes, events_of(recording))
    if arch != "alpha":  # the naive model charges a branch's slot
        places = tallies["predictor"].places
        tallies["predictor"].places = Counter({at - 4: n for at, n in places.items()})

    addresses = sorted({at for tally in tallies.values() for at in tally.places})
    lookup = binutils(
        "addr2line", "-e", recording.program, *map(hex, addresses), arch=arch
    )
    lines = dict(zip(addresses, (int(n or 0) for n in re.findall(r":(\d*)", lookup))))
    starts = {step.address: step.procedure for step in recording.steps}
    for role, tally in tallies.items():

        def rows(key):
            return [row for row in saved[key] if row["cache"] == role]

        by_address = rows("instruction_misses")
        assert {int(r["address"], 16): r["misses"] for r in by_address} == tally.places
        by_procedure, by_line = Counter(), Counter()
        for address, count in tally.places.items():
            by_procedure[starts[address]] += count
            by_line[lines[address]] += count
        assert [row["misses"] for row in rows("procedure_misses")] == sorted(
            by_procedure.values(), reverse=True
        )
        for row in rows("line_misses"):
            by_line[row["line"]] -= row["misses"]
        assert set((+by_line).keys()) <= {0} and not -by_line
    for key in "procedure_misses", "line_misses":
        assert shown[key] == saved[key]
    assert saved["events"]["instructions"] == len(recording.steps)


def test_the_text_says_what_the_json_does(qsim, guest):
    trace = scatter(guest).trace
    found = cache(qsim, trace, *EVERYTHING)
    text = qsim("cache", trace, *EVERYTHING, "--profile", "p").stdout
    saved = qsim("report", "p").stdout
    for role, shape in ("l1i", "32K:8"), ("l1d", "32K:8"), ("l2", "1M:16"):
        counts = f"{found[role]['accesses']:,} +{found[role]['misses']:,} "
        first = next(row for row in found["line_misses"] if row["cache"] == role)
        top = rf"{role} by source line.*\n.*\n +{first['misses']:,} .*:{first['line']} "
        for each in text, saved:
            assert re.search(rf"{role} +{shape}:64:lru +{counts}", each)
            assert re.search(top, each)
        assert re.search(rf"{role} +{found[role]['compulsory']:,} +100.0%", text)
        assert f"curve of {role}" in text


@pytest.mark.parametrize("flags", [(), ("--cycles",)])
def test_a_listing_has_a_column_for_each_unit(qsim, guest, flags):
    qsim("cache", scatter(guest).trace, *options_of(SMALL), "--profile", "p")
    saved, text = report(qsim, "p"), qsim("list", "p", "sweep", *flags).stdout
    assert re.search(r"^ +l1i +l1d +predictor$", text, re.M)
    cells = r"([\d,]+|\.) +" * len(SMALL)
    for key, place, pattern in (
        ("instruction_misses", "address", r"(4\w{5})  "),
        ("line_misses", "line", r"(\d+):"),
    ):
        listed = {
            (role, "0x" + at if place == "address" else int(at), cell)
            for *row, at in re.findall(cells + pattern, text)
            for role, cell in zip(SMALL, row)
            if cell != "."
        }
        assert listed and listed <= {
            (row["cache"], row[place], f"{row['misses']:,}") for row in saved[key]
        }
        for row in saved["procedure_misses"]:
            own = [int(n.replace(",", "")) for r, _, n in listed if r == row["cache"]]
            assert row["name"] != "sweep" or sum(own) == row["misses"]


def test_the_golden_profile_keeps_its_misses(qsim):
    """Of labels.s with `--l1i 1K:1:4`, where each instruction misses just once."""
    saved = report(qsim, ROOT / "tests/golden/misses-1.qprof")
    ran = [(row["address"], 1) for row in saved["instructions"]]
    assert [(r["address"], r["misses"]) for r in saved["instruction_misses"]] == ran
    assert saved["caches"][0]["shape"] == "1K:1:4:lru" and ran


@pytest.mark.parametrize("indexes", [(1 << 20,), (1, 0)])
def test_misses_of_no_instruction_are_refused(qsim, tmp_path, indexes):
    found = chunks.read(ROOT / "tests/golden/misses-1.qprof")
    entries = [number for index in indexes for number in (index, 1)]
    (misses,) = (chunk for chunk in found if chunk.type == b"PMIS")
    misses.payload = chunks.number(0, 0, 9, 9, len(indexes), *entries)
    chunks.write(tmp_path / "p", found, kind=1)
    assert "PMIS" in qsim("report", "p", status=2).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        ("--l1d 32K", "as in 32K:8:64"),
        ("--l1d 32K:8:64:lru:1", "as in 32K:8:64"),
        ("--l1d 32Q:8:64", "'32Q' is not a size"),
        ("--l1d 32K:8:48", "power of two from 4"),
        ("--l1d 100:1:64", "multiple of the line"),
        ("--l1d 0:1:64", "from 1 to"),
        ("--l1d 64G:1:64", "from 1 to"),
        ("--l1d 32K:0:64", "power of two of sets"),
        ("--l1i 48K:8:64", "power of two of sets"),
        ("--l1d 32K:8:64:plru", "did you mean 'lru'"),
        ("--l1d 32K:8:64:belady", "lru, fifo or random"),
        ("--dtlb 64", "as in 64:4:4K"),
        ("--l2 1M:8:64", "add --l1i or --l1d"),
        ("--l1d 1K:1:64 --l2 1M:8:32", "at least 64 bytes"),
        ("--predictor tage:4K", "bimodal:COUNTERS"),
        ("--predictor bimodal:4K:2", "bimodal:COUNTERS"),
        ("--predictor gshare:100", "power of two"),
        ("--predictor gshare:16:5", "at most 4 bits"),
        ("--from 1G", "smaller --from"),
        ("--thread 5", "no such thread"),
        ("--profile -", "name another file"),
    ],
)
def test_a_mistake_is_named_with_its_cure(qsim, guest, options, message):
    result = qsim("cache", scatter(guest).trace, *options.split(), status=2)
    assert message in result.stderr and not result.stdout
