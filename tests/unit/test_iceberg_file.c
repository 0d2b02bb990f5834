/* Reading files that other writers made, whole or damaged. */
#include "base/memory.h"
#include "iceberg.h"

/* Every part that a table can have, each with a field of a later specification. */
static const char table_file[] =
    "{'format-version':3,'table-uuid':'9c12d441-03fe-4693-9a96-a0705ddf69c1','location':'s3://b/t',"
    "'x':{'odd':['}]\\\\','\\'',null,1.5]},'last-sequence-number':2,'last-updated-ms':1700000000000,"
    "'last-column-id':6,'next-row-id':9,'current-schema-id':0,'schemas':[{'x':1,'type':'struct',"
    "  'schema-id':0,'identifier-field-ids':[1],'fields':["
    "  {'x':1,'id':1,'name':'id','required':true,'type':'long','doc':'d','initial-default':1},"
    "  {'id':2,'name':'day','required':false,'type':'date','write-default':'2024-01-01'},"
    "  {'id':3,'name':'m','required':false,'type':{'x':1,'type':'map','key-id':4,'key':'string',"
    "    'value-id':5,'value-required':false,'value':{'type':'list','element-id':6,"
    "    'element':'decimal(9, 2)','element-required':true}}}]}],"
    "'default-spec-id':1,'last-partition-id':1001,'partition-specs':["
    "  {'spec-id':0,'fields':[{'name':'z','transform':'zorder[2]','source-id':1,'field-id':1000}]},"
    "  {'x':1,'spec-id':1,'fields':[{'x':1,'name':'y','transform':'year','source-id':2,'field-id':1001}]}],"
    "'default-sort-order-id':1,'sort-orders':[{'x':1,'order-id':1,'fields':[{'x':1,"
    "  'transform':'bucket[2]','source-id':1,'direction':'asc','null-order':'nulls-last'}]}],"
    "'properties':{'k':'v'},'current-snapshot-id':2,"
    "'encryption-keys':[{'x':1,'key-id':'k','encrypted-key-metadata':'YQ==','encrypted-by-id':'j',"
    "  'properties':{'k':'v'}}],"
    "'refs':{'main':{'x':1,'snapshot-id':2,'type':'branch','min-snapshots-to-keep':1,"
    "  'max-snapshot-age-ms':1},'t':{'snapshot-id':1,'type':'tag','max-ref-age-ms':1}},"
    "'snapshots':[{'snapshot-id':1,'timestamp-ms':1,'manifests':['m']},"
    "  {'x':1,'snapshot-id':2,'parent-snapshot-id':1,'sequence-number':2,'timestamp-ms':2,'schema-id':0,"
    "  'manifest-list':'l','summary':{'operation':'append'},'first-row-id':0,'added-rows':9,'key-id':'k'}],"
    "'statistics':[{'x':1,'snapshot-id':2,'statistics-path':'p','file-size-in-bytes':2,"
    "  'file-footer-size-in-bytes':1,'blob-metadata':[{'x':1,'type':'t','snapshot-id':2,"
    "  'sequence-number':2,'fields':[1],'properties':{'k':'v'}}]}],"
    "'partition-statistics':[{'x':1,'snapshot-id':2,'statistics-path':'p','file-size-in-bytes':2}],"
    "'snapshot-log':[{'snapshot-id':1,'timestamp-ms':1},{'x':1,'snapshot-id':2,'timestamp-ms':2}],"
    "'metadata-log':[{'x':1,'metadata-file':'f','timestamp-ms':1}]}";

static const char view_file[] =
    "{'x':1,'format-version':1,'view-uuid':'9c12d441-03fe-4693-9a96-a0705ddf69c1','location':'s3://b/v',"
    "'properties':{'k':'v'},'schemas':[{'type':'struct','schema-id':0,'fields':[" COLUMNS "]}],"
    "'current-version-id':1,'versions':[{'x':1,'version-id':1,'schema-id':0,'timestamp-ms':1,"
    "  'summary':{'k':'v'},'default-catalog':'c','default-namespace':['n'],'representations':["
    "  {'x':1,'type':'sql','sql':'select 1','dialect':'spark'},{'type':'plan','plan':[1]}]}],"
    "'version-log':[{'x':1,'version-id':1,'timestamp-ms':1}]}";

static const char oldest_file[] =
    "{'format-version':1,'location':'s3://b/t','last-updated-ms':5,'last-column-id':3,'schema':" SCHEMA ","
    "'partition-spec':[{'name':'id','transform':'identity','source-id':1}],'current-snapshot-id':7,"
    "'snapshots':[{'snapshot-id':7,'parent-snapshot-id':null,'timestamp-ms':5,'manifests':['m']}],"
    "'refs':null}";

static const char *const files[] = {[METADATA_TABLE] = table_file, [METADATA_VIEW] = view_file};

/* `fields` is an object, whose fields replace those of the table's file. */
static const char *table_file_with(const char *fields)
{
    json_t *file = json_of(table_file);

    json_object_update(file, json_of(fields));
    return json_text(scratch(), file);
}

START_TEST(unknown_fields_survive_a_commit)
{
    for (enum metadata_kind kind = 0; kind < COUNT_OF(files); kind++) {
        struct metadata *base = parsed(kind, requoted(files[kind]));
        json_t *expected = json_of(files[kind]);
        json_t *actual = json_written(committed(base, "{'action':'set-location','location':'s3://b/new'}"));

        ck_assert(json_equal(json_written(base), expected));
        json_object_set_new(expected, "location", json_string("s3://b/new"));
        json_array_append_new(json_object_get(expected, "metadata-log"),
                              json_pack("{ss sI}", "metadata-file", "file-1", "timestamp-ms", START_MS));
        ck_assert_msg(json_equal(actual, expected), "%.2000s", json_text(scratch(), actual));
    }
}
END_TEST

START_TEST(the_oldest_kind_of_file_is_completed)
{
    struct metadata *table = parsed(METADATA_TABLE, requoted(oldest_file));

    assert_at(table, "schemas/*/schema-id", "[0]");
    assert_at(table, "partition-specs/0/fields/0/field-id", "1000");
    assert_at(table, "last-partition-id", "1000");
    assert_at(table, "sort-orders", "[{'order-id':0,'fields':[]}]");
    assert_at(table, "refs", "{'main':{'snapshot-id':7,'type':'branch'}}");
    assert_at(table, "snapshots", "[{'snapshot-id':7,'timestamp-ms':5,'manifests':['m']}]");

    /* The UUID that it lacked is the same on every replica, and clients are shown it, so it stays. */
    ck_assert_str_eq(written(table), written(parsed(METADATA_TABLE, requoted(oldest_file))));
    assert_says(
        commit_refusal(table, "{'action':'assign-uuid','uuid':'9c12d441-03fe-4693-9a96-a0705ddf69c1'}"),
        "Cannot reassign uuid");
}
END_TEST

START_TEST(a_byte_order_mark_and_white_space_do_not_matter)
{
    char *pretty = json_dumps(json_of(table_file), JSON_INDENT(2));
    const char *file = text("\xEF\xBB\xBF\r\n%s\r\n\r\n",
                            text_join(scratch(), text_split(scratch(), pretty, '\n'), "\r\n\t"));

    free(pretty);
    ck_assert_str_eq(written(parsed(METADATA_TABLE, file)),
                     written(parsed(METADATA_TABLE, requoted(table_file))));
}
END_TEST

START_TEST(parts_that_contradict_each_other_are_refused)
{
    static const struct bad_case cases[] = {
        {"{'table-uuid':null}", "Field 'table-uuid' is missing"},
        {"{'next-row-id':null}", "Field 'next-row-id' is missing"},
        {"{'last-sequence-number':1}", "above last-sequence-number 1"},
        {"{'current-snapshot-id':1}", "The main branch is at snapshot 2"},
        {"{'current-snapshot-id':3,'refs':null}", "Cannot find snapshot 3 of branch 'main'"},
        {"{'default-spec-id':2}", "default-spec-id 2"},
        {"{'default-sort-order-id':0}", "default-sort-order-id 0"},
        {"{'sort-orders':[{'order-id':1,'fields':[]}]}", "Sort order id 0 is for the order with no fields"},
        {"{'partition-specs':[{'spec-id':1,'fields':[]},{'spec-id':1,'fields':[]}]}",
         "partition-specs: Id 1 is used more than once"},
        {"{'partition-specs':[{'spec-id':1,'fields':[{'name':'z','transform':'zorder[2147483648]',"
         "'source-id':1}]}]}",
         "Invalid transform"},
        {"{'snapshot-log':[{'snapshot-id':1,'timestamp-ms':60002},{'snapshot-id':2,'timestamp-ms':1}]}",
         "snapshot-log: item 0 is more than a minute later than the next one"},
        {"{'metadata-log':[{'metadata-file':'f','timestamp-ms':1700000060001}]}",
         "metadata-log: item 0 is more than a minute later than last-updated-ms"},
        {"{'properties':{'k':1}}", "properties: 'k': Expected a string"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_says(parse_refusal(METADATA_TABLE, table_file_with(cases[i].input)), cases[i].reason);
}
END_TEST

START_TEST(text_that_is_not_json_is_refused_and_never_quoted)
{
    static const struct bad_case cases[] = {
        {"", "The file is empty"},
        {"password", "Expected a JSON object"},
        {"[]", "Expected a JSON object"},
        {"{'a':1,\n 'b':password}", "Invalid JSON at line 2"},
        {"{'a':1,}", "a value is missing"},
        {"{1:1}", "a quoted name"},
        {"{'a':[}]}", "Invalid JSON"},
        {"{'a':1} password", "more text after the end"},
        {"{'a':'\\u0000'}", "\\u0000 is not allowed"},
        {"{'a':'\xFF'}", "Invalid JSON at line 1, column 7: the text is not UTF-8"},
        {"{'snapshots':[],'snapshots':[]}", "Field 'snapshots' appears twice"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message = parse_refusal(METADATA_TABLE, requoted(cases[i].input));

        assert_says(message, cases[i].reason);
        ck_assert_ptr_null(strstr(message, "password"));
    }
}
END_TEST

START_TEST(a_file_cut_short_anywhere_is_refused)
{
    const char *file = requoted(table_file);

    for (size_t length = 1; length < strlen(file); length++) {
        /* With nothing after it, so that a sanitizer sees a read past the end. */
        char *start = memcpy(memory_resize(NULL, length), file, length);
        struct error err = {0};

        refused(metadata_parse(METADATA_TABLE, (struct bytes){start, length}, &err), &err, 400);
        free(start);
    }
}
END_TEST

START_TEST(any_earlier_version_gives_the_same_result)
{
    struct metadata *first = parsed(METADATA_TABLE, requoted(table_file));
    struct metadata *second =
        committed(first, text("{'action':'remove-snapshots','snapshot-ids':[1]},%s",
                              add_snapshot_at(3, now_ms, ",'first-row-id':9,'added-rows':1")));
    struct metadata *all[] = {first, second, new_table(1), parsed(METADATA_VIEW, requoted(view_file))};

    for (size_t i = 0; i < COUNT_OF(all); i++)
        for (size_t j = 0; j < COUNT_OF(all); j++) {
            enum metadata_kind kind = kind_of(all[i]);
            const char *file = written(all[i]);
            struct error err = {0};

            ck_assert_str_eq(
                written(kept(kind, metadata_parse_after(kind, bytes_of(file), all[j], &err), &err)), file);
        }
}
END_TEST

struct sweep {
    json_t *root;
    struct metadata *(*attempt)(const struct sweep *sweep, struct error *err);
    enum metadata_kind kind;
    struct metadata *base;
    int accepted, refused;
};

static void judge(struct sweep *sweep)
{
    struct error err = {0};
    struct metadata *result = sweep->attempt(sweep, &err);

    if (result)
        kept(sweep->kind, result, &err);
    else
        ck_assert_msg(error_status(err.kind) / 100 == 4 && *err.message, "%s", err.message);
    ++*(result ? &sweep->accepted : &sweep->refused);
}

/* Puts each odd value in turn in the place of each value below `node`. */
static void damage(struct sweep *sweep, json_t *node, const json_t *odd_values)
{
    const char *name;
    json_t *child, *odd;
    size_t index, choice;

    json_object_foreach (node, name, child) {
        json_incref(child);
        json_array_foreach (odd_values, choice, odd) {
            json_object_set(node, name, odd);
            judge(sweep);
        }
        json_object_set_new(node, name, child);
        damage(sweep, child, odd_values);
    }
    json_array_foreach (node, index, child) {
        json_incref(child);
        json_array_foreach (odd_values, choice, odd) {
            json_array_set(node, index, odd);
            judge(sweep);
        }
        json_array_set_new(node, index, child);
        damage(sweep, child, odd_values);
    }
}

static void run_sweep(struct sweep sweep)
{
    judge(&sweep);
    ck_assert_int_eq(sweep.accepted, 1);
    damage(
        &sweep, sweep.root,
        json_of(
            "[null,true,-1,0,1,2147483647,-9223372036854775808,9223372036854775807,1.5,'','id',[],{},"
            "'m.value','unknown','variant','geometry','timestamp_ns','void','hour','truncate[1]',3,6,[null],{'k':null}]"));
    ck_assert_int_gt(sweep.refused, sweep.accepted);
}

static struct metadata *attempt_parse(const struct sweep *sweep, struct error *err)
{
    return metadata_parse(sweep->kind, bytes_of(json_text(scratch(), sweep->root)), err);
}

static struct metadata *attempt_create(const struct sweep *sweep, struct error *err)
{
    return metadata_create(sweep->kind, sweep->root, "s3://b/t", now_ms, err);
}

static struct metadata *attempt_commit(const struct sweep *sweep, struct error *err)
{
    struct commit commit;

    if (!commit_parse(sweep->kind, sweep->root, &commit, err) ||
        commit_repeats_snapshot(&commit, sweep->base))
        return NULL;
    return commit_apply(&commit, sweep->base, "f", now_ms, err);
}

static const char *part(const char *file, const char *path)
{
    return json_text(scratch(), json_at(json_of(file), path));
}

START_TEST(a_damaged_file_is_refused_or_stays_readable)
{
    run_sweep((struct sweep){json_of(table_file), attempt_parse, .kind = METADATA_TABLE});
    run_sweep((struct sweep){json_of(oldest_file), attempt_parse, .kind = METADATA_TABLE});
    run_sweep((struct sweep){json_of(view_file), attempt_parse, .kind = METADATA_VIEW});
}
END_TEST

START_TEST(a_damaged_request_is_refused_or_gives_a_readable_file)
{
    const char *schema = part(table_file, "schemas/0"), *spec = part(table_file, "partition-specs/1");
    const char *order = part(table_file, "sort-orders/0");
    const char *version =
        "{'version-id':2,'schema-id':-1,'timestamp-ms':1,'summary':{},"
        "'default-namespace':[],'representations':[{'type':'sql','sql':'','dialect':'spark'}]}";
    json_t *create = json_of(text("{'schema':%s,'partition-spec':%s,'write-order':%s,'view-version':%s,"
                                  "'properties':{'format-version':'3'}}",
                                  schema, spec, order, version));
    json_t *commit = json_of(text(
        "{'requirements':[{'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':7}],'updates':["
        "{'action':'upgrade-format-version','format-version':3},"
        "{'action':'add-schema','schema':%s},{'action':'set-current-schema','schema-id':-1},"
        "{'action':'add-spec','spec':%s},{'action':'set-default-spec','spec-id':-1},"
        "{'action':'add-sort-order','sort-order':%s},{'action':'set-default-sort-order','sort-order-id':-1},"
        "{'action':'add-snapshot','snapshot':%s},%s,{'action':'set-statistics','statistics':%s},"
        "{'action':'add-encryption-key','encryption-key':%s},{'action':'remove-snapshots','snapshot-ids':[7]},"
        "{'action':'remove-schemas','schema-ids':[0]},{'action':'remove-partition-specs','spec-ids':[0]}]}",
        schema, spec, order, part(table_file, "snapshots/1"), set_branch("main", 2),
        part(table_file, "statistics/0"), part(table_file, "encryption-keys/0")));
    json_t *replace = json_of(text("{'updates':[{'action':'add-schema','schema':%s},"
                                   "{'action':'add-view-version','view-version':%s},"
                                   "{'action':'set-current-view-version','view-version-id':-1}]}",
                                   schema, version));

    run_sweep((struct sweep){create, attempt_create, .kind = METADATA_TABLE});
    run_sweep((struct sweep){create, attempt_create, .kind = METADATA_VIEW});
    run_sweep((struct sweep){commit, attempt_commit, METADATA_TABLE,
                             .base = parsed(METADATA_TABLE, requoted(oldest_file))});
    run_sweep((struct sweep){replace, attempt_commit, METADATA_VIEW,
                             .base = parsed(METADATA_VIEW, requoted(view_file))});
}
END_TEST

UNIT_MAIN("iceberg file", unknown_fields_survive_a_commit, the_oldest_kind_of_file_is_completed,
          a_byte_order_mark_and_white_space_do_not_matter, parts_that_contradict_each_other_are_refused,
          text_that_is_not_json_is_refused_and_never_quoted, a_file_cut_short_anywhere_is_refused,
          any_earlier_version_gives_the_same_result, a_damaged_file_is_refused_or_stays_readable,
          a_damaged_request_is_refused_or_gives_a_readable_file)
