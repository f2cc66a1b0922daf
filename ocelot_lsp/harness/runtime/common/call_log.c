#include "call_log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "channel.h"
#include "input.h"
#include "run.h"
#include "worker.h"

INTERNAL_DATA struct call_log call_log;

void clear_call_log(void)
{
    call_log.count = call_log.function_count = 0;
    call_log.hash = 0;
    call_log.is_reading = false;
    if (call_log.keeps_entries)
        shared->snapshot.entry_count = 0;
}

static bool is_logged(void)
{
    return call_log.is_call_kept && !run.is_in_producer;
}

/* A loop must not crowd out the calls that follow it, so each function has a limit of its own. */
static bool has_room_for(const char *function)
{
    int i = 0;

    while (i < call_log.function_count && call_log.functions[i].name != function)
        i++;
    if (i == OC_LOGGED_CALLS)
        return false;
    if (i == call_log.function_count) {
        call_log.functions[call_log.function_count++].name = function;
        call_log.functions[i].calls = 0;
    }
    return call_log.functions[i].calls++ < OC_LOGGED_CALLS;
}

/* `identity` stands for the word in the hash. */
static void add_entry(struct oc_log_entry *entry, const char *label, uint64_t identity)
{
    struct oc_snapshot *snapshot = &shared->snapshot;

    call_log.hash = hash_with(hash_with(call_log.hash, entry->kind), identity);
    for (int i = 0; i < entry->size; i++)
        call_log.hash = hash_with(call_log.hash, entry->bytes[i]);
    if (call_log.keeps_entries && snapshot->entry_count < OC_MAX_LOG_ENTRIES) {
        snprintf(entry->label, sizeof entry->label, "%s", label);
        snapshot->entries[snapshot->entry_count++] = *entry;
    }
}

static void add_word(enum oc_entry_kind kind, const char *label, uint64_t word, uint64_t identity)
{
    struct oc_log_entry entry;

    if (!is_logged())
        return;
    entry.kind = kind;
    entry.word = word;
    entry.size = 0;
    add_entry(&entry, label, identity);
}

static uint64_t hash_of_name(const char *name)
{
    uint64_t hash = 0;

    while (*name)
        hash = hash * 31 + *name++;
    return hash;
}

void ocelot_log_call(const char *function)
{
    if (run.is_in_producer)
        return;
    call_log.count++;
    call_log.is_call_kept = call_log.reads_arguments && has_room_for(function);
    if (call_log.is_call_kept)
        add_word(OC_ENTRY_CALL, function, 0, hash_of_name(function));
}

int ocelot_log_end(void)
{
    if (run.is_in_producer)
        return false;
    call_log.hash = hash_with(call_log.hash, call_log.count);
    if (call_log.count == layout->call_limit)
        leave_target();
    return false;
}

void ocelot_log_signed(const char *name, long value)
{
    add_word(OC_ENTRY_INTEGER, name, value, value);
}

void ocelot_log_unsigned(const char *name, unsigned long value)
{
    add_word(OC_ENTRY_INTEGER, name, value, value);
}

/* A test compares only the first digits, so the hash must not see the rest. */
void ocelot_log_real(const char *name, double value, int digits)
{
    const int bits_per_digit = 3, fraction_bits = 52;

    add_word(OC_ENTRY_REAL, name, as_word(value), as_word(value + 0.0) >> (fraction_bits - bits_per_digit * digits));
}

/* A test can tell the objects of its input apart. Of any other pointer it only knows whether it is NULL. */
static uint64_t identity_of(uintptr_t address)
{
    for (int i = 0; address && i < input.region_count; i++) {
        uintptr_t offset = address - (uintptr_t)nth_placed(i)->address;
        if (offset <= nth_placed(i)->size)
            return hash_with(input.regions[i], offset + 1);
    }
    return address != 0;
}

void ocelot_log_pointer(const char *name, unsigned long address)
{
    if (is_logged())
        add_word(OC_ENTRY_POINTER, name, address, identity_of(address));
}

/* A register is known by its address, unless that lies in the input. */
void ocelot_log_address(const char *name, unsigned long address)
{
    if (is_logged()) {
        uint64_t identity = identity_of(address);
        add_word(OC_ENTRY_POINTER, name, address, identity > 1 ? identity : address);
    }
}

/* A test gives the values that are read, and does not assert them. So a read is not counted among the calls,
 * and is no difference between two versions. */
void ocelot_log_read(unsigned long address, unsigned size, unsigned long value)
{
    const uint64_t without_read = call_log.hash;

    call_log.is_call_kept = call_log.reads_arguments;
    add_word(OC_ENTRY_CALL, "ocelot_read_register", 0, 0);
    ocelot_log_address("address", address);
    add_word(OC_ENTRY_INTEGER, "size", size, 0);
    add_word(OC_ENTRY_INTEGER, "value", value, 0);
    if (layout->has_views)
        call_log.hash = without_read;
}

/* Returns whether all the wanted bytes could be read. */
static bool copy_bytes(struct oc_log_entry *entry, const volatile char *bytes, size_t size, bool ends_at_zero)
{
    const size_t wanted = MIN(size, OC_LOGGED_BYTES);

    entry->size = 0;
    if (sigsetjmp(call_log.unreadable, 0) != 0)
        return false;
    call_log.is_reading = true;
    const size_t usable = usable_bytes((const char *)bytes, wanted);
    while ((size_t)entry->size < usable && (!ends_at_zero || bytes[entry->size] != 0)) {
        entry->bytes[entry->size] = bytes[entry->size];
        entry->size++;
    }
    call_log.is_reading = false;
    return (size_t)entry->size < usable || usable == wanted;
}

static void add_bytes(const char *name, const void *bytes, size_t size, bool ends_at_zero)
{
    struct oc_log_entry entry = {.kind = OC_ENTRY_BYTES};

    if (!bytes)
        add_word(OC_ENTRY_POINTER, name, 0, 0);
    else if (copy_bytes(&entry, bytes, size, ends_at_zero))
        add_entry(&entry, name, 0);
    else
        add_word(OC_ENTRY_UNREADABLE, name, 0, 0);
}

void ocelot_log_bytes(const char *name, const void *bytes, unsigned long size)
{
    if (is_logged())
        add_bytes(name, bytes, size, false);
}

void ocelot_log_string(const char *name, const char *text, unsigned long longest)
{
    if (is_logged())
        add_bytes(name, text, longest, true);
}

void ocelot_log_formatted(const char *name, const char *format, va_list values)
{
    char text[OC_LOGGED_BYTES + 1];

    if (!is_logged())
        return;
    if (sigsetjmp(call_log.unreadable, 0) != 0) {
        add_word(OC_ENTRY_UNREADABLE, name, 0, 0);
        return;
    }
    call_log.is_reading = true;
    bool is_made = format && vsnprintf(text, sizeof text, format, values) >= 0;
    call_log.is_reading = false;
    add_bytes(name, is_made ? text : NULL, sizeof text, true);
}

int ocelot_log_object(const char *name, const void *object, unsigned long size)
{
    struct oc_log_entry entry;

    if (!is_logged())
        return false;
    bool is_readable = object && copy_bytes(&entry, object, size, false) && usable_bytes(object, size) == size;
    add_word(is_readable || !object ? OC_ENTRY_POINTER : OC_ENTRY_UNREADABLE, name, object != NULL, object != NULL);
    return is_readable;
}
