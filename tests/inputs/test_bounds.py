"""The right side of a range: its bounds have the values that C gives them, and nothing ambiguous is guessed."""

import pytest

from ocelot_lsp.inputs.ranges import constants_in
from ocelot_lsp.pipeline.input_description import Describer
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project

SOURCE = """\
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#define MASK (~0u)
#define MAX 256
#define ONE 1
#define LOW (-40)
#define LIMIT 100U
#define BIT(n) (1 << (n))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GONE 5
#undef GONE
enum { FIRST, LAST = 9 };
enum { TOP = 0x80000000u };
static const int depth = 12;
static const short table[6];
struct packet { char kind; int length; char data[24]; };

int f(int i, unsigned u, long l, uint64_t big, uint8_t byte, char c, double d, const struct packet *p)
{
    return i + u + l + big + byte + c + d + p->length + table[0];
}
"""
VALUES = {
    "u=0..MASK": (0, 2**32 - 1),
    "u=MASK >> 28..(uint8_t)-1": (15, 255),
    "u=(0u - 1)": (2**32 - 1,),
    "u=TOP": (2**31,),
    "u=BIT(0), BIT(31)": (1, 2**31),
    "i=BIT(31)": (-(2**31),),
    "i=-7 / 2..-7 % 4 + 5": (-3, 2),
    "i=0..LESSER(MAX, 99)": (0, 99),
    "i=sizeof(struct packet), offsetof(struct packet, data), COUNT(table)": (6, 8, 32),
    "i=0..sizeof p->data - 1": (0, 23),
    "i='\\0'..L'z'": (0, 122),
    "i=(int)2.9, depth, GONE, SOCK_STREAM, 010, 0b11": (1, 2, 3, 5, 8, 12),
    "i=INT_MIN + 1..INT_MAX - LAST": (1 - 2**31, 2**31 - 10),
    "i=-LIMIT..LIMIT": (-100, 100),
    "l=-(1 << 40)..4 * 1024 * 1024 * 1024": (-(2**40), 2**32),
    "l=-9223372036854775808..LONG_MAX - 1": (-(2**63), 2**63 - 2),
    "big=UINT64_C(1) << 63..(size_t)-1": (2**63, 2**64 - 1),
    "big=0..(1 << 64) - 1": (0, 2**64 - 1),
    "byte='\\x80'..'\\xff'": (128, 255),
    "c='\\xff'": (-1,),
    "d=1 / 2..1 / 2.0": (0.0, 0.5),
    "d=-INFINITY..0.25f": (float("-inf"), 0.25),
    "d=1e-3": (0.001,),
    "i=MAX-1": (255,),
    "i=256-1": (255,),
    "i=ONE-1": (0,),
    "i=LOW-1": (-41,),
    "i=-INT_MAX-1": (-(2**31),),
    "i=(100-1000)": (-900,),
    "i=1-10..10-1": (-9, 9),
}
MESSAGES = {
    "i=100-1000": "'100-1000' could be the range from 100 to 1000, or a subtraction that gives -900. "
    "Write i=100..1000 for the range, or i=(100-1000) for the one value.",
    "i=0 - 1": "from 0 to 1, or a subtraction that gives -1",
    "i=-10-10": "Write i=-10..10 for",
    "i=-10--5": "Write i=-10..-5 for",
    "i=0-MAX-1": "Write i=0..MAX-1 for",
    "i=FIRST-LAST": "from 0 to 9",
    "c='a'-'z'": "Write c='a'..'z' for",
    "u=0x10-0x1F": "from 16 to 31",
    "d=1e-3-0.5": "Write d=1e-3..0.5 for",
    "i=1-5,9": "A list holds only single values",
    "i=1,000": "Write i=1000 for one number.",
    "i=(1, 9)": "is not LOW..HIGH",
    "i=1 || 9": "is not LOW..HIGH",
    "i=0..2^8": "^ is C's exclusive or",
    "i=0..MASK": "int holds -2147483648..2147483647, and not 4294967295",
    "u=0..~0": "reversed: they are 0 and -1",
    "i=0..l": "depends on a parameter",
    "i=0..MAXX": "'MAXX' is not a number",
    "i=0..1 % 0": "is not a C constant",
    "i=0..f": "is not a C constant",
    'i=0.."9"': "is not a C constant",
    "i=0..(MAX": "is not a C constant",
    "d=0..0.0 / 0.0": "is not a C constant",
}


@pytest.fixture(scope="module")
def describer(tmp_path_factory):
    (source := tmp_path_factory.mktemp("bounds") / "a.c").write_text(SOURCE)
    describer = Describer(open_project(source, Flags(), trusted=False), SOURCE.encode(), {"f": ()}, None)
    parameters = describer.unit.signatures["f"].parameters
    describer.constants.prepare((each, parameters) for text in (*VALUES, *MESSAGES) for each in constants_in(text))
    return describer


@pytest.mark.parametrize("text", VALUES)
def test_a_bound_has_its_value_in_c(describer, text):
    plan, faults = describer.plan("f", [text])

    assert faults == {}
    slot = next(slot for slot in plan.layout.slots if slot.path == text.partition("=")[0])
    assert (slot.options if slot.closed else (slot.low, slot.high)) == VALUES[text]


@pytest.mark.parametrize("text", MESSAGES)
def test_what_is_ambiguous_or_no_constant_gets_a_message(describer, text):
    fault = describer.describe("f", [text]).range_faults[text]

    assert MESSAGES[text] in fault.why and not fault.is_stale
