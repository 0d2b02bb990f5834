"""`serac serve`: starting, logging, health and stopping."""

import json
import re
import signal
from contextlib import ExitStack, closing

import pytest

from support import Client, Serac, wait_until
from support.catalog import Warehouse
from support.client import answers
from support.secrecy import new_secret
from support.wire import RawRequest


def logged(server, reply):
    """The one log record of a request."""
    identifier = reply.headers["X-Request-Id"]
    wait_until(lambda: identifier in server.log(), "the log line")
    (line,) = (line for line in server.log().splitlines() if identifier in line)
    return json.loads(line)


def test_replicas_that_start_together_migrate_once_and_a_restart_keeps_everything(postgres, tmp_path):
    database = postgres.create_database()
    with ExitStack() as stack:
        servers = [stack.enter_context(Serac.serve(database, file_roots=tmp_path, wait=False)) for _ in range(6)]
        for server in servers:
            server.wait_ready()
        table = Warehouse.new(servers[0].client, tmp_path).new_namespace("n").new_table("t")
        appended = [table.via(server).append() for server in servers]
    with servers[0].start():
        assert table.snapshot_ids() == appended
    assert len(postgres.query(database, "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = 'serac'")) == 1


def test_one_log_line_for_a_request(server, namespace, table):
    reply = table.load()
    record = logged(server, reply)
    assert (record["level"], record["message"], record["method"]) == ("info", "request", "GET")
    assert (record["path"], record["status"], record["bytes"]) == (table.path, 200, len(reply.body))
    assert record["ms"] >= 0 and record["caller"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record["time"])

    assert "sales.nothing" in logged(server, namespace.table("nothing").load())["error"]


def test_a_request_id_is_kept_only_if_it_is_plain(client, server):
    reply = client.get("/v1/config", headers={"X-Request-Id": "trace_1.a-B"})
    assert logged(server, reply)["id"] == "trace_1.a-B"
    for odd in ('a "b"', "x" * 65):
        assert client.get("/v1/config", headers={"X-Request-Id": odd}).headers["X-Request-Id"] != odd


def test_a_wrong_token_or_a_secret_in_the_query_is_not_logged(client, server):
    secret = new_secret()
    reply = client.get("/v1/config", params={"client_secret": secret}, headers={"Authorization": f"Bearer {secret}"})
    assert secret not in reply.fails(401)
    assert logged(server, reply)["status"] == 401
    assert secret not in server.log()


def test_a_text_log_keeps_a_request_on_one_line(database, lake):
    with Serac.serve(database, file_roots=lake, log_format=None) as server:
        reply = server.client.put("/management/v1/warehouses/w", {"location": "x\nlevel=forged"})
    (line,) = (line for line in server.log().splitlines() if f"id={reply.headers['X-Request-Id']} " in line)
    assert "message=request" in line and " status=400 " in line
    assert all(line.startswith("time=") for line in server.log().splitlines())


def test_the_health_port_serves_only_health(server):
    with closing(Client(server.health_url, server.token)) as probe:
        replies = [probe.get(path) for path in ("/healthz", "/readyz")]
        refused = probe.get("/v1/config")
    assert [reply.status for reply in (*replies, refused)] == [200, 200, 404]
    assert "health port" in logged(server, refused)["error"]
    assert not [reply for reply in replies if reply.headers["X-Request-Id"] in server.log()]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_finishes_the_request_in_progress(database, warehouse, lake, number):
    body = b'{"namespace": ["late"]}'
    with (
        Serac.serve(database, file_roots=lake) as server,
        RawRequest.awaiting_body(server, f"{warehouse.path}/namespaces", len(body)) as request,
    ):
        assert "timeout" in warehouse.via(server).load().headers["Keep-Alive"], "This one stays open, and idle"
        server.process.send_signal(number)
        wait_until(lambda: not answers(server.url, "/healthz"), "new connections to be refused")
        assert (answers(server.health_url, "/healthz"), answers(server.health_url, "/readyz")) == (True, False)

        request.send(body)
        reply = request.reply()
        assert (reply.status, reply.headers["Connection"]) == (200, "close")
        assert server.process.wait() == 0
    assert warehouse.namespaces() == [["late"]]


def test_a_stalled_client_cannot_hold_up_a_stop(database, lake):
    with (
        Serac.serve(database, file_roots=lake, shutdown_timeout_seconds=0) as server,
        RawRequest.awaiting_body(server, "/v1/w/namespaces", 100),
    ):
        assert server.process.stop() == 0


def test_a_request_cut_short_has_no_effect(server, warehouse):
    with RawRequest.awaiting_body(server, f"{warehouse.path}/namespaces", 100) as request:
        request.send(b'{"namespace": ["half"]}')
    warehouse.new_namespace("whole")
    assert warehouse.namespaces() == [["whole"]]
