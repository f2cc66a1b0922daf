#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"
#include "run.h"

enum { MAX_OPEN_FOLDERS = 8, EMPTYING_WORK = 50 * SYSTEM_CALL_WORK };

INTERNAL_DATA struct scratch scratch;

void find_scratch_folders(void)
{
    static const char *const names[FOLDER_COUNT] = {"work", "second/folder", "home"};
    const char *home = getenv("HOME");
    const char *parent_end = home ? strrchr(home, '/') : NULL;

    if (!parent_end)
        leave(EXIT_USAGE);
    for (int i = 0; i < FOLDER_COUNT; i++)
        snprintf(scratch.folders[i], PATH_MAX, "%.*s/%s", (int)(parent_end - home), home, names[i]);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind, struct FTW *place)
{
    bool is_folder = kind == FTW_DP || kind == FTW_DNR;

    if (place->level > 0)
        syscall(SYS_unlinkat, AT_FDCWD, path, is_folder ? AT_REMOVEDIR : 0);
    return 0;
}

void empty_scratch_folders(void)
{
    if (shared->tally.writes == scratch.writes_when_empty)
        return;
    syscall(SYS_chdir, scratch.folders[scratch.current]);
    for (int i = 0; i < FOLDER_COUNT; i++)
        nftw(scratch.folders[i], remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    scratch.writes_when_empty = shared->tally.writes;
    run.extra_work += EMPTYING_WORK;
}
