"""What guests/profile/nested.S counts, by arithmetic."""

import re

from conftest import ROOT

SOURCE = ROOT / "tests/guests/profile/nested.S"
SPINS = 30000
START = 1 + 3 * 5 + 3
OUTER = 3 * 8


def spin(spins=SPINS):
    return 6 * (1 + 3 * spins + 2)


SPIN = spin()
TOTAL = START + OUTER + SPIN


def line_of(text):
    """The number of the first line of code that has this text."""
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    return next(n for n, line in lines if text in line and line.endswith("*/"))


def claimed_counts():
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    claims = ((n, re.search(r"/\* (\d+) \*/$", line)) for n, line in lines)
    return {n: int(claim[1]) for n, claim in claims if claim}
