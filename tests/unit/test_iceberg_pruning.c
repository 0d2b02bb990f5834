/* The bounds on what one spec or one file may cost a plan. */
#include "iceberg/filter.h"
#include "unit.h"

START_TEST(a_filters_joins_use_up_the_room_for_projections)
{
    static const struct filter never = {OP_FALSE};
    static const struct filter either = {OP_OR, &never, &never};
    static const struct partitioning unpartitioned = {0};
    ARENA_AUTO *arena = arena_new();
    size_t room = 100;

    ck_assert(
        !filter_allows_partition(filter_project(arena, &either, &unpartitioned, &room).some_match, NULL));
    for (int spec = 0; spec < 100; spec++)
        filter_project(arena, &either, &unpartitioned, &room);
    ck_assert_int_eq(filter_project(arena, &either, &unpartitioned, &room).some_match->op, OP_TRUE);
}
END_TEST

START_TEST(only_a_files_first_ten_thousand_metrics_are_searched)
{
    BUFFER_AUTO zeros = {0};
    struct content_file file = {0};

    for (int64_t id = 1; id <= 10001; id++) {
        avro_add_long(&zeros, id);
        avro_add_long(&zeros, 0);
    }
    file_set_bytes(&file, FILE_NULL_COUNTS, buffer_bytes(&zeros));
    file_set_bytes(&file, FILE_LOWER_BOUNDS, buffer_bytes(&zeros));
    ck_assert_int_eq(file_count(&file, FILE_NULL_COUNTS, 10000), 0);
    ck_assert_int_eq(file_count(&file, FILE_NULL_COUNTS, 10001), -1);
    ck_assert_ptr_nonnull(file_bound(&file, FILE_LOWER_BOUNDS, 10000).data);
    ck_assert_ptr_null(file_bound(&file, FILE_LOWER_BOUNDS, 10001).data);
}
END_TEST

UNIT_MAIN("iceberg pruning", a_filters_joins_use_up_the_room_for_projections,
          only_a_files_first_ten_thousand_metrics_are_searched)
