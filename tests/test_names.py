"""C++ names, stubs, separate debug files and stripped code, against binutils."""

import json
import re
import shutil
import subprocess

import pytest
from conftest import ALPHA, EVERY_FAMILY, MIPS32, binutils, sysroot, tool
from test_image import CALLS, functions, procedures
from transcript import answers, batch, places

pytestmark = pytest.mark.on(*EVERY_FAMILY)

LARGER = "int geometry::larger<int>(int, int)"
AREA = "geometry::shape::area(int const&) const"


@pytest.fixture
def shapes(guest):
    return guest("names/shapes.cc", "-O0", "-lstdc++")


def test_a_report_has_the_names_of_cxxfilt(qsim, guest, arch):
    program = guest("names/shapes.cc", "-O0", "-lstdc++", arch=arch)
    qsim("--profile", "p", program)
    report = json.loads(qsim("report", "--format", "json", "p").stdout)
    names = {row["name"] for row in report["procedures"]}
    listed = binutils("nm", "-C", program, arch=arch)
    expected = set(re.findall(r" [tTW] (.*(?:geometry|hidden).*)", listed))
    assert len(expected) == 7 and expected <= names
    assert not any(name.startswith("_Z") for name in names)


def test_all_of_libstdcxx_is_named_as_by_cxxfilt():
    library = sysroot("mipsel") / "lib/libstdc++.so.6"
    mangled = "\n".join(name for _, _, name in functions(library))
    known = set(binutils("c++filt", "--no-verbose", input=mangled).splitlines())
    names = {name for name in procedures(library).values() if "::" in name}
    assert len(names) > 3000 and all(n in known or "@plt" in n for n in names)


def test_a_function_is_typed_in_any_of_its_ways(qsim, shapes):
    twice = ["geometry::twice(int)", "geometry::twice(int, int)"]
    meanings = {
        "geometry::twice": twice,
        "geometry::twice(int)": twice[:1],
        "'geometry::twice(int,int)'": twice[1:],
        "_ZN8geometry5twiceEii": twice[1:],
        "geometry::larger": [LARGER],
        "geometry::larger<int>": [LARGER],
        LARGER: [LARGER],
        "geometry::shape::area(int const&)": [AREA],
        "geometry::shape::operator<": [
            "geometry::shape::operator<(geometry::shape const&) const"
        ],
        "geometry::label": ["geometry::label[abi:cxx11]()"],
        "hidden": ["(anonymous namespace)::hidden(int)"],
        "geometry::twic": [],
        "geometry::shape": [],
        "geometry::larger<long>": [],
    }
    commands = [(f"break {typed}", "info breakpoints", "delete") for typed in meanings]
    output = qsim(*batch(*sum(commands, ())), shapes).stdout
    found = [
        re.findall(r"^ +0x\w+ in (.*) \(\) at", part, re.MULTILINE)
        for part in output.split("Num ")[1:]
    ]
    assert found == list(meanings.values())


@pytest.mark.parametrize(
    "typed", ["geometry::larger", "_ZN8geometry6largerIiEET_S1_S1_"]
)
def test_every_command_takes_and_shows_cxx_names(qsim, shapes, typed):
    window = "--trace", "t", "--trace-from", typed, "--trace-count", 100
    qsim(*window, "--profile", "p", "--only", typed, shapes)
    assert f"{LARGER}+0x0" in qsim("dump", "t", "--count", 1).stdout
    assert "return a > b ? a : b;" in qsim("list", "p", typed).stdout
    commands = f"list {typed}", "list geometry::twice(int, int)", f"disassemble {typed}"
    output = qsim(*batch(*commands), shapes).stdout
    assert "a > b" in output and "2 * n * m" in output and f"<{LARGER}+4>" in output


def test_a_name_that_would_grow_without_end_stays_mangled(guest, tmp_path):
    name = "_Z1f1AIiiE" + "".join(
        f"S_IS{d}_S{d}_E" for d in "0123456789ABCDEFGHIJKLMNOPQRSTUV"
    )
    source = tmp_path / "long.c"
    source.write_text(f"int {name}(void) {{ return 1; }} int main(void) {{}}")
    assert name in procedures(guest(source)).values()


@pytest.mark.on(MIPS32)
def test_plt_entries_are_those_of_objdump(guest, arch):
    program = guest("names/crowd.c", "-no-pie", "-fno-pic", "-mplt", arch=arch)
    listing = binutils("objdump", "-d", "-j", ".plt", program, arch=arch)
    expected = {(int(a, 16), n) for a, n in re.findall(r"(\w+) <(\w+@plt)>:", listing)}
    assert len(expected) > 8 and expected <= set(procedures(program, arch).items())


@pytest.mark.parametrize("arch", ["mips", "mips64el"])
def test_mips_stubs_are_those_of_readelf(guest, arch, tmp_path):
    program = tmp_path / "stripped"
    binutils("strip", "-o", program, guest("names/crowd.c", arch=arch), arch=arch)
    table = binutils("readelf", "-W", "--dyn-syms", program, arch=arch)
    rows = re.findall(r": (0*[1-9a-f]\w*) +0 FUNC .* UND (\w+)", table)
    expected = {(int(address, 16), f"{name}@plt") for address, name in rows}
    assert len(expected) > 8 and expected <= set(procedures(program, arch).items())


@pytest.mark.on(ALPHA)
def test_alphas_stubs_are_where_its_relocated_slots_point(guest, arch):
    """objdump names none here, but shows what each slot holds until it is bound."""
    program = guest("names/crowd.c", arch=arch)
    relocations = binutils("readelf", "-rW", program, arch=arch)
    slots = re.findall(r"(\w+) +\w+ R_ALPHA_JMP_SLOT +\w+ (\w+)", relocations)
    known = procedures(program, arch)
    assert len(slots) > 8
    for slot, name in slots:
        bounds = f"--start-address=0x{slot}", f"--stop-address={int(slot, 16) + 8}"
        dump = binutils("objdump", "-s", *bounds, program, arch=arch)
        held = bytes.fromhex("".join(dump.splitlines()[-1].split()[1:3]))
        assert known[int.from_bytes(held, "little")] == f"{name}@plt"


@pytest.mark.on(ALPHA)
def test_a_stripped_static_program_is_divided_by_its_unwind_table(
    guest, arch, tmp_path
):
    program = guest(CALLS, "-static", arch=arch)
    binutils("strip", "-o", tmp_path / "stripped", program, arch=arch)
    found = procedures(tmp_path / "stripped", arch)
    true = {address for address, _, _ in functions(program, arch)}
    right = len(true & found.keys())
    assert right >= 0.99 * len(true) and right >= 0.97 * len(found)


def split(program, folder, arch, *options):
    """Leaves `folder`/data stripped, and returns the file that has the rest."""
    debug = folder / "data.debug"
    binutils("objcopy", "--only-keep-debug", program, debug, arch=arch)
    command = [tool(arch, "objcopy"), "-S", *options, program, folder / "data"]
    subprocess.run(command, check=True)
    return debug


def knows_source(qsim, *args):
    commands = batch("break leaf", "run", "print n", "print head.at[1]")
    output = qsim(*args[:-1], *commands, args[-1], status=None).stdout
    found = [name for name, line in places(output) if line]
    return found == ["leaf"] and answers(output) == ["6", "{x = 3, y = 4}"]


@pytest.mark.on(("mipsel", "mips64"), ALPHA)
def test_a_debug_file_is_found_by_build_id(qsim, guest, arch, tmp_path):
    program = guest("names/data.c", "-O2", "-static", arch=arch)
    debug = split(program, tmp_path, arch)
    digits = re.search(r"Build ID: (\w+)", binutils("readelf", "-n", program))[1]
    target = tmp_path / f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    target.parent.mkdir(parents=True)
    shutil.copy(guest("names/data.c", "-O0", "-static", arch=arch), target)
    assert not knows_source(qsim, "-L", "root", "./data")
    debug.rename(target)
    assert knows_source(qsim, "-L", "root", "./data")
    qsim("-L", "root", "--trace", "t", "./data")
    target.unlink()
    assert knows_source(qsim, "replay", "t")


@pytest.mark.parametrize("place", [".", ".debug", "usr/lib/debug"])
def test_a_debug_file_is_found_by_its_link(qsim, guest, place, tmp_path):
    program = guest("names/data.c", "-static", "-Wl,--build-id=none")
    link = f"--add-gnu-debuglink={tmp_path}/data.debug"
    debug = split(program, tmp_path, "mipsel", link)
    (tmp_path / place).mkdir(parents=True, exist_ok=True)
    debug = debug.rename(tmp_path / place / debug.name)
    assert knows_source(qsim, "-L", ".", "./data")
    debug.write_bytes(debug.read_bytes() + b"another build")
    assert not knows_source(qsim, "-L", ".", "./data")
