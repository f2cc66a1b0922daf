#include <stdbool.h>
#include <stddef.h>

typedef struct ring ring;

ring *ring_new(size_t capacity);
void ring_free(ring *queue);
size_t ring_count(const ring *queue);
bool ring_push(ring *queue, int item);
bool ring_pop(ring *queue, int *item);
