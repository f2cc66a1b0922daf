"""A program of the user's own, such as their tests, built with a probed copy of the source."""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ocelot_lsp.base.errors import A_BUG, OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.process import Finished, run
from ocelot_lsp.compilation.blame import compiler_complaint
from ocelot_lsp.frameworks.registry import framework_used_by
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.harness.probed_program import Uncompilable, with_probes
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.inputs.seeds import Seed, recording, seeds_in
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.project.environment import library_path
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.request.request import Request
from ocelot_lsp.sandbox.sandbox import Sandbox

_SECONDS = 120


class UserProgram:
    """One of its files includes the source, or else they are linked with it."""

    def __init__(
        self, files: Sequence[Path], request: Request, source: Unit, tools: Tools, *, follows_tests: bool = False
    ) -> None:
        """Take the user's files.

        The first file has the tests or the `main`. With `follows_tests`, each test's goals count apart.
        """
        self._request = request
        self._project = project = request.project
        self._source = self._parsed = source
        self._tools = tools
        self.name = files[0].name
        self.folder = Path(tempfile.mkdtemp(dir=tools.scratch))
        near = (project.source.parent, request.output.test_file.parent)
        self._flags = Flags(tuple(("-iquote", str(folder)) for folder in near))
        self._seeded: list[Function] = []
        self._environment: Mapping[str, str] = {}
        if framework := framework_used_by(files, project):
            self._flags += framework.library_flags(self.folder)
            if follows_tests:
                self._flags += framework.runner_flags(self.folder)
                self._environment = framework.in_one_process()
        including = re.compile(rf'(?m)^\s*#\s*include\s*"(.*/)?{re.escape(project.source.name)}"')
        self._includer = next((file for file in files if including.search(decode(read(file)))), None)
        self._plain = [file for file in files if file != self._includer]
        self._has_made_up_arguments = any(b"ocelot:begin" in read(file) for file in files)

    def _objects(self) -> list[Path]:
        return self._tools.linker.others.objects(self._plain, self._flags.compiling.words(), keep_main=True)

    def uses_source(self) -> bool:
        if self._includer:
            return True
        program: list[str | Path] = [*self._objects(), *self._flags.linking.words()]
        missing = self._tools.linker.completing(program, self._request.environment.link, self._source.exported).missing
        return not missing.isdisjoint(self._source.exported)

    def unit(self, functions: Sequence[str]) -> Unit:
        """Parse the unit that holds the source's functions."""
        if not (file := self._includer):
            return self._source
        flags, observer = self._project.flags_for(file) + self._flags, self._tools.observer
        read_text = partial(preprocess, self._project.compiler, flags, file, file, observer)
        self._parsed = parse(read_text, flags, functions, observer)
        return self._parsed

    def recording_of_seeds(self, unit: Unit, targets: Iterable[str]) -> dict[str, str]:
        """Return the C for the start of each target, with which it records its arguments."""
        self._seeded = [unit.functions[name] for name in targets if name in unit.functions]
        return {each.name: recording(each, number) for number, each in enumerate(self._seeded) if not each.error}

    def seeds(self) -> dict[str, list[Seed]]:
        """Return the arguments that the targets got when the program ran."""
        return seeds_in((self.folder / "seeds").read_bytes(), self._seeded)

    def build(self, probed: bytes, runtime: str) -> None:
        """`probed` is the text of `unit` with probes, which the `runtime` file defines."""
        project, linker = self._project, self._tools.linker
        if not self._includer:
            probed = b"#define main ocelot_source_main\n" + probed
        try:
            program = with_probes(probed, runtime, project.compiler, project.flags, self.folder, self._tools.observer)
        except Uncompilable as error:
            if complaint := compiler_complaint(project, self._parsed.preprocessed.text):
                raise OcelotError(f"Cannot compile {self.name}: {complaint}. Fix that first.") from None
            raise OcelotError(
                f"{self.name} compiles, but not with probes: {error}. This is {A_BUG}: please report it."
            ) from None
        program += RUNTIME / "programs" / "seeds.c", *self._objects()
        if self._has_made_up_arguments:
            program.append(self._tools.confinement.support().object)
        libraries = self._flags.linking.words()
        others = linker.completing([*program, *libraries], self._request.environment.link).files
        if (result := linker.link([*program, *linker.objects(others), *libraries], self.folder / "main")).status:
            raise OcelotError(f"Cannot link {self.name}: {result.complaint}. It needs a main, and perhaps --link.")

    def run(self, environment: Mapping[str, str]) -> Finished:
        """Run the program.

        The user's own code runs as they would run it. It is confined if it holds tests that Ocelot wrote.
        """
        program, observer = self.folder / "main", self._tools.observer
        (seeds := self.folder / "seeds").touch()
        environment = {**self._environment, **environment, "OCELOT_SEEDS": str(seeds)}
        if self._has_made_up_arguments:
            return Sandbox(self._tools.confinement, self.folder).run(program, environment, observer, _SECONDS)
        env = {**library_path(self._project.flags), **environment}
        return run([program], cwd=self.folder, env=env, observer=observer, seconds=_SECONDS)
