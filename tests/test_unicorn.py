"""What can go wrong with the Unicorn engine alone."""

import json
import os
import re
import subprocess

from conftest import BUILD, ROOT


def test_the_unicorn_that_was_built_against_is_the_one_that_is_loaded(qsim):
    if os.environ.get("UNICORN"):
        folder = ROOT / os.environ["UNICORN"] / "lib"
    else:
        query = ["pkg-config", "--variable=libdir", "unicorn"]
        folder = subprocess.check_output(query, text=True).strip()
    log = qsim("--version", env={**os.environ, "LD_DEBUG": "libs"}).stderr
    (loaded,) = re.findall(r"calling init: (.*/libunicorn\.so.*)", log)
    assert os.path.samefile(loaded, f"{folder}/libunicorn.so")


def test_code_may_outgrow_the_cache_more_than_once(qsim, guest):
    """Each function takes over 80 kB of the 48 MB."""
    count = 1500
    result = qsim("run", "--engine", "unicorn", guest("exact/generate.c"), count)
    assert (int(result.stdout), result.stderr) == (sum(range(count)), "")


def test_qsim_falls_back_if_the_shim_has_no_effect(guest, tmp_path):
    """Under other names, qsim's functions take the place of none of Unicorn's."""
    original = (BUILD / "qsim").read_bytes()
    copy, stats = tmp_path / "qsim", tmp_path / "stats"
    copy.write_bytes(original.replace(b"_mipsel\0", b"_nobody\0"))
    copy.chmod(0o700)
    command = [
        copy,
        "--engine=unicorn",
        "--stats",
        stats,
        guest("exact/generate.c"),
        "5",
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    (notice,) = result.stderr.splitlines()
    assert "Unicorn" in notice and "engine jit" in notice and result.stdout == "10\n"
    assert json.loads(stats.read_text())["engine"] == "jit"
