/* Classifies the frames of a small serial protocol. */
#include <stddef.h>
#include <stdint.h>

#define SYNC 0x7E
#define HEADER_SIZE 4
#define FLAG_URGENT 0x80

enum frame_kind { FRAME_SHORT = -1, FRAME_DATA, FRAME_SYNC, FRAME_BAD_LENGTH };

enum frame_kind frame_kind(const uint8_t *frame, size_t len, int *urgent)
{
    if (len < HEADER_SIZE)
        return FRAME_SHORT;
    *urgent = (frame[1] & FLAG_URGENT) != 0;
    if (frame[0] == SYNC)
        return FRAME_SYNC;
    if (frame[2] * 256u + frame[3] != len - HEADER_SIZE)
        return FRAME_BAD_LENGTH;
    return FRAME_DATA;
}

/* The sum of the bytes, with each carry added back in. */
uint8_t frame_checksum(const uint8_t *frame, size_t len)
{
    unsigned sum = 0;

    for (size_t i = 0; i < len; i++) {
        sum += frame[i];
        if (sum > 0xFF)
            sum -= 0xFF;
    }
    return (uint8_t)sum;
}
