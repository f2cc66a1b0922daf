/* One call of a call sequence, which the runtime asks the driver to make. cffi reads this file too. */
enum { OC_BEFORE_BODY = -1, OC_AFTER_BODY = -2 }; /* in place of a call: probe the state of `objects[0]` */

struct oc_turn {
    int call, part, is_done;
    int is_fitting, is_first; /* in place of the call: bring its arguments, and at first the globals, within their ranges */
    int is_refused;           /* the answer to that: an object or a global is outside a range, so the call is left out */
    int serials[2], made_serial; /* objects count from 1, and 0 is NULL */
    void *objects[2], *made, *buffer;
    long numbers[4], result, outputs[2], states[4];
    double reals[2], real_result, real_outputs[2];
    char texts[2][65], bytes[40]; /* a range may ask for a text as long as LONGEST_TEXT of inputs/call_ranges.py */
};
