/* Each tests/unit/test_*.c is one program, which ends with UNIT_MAIN. */
#pragma once

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/attributes.h"
#include "base/error.h"

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)

/* For tests/fuzz/seeds.py: keeps a test's input, whose parts end with NULL, among those of its kind. */
static inline void keep_seed(const char *kind, const char *const *parts)
{
    const char *directory = getenv("SERAC_TEST_SEEDS");
    char path[4096];

    if (!directory)
        return;
    snprintf(path, sizeof path, "%s/%s", directory, kind);

    FILE *out = fopen(path, "a");
    ck_assert(out);
    for (; *parts; parts++)
        fprintf(out, "%s%c", *parts, parts[1] ? '\x1E' : '\0');
    ck_assert(fclose(out) == 0);
}

#define KEEP_SEED(kind, ...) keep_seed(kind, (const char *const[]){__VA_ARGS__, NULL})

static inline int unit_run(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);

    /* Only a guard against hangs: no test is timed. */
    tcase_set_timeout(cases, 300);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(cases, tests[i]);
    suite_add_tcase(suite, cases);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#define UNIT_MAIN(name, ...)                                                                                 \
    int main(void)                                                                                           \
    {                                                                                                        \
        const TTest *tests[] = {__VA_ARGS__};                                                                \
        return unit_run(name, tests, COUNT_OF(tests));                                                       \
    }
