"""Checks replies against openapi/, and against Apache Iceberg's own description where it is present."""

import re
from functools import cache

import jsonschema_rs
import yaml

from support.environment import ROOT, SPEC_DIR

PROTOCOL_FILE = SPEC_DIR / "rest-catalog-open-api.yaml"
TOKENS_PATH = "/v1/oauth/tokens"
METHODS = ("get", "head", "post", "put", "delete")


class Description:
    """One OpenAPI file, with the `parts` that it refers to."""

    def __init__(self, path, error_schema, *, parts=(), adapt=lambda document: document):
        self.name = path.name
        self._error_schema = error_schema
        self._documents = {file.name: adapt(yaml.load(file.read_bytes(), yaml.CSafeLoader)) for file in (path, *parts)}
        self._registry = jsonschema_rs.Registry([(f"openapi:///{name}", doc) for name, doc in self._documents.items()])
        self._validators = {}
        self.document = self._documents[self.name]
        self._patterns = {
            template: re.compile(re.sub(r"\{[^}]+\}", "[^/]*", template)) for template in self.document["paths"]
        }

    def operations(self):
        """{(METHOD, path template): operation}"""
        paths = self.document["paths"].items()
        return {(method.upper(), path): item[method] for path, item in paths for method in METHODS if method in item}

    def find(self, method, path):
        for template, pattern in self._patterns.items():
            if pattern.fullmatch(path) and method.lower() in self.document["paths"][template]:
                return self.document["paths"][template][method.lower()]
        return None

    def _follow(self, node):
        """The name of the file that holds what `node` stands for, and that thing."""
        name = self.name
        while "$ref" in node:
            other, pointer = node["$ref"].split("#/")
            name = other or name
            node = self._documents[name]
            for key in pointer.split("/"):
                node = node[key]
        return name, node

    def validator(self, reference, within=None):
        """`reference` is a `$ref` as written in the file `within`."""
        uri = f"openapi:///{within or self.name}{reference}" if reference[0] == "#" else f"openapi:///{reference}"
        if uri not in self._validators:
            self._validators[uri] = jsonschema_rs.Draft202012Validator(
                {"$ref": uri}, registry=self._registry, validate_formats=True
            )
        return self._validators[uri]

    def _check_body(self, reply, reference, within=None):
        validator = self.validator(reference, within)
        if not validator.is_valid(reply.json):
            error = next(validator.iter_errors(reply.json))
            raise AssertionError(f"{reply} breaks {self.name} at {error.instance_path}: {error.message[:600]}")

    def check_error(self, reply):
        if reply.method != "HEAD":
            self._check_body(reply, self._error_schema)

    def check_response(self, reply, response):
        within, response = self._follow(response)
        if "content" not in response:
            assert reply.method == "HEAD" or not reply.body, f"{self.name} allows no body in {reply}"
        elif reply.method != "HEAD":
            self._check_body(reply, response["content"]["application/json"]["schema"]["$ref"], within)


def _as_json_schema(node):
    """The protocol's file as it is meant: `nullable` and a partition allow null, and `oneOf` alternatives overlap."""
    if isinstance(node, list):
        return [_as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {
        "anyOf" if key == "oneOf" else str(key): _as_json_schema(value)
        for key, value in node.items()
        if key not in ("example", "examples")
    }
    if node.get("nullable") is True:
        node["type"] = [node["type"], "null"]
    if node.get("type") == "array" and node.get("description", "").startswith("A list of partition field values"):
        node["items"] = {"anyOf": [node["items"], {"type": "null"}]}
    return node


def _with_first_version_snapshots(document):
    """Those of version 1 may omit their summary and name their manifests, and stay when their table is upgraded."""
    schemas = document["components"]["schemas"]
    first_version = schemas["Snapshot"] | {
        "required": ["snapshot-id", "timestamp-ms"],
        "anyOf": [{"required": ["manifest-list"]}, {"required": ["manifests"]}],
    }
    schemas["Snapshot"] = {
        "if": {"properties": {"sequence-number": {"const": 0}}},
        "then": first_version,
        "else": schemas["Snapshot"],
    }
    return document


@cache
def ours(name):
    parts = [path for path in (ROOT / "openapi").glob("*.yaml") if path.stem != name]
    return Description(ROOT / "openapi" / f"{name}.yaml", "common.yaml#/components/schemas/Failure", parts=parts)


@cache
def protocol():
    if not PROTOCOL_FILE.exists():
        return None
    return Description(
        PROTOCOL_FILE,
        "#/components/schemas/IcebergErrorResponse",
        adapt=lambda document: _with_first_version_snapshots(_as_json_schema(document)),
    )


def _check_ours(reply, path):
    description = ours("catalog" if path.startswith("/v1/") else "management")
    if operation := description.find(reply.method, path):
        response = operation["responses"].get(str(reply.status))
        assert response, f"{description.name} does not list the status of {reply}"
        description.check_response(reply, response)
    else:
        assert 400 <= reply.status < 500, f"{description.name} does not list the route of {reply}"
        description.check_error(reply)


def _check_protocol(reply, path):
    operation = protocol() and protocol().find(reply.method, path)
    if not operation:
        return
    if reply.status >= 400 and path == TOKENS_PATH:
        protocol().check_response(reply, operation["responses"]["400"])
    elif reply.status >= 400:
        # Listed or not (405, 413, 429), an error is the envelope.
        protocol().check_error(reply)
    else:
        assert str(reply.status) in operation["responses"], f"The protocol does not list the status of {reply}"
        protocol().check_response(reply, operation["responses"][str(reply.status)])


def check(reply):
    path = reply.target.partition("?")[0]
    assert reply.headers["X-Request-Id"], f"No X-Request-Id in {reply}"
    if reply.body:
        assert reply.headers.get_content_type() == "application/json", reply
    _check_ours(reply, path)
    _check_protocol(reply, path)
    if reply.status >= 400 and reply.body and (reply.method, path) != ("POST", TOKENS_PATH):
        assert reply.json["error"]["code"] == reply.status, reply
