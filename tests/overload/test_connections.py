"""Idle and slow clients cannot keep others out."""

import json
import time
from contextlib import ExitStack

import pytest

from overload.capped import MEGABYTE, MEMORY_MB, is_sanitized
from overload.clients import Dawdlers, assert_refused_clearly, head, patiently
from support import LONG, Process, serac_binary, wait_until
from support.bodies import set_properties
from support.client import answers
from support.metrics import Metrics
from support.serac import serve_settings
from support.wire import RawRequest

CONNECTIONS = 2 * MEMORY_MB
HEALTH_CONNECTIONS = 64


def cut(server, reason):
    return Metrics(server).total("serac_connections_cut_total", reason=reason)


def on_a_new_connection(server, request):
    server.client.close()
    return patiently(request)


def test_ten_thousand_idle_connections(server, table):
    count, slowest = 1_000 if is_sanitized() else 10_000, 0
    with Dawdlers(server.url) as idlers:
        for number in range(1, count + 1):
            idlers.add()
            if number % (count // 4) == 0:
                reply = on_a_new_connection(server, lambda: table.commit(set_properties({"a": "b"})))
                assert reply.status == 200
                slowest = max(slowest, reply.seconds)
        assert Metrics(server).total("serac_connections") <= CONNECTIONS + HEALTH_CONNECTIONS
        assert cut(server, "crowding") >= count // 2
    print(f"slowest commit: {slowest:.2f} s")


def test_idle_connections_to_the_health_port(server):
    with Dawdlers(server.health_url) as idlers:
        for _ in range(200):
            idlers.add()
        assert answers(server.health_url, "/readyz")
        assert idlers.count_open() <= HEALTH_CONNECTIONS


@pytest.mark.parametrize("part", ["headers", "a stranger's body", "a body"])
def test_a_houseful_that_sends_a_byte_a_second(server, table, part):
    opening = head(server, "POST", table.path, 50_000, signed_in=part == "a body")
    with Dawdlers(server.url, "send") as senders:
        for _ in range(2 * CONNECTIONS):
            senders.add(opening[:-2] if part == "headers" else opening)
        reply = on_a_new_connection(server, table.load)
        assert reply.status == 200
    print(f"served after {reply.seconds:.2f} s")


@pytest.mark.parametrize("settings", [{"max_connections": 20}])
def test_with_every_connection_busy_a_newcomer_is_told_to_come_back(server):
    path, body = "/v1/absent/namespaces", b'{"namespace": ["n"]}'.ljust(200_000)
    with ExitStack() as stack:
        busy = [stack.enter_context(RawRequest.awaiting_body(server, path, len(body))) for _ in range(18)]
        for request in busy:
            request.send(body[:100_000])
        reply = server.client.post(path, body)
        for request in busy:
            request.send(body[100_000:])
        assert_refused_clearly(reply)
        assert reply.headers["Connection"] == "close"
        for request in busy:
            request.reply().fails(404, "NoSuchWarehouseException")


def test_slow_senders_cannot_keep_the_memory_for_bodies(server, table):
    most = MEMORY_MB // 32 * MEGABYTE
    body = json.dumps({"requirements": [], "updates": []}).encode().ljust(MEGABYTE)
    with Dawdlers(server.url, "send") as senders:

        def one_more_fills_it():
            senders.add(head(server, "POST", table.path, most) + b" " * (most - 1000))
            time.sleep(0.2)
            return table.send(body).status == 429

        wait_until(one_more_fills_it, "the slow senders to have the memory")
        patiently(lambda: table.send(body)).ok()
        assert cut(server, "overload") >= 1


@pytest.mark.parametrize("settings", [{"request_timeout_seconds": 5}])
def test_a_trickle_times_out_but_a_slow_line_does_not(server, table):
    table.commit(set_properties({"large": "x" * 3 * MEGABYTE})).ok()
    body = json.dumps({"requirements": [], "updates": []}).encode().ljust(3 * MEGABYTE)
    with (
        RawRequest.awaiting_body(server, table.path, len(body)) as steady,
        Dawdlers(server.url, "send") as sender,
        Dawdlers(server.url, "read") as reader,
    ):
        sender.add(head(server, "POST", table.path, 50_000))
        reader.add(head(server, "GET", table.path))
        sent = 0
        while sender.count_open() + reader.count_open() and sent < len(body) - 10_000:
            steady.send(body[sent : sent + 10_000])
            sent += 10_000
            time.sleep(0.2)
        assert sender.count_open() + reader.count_open() == 0
        steady.send(body[sent:])
        assert steady.reply().status == 200
    assert cut(server, "timeout") == 2


@pytest.mark.skipif(not LONG, reason="It waits for two minutes")
def test_headers_that_never_end_time_out(server):
    with Dawdlers(server.url, "send") as sender:
        sender.add(b"GET /v1/config HTTP/1.1\r\n")
        wait_until(lambda: not sender.count_open(), "the connection to be cut", timeout=300, interval=1)


def test_clients_leave_descriptors_for_the_rest(database):
    settings = serve_settings(database)
    variables = {f"SERAC_{name.upper()}": value for name, value in settings.items()}
    url = f"http://{settings['listen']}"
    server = Process(["prlimit", "--nofile=128", serac_binary(), "serve"], env=variables)
    try:
        server.wait_for(lambda: answers(url, "/readyz"), "Serac to be ready")
        with Dawdlers(url) as idlers:
            for _ in range(200):
                idlers.add()
            assert answers(url, "/readyz") and answers(f"http://{settings['health_listen']}", "/readyz")
    finally:
        assert server.stop() == 0, server.describe()
    assert "limit on open files" in server.stderr()
