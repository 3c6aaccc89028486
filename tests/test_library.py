"""libqsim: its records, and a copy that is installed."""

import os
import re
import shlex
import subprocess
from collections import namedtuple

import chunks
import pytest
from conftest import BUILD, EVERY_FAMILY, ROOT, TARGETS, binutils
from scatter import scatter
from test_board_traces import GOLDEN, check_spaces

Record = namedtuple(
    "Record",
    "event pc address word access size flow conditional branch_pc taken "
    "mode asid physical_pc physical_address "
    "thread process processor space own_address line procedure",
)
FLOWS = {"jump": 1, "call": 2, "call if taken": 2, "return": 3}
SYSCALL = 4


def records(*args):
    """The line about the trace, and then the records."""
    command = [BUILD / "tests/tools/records", *map(str, args)]
    head, *lines = subprocess.check_output(command, text=True).splitlines()
    rows = (line.split(maxsplit=len(Record._fields) - 1) for line in lines)
    return head, [Record(*map(int, row[:-1]), row[-1]) for row in rows]


@pytest.mark.on(*EVERY_FAMILY)
def test_the_records_are_those_of_single_stepping(guest, arch):
    recording = scatter(guest, arch)
    steps, (head, found) = recording.steps, records(recording.trace)
    assert head == f"{head.split()[0]} 0 {len(steps)} 1"
    assert head.startswith(TARGETS[arch].isa)
    assert [(*record[:6], record.own_address) for record in found] == [
        (i, s.pc, s.reference, s.word, "-LS".index(s.access), s.size, s.address)
        for i, s in enumerate(steps)
    ]
    flows = {b.index: (FLOWS[b.flow], b.conditional) for b in recording.branches}
    flows[len(steps) - 1] = SYSCALL, False
    assert {r.event: (r.flow, r.conditional) for r in found if r.flow} == flows
    assert {r.event: (r.branch_pc, r.taken) for r in found if r.branch_pc} == {
        b.last: (steps[b.index].pc, b.taken) for b in recording.branches
    }

    store = next(r for r in found if r.procedure == "sweep" and r.size == 4)
    place = binutils("addr2line", "-e", recording.program, hex(store.pc), arch=arch)
    assert int(re.search(r":(\d+)", place)[1]) == store.line
    assert records(recording.trace, 777, 55)[1] == found[777 : 777 + 55]
    assert records(recording.trace, 1 << 60, 55)[1] == []


def test_a_boards_records_have_modes_and_physical_addresses():
    found = records(GOLDEN)[1]
    check_spaces(
        [
            (r.event, r.asid, "ksu"[r.mode], r.pc, r.physical_pc)
            + ((r.address, r.physical_address) if r.access else ())
            for r in found
        ]
    )


def test_a_file_that_cannot_be_read_gives_an_error(qsim, guest, tmp_path):
    recording = scatter(guest)
    qsim("run", "--trace=inputs", "--trace-content=inputs", recording.program)
    found = chunks.read(recording.trace)
    next(chunk for chunk in found if chunk.type == b"ADDR").payload = b"\0" * 3
    chunks.write(tmp_path / "damaged", found)
    for path, message in (
        ("absent", "No such file"),
        (ROOT / "tests/golden/labels-1.qprof", "not a trace"),
        ("inputs", "has no addresses"),
        ("damaged", "damaged"),
    ):
        command = [BUILD / "tests/tools/records", path, "0", "1"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 1 and message in result.stderr


def test_the_example_builds_against_an_installed_copy(guest, tmp_path):
    prefix, recording = tmp_path / "my tools", scatter(guest)
    subprocess.run(["make", "install", f"PREFIX={prefix}"], cwd=ROOT, check=True)
    environment = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}

    def run(*command):
        return subprocess.check_output(
            command, cwd=tmp_path, env=environment, text=True
        )

    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "qsim"))
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    mode = shlex.split(os.environ.get("CFLAGS", ""))  # such as a sanitizer's
    source = ROOT / "docs/examples/library/farthest.c"
    run("cc", "-std=c99", *strict, *mode, "-o", "farthest", source, *flags)
    environment["LD_LIBRARY_PATH"] = f"{prefix}/lib"
    stores = [
        (i, s.reference) for i, s in enumerate(recording.steps) if s.access == "S"
    ]
    gaps = [(abs(b[1] - a[1]), -b[0]) for a, b in zip(stores, stores[1:])]
    loads = sum(step.access == "L" for step in recording.steps)
    assert re.fullmatch(
        rf"{loads} loads, {len(stores)} stores\n"
        rf"{max(gaps)[0]} bytes at event {-max(gaps)[1]} in \w+: sw .*\n",
        run("./farthest", recording.trace),
    )
    assert run("pkg-config", "--modversion", "qsim") in run(prefix / "bin/qsim", "-V")

    library = prefix / "lib/libqsim.so"
    exported = re.findall(r" [^A] (\w+)", run("nm", "-D", "--defined-only", library))
    declared = re.findall(r"(qsim_\w+)\(", (prefix / "include/qsim.h").read_text())
    assert set(exported) == set(declared)
    assert not re.search("unicorn|libedit", run("ldd", library))
