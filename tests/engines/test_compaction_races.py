"""A table changes after Spark has read it for a compaction, and before Spark commits."""

import itertools
from http.server import BaseHTTPRequestHandler

import requests

from engines.clients import attach, rows
from engines.compactor import work_once
from support import undo
from support.access import Principal
from support.scripted_server import ScriptedServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        relay = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if b"add-snapshot" in body and next(relay.commits) == relay.held:
            relay.meanwhile()
        reply = requests.request(self.command, relay.behind + self.path, data=body, headers=dict(self.headers))
        self.send_response_only(reply.status_code)
        self.send_header("Content-Length", str(len(reply.content)))
        self.end_headers()
        self.wfile.write(reply.content)

    do_POST = do_GET


class Relay(ScriptedServer):
    """Passes requests on to Serac, but calls `meanwhile` before the commit with the number `held`."""

    def __init__(self, server, meanwhile, held=1):
        self.behind, self.held, self.meanwhile, self.commits = server.url, held, meanwhile, itertools.count(1)
        super().__init__(_Handler)


def test_a_column_that_a_restore_brings_back_keeps_its_values(lake, spark):
    """Spark's new files lack the column, and Iceberg's validation sees no conflict."""
    catalog = lake.name.replace("-", "_")
    name, table = f"{catalog}.db.t", lake.db.table("t")
    worker = Principal.new(lake.server).grant("write", lake.warehouse)
    attach(spark, lake, catalog, **{"cache-enabled": "false"})
    spark.sql(f"CREATE TABLE {name} USING iceberg AS SELECT id, id * 10 AS amount FROM range(0, 10, 1, 5)")
    expected, version = [(n, n * 10) for n in range(10)], undo.version_of(table)
    spark.sql(f"ALTER TABLE {name} DROP COLUMN amount")
    table.queue_job("compact", pause_seconds=0).ok(202)

    with Relay(lake.server, lambda: undo.restore(table, version=version).ok()) as relay:
        work_once(spark, lake.server, worker, uri=relay.url)

    assert rows(spark, f"SELECT * FROM {name}") == expected
    assert table.jobs()[0]["state"] == "queued"
    work_once(spark, lake.server, worker)
    assert rows(spark, f"SELECT * FROM {name}") == expected
    assert table.jobs()[0]["result"]["rewritten-data-files"] == 5


def test_an_append_that_beats_the_removal_of_dangling_deletes_fails_no_job(lake, spark):
    catalog = lake.name.replace("-", "_")
    name, table = f"{catalog}.db.t", lake.db.table("t")
    worker = Principal.new(lake.server).grant("write", lake.warehouse)
    attach(spark, lake, catalog, **{"cache-enabled": "false"})
    spark.sql(f"""CREATE TABLE {name} USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
                  AS SELECT id FROM range(0, 4, 1, 1)""")
    spark.sql(f"DELETE FROM {name} WHERE id > 1")
    table.queue_job("compact", pause_seconds=0).ok(202)

    with Relay(lake.server, lambda: spark.sql(f"INSERT INTO {name} VALUES (9)"), held=2) as relay:
        work_once(spark, lake.server, worker, uri=relay.url)

    [job] = table.jobs()
    assert (job["state"], job["result"]["rewritten-data-files"]) == ("succeeded", 1)
    assert rows(spark, f"SELECT id FROM {name}") == [(0,), (1,), (9,)]
