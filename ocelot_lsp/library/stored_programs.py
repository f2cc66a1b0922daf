"""Keeps a search's programs in the cache, so that the next run goes on from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ocelot_lsp.base.cache import digest, fetch_object, store_object
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.model.api import Api, Operation
from ocelot_lsp.library.program import Program
from ocelot_lsp.request.library_request import LibraryRequest


@dataclass(frozen=True)
class Stored:
    programs: Sequence[Program] = ()
    suspects: Sequence[Program] = ()  # without them, a later run would take the findings for mended
    rounds: int = 0  # that have been searched, so that the next ones get other seeds
    is_settled: bool = False  # a search of this very code, with these options, has run to its end


def _signature(operation: Operation) -> str:
    """Return what has to stay the same for a stored call to be legal."""
    slots = (*operation.parameters, operation.result)
    parts = [
        (
            each.role,
            each.type.identity,
            each.object_type,
            each.buffer,
            each.limits,
            each.is_string,
            each.nullable,
            each.is_closed and each.choices,
            each.functions,
        )
        for each in slots
    ]
    return digest(operation.name, repr(parts), str(operation.is_searched))


def _key(request: LibraryRequest) -> list[str]:
    return ["library programs", *map(str, request.headers)]


def _situation(request: LibraryRequest, code: LibraryCode) -> str:
    options = repr((request.seed, request.functions, request.project.settings.api))
    return digest(options, *request.samples, *(source.probed for source in code.sources))


def load(request: LibraryRequest, code: LibraryCode, api: Api) -> Stored:
    """Return the stored programs whose functions are still the same."""
    kept = fetch_object(_key(request)) if request.reuse else None
    if not kept:
        return Stored()
    signatures, situation, stored = kept
    index = {_signature(operation): at for at, operation in enumerate(api.operations)}

    def still_legal(programs: Sequence[Program]) -> list[Program]:
        return [
            tuple(step._replace(operation=index[signatures[step.operation]]) for step in program)
            for program in programs
            if all(signatures[step.operation] in index for step in program)
        ]

    is_settled = stored.is_settled and situation == _situation(request, code)
    return Stored(still_legal(stored.programs), still_legal(stored.suspects), stored.rounds, is_settled)


def save(request: LibraryRequest, code: LibraryCode, api: Api, stored: Stored) -> None:
    store_object(_key(request), ([_signature(each) for each in api.operations], _situation(request, code), stored))
