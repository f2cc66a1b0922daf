/* A worker's main loop. It ends when Python closes the pipe, or dies. */
#include "base.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "channel.h"
#include "data_symbols.h"
#include "input.h"
#include "producers.h"
#include "scratch.h"
#include "signals.h"
#include "traces.h"
#include "worker.h"

static void serve(void)
{
    for (;;) {
        handle_command(next_command());
        answer(OC_DONE);
    }
}

#ifdef STACK_ADDRESS
static void serve_on_fixed_stack(void)
{
    enum { SIZE = 8 << 20 };
    static KEPT ucontext_t context;

    getcontext(&context);
    context.uc_stack.ss_size = SIZE;
    context.uc_stack.ss_sp = mmap(STACK_ADDRESS, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    makecontext(&context, serve, 0);
    setcontext(&context);
}
#endif

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_USAGE;
    if (!open_channel(argv[1], argv[2], argv[3]))
        return EXIT_BROKEN;
    read_data_symbols(argv[0]);
    reserve_traces(&traces);
    reserve_input();
    reserve_produced();
    find_scratch_folders();
    catch_signals_and_exits();
    start_worker();
#ifdef STACK_ADDRESS
    serve_on_fixed_stack();
#endif
    serve();
}
