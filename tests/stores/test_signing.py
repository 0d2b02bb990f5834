"""What Serac signs, and for whom, on real stores."""

import re
from itertools import product
from urllib.parse import quote

import pytest

from engines.lake import SCHEMA, Lake
from stores.signer import ASKS_FOR_SIGNING, SIGNING, Signer, deletion, md5_header, send
from support import Serac, bodies
from support.access import Principal


@pytest.fixture
def lake(server, minio):
    return Lake(server, minio).create(SIGNING)


@pytest.fixture
def signer(lake):
    return Signer(lake, lake.create_table("orders"))


def element(reply, name):
    assert reply.status == 200, reply
    return re.findall(f"<{name}>(.*?)</{name}>", reply.body.decode())


def round_trip(signer, url=None):
    file = f"{url or signer.url}/data/file"
    assert signer.call("PUT", file, "content").status == 200
    assert signer.call("GET", file).body == b"content"


def test_every_allowed_operation_works(server, s3_store):
    lake = Lake(server, s3_store).create(SIGNING)
    signer = Signer(lake, lake.create_table("orders"))
    name = "data/day=1 2+3%41é"
    file = f"{signer.url}/{quote(name)}"
    source = {"x-amz-copy-source": quote(f"{lake.bucket}/{signer.key}/{name}")}

    assert signer.call("PUT", file, "0123456789", {"Content-Type": "text/plain"}).status == 200
    assert signer.call("HEAD", file).headers["Content-Length"] == "10"
    assert (
        send("GET", signer.sign("GET", file, {"Range": "bytes=0-1"}).ok(), extra={"Range": "bytes=8-9"}).body == b"89"
    )
    assert signer.call("PUT", f"{signer.url}/data/copy", headers=source).status == 200

    big = f"{signer.url}/data/big"
    for copies in (False, True):
        [upload] = element(signer.call("POST", f"{big}?uploads"), "UploadId")
        part = f"{big}?uploadId={upload}&partNumber=1"
        signer.call("PUT", part, headers=source) if copies else signer.call("PUT", part, "part")
        [tag] = element(signer.call("GET", f"{big}?uploadId={upload}"), "ETag")
        parts = f"<Part><PartNumber>1</PartNumber><ETag>{tag}</ETag></Part>"
        signer.call("POST", f"{big}?uploadId={upload}", f"<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>")
        assert signer.call("GET", big).body == (b"0123456789" if copies else b"part")
    [upload] = element(signer.call("POST", f"{big}?uploads"), "UploadId")
    assert signer.call("DELETE", f"{big}?uploadId={upload}").status == 204

    listing = f"{signer.bucket_url}?prefix={quote(signer.key, safe='')}%2Fdata%2F"
    keys = [f"{signer.key}/{each}" for each in ("data/big", "data/copy", name)]
    assert element(signer.call("GET", listing), "Key") == keys
    assert element(signer.call("GET", f"{listing}&list-type=2&max-keys=2"), "Key") == keys[:2]

    assert signer.call("DELETE", big).status == 204
    assert element(signer.delete(*keys[1:]), "Key") == keys[1:]
    assert not lake.files(f"s3://{lake.bucket}/{signer.key}/data/")


def test_botocore_pages_through_a_listing(server, s3_store):
    lake = Lake(server, s3_store).create(SIGNING)
    signer = Signer(lake, lake.create_table("orders"))
    keyless = signer.boto3()
    prefix = f"{signer.key}/data/"
    # MinIO's tokens are in base64, where these question marks make slashes.
    for name in ("???", "????", "a b", "d=1/a", "d=2/a", "e", "日本"):
        lake.write(f"s3://{lake.bucket}/{prefix}{name}")

    def names(s3, operation, delimiter):
        pages = s3.get_paginator(operation).paginate(
            Bucket=lake.bucket, Prefix=prefix, PaginationConfig={"PageSize": 1}, **delimiter
        )
        return list(pages.search("[Contents[].Key, CommonPrefixes[].Prefix][]"))

    for how in product(["list_objects", "list_objects_v2"], [{}, {"Delimiter": "/"}]):
        listed = names(keyless, *how)
        assert listed == names(lake.s3, *how) and f"{prefix}日本" in listed, how


def test_a_batch_delete_may_begin_with_any_usual_declaration(signer):
    for attributes in ('version="1.0"', 'version="1.0" encoding="utf-8"', "version='1.0' encoding='utf-8'"):
        body = f"<?xml {attributes}?>\r\n" + deletion(f"{signer.key}/é")
        assert element(send("POST", signer.sign_deletion(body).ok(), body), "Key") == [f"{signer.key}/é"]


def test_virtual_hosts(server, minio):
    lake = Lake(server, minio).create(
        SIGNING | {"endpoint": f"http://localhost:{minio.port}", "path-style-access": False}
    )
    signer = Signer(lake, lake.create_table("orders"))
    round_trip(signer, f"http://{lake.bucket}.localhost:{minio.port}/{signer.key}")
    round_trip(signer)
    listing = signer.call("GET", f"http://{lake.bucket}.localhost:{minio.port}?list-type=2&prefix={signer.key}/data/")
    assert element(listing, "Key") == [f"{signer.key}/data/file"]
    for host in ("other.localhost", f"x.{lake.bucket}.localhost", f"{lake.bucket}localhost", ".localhost"):
        signer.sign("GET", f"http://{host}:{minio.port}/{signer.key}/a").fails(403)


def test_only_the_clients_endpoint_is_signed_for(server, minio):
    lake = Lake(server, minio).create(SIGNING | {"client-endpoint": f"http://localhost:{minio.port}"})
    signer = Signer(lake, lake.create_table("orders"))
    round_trip(signer)
    signer.sign("GET", f"{minio.endpoint}/{lake.bucket}/{signer.key}/a").fails(403, containing="engines reach at")


def test_all_three_generations_of_settings_and_no_credential(lake):
    table = lake.create_table("orders")
    config, table_id = table["config"], table["remote-signing-config"]["properties"]["table-id"]
    assert config["s3.remote-signing-enabled"] == "true"
    assert config["s3.signer"] == "S3V4RestSigner"
    route = lake.db.table("orders").path + "/sign"
    assert config["s3.signer.endpoint"] == config["signer.endpoint"] == f"{route[1:]}?table-id={table_id}"
    assert table["storage-credentials"] == []
    assert "s3.access-key-id" not in config


def test_a_vending_warehouse_signs_for_a_client_that_asks_for_nothing_else(server, minio):
    lake = Lake(server, minio).create()
    orders = lake.db.table("orders")
    assert "s3.remote-signing-enabled" not in lake.create_table("orders")["config"]
    both = {"X-Iceberg-Access-Delegation": "remote-signing, vended-credentials"}
    assert "remote-signing-config" not in orders.load(headers=both).ok()

    vended = orders.load()
    signer = Signer(lake, orders.load(headers=ASKS_FOR_SIGNING | {"If-None-Match": vended.headers["ETag"]}).ok())
    round_trip(signer)

    # The store itself confines this signature, so a batch delete goes straight there.
    neighbour = lake.write(f"{lake.location}/neighbour")
    signature = signer.sign_deletion(deletion(f"{signer.key}/data/file")).ok()
    assert signature["uri"].startswith(minio.endpoint)
    send("POST", signature, deletion("lake/neighbour"))
    assert neighbour in lake.files()
    assert element(signer.delete(f"{signer.key}/data/file"), "Key") == [f"{signer.key}/data/file"]


def test_a_warehouse_without_delegation_signs_nothing(server, minio):
    lake = Lake(server, minio).create({"delegation": "none"})
    lake.create_table("orders")
    orders = lake.db.table("orders")
    assert "remote-signing-config" not in orders.load(headers=ASKS_FOR_SIGNING).ok()
    request = {"method": "GET", "uri": f"{minio.endpoint}/{lake.bucket}/a", "headers": {}}
    lake.client.post(f"{orders.path}/sign", request).fails(400, containing="delegation")


def test_a_reader_gets_reads_only_and_a_revocation_holds_at_once(server, lake, signer):
    round_trip(signer)
    ana = Principal.new(server).grant("read", lake.db).grant("describe", lake.db)
    reader = Signer(lake, lake.db.table("orders").via(ana).load().ok(), ana.client)
    file = f"{reader.url}/data/file"

    assert reader.call("GET", file).body == b"content"
    assert reader.call("GET", f"{reader.bucket_url}?list-type=2&prefix={reader.key}/").status == 200
    for method, query in [("PUT", ""), ("DELETE", ""), ("POST", "?uploads"), ("GET", "?uploadId=1")]:
        reader.sign(method, file + query).fails(403, containing="'write'")
    reader.sign_deletion(deletion(f"{reader.key}/data/file")).fails(403, containing="'write'")

    ana.revoke("read", lake.db)
    reader.sign("GET", file).fails(403, containing="read")
    assert "remote-signing-config" not in lake.db.table("orders").via(ana).load().ok()


def test_only_reads_may_be_cached(signer):
    assert signer.sign("GET", f"{signer.url}/a").headers["Cache-Control"] == "private"
    assert signer.sign("PUT", f"{signer.url}/a").headers["Cache-Control"] == "no-cache"


def test_a_signer_follows_its_table_from_staging_through_a_rename_and_a_drop(server, lake):
    maker = Principal.new(server).grant("create", lake.db)
    orders = lake.db.table("orders").via(maker)
    staged = orders.stage(schema=SCHEMA).ok()
    signer = Signer(lake, staged, maker.client)
    round_trip(signer)
    Signer(lake, staged, Principal.new(server).grant("write", lake.db).client).sign("GET", f"{signer.url}/a").fails(404)

    orders.send(bodies.finish_staging(staged["metadata"])).ok()
    lake.rename("orders", "renamed")
    successor = Signer(lake, lake.create_table("orders"))
    round_trip(signer)
    signer.sign("GET", f"{successor.url}/a").fails(403, containing="outside")

    # The newest clients use the plain route, and send the id among the properties.
    signer.route, _, table_id = signer.route.partition("?table-id=")
    properties = {"table-id": table_id}
    signer.sign("GET", f"{signer.url}/a", properties=properties).ok()

    lake.db.table("renamed").drop().ok(204)
    signature = signer.sign("POST", f"{signer.bucket_url}?delete", properties=properties).ok()
    assert send("POST", signature, deletion(f"{signer.key}/data/file")).status == 200
    assert not lake.files(f"s3://{lake.bucket}/{signer.key}/data/")


def test_serac_carries_out_a_batch_delete_and_checks_the_body_that_is_really_sent(server, lake, signer):
    inside, outside = lake.write(f"s3://{lake.bucket}/{signer.key}/a"), lake.write(f"{lake.location}/neighbour")
    body = deletion(f"{signer.key}/a")
    signature = signer.sign_deletion(body).ok()
    assert signature["uri"] == f"{server.url}/relay/v1/delete"

    send("POST", signature, deletion(f"{signer.key}/a", "lake/neighbour")).fails(403, containing="outside")
    send("POST", signature, b" " * ((2 << 20) + 1)).fails(413)
    [ticket] = signature["headers"]["X-Serac-Ticket"]
    for forged in (ticket[:-4], ticket[1:], server.token):
        send("POST", signature, body, {"X-Serac-Ticket": forged}).fails(401, containing="ticket")
    server.client.post("/relay/v1/delete", body.encode()).fails(401, containing="ticket")
    server.client.bearing(ticket).get("/management/v1/whoami").fails(401)
    assert {inside, outside} <= lake.files()

    with Serac.serve(server.settings["database_url"], public_url="https://lake.example/serac") as replica:
        assert send("POST", signature | {"uri": f"{replica.url}/relay/v1/delete"}, body, md5_header(body)).status == 200
        signer.client = replica.client
        assert signer.sign_deletion(body).ok()["uri"] == "https://lake.example/serac/relay/v1/delete"
        assert "admin" in {
            record.get("caller") for record in replica.log_records() if "relay" in record.get("path", "")
        }
    assert inside not in lake.files()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"method": None}, "method"),
        ({"uri": 7}, "uri"),
        ({"headers": {"Range": "bytes=0-1"}}, "Range"),
        ({"provider": "gcs"}, "provider"),
        ({"properties": {"table-id": 1}}, "properties"),
    ],
)
def test_a_malformed_request_names_its_field(signer, fields, named):
    request = {"method": "GET", "uri": f"{signer.url}/a", "headers": {}}
    signer.client.post(signer.route, request | fields).fails(400, containing=named)


def test_one_connection_signs_with_each_warehouses_own_keys(server, minio, seaweed):
    lakes = [Lake(server, store).create(SIGNING) for store in (minio, seaweed)]
    for signer in [Signer(lake, lake.create_table("orders")) for lake in lakes] * 2:
        round_trip(signer)


def test_the_log_names_the_table_that_was_signed_for(server, lake, signer):
    lake.rename("orders", "renamed")
    signer.sign("PUT", f"{signer.url}/a").ok()
    [record] = [record for record in server.log_records() if record.get("path") == signer.route.partition("?")[0]]
    assert (record["credential"], record["table"]) == ("write", "db.renamed")
