/* A worker's main loop. It ends when Python closes the pipe, or dies. */

enum { PRIVATE_DESCRIPTORS = 700 }; /* well away from the small numbers that made-up arguments hold */
enum { OWN_STACK = 8 << 20 };

static int next_command(void)
{
    unsigned char command;
    ssize_t got;
    while ((got = read(requests, &command, 1)) < 0 && errno == EINTR)
        continue;
    if (got != 1)
        leave(0);
    return command;
}

static void answer(unsigned char reply)
{
    if (write(answers, &reply, 1) != 1)
        leave(0);
}

static int take_descriptor(const char *number)
{
    int given = atoi(number), moved = fcntl(given, F_DUPFD_CLOEXEC, PRIVATE_DESCRIPTORS);
    if (moved < 0)
        return given;
    close(given);
    return moved;
}

static void serve(void)
{
    for (;;) {
        obey(next_command());
        answer(OC_DONE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 64;
    shared_file = take_descriptor(argv[1]);
    requests = take_descriptor(argv[2]);
    answers = take_descriptor(argv[3]);
    void *mapped = mmap(shared, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, shared_file, 0);
#ifndef SHARED_ADDRESS
    shared = mapped;
    layout = &shared->layout;
#endif
    if (mapped == MAP_FAILED || mapped != shared)
        return 71;
    traces = reserve(ocelot_goal_count, sizeof *traces);
    touched = reserve(ocelot_goal_count, sizeof *touched);
    placed = reserve(OC_MAX_REGIONS, sizeof *placed);
    present = reserve(OC_MAX_REGIONS, sizeof *present);
    roots = reserve(OC_MAX_REGIONS, sizeof *roots);
    made = reserve(OC_MAX_REGIONS, sizeof *made);
    postponed = reserve(OC_MAX_SLOTS, sizeof *postponed);
    active = reserve(OC_MAX_SLOTS, sizeof *active);
    slot_run = reserve(OC_MAX_SLOTS, sizeof *slot_run);
    find_scratch_folders();
    catch_everything();
    start_worker();
#ifdef STACK_ADDRESS
    KEPT ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_size = OWN_STACK;
    context.uc_stack.ss_sp = mmap((void *)STACK_ADDRESS, OWN_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    makecontext(&context, serve, 0);
    setcontext(&context);
#endif
    serve();
}
