/* Calls the target, and gets control back from a crash, an exit, an abort or a hang. */

enum { TICK_MICROSECONDS = 1000000 / OC_TICKS_A_SECOND, SIGNAL_STACK = 1 << 17 };

KEPT sigjmp_buf escape;
KEPT int patience; /* ticks of the clock after which code that has no probes counts as hung */
KEPT volatile sig_atomic_t in_library_free, guarded;
KEPT int error_after;

static _Noreturn void end_run(enum oc_ending ending)
{
    if (!guarded)
        leave(71);
    if (ending == OC_ENDLESS)
        blame(OC_FAULT_HANG, 0, NULL, 0);
    running = guarded = 0;
    siglongjmp(escape, ending + 1);
}

/* Where the source was: at the instruction, or at the call of the library that it is in. */
static uintptr_t site_of(const ucontext_t *context)
{
    extern char etext[];
#ifdef __x86_64__
    uintptr_t at = context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t at = context->uc_mcontext.pc;
#endif
    return at < (uintptr_t)etext ? at : last_call;
}

static void on_signal(int number, siginfo_t *details, void *context)
{
    extra_work += SIGNAL_WORK;
    if (guarded && (number == SIGSEGV || number == SIGBUS) && details->si_code > 0)
        blame_signal(details->si_code == SI_KERNEL ? (char *)-1 : details->si_addr, site_of(context));
    if (number == SIGABRT)
        end_run(in_library_free ? OC_MEMORY : OC_ABORTED);
    if (number == SIGILL || number == SIGTRAP || number == SIGFPE)
        end_run(OC_UNDEFINED);
    end_run(number == SIGSYS ? OC_HARMFUL : number == SIGXFSZ ? OC_ENDLESS : OC_CRASHED);
}

static void on_tick(int number)
{
    KEPT uint32_t last_run;
    KEPT int ticks;
    (void)number;
    ticks = running && run_number == last_run ? ticks + 1 : 0;
    last_run = run_number;
    shared->ticks_left--;
    if (ticks > patience) {
        extra_work += WATCHDOG_WORK;
        end_run(OC_ENDLESS);
    }
}

_Noreturn void __wrap__exit(int status)
{
    exit_status = status & 0xFF;
    end_run(OC_EXITED);
}

_Noreturn void __wrap__Exit(int status) { __wrap__exit(status); }
_Noreturn void __wrap_quick_exit(int status) { __wrap__exit(status); }

/* A handler also sees the exits that libraries make, as err() does. */
static void on_program_exit(int status, void *unused)
{
    on_exit(on_program_exit, unused);
    __wrap__exit(status);
}

int __real_raise(int);
int __wrap_raise(int number) { return __real_raise(number == SIGKILL || number == SIGSTOP ? SIGTERM : number); }
int __wrap_atexit(void) { return 0; }
void *__wrap_signal(void) { return NULL; }
void *__wrap___sysv_signal(void) { return NULL; }
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return __real_sigaction(number, guarded ? NULL : action, old);
}

static void catch_everything(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGSYS, SIGXFSZ,
                                SIGPIPE, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigaltstack(&(stack_t){.ss_sp = reserve(SIGNAL_STACK, 1), .ss_size = SIGNAL_STACK}, NULL);
    /* With SA_NODEFER no mask needs restoring, which would cost a system call in every run. */
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < COUNT(fatal); i++)
        __real_sigaction(fatal[i], &action, NULL);
    action.sa_handler = on_tick, action.sa_flags &= ~SA_SIGINFO;
    __real_sigaction(SIGALRM, &action, NULL);
    on_exit(on_program_exit, NULL);
}

static void start_watchdog(int ticks)
{
    patience = ticks;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}}, NULL);
}

static void call_target(void)
{
    if (layout->operation_count)
        return play_sequence();
    frame = placed[0].address;
    for (int call = 0; call < placed[0].count; call++, frame += layout->regions[0].stride) {
        errno = 0;
        ocelot_call(calling, frame);
        error_after = errno;
    }
    if (made_count)
        finish_objects();
}

/* `calls` ends in call_target. */
static enum oc_ending run(const uint64_t *words, void (*calls)(void))
{
    run_number++;
    uint64_t limit = step_limit;
    steps = extra_work = blocks_entered = trail = violated = making = 0;
    touched_count = exit_status = in_library_free = taking_variadic = 0;
    fault.kind = OC_FAULT_NONE, fault.region = -1;
    reset_world();
    empty_scratch_folders();
    uint32_t refusals = shared->tally.refusals;
    int ending = sigsetjmp(escape, 0) - 1;
    if (ending < 0) {
        guarded = 1;
        build_input(words);
        running = 1;
        calls();
        running = guarded = 0;
        ending = OC_RETURNED;
    }
    if (shared->tally.refusals != refusals && ending <= OC_ABORTED)
        ending = OC_HARMFUL; /* outside the sandbox it would go another way */
    look_back();
    step_limit = limit;
    if (making) /* a test cannot expect that its set-up fails, or its cleaning up */
        ending = OC_REJECTED, fault.kind = OC_FAULT_NONE;
    if (layout->operation_count && (ending == OC_EXITED || ending == OC_ABORTED))
        ending = OC_REJECTED; /* nobody knows which of a call sequence's calls was misused */
    shared->timed_out |= ending == OC_ENDLESS;
    if ((called_out || ocelot_hides_calls) && fegetround() != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    shared->work += RUN_WORK + active_count + steps + touched_count + extra_work + blocks_entered / BLOCKS_PER_WORK;
    return ending;
}
