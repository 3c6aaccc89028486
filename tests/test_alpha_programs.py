"""Whole Alpha programs: their output, counts, calls and traces, and the shell on them."""

import signal
import subprocess

import pytest
from conftest import ALPHA, BUILD, ROOT, binutils, qemu_command, tool
from exact import BARE, profile
from test_exact import assert_exact
from test_image import procedures
from test_oracle import assert_qsim_sees
from test_processor import KINDS, lockstep
from transcript import answers, batch, line_of, numbers, places

pytestmark = pytest.mark.on(ALPHA)

ROUTINES = ("-lgcc", "-lc")  # these count bits and divide
EV67 = "-mcpu=ev67"
ENTRIES = "shell/entries.c"


def under_qemu(tmp_path, *args):
    command = [*qemu_command("alpha"), *args]
    return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)


@pytest.mark.parametrize(
    "flags", [("-static",), ("-no-pie", EV67), ("-pie", "-fPIE")], ids=" ".join
)
def test_a_floating_point_program_prints_what_it_does_under_qemu(
    qsim, guest, tmp_path, arch, engine, flags
):
    program = guest(ROOT / "tests/bench/programs/physics.c", *flags, "-lm", arch=arch)
    expected = under_qemu(tmp_path, program, "1").stdout
    assert expected and qsim("run", "--engine", engine, program, 1).stdout == expected


def test_a_static_program_that_the_linker_breaks_gets_advice(qsim, tmp_path, arch):
    (tmp_path / "p.c").write_text("int main(void) { return 0; }")
    subprocess.run([tool(arch, "gcc"), "-static", "p.c"], cwd=tmp_path, check=True)
    assert under_qemu(tmp_path, "a.out").returncode == -signal.SIGSEGV
    result = qsim("run", "a.out", status=128 + signal.SIGSEGV)
    assert "add -Wl,--no-relax" in result.stderr


def test_the_calls_that_only_alpha_has(qsim, guest, tmp_path, arch, engine):
    program = guest("linux/alpha.c", "-lm", arch=arch)
    assert under_qemu(tmp_path, program).stdout == "ok\n"
    result = qsim("run", "--engine", engine, "--trace", "t.trc", program)
    assert (result.stdout, result.stderr) == ("ok\n", "")
    qsim("verify", "t.trc")


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O2", EV67)], ids=" ".join)
@pytest.mark.parametrize("source", ["integers.c", "floats.c"])
def test_stream_and_counts_equal_qemus(
    qsim, guest, tmp_path, arch, engine, source, flags
):
    program = guest(f"exact/{source}", *BARE, *flags, *ROUTINES, arch=arch)
    plugin = f"{BUILD}/tests/qemu/lackey.so,out=stream"
    status = under_qemu(tmp_path, "-plugin", plugin, program).returncode
    stream = (tmp_path / "stream").read_text().splitlines()
    assert_qsim_sees(stream, status, qsim, engine, program)


@pytest.mark.parametrize(
    "source, status",
    [
        ("longjmp.c", None),
        ("nested_exit.c", 9),
        ("integers.c", None),
        ("tail_calls.c", 41),
        ("recursion.c", 52),
        ("late_target.c", None),
        ("crash.c", 139),
    ],
)
def test_every_placement_counts_as_stepping_does(
    qsim, guest, arch, engine, source, status
):
    flags = ["-static"] if source == "longjmp.c" else [*BARE, *ROUTINES]
    assert_exact(qsim, engine, guest(f"exact/{source}", *flags, arch=arch), status)


@pytest.mark.parametrize("kind", KINDS)
def test_stops_do_not_disturb_a_run(guest, arch, engine, kind):
    program = guest("exact/thread_local.c", arch=arch)
    assert lockstep(engine, "quick", kind, 1 if kind == "syscalls" else 97, program) > 1


@pytest.mark.parametrize("flags", [(), ("-Wl,--no-secureplt",)], ids=["new", "old"])
def test_calls_are_counted_at_both_entries_and_past_lazy_binding(
    qsim, guest, arch, engine, flags
):
    counts = profile(qsim, "--engine", engine, guest(ENTRIES, *flags, arch=arch))
    calls = {(arc["caller"], arc["callee"]): arc["calls"] for arc in counts["arcs"]}
    assert (calls["main", "add"], calls["forward", "add"]) == (2, 1)
    assert (calls["main", "puts"], calls["leave", "longjmp"]) == (1, 1)
    assert calls["main", "printf"] == 3


@pytest.fixture
def shell(qsim, guest, arch, engine):
    program = guest(ENTRIES, arch=arch)
    return lambda *commands: qsim("--engine", engine, *batch(*commands), program).stdout


@pytest.mark.parametrize("where", ["add", f"entries.c:{line_of('entries.c', 'add')}"])
def test_a_breakpoint_stops_once_for_each_call(shell, where):
    output = shell(f"break {where}", *["continue", "print $a0"] * 3, "continue")
    assert numbers(output) == [1, 2, 4] and "exited with status 0" in output


def test_step_next_and_finish(shell):
    def line(comment):
        return line_of("entries.c", comment)

    output = shell(
        f"break entries.c:{line('call forward')}",
        *("continue", "step", "next", "step", "backtrace", "finish"),
        f"advance {line('call leave')}",
        "next",
    )
    stops = places(output)
    assert stops[1:3] == [("forward", line("forward")), ("forward", line("tail call"))]
    assert [function for function, _ in stops[3:5]] == ["add", "main"]
    assert stops[-1] == ("main", line("landed"))
    assert numbers(output) == [1 + 2 + 1 + 4]


def test_registers_have_alphas_names_and_formats(shell):
    output = shell(
        *("set $f1 = 0.1", "print $f1", "print $f31 = 1", "set $r27 = 5", "print $pv"),
        "info registers f1 fpcr",
    )
    assert answers(output) == ["0.1", "0", "5"]
    assert "0x3fb999999999999a  double 0.1\n" in output
    assert "0x680e800000000000" in output


def test_stripped_code_is_divided_nearly_as_its_symbols_were(guest, arch, tmp_path):
    program = guest(ENTRIES, "-static", arch=arch)
    binutils("strip", "-o", tmp_path / "stripped", program, arch=arch)
    found, true = procedures(tmp_path / "stripped", arch), procedures(program, arch)
    assert len(found.keys() & true.keys()) >= 0.95 * max(len(found), len(true), 500)


def test_a_program_for_32_bit_addresses_is_refused(qsim, guest, arch):
    program = guest("linux/half.c", "-Wl,-taso", arch=arch)
    assert "-taso" in qsim("run", program, status=126).stderr
