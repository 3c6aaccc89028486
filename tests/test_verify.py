"""`qsim verify` passes good traces, and fails damaged and forged ones cleanly."""

import random
import re

import chunks
import pytest
from chunks import Chunk, Entry, number

TOTAL = 15  # the exit status of atomic.s, after 29 instructions
EDIT = number(Entry.EDIT, 0, 0, 0, 0)


@pytest.fixture
def record(qsim, guest, tmp_path):
    """Records atomic.s as "t", and returns its chunks."""

    def run(content="all", *options):
        trace = ("--trace", "t", "--trace-content", content, *options)
        qsim(*trace, guest("replay/atomic.s"), status=TOTAL)
        return chunks.read(tmp_path / "t")

    return run


@pytest.fixture
def verify(qsim, tmp_path):
    """Verifies a file of these chunks, with good checksums. Returns what qsim says."""

    def run(forged, status):
        chunks.write(tmp_path / "forged", forged)
        result = qsim("verify", "forged", status=status, timeout=20, errors="replace")
        assert result.returncode in (0, 1, 2), result.stderr
        return result.stdout + result.stderr

    return run


def replace(trace, names, others):
    """The trace, with its chunks of these types taken from `others`."""
    return [c for c in trace if c.type not in names] + [
        c for c in others if c.type in names
    ]


@pytest.mark.parametrize(
    "content, words",
    [("all", "re-execute"), ("inputs", "no addresses"), ("addresses", "no inputs")],
)
def test_it_says_what_it_checked(record, verify, content, words):
    said = verify(record(content), 0)
    assert "29 instructions" in said and words in said


def test_unknown_chunk_types_are_skipped(record, verify):
    stranger = Chunk(b"NEW!", 7, b"from a later release")
    verify([each for chunk in record() for each in (stranger, chunk)], 0)


def test_a_flipped_bit_in_any_chunk_fails(qsim, record, tmp_path):
    trace = record()
    good = (tmp_path / "t").read_bytes()
    for offset in [0, len(good) - 1, *(chunk.end - 1 for chunk in trace)]:
        bad = bytearray(good)
        bad[offset] ^= 0x10
        (tmp_path / "bad").write_bytes(bad)
        assert "bad is damaged" in qsim("verify", "bad", status=1).stderr


def test_what_is_no_trace_is_bad_input(qsim, guest):
    program = guest("replay/atomic.s")
    qsim("--profile", "p", program, status=TOTAL)
    for path, words in [("none", "No such"), (program, "program"), ("p", "--trace")]:
        assert words in qsim("verify", path, status=2).stderr


def test_the_first_difference_between_the_streams_is_named(
    qsim, guest, verify, tmp_path
):
    """Two runs differ only in a pointer that the user moved. Each gives one stream."""
    runs = []
    for offset in (0, 4):
        commands = ["trace start t", "stepi 11", f"set $s0 = $s0 + {offset}", "c"]
        qsim("--batch", *(f"-ex={c}" for c in commands), guest("replay/atomic.s"))
        runs.append(chunks.read(tmp_path / "t"))
    said = verify(replace(runs[0], [b"INPT"], runs[1]), 1)
    assert "at event 11 " in said
    one, other = re.findall(r"loading from (0x\w+)", said)
    assert int(other, 16) - int(one, 16) == 4


def test_a_difference_is_named_in_a_trace_too_long_to_step(
    qsim, guest, verify, tmp_path
):
    runs, store = [], 3 + 13 * 1_300_000 + 1
    for offset in (0, 4):
        commands = [f"goto {store - 1}", f"set $s0 = $s0 + {offset}", "stepi 5"]
        script = (f"-ex={c}" for c in commands)
        qsim("--batch", "--trace", "t", *script, guest("trace/long.S"))
        runs.append(chunks.read(tmp_path / "t"))
    verify(runs[1], 0)
    assert f"at event {store:,} " in verify(replace(runs[0], [b"INPT"], runs[1]), 1)


@pytest.mark.parametrize("content", ["all", "inputs", "addresses"])
def test_a_wrong_end_fails(record, verify, content):
    shorter = record(content, "--trace-count", 20)
    verify(replace(record(content), [b"TEND"], shorter), 1)


@pytest.mark.parametrize(
    "entries",
    [
        number(99),
        number(Entry.RETURN, 0),
        EDIT + number(Entry.SWITCH, 1, 0),
        EDIT + number(Entry.SWITCH, 0, 64),
        EDIT + number(Entry.THREAD, 9),
        EDIT + number(Entry.THREAD, 2) * 100_000,
        EDIT + number(Entry.THREAD_END, 0) * 2,
        EDIT + number(Entry.SPACE, 3, Entry.MAP, 1 << 28, 4096, 3),
        EDIT + number(Entry.SHARE, 1 << 28, 4096, 3, 0, 0),
        EDIT + number(Entry.SEGMENT, 0, 4096, Entry.SHARE, 1 << 28, 1 << 20, 3, 0, 0),
        EDIT + number(Entry.SEGMENT, 0, 4096, Entry.FILL, 0, 1 << 16, 1, 7),
        number(Entry.EDIT, 1 << 63, 0, 0, 0),
        EDIT + number(Entry.REGISTER, 200, 1),
        EDIT + number(Entry.WRITE, 0x400000, 1 << 40),
        EDIT + number(Entry.WRITE, 2**64 - 1, 2, 0, 0),
        EDIT + number(Entry.MAP, 1 << 32, 4096, 3),
        EDIT + number(Entry.PLACE, 0x400000, 4096, 50, 0),
        EDIT + number(Entry.MAP, 1 << 28, 1 << 30, 3) * 100_000,
    ],
    ids=lambda entries: entries[:16].hex(),
)
def test_a_forged_log_is_malformed(record, verify, entries):
    trace = record("inputs")
    chunks.start_log_with(trace, entries)
    assert re.search("INPT chunk at byte .* is malformed", verify(trace, 1))


@pytest.mark.parametrize("name", [b"SMEM", b"SCPU", b"INPT", b"TIMG", b"TEND"])
def test_a_missing_part_fails(record, verify, name):
    verify(replace(record("inputs"), [name], []), 1)


@pytest.mark.parametrize("name", [b"SMEM", b"SCPU", b"INPT"])
def test_random_forgeries_neither_crash_nor_hang(record, verify, name):
    trace = record("inputs")
    victim = [chunk for chunk in trace if chunk.type == name][-1]
    good, dice = victim.payload, random.Random(name)
    places = [i for i in range(len(good)) if any(good[i : i + 2])]
    failures = 0
    for _ in range(30):
        bad = bytearray(good)
        for place in dice.sample(places, 2):
            bad[place] = dice.choice([0, 1, 0x7F, 0xFF, dice.randrange(256)])
        victim.payload = bytes(bad)
        failures += "qsim: " in verify(trace, None)
    assert failures > 0
