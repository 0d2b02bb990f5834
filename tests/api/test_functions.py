"""Functions: putting, loading and listing them, and who may."""

import json
import re
import uuid

from support import ROOT, bodies
from support.access import Principal, Role, check_access, grant, list_grants, owner_of, read_events, set_owner
from support.catalog import pages
from support.concurrency import at_once, statuses


def listed(namespace, **params):
    """The names on each page."""
    found = pages(namespace.client, f"{namespace.path}/functions", "identifiers", **params)
    assert all(tuple(identifier[:-1]) == namespace.levels for page in found for identifier in page)
    return [[identifier[-1] for identifier in page] for page in found]


def test_put_load_replace_and_delete(namespace, replica):
    function = namespace.function("add_one")
    function.load().fails(404, "NoSuchFunctionException", "Function does not exist: sales.add_one")
    for metadata in (bodies.function(), bodies.function("x + 2"), bodies.function(function_uuid=str(uuid.uuid4()))):
        assert function.put(metadata).ok() == function.via(replica).load().ok() == {"metadata": metadata}
    function.drop().ok(204)
    function.via(replica).load().fails(404, "NoSuchFunctionException")
    function.drop().fails(404, "NoSuchFunctionException")
    assert listed(namespace) == [[]]


def test_the_manuals_example(namespace):
    example = re.search(r"-d '(.*?)'", (ROOT / "docs" / "functions.md").read_text(), re.DOTALL)[1]
    assert namespace.function("with_tax").put(example.encode()).ok()["metadata"] == json.loads(example)


def test_a_missing_namespace_and_a_bad_name(warehouse, namespace):
    nowhere = warehouse.namespace("nowhere")
    nowhere.function("f").put().fails(404, "NoSuchNamespaceException")
    nowhere.client.get(f"{nowhere.path}/functions").fails(404, "NoSuchNamespaceException")
    namespace.function("a\nb").put().fails(400, containing="control character")
    namespace.function("x" * 513).put().fails(400, containing="512 bytes")


def test_functions_have_a_name_space_of_their_own(namespace, table, view, ana):
    functions = [namespace.new_function(name) for name in (table.name, view.name, "later")]
    namespace.new_table("later").drop().ok(204)
    assert (namespace.names(), namespace.names("views")) == ([table.name], [view.name])
    assert listed(namespace) == [["later", table.name, view.name]]
    namespace.table("later").load().fails(404, "NoSuchTableException")
    namespace.table("\x1dlater").load().fails(400)

    ana.grant("read", functions[0]).grant("read", view)
    hers = namespace.via(ana)
    assert (hers.names(), hers.names("views"), listed(hers)) == ([], [view.name], [[table.name]])
    table.via(ana).load().fails(404)
    functions[1].via(ana).load().fails(404)
    functions[0].drop().ok(204)
    assert table.exists()


def test_a_functions_id_is_no_tables(client, namespace, table):
    start = read_events(client, after="now").ok()["cursor"]
    (event,) = read_events(client, namespace.new_function("f"), after=start).ok()["events"]
    client.get(f"{table.path}/credentials", params={"table-id": event["object-id"]}).fails(404, "NoSuchTableException")


def test_pages_hold_what_the_caller_may_see_in_byte_order(server, warehouse, namespace, ana):
    inner = warehouse.new_namespace("sales", "eu")
    names = [" ", "Z", "a", "a b", "a/b", "ab", "o'\"\\%", "é" * 256]
    functions = [inner.new_function(name) for name in reversed(names)][::-1]
    namespace.new_function("outside")
    assert listed(inner, pageSize=3) == [names[:3], names[3:6], names[6:]]

    role = Role.new(server).grant("describe", functions[2]).grant("read", functions[3])
    role.add(ana.name).ok(204)
    ana.grant("read", functions[0]).grant("write", functions[3]).grant("read", inner.new_table("t"))
    set_owner(functions[7], ana.name).ok()
    assert listed(inner.via(ana), pageSize=3) == [[" ", "a", "a b"], [names[7]]]
    assert len(ana.client.get(f"{inner.path}/functions").ok()["identifiers"]) == 4
    assert listed(namespace.via(ana)) == [[]]


def test_the_creator_owns_it(client, namespace, ana, bob):
    ana.grant("create", namespace)
    function = namespace.via(ana).new_function("f")
    ana.revoke("create", namespace)
    assert owner_of(function) == ana.name
    assert client.get(f"{ana.path}/owned").ok()["objects"] == [function.object]
    assert namespace.warehouse.via(ana).namespaces() == [["sales"]]

    given = grant(ana.client, "write", function, principal=bob.name).ok()
    assert list_grants(ana.client, function).ok()["grants"] == bob.grants() == [given]
    assert check_access(bob.client, "write", function).ok() == {"allowed": True, "through": [given]}
    function.via(bob).put(bodies.function("x + 2")).ok()
    assert owner_of(function) == ana.name
    ana.delete().ok(204)
    assert owner_of(function.via(bob)) is None


def test_another_uuid_needs_manage(namespace, ana):
    function, old = namespace.new_function("f").via(ana), bodies.function()["function-uuid"]
    other = bodies.function(function_uuid=str(uuid.uuid4()))
    ana.grant("write", function)
    function.put(bodies.function(function_uuid=old.upper())).ok()
    assert "'manage'" in function.put(other).fails(403, containing=f"function-uuid from {old}")
    ana.grant("manage", function)
    assert function.put(other).ok()["metadata"] == other


def test_a_hidden_function_is_refused_like_a_missing_one(namespace, table, ana):
    ana.grant("manage", table)
    hidden, missing = namespace.new_function("hidden"), namespace.function("missing")
    assert hidden.via(ana).put().fails(403) == missing.via(ana).put().fails(403)


def test_grants_do_not_pass_to_a_new_function_with_the_name(namespace, ana):
    function = namespace.new_function("f")
    ana.grant("read", function)
    function.drop().ok(204)
    function.put().ok()
    function.via(ana).load().fails(404, "NoSuchWarehouseException")
    assert ana.grants() == []


def test_a_grant_names_one_object(client, table, ana):
    body = {"principal": ana.name, "privilege": "read"}
    for named, cause in [
        (table.object | {"function": "f"}, "table or function, not both"),
        (table.namespace.object | {"function": None}, "function is null"),
        (table.namespace.warehouse.object | {"function": "f"}, "A function needs its namespace"),
    ]:
        client.post("/management/v1/grants", body | named).fails(400, containing=cause)


def test_events(server, client, warehouse, namespace, ana):
    start = read_events(client, after="now").ok()["cursor"]
    function = namespace.new_function("f")
    ana.grant("describe", function)
    for sql in ("x + 1", "x + 2", "x + 2"):
        function.put(bodies.function(sql)).ok()
    function.drop().ok(204)
    namespace.new_table("f")
    warehouse.new_namespace("sales", "eu").new_function("f")

    events = read_events(client, function, after=start, kind="function").ok()["events"]
    assert [event["kind"] for event in events] == ["function.created", "function.updated", "function.dropped"]
    assert events[1].items() >= (function.object | {"function-uuid": bodies.function()["function-uuid"]}).items()
    assert read_events(ana.client, after=start).ok()["events"] == events
    assert read_events(Principal.new(server).client, after=start).ok()["events"] == []


def test_a_function_keeps_its_namespace(namespace):
    function = namespace.new_function("f")
    namespace.drop().fails(409, "NamespaceNotEmptyException")
    function.drop().ok(204)
    namespace.drop().ok(204)


def test_racing_puts_create_it_once(server, replica, namespace):
    start = read_events(server.client, after="now").ok()["cursor"]
    function = namespace.function("f")
    replies = at_once(lambda n: function.via((server, replica)[n % 2]).put(bodies.function(f"x + {n}")), range(6))
    assert statuses(replies) == [200] * 6
    assert function.load().ok() in [reply.json for reply in replies]
    events = read_events(server.client, function, after=start).ok()["events"]
    assert [event["kind"] for event in events] == ["function.created"] + ["function.updated"] * 5


def test_a_put_races_with_the_drop_of_its_namespace(warehouse):
    for number in range(5):
        namespace = warehouse.new_namespace(f"n{number}")
        put, drop = at_once(lambda send: send(), [namespace.function("f").put, namespace.drop])
        assert (put.status, drop.status) in ((200, 409), (404, 204))
