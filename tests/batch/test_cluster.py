"""A real Dask scheduler and its workers, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import pytest
from distributed import Client

from support import OCELOT, ROOT, database, generated, machine_project, ocelot, passing_tests, snapshot, until

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
OTHER_CC = '#!/bin/sh\n[ "$1" = --version ] && echo "cc 1.0" && exit\nexec {} "$@"\n'


@contextmanager
def dask(*arguments, env):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.count = folder, stack, 0
        file = folder / "scheduler.json"
        stack.enter_context(dask("scheduler", "--port", 0, "--scheduler-file", file, env={"TMPDIR": str(folder)}))
        self.address = json.loads(until(lambda: file.exists() and file.read_text().endswith("}") and file.read_text()))[
            "address"
        ]

    def add_worker(self, **env):
        """It has a cache and a temporary folder of its own. Returns its process, and that folder."""
        self.count += 1
        (home := self.folder / f"worker{self.count}").mkdir()
        env |= {"TMPDIR": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        return self.stack.enter_context(dask("worker", self.address, "--nthreads", 1, "--no-nanny", env=env)), home

    def wait(self):
        with Client(self.address) as client:
            client.wait_for_workers(self.count, timeout=60)


@pytest.fixture
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_with_a_worker_killed_mid_run_the_bytes_are_those_of_a_local_run(cluster, tmp_path):
    (victim, home), _ = cluster.add_worker(), cluster.add_worker()
    root = machine_project(tmp_path / "my prôject")
    (root / "mean.c").write_text("int mean(int sum, int n) { return sum / n; }\n")
    database(root, *sorted(file.name for file in root.glob("*.c")))
    generated(root, ".", "--sarif", "tests/findings.sarif", "--html", "tests/report.html")
    local = snapshot(root)
    shutil.rmtree(root / "tests")
    cluster.wait()

    command = [*OCELOT, "generate", ".", "--no-reuse", "--scheduler", cluster.address]
    command += ["--sarif", "tests/findings.sarif", "--html", "tests/report.html"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as run:
        until(lambda: len(list(home.glob("ocelot-*"))) > 1 or run.poll() is not None)  # its mirror, and a task's folder
        victim.send_signal(signal.SIGKILL)
        said = run.communicate()[0]

    assert run.returncode == 0 and "was lost. Its work goes to the others." in said
    assert snapshot(root) == local
    until(lambda: not list(cluster.folder.glob("worker*/ocelot-*")))


def test_a_worker_with_another_compiler_is_refused_and_a_fit_one_runs_an_experiment(cluster, write, tmp_path):
    write("bin/cc", OTHER_CC.format(shutil.which("cc"))).chmod(0o755)
    source = write("sign.c", "int sign(int x) { return x < 0 ? -1 : x == 77; }\n")
    cluster.add_worker(PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    cluster.wait()
    ran = ocelot("generate", source, "--scheduler", cluster.address)

    assert ran.returncode == 1 and "Every worker was refused" in ran.stderr
    assert "was refused: its compiler cc is cc 1.0, and this machine's is " in ran.stdout

    cluster.add_worker()
    cluster.wait()
    for folder, where in ("here", []), ("there", ["--scheduler", cluster.address]):
        ran = ocelot("experiment", source, "--strategy", "avm", "--runs", 2, "-o", tmp_path / folder, *where)
        assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "here/summary.csv").read_text() == (tmp_path / "there/summary.csv").read_text()


def test_a_library_is_searched_on_each_worker_and_its_tests_are_written_here(cluster, tmp_path):
    homes = [cluster.add_worker()[1] for _ in range(2)]
    root = shutil.copytree(ROOT / "examples/shelf", tmp_path / "my shelf")
    cluster.wait()

    ran = ocelot("generate", ".", "--api", "shelf.h", "--scheduler", cluster.address, "--fail-under", 97, cwd=root)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert all(any((home / "cache").rglob("*")) for home in homes)
    assert '"starter"' in (root / "tests/test_shelf_api.c").read_text()
    assert ocelot("run", cwd=root).returncode == 0


def test_the_functions_of_one_file_are_shared_out_and_each_is_reused(cluster, write, tmp_path):
    homes = [cluster.add_worker()[1] for _ in range(2)]
    text = "".join(f"int over{n}(int x) {{ return x > {n}7 ? 1 : 0; }}\n" for n in range(1, 7))
    source = write("many.c", text)
    cluster.wait()
    generated(tmp_path, "many.c", "--scheduler", cluster.address)
    source.write_text(text.replace("x > 37", "37 < x"))

    functions = generated(tmp_path, "many.c", "--scheduler", cluster.address)

    assert all(any((home / "cache").rglob("*")) for home in homes)
    assert [name for name, function in functions.items() if not function["reused"]] == ["over3"]
    assert passing_tests(tmp_path / "tests/test_many.c") == sum(each["tests"] for each in functions.values())
