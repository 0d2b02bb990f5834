/* Requirements, creation, and the updates of identity, properties and keys. */
#include "base/random.h"
#include "iceberg.h"

#define UUID "9c12d441-03fe-4693-9a96-a0705ddf69c1"
#define CREATE "{'type':'assert-create'}"
#define SET_LOCATION "{'action':'set-location','location':'s3://b/u'}"
#define ADD_SCHEMA                                                                                           \
    "{'action':'add-schema','schema':{'type':'struct','fields':["                                            \
    "{'id':7,'name':'c','required':true,'type':'int'}]}},{'action':'set-current-schema','schema-id':-1}"
#define ADD_SPEC "{'action':'add-spec','spec':{'fields':[]}},{'action':'set-default-spec','spec-id':-1}"
#define ADD_ORDER                                                                                            \
    "{'action':'add-sort-order','sort-order':{'order-id':0,'fields':[]}},"                                   \
    "{'action':'set-default-sort-order','sort-order-id':-1}"
#define BUILD_TABLE ADD_SCHEMA "," ADD_SPEC "," ADD_ORDER "," SET_LOCATION

static struct metadata *known_table(void)
{
    return committed_if(
        NULL, CREATE,
        text("{'action':'assign-uuid','uuid':'" UUID "'}," BUILD_TABLE ",%s", append_at(1, now_ms)));
}

START_TEST(create_gives_an_empty_table_of_version_2)
{
    struct metadata *table = created(METADATA_TABLE, "{'schema':" SCHEMA ",'properties':null}");

    ck_assert(uuid_from_text(field_text(json_written(table), "table-uuid"), NULL));
    ck_assert_str_eq(metadata_location(table), "s3://b/t");
    assert_at(table, "format-version", "2");
    assert_at(table, "partition-specs", "[{'spec-id':0,'fields':[]}]");
    assert_at(table, "last-partition-id", "999");
    assert_at(table, "sort-orders", "[{'order-id':0,'fields':[]}]");
    assert_at(table, "metadata-log", "[]");
    assert_at(new_table(3), "properties", "{'write.parquet.compression-codec':'zstd'}");
}
END_TEST

START_TEST(create_refuses_bad_properties)
{
    static const struct bad_case cases[] = {
        {"'format-version':'4'", "Unsupported format version 4"},
        {"'format-version':'two'", "must be 1, 2 or 3, not 'two'"},
        {"'format-version':2", "the value of 'format-version'"},
        {"'commit.retry.num-retries':'-1'", "must be an integer from 0"},
        {"'write.metadata.previous-versions-max':'many'", "must be an integer"},
        {"'write.metadata.metrics.max-inferred-column-defaults':'ten'", "must be an integer"},
        {"'write.metadata.compression-codec':'zstd'", "must be none or gzip"},
        {"'write.metadata.metrics.column.gone':'full'", "names a column that is not in the schema"},
        {"'encryption.key-id':'k'", "not supported until v3"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(
            create_refusal(METADATA_TABLE, text("{'schema':" SCHEMA ",'properties':{%s}}", cases[i].input)),
            cases[i].reason);
}
END_TEST

START_TEST(a_commit_can_build_a_table_from_nothing)
{
    struct metadata *table = known_table();

    assert_at(table, "table-uuid", "'" UUID "'");
    assert_at(table, "format-version", "2");
    assert_at(table, "schemas/0/fields/0/id", "7");
    assert_at(table, "current-snapshot-id", "1");
    assert_at(table, "metadata-log", "[]");
    assert_at(committed_if(NULL, CREATE, ADD_ORDER "," BUILD_TABLE), "sort-orders/*/order-id", "[0]");
    assert_at(
        committed_if(NULL, CREATE, BUILD_TABLE ",{'action':'upgrade-format-version','format-version':1}"),
        "format-version", "1");
}
END_TEST

START_TEST(a_table_from_nothing_must_be_whole)
{
    static const struct bad_case cases[] = {
        {"", "The updates add no schema"},
        {ADD_SPEC, "Cannot find the schema"},
        {ADD_SCHEMA "," ADD_ORDER "," SET_LOCATION, "The updates add no partition spec"},
        {ADD_SCHEMA "," ADD_SPEC "," SET_LOCATION, "The updates add no sort order"},
        {ADD_SCHEMA "," ADD_SPEC "," ADD_ORDER, "The updates set no location"},
        {BUILD_TABLE ",{'action':'upgrade-format-version','format-version':0}", "Unsupported format version"},
        {BUILD_TABLE ",{'action':'assign-uuid','uuid':'mine'}", "must be a UUID"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(commit_failure(NULL, CREATE, cases[i].input, 400), cases[i].reason);
    assert_says(commit_failure(NULL, CREATE, text("%s," BUILD_TABLE, add_snapshot_at(1, now_ms, "")), 400),
                "Cannot add a snapshot before a schema is added");
    assert_says(commit_refusal(NULL, BUILD_TABLE), "needs assert-create");
    assert_says(
        commit_failure(NULL, CREATE ",{'type':'assert-table-uuid','uuid':'" UUID "'}", BUILD_TABLE, 400),
        "Invalid create requirements");
}
END_TEST

START_TEST(requirements_that_hold_let_a_commit_pass)
{
    struct metadata *table =
        committed_if(known_table(),
                     "{'type':'assert-table-uuid','uuid':'9C12D441-03FE-4693-9A96-A0705DDF69C1'},"
                     "{'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':1},"
                     "{'type':'assert-ref-snapshot-id','ref':'b','snapshot-id':null},"
                     "{'type':'assert-ref-snapshot-id','ref':'b','snapshot-id':-1},"
                     "{'type':'assert-ref-snapshot-id','ref':'b'},"
                     "{'type':'assert-last-assigned-field-id','last-assigned-field-id':7},"
                     "{'type':'assert-current-schema-id','current-schema-id':0},"
                     "{'type':'assert-last-assigned-partition-id','last-assigned-partition-id':999},"
                     "{'type':'assert-default-spec-id','default-spec-id':0},"
                     "{'type':'assert-default-sort-order-id','default-sort-order-id':0,'note':'unknown'}",
                     "{'action':'set-location','location':'s3a://b/v'}");

    ck_assert_str_eq(metadata_location(table), "s3a://b/v");
}
END_TEST

START_TEST(a_failed_requirement_is_a_conflict_in_javas_words)
{
    static const struct bad_case cases[] = {
        {CREATE, "table already exists"},
        {"{'type':'assert-table-uuid','uuid':'other'}", "UUID does not match: expected other != " UUID},
        {"{'type':'assert-ref-snapshot-id','ref':'main'}", "branch main was created concurrently"},
        {"{'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':2}",
         "branch main has changed: expected id 2 != 1"},
        {"{'type':'assert-ref-snapshot-id','ref':'b','snapshot-id':1}",
         "branch or tag b is missing, expected 1"},
        {"{'type':'assert-last-assigned-field-id','last-assigned-field-id':5}",
         "last assigned field id changed: expected id 5 != 7"},
        {"{'type':'assert-current-schema-id','current-schema-id':5}",
         "current schema changed: expected id 5 != 0"},
        {"{'type':'assert-last-assigned-partition-id','last-assigned-partition-id':5}",
         "last assigned partition id changed: expected id 5 != 999"},
        {"{'type':'assert-default-spec-id','default-spec-id':5}",
         "default partition spec changed: expected id 5 != 0"},
        {"{'type':'assert-default-sort-order-id','default-sort-order-id':5}",
         "default sort order changed: expected id 5 != 0"},
    };
    struct metadata *table = known_table();

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(commit_failure(table, cases[i].input, "", 409),
                         text("Requirement failed: %s", cases[i].reason));
}
END_TEST

START_TEST(malformed_requests_say_where_they_are_wrong)
{
    static const struct bad_case requirements[] = {
        {"{'type':'assert-luck'}", "requirements[0]: Unknown requirement 'assert-luck'"},
        {"{'type':'assert-view-uuid','uuid':'u'}", "does not apply to a table"},
        {"{'type':'assert-default-spec-id'}", "Field 'default-spec-id' is missing"},
        {"null", "requirements[0]: Expected a JSON object"},
    };
    static const struct bad_case updates[] = {
        {SET_LOCATION ",{'action':'explode'}", "updates[1]: Unknown action 'explode'"},
        {"{}", "updates[0]: Field 'action' is missing"},
        {"{'action':'set-current-view-version','view-version-id':1}", "does not apply to a table"},
        {"{'action':'set-properties'}", "updates[0] (set-properties): Field 'updates' is missing"},
        {"{'action':'remove-properties','removals':[1]}", "Field 'removals' must hold strings"},
        {"{'action':'remove-snapshots','snapshot-ids':['1']}", "Field 'snapshot-ids' must hold integers"},
        {"{'action':'set-location','location':''}", "Field 'location' must have"},
        {"{'action':'upgrade-format-version','format-version':1}", "Cannot downgrade v2 table to v1"},
        {"{'action':'upgrade-format-version','format-version':4}", "Unsupported format version 4"},
        {"{'action':'assign-uuid','uuid':'00000000-0000-0000-0000-000000000000'}", "Cannot reassign uuid"},
    };
    struct metadata *table = known_table();

    for (size_t i = 0; i < COUNT_OF(requirements); i++)
        assert_says(commit_failure(table, requirements[i].input, "", 400), requirements[i].reason);
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        assert_says(commit_refusal(table, updates[i].input), updates[i].reason);
}
END_TEST

START_TEST(a_commit_that_changes_nothing_gives_its_base)
{
    struct metadata *table = committed(known_table(), "{'action':'set-properties','updates':{'k':'v'}}");

    ck_assert_ptr_eq(committed(table, ""), table);
    ck_assert_ptr_eq(committed(table, BUILD_TABLE ",{'action':'assign-uuid','uuid':'" UUID "'},"
                                                  "{'action':'upgrade-format-version','format-version':2},"
                                                  "{'action':'set-properties','updates':{'k':'v'}},"
                                                  "{'action':'remove-properties','removals':['absent']},"
                                                  "{'action':'remove-snapshot-ref','ref-name':'absent'},"
                                                  "{'action':'remove-statistics','snapshot-id':1},"
                                                  "{'action':'remove-encryption-key','key-id':'absent'}"),
                     table);
}
END_TEST

START_TEST(properties_change_in_order_and_in_either_spelling)
{
    struct metadata *table = committed(
        known_table(), "{'action':'set-properties','updates':{'a':'1','b':'2','\\n\\u00e9':'\\\\'}},"
                       "{'action':'remove-properties','removals':['a','b']},"
                       "{'action':'set-properties','updated':{'a':'3','c':'4'}},"
                       "{'action':'remove-properties','removed':['c']}");

    assert_at(table, "properties", "{'a':'3','\\n\\u00e9':'\\\\'}");
    ck_assert_str_eq(metadata_property(table, "a"), "3");
    ck_assert_ptr_null(metadata_property(table, "b"));
}
END_TEST

START_TEST(an_upgrade_changes_the_fields_of_the_file)
{
    struct metadata *table = new_table(1);

    assert_at(table, "schema/fields/*/id", "[1,2,3]");
    assert_at(table, "partition-spec", "[]");
    table = committed(table, "{'action':'upgrade-format-version','format-version':2}");
    assert_at(table, "schema", "null");
    assert_at(table, "partition-spec", "null");
    assert_at(table, "last-sequence-number", "0");
    assert_at(table, "next-row-id", "null");
}
END_TEST

static const char *add_key(const char *id, const char *base64)
{
    return text("{'action':'add-encryption-key','encryption-key':{'key-id':'%s',"
                "'encrypted-key-metadata':'%s','encrypted-by-id':null}}",
                id, base64);
}

START_TEST(an_encryption_key_is_never_replaced)
{
    static const char *const not_base64[] = {"a", "YQ=", "YWJj=", "a-b_", "YQ==YQ==", "YW Jj"};
    struct metadata *table =
        committed(new_table(3), text("%s,%s", add_key("a", "YQ=="), add_key("b", "YWI")));

    ck_assert_ptr_eq(committed(table, add_key("a", "Yg==")), table);
    table = committed(table, "{'action':'remove-encryption-key','key-id':'b'}");
    assert_at(table, "encryption-keys", "[{'key-id':'a','encrypted-key-metadata':'YQ=='}]");
    for (size_t i = 0; i < COUNT_OF(not_base64); i++)
        assert_says(commit_refusal(table, add_key("c", not_base64[i])), "must be base64");
}
END_TEST

UNIT_MAIN("iceberg commit", create_gives_an_empty_table_of_version_2, create_refuses_bad_properties,
          a_commit_can_build_a_table_from_nothing, a_table_from_nothing_must_be_whole,
          requirements_that_hold_let_a_commit_pass, a_failed_requirement_is_a_conflict_in_javas_words,
          malformed_requests_say_where_they_are_wrong, a_commit_that_changes_nothing_gives_its_base,
          properties_change_in_order_and_in_either_spelling, an_upgrade_changes_the_fields_of_the_file,
          an_encryption_key_is_never_replaced)
