#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_PRIVATE_DESCRIPTOR = 700 }; /* well away from the small numbers that made-up arguments hold */

#ifndef SHARED_ADDRESS
INTERNAL_DATA struct oc_shared *shared;
INTERNAL_DATA struct oc_layout *layout;
#endif
INTERNAL_DATA struct channel channel;

static int take_descriptor(const char *number)
{
    int given = atoi(number);
    int moved = fcntl(given, F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR);

    if (moved < 0)
        return given;
    close(given);
    return moved;
}

bool open_channel(const char *memory, const char *requests, const char *answers)
{
    channel.memory = take_descriptor(memory);
    channel.requests = take_descriptor(requests);
    channel.answers = take_descriptor(answers);

    void *mapped = mmap(shared, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, channel.memory, 0);
    if (mapped == MAP_FAILED)
        return false;
#ifndef SHARED_ADDRESS
    shared = mapped;
    layout = &shared->layout;
#endif
    return mapped == shared;
}

enum oc_command next_command(void)
{
    unsigned char command;
    ssize_t size;

    do {
        size = read(channel.requests, &command, 1);
    } while (size < 0 && errno == EINTR);
    if (size != 1)
        leave(0);
    return command;
}

void answer(enum oc_command reply)
{
    unsigned char byte = reply;

    if (write(channel.answers, &byte, 1) != 1)
        leave(0);
}
