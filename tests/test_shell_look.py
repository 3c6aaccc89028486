"""Looking at a stopped guest, changing it and measuring it."""

import random
import re
import struct
import subprocess

import exact
import pytest
from conftest import DEBIANS, MIPS, MIPS64, TARGETS, qemu_command, symbols
from transcript import GUESTS, answers, batch, line_of, numbers, places, stops

TYPES = ["signed char", "unsigned char", "short", "unsigned", "long", "long long"]
OPERATORS = "+ - * & | ^ && || < > <= >= == !=".split()


def random_operand(dice, depth):
    if depth == 0 or dice.random() < 0.3:
        number = dice.choice(
            [0, 1, 2, 7, 255, 2**31 - 1, 2**31, 2**32 - 1, 2**40]
        )
        return dice.choice([str, hex])(number) + dice.choice(["", "", "u", "LL"])
    inner = random_expression(dice, depth - 1)
    return dice.choice(
        [
            f"({inner})",
            f"{dice.choice('-~!')}({inner})",
            f"({dice.choice(TYPES)})({inner})",
            f"(({inner}) {dice.choice(['<<', '>>'])} {dice.randrange(32)})",
            f"({inner}) {dice.choice('/%')} {dice.randrange(1, 99)}",
            f"({inner} ? {random_operand(dice, 0)} : {random_operand(dice, 0)})",
        ]
    )


def random_expression(dice, depth):
    text = random_operand(dice, depth)
    for _ in range(dice.randrange(3)):
        text += f" {dice.choice(OPERATORS)} {random_operand(dice, depth)}"
    return text


@pytest.mark.on(*DEBIANS)
def test_random_expressions_agree_with_the_cross_compiler(qsim, guest, arch, tmp_path):
    dice = random.Random(1)
    cases = [f"(long long)({random_expression(dice, 3)})" for _ in range(500)]
    body = "".join(f'printf("%lld\\n", {case});\n' for case in cases)
    source = tmp_path / "cases.c"
    source.write_text(f"#include <stdio.h>\nint main(void) {{\n{body}}}\n")
    program = guest(source, "-w", "-fwrapv", "-static", arch=arch)
    expected = subprocess.check_output(
        [*qemu_command(arch), program], text=True
    ).split()
    output = qsim(*batch(*(f"print {case}" for case in cases)), program).stdout
    assert answers(output) == expected


@pytest.mark.on(*MIPS)
def test_symbols_give_their_values_by_size(qsim, guest, arch):
    program = guest("shell/walk.c", "-static", arch=arch)
    at = symbols(program)
    cases = {
        "total": "7",
        "small": "-3 '\\375'",
        "wide": str(2**40),
        "(double)ratio": "0.1",
        "/f ratio": "0.1",
        "((short *)halves)[3]": "-4",
        "&total": f"{at['total']:#x} <total>",
        "square + 4": f"{at['square'] + 4:#x} <square+4>",
        "/x -total": "0xfffffff9",
        "/t total": "111",
        "/o 8": "010",
        "/c 65": "65 'A'",
        "$1 + $3": str(7 + 2**40),
        "$$": "65",
    }
    output = qsim(*batch(*(f"print {case}" for case in cases)), program).stdout
    assert answers(output) == list(cases.values())


@pytest.mark.on(*MIPS)
def test_x_shows_memory_in_the_guests_byte_order(qsim, guest, arch):
    commands = ["x/2dh halves", "x", "x/4xb &total", "x/xg &wide", "x/s greeting"]
    program = guest("shell/walk.c", "-static", arch=arch)
    rows = qsim(*batch(*commands), program).stdout.splitlines()
    seven = (7).to_bytes(4, TARGETS[arch].order)
    assert [row.split("\t")[1:] for row in rows] == [
        ["1", "-2"],
        ["3", "-4"],
        [f"{byte:#04x}" for byte in seven],
        ["0x0000010000000000"],
        ['"hi\\tthere\\033[2J"'],
    ]
    address, digits = symbols(program)["halves"] + 4, 2 * TARGETS[arch].word_bytes
    assert rows[1].startswith(f"0x{address:0{digits}x} <halves+4>:")


@pytest.mark.on(MIPS64)
def test_a_64_bit_guest_is_seen_and_changed_in_full(qsim, guest, arch, engine):
    program = guest("shell/walk.c", "-O0", "-static", arch=arch)
    at = symbols(program)
    commands = [
        "break square if $t9 > 0xffffffff",
        "run",
        "print $t9",
        "print $sp % 16",
    ]
    commands += ["set $a4 = wide * 3 + 1", "set $r9 = -1", "set $d3 = 0.1", "stepi"]
    commands += [
        "print $r8",
        "print (unsigned long)$a5",
        "print $d3",
        "info registers a4",
    ]
    commands += ["set $a0 = 10", "finish", "delete", "backtrace 1", "continue"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert at["square"] > 2**32 and stops(output)[0][1:3] == (at["square"], "square")
    expected = [at["square"], 0, 3 * 2**40 + 1, 2**64 - 1, 0.1, 100]
    assert [answer.split()[0] for answer in answers(output)] == list(map(str, expected))
    assert re.search(r"a4 +0x0000030000000001 ", output)
    assert re.search(r"#0 +0x00000001\w{8} in main ", output)
    assert f"result {24 - 9 + 100}," in output


@pytest.mark.on(*MIPS)
def test_a_negative_address_has_the_guests_width(qsim, guest, arch):
    program = guest("shell/walk.c", "-O0", "-static", arch=arch)
    errors = qsim(*batch("x -8", "print *-8"), program, status=1).stderr
    address = hex(2 ** (64 if arch in MIPS64 else 32) - 8)
    assert re.findall(r"0x\w+", errors) == [address, address]


def test_special_registers_show_their_true_values(qsim, guest, engine, arch):
    program = guest("shell/registers.s", "-mfp32", arch=arch)
    commands = ["break ready", "run", "info all-registers", "p $d2", "p $f4", "p/x $r8"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    rows = {row.split()[0]: row.split()[1:] for row in output.splitlines() if row}
    hi, lo = divmod(0x12345678 * -0x1000 % 2**64, 2**32)
    (single,) = struct.unpack("I", struct.pack("f", 2.25))
    raw = [int(rows[name][0], 16) for name in ("hi", "lo", "fcsr", "f3", "f4")]
    assert raw == [hi, lo, 1, 0x3FF80000, single]
    assert rows["f2"][-2:] == ["double", "1.5"] and rows["f4"][2] == "2.25"
    assert [a.split()[0] for a in answers(output)] == ["1.5", "2.25", "0x12345678"]


def test_set_changes_floating_point_registers(qsim, guest, engine, arch):
    program = guest("shell/registers.s", "-mfp32", arch=arch)
    commands = ["break ready", "run", "set $d2 = 40.5", "set $f4 = 2", "continue"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert "exited with status 42" in output


def test_set_changes_registers_memory_and_code(qsim, guest, engine, arch):
    commands = ["break square", "run", "set $a0 = 10", "set var total += 1", "delete"]
    commands += [f"set *((char *)&total + {2 if arch == 'mips' else 1}) = 1", "c"]
    program = guest("shell/walk.c", arch=arch)
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert f"result {24 - 9 + 100}, total {256 + 8}" in output

    commands = ["stepi 12", "set *(add_five + 4) += 1", "continue"]
    program = guest("shell/loop.s", arch=arch)
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert f"exited with status {5 + 6 + 6}" in output


def test_backtrace_lists_each_call(qsim, guest, engine):
    commands = batch("break sum_to if $a0 == 2", "run", "backtrace 4")
    output = qsim("--engine", engine, *commands, guest("shell/walk.c", "-O0")).stdout
    frames = re.findall(r"#\d+ +0x\w+ in (\w+) \(\) at walk.c:(\d+)", output)
    call, first = (line_of("walk.c", c) for c in ("recursive call", "call sum_to"))
    assert frames[1:] == [("sum_to", str(call))] * 2 + [("main", str(first))]


def test_disassemble_covers_what_objdump_does(qsim, guest):
    program = guest("shell/walk.c", "-O0", "-static")
    objdump = ["mipsel-linux-gnu-objdump", "--disassemble=sum_to", program]
    listing = subprocess.check_output(objdump, text=True)
    expected = re.findall(r"^ +(\w+):\t\w+ \t(\S+)", listing, re.M)
    output = qsim(*batch("break sum_to", "run", "disassemble"), program).stdout
    assert re.findall(r"0x00(\w+) <sum_to[+\d]*>:\t(\S+)", output) == expected
    assert f"=> 0x00{expected[0][0]}" in output


def test_list_shows_ten_lines_and_goes_on(qsim, guest):
    source = (GUESTS / "walk.c").read_text().splitlines()
    middle = line_of("walk.c", "square")
    commands = batch("list square", "list", "list walk.c:2,3")
    output = qsim(*commands, guest("shell/walk.c", "-O0")).stdout
    shown = [*range(middle - 5, middle + 15), 2, 3]
    assert output.splitlines() == [f"{n}\t{source[n - 1]}" for n in shown]


def test_info_shows_events_threads_and_maps(qsim, guest):
    program = guest("shell/loop.s")
    output = qsim(*batch("stepi 12", "i events", "i threads", "i maps"), program).stdout
    counts = dict(re.findall(r"^([a-z]+) +(\d+)$", output, re.M))
    assert [int(n) for n in counts.values()] == [12, 1, 1, 3, 1, 1]
    assert f"* 1   {symbols(program)['loop']:#010x}" in output
    start, end = re.search(rf"(\w+) (\w+) r-x {program}", output).groups()
    assert int(start, 16) <= symbols(program)["loop"] < int(end, 16)
    assert "rw" in next(row for row in output.splitlines() if "[stack]" in row)


def test_the_profile_counts_from_its_reset(qsim, guest, engine):
    commands = ["stepi 5", "profile reset", "stepi 20", "profile top 1"]
    commands += ["profile save my profile"]
    output = qsim("--engine", engine, *batch(*commands), guest("shell/loop.s")).stdout
    report = exact.report(qsim, "my profile")
    assert report["events"]["instructions"] == 20
    costs = {row["name"]: row["self"] for row in report["procedures"]}
    assert costs["add_five"] == 2 * 2
    assert re.search(rf"\b{max(costs.values())}\b.*{max(costs, key=costs.get)}", output)


def test_a_trace_holds_what_ran_between_start_and_stop(qsim, guest, engine):
    commands = ["stepi 4", "trace start out.trc", *["stepi"] * 9, "trace stop", "c"]
    output = qsim("--engine", engine, *batch(*commands), guest("shell/loop.s")).stdout
    dump = qsim("dump", "out.trc", "--format", "lackey").stdout
    fetched = [int(address, 16) for address in re.findall(r"^I +(\w+)", dump, re.M)]
    assert fetched == [stop[1] for stop in stops(output)[:9]]


def test_a_replay_stops_where_the_run_did_and_cannot_be_changed(qsim, guest, engine):
    program = guest("shell/walk.c", "-O0")
    qsim(*batch("trace start out.trc", "run"), program)
    commands = ["break printf", "run", "p $a1", "finish", "next", "start"]
    live = qsim(*batch(*commands), program).stdout
    replay = ["replay", "--engine", engine, *batch(*commands, "set $a0 = 1", "run x")]
    result = qsim(*replay, "out.trc", status=1)
    assert stops(result.stdout) == stops(live)
    assert places(live)[2] == ("main", line_of("walk.c", "after printf"))
    assert numbers(result.stdout) == [24, len("result 24, total 7\n")]
    assert "nothing in it can be changed" in result.stderr
    assert "takes its arguments and input from the trace" in result.stderr


def test_the_replay_of_a_window_keeps_the_event_numbers_of_the_run(qsim, guest):
    window = ["--trace", "out.trc", "--trace-from", 10, "--trace-count", 12]
    qsim("run", *window, guest("shell/loop.s"), status=15)
    commands = ["break at-event 9", "break every 5", "run", "c", "c", "c"]
    result = qsim("replay", *batch(*commands), "out.trc", status=1)
    assert "the trace begins later, after 10 instructions" in result.stderr
    assert [stop[0] for stop in stops(result.stdout)] == [10, 15, 20, 22]


def test_debians_stripped_lua_can_be_followed(qsim, debian):
    commands = [
        "break lua_pushinteger if $a2 == 5",
        "run -e 'return select(\"#\",1,1,1,1,1)'",
    ]
    commands += ["backtrace", "finish", "profile top", "delete", "continue"]
    output = qsim("-L", debian, *batch(*commands), debian / "usr/bin/lua5.4").stdout
    assert places(output)[0][0] == "lua_pushinteger"
    assert "in lua_pcallk" in output and "exited with status 0" in output
