"""The built binary, run as a user runs it."""

import json
import re
import signal
import tempfile
from pathlib import Path

from support.client import Client, answers
from support.environment import serac_binary
from support.process import Process, free_port
from support.secrecy import leaked_lines, never_log, new_secret

# Shared by every server, so that two on one database are replicas of each other.
ADMIN_TOKEN = new_secret()
SECRET_KEY = new_secret()

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def serve_settings(database_url, /, **settings):
    """Settings that work, on free loopback ports."""
    defaults = {
        "database_url": database_url,
        "listen": f"127.0.0.1:{free_port()}",
        "health_listen": f"127.0.0.1:{free_port()}",
        "admin_token": ADMIN_TOKEN,
        "secret_key": SECRET_KEY,
        "log_format": "json",
        # Most tests' snapshots have no manifests, and their stores are gone a minute later.
        "health_refresh_seconds": "0",
    }
    return defaults | settings


def _spawn(arguments, settings, environment=None, binary=None):
    for name in ("admin_token", "secret_key"):
        never_log(settings.get(name))
    env = {f"SERAC_{name.upper()}": str(value) for name, value in settings.items() if value is not None}
    # Were a setting lost, libpq would otherwise try this machine's own PostgreSQL.
    env["PGHOST"] = "/nonexistent"
    return Process([binary or serac_binary(), *arguments], env=env | (environment or {}), orphan_signal="TERM")


def _check_output(text):
    if report := _SANITIZER_REPORT.search(text):
        raise AssertionError(f"A sanitizer reported:\n{text[report.start() :][:8000]}")
    assert not leaked_lines(text), "A secret is in the server's output"


class Serac:
    """A running server. Settings are keyword arguments, passed in the environment; None leaves one unset.

    Leaving its `with` block, or `stop`, fails the test if it crashed, exits non-zero, printed a sanitizer's
    report or logged a secret.
    """

    running = set()

    def __init__(self, arguments, settings, *, url, health_url, token, environment=None, binary=None):
        self.url = url
        self.health_url = health_url
        self.token = token
        self.settings = settings
        self.client = Client(url, token)
        self._arguments = arguments
        self._environment = environment
        self._binary = binary

    @classmethod
    def serve(cls, database_url, *, config=None, wait=True, environment=None, binary=None, **settings):
        settings = serve_settings(database_url, **settings)
        server = cls(
            ["serve", *(["--config", config] if config else [])],
            settings,
            url=f"http://{settings['listen']}",
            health_url=f"http://{settings['health_listen']}",
            token=settings["admin_token"],
            environment=environment,
            binary=binary,
        )
        return server.start(wait=wait)

    @classmethod
    def dev(cls, data_dir=None, **settings):
        """Without `data_dir`, the data is in a temporary directory that lasts as long as this object."""
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        scratch = None if data_dir else tempfile.TemporaryDirectory(prefix="serac-dev-")
        data_dir = Path(data_dir or Path(scratch.name, "data"))
        if scratch:
            # As root, dev runs PostgreSQL as another user, who must be able to reach the directory.
            data_dir.parent.chmod(0o755)
        server = cls(["dev", "--data-dir", data_dir, "--port", port], settings, url=url, health_url=url, token=None)
        server.data_dir = data_dir
        server.port = port
        server._scratch = scratch
        return server.start()

    @staticmethod
    def run(*arguments, **settings):
        """Runs a command that should end by itself. The result has `.status`, `.stdout()` and `.stderr()`."""
        process = _spawn(arguments, settings)
        process.wait()
        _check_output(process.output())
        assert process.status >= 0, process.describe()
        return process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, *, wait=True):
        """Also starts a stopped server again, on the same ports."""
        self.process = _spawn(self._arguments, self.settings, self._environment, self._binary)
        self.pid = self.process.pid
        self._checked_bytes = 0
        if wait:
            self.wait_ready()
        Serac.running.add(self)
        return self

    def wait_ready(self):
        self.process.wait_for(lambda: answers(self.url, "/readyz"), "Serac to be ready")

    def log(self):
        return self.process.stderr()

    def log_records(self):
        """The complete lines of a JSON log."""
        return [json.loads(line) for line in self.log().split("\n")[:-1]]

    def _check_new_output(self):
        with self.process.stderr_path.open("rb") as log:
            log.seek(self._checked_bytes)
            fresh = log.read()
        self._checked_bytes += fresh.rfind(b"\n") + 1
        _check_output(fresh.decode(errors="replace"))

    def check(self):
        if self.process.status is not None:
            Serac.running.discard(self)
            raise AssertionError(f"The server died: {self.process.describe()}")
        self._check_new_output()

    def stop(self, number=signal.SIGTERM):
        if self not in Serac.running:
            return
        Serac.running.discard(self)
        status = self.process.stop(number)
        self.client.close()
        _check_output(self.process.output())
        assert status == (-number if number == signal.SIGKILL else 0), self.process.describe()

    def kill(self):
        self.stop(signal.SIGKILL)
