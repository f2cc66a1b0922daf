/* The strict worker: a fork server under AddressSanitizer. A child runs an input, and then lets Python look.
 * A fork costs as much as thirty runs, so a child takes the next input too if it can undo all that the last one did. */
#define __real_calloc calloc /* this worker leaves the allocator to AddressSanitizer */
#define __real_free free
#include "runtime.h"

#include "probes.c"
#include "world.c"
#include "scratch.c"
#include "input.c"
#include "invariants.c"
#include "run.c"
#include "script.c"
#include "made.c"
#include "faults.c"
#include "serve.c"
#include "undo.c"

#include <alloca.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unwind.h>

enum { HUNG_TICKS = 10, FILLED_STACK = 1 << 15, STACK_SIZE = 8 << 20, LONGEST_TEXT = 1 << 16, FILLED_HEAP = 1 << 20 };
enum { ORDERED_REGIONS = 8, MAX_VARIANTS = 16, MAX_LEFT_BEHIND = 32 << 20, LOAD_IN_PARENT = 75 };
enum { NEAR = 256 }; /* bytes; an access so near to a region was meant for it */
enum { SMALL_BLOCK = 1 << 15 }; /* calloc clears such a block after the hook has seen it */

int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));

const char *__asan_default_options(void)
{
    return "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:"
           "detect_stack_use_after_return=0:malloc_context_size=0:max_allocation_size_mb=1024";
}

const char *__asan_get_report_description(void);
void *__asan_get_report_address(void);

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *count)
{
    int is_exact, *at = count;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    shared->frames[(*at)++] = address - !is_exact;
    return *at < OC_MAX_FRAMES - 1 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void note_frames(void)
{
    int count = 0;
    if (shared->hunting)
        _Unwind_Backtrace(note_frame, &count);
    shared->frames[count] = 0;
}

static void blame_signal(const char *address, uintptr_t site) { blame((uintptr_t)address < OC_PAGE ? OC_FAULT_NULL : OC_FAULT_OTHER, site, NULL, 0); }

static int is_near(const char *address, const char *start, size_t size) { return address + NEAR >= start && address < start + size + NEAR; }

static enum oc_fault fault_reported(void)
{
    const char *kind = __asan_get_report_description(), *address = __asan_get_report_address();
    if (strstr(kind, "use-after"))
        return OC_FAULT_USE_AFTER_FREE;
    if (!strcmp(kind, "double-free"))
        return OC_FAULT_DOUBLE_FREE;
    if (strcmp(kind, "heap-buffer-overflow"))
        return strstr(kind, "buffer-") ? OC_FAULT_MEMORY : OC_FAULT_OTHER;
    for (int i = 0; i < present_count; i++)
        if (is_near(address, placed[present[i]].address, placed[present[i]].size))
            return fault.region = present[i], OC_FAULT_OVERRUN;
    for (int i = 0; i < shared->snapshot.block_count; i++)
        if (is_near(address, (char *)shared->snapshot.blocks[i].address, shared->snapshot.blocks[i].size))
            return OC_FAULT_MEMORY;
    return OC_FAULT_OTHER; /* most likely a large index into an input, whose size Ocelot chose */
}

/* Writing the report would take longer than the run did. */
void __asan_on_error(void)
{
    running = 0;
    blame(fault_reported(), 0, NULL, 0);
    look_back();
    report(&shared->outcomes[0], making ? OC_REJECTED : OC_MEMORY);
    leave(0);
}

KEPT uint64_t junk_made, junk;
KEPT size_t bytes_allocated;

/* What uninitialised memory holds: zeros, or bytes that make numbers positive, or negative.
 * No two places get the same, or comparing them would always give the same answer. */
static void *fill_with_junk(void *memory, size_t size)
{
    unsigned char *bytes = memory, high = junk % 2 ? 0x40 : 0xC0;
    for (size_t i = 0; i < size; i++)
        bytes[i] = junk ? high | mix(junk, junk_made++) >> 58 : 0;
    return memory;
}

/* The allocator keeps each size class at addresses of its own, and an alignment chooses the class.
 * So odd variants have the regions in the opposite order, which shows code that compares their addresses. */
static size_t alignment_in_place(int place) { return (size_t)512 << place % ORDERED_REGIONS; }

static void *allocate_region(size_t size)
{
    void *memory = NULL;
    int place = present_count % ORDERED_REGIONS;
    if (posix_memalign(&memory, alignment_in_place(variant % 2 ? ORDERED_REGIONS - 1 - place : place), size ? size : 1))
        end_run(OC_MEMORY);
    return (char *)memory + !size;
}

void *__asan_region_is_poisoned(const void *start, size_t size);

static size_t bytes_held(const char *address, size_t most)
{
    const char *end = __asan_region_is_poisoned(address, most);
    return end ? (size_t)(end - address) : most;
}

void *__wrap_malloc(size_t size)
{
    void *memory = __real_malloc(size);
    return memory && running && size > SMALL_BLOCK ? fill_with_junk(memory, size < FILLED_HEAP ? size : FILLED_HEAP) : memory;
}

static void on_allocation(const volatile void *pointer, size_t size)
{
    bytes_allocated += size + 1;
    if (running && size <= SMALL_BLOCK)
        fill_with_junk((void *)pointer, size);
    if (running && shared->snapshot.block_count < OC_MAX_BLOCKS)
        shared->snapshot.blocks[shared->snapshot.block_count++] = (struct oc_span){.address = (uintptr_t)pointer, .size = size};
}

static void on_release(const volatile void *pointer)
{
    for (int i = 0; running && i < present_count; i++)
        shared->snapshot.regions[present[i]].freed |= placed[present[i]].address == pointer;
    for (int i = 0; running && i < shared->snapshot.block_count; i++)
        shared->snapshot.blocks[i].freed |= shared->snapshot.blocks[i].address == (uintptr_t)pointer;
}

static __attribute__((noinline)) void fill_stack(void)
{
    char *below = alloca(FILLED_STACK);
    fill_with_junk(below, FILLED_STACK);
    __asm__ volatile("" : : "r"(below) : "memory");
}

/* The padding moves the stack, and puts the call below what fill_stack's own frame left behind. */
static __attribute__((noinline)) void call_lower(void)
{
    char *padding = alloca(512 + 272 * variant);
    __asm__ volatile("" : : "r"(padding) : "memory");
    call_target();
    __asm__ volatile("" : : : "memory");
}

static void call_watched(void)
{
    running = 0;
    shared->snapshot.block_count = 0; /* what producers allocated is not the call's */
    shared->snapshot.unstable_in_making = unstable_calls;
    for (int i = 0; i < present_count; i++) {
        const struct placed *place = &placed[present[i]];
        char *before = place->size ? memcpy(reserve(place->size, 1), place->address, place->size) : NULL;
        shared->snapshot.regions[present[i]] = (struct oc_span){(uintptr_t)place->address, place->size, .before = (uintptr_t)before};
    }
    running = 1;
    fesetround(!shared->rounding ? FE_TONEAREST : shared->rounding > 0 ? FE_UPWARD : FE_DOWNWARD);
    fill_stack();
    call_lower();
}

static void read_file(int descriptor, struct oc_span *span)
{
    struct stat status;
    size_t most = fstat(descriptor, &status) || status.st_size > LONGEST_TEXT ? LONGEST_TEXT : status.st_size;
    char *text = reserve(most, 1);
    long size = syscall(SYS_pread64, descriptor, text, most, 0);
    span->text = (uintptr_t)text;
    span->text_size = size < 0 ? 0 : size;
}

static void describe_memory(void)
{
    struct oc_snapshot *snapshot = &shared->snapshot;
    fflush(NULL);
    snapshot->error = error_after;
    snapshot->stack_high = (uintptr_t)__builtin_frame_address(0) + OC_PAGE;
    snapshot->stack_low = snapshot->stack_high - STACK_SIZE;
    read_file(STDOUT_FILENO, &snapshot->printed[0]);
    read_file(STDERR_FILENO, &snapshot->printed[1]);
    for (int i = 0; i < made_count; i++)
        snapshot->regions[made[i]].freed = !is_alive(made[i]);
    for (int i = 0; i < present_count; i++) {
        if (placed[present[i]].stream) {
            snapshot->regions[present[i]].freed = placed[present[i]].closed;
            read_file(placed[present[i]].descriptor, &snapshot->regions[present[i]]);
        }
    }
    for (int i = 0; i < ocelot_symbol_count && i < OC_MAX_REGIONS; i++)
        snapshot->symbols[i] = (uintptr_t)ocelot_address(i);
}

static void vary_stub_set(void)
{
    static const char *const names[] = {"one", "second", "the-third"};
    KEPT int taken[MAX_VARIANTS], taken_count;
    junk = shared->variant;
    variant = shared->only_fill ? 0 : junk;
    program_invocation_name = program_invocation_short_name = (char *)names[variant % 3];
    junk_made = 0;
    while (taken_count > (int)variant) /* these move the descriptors that are opened next */
        close(taken[--taken_count]);
    while (taken_count < (int)variant && taken_count < MAX_VARIANTS)
        taken[taken_count++] = dup(STDERR_FILENO);
    vary_scratch_folder();
    for (size_t size = 16; size <= 512 && variant; size += 16) /* and this the addresses of what is allocated next */
        for (uint64_t i = 0; i < variant; i++)
            __asm__ volatile("" : : "r"(__real_malloc(size)));
}

static void begin_report(void)
{
    touched_count = fault.kind = 0;
    report(&shared->outcomes[0], OC_CRASHED); /* stands if the child dies without a word */
}

static enum oc_ending replay(void)
{
    vary_stub_set();
    start_watchdog(HUNG_TICKS);
    shared->snapshot.block_count = 0;
    releasing = !shared->careful;
    enum oc_ending ending = run(shared->vectors, call_watched);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    fesetround(FE_TONEAREST);
    report(&shared->outcomes[0], ending);
    shared->snapshot.unstable_calls = unstable_calls;
    if (ending <= OC_ABORTED && shared->careful) {
        describe_memory();
        answer(OC_PAUSED);
        while (next_command() == OC_PEEK) { /* the kernel copies, so a bad address is an error and not a crash */
            shared->count = syscall(SYS_pwrite64, shared_file, shared->address, OC_PAGE, offsetof(struct oc_shared, page));
            answer(OC_PAUSED);
        }
    }
    return ending;
}

/* When it leaves, the parent answers the request that is under way. */
static _Noreturn void replay_in_child(void)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(memfd_create("printed", 0), descriptor);
    while (replay() == OC_RETURNED && !called_out && bytes_allocated < MAX_LEFT_BEHIND && restore_variables()) {
        answer(OC_DONE);
        if (next_command() == OC_LOAD)
            leave(LOAD_IN_PARENT);
        begin_report();
    }
    leave(0);
}

static void start_worker(void)
{
    __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);
    remember_variables();
    for (size_t size = 16; size <= 512; size += 16) /* or each child would set up the allocator's size classes */
        __asm__ volatile("" : : "r"(__real_malloc(size)));
    for (present_count = ORDERED_REGIONS; present_count; present_count--)
        allocate_region(1);
}

static void obey(int command)
{
    int status = 0;
    if (command == OC_REPLAY) {
        begin_report();
        pid_t child = fork();
        if (!child)
            replay_in_child();
        while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    if (command == OC_LOAD || (WIFEXITED(status) && WEXITSTATUS(status) == LOAD_IN_PARENT))
        load_layout();
}
