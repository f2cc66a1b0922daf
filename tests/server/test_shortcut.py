"""Following an edit without a parse gives what a parse would, or declines."""

import pytest

import ocelot_lsp
from ocelot_lsp.server.shortcut import moved_functions

TEXT = """\
int one(int a,
        int b)
{
    a++;
    return a;
}

int two(void) {
    return 2;
}
"""


@pytest.mark.parametrize(
    ("old", "new", "is_followed"),
    [
        ("    a++;\n", "    a++;\n\n    b = (a +\n", True),
        ("    a++;\n", "", True),
        ("return 2", "return 3", True),
        ("int b", "long b", False),
        ("    a++;", "    a++; } int three(int a) {", False),
        ("    a++;", "    /* a++;", False),
        ("    a++;", "  #define two four", False),
        ("    return a;", "    // \\", False),
        ("}\n\n", "}\n\n    int x;\n", False),
    ],
)
def test_an_edit(write, old, new, is_followed):
    edited = TEXT.replace(old, new)
    moved = moved_functions(ocelot_lsp.list_functions(write("a.c", TEXT)), TEXT, edited)
    assert moved == (tuple(ocelot_lsp.list_functions(write("a.c", edited))) if is_followed else None)
