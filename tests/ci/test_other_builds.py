"""A committed suite holds nothing of its author's build, and passes in another checkout, day and build type."""

import shutil
import subprocess

from ocelot_lsp import generate

from support import database, ocelot, passing_tests, snapshot


def test_only_the_macros_that_a_file_uses_are_written(write, tmp_path):
    text = "#define PASTED(x) CONFIG_##x\nint f(void) { return SCALE + PASTED(STEP); }\n"
    database(tmp_path, write("f.c", text), flags=["-DAPI_KEY=madeup41", "-DSCALE=BASE", "-DBASE=3", "-DCONFIG_STEP=4"])
    for arguments in ["generate", "f.c", "--report", "tests/report.json"], ["fragment", "make"], ["fragment", "cmake"]:
        assert ocelot(*arguments, cwd=tmp_path).returncode == 0

    assert not any(b"madeup41" in data for data in snapshot(tmp_path / "tests").values())
    subprocess.run(["make", "-sf", "tests/ocelot.mk", "ocelot-test"], cwd=tmp_path, check=True)


def test_no_path_of_the_checkout_is_written(write, tmp_path):
    text = """#include <string.h>
    const char *folder(int own) { return own ? DATADIR : "share"; }
    size_t length(void) { return strlen(DATADIR); }
    int is_own(const char *path) { return strcmp(path, DATADIR) == 0 ? 1 : 2; }
    """
    root = write("author/paths.c", text).parent
    database(root, "paths.c", flags=[f'-DDATADIR="{root}/data"'])
    for arguments in ["generate", "paths.c"], ["fragment", "make"], ["fragment", "cmake"]:
        assert ocelot(*arguments, cwd=root).returncode == 0

    assert not any(bytes(root) in data for data in snapshot(root / "tests").values())
    moved = shutil.move(root, tmp_path / "a colleague's")
    subprocess.run(["make", "-sf", "tests/ocelot.mk", "ocelot-test"], cwd=moved, check=True)


def test_nothing_of_the_date_is_asserted(write, tmp_path):
    other = write("stamp.c", "int century(void) { return __DATE__[7] - '0'; }\n")
    text = "int century(void);\nint own(void) { return __DATE__[8]; }\nint linked(void) { return century(); }\n"
    report = generate(write("about.c", text), link=[other])

    assert [each.tests for each in report.functions] == [1, 1]
    assert ocelot("run", cwd=tmp_path, env={"SOURCE_DATE_EPOCH": "86400"}).returncode == 0


def test_a_release_build_keeps_the_assertions_that_tests_expect(write):
    source = write("half.c", "#include <assert.h>\nint half(int n) { assert(n >= 0); return n / 2; }\n")
    report = generate(source)
    before = report.test_file.read_text()

    assert "SIGABRT" in before
    assert passing_tests(report.test_file, "-O2", "-DNDEBUG") == report.functions[0].tests
    assert generate(source, flags=["-DNDEBUG"]).failures == ()
