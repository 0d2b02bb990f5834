"""Three replicas, and all that they stand on."""

import os
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import psycopg

from support import Minio, Postgres, Serac
from support.access import Principal
from support.files import files_in, location_of, path_of, put_file
from support.host import Host
from support.postgres import ReplicatedPostgres
from support.proxy import DatabaseProxy
from support.store_proxy import StoreProxy

REPLICAS = 3
LEASE_SECONDS = 60
REQUEST_TIMEOUT_SECONDS = 2
SETTINGS = {
    "request_timeout_seconds": REQUEST_TIMEOUT_SECONDS,
    "job_poll_seconds": 1,
    "database_pool_size": 4,
    # Small caches, so that they fill up and evict.
    "cache_mb": 1,
    "memory_mb": 32,
}


class LocalWarehouse:
    share = 0.95  # of the operations
    namespaces = 4  # in use at once

    def __init__(self, directory):
        self.location = location_of(directory)
        self.settings = {}

    def files(self, namespace):
        return {location_of(path) for path in files_in(path_of(self.location) / namespace)}

    def read(self, file):
        return path_of(file).read_bytes()

    def write(self, file, content):
        put_file(path_of(file), content)

    def make_old(self, file, content=None):
        with suppress(FileNotFoundError):
            os.utime(path_of(file), (time.time() - 4 * 86400,) * 2)


class S3Warehouse:
    """Serac reaches it through the proxy, and the checks directly."""

    share = 0.05
    namespaces = 1

    def __init__(self, minio, proxy):
        self._minio, self._s3, self._bucket = minio, minio.s3(), minio.create_bucket()
        self.location = f"s3://{self._bucket}"
        self.settings = {"storage": minio.storage() | {"endpoint": proxy.url}}

    def files(self, namespace):
        pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=f"{namespace}/")
        return {f"{self.location}/{entry['Key']}" for page in pages for entry in page.get("Contents", ())}

    def read(self, file):
        try:
            return self._s3.get_object(Bucket=self._bucket, Key=file.removeprefix(f"{self.location}/"))["Body"].read()
        except self._s3.exceptions.NoSuchKey:
            raise FileNotFoundError(file) from None

    def write(self, file, content):
        self._s3.put_object(Bucket=self._bucket, Key=file.removeprefix(f"{self.location}/"), Body=content)

    def make_old(self, file, content=None):
        """It has to be written again, so without its content it stays young."""
        if content:
            self._minio.put_old(file, content)


@dataclass
class Services:
    postgres: ReplicatedPostgres
    database_proxy: DatabaseProxy
    minio: Minio
    store_proxy: StoreProxy


class Cluster:
    """A new catalog on these services. `reader` is a principal that begins with no grant."""

    def __init__(self, services, directory):
        self.services = services
        self.directory = directory
        self.replies_to_lose = 0
        self._losing = threading.Lock()
        self.events_cursor = "0"
        self.warehouses = {
            "local": LocalWarehouse(directory / "lake"),
            "s3": S3Warehouse(services.minio, services.store_proxy),
        }
        # Their dropped tables can come back.
        self.tended_warehouses = {
            "tended-local": LocalWarehouse(directory / "tended"),
            "tended-s3": S3Warehouse(services.minio, services.store_proxy),
        }
        self.abandoned_jobs = {}  # by id, the attempt that each was at when its replica was killed
        self.database_url = services.database_proxy.url_for(services.postgres.primary.create_database())
        self._set_up()
        self.hosts = {}
        with ExitStack() as stack:
            for host in (Host() for _ in range(REPLICAS)):
                replica = Serac.serve(self.database_url, environment=host.environment, file_roots=directory, **SETTINGS)
                self.hosts[stack.enter_context(replica)] = host
            self._running = stack.pop_all()
        self.replicas = list(self.hosts)

    def _set_up(self):
        """Through a server with the usual deadlines, since none of this may fail."""
        with Serac.serve(self.database_url, file_roots=self.directory, token_lifetime_seconds=86400) as server:
            for name, warehouse in (self.warehouses | self.tended_warehouses).items():
                grace = 86400 if name in self.tended_warehouses else 0
                body = {"location": warehouse.location, "purge-grace-seconds": grace} | warehouse.settings
                server.client.put(f"/management/v1/warehouses/{name}", body).ok()
            self.reader = Principal.new(server)
            self.admin_token = server.token

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.set_clocks_right()
        self._running.close()

    def set_clocks_right(self):
        for host in self.hosts.values():
            host.skew_clock(0)

    def query(self, statement):
        """Past the proxy and its faults. None while the primary is down, or is yet to be promoted."""
        url = self.services.postgres.primary.url_of(urlsplit(self.database_url).path[1:])
        with suppress(psycopg.OperationalError):
            return Postgres.query(f"{url}&target_session_attrs=read-write", statement)

    def hasten_jobs(self):
        """Ends the pauses after failures, and the leases that nobody is renewing."""
        self.query(
            "UPDATE serac.jobs SET due_at = now() WHERE id IN (SELECT id FROM serac.jobs WHERE type <> 'purge'"
            f" AND due_at > now() AND (state = 'queued' OR due_at < now() + interval '{LEASE_SECONDS - 3} s')"
            " FOR UPDATE SKIP LOCKED)"
        )

    def loses_reply(self):
        with self._losing:
            loses = self.replies_to_lose > 0
            self.replies_to_lose -= loses
            return loses

    def check_replicas(self):
        """Fails if one has ended that no fault ended."""
        for replica in self.replicas:
            process = replica.process
            has_died = process.status is not None and replica in Serac.running and replica.process is process
            assert not has_died, f"A replica died: {process.describe()}"
