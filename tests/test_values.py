"""Value profiles, their listing, and the cycle model, on guests known by construction."""

import functools
import json
import math
import random
import re
import struct
import subprocess

import chunks
import pytest
from conftest import ALPHA, BUILD, EVERY_FAMILY, MIPS32, ROOT, TARGETS, engines_of, tool
from exact import report

pytestmark = pytest.mark.on(*EVERY_FAMILY)

ROUNDS = 2000
PROFILE = 1  # the container's kind
GOLDEN = ROOT / "tests/golden/values-1.qprof"
ONE_OF_EACH = pytest.mark.on(("mipsel",), ("mips64",), ALPHA)
SHARE = re.compile(r"\(([\d.]+)% (0x\w+)(?: @x(\w+))?\)")


@pytest.fixture(scope="session")
def known(guest, tmp_path_factory):
    """The guest of that name, and its profile with values."""

    @functools.cache
    def record(arch="mipsel", *flags):
        program = guest("values/known.c", "-static", *flags, arch=arch)
        profile = tmp_path_factory.mktemp("values") / "known.qprof"
        command = [BUILD / "qsim", "--hermetic", "--values", "--profile", profile]
        subprocess.run([*command, program], check=True)
        return program, profile

    return record


@functools.cache
def code(program, arch, name):
    """The address and mnemonic of each instruction, by objdump."""
    command = [tool(arch, "objdump"), f"--disassemble={name}", "--no-show-raw-insn"]
    text = subprocess.check_output([*command, program], text=True)
    return [(int(a, 16), m) for a, m in re.findall(r"^ *(\w+):\t(\S+)", text, re.M)]


def last_of(program, arch, name, pattern=r"l[wd][q]?"):
    """In these functions, the load of `cell` follows any that finds its address."""
    return [a for a, m in code(program, arch, name) if re.fullmatch(pattern, m)][-1]


def row_at(found, address):
    (row,) = [row for row in found["values"] if int(row["address"], 16) == address]
    return row


def counts(row, key="top"):
    return {int(each["value"], 16): each["count"] for each in row[key]}


def bits(number, form="d"):
    return int.from_bytes(struct.pack(f"<{form}", number), "little")


def line_at(listing, address):
    (line,) = [line for line in listing.splitlines() if f" {address:x}  " in line]
    return line


def shares(line):
    return [(float(p), int(v, 16)) for p, v, _ in SHARE.findall(line)]


def listed(qsim, known, name, *flags, arch="mipsel"):
    program, profile = known(arch)
    listing = qsim("list", profile, "-asm", "-p", name, *flags).stdout
    return line_at(listing, last_of(program, arch, name))


def test_up_to_sixteen_values_have_exact_counts(qsim, known, arch):
    program, profile = known(arch)
    found = report(qsim, profile)
    mask = (1 << 8 * TARGETS[arch].word_bytes) - 1
    two = row_at(found, last_of(program, arch, "give_two"))
    assert (two["register"], two["total"], two["threshold"]) == ("v0", ROUNDS, 1)
    assert two["top"] == [
        {"value": "0x0", "count": 1760},
        {"value": "0x1", "count": 240},
    ]
    sixteen = row_at(found, last_of(program, arch, "give_sixteen"))
    expected = {value & mask: ROUNDS // 16 for value in range(-1, 15)}
    assert counts(sixteen) == counts(sixteen, "concise") == expected

    skewed = row_at(found, last_of(program, arch, "give_skewed"))
    assert skewed["threshold"] > 1 and len(skewed["top"]) <= 16
    assert 0.85 * ROUNDS < counts(skewed)[7] <= 0.9 * ROUNDS
    ran = {row["address"]: row["count"] for row in found["instructions"]}
    assert all(row["total"] == ran[row["address"]] for row in found["values"])


@pytest.mark.parametrize(
    "arch, flags",
    [
        ("mips", ("-mfp32",)),
        ("mipsel", ("-mfp64",)),
        ("mips64el", ()),
        ("alpha", ("-mbwx",)),
    ],
)
def test_stores_and_floating_point_give_their_own_bits(qsim, known, arch, flags):
    program, profile = known(arch, *flags)
    found = report(qsim, profile)

    def given(name, pattern):
        return counts(row_at(found, last_of(program, arch, name, pattern)))

    doubles = {bits(1.5): 1500, bits(-0.1): 500}
    assert given("give_byte", "sb|stb") == {0xFE: ROUNDS}
    assert given("give_double", "ldc1|ldt") == doubles
    assert given("give_stored_double", "sdc1|stt") == doubles
    single = bits(2.5, "d" if arch in ALPHA else "f")
    assert given("give_single", "lwc1|lds") == {single: ROUNDS}


@ONE_OF_EACH
@pytest.mark.parametrize("period", [1, 7])
def test_engines_traces_and_replays_agree(qsim, known, arch, period, tmp_path):
    program, _ = known(arch)
    values = [f"--values={period}", "--seed", 3, "--profile", "p"]
    qsim("--hermetic", "--seed", 3, "--profile", "p", program)
    unwatched = report(qsim, "p")
    seen = []
    for engine in engines_of(arch):
        qsim("--hermetic", "--engine", engine, *values, "--trace", "t", program)
        seen.append(report(qsim, "p"))
    qsim("verify", "t")
    qsim("replay", *values, "t")
    seen.append(report(qsim, "p"))
    assert all(each["values"] == seen[0]["values"] for each in seen)
    for key in "events", "instructions":
        assert all(each[key] == unwatched[key] for each in seen)


def test_sampling_is_unbiased_and_follows_the_seed(qsim, known):
    program, _ = known()
    period, seeds = 25, range(8)  # the stream repeats itself every 25 rounds too
    rows = []
    for seed in seeds:
        qsim("--values", period, "--seed", seed, "--engine=jit", "--profile=p", program)
        rows.append(row_at(report(qsim, "p"), last_of(program, "mipsel", "give_two")))
    assert len({json.dumps(row) for row in rows}) > len(seeds) // 2
    for value, share in (0, 0.88), (1, 0.12):
        expected = len(seeds) * ROUNDS * share / period
        sampled = sum(counts(row).get(value, 0) for row in rows)
        assert abs(sampled - expected) < 4 * math.sqrt(expected)


@ONE_OF_EACH
def test_a_listing_has_dcpivlsts_columns(qsim, known, arch):
    listing = qsim("list", known(arch)[1], "-asm", "-vprof", "-p", "give_two").stdout
    assert "estimated" in listing
    assert re.search(r"cycles +cpi +address +instruction +vtot +thld +nv", listing)
    line = listed(qsim, known, "give_two", "--vprof", arch=arch)
    assert re.search(r" 2,000 +1\.0 +2 +v0: \(88\.0% 0x0\) \(12\.0% 0x1\)$", line)


def test_flags_choose_what_is_listed(qsim, known):
    def two(*flags):
        return listed(qsim, known, "give_two", "-vprof", *flags)

    assert two("-vcutoff", "11.9") == two("-vtotcut", ROUNDS - 1) == two()
    assert two("-vcutoff", 12).endswith("v0: (88.0% 0x0)")
    assert two("-vshow", 1).endswith("v0: (88.0% 0x0) .")
    assert "v0:" not in two("-vtotcut", ROUNDS)
    assert listed(qsim, known, "give_sixteen", "-vshow=2").endswith(") " + "." * 14)
    counting = shares(listed(qsim, known, "give_skewed", "-vprof"))
    concise = shares(listed(qsim, known, "give_skewed", "-vconcise"))
    assert counting != concise and counting[0][1] == concise[0][1] == 7
    assert abs(concise[0][0] - 90) < 12
    assert qsim("list", "-V").stdout == qsim("--version").stdout


@pytest.mark.parametrize("flag", ["-vprof", "-vconcise", "-vcontext", "-vregvals"])
def test_percentages_never_sum_past_100(qsim, known, flag):
    listing = qsim("list", known()[1], "-allprocs", "-asm", flag).stdout
    lists = [shares(part) for part in re.split(r"[\n\[]", listing)]
    assert sum(len(each) > 2 for each in lists) > 20
    assert all(sum(round(10 * share) for share, _ in each) <= 1000 for each in lists)


@ONE_OF_EACH
def test_contexts_tell_callers_apart(qsim, known, arch):
    program, _ = known(arch)

    def returns(caller):
        calls = code(program, arch, caller)
        size = 4 if arch in ALPHA else 8
        return [a + size for a, m in calls if m in ("jal", "jalr", "bal", "bsr", "jsr")]

    def contexts(name, *flags):
        pattern = "lw|ld|ldq"
        loads = [a for a, m in code(program, arch, name) if re.fullmatch(pattern, m)]
        listing = qsim("list", known(arch)[1], name, *flags).stdout
        found = [SHARE.findall(line_at(listing, address)) for address in loads]
        return [each for each in found if each and each[0][1] in ("0x7", "0x9")][-1]

    for turn, name in enumerate(["give_by_caller", "give_after_call"]):
        often, seldom = (f"{returns(caller)[turn]:x}" for caller in ("often", "seldom"))
        both = [("90.0", "0x7", often), ("10.0", "0x9", seldom)]
        assert contexts(name, "-vcontext") == both
        assert contexts(name, ["-vcontext_ra", "-vcontext_sp0"][turn]) == both
        assert contexts(name, "-vcontext", f"@x{seldom}") == both[1:]
        assert contexts(name, "-vprof") == [("90.0", "0x7", ""), ("10.0", "0x9", "")]


@ONE_OF_EACH
def test_values_reach_a_use_through_a_return_and_a_call(qsim, known, arch):
    """give_skewed's result is moved to the argument of give_sum."""
    program, profile = known(arch)
    add = last_of(program, arch, "give_sum", "d?addiu|lda")
    line = line_at(qsim("list", profile, "give_sum", "-vregaddr").stdout, add)
    listing = qsim("list", profile, "main", "-vregaddr").stdout
    load = last_of(program, arch, "give_skewed")
    for move in re.fullmatch(r".*\[a0 <- (0x[\w ]+)\]", line)[1].split():
        assert dict(code(program, arch, "main"))[int(move, 16)] in ("move", "mov")
        assert line_at(listing, int(move, 16)).endswith(f"[v0 <- {load:#x}]")
    line = line_at(qsim("list", profile, "give_sum", "-vregvals").stdout, add)
    assert 85 < shares(line)[0][0] <= 90 and shares(line)[0][1] == 7


@ONE_OF_EACH
def test_an_argument_is_followed_up_through_callers_that_hand_it_on(qsim, guest, arch):
    program = guest("values/handed_on.c", "-static", arch=arch)
    qsim("--values", "--profile", "p", program)
    assert "[a0 <- (100.0% 0x2a)]" in qsim("list", "p", "use", "-vregvals").stdout


def test_the_values_of_two_definitions_are_merged(qsim, guest):
    program = guest("values/join.S")
    qsim("--values", "--profile", "p", program)
    listing = qsim("list", "p", "-vregaddr", "-vregvals").stdout
    first, second = (a for a, m in code(program, "mipsel", "__start") if m == "lui")
    assert f"[v1 <- {first:#x} {second:#x} (75.0% 0x20000) (25.0% 0x10000)]" in listing


def test_the_report_names_candidates(qsim, known):
    text = qsim("report", known()[1], "--rows=all").stdout
    candidates = text.split("candidates for specialising")[1]
    assert re.search(r"2,000 .* 100\.0% +0x40200000 .* lwc1 .* give_single", candidates)
    assert "give_two" not in candidates


def test_merged_profiles_add_their_values(qsim, known):
    program, profile = known()
    found = report(qsim, profile, profile)
    two = row_at(found, last_of(program, "mipsel", "give_two"))
    assert (two["total"], counts(two)) == (2 * ROUNDS, {0: 3520, 1: 480})
    skewed = row_at(found, last_of(program, "mipsel", "give_skewed"))
    assert len(skewed["top"]) <= 16 and 1.7 * ROUNDS < counts(skewed)[7] <= 1.8 * ROUNDS


@pytest.mark.parametrize("process, expected", [("1000", {3: 30}), ("1001", {5: 50})])
def test_one_process_has_only_its_own_values(qsim, guest, engine, process, expected):
    program = guest("values/forked.c", "-static")
    options = ["--engine", engine, "--values", "--process", process]
    qsim(*options, "--profile", "p", program)
    load = last_of(program, "mipsel", "give")
    assert counts(row_at(report(qsim, "p"), load)) == expected


@pytest.mark.parametrize("period", [1, 3])
def test_only_limits_values_too(qsim, known, engine, period):
    program, _ = known()
    options = ["--engine", engine, "--only", "seldom", f"--values={period}"]
    qsim(*options, "--profile", "p", program)
    found = report(qsim, "p")
    given = counts(row_at(found, last_of(program, "mipsel", "give_by_caller")))
    assert list(given) == [9] and abs(given[9] * period - 200) <= 50 * (period - 1)
    ran = {row["address"]: row["count"] for row in found["instructions"]}
    assert period > 1 or all(r["total"] == ran[r["address"]] for r in found["values"])


def test_values_add_up_over_threads_and_processes(qsim, guest, engine):
    program = guest("values/shared.c", "-static", "-pthread")
    qsim("--engine", engine, "--values", "--profile", "p", program)
    row = row_at(report(qsim, "p"), last_of(program, "mipsel", "give_own"))
    assert counts(row) == {1: 30000, 2: 60000, 3: 90000}


def test_the_shell_resets_and_saves_values(qsim, known):
    program, _ = known()
    commands = ["break give_two", "run", "continue", "profile reset", "delete"]
    commands += ["continue", "profile save p"]
    qsim("--values", "--batch", *(f"-ex={each}" for each in commands), program)
    two = row_at(report(qsim, "p"), last_of(program, "mipsel", "give_two"))
    assert counts(two) == {0: 1760, 1: 239}


def test_a_trace_is_replayed_for_a_listing(qsim, known):
    program, profile = known()
    qsim("--hermetic", "--trace", "t", program)
    flags = ["give_skewed", "-vprof"]
    assert qsim("list", "t", *flags).stdout == qsim("list", profile, *flags).stdout


@pytest.mark.parametrize(
    "words, status, cure",
    [
        (["run", "--values", "prog"], 125, "add --profile"),
        (["run", "--values=0", "--profile=p", "prog"], 125, "give one from 1"),
        (["list", "plain", "-vprof"], 2, "--values"),
        (["list", "plain", "-vcutoff", "101"], 2, "from 0 to 100"),
        (["list", "plain", "-vcontext", "@main"], 2, "such as @x"),
        (["list", "plain", "-vcontext_ra", "-vcontext_sp0"], 2, "--vcontext for"),
    ],
)
def test_a_mistake_names_its_cure(qsim, known, tmp_path, words, status, cure):
    (tmp_path / "prog").symlink_to(known()[0])
    (tmp_path / "plain").symlink_to(ROOT / "tests/golden/labels-1.qprof")
    assert cure in qsim(*words, status=status).stderr


def test_the_golden_profile_keeps_its_values(qsim):
    """It is of join.S."""
    rows = [counts(row) for row in report(qsim, GOLDEN)["values"]]
    assert {0x20001: 75, 0x10001: 25} in rows


def test_damaged_values_are_refused_or_listed(qsim, tmp_path):
    dice = random.Random(1)
    statuses = set()
    for _ in range(60):
        parts = chunks.read(GOLDEN)
        (part,) = [each for each in parts if each.type == b"PVAL"]
        payload = bytearray(part.payload)
        payload[dice.randrange(len(payload))] = dice.randrange(256)
        part.payload = bytes(payload)
        chunks.write(tmp_path / "p", parts, PROFILE)
        flags = ["-allprocs", "-vcontext", "-vregvals"]
        statuses.add(qsim("list", "p", *flags, status=None).returncode)
    assert statuses == {0, 2}


@pytest.mark.on(MIPS32, ALPHA)
def test_cycles_follow_the_model(qsim, guest, arch, engine, tmp_path):
    source = (ROOT / "tests/guests/values/stalls.S").read_text().split("#else")
    expected = [int(n) for n in re.findall(r"/\* (\d+)", source[arch not in ALPHA])]
    program = guest("values/stalls.S", arch=arch)
    for counters in "quick", "slow":
        files = ["--profile", "p", "--trace", "t", "--stats", "s"]
        qsim("--engine", engine, "--counters", counters, *files, program)
        assert json.loads((tmp_path / "s").read_text())["events"]["cycles"] == sum(
            expected
        )
        for file in "p", "t":
            assert report(qsim, file)["events"]["cycles"] == sum(expected)
            listing = qsim("list", file, "-allprocs", "-asm", "--cycles").stdout
            rows = re.findall(
                r"^ +(\d+) +(?:\d+\.\d)? +([0-9a-f]{6,})  ", listing, re.M
            )
            assert [int(n) for n, _ in sorted(rows, key=lambda row: row[1])] == expected


@ONE_OF_EACH
def test_the_clock_and_the_profile_agree_on_a_programs_cycles(
    qsim, known, arch, tmp_path
):
    qsim("--profile", "p", "--stats", "s", known(arch)[0])
    assert (
        json.loads((tmp_path / "s").read_text())["events"]
        == report(qsim, "p")["events"]
    )
