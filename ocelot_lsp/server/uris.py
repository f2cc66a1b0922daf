"""Between the editor's URIs and paths. The engine resolves symbolic links, and editors keep them."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit


def path_of(uri: str) -> Path | None:
    """Return the path as the editor spells it. None if the URI names no local file."""
    try:
        parts = urlsplit(uri)
        path = os.fsdecode(unquote_to_bytes(parts.path))
    except ValueError:
        return None
    is_local = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return Path(path) if is_local and path.startswith("/") and "\0" not in path else None


def real(path: Path) -> Path:
    """Resolve a path as `Path.resolve` does, but take a loop of links for no error."""
    return Path(os.path.realpath(path))


def uri_beside(path: Path, neighbour: Path) -> str:
    """Return the URI of `path`, through the same symbolic links by which the editor reached `neighbour`."""
    folder = next(folder for folder in neighbour.parents if path.is_relative_to(real(folder)))
    return (folder / path.relative_to(real(folder))).as_uri()
