"""The first part of a test: the variables that hold its input, and how the rest of the test refers to them."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from ocelot_lsp.frontend.ctype import CType, Kind, array_of, pointer_to
from ocelot_lsp.frontend.fields import path_to
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.harness.unions import tested_fields
from ocelot_lsp.inputs.command_line import command_line_parameters
from ocelot_lsp.inputs.libc import JUMP_BUFFER_ELEMENT
from ocelot_lsp.inputs.producers import Routine
from ocelot_lsp.inputs.scope import RESULT, VARIADIC, FunctionScope
from ocelot_lsp.inputs.slots import NONE, Choice, Home, Look, Steps
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.inputs.values import Leaf, Object
from ocelot_lsp.output.clashes import HELPER_NAMES
from ocelot_lsp.output.initialisers import braces, bytes_of, initialiser, is_zero
from ocelot_lsp.output.numbered_codes import is_tag
from ocelot_lsp.output.producer_calls import producer_statements
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import THROUGH, Case, Expect, Pointer, Where
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assign, Call, Declare, Release, Statement

_ZEROS = {Kind.POINTER: "NULL", Kind.FLOAT: "0.0", Kind.RECORD: "{0}", Kind.ARRAY: "{0}"}
_LONGEST_INLINE = 40  # characters of a string that is passed as a literal


class Arrangement:
    def __init__(self, case: Case, scope: FunctionScope, speller: Speller) -> None:
        self._case = case
        self._scope = scope
        self._speller = speller
        self._objects = case.objects
        self._used: set[str] = set()
        self._pointers: dict[int, list[Leaf]] = defaultdict(list)  # to each region
        for leaf in (leaf for each in case.objects.values() for leaf in each.leaves):
            if isinstance(leaf.value, Choice) and leaf.value.region != NONE:
                self._pointers[leaf.value.region].append(leaf)
        self._made = {index: each.region.producer for index, each in case.objects.items() if each.region.producer}
        for index in self._made:
            self._pointers.setdefault(index, [])
        self._inline = self._choose_inline()
        self._names = self._choose_names()
        self._kept_open = {
            check.where.region: self.fresh_name("written")
            for check in case.checks
            if check.expect is Expect.STREAM and check.where.region in case.freed
        }
        self._declared: list[int] = []
        self.declarations: list[Statement] = []
        self.setup: list[Statement] = []
        self.results: dict[int, str] = {}  # the expression for the result of each call

        for index in self._pointers:
            self._declare(index, set())
        self.declarations += (
            Declare(f"FILE *{name}", f"keep_open({self._names[index]})") for index, name in self._kept_open.items()
        )
        for index, each in case.objects.items():
            if each.region.name == FAILING_ALLOCATION and self._made:  # the set-up may allocate any number of times
                self.setup += (Assign(FAILING_ALLOCATION, f"allocations_made + {leaf.value}") for leaf in each.leaves)
            elif each.region.home in (Home.GLOBAL, Home.MADE):
                self._assign(index, each.leaves)
            elif each.region.home is Home.STDIN:
                self.setup.append(Call(f"feed_stdin({literals.string(bytes_of(each.leaves, 0))})"))

    @property
    def characters(self) -> set[int]:
        """The bytes of the test's strings."""
        texts = (each for each in self._objects.values() if each.region.look is Look.TEXT)
        return {byte for each in texts for byte in bytes_of(each.leaves, 0)}

    def fresh_name(self, wanted: str) -> str:
        wanted = wanted.strip("_") if wanted.strip("_").isidentifier() else "value"
        wanted = f"the_{wanted}" if wanted in self._speller.reserved or wanted in HELPER_NAMES else wanted
        name = next(
            n for number in range(1, 9999) if (n := f"{wanted}{number if number > 1 else ''}") not in self._used
        )
        self._used.add(name)
        return name

    def arguments(self, call: int) -> list[str]:
        leaves = [leaf for leaf in self._objects[0].leaves if leaf.steps[0] == call]
        typed = not self._scope.has_prototype
        arguments = []
        for name, ctype in self._scope.parameters:
            own = [leaf for leaf in leaves if leaf.steps[1] == name]
            if ctype.kind is Kind.RECORD:
                arguments.append(f"({ctype.qualified(const=False).declare()}){initialiser(own, 2, self._spell)}")
            else:
                arguments.append(self._spell(own[0], typed=typed) if own else "NULL")
        for _, group in groupby((leaf for leaf in leaves if leaf.steps[1] == VARIADIC), lambda leaf: leaf.steps[2]):
            own = list(group)
            ctype = self._scope.variadic_types[int(own[0].steps[3])]
            is_record = ctype.kind is Kind.RECORD
            arguments.append(
                f"({ctype.declare()}){initialiser(own, 4, self._spell)}"
                if is_record
                else self._spell(own[0], typed=True)
            )
        return arguments

    def expression(self, where: Where) -> str:
        steps = where.steps
        if where.region == 0:
            return _follow(self.results[int(steps[0])], steps[2:]) if steps[1:2] == (RESULT,) else str(steps[0])
        if made := next((index for index in self._made if self._objects[index].region.setup == where.region), None):
            return f"{steps[1]}({self.address(made)})"
        name, each = self._kept_open.get(where.region, self._names[where.region]), self._objects[where.region]
        if each.region.look is Look.MATRIX and steps:
            return _follow(name, (*divmod(int(steps[0]), each.columns), *steps[1:]))
        if not self._is_single(where.region) or not steps:
            return _follow(name, steps)
        return _follow(name, (THROUGH, *steps[1:]) if self._is_pointer(where.region) else steps[1:])

    def address(self, index: int, offset: int = 0) -> str:
        """Return the C for the address of a byte of a region."""
        if index in self._inline:
            return literals.string(bytes_of(self._objects[index].leaves, 0))
        each, name = self._objects[index], self._names[index]
        ctype = each.region.type
        is_array = each.region.home is Home.GLOBAL and ctype.kind is Kind.ARRAY
        start = name if self._is_pointer(index) or is_array or not self._is_single(index) else f"&{name}"
        stride = ctype.inner.size if is_array else ctype.size
        if not offset:
            return start
        if offset % stride or each.region.look in (Look.FLEXIBLE, Look.MATRIX):
            return f"(const char *){start} + {offset}"
        return f"{start} + {offset // stride}"

    def address_of_part(self, index: int, offset: int, pointer: CType) -> str | None:
        """Return the C for a pointer into a region. Inside a struct it names the field, so that fields can move."""
        region, target = self._objects[index].region, pointer.inner
        is_table = region.type.kind is Kind.ARRAY and region.type.inner.kind is not Kind.RECORD
        if (region.type.is_number or is_table or not offset) and self._fits(index, pointer):
            return self.address(index, offset)
        if region.type.size and region.look is Look.OBJECT:
            element, inside = divmod(offset, region.type.size)

            def is_target(part: CType) -> bool:
                return part.identity == target.identity or (target.kind is Kind.VOID and part.kind is not Kind.ARRAY)

            if (steps := path_to(inside, region.type, self._scope.unit.records, is_target)) is not None:
                return f"&{self.expression(Where(index, (element, *steps)))}"
        return None if offset else f"({pointer.qualified(const=False).declare()}){self.address(index)}"

    def _fits(self, index: int, pointer: CType) -> bool:
        """Say whether the address of a region can be given to a pointer of this type without a cast."""
        region = self._objects[index].region
        is_same_type = pointer.inner.identity in (region.type.identity, "void")
        return is_same_type or region.look is Look.MATRIX or region.home is Home.STREAM

    def releases(self) -> list[Release]:
        """Return the calls that release what the test itself opened or allocated."""
        releases = [Release("fclose", name) for name in self._kept_open.values()]
        has_owners = any(each.region.owner != NONE for each in self._objects.values())
        for index in reversed(self._declared) if has_owners else self._objects:  # as runtime/common/producers.c does
            if index in self._made and index not in self._case.freed and (routine := self._releaser(index)):
                releases.append(Release(routine.name, self.address(index)))
        for index in self._pointers:
            region = self._objects[index].region
            if index not in self._case.freed and (region.home is Home.STREAM or region.look is Look.FLEXIBLE):
                releases.append(Release("fclose" if region.home is Home.STREAM else "free", self._names[index]))
        return releases

    def _releaser(self, index: int) -> Routine | None:
        """Return the routine that releases an object, or None if the target has done that."""
        release = self._made[index].release
        return None if release and release.name == self._scope.function.name else release

    def _is_single(self, index: int) -> bool:
        each = self._objects[index]
        return each.region.look in (Look.OPAQUE, Look.FLEXIBLE) or (
            each.region.look is Look.OBJECT and each.extent == 1
        )

    def _is_pointer(self, index: int) -> bool:
        region = self._objects[index].region
        if region.producer:
            return not region.producer.is_stored
        return index in self._case.freed or region.look is Look.FLEXIBLE or region.home is Home.STREAM

    def _is_const(self, index: int) -> bool:
        untouched = index not in self._case.changed and index not in self._case.freed
        return untouched and all(leaf.type.inner.const for leaf in self._pointers[index])

    def _is_word_of_argv(self, index: int) -> bool:
        """Say whether this is a string of `main`'s command line that the code leaves as it is."""
        is_untouched = not (self._objects[index].region.written or index in self._case.changed | self._case.freed)
        names = command_line_parameters(self._scope)
        return is_untouched and names is not None and self._objects[index].region.path.startswith(f"{names[1]}[")

    def _choose_inline(self) -> set[int]:
        """Strings that need no variable. Equal literals may share an address, so only one of them is inline."""
        mentioned = {check.where.region for check in self._case.checks} | {
            where.region for where in self._case.unstable
        }
        mentioned |= {
            check.value[0]
            for check in self._case.checks
            if check.expect is Expect.INTO and isinstance(check.value, tuple)
        }
        logged = (value for call in self._case.log.calls for value in call.values.values()) if self._case.log else ()
        mentioned |= {value.region for value in logged if isinstance(value, Pointer)}
        texts = {}
        for index, pointers in self._pointers.items():
            each = self._objects[index]
            if (
                each.region.look is Look.TEXT
                and each.region.home is Home.FRESH
                and len(pointers) == 1
                and index not in mentioned
            ):
                text = bytes_of(each.leaves, 0)
                fits = each.region.terminated and each.extent == len(text) + 1 <= _LONGEST_INLINE
                if (
                    fits
                    and (self._is_const(index) or self._is_word_of_argv(index))
                    and each.region.type.key == "char"
                    and pointers[0].type.inner.key in ("char", "void")
                ):
                    texts[index] = text
        counts = Counter(texts.values())
        return {index for index, text in texts.items() if counts[text] == 1}

    def _choose_names(self) -> dict[int, str]:
        names = {index: each.region.name for index, each in self._objects.items() if each.region.home is Home.GLOBAL}
        self._used.update(names.values())
        wanted: dict[int, str] = {}
        for index in (index for index in self._objects if index in self._pointers and index not in self._inline):
            passed = (
                leaf for leaf in self._objects[0].leaves if leaf in self._pointers[index] and len(leaf.steps) == 2
            )
            wanted[index] = next((str(leaf.steps[1]) for leaf in passed), self._objects[index].region.name)
        alike = Counter(wanted.values())
        seen: Counter[str] = Counter()
        for index, name in wanted.items():  # a buffer is told from its like by its owner, and anything else by a number
            seen[name] += 1
            is_passed = any(leaf in self._objects[0].leaves for leaf in self._pointers[index])
            if alike[name] > 1 and not is_passed and index not in self._made:
                pointer = self._pointers[index][0]
                owner = next((names.get(at) for at, each in self._objects.items() if pointer in each.leaves), None)
                is_buffer = owner and pointer.steps[1:] == (name,) and not self._is_single(index)
                name = f"{owner}_{name}" if is_buffer else f"{name}{seen[name]}"
            names[index] = self.fresh_name(name)
        return names

    def _constants_for(self, leaf: Leaf) -> tuple[Node, ...]:
        """Return the constants that may name a value.

        A zero has no name, and so is left out, where no branch of the test looks at it. A field that tells a struct's
        kind may have its names only in other functions than the target's.
        """
        field = leaf.steps[-1]
        if leaf.value == 0 and leaf.constants and self._is_untested_field(leaf):
            return ()
        if leaf.constants or not (leaf.value and len(leaf.steps) == 2 and is_tag(str(field))):
            return leaf.constants
        owner = next((each.region.type for each in self._objects.values() if leaf in each.leaves), leaf.type)
        return self._speller.constants_of_field(owner.key, str(field))

    def _is_untested_field(self, leaf: Leaf) -> bool:
        """Say whether only branches that the test does not come to look at a field, and no assertion does."""
        field = leaf.steps[-1]
        if field not in self._untested_fields or any(field in check.where.steps for check in self._case.checks):
            return False
        return any(each.region.home is Home.FRESH and leaf in each.leaves for each in self._objects.values())

    @cached_property
    def _untested_fields(self) -> set[str]:
        goals = self._scope.function.all_goals
        return tested_fields(goals, (1 << len(goals)) - 1) - tested_fields(goals, self._case.outcome.hits)

    def _spell(self, leaf: Leaf, *, typed: bool = False) -> str:
        choice = leaf.value
        if leaf.steps[1:2] + leaf.steps[3:] == ("reply", "error") and isinstance(choice, int):
            return self._speller.error(choice, leaf.constants)
        if not isinstance(choice, Choice):
            return self._speller.number(choice, leaf.type, self._constants_for(leaf), typed=typed, flags=leaf.is_flags)
        cast = f"({leaf.type.qualified(const=False).declare()})"
        if choice.region == NONE:
            return choice.symbol or (f"{cast}NULL" if typed else "NULL")
        each = self._objects[choice.region]
        address = self.address(choice.region, leaf.position * each.region.stride)
        return address if self._fits(choice.region, leaf.type) else cast + address

    def _declare(self, index: int, pending: set[int]) -> None:
        """Declare an object.

        What an object points to comes first. A pointer that closes a cycle is assigned afterwards.
        """
        if index in self._declared or index in self._inline:
            return
        if index in self._made:
            self._make(index)
            return
        each, pending = self._objects[index], pending | {index}
        now: list[Leaf] = []
        later: list[Leaf] = []
        for leaf in each.leaves:
            target = leaf.value.region if isinstance(leaf.value, Choice) else NONE
            if target != NONE and target not in pending:
                self._declare(target, pending)
            is_late = target in pending or (each.region.look is Look.FLEXIBLE and not is_zero(leaf))
            (later if is_late else now).append(leaf)
        self._declared.append(index)
        self.declarations.append(
            self._declaration(index, replace(each, leaves=tuple(now)), const=self._is_const(index) and not later)
        )
        self._assign(index, tuple(later))

    def _make(self, index: int) -> None:
        """Write the calls that make an object.

        Its calls follow all declarations, unless another object is made from it.
        """
        region, owner = self._objects[index].region, ""
        if region.owner != NONE:
            self._declare(region.owner, set())
            owner = self.address(region.owner)
        setup = self._objects[region.setup].leaves
        declaration, calls = producer_statements(self._made[index], self._names[index], owner, setup, self._speller)
        self._declared.append(index)
        self.declarations.append(declaration)
        is_owner = any(each.region.owner == index for each in self._objects.values())
        (self.declarations if is_owner else self.setup).extend(calls)

    def _declaration(self, index: int, each: Object, *, const: bool) -> Declare:
        name, region = self._names[index], each.region
        spellings = (
            other.region.type for other in self._objects.values() if other.region.type.identity == region.type.identity
        )
        element = (next(spellings) if region.type.kind is Kind.RECORD else region.type).qualified(const=const)
        if region.home is Home.STREAM:
            return Declare(f"FILE *{name}", f"stream_of({literals.string(bytes_of(each.leaves, 0))})")
        if region.look is Look.FLEXIBLE:
            tail = self._scope.unit.records[region.type.key].fields[-1].name
            size = f"sizeof *{name}"
            if each.extent:
                size += f" + {each.extent} * sizeof {name}->{tail}[0]"
            return Declare(pointer_to(region.type.qualified(const=False)).declare(name), f"calloc(1, {size})")
        ctype, value = self._typed_value(index, each, element)
        if index not in self._case.freed:
            return Declare(ctype.declare(name), value, "only its address matters" if region.look is Look.OPAQUE else "")
        pointer = pointer_to(ctype if self._is_single(index) else ctype.inner).declare(name)
        if self._is_single(index):
            return Declare(pointer, f"heap_copy(&({ctype.declare()}){_braced(value)}, sizeof *{name})")
        if ctype.count is None:
            return Declare(pointer, f"heap_copy({value}, {each.extent})")
        return Declare(pointer, f"heap_copy(({ctype.declare()}){_braced(value)}, {ctype.count} * sizeof *{name})")

    def _typed_value(self, index: int, each: Object, element: CType) -> tuple[CType, str]:
        if self._is_single(index):
            empty = _ZEROS.get(element.kind, "0")
            return element, initialiser(each.leaves, 1, self._spell) if each.leaves else empty
        count = max(each.extent, 1)
        if element.name == JUMP_BUFFER_ELEMENT:
            return replace(element, name="jmp_buf"), "{0}"
        if each.region.look is Look.MATRIX:
            cells = [
                replace(leaf, steps=(*divmod(int(leaf.steps[0]), each.columns), *leaf.steps[1:]))
                for leaf in each.leaves
            ]
            return array_of(array_of(element, each.columns), -(-count // each.columns)), initialiser(
                cells, 0, self._spell
            )
        codes = [leaf.value for leaf in each.leaves if isinstance(leaf.value, int)]
        if element.is_wide_character and len(codes) < count and all(32 <= code < 127 for code in codes):
            return array_of(element, None if count == len(codes) + 1 else count), "L" + literals.string(bytes(codes))
        text = bytes_of(each.leaves, 0) if each.region.look is Look.TEXT else None
        if text is not None and len(text) < count and (literals.is_text(text) or element.key == "char"):
            return array_of(element, None if count == len(text) + 1 else count), literals.string(text)
        if text is not None and element.const and len(text) == count and all(map(_is_printable, text)):
            return array_of(element, None), literals.string(text)
        if text is not None and element.key == "char":  # a string would have no room for its terminator
            return array_of(element, count), braces([literals.character(byte) for byte in text])
        return array_of(element, count), initialiser(each.leaves, 0, self._spell)

    def _assign(self, index: int, leaves: tuple[Leaf, ...]) -> None:
        setters = self._made[index].callback_setters if index in self._made else {}
        for leaf in (leaf for leaf in leaves if leaf.steps[-1] in setters):
            self.setup.append(Call(f"{setters[str(leaf.steps[-1])]}({self.address(index)}, {self._spell(leaf)})"))
        leaves = tuple(leaf for leaf in leaves if leaf.steps[-1] not in setters)
        for steps, group in groupby(leaves, lambda leaf: leaf.steps[:-1]):
            run = list(group)
            if len(run) > 2 and [leaf.steps[-1] for leaf in run] == list(range(len(run))) and run[0].type.key == "char":
                text = bytes_of(run, len(steps)).ljust(len(run), b"\0")
                self.setup.append(
                    Call(f"memcpy({self.expression(Where(index, steps))}, {literals.string(text)}, {len(run)})")
                )
            else:
                self.setup += (Assign(self.expression(Where(index, leaf.steps)), self._spell(leaf)) for leaf in run)


def _is_printable(byte: int) -> bool:
    return literals.is_text(bytes([byte]))


def _braced(value: str) -> str:
    return value if value.startswith("{") else f"{{{value}}}"


def _follow(text: str, steps: Steps) -> str:
    pending = False  # a dereference that a field would turn into `->`
    for step in steps:
        if pending and not (isinstance(step, str) and step != THROUGH):
            text = f"(*{text})"
        if isinstance(step, int):
            text += f"[{step}]"
        elif step != THROUGH:
            text += f"->{step}" if pending else f".{step}"
        pending = step == THROUGH
    return f"*{text}" if pending else text
