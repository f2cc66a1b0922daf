/* For the user's own examples: each return of a traced function adds a record to a file, which all processes share. */
#include <fcntl.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FUNCTIONS = 1 << 16, MAX_RECORDS = 5000 /* of one function, in one process */ };

void ocelot_values(int function, int exit, const long double *values, int count)
{
    static int file = -1, records[MAX_FUNCTIONS];
    int error = errno;
    double record[3 + count];
    if (file < 0)
        file = open(getenv("OCELOT_RECORDS"), O_WRONLY | O_APPEND);
    record[0] = function, record[1] = exit, record[2] = count;
    for (int i = 0; i < count; i++)
        record[3 + i] = values[i];
    if (records[function % MAX_FUNCTIONS]++ < MAX_RECORDS && write(file, record, sizeof record) < 0)
        abort();
    errno = error;
}
