"""`ocelot doctor`, and what sets CLion and Helix up."""

import json
import re
import shlex
import subprocess
import tomllib

import pytest

from support import ROOT, cmake_project, ocelot

NO_SANITIZER = """\
#!/bin/sh
case "$*" in *-fsanitize=address*) echo 'ld: cannot find -lasan' >&2 && exit 1 ;; esac
exec cc "$@"
"""


def verdicts(ran):
    return {subject: (mark, text) for mark, subject, text in re.findall(r"(?m)^(\w+) +(\w+): (.*)", ran.stdout)}


def test_doctor_passes_on_a_cmake_project_and_changes_nothing(tmp_path):
    root = cmake_project(tmp_path)
    before = set(root.rglob("*"))
    ran = ocelot("doctor", cwd=root)
    assert (ran.returncode, {mark for mark, _ in verdicts(ran).values()}) == (0, {"ok"}), ran.stdout
    assert "2 of 2 sources" in verdicts(ran)["flags"][1] and set(root.rglob("*")) == before


def test_doctor_checks_a_folder_and_not_a_project_inside_it(write, tmp_path):
    write("ocelot.toml", "")
    write("main.c", "int one(void) { return 1; }\n")
    write("board/ocelot.toml", "flagz = []")
    write("board/uart.c", "int two(void) { return 2; }\n")

    assert verdicts(ocelot("doctor", tmp_path))["project"] == ("ok", f"{tmp_path}, with no compilation database")


def test_doctor_gives_the_fix_for_each_failure(write, tmp_path):
    write("own-cc", NO_SANITIZER).chmod(0o755)
    write("ocelot.toml", 'compiler = "./own-cc"\n')
    ran = ocelot("doctor", write("a.c", '#include "config.h"\n'), env={"PKG_CONFIG_LIBDIR": str(tmp_path)})
    failures = {subject: text for subject, (mark, text) in verdicts(ran).items() if mark == "FAILED"}
    assert ran.returncode == 1 and list(failures) == ["sanitizers", "framework", "flags"]
    assert "libasan" in failures["sanitizers"] and "apt install check" in failures["framework"]
    assert "config.h" in failures["flags"] and "compile_commands.json" in failures["flags"]


@pytest.mark.parametrize(
    ("settings", "subject", "fix"),
    [("flagz = []", "project", "Did you mean 'flags'?"), ('flags = ["-lnone"]', "flags", "Install the libraries")],
)
def test_doctor_checks_the_settings(write, tmp_path, settings, subject, fix):
    write("ocelot.toml", settings)
    mark, text = verdicts(ocelot("doctor", tmp_path))[subject]
    assert mark == "FAILED" and fix in text


def test_the_clion_template_starts_this_server_without_a_path(write, tmp_path):
    assert ocelot("clion", tmp_path / "new folder").returncode == 0
    written = json.loads((tmp_path / "new folder/template.json").read_text())
    *command, serve = shlex.split(written["programArgs"]["default"])
    assert serve == "serve" and subprocess.check_output([*command, "--version"], env={}).startswith(b"ocelot ")
    shipped = json.loads((ROOT / "editor-clients/clion/template.json").read_text())
    assert written | {"programArgs": {"default": "ocelot serve"}} == shipped

    other = write("other/template.json", "{}")
    assert "left alone" in ocelot("clion", other.parent).stderr and other.read_text() == "{}"


def test_helix_attaches_the_server_to_both_kinds_of_file():
    entry = tomllib.loads((ROOT / "editor-clients/helix/languages.toml").read_text())
    c, ranges = entry["language"]
    assert c["language-servers"][1]["name"] == ranges["language-servers"][0] in entry["language-server"]
    assert (ranges["name"], ranges["file-types"]) == ("ocelot-ranges", ["ocelot"])
