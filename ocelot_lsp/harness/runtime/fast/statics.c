#include "statics.h"

#include <link.h>
#include <string.h>

INTERNAL_DATA struct statics statics;

static void save_area(char *start, const char *end)
{
    size_t size = end - start;

    statics.areas[statics.count++] = (struct static_area){start, memcpy(reserve(size, 1), start, size), size};
}

/* The first object is the program itself, and returning 1 stops there. */
static int save_thread_locals(struct dl_phdr_info *program, size_t size UNUSED, void *argument UNUSED)
{
    char *start = program->dlpi_tls_data;

    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_TLS && start)
            save_area(start, start + program->dlpi_phdr[i].p_memsz);
    return 1;
}

void save_statics(void)
{
    extern char __data_start[], _end[], __start_ocelot_kept[], __stop_ocelot_kept[];

    while (statics.count > 0)
        __real_free(statics.areas[--statics.count].copy);
    /* Where the runtime's section goes is up to the linker. */
    if ((uintptr_t)__start_ocelot_kept >= (uintptr_t)__data_start) {
        save_area(__data_start, __start_ocelot_kept);
        save_area(__stop_ocelot_kept, _end);
    } else {
        save_area(__data_start, _end);
    }
    dl_iterate_phdr(save_thread_locals, NULL);
}

size_t restore_statics(void)
{
    size_t bytes = 0;

    for (const struct static_area *area = statics.areas; area < statics.areas + statics.count; area++) {
        memcpy(area->start, area->copy, area->size);
        bytes += area->size;
    }
    return bytes;
}
