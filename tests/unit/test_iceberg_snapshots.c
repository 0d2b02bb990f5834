/* Commits that change snapshots, refs and statistics, and what they do to the logs. */
#include "iceberg.h"

#define MINUTE 60000LL
#define DAY (1440 * MINUTE)

static const char *remove_snapshots(const char *ids)
{
    return text("{'action':'remove-snapshots','snapshot-ids':[%s]}", ids);
}

/* Snapshots 1 to `count` on the main branch, a second apart. */
static struct metadata *table_with_snapshots(int count)
{
    struct metadata *table = new_table(2);

    for (int id = 1; id <= count; id++)
        table = committed(table, append_at(id, now_ms += 1000));
    return table;
}

static const char *last_log_time(const struct metadata *table)
{
    json_t *times = json_at(json_written(table), "snapshot-log/*/timestamp-ms");

    return json_text(scratch(), json_array_get(times, json_array_size(times) - 1));
}

START_TEST(an_append_moves_the_main_branch)
{
    struct metadata *table = new_table(2);

    assert_at(table, "current-snapshot-id", "-1");
    now_ms += 500;
    table = committed(table, append_at(1, START_MS + 200));
    assert_at(table, "current-snapshot-id", "1");
    assert_at(table, "last-sequence-number", "1");
    assert_at(table, "last-updated-ms", "1700000000500");
    assert_at(table, "refs", "{'main':{'snapshot-id':1,'type':'branch'}}");
    assert_at(table, "snapshot-log", "[{'snapshot-id':1,'timestamp-ms':1700000000200}]");
    assert_at(table, "metadata-log", "[{'metadata-file':'file-1','timestamp-ms':1700000000000}]");
    ck_assert_ptr_eq(committed(table, set_branch("main", 1)), table);
    assert_at(committed(table, "{'action':'remove-snapshot-ref','ref-name':'main'}"), "current-snapshot-id",
              "-1");
}
END_TEST

START_TEST(a_stale_sequence_number_is_a_lost_race)
{
    struct metadata *table = committed(new_table(2), append_at(5, now_ms));
    const char *start = "{'action':'add-snapshot','snapshot':{'snapshot-id':9,'timestamp-ms':1,"
                        "'manifest-list':'m','sequence-number':";

    assert_says(commit_failure(table, "", text("%s5,'parent-snapshot-id':5}}", start), 409),
                "sequence number 5 older than last sequence number 5");
    assert_says(commit_failure(table, "", text("%s4}}", start), 409), "sequence number 4");

    /* The second of two concurrent replacements. */
    table = committed(table, text("%s5,'parent-snapshot-id':-1}}", start));
    assert_at(table, "snapshots/*/sequence-number", "[5,5]");
    assert_at(table, "snapshots/1/parent-snapshot-id", "null");

    assert_says(commit_refusal(new_table(1), text("%s1}}", start)), "must be 0 in a v1 table");
    assert_at(committed(new_table(1), text("%s0}}", start)), "last-sequence-number", "null");
}
END_TEST

START_TEST(version_3_hands_out_row_ids)
{
    struct metadata *table =
        committed(table_with_snapshots(1), "{'action':'upgrade-format-version','format-version':3}");

    assert_at(table, "next-row-id", "0");
    assert_at(new_table(3), "current-snapshot-id", "null");
    assert_says(commit_refusal(table, add_snapshot_at(2, now_ms, "")), "Field 'first-row-id' is missing");
    assert_says(commit_refusal(table, add_snapshot_at(2, now_ms, ",'first-row-id':0")),
                "Field 'added-rows' is missing");

    table = committed(table, add_snapshot_at(2, now_ms, ",'first-row-id':0,'added-rows':30"));
    assert_at(table, "next-row-id", "30");
    assert_says(
        commit_failure(table, "", add_snapshot_at(3, now_ms, ",'first-row-id':29,'added-rows':1"), 409),
        "behind the table's next-row-id 30");
    assert_at(committed(table, add_snapshot_at(3, now_ms, ",'first-row-id':100,'added-rows':5")),
              "next-row-id", "105");
    assert_says(commit_refusal(
                    table, add_snapshot_at(3, now_ms, ",'first-row-id':30,'added-rows':9223372036854775807")),
                "beyond 64 bits");
    assert_at(committed(table, remove_snapshots("2")), "next-row-id", "30");
}
END_TEST

START_TEST(bad_snapshots_are_refused)
{
    static const struct bad_case cases[] = {
        {",'snapshot-id':1", "Snapshot already exists for id: 1"},
        {",'snapshot-id':-1", "means no snapshot"},
        {",'timestamp-ms':-1", "Field 'timestamp-ms' must not be negative"},
        {",'manifest-list':null", "Field 'manifest-list' is missing"},
        {",'manifest-list':''", "must not be empty"},
        {",'summary':{'operation':'merge'}", "must be one of append, replace, overwrite, delete"},
        {",'summary':{'added-records':1}", "the value of 'added-records'"},
        {",'schema-id':4294967296", "Field 'schema-id' must be a 32-bit integer"},
    };
    struct metadata *table = table_with_snapshots(1);

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(commit_refusal(table, add_snapshot_at(2, now_ms, cases[i].input)), cases[i].reason);
    assert_at(committed(table, add_snapshot_at(2, now_ms, ",'summary':null")), "snapshots/1/summary",
              "{'operation':'overwrite'}");
}
END_TEST

START_TEST(branches_and_tags_keep_their_retention)
{
    static const struct bad_case cases[] = {
        {"'ref-name':'main','type':'tag'", "it must be a branch"},
        {"'ref-name':'','type':'tag'", "must not be empty"},
        {"'ref-name':'r','type':'twig'", "must be one of branch, tag"},
        {"'ref-name':'r','type':'tag','snapshot-id':8", "Cannot set r to unknown snapshot: 8"},
        {"'ref-name':'r','type':'tag','min-snapshots-to-keep':1", "is for branches"},
        {"'ref-name':'r','type':'tag','max-snapshot-age-ms':1", "is for branches"},
        {"'ref-name':'r','type':'branch','max-ref-age-ms':0", "must be greater than 0"},
    };
    struct metadata *table = committed(
        table_with_snapshots(3),
        "{'action':'set-snapshot-ref','ref-name':'t','type':'TAG','snapshot-id':1,'max-ref-age-ms':5,"
        "  'min-snapshots-to-keep':null},"
        "{'action':'set-snapshot-ref','ref-name':'b','type':'branch','snapshot-id':1,"
        "  'min-snapshots-to-keep':2,'max-snapshot-age-ms':3}");

    assert_at(table, "refs/t", "{'snapshot-id':1,'type':'tag','max-ref-age-ms':5}");
    assert_at(table, "refs/b",
              "{'snapshot-id':1,'type':'branch','min-snapshots-to-keep':2,'max-snapshot-age-ms':3}");
    assert_at(table, "snapshot-log/*/snapshot-id", "[1,2,3]");
    assert_at(parsed(METADATA_TABLE, written_as(table, SNAPSHOTS_REFS)), "snapshots/*/snapshot-id", "[1,3]");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(
            commit_refusal(table, text("{'action':'set-snapshot-ref','snapshot-id':1,%s}", cases[i].input)),
            cases[i].reason);
}
END_TEST

START_TEST(a_rollback_is_logged_at_the_time_of_the_commit)
{
    struct metadata *table = table_with_snapshots(2);

    now_ms += DAY;
    table = committed(table, set_branch("main", 1));
    assert_at(table, "snapshot-log/*/snapshot-id", "[1,2,1]");
    ck_assert_str_eq(last_log_time(table), text("%lld", (long long)now_ms));
}
END_TEST

START_TEST(a_transaction_logs_only_its_last_snapshot)
{
    struct metadata *table =
        committed(table_with_snapshots(1), text("%s,%s", append_at(2, now_ms), append_at(3, now_ms)));

    assert_at(table, "snapshots/*/snapshot-id", "[1,2,3]");
    assert_at(table, "snapshot-log/*/snapshot-id", "[1,3]");
}
END_TEST

START_TEST(a_snapshot_that_a_commit_adds_and_removes_cuts_the_log)
{
    const char *remove = "{'action':'remove-snapshots','snapshot-ids':[2]}";

    assert_at(committed(table_with_snapshots(1),
                        text("%s,%s,%s", append_at(2, now_ms), append_at(3, now_ms), remove)),
              "snapshot-log/*/snapshot-id", "[3]");
}
END_TEST

START_TEST(a_skewed_writer_is_logged_at_the_catalogs_time)
{
    static const struct {
        long long skew, logged;
    } cases[] = {{MINUTE, MINUTE}, {MINUTE + 1, 0}, {365 * DAY, 0}, {-MINUTE, -MINUTE}, {-MINUTE - 1, 0}};
    struct metadata *base = table_with_snapshots(1);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct metadata *table = committed(base, append_at(2, now_ms + cases[i].skew));

        ck_assert_str_eq(last_log_time(table), text("%lld", now_ms + cases[i].logged));
        assert_at(table, "snapshots/1/timestamp-ms", text("%lld", now_ms + cases[i].skew));
    }
}
END_TEST

/* Each version is read back, which checks its logs as Java does. */
START_TEST(no_mix_of_skewed_clocks_makes_a_file_unreadable)
{
    static const long long skews[] = {-DAY, -MINUTE, 0, MINUTE, DAY};
    const int count = COUNT_OF(skews);
    struct metadata *base = table_with_snapshots(1);

    for (int mix = 0; mix < count * count * count * count; mix++) {
        long long first_replica = START_MS + skews[mix % count];
        long long second_replica = START_MS + skews[mix / count % count];

        now_ms = first_replica;
        struct metadata *table = committed(base, append_at(2, START_MS + skews[mix / count / count % count]));
        now_ms = second_replica;
        table = committed(table, append_at(3, START_MS + skews[mix / count / count / count]));
        table = committed(table, set_branch("main", 1));
        ck_assert_int_ge(json_integer_value(json_at(json_written(table), "last-updated-ms")), first_replica);
    }
}
END_TEST

static const char *set_both_statistics(int id, const char *path)
{
    return text("{'action':'set-statistics','statistics':{'snapshot-id':%d,'statistics-path':'%s',"
                "  'file-size-in-bytes':9,'file-footer-size-in-bytes':4,'blob-metadata':[{'type':'ndv',"
                "  'snapshot-id':1,'sequence-number':1,'fields':[1],'properties':null}]}},"
                "{'action':'set-partition-statistics','partition-statistics':{'snapshot-id':%d,"
                "  'statistics-path':'%s','file-size-in-bytes':9}}",
                id, path, id, path);
}

START_TEST(a_snapshot_has_one_statistics_file_of_each_kind)
{
    struct metadata *table = committed(
        table_with_snapshots(2), text("%s,%s", set_both_statistics(1, "a"), set_both_statistics(2, "b")));

    table = committed(table, set_both_statistics(1, "c"));
    assert_at(table, "statistics/*/statistics-path", "['c','b']");
    assert_at(table, "partition-statistics/*/statistics-path", "['c','b']");
    assert_at(table, "statistics/0/blob-metadata/0/properties", "null");

    table = committed(table, "{'action':'remove-statistics','snapshot-id':1},"
                             "{'action':'remove-partition-statistics','snapshot-id':2}");
    assert_at(table, "statistics/*/snapshot-id", "[2]");
    assert_at(table, "partition-statistics/*/snapshot-id", "[1]");
}
END_TEST

START_TEST(a_removed_snapshot_takes_its_refs_statistics_and_earlier_history)
{
    struct metadata *table =
        committed(table_with_snapshots(4), text("%s,%s", set_branch("b", 2), set_both_statistics(2, "a")));

    ck_assert_ptr_eq(committed(table, remove_snapshots("77")), table);
    table = committed(table, remove_snapshots("2,77"));
    assert_at(table, "snapshots/*/snapshot-id", "[1,3,4]");
    assert_at(table, "snapshot-log/*/snapshot-id", "[3,4]");
    assert_at(table, "refs/b", "null");
    assert_at(table, "statistics", "[]");
    assert_at(table, "partition-statistics", "[]");

    table = committed(table, remove_snapshots("4"));
    assert_at(table, "current-snapshot-id", "-1");
    assert_at(table, "snapshot-log", "[]");
    assert_at(table, "last-sequence-number", "4");
}
END_TEST

START_TEST(the_metadata_log_keeps_as_many_files_as_its_property_says)
{
    const char *limit = "{'action':'set-properties','updates':{'write.metadata.previous-versions-max':";
    struct metadata *table = table_with_snapshots(102);

    ck_assert_uint_eq(metadata_log_length(table), 100);
    ck_assert_str_eq(metadata_log_file(table, 0), "file-3");
    assert_at(committed(table, text("%s'2'}}", limit)), "metadata-log/*/metadata-file",
              "['file-102','file-103']");
    assert_at(committed(table, text("%s'0'}}", limit)), "metadata-log/*/metadata-file", "['file-104']");
}
END_TEST

static bool repeats(const struct metadata *table, const char *updates)
{
    struct error err = {0};
    struct commit commit;

    ck_assert(commit_parse(METADATA_TABLE, json_of(text("{'updates':[%s]}", updates)), &commit, &err));
    return commit_repeats_snapshot(&commit, table);
}

START_TEST(a_repeated_snapshot_is_known)
{
    struct metadata *table = table_with_snapshots(3);

    ck_assert(repeats(table, append_at(2, 0)));
    ck_assert(repeats(table, text("%s,%s", append_at(1, 0), append_at(3, 0))));
    ck_assert(repeats(table, text("%s,%s", append_at(3, 0), append_at(4, 0))));
    ck_assert(!repeats(table, append_at(4, 0)));
    ck_assert(!repeats(table, add_snapshot_at(2, 0, ",'manifest-list':'another'")));
    ck_assert(!repeats(table, set_branch("main", 3)));
    ck_assert(!repeats(NULL, append_at(1, 0)));
}
END_TEST

UNIT_MAIN("iceberg snapshots", an_append_moves_the_main_branch, a_stale_sequence_number_is_a_lost_race,
          version_3_hands_out_row_ids, bad_snapshots_are_refused, branches_and_tags_keep_their_retention,
          a_rollback_is_logged_at_the_time_of_the_commit, a_transaction_logs_only_its_last_snapshot,
          a_snapshot_that_a_commit_adds_and_removes_cuts_the_log,
          a_skewed_writer_is_logged_at_the_catalogs_time, no_mix_of_skewed_clocks_makes_a_file_unreadable,
          a_snapshot_has_one_statistics_file_of_each_kind,
          a_removed_snapshot_takes_its_refs_statistics_and_earlier_history,
          the_metadata_log_keeps_as_many_files_as_its_property_says, a_repeated_snapshot_is_known)
