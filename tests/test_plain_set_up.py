"""A test holds only the set-up that it needs, and spells its values as the source would."""

import re

from ocelot_lsp import generate

from support import assert_sound, build, database, run_suite

CHANNEL = """\
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define READING 7247
#define FRESH 0
#define E_CLOSED (-1)
#define E_BROKEN (-2)
#define E_FULL (-3)

struct channel { int mode, state, fd; char *path; unsigned size; unsigned char *data; unsigned data_len; };

int channel_first(const struct channel *channel)
{
    if (channel->mode != READING)
        return E_CLOSED;
    if (channel->state == 3)
        return -channel->state;
    if (channel->state != FRESH || channel->data_len == 0)
        return E_BROKEN;
    return channel->data[0];
}

int channel_open(int appends)
{
    int flags = O_WRONLY | (appends ? O_APPEND : O_TRUNC);

    return open("log", flags);
}

int channel_put(int fd, char byte)
{
    if (write(fd, &byte, 1) > 0)
        return 0;
    fprintf(stderr, "%s\\n", strerror(errno));
    return -1;
}

int channel_init(struct channel *channel, const char *version, int channel_size)
{
    if (version[0] != '1' || channel_size != (int)sizeof(struct channel))
        return -1;
    channel->mode = READING;
    return 0;
}
"""
HANDLE = """\
#include <stdlib.h>
#include <string.h>

struct handle { int count; long position; };
struct whole { struct handle base; long secret[6]; char *name; };

struct handle *handle_open(int count)
{
    struct whole *whole = calloc(1, sizeof *whole);

    if (!whole)
        return NULL;
    whole->base.count = count;
    whole->secret[0] = 31153;
    whole->name = strdup("abc");
    return (struct handle *)whole;
}

int handle_count(const struct handle *handle) { return handle->count; }

int handleclose(struct handle *handle)
{
    free(((struct whole *)handle)->name);
    free(handle);
    return 0;
}
"""


def bodies_of(report):
    return re.findall(r"START_TEST.*?END_TEST", report.test_file.read_text(), re.DOTALL)


def body_with(report, text):
    return next(body for body in bodies_of(report) if text in body)


def test_a_struct_has_no_buffer_and_no_named_zero_that_the_call_ignores(write):
    report = generate(write("channel.c", CHANNEL), ["channel_first"])

    assert "struct channel channel = {0};" in body_with(report, "E_CLOSED")
    assert any(".state = FRESH" in body and ".data = data" in body for body in bodies_of(report))


def test_a_code_is_named_by_its_set_and_a_tag_is_not_pinned(write, tmp_path):
    report = generate(write("channel.c", CHANNEL), ["channel_first"])
    write("channel.c", CHANNEL.replace("7247", "1"))

    assert "channel_first(&channel), E_FULL)" in report.test_file.read_text()
    assert run_suite(build(report.test_file, tmp_path))[1] == 0


def test_flags_of_open_have_their_names(write):
    report = generate(write("channel.c", CHANNEL), ["channel_open"])

    assert 'stub_open("log", O_WRONLY | O_APPEND)' in report.test_file.read_text()


def test_a_successful_write_replies_with_its_count_and_leaves_errno_alone(write):
    body = body_with(generate(write("channel.c", CHANNEL), ["channel_put"]), "channel_put_returns_0")

    assert "write_stub.reply[0].result = 1;" in body
    assert "errno" not in body


def test_the_size_of_a_struct_is_no_length_and_survives_a_new_field(write, tmp_path):
    report = generate(write("channel.c", CHANNEL), ["channel_init"])
    write("channel.c", CHANNEL.replace("unsigned data_len;", "unsigned data_len; long more[2];"))

    assert re.search(r'version\[\] = "1\w{0,2}"|"1\w{0,2}", sizeof', body_with(report, "channel_init_returns_0"))
    assert run_suite(build(report.test_file, tmp_path))[1] == 0


def test_the_first_part_of_a_larger_struct_is_no_array_and_has_its_destructor(write, tmp_path):
    source = write("handle.c", HANDLE)
    database(tmp_path, source)
    report = generate(source, ["handle_open"])
    text = report.test_file.read_text()

    assert "31153" not in text and "result[" not in text
    assert "handle_count(result)" in text and "handleclose(result);" in text
    assert_sound(report.test_file)


def test_a_name_tells_the_same_field_of_two_objects_apart(write):
    code = """\
struct edge { int weight; };
int cheaper(const struct edge *first, const struct edge *second)
{
    if (first->weight == second->weight)
        return 1000000;
    return first->weight < second->weight ? 2000000 : 3000000;
}
"""
    text = generate(write("edge.c", code)).test_file.read_text()

    assert "cheaper_when_first_weight_is_second_weight" in text


def test_a_struct_that_shares_its_header_with_others_is_no_array(write):
    code = """\
#include <stdlib.h>
struct header { long kind; };
struct number { long kind; long value, spare; };
struct cell { struct header *object; };
long fill(struct cell *cell)
{
    if (!(cell->object = calloc(1, sizeof(struct number))))
        return -1;
    cell->object->kind = 5;
    return ((struct number *)cell->object)->value = 77;
}
"""
    text = generate(write("cell.c", code)).test_file.read_text()

    assert "cell.object->kind, 5" in text and "cell.object[" not in text
