/* Commits that change schemas, partition specs and sort orders. */
#include "iceberg.h"

#define ID_COLUMN "{'id':1,'name':'id','required':true,'type':'long'}"
#define BY_DAY "{'name':'day','transform':'day','source-id':3}"
#define BY_BUCKET "{'name':'bucket','transform':'bucket[8]','source-id':1}"
#define BY_DATA "{'transform':'identity','source-id':2,'direction':'asc','null-order':'nulls-first'}"

static const char *use_schema(const char *fields)
{
    return text("{'action':'add-schema','schema':{'type':'struct','schema-id':50,'fields':[%s]}},"
                "{'action':'set-current-schema','schema-id':-1}",
                fields);
}

static const char *use_spec(const char *fields)
{
    return text("{'action':'add-spec','spec':{'fields':[%s]}},{'action':'set-default-spec','spec-id':-1}",
                fields);
}

static const char *use_order(const char *fields)
{
    return text("{'action':'add-sort-order','sort-order':{'order-id':50,'fields':[%s]}},"
                "{'action':'set-default-sort-order','sort-order-id':-1}",
                fields);
}

START_TEST(a_new_schema_keeps_its_field_ids_and_gets_the_next_id)
{
    struct metadata *table =
        committed(new_table(2), use_schema(COLUMNS ",{'id':9,'name':'n','required':false,'type':'int'}"));

    assert_at(table, "schemas/*/schema-id", "[0,1]");
    assert_at(table, "schemas/1/fields/*/id", "[1,2,3,9]");
    assert_at(table, "current-schema-id", "1");
    assert_at(table, "last-column-id", "9");

    table = committed(table, use_schema(COLUMNS));
    assert_at(table, "schemas/*/schema-id", "[0,1]");
    assert_at(table, "current-schema-id", "0");
    assert_at(table, "last-column-id", "9");
    ck_assert_ptr_eq(committed(table, use_schema(COLUMNS)), table);
    assert_at(committed(table, "{'action':'add-schema','last-column-id':12,'schema':" SCHEMA "}"),
              "last-column-id", "12");
}
END_TEST

START_TEST(every_detail_makes_another_schema)
{
    static const char *const columns[] = {
        ID_COLUMN,
        "{'id':2,'name':'id','required':true,'type':'long'}",
        "{'id':1,'name':'ID','required':true,'type':'long'}",
        "{'id':1,'name':'id','required':false,'type':'long'}",
        "{'id':1,'name':'id','required':true,'type':'decimal(9,2)'}",
        "{'id':1,'name':'id','required':true,'type':'decimal(10,2)'}",
        "{'id':1,'name':'id','required':true,'type':'long','doc':''}",
        "{'id':1,'name':'id','required':true,'type':'long','initial-default':1}",
        "{'id':1,'name':'id','required':true,'type':'long','write-default':1}",
    };
    struct metadata *table = new_table(3);

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        table = committed(table, use_schema(columns[i]));
        assert_at(table, "current-schema-id", text("%zu", i + 1));
    }
    assert_at(committed(table, use_schema("{'type':'DECIMAL(9, 2)','required':true,'name':'id','id':1}")),
              "current-schema-id", "5");
    assert_at(committed(table, "{'action':'add-schema','schema':{'type':'struct','identifier-field-ids':[1],"
                               "'fields':[" ID_COLUMN "]}}"),
              "schemas/10/identifier-field-ids", "[1]");
}
END_TEST

START_TEST(a_default_counts_by_its_value_and_not_its_spelling)
{
    static const struct {
        const char *type;
        const char *value;
        const char *same;
        const char *other;
    } cases[] = {
        {"float", "0.1", "0.10000000149011612", "0.1000001"},
        {"decimal(9,2)", "'1.50'", "'+0150E-2'", "'-1.50'"},
        {"decimal(9,2)", "'0.00'", "'-0.00'", "'0.01'"},
        {"time", "'12:30:00'", "'12:30'", "'12:30:00.000001'"},
        {"timestamp", "'2024-02-29T12:30:00.5'", "'2024-02-29T12:30:00.5000009'", "'2024-02-29T12:30:00.05'"},
        {"timestamptz_ns", "'2024-02-29T12:30:00Z'", "'2024-02-29T12:30+00:00'",
         "'2024-02-29T12:30:00.000000001Z'"},
        {"date", "'2024-02-29'", "'+02024-02-29'", "'2024-03-01'"},
        {"binary", "'0A'", "'0a'", "''"},
        {"string", "'a'", "'\\u0061'", "'A'"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *column =
            text("{'id':1,'name':'c','required':true,'type':'%s','write-default':", cases[i].type);
        struct metadata *table = committed(new_table(3), use_schema(text("%s%s}", column, cases[i].value)));

        ck_assert_ptr_eq(committed(table, use_schema(text("%s%s}", column, cases[i].same))), table);
        assert_at(committed(table, use_schema(text("%s%s}", column, cases[i].other))), "current-schema-id",
                  "2");
    }
}
END_TEST

START_TEST(a_later_type_can_follow_an_upgrade_in_one_commit)
{
    const char *variant = use_schema("{'id':4,'name':'v','required':false,'type':'variant'}");

    assert_says(commit_refusal(new_table(2), variant), "variant is not supported until v3");
    assert_at(
        committed(new_table(2), text("{'action':'upgrade-format-version','format-version':3},%s", variant)),
        "schemas/1/fields/0/type", "'variant'");
}
END_TEST

START_TEST(partition_fields_keep_their_ids_across_specs)
{
    struct metadata *table = committed(new_table(2), use_spec(BY_DAY));

    table = committed(table, use_spec(BY_BUCKET "," BY_DAY));
    assert_at(table, "partition-specs/*/fields/*/field-id", "[[],[1000],[1001,1000]]");
    assert_at(table, "default-spec-id", "2");
    assert_at(table, "last-partition-id", "1001");

    table = committed(table, use_spec("{'name':'day','transform':'DAY','source-id':3,'field-id':1005}"));
    assert_at(table, "default-spec-id", "1");
    assert_at(table, "last-partition-id", "1001");
}
END_TEST

START_TEST(version_1_numbers_partition_fields_by_position)
{
    struct metadata *table = committed(new_table(1), use_spec(BY_DAY));

    table = committed(table, use_spec("{'name':'day','transform':'void','source-id':3}," BY_BUCKET));
    assert_at(table, "partition-spec/*/field-id", "[1000,1001]");
    assert_at(committed(table, use_schema(ID_COLUMN)), "schema/fields/*/name", "['id']");
    assert_says(
        commit_refusal(table, use_spec("{'name':'h','transform':'hour','source-id':3,'field-id':1002}")),
        "must be sequential from 1000");
}
END_TEST

START_TEST(transforms_take_only_their_types)
{
    static const char *const types[] = {
        "boolean", "int",          "long",      "float",    "double",  "decimal(9,2)",
        "date",    "time",         "timestamp", "string",   "uuid",    "fixed[4]",
        "binary",  "timestamp_ns", "unknown",   "geometry", "variant",
    };
    static const char *const takes[][2] = {
        {"identity", "yyyyyyyyyyyyyyy--"},    {"bucket[2]", "-yy--yyyyyyyyy---"},
        {"truncate[2]", "-yy--y---y--y----"}, {"year", "------y-y----y---"},
        {"month", "------y-y----y---"},       {"day", "------y-y----y---"},
        {"hour", "--------y----y---"},        {"void", "yyyyyyyyyyyyyyyyy"},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct metadata *table = committed(
            new_table(3), use_schema(text("{'id':4,'name':'c','required':false,'type':'%s'}", types[i])));

        for (size_t j = 0; j < COUNT_OF(takes); j++) {
            const char *update = use_spec(text("{'name':'p','transform':'%s','source-id':4}", takes[j][0]));

            if (takes[j][1][i] == 'y')
                assert_at(committed(table, update), "default-spec-id", "1");
            else
                assert_says(commit_refusal(table, update), "Invalid source type");
        }
    }
}
END_TEST

START_TEST(bad_partition_fields_are_refused)
{
    static const struct bad_case cases[] = {
        {"{'name':'p','transform':'zorder','source-id':1}", "Unknown transform 'zorder'"},
        {"{'name':'p','transform':'bucket','source-id':1}", "Unknown transform 'bucket'"},
        {"{'name':'p','transform':'bucket[0]','source-id':1}", "from 1 to 2147483647"},
        {"{'name':'p','transform':'truncate[2147483648]','source-id':1}", "from 1 to 2147483647"},
        {"{'name':'p','transform':'identity','source-id':9}", "Cannot find source column 9"},
        {"{'name':'p','transform':'identity','source-ids':[1,2]}", "Field 'source-id' is missing"},
        {"{'name':'p','transform':'identity','source-id':5}", "'l.element' is inside a list or map"},
        {"{'name':'p','transform':'identity','source-id':4}", "Invalid source type list"},
        {"{'name':'','transform':'identity','source-id':1}", "cannot be empty"},
        {"{'name':'data','transform':'identity','source-id':1}", "the name of column 2"},
        {BY_DAY "," BY_DAY, "Partition name 'day' is used more than once"},
        {"{'name':'a','transform':'day','source-id':3,'field-id':1000},"
         "{'name':'b','transform':'identity','source-id':1,'field-id':1000}",
         "Partition field id 1000 is used more than once"},
    };
    struct metadata *table = committed(
        new_table(2), use_schema(COLUMNS ",{'id':4,'name':'l','required':true,'type':{'type':'list',"
                                         "'element-id':5,'element':'int','element-required':true}}"));

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(commit_refusal(table, use_spec(cases[i].input)), cases[i].reason);
}
END_TEST

START_TEST(a_column_without_a_name_is_no_source)
{
    struct metadata *table =
        committed(new_table(2), use_schema("{'id':2,'name':'','required':true,'type':'long'}"));

    assert_says(commit_refusal(table, use_spec("{'name':'p','transform':'identity','source-id':2}")),
                "has no name");
    assert_says(commit_refusal(table, use_order(BY_DATA)), "has no name");
}
END_TEST

START_TEST(a_column_in_use_cannot_be_dropped)
{
    struct metadata *partitioned = committed(new_table(2), use_spec(BY_DAY));
    struct metadata *sorted = committed(new_table(2), use_order(BY_DATA));

    assert_says(commit_refusal(partitioned, use_schema(ID_COLUMN)), "Partition spec 1 does not fit");
    assert_says(commit_refusal(sorted, use_schema(ID_COLUMN)), "Sort order 1 does not fit");

    partitioned = committed(partitioned, text("%s,%s", use_schema(ID_COLUMN), use_spec("")));
    sorted = committed(sorted, text("%s,%s", use_schema(ID_COLUMN), use_order("")));
    assert_at(partitioned, "default-spec-id", "0");
    assert_at(sorted, "default-sort-order-id", "0");
    assert_says(commit_refusal(partitioned, "{'action':'set-default-spec','spec-id':1}"),
                "Cannot find source column 3");
    assert_says(commit_refusal(sorted, "{'action':'set-default-sort-order','sort-order-id':1}"),
                "Cannot find source column 2");
}
END_TEST

START_TEST(a_schema_must_suit_old_specs_too)
{
    struct metadata *table = committed(committed(new_table(2), use_spec(BY_DAY)), use_spec(""));

    assert_says(
        commit_refusal(table, use_schema(COLUMNS ",{'id':4,'name':'day','required':false,'type':'int'}")),
        "the name of column 4");
    assert_says(commit_refusal(table, use_schema("{'id':3,'name':'at','required':false,'type':'string'}")),
                "Invalid source type string");
}
END_TEST

START_TEST(an_old_identity_partition_lets_its_source_become_a_struct)
{
    const char *nested =
        use_schema("{'id':1,'name':'id','required':true,'type':{'type':'struct','fields':[]}}");
    struct metadata *table =
        committed(new_table(2), use_spec("{'name':'id','transform':'identity','source-id':1}"));

    assert_says(commit_refusal(table, nested), "Invalid source type struct");
    assert_at(committed(committed(table, use_spec("")), nested), "current-schema-id", "1");
}
END_TEST

START_TEST(only_the_empty_sort_order_has_id_0)
{
    struct metadata *table =
        created(METADATA_TABLE, "{'schema':" SCHEMA ",'write-order':{'fields':[" BY_DATA "]}}");

    ck_assert_ptr_eq(committed(table, use_order(BY_DATA)), table);
    table = committed(committed(table, use_order(BY_DATA "," BY_DATA)), use_order(""));
    assert_at(table, "sort-orders/*/order-id", "[1,2,0]");
    assert_says(commit_refusal(table, use_order("{'transform':'identity','source-id':2,'direction':'up',"
                                                "'null-order':'nulls-first'}")),
                "Field 'direction' must be one of asc, desc, not 'up'");
}
END_TEST

START_TEST(only_unused_schemas_and_specs_can_be_removed)
{
    static const struct bad_case cases[] = {
        {"{'action':'remove-schemas','schema-ids':[0,1]}", "Cannot remove the current schema"},
        {"{'action':'remove-partition-specs','spec-ids':[1]}", "Cannot remove the default partition spec"},
        {"{'action':'set-current-schema','schema-id':7}", "Unknown schema: 7"},
        {"{'action':'set-default-spec','spec-id':7}", "Unknown partition spec: 7"},
        {"{'action':'set-default-sort-order','sort-order-id':7}", "Unknown sort order: 7"},
        {"{'action':'set-current-schema','schema-id':-1}", "this commit added none"},
        {"{'action':'remove-schemas','schema-ids':[0]},{'action':'set-current-schema','schema-id':0}",
         "Unknown schema: 0"},
    };
    struct metadata *table =
        committed(new_table(2), text("%s,%s", use_schema(ID_COLUMN), use_spec(BY_BUCKET)));

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(commit_refusal(table, cases[i].input), cases[i].reason);
    table = committed(table, "{'action':'remove-schemas','schema-ids':[0,8]},"
                             "{'action':'remove-partition-specs','spec-ids':[0,8]}");
    assert_at(table, "schemas/*/schema-id", "[1]");
    assert_at(table, "partition-specs/*/spec-id", "[1]");
}
END_TEST

UNIT_MAIN("iceberg layout", a_new_schema_keeps_its_field_ids_and_gets_the_next_id,
          every_detail_makes_another_schema, a_default_counts_by_its_value_and_not_its_spelling,
          a_later_type_can_follow_an_upgrade_in_one_commit, partition_fields_keep_their_ids_across_specs,
          version_1_numbers_partition_fields_by_position, transforms_take_only_their_types,
          bad_partition_fields_are_refused, a_column_without_a_name_is_no_source,
          a_column_in_use_cannot_be_dropped, a_schema_must_suit_old_specs_too,
          an_old_identity_partition_lets_its_source_become_a_struct, only_the_empty_sort_order_has_id_0,
          only_unused_schemas_and_specs_can_be_removed)
