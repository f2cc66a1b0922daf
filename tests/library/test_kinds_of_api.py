"""Libraries of other shapes, their faults, and misuse that is no fault."""

import re

from support import SANITIZERS, build, run_suite

STREAM_H = """\
typedef struct {
    const unsigned char *next_in;
    unsigned avail_in;
    unsigned char *next_out;
    unsigned avail_out;
    unsigned long total;
    struct inner *state;
} flip_stream;
int flip_init(flip_stream *stream);
int flip_run(flip_stream *stream);
void flip_end(flip_stream *stream);
"""
STREAM_C = """\
struct inner { int calls; };
int flip_init(flip_stream *stream) { stream->total = 0; stream->state = calloc(1, sizeof *stream->state); return 0; }
int flip_run(flip_stream *stream)
{
    if (stream->state->calls++ == 2)
        return -1;
    for (; stream->avail_in && stream->avail_out; stream->avail_in--, stream->avail_out--, stream->total++)
        *stream->next_out++ = *stream->next_in++ ^ 0x20;
    return stream->avail_in ? 1 : 0;
}
void flip_end(flip_stream *stream) { free(stream->state); }
"""

TREE_H = """\
typedef struct node node;
node *node_new(int value);
int node_adopt(node *parent, node *child);
node *node_child(node *parent);
int node_sum(const node *root);
void node_free(node *root);
"""
TREE_C = """\
struct node { int value; node *child; };
node *node_new(int value) { node *made = calloc(1, sizeof *made); made->value = value % 100; return made; }
int node_adopt(node *parent, node *child)
{
    if (parent->child)
        return -1;
    parent->child = child;
    return 0;
}
node *node_child(node *parent) { return parent->child; }
int node_sum(const node *root) { return root->value + (root->child ? node_sum(root->child) : 0); }
void node_free(node *root) { if (root->child) node_free(root->child); free(root); }
"""

LIST_H = """\
typedef struct link link;
typedef int (*list_compare)(const void *one, const void *other);
int list_insert(link **head, void *value, list_compare compare);
void *list_first(link *head);
void list_free(link *head);
"""
LIST_C = """\
struct link { void *value; link *next; };
int list_insert(link **head, void *value, list_compare compare)
{
    int place = 0;
    link *made = malloc(sizeof *made);
    for (; *head && compare((*head)->value, value) < 0; head = &(*head)->next)
        place++;
    *made = (link){value, *head};
    *head = made;
    return place;
}
void *list_first(link *head) { return head->value; }
void list_free(link *head) { while (head) { link *next = head->next; free(head); head = next; } }
"""

FAULTY_H = """\
int tag_length(const char *text);
int tag_count(const char *text);
int tag_at(int index);
"""
FAULTY_C = """\
int tag_length(const char *text)
{
    char name[8];
    if (text[0] != '<')
        return -1;
    strcpy(name, text + 1);
    return (int)strlen(name);
}
int tag_count(const char *text)
{
    char *copy = strdup(text);
    if (strncmp(copy, "none", 4) == 0)
        return 0;
    free(copy);
    return 1;
}
int tag_at(int index) { static const int tags[] = {3, 1, 4}; return tags[index]; }
"""


def open_goals(made):
    functions = [*made.report["functions"], *made.report.get("internal_functions", ())]
    return [goal["text"] for function in functions for goal in function["goals"] if goal["status"] == "open"]


def test_only_the_members_that_callers_are_meant_to_set_are_set(library):
    made = library(STREAM_H, STREAM_C)
    made.generate()
    assert set(re.findall(r"stream\.(\w+) = ", made.text)) == {"next_in", "avail_in", "next_out", "avail_out"}
    assert not open_goals(made)
    made.assert_sound()


def test_an_object_that_another_has_taken_is_not_released_again_and_misuse_is_no_finding(library):
    made = library(TREE_H, TREE_C)
    assert "finding" not in made.generate()
    adopting = next(text for name, text in made.tests.items() if name.startswith("node_adopt_succeeds"))
    assert adopting.count("node_new(") == 2 and adopting.count("node_free(") == 1
    assert not open_goals(made)
    made.assert_sound()


def test_a_container_gets_items_and_a_comparison(library):
    made = library(LIST_H, LIST_C)
    made.generate()
    assert re.search(r"list_insert\(&head, item\(\d+\), compare_items\)", made.text)
    assert re.search(r"ck_assert_ptr_eq\(list_first\(head\), item\(\d+\)\)", made.text)
    assert not open_goals(made)
    made.assert_sound()


def test_a_fault_that_the_data_brings_about_is_a_finding_and_a_bad_index_is_not(library, tmp_path):
    made = library(FAULTY_H, FAULTY_C)
    made.generate("--fail-on-findings", status=3)
    found = {function["name"]: [each["kind"] for each in function["findings"]] for function in made.report["functions"]}
    assert found == {"tag_length": ["memory-error"], "tag_count": ["leak"], "tag_at": []}
    findings = tmp_path / "tests/findings_lib_api.c"
    assert 'tag_count("none")' in findings.read_text()
    assert run_suite(build(findings, tmp_path, tmp_path / "lib.c", *SANITIZERS), leaks=True)[:2] == (2, 2)
    made.assert_sound()

    first = findings.read_text()
    made.generate("--fail-on-findings", status=3)  # this run does not search again
    assert findings.read_text() == first

    made.edit("lib.c", "name[8];\n    if (", "name[8];\n    if (strlen(text) > 8 || ")
    made.edit(
        "lib.c",
        'strncmp(copy, "none", 4) == 0)\n        return 0;',
        '!strncmp(copy, "none", 4))\n        return free(copy), 0;',
    )
    made.generate("--fail-on-findings")
    assert not findings.exists()


def test_a_sample_supplies_what_no_search_would_guess(library, write):
    source = """\
int is_key(const unsigned char *bytes, unsigned long length)
{
    unsigned long hash = 0;
    while (length--)
        hash = (hash ^ *bytes++) * 1099511628211UL;
    return (double)(hash >> 12) == SECRET ? 1 : 0;
}
"""
    secret = 0
    for byte in b"open sesame":
        secret = (secret ^ byte) * 1099511628211 % 2**64
    made = library(
        "int is_key(const unsigned char *bytes, unsigned long length);", source.replace("SECRET", str(secret >> 12))
    )
    made.generate("--samples", write("samples/key.txt", "open sesame").parent)
    assert '"open sesame"' in made.text and not open_goals(made)


def test_the_librarys_own_checks_tell_misuse_that_would_not_crash(library):
    header = """\
#ifdef STACK_CHECKS
#include <assert.h>
#define STACK_CHECK(condition) assert(condition)
#else
#define STACK_CHECK(condition)
#endif
void stack_push(void);
int stack_pop(void);
"""
    source = """static int depth;
void stack_push(void) { depth++; }
int stack_pop(void) { STACK_CHECK(depth > 0); return --depth; }
"""
    made = library(header, source)
    made.generate()
    popping = [text for text in made.tests.values() if "stack_pop" in text]
    assert popping and all("stack_push" in text for text in popping)


def test_code_that_reaches_outside_its_folder_gets_no_test_and_does_no_harm(library, write):
    victim = write("victim.txt", "dear")
    made = library(
        "int wipe(int really);",
        f'#include <stdio.h>\nint wipe(int really) {{ return really ? remove("{victim}") : 5; }}',
    )
    made.generate()
    assert victim.exists() and re.findall(r"wipe\((.*?)\)", made.text) == ["0"]


def test_a_getter_of_uninitialised_memory_does_not_cost_a_test_its_error_code(library):
    header = """\
typedef struct reader reader;
reader *reader_new(const char *dialect);
int reader_feed(reader *self, const char *text);
const char *reader_hint(const reader *self);
int reader_get_error(const reader *self);
void reader_free(reader *self);
"""
    source = """\
struct reader { int error, is_known; unsigned char spare; };
reader *reader_new(const char *dialect)
{
    reader *self = malloc(sizeof *self);
    self->error = 0;
    self->is_known = !dialect || !strcmp(dialect, "plain");
    return self;
}
int reader_feed(reader *self, const char *text)
{
    if (!self->is_known)
        self->error = 7;
    else if (text[0] == '!')
        self->error = 8;
    else if (text[0] == '?')
        self->error = 9;
    return self->error ? -1 : 0;
}
const char *reader_hint(const reader *self) { return self->spare & 1 ? NULL : "hint"; }
int reader_get_error(const reader *self) { return self->error; }
void reader_free(reader *self) { free(self); }
"""
    made = library(header, source)
    made.generate("-f", "reader_feed")

    helper = re.search(r"static long error_after_feed\(.*?\n}", made.text, re.DOTALL)[0]
    assert "reader_new(NULL)" in helper and "result = reader_get_error(self);" in helper
    for mark, code in ("!", 8), ("?", 9):
        assert f'ck_assert_int_eq(error_after_feed("{mark}"), {code});' in made.text
    assert "reader_hint" not in made.text


def test_a_returned_string_is_freed_only_in_the_round_whose_allocations_succeed(library):
    header = """\
#include <stddef.h>
void label_set_allocator(void *(*allocate)(size_t size), void (*release)(void *block));
char *label_copy(const char *text);
void label_free(void *text);
"""
    source = """\
static void *(*allocate_block)(size_t) = malloc;
static void (*release_block)(void *) = free;
void label_set_allocator(void *(*allocate)(size_t size), void (*release)(void *block))
{
    allocate_block = allocate;
    release_block = release;
}
char *label_copy(const char *text)
{
    char *copy = allocate_block(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}
void label_free(void *text) { release_block(text); }
"""
    made = library(header, source)
    made.generate()

    assert "label_copy_survives_each_failed_allocation" in made.tests
    made.assert_sound()


def test_a_script_gets_the_word_that_shows_its_value(library):
    header = """\
typedef struct calc calc;
calc *calc_new(void);
int calc_run(calc *self, const char *script);
int calc_get_last(const calc *self);
void calc_free(calc *self);
"""
    source = """\
struct calc { int last; };
calc *calc_new(void) { return calloc(1, sizeof(calc)); }
int calc_run(calc *self, const char *script)
{
    int is_kept = !strncmp(script, "keep ", 5), value;
    script += is_kept ? 5 : 0;
    if (!strcmp(script, "dozen"))
        value = 12;
    else if (!strcmp(script, "score"))
        value = 20;
    else if (!strcmp(script, "gross"))
        value = 144;
    else if (!strcmp(script, "keep"))
        value = 0;
    else
        return -1;
    if (is_kept)
        self->last = value;
    return 0;
}
int calc_get_last(const calc *self) { return self->last; }
void calc_free(calc *self) { free(self); }
"""
    made = library(header, source)
    made.generate("-f", "calc_run")

    for word, value in ("dozen", 12), ("score", 20), ("gross", 144):
        assert f'"{word}"' not in made.text
        assert f'ck_assert_int_eq(last_after_run("keep {word}"), {value});' in made.text


def test_no_test_spends_seconds_in_the_sanitizers_string_search(library):
    source = """\
int count_marks(const char *text)
{
    int count = 0;
    for (; (text = strstr(text, "a")); text++)
        count++;
    return count > 40000 ? -1 : count;
}
"""
    made = library("int count_marks(const char *text);\n", source)
    made.generate()

    assert made.tests
    assert ", -1);" not in made.text


def test_a_struct_that_a_call_wipes_is_its_output_whichever_function_initialises_it(library):
    header = """\
typedef struct { int kind; char *text; } note;
typedef struct { const char *at; } feed;
int note_plain_init(note *made);
int note_loud_init(note *made);
void note_delete(note *old);
int feed_init(feed *self, const char *text);
int feed_next(feed *self, note *next);
int feed_put(feed *self, const note *given);
"""
    source = """\
int note_plain_init(note *made) { *made = (note){1, NULL}; return 1; }
int note_loud_init(note *made) { *made = (note){2, strdup("!")}; return 1; }
void note_delete(note *old) { free(old->text); }
int feed_init(feed *self, const char *text) { self->at = text; return 1; }
int feed_next(feed *self, note *next)
{
    memset(next, 0, sizeof *next);
    next->kind = *self->at == '?' ? 3 : 4;
    next->text = strdup(self->at);
    return next->kind > 0 ? 1 : 0;
}
int feed_put(feed *self, const note *given)
{
    (void)self;
    switch (given->kind) { case 1: return 10; case 2: return 20; case 3: return 30; default: return 40; }
}
"""
    made = library(header, source)
    made.generate()

    assert open_goals(made) == ["next->kind > 0 is false"]
    made.assert_sound()


def test_a_text_between_two_pointers_gets_its_own_end(library):
    source = """\
int count_dots(const char *start, const char *end)
{
    int count = 0;
    for (; start != end; start++)
        if (*start == '.')
            count++;
    return count;
}
"""
    made = library("int count_dots(const char *start, const char *end);\n", source)
    made.generate()

    assert re.search(r"count_dots\(start, start \+ ", made.text) and not open_goals(made)
    made.assert_sound()


def test_the_machines_locale_and_time_zone_are_never_asserted(library):
    source = """\
#include <locale.h>
#include <time.h>
const char *adopt_locale(int is_users) { return is_users ? setlocale(LC_ALL, "") : "none"; }
int hour_of_epoch(void) { time_t start = 0; return localtime(&start)->tm_hour; }
"""
    made = library("const char *adopt_locale(int is_users);\nint hour_of_epoch(void);\n", source)
    made.generate()

    assert re.findall(r"(?:adopt_locale|hour_of_epoch)\(\w*\)", made.text) == ["adopt_locale(0)"]


def test_no_test_rests_on_the_first_size_of_a_buffer(library, tmp_path):
    header = """\
typedef struct pad pad;
pad *pad_new(void);
void pad_freeze(pad *self);
int pad_write(pad *self, const char *text);
void pad_free(pad *self);
"""
    source = """\
#define BLOCK_SIZE 20
struct pad { int room, is_frozen; };
pad *pad_new(void) { pad *self = calloc(1, sizeof *self); self->room = BLOCK_SIZE; return self; }
void pad_freeze(pad *self) { self->is_frozen = 1; }
int pad_write(pad *self, const char *text)
{
    int size = (int)strlen(text);
    return size > self->room && self->is_frozen ? self->room : size;
}
void pad_free(pad *self) { free(self); }
"""
    made = library(header, source)
    made.generate()
    made.edit("lib.c", "BLOCK_SIZE 20", "BLOCK_SIZE 21")

    assert "pad_write(" in made.text
    made.assert_sound()


def test_a_block_that_the_c_library_allocated_may_be_grown_and_freed(library):
    source = """\
#include <stdio.h>
int asprintf(char **text, const char *format, ...);
int digits(int number)
{
    char *text;
    int length = asprintf(&text, "%d", number);
    free(realloc(text, 100));
    return length;
}
"""
    made = library("int digits(int number);\n", source)
    made.generate()

    assert "digits(" in made.text
    made.assert_sound()
