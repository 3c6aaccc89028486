"""The exports of `qsim dump`, read by the rules of the programs that they are for."""

import json
import re
import struct
import subprocess
from collections import Counter, namedtuple

import pytest
from conftest import BUILD, EVERY_FAMILY, ROOT, binutils
from scatter import record, scatter
from stepping import counts_of, lackey_stream

pytestmark = pytest.mark.on(*EVERY_FAMILY)

# ChampSim's inc/trace_instruction.h.
INPUT_INSTR = struct.Struct("<QBB2s4s2Q4Q")
SP, FLAGS, IP = 6, 25, 26
Instr = namedtuple("Instr", "ip is_branch taken writes reads stores loads")


def champsim(qsim, trace, *options):
    data = qsim("dump", trace, "--format", "champsim", *options, text=False).stdout
    return [
        Instr(*f[:3], set(f[3]) - {0}, set(f[4]) - {0}, {*f[5:7]} - {0}, {*f[7:]} - {0})
        for f in INPUT_INSTR.iter_unpack(data)
    ]


def branch_kind(instr):
    """What ChampSim's inc/instruction.h makes of a record."""
    if IP not in instr.writes:
        return None
    special, other = instr.reads & {SP, FLAGS, IP}, instr.reads - {SP, FLAGS, IP}
    if special <= {IP} and not other:
        return "jump"
    if not special:
        return "indirect jump"
    if IP in special and SP not in special | instr.writes:
        return "conditional"
    if SP in instr.writes and special == {SP, IP}:
        return "indirect call" if other else "call"
    return "return" if SP in instr.writes & special and IP not in special else "other"


def expected_kind(branch):
    if branch.flow == "return":
        return "return"
    is_call = branch.flow.startswith("call") and branch.taken
    if branch.conditional and not is_call:
        return "conditional"
    return "indirect " * branch.indirect + ("call" if is_call else "jump")


def assert_champsim_sees(instrs, recording):
    steps, kinds = list(recording.steps), [(None, 0)] * len(recording.steps)
    assert [instr.ip for instr in instrs] == [step.pc for step in steps]
    for branch in recording.branches:
        steps[branch.index], steps[branch.last] = (
            steps[branch.last],
            steps[branch.index],
        )
        kinds[branch.last] = expected_kind(branch), branch.taken
    assert [(branch_kind(instr), instr.taken) for instr in instrs] == kinds
    for instr, step, after in zip(instrs, steps, instrs[1:]):
        assert instr.is_branch == (IP in instr.writes)
        assert instr.is_branch or after.ip == instr.ip + 4
        assert instr.loads == ({step.reference} if step.access == "L" else set())
        assert instr.stores == ({step.reference} if step.access == "S" else set())


def test_champsim_sees_every_reference_and_the_kind_of_every_branch(qsim, guest, arch):
    recording = scatter(guest, arch)
    assert_champsim_sees(champsim(qsim, recording.trace), recording)


def test_champsim_sees_branches_that_annul_their_slots(qsim, guest):
    recording = record(guest("exact/likely.S"))
    assert_champsim_sees(champsim(qsim, recording.trace), recording)


def test_champsim_gets_the_registers_of_the_manual_and_a_record_for_each_event(
    qsim, guest
):
    t0, t1, s0, s1 = (32 + number for number in (8, 9, 16, 17))
    qsim("run", "--trace", "t", "--max-events", 99, guest("trace/long.S"), status=124)
    add, store = champsim(qsim, "t", "--from", 3, "--count", 2)
    assert (add.writes, add.reads) == ({t0}, {s0, t1})
    assert (store.writes, store.reads) == (set(), {s1, t0})
    ips = [instr.ip for instr in champsim(qsim, "t")]
    for cut in range(13, 18):  # the branch is at event 14
        shards = champsim(qsim, "t", "--count", cut) + champsim(
            qsim, "t", "--from", cut
        )
        assert [instr.ip for instr in shards] == ips


@pytest.mark.parametrize("interval", [7, 1000])
def test_simpoint_gets_the_blocks_of_each_interval(qsim, guest, arch, interval):
    recording = scatter(guest, arch)
    ends, numbers, blocks = {branch.last for branch in recording.branches}, {}, []
    for index, step in enumerate(recording.steps):
        if not index or index - 1 in ends:
            block = numbers.setdefault(step.pc, len(numbers) + 1)
        blocks.append(block)

    text = qsim("dump", recording.trace, "--format=simpoint", "--interval", interval)
    # SimPoint's FVParser wants a T, pairs after colons, and a newline even at the end.
    assert re.fullmatch(r"(T(:\d+:\d+ )+\n)+", text.stdout)
    assert [
        {int(block): int(count) for block, count in re.findall(r":(\d+):(\d+)", line)}
        for line in text.stdout.splitlines()
    ] == [Counter(blocks[at : at + interval]) for at in range(0, len(blocks), interval)]


def chrome(qsim, trace, *options):
    text = qsim("dump", trace, "--format", "chrome", *options).stdout
    events = json.loads(text)["traceEvents"]
    assert all(e["ph"] in "XM" and {"pid", "tid", "name"} <= set(e) for e in events)
    return events


def innermost(events, tid):
    """The name of the deepest slice at each time. Viewers drop slices that do not nest."""
    slices = [e for e in events if e["ph"] == "X" and e["tid"] == tid]
    names, ends = {}, []
    for each in sorted(slices, key=lambda each: (each["ts"], -each["dur"])):
        start, end = each["ts"], each["ts"] + each["dur"]
        ends = [later for later in ends if later > start] + [end]
        assert end == min(ends)
        names.update(dict.fromkeys(range(start, end), each["name"]))
    return names


def test_chrome_gets_a_slice_for_each_call(qsim, guest, arch):
    recording = scatter(guest, arch)
    symbols = re.findall(
        r"(\w+) [tT] (\w+)", binutils("nm", recording.program, arch=arch)
    )
    starts = {name: int(address, 16) for address, name in symbols}
    events = chrome(qsim, recording.trace)
    (named,) = (each for each in events if each["name"] == "thread_name")
    names = innermost(events, named["tid"])
    assert [starts[names[now]] for now in range(len(names))] == [
        step.procedure for step in recording.steps
    ]

    counts, image = counts_of(recording.program, None), recording.steps[0].image
    for name in "sweep", "gather", "descend":
        slices = [each for each in events if each["name"] == name]
        times = {t for e in slices for t in range(e["ts"], e["ts"] + e["dur"])}
        assert len(slices) == counts.calls[image, starts[name]]
        assert len(times) == counts.inclusive[image, starts[name]]

    long = [each for each in events if each.get("dur", 100) >= 100]
    assert chrome(qsim, recording.trace, "--shortest", 100) == long != events
    part = chrome(qsim, recording.trace, "--from", 500, "--count", 300)
    assert innermost(part, named["tid"]) == {now: names[now] for now in range(500, 800)}


def test_the_manual_cuts_shards_that_add_up(guest, tmp_path):
    recording = scatter(guest)
    manual = (ROOT / "docs/exports.md").read_text()
    (script,) = re.findall(r"```sh\n(.*?)```", manual, re.S)
    (tmp_path / "run.trc").symlink_to(recording.trace)
    environment = {"PATH": f"{BUILD}:/usr/bin:/bin", "HOME": tmp_path}
    output = subprocess.check_output(
        ["bash", "-e", "-c", script.replace("100000000", "4000")],
        cwd=tmp_path,
        env=environment,
        text=True,
    )
    shards = sorted(tmp_path.glob("shard-*"), key=lambda path: int(path.stem[6:]))
    joined = subprocess.check_output(["zstdcat", *shards], text=True)
    assert len(shards) > 1 and joined.splitlines() == lackey_stream(recording.steps)
    accesses = re.findall(r'^  "l1i": .*"accesses": (\d+)', output, re.M)
    assert sum(map(int, accesses)) == len(recording.steps)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--interval 5", "add --format simpoint"),
        ("--format simpoint --interval 0", "1 or more"),
        ("--format din --shortest 5", "add --format chrome"),
        ("--cpu 1", "no such thread, process or processor"),
    ],
)
def test_a_mistake_is_named_with_its_cure(qsim, guest, options, message):
    result = qsim("dump", scatter(guest).trace, *options.split(), status=2)
    assert message in result.stderr
