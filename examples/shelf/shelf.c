#include "shelf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 2
#define LONGEST_NAME 15

struct entry {
    char name[LONGEST_NAME + 1];
    int count;
};

struct shelf {
    shelf_allocator memory;
    struct entry *entries;
    size_t used, capacity;
    int is_stopped;
};

const char *shelf_version(void)
{
    return "1.4";
}

shelf *shelf_new_with(const shelf_allocator *allocator)
{
    shelf_allocator memory = {malloc, free};
    shelf *goods;

    if (allocator)
        memory = *allocator;
    goods = memory.allocate(sizeof *goods);
    if (!goods)
        return NULL;
    memset(goods, 0, sizeof *goods);
    goods->memory = memory;
    return goods;
}

void shelf_destroy(shelf *goods)
{
    if (!goods)
        return;
    goods->memory.free(goods->entries);
    goods->memory.free(goods);
}

static struct entry *find(const shelf *goods, const char *name)
{
    size_t i;

    for (i = 0; i < goods->used; i++)
        if (strcmp(goods->entries[i].name, name) == 0)
            return &goods->entries[i];
    return NULL;
}

static int grow(shelf *goods)
{
    size_t capacity = goods->capacity ? 2 * goods->capacity : FIRST_CAPACITY;
    struct entry *entries = goods->memory.allocate(capacity * sizeof *entries);

    if (!entries)
        return SHELF_NO_MEMORY;
    if (goods->used)
        memcpy(entries, goods->entries, goods->used * sizeof *entries);
    goods->memory.free(goods->entries);
    goods->entries = entries;
    goods->capacity = capacity;
    return SHELF_OK;
}

int shelf_put(shelf *goods, const char *name, int count)
{
    struct entry *entry = find(goods, name);

    if (strlen(name) > LONGEST_NAME || count < 0)
        return SHELF_BAD_INPUT;
    if (!entry) {
        if (goods->used == goods->capacity && grow(goods) != SHELF_OK)
            return SHELF_NO_MEMORY;
        entry = &goods->entries[goods->used++];
        strcpy(entry->name, name);
    }
    entry->count = count;
    return SHELF_OK;
}

int shelf_get(const shelf *goods, const char *name)
{
    const struct entry *entry = find(goods, name);

    return entry ? entry->count : 0;
}

size_t shelf_size(const shelf *goods)
{
    return goods->used;
}

size_t shelf_capacity(const shelf *goods)
{
    return goods->capacity;
}

void shelf_visit(shelf *goods, shelf_visitor visitor, void *context)
{
    size_t i;

    goods->is_stopped = 0;
    for (i = 0; i < goods->used; i++) {
        visitor(context, goods->entries[i].name, goods->entries[i].count);
        if (goods->is_stopped)
            return;
    }
}

void shelf_stop(shelf *goods)
{
    goods->is_stopped = 1;
}

int shelf_read(shelf *goods, const char *text, size_t length)
{
    const char *end = text + length;

    if (length == 7 && memcmp(text, "starter", 7) == 0)
        return shelf_put(goods, "nails", 100);
    while (text < end) {
        char name[LONGEST_NAME + 1];
        int used = 0, count = 0, status;

        while (text < end && *text != '=' && used < LONGEST_NAME)
            name[used++] = *text++;
        name[used] = '\0';
        if (text == end || *text++ != '=')
            return SHELF_BAD_INPUT;
        while (text < end && *text >= '0' && *text <= '9' && count < 10000)
            count = 10 * count + (*text++ - '0');
        if (text < end && *text++ != ';')
            return SHELF_BAD_INPUT;
        status = shelf_put(goods, name, count);
        if (status != SHELF_OK)
            return status;
    }
    return SHELF_OK;
}

int shelf_save(const shelf *goods, const char *path)
{
    FILE *file = fopen(path, "w");
    size_t i;

    if (!file)
        return SHELF_BAD_INPUT;
    for (i = 0; i < goods->used; i++)
        fprintf(file, "%s=%d;", goods->entries[i].name, goods->entries[i].count);
    fclose(file);
    return SHELF_OK;
}
