"""The options that a block's tests rely on. They shape the whole file, so the block records them for later runs."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.output.markers import PRELUDE, MarkedBlock, split_blocks

_LINE = re.compile(r"^[ \t]*/\* ocelot:with\s(.*?)\s\*/[ \t]*\r?\n?", re.MULTILINE | re.DOTALL)
_FOLD = re.compile(r"\s*\n\s*(?:\*\s+)?")  # where a formatter has broken the comment


@dataclass(frozen=True)
class BlockOptions:
    stub: tuple[str, ...] = ()
    link: tuple[str, ...] = ()  # relative to the test file
    allow: tuple[str, ...] = ()
    api: tuple[str, ...] = ()  # in the prelude of a suite for an API: its headers, relative to the test file

    @property
    def line(self) -> str:
        """Nothing, if there are none."""
        given = {key: values for key, values in asdict(self).items() if values}
        text = json.dumps(given).replace("*", r"\u002a").replace("??", r"?\u003f")
        return f"/* ocelot:with {text} */\n" if given else ""


def block_options_of(block: MarkedBlock) -> BlockOptions:
    found = _LINE.search(block.body)
    try:
        table = json.loads(_FOLD.sub(" ", found[1]).lstrip(" *")) if found else {}
        if all(
            isinstance(values, list) and all(isinstance(value, str) for value in values) for values in table.values()
        ):
            return BlockOptions(**{key: tuple(values) for key, values in table.items()})
    except (ValueError, TypeError, AttributeError):
        pass
    raise OcelotError(f"The ocelot:with line in the tests of {block.function} is damaged. Restore it, or remove it.")


def api_headers_of(path: Path, text: str) -> tuple[Path, ...]:
    """Return the headers whose API a file tests, or none if it is another kind of file."""
    return tuple((path.resolve().parent / name).resolve() for name in _options_of_api(path, text).api)


def library_sources_of(path: Path, text: str) -> tuple[Path, ...]:
    """Return the sources that a file of tests for an API is built with, or none if it is another kind of file."""
    return tuple((path.resolve().parent / name).resolve() for name in _options_of_api(path, text).link)


def _options_of_api(path: Path, text: str) -> BlockOptions:
    prelude = split_blocks(text, path).find(PRELUDE) if '"api":' in text and "ocelot:with" in text else None
    return block_options_of(prelude) if prelude else BlockOptions()


def with_block_options(block: MarkedBlock, wanted: BlockOptions, newline: str) -> MarkedBlock:
    """Add `wanted` to what the block records."""
    old = block_options_of(block)
    both = BlockOptions(
        **{key: tuple(dict.fromkeys([*values, *getattr(wanted, key)])) for key, values in asdict(old).items()}
    )
    if both == old:
        return block
    return block.with_body(both.line.replace("\n", newline) + _LINE.sub("", block.body, count=1))
