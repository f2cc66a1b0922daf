"""The flags that choose what a compiler writes, and where. Ocelot drops them, since it makes those choices itself.

One of them could leave a file in the project, or change the text or the messages that Ocelot reads.
"""

import re
from collections.abc import Iterator

Flag = tuple[str, ...]  # an option with its argument, or a file

_STEPS = (
    r"[cSE]|o.*|x.*|shared|fsyntax-only|pipe|emit-.*|fwhole-program|f(no-)?(lto.*|fat-lto-objects)"
    r"|-(output|compile|assemble|preprocess|language|analyze)(=.*)?"
)
_DEPENDENCIES = r"M[MDPGV]?|MMD|M[FTQJ].*|-(write-)?(user-)?dependencies|dependency-(file|dot)|fdeps-.*"
_SIDE_FILES = (
    r"-?save-(temps|stats).*|aux-info.*|-?dump(base|base-ext|dir)|f(no-)?dump-.*|fstack-usage|fcallgraph-info.*"
    r"|f(no-)?time-(trace|report).*|fopt-info.*|fsave-optimization-record.*|foptimization-record-.*|gsplit-dwarf.*"
    r"|-?serialize-diagnostic.*|fproc-stat-report.*|time(=.*)?|fcompare-debug.*|gen-cdb-fragment-path"
    r"|index-(store|unit-output)-path|fcrash-diagnostics.*|fmodules-cache-path=.*|fthin-link-bitcode=.*"
    r"|-?coverage|ftest-coverage|f(cs-)?profile-(arcs|dir|note|generate|instr-generate)(=.*)?|fcoverage-(mapping|mcdc)"
    r"|f(condition|path)-coverage|pg?"
)
_PREPROCESSED_TEXT = (
    r"P|CC?|d[aAdDHiIMNpPUx]+|fdirectives-only|fpch-.*|fno-pch-timestamp|Winvalid-pch|fuse-line-directives"
    r"|frewrite-.*|fminimize-whitespace|fkeep-system-includes|fdebug-cpp"
)
_MESSAGES = (
    r"f(no-)?(diagnostics-.*|(color|caret)-diagnostics|ansi-escape-codes|show-(column|source-location))"
    r"|f(message-length|max-errors|error-limit|macro-backtrace-limit|track-macro-expansion)(=.*)?|Wfatal-errors"
    r"|[vHQ]|-verbose|###"
)
_OF_COMPILER = re.compile(rf"-({_STEPS}|{_DEPENDENCIES}|{_SIDE_FILES}|{_PREPROCESSED_TEXT}|{_MESSAGES})")

# For each option that passes words on to another tool: those that are dropped, and those of them that take a value.
_OF_TOOLS = {
    "-Wp": (_OF_COMPILER, re.compile(r"-(MM?D|M[FTQ]|dependency-(file|dot))")),
    "-Wa": (re.compile(r"-(a[a-z]*|-?MD)(=.*)?"), re.compile(r"--?MD")),
    "-Wl": (
        re.compile(r"--?(Map|cref|print-map|dependency-file|out-implib|reproduce|why-extract|time-trace)(=.*)?|-M"),
        re.compile(r"--?(Map|dependency-file|out-implib|reproduce)"),
    ),
    "-Xclang": (_OF_COMPILER, re.compile(r"-(M[TQ]|dependency-(file|dot)|serialize-diagnostic-file)")),
}
_ONE_WORD_FORMS = {"-Xpreprocessor": "-Wp", "-Xassembler": "-Wa", "-Xlinker": "-Wl", "-Xclang": "-Xclang"}


def without_output_flags(flags: Iterator[Flag]) -> Iterator[Flag]:
    """Drop the flags that choose output, also where they are passed on to the preprocessor, assembler or linker."""
    awaiting_value: set[str] = set()  # the tools whose next word is the value of a dropped option

    def is_kept(tool: str, word: str) -> bool:
        dropped, with_value = _OF_TOOLS[tool]
        if tool in awaiting_value:
            awaiting_value.remove(tool)
            return False
        if with_value.fullmatch(word):
            awaiting_value.add(tool)
        return not dropped.fullmatch(word)

    for flag in flags:
        tool, *words = flag[0].split(",")
        if flag[0] in _ONE_WORD_FORMS:
            if is_kept(_ONE_WORD_FORMS[flag[0]], flag[1]):
                yield flag
        elif tool in _OF_TOOLS:
            if kept := [word for word in words if is_kept(tool, word)]:
                yield (",".join([tool, *kept]),)
        elif not _OF_COMPILER.fullmatch(flag[0]):
            yield flag
