"""What counts as a difference, what does not, and what may be called equivalent."""

import json
import re
from pathlib import Path

from support import ocelot

CHANGES = Path(__file__).with_name("changes")
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("assert", "errno", "stdint", "stdio", "stdlib", "string"))


def said(functions):
    return {name: str(each.difference or each.verdict) for name, each in functions.items()}


def test_each_marked_rewrite_gets_its_verdict(tmp_path):
    ran = ocelot("compare", CHANGES / "new.c", "--with", CHANGES / "old.c", "--report", "r.json", cwd=tmp_path)

    report = json.loads((tmp_path / "r.json").read_text())
    verdicts = {each["name"]: each["verdict"] for each in report["functions"]}
    allowed = {"differs": ["differs"], "equivalent": ["equivalent"], "same": ["equivalent", "undecided"]}
    marks = re.findall(r"/\* (differs|equivalent|same): (\w+)", (CHANGES / "new.c").read_text())
    assert (ran.returncode, report["version"], len(marks)) == (4, 1, 18)
    assert [name for mark, name in marks if verdicts[name] not in allowed[mark]] == []
    assert verdicts["queue_push"] == "undecided"
    for line in (
        "days_in_month(11, 0): was 30, now 31",
        "checksum({[0 ... 257] = 255}, 258): was 255, now 254",
        "set_gain(0): call 1 was bus_write(1, 0), now bus_write(2, 0)",
    ):
        assert line in ran.stdout


def test_all_that_a_test_can_see_counts(compared):
    functions = compared(
        HEADERS
        + """
        int total, level; struct point { int x, y; };
        void adds(int n) { if (n == 7) total = {{1|||2}}; }
        void forgets(int n) { if (n == 9) {{level = 3|||(void)0}}; }
        int fails(int n) { if (n == 5) errno = {{EINVAL|||ERANGE}}; return 0; }
        void prints(int n) { if (n == 1234) printf({{"a %d\\n"|||"b %d\\n"}}, n); }
        void writes(FILE *file) { fputs({{"on"|||"ON"}}, file); }
        void quits(int n) { if (n == 3) exit({{1|||2}}); }
        int divides(int n) { return {{n ? 100 / n : 0|||100 / n}}; }
        int spins(unsigned char n) { int i = 0; while (n) { n -= {{1|||n != 77}}; i++; } return i; }
        int overruns(int n) { char a[4] = {0}, *p = a; if (n >= 0 && n {{<|||<=}} 4) p[n] = 1; return n == 0 && a[0]; }
        struct point *makes(int n) { struct point *p = calloc(1, 8); if (p) p->y = n{{||| + (n == 4)}}; return p; }
        const char *names(int n) { return n == 2 ? {{"two"|||"too"}} : ""; }
        const char *finds(const char *s) { return {{strchr|||strrchr}}(s, 'x'); }
        void calls(void (*back)(int)) { if (back) back({{1|||2}}); }
        void releases(char *p) { {{(void)p|||free(p)}}; }
        int leaves(int n) { int r{{ = 0|||}}; if (n) r = 1; return r; }
        unsigned needle(unsigned x) { return {{0|||x * 2654435761u == 0x12345679u ? x >> 31 | 1 : 0}}; }
        """
    )

    found = said(functions)
    assert found.pop("leaves").startswith("leaves(0): was 0, now ")
    assert functions.pop("needle").verdict == "differs" and found.pop("needle")
    assert found == {
        "adds": "adds(7): total was 1, now 2",
        "forgets": "forgets(9): level was 3, now 0",
        "fails": "fails(5): errno was EINVAL, now ERANGE",
        "prints": r'prints(1234): stdout was "a 1234\n", now "b 1234\n"',
        "writes": 'writes(""): file was "on", now "ON"',
        "quits": "quits(3): before, it exits with 1; now it exits with 2",
        "divides": "divides(0): was 0, now it divides by zero",
        "spins": "spins(77): was 77, now it never returns",
        "overruns": "overruns(4): was 0, now it overruns a buffer",
        "makes": "makes(4): result->y was 4, now 5",
        "names": 'names(2): was "two", now "too"',
        "finds": 'finds("xx"): was "xx", now "x"',
        "calls": "calls(back): call 1 was back(1), now back(2)",
        "releases": 'releases(""): p was not freed, now freed',
    }


def test_harmless_rewrites_never_differ(compared):
    functions = compared(
        HEADERS
        + """
        {{|||/* This moves the lines. */

        }}
        void log_at(const char *file, int line, int code);
        struct list { int *item; size_t count, capacity; };
        typedef struct { {{char tag; long size; int *at;|||int *at; long size; char tag; int added;}} } entry;
        void append(struct list *list, int value)
        {
            if (list->count == list->capacity) {
                size_t capacity = {{list->capacity + 1|||2 * list->capacity + 8}};
                int *item = realloc(list->item, capacity * sizeof *item);
                if (!item) return;
                list->item = item, list->capacity = capacity;
            }
            list->item[list->count++] = value;
        }
        entry *makes(long n) { entry *e = calloc(1, sizeof *e{{||| + 64}}); if (e) e->size = n, e->tag = 1; return e; }
        long *inside(entry *e) { return &e->size; }
        void logs(int code) { log_at(__FILE__, __LINE__, code); }
        void complains(int code) { fprintf(stderr, "%s:%d: %d", __FILE__, __LINE__, code); }
        void prints(void) { {{printf("a%s\\n", "b")|||putchar('a'), puts("b")}}; }
        char *joins(const char *a)
        {
            {{char *s = malloc(strlen(a) + 2);|||char *t = malloc(1), *s = t ? malloc(99 + strlen(a)) : 0; free(t);}}
            return s ? strcat(strcpy(s, a), "!") : 0;
        }
        void trims(char *s) { size_t n = strlen(s); if (n) memmove(s, s + 1, n){{|||, s[n] = 1}}; }
        int sums({{const int *a, size_t n|||size_t n, const int *a}}) { int s = 0; while (n--) s ^= a[n]; return s; }
        int visits(int (*{{f|||visit}})(int {{x|||value}})) { return {{f|||visit}}(3); }
        uintptr_t address(void) { static int cell{{|||[9]}}; return (uintptr_t)&cell; }
        static int memo, last = -1;
        int squares(unsigned char n) { {{return n * n;|||if (n != last) memo = n * n, last = n; return memo;}} }
        static int is_bad(int n) { return n {{<|||>=}} 0; }
        int checks(int n) { return {{|||!}}is_bad(n); }
        int slow(unsigned char n) { {{return 300 * n;|||int i = 0; while (i < 300 * n) i++; return i;}} }
        """
    )

    assert {name: each.summary for name, each in functions.items() if each.difference or each.mended} == {}
    untried = {name for name, each in functions.items() if each.verdict == "undecided" and each.inputs < 100}
    assert untried == {"prints", "is_bad"}  # one has no input, and the other's search has ended with a difference
    assert "none of its callers shows this: is_bad(0)" in functions["is_bad"].reason


def test_only_what_holds_for_every_input_is_proved(compared):
    functions = compared(
        HEADERS
        + """
        int first, second; static int limit = {{10|||11}}; volatile int port;
        struct pair { {{int a, b;|||int b, a;}} };
        struct span { int from, to; };
        static const int table[] = {1, 2, {{3|||4}}, 5};
        int same(int x) { return x; }
        void reorders(int x) { {{first = x; second = 1;|||second = 1; first = x;}} }
        void stores(int *p, int x) { {{if (x) *p = 1; else *p = 2;|||*p = x ? 1 : 2;}} }
        struct span spans(int x) { {{struct span s; s.to = x; s.from = 0; return s;|||return (struct span){0, x};}} }
        int asserts(int x) { assert(x > 0); return {{x / 2|||x >> 1}}; }
        int mends(int x) { return {{x + 1|||x == INT32_MAX ? x : x + 1}}; }
        int swaps({{int a, int b|||int b, int a}}) { return a / 2 - b / 2; }
        int renames(int {{a|||x}}, int {{b|||y}}) { return {{a / 2 - b / 2|||x / 2 - y / 2}}; }

        int is_over(int x) { return x > limit; }
        int picks(const struct pair *p) { return p->{{a|||b}}; }
        int looks_up(unsigned char i) { return table[i & 3]; }
        int overflows(int x) { return {{x|||x * 2 / 2}}; }
        int shifts(short x) { return {{x * 2|||x << 1}}; }
        int peeks(const char *s, int n) { {{return n ? s[0] : 0;|||char c = s[0]; return n ? c : 0;}} }
        void aliases(int *p, int *q) { {{*p = 1; *q = 2;|||*q = 2; *p = 1;}} }
        void pokes(void) { {{port = 1; |||}}port = 2; }
        int counts(unsigned n) { unsigned i = 0; while (i < n{{||| && i < 100000}}) i++; return i; }
        """
    )

    proved = [name for name, each in functions.items() if each.verdict == "equivalent"]
    assert proved == ["same", "reorders", "stores", "spans", "asserts", "mends", "swaps", "renames"]
    assert functions["same"].reason == "nothing that it depends on has changed"
    differing = [name for name, each in functions.items() if each.difference]
    assert differing[:7] == ["is_over", "picks", "looks_up", "overflows", "shifts", "peeks", "aliases"]


def test_an_input_grows_as_far_as_the_code_has_a_limit(compared):
    text = "#include <string.h>\nint fits(const char *s) { return strlen(s) {{< 2000|||+ 1 > 0}}; }"

    assert said(compared(text)) == {"fits": "fits('a' 2000 times): was 0, now 1"}


def test_a_fault_of_the_old_version_alone_is_mended(compared):
    (function,) = compared('int puts(); int f(int n) { puts(""); return {{100 / n|||n ? 100 / n : 0}}; }').values()

    assert (function.verdict, str(function.mended)) == ("undecided", "f(0): before, it divides by zero; now 0")


def test_ranges_and_preconditions_hold(compared, write):
    text = """int half(int x) { return {{x / 2|||x >> 1}}; }
    int puts(); int gap(int a, int b) { puts(""); return {{a < b ? 1 : a > b|||a < b}}; }"""
    write("new.c.ocelot", "[half]\nx = 0..100\n[gap]\nassume: a <= b\n")

    assert said(compared(text)) == {"half": "equivalent", "gap": "undecided"}
    assert {each.verdict for each in compared(text, remembered=False).values()} == {"differs"}


def test_a_changed_signature_is_matched_or_explained(compared):
    functions = compared(
        """
        int widens({{short|||long}} x) { return x {{>|||>=}} 5; }
        int grows(int x{{|||, int base}}) { return x; }
        int turns({{int|||const char *}} x) { return !x; }
        int {{goes|||comes}}(void) { return 0; }
        """
    )

    assert str(functions.pop("widens").difference) == "widens(5): was 0, now 1"
    assert {name: each.summary for name, each in functions.items()} == {
        "grows": "undecided: its parameters were (int x), and are now (int x, int base)",
        "turns": "undecided: its parameter int x is now const char *x",
        "comes": "undecided: it is new",
        "goes": "undecided: it has been removed",
    }


STACK = """
static int items[4], {{count|||top = -1}};
void stack_init(void) { {{count = 0|||top = -1}}; }
int stack_push(int value) { if ({{count == 4|||top == 3}}) return -1; items[{{count++|||++top}}] = value; return 0; }
int stack_pop(void) { return {{count ? items[--count] : -1|||top >= 0 ? items[top--] : -1}}; }
"""


def test_state_in_a_file_is_compared_through_sequences(compared):
    assert set(said(compared(STACK)).values()) == {"undecided"}
    found = said(compared(STACK.replace("top == 3", "top == 2")))
    assert re.fullmatch(r"stack_init\(\); (stack_push\(\d\); ){3}stack_push\(\d\): was 0, now -1", found["stack_push"])


def test_a_difference_belongs_to_the_first_call_that_shows_it(compared):
    text = """
    static int scale;
    void set_scale(unsigned char s) { scale = s{{||| + (s == 3)}}; }
    int apply(unsigned char x) { return x * scale; }
    int apart(int x) { return x; }
    """

    functions = compared(text)

    assert [each.verdict for each in functions.values()] == ["undecided", "differs", "equivalent"]
    assert functions["apply"].difference.call.startswith("set_scale(3); apply(")
    assert functions["apply"].difference.line == 3
    assert compared(text, "set_scale")["apply"].verdict == "differs"
    assert said(compared(text.replace("+ (s == 3)", "+ 0"))) == dict.fromkeys(functions, "equivalent")


def test_a_variable_that_is_only_lent_for_reading_is_no_shared_state(compared):
    text = """
    static struct limits { int most; } limits = {5};
    static int most_of(const struct limits *own) { return own->most; }
    int is_over(int x) { return x {{>|||>=}} most_of(&limits); }
    int most(void) { return limits.most; }
    """

    assert compared(text)["most"].verdict == "equivalent"
    assert compared(text.replace("own->most;", "((struct limits *)own)->most++;"))["most"].verdict != "equivalent"


def test_firmware_is_compared_by_its_registers(compared):
    functions = compared(
        """
        #define CTRL (*(volatile unsigned *)0x40001000)
        void enable(void) { CTRL {{|= 4|||= 4}}; }
        #define DATA (*(volatile unsigned *)0x40001004)
        void start(void) { {{CTRL |= 1|||unsigned old = CTRL; CTRL = old | 1}}; }
        unsigned gap(void) { {{unsigned a = CTRL, b = DATA|||unsigned b = DATA, a = CTRL}}; return a - b; }
        """
    )

    assert said(functions)["enable"] == (
        "enable() with read 1 = 0x1: call 1 was write(0x40001000, 4, 0x5), now write(0x40001000, 4, 0x4)"
    )
    assert functions["start"].verdict == functions["gap"].verdict == "undecided"
