"""Which functions' tests have passed against the code as it is now, so that only the others are built and run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ocelot_lsp.base.cache import digest, fetch_object, store_object
from ocelot_lsp.caching.search_cache import SearchCache
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.clashes import PREFIX
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.markers import PRELUDE, MarkedBlock, TestFile
from ocelot_lsp.request.request import Request
from ocelot_lsp.testcase.model import MeasuredTest

Tests = Mapping[str, Sequence[MeasuredTest]]  # by function


class PassedTests:
    """Only a file that is all Ocelot's is remembered, since the user's own code may depend on anything."""

    def __init__(
        self, searches: SearchCache, explored: Mapping[str, SearchResult], request: Request, form: Form
    ) -> None:
        self._searches = searches
        self._explored = explored
        self._request = request
        self._form = form
        self._keys: dict[tuple[str, str], str] = {}

    def load(self, file: TestFile) -> dict[str, Sequence[MeasuredTest]]:
        """Return the tests of each function for which all have passed, with what each covers."""
        output = self._request.output
        if output.replace or output.skeleton or not self._request.search.reuse:
            return {}
        known: Tests = fetch_object(self._key_of_frame(file)) or {}
        return {name: known[key] for name, key in self._keys_in(file).items() if key in known} if known else {}

    def store(self, file: TestFile, tests: Tests) -> None:
        """`tests` are those of the functions with no test that fails."""
        keys = {} if self._request.output.skeleton else self._keys_in(file)
        if plain := {
            keys[name]: [MeasuredTest(each.name, each.hits, each.trail, each.kills) for each in own]
            for name, own in tests.items()
            if name in keys
        }:
            store_object(self._key_of_frame(file), plain)

    def _key_of_frame(self, file: TestFile) -> list[str]:
        prelude, framework = file.find(PRELUDE), self._form.framework
        request = repr((self._form.path, self._request.selection.functions, framework.flags))
        return ["passed", request, prelude.body if prelude else ""]

    def _keys_in(self, file: TestFile) -> dict[str, str]:
        if type(self._form) is not Form or not file.is_all_ocelots or self._request.output.template:
            return {}
        blocks: dict[str, list[MarkedBlock]] = defaultdict(list)
        for block in file.blocks:
            blocks[block.function].append(block)
        return {
            name: self._key(name, "".join(block.body for block in blocks[name]))
            for name, result in self._explored.items()
            if name in blocks and not result.cut_short
        }

    def _key(self, name: str, text: str) -> str:
        """The tests may be older than the search, and may call other functions than its tests do."""
        if (name, text) not in self._keys:
            result, words = self._explored[name], identifiers(text)
            code = self._searches.code_behind({*words, *(word.removeprefix(PREFIX) for word in words)})
            search = self._searches.key_of(result.plan, Covered(result.kept, result.elsewhere))
            self._keys[name, text] = digest(*search, self._searches.macros, text, *code)
        return self._keys[name, text]
