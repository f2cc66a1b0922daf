/* Linked into confined programs. The C library's tmpfile writes to /tmp whatever TMPDIR says. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((weak)) FILE *tmpfile(void)
{
    return fdopen((int)syscall(SYS_memfd_create, "tmpfile", 0), "w+");
}
__attribute__((weak)) FILE *tmpfile64(void)
{
    return tmpfile();
}
