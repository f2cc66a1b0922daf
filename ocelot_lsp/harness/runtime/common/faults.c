#include "faults.h"

#include <string.h>

#include "distance.h"
#include "run.h"
#include "traces.h"
#include "worker.h"

INTERNAL_DATA struct fault fault;

static void record_fault_at_line(enum oc_fault kind, uintptr_t site, const char *file, int line)
{
    if (fault.kind != OC_FAULT_NONE)
        return;
    fault.kind = kind;
    fault.site = site;
    fault.file = file;
    fault.line = line;
    record_frames();
}

void record_fault(enum oc_fault kind, uintptr_t site)
{
    record_fault_at_line(kind, site, NULL, 0);
}

void report_fault(struct oc_outcome *outcome)
{
    outcome->fault = fault.kind;
    if (fault.kind == OC_FAULT_NONE)
        return;
    outcome->site = fault.site;
    outcome->line = fault.line;
    outcome->region = fault.region;

    /* The end of the name is kept. This runs while AddressSanitizer reports an error, so it calls no memcpy. */
    size_t length = fault.file ? strlen(fault.file) : 0;
    size_t kept = MIN(length, sizeof outcome->file - 1);
    outcome->file[kept] = '\0';
    while (kept > 0)
        outcome->file[--kept] = fault.file[--length];
}

/* UBSan's checks call the handlers below in place of its library. These are the starts of its own structs. */
struct ubsan_place {
    const char *file;
    uint32_t line, column;
};

struct ubsan_type {
    uint16_t kind, info;
};

struct ubsan_shift {
    struct ubsan_place place;
    const struct ubsan_type *left;
};

static _Noreturn void end_as_undefined(enum oc_fault kind, const struct ubsan_place *place)
{
    if (run.can_escape)
        record_fault_at_line(kind, (uintptr_t)place, place->file, (int)place->line);
    end_run(OC_UNDEFINED);
}

static bool is_beyond_width(const struct ubsan_shift *shift, uintptr_t count)
{
    int log_of_width = shift->left->info >> 1;

    return (count >> log_of_width) != 0;
}

#define HANDLER(name, kind) \
    void __wrap___ubsan_handle_##name##_abort(const void *data, uintptr_t left UNUSED, uintptr_t right UNUSED) \
    { \
        end_as_undefined(kind, data); \
    }

HANDLER(add_overflow, OC_FAULT_OVERFLOW)
HANDLER(sub_overflow, OC_FAULT_OVERFLOW)
HANDLER(mul_overflow, OC_FAULT_OVERFLOW)
HANDLER(negate_overflow, OC_FAULT_OVERFLOW)
HANDLER(divrem_overflow, right ? OC_FAULT_OVERFLOW : OC_FAULT_DIVISION)
HANDLER(out_of_bounds, OC_FAULT_INDEX)
HANDLER(float_cast_overflow, OC_FAULT_CONVERSION)
HANDLER(type_mismatch_v1, left ? OC_FAULT_OTHER : OC_FAULT_NULL)
HANDLER(pointer_overflow, !left && right ? OC_FAULT_NULL : OC_FAULT_OTHER)
HANDLER(nonnull_arg, OC_FAULT_NULL)
HANDLER(shift_out_of_bounds, is_beyond_width(data, right) ? OC_FAULT_SHIFT : OC_FAULT_SIGN_SHIFT)

/* The linker makes this stand for every other handler. */
void ocelot_other_fault(void)
{
    record_fault(OC_FAULT_OTHER, 0);
    end_run(OC_UNDEFINED);
}

_Noreturn void __wrap___assert_fail(const char *text, const char *file, unsigned line)
{
    record_fault_at_line(OC_FAULT_ASSERTION, (uintptr_t)text + line, file, (int)line);
    end_run(OC_ABORTED);
}

_Noreturn void __wrap___stack_chk_fail(void)
{
    record_fault(OC_FAULT_MEMORY, (uintptr_t)__builtin_return_address(0));
    end_run(OC_MEMORY);
}

/* A function is about to return `pointer`. Its locals lie between this frame and `top`. */
void *ocelot_outliving(const volatile void *pointer, void *top)
{
    if (run.can_escape && pointer > __builtin_frame_address(0) && pointer < top) {
        record_fault(OC_FAULT_DANGLING, (uintptr_t)__builtin_return_address(0));
        end_run(OC_UNDEFINED);
    }
    return (void *)pointer;
}

/* The remaining probes give a fault a distance, while the search is for faults. Each returns its operand. */
long ocelot_edge(int goal, long value, long low, long high)
{
    if (run.seeks_faults) {
        long edge = (uint64_t)value - low < (uint64_t)high - value ? low : high;
        uint64_t distance = value == edge ? 1 : signed_distance(OCELOT_EQUAL, value, edge) + 1;
        note_aim(goal, value < low || value > high, distance, value, edge, false);
    }
    return value;
}

double ocelot_edge_real(int goal, double value, double low, double high)
{
    bool is_outside = !(value >= low && value <= high);

    if (run.seeks_faults && value < 0)
        ocelot_aim_real(goal, is_outside, OCELOT_AT_MOST, low, value);
    else if (run.seeks_faults)
        ocelot_aim_real(goal, is_outside, OCELOT_AT_MOST, value, high);
    return value;
}

long ocelot_wrapping(int goal, long value, long greatest, const char *file, int line)
{
    if (!run.seeks_faults)
        return value;
    ocelot_aim(goal, value > greatest, OCELOT_AT_MOST, true, value, greatest);
    if (value > greatest) {
        record_fault_at_line(OC_FAULT_WRAP, (uintptr_t)__builtin_return_address(0), file, line);
        end_run(OC_UNDEFINED);
    }
    return value;
}

long ocelot_divisor(int goal, long value)
{
    if (run.seeks_faults)
        ocelot_aim(goal, value == 0, OCELOT_EQUAL, true, value, 0);
    return value;
}

/* A library call is about to write so many bytes to an array. Only the strict worker would see it overrun. */
static void check_room(int goal, uint64_t bytes, uint64_t room, void *site)
{
    ocelot_aim(goal, bytes > room, OCELOT_AT_MOST, false, bytes, room);
    if (bytes > room) {
        record_fault(OC_FAULT_MEMORY, (uintptr_t)site);
        end_run(OC_MEMORY);
    }
}

unsigned long ocelot_fitting(int goal, unsigned long bytes, unsigned long room)
{
    if (run.seeks_faults)
        check_room(goal, bytes, room, __builtin_return_address(0));
    return bytes;
}

const char *ocelot_fitting_text(int goal, const void *text, unsigned long room)
{
    if (run.seeks_faults && text)
        check_room(goal, strlen(text) + 1, room, __builtin_return_address(0));
    return text;
}
