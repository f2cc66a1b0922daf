/* Probes for the user's own programs. Each call of a traced function adds its arguments to a file, which all processes
 * share. inputs/seeds.py reads it. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../probes.h"

enum {
    END_OF_CALL = -1,
    MAX_TEXT = 1024,
    MAX_CALL_SIZE = 8192,
    MAX_FUNCTIONS = 1 << 16,
    MAX_CALLS = 1000 /* of one function, in one process */
};

struct head {
    int32_t function, parameter;
    int64_t word;
};

static __thread struct {
    char bytes[MAX_CALL_SIZE];
    size_t size;
} call;

static int call_counts[MAX_FUNCTIONS];

static void add(struct head head, const void *text, size_t size)
{
    size_t room_for_end = head.parameter == END_OF_CALL ? 0 : sizeof head;

    if (call.size + sizeof head + size + room_for_end > sizeof call.bytes)
        return;
    memcpy(call.bytes + call.size, &head, sizeof head);
    memcpy(call.bytes + call.size + sizeof head, text, size);
    call.size += sizeof head + size;
}

void ocelot_seed_integer(int function, int parameter, long value)
{
    add((struct head){function, parameter, value}, "", 0);
}

void ocelot_seed_real(int function, int parameter, double value)
{
    struct head head = {function, parameter, 0};

    memcpy(&head.word, &value, sizeof value);
    add(head, "", 0);
}

/* A test may pass a length far beyond its buffer, to see it rejected. */
void ocelot_seed_bytes(int function, int parameter, const volatile void *bytes, unsigned long size)
{
    if (bytes && size <= MAX_TEXT)
        add((struct head){function, parameter, (int64_t)size}, (const void *)bytes, size);
}

void ocelot_seed_string(int function, int parameter, const volatile char *text)
{
    unsigned long size = 0;

    while (text && size < MAX_TEXT && text[size])
        size++;
    ocelot_seed_bytes(function, parameter, text, size);
}

/* The file is opened anew each time, since the program may close descriptors, or count on their numbers. */
void ocelot_seed_call(int function)
{
    const char *path = getenv("OCELOT_SEEDS");
    int error = errno;

    add((struct head){function, END_OF_CALL, 0}, "", 0);
    if (path && call_counts[function % MAX_FUNCTIONS] < MAX_CALLS) {
        int file = open(path, O_WRONLY | O_APPEND);
        call_counts[function % MAX_FUNCTIONS]++;
        if (file >= 0 && write(file, call.bytes, call.size) < 0)
            abort();
        close(file);
    }
    call.size = 0;
    errno = error;
}
