"""A fault that a range would rule out names that range, and the range does rule it out."""

from ocelot_lsp import generate

SOURCE = """\
enum tier { TIER_BRONZE, TIER_GOLD, TIER_COUNT };
static const int rates[2] = {1, 2};
int per_guest(int mode, int guests) { return mode == 3 ? 100 / guests : 0; }
int rate(enum tier tier) { return rates[tier]; }
int area(int width, int height) { return width * height; }
int first(const int *items, int mode) { return !items && mode == 1 ? 0 : *items; }
int gap(short a, short b) { return 100 / (a - b); }
"""

RANGES = {
    "per_guest": ("guests=1..INT_MAX",),
    "rate": ("tier=TIER_BRONZE..TIER_GOLD",),
    "area": ("height=-10000..10000", "width=-10000..10000"),
    "first": ("items=nonnull",),
    "gap": (),  # only a precondition can keep the two apart
}


def test_the_ranges_of_a_fault_clear_it(write):
    source = write("faulty.c", SOURCE)
    offered = {each.name: (*each.findings, *each.cautions) for each in generate(source).functions}
    assert {name: tuple(sorted(fault.ranges)) for name, (fault,) in offered.items()} == RANGES

    write("faulty.c.ocelot", "".join(f"[{name}]\n" + "\n".join([*own, ""]) for name, own in RANGES.items()))
    assert [each.name for each in generate(source).functions if each.findings or each.cautions] == ["gap"]
