"""Symbols, procedures and source lines, against binutils."""

import random
import re
import subprocess
from collections import defaultdict

import pytest

from conftest import BUILD, MIPS, ROOT, TARGETS, binutils

CALLS = "profile/calls.c"

pytestmark = pytest.mark.on(*MIPS)


def image_facts(program, *args, arch="mipsel"):
    command = [BUILD / "tests/tools/image_facts", TARGETS[arch].isa, program, *args]
    return subprocess.run(command, capture_output=True, timeout=60)


def facts(program, mode="elf", *args, arch="mipsel"):
    """The tool's rows by kind, with numbers as numbers."""
    result = image_facts(program, mode, *args, arch=arch)
    assert result.returncode == 0, result.stderr
    rows = defaultdict(list)
    for line in result.stdout.decode().splitlines():
        kind, *fields = line.split("\t")
        rows[kind].append(tuple(int(f) if f.isdigit() else f for f in fields))
    return rows


def functions(program, arch="mipsel"):
    """Address, size and name of each function that readelf lists."""
    pattern = r"([0-9a-f]{8,}) +(\w+) FUNC +\w+ +\w+ +(?:\[.*?\] +)?\d+ ([^@\s]+)"
    found = re.findall(pattern, binutils("readelf", "-sW", program, arch=arch))
    return {(int(address, 16), int(size, 0), name) for address, size, name in found}


def procedures(program, arch="mipsel"):
    rows = facts(program, arch=arch)["procedure"]
    return {start: name for start, _, name, _ in rows if name != "[data]"}


def test_every_function_is_a_symbol_and_a_procedure(guest, arch):
    program = guest(CALLS, "-static", arch=arch)
    known = facts(program, arch=arch)
    expected = functions(program, arch)
    assert len(expected) > 500
    assert expected <= {row[:3] for row in known["symbol"] if row[3]}
    ends = {start: end for start, end, _, _ in known["procedure"]}
    for address, size, name in expected:
        assert ends[address] >= address + size, name


def test_procedures_cover_every_address_once(guest):
    rows = facts(guest(CALLS))["procedure"]
    assert [row[0] for row in rows] == [0] + [row[1] for row in rows[:-1]]
    assert rows[-1][1] == 2**64 - 1


def test_data_symbols_are_not_code(guest):
    program = guest(CALLS)
    address = re.search(r"(\w+) b sink", binutils("nm", program))[1]
    assert (int(address, 16), 4, "sink", 0) in facts(program)["symbol"]


def test_the_plainest_alias_names_a_procedure(guest):
    static = set(procedures(guest(CALLS, "-static", arch="mipsel")).values())
    shared = set(procedures("/usr/mipsel-linux-gnu/lib/libc.so.6").values())
    for names in static, shared:
        assert {"printf", "malloc", "free", "write", "strchr", "memcmp"} <= names
        assert not {"_IO_printf", "__libc_malloc", "cfree", "index", "bcmp"} & names


def test_stubs_are_named(guest):
    assert "printf@plt" in procedures(guest(CALLS)).values()
    names = procedures(guest(CALLS, "-no-pie", "-fno-pic", "-mplt")).values()
    assert ".plt" in names and not any(name.startswith("sub_") for name in names)


def test_labels_start_procedures_only_if_global_or_called(guest, arch):
    known = facts(guest("profile/labels.s", arch=arch), arch=arch)
    code = [row[2:] for row in known["procedure"] if row[2] != "[data]"]
    assert code == [("__start", "skipped"), ("helper", "spin"), ("idle", "idle")]


def test_words_are_those_that_objdump_shows(guest, arch):
    program = guest(CALLS, arch=arch)
    listing = binutils("objdump", "-dz", program, arch=arch)
    rows = re.findall(r"^ +(\w+):\t(\w{8}) ", listing, re.MULTILINE)
    expected = [(int(address, 16), int(word, 16)) for address, word in rows]
    assert expected and facts(program, arch=arch)["word"] == expected


@pytest.mark.parametrize(
    "source, flags",
    [
        (CALLS, ()),
        (CALLS, ("-O0", "-gdwarf-4")),
        (CALLS, ("-gz",)),
        (CALLS, ("-ffunction-sections", "-Wl,--gc-sections")),
        ("profile/labels.s", ()),
    ],
)
def test_lines_are_those_of_addr2line(guest, arch, source, flags):
    program = guest(source, *flags, arch=arch)
    known = facts(program, arch=arch)
    addresses = [address for address, _ in known["word"]]
    questions = "\n".join(map(hex, addresses))
    answers = binutils("addr2line", "-e", program, arch=arch, input=questions)
    expected = {}
    for address, answer in zip(addresses, answers.splitlines()):
        if found := re.match(r"(.*):([1-9]\d*)", answer):
            expected[address] = (found[1], int(found[2]))
    assert len(expected) > 15
    assert {row[0]: row[1:3] for row in known["line"]} == expected


def test_a_relative_source_path_is_completed(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.c").write_text("int main(void) { return 0; }\n")
    binutils("gcc", "-g", "-o", "a", "src/a.c", cwd=tmp_path)
    files = {row[1] for row in facts(tmp_path / "a")["line"]}
    assert files == {f"{tmp_path}/src/a.c"}


def test_a_line_is_found_in_each_procedure_that_inlines_it(guest):
    program, path = guest(CALLS), ROOT / "tests/guests" / CALLS
    line = 1 + path.read_text().split("the inlined line")[0].count("\n")
    known = facts(program, "elf", "profile/calls.c", str(line))
    holders = [
        name
        for address, _, _ in known["found"]
        for start, end, name, _ in known["procedure"]
        if start <= address < end
    ]
    assert sorted(holders) == ["leaf", "twice"]
    assert {row[1:] for row in known["found"]} == {(str(path), line)}
    assert not facts(program, "elf", "alls.c", str(line))["found"]


def test_a_line_without_code_moves_on(guest):
    program = guest("profile/labels.s")
    start = re.search(r"(\w+) T __start", binutils("nm", program))[1]
    [(address, _, line)] = facts(program, "elf", "labels.s", "1")["found"]
    assert (address, line) == (int(start, 16), 6)


@pytest.mark.on(("mipsel", "mips64"))
@pytest.mark.parametrize("removed, least", [((), 0.98), (("-R", ".pdr"), 0.94)])
def test_stripped_code_is_divided_nearly_as_its_symbols_were(
    guest, arch, tmp_path, removed, least
):
    program = guest(CALLS, "-static", arch=arch)
    binutils("strip", *removed, "-o", tmp_path / "stripped", program, arch=arch)
    found = procedures(tmp_path / "stripped", arch)
    true = {address for address, _, _ in functions(program, arch)}
    right = len(true & found.keys())
    assert right >= least * len(true) and right >= least * len(found)
    named = {name for start, name in found.items() if name != f"sub_{start:x}"}
    assert named == {"_init", "_fini"}


@pytest.mark.parametrize("mode", ["bytes", "bytes-with-code"])
def test_an_encoded_image_gives_the_same_answers(guest, debian, mode):
    for program in guest(CALLS), guest("profile/labels.s"), debian / "usr/bin/xz":
        expected = facts(program)
        if mode == "bytes":
            del expected["word"]
        assert facts(program, mode) == expected


def test_damaged_files_are_read_or_refused(guest, tmp_path):
    original = guest(CALLS).read_bytes()
    chance = random.Random(1)
    statuses = set()
    for _ in range(150):
        data = bytearray(original)
        for _ in range(chance.choice([1, 10, 100])):
            # Headers are at both ends, and the debugging sections near the last.
            at = chance.choice([chance.randrange(64), -chance.randrange(len(data))])
            data[at] = chance.choice([0, 0xFF, chance.randrange(256)])
        cut = chance.choice([len(data)] * 5 + [chance.randrange(len(data))])
        (tmp_path / "damaged").write_bytes(data[:cut])
        result = image_facts(tmp_path / "damaged", "bytes-with-code")
        assert not result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}
