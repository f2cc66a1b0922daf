"""Installed outside the checkout, Ocelot has its templates and its C runtime."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT, passing_tests

PIP = [sys.executable, "-m", "pip", "--quiet"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_generate_works_once_installed(origin, tmp_path):
    copy = tmp_path / "copy"
    for name in "ocelot_lsp", "templates":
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

    assert where.startswith(str(tmp_path / "site"))
    assert passing_tests(tmp_path / "tests/test_frame.c") >= 4
