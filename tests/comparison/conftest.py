import re

import pytest

import ocelot_lsp

_CHOICE = re.compile(r"\{\{(.*?)\|\|\|(.*?)\}\}", re.DOTALL)


@pytest.fixture
def versions(write):
    """Writes old.c and new.c from one text, in which `{{OLD|||NEW}}` marks each edit. Returns the new file."""

    def versions(text):
        write("old.c", _CHOICE.sub(r"\1", text))
        return write("new.c", _CHOICE.sub(r"\2", text))

    return versions


@pytest.fixture
def compared(versions):
    def compared(text, *functions, **options):
        new = versions(text)
        comparison = ocelot_lsp.compare(new, functions, old=new.with_name("old.c"), **options)
        return {each.name: each for each in comparison.functions}

    return compared
