"""Breakpoints and stepping in the shell."""

import re
import subprocess

import pytest
from conftest import MIPS, symbols
from transcript import answers, batch, line_of, numbers, places, stops


def loop_path(program):
    """Each instruction that loop.s completes, with the kinds of event that it is."""
    at = symbols(program)
    start, loop, callee, done = (at[n] for n in ("__start", "loop", "add_five", "done"))
    turn = [
        (loop, "loads"),
        (loop + 4, "branches calls"),
        (loop + 8, ""),
        (callee, "branches"),
        (callee + 4, ""),
        (loop + 12, "stores"),
        (loop + 16, ""),
        (loop + 20, "syscalls"),
        (loop + 24, "branches"),
        (loop + 28, ""),
    ]
    ending = [(done, "loads"), (done + 4, ""), (done + 8, "syscalls")]
    return [(start, ""), (start + 4, ""), *turn, *turn, *turn[:-1], *ending]


def walk(comment):
    return line_of("walk.c", comment)


def test_at_event_stops_at_every_count(qsim, guest, engine, arch):
    program = guest("shell/loop.s", arch=arch)
    path = loop_path(program)
    commands = []
    for count in range(len(path)):
        commands += ["starti", f"tbreak at-event {count}", "run", "continue"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    found = [stop[:2] for stop in stops(output)[1::2]]
    assert found == [(count, pc) for count, (pc, _) in enumerate(path)]
    assert output.count(f"exited with status 15 at event {len(path)}.") == len(path)


@pytest.mark.parametrize("step", ["stepi", "break every 1"])
def test_single_events_visit_delay_slots(qsim, guest, engine, step):
    program = guest("shell/loop.s")
    path = loop_path(program)
    commands = [step] * len(path) if step == "stepi" else [step] + ["c"] * len(path)
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert [stop[1] for stop in stops(output)] == [pc for pc, _ in path[1:]]
    assert output.count("in a delay slot") == 3 + 3 + 2


@pytest.mark.parametrize("kind", ["loads", "stores", "branches", "calls", "syscalls"])
def test_at_event_counts_every_kind(qsim, guest, engine, kind):
    program = guest("shell/loop.s")
    path = loop_path(program)[:-1]
    expected = [i + 1 for i, (_, kinds) in enumerate(path) if kind in kinds.split()]
    commands = []
    for count in range(1, len(expected) + 1):
        commands += [f"tbreak at-event {count} {kind}", "run", f"print ${kind}"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert [stop[0] for stop in stops(output)] == expected
    assert numbers(output) == list(range(1, len(expected) + 1))


def test_cycles_stop_at_the_first_instruction_that_reaches_them(qsim, guest, engine):
    program = guest("shell/loop.s")
    stepped = qsim(*batch(*["stepi", "print $cycles"] * 30), program).stdout
    first = next(i + 1 for i, cycles in enumerate(numbers(stepped)) if cycles >= 25)
    commands = batch("break at-event 25 cycles", "run")
    assert stops(qsim("--engine", engine, *commands, program).stdout)[0][0] == first


def test_relative_counts_multiples_and_count_syntax(qsim, guest, engine):
    commands = ["stepi 1k", "break at-event +1,500", "break every 2e3", "c", "c", "c"]
    output = qsim("--engine", engine, *batch(*commands), guest("shell/walk.c")).stdout
    assert [stop[0] for stop in stops(output)] == [1000, 2000, 2500, 4000]


def test_an_event_in_the_past_is_an_error_and_run_gets_there(qsim, guest):
    commands = batch("stepi 9", "break at-event 4", "run")
    result = qsim(*commands, guest("shell/loop.s"), status=1)
    assert "in the past" in result.stderr and "`goto`" in result.stderr
    assert [stop[0] for stop in stops(result.stdout)] == [9, 4]


def test_a_run_that_ends_early_says_so_and_keeps_its_state(qsim, guest):
    program = guest("shell/loop.s")
    commands = batch("break at-event 1M", "run", "print *cell", "print $events", "c")
    result = qsim(*commands, program, status=1)
    total = len(loop_path(program))
    assert f"ended before breakpoint 1, after {total} of its 1000000" in result.stdout
    assert numbers(result.stdout) == [15, total]
    assert "`run` starts afresh" in result.stderr


def test_max_events_ends_a_run(qsim, guest):
    result = qsim("--max-events=7", *batch("run", "c"), guest("shell/loop.s"), status=1)
    assert stops(result.stdout)[0][0] == 7
    assert "--max-events" in result.stderr


def test_labels_delay_slots_and_the_entry_take_breakpoints(qsim, guest, engine):
    program = guest("shell/loop.s")
    at = symbols(program)
    wanted = {at["__start"], at["loop"], at["loop"] + 28}
    hits = [(i, pc) for i, (pc, _) in enumerate(loop_path(program)) if pc in wanted]
    commands = ["b __start", "b loop", "b *loop+28", "run"] + ["c"] * len(hits)
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert [stop[:2] for stop in stops(output)] == hits


@pytest.mark.parametrize("flags", [(), ("-static",), ("-no-pie", "-fno-pic")])
def test_a_function_is_hit_once_for_each_call(qsim, guest, engine, flags):
    calls = {"square": 3, "count_down": 2, "leap": 4, "longjmp": 1}
    commands = [f"break {name}" for name in calls]
    commands += [f"ignore {i + 1} 99" for i in range(len(calls))] + ["run", "i b"]
    program = guest("shell/walk.c", "-U_FORTIFY_SOURCE", *flags)
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    hits = re.findall(r"keep y +(\d+) +(\w+)", output)
    assert {name: int(count) for count, name in hits} == calls


def test_a_function_that_was_split_is_hit_once_for_each_call(qsim, guest, engine):
    program = guest("shell/split.c")
    assert "report.part.0" in symbols(program)
    commands = batch("break report", "ignore 1 99", "run", "info breakpoints")
    output = qsim("--engine", engine, *commands, program).stdout
    assert re.search(r"keep y +3 +report", output)


def test_conditions_ignoring_disabling_and_deleting(qsim, guest, engine):
    commands = ["break sum_to if $a0 % 2 == 1 && total == 7", "run", "p $a0"]
    commands += ["condition 1", "ignore 1 1", "c", "p $a0", "disable 1", "c"]
    commands += ["enable", "run", "p $a0", "delete 1-5", "c"]
    program = guest("shell/walk.c", "-O0")
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert numbers(output) == [3, 1, 4]
    assert output.count("exited with status 24") == 2


def test_a_condition_that_fails_stops_the_run(qsim, guest):
    result = qsim(*batch("break square if *$a0", "run"), guest("shell/walk.c"))
    assert "condition of breakpoint 1: cannot access memory at 0x3" in result.stderr
    assert places(result.stdout)[0][0] == "square"


def test_lines_are_where_addr2line_has_them(qsim, guest, arch):
    program = guest("shell/walk.c", "-O0", "-static", arch=arch)
    commands = [f"break walk.c:{walk('bottom')}", "run", f"b {walk('landed')}", "c"]
    addresses = [hex(s[1]) for s in stops(qsim(*batch(*commands), program).stdout)]
    addr2line = [f"{arch}-linux-gnu-addr2line", "-se", program, *addresses]
    assert subprocess.check_output(addr2line, text=True).split() == [
        f"walk.c:{walk('bottom')}",
        f"walk.c:{walk('landed')}",
    ]


@pytest.mark.parametrize("args", [(), ("other path",)])
def test_optimised_code_stops_at_the_line_that_was_asked_for(qsim, guest, args):
    lines = [walk(c) for c in ("first", "square's body", "call sum_to", "call printf")]
    commands = [*(f"tbreak walk.c:{line}" for line in lines), "run", "c", "c", "c"]
    output = qsim(*batch(*commands), guest("shell/walk.c"), *args).stdout
    assert [place[1] for place in places(output)] == lines


def test_an_address_in_a_pie_may_be_that_of_objdump(qsim, guest):
    program = guest("shell/walk.c")
    own = symbols(program)["square"]
    commands = [f"tbreak *{own:#x}", "run", "break *$pc", "run one more"]
    found = stops(qsim(*batch(*commands), program).stdout)
    assert [stop[2] for stop in found] == ["square", "square"]
    assert found[0][1] == found[1][1] != own


def test_a_breakpoint_waits_for_its_library(qsim, guest, engine):
    commands = [
        "break printf if $a1 == 24",
        "break sqare",
        "run",
        "x/s $a0",
        "run",
        "c",
    ]
    output = qsim("--engine", engine, *batch(*commands), guest("shell/walk.c")).stdout
    assert "Breakpoint 1 is pending" in output and "did you mean 'square'" in output
    assert output.count("from libc.so.6") == 2
    assert '"result %d, total %d\\n"' in output
    assert "Breakpoint 2 is still pending" in output


def test_a_thousand_breakpoints_in_mid_run_change_nothing(qsim, guest, engine):
    program = guest("shell/walk.c", "-static")
    plain = qsim(*batch("run"), program).stdout.splitlines()[-1]
    commands = ["start", *(f"break *printf + {4 * i} if 0" for i in range(1000)), "c"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert output.splitlines()[-1] == plain and "status 24" in plain


def test_catch_syscall_stops_before_the_call(qsim, guest, engine):
    program = guest("shell/loop.s")
    commands = ["catch syscall exit", "run", "p $a0", "delete", "catch syscall", "run"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    at = symbols(program)
    assert [stop[1] for stop in stops(output)] == [at["done"] + 8, at["ask"]]
    assert re.findall(r"call to syscall (\w+)", output) == ["exit", "getpid"]
    assert numbers(output) == [15]


@pytest.mark.on(*MIPS)
def test_next_goes_over_calls_and_step_goes_into_them(qsim, guest, engine, arch):
    program = guest("shell/walk.c", "-O0", arch=arch)
    commands = [f"tbreak {walk('call square')}", "run", "step", "step", "next", "next"]
    commands += ["next", "next 4", "next", "step"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert places(output) == [
        ("main", walk("call square")),
        ("square", walk("square")),
        ("square", walk("square's body")),
        ("square", walk("square's body") + 1),
        ("main", walk("call sum_to")),
        ("main", walk("call by_tail_call")),
        ("main", walk("call printf")),
        ("main", walk("after printf")),
        ("main", walk("last")),
    ]


def test_a_long_loop_on_one_line_ends_where_single_steps_would(qsim, guest, engine):
    commands = [f"break {walk('long line')}", "run", "next", "run", "step", "delete"]
    commands += [f"break {walk('after long line')}", "run"]
    program = guest("shell/walk.c", "-O0")
    found = stops(qsim("--engine", engine, *batch(*commands), program).stdout)
    assert found[1] == found[4] and found[3][2] == "square"


def test_step_goes_over_code_without_lines(qsim, guest):
    commands = batch(f"tbreak {walk('call printf')}", "run", "step")
    output = qsim(*commands, guest("shell/walk.c", "-O0")).stdout
    assert places(output)[-1] == ("main", walk("after printf"))


def test_step_goes_through_a_lazy_binding_stub(qsim, guest, engine):
    library = guest("shell/plugin.c", "-O0", "-shared", "-fPIC")
    program = guest("shell/plugin.c", "-O0", "-DCALLER", library, "-Wl,-z,lazy")
    first, again = (line_of("plugin.c", c) for c in ("call triple", "call again"))
    commands = ["start", f"until {first}", "step", "bt 2", "finish"]
    commands += ["start", f"until {first}", "next"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert places(output)[2] == ("triple", line_of("plugin.c", "triple"))
    assert re.search(rf"#1 .* main \(\) at plugin.c:{first}", output)
    assert numbers(output) == [15]
    assert places(output)[-1] == ("main", again)


def test_next_and_finish_keep_to_their_frame_in_recursion(qsim, guest, engine):
    commands = [f"tbreak walk.c:{walk('recursive call')} if $a0 == 3", "run", "p $sp"]
    commands += ["next", "p $sp", "finish", "finish"]
    program = guest("shell/walk.c", "-O0")
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    before, after, inner, outer = numbers(output)
    assert before == after and (inner, outer) == (1 + 2 + 3, 1 + 2 + 3 + 4)
    assert places(output)[1] == ("sum_to", walk("after recursion"))


def test_a_tail_call_returns_to_the_first_caller(qsim, guest, engine):
    commands = [
        f"break {walk('tail call')}",
        "run",
        "finish",
        "run",
        "next",
        "run",
        "step",
    ]
    output = qsim("--engine", engine, *batch(*commands), guest("shell/walk.c")).stdout
    assert [place[0] for place in places(output)[1::2]] == ["main", "main", "square"]
    assert answers(output) == ["4"]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_next_and_finish_stop_where_a_longjmp_lands(qsim, guest, engine, flags):
    program = guest("shell/walk.c", "-O0", *flags)
    commands = [f"tbreak {walk('leap')}", "run", "next"]
    commands += ["tbreak leap if $a0 == 1", "run", "finish"]
    output = qsim("--engine", engine, *batch(*commands), program).stdout
    assert places(output)[1::2] == [("catcher", walk("setjmp"))] * 2
    assert "without a return" in output and not answers(output)


def test_next_stops_where_an_exception_is_caught(qsim, guest):
    program = guest("shell/catches.cc", "-O0", "-lstdc++")
    commands = f"tbreak catches.cc:{line_of('catches.cc', 'throws')}", "run", "next"
    output = qsim(*batch(*commands), program).stdout
    assert places(output)[-1] == ("main", line_of("catches.cc", "catches"))


def test_nexti_takes_a_call_as_one(qsim, guest, engine):
    program = guest("shell/loop.s")
    output = qsim("--engine", engine, *batch("nexti 3", "nexti"), program).stdout
    assert stops(output)[1][:2] == (7, symbols(program)["loop"] + 12)


def test_until_keeps_to_its_frame_and_advance_does_not(qsim, guest):
    line = walk("after recursion")
    commands = ["break sum_to if $a0 == 4", "run", f"until {line}", "finish"]
    commands += ["run", f"advance {line}", "finish"]
    output = qsim(*batch(*commands), guest("shell/walk.c", "-O0")).stdout
    assert numbers(output) == [10, 1]


def test_a_crash_is_a_stop_that_can_be_mended(qsim, guest, engine):
    commands = batch("run crash", "bt 1", "set $pc += 4", "continue")
    output = qsim("--engine", engine, *commands, guest("shell/walk.c", "-O0")).stdout
    assert re.search(r"SIGSEGV.* event \d+", output)
    assert output.count(f"main () at walk.c:{walk('crash')}") == 3
    assert "exited with status 24" in output


@pytest.mark.parametrize("steps", [0, 3])
def test_a_pc_that_was_set_to_0_is_not_blamed_on_the_program(qsim, guest, steps):
    commands = [*["stepi"] * steps, "set $pc = 0", "continue"]
    output = qsim(*batch(*commands), guest("shell/loop.s")).stdout
    assert "a fetch from an address that is not mapped\n" in output


def test_a_c_program_that_returns_to_0_is_not_told_to_call_exit(qsim, guest):
    commands = ["start", "set $ra = 0", "continue"]
    output = qsim(*batch(*commands), guest("shell/walk.c")).stdout
    assert "a fetch from an address that is not mapped\n" in output
