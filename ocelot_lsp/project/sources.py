"""What kind of C file a text is, by a glance at it."""

import re

INLINE_GUARD = "OCELOT_TEST_"  # how the macro starts that switches a source's inline tests on

_MAIN = re.compile(rb"main(?<!\wmain)\s*\([^;{]*\)(\s*\w[^;{}()]*;){0,3}[^;{]*\{")
_CHECK = re.compile(rb'#[ \t]*include[ \t]*[<"]check\.h[">]')


def has_main(text: bytes) -> bool:
    return bool(_MAIN.search(text))


def is_check_file(text: bytes) -> bool:
    """A source that has its tests inside it, under an `#ifdef`, is none."""
    if not (found := b"check.h" in text and _CHECK.search(text)):
        return False
    above = text[: found.start()]
    return len(re.findall(rb"(?m)^[ \t]*#[ \t]*if", above)) == len(re.findall(rb"(?m)^[ \t]*#[ \t]*endif", above))
