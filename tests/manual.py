"""Reads the pages of the manual, and runs the examples in them.

docs/development.md says how an example is written.
"""

import functools
import re
import shlex
from dataclasses import dataclass, field

from conftest import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = sorted((ROOT / "docs/examples").rglob("*.[csS]"))
EXEMPTION = re.compile(r"<!-- not run: \S.* -->")
ELLIPSIS = "…"

# How a program with each prompt is given its commands, so that it exits after them.
PROMPTS = {
    "(qsim) ": (re.compile(r"qsim( replay)?"), "--batch"),
    "(gdb) ": (re.compile(r"gdb-multiarch"), "-nx -batch"),
}


@dataclass
class Step:
    """Commands for bash, and the lines that the page shows of their output."""

    script: str
    shown: list[str] = field(default_factory=list)
    typed: list[tuple[str, str]] = field(default_factory=list)  # prompt and command

    def as_bash(self):
        if not self.typed:
            return self.script
        program, batch = PROMPTS[self.typed[0][0]]
        start = program.match(self.script)
        assert start, f"`{self.script}` has no prompt for {self.typed[0]}"
        commands = [f"-ex {shlex.quote(command)}" for _, command in self.typed]
        if start[0].startswith("gdb"):  # its own -ex connects, and must come first
            return " ".join([self.script, batch, *commands])
        return " ".join([start[0], batch, *commands]) + self.script[start.end() :]

    def first_missing(self, output):
        """The first shown line that does not follow the others in the output, or None."""
        lines = (" ".join(line.split()) for line in output.splitlines())
        for shown in self.shown:
            parts = " ".join(shown.split()).split(ELLIPSIS)
            pattern = re.compile(".*".join(map(re.escape, parts)))
            if not any(map(pattern.fullmatch, lines)):
                return shown
        return None


@functools.cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def examples_of(page):
    """The language and text of each block of code that is not exempt."""
    before = ""
    for token in tokens_of(page):
        if token.type in ("fence", "code_block") and not EXEMPTION.match(before):
            yield token.info, token.content
        before = token.content


def commands_in(source):
    """Those that the opening comment of an example program sets off."""
    return "".join(re.findall(r"^(?: \*|#)     (.*\n)", source.read_text(), re.M))


def add_session(steps, text):
    for line in filter(str.strip, text.splitlines()):
        prompt = next(filter(line.startswith, PROMPTS), None)
        if line == "$ echo $?":
            steps[-1].script += " && echo 0 || echo $?"
        elif line.startswith("$ "):
            steps.append(Step(line.removeprefix("$ ")))
        elif prompt:
            steps[-1].typed.append((prompt, line.removeprefix(prompt)))
        else:
            steps[-1].shown.append(line)


def step_for_c(text):
    """Its first line names a file of qsim that it is quoted from, or one to save it as."""
    heading, *lines = filter(str.strip, text.splitlines())
    name = heading.removeprefix("/* ").removesuffix(" */")
    if "/" in name:
        return Step(shlex.join(["cat", str(ROOT / name)]), lines)
    return Step(f"printf %s {shlex.quote(text)} > {shlex.quote(name)}")


def steps_of(examples):
    steps = []
    for language, text in examples:
        if language == "c":
            steps.append(step_for_c(text))
        elif text.startswith(("$ ", *PROMPTS)):
            add_session(steps, text)
        else:
            steps.append(Step(text))
    return steps


def links_of(page):
    """The file and the anchor, which may be empty, of each link or image within the project."""
    for token in tokens_of(page):
        for child in token.children or []:
            target = child.attrs.get("href") or child.attrs.get("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / (path or page.name)).resolve(), anchor


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    return {
        re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-")
        for token, text in zip(tokens, tokens[1:])
        if token.type == "heading_open"
    }
