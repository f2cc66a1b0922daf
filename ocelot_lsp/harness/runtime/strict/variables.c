#include "variables.h"

#include "data_symbols.h"

enum { MAX_SAVED_BYTES = 1 << 20 };

/* The runtime is linked first, so the source's variables follow these two marks. Those of a sanitizer that is linked
 * in statically come before them. */
static __attribute__((used)) volatile uint64_t data_mark = 1, bss_mark;

static KEPT struct {
    struct statics variables;
    bool is_complete;
} saved;

/* memcpy would object to the red zones between variables. */
static void copy_unchecked(volatile char *to, const volatile char *from, size_t size)
{
    size_t done = 0;

    for (; done + sizeof(uint64_t) <= size; done += sizeof(uint64_t)) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)from + done, sizeof word);
        __asm__ volatile("" : "+r"(word)); /* or the compiler would make a memcpy of this loop */
        __builtin_memcpy((char *)to + done, &word, sizeof word);
    }
    for (; done < size; done++)
        to[done] = from[done];
}

/* `sample` is a variable of the source's. It shows whether the linker has laid the section out as expected. */
static bool add_section(char *first, const char *sample, char *end)
{
    extern char __start_ocelot_kept[];
    bool is_shared =
        (uintptr_t)first < (uintptr_t)__start_ocelot_kept && (uintptr_t)__start_ocelot_kept < (uintptr_t)end;
    char *last = is_shared ? __start_ocelot_kept : end;

    if ((uintptr_t)sample < (uintptr_t)first || (uintptr_t)sample >= (uintptr_t)last)
        return false;
    add_variables(&saved.variables, first, last);
    return true;
}

void save_variables(void)
{
    extern char _edata[], _end[];
    size_t bytes = 0;

    saved.is_complete = add_section((char *)&data_mark, &ocelot_in_data, _edata) &&
                        add_section((char *)&bss_mark, &ocelot_in_bss, _end);
    for (int i = 0; i < saved.variables.count && saved.is_complete; i++) {
        struct static_area *area = &saved.variables.areas[i];
        bytes += area->size;
        saved.is_complete = bytes <= MAX_SAVED_BYTES;
        if (saved.is_complete) {
            area->copy = reserve(area->size, 1);
            copy_unchecked(area->copy, area->start, area->size);
        }
    }
}

bool restore_variables(void)
{
    for (int i = 0; i < saved.variables.count && saved.is_complete; i++) {
        const struct static_area *area = &saved.variables.areas[i];
        copy_unchecked(area->start, area->copy, area->size);
    }
    return saved.is_complete;
}
