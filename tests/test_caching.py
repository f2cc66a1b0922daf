"""The cache and the reuse of a replay's process save time, and never change a result."""

import os
import re

import pytest

import ocelot_lsp
from ocelot_lsp.base import cache
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.caching.report_cache import recall
from ocelot_lsp.project.dependencies import read_by_compiler
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import host_compiler
from ocelot_lsp.request.resolver import request_for

from support import assert_sound, ocelot


def test_a_changed_header_or_flag_is_noticed(write):
    source = write("price.c", '#include "rate.h"\nint tax(void);\nint price(void) { return RATE + BONUS + tax(); }\n')
    other = write("tax.c", '#include "rate.h"\nint tax(void) { return 100 * RATE; }\n')
    results = []
    for rate, bonus in (1, 10), (2, 10), (2, 20), (1, 10):
        write("rate.h", f"#define RATE {rate}\n")
        report = ocelot_lsp.generate(source, link=[other], flags=[f"-DBONUS={bonus}"], replace=True)
        results += re.findall(r"price\(\), (\d+)", report.test_file.read_text())

    assert results == ["111", "212", "222", "111"]


def returned(source, **options):
    """Generates the suite, removes it again, and returns the numbers that it expected."""
    suite = ocelot_lsp.generate(source, **options).test_file
    numbers = re.findall(r"\(\), (\d+)", suite.read_text())
    suite.unlink()
    return numbers


def test_a_new_link_and_a_linked_constructor_are_noticed(write):
    source = write("rate.c", "int rate = 1;\nint get_rate(void) { return rate + 10; }\n")
    text = (
        "extern int rate;\nstatic void set(void) __attribute__((constructor));\nstatic void set(void) { rate = 2; }\n"
    )
    found = [returned(source), returned(source, link=[write("set.c", text)])]
    found.append(returned(source, link=[write("set.c", text.replace("2", "3"))]))

    assert [numbers[0] for numbers in found] == ["11", "12", "13"]


@pytest.mark.parametrize("variable", ["CPATH", "C_INCLUDE_PATH"])
def test_a_report_holds_only_while_the_same_headers_would_be_found(write, tmp_path, monkeypatch, variable):
    write("old/board.h", "")
    write("new/board.h", "")
    write("inc/own.h", '#include "board.h"\n#if __has_include(<extra.h>) || __has_include("local.h")\n#endif\n')
    source = write("page.c", '#include "inc/own.h"\nint page(void) { return 1; }\n')

    def is_current():
        return recall(request_for(source, {}, Workspace()), Workspace()) is not None

    monkeypatch.setenv(variable, f"{tmp_path}/first:{tmp_path}/old")
    assert ocelot("generate", source).returncode == 0 and is_current()
    for name in "first/board.h", "inc/board.h", "first/extra.h", "old/extra.h", "inc/local.h":
        header = write(name, "")
        assert not is_current(), name
        header.unlink()
    assert is_current()
    monkeypatch.setenv(variable, f"{tmp_path}/new")
    assert not is_current()


def test_nothing_is_current_if_a_macro_names_the_header_that_is_looked_for(write):
    fallback = write("a.c", "#ifndef __has_include\n#define __has_include(x) 0\n#endif\n")
    indirect = write("b.c", "#define NAME <extra.h>\n#if __has_include(NAME)\n#endif\n")

    assert read_by_compiler(host_compiler(), Flags(), fallback).is_current()
    assert not read_by_compiler(host_compiler(), Flags(), indirect).is_current()


def test_the_cache_drops_what_has_gone_unused_the_longest(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in "abc":
        cache.cached([name], lambda: bytes(1000))
    for file in cache.cache_folder().iterdir():
        os.utime(file, (0, 0))
    cache.cached(["a"], bytes)

    cache.trim(6000)

    assert [len(cache.cached([name], bytes)) for name in "abc"] == [1000, 0, 0]


STATEFUL = """\
#include <string.h>
static int seen[3] = {1};
int counted(int x) { static int calls; seen[1] += 2; return x > 3 ? ++calls : seen[1]; }
int next_word(int first) { static char text[] = "a bc"; return first ? *strtok(text, " ") : strtok(NULL, " ") != NULL; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_replay_starts_from_a_fresh_state(write, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    report = ocelot_lsp.generate(write("state.c", STATEFUL))

    assert not any("left out" in note for note in report.notes)
    assert "Not asserted" not in report.test_file.read_text()
    assert_sound(report.test_file)
