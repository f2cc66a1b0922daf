from array import array
from types import SimpleNamespace

from ocelot_lsp.frontend.ctype import INT
from ocelot_lsp.inputs.slots import Aim, Choice, Domain, Input, Layout, Region, Role, Slot
from ocelot_lsp.suite.shorten import _moved


def test_moving_an_element_stops_where_a_full_layout_has_left_out_a_pointer():
    def number(path):
        return Slot(path, 0, Domain.SIGNED, 0, 9)

    pointer = Slot("a[0].next", 0, Domain.UNSIGNED, 0, 1, Role.POINTER)
    pointer.choices = Choice(Aim.REGION, 1), Choice(Aim.NULL)
    slots = number("a[0].key"), pointer, number("a[0].size"), number("a[1].key"), number("a[1].size")
    regions = Region("a", "a", INT), Region("a[0].next", "next", INT)
    best = Input(Layout(slots, regions, {}, 1, (), ()), array("Q", [1, 1, 2, 7, 0]))
    assert _moved(SimpleNamespace(best=best, slots=slots, regions=regions), range(3), range(3, 5)) == {0: 7}
