/* The Linux-only guard behind the stubs. A library or a linked file can still ask the kernel to change the world;
 * such a run ends as OC_HARMFUL before the call is made, and so never becomes a test. This is no sandbox. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { FILES = 1, PROCESSES = 2, SIGNALS = 4, NETWORK = 8, SYSTEM = 16 }; /* as Effect in inputs/libc.py */
enum { LARGEST_FILE = 64 << 20 };

static const struct { int call, effect; } harmful[] = {
#ifdef SYS_unlink /* newer architectures have only the *at calls */
    {SYS_unlink, FILES}, {SYS_rmdir, FILES}, {SYS_rename, FILES}, {SYS_mkdir, FILES}, {SYS_mknod, FILES},
    {SYS_link, FILES}, {SYS_symlink, FILES}, {SYS_chmod, FILES}, {SYS_chown, FILES}, {SYS_lchown, FILES},
    {SYS_creat, FILES}, {SYS_utime, FILES}, {SYS_utimes, FILES}, {SYS_fork, PROCESSES}, {SYS_vfork, PROCESSES},
#endif
    {SYS_unlinkat, FILES}, {SYS_renameat, FILES}, {SYS_renameat2, FILES}, {SYS_mkdirat, FILES}, {SYS_mknodat, FILES},
    {SYS_linkat, FILES}, {SYS_symlinkat, FILES}, {SYS_fchmod, FILES}, {SYS_fchmodat, FILES}, {SYS_fchown, FILES},
    {SYS_fchownat, FILES}, {SYS_truncate, FILES}, {SYS_utimensat, FILES}, {SYS_setxattr, FILES},
    {SYS_lsetxattr, FILES}, {SYS_fsetxattr, FILES}, {SYS_removexattr, FILES},
    {SYS_execve, PROCESSES}, {SYS_execveat, PROCESSES}, {SYS_ptrace, PROCESSES},
    {SYS_kill, SIGNALS}, {SYS_rt_sigqueueinfo, SIGNALS},
    {SYS_connect, NETWORK}, {SYS_bind, NETWORK}, {SYS_listen, NETWORK}, {SYS_sendto, NETWORK}, {SYS_sendmsg, NETWORK},
    {SYS_sendmmsg, NETWORK},
    {SYS_mount, SYSTEM}, {SYS_umount2, SYSTEM}, {SYS_reboot, SYSTEM}, {SYS_chroot, SYSTEM}, {SYS_sethostname, SYSTEM},
    {SYS_settimeofday, SYSTEM}, {SYS_clock_settime, SYSTEM}, {SYS_swapon, SYSTEM}, {SYS_swapoff, SYSTEM},
    {SYS_shmget, SYSTEM}, {SYS_shmctl, SYSTEM}, {SYS_semget, SYSTEM}, {SYS_msgget, SYSTEM},
};

struct filter {
    struct sock_filter code[2 * COUNT(harmful) + 32];
    unsigned short length;
};

static void emit(struct filter *filter, unsigned short code, unsigned value, int if_so, int if_not)
{
    filter->code[filter->length++] = (struct sock_filter){code, if_so, if_not, value};
}

static void answer_call(struct filter *filter, int call, unsigned verdict)
{
    emit(filter, BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
    emit(filter, BPF_RET | BPF_K, verdict, 0, 0);
}

/* Trap `call` if its argument has one of the `bad` bits and none of the `fine` ones. */
static void trap_by_flags(struct filter *filter, int call, int argument, unsigned bad, unsigned fine)
{
    emit(filter, BPF_JMP | BPF_JEQ | BPF_K, call, 0, 5);
    emit(filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * argument, 0, 0);
    emit(filter, BPF_JMP | BPF_JSET | BPF_K, fine, 2, 0);
    emit(filter, BPF_JMP | BPF_JSET | BPF_K, bad, 0, 1);
    emit(filter, BPF_RET | BPF_K, SECCOMP_RET_TRAP, 0, 0);
    emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
}

static void confine(unsigned allowed)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    if (allowed & PROCESSES)
        return; /* a program that the user lets it start would inherit the filter */

    struct filter filter = {0};
    emit(&filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
    for (size_t i = 0; i < COUNT(harmful); i++)
        if (!(allowed & harmful[i].effect))
            answer_call(&filter, harmful[i].call, SECCOMP_RET_TRAP);
#ifdef SYS_clone3 /* its flags are out of a filter's sight; the C library falls back on clone */
    answer_call(&filter, SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS);
#endif
    trap_by_flags(&filter, SYS_clone, 0, ~0u, CLONE_THREAD);
    if (!(allowed & FILES)) {
        unsigned writing = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, nameless = O_TMPFILE & ~O_DIRECTORY;
        trap_by_flags(&filter, SYS_openat, 2, writing, nameless);
#ifdef SYS_open
        trap_by_flags(&filter, SYS_open, 1, writing, nameless);
#endif
    }
    emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
    /* Where the kernel refuses a filter, the stubs still stand. */
    if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){filter.length, filter.code});
}

/* These block every signal before they start a process, so the filter's trap would kill the worker. */
#define GUARD_SPAWN(type, name, parameters, arguments) \
    type __real_##name parameters;                     \
    type __wrap_##name parameters                      \
    {                                                  \
        if (!(shared->allowed_effects & PROCESSES))    \
            end_run(OC_HARMFUL);                       \
        return __real_##name arguments;                \
    }

GUARD_SPAWN(int, system, (const char *command), (command))
GUARD_SPAWN(FILE *, popen, (const char *command, const char *mode), (command, mode))
