/* Run-length encoding: each run is a count and a byte. */
#include "shelf.h"

#define LONGEST_RUN 200

int shelf_pack(unsigned char *out, size_t *size, const unsigned char *in, size_t length)
{
    size_t at = 0, used = 0;

    while (at < length) {
        size_t run = 1;

        while (at + run < length && in[at + run] == in[at] && run < LONGEST_RUN)
            run++;
        if (used + 2 > *size)
            return SHELF_NO_ROOM;
        out[used++] = (unsigned char)run;
        out[used++] = in[at];
        at += run;
    }
    *size = used;
    return SHELF_OK;
}

int shelf_unpack(unsigned char *out, size_t *size, const unsigned char *in, size_t length)
{
    size_t at, used = 0;

    if (length % 2 != 0)
        return SHELF_BAD_INPUT;
    for (at = 0; at < length; at += 2) {
        unsigned run;

        if (used + in[at] > *size)
            return SHELF_NO_ROOM;
        for (run = in[at]; run > 0; run--)
            out[used++] = in[at + 1];
    }
    *size = used;
    return SHELF_OK;
}
