"""Tells the runtime about the library's code: its goals, and the words that go with each function."""

from collections import defaultdict

from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.execution.wire import Writer, signed


def code_of(code: LibraryCode, operation_count: int, mutant_count: int) -> Writer:
    functions = {name: at for at, name in enumerate(dict.fromkeys(code.functions_of_goals))}
    writer = Writer(mutant_count, len(code.goals) + 2 * operation_count)
    for at, (goal, function) in enumerate(zip(code.goals, code.functions_of_goals, strict=True)):
        writer.add(at - goal.position, goal.outcomes, functions[function], signed(goal.constant))
    for at in range(len(code.goals), len(code.goals) + 2 * operation_count):
        writer.add(at, 1, len(functions), 0)

    words: list[tuple[bytes, int, int]] = []
    numbers: dict[str, list[int]] = {}

    def add_group(owners: dict[str, list[bytes]]) -> None:
        first, count = len(words), sum(map(len, owners.values()))
        for owner, listed in owners.items():
            numbers[owner] = list(range(len(words), len(words) + len(listed)))
            words.extend((word, first, count) for word in listed)

    for source in code.sources:
        add_group({name: listed for name, listed in source.words.tables.items() if len(listed) == 1})  # keywords
        for name, listed in source.words.tables.items():
            if len(listed) > 1:
                add_group({name: listed})
    qualified = _qualified_titles(code)
    for name, listed in qualified.items():
        add_group({f"titles of {name}": listed})
    in_tables = {word: at for at, (word, _, _) in enumerate(words)}
    writer.add(len(words))
    for source in code.sources:
        for name, listed in source.words.in_code.items():
            add_group({name: listed})
    writer.add(len(words))
    for word, first, count in words:
        writer.add_bytes(word).add(first, count)

    tables = {name for source in code.sources for name in source.words.tables}
    callers = defaultdict(list)
    for name, at in functions.items():
        for callee in code.flows.calls[name]:
            callers[callee].append(at)
    writer.add(len(functions) + 1)
    for name in functions:
        titles = [in_tables[word] for source in code.sources for word in source.words.titles.get(name, ())]
        mentioned = [at for table in sorted(tables & code.flows.calls[name]) for at in numbers.get(table, ())]
        titles += numbers.get(f"titles of {name}", [])
        writer.add_list([*titles, *numbers.get(name, ()), *mentioned]).add_list(callers[name])
    return writer.add_list(()).add_list(())


def _qualified_titles(code: LibraryCode) -> dict[str, list[bytes]]:
    """Return names such as "group.command" for each function in a table that another listed function uses."""
    titles = {
        name: own for source in code.sources for name, own in source.words.titles.items() if name in code.flows.calls
    }
    tables = {name for source in code.sources for name in source.words.tables}
    qualified: dict[str, list[bytes]] = {}
    for group, outer in titles.items():
        members = (
            member
            for table in sorted(tables & code.flows.calls[group])
            for member in sorted(code.flows.calls.get(table, ()))
        )
        for member in members:
            if inner := titles.get(member):
                qualified.setdefault(member, []).extend(
                    b"%b.%b" % (first, second) for first in outer for second in inner
                )
    return qualified
