"""A private MinIO server."""

import functools
import os
import signal
import tempfile
import uuid
from datetime import UTC, datetime, timedelta

from support.client import answers
from support.environment import CACHE, require_tool
from support.process import Process, free_port
from support.secrecy import new_secret


class Minio:
    region = "us-east-1"

    def __init__(self):
        binary = require_tool(os.environ.get("SERAC_MINIO", CACHE / "minio/bin/minio"), "run make test-engines")
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.access_key = "serac-tests"
        self.secret_key = new_secret()
        self._directory = tempfile.TemporaryDirectory(prefix="serac-minio-")
        self._process = Process(
            [binary, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", f"{self._directory.name}/data"],
            env={
                "HOME": self._directory.name,
                "MINIO_ROOT_USER": self.access_key,
                "MINIO_ROOT_PASSWORD": self.secret_key,
                "MINIO_UPDATE": "off",
                "MINIO_CALLHOME_ENABLE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_DOMAIN": "localhost",
            },
        )
        self.pid = self._process.pid
        self._process.wait_for(lambda: answers(self.endpoint, "/minio/health/cluster"), "MinIO to start")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._process.stop(signal.SIGKILL)
        self._directory.cleanup()

    def s3(self, access_key=None, secret_key=None, session_token=None):
        """A boto3 client, with the root keys unless others are given."""
        # Imported here because it is slow to load and most runs never need it.
        import boto3
        from botocore.config import Config

        return boto3.session.Session().client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=self.region,
            aws_access_key_id=access_key or self.access_key,
            aws_secret_access_key=secret_key or self.secret_key,
            aws_session_token=session_token,
            config=Config(s3={"addressing_style": "path"}, proxies={}),
        )

    def create_bucket(self):
        """The name of a new, empty bucket."""
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.s3().create_bucket(Bucket=name)
        return name

    @functools.cached_property
    def _backdating(self):
        """A client that gives its objects' times, as another MinIO does when it replicates them."""

        def backdate(request, **_):
            request.headers["X-Minio-Source-Mtime"] = f"{datetime.now(UTC) - timedelta(days=4):%Y-%m-%dT%H:%M:%SZ}"

        s3 = self.s3()
        s3.meta.events.register("before-sign.s3.PutObject", backdate)
        return s3

    def put_old(self, location, content):
        """Writes an object that seems to be four days old."""
        bucket, key = location.removeprefix("s3://").split("/", 1)
        self._backdating.put_object(Bucket=bucket, Key=key, Body=content)

    def storage(self):
        """The `storage` object of a warehouse on this server."""
        return {
            "endpoint": self.endpoint,
            "region": self.region,
            "path-style-access": True,
            "access-key-id": self.access_key,
            "secret-access-key": self.secret_key,
        }
