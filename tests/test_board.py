"""The Malta board: firmware against QEMU and the manuals, and Debian's kernel."""

import fcntl
import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from hashlib import md5

import exact
import pytest
from conftest import BUILD, MIPS32, ROOT, tool
from targets import BARE_MIPS
from transcript import batch

ON_EACH = pytest.mark.parametrize(
    "arch, engine", [(arch, name) for arch in MIPS32 for name in ("unicorn", "interp")]
)
IN_KSEG0 = "-Wl,-Ttext-segment=0x80100000"
BOARD = ("--machine", "malta")


@pytest.fixture(scope="session")
def firmware(guest):
    start = ROOT / "tests/guests/board/start.S"
    flags = (
        "-nostdlib",
        "-static",
        "-ffreestanding",
        "-G0",
        "-mfp32",
        *BARE_MIPS,
        IN_KSEG0,
    )
    return lambda name, arch="mipsel": guest(
        f"board/{name}.c", start, *flags, arch=arch
    )


def run_qemu(arch, *options):
    command = f"qemu-system-{arch} -M malta -cpu 24Kf -semihosting -no-reboot -nic none"
    console = "-display none -vga none -monitor none -serial stdio -serial null"
    return subprocess.run(
        [*command.split(), *console.split(), *options],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )


def values_in(output):
    return {name: int(value, 16) for name, value in re.findall(r"(.*): (\w+)", output)}


def counts_in(qsim, profile):
    report = exact.report(qsim, profile)
    return report["events"], report["instructions"]


@pytest.mark.parametrize(
    "name, lines, status", [("processor", 100, 42), ("devices", 20, 0)]
)
def test_firmware_sees_what_it_does_in_qemu(qsim, firmware, arch, name, lines, status):
    expected = run_qemu(arch, "-kernel", firmware(name, arch))
    assert expected.returncode == status and expected.stdout.count("\n") >= lines
    for engine in "unicorn", "interp":
        result = qsim(
            "run", *BOARD, "--engine", engine, firmware(name, arch), status=status
        )
        assert result.stdout.splitlines() == expected.stdout.splitlines()
        assert result.stderr == ""


@pytest.mark.parametrize("period", [1, 3])
def test_values_do_not_depend_on_the_engine(qsim, firmware, period):
    found = []
    for engine in "unicorn", "interp":
        options = "--engine", engine, f"--values={period}", "--profile", "p"
        qsim("run", *BOARD, *options, firmware("processor"), status=42)
        found.append(exact.report(qsim, "p")["values"])
    assert found[0] == found[1]
    assert any("context" in each for row in found[0] for each in row["by_ra"])


def test_counts_do_not_depend_on_engine_counters_or_stops(qsim, firmware, arch):
    program = firmware("processor", arch)
    ways = [("unicorn", "quick"), ("unicorn", "slow"), ("interp", "quick")]
    for engine, counters in ways:
        options = "--engine", engine, "--counters", counters
        qsim(
            "run", *BOARD, *options, "--profile", engine + counters, program, status=42
        )
    first, *others = (counts_in(qsim, "".join(way)) for way in ways)
    assert others == [first, first]

    total = first[0]["instructions"]
    script = ["break every 97", *["continue"] * (total // 97), "delete", "continue"]
    qsim(*BOARD, "--profile", "stopped", *batch(*script), program)
    assert counts_in(qsim, "stopped") == first


def random_firmware(dice):
    """Runs in RAM through a mapped page pair, and its handler steps over whatever faults."""
    registers = "$0 $1 $2 $3 $4 $5 $6 $7 $9 $10 $11 $13".split()
    kinds = [
        lambda: f"mfc0 {some()}, {dice.choice([*registers, '$8', '$12', '$14'])}",
        lambda: f"mtc0 {some()}, {dice.choice(registers)}",
        lambda: f"mfc0 $t8, $12; xor $t8, {1 << dice.choice([0, 3, 4, 8, 15, 26, 28, 29])}"
        "; mtc0 $t8, $12",
        lambda: dice.choice("tlbwr tlbp tlbr ei di syscall sync".split()),
        lambda: f"{dice.choice(accesses)} {some()}, {dice.randrange(64) * 2}({base()})",
        lambda: f"{dice.choice(['addu', 'add', 'xor', 'mul'])} {some()}, {some()}, {some()}",
        lambda: f"li {some()}, {dice.getrandbits(dice.choice([6, 15, 32]))}",
        lambda: f"{dice.choice(['beq', 'bne', 'bnel'])} {some()}, {some()}, . + {hop()}",
        lambda: f"mtc1 {some()}, $f2; add.d $f4, $f2, $f4; mfhc1 {some()}, $f4",
        lambda: f"rdhwr {some()}, ${dice.choice([2, 3, 29])}",
    ]
    accesses = "lw sw lb sh lwl swr ll sc".split()

    def some():
        return f"$t{dice.randrange(8)}"

    def base():
        return dice.choice(["$s0", "$s1", "$s2", some()])

    def hop():
        return 4 * dice.randrange(2, 40)

    body = "\n".join(dice.choice(kinds)() for _ in range(900))
    return f"""
        .set noreorder; .globl __start; .balign 8192
        vectors: b handler; nop; .org vectors + 0x180; b handler; nop
        .org vectors + 0x200
        handler: mfc0 $k0, $14; addiu $k0, 4; andi $k0, 0x1ffc; mtc0 $k0, $14
        mfc0 $k0, $9; addiu $k0, 300; mtc0 $k0, $11; mtc0 $0, $13
        map: mtc0 $0, $0; mtc0 $0, $5; mtc0 $0, $10
        la $k0, body; ext $k0, $k0, 6, 23; ori $k0, 7; mtc0 $k0, $2
        addiu $k0, 64; mtc0 $k0, $3; tlbwi; eret
        __start: la $k0, vectors; mtc0 $k0, $15, 1; li $k0, 2; mtc0 $k0, $12
        li $s0, 0x80200000; li $s1, 0x1f80; li $s2, 0xa0200000; b map; nop
        .balign 8192
        body: {body}
        .space 256; j 0; nop"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("THOROUGH", 1)) * 4))
def test_the_engines_agree_on_random_firmware(qsim, guest, tmp_path, seed):
    source = tmp_path / "random.s"
    source.write_text(random_firmware(random.Random(seed)))
    program = guest(source, IN_KSEG0, "-w", arch=MIPS32[seed % 2])
    script = ["break at-event 300000", "continue", "info registers", "info events"]
    unicorn, interp = (
        qsim(*BOARD, "--engine", e, "--trace", e, *batch(*script), program).stdout
        for e in ("unicorn", "interp")
    )
    qsim("verify", "unicorn")
    qsim("verify", "interp")
    assert unicorn == interp and re.search("300,?000", interp)


@ON_EACH
def test_time_comes_from_the_event_count(qsim, firmware, arch, engine):
    result = qsim(
        "run", *BOARD, "--engine", engine, "--append", "t", firmware("own", arch)
    )
    assert values_in(result.stdout) == {
        "counts in 1000 instructions": 500,
        "minutes": 3_000_000_000 // 50_000_000 // 60,
        "instructions before the interrupt": 200,
        "vector of line 1": 0x200 + 0x40,
        "thread pointer": 0x7715,
    }


@ON_EACH
def test_the_example_runs(qsim, guest, arch, engine):
    program = guest(ROOT / "docs/examples/firmware.S", IN_KSEG0, arch=arch)
    result = qsim(
        "run", *BOARD, "--engine", engine, "--profile", "p", program, status=1
    )
    assert result.stdout == "tick\n" * 5
    report = exact.report(qsim, "p")
    costs = {each["name"]: each["self"] for each in report["procedures"]}
    # Five letters and the end in each call; the store that misses counts once.
    assert costs["print"] == 5 * (1 + 5 * 6 + 3 + 2)
    assert (costs["tick"], costs["refill"]) == (5 * 5, 8)


def test_the_shell_sees_memory_at_the_guests_addresses(qsim, guest, arch):
    program = guest(ROOT / "docs/examples/firmware.S", IN_KSEG0, arch=arch)
    script = ["tbreak tick", "continue", "x/i $pc", "x/s &message"]
    script += ["set *(char *)((int)&message + 0x20000001) = 'o'", "continue"]
    output = qsim(*BOARD, *batch(*script), program).stdout
    assert "mfc0 k0,$11" in output and '"tick\\n"' in output and "tock\n" * 5 in output


def test_a_raw_image_starts_at_the_reset_vector(qsim, tmp_path, arch):
    (tmp_path / "rom.s").write_text(
        """.set noreorder
        bal 1f; nop; .space 24
        1: srl $a0, $ra, 24; li $t9, 1; sdbbp 1"""
    )
    for name, *words in ("as", "-mips32r2", "-o", "rom.o", "rom.s"), (
        ("objcopy", "-O", "binary", "-j", ".text", "rom.o", "rom")
    ):
        subprocess.run([tool(arch, name), *words], cwd=tmp_path, check=True)
    qsim(
        "run",
        "--machine",
        "malta" if arch == "mipsel" else "malta-be",
        "rom",
        status=0xBF,
    )


def test_the_loader_passes_arguments_as_yamon_does(qsim, firmware, tmp_path, arch):
    (tmp_path / "disk").write_bytes(b"x" * 1234)
    options = "--memory", "512M", "--initrd", "disk", "--append", "a b"
    lines = qsim("run", *BOARD, *options, firmware("own", arch)).stdout.splitlines()
    assert re.fullmatch(r"rd_start=0x8ff\w0000 rd_size=1234 a b", lines[0])
    sizes = ["memsize", str(256 << 20), "ememsize", str(512 << 20)]
    assert lines[1:] == ["", *sizes, "memory: 10000000"]


def test_an_access_to_nothing_is_a_bus_error_or_one_warning(qsim, firmware):
    result = qsim("run", *BOARD, "--append", "m", firmware("own"))
    expected = {"port": 0xFF, "PCI": 0xFFFFFFFF, "load": 7 << 2, "fetch": 6 << 2}
    assert values_in(result.stdout) == expected
    assert re.findall(r"takes the (.*) at pc", result.stderr) == [
        "load from I/O port 0x123",
        "load from PCI address 0x11000000",
        "store to read-only flash address 0x1fc00100",
    ]


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
@pytest.mark.parametrize(
    "case, status, words",
    [
        ("n", 128 + signal.SIGTRAP, "break.* no code at its vector, 0x80080180"),
        ("l", 128 + signal.SIGSEGV, "TLB miss.* without removing the cause"),
        ("f", 128 + signal.SIGSEGV, "faults itself; it began with a system call"),
        ("i", 128 + signal.SIGILL, "an interrupt.* without removing the cause"),
        ("w", 125, "no interrupt that it has unmasked can come"),
    ],
)
def test_a_guest_that_cannot_get_on_is_diagnosed(
    qsim, firmware, engine, case, status, words
):
    options = "--engine", engine, "--append", case
    assert re.search(
        words, qsim("run", *BOARD, *options, firmware("own"), status=status).stderr
    )


def test_mistakes_are_named(qsim, firmware, guest, tmp_path):
    own = firmware("own")
    (tmp_path / "large").write_bytes(bytes(5 << 20))
    (tmp_path / "cut").write_bytes(own.read_bytes()[:200])
    for status, words, *options in [
        (125, "runs programs, not a board", *BOARD, "--engine", "jit", own),
        (125, "add --machine", "--initrd", "large", own),
        (125, "from 1M to 1G", *BOARD, "--memory", "256", own),
        (125, "does not fit", *BOARD, "--memory", "4M", "--initrd", "large", own),
        (125, "cannot read none", *BOARD, "--initrd", "none", own),
        (125, "--initrd", *BOARD, "--initrd", "cut", "--profile", "cut", own),
        (125, "in --append", *BOARD, own, "console=ttyS0"),
        (126, "raise --memory", *BOARD, "--memory", "1M", own),
        (126, "too large for the boot flash", *BOARD, "large"),
        (126, "cut short", *BOARD, "cut"),
        (126, "is little-endian", "--machine", "malta-be", own),
        (126, "leave out --machine", *BOARD, guest(ROOT / "docs/examples/sudoku.c")),
        (126, "add --machine malta", own),
        (127, "cannot read none", *BOARD, "none"),
    ]:
        assert words in qsim("run", *options, status=status).stderr


def test_polled_input_loses_nothing(qsim, firmware):
    text = "the quick brown fox " * 10 + "."
    assert (
        qsim("run", *BOARD, "--append", "e", firmware("own"), input=text).stdout == text
    )


@contextmanager
def on_terminal(*words):
    """Gives our end and the process, and afterwards checks the terminal's modes."""
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    process = subprocess.Popen(
        [BUILD / "qsim", *words],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    try:
        yield ours, process
        assert termios.tcgetattr(theirs) == before
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 1)
    return seen


@pytest.mark.parametrize(
    "ending, status",
    [
        (b".", 0),
        (b"\x1d", 130),
        (signal.SIGTERM, 143),
        (signal.SIGUSR1, -signal.SIGUSR1),
    ],
)
def test_the_terminal_is_raw_and_then_restored(firmware, ending, status):
    with on_terminal("run", *BOARD, "--append", "e", firmware("own")) as (
        ours,
        process,
    ):
        read_until(ours, b"ends the run\r\n")
        os.write(ours, b"a\x03\x1a\x13\rz")
        assert read_until(ours, b"z") == b"a\x03\x1a\x13\rz"
        if isinstance(ending, bytes):
            os.write(ours, ending)
        else:
            process.send_signal(ending)
        assert process.wait(timeout=60) == status


def test_the_escape_key_returns_to_the_prompt(firmware):
    with on_terminal(*BOARD, "--append", "e", firmware("own")) as (ours, process):
        read_until(ours, b"(qsim) ")
        os.write(ours, b"continue\r")
        deadline = time.monotonic() + 60
        while termios.tcgetattr(ours)[6][termios.VINTR] != b"\x1d":
            assert time.monotonic() < deadline
            time.sleep(0.01)
        os.write(ours, b"a\x03z")
        read_until(ours, b"a\x03z")
        os.write(ours, b"\x1d")
        assert b"Interrupted" in read_until(ours, b"(qsim) ")
        os.write(ours, b"quit\r")
        assert process.wait(timeout=60) == 0


SESSION = """\
seq 2000 | tr -d 5 | md5sum
awk 'BEGIN { print 1 / 8 }'
sleep 20; echo slept $(cut -d. -f1 /proc/uptime)
exit
"""


def test_debians_kernel_boots_to_a_shell_and_counts_the_same(qsim, malta, tmp_path):
    """The kernel's tests of its ciphers are left out: they are a third of a boot."""
    (tmp_path / "typed").write_text(SESSION)
    append = "console=ttyS0 cryptomgr.notests"
    common = "--initrd", malta / "initrd.cpio", "--append", append, "--stdin", "typed"

    def boot(*options):
        words = *BOARD, *common, "--stats", "stats", *options, malta / "vmlinuz"
        result = qsim("run", *words, timeout=900)
        assert result.stderr == ""
        return result.stdout, json.loads((tmp_path / "stats").read_text())["events"]

    files = "--profile", "boot.qprof", "--trace", "boot.trc"
    output, events = boot("--engine", "unicorn", *files)
    verdict = qsim("verify", "boot.trc", timeout=900).stdout
    assert f"{events['instructions']:,} instructions regenerate exactly" in verdict
    digits = "".join(f"{n}\n" for n in range(1, 2001)).replace("5", "")
    assert md5(digits.encode()).hexdigest() in output and "\n0.125\n" in output
    assert 20 < int(re.search(r"slept (\d+)", output)[1]) < 30
    assert "CPU frequency 100.00 MHz" in output and output.endswith("Power down\n")
    counted = counts_in(qsim, "boot.qprof")[1]
    assert sum(each["count"] for each in counted) == events["instructions"]
    assert boot("--engine", "interp") == (output, events)
