"""The compiler options of Ocelot's own builds."""

from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import Compiler, accepted

FAST, STRICT = "fast", "strict"
AS_PREPROCESSED = ("-w", "-O0", "-undef", "-nostdinc", "-x", "c")  # the driver's part still uses macros

_CHECKS = (
    "-fsanitize=undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
)  # runtime/common/faults.c handles them
_LINES = ("-gdwarf-4", "-g1")  # addr2line 2.40 names the wrong file with version 5
# The fast worker watches the operands of these, so the compiler must leave the calls in.
_WATCHED = "strcmp strncmp strcasecmp strncasecmp memcmp strstr strchr strspn strcspn strpbrk"
_OWN = {
    FAST: ("-fstack-protector-strong", *(f"-fno-builtin-{name}" for name in _WATCHED.split())),
    STRICT: ("-fsanitize=address",),
}
_ANY_CALLEE = "-fno-sanitize=function"  # a stub is called through a cast, which clang would take for a fault
_FILL_LOCALS = "-ftrivial-auto-var-init=pattern"  # or a run would see what the last one left, and no seed would fix it
_COUNT_BLOCKS = "-fsanitize-coverage=trace-pc"  # a linked file has no probes, but its work is counted and its loops end
# These two make the code quicker to compile. With the first, it is the strict worker that sees a pointer wrap round.
_ANY_POINTER_SUM = "-fno-sanitize=pointer-overflow"
_CHECK_BY_CALLS = "--param=asan-instrumentation-with-call-threshold=0"


def options_for(kind: str, compiler: Compiler, *, linked: bool = False) -> tuple[str, ...]:
    """Return the options for the source in a worker, or for a file that is `linked` with it."""
    optional = [_ANY_CALLEE]
    if kind == STRICT:
        optional.append(_CHECK_BY_CALLS)
    else:
        optional += _FILL_LOCALS, _ANY_POINTER_SUM
        if linked:
            optional.append(_COUNT_BLOCKS)
    return *_CHECKS, *_LINES, *_OWN[kind], *accepted(compiler, Flags(tuple((flag,) for flag in optional))).words()
