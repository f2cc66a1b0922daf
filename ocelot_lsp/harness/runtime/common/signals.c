#include "signals.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

#include "call_log.h"
#include "channel.h"
#include "run.h"
#include "worker.h"

enum { TICK_MICROSECONDS = 1000000 / OC_TICKS_A_SECOND, SIGNAL_STACK_SIZE = 1 << 17 };

static KEPT struct {
    uint32_t run_number; /* at the last tick */
    int ticks, max_ticks;
} watchdog;

int __real_raise(int number);
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* Returns where the source was: at the instruction, or at the call of the library that it is in. */
static uintptr_t site_of(const ucontext_t *context)
{
    extern char etext[];
#ifdef __x86_64__
    uintptr_t instruction = context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t instruction = context->uc_mcontext.pc;
#endif
    return instruction < (uintptr_t)etext ? instruction : run.last_call;
}

static enum oc_ending ending_by(int number)
{
    switch (number) {
    case SIGABRT:
        return run.is_in_library_free ? OC_MEMORY : OC_ABORTED;
    case SIGILL:
    case SIGTRAP:
    case SIGFPE:
        return OC_UNDEFINED;
    case SIGSYS:
        return OC_HARMFUL;
    case SIGXFSZ:
        return OC_ENDLESS;
    default:
        return OC_CRASHED;
    }
}

static void on_signal(int number, siginfo_t *details, void *context)
{
    bool is_bad_access = (number == SIGSEGV || number == SIGBUS) && details->si_code > 0;

    run.extra_work += SIGNAL_WORK;
    if (call_log.is_reading && is_bad_access) {
        call_log.is_reading = false;
        siglongjmp(call_log.unreadable, 1);
    }
    if (run.can_escape && is_bad_access) {
        bool has_address = details->si_code != SI_KERNEL;
        record_bad_access(has_address ? details->si_addr : (void *)UINTPTR_MAX, site_of(context));
    }
    end_run(ending_by(number));
}

static void on_tick(int number UNUSED)
{
    bool is_same_run = run.is_running && run.number == watchdog.run_number;

    watchdog.ticks = is_same_run ? watchdog.ticks + 1 : 0;
    watchdog.run_number = run.number;
    shared->ticks_left--;
    if (watchdog.ticks > watchdog.max_ticks) {
        run.extra_work += WATCHDOG_WORK;
        end_run(OC_ENDLESS);
    }
}

_Noreturn void __wrap__exit(int status)
{
    run.exit_status = status & 0xFF;
    end_run(OC_EXITED);
}

_Noreturn void __wrap__Exit(int status)
{
    __wrap__exit(status);
}

_Noreturn void __wrap_quick_exit(int status)
{
    __wrap__exit(status);
}

/* A handler also sees the exits that libraries make, as err() does. */
static void on_program_exit(int status, void *argument)
{
    on_exit(on_program_exit, argument);
    __wrap__exit(status);
}

/* The code under test must not stop the worker, or take its handlers away. */
int __wrap_raise(int number)
{
    return __real_raise(number == SIGKILL || number == SIGSTOP ? SIGTERM : number);
}

int __wrap_atexit(void)
{
    return 0;
}

void *__wrap_signal(void)
{
    return NULL;
}

void *__wrap___sysv_signal(void)
{
    return NULL;
}

int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return __real_sigaction(number, run.can_escape ? NULL : action, old);
}

void catch_signals_and_exits(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL,  SIGTRAP, SIGFPE,  SIGABRT, SIGSYS, SIGXFSZ,
                                SIGPIPE, SIGINT, SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2};
    /* With SA_NODEFER no mask needs restoring, which would cost a system call in every run. */
    const int flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
    const struct sigaction ending = {.sa_sigaction = on_signal, .sa_flags = flags | SA_SIGINFO};
    const struct sigaction ticking = {.sa_handler = on_tick, .sa_flags = flags};
    const stack_t stack = {.ss_sp = reserve(SIGNAL_STACK_SIZE, 1), .ss_size = SIGNAL_STACK_SIZE};

    sigaltstack(&stack, NULL);
    for (size_t i = 0; i < COUNT(fatal); i++)
        __real_sigaction(fatal[i], &ending, NULL);
    __real_sigaction(SIGALRM, &ticking, NULL);
    on_exit(on_program_exit, NULL);
}

void start_watchdog(int max_ticks)
{
    const struct itimerval timer = {.it_interval.tv_usec = TICK_MICROSECONDS, .it_value.tv_usec = TICK_MICROSECONDS};

    watchdog.max_ticks = max_ticks;
    setitimer(ITIMER_REAL, &timer, NULL);
}
