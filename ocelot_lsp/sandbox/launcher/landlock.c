/* Landlock makes the kernel itself refuse a write outside the scratch folder. Older headers lack its definitions. */
#include "launcher.h"

#include <sys/stat.h>

enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446, ASK_VERSION = 1, PATH_BENEATH = 1 };
enum {
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_FOLDER = 1 << 3,
    MAKE_AND_REMOVE = 0x1ff0,
    MAKE_DEVICE = 1 << 6 | 1 << 11,
    MOVE = 1 << 13,     /* since version 2 */
    TRUNCATE = 1 << 14, /* since version 3 */
    OF_FILES = WRITE_FILE | READ_FILE | TRUNCATE
};
enum { SCOPE_SIGNALS = 1 << 1 }; /* since version 6 */

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) grant {
    uint64_t rights;
    int32_t descriptor;
};

int landlock_version(void)
{
    return (int)syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
}

static void grant(int ruleset, const char *path, uint64_t rights)
{
    struct stat status;
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status))
        return;
    struct grant rule = {S_ISDIR(status.st_mode) ? rights : rights & OF_FILES, descriptor};
    syscall(ADD_RULE, ruleset, PATH_BENEATH, &rule, 0);
    close(descriptor);
}

static void grant_all(int ruleset, const struct folders *folders, uint64_t rights)
{
    for (int i = 0; i < folders->count; i++)
        grant(ruleset, folders->paths[i], rights);
}

static bool may_write_elsewhere(void)
{
    for (const struct rule *rule = rules; rule->number != END_OF_LIST; rule++)
        if (rule->is_allowed && (rule->kind == OPEN || rule->kind == CHANGE || rule->number == SYS_truncate))
            return true;
    return false;
}

/* Reading is left to a supervisor if there is one, since it knows a shared library wherever that lies.
 * It is also the only one who can tell the paths of a call that the user allows from made-up ones. */
bool restrict_files(const struct policy *policy, bool is_supervised)
{
    if (is_supervised && may_write_elsewhere())
        return true;
    int version = landlock_version();
    uint64_t reading = is_supervised ? 0 : READ_FILE | READ_FOLDER;
    uint64_t writing = WRITE_FILE | MAKE_AND_REMOVE | (version >= 2 ? MOVE : 0) | (version >= 3 ? TRUNCATE : 0);
    struct ruleset handled = {.files = reading | writing, .scopes = version >= 6 ? SCOPE_SIGNALS : 0};
    int ruleset = (int)syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    if (reading) {
        grant_all(ruleset, &policy->readable, reading);
        grant(ruleset, "/proc", reading);
    }
    grant_all(ruleset, &policy->scratch, handled.files & ~MAKE_DEVICE);
    grant_all(ruleset, &policy->own, handled.files & ~MAKE_DEVICE);
    grant(ruleset, "/dev/null", handled.files);
    bool is_restricted = syscall(RESTRICT_SELF, ruleset, 0) == 0;
    close(ruleset);
    return is_restricted;
}
