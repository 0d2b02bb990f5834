"""What the event feed holds, and who sees it."""

import pytest

from support import Serac, bodies
from support.access import Principal, Role, read_events, set_owner
from support.catalog import Warehouse
from support.files import write_foreign_table

CHANGE = bodies.set_properties({"k": "v"})


@pytest.fixture
def start(client):
    return read_events(client, after="now").ok()["cursor"]


@pytest.fixture
def events(client, start):
    """Those since the test began, without other tests' background jobs."""

    def read(on=None, *, reader=client, **params):
        found = read_events(reader, on, after=start, **params).ok()["events"]
        return [event for event in found if on or event["caller"] != "serac"]

    return read


def kinds(events):
    return [event["kind"] for event in events]


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_backwards_gives_the_same_events(warehouse, namespace, table, ana, size):
    ana.grant("describe", table)
    for number in range(7):
        table.commit(bodies.set_properties({"n": str(number)})).ok(), namespace.new_table(f"hidden{number}")
    forwards = read_events(ana.client, warehouse).ok()["events"]
    page, backwards = {"cursor": "now", "more": True}, []
    while page["more"]:
        page = read_events(ana.client, warehouse, before=page["cursor"], pageSize=size).ok()
        backwards += page["events"]
    assert backwards[::-1] == forwards and len(forwards) == 8
    assert read_events(ana.client, before=page["cursor"]).ok()["events"] == []
    for other in ({"after": 0}, {"wait": 1}):
        read_events(ana.client, before="now", **other).fails(400, containing="backwards")


def test_every_change_to_the_catalog(client, lake, events):
    warehouse = Warehouse.new(client, lake)
    warehouse.put(purge_grace_seconds=0).ok()
    namespace = warehouse.new_namespace("n", properties={"old": "1"})
    namespace.change(updates={"new": "1"}, removals=["old"]).ok()
    table, view = namespace.table("t"), namespace.new_view("v")
    table.send(bodies.finish_staging(table.stage().ok()["metadata"])).ok()
    pointers = [table.pointer(), table.commit(CHANGE).ok()["metadata-location"]]
    view_file = view.commit(CHANGE).ok()["metadata-location"]
    for old in (table, view):
        old.rename(type(old)(namespace, f"{old.name}2")).ok(204)
    namespace.view("v2").drop().ok(204)
    view.register(view_file).ok()
    view.drop().ok(204)
    namespace.table("t2").purge().ok(204)
    job = warehouse.finished_job()
    table.register(write_foreign_table(warehouse.directory / "foreign")).ok()
    table.allow_deletion().ok(204)
    table.unregister().ok()
    namespace.drop().ok(204)
    warehouse.delete().ok(204)

    found = events(warehouse)
    assert kinds(found) == [
        *("warehouse.created", "warehouse.updated", "namespace.created", "namespace.updated", "view.created"),
        *("table.staged", "table.created", "table.committed", "view.committed", "table.renamed", "view.renamed"),
        *("view.dropped", "view.registered", "view.forgotten", "view.dropped", "table.dropped", "table.purged"),
        *("table.registered", "table.deletion-allowed", "table.unregistered", "namespace.dropped", "warehouse.deleted"),
    ]
    assert events(kind=",".join(kinds(found))) == events()
    by_kind = {event["kind"]: event for event in found}
    for kind, fields in {
        "warehouse.created": {"location": warehouse.location, "caller": "admin"},
        "namespace.updated": {"updated": ["new"], "removed": ["old"]} | namespace.object,
        "table.committed": {"previous-metadata-location": pointers[0], "metadata-location": pointers[1]} | table.object,
        "table.renamed": {"from": table.object, "table": "t2", "object-id": by_kind["table.staged"]["object-id"]},
        "table.dropped": {"purge": True},
        "table.purged": {"job": job["id"], "deleted-files": 2, "caller": "serac"},
    }.items():
        assert {name: by_kind[kind].get(name) for name in fields} == fields


def test_every_change_of_access_and_no_repetition(server, table, events):
    ana, role = Principal.new(server), Role.new(server)
    for step in (
        role.put,
        lambda: ana.put(trusted_engine=True),
        lambda: role.add(ana.name),
        lambda: role.grant("read", table),
        lambda: set_owner(table, ana.name),
        lambda: role.remove(ana.name),
        ana.rotated,
        ana.retire_secret,
    ):
        for _ in range(1 if step == ana.rotated else 2):
            step()
    role.revoke("read", table)
    role.delete().ok(204)
    ana.delete().ok(204)

    principal, granted = {"principal": ana.name}, {"role": role.name, "privilege": "read"} | table.object
    expected = [
        ("principal.created", principal),
        ("role.created", {"role": role.name}),
        ("principal.updated", principal | {"trusted-engine": True, "sets-secret": False}),
        ("role.member-added", principal | {"role": role.name}),
        ("grant.added", granted),
        ("owner.changed", {"owner": ana.name} | table.object),
        ("role.member-removed", principal | {"role": role.name}),
        ("principal.updated", principal | {"sets-secret": True}),
        ("principal.secret-retired", principal | {"secret-id": ana.secret_id}),
        ("grant.revoked", granted),
        ("role.deleted", {"role": role.name}),
        ("principal.deleted", principal),
    ]
    assert kinds(events()) == [kind for kind, _ in expected]
    assert events(kind=",".join(kind for kind, _ in expected)) == events()
    assert all(fields.items() <= event.items() for event, (_, fields) in zip(events(), expected, strict=True))


def test_a_transaction_shares_a_change_id_and_a_refusal_leaves_nothing(warehouse, namespace, table, events):
    other = namespace.new_table("other")
    warehouse.transact(table.change(CHANGE), other.change(CHANGE, require=[bodies.STALE])).fails(409)
    warehouse.transact(table.change(CHANGE), other.change(CHANGE)).ok(204)
    created, first, second = events()
    assert created["change-id"] != first["change-id"] == second["change-id"]


def test_an_event_counts_keys_that_are_too_many_to_list(namespace, events):
    namespace.change(updates={f"{number:01000}": "" for number in range(500)}).ok()
    (event,) = events(namespace, kind="namespace.updated")
    assert (event["updated-count"], event["removed-count"], "updated" in event) == (500, 0, False)


def test_a_page_of_large_events_ends_early_and_none_is_lost(postgres, lake):
    url, count = postgres.create_database(), 2500
    with Serac.serve(url, file_roots=lake) as server:
        namespace = Warehouse.new(server.client, lake).new_namespace("n")
        namespace.change(updates={"k" * 4000: ""}).ok()
        columns = "change_id, kind, caller, scope, detail"
        copies = f"SELECT {columns} FROM serac.events, generate_series(2, %s) WHERE kind = 'namespace.updated'"
        postgres.query(url, f"INSERT INTO serac.events ({columns}) {copies}", count)

        pages = [{"cursor": "0", "more": True, "events": []}]
        while pages[-1]["more"]:
            pages.append(read_events(server.client, after=pages[-1]["cursor"], pageSize=10000).ok())
    assert max(len(page["events"]) for page in pages) < count
    assert [int(event["id"]) for page in pages for event in page["events"]] == list(range(1, count + 3))


def test_filter_by_object(warehouse, events):
    spaces = [warehouse.new_namespace(*levels) for levels in (["a"], ["a", "b"], ["ab"], ["b"], ["b", "a"], ['a"]'])]
    tables = [space.new_table("t") for space in spaces]
    assert [event["namespace"] for event in events(spaces[0])] == [["a"], ["a", "b"]] * 2
    assert kinds(events(tables[0])) == ["table.created"]
    assert events(spaces[0].view("t")) == []

    moved = spaces[2].table("moved")
    tables[0].rename(moved).ok(204)
    moved.commit(CHANGE).ok()
    tables[0].create().ok()
    assert kinds(events(moved)) == ["table.created", "table.renamed", "table.committed"]
    assert kinds(events(tables[0])) == ["table.created", "table.renamed", "table.created"]


def test_filter_by_principal_kind_and_time(table, view, ana, events):
    table.via(ana.grant("write", table)).commit(CHANGE).ok()
    view.commit(CHANGE).ok()
    assert kinds(events(principal=ana.name)) == ["table.committed"]
    assert kinds(events(kind="Grant, view.committed,view.created")) == ["grant.added", "view.committed"]

    everything = events()
    moment = everything[-1]["time"]
    for written in (moment, moment.replace("Z", "+00:00"), moment.replace("Z", " 00:00")):
        assert events(since=written) == [event for event in everything if event["time"] >= moment]
        assert events(until=written) == [event for event in everything if event["time"] < moment]
    assert events(since="2001-01-01", until="2999-01-01") == everything
    assert events(until="1970-01-01") == events(since="2999-01-01") == []


def test_paging(client, namespace, start):
    for name in "abcde":
        namespace.new_table(name)
    found, page = [], {"cursor": start, "more": True}
    while page["more"]:
        page = read_events(client, namespace, after=page["cursor"], pageSize=2).ok()
        found.append("".join(event["table"] for event in page["events"]))
    assert found == ["ab", "cd", "e"]


def test_a_reader_sees_only_what_it_may(server, namespace, table, view, ana, bob, events):
    manager, outsider = Principal.new(server).grant("manage", namespace), Principal.new(server)
    ana.grant("describe", table)
    set_owner(view, bob.name).ok()
    for changed in (table, view):
        changed.commit(CHANGE).ok()
    namespace.change(updates={"k": "v"}).ok()

    assert events(reader=outsider.client) == events(table, reader=outsider.client) == []
    assert kinds(events(reader=ana.client)) == ["table.committed"]
    assert kinds(events(reader=bob.client)) == ["owner.changed", "view.committed"]
    assert events(reader=manager.client) == events(namespace)
    assert "principal.created" not in kinds(events(reader=outsider.grant("describe").client))
    assert events(reader=outsider.grant("manage").client) == events()
    ana.revoke("describe", table)
    assert events(reader=ana.client) == []


def test_who_had_a_privilege_sees_its_object_go_but_not_its_successor(warehouse, ana, bob, events):
    namespace = warehouse.new_namespace("n")
    table = namespace.new_table("t")
    ana.grant("read", table)
    set_owner(namespace, bob.name).ok()
    table.drop().ok(204)
    namespace.drop().ok(204)
    warehouse.new_namespace("n").new_table("t")
    assert kinds(events(reader=ana.client)) == ["table.created", "table.dropped"]
    assert kinds(events(reader=bob.client, kind="namespace")) == ["namespace.created", "namespace.dropped"]


def test_of_a_rename_only_the_ends_that_it_may(warehouse, table, ana, bob, events):
    moved = warehouse.new_namespace("merger").table("targets")
    ana.grant("describe", table.namespace)
    bob.grant("describe", moved.namespace)
    table.rename(moved).ok(204)
    (left,), (arrived,) = (events(reader=who.client, kind="table") for who in (ana, bob))
    assert left["from"] == table.object and "merger" not in str(left)
    assert arrived["table"] == "targets" and "sales" not in str(arrived)
    assert events(moved, reader=ana.client) == events(table, reader=bob.client) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("after", value) for value in ("-1", "soon", "9" * 30)),
        *(("since", value) for value in ("yesterday", "2027-13-01", "1700000000")),
        ("until", "2027-01-31T25:00:00Z"),
        ("pageSize", "0"),
        ("wait", "-1"),
        ("wait", "1.5"),
        ("kind", "tabel"),
        ("kind", "."),
        ("kind", "table.comitted"),
        ("table", "orders"),
        ("principal", b"\xff"),
    ],
)
def test_a_bad_parameter_is_named(client, name, value):
    read_events(client, **{name: value}).fails(400, containing=name)


def test_an_unknown_parameter_is_refused_with_the_known_ones(client):
    read_events(client, cursor=1).fails(400, containing="after")
