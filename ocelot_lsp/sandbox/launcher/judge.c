/* Decides about one system call of the confined program. */
#include "launcher.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return starts_with(path, folder) && (path[length] == '/' || path[length] == '\0' || length == 1);
}

static bool is_within_any(const char *path, const struct folders *folders)
{
    for (int i = 0; i < folders->count; i++)
        if (is_within(path, folders->paths[i]))
            return true;
    return false;
}

static bool leads_to_any(const char *path, const struct folders *folders)
{
    for (int i = 0; i < folders->count; i++)
        if (is_within(folders->paths[i], path))
            return true;
    return false;
}

/* The launcher leads a session of its own, which the program cannot leave. */
static bool is_confined(pid_t process)
{
    return process > 0 && process != getpid() && getsid(process) == getsid(0);
}

static bool read_text(pid_t caller, uint64_t address, char text[PATH_MAX])
{
    char name[64];
    snprintf(name, sizeof name, "/proc/%d/mem", caller);
    int memory = open(name, O_RDONLY);
    ssize_t size = pread(memory, text, PATH_MAX, (off_t)address);
    close(memory);
    return size > 0 && memchr(text, '\0', size);
}

/* A string in read-only memory stands in the program's own text, so the search has not made it up. */
static bool is_literal(pid_t caller, uint64_t address)
{
    char name[64], rights[5];
    unsigned long low, high;
    bool found = false;
    snprintf(name, sizeof name, "/proc/%d/maps", caller);
    FILE *maps = fopen(name, "r");
    while (maps && !found && fscanf(maps, "%lx-%lx %4s%*[^\n]", &low, &high, rights) == 3)
        found = low <= address && address < high && rights[1] != 'w';
    if (maps)
        fclose(maps);
    return found;
}

/* Follow the links and dots of a path whose end need not exist. The kernel gets no further than that part either. */
static void resolve(pid_t caller, int folder, const char *given, char real[PATH_MAX])
{
    char path[2 * PATH_MAX];
    if (given[0] == '/')
        snprintf(path, sizeof path, "%s", given);
    else if (folder == AT_FDCWD)
        snprintf(path, sizeof path, "/proc/%d/cwd/%s", caller, given);
    else
        snprintf(path, sizeof path, "/proc/%d/fd/%d%s%s", caller, folder, *given ? "/" : "", given);
    while (!realpath(path, real)) {
        char *slash = strrchr(path, '/');
        slash[slash == path ? 1 : 0] = '\0';
    }
}

static bool is_about_itself(const char *path)
{
    return starts_with(path, "/proc/self/") || starts_with(path, "/proc/thread-self/") ||
           (starts_with(path, "/proc/") && is_confined(atoi(path + strlen("/proc/"))));
}

static bool is_shared_library(const char *path)
{
    const char *suffix = strstr(basename(path), ".so");
    return suffix && strspn(suffix + 3, ".0123456789") == strlen(suffix + 3);
}

/* The C library and the sanitizers read these for themselves. */
static bool is_read_by_runtime(const char *path)
{
    return strcmp(path, "/proc/self/maps") == 0 || strcmp(path, "/proc/sys/vm/overcommit_memory") == 0 ||
           strcmp(path, "/sys/devices/system/cpu/online") == 0;
}

static enum verdict judge_reading(const struct policy *policy, enum kind kind, const char *given, const char *real)
{
    if (is_read_by_runtime(given))
        return PASS;
    if (is_about_itself(given) && !strstr(given, "/root/") && !strstr(given, ".."))
        return PASS_HOST;
    if (is_within_any(real, &policy->readable) || is_within_any(real, &policy->scratch) ||
        is_within_any(real, &policy->own))
        return PASS;
    if (kind == FOLLOW && (leads_to_any(real, &policy->readable) || leads_to_any(real, &policy->scratch)))
        return PASS;
    return kind != OPEN || is_shared_library(given) ? PASS_HOST : REFUSE;
}

static enum verdict judge_writing(const struct policy *policy, const struct rule *rule, const char *given,
                                  const char *real)
{
    bool is_stream = strcmp(given, "/dev/stdout") == 0 || strcmp(given, "/dev/stderr") == 0;
    if (is_within_any(real, &policy->own) || (rule->kind == OPEN && (is_stream || strcmp(real, "/dev/null") == 0)))
        return PASS;
    for (int i = 0; rule->number == SYS_chdir && i < policy->scratch.count; i++)
        if (strcmp(real, policy->scratch.paths[i]) == 0)
            return PASS; /* the strict worker moves between them */
    bool may_write = policy->has_landlock || rule->is_allowed;
    return may_write && is_within_any(real, &policy->scratch) ? PASS_WRITE : STOP;
}

static enum verdict judge_path(const struct policy *policy, pid_t caller, const struct seccomp_data *call,
                               const struct rule *rule, int which, char given[PATH_MAX])
{
    char real[PATH_MAX];
    uint64_t address = rule->paths[which] == NO_ARGUMENT ? 0 : call->args[rule->paths[which]];
    int folder = rule->folders[which] == NO_ARGUMENT ? AT_FDCWD : (int)call->args[rule->folders[which]];
    if (address && !read_text(caller, address, given)) {
        given[0] = '\0';
        return REFUSE;
    }
    resolve(caller, folder, given, real);
    if (rule->kind == EXECUTE) { /* the sanitizers start this one to name the lines of a report */
        bool is_symbolizer = policy->role == SUITE && starts_with(basename(real), "llvm-symbolizer");
        return is_symbolizer || (rule->is_allowed && is_within_any(real, &policy->readable)) ? PASS : STOP;
    }
    bool writes =
        rule->kind == OPEN ? call->args[rule->paths[0] + 1] & WRITING : rule->kind == CHANGE || rule->kind == METADATA;
    enum verdict verdict =
        writes ? judge_writing(policy, rule, given, real) : judge_reading(policy, rule->kind, given, real);
    if (verdict > PASS_WRITE && rule->is_allowed && address && is_literal(caller, address))
        return PASS;
    return verdict;
}

static enum verdict judge_signal(const struct policy *policy, const struct rule *rule, pid_t target)
{
    if (policy->role != SUITE && rule->number != SYS_tgkill && !rule->is_allowed)
        return STOP;
    if (target >= -1)
        return is_confined(target) ? PASS : STOP;
    if (is_confined(-target))
        return PASS;
    return getsid(-target) < 0 ? REFUSE : STOP; /* Check also signals the group of a test that has ended */
}

static bool starts_programs(void)
{
    for (const struct rule *rule = rules; rule->number != END_OF_LIST; rule++)
        if (rule->kind == EXECUTE && rule->is_allowed)
            return true;
    return false;
}

/* `words` get the call's name and its path. */
enum verdict judge(const struct policy *policy, pid_t program, pid_t caller, const struct seccomp_data *call,
                   char *words, size_t size)
{
    const struct rule *rule = rules;
    while (rule->number != END_OF_LIST && rule->number != call->nr)
        rule++;
    if (rule->number == END_OF_LIST) {
        snprintf(words, size, "system call %d", call->nr);
        return STOP;
    }
    snprintf(words, size, "%s", rule->name);
    switch (rule->kind) {
    case SIGNAL:
        return judge_signal(policy, rule, (pid_t)call->args[0]);
    case TRACE: /* LeakSanitizer holds the test's threads in this way */
        return policy->role == SUITE && is_confined((pid_t)call->args[1]) ? PASS : STOP;
    case FORK:
        return rule->is_allowed || policy->role == SUITE || (policy->role == FORK_SERVER && caller == program) ? PASS
                                                                                                               : STOP;
    case HOST:
        return starts_programs() ? PASS : PASS_HOST;
    case OTHER:
        return rule->is_allowed ? PASS : STOP;
    default:
        break;
    }
    enum verdict worst = PASS;
    for (int which = 0; which < (rule->paths[1] == NO_ARGUMENT ? 1 : 2); which++) {
        char given[PATH_MAX] = "";
        enum verdict verdict = judge_path(policy, caller, call, rule, which, given);
        if (verdict > worst) {
            worst = verdict;
            snprintf(words, size, "%s%s%.200s", rule->name, *given ? " of " : "", given);
        }
    }
    return worst == PASS_HOST && starts_programs() ? PASS : worst; /* every program looks around as it starts */
}
