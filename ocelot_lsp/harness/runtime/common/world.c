#include "world.h"

#include <errno.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "run.h"

enum { MICROSECONDS_A_SECOND = 1000000 };

INTERNAL_DATA struct world world;

long __real_sysconf(int name);

/* The clock moves on with each reading, so that code which waits for it ends. */
static uint64_t read_microseconds(void)
{
    uint64_t start = UINT64_C(1700000000000000) + world.variant * UINT64_C(37777777654321);
    uint64_t pace = 1009 + world.variant * 977003;

    world.unstable_calls++;
    world.clock_readings++;
    return start + world.clock_readings * pace;
}

/* Returns 31 bits. */
static uint32_t draw_random(void)
{
    world.unstable_calls++;
    world.random_state++;
    return hash_with(hash_with(world.random_state, world.variant), 0x5DEECE66Du) >> 33;
}

static int varied(int usual)
{
    world.unstable_calls++;
    return usual + (int)world.variant * 1237;
}

static char *name_of_host(void)
{
    static const char *const names[] = {"alpha", "b.example", "the-third-host"};

    world.unstable_calls++;
    return (char *)names[world.variant % COUNT(names)];
}

time_t __wrap_time(time_t *result)
{
    time_t now = (time_t)(read_microseconds() / MICROSECONDS_A_SECOND);

    if (result)
        *result = now;
    return now;
}

int __wrap_gettimeofday(struct timeval *result)
{
    long now = (long)read_microseconds();

    if (result)
        *result = (struct timeval){now / MICROSECONDS_A_SECOND, now % MICROSECONDS_A_SECOND};
    return 0;
}

int __wrap_clock_gettime(clockid_t clock UNUSED, struct timespec *result)
{
    long now = (long)read_microseconds();

    *result = (struct timespec){now / MICROSECONDS_A_SECOND, now % MICROSECONDS_A_SECOND * 1000 + (long)world.variant};
    return 0;
}

int __wrap_timespec_get(struct timespec *result, int base)
{
    __wrap_clock_gettime(CLOCK_REALTIME, result);
    return base;
}

uint32_t __wrap_arc4random(void)
{
    uint32_t high = draw_random();

    return (high << 1) ^ draw_random();
}

/* Defines the stand-in for a function that takes no arguments. */
#define STAND_IN(type, name, value) \
    type __wrap_##name(void) \
    { \
        return (type)(value); \
    }

STAND_IN(clock_t, clock, read_microseconds() % 1000000007)
STAND_IN(int, rand, draw_random())
STAND_IN(long, random, draw_random())
STAND_IN(long, lrand48, draw_random())
STAND_IN(double, drand48, draw_random() / 0x1p31)
STAND_IN(pid_t, getpid, varied(4242))
STAND_IN(pid_t, getppid, varied(4141))
STAND_IN(uid_t, getuid, varied(0))
STAND_IN(uid_t, geteuid, varied(0))
STAND_IN(gid_t, getgid, varied(0))
STAND_IN(gid_t, getegid, varied(0))
STAND_IN(long, gethostid, varied(4343))
STAND_IN(int, get_nprocs, varied(2))
STAND_IN(int, get_nprocs_conf, varied(2))
STAND_IN(char *, getlogin, name_of_host())

static bool describes_host(int name)
{
    switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
    case _SC_PHYS_PAGES:
    case _SC_AVPHYS_PAGES:
    case _SC_OPEN_MAX:
    case _SC_CHILD_MAX:
    case _SC_ARG_MAX:
        return true;
    default:
        return name >= _SC_LEVEL1_ICACHE_SIZE && name <= _SC_LEVEL4_CACHE_LINESIZE;
    }
}

long __wrap_sysconf(int name)
{
    return run.is_running && describes_host(name) ? varied(64) : __real_sysconf(name);
}

int __wrap_gethostname(char *buffer, size_t size)
{
    const char *name = name_of_host();

    if (strlen(name) >= size) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(buffer, name, strlen(name) + 1);
    return 0;
}

int __wrap_uname(struct utsname *system)
{
    char *fields[] = {system->nodename, system->release, system->version, system->machine};

    *system = (struct utsname){.sysname = "Linux"};
    for (size_t i = 0; i < COUNT(fields); i++)
        __wrap_gethostname(fields[i], sizeof system->nodename);
    return 0;
}

int __wrap_sysinfo(struct sysinfo *system)
{
    int value = varied(4444);

    *system = (struct sysinfo){.uptime = value, .loads = {value, value, value}, .procs = value, .mem_unit = 1};
    system->totalram = system->freeram = system->sharedram = system->bufferram = value;
    system->totalswap = system->freeswap = value;
    return 0;
}
