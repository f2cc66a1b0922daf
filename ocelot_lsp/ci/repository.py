"""The folder from which a CI service reads the paths in a report."""

from pathlib import Path


def repository_root(project_root: Path) -> Path:
    """Return the top of the repository that holds a project, or the project's own root if none does.

    A repository that is the whole home folder is for the user's settings, and does not count.
    """
    folders = (folder for folder in (project_root, *project_root.parents) if folder != Path.home())
    return next((folder for folder in folders if (folder / ".git").exists() or (folder / ".hg").exists()), project_root)
