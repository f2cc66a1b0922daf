/* One call of a script, which the runtime asks the driver to make. cffi reads this file too. */
enum { OC_BEFORE_BODY = -1, OC_AFTER_BODY = -2 }; /* in place of a call: probe the state of `objects[0]` */

struct oc_turn {
    int call, part, is_done;
    int serials[2], made_serial; /* objects count from 1, and 0 is NULL */
    void *objects[2], *made, *buffer;
    long numbers[4], result, outputs[2], states[4];
    double reals[2], real_result, real_outputs[2];
    char texts[2][8], bytes[40];
};
