/* A queue of four numbers, in a ring. */
#include <stdlib.h>

enum { SLOTS = 5 }; /* one stays free, so that a full ring differs from an empty one */

struct queue {
    unsigned head, tail;
    int slot[SLOTS];
};

struct queue *queue_new(void) { return calloc(1, sizeof(struct queue)); }

void queue_free(struct queue *q) { free(q); }

int queue_push(struct queue *q, int value)
{
    if ((q->tail + 1) % SLOTS == q->head)
        return -1;
    q->slot[q->tail] = value;
    q->tail = (q->tail + 1) % SLOTS;
    return 0;
}

int queue_pop(struct queue *q)
{
    if (q->head == q->tail)
        return -1;
    int value = q->slot[q->head];
    q->head = (q->head + 1) % SLOTS;
    return value;
}
