/* Preloaded into Serac, so that host.py can step its clock and fail its calls on files. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NEXT(function)                                                                                       \
    ({                                                                                                       \
        static __typeof__(&(function)) next;                                                                 \
        next ? next : (next = (__typeof__(next))dlsym(RTLD_NEXT, #function));                                \
    })

/* Shared with host.py, which has the same fields. */
static struct controls {
    _Atomic int64_t skew_seconds;
    _Atomic int64_t calls;
    _Atomic int64_t first_failing;
    _Atomic int64_t last_failing;
    _Atomic int64_t cause;
} * controls;

__attribute__((constructor)) static void attach(void)
{
    const char *path = getenv("HOST_CONTROLS");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *shared = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    if (shared == MAP_FAILED)
        abort();
    close(file);
    controls = shared;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = NEXT(clock_gettime)(clock_id, tp);

    if (controls && clock_id == CLOCK_REALTIME)
        tp->tv_sec += controls->skew_seconds;
    return result;
}

/* The log and the sockets go on working. */
static bool fails(int fd)
{
    struct stat status;

    if (!controls || !controls->cause || fd <= STDERR_FILENO || fstat(fd, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return false;

    int64_t number = ++controls->calls;
    int cause = (int)controls->cause;
    if (!cause || number < controls->first_failing || number > controls->last_failing)
        return false;
    errno = cause;
    return true;
}

int openat(int fd, const char *file, int oflag, ...)
{
    va_list rest;

    va_start(rest, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails(fd) ? -1 : NEXT(openat)(fd, file, oflag, mode);
}

int mkdirat(int fd, const char *path, mode_t mode)
{
    return fails(fd) ? -1 : NEXT(mkdirat)(fd, path, mode);
}

int unlinkat(int fd, const char *name, int flag)
{
    return fails(fd) ? -1 : NEXT(unlinkat)(fd, name, flag);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    return fails(fd) ? -1 : NEXT(read)(fd, buf, nbytes);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return fails(fd) ? -1 : NEXT(write)(fd, buf, n);
}

int fsync(int fd)
{
    return fails(fd) ? -1 : NEXT(fsync)(fd);
}
