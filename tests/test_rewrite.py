"""Rewritten programs do what their originals do, and count what the simulator counts."""

import json
import os
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import (
    ALPHA,
    DEBIANS,
    EVERY_FAMILY,
    MIPS,
    MIPS32,
    ROOT,
    TARGETS,
    debian_tree,
    qemu_command,
    tool,
)
from exact import BARE, FIXED_ADDRESS, instruction_counts, place, profile, report
from random_guest import random_guest

ONE_OF_EACH = (("mipsel",), ("mips64",), ALPHA)
THE_OTHERS = (("mips",), ("mips64el",), ALPHA)


@pytest.fixture
def on_board(tmp_path):
    """Runs a program under qemu-user, in the test's folder."""

    def run(arch, program, *args, root=None, **options):
        command = [*qemu_command(arch, root), program, *args]
        options = {"cwd": tmp_path, "timeout": 60, "input": "", **options}
        options["encoding"] = "latin-1"
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return subprocess.run(command, capture_output=True, **options)

    return run


@pytest.fixture
def counted(qsim, on_board):
    """Rewrites and runs a program, checks it against the original, and gives its report."""

    def run(arch, program, *options, args=(), root=None):
        output = f"{Path(program).name}.counted"
        qsim("rewrite", program, "-o", output, *options)
        old, new = (on_board(arch, it, *args, root=root) for it in (program, output))
        assert (new.returncode, new.stdout) == (old.returncode, old.stdout), new.stderr
        result = qsim("report", f"{output}.counts", "--format", "json")
        assert not result.stderr
        return json.loads(result.stdout)

    return run


def own(counts, name):
    return {at: n for at, n in instruction_counts(counts).items() if at[0] == name}


def is_compared(name):
    """The simulator sees the loader call the entry point, and call a stub's function again."""
    return not re.search(r"^_+start$|plt$", name)


def calls(counts, name):
    rows = [row for row in counts["procedures"] if row["image"] == name]
    return {place(r): r["calls"] for r in rows if r["calls"] and is_compared(r["name"])}


def arcs(counts, name):
    return {
        (arc["caller_address"], arc["callee_address"]): arc["calls"]
        for arc in counts["arcs"]
        if arc["caller_image"] == arc["callee_image"] == name
        and arc["calls"]
        and is_compared(arc["callee"])
        and not arc["callee"].startswith("on_")  # a signal has no caller here
    }


def assert_as_simulated(qsim, counted, arch, program, variants, with_calls=True):
    arguments = "--hermetic", "--engine", "jit", "--profile", "out.qprof", program
    qsim("run", *arguments, status=None, encoding="latin-1")
    simulated = report(qsim, "out.qprof")
    name = program.name
    assert own(simulated, name)
    for options in variants:
        counts = counted(arch, program, *options)
        if "calls" not in options:
            assert own(counts, name) == own(simulated, name), options
        if with_calls:
            assert calls(counts, name) == calls(simulated, name), options
            assert arcs(counts, name) == arcs(simulated, name), options
    return simulated, counts


EVERY_WAY = [
    ("--counters", "calls"),
    ("--counters", "slow"),
    ("--weights", "out.qprof", "--threads", "yes"),
    (),
]


def stripped(program, arch, folder):
    """With no symbols, and none of the descriptors that tell where procedures start."""
    copy = folder / program.name
    subprocess.run([tool(arch, "strip"), "-R", ".pdr", "-o", copy, program], check=True)
    return copy


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("source", ["integers.c", "tail_calls.c"])
def test_freestanding_guests_count_as_in_the_simulator(
    qsim, guest, counted, arch, source
):
    fixed = FIXED_ADDRESS if source == "tail_calls.c" and arch not in ALPHA else ()
    flags = ("-mcpu=ev67", "-lc") if arch in ALPHA else fixed  # libc has its division
    program = guest(f"exact/{source}", *BARE, *flags, arch=arch)
    simulated, counts = assert_as_simulated(qsim, counted, arch, program, EVERY_WAY)
    assert counts["events"] == simulated["events"]
    assert counts["lines"] == simulated["lines"]

    def direct(edges):
        ends = {edge["from"] for edge in counts["edges"]}
        return [edge for edge in edges if edge["from"] in ends]

    assert counts["blocks"] == simulated["blocks"]
    assert counts["edges"] == direct(simulated["edges"])


@pytest.mark.on(*MIPS)
def test_delay_slots_that_are_annulled_or_jumped_to(qsim, guest, counted, arch):
    for source in "likely.S", "into_slot.S":
        program = guest(f"exact/{source}", arch=arch)
        assert_as_simulated(qsim, counted, arch, program, EVERY_WAY[1:])


@pytest.mark.on(*EVERY_FAMILY)
def test_data_in_the_text_and_other_hand_written_code(
    qsim, guest, counted, arch, tmp_path
):
    source = "awkward_alpha.S" if arch in ALPHA else "awkward.S"
    program = guest(f"rewrite/{source}", arch=arch)
    assert qsim("run", program, status=None).stdout == "  $$ ok\n"
    assert_as_simulated(qsim, counted, arch, program, EVERY_WAY[1:], with_calls=False)
    bare = stripped(program, arch, tmp_path)
    assert_as_simulated(qsim, counted, arch, bare, [()], with_calls=False)


def constants_among_procedures(seed, count=150):
    """C with strings and tables between its procedures, which only the C library reads."""
    dice = random.Random(seed)
    letters = "etaoinshrdlucmfwypvbgk" * 2 + "ETAOIN0123456789%:.,-/"
    words = ["".join(dice.choices(letters, k=dice.randint(1, 8))) for _ in range(500)]
    lines = ["#include <stdio.h>"]
    for i in range(count):
        bits = dice.choice((4, 8, 16, 32))
        numbers = [dice.getrandbits(bits) for _ in range(dice.randint(1, 8))]
        text = " ".join(dice.choices(words, k=dice.randint(1, 4)))
        data = f".long {str(numbers)[1:-1]}" if i % 2 else f'.asciz \\"{text}\\"'
        size = 4 * len(numbers) if i % 2 else len(text)
        lines += [
            f'__asm__(".text; .balign 4; .globl d{i}; d{i}: {data}; .balign 4");',
            f"extern const char d{i}[];",
            f"static void f{i}(void) {{ fwrite(d{i}, 1, {size}, stdout); }}",
        ]
    names = ", ".join(f"f{i}" for i in range(count))
    loop = f"for (int i = 0; i < {count}; i++) all[i]();"
    lines.append(f"void (*all[])(void) = {{{names}}}; int main(void) {{ {loop} }}")
    return "\n".join(lines)


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("seed", range(int(os.environ.get("THOROUGH", 1))))
def test_strings_and_tables_in_stripped_text(
    qsim, guest, counted, arch, tmp_path, seed
):
    source = tmp_path / "mixed.c"
    source.write_text(constants_among_procedures(seed))
    program = guest(source, "-O1", "-g0", "-fno-toplevel-reorder", arch=arch)
    bare = stripped(program, arch, tmp_path)
    assert_as_simulated(qsim, counted, arch, bare, [()], with_calls=False)


@pytest.mark.parametrize("seed", range(int(os.environ.get("THOROUGH", 1)) * 4))
def test_random_control_flow(qsim, guest, counted, tmp_path, seed):
    arch = ("mipsel", "mips", "mips64el", "mips64")[seed % 4]
    source = tmp_path / "random.S"
    source.write_text(random_guest(seed))
    program = guest(source, f"-I{ROOT}/tests/guests/exact", arch=arch)
    assert_as_simulated(qsim, counted, arch, program, EVERY_WAY[1:], with_calls=False)


@pytest.mark.on(*EVERY_FAMILY)
def test_callbacks_signals_longjmp_and_exit(qsim, guest, counted, arch, tmp_path):
    program = guest("rewrite/callbacks.c", "-fPIE", "-pie", arch=arch)
    _, counts = assert_as_simulated(qsim, counted, arch, program, EVERY_WAY)
    to_libraries = {
        (arc["caller"], arc["callee"]): arc["calls"]
        for arc in counts["arcs"]
        if arc["callee_image"] == "[libraries]"
    }
    assert to_libraries["main", "qsort"] == 1
    bare = stripped(program, arch, tmp_path)
    assert_as_simulated(qsim, counted, arch, bare, [()], with_calls=False)


@pytest.mark.on(*ONE_OF_EACH)
def test_programs_at_a_fixed_address(qsim, guest, counted, arch):
    flags = ("-mplt", "-mno-shared") if arch in MIPS32 else ()
    program = guest("rewrite/callbacks.c", "-fno-pie", "-no-pie", *flags, arch=arch)
    assert_as_simulated(qsim, counted, arch, program, [()])


@pytest.mark.on(*THE_OTHERS)
def test_programs_without_section_headers(qsim, guest, counted, arch, tmp_path):
    def without_sections(program):
        data = bytearray(program.read_bytes())
        offset, count = (32, 48) if arch in MIPS32 else (40, 60)
        data[offset : offset + TARGETS[arch].word_bytes] = bytes(
            TARGETS[arch].word_bytes
        )
        data[count : count + 4] = bytes(4)
        (tmp_path / program.name).write_bytes(data)
        (tmp_path / program.name).chmod(0o755)
        return tmp_path / program.name

    program = without_sections(guest("rewrite/unwinding.cc", "-lstdc++", arch=arch))
    assert_as_simulated(qsim, counted, arch, program, [()], with_calls=False)
    program = without_sections(guest("rewrite/callbacks.c", "-static", arch=arch))
    assert "section headers" in qsim("rewrite", program, "-o", "out", status=2).stderr


def counts_in_source(counts, source):
    lines = [row for row in counts["lines"] if row["file"].endswith(source)]
    assert lines
    return sorted((row["line"], row["procedure"], row["count"]) for row in lines)


@pytest.mark.on(*THE_OTHERS)
def test_static_programs(qsim, guest, counted, arch, tmp_path):
    """The C library's own path depends on the environment."""
    program = guest("rewrite/callbacks.c", "-static", arch=arch)
    expected = counts_in_source(
        profile(qsim, "--engine", "jit", program), "callbacks.c"
    )
    assert counts_in_source(counted(arch, program), "callbacks.c") == expected
    assert counted(arch, stripped(program, arch, tmp_path))["lacks"] == [
        "inclusive",
        "targets",
    ]


@pytest.mark.on(*THE_OTHERS)
def test_exceptions(qsim, guest, counted, arch):
    program = guest("rewrite/unwinding.cc", "-lstdc++", arch=arch)
    assert_as_simulated(qsim, counted, arch, program, [()])


def test_exceptions_and_cancellation_with_the_unwinder_rewritten_too(
    guest, counted, on_board
):
    flags = "-DCANCEL", "-static", "-lstdc++"
    counted("mipsel", guest("rewrite/unwinding.cc", *flags))
    # Six reach the bottom, three throw 7, and one is thrown through qsort.
    destroyed = 101 * (0 + 1 + 2 + 3 + 4 + 6) + 6 + 101 * (1 + 2 + 3) + 1_000_000
    result = on_board("mipsel", "unwinding.counted")
    assert result.stdout == f"{6 + 3 * 7 + 1000} {destroyed}\n"


def procedure(counts, name):
    (row,) = (row for row in counts["procedures"] if row["name"] == name)
    return row


def stores_in(qsim, path, name):
    listing = qsim("list", path, "-asm", name)
    assert not listing.stderr
    counts = re.findall(r"^ +([\d,]+) +\w+ +(?:sw|stl) ", listing.stdout, re.M)
    return sum(int(count.replace(",", "")) for count in counts)


@pytest.mark.on(*ONE_OF_EACH)
def test_signals_that_come_anywhere_and_may_not_return(qsim, guest, on_board, arch):
    program = guest("rewrite/timer.c", arch=arch)
    assert not qsim("rewrite", program, "-o", "timer").stderr, "plain updates"
    stores, ticks = map(int, on_board(arch, "timer").stdout.split())
    assert stores_in(qsim, "timer.counts", "work") == stores
    assert procedure(report(qsim, "timer.counts"), "tick")["calls"] == ticks


@pytest.mark.on(*EVERY_FAMILY)
def test_a_crash_in_the_middle_of_a_block(qsim, guest, counted, arch):
    program = guest("exact/crash.c", *BARE, arch=arch)
    assert_as_simulated(qsim, counted, arch, program, EVERY_WAY[1:])


@pytest.mark.on(*THE_OTHERS)
def test_a_program_that_is_told_to_end(qsim, guest, on_board, tmp_path, arch):
    """It stores its progress in a file, which is there after the signal."""
    qsim("rewrite", guest("rewrite/endless.c", arch=arch), "-o", "endless")
    assert on_board(arch, "endless").returncode == -signal.SIGALRM
    progress = (tmp_path / "progress").read_bytes()
    assert stores_in(qsim, "endless.counts", "work") == int.from_bytes(
        progress, TARGETS[arch].order
    )


def stores_made(folder, arch):
    order = "<" if TARGETS[arch].order == "little" else ">"
    return sum(struct.unpack(order + "3I", (folder / "progress").read_bytes()))


@pytest.mark.on(*THE_OTHERS)
def test_a_program_that_ends_while_threads_run_and_sleep(
    qsim, guest, on_board, tmp_path, arch
):
    qsim("rewrite", guest("rewrite/busy.c", arch=arch), "-o", "busy")
    ends = {"exit": 2, "_exit": 1, "abort": -signal.SIGABRT, "orphan": 2}
    for how, status in ends.items():
        result = on_board(arch, "busy", how)
        assert result.returncode == status
        assert result.stdout == (f"{how}\n" if status == 2 else "")
        assert stores_in(qsim, "busy.counts", "work") == stores_made(tmp_path, arch)


def test_a_static_program_that_ends_so(qsim, guest, on_board, tmp_path):
    """It first runs a coroutine, which returns to code that only padding leads to."""
    qsim("rewrite", guest("rewrite/busy.c", "-static"), "-o", "busy")
    assert on_board("mipsel", "busy", "exit").stdout == "exit\n"
    assert stores_in(qsim, "busy.counts", "work") == stores_made(tmp_path, "mipsel")


def test_threads_in_the_simulator_and_threads_that_are_killed(
    qsim, guest, on_board, tmp_path, arch
):
    qsim("rewrite", guest("rewrite/busy.c", arch=arch), "-o", "busy")
    qsim("run", "./busy", "exit", status=2)
    assert stores_in(qsim, "busy.counts", "work") == stores_made(tmp_path, arch)
    on_board(arch, "busy", "kill")
    assert "may be off by one" in qsim("report", "busy.counts").stderr


@pytest.mark.on(*ONE_OF_EACH)
def test_threads_and_fork_lose_no_count(qsim, guest, on_board, arch):
    qsim("rewrite", guest("rewrite/crowd.c", arch=arch), "-o", "crowd")
    assert on_board(arch, "crowd").returncode == 0
    work = procedure(report(qsim, "crowd.counts"), "work")
    expected = 2 * 3 * 200_000 * 2
    assert work["calls"] == expected
    assert work["self"] == expected * (1 if arch in ALPHA else 2)


@pytest.mark.parametrize("threads", ["no", "yes"])
def test_counters_carry_into_their_high_half(
    qsim, guest, on_board, tmp_path, arch, threads
):
    """The program's file holds its first record, so its counters can be given a start."""
    program = guest("rewrite/small.S", arch=arch)
    qsim("rewrite", program, "--counters", "slow", "--threads", threads, "-o", "small")
    start, order = 2**32 - 2, "<" if arch == "mipsel" else ">"
    data = bytearray((tmp_path / "small").read_bytes())
    first_block = data.index(b"\x89QCNT") + 4096 + 8
    for at in range(first_block, first_block + 8 * 12, 8):
        struct.pack_into(order + "Q", data, at, start)
    (tmp_path / "small").write_bytes(data)
    on_board(arch, "small")
    twice = procedure(report(qsim, "small.counts"), "twice")
    assert twice["self"] == 2 * (start + 5)


def test_alpha_programs_beyond_the_reach_of_a_branch(qsim, guest, counted, tmp_path):
    source = tmp_path / "large.s"
    source.write_text(
        ".globl _start; _start: lda $9, 3\n"
        "1: bsr $26, last; subq $9, 1, $9; bne $9, 1b; lda $0, 1; clr $16; callsys\n"
        "first: ret\n"
        ".rept 70000; blbs $1, 2f; addq $1, 1, $1; 2:; .endr; ret\n"
        "last: mov $26, $10; bsr $26, first; ret ($10)\n"
    )
    program = guest(source, arch="alpha")
    slowest = "--counters", "slow", "--threads", "yes"
    assert_as_simulated(qsim, counted, "alpha", program, [slowest], with_calls=False)
    assert (tmp_path / "large.counted").stat().st_size > 2**22


LUA = """
local t = {}
for i = 1, 300 do t[i] = (i * 7919) % 257 end
table.sort(t, function(a, b) return a > b end)
local co = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i / 4) end end)
print(t[1], t[150], co(), co(), pcall(error, "thrown"), ("a,b"):gsub("%a", string.upper))
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 99)
select i, i * i % 13 as r from n; select r, count(*), sha3(r) is null from t group by r;
"""
SHELL = """
f() { echo "$1" | tr a-z A-Z; }; trap 'echo caught' USR1; kill -USR1 $$
for i in a b c; do x="$x$(f $i)"; done; echo $x $((6 * 7))
seq 200 | sort -r | awk '{ s += $1 } END { print s }' | sed 's/0/o/g' | gzip | md5sum
"""
PACKAGED = {
    "bin/busybox": ("sh", "-c", SHELL),
    "usr/bin/sqlite3": ("-box", ":memory:", SQL),
    "usr/bin/lua5.4": ("-e", LUA),
}


@pytest.mark.on(*DEBIANS)
@pytest.mark.parametrize("path", PACKAGED)
def test_debians_programs_give_their_original_output(counted, on_board, arch, path):
    root = debian_tree(arch)
    program, args = root / path, PACKAGED[path]
    before = program.read_bytes()
    result = on_board(arch, program, *args, root=root)
    assert result.returncode == 0 and result.stdout
    counts = counted(arch, program, args=args, root=root)
    assert counts["events"]["instructions"] > 5000
    assert program.read_bytes() == before


def test_busybox_counts_as_in_the_simulator(qsim, on_board, debian, tmp_path):
    """Its path depends on its name, so the rewritten one takes the original's place."""
    shutil.copy(debian / "bin/busybox", tmp_path)
    args = "factor", "600851475143"
    qsim("run", "--profile", "out.qprof", "-L", debian, "./busybox", *args)
    simulated = report(qsim, "out.qprof")
    qsim("rewrite", debian / "bin/busybox", "-o", "busybox")
    on_board("mipsel", "./busybox", *args, root=debian)
    counts = report(qsim, "busybox.counts")
    assert own(counts, "busybox") == own(simulated, "busybox")
