"""What the exactness tests share: guests, and ways of asking qsim what they did."""

import itertools
import json

BARE = ("-nostdlib", "-static", "-ffreestanding")
FIXED_ADDRESS = ("-fno-pic", "-mno-abicalls")


def report(qsim, *args):
    return json.loads(qsim("report", *args, "--format", "json").stdout)


def by_name(counts):
    return {procedure["name"]: procedure for procedure in counts["procedures"]}


def profile(qsim, *args, status=None):
    """The JSON report of `qsim run ARGS`, whose profile is left in out.qprof."""
    qsim("run", "--hermetic", "--profile", "out.qprof", *args, status=status)
    return report(qsim, "out.qprof")


def traced_stream(qsim, *args, status=None):
    """The Lackey lines of `qsim run ARGS`."""
    qsim("run", "--hermetic", "--trace", "out.trc", *args, status=status)
    return qsim("dump", "out.trc", "--format", "lackey").stdout.splitlines()


def place(row, image="image", address="address"):
    return row[image], int(row[address], 16)


def instruction_counts(counts):
    return {place(row): row["count"] for row in counts["instructions"]}


def assert_same_stream(actual, expected):
    """Shows the first difference; pytest's own comparison of long lists takes minutes."""
    assert expected
    for index, (one, other) in enumerate(itertools.zip_longest(actual, expected)):
        assert one == other, f"line {index}, after {expected[max(0, index - 6):index]}"
