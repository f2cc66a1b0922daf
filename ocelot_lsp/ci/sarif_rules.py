"""What each kind of result means, and what to do about it, as a SARIF rule."""

_DESCRIPTIONS = {
    "division-by-zero": "An input makes the code divide by zero, or take a remainder of such a division.",
    "out-of-bounds": "An input makes the code read or write outside an array or a buffer.",
    "signed-overflow": "An input makes a signed integer overflow, which is undefined in C.",
    "bad-shift": "An input makes the code shift by a negative or too large count, or shift into the sign bit.",
    "bad-conversion": "An input makes the code convert a number to a type that cannot hold it.",
    "target-wrap": "On the target, a result wraps around before it is converted to a wider type.",
    "null-dereference": "An input, or an allocation that fails, makes the code dereference NULL.",
    "use-after-free": "An input makes the code use memory that has been freed.",
    "double-free": "An input makes the code free the same memory twice.",
    "dangling-pointer": "The function returns the address of a local variable.",
    "leak": "An input makes the code lose the last pointer to memory that it has allocated.",
    "failed-assertion": "An input makes an assertion fail that states a property of the code's results.",
    "uninitialised": "An input makes the result depend on memory that was never initialised.",
    "hang": "An input keeps the function from returning.",
    "broken-invariant": "An input breaks a rule that holds in all of the project's own examples.",
    "changed-behaviour": "For the same input, the function does something else than its earlier version did.",
    "mended": "An input on which the earlier version of the function had a fault now runs without one.",
}
_HELP_FOR_FINDINGS = (
    "The message gives the input that shows it. If a caller can pass that input, fix the code. If none can, rule the"
    " input out with a range or a precondition in the ranges file beside the source, or dismiss the finding there."
)
_HELP_FOR_CHANGES = (
    "The message gives the input, and what each version does with it. If the change is not meant, fix the code."
    " If it is, run `ocelot generate --accept` to give the existing tests the new values."
)


def rule_for(kind: str) -> dict[str, object]:
    title = kind.replace("-", " ").capitalize()
    description = _DESCRIPTIONS.get(kind, f"{title}.")
    advice = _HELP_FOR_CHANGES if kind in ("changed-behaviour", "mended") else _HELP_FOR_FINDINGS
    return {
        "id": kind,
        "name": title.title().replace(" ", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": f"{description} {advice}"},
    }
