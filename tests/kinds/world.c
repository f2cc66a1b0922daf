/* Code that leans on its surroundings. Every branch can be reached through stubs. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct sample { int channel; double volts; };
struct device;
struct driver { int (*read)(void *buffer, size_t size); void (*close)(void); };

extern int verbosity;
extern const int calibration[];
extern struct device *device_open(const char *name);
extern int device_sample(struct device *device, struct sample *out);
extern void device_identity(char *model, int *revision);
extern int bus_receive(uint8_t *buffer, size_t size);
extern const char *config_get(const char *key);
extern _Noreturn void panic(const char *why);
extern void on_table(void);

void (*const handlers[])(void) = {on_table};

int read_volts(const char *name)
{
    struct device *device = device_open(name);
    struct sample sample = {0, 0};

    if (!device)
        panic("no device");
    if (device_sample(device, &sample) != 0)
        return -1;
    if (sample.channel == 3 && sample.volts > 3.25)
        return verbosity > 1 ? 2 : 1;
    return calibration[1];
}

int await_header(void)
{
    uint8_t header[2] = {0, 0};

    if (bus_receive(header, sizeof header) < 2)
        return -1;
    return header[0] == 0xAA && header[1] == 0x55 ? 1 : 0;
}

int identify(void)
{
    char model[16] = "";
    int revision;

    device_identity(model, &revision);
    return strcmp(model, "MK-II") == 0 && revision > 4 ? 1 : 0;
}

int is_release(void)
{
    const char *mode = config_get("mode"), *override = getenv("APP_MODE");

    if (override && *override)
        return -1;
    return mode && strcmp(mode, "release") == 0 ? 1 : 0;
}

int discard(const char *path)
{
    if (unlink(path) == 0)
        return 1;
    return errno == ENOENT ? 0 : -1;
}

int save(const char *path, int value)
{
    FILE *file = fopen(path, "w");

    if (!file)
        return -1;
    fprintf(file, "%d\n", value);
    fclose(file);
    return 0;
}

int first_byte(const char *path)
{
    unsigned char byte = 0;
    int descriptor = open(path, O_RDONLY);

    if (descriptor < 0)
        return -1;
    if (read(descriptor, &byte, 1) != 1) {
        close(descriptor);
        return -2;
    }
    close(descriptor);
    return byte == '#' ? 0 : byte;
}

int same_file(const char *path, int descriptor)
{
    struct stat named, opened;

    if (stat(path, &named) != 0 || fstat(descriptor, &opened) != 0)
        return -1;
    return named.st_ino == opened.st_ino && S_ISDIR(named.st_mode) ? 1 : 0;
}

int restart(pid_t old)
{
    pid_t child;

    if (kill(old, SIGKILL) < 0)
        return -1;
    sleep(30);
    if ((child = fork()) == 0) {
        execlp("reboot", "reboot", (char *)NULL);
        exit(127);
    }
    return child < 0 ? -2 : 0;
}

int dial(const struct sockaddr *address, socklen_t size)
{
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);

    return descriptor >= 0 && connect(descriptor, address, size) == 0 ? descriptor : -1;
}

int drain(const struct driver *driver)
{
    char buffer[4] = "";

    if (driver->read(buffer, sizeof buffer) > 0 && buffer[0] == 'q')
        driver->close();
    return buffer[0];
}

char *shout(const char *text)
{
    char *copy = strdup(text);

    if (!copy)
        return NULL;
    for (char *p = copy; *p; p++)
        if (*p == 'a')
            *p = 'A';
    return copy;
}

const char *level_name(int level)
{
    if (level > 2)
        fprintf(stderr, "odd level %d\n", level);
    return level == 0 ? "quiet" : "loud";
}
