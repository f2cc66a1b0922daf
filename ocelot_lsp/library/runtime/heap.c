#include "heap.h"

#include <errno.h>
#include <unistd.h>

#include "coverage.h"
#include "guard.h"

enum {
    ARENA_SIZE = 48 << 20,
    LARGEST_BLOCK = 8 << 20,
    MAX_BLOCKS = 200000,
    GAP = 32,            /* between blocks; its last word holds the next block's number */
    BYTES_PER_WORK = 48, /* that can be filled in the time of a probe */
    FREED_BYTE = 0xDD
};
static const uint64_t CANARY = 0xC7B1A9E3D5F78B96u;

INTERNAL_DATA struct heap heap;

void __asan_poison_memory_region(const void *start, size_t size) __attribute__((weak));
void __asan_unpoison_memory_region(const void *start, size_t size) __attribute__((weak));
int __sanitizer_get_ownership(const volatile void *pointer) __attribute__((weak));

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

void prepare_heap(void)
{
    heap.arena = map_at(ARENA_ADDRESS, ARENA_SIZE);
    heap.blocks = reserve(MAX_BLOCKS, sizeof *heap.blocks);
}

void reset_heap(int variant)
{
    static const uint8_t fillings[] = {0xBE, 0x00, 0x41, 0xFF, 0x01, 0x7F};
    heap.used = GAP + (size_t)variant * 1360;
    heap.block_count = heap.allocated_count = 0;
    heap.filling = fillings[variant % COUNT(fillings)];
}

static void *allocate(size_t size, size_t alignment, enum block_state state, uint8_t filling)
{
    size_t start = (heap.used + alignment - 1) / alignment * alignment;
    if (size > LARGEST_BLOCK || start + size + 2 * (size_t)GAP > ARENA_SIZE || heap.block_count == MAX_BLOCKS)
        end_call(TOO_COSTLY);
    spend(8 + (int64_t)size / BYTES_PER_WORK);
    uint8_t *memory = heap.arena + start;
    heap.used = (start + size + GAP + 15) / 16 * 16;
    if (__asan_poison_memory_region) {
        __asan_poison_memory_region(memory - GAP, heap.used - start + GAP);
        __asan_unpoison_memory_region(memory, size);
    }
    ((unaligned_word *)memory)[-1] = heap.block_count;
    *(unaligned_word *)(memory + size) = CANARY;
    heap.blocks[heap.block_count++] = (struct block){start, size, state, heap.step, false};
    if (state == ALLOCATED)
        heap.allocated_count++;
    return memset(memory, filling, size);
}

void *allocate_for_test(size_t size)
{
    return allocate(size, 16, OF_TEST, 0);
}

struct block *block_at(uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)heap.arena;
    int low = 0, high = heap.block_count;
    if (offset >= heap.used)
        return NULL;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(heap.blocks[middle].start <= offset ? &low : &high) = middle;
    }
    struct block *block = &heap.blocks[low];
    return high && block->start <= offset && offset <= block->start + block->size ? block : NULL;
}

bool is_overrun(const struct block *block)
{
    return *(unaligned_word *)(heap.arena + block->start + block->size) != CANARY;
}

static struct block *allocated_block(void *pointer)
{
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)heap.arena;
    uint64_t number = offset >= GAP && offset < heap.used ? ((unaligned_word *)pointer)[-1] : MAX_BLOCKS;
    struct block *block = number < (uint64_t)heap.block_count ? &heap.blocks[number] : NULL;
    fault.address = (uintptr_t)pointer;
    if (!block || block->start != offset || block->state != ALLOCATED)
        end_call(BAD_FREE);
    if (is_overrun(block))
        end_call(OVERRUN);
    return block;
}

/* The C library allocates some blocks by itself, as for `getline`. They lie behind the program, unless
 * AddressSanitizer has taken over its allocator. */
static bool is_of_c_library(const void *pointer)
{
    extern char _end[];
    uintptr_t address = (uintptr_t)pointer;
    if (__sanitizer_get_ownership)
        return __sanitizer_get_ownership(pointer);
    return address > (uintptr_t)_end && address < (uintptr_t)sbrk(0);
}

void *__wrap_malloc(size_t size)
{
    return is_in_library() ? allocate(size, 16, ALLOCATED, heap.filling) : __real_calloc(1, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (!is_in_library())
        return __real_calloc(count, size);
    return allocate(size && count > SIZE_MAX / size ? SIZE_MAX : count * size, 16, ALLOCATED, 0);
}

void __wrap_free(void *pointer)
{
    if (!is_in_library() || is_of_c_library(pointer)) {
        __real_free(pointer);
    } else if (pointer) {
        struct block *block = allocated_block(pointer);
        spend(4 + block->size / BYTES_PER_WORK);
        block->state = FREED;
        heap.allocated_count--;
        memset(pointer, FREED_BYTE, block->size);
        if (__asan_poison_memory_region)
            __asan_poison_memory_region(pointer, ((size_t)block->size + 7) / 8 * 8);
    }
}

void *__real_realloc(void *pointer, size_t size);

void *__wrap_realloc(void *pointer, size_t size)
{
    if (!is_in_library() || is_of_c_library(pointer))
        return __real_realloc(pointer, size);
    if (!pointer)
        return __wrap_malloc(size);
    size_t old_size = allocated_block(pointer)->size;
    void *moved = size ? memcpy(__wrap_malloc(size), pointer, MIN(size, old_size)) : NULL;
    __wrap_free(pointer);
    return moved;
}

char *__wrap_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    return memcpy(__wrap_calloc(1, length + 1), text, length);
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return allocate(size, MIN(MAX(alignment, 16), 1 << 16), ALLOCATED, heap.filling);
}

int __wrap_posix_memalign(void **pointer, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    *pointer = __wrap_aligned_alloc(alignment, size);
    return 0;
}

static void mark_from(const void *start, const void *end, int *pending, int *count)
{
    for (const unaligned_word *word = start; (const void *)(word + 1) <= end; word++) {
        struct block *block = block_at(*word);
        if (block && block->state == ALLOCATED && !block->is_marked) {
            block->is_marked = true;
            pending[(*count)++] = (int)(block - heap.blocks);
        }
    }
}

const struct block *lost_block(const void *const ranges[][2], int range_count)
{
    static int pending[MAX_BLOCKS];
    int count = 0;
    if (heap.allocated_count == 0)
        return NULL;
    for (int i = 0; i < heap.block_count; i++)
        heap.blocks[i].is_marked = false;
    for (int i = 0; i < range_count; i++)
        mark_from(ranges[i][0], ranges[i][1], pending, &count);
    for (int i = 0; i < count; i++) {
        const uint8_t *start = heap.arena + heap.blocks[pending[i]].start;
        mark_from(start, start + heap.blocks[pending[i]].size, pending, &count);
    }
    for (int i = 0; i < heap.block_count; i++)
        if (heap.blocks[i].state == ALLOCATED && !heap.blocks[i].is_marked)
            return &heap.blocks[i];
    return NULL;
}
