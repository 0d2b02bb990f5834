"""Has requests signed for one table, and sends them as an engine would."""

import base64
import hashlib
import http.client
from urllib.parse import quote, urlsplit
from xml.sax.saxutils import escape

import boto3
from botocore import UNSIGNED
from botocore.config import Config

from engines.lake import split
from support.client import Reply

SIGNING = {"delegation": "remote-signing"}
ASKS_FOR_SIGNING = {"X-Iceberg-Access-Delegation": "remote-signing"}


def deletion(*keys):
    return "<Delete>" + "".join(f"<Object><Key>{escape(key)}</Key></Object>" for key in keys) + "</Delete>"


def md5_header(body):
    return {"Content-MD5": base64.b64encode(hashlib.md5(body.encode()).digest()).decode()}


def send(method, signature, body="", extra=None, *, may_be_cut=False):
    """Sends the path byte for byte, and always to loopback, whatever the host's name."""
    uri = urlsplit(signature["uri"])
    headers = {name.lower(): value for name, [value] in signature["headers"].items()}
    headers |= {name.lower(): value for name, value in (extra or {}).items()}
    connection = http.client.HTTPConnection("127.0.0.1", uri.port, timeout=60)
    try:
        target = uri.path + (f"?{uri.query}" if uri.query else "")
        connection.request(method, target, body.encode() if isinstance(body, str) else body, headers)
        response = connection.getresponse()
        try:
            content = response.read()
        except http.client.IncompleteRead as cut:
            if not may_be_cut:
                raise
            content = cut.partial
        return Reply(method, target, response.status, response.headers, content)
    finally:
        connection.close()


class Signer:
    """For a table as a create or a load returned it. `key` is its directory, and `url` that directory's address."""

    def __init__(self, lake, loaded, client=None):
        self.client = client or lake.client
        self.route = "/" + loaded["config"]["s3.signer.endpoint"]
        self.key = split(loaded["metadata"]["location"])["Key"]
        self.endpoint = loaded["config"]["s3.endpoint"]
        self.bucket_url = f"{self.endpoint}/{lake.bucket}"
        self.url = f"{self.bucket_url}/{quote(self.key)}"

    def sign(self, method, uri, headers=None, **fields):
        listed = {name: value if isinstance(value, list) else [value] for name, value in (headers or {}).items()}
        request = {"region": "us-east-1", "method": method, "uri": uri, "headers": listed}
        return self.client.post(self.route, request | fields)

    def call(self, method, uri, body="", headers=None):
        return send(method, self.sign(method, uri, headers).ok(), body, headers)

    def boto3(self):
        """A client without keys, whose every request Serac signs."""

        def sign(request, **_):
            signature = self.sign(request.method, request.url, dict(request.headers.items())).ok()
            request.url = signature["uri"]
            for name, [value] in signature["headers"].items():
                request.headers.add_header(name, value)

        s3 = boto3.client("s3", "us-east-1", endpoint_url=self.endpoint, config=Config(signature_version=UNSIGNED))
        s3.meta.events.register("before-sign.s3", sign)
        return s3

    def sign_deletion(self, body):
        return self.sign("POST", f"{self.bucket_url}?delete", md5_header(body), body=body)

    def delete(self, *keys):
        body = deletion(*keys)
        return send("POST", self.sign_deletion(body).ok(), body, md5_header(body))
