"""A loopback proxy in front of an S3 server that can delay, refuse or lose Serac's requests."""

import contextlib
import http.client
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from support.scripted_server import ScriptedServer

REFUSALS = {
    "full": (507, "XMinioStorageFull"),
    "failing": (500, "InternalError"),
    "throttling": (503, "SlowDown"),
    "denying": (403, "AccessDenied"),
}


@dataclass
class Trouble:
    """Lets `skip` requests pass, and then befalls `count` of them.

    `kind` is one of REFUSALS, or "slow" (the request is delayed), "late" (it is carried out, and its answer is
    delayed), "mute" (it is carried out, and the connection breaks) or "straggling" (the connection breaks, and the
    request is carried out after the delay).
    """

    kind: str
    count: int
    skip: int = 0
    seconds: float = 0.05
    hits: int = 0
    ended: threading.Event = field(default_factory=threading.Event)  # set it to cut the delays short

    @property
    def is_over(self):
        return self.hits == self.count


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self):
        self._store = http.client.HTTPConnection(self.server.owner.behind)
        with contextlib.closing(self._store), contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def finish(self):
        with contextlib.suppress(OSError):
            super().finish()

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        trouble = self.server.owner.due_trouble(self.command)
        kind = trouble and trouble.kind
        if kind in REFUSALS:
            status, code = REFUSALS[kind]
            return self._answer(status, f"<Error><Code>{code}</Code></Error>".encode())
        if kind == "straggling":
            self.connection.shutdown(socket.SHUT_RDWR)
        if kind in ("slow", "straggling"):
            trouble.ended.wait(trouble.seconds)
        self._store.request(self.command, self.path, body, dict(self.headers))
        reply = self._store.getresponse()
        content = reply.read()
        if kind == "late":
            trouble.ended.wait(trouble.seconds)
        if kind in ("mute", "straggling"):
            self.close_connection = True
        else:
            self._answer(reply.status, content)

    do_DELETE = do_POST = do_PUT = do_GET

    def _answer(self, status, content):
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class StoreProxy(ScriptedServer):
    def __init__(self, endpoint):
        self.behind = urlsplit(endpoint).netloc
        self._lock = threading.Lock()
        self._trouble = None
        super().__init__(_Handler)

    @contextlib.contextmanager
    def troubled(self, kind, count, **details):
        self._trouble = Trouble(kind, count, **details)
        try:
            yield self._trouble
        finally:
            self._trouble = None

    def due_trouble(self, method):
        with self._lock:
            trouble = self._trouble
            if not trouble or trouble.is_over or (trouble.kind == "full" and method != "PUT"):
                return None
            if trouble.skip:
                trouble.skip -= 1
                return None
            trouble.hits += 1
            return trouble
