/* Twins of functions in buffers.c. Each is given the true size of a buffer, and goes beyond it on the marked line. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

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

int fill_column(int *cells, size_t cells_len, size_t rows, size_t stride)
{
    if (rows > cells_len || stride > 100)
        return -1;
    for (size_t row = 0; row < rows; row++)
        cells[row * stride] = 1; /* out-of-bounds */
    return 0;
}
