#include "streams.h"

#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

#include "run.h"

int __real_fclose(FILE *stream);

static void replace_stdin(int descriptor)
{
    __fpurge(stdin);
    fflush(stdin);
    clearerr(stdin);
    dup2(descriptor, STDIN_FILENO);
    close(descriptor);
}

void open_stream(const struct oc_region *region, struct placed *place)
{
    char bytes[OC_PAGE];

    for (int i = 0; i < place->count; i++)
        bytes[i] = (char)input.words[region->run + i];
    place->descriptor = memfd_create("stream", 0);
    if (pwrite(place->descriptor, bytes, place->count, 0) < 0)
        end_run(OC_MEMORY);
    if (region->home == OC_HOME_STDIN) {
        replace_stdin(place->descriptor);
    } else {
        place->stream = fdopen(place->descriptor, "r+");
        place->address = (char *)place->stream;
    }
    run.extra_work += 6 * (uint64_t)SYSTEM_CALL_WORK;
}

void close_streams(void)
{
    for (int i = 0; i < input.region_count; i++)
        if (nth_placed(i)->stream)
            __real_fclose(nth_placed(i)->stream);
}

/* The standard streams and those of the input stay open, since the worker still needs them. */
int __wrap_fclose(FILE *stream)
{
    if (stream == stdin || stream == stdout || stream == stderr)
        return fflush(stream);
    for (int i = 0; stream && i < input.region_count; i++) {
        struct placed *place = nth_placed(i);
        if (place->stream != stream)
            continue;
        if (place->is_closed)
            end_run(OC_MEMORY);
        place->is_closed = true;
        return fflush(stream);
    }
    return __real_fclose(stream);
}
