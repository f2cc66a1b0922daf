"""Tells an `assert` that states a precondition from one that states a property of the code."""

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.scope import FunctionScope


def is_precondition(scope: FunctionScope, line: int) -> bool:
    """Say whether the assertion on this line is another function's, or speaks only of inputs that have not changed."""
    function, line_of = scope.function, scope.unit.preprocessed.line_of
    nodes = list(function.body.walk())
    if not line_of(function.body.start) <= line <= line_of(function.body.end):
        return True
    given = {parameter.offset for parameter in function.signature.parameters}
    here = [node for goal in function.goals[1:] if goal.line == line for node in goal.subject.walk()]
    if any(_compares_computed(node, scope.unit) for node in here):
        return False
    mentioned = {node.value for node in here if node.kind is Is.LOCAL}
    changed = (node.children[0] for node in nodes if changes_value(node) and line_of(node.start) < line)
    return not any(node.kind is not Is.LOCAL or node.value in mentioned for node in changed) and all(
        offset in given or _is_copy(offset, nodes) for offset in mentioned
    )


def changes_value(node: Node) -> bool:
    return node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name[-2:] in ("++", "--"))


def _compares_computed(node: Node, unit: Unit) -> bool:
    """Say whether a node compares a computed value, as `decode(encode(v)) == v` does.

    Asking an object for its size, or comparing a predicate's answer, does not count.
    """
    is_memory_comparison = node.callee.removeprefix("__builtin_") in ("memcmp", "strcmp", "strncmp")
    if not (node.is_comparison or is_memory_comparison):
        return False
    calls = [each for each in node.walk() if _is_of_project(each.callee, unit)]
    if len(calls) > 1:
        return not all(map(_asks_object, calls))
    return any(not _asks_object(each) and not _is_predicate(each, unit) for each in calls)


def _is_of_project(name: str, unit: Unit) -> bool:
    if name in unit.externals:
        return not unit.externals[name].system
    return name in unit.definitions and not name.startswith("__")


def _asks_object(call: Node) -> bool:
    arguments = [each.bare for each in call.children[1:]]
    is_plain = not any(part.kind is Is.CALL for each in arguments for part in each.walk())
    is_about_object = any(each.type.is_address and each.type.inner.kind is Kind.RECORD for each in arguments)
    return is_plain and (is_about_object or not arguments)


def _is_predicate(call: Node, unit: Unit) -> bool:
    if call.type.key == "_Bool":
        return True
    if call.callee not in unit.functions:
        return False
    returns = (node for node in unit.functions[call.callee].body.walk() if node.kind is Is.RETURN and node.children)
    return all(
        value.is_comparison or value.name in ("&&", "||", "!") or (value.kind is Is.CONSTANT and value.value in (0, 1))
        for value in (node.children[0].bare for node in returns)
    )


def _is_copy(offset: object, nodes: list[Node]) -> bool:
    """Say whether a local starts as an input, with nothing computed."""
    values = [node.children for node in nodes if node.kind is Is.DECLARE and node.value == offset]
    return all(own and own[0].bare.kind in (Is.LOCAL, Is.MEMBER, Is.GLOBAL) for own in values)
