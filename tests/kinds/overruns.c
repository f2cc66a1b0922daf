/* Twins of functions in buffers.c. Each is given the true size of a buffer, and goes beyond it on the marked line. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

int hex_encode(char *out, size_t cap, const unsigned char *in, size_t len)
{
    if (2 * len > cap)
        return -1;
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = digits[in[i] >> 4];
        out[2 * i + 1] = digits[in[i] & 15];
    }
    out[2 * len] = '\0'; /* out-of-bounds */
    return 0;
}

void run_length_decode(const uint8_t *runs, size_t count, uint8_t *plain, size_t *written)
{
    *written = 0;
    for (size_t i = 0; i < count; i += 2)
        for (unsigned left = runs[i] & 7; left > 0; left--)
            plain[(*written)++] = runs[i + 1]; /* out-of-bounds */
}

void bubble_sort(int *a, size_t n)
{
    for (size_t pass = 0; pass < n; pass++)
        for (size_t i = 0; i < n - pass; i++)
            if (a[i] > a[i + 1]) { /* out-of-bounds */
                int larger = a[i];
                a[i] = a[i + 1];
                a[i + 1] = larger;
            }
}

void fill(int *a, size_t n, int value)
{
    for (size_t i = 0; i <= n; i++)
        a[i] = value; /* out-of-bounds */
}

void underline(char *line, size_t size)
{
    memset(line, '-', size);
    line[size] = '\0'; /* out-of-bounds */
}

size_t copy_string(char *dst, const char *src, size_t size)
{
    size_t i = 0;

    for (; i < size && src[i] != '\0'; i++)
        dst[i] = src[i];
    dst[i] = '\0'; /* out-of-bounds */
    return i;
}

void copy_name(char *name, size_t size, const char *given)
{
    (void)size;
    strcpy(name, given); /* out-of-bounds */
}

size_t append_bytes(uint8_t *buffer, size_t capacity, size_t used, const uint8_t *data, size_t len)
{
    if (used > capacity || len > capacity)
        return used;
    memcpy(buffer + used, data, len); /* out-of-bounds */
    return used + len;
}

int format_mac(const uint8_t *mac, char *out, size_t size)
{
    if (size < 17)
        return -1;
    for (int i = 0; i < 6; i++) {
        *out++ = digits[mac[i] >> 4];
        *out++ = digits[mac[i] & 15];
        *out++ = i < 5 ? ':' : '\0'; /* out-of-bounds */
    }
    return 0;
}

int format_decimal(char *buf, size_t n, unsigned value)
{
    char reversed[10];
    size_t length = 0;

    do
        reversed[length++] = digits[value % 10];
    while (value /= 10);
    if (length > n)
        return -1;
    for (size_t i = 0; i < length; i++)
        buf[i] = reversed[length - 1 - i];
    buf[length] = '\0'; /* out-of-bounds */
    return (int)length;
}

void format_word(char out[8], uint32_t word)
{
    int i = 0;

    for (; i < 8; i++)
        out[i] = digits[word >> (28 - 4 * i) & 15];
    out[i] = '\0'; /* out-of-bounds */
}

int escape_quotes(char *out, size_t *out_len, const char *text)
{
    size_t used = 0;

    for (; *text != '\0'; text++) {
        if (used >= *out_len)
            return -1;
        if (*text == '"')
            out[used++] = '\\';
        out[used++] = *text; /* out-of-bounds */
    }
    *out_len = used;
    return 0;
}

uint8_t *put_short(uint8_t *at, uint8_t *end, uint16_t value)
{
    if (at >= end)
        return NULL;
    *at++ = (uint8_t)(value >> 8);
    *at++ = (uint8_t)value; /* out-of-bounds */
    return at;
}

int fill_column(int *cells, size_t cells_len, size_t rows, size_t stride)
{
    if (rows > cells_len || stride > 100)
        return -1;
    for (size_t row = 0; row < rows; row++)
        cells[row * stride] = 1; /* out-of-bounds */
    return 0;
}
