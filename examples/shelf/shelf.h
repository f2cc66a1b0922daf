/* A shelf holds counts by name. It can be read from text, printed, saved, and packed. */
#ifndef SHELF_H
#define SHELF_H

#include <stddef.h>

#define SHELF_OK 0
#define SHELF_NO_MEMORY (-1)
#define SHELF_BAD_INPUT (-2)
#define SHELF_NO_ROOM (-3)

typedef struct shelf shelf;

typedef struct {
    void *(*allocate)(size_t size);
    void (*free)(void *block);
} shelf_allocator;

typedef void (*shelf_visitor)(void *context, const char *name, int count);

const char *shelf_version(void);

shelf *shelf_new_with(const shelf_allocator *allocator);
#define shelf_new() shelf_new_with(NULL)
void shelf_destroy(shelf *goods);

int shelf_put(shelf *goods, const char *name, int count);
int shelf_get(const shelf *goods, const char *name);
size_t shelf_size(const shelf *goods);
size_t shelf_capacity(const shelf *goods);

void shelf_visit(shelf *goods, shelf_visitor visitor, void *context);
/* Ends a visit early. It can be called from within the callback. */
void shelf_stop(shelf *goods);

/* The text is a list such as "nails=12;screws=3", or the word "starter". */
int shelf_read(shelf *goods, const char *text, size_t length);
int shelf_save(const shelf *goods, const char *path);

/* `size` gives the room in `out`, and gets the number of bytes written. */
int shelf_pack(unsigned char *out, size_t *size, const unsigned char *in, size_t length);
int shelf_unpack(unsigned char *out, size_t *size, const unsigned char *in, size_t length);

#endif
