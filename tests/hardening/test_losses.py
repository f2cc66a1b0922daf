"""No byte of the user's is lost, and nothing is left behind, whatever happens to a run."""

import errno
import os
import random
import resource
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from ocelot_lsp import OcelotError, generate
from ocelot_lsp.base import cache

from support import OCELOT, ocelot, passing_tests, snapshot, until

SOURCE = "".join(f"int over{n}(int x) {{ return x > {n} ? {n} : 0; }}\n" for n in range(3))
MINE = "/* My own words. */\n"

# It dies by kill -9 as it is about to do the step of that name for a file of the project.
DYING = """
import os, sys
from ocelot_lsp.__main__ import main
step, project = sys.argv.pop(1), os.getcwd()
def die(event, arguments):
    if event == step and project in str(arguments[0]):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
main()
"""
# It stops at the link with Check, and says so.
HOLDING_CC = '#!/bin/sh\ncase "$*" in *-lcheck*) touch "$TMPDIR/held"; sleep 600 ;; esac\nexec cc "$@"\n'


@pytest.fixture
def root(write, tmp_path):
    """A project whose test file has words of the user's in it."""
    suite = generate(write("project/over.c", SOURCE), ["over0"]).test_file
    suite.write_text(suite.read_text() + MINE)
    (tmp_path / "scratch").mkdir()
    return tmp_path / "project"


def processes_under(scratch):
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [file] * (os.fsencode(scratch) in file.read_bytes() + file.with_name("cmdline").read_bytes())
    return found


def assert_nothing_is_left(scratch):
    until(lambda: not (any(scratch.iterdir()) or processes_under(scratch)), lambda: processes_under(scratch))


@pytest.mark.parametrize("step", ["shutil.copymode", "os.rename"])
def test_a_kill_while_the_file_is_being_written_leaves_the_old_one(root, step):
    before, scratch = snapshot(root), root.with_name("scratch")
    command = [sys.executable, "-c", DYING, step, "generate", "over.c"]

    assert subprocess.run(command, cwd=root, env=os.environ | {"TMPDIR": str(scratch)}).returncode == -9
    until(lambda: not any(root.rglob(".ocelot-*")))  # it may vanish while a snapshot reads it
    assert snapshot(root) == before
    assert_nothing_is_left(scratch)


@pytest.mark.parametrize("number", [2, 9, 15])
def test_no_process_or_folder_outlives_a_project_s_run_that_gets_a_signal(root, write, number):
    write("project/other.c", SOURCE)
    (compiler := write("holding-cc", HOLDING_CC)).chmod(0o755)
    before, scratch = snapshot(root), root.with_name("scratch")
    env = os.environ | {"TMPDIR": str(scratch), "CC": str(compiler)}
    with subprocess.Popen([*OCELOT, "generate", "."], cwd=root, env=env, stderr=subprocess.PIPE) as run:
        until(lambda: any("held" in files for _, _, files in os.walk(scratch)))
        run.send_signal(number)
        assert b"Traceback" not in run.communicate()[1]

    assert_nothing_is_left(scratch)
    assert snapshot(root) == before


def test_a_disk_that_is_full_when_the_tests_are_written(root, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = snapshot(root)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OcelotError, match=r"Cannot write .*test_over.c: No space left on device"):
        generate(root / "over.c")
    assert snapshot(root) == before


def test_no_room_for_scratch_files(root):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = snapshot(root)
    ran = subprocess.run([*OCELOT, "generate", "over.c"], cwd=root, preexec_fn=limit, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr.count("\n"), snapshot(root)) == (1, 1, before)
    assert "File too large" in ran.stderr or "File size limit" in ran.stderr


@pytest.mark.parametrize("locked", ["tests", "tests/test_over.c"])
def test_a_read_only_folder_or_file(root, locked):
    before = snapshot(root)
    (root / locked).chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
    ran = subprocess.run([*as_a_user, *OCELOT, "generate", "over.c"], cwd=root, capture_output=True, text=True)

    assert (ran.returncode, snapshot(root)) == (1, before)
    assert "test_over.c: permission denied" in ran.stderr


def test_runs_at_once_all_keep_their_tests(root):
    runs = [subprocess.Popen([*OCELOT, "generate", "over.c", "-f", f"over{n}"], cwd=root) for n in (1, 2)]

    assert [run.wait() for run in runs] == [0, 0]
    suite = root / "tests/test_over.c"
    assert suite.read_text().endswith(MINE) and all(f"ocelot:begin over{n} " in suite.read_text() for n in range(3))
    assert passing_tests(suite) >= 6


def test_a_damaged_or_unusable_cache_changes_no_result(root, tmp_path):
    generate(root / "over.c")
    before, chance = snapshot(root), random.Random(1)
    (copy := tmp_path / "cache/ocelot").mkdir(parents=True)
    for file in cache.cache_folder().iterdir():
        with suppress(OSError):  # other tests are using it
            data = bytearray(file.read_bytes() or b"?")
            data[chance.randrange(len(data))] ^= 1
            (copy / file.name).write_bytes(chance.choice([data, data[: len(data) // 2], b""]))

    for home in copy.parent, root / "over.c":
        ran = ocelot("generate", "over.c", cwd=root, env={"XDG_CACHE_HOME": str(home)})
        assert (ran.returncode, ran.stderr, snapshot(root)) == (0, "", before)
    shutil.rmtree(copy)


def test_the_cache_keeps_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("OCELOT_CACHE_MB", "1")
    for number in range(2000):
        cache.store([str(number)], bytes(5000))

    assert 0.9 < sum(file.stat().st_size for file in cache.cache_folder().iterdir()) / 2**20 < 1.25
    assert cache.fetch(["1999"]) == bytes(5000)
