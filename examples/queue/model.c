/* What queue.c is meant to do, said in the plainest way. */
#include <stdlib.h>

struct queue {
    int item[4], count;
};

struct queue *queue_new(void) { return calloc(1, sizeof(struct queue)); }

void queue_free(struct queue *q) { free(q); }

int queue_push(struct queue *q, int value)
{
    if (q->count == 4)
        return -1;
    q->item[q->count++] = value;
    return 0;
}

int queue_pop(struct queue *q)
{
    if (q->count == 0)
        return -1;
    int value = q->item[0];
    q->count--;
    for (int i = 0; i < q->count; i++)
        q->item[i] = q->item[i + 1];
    return value;
}
