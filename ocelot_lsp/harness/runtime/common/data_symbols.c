#include "data_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_AREAS = 4096, MAX_GAP = 128 }; /* two variables with no more bytes between them share an area */

struct extent {
    char *start, *end;
};

static KEPT struct {
    struct extent *extents; /* in the order of their addresses */
    int count;
} data_symbols;

/* If the table lacks this variable, the linker has stripped it, and may have stripped the source's too. */
static __attribute__((used)) volatile char local_variable = 1;

static int by_start(const void *a, const void *b)
{
    const struct extent *first = a, *second = b;

    return (first->start > second->start) - (first->start < second->start);
}

static void take_symbols(const Elf64_Sym *symbols, size_t count)
{
    bool has_locals = false;

    data_symbols.extents = reserve(count, sizeof *data_symbols.extents);
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        char *start = (char *)symbol->st_value; // NOLINT(performance-no-int-to-ptr)
        has_locals |= start == &local_variable;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size > 0)
            data_symbols.extents[data_symbols.count++] = (struct extent){start, start + symbol->st_size};
    }
    if (!has_locals)
        data_symbols.count = 0;
    qsort(data_symbols.extents, data_symbols.count, sizeof *data_symbols.extents, by_start);
}

void read_data_symbols(const char *program)
{
    int descriptor = open(program, O_RDONLY);
    size_t size = lseek(descriptor, 0, SEEK_END);
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);

    close(descriptor);
    if (file == MAP_FAILED)
        return;

    const Elf64_Ehdr *head = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + head->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + head->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB)
            take_symbols((const Elf64_Sym *)(file + section->sh_offset), section->sh_size / sizeof(Elf64_Sym));
    munmap(file, size);
}

void add_area(struct statics *list, char *start, const char *end)
{
    if (!list->areas)
        list->areas = reserve(MAX_AREAS, sizeof *list->areas);
    list->areas[list->count++] = (struct static_area){start, NULL, end - start};
}

void add_variables(struct statics *list, char *start, char *end)
{
    enum { SPARE_AREAS = 8 }; /* for the calls that follow */
    struct extent area = {start, data_symbols.count > 0 ? start : end};

    for (const struct extent *each = data_symbols.extents; each < data_symbols.extents + data_symbols.count; each++) {
        if (each->start < start || each->end > end || each->end <= area.end)
            continue;
        if (area.start == area.end) {
            area.start = each->start;
        } else if (each->start > area.end + MAX_GAP && list->count < MAX_AREAS - SPARE_AREAS) {
            add_area(list, area.start, area.end);
            area.start = each->start;
        }
        area.end = each->end;
    }
    if (area.start < area.end)
        add_area(list, area.start, area.end);
}
