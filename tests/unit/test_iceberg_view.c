/* Views: their versions, dialects and history. */
#include "iceberg.h"

#define MAKE_CURRENT "{'action':'set-current-view-version','view-version-id':-1}"

static const char *query(const char *dialect, int number)
{
    return text("{'type':'sql','dialect':'%s','sql':'select %d'}", dialect, number);
}

static const char *version(int schema_id, const char *queries)
{
    return text("{'version-id':1,'schema-id':%d,'timestamp-ms':5,'summary':{},'default-namespace':['n'],"
                "'default-catalog':null,'representations':[%s]}",
                schema_id, queries);
}

static const char *request(const char *queries)
{
    return text("{'schema':{'type':'struct','schema-id':3,'fields':[{'id':8,'name':'v','required':false,"
                "'type':'variant'}]},'view-version':%s}",
                version(3, queries));
}

static struct metadata *new_view(void)
{
    return created(METADATA_VIEW, request(query("spark", 1)));
}

static const char *add_version(int schema_id, const char *queries)
{
    return text("{'action':'add-view-version','view-version':%s}", version(schema_id, queries));
}

static const char *replace(const char *queries)
{
    return text("%s," MAKE_CURRENT, add_version(0, queries));
}

static const char *keep_versions(int count)
{
    return text("{'action':'set-properties','updates':{'version.history.num-entries':'%d'}}", count);
}

START_TEST(create_gives_version_1_of_schema_0)
{
    struct metadata *view = new_view();

    assert_at(view, "format-version", "1");
    assert_at(view, "current-version-id", "1");
    assert_at(view, "versions/0/schema-id", "0");
    assert_at(view, "schemas/0/schema-id", "0");
    assert_at(view, "schemas/0/fields/0/id", "8");
    assert_at(view, "version-log", "[{'version-id':1,'timestamp-ms':5}]");
    assert_at(view, "properties", "{}");
    assert_at(view, "snapshots", "null");
}
END_TEST

START_TEST(a_replacement_gets_the_next_id_unless_it_is_an_earlier_version)
{
    struct metadata *view =
        committed(new_view(), text("{'action':'add-schema','schema':" SCHEMA "},%s," MAKE_CURRENT,
                                   add_version(-1, query("spark", 2))));

    assert_at(view, "versions/*/version-id", "[1,2]");
    assert_at(view, "versions/*/schema-id", "[0,1]");
    assert_at(view, "current-version-id", "2");

    view = committed(view, replace(query("spark", 1)));
    assert_at(view, "versions/*/version-id", "[1,2]");
    assert_at(view, "version-log/*/version-id", "[1,2,1]");
    assert_at(view, "version-log/*/timestamp-ms", "[5,5,1700000000000]");
    ck_assert_int_eq(metadata_written_ms(view), START_MS);
    ck_assert_ptr_eq(committed(view, replace(query("spark", 1))), view);
}
END_TEST

START_TEST(a_version_that_becomes_current_again_in_one_commit_is_logged)
{
    assert_at(committed(new_view(), text("%s,%s", replace(query("spark", 2)), replace(query("spark", 1)))),
              "version-log/*/version-id", "[1,1]");
}
END_TEST

START_TEST(a_repeated_dialect_is_an_illegal_argument_in_javas_words)
{
    const char *twice = text("%s,%s", query("trino", 1), query("TRINO", 2));
    struct error errors[2] = {0};

    ck_assert(!metadata_create(METADATA_VIEW, json_of(request(twice)), "s3://b/v", now_ms, &errors[0]));
    ck_assert(!try_commit(new_view(), "", replace(twice), &errors[1]));
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        ck_assert_int_eq(errors[i].kind, ERR_ILLEGAL_ARGUMENT);
        ck_assert_str_eq(errors[i].message,
                         "Invalid view version: Cannot add multiple queries for dialect trino");
    }
}
END_TEST

START_TEST(a_dialect_is_dropped_only_if_a_property_allows_it)
{
    struct metadata *view =
        committed(new_view(), replace(text("%s,%s", query("SPARK", 1), query("trino", 1))));

    assert_says(commit_refusal(view, replace(query("spark", 2))), "has no query for trino");
    assert_at(committed(view, text("%s,{'action':'set-properties','updates':"
                                   "{'replace.drop-dialect.allowed':'True'}}",
                                   replace(query("spark", 2)))),
              "current-version-id", "3");
}
END_TEST

START_TEST(old_versions_expire_but_never_the_current_one)
{
    struct metadata *view = new_view();

    for (int number = 2; number <= 12; number++)
        view = committed(view, replace(query("spark", number)));
    assert_at(view, "versions/*/version-id", "[3,4,5,6,7,8,9,10,11,12]");
    assert_at(view, "version-log/*/version-id", "[3,4,5,6,7,8,9,10,11,12]");

    view = committed(view,
                     text("{'action':'set-current-view-version','view-version-id':4},%s", keep_versions(2)));
    assert_at(view, "versions/*/version-id", "[4,12]");
    assert_at(view, "version-log/*/version-id", "[12,4]");

    view = committed(view,
                     text("%s,%s", add_version(0, query("spark", 13)), add_version(0, query("spark", 14))));
    assert_at(view, "versions/*/version-id", "[4,13,14]");
    assert_at(view, "version-log/*/version-id", "[4]");
}
END_TEST

START_TEST(bad_updates_are_refused)
{
    const struct bad_case cases[] = {
        {add_version(4, query("spark", 2)), "Unknown schema: 4"},
        {add_version(-1, query("spark", 2)), "Cannot use the last added schema"},
        {add_version(0, ""), "holds no query"},
        {add_version(0, "{'type':'plan'}"), "has type 'plan', not sql"},
        {add_version(0, "{'type':'sql','sql':'select 1'}"), "Field 'dialect' is missing"},
        {MAKE_CURRENT, "Cannot use the last added view version"},
        {"{'action':'set-current-view-version','view-version-id':9}", "Unknown view version: 9"},
        {keep_versions(0), "must be an integer from 1"},
        {"{'action':'upgrade-format-version','format-version':2}", "a view has version 1"},
        {append_at(1, now_ms), "does not apply to a view"},
    };
    struct metadata *view = new_view();

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(commit_refusal(view, cases[i].input), cases[i].reason);
}
END_TEST

START_TEST(a_commit_can_require_the_uuid)
{
    struct metadata *view = new_view();
    const char *own =
        text("{'type':'assert-view-uuid','uuid':'%s'}", field_text(json_written(view), "view-uuid"));

    assert_at(committed_if(view, own, "{'action':'set-location','location':'s3://b/w'}"), "location",
              "'s3://b/w'");
    assert_says(commit_failure(view, "{'type':'assert-view-uuid','uuid':'other'}", "", 409),
                "Requirement failed: view UUID does not match");
    assert_says(commit_failure(view, "{'type':'assert-create'}", "", 400), "does not apply to a view");
}
END_TEST

START_TEST(a_view_is_not_taken_for_a_table)
{
    assert_says(parse_refusal(METADATA_TABLE, written(new_view())), "metadata of a view");
    assert_says(parse_refusal(METADATA_VIEW, written(new_table(1))), "metadata of a table");
}
END_TEST

UNIT_MAIN("iceberg view", create_gives_version_1_of_schema_0,
          a_replacement_gets_the_next_id_unless_it_is_an_earlier_version,
          a_version_that_becomes_current_again_in_one_commit_is_logged,
          a_repeated_dialect_is_an_illegal_argument_in_javas_words,
          a_dialect_is_dropped_only_if_a_property_allows_it, old_versions_expire_but_never_the_current_one,
          bad_updates_are_refused, a_commit_can_require_the_uuid, a_view_is_not_taken_for_a_table)
