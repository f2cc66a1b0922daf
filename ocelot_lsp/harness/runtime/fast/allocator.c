/* The stand-ins for malloc and its kin, which serve the code under test from the arena. */
#include "base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "faults.h"
#include "run.h"

enum { ALLOCATION_WORK = 8 };

void *__real_realloc(void *pointer, size_t size);

void *__wrap_malloc(size_t size)
{
    if (!run.is_running)
        return __real_malloc(size);

    struct block *block = new_block(size, padding_for(size));
    size_t unfilled = is_in_cells(block->room) ? 0 : size; /* untouched pages cost nothing */
    memset(block->start + unfilled, FRESH_BYTE, size - unfilled + padding_for(size));
    run.extra_work += ALLOCATION_WORK;
    spend_on_bytes(size);
    return block->start;
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t total;

    if (!run.is_running)
        return __real_calloc(count, size);
    if (__builtin_mul_overflow(count, size, &total))
        end_run(OC_MEMORY);

    void *memory = __wrap_malloc(total);
    return is_in_cells(memory) ? memset(memory, 0, total) : memory;
}

/* Returns NULL if the memory is the C library's own. Ends the run if the block must not be freed. */
static struct block *block_to_free(void *pointer)
{
    struct block *block = run.is_running && pointer ? block_at(pointer) : NULL;

    if (block && (block->start != pointer || block->is_freed || was_overrun(block))) {
        record_fault(OC_FAULT_MEMORY, run.last_call);
        end_run(OC_MEMORY);
    }
    return block;
}

void __wrap_free(void *pointer)
{
    struct block *block = block_to_free(pointer);

    if (block) {
        free_block(block);
        return;
    }
    run.is_in_library_free = true;
    __real_free(pointer);
    run.is_in_library_free = false;
}

void *__wrap_realloc(void *pointer, size_t size)
{
    void *moved = NULL;

    if (!pointer)
        return __wrap_malloc(size);

    struct block *block = block_to_free(pointer);
    if (block) {
        if (size > 0)
            moved = memcpy(__wrap_malloc(size), pointer, MIN(size, block->size));
        free_block(block);
    } else {
        run.is_in_library_free = true;
        moved = __real_realloc(pointer, size);
        run.is_in_library_free = false;
    }
    return moved;
}

void *__wrap_reallocarray(void *pointer, size_t count, size_t size)
{
    size_t total;

    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return __wrap_realloc(pointer, total);
}

char *__wrap_strndup(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *copy = memcpy(__wrap_malloc(length + 1), text, length);

    copy[length] = '\0';
    return copy;
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}
