"""Made-up arguments do no harm, while generating or when the suite runs."""

import pytest

from ocelot_lsp import UsageError, generate

from support import build_as_reported, ocelot, open_goals, passing_tests

VANDAL = """
#include <stdio.h>
#include <stdlib.h>
int vandal(int how) {
    FILE *file;
    if (how == 1)
        return remove(VICTIM);
    if (how == 2)
        return system("echo ruined > '" VICTIM "'");
    if (!(file = fopen(VICTIM, "w")))
        return -1;
    fputs("ruined", file);
    return fclose(file);
}
"""


@pytest.fixture
def victim(write):
    return write("victim.txt", "precious")


def with_victim(victim, text):
    return f'#define VICTIM "{victim}"\n{text}'


def test_remove_system_and_fopen_leave_a_file_intact(write, victim):
    report = generate(write("vandal.c", with_victim(victim, VANDAL)))
    assert victim.read_text() == "precious"

    assert open_goals(report) == []
    assert passing_tests(report.test_file) == 4
    assert victim.read_text() == "precious"


def test_a_call_through_a_pointer_is_stubbed_too(write, victim):
    text = "#include <unistd.h>\nstatic int (*const act)(const char *) = unlink;\nint f(void) { return act(VICTIM); }\n"

    assert passing_tests(generate(write("pointer.c", with_victim(victim, text))).test_file) == 1
    assert victim.read_text() == "precious"


def test_a_linked_file_is_stopped_where_no_stub_reaches(write, victim):
    other = write("vandal.c", with_victim(victim, VANDAL))
    source = write("caller.c", "int vandal(int);\nint caller(int how) { return how > 0 ? vandal(how) : 0; }\n")
    report = generate(source, link=[other])

    [(_, goal, reason)] = open_goals(report)
    assert goal == "how > 0 is true"
    assert "would change files" in reason
    assert build_as_reported(report) == report.functions[0].tests > 0
    assert victim.read_text() == "precious"


def test_a_call_that_the_user_allows_really_happens(write, victim):
    source = write("wipe.c", with_victim(victim, "#include <stdio.h>\nvoid wipe(void) { remove(VICTIM); }\n"))
    report = generate(source, allow=["remove"])

    assert not victim.exists()
    assert "stub" not in report.test_file.read_text()


def test_allowing_a_call_for_one_function_never_frees_it_for_another(write, victim):
    text = '#include <stdio.h>\nvoid wipe(void) { remove(VICTIM); }\nvoid tidy(void) { remove("scratch"); }\n'
    source = write("wipe.c", with_victim(victim, text))
    path = generate(source, ["wipe"]).test_file

    with pytest.raises(UsageError, match="would also let the tests of wipe"):
        generate(source, ["tidy"], allow=["remove"])
    assert passing_tests(path) == 1
    assert victim.read_text() == "precious"


def test_allowing_something_else_names_the_nearest(write):
    with pytest.raises(UsageError, match=r"Cannot allow 'unlnik'.*Did you mean 'unlink'"):
        generate(write("one.c", "int one(void) { return 1; }"), allow=["unlnik"])


def test_wild_code_harms_neither_the_run_nor_its_streams(write):
    source = write(
        "wild.c",
        """#include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        static int deep(int n) { volatile char pad[4096]; pad[0] = n; return deep(n + 1) + pad[0]; }
        int wild(int how) {
            puts("noise from the code");
            switch (how) {
            case 1: return *(volatile int *)8;
            case 2: again: goto again;
            case 3: return deep(0);
            case 4: exit(3);
            case 5: for (;;) memset(malloc(1 << 20), 1, 1 << 20);
            case 6: raise(SIGKILL);
            case 7: return getchar();
            }
            return 0;
        }
        """,
    )
    ran = ocelot("generate", source, "-f", "wild")

    assert (ran.returncode, ran.stderr) == (0, "")
    assert "noise" not in ran.stdout
    assert "3 of 8 branches" in ran.stdout
    assert passing_tests(source.parent / "tests/test_wild.c") == 3


def test_a_function_that_shares_its_name_with_a_struct_can_be_in_a_table(write, victim):
    text = """#include <sys/stat.h>
    #include <unistd.h>
    static const struct { int (*stat)(const char *, struct stat *), (*unlink)(const char *); } calls = {stat, unlink};
    int wipe(void) { struct stat status; return calls.stat(VICTIM, &status) ? -1 : calls.unlink(VICTIM); }
    """

    assert passing_tests(generate(write("table.c", with_victim(victim, text))).test_file) >= 1
    assert victim.read_text() == "precious"
