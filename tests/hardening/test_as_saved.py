"""Files as people really save them give the tests that clean ones do."""

import json
import os

import pytest

from ocelot_lsp import UsageError
from ocelot_lsp.project.database import load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.project.settings import load_settings

from support import generated, ocelot, passing_tests

FILES = {
    "src/grade.c": '/* Notes à rendre. */\n#include "marks.h"\nint grade(int score)\n{\n'
    "    if (score >= PASS + \\\n        BONUS)\n        return EXTRA;\n    return 0;\n}\n",
    "include/marks.h": "/* é */\n#define PASS 50\n",
    "src/grade.c.ocelot": "# Bornes réelles\nversion = 1\n[grade]\n    score = 40..60\n    assume: score % 5 == 0\n",
    "ocelot.toml": '# Réglages\nflags = [\n    "-DBONUS=3",\n]\n',
    "compile_commands.json": json.dumps(
        [{"directory": ".", "file": "src/grade.c", "command": "cc -Iinclude -DEXTRA=7 -DWHO=é -c src/grade.c"}],
        indent=4,
        ensure_ascii=False,
    )
    + "\n",
    "config.properties": "# Entrées\ntest.basedir = src/\ntest.filename = grade.c\n    test.function = \\\n    grade\n",
}
WAYS = {
    "CRLF, with a BOM": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "Latin-1, tabs, no last newline": lambda text: text.replace("    ", "\t").rstrip("\n").encode("latin-1"),
}


def written_in(root, saving):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(saving(text))
    goals = generated(root, "config.properties")["grade"]["goals"]
    return (root / "tests/test_grade.c").read_bytes(), goals


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return written_in(tmp_path_factory.mktemp("clean"), str.encode)


@pytest.mark.parametrize("way", WAYS)
def test_every_kind_of_file(tmp_path, clean, way):
    text, goals = written_in(tmp_path / "mes données (été)", WAYS[way])

    assert b"grade(60), EXTRA" in text and b"grade(40), 0" in text
    assert goals == clean[1]
    assert text.partition(b"ocelot:begin grade")[2] == clean[0].partition(b"ocelot:begin grade")[2]


def test_text_of_the_source_stays_text_in_comments(write, tmp_path):
    text = r'int f(const char *s) { return !strcmp(s, "*/ ??/ /* \\") ? 1 : s[0] == 0xE9 - 256 ? 2 : 0; }'
    source = write("a */odd.c", f"#include <string.h>\n{text}\n")
    generated(tmp_path, source)

    assert passing_tests(source.parent / "tests/test_odd.c", "-Wall", "-Wno-trigraphs", "-Werror") >= 3


def test_text_of_the_source_cannot_drive_the_terminal(write):
    source = write(
        "bell.c", '#include <string.h>\nint f(const char *s) { return strlen(s) == sizeof "\x1b[2J" ? 1 : 0; }'
    )
    ran = ocelot("generate", source, "--range", "length(s)=0..2")

    assert "[2J" in ran.stdout and "\x1b" not in ran.stdout


def test_flags_as_people_type_them(write, tmp_path):
    typed = ["-I my include", "-Wall  -DA=1", '-DB="x -y"', "-DC=2 - 1", "-isystem", "other"]
    source = write("a.c", "")
    write("compile_flags.txt", "\n".join(["# ours", *typed]))
    write("ocelot.toml", f"# old line ends\rflags = {json.dumps(typed)}\r")
    words = [f"-I{tmp_path}/my include", "-Wall", "-DA=1", '-DB="x -y"', "-DC=2 - 1", "-isystem", f"{tmp_path}/other"]

    assert open_project(source, Flags(), trusted=True).flags.words() == words * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_a_database_that_was_joined_by_hand(write, encoding):
    path = write("compile_commands.json", '[\n{"file": "a.c", "command": "cc -DWHO=é a.c"},\n]\n'.encode(encoding))
    (word,) = load_database(path).commands[0].flags.words()

    assert os.fsencode(word) == "-DWHO=é".encode("latin-1" if encoding == "latin-1" else "utf-8")


def test_a_look_alike_character_is_named(write, tmp_path):
    write("ocelot.toml", "seed = 1\ntests = \u201cchecks\u201d\n")

    with pytest.raises(UsageError, match=r"line 2.*which has a left double quotation mark"):
        load_settings(tmp_path)
