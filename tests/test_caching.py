"""The cache and the reuse of a replay's process save time, and never change a result."""

import os
import re

import pytest

import ocelot_lsp
from ocelot_lsp.base import cache

from support import assert_sound


def test_a_changed_header_or_flag_is_noticed(write):
    source = write("price.c", '#include "rate.h"\nint tax(void);\nint price(void) { return RATE + BONUS + tax(); }\n')
    other = write("tax.c", '#include "rate.h"\nint tax(void) { return 100 * RATE; }\n')
    results = []
    for rate, bonus in (1, 10), (2, 10), (2, 20), (1, 10):
        write("rate.h", f"#define RATE {rate}\n")
        report = ocelot_lsp.generate(source, link=[other], flags=[f"-DBONUS={bonus}"])
        results += re.findall(r"price\(\), (\d+)", report.test_file.read_text())

    assert results == ["111", "212", "222", "111"]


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
