"""Profiles of threads, handlers and processes, and of parts of a run, against single-stepping."""

import functools
import json
from collections import Counter

import pytest
from conftest import EVERY_FAMILY, ROOT
from exact import BARE, FIXED_ADDRESS, instruction_counts, profile, report
from stepping_threads import LOAD, STORE, run_of

CPUS = 2
GOLDEN = ROOT / "tests/golden"


@pytest.fixture
def contexts(guest):
    return functools.partial(guest, "profile/contexts.c", "-static", "-pthread")


def names(chain):
    return [callee for _, callee in chain]


@functools.cache
def fold(chain):
    """The rule of docs/profile-parts.md."""
    kept = []  # each an arc, and whether it is the first of its kind
    for arc in chain:
        if (arc, True) not in kept:
            kept.append((arc, True))
            continue
        last_new = max(i for i, (_, is_new) in enumerate(kept) if is_new)
        earlier = [i for i in range(last_new, len(kept)) if kept[i][0][1] == arc[1]]
        kept = kept[: earlier[0] + 1] if earlier else [*kept, (arc, False)]
    return tuple(names(arc for arc, _ in kept))


def expected_tables(run, is_counted):
    tables = {name: Counter() for name in ("places", "events", "cpus", "threads")}
    tables |= {name: Counter() for name in ("self", "inclusive", "calls", "contexts")}
    by_chain = Counter()
    for (thread, cpu, chain, place, access), count in run.steps.items():
        if is_counted(thread, chain):
            tables["places"][place] += count
            tables["events"]["instructions"] += count
            tables["events"]["loads"] += count * (access == LOAD)
            tables["events"]["stores"] += count * (access == STORE)
            tables["cpus"][cpu] += count
            tables["self"]["cpu", cpu, chain[-1][1]] += count
            by_chain[thread, chain] += count
    rows = {number: row for row, number in enumerate(sorted({t for t, _ in by_chain}))}

    def charge(table, thread, procedure, count):
        for owner in ("all", 0), ("thread", rows[thread]), ("pid", run.pids[thread]):
            tables[table][*owner, procedure] += count

    for (thread, chain), count in by_chain.items():
        tables["threads"][rows[thread]] += count
        tables["contexts"][fold(chain), "self"] += count
        charge("self", thread, chain[-1][1], count)
        for procedure in set(names(chain)):
            charge("inclusive", thread, procedure, count)
        for arc in set(chain):
            tables["inclusive"][arc] += count * bool(arc[0])
    for (thread, chain), count in run.calls.items():
        if is_counted(thread, chain):
            charge("calls", thread, chain[-1][1], count)
            tables["calls"][chain[-1]] += count
            tables["contexts"][fold(chain), "calls"] += count
    return tables


def reported_tables(counts):
    tables = {name: Counter() for name in ("self", "inclusive", "calls", "contexts")}
    pids = [row["pid"] for row in counts["processes"]]
    for key, owner in (
        ("procedures", lambda row: ("all", 0)),
        ("thread_procedures", lambda row: ("thread", row["thread"])),
        ("process_procedures", lambda row: ("pid", pids[row["process"]])),
        ("cpu_procedures", lambda row: ("cpu", row["cpu"])),
    ):
        for row in counts[key]:
            for column in "self", "inclusive", "calls":
                tables[column][*owner(row), row["name"]] += row.get(column, 0)
    for row in counts["arcs"]:
        for column in "inclusive", "calls":
            tables[column][row["caller"], row["callee"]] += row[column]
    chains = []
    for row in counts["contexts"]:
        chains.append(
            (*(chains[row["parent"]] if "parent" in row else ()), row["name"])
        )
        for column in "self", "calls":
            tables["contexts"][chains[-1], column] += row[column]
    kinds = "instructions", "loads", "stores"
    return tables | {
        "places": Counter(instruction_counts(counts)),
        "events": Counter({kind: counts["events"][kind] for kind in kinds}),
        "cpus": Counter({row["cpu"]: row["instructions"] for row in counts["cpus"]}),
        "threads": Counter(
            {row["thread"]: row["instructions"] for row in counts["threads"]}
        ),
    }


def assert_matches(counts, run, is_counted=lambda thread, chain: True):
    reported = reported_tables(counts)
    for name, table in expected_tables(run, is_counted).items():
        assert +table, name
        assert (name, dict(reported[name] - table)) == (
            name,
            dict(table - reported[name]),
        )


def assert_timeline_matches(counts, run):
    step = counts["timeline"][0]["end"]
    assert 256 * step < len(run.order) <= 512 * step
    expected = {}
    for event, (cpu, thread, procedure) in enumerate(run.order):
        slot = expected.setdefault((cpu, event - event % step), [0, thread, procedure])
        slot[0] += 1
    assert expected == {
        (row["cpu"], row["start"]): [
            row["instructions"],
            row["thread"],
            row["procedure"],
        ]
        for row in counts["timeline"]
    }


@pytest.mark.on(*EVERY_FAMILY)
def test_threads_handlers_and_processes_count_as_single_stepping_does(
    qsim, contexts, engine, arch
):
    program = contexts(arch=arch)
    run, options = run_of(program, CPUS), ["--engine", engine, "--cpus", CPUS, program]
    counts = profile(qsim, "--trace", "out.trc", *options, status=0)
    assert len(counts["threads"]) == 1 + 3 + 1 + 2 and len(counts["processes"]) == 3
    assert_matches(counts, run)
    assert_timeline_matches(counts, run)
    assert profile(qsim, "--counters", "slow", *options) == counts
    assert report(qsim, "out.trc") == counts


@pytest.mark.on(*EVERY_FAMILY)
def test_only_counts_the_time_inside_a_function(qsim, contexts, engine, arch):
    """They make a tail call, recurse, are left by siglongjmp, fork, and handle a signal."""
    program = contexts(arch=arch)
    run, options = run_of(program, CPUS), ["--engine", engine, "--cpus", CPUS, program]
    for function in "work", "pong", "fault_below", "spawn", "on_nested":
        counts = profile(qsim, "--only", function, *options, status=0)
        assert_matches(counts, run, lambda _, chain: function in names(chain))
    assert profile(qsim, "--only", function, "--counters", "slow", *options) == counts


def test_a_replay_and_a_report_of_a_trace_have_the_same_focus(qsim, contexts, engine):
    options = ["--only", "work", "--engine", engine]
    counts = profile(qsim, *options, "--trace", "out.trc", "--seed", 3, contexts())
    qsim("replay", *options, "--profile", "again.qprof", "out.trc")
    assert report(qsim, "again.qprof") == counts
    limited = qsim("report", "out.trc", "--only", "work", "--format", "json")
    assert json.loads(limited.stdout) == counts


def test_only_the_outermost_function_is_the_whole_run(qsim, guest, engine):
    program = guest("exact/every_event.S", "-DROUNDS=50")
    whole = profile(qsim, "--engine", engine, program)
    limited = profile(qsim, "--engine", engine, "--only", "__start", program)
    assert whole.pop("settings") != limited.pop("settings")
    assert limited == whole


def test_one_process(qsim, contexts):
    program = contexts()
    run = run_of(program, CPUS)
    pid = run.pids[max(run.pids)]
    counts = profile(qsim, "--cpus", CPUS, "--process", pid, program)
    assert_matches(counts, run, lambda thread, _: run.pids[thread] == pid)

    profile(qsim, "--cpus", CPUS, program)
    narrowed = qsim("report", "out.qprof", "--process", pid, "--format", "json")
    for key in "procedures", "processes", "threads":
        assert json.loads(narrowed.stdout)[key] == counts[key]
    text = qsim("report", "out.qprof", "--process", "contexts").stdout
    assert "only in process contexts" in text and "Call graph" not in text


def test_the_text_has_a_table_of_what_there_are_several_of(qsim, contexts, guest):
    titles = ["\nProcesses\n", "\nThreads\n", "\nProcessors\n", "\nTimeline"]
    profile(qsim, "--cpus", CPUS, contexts())
    text = qsim("report", "out.qprof").stdout
    assert [title for title in titles if title in text] == titles
    profile(qsim, guest("profile/labels.s"))
    text = qsim("report", "out.qprof").stdout
    assert not [title for title in titles if title in text]


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["report", "out.qprof", "--only", "work"], "give --only to the run"),
        (["report", "out.qprof", "--process", "7"], "no costs of a process '7'"),
        (["list", "out.qprof", "--process", "contexts"], "give --process to the run"),
        (["report", "out.trc", "--only", "work"], "has no inputs"),
        (["report", "out.qprof", "absent"], "cannot open absent"),
        (["report", "out.trc", "out.qprof", "-o", "out.qprof"], "a file being read"),
    ],
)
def test_what_cannot_be_reported_is_refused(qsim, contexts, words, complaint):
    profile(qsim, "--trace", "out.trc", "--trace-content", "addresses", contexts())
    assert complaint in qsim(*words, status=2).stderr


def test_a_focus_needs_a_profile(qsim, contexts):
    result = qsim("run", "--only", "work", contexts(), status=125)
    assert "add --profile" in result.stderr


def test_a_focus_that_is_never_reached_gets_a_warning(qsim, contexts):
    result = qsim("run", "--profile", "out.qprof", "--only", "wrok", contexts())
    assert "nothing ran inside wrok" in result.stderr
    assert report(qsim, "out.qprof")["events"]["instructions"] == 0


@pytest.mark.on(*EVERY_FAMILY)
def test_an_exception_ends_a_handler(qsim, guest, arch):
    flags = "-static", "-fnon-call-exceptions", "-lstdc++"
    counts = profile(qsim, guest("profile/throws.cc", *flags, arch=arch), status=0)
    calls = reported_tables(counts)["contexts"]
    chains = {chain: calls[chain, "calls"] for chain, _ in calls}
    for name, callers in ("afterwards", ()), ("on_signal", ("interrupted",)):
        (chain,) = [chain for chain in chains if chain[-1] == name]
        assert chain[chain.index("main") :] == ("main", "survive", *callers, name)
        assert chains[chain] == 2


def test_a_program_that_is_run_twice_is_one_image(qsim, contexts):
    counts = profile(qsim, contexts())
    assert [row["name"] for row in counts["images"]].count("contexts") == 1
    assert [row["calls"] for row in counts["procedures"] if row["name"] == "main"] == [
        2
    ]


def test_a_reset_keeps_the_stack_and_the_threads(qsim, contexts):
    commands = (
        "break fault_below",
        "run",
        "profile reset",
        "stepi 7",
        "profile save out.qprof",
    )
    qsim("--batch", *(f"-ex={command}" for command in commands), contexts())
    counts = report(qsim, "out.qprof")
    assert [(row["name"], row["instructions"]) for row in counts["threads"]] == [
        ("contexts", 7)
    ]
    assert [
        row["inclusive"] for row in counts["contexts"] if row["name"] == "main"
    ] == [7]
    assert sum(row["instructions"] for row in counts["timeline"]) == 7


# Merging.


def test_merged_runs_add_up(qsim, contexts):
    runs = []
    for name, cpus in ("one", 1), ("two", 3):
        options = "--cpus", cpus, "--env", "SECRET=hidden", contexts()
        qsim("run", "--profile", f"{name}.qprof", "--trace", f"{name}.trc", *options)
        runs.append(report(qsim, f"{name}.qprof"))
    qsim("report", "one.qprof", "two.trc", "--format", "profile", "-o", "both.qprof")
    both = report(qsim, "both.qprof")
    assert both == json.loads(
        qsim("report", "one.trc", "two.qprof", "--format", "json").stdout
    )
    assert (
        qsim("list", "one.trc", "two.qprof", "work").stdout
        == qsim("list", "both.qprof", "work").stdout
    )

    for run in runs[1]["thread_procedures"] + runs[1]["threads"]:
        run["thread"] += len(runs[0]["threads"])
    first, second = map(reported_tables, runs)
    for name, table in reported_tables(both).items():
        assert +table == first[name] + second[name], name
    assert [row["run"] for row in both["processes"]] == [0, 0, 0, 1, 1, 1]
    assert len(both["images"]) == len(runs[0]["images"]) and not both["timeline"]
    settings = {row["name"]: row["value"] for row in both["settings"]}
    assert settings["cpus"] == "(various)" and settings["seed"] == "0"
    assert settings["environment"].startswith("1 set, 14 bytes")
    assert "hidden" not in json.dumps(both)


def test_two_builds_at_one_path_stay_apart(qsim, guest, tmp_path):
    for rounds in 50, 51:
        built = guest("exact/every_event.S", f"-DROUNDS={rounds}")
        (tmp_path / "program").write_bytes(built.read_bytes())
        (tmp_path / "program").chmod(0o755)
        qsim("run", "--profile", f"{rounds}.qprof", "./program", status=None)
    for other, images in (50, 1), (51, 2):
        merged = qsim("report", "50.qprof", f"{other}.qprof", "--format", "json")
        assert len(json.loads(merged.stdout)["images"]) == images


def test_golden_profiles_open_and_merge(qsim):
    old, new = (report(qsim, GOLDEN / f"{n}-1.qprof") for n in ("labels", "threads"))
    total = new["events"]["instructions"]
    assert [len(new[key]) for key in ("threads", "processes", "cpus")] == [3, 3, 2]
    assert sum(row["self"] for row in new["contexts"]) == total
    assert sum(row["instructions"] for row in new["timeline"]) == total
    assert {"name": "cpus", "value": "2"} in new["settings"]
    files = GOLDEN / "labels-1.qprof", GOLDEN / "threads-1.qprof"
    both = report(qsim, *files)
    assert [row["instructions"] for row in both["threads"]][0] == old["events"][
        "instructions"
    ]
    assert not both["contexts"]


# Bounds.


def test_a_tree_that_is_too_large_is_cut_and_the_costs_stay_exact(qsim, guest):
    counts = profile(qsim, guest("profile/paths.c", *BARE, *FIXED_ADDRESS), status=0)
    rows = {row["name"]: row for row in counts["procedures"]}
    contexts = counts["contexts"]
    assert 90_000 < len(contexts) <= 131_072
    assert contexts[0]["inclusive"] == counts["events"]["instructions"]

    below = 0  # the cost of the deeper levels
    arcs = {(row["caller"], row["callee"]): row for row in counts["arcs"]}
    for level in range(19):
        left, right = rows[f"left{level}"], rows[f"right{level}"]
        assert left["calls"] == right["calls"] == 2 ** (18 - level)
        assert left["inclusive"] == left["self"] + below // 2
        if level:
            arc = arcs[f"left{level}", f"left{level - 1}"]
            assert 2 * arc["inclusive"] == rows[f"left{level - 1}"]["inclusive"]
        below = left["inclusive"] + right["inclusive"]


def test_the_jits_shortcuts_lose_nothing_when_their_table_or_the_tree_fills(
    qsim, guest, tmp_path
):
    program = guest("profile/paths.c", "-DAGAIN=6", *BARE, *FIXED_ADDRESS)
    counts = profile(qsim, "--engine=jit", program, status=0)
    calls = {row["name"]: row["calls"] for row in counts["procedures"]}
    assert calls["right0"] == 6 * 2**14 + 6 * 2**4 + 2**17
    made_by_jit = (tmp_path / "out.qprof").read_bytes()
    qsim("run", "--hermetic", "--profile", "out.qprof", "--engine=interp", program)
    assert (tmp_path / "out.qprof").read_bytes() == made_by_jit


def test_deep_recursion_takes_few_contexts(qsim, guest):
    counts = profile(qsim, guest("exact/recursion.c", *BARE, *FIXED_ADDRESS))
    rows = [row for row in counts["contexts"] if row["name"] == "descend"]
    assert [row["calls"] for row in rows] == [1, 2000]


def test_many_processes(qsim, guest):
    counts = profile(qsim, guest("profile/forks.S", "-DCHILDREN=600"), status=0)
    assert len(counts["processes"]) == 601 and len(counts["contexts"]) == 3
    spins = [row for row in counts["process_procedures"] if row["name"] == "spin"]
    assert [row["self"] for row in spins] == [600 * 25] + 600 * [25]
