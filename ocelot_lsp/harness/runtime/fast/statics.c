#include "statics.h"

#include <link.h>
#include <string.h>

INTERNAL_DATA struct statics statics;

/* The first object is the program itself, and returning 1 stops there. */
static int add_thread_locals(struct dl_phdr_info *program, size_t size UNUSED, void *argument UNUSED)
{
    char *start = program->dlpi_tls_data;

    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_TLS && start)
            add_area(&statics, start, start + program->dlpi_phdr[i].p_memsz);
    return 1;
}

void save_statics(void)
{
    extern char __data_start[], _end[], __start_ocelot_kept[], __stop_ocelot_kept[];

    while (statics.count > 0)
        __real_free(statics.areas[--statics.count].copy);
    /* Where the runtime's section goes is up to the linker. */
    if ((uintptr_t)__start_ocelot_kept >= (uintptr_t)__data_start) {
        add_variables(&statics, __data_start, __start_ocelot_kept);
        add_variables(&statics, __stop_ocelot_kept, _end);
    } else {
        add_variables(&statics, __data_start, _end);
    }
    dl_iterate_phdr(add_thread_locals, NULL);
    for (struct static_area *area = statics.areas; area < statics.areas + statics.count; area++)
        area->copy = memcpy(reserve(area->size, 1), area->start, area->size);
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

bool copy_statics_to(char *bytes, size_t room)
{
    for (const struct static_area *area = statics.areas; area < statics.areas + statics.count; area++) {
        if (area->size > room)
            return false;
        memcpy(bytes, area->start, area->size);
        bytes += area->size;
        room -= area->size;
    }
    return true;
}

void restore_statics_from(const char *bytes)
{
    for (const struct static_area *area = statics.areas; area < statics.areas + statics.count; area++) {
        memcpy(area->start, bytes, area->size);
        bytes += area->size;
    }
}
