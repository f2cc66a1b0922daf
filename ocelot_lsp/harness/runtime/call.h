/* One call of a call sequence, which the runtime asks the driver to make.
 * cffi reads this file too, and it goes in front of preprocessed C, so it has no directives. */

/* In place of an operation, these have the driver probe the state of `objects[0]`. */
enum { OC_BEFORE_BODY = -1, OC_AFTER_BODY = -2 };

struct oc_call {
    int operation;
    int part; /* an oc_part */
    int is_done;

    /* With `is_fitting` the driver makes no call. It brings the arguments within their ranges, and with `is_first` the
     * globals too. It sets `is_refused` if an object or a global is outside a range, so the call is left out. */
    int is_fitting, is_first, is_refused;

    int serials[2], made_serial; /* objects count from 1, and 0 is NULL */
    void *objects[2], *made, *buffer;
    long numbers[4], result, outputs[2], states[4];
    double reals[2], real_result, real_outputs[2];
    char texts[2][65]; /* a range may ask for a text as long as LONGEST_TEXT of inputs/call_ranges.py */
    char bytes[40];
};
