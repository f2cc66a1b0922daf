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
