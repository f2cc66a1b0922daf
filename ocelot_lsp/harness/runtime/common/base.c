#include "base.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void leave(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

void *reserve(size_t count, size_t size)
{
    void *memory = __real_calloc(count + 1, size);

    if (!memory)
        leave(EXIT_NO_MEMORY);
    return memory;
}
