"""What docs/limits.md says of files and of `ulimit -v`."""

import resource

import chunks
import pytest
from conftest import ROOT

GOLDEN = ROOT / "tests/golden"
PROFILE, STATE = 1, 3
MB, GB = 2**20, 2**30
MOST_ITEMS = 2**24
CURE = "raise `ulimit -v`"


@pytest.fixture
def within(qsim):
    def run(room, *args, **options):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (room, room))
            resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

        return qsim(*args, preexec_fn=limit, **options)

    return run


def string(text):
    return chunks.number(len(text)) + text


def forge(path, golden, name, payload, kind=chunks.TRACE):
    parts = chunks.read(GOLDEN / golden)
    next(part for part in parts if part.type == name).payload = payload
    chunks.write(path, parts, kind)


def test_too_many_items_are_refused_before_they_take_memory(within, tmp_path):
    """As many empty names would take 800 MB."""
    names = chunks.number(MOST_ITEMS + 1) + bytes(2 * MOST_ITEMS)
    forge(tmp_path / "p", "labels-1.qprof", b"PLIN", names, PROFILE)
    image = string(b"mips32el") + string(b"prog") + names
    forge(tmp_path / "t", "integers-1.trc", b"TIMG", image)
    for name in "pt":
        result = within(200 * MB, "report", name, status=2)
        assert "more than 16,777,216 items, which is the limit" in result.stderr


def test_the_limit_on_items_is_for_all_lists_together(within, tmp_path):
    names = chunks.number(MOST_ITEMS - 1) + bytes(MOST_ITEMS)
    images = chunks.number(2) + string(b"prog") + string(b"mips32el") + names
    forge(tmp_path / "p", "labels-1.qprof", b"PIMG", images, PROFILE)
    assert "which is the limit" in within(200 * MB, "info", "p", status=2).stderr


def test_a_chunk_past_the_limit_is_refused(within, tmp_path):
    front = (GOLDEN / "labels-1.qprof").read_bytes()[:20]
    fields = chunks.CHUNK_HEADER.pack(b"PRUN", 1, 0, 256 * MB + 1, 1, 0)
    (tmp_path / "p").write_bytes(front + fields + chunks.header_crc(20, fields) + b"x")
    assert "impossible size" in within(100 * MB, "report", "p", status=2).stderr


def test_json_is_nested_only_so_deep(within, tmp_path):
    report = '{"events": {"instructions": 1}, "procedures": [], "more": %s%s}'
    for depth, status in (2047, 0), (2048, 2), (10**6, 2):
        (tmp_path / "j").write_text(report % ("[" * depth, "]" * depth))
        result = within(100 * MB, "diff", "j", "j", status=status)
        assert ("maximum parsing depth" in result.stderr) == bool(status)


@pytest.mark.parametrize(
    "arch, size", [("mipsel", 4 * GB), ("mips64", 32 * GB), ("alpha", 1024 * GB)]
)
def test_a_guest_needs_its_address_space(within, guest, arch, size):
    program = guest("profile/nested.S", arch=arch)
    refusal = within(size, "run", program, status=125).stderr
    assert f"cannot reserve {size // MB} MB" in refusal and CURE in refusal
    assert within(size + 400 * MB, "run", program).stderr == ""


def test_a_process_too_many_says_what_to_raise(within, guest):
    program = guest("profile/forks.S", "-DCHILDREN=1")
    warning = within(5 * GB, "run", "--max-events=1M", program, status=None).stderr
    assert "returns EAGAIN" in warning and CURE in warning
    family = GOLDEN / "family-2.trc"
    refusal = within(5 * GB, "verify", family, status=2).stderr
    assert CURE in refusal and "damaged" not in refusal
    state = GOLDEN / "bare-1.qsave"
    for room in 5 * GB, 9 * GB, 13 * GB:
        assert CURE in within(room, "run", "--restore", state, status=125).stderr


def sweep(within, rooms, *args):
    """At each limit, the result is the same as with none, or qsim says what to raise."""
    whole = within(resource.RLIM_INFINITY, *args)
    results = [within(room, *args, status=None) for room in rooms]
    for room, result in zip(rooms, results):
        if result.returncode:
            assert result.returncode > 0 and CURE in result.stderr, (
                room,
                result.stderr,
            )
        else:
            assert result.stdout == whole.stdout, room
    assert results[0].returncode and not results[-1].returncode


def test_a_run_works_or_says_what_to_raise(within, guest, engine):
    rooms = range(4 * GB, 4 * GB + 700 * MB, 23 * MB)
    program = guest("profile/nested.S")
    sweep(within, rooms, "--engine", engine, "--stats=/dev/null", "--trace=t", program)


@pytest.mark.parametrize("command", ["report --format=html", "dump --count=99"])
def test_reading_works_or_says_what_to_raise(within, command):
    rooms = range(60 * MB, 400 * MB, 17 * MB)
    sweep(within, rooms, *command.split(), GOLDEN / "integers-1.trc")
