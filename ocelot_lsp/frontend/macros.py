"""A small macro expander, to trace preprocessed text back to what the user wrote. It never feeds a build."""

from collections.abc import Mapping, Sequence

from ocelot_lsp.frontend.tokens import closing, split_arguments, tokenize

_LONGEST = 20_000  # tokens; some macros expand without end in practice


class Macros:
    def __init__(self, definitions: Mapping[str, str]) -> None:
        """`definitions` maps a name to what follows it on its `#define` line."""
        self._definitions = definitions
        self._parsed: dict[str, tuple[list[str] | None, list[str]]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._definitions

    def takes_arguments(self, name: str) -> bool:
        return self._definitions[name].startswith("(")

    def body(self, name: str) -> list[str]:
        return self._parse(name)[1]

    def parameters(self, name: str) -> list[str]:
        return [] if self._definitions[name].startswith("()") else self._parse(name)[0] or []

    def used_by(self, tokens: Sequence[str]) -> list[str]:
        """Return the macros among the tokens, and those that their definitions name in turn."""
        names = list(dict.fromkeys(token for token in tokens if token in self))
        for name in names:
            names += [token for token in dict.fromkeys(self.body(name)) if token in self and token not in names]
        return names

    def use_end(self, tokens: Sequence[str], start: int) -> int:
        """Return where the token at `start` ends, together with its arguments if it is a macro that takes some."""
        if tokens[start] in self and self.takes_arguments(tokens[start]) and "(" in tokens[start + 1 : start + 2]:
            return (closing(tokens, start + 1) or start) + 1
        return start + 1

    def expand(self, tokens: Sequence[str], hidden: frozenset[str] = frozenset()) -> list[str]:
        result: list[str] = []
        at = 0
        while at < len(tokens) and len(result) < _LONGEST:
            name, end = tokens[at], self.use_end(tokens, at)
            if name not in self or name in hidden or (self.takes_arguments(name) and end == at + 1):
                result.append(name)
                at += 1
            else:
                result += self.expand(self._substitute(name, tokens[at + 2 : end - 1], hidden), hidden | {name})
                at = end
        return result

    def _parse(self, name: str) -> tuple[list[str] | None, list[str]]:
        if name not in self._parsed:
            text, parameters = self._definitions[name], None
            if text.startswith("("):
                listed, _, text = text[1:].partition(")")
                parameters = [word.strip().removesuffix("...") or "__VA_ARGS__" for word in listed.split(",")]
            self._parsed[name] = parameters, tokenize(text)
        return self._parsed[name]

    def _substitute(self, name: str, inside: Sequence[str], hidden: frozenset[str]) -> list[str]:
        parameters, body = self._parse(name)
        arguments = dict(zip(parameters, split_arguments(inside, len(parameters)), strict=False)) if parameters else {}
        result: list[str] = []
        for index, token in enumerate(body):
            before, after = body[index - 1] if index else "", body[index + 1 : index + 2]
            given = arguments.get(token, [token])
            if before == "#" and token in arguments:
                result[-1] = f'"{" ".join(given)}"'
            elif before == "##" and result and given and result[-1] != ",":
                result[-1:] = [result[-1] + given[0], *given[1:]]
            elif token != "##":
                result += self.expand(given, hidden) if token in arguments and after != ["##"] else given
        return result
