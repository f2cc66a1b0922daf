/* The seccomp filter. It lists what is permitted, so a system call that is newer than the list is stopped. */
#include "launcher.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <sys/wait.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define ASK_SUPERVISOR 0x7fc00000U /* SECCOMP_RET_USER_NOTIF, which older headers lack */
enum { SET_FILTER = 1, NEW_LISTENER = 8 };
enum { LAUNCH_KEY = 0x0ce107 };       /* an unused argument marks the launcher's own execve */
enum { FIRST_HARMFUL_ADVICE = 100 };  /* MADV_HWPOISON */
enum { INSTALL_GUARD = 102 };         /* MADV_GUARD_INSTALL, by which glibc 2.42 guards the stack of a thread */
enum { GET_TERMINAL_2 = 0x802c542a }; /* TCGETS2, by which newer C libraries answer isatty */

static struct sock_filter code[BPF_MAXINSNS];
static unsigned short length;

static void emit(unsigned short operation, unsigned value, int if_so, int if_not)
{
    code[length++] = (struct sock_filter){operation, if_so, if_not, value};
}

static void load(size_t offset)
{
    emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void answer(int call, unsigned action)
{
    emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
    emit(BPF_RET | BPF_K, action, 0, 0);
}

/* Permit `call` if comparing the low half of its argument with `value` gives `outcome`. */
static void permit_if(int call, int argument, unsigned short comparison, unsigned value, bool outcome)
{
    emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4);
    load(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * argument);
    emit(BPF_JMP | comparison | BPF_K, value, !outcome, outcome);
    emit(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
    load(offsetof(struct seccomp_data, nr));
}

static void permit_harmless_uses(void)
{
    static const unsigned queries[] = {TCGETS, GET_TERMINAL_2, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        permit_if(SYS_ioctl, 1, BPF_JEQ, queries[i], true);
    permit_if(SYS_execve, 3, BPF_JEQ, LAUNCH_KEY, true);
    permit_if(SYS_clone, 0, BPF_JSET, CLONE_THREAD, true);
    permit_if(SYS_madvise, 2, BPF_JGE, FIRST_HARMFUL_ADVICE, false);
    permit_if(SYS_madvise, 2, BPF_JEQ, INSTALL_GUARD, true);
    permit_if(SYS_prlimit64, 0, BPF_JEQ, 0, true);               /* its own limits */
    permit_if(SYS_sendto, 5, BPF_JEQ, 0, true);                  /* with no address, as on a socketpair */
    permit_if(SYS_newfstatat, 3, BPF_JSET, AT_EMPTY_PATH, true); /* fstat */
    permit_if(SYS_tgkill, 0, BPF_JEQ, getpid(), true);           /* raise and abort */
}

/* Landlock alone refuses a call without a word. So a worker writes nothing, and no test comes to expect a refusal. */
static void permit_without_supervisor(const struct policy *policy)
{
    for (const struct rule *rule = rules; rule->number != END_OF_LIST; rule++) {
        bool is_query = rule->kind == LOOK || rule->kind == FOLLOW || rule->kind == HOST || rule->number == SYS_chdir;
        bool may_write = (rule->kind == OPEN || rule->kind == CHANGE) && policy->role == SUITE;
        bool may_fork = rule->kind == FORK && policy->role != WORKER;
        bool is_allowed = rule->is_allowed && rule->kind != METADATA && rule->kind != SIGNAL;
        if (is_query || may_write || may_fork || is_allowed || rule->kind == TRACE)
            answer(rule->number, SECCOMP_RET_ALLOW);
        else if (rule->kind == OPEN)
            permit_if(rule->number, rule->paths[0] + 1, BPF_JSET, WRITING, false);
    }
    answer(SYS_tgkill, SECCOMP_RET_ALLOW);
    if (policy->role == SUITE) { /* Check ends a test's process group, which kill takes as a number below -1 */
        emit(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 4);
        load(offsetof(struct seccomp_data, args));
        emit(BPF_JMP | BPF_JGE | BPF_K, (unsigned)-1, 2, 0);
        emit(BPF_JMP | BPF_JGT | BPF_K, INT_MAX, 0, 1);
        emit(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
    }
}

/* Returns the listener if it is supervised, and a negative number if the kernel refuses. */
int install_filter(const struct policy *policy, bool is_supervised)
{
#ifdef ARCHITECTURE
    load(offsetof(struct seccomp_data, arch));
    emit(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0);
    emit(BPF_RET | BPF_K, SECCOMP_RET_TRAP, 0, 0);
#endif
    load(offsetof(struct seccomp_data, nr));
    for (const int *call = permitted_calls; *call != END_OF_LIST; call++)
        answer(*call, SECCOMP_RET_ALLOW);
    for (const int *call = hidden_calls; *call != END_OF_LIST; call++)
        answer(*call, SECCOMP_RET_ERRNO | ENOSYS);
    permit_harmless_uses();
    if (!is_supervised)
        permit_without_supervisor(policy);
    emit(BPF_RET | BPF_K, is_supervised ? ASK_SUPERVISOR : SECCOMP_RET_TRAP, 0, 0);
    return (int)syscall(SYS_seccomp, SET_FILTER, is_supervised ? NEW_LISTENER : 0, &(struct sock_fprog){length, code});
}

void execute_past_filter(char **command)
{
    syscall(SYS_execve, command[0], command, environ, (long)LAUNCH_KEY);
}

/* A process can have one supervisor only, and some containers are that already. So a child tries it out. */
bool can_supervise(void)
{
    char scope = '0'; /* from 2 on, a parent may not read its child's memory */
    int yama = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    if (yama >= 0 && read(yama, &scope, 1) == 1 && scope >= '2')
        return false;
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        emit(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        enum { SINCE_LINUX_5_7 = 1 | 16 }; /* TSYNC with TSYNC_ESRCH; a supervisor needs 5.5 */
        _exit(syscall(SYS_seccomp, SET_FILTER, NEW_LISTENER | SINCE_LINUX_5_7, &(struct sock_fprog){length, code}) < 0);
    }
    waitpid(child, &status, 0);
    return status == 0;
}
