"""A C snippet in, its functions and signatures out."""

import pytest

from ocelot_lsp import OcelotError, list_functions


@pytest.fixture
def signatures(write):
    return lambda text: [function.signature for function in list_functions(write("file.c", text))]


@pytest.mark.parametrize(
    "head",
    [
        "static inline bool ready(const size_t count, char *restrict out)",
        "int old(a, b) int a; char *b;",
        "void (*pick(int which))(void)",
        "API(int) exported(int values[MOST], int (*compare)(const void *, const void *), ...)",
    ],
)
def test_a_signature_is_given_as_written(signatures, head):
    prelude = "#include <stdbool.h>\n#include <stddef.h>\n#define API(type) type\n#define MOST 8\n"

    assert signatures(f"{prelude}{head} {{ return 0; }}") == [head]


def test_lines_and_parameters(write):
    text = "int declared(void);\n\nstatic long /* why */\nsum(const int a[],\n    int n)\n{\n    return n;\n}\n"
    [function] = list_functions(write("file.c", text))

    assert function.signature == "static long sum(const int a[], int n)"
    assert (function.first_line, function.line, function.last_line) == (3, 4, 8)
    assert [(p.name, p.type) for p in function.parameters] == [("a", "const int[]"), ("n", "int")]


def test_macro_defined_functions_are_listed_and_those_of_headers_are_not(write, signatures):
    write("other.h", "static inline int theirs(void) { return 0; }\n")
    text = '#include "other.h"\n#define GET(t) t get_##t(t *p) { return *p; }\nGET(int) GET(char)\n'

    assert signatures(text) == ["int get_int(int *p)", "char get_char(char *p)"]


def test_a_missing_header_does_not_hide_the_functions(write, signatures):
    write("present.h", '#include "also_absent.h"\n')
    text = '#include "absent.h"\n#include "present.h"\n'
    text += "widget_t *make(widget_t *w, int n) { return w; }\nint two(void) { return 2; }\n"

    assert signatures(text) == ["widget_t *make(widget_t *w, int n)", "int two(void)"]


@pytest.mark.parametrize(
    "unfinished", ["    if (x > \n}", "    if (x) {\n}", "    return g(x,", "    x = ;\n}", '    "open\n}']
)
def test_a_half_typed_function_does_not_hide_the_next(signatures, unfinished):
    text = f"int first(int x)\n{{\n{unfinished}\n\nint second(void)\n{{\n    return 2;\n}}\n"

    assert signatures(text) == ["int first(int x)", "int second(void)"]


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf/* caf\xc3\xa9 */\nint f(int x) { return x; }\n",
        b"/* caf\xe9 */\r\nint f(int x) { return x; }\r\n",
        b"\x0c\nint\tf(int x) { return x; }",
    ],
)
def test_encodings_and_line_endings(write, text):
    assert [(f.signature, f.line) for f in list_functions(write("file.c", text))] == [("int f(int x)", 2)]


def test_nesting_that_would_crash_libclang_is_an_error_and_no_crash(write):
    with pytest.raises(OcelotError, match="a statement has over 16,384 tokens"):
        list_functions(write("file.c", f"int f(int x) {{ return {'!' * 2_000_000}x; }}"))
