"""The Alpha decoder and printer, against GNU objdump."""

import random
import re
import subprocess

import pytest
from alpha_words import random_word, rows
from conftest import sysroot, tool
from mips_words import decode, pack

VAX = r"(add|sub|mul|div|sqrt|neg|ld|st|itof)[fg]|cmpg..|cvt([dg].|q[fg])"


def both_readings(tmp_path, code):
    path = tmp_path / "code.bin"
    path.write_bytes(code)
    listing = subprocess.check_output(
        [tool("alpha", "objdump"), "-Dz", "-bbinary", "-malpha:ev6", path], text=True
    )
    lines = re.findall(r"^ *[0-9a-f]+:\t.{12}\t(.*)", listing, re.MULTILINE)
    theirs = [line.replace("\t", " ").strip() for line in lines]
    return list(zip(decode(code, "alpha"), theirs, strict=True))


def differences(readings):
    return [(ours.text, theirs) for ours, theirs in readings if ours.text != theirs][
        :20
    ]


@pytest.mark.parametrize("library", ["libc.so.6.1", "libm.so.6.1"])
def test_whole_library_prints_as_objdump_does(tmp_path, library):
    text, path = tmp_path / "text", sysroot("alpha") / "lib" / library
    command = [tool("alpha", "objcopy"), "-Obinary", "-j.text", path, text]
    subprocess.run(command, check=True)
    readings = both_readings(tmp_path, text.read_bytes())
    assert len(readings) > 40_000
    assert differences(readings) == []
    faulting = {ours.text for ours, _ in readings if not ours.runs}
    assert faulting <= {"halt", "bugchk", "gentrap"}


def test_every_row_prints_as_objdump_does(tmp_path):
    rng = random.Random(1)
    words = [random_word(rng, row) for row in rows() for _ in range(200)]
    assert differences(both_readings(tmp_path, pack(words))) == []


def test_random_words_decode_as_in_objdump_or_are_refused(tmp_path):
    rng = random.Random(2)
    words = list(range(256))
    for _ in range(100_000):
        word = rng.choice([rng.getrandbits(6), rng.randrange(0x10, 0x19), 0x1C])
        for _ in range(2):
            word = word << 5 | rng.choice([31, rng.getrandbits(5)])
        words.append(word << 16 | rng.getrandbits(16) & rng.choice([0xFFFF, 0xFC00]))
    unknown = set()
    for ours, theirs in both_readings(tmp_path, pack(words)):
        name = re.split("[ /]", theirs)[0]
        if re.fullmatch(VAX, name):
            assert (ours.runs, ours.extension) == (False, "VAX floating-point")
        elif ours.text != theirs:
            assert not ours.runs and re.match(r"\.long|call_pal", ours.text), theirs
            unknown.add(name)
    # Those of PALcode, of the kernel, and of programs translated from the VAX.
    assert [
        n for n in unknown if not re.fullmatch(r"hw_.*|pal..|draina|r[cs]", n)
    ] == []
