"""Stopping and resuming, and the corners of the processor that emulators get wrong."""

import signal
import subprocess

import pytest
from conftest import BUILD, EVERY_FAMILY, MIPS, MIPS64, TARGETS
from exact import BARE, instruction_counts, profile, report
from transcript import batch

pytestmark = pytest.mark.on(*MIPS)

KINDS = ["instructions", "loads", "stores", "branches", "calls", "syscalls", "cycles"]
SEGV = 128 + signal.SIGSEGV


def before_access(arch):
    """The instructions that faults.S completes."""
    return 9 if arch in MIPS64 else 5


def lockstep(engine, counters, kind, stride, program):
    """The number of stops, at each of which the state was that of single-stepping."""
    tool = BUILD / "tests/tools/lockstep"
    result = subprocess.run(
        [tool, engine, counters, kind, str(stride), program],
        cwd=program.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return int(result.stdout)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loop_stops_and_resumes_at_every_count(guest, engine, arch, kind):
    program = guest("exact/every_event.S", "-DROUNDS=40", arch=arch)
    for counters in "none", "quick", "slow":
        assert lockstep(engine, counters, kind, 1, program) > 40 // 8


@pytest.mark.parametrize("kind", KINDS)
def test_a_far_limit_is_met_exactly(guest, engine, kind):
    """Far enough for the engine to run at full speed for most of the way."""
    program = guest("exact/every_event.S", "-DROUNDS=20000")
    stride = {"instructions": 30011, "cycles": 70001, "syscalls": 499}.get(kind, 4999)
    for counters in "none", "quick":
        assert lockstep(engine, counters, kind, stride, program) > 3


@pytest.mark.parametrize("stride", [1, 7, 997, 4001])
@pytest.mark.parametrize(
    "build",
    [
        ("recursion.c", *BARE),
        ("late_target.c", *BARE),
        ("floats.c", *BARE),
        ("page_end.S",),
        ("rewrite.c", "-static"),
    ],
    ids=lambda build: build[0],
)
def test_stops_do_not_disturb_a_run(guest, engine, build, stride):
    program = guest(f"exact/{build[0]}", *build[1:])
    assert lockstep(engine, "quick", "instructions", stride, program) > 1


@pytest.mark.parametrize(
    "build",
    [
        ("every_event.S", "-DROUNDS=4000"),
        ("floats.c", *BARE),
        ("rewrite.c", "-static"),
    ],
    ids=lambda build: build[0],
)
def test_taps_log_what_stepping_does(guest, engine, build):
    program = guest(f"exact/{build[0]}", *build[1:])
    assert lockstep(engine, "taps", "instructions", 4001, program) > 1


def test_slots_that_change_sp_and_atomic_adds_take_effect_once(
    qsim, guest, engine, arch
):
    program = guest("exact/every_event.S", "-DROUNDS=10", arch=arch)
    # Rounds 4 and 8 skip the call.
    first_byte = (-0x101 * 8).to_bytes(4, TARGETS[arch].order, signed=True)[0]
    counts = profile(qsim, "--engine", engine, program, status=first_byte)
    (row,) = (row for row in counts["procedures"] if row["name"] == "add_atomically")
    assert (row["calls"], row["self"], row["inclusive"]) == (8, 8 * 7, 8 * 7)


@pytest.mark.parametrize("access, address", [("lw", "0"), ("sw", "constant")])
def test_a_repaired_fault_in_a_slot_keeps_the_branch(
    qsim, guest, engine, arch, access, address
):
    flags = f"-DACCESS={access}", f"-DADDRESS={address}"
    program = guest("exact/faults.S", *flags, arch=arch)
    commands = [
        "run",
        "print $events",
        "set $t0 = &variable",
        "continue",
        "print $s0",
        "profile save out.qprof",
    ]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert f"$1 = {before_access(arch)}\n" in output and "$2 = 42\n" in output
    counts = instruction_counts(report(qsim, "out.qprof"))
    assert list(counts.values()) == [1] * (before_access(arch) + 5)


@pytest.mark.parametrize(
    "access, address",
    [
        ("sw", "constant"),
        ("sb", "__start"),
        ("lw", "0x80000000"),
        ("lw", "variable+0x80000000"),  # the kernel's views of low memory
        ("sw", "variable+0xa0000000"),
        ("lb", "0xffffffff"),
        ("sw", "0xc0000000"),
        ("ll", "variable+0x80000000"),
    ],
)
def test_a_forbidden_access_faults_and_is_not_counted(
    qsim, guest, engine, arch, access, address
):
    assert_faults(qsim, guest, engine, arch, access, address)


@pytest.mark.on(MIPS64)
@pytest.mark.parametrize("bit", [32, 35, 36, 40, 47, 62, 63])
def test_no_high_bit_of_an_address_is_ignored(qsim, guest, engine, arch, bit):
    access = "sd" if bit % 2 else "ld"
    assert_faults(qsim, guest, engine, arch, access, f"variable+{1 << bit:#x}")


def assert_faults(qsim, guest, engine, arch, access, address):
    flags = f"-DACCESS={access}", f"-DADDRESS={address}"
    program = guest("exact/faults.S", *flags, arch=arch)
    events = profile(qsim, "--engine", engine, program, status=SEGV)["events"]
    assert events["instructions"] == before_access(arch)
    assert (events["loads"], events["stores"]) == (0, 0)


@pytest.mark.on(*MIPS, every_pair=True)
def test_unaligned_loads_and_stores_are_repaired(qsim, guest, engine, arch):
    qsim("run", "--engine", engine, guest("exact/unaligned.c", *BARE, arch=arch))


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_a_negative_thread_variable_takes_atomic_adds(
    qsim, guest, engine, arch, linking
):
    program = guest("exact/thread_local.c", linking, arch=arch)
    assert (
        qsim("run", "--engine", engine, program).stdout
        == f"{-1000 + 55} {-2000 + 55} 1\n"
    )
