"""A board's profiles, symbols and shell: a task switcher, and Debian's kernel."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import exact
import pytest
from conftest import BUILD, ROOT
from targets import BARE_MIPS
from transcript import batch

BOARD = ("--machine", "malta")
BARE = ("-nostdlib", "-static", "-G0", *BARE_MIPS)
ROUNDS, SPIN = 50, 1 + 100 * 3 + 2  # as in switcher.S
USER_INSTRUCTIONS = 1 + 10 * (4 + 2) + 1


@pytest.fixture(scope="module")
def switcher(guest):
    return guest("board/switcher.S", *BARE, "-Wl,-Ttext-segment=0x80100000")


@pytest.fixture(scope="module")
def user(guest):
    return guest("board/user.S", *BARE, "-Wl,-e,user_main,-Ttext-segment=0x700000")


def stacks_of(qsim, file, *options):
    lines = qsim("report", file, "--format=folded", *options).stdout.splitlines()
    rows = (line.rsplit(" ", 1) for line in lines)
    return {tuple(stack.split(";")): int(cost) for stack, cost in rows}


def shell(qsim, *arguments, commands, status=0):
    return qsim(*batch(*commands), *BOARD, *arguments, status=status)


def test_stacks_survive_task_switches(qsim, switcher):
    qsim("run", *BOARD, "--profile", "p", switcher)
    stacks = stacks_of(qsim, "p")
    assert stacks["__start", "task_a", "round_a", "work_a"] == ROUNDS * SPIN
    assert stacks["task_b", "round_b", "work_b"] == ROUNDS * SPIN
    assert stacks["task_c", "work_c"] == ROUNDS * SPIN
    for name in "work_c", "work_d":
        below = {stack for stack in stacks if name in stack}
        task = name.replace("work", "task")
        assert below == {(task, name), (task, name, "handler")}


def test_modes_address_spaces_and_exceptions(qsim, switcher, tmp_path):
    qsim("run", *BOARD, "--profile", "p", "--stats", "s", switcher)
    report = exact.report(qsim, "p")
    modes = {row["name"]: row["instructions"] for row in report["modes"]}
    events, handler = report["events"], exact.by_name(report)["handler"]
    assert sum(modes.values()) == events["instructions"]
    assert modes["user"] == 3 * USER_INSTRUCTIONS
    assert modes["interrupts"] == handler["self"] - 3 * 4
    assert [row["user"] for row in report["processes"]] == [0, *[USER_INSTRUCTIONS] * 3]
    assert (events["tlb-misses"], events["exceptions"]) == (3, handler["calls"] + 3)
    assert json.loads((tmp_path / "s").read_text())["events"] == events
    assert stacks_of(qsim, "p", "--event=tlb-misses") == {("[anonymous]",): 3}


def test_every_way_gives_the_same_profile(qsim, switcher, user):
    ways = [
        ("--counters=quick", "--trace=t"),
        ("--counters=slow",),
        ("--engine=interp",),
    ]
    reports = []
    for way in ways:
        qsim("run", *BOARD, *way, "--symbols", user, "--profile", "p", switcher)
        reports.append(exact.report(qsim, "p"))
    assert reports[1:] == reports[:1] * 2
    assert exact.report(qsim, "t") == reports[0]
    qsim("verify", "t")
    leaf = exact.by_name(reports[0])["user_leaf"]
    assert (leaf["image"], leaf["calls"], leaf["self"]) == (user.name, 30, 60)
    assert [row["name"] for row in reports[0]["processes"][1:]] == [str(user)] * 3


@pytest.mark.parametrize("name, total", [("work_b", ROUNDS * SPIN), ("user_leaf", 60)])
def test_only_counts_one_task(qsim, switcher, user, name, total):
    qsim("run", *BOARD, "--symbols", user, "--only", name, "--profile", "p", switcher)
    assert exact.report(qsim, "p")["events"]["instructions"] == total


def test_only_includes_the_handlers_that_interrupt(qsim, switcher):
    qsim("run", *BOARD, "--profile", "whole", switcher)
    qsim("run", *BOARD, "--only", "work_c", "--profile", "part", switcher)
    inclusive = exact.by_name(exact.report(qsim, "whole"))["work_c"]["inclusive"]
    assert (
        exact.report(qsim, "part")["events"]["instructions"]
        == inclusive
        > ROUNDS * SPIN
    )


def test_a_symbol_list_may_be_untidy(qsim, switcher, tmp_path):
    with open(tmp_path / "map", "wb") as file:
        file.write(
            b"\xef\xbb\xbf00400000 T first\r\n\r\n/ # cat /proc/kallsyms\r\n"
            + b"x" * 5000
            + b"\n\x00\xff\n00400018\tt\tsecond\x1b\t[module]\r\n00400020 d end"
        )
    qsim("run", *BOARD, "--symbols", "map", "--profile", "p", switcher)
    procedures = exact.by_name(exact.report(qsim, "p"))
    assert procedures["first"]["self"] == 3 * (USER_INSTRUCTIONS - 20)
    assert procedures["second\x1b"]["calls"] == 30
    assert "\x1b" not in qsim("report", "p").stdout


@pytest.mark.parametrize("text", [b"", b"00000000 T hidden\n", b"\x7fELF\x01"])
def test_a_useless_symbol_file_is_refused(qsim, switcher, tmp_path, text):
    with open(tmp_path / "map", "wb") as file:
        file.write(text)
    result = qsim("run", *BOARD, "--symbols", "map", switcher, status=125)
    assert "map" in result.stderr


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
def test_the_shell_stops_at_exceptions(qsim, switcher, user, engine):
    commands = [
        *("tbreak at-event 2 exceptions", "c", "p $exceptions", "bt"),
        *("catch exception tlb-miss", "c", "p/x $badvaddr", "info cp0", "delete"),
        *("tbreak user_leaf", "c", "bt", "info tlb"),
        *("break every 2 tlb-misses", "c", "p $tlb_misses", "info events"),
    ]
    options = "--engine", engine, "--symbols", user, switcher
    out = shell(qsim, *options, commands=commands).stdout
    assert re.findall(r"^\$\d = (\w+)", out, re.M) == ["2", "0x400000", "2"]
    frames = re.findall(r"^#\d +(?:0x\w+ in )?(\S+)", out, re.M)
    assert frames == "handler <exception> work_d task_d user_leaf user_main".split()
    assert re.search(r"^cause +0x\w+  tlb-load", out, re.M)
    assert re.search(r"^ +0  0x00400000 +4K +1  0x\w+ v-  0x00000000 --$", out, re.M)
    assert re.search(r"^tlb-misses +2$", out, re.M)


def test_finish_waits_for_its_own_task(qsim, switcher):
    commands = ["tbreak round_b", "c", "finish", "bt", "goto 700", "bt"]
    out = shell(qsim, switcher, commands=commands).stdout
    frames = re.findall(r"^#\d +0x\w+ in (\S+)", out, re.M)
    assert frames == "task_b work_a round_a task_a __start".split()


def test_the_golden_profile_has_its_modes(qsim):
    report = exact.report(qsim, ROOT / "tests/golden/system-1.qprof")
    assert report["modes"][2]["instructions"] == 3 * USER_INSTRUCTIONS
    assert report["events"]["tlb-misses"] == 3


def test_linux_with_its_own_symbols(qsim, guest, malta, tmp_path):
    """The first boot lists the kernel's symbols, and the second does the same with them."""
    libraries = [
        Path("/usr/mipsel-linux-gnu/lib", name) for name in ("ld.so.1", "libc.so.6")
    ]
    family = guest("board/family.c", "-O2", "-fPIE", "-pie", "-pthread")
    (tmp_path / "root/lib").mkdir(parents=True)
    for file in family, *libraries:
        shutil.copy(file, tmp_path / "root/lib")
    pack = f"(cat {malta}/initrd.cpio; cd root; find . | cpio -o -H newc) > initrd"
    subprocess.run(pack, shell=True, cwd=tmp_path, check=True, capture_output=True)
    session = f"/lib/{family.name}\ngrep -i ' [tw] ' /proc/kallsyms\nexit\n"
    (tmp_path / "typed").write_text(session)

    def boot(log, *options):
        append = "--append=console=ttyS0 cryptomgr.notests"
        words = "--initrd=initrd", "--stdin=typed", "--profile=p", append, *options
        command = BUILD / "qsim", "run", *BOARD, *words, malta / "vmlinuz"
        with open(tmp_path / log, "w") as out:  # a pipe would wake us for each byte
            subprocess.run(command, cwd=tmp_path, stdout=out, check=True, timeout=900)
        return exact.report(qsim, "p")

    plain = boot("kallsyms")
    files = "kallsyms", family, *libraries
    named = boot("log", *(f"--symbols={file}" for file in files))
    assert plain["modes"] == named["modes"]
    for key in "threads", "processes":
        assert [row["instructions"] for row in plain[key]] == [
            row["instructions"] for row in named[key]
        ]
    unpacker = [row["name"] for row in plain["procedures"] if row["image"] == "vmlinuz"]
    assert unpacker and "[data]" not in unpacker

    calls = {row["name"]: row["calls"] for row in named["procedures"]}
    assert calls["work"] == calls["sys_sched_yield"] == 130
    assert calls["handle_sys"] == named["events"]["syscalls"]
    processes = [p["process"] for p in named["processes"] if p["name"] == str(family)]
    work = [row for row in named["thread_procedures"] if row["name"] == "work"]
    assert sorted(
        (processes.index(named["threads"][row["thread"]]["process"]), row["calls"])
        for row in work
    ) == [(0, 10), (0, 20), (1, 100)]

    landmarks = "main in_child in_thread in_handler work sys_sched_yield".split()
    assert {
        " ".join(name for name in stack if name in landmarks[:-1])
        for stack in stacks_of(qsim, "p")
        if landmarks[-1] in stack
    } == {"main work", "main in_child work", "main in_handler work", "in_thread work"}
