"""Which calls leave state that a worker cannot restore."""

import subprocess

from ocelot_lsp import generate
from ocelot_lsp.harness.call_outs import call_outs_of

from support import assert_sound, open_goals


def compiled(write, name, text):
    source = write(name, text)
    subprocess.run(["cc", "-c", "-fno-builtin", source, "-o", source.with_suffix(".o")], check=True)
    return source.with_suffix(".o")


def test_only_functions_that_may_keep_state_are_watched(write):
    text = """#include <string.h>
    #include <unistd.h>
    int own(void), known(void), unknown(void), maybe(void) __attribute__((weak));
    long all(char *s) { return strlen(s) + !strtok(s, " ") + optind + own() + known() + unknown() + maybe(); }
    """
    objects = [compiled(write, "all.c", text), compiled(write, "own.c", "int own(void) { return 1; }")]

    call_outs = call_outs_of(objects, compiled(write, "runtime.c", ""), {"known", "maybe"})

    assert call_outs.functions == ("known", "strtok")
    assert call_outs.others == {"optind", "unknown", "maybe"} and call_outs.is_restored


def test_a_variable_of_a_thread_is_not_restored(write):
    own = compiled(write, "own.c", "_Thread_local int count;")

    assert not call_outs_of([own], compiled(write, "runtime.c", ""), ()).is_restored


def test_state_that_a_linked_file_leaves_in_the_c_library_reaches_no_other_replay(write):
    text = "#include <stdlib.h>\nint draw(void) { unsigned short s[3] = {1, 2, 3}; return seed48(s)[0]; }\n"
    other = write("draw.c", text)
    source = write("roll.c", "int draw(void);\nint roll(int x) { return x > 5 ? draw() + 40 : -1; }\n")

    report = generate(source, link=[other])

    assert not open_goals(report) and ", 40);" in report.test_file.read_text()
    assert_sound(report.test_file, other)
