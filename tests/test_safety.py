"""Made-up arguments do no harm, while generating or when the suite runs."""

import os
import subprocess

import pytest

from ocelot_lsp import UsageError, generate

from support import OCELOT, ROOT, build, build_as_reported, ocelot, open_goals, passing_tests, run_suite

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

    with pytest.raises(UsageError, match="would let the existing tests of wipe"):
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
            case 1: { int *volatile nowhere = 0; return nowhere[2]; }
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


def caller_of(write, body, head=""):
    """A source whose function `caller` leads to a linked file, which no stub can reach."""
    includes = "fcntl.h signal.h stdio.h stdlib.h string.h sys/stat.h sys/syscall.h sys/xattr.h unistd.h"
    top = "".join(f"#include <{name}>\n" for name in includes.split())
    other = write("other.c", f"#define _GNU_SOURCE\n{top}{head}\nint other(int how) {{ {body} }}\n")
    return write("caller.c", "int other(int);\nint caller(int how) { return how > 0 ? other(how) : 0; }\n"), other


def described(path):
    status = path.stat()
    return path.read_text(), status.st_mode, status.st_mtime_ns, sorted(os.listxattr(path))


def test_no_way_of_changing_a_file_gets_through(write, victim):
    before = described(victim)
    body = """
    switch (how) {
    case 1: return chmod(VICTIM, 0);
    case 2: return syscall(452, AT_FDCWD, VICTIM, 0, 0); /* fchmodat2 */
    case 3: return fchmod(open(VICTIM, O_RDONLY), 0);
    case 4: return futimens(open(VICTIM, O_RDONLY), NULL);
    case 5: return setxattr(VICTIM, "user.x", "y", 1, 0);
    case 6: return truncate(VICTIM, 0);
    case 7: return open(VICTIM, O_RDONLY | O_TRUNC);
    case 8: return link(VICTIM, "alias");
    case 9: return rename(VICTIM, "mine");
    default: return symlink(VICTIM, "alias");
    }"""
    source, other = caller_of(write, body, with_victim(victim, ""))
    report = generate(source, link=[other])

    assert [goal for _, goal, _ in open_goals(report)] == ["how > 0 is true"]
    assert described(victim) == before


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("static void tidy(void) { remove(VICTIM); }", "atexit(tidy); return how;"),
        ("__attribute__((constructor)) static void tidy(void) { remove(VICTIM); }", "return how;"),
        ("__attribute__((destructor)) static void tidy(void) { remove(VICTIM); }", "return how;"),
    ],
)
def test_code_before_and_after_main_is_confined(write, victim, head, body):
    source, other = caller_of(write, body, with_victim(victim, head))
    ran = ocelot("generate", source, "--link", other)

    assert victim.read_text() == "precious"
    assert f"Ocelot stopped unlink of {victim}" in " ".join((ran.stdout + ran.stderr).split())


def test_run_stops_what_a_linked_file_has_learned_since(write, victim):
    source, other = caller_of(write, "return how > 5;")
    generate(source, link=[other])
    caller_of(write, "unlink(VICTIM); return how > 5;", with_victim(victim, ""))
    ran = ocelot("run", cwd=source.parent)

    assert victim.read_text() == "precious"
    assert ran.returncode == 1
    assert f"Ocelot stopped unlink of {victim}" in ran.stdout


def test_code_may_guard_a_page_as_newer_c_libraries_do_for_a_thread(write):
    body = "syscall(SYS_madvise, NULL, 0, 102 /* MADV_GUARD_INSTALL */); return how;"
    source, other = caller_of(write, body)

    assert open_goals(generate(source, link=[other])) == []


WRITES_A_LOG = 'FILE *log = fopen("log.txt", "w"); return log && fputs("x", log) >= 0 && !fclose(log) ? 7 : -1;'


def test_code_may_write_in_its_scratch_folder(write):
    source, other = caller_of(write, WRITES_A_LOG)
    report = generate(source, link=[other])

    assert open_goals(report) == []
    assert ", 7);" in report.test_file.read_text()
    assert ocelot("run", cwd=source.parent).returncode == 0
    assert not list(source.parent.rglob("log.txt"))


def test_allowing_one_call_frees_no_other_of_its_kind(write, victim):
    source, other = caller_of(write, 'return how == 1 ? mkdir("made", 0700) : unlink(VICTIM);', with_victim(victim, ""))
    generate(source, link=[other], allow=["mkdir", "system"])

    assert victim.read_text() == "precious"
    assert "allowed to really happen: mkdir, system" in ocelot("run", cwd=source.parent).stdout


def test_an_allowed_call_takes_no_made_up_path_that_leaves_the_scratch_folder(write, tmp_path):
    text = f"""#include <stdio.h>
    #include <string.h>
    int touch(const char *path) {{
        int kind = !strcmp(path, "{tmp_path}/a") ? 1 : !strcmp(path, "../a") ? 2 : 3;
        FILE *file = fopen(path, "w");
        return file && !fclose(file) ? kind : 0;
    }}"""
    tests = generate(write("touch.c", text), allow=["fopen"]).test_file.read_text()

    assert not (tmp_path / "a").exists()
    assert "touch(" in tests
    assert '("/' not in tests
    assert '("..' not in tests


def test_nothing_of_the_machine_is_written_down(write, tmp_path):
    secret = write("outside/key.txt", "madeup51")
    write("project/ocelot.toml", "version = 1\n")
    other = write(
        "project/other.c",
        f"""#include <stdio.h>
        #include <stdlib.h>
        #include <sys/utsname.h>
        #include <unistd.h>
        extern char **environ;
        static char text[4096];
        const char *other(int what) {{
            static struct utsname host;
            FILE *file;
            switch (what) {{
            case 1: return getenv("APP_TOKEN");
            case 2: return getenv("HOME");
            case 3: return getcwd(text, sizeof text);
            case 4: return uname(&host) ? "" : host.nodename;
            case 5: return environ[0];
            case 6: return (file = fopen("{secret}", "r")) ? fgets(text, sizeof text, file) : "unread";
            }}
            return "plain";
        }}""",
    )
    calls = "".join(f"const char *ask{number}(void) {{ return other({number}); }}\n" for number in range(7))
    source = write("project/ask.c", f"const char *other(int);\n{calls}")
    ocelot("generate", source, "--link", other, env={"APP_TOKEN": "madeup51"})
    tests = (source.parent / "tests/test_ask.c").read_text()

    assert [line.strip() for line in tests.splitlines() if "ck_assert_str" in line] == [
        'ck_assert_str_eq(ask0(), "plain");'
    ]
    assert "madeup51" not in tests
    assert "ask6(" not in tests


@pytest.mark.parametrize("name", ["CK_RUN_SUITE", "CK_RUN_CASE", "CK_INCLUDE_TAGS", "CK_FORK"])
def test_the_variables_of_check_steer_nothing(write, name):
    source = write("sign.c", "int sign(int x) { return x < 0 ? -1 : 1; }\n")
    assert ocelot("generate", source, env={name: "no"}).returncode == 0
    write("sign.c", "int sign(int x) { return x < 0 ? -2 : 1; }\n")

    assert "2 of 3 tests passed" in ocelot("run", cwd=source.parent, env={name: "no"}).stdout


@pytest.mark.parametrize(("guard", "words"), [("landlock", "Landlock is missing"), ("supervisor", "notification")])
def test_a_kernel_that_lacks_a_guard_lets_no_write_through(write, victim, tmp_path, guard, words):
    subprocess.run(["cc", ROOT / "tests/fixtures/without_guard.c", "-o", tmp_path / "without"], check=True)
    source, other = caller_of(write, f"if (how == 1) return remove(VICTIM); {WRITES_A_LOG}", with_victim(victim, ""))

    def without(*arguments):
        command = [tmp_path / "without", guard, *OCELOT, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "1 of 2 branches" in without("generate", source, "--link", other)
    assert "2 of 2 tests passed" in without("run", "--sanitize", "--lcov", "counts.info")
    caller_of(
        write, "return how;", with_victim(victim, "__attribute__((constructor)) void f(void) { remove(VICTIM); }")
    )
    without("run")
    assert victim.read_text() == "precious"
    assert words in " ".join(without("doctor").split())


def test_a_test_does_not_depend_on_the_files_in_the_working_folder(write):
    text = """\
#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
int matches(void) {
    glob_t found;
    if (glob("*", GLOB_NOCHECK, NULL, &found) != 0)
        return -1;
    int count = found.gl_pathc;
    globfree(&found);
    return count;
}
int has_files(void) {
    struct dirent **names;
    return scandir(".", &names, NULL, alphasort) > 2;
}
"""
    report = generate(write("folder.c", text))
    assert all(function.tests > 0 and not function.findings for function in report.functions)
    assert "Not asserted" not in report.test_file.read_text()
    for name in "abc":
        write(f"busy/{name}", "")
    _, failed, output = run_suite(build(report.test_file, report.source.parent / "busy", "-Wall", "-Werror"))
    assert failed == 0, output
