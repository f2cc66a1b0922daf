/* Habits of real C that make a written test fail to build or pass. Every branch can be reached. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <float.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define failed 1
#define size_of(x) (sizeof(x) / sizeof *(x))
#define container_of(p, type, member) ((type *)((char *)(p) - __builtin_offsetof(type, member)))

#if __STDC_VERSION__ < 202311L /* since C23 these are keywords */
typedef enum { false, true } bool;
#endif
typedef struct { int x, y; } *point_ref;
typedef const struct limits { int low, high; } fixed_limits;
typedef char mac_text[18];
struct __attribute__((packed)) header { uint8_t kind; uint32_t length; uint16_t crc; };
struct counter { pthread_mutex_t lock; long value; };
struct link { struct link *next; };
struct job { struct link link; int priority; };
struct shape { const struct shape_kind *kind; double side; };
struct shape_kind { const char *name; double (*area)(const struct shape *self); };
struct ring { uint8_t data[256]; volatile uint8_t head, tail; };
struct table { size_t count; struct { const char *key; int value; } *rows; };
struct message { uint16_t length; char text[0]; };
struct value { enum { NUMBER, TEXT } tag; union { double number; char *text; } as; };

static struct counter total = {PTHREAD_MUTEX_INITIALIZER, 0};
static struct job *queue;
static char last_error[32];
static void (*on_change)(int level);
static int levels[2][3];
static const struct { const char *name; int code; } commands[] = {{"start", 1}, {"shutdown", 2}};

bool named_like_a_test(int result, int tcase, int *free, char *errno_text)
{
    *free = result + 1;
    return tcase > 3 && errno_text[0] == 'x' ? true : false;
}

int quadrant(point_ref p) { return p->x < 0 ? failed : p->y < 0 ? 2 : 3; }

int within(fixed_limits *limits, int x) { return x >= limits->low && x <= limits->high ? 1 : 0; }

void clear_mac(mac_text text, bool upper) { strcpy(text, upper ? "AA:BB:CC:DD:EE:FF" : "aa:bb:cc:dd:ee:ff"); }

int header_ok(const struct header *h) { return h->kind == 7 && ntohl(h->length) == 1500 ? 1 : 0; }

long count_up(struct counter *c)
{
    struct counter *which = c ? c : &total;

    pthread_mutex_lock(&which->lock);
    if (which->value < 100)
        which->value++;
    pthread_mutex_unlock(&which->lock);
    return which->value;
}

int top_priority(void)
{
    if (!queue)
        return -1;
    return queue->priority > 5 ? 5 : queue->priority;
}

int priority_of(struct link *link) { return container_of(link, struct job, link)->priority > 9 ? 1 : 0; }

int is_urgent(const struct link *link) { return ((const struct job *)link)->priority > 9 ? 1 : 0; }

double area_of(const struct shape *s) { return s->kind && s->kind->area ? s->kind->area(s) : 0.0; }

int ring_put(struct ring *r, uint8_t byte)
{
    if ((uint8_t)(r->head + 1) == r->tail)
        return -1;
    r->data[r->head++] = byte;
    return 0;
}

int lookup(const struct table *t, const char *key)
{
    for (size_t i = 0; i < t->count; i++)
        if (strcmp(t->rows[i].key, key) == 0)
            return t->rows[i].value;
    return -1;
}

int message_ends_line(const struct message *m) { return m->length && m->text[m->length - 1] == '\n' ? 1 : 0; }

struct value value_of(const char *text)
{
    struct value v = {NUMBER, {0}};

    if (*text == '"') {
        v.tag = TEXT;
        v.as.text = strchrnul(text + 1, '"');
    } else {
        v.as.number = 2.5;
    }
    return v;
}

void set_level(unsigned row, unsigned column, int level)
{
    if (row >= size_of(levels) || column >= size_of(levels[0])) {
        snprintf(last_error, sizeof last_error, "no cell %u", row);
        return;
    }
    if (levels[row][column] != level && on_change)
        on_change(level);
    levels[row][column] = level;
}

int thresholds[2] = {10, 20};
static int history[32] = {0};

int is_misconfigured(void) { return thresholds[0] > thresholds[1] || history[3] == 7 ? 1 : 0; }

int command_code(const char *name)
{
    for (size_t i = 0; i < size_of(commands); i++)
        if (!strcasecmp(commands[i].name, name))
            return commands[i].code;
    return 0;
}

int scan_pair(const char *text)
{
    int a, b;

    return sscanf(text, "%d:%d", &a, &b) == 2 && a == 23 && b == 59 ? 1 : 0;
}

int is_weekend(const struct tm *when) { return when->tm_wday == 0 || when->tm_wday == 6 ? 1 : 0; }

char **split_once(const char *text)
{
    const char *comma = strchr(text, ',');
    char **parts;

    if (!comma || !(parts = calloc(3, sizeof *parts)))
        return NULL;
    parts[0] = strndup(text, (size_t)(comma - text));
    parts[1] = strdup(comma + 1);
    return parts;
}

long double tiny(long double x) { return x > 0 ? x * LDBL_MIN / 7 : LDBL_MAX; }

int größe(int länge) { return länge > 3 ? 1 : 0; }

int main(int argc, char *argv[])
{
    if (argc > 1 && strcmp(argv[1], "--version") == 0)
        puts("1.0");
}
