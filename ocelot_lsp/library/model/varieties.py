"""One type often has varieties, such as the arrays and the strings of a document. Only names tell them apart."""

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.model.api import Api, Operation, Parameter, Role

_LEAST_VARIETIES = 3


def usual_maker(api: Api, operation: Operation, parameter: Parameter) -> int | None:
    """Return the maker with no parameters that is named like the parameter, as `new_array` is for `array`."""
    if parameter.role is not Role.OBJECT:
        return None
    makers = [
        (at, words_in(each.name)[-1])
        for at, each in enumerate(api.operations)
        if each.result.object_type == parameter.object_type
        and not each.parameters
        and each.is_searched
        and words_in(each.name)
    ]
    is_first = operation.with_role(Role.OBJECT)[0] == operation.parameters.index(parameter)
    for words in words_in(parameter.name), words_in(operation.name) if is_first else []:
        if found := [at for at, word in makers if word in words]:
            return found[0]
    return None


def variety_test(api: Api, operation: Operation, slot: int) -> int | None:
    """Return the function that has to accept an object which a call has changed, as `is_array` for `add_to_array`."""
    parameter = operation.parameters[slot]
    is_changed = parameter.type.kind is Kind.POINTER and not (parameter.element.const or parameter.releases)
    if operation.with_role(Role.OBJECT)[:1] != [slot] or not is_changed:
        return None
    kind = parameter.object_type
    made = {word for each in api.operations if each.result.object_type == kind for word in words_in(each.name)[-1:]}
    tests = {
        words[-1]: at
        for at, each in enumerate(api.operations)
        if (words := words_in(each.name))[-2:-1] == ["is"] and words[-1] in made
        if each.only_reads and [(one.role, one.object_type) for one in each.parameters] == [(Role.OBJECT, kind)]
    }
    named = [word for word in words_in(operation.name) if word in tests]
    if len(tests) < _LEAST_VARIETIES or operation.only_reads:
        return None
    if parameter.name in named:
        return tests[parameter.name]
    return tests[named[0]] if len(named) == 1 and "set" in words_in(operation.name) else None
