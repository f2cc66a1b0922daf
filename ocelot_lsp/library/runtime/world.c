#include "world.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "coverage.h"
#include "guard.h"

enum { MAX_FILES = 16, FILE_WORK = 12000, STREAM_WORK = 1500 };
static const char *const PATHS[] = {"first.tmp", "second.tmp"};

INTERNAL_DATA struct world world;
INTERNAL_DATA struct printed printed[2];
static FILE *streams[MAX_FILES];
static int descriptors[MAX_FILES]; /* 0 for a free place */
static bool was_opened[COUNT(PATHS)];
static bool has_used_standard_input;

FILE *__real_fopen(const char *path, const char *mode);
FILE *__real_fdopen(int descriptor, const char *mode);
int __real_fclose(FILE *stream);
int __real_open(const char *path, int flags, ...);
int __real_close(int descriptor);
int __real_unlink(const char *path);
int __real_strcmp(const char *left, const char *right);

const char *ocelot_path(unsigned long number)
{
    return PATHS[number % COUNT(PATHS)];
}

static ssize_t collect(void *cookie, const char *bytes, size_t size)
{
    struct printed *into = cookie;
    for (size_t i = 0; i < size; i++, into->size++)
        into->text[MIN(into->size, MAX_PRINTED)] = bytes[i];
    return (ssize_t)size;
}

static ssize_t refuse_input(void *cookie, char *bytes, size_t size)
{
    (void)cookie, (void)bytes, (void)size;
    has_used_standard_input = true;
    end_call(FORBIDDEN);
}

void prepare_world(void)
{
    stdin = fopencookie(NULL, "r", (cookie_io_functions_t){.read = refuse_input});
    stdout = fopencookie(&printed[0], "w", (cookie_io_functions_t){.write = collect});
    stderr = fopencookie(&printed[1], "w", (cookie_io_functions_t){.write = collect});
    setbuf(stdout, NULL);
    setbuf(stderr, NULL);
}

void reset_world(int variant)
{
    for (int i = 0; i < MAX_FILES && world.uses_files; i++) {
        if (streams[i])
            __real_fclose(streams[i]);
        if (descriptors[i])
            __real_close(descriptors[i]);
        streams[i] = NULL;
        descriptors[i] = 0;
    }
    for (size_t i = 0; i < COUNT(PATHS); i++) {
        if (was_opened[i])
            __real_unlink(PATHS[i]);
        was_opened[i] = false;
    }
    if (has_used_standard_input)
        clearerr(stdin);
    world = (struct world){.variant = variant};
}

void remove_files(void)
{
    for (size_t i = 0; i < COUNT(PATHS); i++)
        __real_unlink(PATHS[i]);
}

static FILE **place_of_stream(const void *stream)
{
    for (int i = 0; i < MAX_FILES; i++)
        if (streams[i] == stream)
            return &streams[i];
    return NULL;
}

static int *place_of_descriptor(int descriptor)
{
    for (int i = 0; i < MAX_FILES; i++)
        if (descriptors[i] == descriptor)
            return &descriptors[i];
    return NULL;
}

bool is_open_stream(const void *stream)
{
    return stream && place_of_stream(stream);
}

bool is_open_descriptor(int descriptor)
{
    return descriptor > 0 && place_of_descriptor(descriptor);
}

bool has_open_files(void)
{
    for (int i = 0; i < MAX_FILES; i++)
        if (streams[i] || descriptors[i])
            return true;
    return false;
}

static void begin_with_file(int work)
{
    world.uses_files = true;
    spend(work);
    if (!place_of_stream(NULL) || !place_of_descriptor(0))
        end_call(TOO_COSTLY);
}

/* A test may only use the paths that it has passed itself, and not one that the library makes from its data. */
static void check_path(const char *path)
{
    for (size_t i = 0; i < COUNT(PATHS); i++) {
        if (__real_strcmp(path, PATHS[i]) == 0) {
            begin_with_file(FILE_WORK);
            was_opened[i] = true;
            return;
        }
    }
    end_call(FORBIDDEN);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    check_path(path);
    return *place_of_stream(NULL) = __real_fopen(path, mode);
}

FILE *__real_freopen(const char *path, const char *mode, FILE *stream);

FILE *__wrap_freopen(const char *path, const char *mode, FILE *stream)
{
    if (!path || !is_open_stream(stream))
        end_call(FORBIDDEN);
    check_path(path);
    FILE **place = place_of_stream(stream);
    return *place = __real_freopen(path, mode, stream);
}

FILE *__wrap_tmpfile(void)
{
    begin_with_file(STREAM_WORK);
    return *place_of_stream(NULL) = __real_fdopen(memfd_create("stream", 0), "w+");
}

FILE *__wrap_fdopen(int descriptor, const char *mode)
{
    if (!is_open_descriptor(descriptor))
        end_call(FORBIDDEN);
    begin_with_file(STREAM_WORK);
    FILE *stream = *place_of_stream(NULL) = __real_fdopen(descriptor, mode);
    if (stream)
        *place_of_descriptor(descriptor) = 0;
    return stream;
}

int __wrap_fclose(FILE *stream)
{
    if (!is_open_stream(stream))
        end_call(FORBIDDEN);
    *place_of_stream(stream) = NULL;
    return __real_fclose(stream);
}

int __wrap_open(const char *path, int flags, ...)
{
    check_path(path);
    int descriptor = __real_open(path, flags, 0600);
    if (descriptor >= 0 && world.variant) { /* its number is chance */
        int lowest = descriptor;
        descriptor = fcntl(lowest, F_DUPFD, lowest + 10 * world.variant);
        __real_close(lowest);
    }
    *place_of_descriptor(0) = MAX(descriptor, 0);
    return descriptor;
}

int __wrap_close(int descriptor)
{
    if (!is_open_descriptor(descriptor))
        end_call(FORBIDDEN);
    *place_of_descriptor(descriptor) = 0;
    return __real_close(descriptor);
}

int __wrap_unlink(const char *path)
{
    check_path(path);
    return __real_unlink(path);
}

int __wrap_remove(const char *path) __attribute__((alias("__wrap_unlink")));
int __wrap_open64(const char *path, int flags, ...) __attribute__((alias("__wrap_open")));
FILE *__wrap_fopen64(const char *path, const char *mode) __attribute__((alias("__wrap_fopen")));
FILE *__wrap_freopen64(const char *path, const char *mode, FILE *stream) __attribute__((alias("__wrap_freopen")));
FILE *__wrap_tmpfile64(void) __attribute__((alias("__wrap_tmpfile")));

int __real_setvbuf(FILE *stream, char *buffer, int mode, size_t size);

int __wrap_setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    if (!is_open_stream(stream))
        end_call(FORBIDDEN);
    return __real_setvbuf(stream, buffer, mode, size);
}

char *__real_setlocale(int category, const char *name);

/* Which other locales there are, and which one "" means, differs from machine to machine. */
char *__wrap_setlocale(int category, const char *name)
{
    if (name && __real_strcmp(name, "C") != 0)
        end_call(FORBIDDEN);
    return __real_setlocale(category, name);
}

/* library/execution/build.py sends the other calls that no test should make to these two. */
void ocelot_forbidden(void)
{
    end_call(FORBIDDEN);
}

void ocelot_gives_up(void)
{
    end_call(GAVE_UP);
}

/* The rest answer the same in each run of a variant, and differently in each variant. */

static uint64_t varied(void)
{
    return hash_with(hash_with(1, world.variant), ++world.ticks);
}

static time_t now(void)
{
    return 1700000000 + (time_t)world.variant * 40000271 + (time_t)(world.ticks++ * world.variant);
}

time_t __wrap_time(time_t *into)
{
    time_t seconds = now();
    return into ? *into = seconds : seconds;
}

static time_t time_zone(void)
{
    return (world.variant % 2 ? -1 : 1) * (time_t)world.variant * 6300;
}

struct tm *__wrap_localtime_r(const time_t *seconds, struct tm *into)
{
    time_t local = (time_t)((uint64_t)*seconds + time_zone());
    if (!gmtime_r(&local, into))
        return NULL;
    into->tm_gmtoff = time_zone();
    into->tm_zone = world.variant ? "LOCAL" : "UTC";
    return into;
}

struct tm *__wrap_localtime(const time_t *seconds)
{
    static struct tm fields;
    return __wrap_localtime_r(seconds, &fields);
}

time_t __wrap_mktime(struct tm *fields)
{
    time_t seconds = timegm(fields);
    return seconds == -1 ? -1 : seconds - time_zone();
}

clock_t __wrap_clock(void)
{
    return (clock_t)(now() - 1700000000);
}

int __wrap_gettimeofday(struct timeval *into, void *zone)
{
    (void)zone;
    *into = (struct timeval){now(), (suseconds_t)(varied() % 1000000)};
    return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *into)
{
    (void)clock;
    *into = (struct timespec){now(), (long)(varied() % 1000000000)};
    return 0;
}

long __wrap_random(void)
{
    return (long)(varied() % RAND_MAX);
}

int __wrap_rand(void)
{
    return (int)__wrap_random();
}

pid_t __wrap_getpid(void)
{
    return 1000 + world.variant;
}

ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags)
{
    (void)flags;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)varied();
    return (ssize_t)size;
}

void __wrap_arc4random_buf(void *bytes, size_t size)
{
    __wrap_getrandom(bytes, size, 0);
}

uint32_t __wrap_arc4random(void)
{
    return (uint32_t)varied();
}

/* Where the tests run, the variables that most machines have will be set, and the library's own will not. */
char *__wrap_getenv(const char *name)
{
    static const char *const usual[] = {"HOME", "PATH", "USER", "LANG", "TERM", "PWD", "TMPDIR", "TZ", "SHELL", "_"};
    for (size_t i = 0; i < COUNT(usual); i++)
        if (__real_strcmp(name, usual[i]) == 0 && is_in_library())
            end_call(FORBIDDEN);
    return NULL;
}
