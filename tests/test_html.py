"""The HTML report, driven by clicks and keys in headless Chromium."""

import itertools
import json
import random
import re
import subprocess

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import Browser
from conftest import BUILD, ROOT, qemu_command

MENU = ["Procedures", "Flame graph", "Data flow", "Globals", "Processors", "Threads"]
TABS = ["Source", "Assembly", "Control flow", "Data"]


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.complaints() == []


def run(*args, **options):
    command = [BUILD / "qsim", *args]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def report(folder, *profiles):
    page = folder / "report.html"
    run("report", *profiles, "--format", "html", "-o", page)
    return page


def profiled(program, *options, folder=None):
    profile = (folder or program.parent) / "page.qprof"
    run("run", "--engine", "interp", "--profile", profile, *options, program)
    return report(profile.parent, profile)


@pytest.fixture(scope="module")
def labels(guest):
    """The comments in its source say how often each line runs."""
    return profiled(guest("profile/labels.s"), "--values")


@pytest.fixture(scope="module")
def threads(guest):
    program = guest("flow/threads.c", "-pthread", "-static")
    return profiled(program, "--cpus", "4", "--flow")


def number(text):
    return int(text.replace(",", ""))


def open_procedure(browser, page, name, tab=None):
    browser.open(page, f"procedures?all.find={name}")
    browser.click(name)
    if tab:
        browser.click(tab)


def test_overview_leads_to_callers_and_back(browser, labels):
    browser.open(labels)
    assert browser.texts(".figure")[0] == "165instructions"
    assert browser.table("top") == [["helper", "110", "110"], ["__start", "55", "165"]]
    browser.click("helper")
    assert browser.table("caller") == [["__start", "110", "10"]]
    browser.click("__start")
    assert browser.table("callee") == [["helper", "110", "10"]]
    browser.back()
    assert browser.text("h1") == "helper"
    browser.back()
    assert browser.text("h1") == "Overview"


def test_table_sorts_and_searches_and_back_keeps_that(browser, threads):
    browser.open(threads)
    browser.click("Procedures")
    browser.click("Calls")
    calls = [number(row[4]) for row in browser.table("all")]
    assert calls == sorted(calls, reverse=True) and calls[0] > calls[-1]
    browser.find("input").send_keys("_MESSAGE")
    browser.click("Procedure", "th button")
    browser.click("Procedure", "th button")
    found = [(row[0], row[4]) for row in browser.table("all")]
    assert found == [("send_message", "50"), ("receive_message", "50")]
    browser.click("send_message")
    browser.back()
    assert [(row[0], row[4]) for row in browser.table("all")] == found


def test_back_returns_to_the_same_place_in_a_long_page(browser, threads):
    browser.open(threads, "procedures")
    browser.click(None, "tbody tr:nth-child(70) a")
    assert browser.driver.execute_script("return scrollY") == 0
    browser.back()
    top = "return arguments[0].getBoundingClientRect().top / innerHeight"
    row = browser.find("tbody tr:nth-child(70)")
    assert 0.4 < browser.driver.execute_script(top, row) < 0.6


def test_flame_graph_has_true_widths_and_zooms(browser, labels):
    def share(name):
        frames = [browser.find(".flame a", text) for text in (name, "all")]
        return frames[0].rect["width"] / frames[1].rect["width"]

    browser.open(labels, "flame")
    assert share("helper") == pytest.approx(110 / 165, abs=0.002)
    browser.find("input").send_keys("help")
    assert "66.7% of the run" in browser.text("[role=status]")
    assert browser.texts(".flame .match") == ["helper"]
    browser.click("helper", ".flame a")
    assert share("helper") == 1
    browser.click("helper", ".flame a")
    assert browser.text("h1") == "helper"
    browser.back()
    browser.back()
    assert share("helper") < 1


def test_source_and_assembly_have_counts_and_values_and_link_up(browser, labels):
    open_procedure(browser, labels, "helper", "Source")
    counted = [row for row in browser.rows("tr.line") if row[0]]
    assert len(counted) == 6
    assert all(row[3].endswith(f"# {row[0]}") for row in counted)

    spin = next(row[2] for row in counted if row[3].startswith("spin:"))
    browser.click(spin)
    browser.click("+1", "tr.target button")
    [[count, _, _, text, values]] = browser.rows("tr.target")
    assert (count, text.split()) == ("30", ["addiu", "a0,a0,-1"])
    assert sorted(re.findall(r"33.3% (0x\d)", values)) == ["0x0", "0x1", "0x2"]
    assert "taken 66.7%" in browser.text()
    browser.click(f"labels.s:{spin}")
    assert browser.rows("tr.target")[0][2] == spin


def test_control_flow_graph_counts_the_cheapest_edges(browser, labels):
    """The loop is 30 times round, 20 by its back edge: two cycles, so two counters."""
    open_procedure(browser, labels, "helper", "Control flow")
    blocks = [text.split()[1] for text in browser.texts(".block .heading")]
    assert blocks == ["×10", "×30", "×20", "×10"]
    assert sorted(browser.texts(".arrow.chosen text")) == ["● 10", "● 20"]
    assert sorted(browser.texts(".arrow:not(.chosen) text")) == ["10", "10", "10", "20"]

    width = browser.find(".diagram svg").rect["width"]
    browser.click("Zoom in")
    assert browser.find(".diagram svg").rect["width"] > width
    browser.click(browser.texts(".block .heading")[1], ".heading")
    assert browser.rows("tr.target")[0][0] == "30"


def test_chosen_edges_leave_no_cycle_uncounted(browser, threads):
    """Only then do the other edges follow from them. A call leaves the procedure."""
    browser.open(threads)
    graphs = browser.driver.execute_async_script(
        """Promise.all(profile.procedures.map((_, id) => loadCode(id)))
            .then(all => arguments[0](all.map(code => code.edges)))"""
    )
    assert sum(map(len, graphs)) > 1000
    for edges in graphs:
        parents = {}

        def root(node):
            return root(parents[node]) if node in parents else node

        for edge in edges:
            if "from" in edge and not edge.get("chosen"):
                to = None if edge["kind"] == "call" else edge.get("to")
                assert root(edge["from"]) != root(to)
                parents[root(edge["from"])] = root(to)


def test_layout_of_random_graphs_overlaps_nothing(browser, labels):
    browser.open(labels)
    dice = random.Random(1)
    for count in range(1, 30, 2):
        sizes = [
            {"width": dice.randint(30, 300), "height": dice.randint(20, 150)}
            for _ in range(count)
        ]
        label = {"width": 50, "height": 16}
        pairs = {(dice.randrange(count), dice.randrange(count)) for _ in sizes * 2}
        edges = [
            {"from": a, "to": b, "weight": dice.random(), "label": label}
            for a, b in sorted(pairs)
        ]
        layout = json.loads(
            browser.driver.execute_script(
                """const {size, nodes, edges} = layOut(...arguments);
                return JSON.stringify({size, edges, nodes: nodes.map(({x, y}) => ({x, y}))});""",
                sizes,
                edges,
            )
        )
        boxes = [{**size, **middle} for size, middle in zip(sizes, layout["nodes"])]
        boxes += [{**label, **edge["label"]} for edge in layout["edges"]]
        axes = [("x", "width"), ("y", "height")]
        for box, (axis, extent) in itertools.product(boxes, axes):
            half = box[extent] / 2
            assert half <= box[axis] <= layout["size"][extent] - half
        for a, b in itertools.combinations(boxes, 2):
            assert any(abs(a[k] - b[k]) >= (a[n] + b[n]) / 2 for k, n in axes)


def test_data_flow_leads_to_arguments_and_globals(browser, threads):
    """50 messages of 32 words go from processor 1 to processor 2."""
    message = ["send_message", "receive_message", "6,400"]
    browser.open(threads, "flow")
    assert message in browser.table("transfers")
    assert "6,400" in browser.texts(".arrow text")
    browser.choose("cpu", "CPU 1")
    assert message not in browser.table("transfers")
    browser.back()

    browser.click("send_message", ".diagram text")
    [passed] = [row for row in browser.table("passed") if "argument" in row[2]]
    assert passed[:4] == ["work", "send_message", "argument in a0", "50"]
    assert passed[4] == "100.0% small integer"
    browser.click("message")
    assert sorted(browser.table("uses")) == [
        ["receive_message", "1,600", "1,600", "0"],
        ["send_message", "1,600", "0", "1,600"],
    ]
    assert browser.rows(".matrix tbody tr") == [
        ["CPU 1", "", "6,400"],
        ["CPU 2", "0", ""],
    ]


def test_processors_side_by_side_name_the_falsely_shared_line(browser, threads):
    browser.open(threads, "processors?costs.find=_message")
    ran = {row[0]: [n != "0" for n in row[2:5]] for row in browser.table("costs")}
    assert ran == {
        "send_message": [False, True, False],
        "receive_message": [False, False, True],
    }
    lines = {row[1]: row[2] for row in browser.table("lines")}
    assert (lines["crowded"], lines["message"]) == ("falsely shared", "truly shared")
    stored = [browser.texts(f".bytes i.stored[title^='byte {n}:']") for n in (0, 4, 8)]
    assert list(map(len, stored)) == [1, 1, 0]

    browser.click(None, ".lane:nth-child(2) a")
    assert browser.text("h1").startswith("Thread threads")
    browser.click(None, ".hint a")
    assert len(browser.table("threads")) == 3


def test_saved_cache_misses_are_beside_each_instruction(browser, guest, tmp_path):
    """Nothing is evicted, so each line of code misses once, at its first instruction."""
    trace, profile = tmp_path / "run.trc", tmp_path / "run.qprof"
    run("run", "--trace", trace, guest("profile/labels.s"))
    run("cache", trace, "--l1i", "4K:1:4", "--profile", profile)
    open_procedure(browser, report(tmp_path, profile), "helper", "Assembly")
    column = browser.texts(".listing th").index("l1i misses")
    assert [row[column] for row in browser.rows("tr.insn")] == ["1"] * 6


def test_users_text_stays_text(browser, guest, tmp_path):
    name = "</script><!--<script><img src=x onerror=alert(1)>&amp;"
    folder = tmp_path / "<!--<" / "script>"
    folder.mkdir(parents=True)
    source = folder / "<b>.s"
    code = f'.globl __start, "{name}"\n__start: jal "{name}"\n"{name}": li $a0, 0 # {name}\n'
    source.write_bytes(code.encode() + b"li $v0, 4001 # \x1b\xff\nsyscall\n")
    page = profiled(guest(source), "--flow", folder=folder)

    browser.open(page)
    assert "<b>" in browser.driver.title
    browser.click(name)
    assert browser.text("h1") == name
    browser.click("Source")
    assert browser.text("h2") == str(source)
    assert f"# {name}" in browser.text() and r"# \x1b\xff" in browser.text()
    for view in TABS + MENU:
        browser.click(view, "nav a")
        assert browser.texts("img, main script, h2 b, td b") == []


def test_a_profile_says_what_it_lacks(browser, guest, tmp_path):
    program = guest("profile/calls.c", "-g0")
    for counters, columns in ("quick", ["Self", "Calls"]), ("calls", ["Calls"]):
        counted = tmp_path / counters
        run("rewrite", program, "--counters", counters, "-o", counted)
        command = [*qemu_command("mipsel"), counted]
        subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
        browser.open(report(tmp_path, tmp_path / f"{counters}.counts"))
        assert "lacks inclusive costs" in browser.text(".notice")
        assert browser.texts("[data-table=top] th") == ["Procedure", *columns]
        assert ("instructions" in browser.text(".figures")) == ("Self" in columns)
        if "Self" in columns:
            assert browser.table("images")[1][::2] == ["[libraries]", "not measured"]
        for view in MENU[1:]:
            browser.click(view, "nav a")
            assert browser.text(".notice").startswith("This profile has no")

        open_procedure(browser, tmp_path / "report.html", "main", "Source")
        assert "inclusive" not in browser.text().lower()
        assert ("-g" if "Self" in columns else "no instruction") in browser.text(
            ".notice"
        )
        browser.click("Assembly")
        assert ("--values" if "Self" in columns else "no instruction") in browser.text()


def test_every_view_of_old_and_merged_profiles_opens(browser, tmp_path):
    browser.open(report(tmp_path, *sorted((ROOT / "tests/golden").glob("*.qprof"))))
    browser.click(None, "[data-table=top] a")
    for view in TABS + MENU:
        browser.click(view, "nav a")
        assert not re.search(r"NaN|undefined|\[object", browser.text()), view
    browser.click("Processors")
    assert "no timeline" in browser.text()


def test_every_view_of_an_empty_profile_opens(browser, guest, tmp_path):
    browser.open(
        profiled(guest("profile/labels.s"), "--only", "idle", "--flow", folder=tmp_path)
    )
    for view in MENU:
        browser.click(view, "nav a")
        assert browser.texts("td") == []


def test_a_call_that_skips_the_callees_first_words_links_to_it(browser, guest):
    page = profiled(guest(ROOT / "docs/examples/sudoku.c", "-static", arch="alpha"))
    open_procedure(browser, page, "solve", "Source")
    browser.click("candidates")
    assert browser.text("h1") == "candidates"


def test_a_board_shows_its_modes(browser, qsim, tmp_path):
    """The example firmware never runs in user mode, and exits with its one TLB miss."""
    firmware = BUILD / "examples/firmware"
    qsim("run", "--machine", "malta", "--profile", "run.qprof", firmware, status=1)
    browser.open(report(tmp_path, tmp_path / "run.qprof"))
    modes = dict(browser.table("mode"))
    assert number(modes["kernel"]) > 0 and modes["user"] == "0"


def test_a_wrong_address_gets_a_notice(browser, labels):
    for view in "procedure?id=99", "procedure?id=-1", "thread?id=x", "global?id=0":
        browser.open(labels, view)
        assert "has no such" in browser.text(".notice")
    browser.open(labels, "constructor")
    assert browser.text("h1") == "Overview"


def test_the_keyboard_reaches_links_and_the_theme(browser, labels):
    def tab_to(text):
        for _ in range(30):
            ActionChains(browser.driver).send_keys(Keys.TAB).perform()
            if browser.driver.switch_to.active_element.text == text:
                return ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
        pytest.fail(f"the Tab key does not reach {text}")

    browser.open(labels)
    tab_to("helper")
    browser.settle()
    assert browser.text("h1") == "helper"
    before = browser.find("body").value_of_css_property("background-color")
    browser.find("nav a", "Threads").send_keys("")
    tab_to("Light / dark")
    assert browser.find("body").value_of_css_property("background-color") != before
