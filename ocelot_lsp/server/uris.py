"""Between the editor's URIs and paths. The engine resolves symbolic links, and editors keep them."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit

LOCAL_ROOT = "file://"

# An editor on Windows names a file in WSL by a share. Java writes the share's host behind two or three more slashes.
_WSL_ROOT = re.compile(r"file:(?://|/{4,5})wsl(?:\.localhost|\$|%24)/(?P<distribution>[^/]+)(?=/)", re.IGNORECASE)


def root_of(uri: str) -> str:
    """Return the part of a URI that stands for this machine's root folder, as the editor spells it."""
    share = _WSL_ROOT.match(uri)
    if not share:
        return LOCAL_ROOT
    named = unquote(share["distribution"])
    is_this_one = os.environ.get("WSL_DISTRO_NAME", named).lower() == named.lower()
    return share[0] if is_this_one else LOCAL_ROOT


def path_of(uri: str) -> Path | None:
    """Return the path as the editor spells it. None if the URI names no file of this machine."""
    if (root := root_of(uri)) != LOCAL_ROOT:
        uri = LOCAL_ROOT + uri.removeprefix(root)
    elif _WSL_ROOT.match(uri):
        return None  # the same path in this distribution is another file
    try:
        parts = urlsplit(uri)
        path = os.fsdecode(unquote_to_bytes(parts.path))
    except ValueError:
        return None
    is_local = parts.scheme == "file" and parts.netloc in ("", "localhost") and not re.match(r"/[A-Za-z]:/", path)
    return Path(path) if is_local and path.startswith("/") and "\0" not in path else None


def why_unreachable(uri: str) -> str:
    """Explain a `file:` URI that names no file of this machine."""
    return (
        f"Ocelot cannot reach {unquote(uri)}. The file has to be on the machine, or in the WSL distribution,"
        " where the server runs."
    )


def real(path: Path) -> Path:
    """Resolve a path as `Path.resolve` does, but take a loop of links for no error."""
    return Path(os.path.realpath(path))


def path_beside(path: Path, neighbour: Path) -> Path:
    """Spell `path` through the same symbolic links by which the editor reached `neighbour`."""
    folder = next(folder for folder in neighbour.parents if path.is_relative_to(real(folder)))
    return folder / path.relative_to(real(folder))
