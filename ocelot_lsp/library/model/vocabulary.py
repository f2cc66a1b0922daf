"""The words that C programmers use in names. They are the last evidence, where code and runs say nothing."""

import re

from ocelot_lsp.frontend.tokens import words_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LENGTH = _words("len length size sz count cnt n nb num nitems nmemb bytes nbytes cap capacity max avail l")
INITIALISES = _words("init initialize initialise setup")
MAKES = INITIALISES | _words("new create open alloc make start begin copy clone dup duplicate")
RELEASES = ("free", "destroy", "delete", "close", "end", "release", "deinit", "cleanup", "dispose", "unref", "decref")
STARTS = _words("start begin")
ENDS = _words("end limit")
VIEWS = _words("reference view")
CONTEXT = _words("data user userdata ud ctx context opaque arg args priv cookie closure desc param")
HANDLE = _words("handle fd descriptor")
PROBLEMS = _words("error problem message msg errmsg")
SUCCESS = _words("ok success okay noerror")
ASKS = _words("is has can contains compare equal equals empty exists eof valid")
READS = ASKS | _words("get to print dump count size length len num peek error tell type top status query")
FINISHES = _words("fini finish final finalize finalise flush")
PRINTS = _words("print dump serialize stringify tostring format dumps")
COMPARES = _words("compare cmp equal equals eq")
# What these return may change in any release of the library, with no change in what it does.
TUNED = _words("version capacity reserved allocated buckets memory hash")
UNORDERED = _words("hash map dict set")
ITERATES = _words("iter iterator iterate next first")
CALLBACK_NOISE = _words("handler callback cb func function fn fcn fun proc ptr t f hook")


def says(name: str, words: frozenset[str] | tuple[str, ...]) -> bool:
    return not set(words).isdisjoint(words_in(name))


def is_length_name(name: str) -> bool:
    return says(name, LENGTH) or bool(re.search(r"(len|size|count|length)\d*$", name.lower()))


def starts_a_word(name: str, words: frozenset[str]) -> bool:
    """Say whether the name has one of the words, which may be a short one that starts another, as in "list_isempty"."""
    is_run_together = name.partition("_")[2].islower() and name.count("_") == 1
    starts = tuple(words & _words("is get to has init"))
    return says(name, words) or (is_run_together and name.partition("_")[2].startswith(starts))
