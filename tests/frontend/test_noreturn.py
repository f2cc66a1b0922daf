"""A function does not return only if its declaration says so."""

import pytest

from ocelot_lsp.frontend.noreturn import says_noreturn


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        (b"_Noreturn void die(void)", True),
        (b"void die(void) __attribute__ ((__noreturn__))", True),
        (b"__attribute__((format(printf, 1, 2), noreturn)) void die(const char *, ...)", True),
        (b"[[gnu::noreturn]] void die(void)", True),
        (b"int autoreturn(int key)", False),
        (b"__attribute__((cold)) int leave(int noreturn)", False),
    ],
)
def test_only_the_keyword_or_the_attribute_counts(declaration, expected):
    assert says_noreturn(declaration) == expected
