/* The entry points that libFuzzer calls. */
#include "fuzz.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "stand_ins.h"

#define MAX_TARGETS 64
#define HANG_CPU_SECONDS 20

const char *__asan_default_options(void);
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct {
    const char *name;
    fuzz_target *run;
} targets[MAX_TARGETS];
static size_t target_count;
static fuzz_target *chosen;
static size_t accepted;

/* An input frees little, so this much still holds all of it. */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=16:malloc_context_size=6";
}

void fuzz_register(const char *name, fuzz_target *target)
{
    REQUIRE(target_count < MAX_TARGETS, "too many targets");
    targets[target_count].name = name;
    targets[target_count++].run = target;
}

void fuzz_report(const char *file, int line, const char *format, ...)
{
    va_list arguments;

    dprintf(STDERR_FILENO, "%s:%d: BROKEN PROPERTY: ", file, line);
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "\n");
    abort();
}

bool fuzz_outcome(bool succeeded, const struct error *err)
{
    REQUIRE(succeeded == !err->kind, "%s: '%s'", succeeded ? "success with an error" : "failure without one",
            err->message);
    REQUIRE(succeeded || (*err->message && text_is_utf8(err->message)), "a message is empty or not UTF-8");
    return succeeded;
}

bool fuzz_parsed(bool succeeded, const struct error *err)
{
    REQUIRE(fuzz_outcome(succeeded, err) || error_status(err->kind) == 400, "not a 400: %s", err->message);
    return succeeded;
}

json_t *fuzz_json(struct arena *arena, struct bytes text)
{
    return arena_json(arena, json_loadb(text.data, text.length, JSON_DECODE_ANY, NULL));
}

bool fuzz_has_one_secret(const char *text)
{
    const char *first = strcasestr(text, SECRET_MARK);

    return first && !strcasestr(first + 1, SECRET_MARK);
}

static void clear_environment(void *unused UNUSED)
{
    static char *none[1];

    environ = none;
}

void fuzz_set_environment(struct arena *arena, struct strings variables)
{
    strings_add(arena, &variables, NULL);
    environ = (char **)variables.items;
    arena_defer(arena, clear_environment, NULL);
}

struct bytes input_part(struct input input, size_t index)
{
    return index < input.count ? input.parts[index] : bytes_of("");
}

struct input input_from(struct input input, size_t first)
{
    return first < input.count ? (struct input){input.whole, input.parts + first, input.count - first}
                               : (struct input){input.whole};
}

static struct input split(struct arena *arena, struct bytes whole)
{
    struct buffer *parts = buffer_in(arena);
    const char *end = whole.data + whole.length;

    for (const char *start = whole.data, *stop; start <= end; start = stop + 1) {
        stop = memchr(start, PART_SEPARATOR, (size_t)(end - start)) ?: end;

        struct bytes part = {arena_strndup(arena, start, (size_t)(stop - start)), (size_t)(stop - start)};
        buffer_append(parts, &part, sizeof part);
    }
    return (struct input){whole, (struct bytes *)parts->data, parts->length / sizeof(struct bytes)};
}

/* libFuzzer keeps the input of an abort. */
static void stop_for(int number)
{
    static const char hang[] = "BROKEN PROPERTY: one input used too much CPU time\n";
    static const char network[] = "BROKEN PROPERTY: a socket was asked for\n";

    (void)!write(STDERR_FILENO, number == SIGSYS ? network : hang,
                 (number == SIGSYS ? sizeof network : sizeof hang) - 1);
    abort();
}

/* The stand-ins leave no way to the network. Should a new one appear, the kernel stops it. */
static void forbid_sockets(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    signal(SIGSYS, stop_for);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}) == 0,
            "cannot forbid sockets: %m");
}

static void print_accepted(void)
{
    fprintf(stderr, "stat::accepted: %zu\n", accepted);
}

int LLVMFuzzerInitialize(int *count UNUSED, char ***arguments UNUSED)
{
    for (size_t i = 0; i < target_count; i++)
        if (text_equal(targets[i].name, getenv("SERAC_FUZZ")))
            chosen = targets[i].run;
    REQUIRE(chosen, "set SERAC_FUZZ to the NAME of a tests/fuzz/fuzz_NAME.c");

    forbid_sockets();
    clear_environment(NULL);
    json_object_seed(1);
    signal(SIGPROF, stop_for);
    atexit(print_accepted);
    return 0;
}

/* libFuzzer's own -timeout goes by the wall clock, so a busy machine or a pause would pass for a hang. */
static void limit_cpu_time(time_t seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();

    stand_ins_reset();
    limit_cpu_time(HANG_CPU_SECONDS);
    accepted += chosen(arena, split(arena, (struct bytes){(const char *)data, size}));
    arena_free(arena);
    limit_cpu_time(0);
    return 0;
}
