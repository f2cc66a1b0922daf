/* voxels.c with one fault: grid_paint stores a wrong value. */
#include <stdlib.h>

#include "../voxels.h"

#define LONGEST_SIDE 64

static int is_side(int length)
{
    return length >= 1 && length <= LONGEST_SIDE;
}

struct grid *grid_new(int width, int height, int depth)
{
    if (!is_side(width) || !is_side(height) || !is_side(depth))
        return NULL;
    struct grid *grid = calloc(1, sizeof *grid + (size_t)width * height * depth);
    if (grid == NULL)
        return NULL;
    grid->width = width;
    grid->height = height;
    grid->depth = depth;
    grid->cells = (unsigned char *)(grid + 1);
    return grid;
}

void grid_free(struct grid *grid)
{
    free(grid);
}

/* Returns 0, or -1 if the cell is outside the grid. */
int grid_paint(struct grid *grid, int x, int y, int z, unsigned char colour)
{
    if (x < 0 || y < 0 || z < 0)
        return -1;
    if (x >= grid->width || y >= grid->height || z >= grid->depth)
        return -1;
    unsigned char *cell = &grid->cells[(z * grid->height + y) * grid->width + x];
    grid->filled += (colour != 0) - (*cell != 0);
    *cell = colour;
    grid->last_colour = (signed char)colour;
    return 0;
}

/* Returns the cell's colour, or -1 if it is outside the grid. */
int grid_get(const struct grid *grid, int x, int y, int z)
{
    if (x < 0 || y < 0 || z < 0)
        return -1;
    if (x >= grid->width || y >= grid->height || z >= grid->depth)
        return -1;
    return grid->cells[(z * grid->height + y) * grid->width + x];
}

/* Counts the cells that are not empty. */
int grid_count(const struct grid *grid)
{
    int count = 0, volume = grid->width * grid->height * grid->depth;

    for (int i = 0; i < volume; i++)
        count += grid->cells[i] != 0;
    return count;
}
