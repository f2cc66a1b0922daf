/* The fast worker's memory. Each block ends at a guard page, and all of it is reset between runs without a fork. */
#include <link.h>

enum { CELL = 32768, CELL_STRIDE = CELL + OC_PAGE, CELLS = 1024, MAX_BLOCKS = 8192, ALIGNMENT = 16 };
enum { FRESH_BYTE = 0xBE, FREED_BYTE = 0xDD };
#define ARENA_ADDRESS ((void *)0x200000000000) /* fixed, so that the same seed gives the same search */
#define MAX_BYTES ((size_t)256 << 20)         /* whether more can be had depends on the machine */

struct block {
    char *start, *room; /* `room` is what lies between the guard pages */
    size_t size, room_size;
    int freed, is_region, is_made; /* the last: by a producer */
    uintptr_t site; /* of the call that allocated it */
};

KEPT char *arena;
KEPT struct block *blocks;
KEPT int block_count, cells_ready;
KEPT size_t allocated;
KEPT int watchful; /* blocks start at a guard page instead, and freed ones become guard pages too */

KEPT struct { char *start, *copy; size_t size; } statics[3];

static int in_arena(const void *pointer) { return (size_t)((const char *)pointer - arena) < (size_t)CELLS * CELL_STRIDE; }

static struct block *new_block(size_t size, size_t padding)
{
    if (size > MAX_BYTES || (allocated += size) > MAX_BYTES || block_count == MAX_BLOCKS)
        end_run(OC_MEMORY);
    struct block *block = &blocks[block_count];
    *block = (struct block){.size = size, .room_size = CELL, .is_made = making, .site = last_call};
    if (block_count < CELLS && size + padding <= CELL) {
        for (; cells_ready <= block_count; cells_ready++)
            mprotect(arena + (size_t)cells_ready * CELL_STRIDE + OC_PAGE, CELL, PROT_READ | PROT_WRITE);
        block->room = arena + (size_t)block_count * CELL_STRIDE + OC_PAGE;
    } else {
        block->room_size = (size + padding + OC_PAGE) & -(size_t)OC_PAGE;
        char *mapping = mmap(NULL, block->room_size + 2 * OC_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping == MAP_FAILED)
            end_run(OC_MEMORY);
        mprotect(block->room = mapping + OC_PAGE, block->room_size, PROT_READ | PROT_WRITE);
        extra_work += 8 * SYSTEM_CALL_WORK + size / 16;
    }
    block->start = watchful && size ? block->room : block->room + block->room_size - size - padding;
    block_count++;
    return block;
}

static void *allocate_region(size_t size)
{
    struct block *block = new_block(size, 0);
    block->is_region = 1;
    return block->start;
}

static struct block *block_at(const void *pointer)
{
    if (in_arena(pointer)) {
        int cell = ((const char *)pointer - arena) / CELL_STRIDE;
        return cell < block_count ? &blocks[cell] : NULL;
    }
    for (int i = 0; i < block_count; i++)
        if ((size_t)((const char *)pointer - blocks[i].room) <= blocks[i].room_size)
            return &blocks[i];
    return NULL;
}

static size_t bytes_held(const char *address, size_t most)
{
    const struct block *block = block_at(address);
    size_t held = !block ? most : block->freed ? 0 : block->start + block->size - address;
    return held < most ? held : most;
}

static size_t padding_of(const struct block *block) { return block->is_region ? 0 : -block->size % ALIGNMENT; }

/* The guard page cannot see a write into the padding that aligns a block. */
static int overran(const struct block *block)
{
    for (size_t i = 0; i < padding_of(block) && !block->freed; i++)
        if ((unsigned char)block->start[block->size + i] != FRESH_BYTE)
            return 1;
    return 0;
}

void *__wrap_malloc(size_t size)
{
    if (!running)
        return __real_malloc(size);
    struct block *block = new_block(size, -size % ALIGNMENT);
    size_t skipped = in_arena(block->room) ? 0 : size; /* untouched pages cost nothing */
    memset(block->start + skipped, FRESH_BYTE, size - skipped + padding_of(block));
    spend_on_bytes(size + 8 * BYTES_PER_WORK);
    return block->start;
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (!running)
        return __real_calloc(count, size);
    if (__builtin_mul_overflow(count, size, &size))
        end_run(OC_MEMORY);
    void *memory = __wrap_malloc(size);
    return in_arena(memory) ? memset(memory, 0, size) : memory;
}

static struct block *block_to_free(void *pointer)
{
    struct block *block = running && pointer ? block_at(pointer) : NULL;
    if (block && (block->start != pointer || block->freed || overran(block))) {
        blame(OC_FAULT_MEMORY, last_call, NULL, 0);
        end_run(OC_MEMORY);
    }
    return block;
}

void __wrap_free(void *pointer)
{
    struct block *block = block_to_free(pointer);
    if (!block) {
        in_library_free = 1;
        __real_free(pointer);
        in_library_free = 0;
    } else if (watchful) {
        block->freed = 1;
        mprotect(block->room, block->room_size, PROT_NONE);
        extra_work += 2 * SYSTEM_CALL_WORK;
    } else {
        block->freed = 1;
        memset(pointer, FREED_BYTE, block->size < CELL ? block->size : CELL);
    }
}

void *__wrap_realloc(void *pointer, size_t size)
{
    struct block *block = block_to_free(pointer);
    if (!pointer)
        return __wrap_malloc(size);
    if (!block) {
        in_library_free = 1;
        pointer = __real_realloc(pointer, size);
        in_library_free = 0;
        return pointer;
    }
    void *moved = size ? memcpy(__wrap_malloc(size), pointer, size < block->size ? size : block->size) : NULL;
    __wrap_free(pointer);
    return moved;
}

void *__wrap_reallocarray(void *pointer, size_t count, size_t size)
{
    if (!__builtin_mul_overflow(count, size, &size))
        return __wrap_realloc(pointer, size);
    errno = ENOMEM;
    return NULL;
}

char *__wrap_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = memcpy(__wrap_malloc(length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

char *__wrap_strdup(const char *text) { return __wrap_strndup(text, strlen(text)); }

static int heap_is_sound(void)
{
    for (int i = 0; i < block_count; i++)
        if (overran(&blocks[i]))
            return blame(OC_FAULT_MEMORY, blocks[i].site, NULL, 0), 0;
    return 1;
}

/* A guard page lies between two blocks. It is the later one's if blocks start at a guard page, and else the earlier's. */
static void blame_signal(const char *address, uintptr_t site)
{
    const struct block *block = in_arena(address) ? block_at(address) : NULL;
    if (in_arena(address) && !watchful && (address - arena) % CELL_STRIDE < OC_PAGE)
        block = in_arena(address - OC_PAGE) ? block_at(address - OC_PAGE) : NULL;
    for (int i = 0; block && block->is_region && !block->freed && i < present_count; i++)
        if (placed[present[i]].address == block->start)
            fault.region = present[i];
    blame((uintptr_t)address < OC_PAGE ? OC_FAULT_NULL : fault.region < 0 ? OC_FAULT_MEMORY : OC_FAULT_OVERRUN, site, NULL, 0);
}

/* Returns the work that it took. */
static size_t reset_memory(void)
{
    size_t bytes = 0;
    for (struct block *block = blocks; block < blocks + block_count; block++) {
        if (!in_arena(block->room))
            munmap(block->room - OC_PAGE, block->room_size + 2 * OC_PAGE);
        else if (block->freed && watchful)
            mprotect(block->room, block->room_size, PROT_READ | PROT_WRITE);
    }
    block_count = allocated = 0;
    for (size_t i = 0; i < COUNT(statics) && statics[i].start; i++) {
        memcpy(statics[i].start, statics[i].copy, statics[i].size);
        bytes += statics[i].size;
    }
    return bytes / BYTES_PER_WORK;
}

static void remember(int index, char *start, char *end)
{
    statics[index].start = start;
    statics[index].size = end - start;
    statics[index].copy = memcpy(reserve(end - start, 1), start, end - start);
}

/* The first object is the program itself. */
static int remember_thread_locals(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_TLS && program->dlpi_tls_data)
            remember(2, program->dlpi_tls_data, (char *)program->dlpi_tls_data + program->dlpi_phdr[i].p_memsz);
    return 1;
}

static void open_arena(void)
{
    extern char __data_start[], _end[], __start_ocelot_kept[], __stop_ocelot_kept[];
    arena = mmap(ARENA_ADDRESS, (size_t)CELLS * CELL_STRIDE + OC_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED)
        leave(71);
    blocks = reserve(MAX_BLOCKS, sizeof *blocks);
    int between = &__start_ocelot_kept[0] >= &__data_start[0]; /* where the runtime's section goes is up to the linker */
    remember(0, __data_start, between ? __start_ocelot_kept : __data_start);
    remember(1, between ? __stop_ocelot_kept : __data_start, _end);
    dl_iterate_phdr(remember_thread_locals, NULL);
}
