/* The launcher confines a program before it starts, so that its constructors and libraries are confined too.
 *
 * A seccomp filter lets the harmless system calls through, and hands all others to a supervisor, which can read
 * their paths. It reports what it stops, so that no test comes to expect a refusal. Landlock stands behind it.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/seccomp.h>

#include "tally.h"

enum { END_OF_LIST = -1, NO_ARGUMENT = -1, MAX_FOLDERS = 4096 };
enum { WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC }; /* flags of open */

enum kind {
    OPEN,     /* its flags follow its path */
    LOOK,     /* tells about a file without reading it */
    FOLLOW,   /* reads a link, as realpath does for every folder on its way */
    CHANGE,   /* makes, moves or removes a file */
    METADATA, /* a change that Landlock does not see */
    SIGNAL,
    TRACE,
    FORK,
    EXECUTE,
    HOST, /* describes this machine */
    OTHER
};

struct rule {
    int number;
    const char *name;
    enum kind kind;
    int folders[2], paths[2]; /* the positions of these arguments */
    bool is_allowed;          /* by the user */
};

struct folders {
    const char *paths[MAX_FOLDERS];
    int count;
};

enum role {
    WORKER,      /* runs the code under test in its own process */
    FORK_SERVER, /* runs it in its children */
    SUITE        /* a test framework, which forks, and keeps files of its own */
};

struct policy {
    struct folders readable;
    struct folders scratch; /* the code under test may write here */
    struct folders own;     /* for logs and counters, which are needed even without Landlock */
    enum role role;
    bool has_landlock;
    struct oc_tally *tally;
};

enum verdict {
    PASS,
    PASS_WRITE,
    PASS_HOST, /* it happens, but its answer is this machine's */
    REFUSE,    /* it fails, and the program goes on */
    STOP       /* it fails, and the program gets SIGSYS */
};

extern const int permitted_calls[], hidden_calls[];
extern struct rule rules[];

/* filter.c */
bool can_supervise(void);
int install_filter(const struct policy *policy, bool is_supervised);
void execute_past_filter(char **command);

/* landlock.c */
int landlock_version(void);
bool restrict_files(const struct policy *policy, bool is_supervised);

/* judge.c */
enum verdict judge(const struct policy *policy, pid_t program, pid_t caller, const struct seccomp_data *call,
                   char *words, size_t size);

/* supervisor.c */
void supervise(const struct policy *policy, int listener, pid_t program);
