"""Whatever is sent, the answer is a success or a 4xx that changed nothing."""

import copy
import itertools
import json
import re

import pytest

from support import Client, bodies
from support.access import MANAGEMENT, fresh_name
from support.bodies import column, struct, update
from support.contract import TOKENS_PATH, ours
from support.files import files_in, write_foreign_table
from support.secrecy import new_secret

ODD_VALUES = [None, True, -1, 2**63 - 1, 1.5, "", "?", [], [None], {}]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "JSON"),
        (b"namespace=a", "line 1"),
        (b'{"namespace": ["a"]', "line 1"),
        (b'{\r\n"namespace": ["a"],\r\n}', "line 3"),
        (b'{"namespace": ["a"]} {}', "line 1"),
        (b'{"namespace": ["\xff"]}', "0xff"),
        (b'{"namespace": ["\\ud800"]}', "Unicode"),
        (b'{"namespace": ["a"], "properties": {"k": "\\u0000"}}', "\\u0000"),
        ('{"namespace": ["a"]}'.encode("utf-16"), "JSON"),
        (b'[["a"]]', "object"),
        (b"{}", "namespace"),
        (b'{"namespace": "a"}', "namespace"),
        (b'{"namespace": ["a"], "properties": {"retention": 7}}', "retention"),
    ],
)
def test_the_cause_is_named(client, warehouse, body, cause):
    client.post(f"{warehouse.path}/namespaces", body).fails(400, containing=cause)
    assert warehouse.namespaces() == []


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "Application/JSON; charset=UTF-8"])
def test_json_as_curl_and_notepad_send_it(client, warehouse, content_type):
    body = b'\xef\xbb\xbf\r\n{\r\n\t"namespace": ["a"]\r\n}\r\n'
    client.post(f"{warehouse.path}/namespaces", body, headers={"Content-Type": content_type}).ok()
    assert warehouse.namespaces() == [["a"]]


def test_unknown_routes_and_methods(client, table):
    for path in ("/v1", "/v2/config", "/management/v1/nothing", f"{table.path}/nothing"):
        client.get(path).fails(404)
    reply = client.put(table.path, {})
    reply.fails(405)
    assert {method.strip() for method in reply.headers["Allow"].split(",")} == {"GET", "HEAD", "POST", "DELETE"}


def test_every_route_but_health_and_sign_in_needs_the_token(server):
    routes = ours("catalog").operations() | ours("management").operations()
    del routes["POST", TOKENS_PATH], routes["GET", "/metrics"]
    routes = [(method, path) for method, path in routes if not re.match(r"/$|/ui|/management/v1/sign-in", path)]
    stranger = Client(server.url)
    for offered in (None, "Bearer", f"Bearer {server.token[:-1]}", f"Bearer {server.token}0", f"Basic {server.token}"):
        for method, path in routes:
            reply = stranger.request(method, path.replace("{", "").replace("}", ""), headers={"Authorization": offered})
            assert reply.status == (200 if path in ("/healthz", "/readyz") else 401), reply
    stranger.get("/management/v1/warehouses", headers={"Authorization": f"bearer  {server.token}"}).ok()
    stranger.close()


def paths_in(node):
    """The keys that lead to each value below `node`."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield [key]
        yield from ([key, *rest] for rest in paths_in(child))


def with_value(body, keys, value):
    node = body = copy.deepcopy(body)
    for key in keys[:-1]:
        node = node[key]
    node[keys[-1]] = value
    return body


SPEC = {"spec-id": 1, "fields": [{"source-id": 1, "field-id": 1000, "name": "p", "transform": "bucket[4]"}]}
SORT_FIELD = {"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-last"}
ORDER = {"order-id": 1, "fields": [SORT_FIELD]}
MAP = {"type": "map", "key-id": 3, "key": "string", "value-id": 4, "value": "decimal(9,2)", "value-required": False}


def valid_request(kind, namespace, name):
    """A path and a body that succeed, on objects made for the purpose."""
    warehouse, table, properties = namespace.warehouse, namespace.table(name), {"k": "v"}
    match kind:
        case "namespace":
            return f"{warehouse.path}/namespaces", {"namespace": [name], "properties": properties}
        case "properties":
            return f"{namespace.path}/properties", {"updates": properties, "removals": ["x"]}
        case "create":
            schema = struct(column(1, "id", "long", required=True), column(2, "m", MAP)) | {"identifier-field-ids": [1]}
            body = {"name": name, "schema": schema, "partition-spec": SPEC, "write-order": ORDER}
            location = f"{warehouse.location}/{name}"
            return f"{namespace.path}/tables", body | {"location": location, "stage-create": False}
        case "view":
            body = {"name": name, "schema": struct(), "view-version": bodies.view_version(), "properties": properties}
            return f"{namespace.path}/views", body
        case "register":
            file = write_foreign_table(warehouse.directory / name)
            return f"{namespace.path}/register", {"name": name, "metadata-location": file, "overwrite": False}
    metadata = table.create(properties={"format-version": "3"}).ok()["metadata"]
    match kind:
        case "rename":
            names = {"source": table.identifier, "destination": namespace.table(f"{name}-new").identifier}
            return f"{warehouse.path}/tables/rename", names
        case "append":
            return table.path, bodies.append(metadata)
        case "transaction":
            change = table.change(update("add-spec", spec=SPEC), update("add-sort-order", sort_order=ORDER))
            return f"{warehouse.path}/transactions/commit", json.loads(json.dumps({"table-changes": [change]}))


@pytest.mark.parametrize(
    "kind", ["namespace", "properties", "create", "view", "register", "rename", "append", "transaction"]
)
def test_any_value_in_any_field(client, warehouse, namespace, kind):
    """The client checks each reply, so a value that is accepted must also leave well-formed metadata."""
    requests = (valid_request(kind, namespace, f"n{number}") for number in itertools.count())
    path, body = next(requests)
    for keys in list(paths_in(body)):
        for value in ODD_VALUES:
            reply = client.post(path, with_value(body, keys, value))
            assert reply.status in (200, 204, 400, 404, 409), (keys, value, reply)
            if reply.status < 400:
                path, body = next(requests)
    assert client.post(path, body).status in (200, 204), "The refused requests left something in the way"


def test_a_refused_create_leaves_no_file(warehouse, namespace):
    for fields, named in [
        ({"schema": struct(column(1, "a", "varchar"))}, "varchar"),
        ({"schema": struct(column(1, "twice"), column(2, "twice"))}, "twice"),
        ({"partition_spec": {"fields": [SPEC["fields"][0] | {"source-id": 77}]}}, "77"),
        ({"properties": {"format-version": "two"}}, "format-version"),
        ({"properties": {"write.metadata.compression-codec": "lzma"}}, "lzma"),
    ]:
        namespace.table("t").create(**fields).fails(400, containing=named)
    assert (namespace.names(), files_in(warehouse.directory)) == ([], set())


def test_any_value_in_any_field_about_access(client, table, ana):
    flags = {"disabled": False, "trusted-engine": False, "user-issuer": "corp"}
    held = {"principal": ana.name, "privilege": "read"} | table.object
    credentials = {"client-id": ana.client_id, "client-secret": new_secret(), "overlap-seconds": 0}
    for method, path, body in [
        ("POST", f"{MANAGEMENT}/principals", flags | {"name": fresh_name("user")}),
        ("PUT", ana.path, flags | credentials),
        ("POST", f"{ana.path}/secrets", {"overlap-seconds": 0}),
        ("POST", f"{MANAGEMENT}/grants", held | {"role": None}),
        ("POST", f"{MANAGEMENT}/grants/revoke", held),
        ("POST", f"{MANAGEMENT}/access/check", held | {"principal": "corp:cy", "groups": ["corp:analysts"]}),
        ("PUT", f"{table.management_path}/owner", {"owner": ana.name}),
    ]:
        client.request(method, path, body).ok()
        client.request(method, path, body | {"extra": 1}).fails(400, containing="extra")
        for keys, value in itertools.product(list(paths_in(body)), ODD_VALUES):
            reply = client.request(method, path, with_value(body, keys, value))
            assert reply.status in (200, 400, 404, 409), (keys, value, reply)
