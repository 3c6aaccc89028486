"""Files of commands and of symbols, as editors, consoles and other tools leave them."""

import json
import subprocess

import pytest
from conftest import tool
from transcript import batch, numbers

BOARD = ("--machine", "malta")
MARK = "\ufeff"
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "console": lambda text: text.replace("\n", "\r\r\n"),
    "joined": lambda text: MARK + text.replace("\n", "\n" + MARK),
    "tabs": lambda text: "\t" + text.replace(" ", "\t").replace("\n", " \t\n\t"),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n\t\n"),
    "no last line end": str.rstrip,
}
IN_EACH_FORM = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
COMMANDS = """# three turns, and the third call gets 10
break add_five if $a0 == 10
run > 'its output'
print/d $a0
thread apply all print $s0 + 1
profile save a profile
"""


@IN_EACH_FORM
def test_commands(qsim, guest, tmp_path, form):
    text = form(COMMANDS).replace("its\t", "its ").replace("a\tprofile", "a profile")
    (tmp_path / "my commands").write_bytes(text.encode())
    program = guest("shell/loop.s")
    for result in qsim("--batch", "-x", "my commands", program), qsim(
        program, input=text
    ):
        assert numbers(result.stdout) == [10, 1] and not result.stderr
    assert (tmp_path / "its output").exists() and (tmp_path / "a profile").exists()


@pytest.mark.parametrize("typed", ["~/a b", "~/'a b'", "~/a\\ b"])
def test_a_path_with_spaces_may_start_at_home(qsim, guest, tmp_path, typed):
    home = tmp_path / "home"
    home.mkdir()
    qsim(*batch(f"profile save {typed}"), guest("shell/loop.s"), env={"HOME": home})
    assert (home / "a b").exists()


@pytest.fixture(scope="module")
def firmware(guest):
    """With symbols, and without."""
    source = "../../docs/examples/firmware.S", "-Wl,-Ttext-segment=0x80100000"
    return guest(*source), guest(*source, "-s")


def symbols_of(firmware, *options):
    return subprocess.check_output(
        [tool("mipsel", "nm"), *options, firmware[0]], text=True
    )


def check_names(qsim, firmware, tmp_path, text):
    (tmp_path / "my map").write_bytes(text.encode())
    options = ["--symbols", "my map", "--profile", "p", "--engine", "interp"]
    qsim("run", *BOARD, *options, firmware[1], status=1)
    report = json.loads(qsim("report", "p", "--format", "json").stdout)
    costs = {each["name"]: each["self"] for each in report["procedures"]}
    assert (costs["refill"], costs["tick"]) == (8, 5 * 5)


@IN_EACH_FORM
def test_symbols(qsim, firmware, tmp_path, form):
    check_names(qsim, firmware, tmp_path, form(symbols_of(firmware)))


def test_symbols_may_have_sizes(qsim, firmware, tmp_path):
    check_names(qsim, firmware, tmp_path, symbols_of(firmware, "-S"))


def test_symbols_in_utf16_are_refused_as_that(qsim, firmware, tmp_path):
    (tmp_path / "map").write_bytes(symbols_of(firmware).encode("utf-16"))
    result = qsim("run", *BOARD, "--symbols", "map", firmware[1], status=125)
    assert "map" in result.stderr and "not text in UTF-8" in result.stderr
