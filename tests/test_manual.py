"""The manual is true: its examples run as shown, and its links and paths lead somewhere."""

import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from difflib import get_close_matches

import manual
import pytest
from conftest import BUILD, ROOT

LAYERS = re.search(r"LAYERS := (.*)", (ROOT / "Makefile").read_text())[1].split()
GDB_PORT = "1234"

# No example may install anything. CFLAGS may have a sanitizer, which users of libqsim then need.
PRELUDE = """
refuse() { echo "exempt this example, as docs/development.md says"; false; }
for name in sudo apt apt-get dpkg make micromamba; do eval "$name() { refuse; }"; done
cc() { command cc $CFLAGS "$@"; }
"""

COMPILE = "mipsel-linux-gnu-gcc -O2 -g -o"
SUDOKU = "docs/examples/sudoku.c"

# The files that pages take for granted, and how each is made for a page that names it.
GIVEN = {
    "sudoku": f"{COMPILE} sudoku {SUDOKU}",
    "prog": f"{COMPILE} prog {SUDOKU}",
    "prog.c": f"cp {SUDOKU} prog.c",
    "server": f"{COMPILE} server {ROOT}/tests/guests/flow/threads.c",
    "run.trc": f"{COMPILE} prog {SUDOKU}; qsim --trace run.trc ./prog",
    "racy": f"{COMPILE} racy {ROOT}/tests/guests/flow/threads.c",
    "one.qprof": "qsim --profile one.qprof ./sudoku; cp one.qprof two.qprof",
    "commands.txt": r"printf 'break main\nrun\n' > commands.txt",
    "input.txt": "touch input.txt",
    "vmlinuz": 'ln -s "$MALTA"/* "$DEBIAN"/bin/busybox .',
    "build/debian-mipsel": 'mkdir build; ln -s "$DEBIAN" build/debian-mipsel',
    "pkg-config": f"""
        ln -s {ROOT}/traces/library include; mkdir -p lib/pkgconfig
        ln -s {BUILD}/libqsim.so.1 lib; ln -s libqsim.so.1 lib/libqsim.so
        printf 'prefix=.\nlibdir=lib\nversion=1\n' |
            cat - include/qsim.pc.in > lib/pkgconfig/qsim.pc""",
}


def name_of(path):
    return path.name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.fixture
def bash(tmp_path, debian, malta):
    """Runs steps in one shell, so that they share variables, and gives each one's output."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    environment = {
        **os.environ,
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "HOME": tmp_path,
        "DEBIAN": debian,
        "MALTA": malta,
        "PKG_CONFIG_PATH": tmp_path / "lib/pkgconfig",
        "LD_LIBRARY_PATH": tmp_path / "lib",
    }

    def run(scripts):
        script = PRELUDE + "\nprintf '\\0'\n".join(scripts) + "\nwait"
        with open(tmp_path / ".output", "w+", errors="replace") as output:
            shell = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", script],
                cwd=tmp_path,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = shell.wait(300)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
            output.seek(0)
            outputs = output.read().split("\0")
        assert status == 0, f"{scripts[len(outputs) - 1]}\n{outputs[-1][-2000:]}"
        return outputs

    return run


def check(bash, steps):
    port = free_port()
    scripts = [re.sub(rf"\b{GDB_PORT}\b", port, step.as_bash()) for step in steps]
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", str(scripts))}
    given = "\n".join(recipe for name, recipe in GIVEN.items() if name in words)
    _, *outputs = bash([given, *scripts])
    faults = []
    for step, output in zip(steps, outputs, strict=True):
        missing = step.first_missing(output)
        if missing:
            nearest = "\n".join(get_close_matches(missing, output.splitlines(), 3, 0))
            faults.append(f"`{step.script}` lacks:\n{missing}\nbut has:\n{nearest}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "page",
    [page for page in manual.PAGES if any(manual.examples_of(page))],
    ids=name_of,
)
def test_the_examples_of_a_page_run_as_shown(bash, page):
    check(bash, manual.steps_of(manual.examples_of(page)))


@pytest.mark.parametrize(
    "source", list(filter(manual.commands_in, manual.SOURCES)), ids=name_of
)
def test_an_example_program_builds_and_runs_as_it_says(bash, source, tmp_path):
    shutil.copy(source, tmp_path)
    check(bash, manual.steps_of([("", manual.commands_in(source))]))


@pytest.mark.parametrize(
    "example",
    [
        "qsim report none.qprof\nqsim --version\n",
        "$ qsim --version\nqsim 0.0.0\n",
        "$ seq 3\n2\n1\n",
        "$ qsim sudoku\n(qsim) print nothing\n",
        "$ false\n$ echo $?\n0\n",
    ],
)
def test_a_wrong_example_is_noticed(bash, example):
    with pytest.raises(AssertionError):
        check(bash, manual.steps_of([("", example)]))


def test_links_lead_to_files_and_headings():
    broken = []
    for page in manual.PAGES:
        for path, anchor in manual.links_of(page):
            if not path.exists() or anchor and anchor not in manual.anchors_of(path):
                broken.append(f"{page.name}: {path.name}#{anchor}")
    assert not broken


def test_the_readme_leads_to_every_page():
    readme, *others = manual.PAGES
    assert set(others) <= {path for path, _ in manual.links_of(readme)}


def test_the_files_that_are_named_exist():
    named = re.compile(rf"`((?:{'|'.join(LAYERS)}|tests|docs)/[\w./*-]+)`")
    paths = {path for page in manual.PAGES for path in named.findall(page.read_text())}
    patterns = [path.replace("NAME", "*") for path in paths]
    assert patterns and not [each for each in patterns if not any(ROOT.glob(each))]


def test_the_architecture_has_every_folder():
    page = (ROOT / "docs/architecture.md").read_text()
    for layer in LAYERS:
        rows = "".join(re.findall(rf"^\| \**`{layer}/.*", page, re.M))
        for folder in filter(os.path.isdir, (ROOT / layer).iterdir()):
            assert f"`{layer}/{folder.name}/`" in rows
