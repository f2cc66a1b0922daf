"""Generating tests for an API from its header."""

import shutil

import pytest
from pygls.exceptions import JsonRpcException

from ocelot_lsp.server.library import declared_functions

from support import ROOT, passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")

HEADER = """\
#ifdef __cplusplus
extern "C" {
#endif
typedef int (*visitor)(void *data);
struct table { int (*open)(void); };
EXPORT(int) wrapped(int x);
API int CALL old_style OF((int x,
                           int y));
API void (guarded) (int x); /* int in_comment(void); */
static inline int own(void) { return wrapped(1); }
extern int (*hook)(void);
"""


async def test_declarations_are_found_however_they_are_dressed():
    assert list(declared_functions(HEADER)) == [("wrapped", (5, 5)), ("old_style", (6, 7)), ("guarded", (8, 8))]


async def test_from_a_declaration_to_tests_with_coverage_in_the_source(editor, tmp_path):
    root = shutil.copytree(ROOT / "examples/shelf", tmp_path / "shelf")
    header, source = root / "shelf.h", root / "packing.c"
    editor.open(header)
    assert "Generate tests for this API" in [lens.command.title for lens in await editor.lenses(header)]
    line = next(at for at, text in enumerate(header.read_text().splitlines()) if "shelf_unpack" in text)
    title = "Generate API tests for shelf_unpack"

    editor.open(source, source.read_text() + "/* unsaved */\n")
    with pytest.raises(JsonRpcException, match=r"packing\.c is unsaved"):
        await editor.action(header, line, title)
    editor.type(source, source.read_text())
    answer = await editor.action(header, line, title)

    assert answer["tests"] == passing_tests(root / "tests/test_shelf_api.c", source) > 2
    coverage = {each["function"]: each for each in await editor.ask("coverage", source)}
    assert {goal["status"] for goal in coverage["shelf_unpack"]["goals"]} == {"covered"}
    assert not coverage["shelf_unpack"]["stale"]
    assert (await editor.ask("runTests", header))["summary"] == f"{answer['tests']} tests passed"
    measured = {each["uri"]: each for each in (await editor.ask("runTests", header, coverage=True))["coverage"]}
    assert any(each["count"] for each in measured[source.as_uri()]["functions"] if each["name"] == "shelf_unpack")
