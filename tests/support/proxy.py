"""A loopback proxy in front of PostgreSQL that can cut or stall Serac's connections."""

import contextlib
import socket
import threading
from dataclasses import dataclass, field

# Sync and Query: the messages after which a client waits for an answer.
_ENDS_OF_ROUND_TRIPS = (b"S", b"Q")
_PATIENCE_SECONDS = 60
_FAILING_QUERY = b"Q" + (15).to_bytes(4) + b"SELECT 1/0\0"

# In the parameters of each statement that changes the catalog, and of the one that asks whether it did.
CHANGE = b'"caller-id"'


@dataclass
class Cut:
    """Breaks the connection that makes the `countdown`th round trip from now, of those that hold `matching`.

    `moment` is "before" (the database never gets the statement), "after" (it ran, and the answer is lost) or
    "during" (the connection breaks first, and the statement arrives late). With "refused" the connection lasts, and
    the database answers with an error.
    """

    moment: str
    countdown: int
    matching: bytes = b""
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def happened(self):
        return self.countdown <= 0


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _messages(stream):
    """(type, bytes) of each message that a client sends. The first has no type."""
    kind = b""
    while len(length := stream.read(4)) == 4:
        yield kind, kind + length + stream.read(int.from_bytes(length) - 4)
        kind = stream.read(1)


class DatabaseProxy:
    def __init__(self, postgres):
        self.point_at(postgres)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._lock = threading.Lock()
        self._cut = None
        self._stalling = b""
        self._flowing = threading.Event()
        self._flowing.set()
        self._answering = threading.Event()
        self._answering.set()
        self._holding = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self._listener.close()

    def point_at(self, postgres):
        """For new connections, as when an address moves after a failover."""
        self._database_port = postgres.port

    def url_for(self, database_url):
        return database_url.replace(f":{self._database_port}/", f":{self._listener.getsockname()[1]}/")

    @contextlib.contextmanager
    def cutting(self, moment, round_trip, matching=b""):
        """When the block ends, the database has finished with whatever it was sent."""
        self._cut = cut = Cut(moment, round_trip, matching)
        try:
            yield cut
        finally:
            with self._lock:
                self._cut = None
        assert not cut.happened or cut.done.wait(_PATIENCE_SECONDS)

    @contextlib.contextmanager
    def _closed(self, gate):
        self._holding.clear()
        gate.clear()
        try:
            yield self._holding
        finally:
            gate.set()

    def _pass(self, gate):
        if not gate.is_set():
            self._holding.set()
            gate.wait(_PATIENCE_SECONDS)

    def stalled(self, matching=b""):
        """Passes nothing on that holds `matching`. Yields an event that is set once something is held."""
        self._stalling = matching
        return self._closed(self._flowing)

    def holding_answers(self):
        """The same, but statements run, and only their answers are held."""
        return self._closed(self._answering)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _due_cut(self, batch):
        with self._lock:
            if (cut := self._cut) and not cut.happened and cut.matching in batch:
                cut.countdown -= 1
                return cut if cut.happened else None
        return None

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(("127.0.0.1", self._database_port)) as db:
            for end in (client, db):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            muted = threading.Event()
            answers = threading.Thread(target=self._relay_answers, args=(db, client, muted), daemon=True)
            answers.start()
            cut, unsent = self._relay_requests(client, db)
            muted.set()
            if cut and cut.moment == "during":
                _hang_up(client)
                # Long enough for Serac to look for the commit, and not find it.
                cut.done.wait(0.1)
            with contextlib.suppress(OSError):
                if cut and cut.moment != "before":
                    db.sendall(unsent)
                # PostgreSQL runs what it has received, and then closes its side.
                db.shutdown(socket.SHUT_WR)
            answers.join()
            if cut:
                cut.done.set()

    def _relay_requests(self, client, db):
        """Ends with the connection, or returns a cut that is due and the round trip that it interrupts."""
        batch = b""
        with contextlib.suppress(OSError), client.makefile("rb") as stream:
            for kind, message in _messages(stream):
                batch += message
                if kind in (b"P", b"B", b"D", b"E"):
                    continue
                if self._stalling in batch:
                    self._pass(self._flowing)
                if kind in _ENDS_OF_ROUND_TRIPS and (cut := self._due_cut(batch)):
                    if cut.moment != "refused":
                        return cut, batch
                    batch = _FAILING_QUERY
                    cut.done.set()
                db.sendall(batch)
                batch = b""
        return None, b""

    def _relay_answers(self, db, client, muted):
        with contextlib.suppress(OSError):
            while data := db.recv(65536):
                self._pass(self._answering)
                if not muted.is_set():
                    client.sendall(data)
        _hang_up(client)
