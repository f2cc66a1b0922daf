#include "arena.h"

#include <string.h>
#include <sys/mman.h>

#include "faults.h"
#include "input.h"
#include "run.h"
#include "worker.h"

#define MAX_BYTES ((size_t)256 << 20) /* whether more can be had depends on the machine */

INTERNAL_DATA struct arena arena;

static char *map_guard_pages(void *address, size_t size)
{
    return mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The kernel may refuse, as when a process has too many mappings. The next access would then pass for a fault. */
static void set_access(char *room, size_t size, int access)
{
    if (mprotect(room, size, access) != 0)
        leave(EXIT_NO_MEMORY);
}

void open_arena(void)
{
    arena.cells = map_guard_pages(ARENA_ADDRESS, (size_t)CELL_COUNT * CELL_STRIDE + GUARD_SIZE);
    if (arena.cells == MAP_FAILED)
        leave(EXIT_BROKEN);
    arena.blocks = reserve(MAX_BLOCKS, sizeof *arena.blocks);
}

void clear_arena(void)
{
    for (const struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++) {
        if (!is_in_cells(block->room))
            munmap(block->room - GUARD_SIZE, GUARD_SIZE + block->room_size + GUARD_SIZE);
        else if (block->is_freed && arena.guards_front)
            set_access(block->room, block->room_size, PROT_READ | PROT_WRITE);
    }
    arena.block_count = 0;
    arena.bytes_allocated = 0;
}

static char *room_of_cell(int cell)
{
    return arena.cells + (size_t)cell * CELL_STRIDE + GUARD_SIZE;
}

static void take_cell(struct block *block, int cell)
{
    for (; arena.usable_cells <= cell; arena.usable_cells++)
        set_access(room_of_cell(arena.usable_cells), CELL_SIZE, PROT_READ | PROT_WRITE);
    block->room = room_of_cell(cell);
    block->room_size = CELL_SIZE;
}

static void map_room(struct block *block, size_t size)
{
    block->room_size = (size / GUARD_SIZE + 1) * GUARD_SIZE;

    char *mapping = map_guard_pages(NULL, GUARD_SIZE + block->room_size + GUARD_SIZE);
    if (mapping == MAP_FAILED)
        end_run(OC_MEMORY);
    block->room = mapping + GUARD_SIZE;
    if (mprotect(block->room, block->room_size, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, GUARD_SIZE + block->room_size + GUARD_SIZE);
        end_run(OC_MEMORY);
    }
    run.extra_work += 8 * (uint64_t)SYSTEM_CALL_WORK + block->size / 16;
}

struct block *new_block(size_t size, size_t padding)
{
    if (size > MAX_BYTES - arena.bytes_allocated || arena.block_count == MAX_BLOCKS)
        end_run(OC_MEMORY);
    arena.bytes_allocated += size;

    struct block *block = &arena.blocks[arena.block_count];
    *block = (struct block){.size = size, .is_produced = run.is_in_producer, .site = run.last_call};
    if (arena.block_count < CELL_COUNT && size + padding <= CELL_SIZE)
        take_cell(block, arena.block_count);
    else
        map_room(block, size + padding);
    block->start = arena.guards_front && size > 0 ? block->room : block->room + block->room_size - size - padding;
    arena.block_count++;
    return block;
}

void free_block(struct block *block)
{
    block->is_freed = true;
    if (arena.guards_front) {
        set_access(block->room, block->room_size, PROT_NONE);
        run.extra_work += 2 * (uint64_t)SYSTEM_CALL_WORK;
    } else {
        memset(block->start, FREED_BYTE, MIN(block->size, MAX_READ_BYTES));
    }
}

void *allocate_region(size_t size)
{
    struct block *block = new_block(size, 0);

    block->is_region = true;
    return block->start;
}

struct block *block_at(const void *pointer)
{
    if (is_in_cells(pointer)) {
        long cell = ((const char *)pointer - arena.cells) / CELL_STRIDE;
        return cell < arena.block_count ? &arena.blocks[cell] : NULL;
    }
    for (struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++)
        if ((uintptr_t)pointer - (uintptr_t)block->room <= block->room_size)
            return block;
    return NULL;
}

size_t usable_bytes(const char *address, size_t limit)
{
    const struct block *block = block_at(address);

    if (!block)
        return limit;
    return block->is_freed ? 0 : MIN((size_t)(block->start + block->size - address), limit);
}

bool was_overrun(const struct block *block)
{
    if (block->is_freed || block->is_region)
        return false;
    for (size_t i = 0; i < padding_for(block->size); i++)
        if ((unsigned char)block->start[block->size + i] != FRESH_BYTE)
            return true;
    return false;
}

bool find_overrun(void)
{
    for (int i = 0; i < arena.block_count; i++) {
        if (was_overrun(&arena.blocks[i])) {
            record_fault(OC_FAULT_MEMORY, arena.blocks[i].site);
            return true;
        }
    }
    return false;
}

/* A guard page lies between two blocks. It guards the later one if blocks start at a guard page, and else the earlier.
 */
static const struct block *block_guarded_at(const char *address)
{
    if (is_in_cells(address) && !arena.guards_front && (address - arena.cells) % CELL_STRIDE < GUARD_SIZE)
        address -= GUARD_SIZE;
    return is_in_cells(address) ? block_at(address) : NULL;
}

void record_bad_access(const char *address, uintptr_t site)
{
    const struct block *block = block_guarded_at(address);

    if (block && block->is_region && !block->is_freed) {
        for (int i = 0; i < input.region_count; i++)
            if (nth_placed(i)->address == block->start)
                fault.region = input.regions[i];
    }
    if ((uintptr_t)address < OC_PAGE)
        record_fault(OC_FAULT_NULL, site);
    else
        record_fault(fault.region < 0 ? OC_FAULT_MEMORY : OC_FAULT_OVERRUN, site);
}
