"""Variables, types and frames from DWARF, against gdb and the guests' own source."""

import os
import random
import re
import shutil
import subprocess
import time

import pytest
from conftest import EVERY_FAMILY, MIPS32, ROOT, qemu_command, tool
from transcript import answers, batch, line_of, numbers

DATA = "names/data.c"

pytestmark = pytest.mark.on(*EVERY_FAMILY)

GLOBALS = """head; tail; *head.next; head.next->at[1].y; head.bits; head.bits.middle; head.word
&head.at; head.next; head.name; *head.name; head.colour; tail.is_last; BLUE; grid; grid[1]
*grid; &grid[1][2]; sparse; text; text[1]; words; ratio; half * 3; big; access_rights; row
*row; sizeof head; sizeof(struct point); sizeof(node_t *); sizeof grid[0]; /x tail.at
/d text; (enum colour)5; (enum access)9; ((struct point *)grid)[1]; *(node_t *)&tail
&tail.at[1] - tail.at"""


def at(comment):
    return f"data.c:{line_of('../' + DATA, comment)}"


def build(guest, arch, level="-O0"):
    return guest(DATA, level, "-static", arch=arch)


def gdb(arch, program, folder, *commands):
    socket = folder / "gdb.socket"
    command = [*qemu_command(arch), "-g", socket, program]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as qemu:
        try:
            while not socket.exists() and qemu.poll() is None:
                time.sleep(0.01)
            setup = "set print entry-values no", f"target remote {socket}"
            return subprocess.run(
                ["gdb-multiarch", "-nx", *batch(*setup, *commands), program],
                env={**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C"},
                capture_output=True,
                text=True,
                timeout=120,
            ).stdout
        finally:
            qemu.kill()


def shown(output):
    return re.findall(r"^(?:\$\d+|\w+) = .*", output, re.MULTILINE)


def functions(output):
    pattern = r"^#\d+ +(?:0x\w+ in )?([\w.]+) \(.*?\)(?: at (?:\S*/)?(\S+))?"
    return re.findall(pattern, output, re.MULTILINE)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_values_and_frames_are_those_of_gdb(qsim, guest, arch, level, tmp_path):
    program = build(guest, arch, level)
    stop = qsim(*batch(f"break {at('leaf')}"), program).stdout
    commands = [f"break *{re.search(r'0x[0-9a-f]+', stop)[0]}", *["continue"] * 3]
    commands += ["backtrace 4"] + ["info args", "info locals", "up"] * 3
    commands += [f"print {text.strip()}" for text in re.split("[;\n]", GLOBALS)]
    expected = gdb(arch, program, tmp_path, *commands)
    output = qsim(*batch(*commands), program).stdout
    # gdb lists an inlined function's arguments backward. In optimised code it misses some
    # values and lists `doubled` twice, and GCC may misplace a struct argument.
    known = {"depth": "5", "weight": "2.25", "rounds": "4"}
    wrong = ("point", "doubled = <", *known) if level == "-O2" else ()
    for name, value in (line.split(" = ", 1) for line in shown(output)):
        assert value in (known.get(name, value), "<optimized out>"), name
    ours, theirs = (
        sorted(line for line in shown(text) if not line.startswith(wrong))
        for text in (output, expected)
    )
    assert len(theirs) > 45 and ours == theirs
    # gdb shows a caller at its delay slot, which may belong to another line than the call.
    assert [row[0] for row in functions(output)] == [
        row[0] for row in functions(expected)
    ]
    assert functions(output)[1:4] == [(n, at(n)) for n in ("inner", "outer", "main")]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_arguments_are_known_at_a_functions_first_instruction(qsim, guest, arch, level):
    commands = "break leaf if n == 10 && part > 1", "run", "info args", "print wide"
    output = shown(qsim(*batch(*commands), build(guest, arch, level)).stdout)
    assert output[:5] + output[6:] == [
        "n = 10",
        "letter = 113 'q'",
        "scale = 2.25",
        "part = 1.5",
        f"count = {2**33}",
        "$1 = 2.5",
    ]
    assert output[5] == "point = {x = 5, y = 9}" or level == "-O2"


@pytest.mark.on(MIPS32)
def test_the_dwarf_of_go_and_clang(qsim, guest, arch):
    program = guest("names/dialects.S", "-g0", arch=arch)
    commands = "break work", "run", "print kept", "print changed", "print 'main.total'"
    output = qsim(*batch(*commands), program).stdout
    assert answers(output) == ["41", "<optimized out>", "47"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_variables_are_read_and_set_beyond_the_c_library(qsim, guest, arch, level):
    program = build(guest, arch, level)
    start = "tbreak outer", "tbreak compare", "run", "set var rounds = 2", "continue"
    names = [name for name, _ in functions(qsim(*batch(*start, "bt"), program).stdout)]
    commands = f"frame {names.index('sort')}", "print first", "print kept"
    changes = "set var kept += 1", "set var head.bits.middle = -64", "print head.bits"
    output = qsim(*batch(*start, *commands, *changes, "continue"), program).stdout
    assert answers(output) == [
        "31",
        "1000",
        f"{{low = 5, middle = -64, high = {2**39}}}",
    ]
    assert f"{3 * 3 + 3 * 4 + 1} {31 * 1001} -64\n" in output


@pytest.mark.on(("mipsel", "mips64"))
def test_dwarf_4_compressed_and_position_independent(qsim, guest, arch):
    commands = batch("start", "print head.bits", "print *head.next->name", "print own")
    output = qsim(
        *commands, guest(DATA, "-gdwarf-4", "-gz", "-pie", "-fpie", arch=arch)
    )
    bits = f"{{low = 5, middle = -9, high = {2**39}}}"
    assert answers(output.stdout) == [bits, "116 't'", "77"]


@pytest.mark.on(("mips", "alpha"))
def test_a_replay_needs_no_file(qsim, guest, arch, tmp_path):
    shutil.copy(build(guest, arch, "-O2"), tmp_path / "data")
    commands = batch(
        "break leaf if n > 8", "run", "bt", "up 2", "info locals", "p *node"
    )
    live = qsim(*commands, "./data").stdout
    qsim("--trace", "t", "./data")
    (tmp_path / "data").unlink()
    assert "(inlined)" in live and "total = 22" in live
    assert qsim("replay", *commands, "t").stdout == live


def test_a_trace_without_dwarf_has_no_debug_chunk(qsim, guest, tmp_path):
    for flag, expected in ("-g0", False), ("-g", True):
        qsim("--trace", "t", guest(DATA, flag))
        assert (b"TDBG" in (tmp_path / "t").read_bytes()) == expected


def test_displays_follow_the_stops_while_they_are_in_scope(qsim, guest):
    commands = "break leaf", "run", "display n", "display/x ratio > 0", "continue"
    more = "finish", "undisplay 2", "continue", "undisplay", "continue"
    output = qsim(*batch(*commands, *more), build(guest, "mipsel")).stdout
    flag = "2: /x ratio > 0 = 0x1"
    found = re.findall(r"^\d: .*", output, re.MULTILINE)
    assert found == ["1: n = 6", flag, "1: n = 8", flag, flag, "1: n = 10"]


def test_the_history_keeps_a_struct_as_it_was(qsim, guest):
    commands = (
        "start",
        "print head",
        "set var head.at[0].y = 9",
        "start",
        "print $1.at[0].y",
    )
    output = qsim(*batch(*commands), build(guest, "mipsel")).stdout
    assert numbers(output[output.index("$2") :]) == [2]


@pytest.mark.parametrize(
    "command, message",
    [
        ("print head.nope", "node_t has no member 'nope'"),
        ("print ratio.x", "only a struct or a union has members"),
        ("print head + 1", "expected a number or a pointer"),
        ("print *tail.next", "cannot access memory at 0x0"),
        ("print &head.bits.low", "only something in memory has an address"),
        ("set var head = tail", "one at a time"),
        ("break leaf if rounds", "no symbol 'rounds'"),
        ("frame 99", "the outermost frame is number"),
        ("down", "innermost"),
        ("undisplay 3", "a display's number"),
    ],
)
def test_mistakes_are_explained(qsim, guest, command, message):
    result = qsim(*batch("start", command), build(guest, "mipsel"), status=1)
    assert message in result.stderr


def test_cxx_variables(qsim, guest):
    names = "scale", "*this", "id", "made", "geometry::shape::sides", "this->width"
    commands = "break geometry::shape::area", "run", *(f"print {n}" for n in names)
    program = guest("names/shapes.cc", "-O0", "-lstdc++")
    whole = "{<base> = {id = 11}, width = 1.5}"
    output = qsim(*batch(*commands), program).stdout
    assert answers(output) == ["5", whole, "11", "3", "4", "1.5"]


def test_damaged_dwarf_does_no_harm(qsim, guest, tmp_path):
    program = build(guest, "mipsel", "-O2")
    table = subprocess.check_output(
        [tool("mipsel", "readelf"), "-SW", program], text=True
    )
    rows = re.findall(r"\.debug_\w+ +\w+ +\w+ (\w+) (\w+)", table)
    ranges = [(int(start, 16), int(size, 16)) for start, size in rows]
    commands = ["break leaf", "run", "bt"] + ["info args", "info locals", "up"] * 3
    commands += [f"print {name}" for name in ("head", "*head.next", "grid", "handler")]
    chance, original, outputs = random.Random(1), program.read_bytes(), set()
    for _ in range(60):
        data = bytearray(original)
        for _ in range(chance.choice([1, 5, 30])):
            start, size = chance.choices(ranges, [size for _, size in ranges])[0]
            data[start + chance.randrange(size)] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(data)
        result = qsim(*batch(*commands), "./damaged", status=None, errors="replace")
        assert result.returncode in (0, 1), result.stderr
        outputs.add(result.stdout)
    assert len(outputs) > 10


def test_the_golden_trace_keeps_its_variables(qsim):
    """This file is never made again. It has names/pair.c, big-endian and unoptimised."""
    commands = batch("break sum", "run", "print *pair", "up", "info locals")
    output = qsim("replay", *commands, ROOT / "tests/golden/variables-1.trc").stdout
    assert shown(output) == ["$1 = {first = 3, second = -4}", "total = 10"]
