"""`ocelot generate --summary` tells a script what went wrong, also when the run fails."""

import json

from support import ocelot


def summary_of(folder, *arguments):
    ran = ocelot("generate", *arguments, "--summary", "summary.json", cwd=folder)
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["status"] == ran.returncode
    return summary


def test_it_names_failing_tests_broken_files_and_untested_functions(write, tmp_path):
    write("fee.c", "int fee(void) { return 7; }\nint real(double _Complex z) { return z == 0; }\n")
    assert summary_of(tmp_path, "fee.c")["new_tests"] == 1
    write("fee.c", "int fee(void) { return 8; }\nint real(double _Complex z) { return z == 0; }\n")
    write("broken.c", "int broken(\n")

    summary = summary_of(tmp_path, "fee.c", "broken.c")

    assert summary["status"] == 1
    assert [error["source"] for error in summary["errors"]] == ["broken.c"]
    assert [(each["test_file"], each["message"]) for each in summary["failures"]] == [
        ("tests/test_fee.c", "fee(): was 7, now 8")
    ]
    assert [each["function"] for each in summary["untested"]] == ["real"]


def test_it_lists_open_lines_and_is_replaced_when_the_usage_is_wrong(write, tmp_path):
    write(
        "late.c", "#include <time.h>\nint late(void)\n{\n    if (time(0) == 5)\n        return 1;\n    return 0;\n}\n"
    )
    assert summary_of(tmp_path, "late.c")["open"] == [{"source": "late.c", "function": "late", "lines": [4]}]

    summary = summary_of(tmp_path, "late.c", "-f", "early")

    assert (summary["status"], summary["tests"]) == (2, 0)
    assert "early" in summary["errors"][0]["message"]
