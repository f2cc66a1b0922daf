/* More shapes of input. Every branch can be reached without undefined behaviour. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct point { double x, y; };
struct span { const char *begin, *end; };
struct scanner { const char *start, *end, *cursor; };
struct vector { int *items; size_t length, capacity; };
struct account { char name[12]; uint8_t pin[4]; struct point home; };
struct node { int key; struct node *next, *prev; };
typedef float vec3[3];
typedef int (*visitor)(struct node *, void *);
union number { int whole; float real; unsigned char bytes[4]; };

int no_conditions(int a, int b) { return a * b + 1; }

bool by_value(struct point p, bool strict)
{
    if (strict && p.x == p.y)
        return false;
    return p.x > 0.0 && p.y < -2.5;
}

struct point midpoint(struct point a, const struct point *b)
{
    if (!b)
        return a;
    return (struct point){(a.x + b->x) / 2, (a.y + b->y) / 2};
}

int count_spaces(const char *begin, const char *end)
{
    int spaces = 0;

    for (const char *p = begin; p < end; p++)
        if (*p == ' ')
            spaces++;
    return spaces > 2 ? -1 : spaces;
}

int span_is_number(const struct span *s)
{
    if (s->begin == s->end)
        return 0;
    for (const char *p = s->begin; p != s->end; p++)
        if (*p < '0' || *p > '9')
            return 0;
    return 1;
}

int next_digit(struct scanner *s)
{
    if (s->cursor == s->end)
        return -1;
    if (s->cursor - s->start >= 2 && s->cursor[-1] == ',' && *s->cursor == '7')
        return 7;
    s->cursor++;
    return 0;
}

int vector_push(struct vector *v, int item)
{
    if (v->length >= v->capacity) {
        size_t capacity = v->capacity ? 2 * v->capacity : 4;
        int *items = realloc(v->items, capacity * sizeof *items);

        if (!items)
            return -1;
        v->items = items;
        v->capacity = capacity;
    }
    v->items[v->length++] = item;
    return 0;
}

int log_in(const struct account *a)
{
    static const uint8_t secret[4] = {9, 200, 0, 77};

    if (strncmp(a->name, "operator", sizeof a->name) != 0)
        return -1;
    if (memcmp(a->pin, secret, sizeof secret) != 0)
        return -2;
    return a->home.x > 10 ? 1 : 0;
}

int count_options(int argc, char **argv)
{
    int options = 0;

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--") == 0)
            break;
        if (argv[i][0] == '-')
            options++;
    }
    return options;
}

size_t longest(const char *const *words)
{
    size_t best = 0;

    for (; *words; words++)
        if (strlen(*words) > best)
            best = strlen(*words);
    return best;
}

int trace_sign(int rows, int columns, const int m[rows][columns])
{
    int trace = 0;

    for (int i = 0; i < rows && i < columns; i++)
        trace += m[i][i];
    if (rows == 2 && columns == 3 && trace == 17)
        return 17;
    return trace < 0 ? -1 : 1;
}

float dot(const float *a, const float *b, size_t n)
{
    float sum = 0;

    while (n--)
        sum += a[n] * b[n];
    return sum;
}

void flip(vec3 v)
{
    if (v[2] < 0)
        for (int i = 0; i < 3; i++)
            v[i] = -v[i];
}

int same_cell(int *first, int *second)
{
    *first = 1;
    *second = 2;
    return *first == 2 ? 1 : 0;
}

int has_cycle(const struct node *list)
{
    const struct node *slow = list, *fast = list;

    while (fast && fast->next) {
        slow = slow->next;
        fast = fast->next->next;
        if (slow == fast)
            return 1;
    }
    return 0;
}

int unlink_key(struct node **head, int key)
{
    for (; *head; head = &(*head)->next) {
        if ((*head)->key == key) {
            struct node *gone = *head;

            *head = gone->next;
            free(gone);
            return 1;
        }
    }
    return 0;
}

int visit_all(struct node *list, visitor visit, void *context)
{
    for (; list; list = list->next)
        if (visit(list, context) < 0)
            return list->key;
    return 0;
}

int long_name(const char *name)
{
    if (strlen(name) > 200)
        return -1;
    return 0;
}

int long_buffer(const unsigned char *data, size_t size)
{
    if (size > 0x7FFFFFFF)
        return -2;
    if (size < 100)
        return -1;
    return data[99] == 0xAB ? 1 : 0;
}

int wide_kind(const wchar_t *text)
{
    if (wcslen(text) > 2 && text[1] == 0x20AC)
        return 1;
    return 0;
}

int huge(__int128 value, unsigned __int128 mask)
{
    if (value > (__int128)INT64_MAX)
        return 1;
    if (value < 0 && mask >> 64)
        return 2;
    return 0;
}

int number_kind(union number n, int is_real)
{
    if (is_real)
        return n.real > 1.5f ? 2 : 1;
    return n.bytes[3] == 0x7F ? 3 : 0;
}

double average(int count, ...)
{
    va_list arguments;
    double sum = 0;

    if (count < 1)
        return 0;
    va_start(arguments, count);
    for (int i = 0; i < count; i++)
        sum += va_arg(arguments, double);
    va_end(arguments);
    return sum > 100 ? 100 : sum / count;
}

int format_into(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    int written;

    va_start(arguments, format);
    written = vsnprintf(out, size, format, arguments);
    va_end(arguments);
    return (size_t)written >= size ? -1 : written;
}

int next_positive(int count, va_list arguments)
{
    while (count-- > 0) {
        int value = va_arg(arguments, int);

        if (value > 0)
            return value;
    }
    return 0;
}

void say(int level, const char *format, va_list arguments)
{
    if (level > 2)
        vprintf(format, arguments);
}

int copy_line(FILE *from, FILE *to)
{
    int c, copied = 0;

    while ((c = fgetc(from)) != EOF && c != '\n') {
        fputc(c, to);
        copied++;
    }
    return copied;
}

long parse_port(const char *text, char **rest)
{
    long port = strtol(text, rest, 10);

    if (port == 8080)
        return 80;
    return port > 65535 ? -1 : port;
}

int long_haul(unsigned steps)
{
    unsigned total = 0;

    for (unsigned i = 0; i < steps; i++)
        total += 3;
    return total == 150000 ? 1 : 0;
}
