"""Past a limit comes a refusal that names it, and the file's other functions go on."""

import pytest

from ocelot_lsp import OcelotError, generate, list_functions

from support import passing_tests

PAST = {
    "is nested 3,002 levels deep, and the limit is 2,048": f"int big(int x) {{ return {'+'.join('x' * 3001)}; }}",
    "has 16,385 goals, and the limit is 16,384": "int big(int x) {\n" + "if (x) x--;\n" * 8192 + "return x; }",
}


@pytest.mark.parametrize("reason", PAST)
def test_a_function_that_is_too_large_and_its_callers(write, reason):
    report = generate(
        write("big.c", PAST[reason] + "\nint caller(void) { return big(1); }\nint one(void) { return 1; }")
    )

    advice = f"{reason}. Split that function."
    assert [function.problem for function in report.functions] == [f"it {advice}", f"big {advice}", ""]
    assert passing_tests(report.test_file) == 1


def test_too_many_input_values(write):
    fields = ", ".join(f"a{number}[4096]" for number in range(9))
    source = write("wide.c", f"struct wide {{ int {fields}; }};\nint f(struct wide *p) {{ return p->a0[1]; }}")

    with pytest.raises(OcelotError, match="input values, and the limit is 32,768"):
        generate(source, ranges=[f"p->a{number}[]=1..2" for number in range(9)])


def test_a_file_that_is_too_large(write):
    with pytest.raises(OcelotError, match="has 33 MB, and the limit is 32"):
        generate(write("huge.c", b" " * (33 << 20)))


def test_deep_nesting_within_the_limit(write):
    text = "int f(int x) { return " + "(" * 2000 + "x > 1" + ")" * 2000 + " ? 1 : 0; }\nvoid nothing(void) {}"

    assert [each.summary.split(", ")[1] for each in generate(write("deep.c", text)).functions] == [
        "2 of 2 branches",
        "no branches",
    ]


def doubling(times, text):
    return f"#define A0 {text}\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(times))


FAR_PAST = {
    "big.c:1: a statement has over 16,384 tokens": f"int big(int x) {{ return {'!' * 100_000}x; }}",
    "big.c:1: brackets are nested over 4,096 deep": f"int big(int x) {{ return {'(' * 9000}x{')' * 9000}; }}",
    "big.c:1: a block has over 8,192 `else if`": f"int big(int x) {{ {'if (x) x--; else ' * 9000}; return x; }}",
    "big.c:20: a function has over 500,000 tokens": doubling(18, "x++;") + "int big(int x) { A18 return x; }",
    "it expands to over 48 MB": doubling(40, f'"{"x" * 4000}"') + "const char *big(void) { return A40; }",
}


@pytest.mark.parametrize("reason", FAR_PAST)
def test_a_file_that_is_far_past_a_limit_is_refused_before_it_is_parsed(write, reason):
    with pytest.raises(OcelotError, match=f"{reason}, which is the limit"):
        generate(write("big.c", FAR_PAST[reason]))


def test_a_long_table_is_past_no_limit(write):
    numbers = ", ".join(["1"] * 20_000)
    text = f"int a[] = {{{numbers}}};\nint f(void) {{ static const int b[] = {{{numbers}}}; return b[7]; }}"

    assert [each.name for each in list_functions(write("table.c", text))] == ["f"]
