"""Preprocesses a source as its own build does: with the cross compiler, or else with that compiler's macros."""

from pathlib import Path

from ocelot_lsp.base.cache import fetch_object, store_object
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.parse import predefined_macros
from ocelot_lsp.project import toolchain
from ocelot_lsp.project.flags import Flags, is_for_preprocessor
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.target import Target
from ocelot_lsp.project.toolchain import Compiler

_INCLUDE = Path(__file__).with_name("include")
_OF_CLANG = ("__clang", "__llvm", "__GNUC", "__VERSION__")
_AS_GCC = {"__GNUC__": "12", "__GNUC_MINOR__": "2", "__GNUC_PATCHLEVEL__": "0", "__GNUC_STDC_INLINE__": "1"}


def preprocessor_for(project: Project, file: Path, observer: Observer | None) -> tuple[Compiler, Flags]:
    """Return the compiler and the flags that give the target's view of a file of the project."""
    target = project.target
    if not (target and target.is_known):
        return project.compiler, project.flags if file == project.source else project.flags_for(file)
    flags = project.target_flags_for(file)
    has_own_library = ("-nostdinc",) in flags.items
    overrides = [] if has_own_library else [_INCLUDE / "overrides"]
    if target.compiler:
        return target.compiler, flags + _searching(overrides)
    library = [] if has_own_library else [*overrides, _INCLUDE / "libc", *target.header_folders]
    macros = _macros_of(target, flags, observer)
    predefined = Flags((("-undef",), ("-nostdinc",), *(("-D", f"{name}={value}") for name, value in macros.items())))
    own = flags.where(lambda flag: is_for_preprocessor(flag) or flag[0].startswith("-std="))
    return project.compiler, predefined + toolchain.accepted(project.compiler, own) + _searching(library)


def _searching(folders: list[Path]) -> Flags:
    return Flags(tuple(("-isystem", str(folder)) for folder in folders))


def _macros_of(target: Target, flags: Flags, observer: Observer | None) -> dict[str, str]:
    """Return what the target's compiler would predefine. libclang knows the processors, but not every new one."""
    options = target.clang_options(flags)
    key = ["predefined macros", target.name, *options]
    macros: dict[str, str] | None = fetch_object(key)
    if macros is None:
        found = predefined_macros(options, observer) or predefined_macros(target.clang_options(Flags()), observer)
        macros = {name: value for name, value in found.items() if not name.startswith(("__STDC", "__GCC_HAVE_DWARF"))}
        if "clang" not in target.name:
            macros = {name: value for name, value in macros.items() if not name.startswith(_OF_CLANG)} | _AS_GCC
        if "xtensa" in target.name:
            macros = {name: value for name, value in macros.items() if not name.startswith("__riscv")}
            macros |= {"__XTENSA__": "1", "__xtensa__": "1"}
        store_object(key, macros)
    return macros
