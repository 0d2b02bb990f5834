/* What the s3 driver does for AWS. A storage with one of AWS's addresses is only configured, never used. */
#include <openssl/ui.h>

#include "base/json.h"
#include "fake_clock.h"
#include "scripted_server.h"
#include "storage/s3.h"
#include "storage_checks.h"

#define ROLE "'role-arn': 'arn:aws:iam::123456789012:role/engines'"
#define ON_AWS "'region': 'eu-west-1', " ROLE
#define KEY "arn:aws:kms:eu-west-1:123456789012:key/mrk-1234"
#define ISSUED "'AccessKeyId': 'id', 'SecretAccessKey': 'secret', 'Token'"

/* tests/stores/test_aws_identity.py checks these rows against botocore. */
static const char *const partitions[][4] = {
    {"ap-southeast-2", "aws", "amazonaws.com", "api.aws"},
    {"cn-northwest-1", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    {"us-gov-west-1", "aws-us-gov", "amazonaws.com", "api.aws"},
    {"eusc-de-east-1", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu"},
    {"us-iso-east-1", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov"},
    {"us-isob-east-1", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud"},
    {"eu-isoe-west-1", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
    {"us-isof-south-1", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
};

static const char *policy(const char *fields, const char *directory, bool writable)
{
    return s3_session_policy(s3_of(open_s3(fields)), test_arena(), STRINGS(directory), writable, ERR);
}

START_TEST(each_partition_has_its_hosts_and_its_arns)
{
    for (size_t i = 0; i < COUNT_OF(partitions); i++) {
        const char *region = partitions[i][0], *fields = TEXT("'region': '%s', " ROLE, region);
        const struct s3_storage *s3 = s3_of(open_s3(fields));

        ck_assert_str_eq(s3->endpoint.url, TEXT("https://s3.%s.%s", region, partitions[i][2]));
        ck_assert_str_eq(s3->sts_endpoint.url, TEXT("https://sts.%s.%s", region, partitions[i][2]));
        ck_assert_str_eq(s3->sts_region, region);
        ck_assert_pstr_eq(s3_aws_region_of(test_arena(), TEXT("sts.%s.%s", region, partitions[i][3])),
                          region);
        assert_contains(policy(fields, "s3://a/t", false), TEXT("\"arn:%s:s3:::a/t/*\"", partitions[i][1]));
    }
}

START_TEST(only_the_hosts_of_s3_and_sts_are_aws)
{
    static const char *const hosts[][2] = {
        {"s3.amazonaws.com", "us-east-1"},
        {"sts.amazonaws.com", "us-east-1"},
        {"s3-fips.dualstack.us-gov-west-1.amazonaws.com", "us-gov-west-1"},
        {"bucket.vpce-1a2b-5e6f.s3.eu-west-1.vpce.amazonaws.com", "eu-west-1"},
        {"vpce-1a2b-5e6f.sts.eu-west-1.vpce.amazonaws.com", "eu-west-1"},
        {"s3-minio-123.eu-west-1.elb.amazonaws.com", NULL},
        {"s3-minio-123.elb.eu-west-1.amazonaws.com", NULL},
        {"ec2-192-0-2-1.compute-1.amazonaws.com", NULL},
        {"abc.execute-api.eu-west-1.amazonaws.com", NULL},
        {"vpce-1a2b.vpce-svc-5e6f.eu-west-1.vpce.amazonaws.com", NULL},
        {"s3.eu-west-1.amazonaws.com.example", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        ck_assert_pstr_eq(s3_aws_region_of(test_arena(), hosts[i][0]), hosts[i][1]);
    ck_assert_str_eq(s3_of(open_s3(ON_AWS ", 'sts-endpoint': 'https://sts.amazonaws.com'"))->sts_region,
                     "us-east-1");
}

/* The statements after the three about S3. */
static void check_key_statements(const char *fields, bool writable, const char *expected)
{
    json_t *statements = json_object_get(loose_json(policy(fields, "s3://a/t", writable)), "Statement");

    for (int i = 0; i < 3; i++)
        json_array_remove(statements, 0);
    check_json(statements, expected);
}

#define THROUGH_S3(actions, key)                                                                             \
    "{'Effect': 'Allow', 'Action': " actions ", 'Resource': '" key "',"                                      \
    " 'Condition': {'StringLike': {'kms:ViaService': 's3.*'}}}"

START_TEST(a_policy_allows_kms_only_through_s3_and_writes_only_with_the_warehouses_key)
{
    check_key_statements(ON_AWS, true, "[" THROUGH_S3("['kms:Decrypt', 'kms:GenerateDataKey']", "*") "]");
    check_key_statements(ON_AWS ", 'sse-kms-key': '" KEY "'", false,
                         "[" THROUGH_S3("'kms:Decrypt'", "*") "]");
    check_key_statements(
        ON_AWS ", 'sse-kms-key': '" KEY "'", true,
        "[" THROUGH_S3("'kms:Decrypt'", "*") "," THROUGH_S3("'kms:GenerateDataKey'", KEY) "]");
}

START_TEST(a_policy_may_fill_the_limit_and_no_more)
{
    const char *fields = ON_AWS ", 'sse-kms-key': '" KEY "'";
    /* A path is in the policy twice. */
    size_t room = (S3_MAX_POLICY_CHARACTERS - strlen(policy(fields, "s3://a/t", true))) / 2;

    assert_ok(policy(fields, TEXT("s3://a/t%s", repeated("&", room)), true));
    assert_fails(policy(fields, TEXT("s3://a/t%s", repeated("&", room + 1)), true), ERR_BAD_REQUEST,
                 "2048 characters");
}

START_TEST(a_setting_that_aws_would_refuse_is_named)
{
    const char *const cases[][2] = {
        {"'region': 'EU-WEST-1', " ROLE, "in lower case"},
        {"'region': 's3', " ROLE, "'region' must be one of AWS's"},
        {ON_AWS ", 'sse-kms-key': 'alias/lake'", "arn:aws:kms:eu-west-1:ACCOUNT:key/ID"},
        {ON_AWS ", 'sse-kms-key': 'arn:aws:kms:eu-west-1:1:key/*'", "'sse-kms-key'"},
        {ON_AWS ", 'sse-kms-key': 'arn:aws:kms:us-east-1:1:key/a'", "'sse-kms-key'"},
        {ON_AWS ", 'external-id': 'two words'", "'external-id'"},
        {ON_AWS ", 'external-id': 'x'", "from 2 to 1224"},
        {TEXT(ON_AWS ", 'external-id': '%s'", repeated("x", 1225)), "from 2 to 1224"},
        {"'region': 'eu-west-1', 'external-id': 'xy'", "needs 'role-arn'"},
        {ON_AWS ", 'identity': 'auto'", "keys, web-identity, container or instance"},
        {ON_AWS ", 'identity': 'instance'", "takes no 'access-key-id'"},
        {ON_AWS ", 'ca-certificate': '/etc/ssl/ca.pem'", "the text of PEM certificates"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(open_s3(cases[i][0]), ERR_BAD_REQUEST, cases[i][1]);
}

static struct settings server_settings;

static struct storage *open_as(const char *identity, const char *fields)
{
    return open_storage("s3://lake", loose_json(TEXT("{'identity': '%s', %s}", identity, fields)),
                        (struct storage_policy){.settings = &server_settings});
}

static int fail_on_question(UI *question UNUSED)
{
    ck_abort_msg("OpenSSL asks for a pass phrase");
}

START_TEST(an_encrypted_certificate_is_refused_without_a_question_on_the_terminal)
{
    static UI_METHOD *terminal;

    terminal = UI_create_method("test");
    UI_method_set_opener(terminal, fail_on_question);
    UI_set_default_method(terminal);
    assert_fails(open_s3(ON_AWS ", 'ca-certificate': '-----BEGIN CERTIFICATE-----\\nProc-Type: 4,ENCRYPTED\\n"
                                "DEK-Info: AES-128-CBC,00000000000000000000000000000000\\n\\nAAAA\\n"
                                "-----END CERTIFICATE-----\\n'"),
                 ERR_BAD_REQUEST, "the text of PEM certificates");
}

START_TEST(an_identity_needs_the_server_to_name_its_source)
{
    clearenv();
    assert_fails(open_as("instance", ON_AWS), ERR_BAD_REQUEST, "no aws_metadata_url");
    assert_fails(open_as("container", ON_AWS), ERR_BAD_REQUEST, "no AWS_CONTAINER_CREDENTIALS_FULL_URI");
    assert_fails(open_as("Web-Identity", ON_AWS), ERR_BAD_REQUEST, "no AWS_WEB_IDENTITY_TOKEN_FILE");
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "/nonexistent", true);
    assert_fails(open_as("web-identity", ON_AWS), ERR_BAD_REQUEST, "no AWS_ROLE_ARN");
    setenv("AWS_ROLE_ARN", "role", true);
    assert_ok(open_as("web-identity", ON_AWS));
    assert_fails(open_as("web-identity", "'endpoint': 'http://127.0.0.1:1'"), ERR_BAD_REQUEST,
                 "no AWS_ENDPOINT_URL_STS");
    assert_fails(open_as("web-identity", ON_AWS ", 'endpoint': 'http://s3.eu-west-1.amazonaws.com'"),
                 ERR_BAD_REQUEST, "with HTTPS");

    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://agent.example/keys", true);
    assert_fails(open_as("container", ON_AWS), ERR_BAD_REQUEST, "must use HTTPS, loopback");
    setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ".example/keys", true);
    assert_fails(open_as("container", ON_AWS), ERR_BAD_REQUEST, "RELATIVE_URI must use");
    setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/credentials/1", true);
    assert_ok(open_as("container", ON_AWS));
}

START_TEST(a_chained_role_lasts_an_hour_at_most)
{
    server_settings.aws_metadata_url = "http://127.0.0.1:1";
    assert_ok(open_s3(ON_AWS ", 'credential-lifetime-seconds': 43200"));
    assert_ok(open_as("instance", ON_AWS ", 'credential-lifetime-seconds': 3600"));
    assert_fails(open_as("instance", ON_AWS ", 'credential-lifetime-seconds': 3601"), ERR_BAD_REQUEST,
                 "at most 3600");
}

static const char *keys_reply(const char *token, time_t life_seconds)
{
    time_t expiry = clock_now_ms() / 1000 + life_seconds;
    struct tm parts;
    char text[32];

    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&expiry, &parts));
    return http_reply(200, json_text(test_arena(), loose_json(TEXT("{" ISSUED ": '%s', 'Expiration': '%s'}",
                                                                   token, text))));
}

START_TEST(own_keys_are_renewed_long_before_they_expire)
{
    struct script *agent = SCRIPT(keys_reply("first", 3600), http_reply(403, ""), keys_reply("second", 7200));
    const char *ok = http_reply(200, "");
    struct script *store = SCRIPT(ok, ok, ok, ok);
    const struct {
        long seconds;
        const char *token;
        int fetches;
    } steps[] = {{0, "first", 1}, {1500, "first", 1}, {1900, "first", 2}, {2000, "second", 3}};

    clearenv();
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent->url, true);
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "Basic abc", true);
    setenv("AWS_ENDPOINT_URL", store->url, true);

    const struct storage *storage = open_as("container", TEXT("'endpoint': '%s'", store->url));
    for (int i = 0; i < (int)COUNT_OF(steps); i++) {
        seconds_skipped = steps[i].seconds;
        assert_ok(put(storage, "s3://lake/a", ""));
        assert_contains(script_request(store, i), TEXT("x-amz-security-token: %s\r\n", steps[i].token));
        ck_assert_int_eq(agent->request_count, steps[i].fetches);
    }
    assert_contains(script_request(agent, 0), "Authorization: Basic abc\r\n");
}

START_TEST(a_session_name_shows_the_caller_and_tells_callers_apart)
{
    const char *const names[][2] = {
        {"ana@example.org", "ana%40example.org"}, {"corp_ana", "corp_ana"},
        {"corp:ana", "corp_ana-41031684"},        {"a", "a-ca978112"},
        {repeated("x", 64), repeated("x", 64)},   {repeated("x", 65), TEXT("%s-9537c5fd", repeated("x", 55))},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct script *sts = SCRIPT(http_reply(403, ""));
        struct storage_scope scope = {STRINGS("s3://lake/t"), false, names[i][0]};

        assert_fails(storage_vend(open_s3(TEXT("'endpoint': '%s'", sts->url)), test_arena(), &scope,
                                  &(struct storage_credential){0}, PATIENT, ERR),
                     ERR_UNAVAILABLE, "'external-id'");
        assert_contains(script_request(sts, 0), TEXT("&RoleSessionName=%s&", names[i][1]));
    }
}

UNIT_MAIN("s3 on aws", each_partition_has_its_hosts_and_its_arns, only_the_hosts_of_s3_and_sts_are_aws,
          a_policy_allows_kms_only_through_s3_and_writes_only_with_the_warehouses_key,
          a_policy_may_fill_the_limit_and_no_more, a_setting_that_aws_would_refuse_is_named,
          an_encrypted_certificate_is_refused_without_a_question_on_the_terminal,
          an_identity_needs_the_server_to_name_its_source, a_chained_role_lasts_an_hour_at_most,
          own_keys_are_renewed_long_before_they_expire,
          a_session_name_shows_the_caller_and_tells_callers_apart)
