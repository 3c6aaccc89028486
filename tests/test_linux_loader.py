"""Loading programs and libraries, and the messages for those that cannot be run."""

import random
import shutil
import struct
import subprocess

import exact
import pytest
from conftest import EVERY_FAMILY, MIPS, MIPS64, TARGETS, sysroot
from transcript import batch

EXIT = "li $a0, 7\nli $v0, 4001\nsyscall\n"
START = ".globl __start\n__start:\n"
SMALL_DATA = '.section .sdata,"aw"\nsmall: .word 1\n.text\n'


@pytest.fixture
def assemble(guest, tmp_path):
    def build(text, *flags, arch="mipsel"):
        source = tmp_path / "program.s"
        source.write_text(text)
        return guest(source, *flags, arch=arch)

    return build


@pytest.mark.on(*EVERY_FAMILY)
@pytest.mark.parametrize("flags", [(), ("-no-pie",), ("-static",), ("-s",)], ids=str)
def test_every_kind_of_program_runs(qsim, guest, arch, engine, flags):
    program = guest("linux/half.c", *flags, arch=arch)
    result = qsim("run", "--engine", engine, program, "a b", "", status=3)
    assert (result.stdout, result.stderr) == ("0.5 [a b] []\n", "")


@pytest.mark.on(*MIPS)
def test_a_static_pie_runs(qsim, guest, arch):
    """The dynamic loader is one, and it can run a program that it is given."""
    loader = sysroot(arch) / ("lib64" if arch in MIPS64 else "lib") / "ld.so.1"
    program = guest("linux/half.c", arch=arch)
    assert qsim("run", loader, program, status=3).stdout == "0.5\n"


@pytest.mark.parametrize("mode", ["-mfp32", "-mfpxx", "-mfp64"])
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_each_floating_point_mode_works(qsim, guest, arch, engine, mode, linking):
    program = guest("linux/half.c", mode, linking, arch=arch)
    assert qsim("run", "--engine", engine, program, status=3).stdout == "0.5\n"


@pytest.mark.parametrize("wish, status", [("execstack", 0), ("noexecstack", 139)])
def test_the_stack_is_executable_if_the_program_asks(qsim, guest, wish, status):
    program = guest("linux/act.c", "-static", f"-Wl,-z,{wish},--no-warnings")
    result = qsim("run", program, "trampoline", 42, status=status)
    assert result.stdout == ("" if status else "42\n")


@pytest.mark.parametrize(
    "flags, name",
    [
        (["-march=mips32r6"], "R6"),
        (["-mmicromips"], "microMIPS"),
        (["-mips16"], "MIPS16"),
        (["-mdsp"], "DSP"),
        (["-mmsa", "-mfp64"], "MSA"),
        (["-mnan=2008"], "NaN2008"),
        (["-mabi=n32", "-march=mips64r2"], "n32"),
        (["-mabi=64", "-march=mips64r6"], "MIPS64 Release 6"),
    ],
)
def test_other_kinds_of_mips_are_refused_by_name(qsim, assemble, arch, flags, name):
    program = assemble(START + "nop\n", *flags, arch=arch)
    assert name in qsim("run", program, status=126).stderr


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("empty", "", "not an ELF file"),
        ("notes", "some text\n", "not an ELF file"),
        ("script", "#!/bin/sh\n", "script"),
        ("prog.c", "int main() {}\n", "mipsel-linux-gnu-gcc -O2 -g -o prog prog.c"),
        ("prog.s", "nop\n", "-nostdlib -static -fno-pic -mno-abicalls -o prog prog.s"),
    ],
)
def test_a_file_that_is_no_program_is_named(qsim, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in qsim("run", name, status=126).stderr


def test_other_things_that_are_no_program_are_named(qsim, guest):
    assert "no such file" in qsim("run", "missing", status=127).stderr
    for path, message in [
        (".", "folder"),
        ("/dev/null", "device"),
        ("/bin/true", "another machine"),
        (guest("linux/half.c", "-c", arch="mips"), "link it first: mips-linux-gnu-gcc"),
        (guest("linux/library.c", "-shared", "-fPIC"), "library"),
    ]:
        assert message in qsim("run", path, status=126).stderr


@pytest.mark.parametrize("size", [4, 30, 60, 1000, -1])
def test_a_file_that_is_cut_short_is_refused(qsim, guest, tmp_path, size):
    (tmp_path / "cut").write_bytes(guest("linux/half.c").read_bytes()[:size])
    assert "cut short" in qsim("run", "cut", status=126).stderr


def test_a_kernel_is_refused(qsim, assemble):
    program = assemble(START + EXIT, "-Wl,-Ttext=0x80100000")
    assert "add --machine malta" in qsim("run", program, status=126).stderr


@pytest.mark.parametrize("arch", ["mipsel", "mips64el"])
def test_damaged_headers_never_crash_qsim(qsim, guest, arch, tmp_path):
    original, size = (
        guest("linux/half.c", arch=arch).read_bytes(),
        TARGETS[arch].word_bytes,
    )
    header, entry, count = struct.unpack_from("<HHH", original, 28 + 3 * size)
    top = 1 << 8 * size
    values = [0, 1, 0xFFF, 0x10000, top // 2 - 0x1000, top // 2, top - 0x1000, top - 1]
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(original)
        for at in chance.sample(range(16, header + entry * count, size), 3):
            damaged[at : at + size] = chance.choice(values).to_bytes(size, "little")
        (tmp_path / "damaged").write_bytes(damaged)
        result = qsim("run", "--max-events", "1000", "damaged", status=None)
        assert result.returncode > 0 and "Sanitizer" not in result.stderr


def test_a_missing_or_wrong_loader_gets_a_hint(qsim, guest, tmp_path):
    program = guest("linux/half.c")
    message = qsim("run", "-L", tmp_path, program, status=126).stderr
    assert "/lib/ld.so.1" in message and "-L" in message
    message = qsim("run", "-L", "/usr/mips-linux-gnu", program, status=126).stderr
    assert "byte order" in message


def test_a_missing_library_gets_a_hint(qsim, guest, tmp_path):
    shutil.copy(guest("linux/library.c", "-shared", "-fPIC"), tmp_path / "libown.so")
    program = guest("linux/half.c", f"-L{tmp_path}", "-Wl,--no-as-needed", "-lown")
    hint = qsim("run", program, status=127).stderr.splitlines()[-1]
    assert "libown.so" in hint and "-L" in hint
    assert not qsim("run", "--env", "LD_LIBRARY_PATH=.", program, status=3).stderr


def test_the_hint_names_the_tree_that_a_program_was_unpacked_in(qsim, debian):
    hint = qsim("run", debian / "usr/bin/xz", status=127).stderr
    assert hint.endswith(f"try -L {debian.resolve()}\n")


def test_the_program_is_tried_in_the_sysroot_first(qsim, debian):
    assert (
        qsim("run", "-L", debian, "/usr/bin/lua5.4", "-e", "print(6 * 7)").stdout
        == "42\n"
    )


@pytest.mark.on(*EVERY_FAMILY)
def test_a_library_that_is_loaded_twice_is_one_image(qsim, guest, arch):
    library = guest("linux/library.c", "-shared", "-fPIC", arch=arch)
    words = ["library", library] * 2
    result = qsim("run", "--profile", "p", guest("linux/act.c", arch=arch), *words)
    assert result.stdout == "42\n42\n"
    procedures = exact.report(qsim, "p")["procedures"]
    assert [row["calls"] for row in procedures if row["name"] == "triple"] == [2]


def test_a_librarys_data_and_bss_have_their_names(qsim, guest):
    library = guest("linux/library.c", "-shared", "-fPIC")
    commands = ["break dlclose", "run", "print factor", "x/1dw &results + 16380"]
    result = qsim(*batch(*commands), guest("linux/act.c"), "library", library)
    assert "$1 = 3\n" in result.stdout and result.stdout.split()[-1] == "42"


def test_a_library_in_another_floating_point_mode_is_named(qsim, guest):
    library = guest("linux/half.c", "-shared", "-fPIC", "-mfp32")
    result = qsim("run", guest("linux/act.c"), "library", library)
    assert result.stdout == "no library\n" and "-mfp32" in result.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        (".globl main\nmain:\n" + EXIT, "no entry symbol"),
        ("__start:\n" + EXIT, ".globl __start"),
        (START + "li $t0, 1\n", "ran off the end"),
        (START + 'nop\n.section .rodata\n.ascii "some words"\n', "ran off the end"),
        (START + "nop\n.data\n.word 1\n", "ran off the end"),
        (START + "jr $ra\n", "needs an exit call"),
        (SMALL_DATA + START + "lw $t0, %gp_rel(small)($gp)\n" + EXIT, "$gp is not set"),
        (
            SMALL_DATA + START + "li $a0, 1\naddiu $a1, $gp, %gp_rel(small)\n"
            "li $a2, 1\nli $v0, 4004\nsyscall\n" + EXIT,
            "$gp is not set",
        ),
        (START + "li $v0, 4\nsyscall\n" + EXIT, "print_string in SPIM"),
        (START + "li $v0, 10\nsyscall\n", "4001"),
        (START + "addiu $sp, -1024\nsw $ra, 0($sp)\njal __start\n", "stack overflow"),
    ],
)
def test_mistakes_in_assembly_are_named(qsim, assemble, engine, text, message):
    assert (
        message in qsim("run", "--engine", engine, assemble(text), status=None).stderr
    )


@pytest.mark.on(MIPS64)
@pytest.mark.parametrize(
    "text, message",
    [
        (START + "li $t0, 1\n", "li $v0, 5058"),
        (SMALL_DATA + START + "ld $t0, %gp_rel(small)($gp)\n", "dla $gp, _gp"),
        (START + "li $v0, 4\nsyscall\n", "write ($v0 = 5001,"),
        (
            START + EXIT,
            "exit in 32-bit programs, but this one is 64-bit; use $v0 = 5058",
        ),
        (START + "daddiu $sp, -1024\nsd $ra, 0($sp)\njal __start\n", "stack overflow"),
    ],
)
def test_advice_on_assembly_suits_mips64(qsim, assemble, arch, text, message):
    assert message in qsim("run", assemble(text, arch=arch), status=None).stderr


def test_position_independent_assembly_without_gp_is_named(qsim, tmp_path):
    """This is what gcc makes of assembly unless it is told otherwise."""
    (tmp_path / "p.s").write_text(f".data\nword: .word 1\n.text\n{START}la $t0, word\n")
    command = ["mipsel-linux-gnu-gcc", "-nostdlib", "-o", "p", "p.s"]
    subprocess.run(command, cwd=tmp_path, check=True)
    message = qsim("run", "p", status=139).stderr
    assert "$gp is not set" in message and "ran off the end" in message


@pytest.mark.parametrize(
    "text, flags", [(START + EXIT, []), (".globl go\ngo:\n" + EXIT, ["-Wl,-e,go"])]
)
def test_correct_assembly_gets_no_warning(qsim, assemble, text, flags):
    assert qsim("run", assemble(text, *flags), status=7).stderr == ""
