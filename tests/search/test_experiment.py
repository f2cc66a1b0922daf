"""`ocelot experiment`, and its statistics."""

import csv

import pytest

from ocelot_lsp.experiment.statistics import compare

from support import ocelot

SOURCE = "int pin(short code) { return code == 4711 ? 1 : 0; }\nint sign(int x) { return x < 0 ? -1 : 1; }\n"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_an_experiment_writes_its_results_and_resumes(write, tmp_path):
    write("pin.c", SOURCE)
    command = [
        "experiment",
        "pin.c",
        "--strategy=random",
        "--strategy=avm",
        "--evaluations-per-branch=150",
        "-o",
        "out",
    ]
    assert ocelot(*command, "--runs=3", cwd=tmp_path).returncode == 0
    *whole, last = (tmp_path / "out/runs.csv").read_text().splitlines(keepends=True)
    write("out/runs.csv", "".join(whole) + last[:20])  # as if it had been killed

    ran = ocelot(*command, "--runs=6", cwd=tmp_path)

    assert (tmp_path / "out/runs.csv").read_text().startswith("".join(whole))
    runs = [row for row in rows(tmp_path / "out/runs.csv") if row["coverage"]]
    assert len(runs) == 2 * 2 * 6 and all(int(row["evaluations"]) <= 300 for row in runs)
    summary = {(row["function"], row["strategy"]): row for row in rows(tmp_path / "out/summary.csv")}
    guided = summary["pin", "avm"]
    assert (summary["pin", "random"]["coverage"], guided["coverage"]) == ("0.5000", "1.0000")
    assert (guided["a12"], guided["magnitude"]) == ("1.0000", "large") and float(guided["p"]) < 0.01
    assert "| `pin` | 2 | 0.50 | 1.00 |" in ran.stdout and "| **Better / worse** | **1 / 0** |" in ran.stdout
    plots = {path.name: path.read_bytes()[:4] for path in (tmp_path / "out/plots").iterdir()}
    assert plots == dict.fromkeys(["pin.png", "sign.png", "all-functions.png"], b"\x89PNG")
    assert not (tmp_path / "tests").exists()


def test_another_table_is_left_alone(write, tmp_path):
    mine = write("out/runs.csv", "day,km\n1,5\n")
    ran = ocelot("experiment", write("pin.c", SOURCE), "-o", mine.parent)

    assert ran.returncode == 2 and "not the table of an experiment" in ran.stderr
    assert mine.read_text() == "day,km\n1,5\n"


@pytest.mark.parametrize(
    ("first", "second", "p", "a12", "magnitude"),
    [
        ([4, 5, 6], [1, 2, 3], 2 / 20, 1.0, "large"),  # two of the 20 ways to deal six ranks are this extreme
        ([1, 4], [2, 3], 1.0, 0.5, "negligible"),
        ([1, 3, 5], [2, 4, 6], 14 / 20, 1 / 3, "medium"),
        ([1, 1], [1, 1], 1.0, 0.5, "negligible"),
    ],
)
def test_statistics(first, second, p, a12, magnitude):
    found = compare(first, second)

    assert (found.p, found.a12, found.magnitude) == (pytest.approx(p), pytest.approx(a12), magnitude)
