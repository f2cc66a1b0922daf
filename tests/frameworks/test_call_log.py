"""What leaves the code is checked, in each framework: a suite passes, and fails once a call is wrong."""

import re
import shutil

import pytest

from support import ROOT, assert_sound, generated, ocelot, passing_tests

DEVICE = """\
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct port;
struct settings { int baud; struct { char name[8]; } line; int unset; };
struct account { int balance; pthread_mutex_t lock; };
struct parser { int depth; jmp_buf on_error; };

void app_log(const char *file, int line, const char *format, ...);
struct port *port_open(const char *name);
int port_configure(struct port *port, const struct settings *settings);
void port_close(struct port *port);
int bus_write(const uint8_t *data, size_t length);
void reg_write(unsigned reg, unsigned value);
int queue_wait(void);
void *pool_malloc(size_t size);

int start(const char *name)
{
    struct settings settings;
    struct port *port = port_open(name);

    if (!port) {
        app_log(__FILE__, __LINE__, "cannot open %s", name);
        return -1;
    }
    settings.baud = 9600;
    strcpy(settings.line.name, "tty");
    app_log(__FILE__, __LINE__, "starting");
    port_configure(port, &settings);
    port_close(port);
    return pool_malloc(16) != NULL;
}

int set_rate(uint8_t rate)
{
    uint8_t command[2] = {0x20, rate};
    return bus_write(command, sizeof command);
}

void ramp(void)
{
    for (unsigned step = 0; step < 100; step++)
        reg_write(1, step);
    reg_write(7, 0);
    queue_wait();
}

int save(const char *path, const char *draft)
{
    int file = open(draft, O_WRONLY | O_CREAT, 0600);

    if (file < 0)
        return errno;
    close(file);
    return rename(draft, path);
}

void deposit(struct account *account, int8_t amount)
{
    pthread_mutex_lock(&account->lock);
    account->balance = amount;
    pthread_mutex_unlock(&account->lock);
}

void each_word(const char *text, void (*on_word)(const char *word, size_t length, void *context), void *context)
{
    if (text[0])
        on_word(text, strlen(text), context);
}

void blink_task(void)
{
    for (;;)
        reg_write(3, queue_wait() > 3 ? 11 : 12);
}

int enter(struct parser *parser)
{
    if (parser->depth >= 8)
        longjmp(parser->on_error, 2);
    return parser->depth;
}
"""

BUGS = {
    "start": ("9600", "9601"),
    "set_rate": ("0x20", "0x21"),
    "ramp": ("    queue_wait();\n", ""),
    "save": ("rename(draft, path)", "rename(path, draft)"),
    "deposit": ("    pthread_mutex_unlock(&account->lock);\n", ""),
    "each_word": ("strlen(text), context)", "strlen(text), NULL)"),
    "blink_task": ("11 : 12", "11 : 13"),
    "enter": ("on_error, 2", "on_error, 3"),
}
HARMLESS_EDITS = [
    ("int start(", "\n\n\nint start("),
    ("pool_malloc(16)", "pool_malloc(32)"),
    ("int balance; pthread_mutex_t lock;", "pthread_mutex_t lock; long spare; int balance;"),
    ('    app_log(__FILE__, __LINE__, "starting");\n', ""),
    ("    port_close(port);\n", '    port_close(port);\n    app_log(__FILE__, __LINE__, "starting");\n'),
]


def edited(text, edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def assert_notices_only_bugs(root, source):
    source.write_text(edited(DEVICE, HARMLESS_EDITS))
    ran = ocelot("run", cwd=root)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    source.write_text(edited(DEVICE, BUGS.values()))
    ran = ocelot("generate", source.name, cwd=root)
    assert ran.returncode == 4
    assert set(re.findall(r"(?m)^(\w+): .* failing\)", ran.stdout)) == set(BUGS)
    assert "set_rate(3): bus_write's data was (uint8_t[]){0x20, 0x03}, now (uint8_t[]){0x21, 0x03}" in ran.stdout
    assert "port_configure's settings->baud was 9600, now 9601" in ran.stdout


def test_check_suites_fail_for_each_wrong_call_and_for_no_harmless_edit(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    source = write("device.c", DEVICE)

    functions = generated(tmp_path, "device.c")

    assert all(goal["status"] == "covered" for each in functions.values() for goal in each["goals"])
    text = (tmp_path / "tests/test_device.c").read_text()
    for line in [
        'assert_called(stub_open("def", O_WRONLY | O_CREAT, 0600));',
        "open_stub.reply[0].error = ENOENT;",
        "assert_called(stub_pthread_mutex_unlock(&account.lock));",
        "ignore_argument(port_configure, settings->unset);",
        'assert_called(each_word_on_word("a", 1, &context));',
        "record_first(12, reg_write);",
        "assert_more_calls(89);",
        "assert_longjmp(parser.on_error, 2, enter(&parser));",
    ]:
        assert line in text
    assert_sound(tmp_path / "tests/test_device.c")
    passing_tests(tmp_path / "tests/test_device.c", "-Wall", "-Wextra", "-Werror")
    assert_notices_only_bugs(tmp_path, source)


def test_so_do_those_of_the_other_frameworks(suites, write):
    source = write("device.c", DEVICE)

    generated(suites.root, "device.c")

    suites.assert_sound(suites.root / "tests/test_device.c")
    assert_notices_only_bugs(suites.root, source)


RADIO = """\
void reg_write(unsigned reg, unsigned value);
void announce(const char *text);
void radio_start(void)
{
    announce("on");
    reg_write(0x20, 128);
    reg_write(2, 15);
}
"""


def test_accepting_changes_the_arguments_in_place_even_in_an_edited_test(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    write("radio.c", RADIO)
    generated(tmp_path, "radio.c")
    file = tmp_path / "tests/test_radio.c"
    file.write_text(edited(file.read_text(), [("    radio_start();", "    radio_start(); /* mine */")]))
    before = file.read_text()
    changes = [('("on")', '("up, at last")'), ("(0x20, 128)", "(0x2A, 128)"), ("(2, 15)", "(2, 3)")]
    write("radio.c", edited(RADIO, changes))

    assert "reg_write's value was 15, now 3" in ocelot("generate", "radio.c", cwd=tmp_path).stdout
    generated(tmp_path, "radio.c", "--accept")

    assert file.read_text() == edited(before, changes)


@pytest.mark.parametrize(
    ("rule", "new", "passes"),
    [
        ("", '    reg_write(2, 15);\n    announce("on");\n', False),
        ("unordered: announce", '    reg_write(2, 15);\n    announce("on");\n', True),
        ("unordered: announce", "    reg_write(2, 15);\n", False),
        ("ignore: announce", "    reg_write(2, 15);\n", True),
        ("ignore: announce", "    reg_write(2, 16);\n", False),
    ],
)
def test_the_ranges_file_can_free_a_function_or_its_order(tmp_path, write, rule, new, passes):
    write("ocelot.toml", "version = 1\n")
    write("radio.c", RADIO)
    write("radio.c.ocelot", f"[radio_start]\n{rule}\n")
    generated(tmp_path, "radio.c")

    write("radio.c", edited(RADIO, [('    announce("on");\n', ""), ("    reg_write(2, 15);\n", new)]))

    assert (ocelot("run", cwd=tmp_path).returncode == 0) == passes


def test_a_rule_that_names_no_stub_gets_a_warning(tmp_path, write):
    write("radio.c", RADIO)
    write("radio.c.ocelot", "[radio_start]\nignore: anounce\n")

    ran = ocelot("generate", "radio.c", cwd=tmp_path)

    assert "radio.c.ocelot:2: radio_start calls no stub 'anounce'. Did you mean 'announce'?" in ran.stdout + ran.stderr


def test_a_buffer_that_is_shorter_than_its_length_is_not_read(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    write(
        "map.c",
        "#include <stddef.h>\nint protect(const void *start, size_t size);\n"
        "int guard(void) { char byte = 1; return protect(&byte, 4096) || protect((void *)64, 8); }\n",
    )

    guard = generated(tmp_path, "map.c")["guard"]

    assert not guard["findings"]
    assert all(goal["status"] == "covered" for goal in guard["goals"])
    assert_sound(tmp_path / "tests/test_map.c")


def test_the_variadic_arguments_of_a_stopped_call_arrive_under_clang(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    write("create.c", '#include <fcntl.h>\nint create(void) { return open("key", O_CREAT, 0600); }\n')

    generated(tmp_path, "create.c", env={"CC": "clang"})

    assert 'assert_called(stub_open("key", O_CREAT, 0600));' in (tmp_path / "tests/test_create.c").read_text()


def test_an_order_that_the_compiler_chooses_is_not_asserted(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    write("plot.c", "int x(void), y(void);\nvoid move(int, int);\nvoid plot(void) { move(x(), y()); }\n")

    generated(tmp_path, "plot.c")

    assert "assert_called_any_time(x());" in (tmp_path / "tests/test_plot.c").read_text()
    assert_sound(tmp_path / "tests/test_plot.c")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_suite_whose_stubs_only_count_takes_new_tests(tmp_path, is_edited):
    root = shutil.copytree(ROOT / "tests/fixtures/formats/v2", tmp_path / "project")
    source, file = next(root.rglob("gauge.c")), root / "tests/test_gauge.c"
    if is_edited:
        file.write_text(edited(file.read_text(), [("/* Stands in for read_level", "/* My stand-in for read_level")]))
    source.write_text(source.read_text() + "\nvoid warm_up(void) { read_level(5); }\n")

    functions = generated(root, source.relative_to(root))

    assert functions["warm_up"]["new_tests"] == 1
    assertion = "read_level_stub.last_channel, 5)" if is_edited else "assert_called(read_level(5));"
    assert assertion in file.read_text()
    assert passing_tests(file) == 4


def test_a_setter_with_no_getter_is_asserted_by_its_field(tmp_path, write):
    write("ocelot.toml", "version = 1\n")
    write(
        "link.c",
        "struct link { int retries; long timeout; };\n"
        "void link_init(struct link *link) { link->retries = 1; link->timeout = 30; }\n"
        "int link_get_retries(const struct link *link) { return link->retries; }\n"
        "void link_set_timeout(struct link *link, long timeout) { link->timeout = timeout; }\n",
    )

    generated(tmp_path, "link.c", "-f", "link_set_timeout")

    assert re.search(r"ck_assert_int_eq\(\w*link.timeout, 3\);", (tmp_path / "tests/test_link.c").read_text())
