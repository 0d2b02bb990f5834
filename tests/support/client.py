"""An HTTP client that sends paths exactly as written, never resends, and checks every reply."""

import copy
import http.client
import json
import select
import threading
from dataclasses import dataclass
from functools import cached_property, partialmethod
from urllib.parse import quote, urlencode, urlsplit

from support import contract
from support.secrecy import check_reply, note_secrets


def answers(url, path):
    """Whether a GET gives 200, for waiting on a server."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


@dataclass(repr=False)
class Reply:
    method: str
    target: str
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def __repr__(self):
        return f"<{self.method} {self.target[:300]} -> {self.status} {self.body[:600]!r}>"

    @cached_property
    def json(self):
        return json.loads(self.body)

    def ok(self, status=200):
        """Asserts the status, and returns the parsed body if there is one."""
        assert self.status == status, self
        return self.json if self.body else None

    def fails(self, status, error_type=None, containing=""):
        """Asserts an error, and returns its message."""
        assert self.status == status, self
        error = self.json["error"]
        assert error_type in (None, error["type"]), self
        assert containing in error["message"], self
        return error["message"]

    def refuses(self, status, code, containing=""):
        """Like `fails`, for the token route's flat errors."""
        assert (self.status, self.json.get("error")) == (status, code), self
        assert containing in self.json["error_description"], self
        return self.json["error_description"]


class Client:
    """Keeps one connection per thread. `get`, `post` and the rest take the arguments of `request`."""

    def __init__(self, url, token=None, headers=None):
        self.url = url
        self._headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        self._connections = {}

    def bearing(self, token):
        """A client that sends another token, or none, over the same connections."""
        other = copy.copy(self)
        other._headers = self._headers | {"Authorization": token and f"Bearer {token}"}
        return other

    def close(self):
        """Not those that other threads are using."""
        for thread in list(self._connections):
            if connection := self._connections.pop(thread, None):
                connection.close()

    def _new_connection(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=300)

    def _take_connection(self):
        connection = self._connections.pop(threading.get_ident(), None) or self._new_connection()
        if connection.sock:
            # An idle connection is readable only when the server has closed it.
            poller = select.poll()
            poller.register(connection.sock, select.POLLIN)
            if poller.poll(0):
                connection.close()
        return connection

    def request(self, method, path, body=None, *, params=None, headers=None):
        """A `body` of bytes is sent as it is, any other as JSON. A header whose value is None is left out."""
        target = f"{path}?{urlencode(params, quote_via=quote)}" if params else path
        content_type = {} if body is None else {"Content-Type": "application/json"}
        headers = content_type | self._headers | (headers or {})
        if body is not None and not isinstance(body, bytes):
            note_secrets(body)
            body = json.dumps(body).encode()

        connection = self._take_connection()
        try:
            connection.request(method, target, body, {k: v for k, v in headers.items() if v is not None})
            response = connection.getresponse()
            reply = Reply(method, target, response.status, response.headers, response.read())
        except BaseException:
            connection.close()
            raise
        self._connections[threading.get_ident()] = connection
        contract.check(reply)
        check_reply(reply)
        return reply

    get = partialmethod(request, "GET")
    head = partialmethod(request, "HEAD")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    delete = partialmethod(request, "DELETE")
