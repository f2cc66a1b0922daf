/* The folders and the environment that sandbox/sandbox.py gives a worker. */
#include <ftw.h>
#include <limits.h>

enum { WORK_FOLDER, SECOND_FOLDER, HOME_FOLDER, FOLDER_COUNT, OPEN_FOLDERS = 8 };

KEPT char folders[FOLDER_COUNT][PATH_MAX];
KEPT int current_folder;
KEPT uint32_t writes_when_empty;

static void find_scratch_folders(void)
{
    const char *home = getenv("HOME"), *top_end = strrchr(home, '/');
    static const char *const names[] = {"work", "second/folder", "home"};
    for (int i = 0; i < FOLDER_COUNT; i++)
        snprintf(folders[i], PATH_MAX, "%.*s/%s", (int)(top_end - home), home, names[i]);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    if (place->level > 0)
        syscall(SYS_unlinkat, AT_FDCWD, path, kind == FTW_DP || kind == FTW_DNR ? AT_REMOVEDIR : 0);
    return 0;
}

/* No run may find what an earlier one wrote, since its test will not. */
static void empty_scratch_folders(void)
{
    if (shared->tally.writes == writes_when_empty)
        return;
    syscall(SYS_chdir, folders[current_folder]);
    for (int i = 0; i < FOLDER_COUNT; i++)
        nftw(folders[i], remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    writes_when_empty = shared->tally.writes;
    extra_work += 50 * SYSTEM_CALL_WORK;
}

/* Each variant has another folder and another environment, so no result that comes from those is asserted. */
static void vary_scratch_folder(void)
{
    static const char *const others[][3] = {{"TZ=UTC0", "PATH=/usr/bin:/bin", "LC_ALL=C"},
                                            {"TZ=EAST-9:30", "PATH=/bin:/usr/bin:/sbin"},
                                            {"TZ=WEST11", "PATH=/usr/local/bin:/usr/bin", "LC_ALL=POSIX"}};
    KEPT char home[PATH_MAX + 8], temporary[PATH_MAX + 8], *environment[6];
    int wanted = variant % 2 ? SECOND_FOLDER : WORK_FOLDER;
    if (wanted != current_folder)
        syscall(SYS_chdir, folders[current_folder = wanted]);
    snprintf(environment[0] = home, sizeof home, "HOME=%s", folders[variant % 2 ? SECOND_FOLDER : HOME_FOLDER]);
    snprintf(environment[1] = temporary, sizeof temporary, "TMPDIR=%s", folders[wanted]);
    memcpy(environment + 2, others[variant % 3], sizeof *others);
    environment[5] = NULL;
    environ = environment;
}
