"""Clients that are idle, slow or patient."""

import http.client
import json
import resource
import select
import socket
import threading
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

from support import Reply, wait_until


def head(server, method, path, length=0, *, signed_in=True):
    token = f"Authorization: Bearer {server.token}\r\n" if signed_in else ""
    return f"{method} {path} HTTP/1.1\r\nHost: serac\r\n{token}Content-Length: {length}\r\n\r\n".encode()


def unchecked(server, method, path, body=None):
    """Without the harness's checks, which cost more than Serac does on a reply of megabytes."""
    with closing(http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=300)) as connection:
        connection.request(method, path, body and json.dumps(body), {"Authorization": f"Bearer {server.token}"})
        response = connection.getresponse()
        return Reply(method, path, response.status, response.headers, response.read())


def was_closed(connection):
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    return bool(poller.poll(0))


class Dawdlers:
    """Connections to a test's own server. Each second, each sends a byte or reads one, if `each_second` says so."""

    def __init__(self, url, each_second=None):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.connections = []
        self._port = urlsplit(url).port
        self._each_second = each_second
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._dawdle)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._thread.join()
        for connection in self.connections:
            connection.close()

    def _dawdle(self):
        while self._each_second and not self._ending.wait(1):
            for connection in list(self.connections):
                with suppress(OSError):
                    connection.send(b"x") if self._each_second == "send" else connection.recv(1)

    def add(self, opening=b""):
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(("127.0.0.1", self._port))
        connection.sendall(opening)
        connection.setblocking(False)
        self.connections.append(connection)

    def count_open(self):
        return sum(not was_closed(connection) for connection in self.connections)


def assert_refused_clearly(reply):
    reply.fails(429, "TooManyRequestsException", "Too many")
    assert reply.headers["Retry-After"] == "1"


def patiently(request):
    """Repeats it as a client would, until the reply is not a 429."""

    def attempt():
        if (reply := request()).status != 429:
            return reply
        assert_refused_clearly(reply)
        return None

    started = time.monotonic()
    reply = wait_until(attempt, "the request to get its turn", timeout=300, interval=0.5)
    reply.seconds = time.monotonic() - started
    return reply
