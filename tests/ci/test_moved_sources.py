"""A source that moves takes its suite along, and the suite of one that is deleted is reported."""

import pytest

from ocelot_lsp import generate

from support import ocelot, snapshot

SOURCE = "int fee(int age) { return age < 18 ? 5 : 9; }\nint mean(int sum, int n) { return sum / n; }\n"


@pytest.fixture
def source(write):
    write("ocelot.toml", "")
    write("src/fee.c.ocelot", "[fee]\nage = 0..120\n")
    suite = generate(source := write("src/fee.c", SOURCE)).test_file
    suite.write_text(suite.read_text() + "/* Mine. */\n")
    return source


@pytest.mark.parametrize("name", ["fee", "price"])
def test_a_moved_source_keeps_its_tests_findings_and_ranges(source, write, tmp_path, name):
    write(f"lib/{name}.c", SOURCE.replace("9;", "10;"))
    source.unlink()
    assert "takes the suite along" in ocelot("run", cwd=tmp_path).stderr
    ran = ocelot("generate", ".", cwd=tmp_path)

    assert ran.returncode == 4 and "was 9, now 10" in ran.stdout, ran.stdout + ran.stderr
    assert f"src/fee.c has moved to lib/{name}.c" in ran.stdout and "is gone" not in ran.stdout
    files = {str(path): data for path, data in snapshot(tmp_path).items()}
    tests = {f"tests/test_{name}.c", f"tests/findings_{name}.c"}
    assert files.keys() == {"ocelot.toml", f"lib/{name}.c", f"lib/{name}.c.ocelot", *tests}
    assert b"/* Mine. */" in files[f"tests/test_{name}.c"]
    assert not any(b"src/fee.c" in files[each] for each in tests)


def test_a_deleted_sources_suite_is_reported_and_no_namesake_takes_it(source, write, tmp_path):
    source.unlink()
    before = (tmp_path / "tests/test_fee.c").read_bytes()
    ran = ocelot("generate", write("lib/fee.c", "int other(void) { return 1; }\n"), cwd=tmp_path)

    assert ran.returncode == 0 and "tests/test_fee.c tests src/fee.c, which is gone" in ran.stdout
    assert (tmp_path / "tests/test_fee.c").read_bytes() == before
