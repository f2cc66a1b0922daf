"""What the source uses and does not define: constants, tables of the linker, weak defaults, and stubs' outputs."""

import re
import subprocess

import pytest

from ocelot_lsp import generate

from support import assert_sound, build, database, ocelot, open_goals


def is_quiet(report):
    return open_goals(report) == [] and not any(each.findings for each in report.functions)


@pytest.mark.parametrize(
    "text",
    [
        "extern const int limit;\nint f(void) { return limit > 9 ? 1 : 2; }",
        "extern const volatile unsigned status;\nint f(void) { return status & 4 ? 1 : 2; }",
        "extern const short steps[];\nint f(void) { return steps[2] == 77 ? 1 : 2; }",
        "extern const struct clock { int (*now)(void); } board;\nint f(void) { return board.now() > 9 ? 1 : 2; }",
    ],
)
def test_a_missing_constant_is_an_input(write, text):
    report = generate(write("f.c", text + "\n"))

    assert is_quiet(report)
    assert_sound(report.test_file)


WALK = """struct cmd { int code, reply; };
extern const struct cmd %s;
int reply(int code) {
    for (const struct cmd *each = %s; each != %s; each++)
        if (each->code == code)
            return each->reply;
    return -1;
}
"""


@pytest.mark.parametrize(
    "names",
    [
        ("cmds_begin[], cmds_end[]", "cmds_begin", "cmds_end"),
        ("__start_cmds, __stop_cmds", "&__start_cmds", "&__stop_cmds"),
        ("_scmds[], _ecmds[]", "_scmds", "_ecmds"),
    ],
)
def test_a_table_that_nothing_defines_is_an_input(write, names):
    report = generate(write("cmd.c", WALK % names))

    assert is_quiet(report)
    assert_sound(report.test_file)


@pytest.mark.parametrize("home", ["cmd.c", "entries.c"])
def test_a_table_with_entries_is_taken_as_it_links(write, tmp_path, home):
    files = {"cmd.c": WALK % ("__start_cmds[], __stop_cmds[]", "__start_cmds", "__stop_cmds")}
    files["entries.c"] = "struct cmd { int code, reply; };\n"
    files[home] += '__attribute__((used, section("cmds"))) static const struct cmd ping = {41, 4242};\n'
    database(tmp_path, *(write(name, text) for name, text in files.items()))
    report = generate(tmp_path / "cmd.c")

    assert is_quiet(report)
    assert "reply(41), 4242" in report.test_file.read_text()
    assert ocelot("run", "--sanitize", cwd=tmp_path).returncode == 0


def test_a_weak_default_gives_way_to_the_override_in_the_database(write, tmp_path):
    source = write("core.c", "__attribute__((weak)) int limit(void) { return 0; }\nint f(void) { return limit(); }\n")
    database(tmp_path, source, write("board.c", "int limit(void) { return 50; }\n"))
    report = generate(source)

    assert "board.c overrides" in report.functions[0].problem
    assert "f(), 50" in report.test_file.read_text()
    assert ocelot("run", cwd=tmp_path).returncode == 0


READERS = """#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
int bus_read(unsigned char *data, size_t size);
void board_name(char *name);
int by_recv(int fd) { char line[16]; return recv(fd, line, sizeof line, 0) >= 4 && !memcmp(line, "PING", 4); }
int by_readv(int fd) { char line[8]; struct iovec part = {line, 8}; return readv(fd, &part, 1) > 1 && line[1] == 9; }
int by_bus(void) { unsigned char id[2]; return bus_read(id, sizeof id) == 0 && id[1] == 0x42; }
int by_name(void) { char name[80]; board_name(name); return name[0] == 'x' ? 1 : 2; }
"""


def test_no_stub_leaves_bytes_unset(write, tmp_path):
    report = generate(write("readers.c", READERS))
    ran = subprocess.run(["valgrind", "-q", build(report.test_file, tmp_path)], capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert all(each.tests > 1 and not each.cautions for each in report.functions)


def test_a_number_gets_only_the_name_that_the_code_uses_for_it(write):
    text = """#define IDLE 0
    #define RETRIES 3
    struct link { int state, tries, count; };
    static int at_least(int value, int least) { return value < least ? least : value; }
    int reset(struct link *link) {
        int most = at_least(link->count, 1) + at_least(RETRIES, 1);
        link->tries = 0; link->state = IDLE; link->count = 3;
        return most;
    }
    """
    tests = generate(write("link.c", text)).test_file.read_text()

    assert set(re.findall(r"link\.(\w+), (\w+)\)", tests)) == {("state", "IDLE"), ("tries", "0"), ("count", "3")}
