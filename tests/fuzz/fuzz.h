/*
 * What a fuzz target needs. Each fuzz_NAME.c is one target, and all are linked into one program, in which
 * SERAC_FUZZ=NAME picks one. seeds.py explains the "seeds:" and "words:" lines of a target's first comment.
 */
#pragma once

#include <string.h>

#include "base/json.h"

/* An input is parts with this byte between them. Those that are JSON are also mutated as trees. */
#define PART_SEPARATOR '\x1E'

struct input {
    struct bytes whole;  /* not terminated, so that reading past its end shows */
    struct bytes *parts; /* at least one; each ends in a NUL beyond its length */
    size_t count;
};

/* "" beyond the last. */
struct bytes input_part(struct input input, size_t index);

/* The parts from `first` on, which may be none. */
struct input input_from(struct input input, size_t first);

/* Returns whether Serac accepted the input, so that a target that tests nothing shows. */
typedef bool fuzz_target(struct arena *arena, struct input input);

void fuzz_register(const char *name, fuzz_target *target);

#define FUZZ_TARGET(name)                                                                                    \
    static fuzz_target fuzz_##name;                                                                          \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        fuzz_register(#name, fuzz_##name);                                                                   \
    }                                                                                                        \
    static bool fuzz_##name(struct arena *arena, struct input input)

_Noreturn void fuzz_report(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);

/* A property. The message says what it means if it does not hold. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_report(__FILE__, __LINE__, __VA_ARGS__))

/* Requires that a call has an error exactly if it failed, and one fit to be shown. Returns `succeeded`. */
bool fuzz_outcome(bool succeeded, const struct error *err);

/* The same for a parser, whose only failure is a 400. */
bool fuzz_parsed(bool succeeded, const struct error *err);

/* jansson's own reading, to compare Serac's with; NULL if it is not JSON. */
json_t *fuzz_json(struct arena *arena, struct bytes text);

/* A secret in an input is text with this word, if the input has the word only once. */
#define SECRET_MARK "s3cr3t"
bool fuzz_has_one_secret(const char *text);

/* Gives the process this environment until the arena is freed. Otherwise it has none. */
void fuzz_set_environment(struct arena *arena, struct strings variables);
