/* What the generated driver and the runtime know of each other. It includes nothing, so it suits any C dialect. */
#ifndef OCELOT_DRIVER_H
#define OCELOT_DRIVER_H

/* A call has a slot for each parameter, and then one for each of these. */
enum { OCELOT_RESULT = 20, OCELOT_CALLS, OCELOT_STDOUT, OCELOT_STDERR, OCELOT_SLOTS };

struct ocelot_slot {
    unsigned long word; /* a number, the bits of a double, or an address */
    const void *bytes;  /* what the call left there for the test to see, if that is text or other bytes */
    unsigned long size; /* of a buffer before the call, and of `bytes` after it */
    int is_null;
    int is_kept; /* a member that keeps the value which an earlier call gave it */
};

extern void (*const ocelot_operations[])(struct ocelot_slot *slots);

/* The driver has these only if the library takes an allocator. */
void ocelot_fail_after(long allowed) __attribute__((weak));
int ocelot_has_failed(void) __attribute__((weak));
/* Returns which of the test's items a pointer is, or -1. */
int ocelot_item_number(const void *pointer);
/* Shows what the callbacks have logged. */
void ocelot_take_calls(struct ocelot_slot *slot);

/* Returns zeroed memory that stands for a variable of the test, or NULL if the slot asks for that. */
void *ocelot_variable(struct ocelot_slot *slot, unsigned long size);
/* Returns an array of the strings in the slot's bytes, which ends with NULL. */
void *ocelot_strings(struct ocelot_slot *slot);
const char *ocelot_path(unsigned long number);
double ocelot_real(unsigned long word);
unsigned long ocelot_bits(double real);

#endif
