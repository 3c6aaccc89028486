"""Every placement of counters, and every trace, gives what single-stepping gives."""

import random
import signal
from collections import Counter

import pytest
from conftest import MIPS, MIPS32, MIPS64, ROOT
from exact import (
    BARE,
    FIXED_ADDRESS,
    assert_same_stream,
    instruction_counts,
    place,
    profile,
    report,
    traced_stream,
)
from random_guest import random_guest
from stepping import counts_of, lackey_stream, single_step

MAX_EVENTS_REACHED = 124
C = (*BARE, *FIXED_ADDRESS)

# A guest, its flags, and its exit status where that shows whether it ran as it should.
GUESTS = {
    "longjmp": ("longjmp.c", ["-static"], None),
    "exit inside nested calls": ("nested_exit.c", C, 9),
    "jump tables": ("integers.c", BARE, None),
    "tail calls": ("tail_calls.c", C, 41),
    "recursion": ("recursion.c", C, 144 + 8 + 2000 - 2100),
    "late jump targets": ("late_target.c", C, None),
    "branch-likely": ("likely.S", [], None),
    "branches into slots": ("into_slot.S", [], None),
    "page ends": ("page_end.S", [], None),
    "every event": ("every_event.S", ["-DROUNDS=50"], None),
    "rewritten code": ("rewrite.c", ["-static"], 0),
    "rewriting the running block": ("rewrite_self.S", [], 195),
    "crash": ("crash.c", C, 128 + signal.SIGSEGV),
}


def assert_edges_match(counts, model):
    """The report may divide the code as it likes, if control leaves blocks only at their ends."""
    ends = {}
    for block in counts["blocks"]:
        image, start = place(block)
        ends[image, start] = image, start + 4 * (block["length"] - 1)
        assert block["count"] == model.instructions[image, start]
    edges = Counter()
    for edge in counts["edges"]:
        source = ends[place(edge, address="from")]
        edges[source, place(edge, "to_image", "to")] += edge["count"]

    exits = set(ends.values())
    expected = Counter(
        {
            (one, next): count
            for (one, next), count in model.pairs.items()
            if one in exits or next != (one[0], one[1] + 4)
        }
    )
    # A run that is cut short may have crossed an edge to an instruction that never ran.
    if edges != expected + Counter(model.last_pair):
        assert edges == expected


def assert_matches(counts, model):
    assert counts["events"] == model.events
    assert instruction_counts(counts) == model.instructions
    assert_edges_match(counts, model)

    procedures = {place(row): row for row in counts["procedures"]}
    arcs = {
        tuple(
            place(row, f"{end}_image", f"{end}_address") for end in ("caller", "callee")
        ): row
        for row in counts["arcs"]
    }
    for rows, column, expected in (
        (procedures, "self", model.own),
        (procedures | arcs, "calls", model.calls),
        (procedures | arcs, "inclusive", model.inclusive),
    ):
        assert {
            key: row[column] for key, row in rows.items() if row[column]
        } == +expected


def assert_exact(qsim, engine, program, status=None, limit=None):
    run = ["--engine", engine, *(["--max-events", limit] if limit else []), program]
    model = counts_of(program, limit)
    assert_matches(profile(qsim, *run, status=status), model)
    qsim(
        "run",
        "--hermetic",
        "--profile",
        "weights.qprof",
        "--counters",
        "slow",
        *run,
        status=status,
    )
    assert_matches(report(qsim, "weights.qprof"), model)
    assert_matches(
        profile(qsim, "--weights", "weights.qprof", *run, status=status), model
    )

    stream = lackey_stream(single_step(program)[:limit])
    assert_same_stream(traced_stream(qsim, *run, status=status), stream)
    assert_matches(report(qsim, "out.trc"), model)


@pytest.mark.on(*MIPS)
@pytest.mark.parametrize("name", GUESTS)
def test_awkward_control_flow(qsim, guest, engine, arch, name):
    source, flags, status = GUESTS[name]
    assert_exact(qsim, engine, guest(f"exact/{source}", *flags, arch=arch), status)


@pytest.mark.parametrize("seed", range(16))
def test_random_control_flow(qsim, guest, engine, seed, tmp_path):
    source = tmp_path / "random.S"
    source.write_text(random_guest(seed))
    include = f"-I{ROOT}/tests/guests/exact"
    arches = MIPS32 if engine == "unicorn" else MIPS32 + MIPS64
    program = guest(source, include, arch=arches[seed % len(arches)])
    assert_exact(qsim, engine, program, 0)
    limit = random.Random(seed).randrange(1, len(single_step(program)))
    assert_exact(qsim, engine, program, MAX_EVENTS_REACHED, limit)


@pytest.mark.parametrize(
    "name", ["branch-likely", "branches into slots", "every event"]
)
def test_a_stop_anywhere_in_a_loop(qsim, guest, engine, name):
    """These limits fall on every instruction of a round: inside blocks, and in slots."""
    source, flags, _ = GUESTS[name]
    program = guest(f"exact/{source}", *flags)
    for limit in range(200, 225):
        run = "--engine", engine, "--max-events", limit, program
        counts = profile(qsim, *run, status=MAX_EVENTS_REACHED)
        assert_matches(counts, counts_of(program, limit))


def test_a_stop_just_past_a_skipped_system_call_keeps_its_returns(qsim, guest, engine):
    program = guest("exact/every_event.S", "-DROUNDS=50")
    # By then the call has been made once, and the branch around it taken many times.
    for limit in range(100, 130):
        run = "--engine", engine, "--max-events", limit, program
        counts = profile(qsim, *run, status=MAX_EVENTS_REACHED)
        assert counts["events"]["syscalls"] == 1
        assert_edges_match(counts, counts_of(program, limit))


def test_calls_of_recursive_procedures_follow_from_arithmetic(qsim, guest, engine):
    counts = profile(qsim, "--engine", engine, guest("exact/recursion.c", *C))
    rows = {row["name"]: row for row in counts["procedures"]}
    assert rows["fibonacci"]["calls"] == 2 * 233 - 1  # 2 F(n + 1) - 1
    assert rows["descend"]["calls"] == 2001
    for name in "fibonacci", "descend":
        assert rows[name]["inclusive"] == rows[name]["self"]
    assert rows["female"]["inclusive"] == rows["female"]["self"] + rows["male"]["self"]
    assert rows["__start"]["inclusive"] == counts["events"]["instructions"]
