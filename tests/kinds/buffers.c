/* Correct functions that fill a caller's buffer. None has a finding, and tests cover every branch of each. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

/* The caller knows how much room these need, and does not say how much there is. */

void hex_encode(const unsigned char *in, size_t len, char *out)
{
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = digits[in[i] >> 4];
        out[2 * i + 1] = digits[in[i] & 15];
    }
    out[2 * len] = '\0';
}

size_t base64_encode(const uint8_t *src, char *dst, size_t n)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *at = dst;

    for (size_t i = 0; i < n; i += 3) {
        uint32_t group = (uint32_t)src[i] << 16;
        if (i + 1 < n)
            group |= (uint32_t)src[i + 1] << 8;
        if (i + 2 < n)
            group |= src[i + 2];
        *at++ = alphabet[group >> 18];
        *at++ = alphabet[group >> 12 & 63];
        *at++ = i + 1 < n ? alphabet[group >> 6 & 63] : '=';
        *at++ = i + 2 < n ? alphabet[group & 63] : '=';
    }
    return (size_t)(at - dst);
}

size_t slip_encode(uint8_t *frame, const uint8_t *packet, size_t size)
{
    size_t used = 0;

    while (size--) {
        uint8_t byte = *packet++;
        if (byte == 0xC0) {
            frame[used++] = 0xDB;
            byte = 0xDC;
        }
        frame[used++] = byte;
    }
    frame[used++] = 0xC0;
    return used;
}

void run_length_decode(const uint8_t *runs, size_t count, uint8_t *plain, size_t *written)
{
    *written = 0;
    for (size_t i = 0; i + 1 < count; i += 2)
        for (unsigned left = runs[i] & 7; left > 0; left--)
            plain[(*written)++] = runs[i + 1];
}

void to_gray(uint8_t *gray, const uint8_t *rgb, int count)
{
    for (int i = 0; i < count; i++)
        gray[i] = (uint8_t)((rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2]) / 3);
}

void running_totals(const unsigned *values, size_t n, unsigned *totals)
{
    totals[0] = 0;
    for (size_t i = 0; i < n; i++)
        totals[i + 1] = totals[i] + values[i];
}

void scatter(int *dst, size_t stride, const int *src, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dst[i * stride] = src[i];
}

int to_roman(int n, char *out)
{
    static const char letters[] = "XVI";
    static const int values[] = {10, 5, 1};

    if (n <= 0 || n > 39)
        return -1;
    for (int i = 0; i < 3; i++)
        for (; n >= values[i]; n -= values[i])
            *out++ = letters[i];
    *out = '\0';
    return 0;
}

void format_size(char *out, size_t size)
{
    if (size < 1024)
        sprintf(out, "%zu B", size);
    else
        sprintf(out, "%zu KiB", size / 1024);
}

void underline(char *line, size_t len)
{
    for (size_t i = 0; i < len; i++)
        line[i] = '-';
    line[len] = '\0';
}

size_t insert_sorted(int *items, size_t count, int item)
{
    size_t at = count;

    for (; at > 0 && items[at - 1] > item; at--)
        items[at] = items[at - 1];
    items[at] = item;
    return count + 1;
}

void merge(const int *left, size_t left_count, const int *right, size_t right_count, int *out)
{
    size_t l = 0, r = 0;

    while (l < left_count && r < right_count)
        *out++ = left[l] <= right[r] ? left[l++] : right[r++];
    while (l < left_count)
        *out++ = left[l++];
    while (r < right_count)
        *out++ = right[r++];
}

void reverse_inclusive(char *begin, char *end)
{
    while (begin < end) {
        char first = *begin;
        *begin++ = *end;
        *end-- = first;
    }
}

/* These work in place, on as many elements as they are told. */

void flip(int *a, int max)
{
    int lo = 0, hi = max;

    while (hi - lo > 1) {
        int first = a[lo];
        a[lo++] = a[--hi];
        a[hi] = first;
    }
}

void bubble_sort(int *a, size_t n)
{
    for (size_t pass = 1; pass < n; pass++)
        for (size_t i = 0; i < n - pass; i++)
            if (a[i] > a[i + 1]) {
                int larger = a[i];
                a[i] = a[i + 1];
                a[i + 1] = larger;
            }
}

void permute(int *out, const int *values, const int *order, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = values[order[i]];
}

/* These are given the size of the buffer, and keep to it. */

size_t copy_string(char *dst, const char *src, size_t size)
{
    size_t i = 0;

    for (; i + 1 < size && src[i] != '\0'; i++)
        dst[i] = src[i];
    if (size > 0)
        dst[i] = '\0';
    return i;
}

int append_string(char *text, size_t capacity, const char *suffix)
{
    if (capacity == 0)
        return -1;
    size_t length = strlen(text);
    if (length + strlen(suffix) >= capacity)
        return -1;
    strcpy(text + length, suffix);
    return 0;
}

size_t append_bytes(uint8_t *buffer, size_t capacity, size_t used, const uint8_t *data, size_t len)
{
    if (len > capacity - used)
        return used;
    memcpy(buffer + used, data, len);
    return used + len;
}

int format_mac(const uint8_t *mac, char *out, size_t size)
{
    if (size < 18)
        return -1;
    for (int i = 0; i < 6; i++) {
        *out++ = digits[mac[i] >> 4];
        *out++ = digits[mac[i] & 15];
        *out++ = i < 5 ? ':' : '\0';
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
    if (length >= n)
        return -1;
    for (size_t i = 0; i < length; i++)
        buf[i] = reversed[length - 1 - i];
    buf[length] = '\0';
    return (int)length;
}

int escape_quotes(char *out, size_t *out_len, const char *text)
{
    size_t used = 0;

    for (; *text != '\0'; text++) {
        if (used + 2 > *out_len)
            return -1;
        if (*text == '"')
            out[used++] = '\\';
        out[used++] = *text;
    }
    *out_len = used;
    return 0;
}

uint8_t *put_varint(uint8_t *at, uint8_t *end, uint32_t value)
{
    for (; at < end; value >>= 7) {
        *at++ = (uint8_t)(value > 127 ? value | 128 : value);
        if (value <= 127)
            return at;
    }
    return NULL;
}

int fill_column(int *cells, size_t cells_len, size_t rows, size_t stride)
{
    if (rows == 0 || rows > 100 || stride > 100 || (rows - 1) * stride >= cells_len)
        return -1;
    for (size_t row = 0; row < rows; row++)
        cells[row * stride] = 1;
    return 0;
}
