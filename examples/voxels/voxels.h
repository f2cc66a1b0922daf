/* A box of coloured cells. Colour 0 is empty. */
struct grid {
    int width, height, depth;
    int filled;      /* how many cells are not empty */
    int last_colour; /* of the last cell that was painted */
    unsigned char *cells;
};

struct grid *grid_new(int width, int height, int depth);
void grid_free(struct grid *grid);
int grid_paint(struct grid *grid, int x, int y, int z, unsigned char colour);
int grid_get(const struct grid *grid, int x, int y, int z);
int grid_count(const struct grid *grid);
