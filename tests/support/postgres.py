"""Private PostgreSQL clusters."""

import copy
import glob
import itertools
import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import psycopg

from support.environment import require_tool
from support.process import Process, free_port, wait_until
from support.secrecy import new_secret


def postgres_program(name):
    """From SERAC_TEST_POSTGRES, an installation's prefix, or else Debian's newest."""
    if prefix := os.environ.get("SERAC_TEST_POSTGRES"):
        return require_tool(Path(prefix, "bin", name), "correct SERAC_TEST_POSTGRES")
    installed = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), key=lambda path: float(Path(path).parts[4]))
    return require_tool(installed[-1] if installed else name, "install the postgresql package")


class Postgres:
    """Serac signs in as an ordinary role, to databases whose default collation is not bytewise.

    Keyword arguments are server settings. fsync is off unless they say otherwise.
    """

    def __init__(self, **settings):
        initdb = postgres_program("initdb")
        self.password = new_secret()
        self._settings = {"fsync": "off", "max_connections": 300} | settings
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._take_place()

        options = ["--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256", "--no-sync"]
        options += ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        creation = self._run(initdb, *options)
        assert creation.wait() == 0, creation.describe()
        self.start()
        self.administer(f"CREATE ROLE serac LOGIN PASSWORD '{self.password}'")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _take_place(self):
        self.port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="serac-postgres-"))
        if self._user:
            os.chown(self._directory, self._user.pw_uid, self._user.pw_gid)

    def _run(self, program, *options):
        command = [program, "-D", self._directory / "data", *options]
        return Process(command, user=self._user, cwd=self._directory, orphan_signal="QUIT")

    def _connect(self):
        return psycopg.connect(host=str(self._directory), port=self.port, user="postgres", autocommit=True)

    def _answers(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def start(self):
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        self._process = self._run(
            postgres_program("postgres"), "-h", "127.0.0.1", "-p", self.port, "-k", self._directory, *options
        )
        self.pid = self._process.pid
        self._process.wait_for(self._answers, "PostgreSQL to start")

    @property
    def is_running(self):
        return self._process.status is None

    def stop(self, *, crash=False):
        """Keeps the data, for `start`. A crash skips the checkpoint, so that the next start must recover."""
        self._process.stop(signal.SIGQUIT if crash else signal.SIGINT)

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self._directory)

    def log(self):
        return self._process.stderr()

    def administer(self, statement):
        """Runs one statement as the superuser and returns its rows."""
        with self._connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_standby(self):
        standby = copy.copy(self)
        standby._take_place()
        standby.follow(self)
        return standby

    def follow(self, primary):
        """Starts again from a copy of `primary`, as its standby. It must be stopped."""
        shutil.rmtree(self._directory / "data", ignore_errors=True)
        source = [f"--host={primary._directory}", f"--port={primary.port}", "--username=postgres"]
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        backup = self._run(postgres_program("pg_basebackup"), *source, *options)
        assert backup.wait(300) == 0, backup.describe()
        self.start()

    def create_database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        self.administer(f"CREATE DATABASE {name} OWNER serac")
        return self.url_of(name)

    def url_of(self, name):
        return f"postgresql://serac:{self.password}@127.0.0.1:{self.port}/{name}?sslmode=disable"

    @staticmethod
    def query(url, statement, *parameters):
        """Runs one statement in the database at `url` and returns its rows."""
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []


class ReplicatedPostgres:
    """A primary and its synchronous standby. By default commits wait for nothing, so Serac must ask that they do."""

    def __init__(self, **settings):
        replicating = {"wal_keep_size": "128MB", "wal_init_zero": "off", "wal_retrieve_retry_interval": "50ms"}
        self.primary = Postgres(synchronous_commit="off", **replicating | settings)
        self.primary.administer("ALTER SYSTEM SET synchronous_standby_names = '*'")
        self.primary.administer("SELECT pg_reload_conf()")
        self.standby = self.primary.new_standby()
        self.await_standby()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.standby.close()
        self.primary.close()

    def url_of_both(self, database_url):
        """With the standby first, so that libpq has to pass it over."""
        hosts = f"@127.0.0.1:{self.standby.port},127.0.0.1:"
        return database_url.replace("@127.0.0.1:", hosts)

    def await_standby(self):
        [(written,)] = self.primary.administer("SELECT pg_current_wal_flush_lsn()")
        statement = f"SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND flush_lsn >= '{written}'"
        counting = f"SELECT EXISTS ({statement})"
        wait_until(lambda: self.primary.administer(counting)[0][0], "the standby to catch up", interval=0.05)

    def fail_over(self, announce=lambda primary: None):
        """Crashes the primary and promotes the standby, which may be stopped. The two then change roles."""
        self.primary.stop(crash=True)
        self.primary, self.standby = self.standby, self.primary
        if not self.primary.is_running:
            self.primary.start()
        assert self.primary.administer("SELECT pg_promote()") == [(True,)]
        announce(self.primary)
        self.standby.follow(self.primary)
        self.await_standby()
