"""Drives qsim's shell, and reads what it answers."""

import re
from pathlib import Path

GUESTS = Path(__file__).resolve().parent / "guests/shell"


def batch(*commands):
    """The options that run these commands and exit."""
    return ["--batch", *(word for command in commands for word in ("-ex", command))]


def answers(output):
    """The text of each `$N = ...`."""
    return re.findall(r"\$\d+ = (.*)", output)


def numbers(output):
    return [int(answer.split()[0], 0) for answer in answers(output)]


def stops(output):
    """The event, address, function and line (or None) of each stop."""
    pattern = r"at event (\d+): (0x\w+) in (\S+) \(\)(?: at \S+:(\d+))?"
    return [
        (int(event), int(address, 16), function, int(line) if line else None)
        for event, address, function, line in re.findall(pattern, output)
    ]


def places(output):
    """The function and line of each stop."""
    return [stop[2:] for stop in stops(output)]


def line_of(source, comment):
    lines = (GUESTS / source).read_text().splitlines()
    (number,) = (i + 1 for i, text in enumerate(lines) if f"/* {comment} */" in text)
    return number
