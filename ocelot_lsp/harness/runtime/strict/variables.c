#include "variables.h"

enum { MAX_SAVED_BYTES = 1 << 20 };

struct saved_section {
    volatile char *start;
    char *copy;
    size_t size;
};

/* The runtime is linked first, so the source's variables follow these two marks. Those of a sanitizer that is linked
 * in statically come before them. */
static __attribute__((used)) volatile uint64_t data_mark = 1, bss_mark;

static KEPT struct {
    struct saved_section data, bss;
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
static bool save_section(struct saved_section *section, volatile void *mark, const char *sample, const char *end)
{
    extern char __start_ocelot_kept[];
    uintptr_t first = (uintptr_t)mark, last = (uintptr_t)end, kept = (uintptr_t)__start_ocelot_kept;

    if (first < kept && kept < last)
        last = kept;
    if ((uintptr_t)sample < first || (uintptr_t)sample >= last || last - first > MAX_SAVED_BYTES)
        return false;
    *section = (struct saved_section){mark, reserve(last - first, 1), last - first};
    copy_unchecked(section->copy, section->start, section->size);
    return true;
}

void save_variables(void)
{
    extern char _edata[], _end[];

    saved.is_complete = !ocelot_hides_calls && save_section(&saved.data, &data_mark, &ocelot_in_data, _edata) &&
                        save_section(&saved.bss, &bss_mark, &ocelot_in_bss, _end);
}

bool restore_variables(void)
{
    if (!saved.is_complete)
        return false;
    copy_unchecked(saved.data.start, saved.data.copy, saved.data.size);
    copy_unchecked(saved.bss.start, saved.bss.copy, saved.bss.size);
    return true;
}
