#include "guard.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "wire.h"

enum { STACK_SIZE = 4 << 20, SIGNAL_STACK_SIZE = 1 << 18, WATCHDOG_SECONDS = 2 };

INTERNAL_DATA struct fault fault;
static sigjmp_buf way_out;
static volatile bool is_calling;
static volatile int64_t watched_pulse;

int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* Only a worker that is built with the sanitizers has these. */
void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size) __attribute__((weak));
void __sanitizer_finish_switch_fiber(void *saved, const void **bottom, size_t *size) __attribute__((weak));
const char *__asan_get_report_description(void) __attribute__((weak));
void *__asan_get_report_address(void) __attribute__((weak));
void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file, unsigned *line,
                                     unsigned *column, char **address) __attribute__((weak));

bool is_in_library(void)
{
    return is_calling;
}

void end_call(enum ending ending)
{
    if (!is_calling)
        __real__exit(71);
    is_calling = false;
    if (__asan_get_report_description && ending >= CRASHED)
        fault.frame_count = backtrace(fault.frames, COUNT(fault.frames));
    siglongjmp(way_out, ending);
}

enum ending call_guarded(void (*call)(struct ocelot_slot *), struct ocelot_slot *slots)
{
    channel->pulse++;
    enum ending ending = (enum ending)sigsetjmp(way_out, 0);
    if (ending == RETURNED) {
        is_calling = true;
        call(slots);
        is_calling = false;
    }
    return ending;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGALRM) {
        bool is_stuck = is_calling && watched_pulse == channel->pulse;
        watched_pulse = channel->pulse;
        if (is_stuck)
            end_call(TOO_COSTLY);
        return;
    }
    fault.address = (uintptr_t)info->si_addr;
    strcpy(fault.description, number == SIGFPE ? "arithmetic fault" : "crash");
    if (number == SIGSYS || number == SIGPIPE || number == SIGXFSZ)
        end_call(FORBIDDEN);
    end_call(number == SIGABRT ? GAVE_UP : CRASHED);
}

/* A sanitizer's locks stay held after these two, so such a worker runs each program in a process of its own. */
void __asan_on_error(void)
{
    fault.address = (uintptr_t)__asan_get_report_address();
    snprintf(fault.description, sizeof fault.description, "%s", __asan_get_report_description());
    end_call(SANITIZED);
}

void __ubsan_on_report(void)
{
    const char *kind, *message = "undefined behaviour", *file;
    unsigned line, column;
    char *address;
    if (__ubsan_get_current_report_data)
        __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    fault.address = 0;
    snprintf(fault.description, sizeof fault.description, "%s", message);
    end_call(SANITIZED);
}

void __wrap___stack_chk_fail(void)
{
    end_call(OVERRUN);
}

void *map_at(uintptr_t address, size_t size)
{
    void *memory =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        __real__exit(70);
    return memory;
}

void install_guards(void)
{
    static char stack[SIGNAL_STACK_SIZE];
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPIPE, SIGXFSZ, SIGALRM};
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT(numbers); i++)
        __real_sigaction(numbers[i], &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{WATCHDOG_SECONDS, 0}, {WATCHDOG_SECONDS, 0}}, NULL);
}

static void (*on_fixed_stack)(void);

static void enter_fixed_stack(void)
{
    if (__sanitizer_finish_switch_fiber) {
        __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
        backtrace(fault.frames, 1); /* its first call loads a library, which no child should have to do */
    }
    on_fixed_stack();
}

void run_on_fixed_stack(void (*function)(void))
{
    static ucontext_t context;
    on_fixed_stack = function;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = map_at(STACK_ADDRESS, STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&context, enter_fixed_stack, 0);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, context.uc_stack.ss_sp, STACK_SIZE);
    setcontext(&context);
}
