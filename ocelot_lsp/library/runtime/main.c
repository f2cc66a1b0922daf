/* worker MEMORY REQUESTS ANSWERS
 * A fork server. It holds the model and the corpus, and only its children run the library's code. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "corpus.h"
#include "coverage.h"
#include "mutants.h"
#include "observe.h"
#include "search.h"
#include "shrink.h"
#include "wire.h"

/* library/execution/wire.py has the same list. */
enum command { CODE, OPERATIONS, ADDITIONS, SEARCH, OBSERVE, COMPLETE, SHRINK, MUTANTS, HUNT };

void __asan_init(void) __attribute__((weak));
pid_t __real_fork(void);

static int requests, answers;

static void run_jobs(enum command command, int64_t count)
{
    void (*const jobs[])(void) = {search_job, observe_job, complete_job, shrink_job, mutants_job, hunt_job};
    const int64_t *job = channel->request + 1;
    install_guards();
    for (int64_t i = 0; i < count; i++, job += 1 + *job) {
        if (i < channel->jobs_done)
            continue;
        reading = job + 1;
        begin_answer();
        jobs[command - SEARCH]();
        commit_answer();
        if (command == SEARCH || __asan_init || i + 1 == count)
            break;
        end_answer();
    }
    reset_world(0);
    __real__exit(0);
}

/* The job at which a child ends, in whatever way, has what it had committed for its answer. */
static void run_in_children(enum command command)
{
    int64_t count = channel->request[0];
    while (channel->jobs_done < count) {
        int status = 0;
        begin_answer();
        pid_t child = __real_fork();
        if (child == 0)
            run_jobs(command, count);
        if (child < 0 || waitpid(child, &status, 0) < 0)
            __real__exit(71);
        if (status)
            remove_files();
        end_answer();
        channel->pulse++;
    }
}

static void serve(void)
{
    uint8_t command;
    prepare_executor();
    while (read(requests, &command, 1) == 1) {
        reading = channel->request;
        channel->jobs_done = channel->answer_size = 0;
        if (command == CODE) {
            read_code();
            prepare_coverage();
        } else if (command == OPERATIONS) {
            read_operations();
            prepare_corpus();
        } else if (command == ADDITIONS) {
            read_additions();
        } else {
            run_in_children(command);
        }
        if (write(answers, &command, 1) != 1)
            break;
    }
    __real__exit(0);
}

/* The sanitizers ask for their options here. The runtime handles the signals, and looks for leaks by itself. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_abort=0:use_sigaltstack=0"
           ":detect_stack_use_after_return=0:allocator_may_return_null=1";
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 64;
    channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    requests = atoi(argv[2]);
    answers = atoi(argv[3]);
    if (channel != MAP_FAILED)
        run_on_fixed_stack(serve);
    return 70;
}
