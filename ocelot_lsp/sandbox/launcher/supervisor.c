/* Answers the calls that the filter holds back, until the program ends. Older headers lack these definitions. */
#include "launcher.h"

#include <poll.h>

struct question {
    uint64_t id;
    uint32_t caller, flags;
    struct seccomp_data call;
};

struct answer {
    uint64_t id;
    int64_t value;
    int32_t error;
    uint32_t flags;
};

#define RECEIVE _IOWR('!', 0, struct question)
#define SEND _IOWR('!', 1, struct answer)
enum { LET_IT_HAPPEN = 1, PIDFD_OPEN = 434 };

static void answer_one(const struct policy *policy, int listener, pid_t program)
{
    struct question question = {0};
    if (ioctl(listener, RECEIVE, &question))
        return; /* the caller was interrupted, or has ended */
    char words[sizeof policy->tally->stopped];
    enum verdict verdict = judge(policy, program, (pid_t)question.caller, &question.call, words, sizeof words);
    policy->tally->answers++;
    if (verdict == PASS_WRITE)
        policy->tally->writes++;
    else if (verdict != PASS)
        policy->tally->refusals++;
    if (verdict == STOP) {
        strcpy(policy->tally->stopped, words);
        fprintf(stderr, "\nocelot: stopped %s\n", words);
        syscall(SYS_tkill, question.caller, SIGSYS);
    }
    struct answer answer = {.id = question.id};
    if (verdict == REFUSE || verdict == STOP)
        answer.error = -EPERM;
    else
        answer.flags = LET_IT_HAPPEN;
    ioctl(listener, SEND, &answer);
}

void supervise(const struct policy *policy, int listener, pid_t program)
{
    struct pollfd events[] = {{listener, POLLIN, 0}, {(int)syscall(PIDFD_OPEN, program, 0), POLLIN, 0}};
    while (poll(events, 2, -1) >= 0 || errno == EINTR) {
        if (events[0].revents & POLLIN)
            answer_one(policy, listener, program);
        else if (events[0].revents || events[1].revents)
            return;
    }
}
