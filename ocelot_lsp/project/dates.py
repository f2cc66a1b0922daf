"""The date that Ocelot's own builds see in `__DATE__`, `__TIME__` and `__TIMESTAMP__`.

It is fixed, so that the same seed gives the same tests on any day.
"""

from typing import NamedTuple


class BuildDate(NamedTuple):
    """The string literals that the three macros expand to."""

    date: str
    time: str
    timestamp: str


DATE_MACROS = ("__DATE__", "__TIME__", "__TIMESTAMP__")
FIXED_DATE = BuildDate('"Sep 23 2021"', '"14:37:52"', '"Thu Sep 23 14:37:52 2021"')
OTHER_DATE = BuildDate('"Jul  4 1998"', '"09:02:16"', '"Sat Jul  4 09:02:16 1998"')  # it differs in every part
# A compiler warns when these macros are redefined, so the flags need `-w`.
FIXED_DATE_FLAGS = tuple(f"-D{name}={value}" for name, value in zip(DATE_MACROS, FIXED_DATE, strict=True))
