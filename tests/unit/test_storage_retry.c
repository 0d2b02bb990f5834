#include "checks.h"
#include "storage/retry.h"

static int attempts;

static enum outcome play(void *outcomes, struct deadline deadline UNUSED, struct error *err)
{
    enum outcome outcome = ((const enum outcome *)outcomes)[attempts++];

    if (outcome != SUCCEEDED) {
        error_set(err, outcome == MAY_PASS ? ERR_OVERLOADED : ERR_NOT_FOUND, "attempt %d", attempts);
        error_set_detail(err, "detail %d", attempts);
    }
    return outcome;
}

#define RETRY(deadline, ...) (attempts = 0, retry(play, (enum outcome[]){__VA_ARGS__}, deadline, ERR))

START_TEST(a_success_leaves_no_trace_of_earlier_faults)
{
    assert_ok(RETRY(PATIENT, MAY_PASS, MAY_PASS, SUCCEEDED));
    ck_assert(attempts == 3 && last_error.kind == ERR_NONE && !*last_error.detail);
}

START_TEST(the_last_attempt_gives_the_error)
{
    assert_fails(RETRY(PATIENT, MAY_PASS, FAILED, SUCCEEDED), ERR_NOT_FOUND, "attempt 2");
    ck_assert(!RETRY(PATIENT, MAY_PASS, MAY_PASS, MAY_PASS, MAY_PASS, SUCCEEDED));
    ck_assert_str_eq(last_error.detail, "detail 4");
    assert_fails(false, ERR_OVERLOADED, "attempt 4");
}

START_TEST(nothing_is_repeated_after_the_deadline)
{
    assert_fails(RETRY(deadline_in_ms(0), MAY_PASS, SUCCEEDED), ERR_OVERLOADED, "attempt 1");
}

START_TEST(silence_gets_advice_and_only_a_network_fault_may_pass)
{
    error_set(ERR, ERR_UNAVAILABLE, "cut");
    ck_assert_int_eq(retry_after_silence("check it", ERR), MAY_PASS);
    assert_fails(false, ERR_UNAVAILABLE, "cut; check it");
    error_set(ERR, ERR_OVERLOADED, "late");
    ck_assert_int_eq(retry_after_silence("check it", ERR), FAILED);
    assert_fails(false, ERR_OVERLOADED, "late; check it");
}

UNIT_MAIN("retry", a_success_leaves_no_trace_of_earlier_faults, the_last_attempt_gives_the_error,
          nothing_is_repeated_after_the_deadline, silence_gets_advice_and_only_a_network_fault_may_pass)
