"""Stands between Schemathesis and Serac. It aims most requests at real objects, and none at another host."""

import hashlib
import json
import random
import re
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

from support import bodies, contract
from support.access import Principal, Role, fresh_name
from support.catalog import Warehouse
from support.files import location_of
from support.scripted_aws import Bucket
from support.scripted_server import ScriptedServer

APIS = ("catalog", "management")

_NOT_PASSED_ON = {"authorization", "connection", "content-length", "host", "accept-encoding"}


class SigningBucket(Bucket):
    """Passes the storage check of a warehouse that signs. It has no STS."""

    def reply_to(self, request):
        if request.target == "/" or request.headers.get("x-forwarded-prefix", "/") != "/":
            return 403, ""
        if request.target.endswith("?uploads="):
            return 200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>"
        return (200, "") if request.method == "DELETE" else super().reply_to(request)


class World:
    """One object of each kind. With a `bucket` the warehouse is there, and signs."""

    def __init__(self, server, lake, bucket=None):
        in_bucket = bucket and {
            "location": f"s3://lake/{fresh_name('w')}",
            "storage": bucket.storage() | {"delegation": "remote-signing"},
        }
        self.warehouse = Warehouse.new(server.client, lake, **(in_bucket or {}))
        self.namespace = self.warehouse.new_namespace("sales")
        self.table = self.namespace.new_table("orders")
        self.view = self.namespace.new_view("totals")
        self.function = self.namespace.new_function("add_one")
        self.principal = Principal.new(server)
        self.role = Role.new(server).grant("manage", self.namespace)
        self.role.add(self.principal.name).ok(204)
        self.bucket = bucket

    def name_for(self, parameter, operation):
        if parameter == "name" and operation == "putWarehouse":
            return f"{self.warehouse.name}-spare"
        if parameter == "plan-id":
            return self.table.client.post(f"{self.table.path}/plan", {}).ok()["plan-id"]
        if parameter == "id" and operation in ("getJob", "cancelJob"):
            self.namespace.new_table(name := fresh_name("purged"))
            self.namespace.table(name).purge().ok(204)
            return self.warehouse.jobs()[0]["id"]
        if parameter == "id":
            return self.principal.secret_id
        return {
            **dict.fromkeys(("prefix", "name", "warehouse"), self.warehouse.name),
            **dict.fromkeys(("namespace", "parent"), "sales"),
            **dict.fromkeys(("principal", "owner"), self.principal.name),
            "table": self.table.name,
            "view": self.view.name,
            "function": self.function.name,
            "role": self.role.name,
        }.get(parameter)

    def _spare_file(self, operation):
        relation = (self.namespace.new_view if "View" in operation else self.namespace.new_table)(fresh_name("spare"))
        pointer = relation.pointer()
        relation.drop().ok(204)
        return pointer

    def _real(self, field, value, operation):
        relation = self.view if "View" in operation else self.table
        match field, value:
            case "namespace", list() if operation != "createNamespace":
                return ["sales"]
            case "source" | "identifier", dict():
                return value | relation.identifier
            case "destination", dict():
                return value | {"namespace": ["sales"]}
            case "location", str():
                return f"{self.warehouse.location}/{value}"
            case "metadata-location", str():
                return self._spare_file(operation)
            case "method", str():
                return "GET"
            case "uri", str() if self.bucket:
                return f"{self.bucket.url}/{self.table.metadata()['location'].removeprefix('s3://')}/a{quote(value)}"
            case "view-version", dict() if not value.get("representations"):
                return bodies.view_version()
            case "definitions" | "definition-log", list():
                return bodies.function()[field]
            case "warehouse" | "table" | "view" | "function" | "principal" | "role" | "owner", str():
                return self.name_for(field, operation)
            case "name", str() if operation == "putWarehouse":
                return self.name_for(field, operation)
            case "table-changes", list():
                return [self.aim(change, operation) for change in value[:1] or [self.table.change()]]
            case "updates", list():
                return [self.aim(item, operation) for item in value]
        return value

    def aim(self, body, operation):
        if not isinstance(body, dict):
            return body
        return {field: self._real(field, value, operation) for field, value in body.items()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.pass_on

    def pass_on(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        headers = {name: text for name, text in self.headers.items() if name.lower() not in _NOT_PASSED_ON}
        status, content_type, content = self.server.owner.relay(self.command, self.path, headers, body)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Relay(ScriptedServer):
    """`faults` has each 5xx, and each reply that the harness's own checks refuse."""

    def __init__(self, server, lake, bucket):
        self.statuses = defaultdict(Counter)
        self.faults = []
        self._serac, self._lake, self._bucket = server, lake, bucket
        self._world, self._world_is_for = None, None
        super().__init__(_Handler)

    def _confine(self, body):
        """Only a PUT with a location makes Serac contact a store, and each that passes here gets one of ours."""
        if not isinstance(body, dict) or not isinstance(body.get("location"), str):
            return body
        storage = body.get("storage")
        on_s3 = isinstance(storage, dict) and storage
        root = f"s3://lake/{fresh_name('w')}" if on_s3 else location_of(self._lake / fresh_name("w"))
        confined = body | {"location": root}
        if isinstance(extras := body.get("extra-locations"), list):
            confined["extra-locations"] = [f"{root}-/{item}" if isinstance(item, str) else item for item in extras]
        if on_s3:
            addresses = dict.fromkeys(("endpoint", "sts-endpoint", "client-endpoint"), self._bucket.url)
            fixed = addresses | {"path-style-access": True, "identity": "keys"}
            confined["storage"] = self._bucket.storage() | storage | fixed
        return confined

    def _world_for(self, operation):
        if self._world_is_for != operation:
            self._world = World(self._serac, self._lake, self._bucket if operation == "signRequest" else None)
            self._world_is_for = operation
        return self._world

    def _aim_target(self, template, target, operation, dice):
        world = self._world_for(operation)
        path, _, query = target.partition("?")

        def aimed(parameter, given):
            return dice.random() < 0.95 and world.name_for(parameter, operation) or given

        segments = zip(template.split("/"), path.split("/"), strict=True)
        path = "/".join(aimed(part[1:-1], given) if part[:1] == "{" else given for part, given in segments)
        query = re.sub(r"(?<![^&])([a-z]+)=([^&]*)", lambda pair: f"{pair[1]}={aimed(pair[1], pair[2])}", query)
        # A follower would hold the run up for a minute.
        query = re.sub(r"(?<![^&])wait=\d+", "wait=0", query)
        return f"{path}?{query}" if query else path

    def _send(self, method, target, headers, content):
        dice = random.Random(hashlib.sha256(f"{method} {target}".encode() + content).digest())
        description = contract.ours("catalog" if target.startswith("/v1/") else "management")
        described = description.find(method, target.partition("?")[0])
        operation = described and described["operationId"]
        client = self._serac.client
        if described:
            template = next(path for (_, path), item in description.operations().items() if item is described)
            target = self._aim_target(template, target, operation, dice)
            if dice.random() < 0.15:
                client = client.bearing(self._world.principal.token)

        try:
            body = json.loads(content)
        except ValueError:
            # What cannot be read here must not be JSON to Serac.
            content = b"!" + content if method == "PUT" and content else content
        else:
            body = self._world.aim(body, operation) if described and dice.random() < 0.9 else body
            content = json.dumps(self._confine(body) if method == "PUT" else body).encode()

        try:
            reply = client.request(method, target, content or None, headers=headers)
            # With one client, a 429 can only be a request that was retried until its deadline.
            assert reply.status < 500 and (reply.status != 429 or operation == "getToken"), reply
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe request had {headers} and {content[:2000]}") from None
        self.statuses[operation][reply.status] += 1
        if reply.status < 300 and re.match("delete|drop|rename|unregister|remove|putPrincipal", operation):
            self._world_is_for = None
        return reply

    def relay(self, method, target, headers, content):
        try:
            reply = self._send(method, target, headers, content)
        except Exception as error:
            self.faults.append(f"{method} {target}: {error!r}")
            return 500, "text/plain", b""
        return reply.status, reply.headers["Content-Type"] or "text/plain", reply.body
