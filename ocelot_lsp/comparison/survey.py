"""What can be told of two versions by reading them: what has changed, and which functions share state."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

from ocelot_lsp.comparison.closure import Closures
from ocelot_lsp.comparison.counterparts import have_same_signature
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import ApiModel, OperationRole, api_model_of, confirmed
from ocelot_lsp.inputs.file_state import file_model_of, sharing_state_with, variables_of, written_by


class Survey:
    def __init__(self, old: Unit, new: Unit, text: bytes, closures: tuple[Closures, Closures]) -> None:
        """`text` is the new source."""
        self.old = old
        self.new = new
        self._text = text
        self.is_same = cache(lambda name: closures[0].of(name) == closures[1].of(name))
        self.model_of = cache(self._find_model)
        self._written = cache(lambda name: written_by(old, [name]) | written_by(new, [name]))
        self._sharing = cache(lambda name: sharing_state_with(name, new))

    def is_in_both(self, name: str) -> bool:
        return name in self.old.signatures and name in self.new.signatures

    def callers_of(self, name: str) -> list[str]:
        """Return the public functions that reach a static one, and that both versions have."""
        public = (each for each in self.new.signatures if each in self.new.exported and self.is_in_both(each))
        return [] if name in self.new.exported else [each for each in public if name in self.new.reach([each])]

    def variables_of(self, name: str) -> set[str]:
        return variables_of(self.old, [name]) | variables_of(self.new, [name])

    def setters_of(self, name: str) -> list[str]:
        """Return the other functions that have changed, and whose calls make the state that this one sees."""
        state, model = self.variables_of(name), self.model_of(name)
        changing = (OperationRole.MAKES, OperationRole.CHANGES)
        sees_objects = model and model.has_objects and model.target.role is not OperationRole.MAKES
        found = [each.name for each in model.operations if each.role in changing] if model and sees_objects else []
        for unit in (self.new, self.old) if state else ():
            outer = (each for each in unit.signatures if each in unit.exported or not _is_called(each, unit))
            found += (each for each in outer if self._written(each) & state)
        return [each for each in dict.fromkeys(found) if each != name and not self.is_same(each)]

    def shared_variables(self, name: str) -> set[str]:
        """Return the variables that start alike in both versions, and that are no private affair of the function's."""
        alike = {each for each in self.variables_of(name) if self._starts_alike(each)}
        statics = {each for each in self.variables_of(name) if self._is_static(each)}
        return alike - statics if statics and self._is_state_private(name, statics, alike) else alike

    def _is_static(self, variable: str) -> bool:
        return any(variable in unit.variables and variable not in unit.exported for unit in (self.old, self.new))

    def _starts_alike(self, variable: str) -> bool:
        old, new = self.old.variables.get(variable), self.new.variables.get(variable)
        return bool(old and new and not (old.initialiser or new.initialiser)) or self.is_same(variable)

    def _is_state_private(self, name: str, statics: Collection[str], alike: Collection[str]) -> bool:
        """It is if the rewrite may have given it another meaning, or if calls can set and show all of it."""
        if any(each not in alike for each in statics if each in self._written(name)):
            return True
        if name not in self.new.exported:
            return False
        model, sharing = self.model_of(name), self._sharing(name)
        if {*sharing} <= {name} and variables_of(self.old, [name]) != variables_of(self.new, [name]):
            return True
        is_complete = model and not model.has_objects and len(model.operations) == len(sharing)
        return bool(is_complete) or not all(self.is_same(each) for each in sharing if each != name)

    def _find_model(self, name: str) -> ApiModel | None:
        """Return the new version's model for sequences of calls, with only the calls that the old one also has."""

        def is_shared(function: str) -> bool:
            signatures = self.old.signatures.get(function), self.new.signatures[function]
            return bool(signatures[0] and have_same_signature(signatures[0], signatures[1]))

        if not (name in self.new.signatures and is_shared(name)):
            return None
        if not (guess := api_model_of(name, self.new)):
            return file_model_of(name, filter(is_shared, self._sharing(name)), self.new)
        shared = tuple(each for each in guess.operations if is_shared(each.name))
        return confirmed(replace(guess, operations=shared), self.new, self._text, must_be_seen=False)

    def old_model(self, model: ApiModel) -> ApiModel:
        """Return a model of the new version with the old version's type of object."""
        if not model.has_objects:
            return model
        old, new = (_types_in(unit, model.operations[0].name) for unit in (self.old, self.new))
        pairs = zip(old, new, strict=True)
        found = next(a.inner for a, b in pairs if b.kind is Kind.POINTER and b.inner.key == model.type.key)
        return replace(model, type=found.qualified(const=False))


def _types_in(unit: Unit, function: str) -> list[CType]:
    signature = unit.signatures[function]
    return [signature.result, *(parameter.type.decayed() for parameter in signature.parameters)]


def _is_called(name: str, unit: Unit) -> bool:
    others = (each for other, each in (unit.functions | unit.variables).items() if other != name)
    return any(name in each.mentions for each in others)
