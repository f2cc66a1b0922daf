"""Which files and functions a folder, a database, patterns and a git diff stand for."""

import subprocess

import pytest

from ocelot_lsp import OcelotError, UsageError
from ocelot_lsp.batch.changes import changed_since
from ocelot_lsp.batch.selection import Selector

from support import database, generated, ocelot

BUILT = ["src/a.c", "src/b_win.c", "vendor/z.c", "test/helper.c"]


@pytest.fixture
def root(write, tmp_path):
    for name in (*BUILT, "src/unused.c"):
        write(name, "int f(void) { return 1; }\n")
    write("src/check_a.c", "#include <check.h>\n")
    database(tmp_path, *BUILT, *BUILT)
    return tmp_path


def chosen(root, path, **patterns):
    return sorted(str(source.path.relative_to(root)) for source in Selector(**patterns).sources([root / path]))


@pytest.mark.parametrize("path", [".", "compile_commands.json"])
@pytest.mark.parametrize(
    ("patterns", "files"),
    [
        ({}, ["src/a.c", "src/b_win.c", "vendor/z.c"]),
        ({"exclude": ["vendor/", "*_win.c"]}, ["src/a.c"]),
        ({"include": ["./vendor", "test/"]}, ["test/helper.c", "vendor/z.c"]),
        ({"include": ["src/[ab]*.c"], "exclude": ["b_*"]}, ["src/a.c"]),
    ],
)
def test_patterns(root, path, patterns, files):
    assert chosen(root, path, **patterns) == files


def test_the_settings_add_patterns_and_a_named_file_is_always_taken(root, write):
    write("ocelot.toml", 'exclude = ["vendor/"]\n')

    assert chosen(root, ".", exclude=["a.c"]) == ["src/b_win.c"]
    assert chosen(root, "vendor/z.c") == ["vendor/z.c"]
    assert chosen(root, "src", include=["unused.c"]) == ["src/unused.c"]
    with pytest.raises(OcelotError, match="holds no C source to test"):
        chosen(root, "vendor")


THREE = "int a(void)\n{\n    return 1;\n}\n\nint b(int x)\n{\n    x++;\n    return x;\n}\n\nint c(void) { return 3; }\n"


def git(root, *arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *arguments], cwd=root, check=True)


@pytest.fixture
def repository(write, tmp_path):
    write("src/thrée [1].c", THREE)
    write("src/same.c", "int same(void) { return 0; }\n")
    git(tmp_path, "init", "-q", "-b", "main")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "start")
    return tmp_path


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("return 1", "return 2", ["a"]),
        ("    x++;\n", "", ["b"]),
        ("int a", "/* a remark */\n\nint a", []),
        ("int c(void) { return 3; }\n", "", []),
        ("return 3; }\n", "return 3; }\nint d(void) { return 4; }\n", ["d"]),
    ],
)
def test_a_diff_picks_the_functions_that_it_touches(repository, write, old, new, names):
    write("src/thrée [1].c", THREE.replace(old, new))
    sources = changed_since("main", Selector().sources([repository]), [])

    assert [name for source in sources for name in source.functions] == names


def test_changed_since_counts_commits_and_new_files(repository, write):
    assert ocelot("generate", "src", "--changed-since", "HEAD", cwd=repository).stdout.startswith("No function has")
    git(repository, "checkout", "-qb", "topic")
    write("src/thrée [1].c", THREE.replace("return 1", "return 2"))
    git(repository, "commit", "-qam", "two")
    write("src/fresh.c", "int fresh(void) { return 5; }\n")

    assert generated(repository, "src", "--changed-since", "main").keys() == {"a", "fresh"}
    with pytest.raises(UsageError, match="Check 'nowhere'"):
        changed_since("nowhere", Selector().sources([repository]), [])


PROJECT = {
    ".gitignore": "compile_commands.json\nconfig.h\n",
    "Makefile": "CFLAGS = -Iinclude\nCFLAGS += -DSCALE=3\nCFLAGS += -DTRACE\n",
    "config.h.in": "#define BITS 8\n",
    "config.h": "#define BITS 8\n",
    "include/lib.h": "#define LIMIT 9\nenum mode { SLOW, FAST };\nstruct box { int size; };\nint clip(int x);\n",
    "lib.c": """#include <assert.h>
#include "lib.h"
static const int steps[] = { 1, 2 };
static int helper(int x) { assert(x); return x + 1; }
int clip(int x) { return x > LIMIT ? 0 : helper(x); }
int step(void) { return steps[1]; }
int fast(void) { return FAST; }
int size(struct box *box) { return box->size; }
int scaled(int x) { return x * SCALE; }
const char *file(void) { return __FILE__; }
int traces(void) {
#ifdef TRACE
    return 1;
#endif
    return 0;
}
""",
    "user.c": """#include "lib.h"
static int helper(void) { return 7; }
int seven(void) { return helper(); }
int twice(int x) { return 2 * clip(x); }
""",
    "bits.c": '#include "config.h"\nint bits(void) { return BITS; }\n',
}


@pytest.mark.parametrize(
    ("file", "old", "new", "names"),
    [
        ("include/lib.h", "LIMIT 9", "LIMIT 8", ["lib.clip", "user.twice"]),
        ("include/lib.h", "SLOW,", "SLOW, STEADY,", ["lib.fast"]),
        ("include/lib.h", "int size", "char size", ["lib.size"]),
        ("lib.c", "x + 1", "x + 2", ["lib.helper", "lib.clip", "user.twice"]),
        ("lib.c", "1, 2", "1, 3", ["lib.step"]),
        ("lib.c", "static const", "\n/* This moves the assertion. */\nstatic  const", []),
        ("Makefile", "SCALE=3", "SCALE=4", ["lib.scaled"]),
        ("Makefile", "CFLAGS += -DTRACE\n", "", ["lib.traces"]),
        ("Makefile", "-Iinclude", "-Iinclude -Wall", []),
        ("config.h.in", "8", "16", ["bits.bits"]),
    ],
)
def test_a_change_picks_all_that_it_reaches(write, tmp_path, file, old, new, names):
    for name, text in PROJECT.items():
        write(name, text)
    git(tmp_path, "init", "-q", "-b", "main")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "start")
    write(file, PROJECT[file].replace(old, new))
    flags = [word for word in (tmp_path / "Makefile").read_text().split() if word.startswith("-")]
    database(tmp_path, "lib.c", "user.c", "bits.c", flags=flags)
    sources = changed_since("main", Selector().sources([tmp_path]), [])

    assert [f"{source.path.stem}.{name}" for source in sources for name in source.functions] == names


def test_each_file_that_is_left_out_is_named_with_the_reason(write, tmp_path, monkeypatch):
    for name in "used.c", "win32.c", "old.c", "tests/helper.c", *(f"vendor/{number}.c" for number in range(4)):
        write(name, "int f(void) { return 1; }\n")
    write("own.c", '#include "check.h"\nint f(void) { return 1; }\n')
    write("runner.c", "#include <check.h>\nSuite *all(void);\n")
    database(tmp_path, "used.c", "own.c", "runner.c")
    monkeypatch.chdir(tmp_path)
    selector = Selector(exclude=["old.c"])

    assert [source.path.name for source in selector.sources([tmp_path])] == ["own.c", "used.c"]
    assert selector.notes == [
        "Left out for matching a pattern of `exclude`: old.c.",
        "Left out for holding tests: runner.c.",
        "Left out for being in a folder of tests (--include adds any): tests/helper.c.",
        "Left out for not being in the build (--include adds any): vendor/, win32.c.",
    ]
