/* A queue of fixed size. Callers see only the handle. */
#include <stdbool.h>
#include <stdlib.h>

#include "ring.h"

#define MOST_ITEMS 512

struct ring {
    int *items;
    size_t capacity, head, count;
};

ring *ring_new(size_t capacity)
{
    if (capacity == 0 || capacity > MOST_ITEMS)
        return NULL;
    ring *queue = malloc(sizeof *queue + capacity * sizeof(int));
    if (queue != NULL)
        *queue = (ring){.items = (int *)(queue + 1), .capacity = capacity};
    return queue;
}

void ring_free(ring *queue)
{
    free(queue);
}

size_t ring_count(const ring *queue)
{
    return queue->count;
}

bool ring_push(ring *queue, int item)
{
    if (queue->count == queue->capacity)
        return false;
    size_t tail = queue->head + queue->count++;
    if (tail >= queue->capacity)
        tail -= queue->capacity;
    queue->items[tail] = item;
    return true;
}

bool ring_pop(ring *queue, int *item)
{
    if (queue->count == 0)
        return false;
    *item = queue->items[queue->head];
    queue->head = (queue->head + 1) % queue->capacity;
    queue->count--;
    return true;
}
