"""A bundle on a worker: its files under a scratch folder, at the paths that they have at home."""

import os
import weakref
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.batch.cluster.bundle import Bundle
from ocelot_lsp.batch.cluster.machine import installed, portable
from ocelot_lsp.batch.helper import Helpers, T, Task
from ocelot_lsp.project.database import Command
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import is_of_the_machine
from ocelot_lsp.project.toolchain import Compiler


def for_travel(task: Task[T]) -> Task[T]:
    """It no longer depends on this machine's response files or PATH."""
    return replace(task, request=_moved(task.request, str, portable))


class Mirror:
    """It goes when Dask lets go of it, as when the client does. Its helpers go with it."""

    def __init__(self, bundle: Bundle) -> None:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        self._top = stack.enter_context(scratch_folder()).resolve() / "mirror"
        self._helpers = stack.enter_context(closing(Helpers()))
        for path, data in bundle.files().items():
            if not Path(os.path.normpath(place := self._here(path))).is_relative_to(self._top):
                raise OcelotError(f"{path} leads above the root folder. Name it without its '..'.")
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(data)

    def _here(self, path: str | Path) -> Path:
        return Path(f"{self._top}{path}")

    def do(self, task: Task[T]) -> T | OcelotError:
        root, top = task.request.project.root, str(self._top)

        def moved(path: str) -> str:  # it ends up in a cycle, so it must not hold the mirror
            return top + path if path.startswith("/") and not is_of_the_machine(path, root) else path

        request = _moved(task.request, moved, installed)
        result: T | OcelotError = _at_home(self._helpers.do(replace(task, request=request), Observer()), top)
        return result


def _moved(value: Any, path: Callable[[str], str], compiler: Callable[[Compiler], Compiler]) -> Any:
    def move(part: Any) -> Any:
        match part:
            case Path():
                return Path(path(str(part)))
            case Flags():
                return part.with_paths(path)
            case Compiler():
                return compiler(part)
            case Command():
                line = (part.compiler or "cc", *part.flags.words(path))
                return Command(move(part.file), move(part.folder), line, move(part.origin))
        return _rebuilt(part, move)

    return move(value)


def _at_home(value: Any, top: str) -> Any:
    match value:
        case str():
            return value.replace(top, "")
        case Path():
            return Path(_at_home(str(value), top))
        case OcelotError():
            value.args = _at_home(value.args, top)
            return value
    return _rebuilt(value, lambda part: _at_home(part, top))


def _rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: change(getattr(value, field.name)) for field in fields(value)})
    return tuple(map(change, value)) if type(value) is tuple else value
