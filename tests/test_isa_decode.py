"""The decoder and the printer, against GNU objdump."""

import random
import re
import subprocess
from collections import Counter

import pytest
from conftest import MIPS, MIPS64, TARGETS, sysroot, tool
from mips_words import decode, pack, random_word, rows

pytestmark = pytest.mark.on(*MIPS)
each_width = pytest.mark.parametrize("arch", ["mipsel", "mips64el"])


def isa_of(arch):
    """The variant in which every floating-point instruction runs."""
    return TARGETS[arch].isa + "-fr1" * (arch not in MIPS64)


def objdump(tmp_path, code, arch="mipsel", machine=None):
    path = tmp_path / "code.bin"
    path.write_bytes(code)
    bits = 8 * TARGETS[arch].word_bytes
    machine = machine or f"isa{bits}r2"
    options = f"gpr-names={bits},cp0-names=numeric"
    listing = subprocess.check_output(
        [tool(arch, "objdump"), "-Dz", "-bbinary", f"-mmips:{machine}"]
        + ["-EL" if TARGETS[arch].order == "little" else "-EB", f"-M{options}", path],
        text=True,
    )
    lines = re.findall(r"^ *[0-9a-f]+:\t[0-9a-f]{8} \t(.*)", listing, re.MULTILINE)
    assert len(lines) * 4 == len(code)
    return [tidy(line, arch) for line in lines]


def tidy(line, arch):
    """objdump lets a target below 0 have 64 bits."""
    line = line.replace("\t", " ").strip()
    return line if arch in MIPS64 else re.sub(r"0xffffffff(?=\w{8})", "0x", line)


def differences(ours, theirs):
    return [(a.text, b) for a, b in zip(ours, theirs, strict=True) if a.text != b][:20]


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_whole_library_prints_as_objdump_does(tmp_path, arch, library):
    text = tmp_path / "text"
    path = sysroot(arch) / "lib" / library
    subprocess.run(
        [tool(arch, "objcopy"), "-Obinary", "-j.text", path, text], check=True
    )
    code = text.read_bytes()
    ours = decode(code, TARGETS[arch].isa)
    assert len(ours) > 30_000
    assert differences(ours, objdump(tmp_path, code, arch)) == []
    assert {insn.text.split()[0] for insn in ours if not insn.runs} <= {"break", "teq"}


def is_unpredictable_count(word):
    """A clz or clo whose two destination fields differ: objdump names both."""
    return word & 0xFC0007FA == 0x70000020 and word >> 16 & 31 != word >> 11 & 31


@each_width
def test_every_row_prints_as_objdump_does(tmp_path, arch):
    rng = random.Random(1)
    words = [random_word(rng, row) for row in rows(isa_of(arch)) for _ in range(200)]
    code = pack(word for word in words if not is_unpredictable_count(word))
    assert differences(decode(code, isa_of(arch)), objdump(tmp_path, code, arch)) == []


def any_words(count):
    """Sparse enough to meet the instructions that need most of their bits to be 0."""
    rng = random.Random(2)
    dense = [0, 1, 0x10, 0x11, 0x11, 0x13, 0x1C, 0x1F]
    words = []
    for _ in range(count):
        word = rng.choice(dense) if rng.random() < 0.8 else rng.getrandbits(6)
        for _ in range(4):
            word = word << 5 | rng.choice([0, rng.getrandbits(5)])
        words.append(word << 6 | rng.getrandbits(6))
    return [word for word in words if not is_unpredictable_count(word)]


@each_width
def test_random_words_decode_as_in_objdump_or_are_refused(tmp_path, arch):
    code = pack(any_words(100_000))
    unknown = Counter()
    listings = decode(code, isa_of(arch)), objdump(tmp_path, code, arch)
    for ours, theirs in zip(*listings, strict=True):
        if not ours.text.startswith(".word"):
            assert (ours.text, ours.extension) == (theirs, "")
            continue
        assert not ours.runs
        if not ours.extension:
            unknown[theirs.split()[0]] += 1
    # Raw coprocessor operations, coprocessor 2, user-defined instructions, the
    # privileged ones of extensions, and SmartMIPS.
    expected = r"\.word|c[0-3]|d?[cm][ft]h?c[023]|bc[023].*|udi\d+|"
    expected += r"tlb(inv|g).*|hypcall|d?m[ft]h?gc0|iret|aclr|aset|eretnc|"
    expected += r"(l[bhwl]|s[bhwc]|cache|pref)[ulr]?e|m[ft]lhxu?|maddp|multp|pperm|lwxs"
    assert [name for name in unknown if not re.fullmatch(expected, name)] == []


@pytest.mark.parametrize(
    "machine, extension, exempt",
    [
        # Coprocessor 2, privileged instructions, DSP and MSA.
        ("isa32r6", "R6", r"bc2.*|..c2|[de]vp|ginv.|..wpe|bposge32c"),
        (
            "isa64r2",
            "MIPS64",
            r"dm.g?c[02]|.*\..*|dextp.*|dm(add|sub)u?|dmthlip|dshilov?"
            r"|dinsv|ldx|bposge64|dlsa",
        ),
    ],
    ids=["R6", "MIPS64"],
)
def test_words_of_another_revision_are_named(tmp_path, machine, extension, exempt):
    code = pack(any_words(50_000))
    base, other = objdump(tmp_path, code), objdump(tmp_path, code, machine=machine)
    added = [
        (theirs, ours.extension)
        for ours, before, theirs in zip(decode(code), base, other, strict=True)
        if re.match(r"\.word|c[0-3] ", before) and not re.match(r"\.word|c\d ", theirs)
    ]
    assert len(added) > 1000
    wrong = {text.split()[0] for text, named in added if extension not in named}
    assert [name for name in wrong if not re.fullmatch(exempt, name)] == []
