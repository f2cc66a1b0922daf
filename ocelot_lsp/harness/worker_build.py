"""Builds the two workers side by side: the fast one for searching, and the strict one that has the last word."""

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import BugInFile, Cancelled, OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.compilation.options import AS_PREPROCESSED, FAST, STRICT, options_for
from ocelot_lsp.compilation.symbols import names_starting_with
from ocelot_lsp.harness.call_outs import call_outs_of
from ocelot_lsp.harness.driver import Driver
from ocelot_lsp.harness.elsewhere import options_elsewhere, text_elsewhere
from ocelot_lsp.harness.runtime_build import compile_runtime
from ocelot_lsp.sandbox.sandbox import Confinement


@dataclass(frozen=True)
class Workers:
    fast: Path
    strict: Path
    driver: Driver
    confinement: Confinement
    hides_call_outs: bool  # the code may change what a worker cannot restore, without the worker seeing it
    elsewhere: Path | None  # the strict worker as built on another day in another checkout, if that differs


class Builder:
    """Creating one starts on the runtime, which does not depend on the source."""

    def __init__(self, confinement: Confinement, linker: Linker, pool: Executor, observer: Observer) -> None:
        self._confinement = confinement
        self._project = confinement.project
        self._linker = linker
        self._scratch = confinement.scratch
        self._pool = pool
        self._observer = observer
        self._runtimes = {
            kind: pool.submit(compile_runtime, kind, self._project.compiler, self._scratch, observer)
            for kind in (FAST, STRICT)
        }
        pool.submit(confinement.support)
        self._has_mutants = True
        self._hides_call_outs = False

    def build(self, driver: Driver, files: Sequence[Path]) -> Workers:
        for_each = map if driver.is_huge else self._pool.map
        fast, strict = for_each(lambda kind: self._worker(kind, driver, files), (FAST, STRICT))
        driver = driver if self._has_mutants else replace(driver, mutants={})
        elsewhere = self._strict_elsewhere(driver, files)
        return Workers(
            fast, strict, driver, self._confinement, self._hides_call_outs or driver.uses_processor, elsewhere
        )

    def _strict_elsewhere(self, driver: Driver, files: Sequence[Path]) -> Path | None:
        project, linker = self._project, self._linker
        text = text_elsewhere(driver.text, project)
        changes = {file: options_elsewhere(file, project) for file in (*linker.flagged_files, *files)}
        if text == driver.text and not any(changes.values()):
            return None
        unit = self._object("elsewhere", text, options_for(STRICT, project.compiler))
        options = options_for(STRICT, project.compiler, linked=True)
        others = [linker.others.objects([file], [*options, *more])[0] for file, more in changes.items()]
        return self._link(STRICT, driver, [unit, *others], self._scratch / "elsewhere")

    def _cc(self, arguments: Sequence[str | Path], failure: str) -> None:
        result = run([*self._project.compiler.command, *arguments], cwd=self._scratch, observer=self._observer)
        if result.status:
            raise OcelotError(failure.format(result.complaint))

    def _object(self, kind: str, text: bytes, options: Sequence[str]) -> Path:
        unit, source = self._scratch / f"unit-{kind}.o", self._scratch / f"unit-{kind}.c"
        flags = self._project.flags.ours.preprocessed.words()
        failure = f"Cannot compile {self._project.source.name} with Ocelot's probes: {{}}."
        arguments = ["-c", "-pipe", *flags, *options, "-ffunction-sections", *AS_PREPROCESSED, source.name]

        def make() -> bytes:
            source.write_bytes(text)
            self._cc([*arguments, "-o", unit], failure)
            return unit.read_bytes()

        unit.write_bytes(cached([self._project.compiler.identity, *arguments, text], make))
        return unit

    def _unit(self, kind: str, driver: Driver, options: Sequence[str]) -> Path:
        """Compile the instrumented source.

        Only the fast worker has the mutants. If the compiler refuses them, it does without.
        """
        if kind == FAST and driver.mutants:
            try:
                return self._object(kind, driver.text_with_mutants, options)
            except Cancelled:
                raise
            except OcelotError:
                self._has_mutants = False
        return self._object(kind, driver.text, options)

    def _worker(self, kind: str, driver: Driver, files: Sequence[Path]) -> Path:
        compiler = self._project.compiler
        unit = self._unit(kind, driver, options_for(kind, compiler))
        is_alone = not (files or self._linker.flagged_files)
        others = [] if is_alone else self._linker.objects(files, options_for(kind, compiler, linked=True))
        return self._link(kind, driver, [unit, *others], self._scratch / kind)

    def _link(self, kind: str, driver: Driver, objects: Sequence[Path], target: Path) -> Path:
        runtime = self._runtimes[kind].result()
        wraps = {name.removeprefix("__wrap_") for name in names_starting_with("__wrap_", [runtime])}
        checks = names_starting_with("__ubsan_handle_", objects)
        call_outs = call_outs_of(objects, runtime, driver.external_functions)
        options = ["-no-pie", *(["-fsanitize=address"] if kind == STRICT else [])]
        options += (f"-Wl,--wrap={name}" for name in sorted({*wraps, *checks, *call_outs.functions}))
        options += (f"-Wl,--defsym=__wrap_{name}=ocelot_other_fault" for name in sorted(checks - wraps))
        inputs = [runtime, *objects, self._confinement.support().object]
        if call_outs.functions:
            inputs.append(target.with_suffix(".s"))
            inputs[-1].write_text(call_outs.assembly)
        result = self._linker.link([*inputs, *options], target)
        if result.status:
            raise self._cause_of_failed_link(result.complaint)
        if not call_outs.are_all_in(target):
            self._hides_call_outs = True
        return target

    def _cause_of_failed_link(self, complaint: str) -> OcelotError:
        start = f"Cannot link {self._project.source.name}: {complaint}."
        if "asan" in complaint:
            return OcelotError(f"{start} Install the compiler's sanitizer runtime (libasan, or libclang-rt-dev).")
        self._linker.check_flags()
        if re.search(r"(multiple definition of|duplicate symbol:) [`']?(?!ocelot_|__)", complaint):
            return OcelotError(f"{start} Link only one of the files that define it.")
        return BugInFile(f"the flags are good, but the code does not link with Ocelot's runtime ({complaint})")
