"""Installed outside the checkout, Ocelot has its templates and its C runtime."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import Distribution

import pytest
from packaging.requirements import Requirement

from support import ROOT, passing_tests

PIP = [sys.executable, "-m", "pip", "--quiet"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_generate_works_once_installed(origin, tmp_path):
    copy = tmp_path / "copy"
    for name in "ocelot_lsp", "scripts", "templates":
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, copy)
    if origin == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy], check=True)
        [requirement] = tmp_path.glob("*-py3-none-any.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for command in ["init"], ["add", "."], ["commit", "-m", "copy"]:
            subprocess.run(["git", *identity, *command], cwd=copy, check=True, capture_output=True)
        requirement = f"git+{copy.as_uri()}"
    subprocess.run([*PIP, "install", "--no-deps", "--target", tmp_path / "site", requirement], check=True)
    shutil.rmtree(copy)
    shutil.copy(ROOT / "examples/frame.c", tmp_path)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}

    where = subprocess.check_output([sys.executable, "-c", "import ocelot_lsp; print(ocelot_lsp.__file__)"], **options)
    subprocess.check_output([tmp_path / "site/bin/ocelot", "generate", "frame.c", "-f", "frame_kind"], **options)
    version = subprocess.check_output([tmp_path / "site/bin/ocelot", "--version"], **options)

    assert version == f"ocelot {tomllib.loads((ROOT / 'pyproject.toml').read_text())['project']['version']}\n"
    assert where.startswith(str(tmp_path / "site"))
    assert passing_tests(tmp_path / "tests/test_frame.c") >= 4


def needed(folder, **machine):
    """The packages that pip would install with Ocelot, when it builds it with `folder` on Python's path."""
    program = "import sys, hatchling.build as b; print(b.prepare_metadata_for_build_wheel(sys.argv[1]))"
    env = os.environ | {"PYTHONPATH": str(folder)}
    name = subprocess.check_output([sys.executable, "-c", program, folder], cwd=ROOT, env=env, text=True).strip()
    requirements = map(Requirement, Distribution.at(folder / name).requires)
    machine = {"extra": "", "python_version": "3.14", **machine}
    return {each.name for each in requirements if not each.marker or each.marker.evaluate(machine)}


def test_the_solver_is_needed_only_where_it_has_a_wheel(write, tmp_path):
    everything = needed(tmp_path)
    # With this module a Python says that it cannot load wheels for glibc, as one on musl cannot.
    like_musl = write("musl/_manylinux.py", "def manylinux_compatible(*_): return False\n").parent

    assert {"bitwuzla", "libclang"} <= everything == needed(tmp_path, platform_machine="aarch64")
    assert needed(tmp_path, python_version="3.15") == needed(like_musl) == everything - {"bitwuzla"}
