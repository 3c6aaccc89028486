"""Data flow, on guests known by construction and against a naive model."""

import collections
import functools
import json
import random
import re
import subprocess

import chunks
import pytest
from conftest import (
    ALPHA,
    BUILD,
    EVERY_FAMILY,
    MIPS32,
    ROOT,
    TARGETS,
    engines_of,
    tool,
)
from targets import BARE_MIPS
from transcript import batch

pytestmark = pytest.mark.on(*EVERY_FAMILY)

ONE_OF_EACH = pytest.mark.on(("mipsel",), ("mips64",), ALPHA)
PROFILE = 1  # the container's kind
GOLDEN = ROOT / "tests/golden/flow-1.qprof"
CALLS, ROUNDS = 40, 50
KEYS = "flows cpu_flows thread_flows globals passed cpu_moves shared_lines".split()


def read_report(*files):
    command = [BUILD / "qsim", "report", *files, "--format=json"]
    return json.loads(subprocess.check_output(command))


@pytest.fixture(scope="session")
def recorded(guest, tmp_path_factory):
    """The program, and a folder with its trace `t` and its profile `p`."""

    @functools.cache
    def record(name, arch="mipsel", *flags):
        program = guest(f"flow/{name}.c", *flags, arch=arch)
        folder = tmp_path_factory.mktemp("flow")
        command = [BUILD / "qsim", *options(), "--trace", "t", "--profile", "p"]
        subprocess.run([*command, program], cwd=folder, check=True)
        return program, folder

    return record


def options():
    return "--hermetic", "--cpus", "3", "--flow"


def sources(found, name):
    return {row["from"]: row["bytes"] for row in found["flows"] if row["to"] == name}


def passed(found, caller, callee, role="argument"):
    return [
        (row["kind"], {each["text"]: each["count"] for each in row["top"]})
        for row in found["passed"]
        if (row["caller"], row["callee"], row["role"]) == (caller, callee, role)
    ]


def always(kind, *texts):
    return [(kind, {str(text): CALLS}) for text in texts]


def uses(found, name):
    return {
        (row["procedure"], row["cpu"]): (row["reads"], row["writes"])
        for row in found["globals"]
        if row["name"] == name
    }


def test_bytes_come_from_the_last_to_store_them(recorded, arch):
    found = read_report(recorded("known", arch)[1] / "p")
    expected = {
        "consume": {"produce": 2 * (90 * 4 - 1), "overwrite": 2 * 40, "set_byte": 2},
        "read_seeded": {"(initial)": 16},
        "read_input": {"(kernel)": 32},
        "read_file": {"(initial)": 20},
        "read_moved": {"fill_mapping": 24},
        "read_remapped": {"(initial)": 24},
        "child_reads": {"produce": 28},
        "parent_reads_private": {"produce": 28},
        "parent_reads_shared": {"child_writes": 36},
    }
    assert {name: sources(found, name) for name in expected} == expected
    assert {name: counts for (name, _), counts in uses(found, "table").items()} == {
        "produce": (0, 100),
        "overwrite": (0, 10),
        "set_byte": (0, 1),
        "consume": (200, 0),
        "child_reads": (7, 0),
        "child_writes": (0, 7),
        "parent_reads_private": (7, 0),
    }


def check_calls(found):
    small, real = "small integer", "floating point"
    mixed, large, *pointers = passed(found, "caller", "kinds")
    assert mixed == (small, {"-5": 30, "7": 10})
    assert [large] == always("integer", "0x12345679")
    pointers += passed(found, "caller", "on_stack")
    pointers += passed(found, "caller", "on_stack", "result")
    assert [(kind, list(top.values())) for kind, top in pointers] == [
        (f"{where} pointer", [CALLS]) for where in ("global", "heap", "stack", "stack")
    ]
    for caller, callee, arguments, results in [
        ("caller", "scale", always(real, 1.25), always(real, 2.5)),
        ("caller", "halve", always(real, 3), always(real, 1.5)),
        ("caller", "many", always(small, *range(1, 11)), always(small, 55)),
        ("caller", "tail", always(small, 10), always(small, 21)),
        ("tail", "inner", always(small, 20), always(small, 21)),
        ("caller", "nothing", [], []),
        ("survive", "leap", always(small, 3), []),
        ("handle", "inner", always(small, 0), always(small, 1)),
        ("caller", "survive", [], always(small, 77)),
    ]:
        assert passed(found, caller, callee) == arguments, callee
        assert passed(found, caller, callee, "result") == results, callee
    assert passed(found, "caller", "inner") == [(small, {"1000": CALLS // 2})]
    ((kind, top),) = passed(found, "caller", "rand_r")
    assert (kind, list(top.values())) == ("stack pointer", [CALLS])


def test_arguments_and_results_have_kinds_and_values(recorded, arch):
    check_calls(read_report(recorded("known", arch)[1] / "p"))


@pytest.mark.parametrize(
    "arch, flag",
    [("mipsel", "-O0"), ("alpha", "-O0"), ("mips", "-mfp32"), ("mipsel", "-mfp64")],
)
def test_arguments_are_found_however_the_code_is_compiled(recorded, arch, flag):
    check_calls(read_report(recorded("known", arch, flag, "-static")[1] / "p"))


@ONE_OF_EACH
def test_calling_a_variadic_function_adds_no_arguments(recorded, arch):
    found = read_report(recorded("variadic", arch)[1] / "p")
    assert passed(found, "main", "add_two") == [("small integer", {"40": 1})]


@ONE_OF_EACH
def test_processors_share_lines_falsely_and_truly(qsim, recorded, arch):
    profile = recorded("threads", arch)[1] / "p"
    found = read_report(profile)
    own = {("count_own", cpu): (ROUNDS, ROUNDS) for cpu in (1, 2)}
    assert uses(found, "crowded") == own == uses(found, "padded")
    moves = [
        (row["name"], row["from_cpu"], row["cpu"], row["bytes"])
        for row in found["cpu_moves"]
        if row["name"] in ("message", "crowded", "padded")
    ]
    assert moves == [("message", 1, 2, ROUNDS * 128)]
    lines = {(row["name"], row["offset"]): row for row in found["shared_lines"]}
    assert [key for key in lines if lines[key]["falsely_shared"]] == [("crowded", 0)]
    assert lines["crowded", 0]["moves"] == 2 * (ROUNDS - 1)
    sharers = [(each["cpu"], each["stored"]) for each in lines["crowded", 0]["sharers"]]
    assert sharers == [(1, "0xf"), (2, "0xf0")]
    assert lines["message", 64]["moves"] == ROUNDS - 1
    assert not lines["message", 64]["false_moves"] and ("padded", 0) not in lines
    assert passed(found, "work", "peek")[0][0] == "stack pointer"
    by_cpu = {
        row["cpu"]: [each["text"] for each in row["top"]]
        for row in found["thread_passed"]
        if row["callee"] == "count_own"
    }
    assert by_cpu == {1: ["0"], 2: ["1"]}

    text = qsim("report", profile).stdout
    for pattern in [
        r"6,400 +[\d.]+% +send_message +receive_message",
        r"message +read +1,600 +receive_message 1,600",
        r"argument a0 +small integer +\(50.0% 0\) \(50.0% 1\)",
        r"by processor\n.*\n.*\n.*\n +2 .* send_message -> receive_message 6,400",
        r" 2 +0 +0 +[\d,]+ +receive_message",
        r"6,400 +1 +2 +message",
        r"crowded\n +cpu 1: count_own uses crowded, loading bytes 0-3, storing bytes 0-3",
    ]:
        assert re.search(pattern, text), pattern


@ONE_OF_EACH
@pytest.mark.parametrize("name", ["known", "jumble"])
def test_engines_and_replays_agree(qsim, recorded, arch, name, tmp_path):
    program, folder = recorded(name, arch, *["-static"] * (name == "jumble"))
    qsim("replay", "--values", "--flow", "--profile", "p", folder / "t")
    expected = chunks.payloads(folder / "p", b"PFLO")
    assert expected and chunks.payloads(tmp_path / "p", b"PFLO") == expected
    for engine in engines_of(arch):
        qsim("--engine", engine, *options(), "--profile", "p", program)
        assert chunks.payloads(tmp_path / "p", b"PFLO") == expected, engine


SIZES = {
    1: "lb lbu sb ldbu stb",
    2: "lh lhu sh ldwu stw",
    4: "lw lwu sw lwl lwr swl swr ll sc lwc1 swc1 ldl stl ldl_l stl_c lds sts",
    8: "ld sd ldr sdl sdr lld scd ldc1 sdc1 ldq stq ldq_u stq_u ldq_l stq_c ldt stt",
}
SIZE_OF = {name: size for size, names in SIZES.items() for name in names.split()}
ACCESS = re.compile(r" *\d+ +\w+ +([^+ ]+)\S* +(\S+) .*(load|store) +(\w+)$")


def model(dump, arch, symbols):
    """Keeps the last writer of each byte in a dictionary."""
    writers, flows, accesses = {}, collections.Counter(), collections.Counter()
    seat = (1000, 0)
    for line in dump.splitlines():
        if line.startswith("#"):
            seat = (int(line.split()[2]), int(line.split()[-1]))
        elif match := ACCESS.match(line):
            name, mnemonic, kind, address = match.groups()
            is_mips_ldl = mnemonic == "ldl" and arch not in ALPHA
            start = int(address, 16)
            span = range(start, start + (8 if is_mips_ldl else SIZE_OF[mnemonic]))
            actor = (name, *seat) if name.startswith("mix") else None
            if kind == "store":
                writers.update(dict.fromkeys(span, actor))
            elif actor:
                flows.update((writers.get(byte), actor) for byte in span)
            for symbol, place in symbols.items():
                if start in place:
                    accesses[symbol, actor, kind] += 1
    return flows, accesses


@ONE_OF_EACH
def test_flows_are_those_of_a_naive_model(qsim, recorded, arch):
    program, folder = recorded("jumble", arch, "-static")
    table = subprocess.check_output([tool(arch, "nm"), "-S", program], text=True)
    symbols = {
        name: range(int(start, 16), int(start, 16) + int(size, 16))
        for start, size, name in re.findall(r"(\w+) (\w+) [^T] (mix_\w+)", table)
    }
    expected = model(qsim("dump", folder / "t").stdout, arch, symbols)
    found = read_report(folder / "p")

    def actor(row, name, prefix=""):
        if not row[name].startswith("mix"):
            return None
        thread = found["threads"][row[prefix + "thread"]]
        return row[name], thread["tid"], row[prefix + "cpu"]

    flows, accesses = collections.Counter(), collections.Counter()
    for row in found["thread_flows"]:
        if actor(row, "to"):
            flows[actor(row, "from", "from_"), actor(row, "to")] += row["bytes"]
    for row in found["thread_globals"]:
        if row["name"] in symbols:
            accesses[row["name"], actor(row, "procedure"), "load"] += row["reads"]
            accesses[row["name"], actor(row, "procedure"), "store"] += row["writes"]
    assert len(symbols) == 4 and len(flows) > 80
    assert (flows, +accesses) == expected


@pytest.mark.on(MIPS32)
def test_a_failed_store_stores_nothing(qsim, guest, arch, engine, tmp_path):
    program = guest("flow/link.S", arch=arch)
    qsim("--engine", engine, "--flow", "--profile", "p", program)
    found = read_report(tmp_path / "p")
    assert sources(found, "reader") == {"owner": TARGETS[arch].word_bytes}
    assert uses(found, "word") == {("owner", 0): (0, 1), ("reader", 0): (1, 0)}


def test_a_focus_limits_loads_but_knows_earlier_stores(
    qsim, recorded, arch, engine, tmp_path
):
    program, _ = recorded("known", arch)
    qsim("--engine", engine, "--flow", "--only", "consume", "--profile", "p", program)
    found = read_report(tmp_path / "p")
    assert {row["to"] for row in found["flows"]} == {"consume"}
    assert sources(found, "consume") == {"produce": 718, "overwrite": 80, "set_byte": 2}
    assert uses(found, "table") == {("consume", 0): (200, 0)}
    assert {row["callee"] for row in found["passed"]} == {"consume"}


def test_one_process_can_be_chosen(qsim, recorded, tmp_path):
    trace = recorded("known")[1] / "t"
    qsim("replay", "--flow", "--process", "1001", "--profile", "p", trace)
    found = read_report(tmp_path / "p")
    assert sources(found, "child_reads") == {"produce": 28}
    assert not sources(found, "consume") and not sources(found, "parent_reads_shared")


def test_the_shell_resets_the_counts_but_not_the_memory(qsim, recorded, tmp_path):
    commands = ["break consume", "run", "continue", "profile reset", "delete"]
    commands += ["continue", "profile save p"]
    qsim("--flow", *batch(*commands), recorded("known")[0])
    found = read_report(tmp_path / "p")
    assert sources(found, "consume") == {"produce": 359, "overwrite": 40, "set_byte": 1}
    check_calls(found)


def test_merged_profiles_add_up(qsim, recorded):
    profile = recorded("threads")[1] / "p"
    found = read_report(profile, ROOT / "tests/golden/threads-1.qprof", profile)
    assert sources(found, "receive_message")["send_message"] == 2 * ROUNDS * 128
    rows = [row for row in found["thread_flows"] if row["from"] == "send_message"]
    assert [found["threads"][row["thread"]]["tid"] for row in rows] == [1002, 1002]
    assert len({row["thread"] for row in rows}) == 2
    (line,) = [row for row in found["shared_lines"] if row["falsely_shared"]]
    assert line["moves"] == 4 * (ROUNDS - 1)
    assert passed(found, "work", "count_own")[0][1] == {"0": 100, "1": 100}


@pytest.mark.parametrize("engine", ["unicorn", "interp"])
def test_a_board_is_followed_by_physical_memory(qsim, guest, engine, tmp_path):
    flags = "-nostdlib -static -ffreestanding -G0 -Wl,-Ttext-segment=0x80100000".split()
    start = ROOT / "tests/guests/board/start.S"
    firmware = guest("flow/aliases.c", start, *flags, "-mfp32", *BARE_MIPS)
    qsim("--machine=malta", "--engine", engine, "--flow", "--profile", "p", firmware)
    found = read_report(tmp_path / "p")
    assert sources(found, "look") == {"fill_first": 120, "fill_second": 200}
    assert passed(found, "firmware", "look") == [("small integer", {"3": 10, "5": 10})]


def test_flow_needs_a_profile(qsim, recorded):
    result = qsim("run", "--flow", recorded("known")[0], status=125)
    assert "add --profile" in result.stderr


def test_the_golden_profile_keeps_its_flow():
    """It is of pair.S."""
    found = read_report(GOLDEN)
    assert all(found[key] for key in KEYS)
    assert sources(found, "add_one") == {"(initial)": 8, "add_one": 72}
    assert uses(found, "words") == {("add_one", cpu): (10, 10) for cpu in (0, 1)}
    assert passed(found, "__start", "add_one")[0][1] == {"0": 10, "1": 10}
    lines = [row["name"] for row in found["shared_lines"] if row["falsely_shared"]]
    assert lines == ["words"]


def test_damaged_flow_is_refused_or_reported(qsim, tmp_path):
    dice = random.Random(1)
    statuses = set()
    for _ in range(60):
        parts = chunks.read(GOLDEN)
        (part,) = [each for each in parts if each.type == b"PFLO"]
        payload = bytearray(part.payload)
        payload[dice.randrange(len(payload))] = dice.randrange(256)
        part.payload = bytes(payload)
        chunks.write(tmp_path / "p", parts, PROFILE)
        form = dice.choice(["text", "json"])
        statuses.add(qsim("report", "p", "--format", form, status=None).returncode)
    assert statuses == {0, 2}
