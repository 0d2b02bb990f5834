"""What a vended credential reaches, as judged by MinIO itself, and when Serac hands out a new one."""

import time

import pytest
from botocore.exceptions import ClientError

from engines.lake import VENDED, split
from support import wait_until
from support.bodies import set_properties, update


def denied():
    return pytest.raises(ClientError, match="AccessDenied")


def list_keys(s3, prefix):
    where = split(prefix)
    return [item["Key"] for item in s3.list_objects_v2(Bucket=where["Bucket"], Prefix=where["Key"])["Contents"]]


def assert_reaches(s3, directory):
    file = split(f"{directory}/data/part=1/file")
    s3.put_object(**file, Body=b"mine")
    assert s3.get_object(**file)["Body"].read() == b"mine"
    assert file["Key"] in list_keys(s3, f"{directory}/")
    s3.delete_object(**file)


def assert_cannot_reach(lake, s3, directory):
    file = lake.write(f"{directory}/data/theirs")
    with denied():
        s3.get_object(**split(file))
    with denied():
        s3.put_object(**split(file), Body=b"mine")
    with denied():
        s3.create_multipart_upload(**split(file))
    with denied():
        s3.delete_object(**split(file))
    with denied():
        list_keys(s3, f"{directory}/")
    assert lake.s3.get_object(**split(file))["Body"].read() == b"data"


def test_a_credential_reaches_its_table_and_nothing_else(lake):
    orders = f"{lake.location}/db/orders"
    s3 = lake.s3_as(lake.create_table("orders", location=orders)["config"])
    lake.create_table("orders_2", location=f"{orders}_2")

    assert_reaches(s3, orders)
    for elsewhere in (f"{orders}_2", f"{lake.location}/db", f"s3://{lake.minio.create_bucket()}/lake/db/orders"):
        assert_cannot_reach(lake, s3, elsewhere)
    # Without its slash, the table's own prefix would list the sibling too.
    for prefix in (orders, f"{lake.location}/", f"s3://{lake.bucket}/"):
        with denied():
            list_keys(s3, prefix)
    with denied():
        s3.create_bucket(Bucket="not-allowed")


@pytest.mark.parametrize("name", ["*", "or?ers", "${aws:username}", 'a"b', "a b+c=é"])
def test_a_strange_table_name_widens_nothing(lake, name):
    neighbour = lake.create_table("orders")["metadata"]["location"]
    table = lake.create_table(name)
    s3 = lake.s3_as(table["config"])
    assert_reaches(s3, table["metadata"]["location"])
    assert_cannot_reach(lake, s3, neighbour)


@pytest.mark.parametrize(
    ("segment", "reason"), [("*", "pattern"), ("order*", "pattern"), ("or?ers", "'?'"), ("${aws:username}", "pattern")]
)
def test_a_location_that_minio_would_read_as_a_pattern_is_refused(lake, segment, reason):
    lake.db.table("wild").create(location=f"{lake.location}/{segment}").fails(400, containing=reason)
    assert lake.files() == set()


def test_a_lone_dollar_in_a_location_is_only_a_character(lake):
    location = f"{lake.location}/order$"
    s3 = lake.s3_as(lake.create_table("wild", location=location)["config"])
    assert_reaches(s3, location)
    assert_cannot_reach(lake, s3, f"{lake.location}/orders")


def test_a_credential_follows_the_table_to_its_new_locations(lake):
    first = lake.create_table("orders")["metadata"]["location"]
    moved, data = f"{lake.location}/moved", f"{lake.location}/data"
    lake.db.table("orders").commit(
        update("set-location", location=moved), set_properties({"write.data.path": data})
    ).ok()

    s3 = lake.s3_as(lake.load("orders").ok()["config"])
    for directory in (first, moved, data):
        assert_reaches(s3, directory)
    assert_cannot_reach(lake, s3, f"{lake.location}/other")


def test_a_table_in_an_extra_root_gets_that_bucket_only(bare_lake):
    extra = f"s3://{bare_lake.minio.create_bucket()}/lake"
    lake = bare_lake.create(fields={"extra-locations": [extra]})
    s3 = lake.s3_as(lake.create_table("orders", location=f"{extra}/orders")["config"])
    assert_reaches(s3, f"{extra}/orders")
    assert_cannot_reach(lake, s3, f"{lake.location}/orders")


def test_a_load_carries_what_each_client_looks_for(lake):
    lake.create_table("orders")
    table = lake.db.table("orders").load().ok()
    config = table["config"]
    assert config["s3.endpoint"] == lake.minio.endpoint
    assert config["s3.path-style-access"] == "true"
    assert config["s3.region"] == config["client.region"] == lake.minio.region
    assert config["s3.access-key-id"] != lake.minio.access_key
    assert config["credentials.uri"] == config["client.refresh-credentials-endpoint"]
    assert 3000 < int(config["s3.session-token-expires-at-ms"]) / 1000 - time.time() <= 3601

    [credential] = table["storage-credentials"]
    assert table["metadata-location"].startswith(credential["prefix"])
    for key in ("s3.access-key-id", "s3.secret-access-key", "s3.session-token", "s3.session-token-expires-at-ms"):
        assert credential["config"][key] == config[key]


def test_a_credential_is_reused_for_its_own_table_only(lake):
    for name in ("orders", "other"):
        lake.create_table(name)
    first, again, other = (lake.load(name) for name in ("orders", "orders", "other"))
    assert first.ok()["config"] == again.ok()["config"]
    assert first.json["config"]["s3.access-key-id"] != other.ok()["config"]["s3.access-key-id"]
    lake.load("orders", {"If-None-Match": first.headers["ETag"]}).ok(304)


def test_the_etag_changes_with_the_credential(bare_lake):
    lake = bare_lake.create({"advertised-lifetime-seconds": 303})
    lake.create_table("orders")
    first = lake.load("orders")

    def modified():
        reply = lake.load("orders", {"If-None-Match": first.headers["ETag"]})
        return reply.status != 304 and reply

    second = wait_until(modified, "a new credential")
    assert second.ok()["metadata"] == first.json["metadata"]
    assert second.json["config"]["s3.access-key-id"] != first.json["config"]["s3.access-key-id"]
    assert second.headers["ETag"] != first.headers["ETag"]


def test_refresh_stays_with_the_table_not_with_its_name(lake):
    table = lake.create_table("orders")
    lake.rename("orders", "renamed")
    successor = lake.create_table("orders")

    [credential] = lake.refresh(table["config"]).ok()["storage-credentials"]
    s3 = lake.s3_as(credential["config"])
    assert_reaches(s3, table["metadata"]["location"])
    assert_cannot_reach(lake, s3, successor["metadata"]["location"])


def test_a_staged_table_has_credentials_before_it_exists(lake):
    neighbour = lake.create_table("orders")["metadata"]["location"]
    staged = lake.create_table("staged", stage_create=True)
    location = staged["metadata"]["location"]
    assert lake.files(location) == set()
    lake.load("staged").fails(404, "NoSuchTableException")

    [refreshed] = lake.refresh(staged["config"]).ok()["storage-credentials"]
    for config in (staged["config"], refreshed["config"]):
        assert_reaches(lake.s3_as(config), location)
        assert_cannot_reach(lake, lake.s3_as(config), neighbour)


def test_delegation_none_vends_nothing_even_when_asked(bare_lake):
    lake = bare_lake.create({"delegation": "none"})
    created = lake.db.table("orders").create()
    for reply in (created, lake.db.table("orders").load(), lake.load("orders")):
        assert reply.ok()["config"]["s3.endpoint"] == lake.minio.endpoint
        assert b"s3.access-key-id" not in reply.body
        assert not reply.json.get("storage-credentials")
    credentials = lake.client.get(lake.db.table("orders").path + "/credentials", headers=VENDED).ok()
    assert credentials["storage-credentials"] == []


def test_tables_that_share_a_location_get_no_credentials(lake):
    original = lake.create_table("orders")
    registered = lake.db.table("twin").register(original["metadata-location"], headers=VENDED)
    for reply in (registered, lake.load("twin")):
        assert reply.ok()["metadata"] == original["metadata"]
        assert b"s3.access-key-id" not in reply.body


@pytest.mark.parametrize("delegation", ["vended-credentials", "remote-signing"])
def test_a_load_after_a_rename_does_not_show_the_old_name(lake, delegation):
    asking = {"X-Iceberg-Access-Delegation": delegation}
    lake.create_table("secret_plans", location=f"{lake.location}/somewhere")
    assert b"/tables/secret_plans/" in lake.load("secret_plans", asking).body
    lake.rename("secret_plans", "public")
    reply = lake.load("public", asking).body
    assert b"/tables/public/" in reply and b"secret_plans" not in reply
