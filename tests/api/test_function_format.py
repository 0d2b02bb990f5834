"""A function's metadata is checked against Iceberg's UDF specification."""

import copy
import functools
import operator

import pytest

from support import bodies

DEFINITION = ("definitions", 0)
PARAMETER = (*DEFINITION, "parameters", 0)
VERSION = (*DEFINITION, "versions", 0)
SQL = (*VERSION, "representations", 0)
LOGGED = ("definition-log", 0)
SELECTED = (*LOGGED, "definition-versions", 0)
ROW = {"type": "struct", "fields": [{"name": "id", "type": "long"}, {"name": "Name", "type": "string"}]}
REQUIRED = {
    (): ["function-uuid", "format-version", "definitions", "definition-log"],
    DEFINITION: ["definition-id", "parameters", "return-type", "versions", "current-version-id", "function-type"],
    PARAMETER: ["name", "type"],
    VERSION: ["version-id", "representations", "timestamp-ms"],
    SQL: ["type", "dialect", "sql"],
    LOGGED: ["timestamp-ms", "definition-versions"],
    SELECTED: ["definition-id", "version-id"],
}
OPTIONAL = {
    (): {"location": "s3://elsewhere/f", "properties": {"k": "v"}, "secure": True, "doc": "Adds one"},
    DEFINITION: {"specific-name": "add_int", "return-nullable": False, "doc": ""},
    PARAMETER: {"doc": "é\n'"},
    VERSION: {"deterministic": True, "on-null-input": "return-null"},
}


@pytest.fixture
def function(namespace):
    return namespace.function("f")


def part(metadata, keys):
    return functools.reduce(operator.getitem, keys, metadata)


def changed(keys, fields):
    metadata = bodies.function()
    part(metadata, keys).update(fields)
    return metadata


def doubled(keys, fields=(), of=None):
    """With a copy of one item of a list beside it."""
    metadata = of or bodies.function()
    part(metadata, keys[:-1]).append(copy.deepcopy(part(metadata, keys)) | dict(fields))
    return metadata


def taking(definition_id, *types):
    return {"definition-id": definition_id, "parameters": [{"name": f"p{n}", "type": t} for n, t in enumerate(types)]}


def test_required_fields_and_unknown_ones(function):
    for keys, fields in REQUIRED.items():
        for field in fields:
            for value in (None, 1.5):
                function.put(changed(keys, {field: value})).fails(400, containing=f"'{field}'")
        function.put(changed(keys, {"colour": "red"})).fails(400, containing="Unknown field 'colour'")
    function.load().fails(404)


def test_optional_fields_are_kept_and_null_means_absent(function):
    for keys, fields in OPTIONAL.items():
        assert function.put(changed(keys, fields)).ok()["metadata"] == changed(keys, fields)
        assert function.put(changed(keys, dict.fromkeys(fields))).ok()["metadata"] == bodies.function()
        for field in fields:
            function.put(changed(keys, {field: 1})).fails(400, containing=f"'{field}'")


def test_overloads_of_every_kind(function):
    nested = {"type": "map", "key": "string", "value": {"type": "list", "element": ROW, "element-id": 7}}
    named = ["decimal(9,2)", "fixed[16]", "variant", "timestamptz_ns", "geometry(OGC:CRS84)", "geography"]
    metadata = doubled(VERSION, {"version-id": 2}, of=doubled(SQL, {"dialect": "trino"}))
    for overload in (
        taking(""),
        taking(",".join(named), *named),
        taking("int,map<string,list<struct<id:long,Name:string>>>", "int", nested),
        taking("string", "string") | {"function-type": "udtf", "return-type": ROW, "current-version-id": 2},
    ):
        doubled(DEFINITION, overload, of=metadata)
    doubled(SELECTED, {"definition-id": "float", "version-id": 9}, of=metadata)
    function.put(metadata).ok()
    assert function.metadata() == metadata


def test_a_refusal_names_the_place_and_the_cause(function):
    for metadata, message in [
        (bodies.function(format_version=2), "format-version 2: it must be 1"),
        (bodies.function(function_uuid="f"), "function-uuid: it must be a UUID"),
        (bodies.function(definitions=[]), "'definitions' must have at least one"),
        (bodies.function(definitions=[7]), "definitions[0] must be an object"),
        (bodies.function(properties={"k": 1}), "the value of 'k'"),
        (changed(DEFINITION, taking("int, long", "int", "long")), "'definition-id' must be 'int,long'"),
        (changed(DEFINITION, {"current-version-id": 2}), "there is no version 2"),
        (changed(DEFINITION, {"function-type": "UDF"}), "it must be udf or udtf"),
        (changed(DEFINITION, {"function-type": "udtf"}), "must be a struct"),
        (changed(VERSION, {"on-null-input": "skip"}), "it must be return-null or call"),
        (changed(VERSION, {"representations": []}), "'representations' must have at least one"),
        (changed(SQL, {"type": "python"}), "definitions[0]: versions[0]: representations[0]: Invalid type 'python'"),
        (changed(SQL, {"sql": ""}), "'sql' is empty"),
        (doubled(DEFINITION), "definitions[1]: An earlier one has the same definition-id, 'int'"),
        (doubled(DEFINITION, taking(""), of=changed(DEFINITION, {"specific-name": "s"})), "same specific-name"),
        (doubled(PARAMETER), "parameters[1]: An earlier one has the same name, 'x'"),
        (doubled(VERSION), "same version-id"),
        (doubled(SQL, {"dialect": "Spark"}), "same dialect"),
        (doubled(SELECTED), "definition-log[0]: definition-versions[1]"),
    ]:
        function.put(metadata).fails(400, "BadRequestException", message)


def test_bad_types(function):
    for bad, message in [
        ("varchar", "Unknown type 'varchar'"),
        ("INT", "write int"),
        ("decimal(9, 2)", "without spaces"),
        ("decimal(09,2)", "write decimal(9,2)"),
        ("decimal(39,2)", "up to 38"),
        ("geometry('a')", "or quotes"),
        ({"type": "int"}, "struct, list or map"),
        ({"type": "list"}, "'element' is missing"),
        ({"type": "map", "key": "int"}, "'value' is missing"),
        ({"type": "struct", "fields": [{"type": "int"}]}, "fields[0]: Field 'name' is missing"),
        ({"type": "struct", "fields": ROW["fields"] * 2}, "two fields named 'id'"),
    ]:
        assert message in function.put(changed(PARAMETER, {"type": bad})).fails(400, containing="parameters[0]")
        assert message in function.put(changed(DEFINITION, {"return-type": bad})).fails(400, containing="return-type")


def test_limits(function):
    function.put(bodies.function("x" * 1_000_000)).ok()
    function.put(bodies.function("x" * 2**20)).fails(400, containing="at most 1048576 bytes")
    for depth, message in ((240, "Unknown type 'what'"), (260, "256 levels")):
        deep = functools.reduce(lambda inner, _: {"type": "list", "element": inner}, range(depth), "what")
        function.put(changed(PARAMETER, {"type": deep})).fails(400, containing=message)
