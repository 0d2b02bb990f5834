"""Loopback stand-ins for AWS: its three sources of keys, STS, and as much of S3 as Serac uses."""

import json
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from support.scripted_server import ScriptedServer
from support.secrecy import new_secret

ROLES = "/latest/meta-data/iam/security-credentials/"


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # by names in lower case
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, self.path, {name.lower(): text for name, text in self.headers.items()}, body)
        owner.requests.append(request)
        owner.answering.wait(120)
        status, reply = owner.next_replies.pop(0) if owner.next_replies else owner.reply_to(request)
        reply = reply if isinstance(reply, bytes) else reply.encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    do_DELETE = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


class _Scripted(ScriptedServer):
    """`next_replies` are statuses and bodies to give first. While `answering` is clear, requests hang."""

    def __init__(self):
        self.next_replies = []
        super().__init__(_Handler)


class KeySource(_Scripted):
    """STS, a container's agent and an instance's metadata service in one. It issues new keys every time."""

    def __init__(self):
        super().__init__()
        self.life_seconds = 3600
        self.issued = []
        self.session_token = new_secret()

    def _issue(self):
        expiry = datetime.fromtimestamp(time.time() + self.life_seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        keys = {"AccessKeyId": f"ASIA{secrets.token_hex(8).upper()}", "SecretAccessKey": new_secret()}
        self.issued.append(keys | {"Token": new_secret(), "Expiration": expiry})
        return self.issued[-1]

    def reply_to(self, request):
        if request.method == "POST":
            action = request.form["Action"]
            keys = "".join(f"<{name}>{text}</{name}>" for name, text in self._issue().items())
            result = f"<{action}Result><Credentials>{keys.replace('Token>', 'SessionToken>')}</Credentials>"
            return 200, f"<{action}Response>{result}</{action}Result></{action}Response>"
        if (request.method, request.target) == ("PUT", "/latest/api/token"):
            return 200, self.session_token
        if not request.target.startswith(ROLES):
            return 200, json.dumps(self._issue())
        if request.headers.get("x-aws-ec2-metadata-token") != self.session_token:
            return 401, ""
        return 200, "serac-node" if request.target == ROLES else json.dumps({"Code": "Success"} | self._issue())


class Bucket(_Scripted):
    """The bucket `lake`, by path. It takes any keys."""

    def __init__(self):
        super().__init__()
        self.objects = {}

    def storage(self):
        keys = {"access-key-id": "id", "secret-access-key": new_secret()}
        return {"endpoint": self.url, "delegation": "none"} | keys

    def reply_to(self, request):
        url = urlsplit(request.target)
        key = unquote(url.path).removeprefix("/lake/")
        if request.method == "PUT":
            self.objects[key] = request.body
            return 200, ""
        if request.method == "POST":
            for name in ElementTree.fromstring(request.body).iterfind(".//{*}Key"):
                self.objects.pop(name.text, None)
            return 200, "<DeleteResult/>"
        if url.query:
            query = dict(parse_qsl(url.query))
            names = [name for name in list(self.objects) if name.startswith(query["prefix"])][: int(query["max-keys"])]
            contents = "".join(f"<Contents><Key>{escape(name)}</Key></Contents>" for name in names)
            return 200, f"<ListBucketResult><IsTruncated>false</IsTruncated>{contents}</ListBucketResult>"
        return (200, self.objects[key]) if key in self.objects else (404, "<Error><Code>NoSuchKey</Code></Error>")


class SlowBucket(Bucket):
    """Reads of the files in `slow` hang until `released` is set."""

    def __init__(self):
        super().__init__()
        self.slow = set()
        self.hanging = []
        self.released = threading.Event()

    def reply_to(self, request):
        if f"s3:/{request.target}" in self.slow:
            self.hanging.append(request)
            self.released.wait(120)
        return super().reply_to(request)
