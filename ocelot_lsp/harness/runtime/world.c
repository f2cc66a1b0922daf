/* The clock, the process, the host and chance, as the code under test sees them.
 * The search always gets variant 0. Replays vary it, to show which results depend on these. */
#include <sys/sysinfo.h>
#include <sys/utsname.h>

KEPT uint64_t variant, chance, ticks;
KEPT int unstable_calls;

static void reset_world(void)
{
    chance = variant;
    ticks = unstable_calls = 0;
}

/* It moves on with each reading, so that code which waits for it ends. */
static uint64_t microseconds(void)
{
    unstable_calls++;
    return UINT64_C(1700000000000000) + variant * UINT64_C(37777777654321) + ++ticks * (1009 + variant * 977003);
}

static uint64_t draw(void)
{
    unstable_calls++;
    return mix(mix(++chance, variant), 0x5DEECE66Du) >> 33;
}

static int identity(int base)
{
    unstable_calls++;
    return base + variant * 1237;
}

time_t __wrap_time(time_t *result)
{
    time_t now = microseconds() / 1000000;
    return result ? *result = now : now;
}

int __wrap_gettimeofday(struct timeval *result)
{
    uint64_t now = microseconds();
    if (result)
        *result = (struct timeval){now / 1000000, now % 1000000};
    return 0;
}

int __wrap_clock_gettime(clockid_t which, struct timespec *result)
{
    uint64_t now = microseconds();
    (void)which;
    *result = (struct timespec){now / 1000000, now % 1000000 * 1000 + variant};
    return 0;
}

int __wrap_timespec_get(struct timespec *result, int base) { return __wrap_clock_gettime(0, result) + base; }
clock_t __wrap_clock(void) { return microseconds() % 1000000007; }
int __wrap_rand(void) { return draw(); }
long __wrap_random(void) { return draw(); }
long __wrap_lrand48(void) { return draw(); }
double __wrap_drand48(void) { return draw() / 2147483648.0; }
uint32_t __wrap_arc4random(void) { return draw() << 1 ^ draw(); }
pid_t __wrap_getpid(void) { return identity(4242); }
pid_t __wrap_getppid(void) { return identity(4141); }
uid_t __wrap_getuid(void) { return identity(0); }
uid_t __wrap_geteuid(void) { return identity(0); }
gid_t __wrap_getgid(void) { return identity(0); }
gid_t __wrap_getegid(void) { return identity(0); }
long __wrap_gethostid(void) { return identity(4343); }
int __wrap_get_nprocs(void) { return identity(2); }
int __wrap_get_nprocs_conf(void) { return identity(2); }

long __real_sysconf(int);
long __wrap_sysconf(int name)
{
    int is_of_host = name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN || name == _SC_PHYS_PAGES ||
                     name == _SC_AVPHYS_PAGES || name == _SC_OPEN_MAX || name == _SC_CHILD_MAX || name == _SC_ARG_MAX ||
                     (name >= _SC_LEVEL1_ICACHE_SIZE && name <= _SC_LEVEL4_CACHE_LINESIZE);
    return is_of_host && running ? identity(64) : __real_sysconf(name);
}

static char *name_of_host(void)
{
    static const char *const names[] = {"alpha", "b.example", "the-third-host"};
    unstable_calls++;
    return (char *)names[variant % COUNT(names)];
}

char *__wrap_getlogin(void) { return name_of_host(); }

int __wrap_gethostname(char *name, size_t size)
{
    if (strlen(name_of_host()) >= size)
        return errno = ENAMETOOLONG, -1;
    strcpy(name, name_of_host());
    return 0;
}

int __wrap_uname(struct utsname *system)
{
    *system = (struct utsname){.sysname = "Linux"};
    char *fields[] = {system->nodename, system->release, system->version, system->machine};
    for (size_t i = 0; i < COUNT(fields); i++)
        strcpy(fields[i], name_of_host());
    return 0;
}

int __wrap_sysinfo(struct sysinfo *system)
{
    long value = identity(4444);
    *system = (struct sysinfo){value, {value, value, value}, value, value, value, value, value, value, value, .mem_unit = 1};
    return 0;
}
