/* Probes for the user's own examples. Each return of a traced function adds a record to a file, which all processes
 * share. A record is doubles: the function, the exit, the number of values, and then the values. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "../probes.h"

enum { HEAD_LENGTH = 3, MAX_FUNCTIONS = 1 << 16, MAX_RECORDS = 5000 /* of one function, in one process */ };

static struct {
    int file;
    int counts[MAX_FUNCTIONS];
} records;

static int records_file(void)
{
    const char *path = getenv("OCELOT_RECORDS");

    if (records.file <= 0 && path)
        records.file = open(path, O_WRONLY | O_APPEND);
    return records.file;
}

void ocelot_values(int function, int exit, const long double *values, int count)
{
    int *written = &records.counts[function % MAX_FUNCTIONS];
    int error = errno;
    double record[HEAD_LENGTH + count];

    if (*written >= MAX_RECORDS)
        return;
    ++*written;
    record[0] = function;
    record[1] = exit;
    record[2] = count;
    for (int i = 0; i < count; i++)
        record[HEAD_LENGTH + i] = (double)values[i];
    if (write(records_file(), record, sizeof record) < 0)
        abort();
    errno = error;
}
