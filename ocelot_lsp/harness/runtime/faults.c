/* What went wrong in a run, and where. UBSan's checks call these in place of its library. */

struct place { const char *file; uint32_t line, column; };
struct ubsan_type { uint16_t kind, info; };
struct ubsan_shift { struct place place; const struct ubsan_type *left; };

static _Noreturn void undefined(enum oc_fault kind, const struct place *place)
{
    if (guarded)
        blame(kind, (uintptr_t)place, place->file, place->line);
    end_run(OC_UNDEFINED);
}

#define HANDLER(name, kind)                                                                       \
    void __wrap___ubsan_handle_##name##_abort(const void *data, uintptr_t left, uintptr_t right) \
    {                                                                                             \
        undefined(kind, data);                                                                    \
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
HANDLER(shift_out_of_bounds, right >> (((const struct ubsan_shift *)data)->left->info >> 1) ? OC_FAULT_SHIFT : OC_FAULT_SIGN_SHIFT)

/* The linker makes this stand for every other handler. */
void ocelot_other_fault(void)
{
    blame(OC_FAULT_OTHER, 0, NULL, 0);
    end_run(OC_UNDEFINED);
}

_Noreturn void __wrap___assert_fail(const char *text, const char *file, unsigned line)
{
    blame(OC_FAULT_ASSERTION, (uintptr_t)text + line, file, line);
    end_run(OC_ABORTED);
}

_Noreturn void __wrap___stack_chk_fail(void)
{
    blame(OC_FAULT_MEMORY, (uintptr_t)__builtin_return_address(0), NULL, 0);
    end_run(OC_MEMORY);
}

/* A function is about to return `pointer`. Its locals lie between this frame and `top`. */
void *ocelot_outliving(const volatile void *pointer, void *top)
{
    if (guarded && pointer > __builtin_frame_address(0) && pointer < top) {
        blame(OC_FAULT_DANGLING, (uintptr_t)__builtin_return_address(0), NULL, 0);
        end_run(OC_UNDEFINED);
    }
    return (void *)pointer;
}

/* These give a fault a distance, while faults are hunted. Each returns its operand. */
long ocelot_edge(int goal, long value, long low, long high)
{
    if (hunting_faults) {
        long edge = (uint64_t)value - low < (uint64_t)high - value ? low : high;
        uint64_t distance = distance_to_flip(OCELOT_EQUAL, value ^ SIGN, edge ^ SIGN) + (value != edge);
        note_aim(goal, value < low || value > high, distance, value, edge, 0);
    }
    return value;
}

double ocelot_edge_real(int goal, double value, double low, double high)
{
    if (hunting_faults)
        ocelot_aim_real(goal, !(value >= low && value <= high), OCELOT_AT_MOST, value < 0 ? low : value, value < 0 ? value : high);
    return value;
}

long ocelot_divisor(int goal, long value)
{
    if (hunting_faults)
        ocelot_aim(goal, !value, OCELOT_EQUAL, 1, value, 0);
    return value;
}

/* A library call is about to write so many bytes to an array. Only the strict worker would see it overrun. */
static void check_room(int goal, uint64_t bytes, uint64_t room, void *site)
{
    ocelot_aim(goal, bytes > room, OCELOT_AT_MOST, 0, bytes, room);
    if (bytes > room) {
        blame(OC_FAULT_MEMORY, (uintptr_t)site, NULL, 0);
        end_run(OC_MEMORY);
    }
}

unsigned long ocelot_fitting(int goal, unsigned long bytes, unsigned long room)
{
    if (hunting_faults)
        check_room(goal, bytes, room, __builtin_return_address(0));
    return bytes;
}

const char *ocelot_fitting_text(int goal, const void *text, unsigned long room)
{
    if (hunting_faults && text)
        check_room(goal, strlen(text) + 1, room, __builtin_return_address(0));
    return text;
}
