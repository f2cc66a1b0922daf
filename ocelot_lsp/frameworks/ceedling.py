"""Ceedling, the build tool that finds a project's Unity tests and writes a `main` for each."""

from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import read_text

_DEFAULT_FOLDER = "test"


def test_folder_of(root: Path) -> Path | None:
    """Return the first folder in which Ceedling looks for tests, or None if this is no project of Ceedling's."""
    path = root / "project.yml"
    text = read_text(path) if path.is_file() else ""
    if ":project:" not in text and ":paths:" not in text:
        return None
    import yaml  # slow to import, and few projects need it

    try:
        patterns = (yaml.safe_load(text).get(":paths") or {}).get(":test") or []
    except (yaml.YAMLError, AttributeError) as error:
        raise UsageError(f"{path} is not valid: {' '.join(str(error).split())}. Fix that line.") from None
    for pattern in [patterns] if isinstance(patterns, str) else map(str, patterns):
        if not pattern.startswith("-:"):
            return root / pattern.removeprefix("+:").partition("*")[0]
    return root / _DEFAULT_FOLDER
