"""Which table the log says a storage credential was for, and requests that try to get one by a side door."""

import uuid

from engines.lake import SCHEMA, VENDED
from support import wait_until
from support.access import Principal


def logged(server, reply):
    assert reply.ok()["storage-credentials"]
    sought = reply.headers["X-Request-Id"]
    (line,) = wait_until(lambda: [r for r in server.log_records() if r.get("id") == sought], "the log line")
    return line["credential"], line["table"]


def test_the_log_names_the_table_whatever_the_path_says(server, lake):
    table = lake.db.table("salaries")
    created = table.create(schema=SCHEMA, headers=VENDED)
    assert logged(server, created) == ("write", "db.salaries")

    reader = Principal.new(server).grant("read", table)
    assert logged(server, table.via(reader).load(headers=VENDED)) == ("read", "db.salaries")
    address = created.json["config"]["client.refresh-credentials-endpoint"].replace("/salaries/", "/harmless/")
    assert logged(server, reader.client.get(f"/{address}")) == ("read", "db.salaries")


def test_a_load_can_decline_its_credential(lake):
    lake.create_table("t")
    usual, declined = lake.load("t").ok(), lake.db.table("t").load(credentials="none").ok()
    assert usual.pop("storage-credentials") and declined == usual | {"config": {}}


def test_a_resent_staged_create_gets_no_credential_after_a_revocation(server, lake):
    maker = Principal.new(server).grant("describe", lake.db).grant("create", lake.db)
    headers = VENDED | {"Idempotency-Key": str(uuid.uuid4())}

    def stage():
        return lake.db.table("staged").via(maker).stage(schema=SCHEMA, headers=headers).ok()

    first = stage()
    assert stage()["storage-credentials"]
    maker.revoke("create", lake.db)
    last = stage()
    assert last["metadata"] == first["metadata"]
    assert not last["storage-credentials"] and "s3.session-token" not in last["config"]
