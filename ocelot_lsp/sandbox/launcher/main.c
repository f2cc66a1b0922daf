/* launcher [-r READABLE]... [-w SCRATCH]... [-o OWN]... [-a CALL]... [-t TALLY] [-k ROLE] -- PROGRAM [ARGUMENT]...
 * With no program, it prints the guards that this kernel offers. */
#include "launcher.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { CANNOT_CONFINE = 125, CANNOT_START = 126, LARGEST_FILE = 64 << 20 };

static _Noreturn void fail(int status, const char *what)
{
    fprintf(stderr, "error: %s: %s\n", what, strerror(errno));
    _exit(status);
}

static void add_folder(struct folders *folders, const char *path)
{
    const char *real = realpath(path, NULL);
    if (real && folders->count < MAX_FOLDERS)
        folders->paths[folders->count++] = real;
}

static void allow(const char *name)
{
    for (struct rule *rule = rules; rule->number != END_OF_LIST; rule++)
        if (strcmp(rule->name, name) == 0)
            rule->is_allowed = true;
}

static void *shared_memory(size_t size, int descriptor)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (descriptor < 0 ? MAP_ANONYMOUS : 0), descriptor, 0);
    if (memory == MAP_FAILED)
        fail(CANNOT_START, "mmap");
    return memory;
}

static void read_options(struct policy *policy, int argc, char **argv)
{
    int option, tally = -1;
    while ((option = getopt(argc, argv, "+r:w:o:a:t:k:")) != -1) {
        if (option == 'r')
            add_folder(&policy->readable, optarg);
        else if (option == 'w')
            add_folder(&policy->scratch, optarg);
        else if (option == 'o')
            add_folder(&policy->own, optarg);
        else if (option == 'a')
            allow(optarg);
        else if (option == 't')
            tally = atoi(optarg);
        else if (option == 'k')
            policy->role = atoi(optarg);
    }
    policy->tally = shared_memory(sizeof *policy->tally, tally);
}

/* Returns the supervisor's end of the filter, or -1 if Landlock has to do without one. */
static int confine(const struct policy *policy, bool is_supervised)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || (!is_supervised && !policy->has_landlock))
        fail(CANNOT_CONFINE, "this kernel cannot confine the code under test");
    if (policy->has_landlock && !restrict_files(policy, is_supervised))
        fail(CANNOT_CONFINE, "Landlock refuses to confine the code under test");
    int listener = install_filter(policy, is_supervised);
    if (listener < 0)
        fail(CANNOT_CONFINE, "seccomp refuses to confine the code under test");
    return is_supervised ? listener : -1;
}

static int end_like(pid_t program)
{
    int status = 0;
    while (waitpid(program, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    static struct policy policy;
    read_options(&policy, argc, argv);
    policy.has_landlock = landlock_version() > 0;
    bool is_supervised = can_supervise();
    if (optind == argc) {
        printf("%s %s\n", policy.has_landlock ? "landlock" : "", is_supervised ? "supervisor" : "");
        return 0;
    }

    /* The two processes share their descriptors until the program starts, and this one waits until then. */
    int *listener = shared_memory(sizeof *listener, -1);
    *listener = -1;
    pid_t program = (pid_t)syscall(SYS_clone, CLONE_VFORK | CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (program < 0)
        fail(CANNOT_START, "clone");
    if (program == 0) {
        *listener = confine(&policy, is_supervised);
        execute_past_filter(argv + optind);
        fail(CANNOT_START, argv[optind]);
    }
    if (*listener >= 0)
        supervise(&policy, *listener, program);
    return end_like(program);
}
