"""`dump`, `cache` and the library on a run with threads, processes and processors."""

import functools
import itertools
import random
import re
import subprocess
from collections import namedtuple

import pytest
from conftest import BUILD
from exact import report
from naive_cache import Event, options_of, random_shapes, simulate
from test_cache import assert_counts, cache
from test_exports import champsim, chrome, innermost
from test_library import records

pytestmark = pytest.mark.on(("mipsel", "alpha"))

TURNS = 10

# `workers` has the process and thread ids that the guest printed.
Crowd = namedtuple("Crowd", "trace workers records")


@functools.cache
def record(program):
    trace = program.with_suffix(".trc")
    command = [BUILD / "qsim", "run", "--cpus=2", "--trace", trace, program]
    output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
    workers = [tuple(map(int, line.split())) for line in output.splitlines()]
    return Crowd(trace, workers, records(trace)[1])


@pytest.fixture
def crowd(guest, arch):
    return record(guest("trace/crowd.c", "-static", "-D_GNU_SOURCE", arch=arch))


def selections(crowd):
    """Options, and the records that they select."""
    thread = max(crowd.workers)[1]
    for option, field, value in (
        ("--thread", "thread", thread),
        ("--process", "process", min(crowd.workers)[0]),
        ("--cpu", "processor", 1),
    ):
        yield (option, value), [r for r in crowd.records if getattr(r, field) == value]
    yield ("--process", "crowd"), crowd.records


def test_records_say_whose_they_are(crowd):
    turns = [r for r in crowd.records if r.procedure == "take_turn" and r.flow == 3]
    assert sorted((r.process, r.thread) for r in turns) == sorted(crowd.workers * TURNS)
    spaces = {(r.process, r.space) for r in crowd.records}
    assert len(spaces) == len({space for _, space in spaces}) == 2
    assert {r.processor for r in crowd.records} == {0, 1}


def test_the_text_shows_each_change_of_thread(qsim, crowd):
    text = qsim("dump", crowd.trace).stdout
    pattern = r"^# thread (\d+) of process (\d+) \(.*crowd\) on processor (\d)\n *(\d+)"
    turns = itertools.groupby(
        crowd.records, lambda r: (r.thread, r.process, r.processor)
    )
    expected = [(*who, next(run).event) for who, run in turns]
    assert [tuple(map(int, m)) for m in re.findall(pattern, text, re.M)] == expected[1:]


def test_a_dump_may_be_of_one_thread_process_or_processor(qsim, crowd):
    for options, chosen in selections(crowd):
        text = qsim("dump", crowd.trace, "--format=din", *options).stdout
        assert re.findall(r"^2 (.*)", text, re.M) == [f"{r.pc:x}" for r in chosen]
        assert len(champsim(qsim, crowd.trace, *options)) == len(chosen) > 0


def test_caches_tell_processors_and_address_spaces_apart(qsim, crowd):
    dice, conditional = random.Random(2), {r.pc for r in crowd.records if r.conditional}
    for options, chosen in selections(crowd):
        events = [
            Event(
                r.pc,
                r.address if r.access else None,
                None,
                (r.branch_pc, bool(r.taken)) if r.branch_pc in conditional else None,
                r.processor,
                r.space,
            )
            for r in chosen
        ]
        shapes = {**random_shapes(dice), "l1d": (64, 4, 32, "lru")}
        found = cache(qsim, crowd.trace, *options_of(shapes), "--kinds", *options)
        assert_counts(found, simulate(shapes, events), kinds=True)


def test_chrome_has_a_track_for_each_thread_and_processor(qsim, crowd):
    events = chrome(qsim, crowd.trace)
    calls = [(e["pid"], e["tid"]) for e in events if e["name"] == "take_turn"]
    assert sorted(calls) == sorted(crowd.workers * TURNS)
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    names = {tid: innermost(events, tid) for tid in tracks}
    processors = {name: tid for tid, name in tracks.items()}
    for r in crowd.records:
        assert names[r.thread][r.event] == r.procedure
        turn = names[processors[f"processor {r.processor}"]][r.event]
        assert turn.endswith(f"crowd {r.thread}")

    thread = max(crowd.workers)[1]
    alone = chrome(qsim, crowd.trace, "--thread", thread)
    assert innermost(alone, thread) == names[thread]
    assert {e["tid"] for e in alone} & {tid for _, tid in crowd.workers} == {thread}


def test_a_window_may_open_in_any_thread(qsim, crowd):
    turns = [r.event for r in crowd.records if r.procedure == "take_turn"]
    for start in [*random.Random(3).sample(turns, 4), len(crowd.records)]:
        window = "--from", start, "--count", 3000
        chosen = crowd.records[start : start + 3000]
        events = chrome(qsim, crowd.trace, *window)
        names = {tid: innermost(events, tid) for _, tid in crowd.workers}
        assert all(names[r.thread][r.event] == r.procedure for r in chosen)

        qsim("cache", crowd.trace, *window, "--l1i=1M:1:4", "--profile=p")
        saved = report(qsim, "p")
        assert saved["events"]["instructions"] == len(chosen)
        missed = sum(row["misses"] for row in saved["instruction_misses"])
        assert missed == len({(r.processor, r.space, r.pc) for r in chosen})
