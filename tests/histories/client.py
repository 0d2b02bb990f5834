"""A client that spreads its requests over the replicas, gives up on some, and resends those that it safely can.

It speaks HTTP by hand, because the harness's own client would take several times as long as Serac does to answer.
"""

import json
import random
import socket
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from histories.history import DONE, REFUSED, SHED, UNKNOWN
from support import wait_until

MOST_COPIES = 12
TIMEOUTS_SECONDS = (0.2, 20, 20)
REFUSALS = {
    "AlreadyExistsException",
    "CommitFailedException",
    "NamespaceNotEmptyException",
    "NoSuchNamespaceException",
    "NoSuchTableException",
    "NoSuchWarehouseException",
}


@dataclass
class Answer:
    status: int = 0  # if none came
    json: dict = None
    was_sent: bool = True

    @property
    def error(self):
        return self.json["error"] if self.status >= 400 else {"type": "", "message": ""}


class _Connection:
    def __init__(self, url):
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), timeout=20)
        self._stream = self.socket.makefile("rb")

    def close(self):
        self._stream.close()
        self.socket.close()

    def _read_line(self):
        if not (line := self._stream.readline()).endswith(b"\n"):
            raise ConnectionResetError
        return line.rstrip().lower()

    def read_answer(self):
        status, length = int(self._read_line().split()[1]), 0
        while header := self._read_line():
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if len(body := self._stream.read(length)) < length:
            raise ConnectionResetError
        return Answer(status, json.loads(body) if body else None)


class Client:
    def __init__(self, cluster, number, seed):
        self.cluster = cluster
        self.number = number
        self.dice = random.Random(seed)
        self.commits = 0
        self._connections = {}

    def close(self):
        while self._connections:
            self._connections.popitem()[1].close()

    def _exchange(self, request, may_lose_reply=False):
        url = self.dice.choice(self.cluster.replicas).url
        try:
            connection = self._connections.pop(url, None) or _Connection(url)
        except OSError:
            self.cluster.check_replicas()
            return Answer(was_sent=False)
        with suppress(OSError):
            connection.socket.settimeout(self.dice.choice(TIMEOUTS_SECONDS))
            connection.socket.sendall(request)
            if not (may_lose_reply and self.cluster.loses_reply()):
                answer = connection.read_answer()
                self._connections[url] = connection
                return answer
        connection.close()
        return Answer()

    def _request(self, method, path, body=None, token=None, key=None):
        content = json.dumps(body) if body else ""
        return (
            f"{method} {path} HTTP/1.1\r\nHost: serac\r\nAuthorization: Bearer {token or self.cluster.admin_token}\r\n"
            + (f"Idempotency-Key: {key}\r\n" if key else "")
            + f"Content-Length: {len(content)}\r\n\r\n{content}"
        ).encode()

    def _judge(self, history, call, answer, excuse, is_change):
        """What one copy's answer says of that copy."""
        if 200 <= answer.status < 300:
            return DONE
        if answer.status in (404, 409) and answer.error["type"] in REFUSALS:
            return REFUSED
        if not answer.was_sent or answer.status == 429 or (excuse and excuse in answer.error["message"]):
            return SHED
        usual = (500, "CommitStateUnknownException") if is_change else (503, "ServiceUnavailableException")
        if answer.status and (answer.status, answer.error["type"]) != usual:
            history.improper_answers.append(f"{call.text}: {answer}")
        return UNKNOWN if is_change else SHED

    def _begin(self, call):
        call.client, call.start = self.number, time.monotonic_ns()

    def _end(self, history, call, answer):
        call.end = time.monotonic_ns()
        history.record(call)
        if call.outcome in (SHED, UNKNOWN) and answer.status != 400:
            time.sleep(0.05)
        return answer

    def get(self, path, token=None):
        """Outside any history."""
        return self._exchange(self._request("GET", path, token=token))

    def send(self, method, path, body=None):
        """Once, and outside any history."""
        return self._exchange(self._request(method, path, body))

    def insist(self, path, token=None):
        """A busy machine can make even a healthy replica miss its deadline."""

        def attempt():
            answer = self.get(path, token)
            return None if answer.status in (0, 429, 503) else answer

        return wait_until(attempt, f"an answer to {path}")

    def read(self, history, call, path, token=None):
        """Sets the call's outcome and records it. The caller adds what it saw."""
        self._begin(call)
        answer = self.get(path, token)
        call.outcome = self._judge(history, call, answer, None, is_change=False)
        return self._end(history, call, answer)

    def change(self, history, call, method, path, body=None, *, takes_key=True, settled_by=None, excuse=None):
        """Sets the call's outcome and records it.

        A change with an Idempotency-Key is resent until it is done or refused. One without is resent only if it has
        `settled_by`, which says whether a refusal speaks for the earlier copies too. A refusal whose message has
        `excuse` is for a reason that the model does not know.
        """
        key = uuid.uuid4() if takes_key and self.dice.random() < 0.6 else None
        request = self._request(method, path, body, key=key)
        in_doubt = False
        self._begin(call)
        for copy in range(MOST_COPIES if key or settled_by else 1):
            if copy > 1:
                time.sleep(0.01 * copy**2)
            answer = self._exchange(request, may_lose_reply=True)
            call.outcome = self._judge(history, call, answer, excuse, is_change=True)
            in_doubt = in_doubt or call.outcome == UNKNOWN
            is_final = 200 <= answer.status < 500 and answer.status != 429
            speaks_for_all = is_final and (key or call.outcome == DONE or (settled_by and settled_by(answer)))
            if in_doubt and not speaks_for_all:
                call.outcome = UNKNOWN
            if is_final:
                break
        return self._end(history, call, answer)
