"""Files and processes that must not outlive a run, even one that is ended by `kill -9`.

A small shell watches a pipe from this process. If the pipe closes without a word, the shell cleans up.
"""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_JANITOR = """
groups=' '
while read -r word group; do
    case $word in
    started) groups="$groups$group " ;;
    ended) case $groups in *" $group "*) groups="${groups%% $group *} ${groups#* $group }" ;; esac ;;
    done) exit ;;
    esac
done
for group in $groups; do kill -9 "-$group"; done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
"""

_PREFIX = "ocelot-"
_lock = threading.Lock()
_pipes: set[int] = set()


def scratch_prefix() -> str:
    """Return how the path of every scratch folder starts."""
    return str(Path(tempfile.gettempdir(), _PREFIX))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with (folder := tempfile.TemporaryDirectory(prefix=_PREFIX)), removed_if_killed(Path(folder.name)):
        try:
            yield Path(folder.name)
        finally:
            folder.cleanup()


@contextmanager
def removed_if_killed(path: Path) -> Iterator[None]:
    """Have the path removed even if this process is killed.

    The process groups that are started meanwhile are ended first.
    """
    theirs, ours = os.pipe()
    try:
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "ocelot-janitor", path],
            stdin=theirs,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    with _lock:
        _pipes.add(ours)
    try:
        yield
    finally:
        with _lock:
            _pipes.remove(ours)
        with suppress(OSError):
            os.write(ours, b"done\n")
        os.close(ours)
        janitor.wait()


def note_group(group: int, *, running: bool) -> None:
    with _lock:
        for pipe in _pipes:
            with suppress(OSError):
                os.write(pipe, b"%b %d\n" % (b"started" if running else b"ended", group))
