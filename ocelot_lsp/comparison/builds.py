"""Each version of the source, read and planned for the functions that have to be compared, and built on demand."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ocelot_lsp.base.files import encode
from ocelot_lsp.comparison.versions import Version
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.worker_build import Builder, Workers
from ocelot_lsp.inputs.api_model import ApiModel
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.output.call_rules import call_rules_for
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.preparation.plans import plan_targets
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.unit_under_test import read_unit_under_test


class Build:
    _workers: Workers  # once it is compiled

    def __init__(
        self,
        reader: SourceReader,
        functions: Sequence[str],
        models: Mapping[str, ApiModel],
        tested: Sequence[str] = (),
    ) -> None:
        """`tested` are the functions that have tests in the file that more are going to be added to."""
        request, tools = reader.request, reader.tools
        self.request = request = replace(request, selection=replace(request.selection, functions=tuple(functions)))
        self.tools = tools
        self._builder = Builder(tools.confinement, tools.linker, tools.pool, tools.observer)
        self.under_test = read_unit_under_test(request, tools, tested, models=models, reader=reader)
        planned = plan_targets(request, self.under_test, tools.observer)
        self.plans, self.problems, self.notes = planned.plans, planned.problems, planned.notes

    def keep_only(self, names: Sequence[str]) -> None:
        self.plans = {name: self.plans[name] for name in names}

    def set_model(self, name: str, model: ApiModel | None) -> None:
        self.plans[name] = replace(self.plans[name], scope=replace(self.plans[name].scope, api_model=model))

    def compile(self) -> None:
        under_test = self.under_test
        driver = write_driver(under_test.unit, list(self.plans.values()), under_test.stub_set, self.tools.templates)
        self._workers = self._builder.build(driver, under_test.linkage.files)

    @contextmanager
    def version_of(self, name: str, marks: RangesFile, *, in_sequence: bool) -> Iterator[Version]:
        """`marks` says which stubs' calls do not count."""
        plan, observer = self.plans[name], self.tools.observer
        words = f"{self.request.search.seed} {name} {self.request.selection.remembered}"
        seed = int.from_bytes(hashlib.sha256(encode(words)).digest()[:8], "little")
        with Runner(self._workers, plan.scope, in_sequence=in_sequence, seed=seed, observer=observer) as runner:
            yield Version(plan, self.request.project, runner, call_rules_for(plan, TestFile(()), marks))
