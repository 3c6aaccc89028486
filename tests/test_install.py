"""qsim outside the checkout: installed by make, and unpacked from its Debian package."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

from conftest import BUILD, ROOT, qemu_command

PREFIX = "opt/my tools"


def make(*args, **options):
    subprocess.run(["make", "-s", *args], cwd=ROOT, check=True, **options)


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def files(tree):
    return {path for path in tree.rglob("*") if not path.is_dir()}


def check_main_job(prefix, folder):
    """With nothing but the installed files, and no variable but PATH."""
    source = prefix / "share/doc/qsim/examples/sudoku.c"
    output("mipsel-linux-gnu-gcc", "-O2", "-g", "-o", folder / "sudoku", source)
    solution = output(*qemu_command("mipsel"), folder / "sudoku")

    def qsim(*args):
        options = {"cwd": folder, "env": {"PATH": f"{prefix}/bin"}}
        return output("qsim", *args, stdin=subprocess.DEVNULL, **options)

    assert qsim("--profile=p", "--trace=t", "--stats=stats", "sudoku") == solution
    stats = json.loads((folder / "stats").read_text())
    assert stats["engine"] == "unicorn"
    events = stats["events"]["instructions"]

    assert re.search(rf"{events:,}.* candidates ", qsim("report", "p"), re.DOTALL)
    assert "used |= " in qsim("list", "p", "candidates")
    assert "syscall" in qsim("dump", "t", f"--from={events - 1}")
    replay = qsim("replay", "--batch", "-ex", "break solve", "-ex", "continue", "t")
    assert re.search(r"Breakpoint 1, at event \d+: .*solve ", replay)
    page = qsim("report", "p", "--format=html")
    for part in (ROOT / "profiler/report/html/page").glob("*.css"):
        assert part.read_text() in page


def check_manual(docs):
    pages = {page.name for page in (ROOT / "docs").glob("*.md")} | {"README.md"}
    assert {page.name for page in docs.glob("*.md")} == pages
    for page in pages:
        for link in re.findall(r"\]\(([\w./-]+)[#)]", (docs / page).read_text()):
            assert (docs / link).exists(), f"{page} links to {link}"


def test_make_installs_a_working_qsim_and_removes_only_that(tmp_path):
    stage = tmp_path / "a stage"
    where = f"DESTDIR={stage}", f"PREFIX=/{PREFIX}"
    prefix = stage / PREFIX
    neighbour = prefix / "share/doc/other"
    neighbour.parent.mkdir(parents=True)
    neighbour.touch()

    make("install", *where)
    check_main_job(prefix, tmp_path)
    check_manual(prefix / "share/doc/qsim")
    assert ".TH QSIM 1" in (prefix / "share/man/man1/qsim.1").read_text()
    for script in "bash-completion/completions/qsim", "zsh/site-functions/_qsim":
        assert "--complete" in (prefix / "share" / script).read_text()
    assert (
        (prefix / "lib/pkgconfig/qsim.pc").read_text().startswith(f"prefix=/{PREFIX}\n")
    )

    make("uninstall", *where)
    assert files(stage) == {neighbour}


def test_a_prefix_may_start_with_a_tilde(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "PREFIX=~/.local")
    assert (tmp_path / Path.home().relative_to("/") / ".local/bin/qsim").exists()


def check_control(package, tree):
    def field(name):
        return output("dpkg-deb", "--field", package, name).strip()

    version = output(BUILD / "qsim", "--version").split()[1]
    assert (field("Package"), field("Version")) == ("qsim", version)
    depends = {item.split()[0] for item in field("Depends").split(", ")}
    assert depends >= {"libc6", "libunicorn2", "libdw1", "libedit2", "libzstd1"}
    assert not re.search("R(UN)?PATH", output("readelf", "-d", tree / "usr/bin/qsim"))

    sums = output("dpkg-deb", "--info", package, "md5sums").splitlines()
    assert set(sums) == {
        f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(tree)}"
        for path in files(tree)
        if not path.is_symlink()
    }
    for line in output("dpkg-deb", "--contents", package).splitlines():
        mode, owner, *_, name = line.split()
        plain = "-rwxr-xr-x" if name == "./usr/bin/qsim" else "-rw-r--r--"
        assert owner == "root/root" and mode in (
            plain,
            "drwxr-xr-x",
            "lrwxrwxrwx",
        ), line


def test_the_debian_package_holds_a_working_qsim(tmp_path):
    make("deb", f"DEB={tmp_path}", umask=0o077)
    (package,) = tmp_path.glob("qsim_*.deb")
    tree = tmp_path / "tree"
    output("dpkg-deb", "--extract", package, tree)

    check_control(package, tree)
    check_main_job(tree / "usr", tmp_path)
    docs = tree / "usr/share/doc/qsim"
    check_manual(docs)
    assert "General Public License, version 2" in (docs / "copyright").read_text()
