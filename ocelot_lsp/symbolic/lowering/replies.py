"""What a stub does, for the search for inputs: templates/stubs.c.j2 in brief. A proof knows nothing of stubs."""

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.inputs.stubs import Stub, StubOutput
from ocelot_lsp.symbolic.logic.terms import WORD, Term
from ocelot_lsp.symbolic.lowering import strings
from ocelot_lsp.symbolic.lowering.model import LibraryCall
from ocelot_lsp.symbolic.lowering.places import Lvalue
from ocelot_lsp.symbolic.program import BasicBlock, End


def reply(call: LibraryCall, stub: Stub) -> Term:
    t, code, places = call.terms, call.code, call.whole.places
    if not stub.returns:
        code.end(End.CLEAN)
    if not (stub.returns and stub.reply) or len(call.values) < len(stub.signature.parameters):
        return call.any_result()
    ctype, records = stub.state_records()
    state, replies = call.whole.statics.variable(stub.state, ctype), records[ctype.key].fields[1]
    calls = code.load(code.memory, state, 4)
    code.store(code.memory, state, t.binary("add", calls, 1))
    position = t.binary("mul", t.resize(t.binary("urem", calls, stub.replies), WORD), replies.type.inner.size)
    own = Lvalue(
        replies.type.inner, code.memory, code.hold(t.offset(t.offset(state, replies.bit_offset // 8), position))
    )
    fields = {f.name: places.read(places.part(own, f.type, f.bit_offset)) for f in records[own.type.key].fields}
    arguments = {
        parameter.name: value for parameter, value in zip(stub.signature.parameters, call.values, strict=False)
    }
    for output in stub.outputs:
        _write(call, output, fields, arguments)
    if stub.sets_errno:
        errno = call.whole.statics.errno
        code.store(
            code.memory, errno, t.ite(t.nonzero(fields["error"]), fields["error"], code.load(code.memory, errno, 4))
        )
    if call.result.kind is Kind.VOID or call.result.identity != stub.signature.result.identity:
        return call.any_result()
    if stub.transfer_limit:
        most = t.resize(arguments[stub.transfer_limit], fields["result"].width)
        return t.ite(t.test("slt", most, fields["result"]), most, fields["result"])
    return fields["result"]


def _write(call: LibraryCall, output: StubOutput, fields: dict[str, Term], arguments: dict[str, Term]) -> None:
    t, code, after = call.terms, call.code, BasicBlock()
    to, given = arguments[output.name], fields[output.name]
    code.jump_if(t.test("eq", to, 0), after)
    if output.form == "value":
        code.store(code.memory, to, given)
    else:
        code.jump_if(t.test("eq", given, 0), after)
    if output.form == "string":
        strings.copy(LibraryCall(call.whole, "strcpy", [to, given], [], call.result))
    elif output.form != "value":
        count = t.const(1, WORD)
        if output.form == "array":
            count, room = t.resize(fields[f"{output.name}_count"], WORD), t.resize(arguments[output.length], WORD)
            count = t.ite(t.test("ult", room, count), room, count)
        code.copy(code.memory, to, t.binary("mul", count, output.type.inner.size), code.memory, given)
    code.enter(after)
