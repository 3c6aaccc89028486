"""Traces, replays and time travel on the Malta board. test_board.py traces Linux."""

import json
import os
import random
import re
import subprocess

import chunks
import pytest
from conftest import BUILD, MIPS32, ROOT
from test_board import BOARD, IN_KSEG0, firmware, on_terminal, read_until  # noqa: F401
from transcript import batch, stops

pytestmark = pytest.mark.on(MIPS32)
ENGINES = pytest.mark.parametrize("board_engine", ["unicorn", "interp"])
GOLDEN = ROOT / "tests/golden/board-1.trc"
TYPED = "abc."
ROUNDS = 100
LINE = re.compile(
    r" *(\d+)  (\w)  0x(\w+) @0x(\w+) .*?(?:(load|store) +0x(\w+) @0x(\w+))?$"
)


@pytest.fixture
def spaces(guest, arch):
    return guest("board/spaces.S", IN_KSEG0, arch=arch)


def records(qsim, trace, *options):
    """Event, ASID, mode, pc and its physical address, and the same two of any data."""
    asid, found = 0, []
    for line in qsim("dump", trace, *options).stdout.splitlines():
        if line.startswith("# ASID"):
            asid = int(line.split()[-1])
            continue
        event, mode, pc, at, _, *data = LINE.match(line).groups()
        addresses = [int(each, 16) for each in (pc, at, *data) if each]
        found.append((int(event), asid, mode, *addresses))
    return found


def check_spaces(found):
    """As tests/guests/board/spaces.S lays its memory out, for three turns."""
    for _, asid, mode, pc, at, *data in found:
        assert mode == ("k" if pc >> 31 else "u")
        assert at == (pc - (1 << 31) if pc >> 31 else pc + 0x2F0000 + asid * 0x2000)
        if data and mode == "u":
            assert data[1] == data[0] + 0x3E0000 + asid * 0x2000
        elif data:
            assert data[1] == data[0] % (1 << 29)
    assert sum(each[-1] == 0x180003F8 for each in found) == 2 * len(TYPED)
    users = [each[1] for each in found if each[2] == "u"]
    # The branch whose slot misses the TLB runs twice.
    assert (users.count(1), users.count(2)) == (2 * (5 * ROUNDS + 1), 4 * ROUNDS + 2)


@ENGINES
@pytest.mark.parametrize("content", ["all", "addresses"])
def test_a_trace_has_modes_and_physical_addresses(qsim, spaces, board_engine, content):
    options = "--engine", board_engine, "--trace-content", content, "--profile", "p"
    qsim("run", *BOARD, *options, "--trace", "t", spaces, input=TYPED)
    qsim("verify", "t")
    check_spaces(records(qsim, "t"))
    traced, live = (qsim("report", each, "--format=json").stdout for each in "tp")
    assert json.loads(traced) == json.loads(live)


def test_the_golden_trace_opens(qsim):
    qsim("verify", GOLDEN)
    assert "mips32eb-system" in qsim("info", GOLDEN).stdout
    found = records(qsim, GOLDEN)
    check_spaces(found)
    din = qsim("dump", GOLDEN, "--format=din", "--physical").stdout.split()[1::2]
    assert [int(each, 16) for each in din] == [a for each in found for a in each[4::2]]


def test_caches_see_physical_addresses_and_tlbs_mapped_ones(qsim):
    found = records(qsim, GOLDEN)
    shapes = "--l1i=16M:4:32", "--l1d=16M:4:32", "--itlb=8:8:4K", "--dtlb=8:8:4K"
    report = json.loads(qsim("cache", GOLDEN, *shapes, "--format=json").stdout)
    fetches = [(each[1], *each[3:5]) for each in found]
    data = [(each[1], *each[5:]) for each in found if each[5:]]
    for name, references in ("i", fetches), ("d", data):
        lines = [at // 32 for _, address, at in references if address < 0xA0000000]
        pages = [(asid, a >> 12) for asid, a, _ in references if a < 0x80000000]
        for unit, used in (f"l1{name}", lines), (f"{name}tlb", pages):
            assert report[unit]["accesses"] == len(used)
            assert report[unit]["misses"] == len(set(used))


@ENGINES
def test_every_exception_is_traced_also_in_a_window(
    qsim, firmware, arch, board_engine  # noqa: F811
):
    run = "run", *BOARD, "--engine", board_engine
    program = firmware("processor", arch)
    qsim(*run, "--trace", "t", program, status=42)
    qsim("verify", "t")
    window = "--trace-from=40001", "--trace-count=20000"
    qsim(*run, "--trace", "w", *window, program, status=42)
    qsim("verify", "w")
    assert records(qsim, "w") == records(qsim, "t", "--from=40001", "--count=20000")


@ENGINES
def test_every_event_is_as_it_first_was(spaces, board_engine):
    typed = "abcdefghij" * 30 + "."
    tool = BUILD / "tests/tools/travel", board_engine, "1", "1000000000", "malta"
    result = subprocess.run(
        [*tool, spaces], input=typed, capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stdout) == (0, typed), result.stderr


@ENGINES
def test_a_watchpoint_finds_a_store_through_an_alias(qsim, spaces, board_engine):
    script = "watch *(int *)0xa0402008", "goto 1000000", "rc", "print $v0", "x/i $pc"
    options = *BOARD, "--engine", board_engine, *batch(*script)
    output = qsim(*options, spaces, input=TYPED).stdout
    assert output.count(TYPED) == 1 and f"$1 = {2 * ROUNDS}\n" in output
    assert re.search(r"0x00010010:\s+sw v0,8\(a0\)\n$", output)


@ENGINES
@pytest.mark.parametrize(
    "stop", ["catch exception tlb-miss", "break refill", "break every 1 tlb-misses"]
)
def test_going_back_to_a_fault_stops_at_its_vector(qsim, spaces, board_engine, stop):
    script = stop, "continue", "continue", "stepi 3", "rc", "rc"
    options = *BOARD, "--engine", board_engine, *batch(*script)
    first, second, _, *back = stops(qsim(*options, spaces, input=TYPED).stdout)
    assert back == [second, first]
    assert first[2] == second[2] == "refill" and first[1] % 4096 == 0


@pytest.mark.parametrize("option", ["--cpus=2", "--env=A=1", "--strace", "--sysroot=/"])
def test_options_that_a_board_cannot_honour_are_refused(qsim, spaces, option):
    result = qsim("run", *BOARD, option, spaces, status=125)
    assert option.split("=")[0] in result.stderr


def test_the_users_changes_are_replayed_and_travelled_over(qsim, spaces):
    """The second change is made in a handler, at the event of the fault that led there."""
    script = "tbreak refill", "continue", "set $a1 = 7", "continue"
    look = "goto 300", "goto 1000000", "print *(int *)0x80402008"
    options = "--trace", "t", *batch(*script, *look)
    live = qsim(*BOARD, *options, spaces, input=TYPED).stdout
    qsim("verify", "t")
    replayed = qsim("replay", "t", *batch("continue", *look)).stdout
    assert TYPED not in replayed
    assert all(f"$1 = {7 + ROUNDS}\n" in output for output in (live, replayed))


def test_a_run_that_is_ended_as_it_waits_for_a_key_replays(qsim, spaces, tmp_path):
    with on_terminal("run", *BOARD, "--trace", tmp_path / "t", spaces) as (
        ours,
        process,
    ):
        read_until(ours, b"ends the run\r\n")
        for key in b"x", b"y":
            os.write(ours, key)
            read_until(ours, key)
        os.write(ours, b"\x1d")
        assert process.wait(timeout=60) == 130
    qsim("verify", "t")
    assert sum(each[-1] == 0x180003F8 for each in records(qsim, "t")) == 4


def test_verify_notices_another_physical_address(qsim, spaces, tmp_path):
    """The user moves the first data page, so that only the TLBs of two runs differ."""
    runs = []
    for move in 0, 0x1000:
        script = "goto 183", "x/i $pc", f"set $k0 = $k0 + {move}", "continue"
        options = *BOARD, "--trace", "t", *batch(*script)
        assert "mtc0 k0,$2" in qsim(*options, spaces, input="a.").stdout
        runs.append(chunks.read(tmp_path / "t"))
    mixed = [each for each in runs[0] if each.type != b"INPT"]
    mixed += [each for each in runs[1] if each.type == b"INPT"]
    chunks.write(tmp_path / "t", mixed)
    assert "another mode, ASID or TLB" in qsim("verify", "t", status=1).stderr


@pytest.mark.parametrize("name", [b"SBRD", b"SMEM", b"INPT", b"ADDR", b"CODE"])
def test_damage_neither_crashes_nor_hangs(qsim, tmp_path, name):
    trace = chunks.read(GOLDEN)
    victim = [chunk for chunk in trace if chunk.type == name][-1]
    good, dice = victim.payload, random.Random(name)
    places = [i for i in range(len(good)) if any(good[i : i + 2])]
    statuses = set()
    for _ in range(15):
        bad = bytearray(good)
        for place in dice.sample(places, 2):
            bad[place] = dice.choice([0, 1, 0x7F, 0xFF, dice.randrange(256)])
        victim.payload = bytes(bad)
        chunks.write(tmp_path / "t", trace)
        for command in "verify", "cache":
            statuses.add(qsim(command, "t", status=None, errors="replace").returncode)
    assert {1} <= statuses <= {0, 1, 2}
