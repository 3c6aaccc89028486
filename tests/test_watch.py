"""Watchpoints, forward and backward."""

import re

import pytest
from conftest import EVERY_FAMILY, MIPS32
from transcript import batch, numbers, stops

pytestmark = pytest.mark.on(*EVERY_FAMILY)


@pytest.fixture
def watched(guest, arch):
    return guest("travel/watched.c", "-O0", "-static", arch=arch)


@pytest.fixture
def hits(qsim, watched, engine):
    """The values shown by every stop until the end; and again, all the way back."""

    def run(*commands, count):
        moves = ["continue"] * (count + 1) + ["reverse-continue"] * count
        commands = batch("tbreak main", "run", *commands, *moves)
        output = qsim("--engine", engine, *commands, watched, input="\x07").stdout
        forward, backward = output.split("exited with status 0")
        events = [stop[0] for stop in stops(forward)][-count:]
        assert [stop[0] + 1 for stop in stops(backward)] == events[::-1]
        return re.findall(r"^(?:New v|V)alue = (.*)", forward, re.MULTILINE)

    return run


def test_watch_stops_at_changes(hits):
    assert hits("watch data.total", count=3) == ["1", "3", "6"]


def test_rwatch_stops_at_loads(hits):
    assert hits("rwatch data.total", count=4) == ["0", "0", "1", "3"]


def test_awatch_stops_at_both_if_its_condition_holds(hits):
    assert hits("awatch data.total if data.total < 2", count=5) == list("00011")


def test_a_bit_field_is_watched_alone(hits):
    assert hits("watch data.high", count=1) == ["5"]


def test_the_kernel_writes_too(hits):
    assert hits("watch data.typed", count=1) == ["7 '\\a'"]


def test_another_process_writes_shared_memory(hits):
    assert hits("tbreak share", "continue", "watch *shared", count=1) == ["42"]


def test_a_local_is_watched_only_in_its_call(hits):
    commands = "tbreak count_up", "continue", "next", "next", "watch own"
    assert hits(*commands, count=2) == ["11", "12"]


def test_watching_changes_no_count(qsim, watched, engine):
    def end(*commands):
        commands = batch(*commands, "continue", "print $cycles", "print $loads")
        return numbers(qsim("--engine", engine, *commands, watched).stdout)

    assert end("awatch data if 0", "rwatch *main if 0") == end()


@pytest.mark.on(MIPS32)
@pytest.mark.parametrize(
    "place, message",
    [("", "expected a variable"), ("$a0", "in a register"), ("1 + 2", "is no place")],
)
def test_what_is_not_memory_is_refused(qsim, guest, place, message):
    program = guest("travel/watched.c", "-O0", "-static", arch="mipsel")
    assert message in qsim(*batch(f"watch {place}"), program, status=1).stderr
