"""The machine that a cross build is for: its compiler if that is installed, and else what its name and flags tell."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.project.dialect import SHORT_ENUMS, UNSIGNED_CHAR, flags_in_effect, stated_flags
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import Compiler

# Words in a compiler's name, each with the triple by which libclang knows that family.
_TRIPLES = {
    r"aarch64|arm64": "aarch64-none-elf",
    r"\barm.*linux": "arm-linux-gnueabihf",
    r"\b(icc)?arm|thumb|cortex": "arm-none-eabi",
    r"avr(?!32)": "avr",
    r"msp430": "msp430",
    r"riscv64": "riscv64-none-elf",
    r"riscv|xtensa": "riscv32-none-elf",  # libclang lacks Xtensa, whose types are the same
    r"\bi[3-6]86": "i386-linux-gnu",
}
FAMILIES = "aarch64, arm-none-eabi, avr, i386, msp430, riscv32, riscv64, xtensa"
_SIGNED_CHAR_FAMILIES = ("avr", "msp430", "i386", "x86_64")
_PROCESSOR_FLAG = re.compile(r"-m(thumb|(cpu|arch|mcu|abi|fpu|float-abi)=[\w.+-]+)$")
# These describe the target, or only matter to its compiler and its linker.
_NOT_FOR_HOST = re.compile(
    r"-(m.*|-?target.*|arch|-?specs.*|-sysroot|isysroot|T.*|nostd.*|nostartfiles|B.*|include|imacros|[lLu]|Xlinker"
    r"|W(?!no-).*|pedantic.*|O.*|static.*|f(no-)?(pack-struct|lto|pic|PIC|pie|PIE|(un)?signed-char|short-enums).*)$"
)


@dataclass(frozen=True)
class Target:
    name: str  # of its compiler, or as the settings give it
    compiler: Compiler | None  # None if it is not installed, or may not be run yet
    triple: str  # empty if only the compiler knows the machine
    type_flags: frozenset[str]  # those of `dialect`'s flags that are in effect there

    @property
    def is_known(self) -> bool:
        """Whether its types can be found out."""
        return bool(self.compiler or self.triple)

    @property
    def host_dialect(self) -> Flags:
        """The flags that give the host the target's `char` and enums."""
        char = UNSIGNED_CHAR if UNSIGNED_CHAR in self.type_flags else "-fsigned-char"
        return Flags(tuple((flag,) for flag in (char, *self.type_flags & {SHORT_ENUMS})))

    def clang_options(self, flags: Flags) -> list[str]:
        """Return the options with which libclang predefines this machine's macros."""
        processor = [] if "xtensa" in self.name else processor_flags(flags).words()
        return [f"--target={self.triple}", *processor, *self.host_dialect.words()]

    @property
    def header_folders(self) -> list[Path]:
        """Where an installed toolchain keeps its C library's headers. Finding them runs nothing."""
        if not (path := shutil.which(self.name)):
            return []
        prefix, machine = Path(path).resolve().parents[1], self.name.rpartition("-")[0]
        places = (prefix / machine / "include", prefix / "lib" / machine / "include")
        return [place for place in places if machine and place.is_dir()]


def processor_flags(flags: Flags) -> Flags:
    return flags.where(lambda flag: _PROCESSOR_FLAG.match(flag[0]))


def triple_of(name: str, flags: Flags) -> str:
    """Return libclang's name for the machine that a compiler's name and flags stand for, or nothing."""
    words = flags.words()
    asked = [flag[-1].rpartition("=")[2] for flag in flags.items if re.match(r"--?target", flag[0])]
    if any(word.startswith("-march=rv32") for word in words):
        asked.append("riscv32")
    if "-m32" in words:
        asked.append("i386")
    text = asked[-1] if asked else name
    return next((triple for pattern, triple in _TRIPLES.items() if re.search(pattern, text)), "")


def target_of(name: str, compiler: Compiler | None, flags: Flags) -> Target:
    triple = triple_of(name, flags)
    if compiler:
        return Target(name, compiler, triple, flags_in_effect(compiler, flags))
    usual = set()
    if triple and not triple.startswith(_SIGNED_CHAR_FAMILIES):
        usual.add(UNSIGNED_CHAR)
    if triple == "arm-none-eabi" and "clang" not in name:
        usual.add(SHORT_ENUMS)
    return Target(name, None, triple, frozenset(stated_flags(flags, usual)))


def for_host(flags: Flags) -> Flags:
    """Return a cross build's flags as the host's compiler takes them.

    The project's folders come after the host's own, so that its C library hides nothing from the test framework.
    """
    items = []
    for option, *arguments in flags.where(lambda flag: not _NOT_FOR_HOST.match(flag[0])).items:
        if option in ("-I", "-isystem"):
            items.append(("-idirafter", *arguments))
        elif option == "-ffreestanding":
            items.append(("-fno-builtin",))
        else:
            items.append((re.sub(r"^-std=c(?=\d)", "-std=gnu", option), *arguments))
    return Flags(tuple(items))
