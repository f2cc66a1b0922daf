"""The manual's commands and programs run as printed, in a copy of `examples/`, and its links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ocelot_lsp.inputs import libc
from ocelot_lsp.project.settings import load_settings

from support import ROOT

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
# These install something, need other machines, or are this suite. Each has a test of its own.
ELSEWHERE = re.compile(
    r"(sudo|pipx?|code|dask|.*pytest) |make (setup|demo|test|bench|vsix)|benchmarks/|cd examples|.*--scheduler"
)
OWN_TESTS = ("tutorial.md", "scripting.md")


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", PAGES[page].read_text())


def commands(page):
    """Each with lines that it has to print."""
    for kind, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", PAGES[page].read_text()):
        if kind == "sh":
            yield from ((line, []) for line in block.splitlines() if line and not ELSEWHERE.match(line))
        else:
            yield from ((command, said) for part in block.split("$ ")[1:] for command, *said in [part.splitlines()])


@pytest.fixture
def shell(tmp_path):
    root = shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("tests", "build"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}

    def shell(command):
        ran = subprocess.run(["bash", "-ec", command], cwd=root, env=env, capture_output=True, text=True)
        assert ran.returncode == 0, f"{command}\n{ran.stdout}{ran.stderr}"
        return ran.stdout

    shell("git init -qb main && git add . && git -c user.name=t -c user.email=t@localhost commit -qm start")
    return shell


@pytest.mark.parametrize("page", [page for page in PAGES if page not in OWN_TESTS and any(commands(page))])
def test_commands(shell, page):
    for command, said in commands(page):
        printed = shell(command).splitlines()
        assert [line for line in said if line not in printed] == [], printed


def test_the_compact_report_is_the_one_shown(shell):
    [(command, _)] = commands("scripting.md")
    shell(command)

    assert json.loads(shell("cat build/summary.json")) == json.loads(blocks("scripting.md", "json")[0])


def test_the_python_page(shell, write):
    program = write("program.py", "\n".join(blocks("python.md", "python")))

    assert "enum frame_kind frame_kind(" in shell(f"python {program}")


def test_the_settings_page(write, tmp_path):
    write("ocelot.toml", blocks("reference.md", "toml")[0])

    assert load_settings(tmp_path).search.rounds == 3


def test_bash_completes_commands_options_and_functions(shell):
    def completed(line):
        words = f"COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}"
        return shell(
            f'eval "$(ocelot completion bash)"; {words}; _ocelot_completion ocelot; echo "${{COMPREPLY[@]}}"'
        ).split()

    assert completed("ocelot gen") == ["generate"]
    assert completed("ocelot run --fail") == ["--fail-under"]
    assert completed("ocelot generate frame.c -f frame_k") == ["frame_kind"]
    assert all("_OCELOT_COMPLETE" in shell(f"ocelot completion {name}") for name in ("zsh", "fish"))


def test_each_stopped_call_is_listed():
    listed = set(re.findall(r"`(\w+)`", PAGES["stubs-and-safety.md"].read_text()))

    assert {name.removesuffix("64") for name in libc.HARMFUL} - listed == set()


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings), (path, anchor)
