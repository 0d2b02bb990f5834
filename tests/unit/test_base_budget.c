#include "base/budget.h"
#include "base/cache.h"
#include "checks.h"

#define MB ((size_t)1 << 20)

static struct budget *budget;

static void free_budget(void *unused UNUSED)
{
    budget_free(budget);
}

static void start(void)
{
    budget = budget_new(64 * MB);
    arena_defer(test_arena(), free_budget, NULL);
}

static bool fits(size_t bytes)
{
    ARENA_AUTO *arena = arena_new();

    return allowance_spend_now(allowance_new(budget, arena), bytes, &(struct error){0});
}

START_TEST(allowances_share_the_limit_and_small_ones_always_pass)
{
    start();
    {
        ARENA_AUTO *arena = arena_new();

        assert_ok(allowance_spend(allowance_new(budget, arena), 40 * MB, ERR));
        ck_assert(fits(24 * MB) && !fits(25 * MB));
        assert_ok(allowance_spend(allowance_new(budget, arena), 24 * MB, ERR));
        ck_assert(fits(60000));
        assert_fails(allowance_spend(allowance_new(budget, arena), MB, ERR), ERR_OVERLOADED, "Too many");
    }
    ck_assert(fits(85 * MB));
    assert_fails(allowance_spend(allowance_new(budget, test_arena()), 86 * MB, ERR), ERR_TOO_LARGE, "85 MB");
}

START_TEST(jobs_leave_most_of_the_memory_to_requests)
{
    start();

    struct budget *part = budget_part(budget, 24 * MB);
    struct arena *jobs = arena_new();

    assert_ok(allowance_spend(allowance_new(part, jobs), 20 * MB, ERR));
    assert_fails(allowance_spend_now(allowance_new(part, jobs), 5 * MB, ERR), ERR_OVERLOADED, "Too many");
    assert_fails(allowance_spend(allowance_new(part, jobs), 33 * MB, ERR), ERR_TOO_LARGE, "one job");
    ck_assert(fits(44 * MB) && !fits(45 * MB));
    arena_free(jobs);
    ck_assert(fits(64 * MB));
    budget_free(part);
}

START_TEST(a_buffer_overflows_when_its_payer_cannot_pay)
{
    start();

    struct buffer *buffer = buffer_in(test_arena());
    buffer->payer = allowance_new(budget, test_arena());
    ck_assert(buffer_reserve(buffer, MB) && !buffer_reserve(buffer, 100 * MB) && buffer->overflowed);
    assert_fails(allowance_explain(buffer->payer, ERR), ERR_TOO_LARGE, "memory_mb");
}

static void keep(void *value UNUSED)
{
}

START_TEST(what_has_left_the_cache_counts_until_it_is_let_go)
{
    struct cache *cache = cache_new(50 * MB);
    struct arena *reader = arena_new();

    start();
    cache_overflow_into(cache, budget);
    cache_put(cache, reader, "a", (struct cache_item){"a", keep, 40 * MB});
    ck_assert(fits(64 * MB));
    cache_evict(cache, "a");
    ck_assert(fits(24 * MB) && !fits(25 * MB));
    cache_put(cache, reader, "huge", (struct cache_item){"huge", keep, 60 * MB});
    ck_assert(!fits(MB));
    arena_free(reader);
    ck_assert(fits(64 * MB));
    cache_free(cache);
}

UNIT_MAIN("budget", allowances_share_the_limit_and_small_ones_always_pass,
          jobs_leave_most_of_the_memory_to_requests, a_buffer_overflows_when_its_payer_cannot_pay,
          what_has_left_the_cache_counts_until_it_is_let_go)
