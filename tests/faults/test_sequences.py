"""Objects that are built through their module's own functions."""

import re

from ocelot_lsp import generate

from support import ROOT, assert_sound, gcov_branches, open_goals, passing_tests

LISTS = """\
#include <stdlib.h>
#include <string.h>

typedef struct node { struct node *next, *first; int is_list; char name[8]; } node;

node *node_new_word(const char *name)
{
    node *word = calloc(1, sizeof *word);
    strncpy(word->name, name, 7);
    return word;
}
node *node_new_list(void) { node *list = node_new_word(""); list->is_list = 1; return list; }
void node_add_to_list(node *list, node *item) { item->next = list->first; list->first = item; }
void node_free(node *item) { if (item) { node_free(item->next); node_free(item->first); free(item); } }

int node_has(const node *item, const char *name)
{
    for (const node *part = item->first; part; part = part->next)
        if (strcmp(part->name, name) == 0)
            return 1;
    return 0;
}

struct meter { unsigned used, limit; };
void meter_init(struct meter *meter, unsigned limit) { meter->used = 0; meter->limit = limit; }
unsigned meter_left(const struct meter *meter) { return meter->limit - meter->used; }
int meter_take(struct meter *meter) { return meter->used < meter->limit ? (int)++meter->used : -1; }
"""


def test_an_opaque_ring_is_covered_through_its_public_functions(tmp_path):
    report = generate(ROOT / "examples/ring.c", output=tmp_path / "test.c")
    text = report.test_file.read_text()

    assert open_goals(report) == [] and report.findings_file is None
    assert not re.search(r"->|\{\.|[. ]capacity =", re.sub(r"/\*.*?\*/", "", text, flags=re.S))
    for state in "ring_pop_returns_false_when_empty", "ring_push_returns_false_when_full", "head wraps around":
        assert state in text
    assert gcov_branches(report.test_file, "ring_push") == (4, 4)
    assert_sound(report.test_file)
    passing_tests(report.test_file, "-Wall", "-Wextra", "-Werror")


def test_a_part_belongs_to_its_whole_and_storage_to_the_test(write):
    report = generate(write("lists.c", LISTS), ["node_has", "meter_take"])
    text = report.test_file.read_text()

    assert open_goals(report) == [] and "{." not in text
    assert "node_add_to_list(item, item2);" in text and "node_free(item2)" not in text
    assert "meter_init(&meter, 2);" in text and "meter_left(&meter)" in text
    assert_sound(report.test_file)


def test_a_fault_of_a_static_function_that_its_callers_rule_out_is_only_a_caution(write):
    code = """
        static unsigned meter_rate(const struct meter *m) { return m->used < m->limit ? m->limit / m->used : 0; }
        unsigned meter_pace(const struct meter *m) { return m->used ? meter_rate(m) : 0; }
    """
    [rate] = generate(write("lists.c", LISTS + code), ["meter_rate"]).functions

    assert rate.findings == () and [each.kind for each in rate.cautions] == ["division-by-zero"]
    assert "meter_init" in rate.cautions[0].input and "its callers may rule that out" in rate.cautions[0].message
