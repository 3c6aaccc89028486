"""Firmware as it is first written: linked for the flash, in the wrong form, or with no end."""

import gzip
import lzma
import subprocess

import pytest
from conftest import tool

BOARD = ("--machine", "malta")
IN_KSEG0 = "-Wl,-Ttext-segment=0x80100000"

FOR_FLASH = """
MEMORY { rom : ORIGIN = 0xbfc00000, LENGTH = 1M  ram : ORIGIN = 0x80100000, LENGTH = 16M }
SECTIONS {
    .text : { *(.text) } > rom
    .data : { *(.data) } > ram AT> rom
    stored = LOADADDR(.data);
    .bss : { *(.bss) } > ram
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .note*) }
}"""


@pytest.fixture
def assemble(guest, tmp_path):
    def build(text, *flags, arch="mipsel"):
        (tmp_path / "own.s").write_text(f".globl __start\n__start: {text}\n")
        return guest(tmp_path / "own.s", *flags, arch=arch)

    return build


@pytest.fixture
def for_flash(assemble, tmp_path, arch):
    """It exits with its one variable, and has more zeros than the flash could hold."""
    (tmp_path / "flash.ld").write_text(FOR_FLASH)
    text = """jal load; li $t9, 1; sdbbp 1
        load: lw $a0, stored; jr $ra
        .data; .word 77
        .bss; .space 8 << 20"""
    flags = "-T", tmp_path / "flash.ld", "-Wl,--build-id=none"
    return assemble(text, *flags, arch=arch)


def test_zeroed_variables_take_no_room_in_the_flash(qsim, for_flash):
    assert qsim("run", *BOARD, for_flash, status=77).stderr == ""


def test_the_wrong_byte_order_is_noticed(qsim, for_flash, tmp_path, arch):
    command = [tool(arch, "objcopy"), "-O", "binary", for_flash, tmp_path / "raw"]
    subprocess.run(command, check=True)
    right, wrong = ("malta", "malta-be")[:: 1 if arch == "mipsel" else -1]
    assert qsim("run", "--machine", right, "raw", status=77).stderr == ""
    result = qsim("run", "--machine", wrong, "--max-events", 9, "raw", status=None)
    assert f"use --machine {right}\n" in result.stderr


@pytest.mark.parametrize(
    "text, status",
    [
        ("li $a0, 5; addiu $a0, 1; addiu $a0, 1; b 1f; nop; 1:", 5 + 1 + 1),
        ("li $a0, 5; nop; nop; nop; nop", 5),
        ("lui $a0, 0xbfc0; nop; b 1f; nop; .word 0; 1: lw $a0, 16($a0)", 0x420 % 256),
    ],
)
def test_the_revision_replaces_no_nop(qsim, assemble, tmp_path, arch, text, status):
    """0x420 is the revision in QEMU."""
    (tmp_path / "flash.ld").write_text(FOR_FLASH)
    flags = "-T", tmp_path / "flash.ld", "-Wl,--build-id=none"
    program = assemble(f".set noreorder; {text}; li $t9, 1; sdbbp 1", *flags, arch=arch)
    assert qsim("run", *BOARD, program, status=status).stderr == ""


def test_the_arguments_never_overwrite_an_initrd(qsim, assemble, tmp_path):
    """The program ends just below 64 KB, so its arguments would lie 4 KB above that."""
    text = "li $t9, 1; sdbbp 1; .bss; .space 0xf000"
    (tmp_path / "low.ld").write_text(
        "SECTIONS { . = 0x80000000; .text : { *(.text) } .bss : { *(.bss) }"
        " /DISCARD/ : { *(.MIPS.abiflags .reginfo .note*) } }"
    )
    program = assemble(text, "-T", tmp_path / "low.ld", "-Wl,--build-id=none")
    (tmp_path / "disk").write_bytes(bytes((1024 - 3 * 64) * 1024 + 1))
    options = "--memory", "1M", "--initrd", "disk"
    assert "does not fit" in qsim("run", *BOARD, *options, program, status=125).stderr


def test_a_file_that_is_no_code_is_named(qsim, malta, tmp_path):
    for words, data in [
        ("with gzip", gzip.compress(b"code")),
        ("with xz", lzma.compress(b"code")),
        ("is a uImage", bytes.fromhex("27051956") + bytes(60)),
        ("to --initrd", (malta / "initrd.cpio").read_bytes() * 3),
        ("is text", b":00000001FF\r\n"),
    ]:
        (tmp_path / "file").write_bytes(data)
        assert words in qsim("run", *BOARD, "file", status=126).stderr


@pytest.mark.parametrize(
    "text, advice",
    [("mtc1 $0, $f0", "set Status.CU1"), ("syscall", "leave out --machine")],
)
def test_a_missing_handler_gets_advice(qsim, assemble, text, advice):
    assert advice in qsim("run", *BOARD, assemble(text, IN_KSEG0), status=None).stderr


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
@pytest.mark.parametrize("status, warnings", [(0x8000, 1), (0x8001, 0)])
def test_a_loop_that_nothing_can_end_is_told_of_once(
    qsim, assemble, engine, status, warnings
):
    program = assemble(f"li $t0, {status}; mtc0 $t0, $12; b .", IN_KSEG0)
    options = "--engine", engine, "--max-events", "3M"
    result = qsim("run", *BOARD, *options, program, status=124)
    assert result.stderr.count("goes to itself with interrupts off") == warnings


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
@pytest.mark.parametrize(
    "handler, warnings",
    [("", 1), ("syscall", 1), ("mfc0 $k0, $14; addiu $k0, 4; mtc0 $k0, $14", 0)],
)
def test_a_system_call_that_never_ends_is_told_of_once(
    qsim, assemble, engine, handler, warnings
):
    text = f"""la $t0, base; mtc0 $t0, $15, 1; mtc0 $0, $12
        1: syscall; b 1b
        .balign 4096; base: .space 0x180; {handler}; eret"""
    options = "--engine", engine, "--max-events", "30k"
    result = qsim("run", *BOARD, *options, assemble(text, IN_KSEG0), status=124)
    assert result.stderr.count("must add 4 to EPC") == warnings


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
@pytest.mark.parametrize(
    "text, warnings", [("nop", 1), ("jr $ra", 1), (".space 16384; 1: b 1b", 0)]
)
def test_running_into_empty_memory_is_told_of_once(
    qsim, assemble, engine, text, warnings
):
    options = "--engine", engine, "--max-events", "30k"
    result = qsim("run", *BOARD, *options, assemble(text, IN_KSEG0), status=None)
    assert result.stderr.count("in a page of zeros") == warnings
