/* Gives the source's variables their first values again, in a process under AddressSanitizer.
 * The runtime is linked first, so they follow its two marks, and a sanitizer that is linked in statically precedes them. */

enum { MAX_RESTORED = 1 << 20 };

static __attribute__((used)) volatile char data_mark = 1, bss_mark;
KEPT struct { volatile char *start; char *copy; size_t size; } variables[2];
KEPT int can_restore;

/* Not memcpy, which would object to the red zones between variables. */
static void copy_bytes(volatile char *to, const volatile char *from, size_t size)
{
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        __builtin_memcpy(&word, (const char *)from + at, sizeof word);
        __asm__ volatile("" : "+r"(word));
        __builtin_memcpy((char *)to + at, &word, sizeof word);
    }
    for (; at < size; at++)
        to[at] = from[at];
}

static int remember(int index, volatile char *start, const char *sample, const char *end)
{
    extern char __start_ocelot_kept[];
    uintptr_t first = (uintptr_t)start, last = (uintptr_t)end, kept = (uintptr_t)__start_ocelot_kept;
    last = first < kept && kept < last ? kept : last;
    if ((uintptr_t)sample < first || (uintptr_t)sample >= last || last - first > MAX_RESTORED)
        return 0;
    variables[index].start = start;
    variables[index].size = last - first;
    copy_bytes(variables[index].copy = reserve(last - first, 1), start, last - first);
    return 1;
}

static void remember_variables(void)
{
    extern char _edata[], _end[];
    can_restore = !ocelot_hides_calls && remember(0, &data_mark, &ocelot_in_data, _edata) && remember(1, &bss_mark, &ocelot_in_bss, _end);
}

static int restore_variables(void)
{
    for (size_t i = 0; can_restore && i < COUNT(variables); i++)
        copy_bytes(variables[i].start, variables[i].copy, variables[i].size);
    return can_restore;
}
