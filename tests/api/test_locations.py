"""The location gate, by every way in."""

import pytest

from support import Postgres, bodies
from support.bodies import finish_staging, set_properties, update
from support.catalog import Warehouse
from support.concurrency import at_once, statuses
from support.files import files_in, location_of, path_of, put_file, write_foreign_table, write_metadata
from support.undo import undrop

PATH_PROPERTIES = ["write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"]


def move(location):
    return update("set-location", location=location)


@pytest.fixture
def claims(namespace, view):
    """Each request that asks for a location, as a function of it."""
    new, old = namespace.table("new"), namespace.new_table("old")
    ways = [
        lambda at: new.create(location=at),
        lambda at: new.stage(location=at),
        lambda at: new.send(finish_staging(bodies.foreign_metadata(at))),
        lambda at: old.commit(move(at)),
        lambda at: namespace.warehouse.transact(old.change(move(at))),
        lambda at: namespace.view("new").create(location=at),
        lambda at: view.commit(move(at)),
        lambda at: view.commit(set_properties({"write.metadata.path": at})),
    ]
    for key in PATH_PROPERTIES:
        ways.append(lambda at, key=key: new.create(properties={key: at}))
        ways.append(lambda at, key=key: old.commit(set_properties({key: at})))
    return ways


def assert_all_refused(warehouse, claims, locations):
    before = files_in(warehouse.directory)
    messages = [claim(location).fails(400) for location in locations for claim in claims]
    assert files_in(warehouse.directory) == before
    return messages


def test_outside_the_roots(warehouse, claims, lake, tmp_path):
    outside = [location_of(tmp_path), location_of(lake), f"{warehouse.location}-next-door/t", "s3://bucket/t"]
    assert_all_refused(warehouse, claims, outside)
    assert list(tmp_path.iterdir()) == []
    assert not path_of(outside[2]).parent.exists()


def test_not_canonical(warehouse, claims):
    endings = ["/../t", "/a/../b", "/./t", "//t", "/a\nb", f"/{'x' * 200}" * 4]
    locations = [warehouse.location + ending for ending in endings]
    assert_all_refused(warehouse, claims, [*locations, "t", f"file://localhost{warehouse.directory}/t"])


def test_overlapping_another_table_in_any_spelling(warehouse, namespace, claims):
    taken = warehouse.directory / "area/taken"
    namespace.new_table("confidential", location=location_of(taken))
    overlapping = [location_of(path) for path in (taken, taken / "data/deep", taken.parent, warehouse.directory)]
    messages = assert_all_refused(warehouse, claims, [*overlapping, f"file:{taken}", f"FILE://{taken}/", str(taken)])
    assert not [message for message in messages if "confidential" in message]


def test_through_a_symbolic_link(warehouse, claims, tmp_path):
    (warehouse.directory / "link").symlink_to(tmp_path)
    assert_all_refused(warehouse, claims, [f"{warehouse.location}/link/t"])
    assert list(tmp_path.iterdir()) == []


def test_overlap_is_judged_on_whole_segments(warehouse, namespace):
    names = ["t1", "t10", "t", "t1-", "t1.", "t_", "t%", "T1", "t1 "]
    for name in names:
        namespace.new_table(name, location=f"{warehouse.location}/{name}")
    assert {path.name for path in warehouse.directory.iterdir()} == set(names)


def test_overlap_is_judged_across_warehouses(client, lake, warehouse, table):
    twin = Warehouse.new(client, lake, extra_locations=[warehouse.location]).new_namespace("n").table("t")
    twin.create(location=f"{table.metadata()['location']}/inside").fails(400)
    twin.create(location=f"{warehouse.location}/beside").ok()


def test_a_client_gets_back_its_own_spelling(warehouse, namespace):
    spelled = f"file:{warehouse.directory}/t"
    table = namespace.new_table("t", location=spelled)
    table.append()
    assert table.metadata()["location"] == spelled
    assert table.pointer().startswith(f"{spelled}/metadata/")


def test_an_extra_root_holds_on_every_replica_at_once(warehouse, namespace, replica):
    table, extra = namespace.via(replica).table("t"), f"{warehouse.location}-extra"
    table.create(location=f"{extra}/t").fails(400)
    warehouse.put(extra_locations=[extra]).ok()
    table.create(location=f"{extra}/t").ok()
    assert path_of(table.pointer()).is_relative_to(path_of(extra))


def test_default_locations_are_fresh_and_safe(warehouse, namespace):
    table = namespace.new_table("a b/*$?'")
    first = table.directory()
    table.drop().ok(204)
    table.create().ok()
    assert first.parent == table.directory().parent == warehouse.directory / "sales"
    assert first != table.directory()
    assert not set(first.name) & set(" *$?'")


def test_a_namespace_location_is_a_default_and_no_way_round(warehouse, namespace, table, tmp_path):
    namespace.change(updates={"location": f"{warehouse.location}/chosen"}).ok()
    assert namespace.new_table("t").directory().parent == warehouse.directory / "chosen"
    namespace.change(updates={"location": location_of(tmp_path)}).fails(400, containing="roots")
    namespace.change(updates={"location": table.metadata()["location"]}).ok()
    assert namespace.new_table("u").directory().parent == warehouse.directory, "Not inside the other table"
    assert list(tmp_path.iterdir()) == []


def test_register_checks_the_file_and_all_that_it_claims(warehouse, namespace, table, tmp_path):
    inside, outside = warehouse.directory / "theirs", location_of(tmp_path)
    for file in (
        write_foreign_table(tmp_path),
        write_metadata(tmp_path, bodies.foreign_metadata(location_of(inside))),
        write_metadata(inside, bodies.foreign_metadata(outside)),
        *(write_foreign_table(inside, properties={key: outside}) for key in PATH_PROPERTIES),
    ):
        namespace.table("t").register(file).fails(400)
    assert namespace.names() == ["orders"]


def test_a_table_keeps_its_earlier_locations(warehouse, namespace, table):
    home, data, moved = table.metadata()["location"], f"{warehouse.location}/data", f"{warehouse.location}/moved"
    table.commit(set_properties({"write.data.path": data})).ok()
    table.commit(move(moved), update("remove-properties", removals=["write.data.path"])).ok()
    assert path_of(table.pointer()).is_relative_to(path_of(moved))
    for location in (home, data, moved):
        namespace.table("t").create(location=location).fails(400)
    table.commit(move(home)).ok()


def test_sixteen_locations_and_any_number_within_them(warehouse, table):
    def write_to(location):
        return table.commit(set_properties({"write.data.path": location}))

    for number in range(15):
        write_to(f"{warehouse.location}/{number}").ok()
        write_to(f"{warehouse.location}/{number}/within").ok()
    write_to(f"{warehouse.location}/15").fails(400, containing="16")


def test_a_refused_commit_claims_nothing(warehouse, namespace, table):
    table.commit(move(f"{warehouse.location}/wanted"), require=[bodies.STALE]).fails(409)
    namespace.new_table("t", location=f"{warehouse.location}/wanted")


def test_one_of_many_concurrent_claims_wins(warehouse, namespace, replica):
    sides = [namespace, namespace.via(replica)]

    def claim(number, area):
        return (
            sides[number % 2].table(f"{area}-{number}").create(location=f"{warehouse.location}/{area}{'/x' * number}")
        )

    for area in range(5):
        assert statuses(at_once(lambda number, area=area: claim(number, area), range(6))) == [200] + [400] * 5


def test_a_reservation_is_never_shared(warehouse, namespace):
    """Its principal may take it over, but then the first stager has lost it."""
    first, second = namespace.table("first"), namespace.table("second")
    staged = first.stage(location=f"{warehouse.location}/t").ok()["metadata"]
    taken = second.create(location=f"{warehouse.location}/t/inside")
    assert statuses([taken, first.send(finish_staging(staged))]) == [200, 400]


@pytest.mark.parametrize("yielder", ["staged", "dropped"])
@pytest.mark.parametrize("heir", ["table in a part", "view that moves on"])
def test_what_a_credential_still_reaches_stays_held(database, warehouse, namespace, ana, bob, yielder, heir):
    own, theirs = namespace.via(ana.grant("create", namespace)), warehouse.new_namespace("hr")
    wide = f"{warehouse.location}/hr"
    own.table("first").create(location=wide, stage_create=yielder == "staged").ok()
    if yielder == "dropped":
        own.table("first").drop().ok(204)
    if heir == "table in a part":
        for part in "xy":
            own.new_table("second", location=f"{wide}/{part}").drop().ok(204)
    else:
        own.new_view("second", location=wide).commit(move(f"{warehouse.location}/elsewhere")).ok()

    theirs = theirs.via(bob.grant("create", theirs))
    theirs.table("chosen").create(location=f"{wide}/chosen").fails(400, containing="overlaps")
    assert not theirs.new_table("default").metadata()["location"].startswith(f"{wide}/")
    Postgres.query(database, "UPDATE serac.tables SET expires_at = now() WHERE %s = ANY (locations)", wide)
    Postgres.query(database, "SELECT serac.tidy()")
    theirs.table("chosen").create(location=f"{wide}/chosen").ok()


@pytest.mark.parametrize("gone", ["warehouse", "reservation", "root", "sharer"])
def test_a_hold_outlasts_all_around_it(database, client, lake, warehouse, namespace, bob, gone):
    held = f"{warehouse.location}/root/t"
    former = Warehouse.new(client, lake, extra_locations=[f"{warehouse.location}/root"])
    table = former.new_namespace("n").table("t")
    table.create(location=held, stage_create=gone == "reservation").ok()
    if gone == "sharer":
        table.namespace.table("inner").register(write_foreign_table(path_of(held) / "inner")).ok()
    if gone != "reservation":
        table.drop().ok(204)
    if gone == "root":
        former.put().ok()
    elif gone != "sharer":
        table.namespace.drop().ok(204)
        former.delete().ok(204)
        former.put().ok()
    undrop(table).fails(404)

    theirs = namespace.via(bob.grant("create", namespace))
    theirs.table("chosen").create(location=f"{held}/chosen").fails(400, containing="overlaps")
    namespace.table("administrators").create(location=f"{held}/other").ok()
    Postgres.query(database, "UPDATE serac.tables SET expires_at = now() WHERE %s = ANY (locations)", held)
    Postgres.query(database, "SELECT serac.tidy()")
    theirs.table("chosen").create(location=f"{held}/chosen").ok()


def test_a_table_comes_back_without_an_earlier_location_whose_root_has_gone(warehouse, namespace):
    warehouse.put(extra_locations=[f"{warehouse.location}-extra"]).ok()
    table = namespace.new_table("t", location=f"{warehouse.location}-extra/t")
    pointer = table.commit(move(f"{warehouse.location}/t")).ok()["metadata-location"]
    table.drop().ok(204)
    warehouse.put().ok()
    table.register(pointer).ok()
    table.commit(move(f"{warehouse.location}-extra/t")).fails(400, containing="roots")


def test_a_dropped_tables_credentials_end_before_its_hold(database, client, table):
    [(table_id,)] = Postgres.query(database, "SELECT id FROM serac.tables WHERE pointer = %s", table.pointer())
    table.drop().ok(204)
    for hours, status in ((10, 200), (12, 404)):
        backdate = "UPDATE serac.drops SET at = now() - make_interval(hours => %s) WHERE table_id = %s"
        Postgres.query(database, backdate, hours, table_id)
        assert client.get(f"{table.path}/credentials", params={"table-id": table_id}).status == status


def test_a_table_comes_back_without_an_earlier_location_that_another_is_in(warehouse, namespace):
    table = namespace.new_table("t", location=f"{warehouse.location}/old")
    pointer = table.commit(move(f"{warehouse.location}/new")).ok()["metadata-location"]
    table.drop().ok(204)
    namespace.new_table("heir", location=f"{warehouse.location}/old/x")
    table.register(pointer).ok()


def test_a_table_that_has_yielded_a_part_hides_no_older_drop(warehouse, namespace, table):
    first = table.pointer()
    table.drop().ok(204)
    namespace.new_table(table.name, location=f"{warehouse.location}/wide").drop().ok(204)
    namespace.new_table("heir", location=f"{warehouse.location}/wide/x")
    undrop(table).ok()
    assert table.pointer() == first


def test_two_tables_of_a_transaction_may_each_take_a_part(warehouse, namespace):
    wide = f"{warehouse.location}/wide"
    namespace.table("staged").stage(location=wide).ok()
    tables = [namespace.new_table(name) for name in "ab"]
    warehouse.transact(*(table.change(move(f"{wide}/{table.name}")) for table in tables)).ok(204)
    twin = namespace.table("twin")
    twin.register(tables[0].pointer()).ok()
    twin.unregister().ok()
    tables[0].plan().ok()


@pytest.mark.parametrize("order", [1, -1])
def test_a_transaction_cannot_take_from_a_reservation_that_it_finishes(warehouse, namespace, table, order):
    new, wide = namespace.table("new"), f"{warehouse.location}/wide"
    finish = finish_staging(new.stage(location=wide).ok()["metadata"]) | {"identifier": new.identifier}
    warehouse.transact(*[table.change(move(f"{wide}/x")), finish][::order]).fails(400, containing="overlaps")
    assert not new.exists()


def test_a_dropped_location_yields_and_its_purge_is_cancelled(warehouse, namespace, table):
    warehouse.put(purge_grace_seconds=3600).ok()
    directory = table.directory()
    data = put_file(directory / "data/1.parquet")
    table.purge().ok(204)
    assert [job["state"] for job in warehouse.jobs()] == ["queued"]
    namespace.new_table("heir", location=location_of(directory))
    assert [job["state"] for job in warehouse.jobs()] == ["cancelled"]
    assert data.exists()


def test_a_running_purge_never_eats_a_new_table(warehouse, namespace):
    for number in range(3):
        old, heir = namespace.new_table(f"old{number}"), namespace.table(f"heir{number}")
        directory = old.directory()
        for file in range(1500):
            put_file(directory / f"data/{file}")
        old.purge().ok(204)
        claimed = heir.create(location=location_of(directory))
        assert claimed.status in (200, 400, 409), claimed
        assert warehouse.finished_job()["state"] in ("succeeded", "cancelled")
        if claimed.status != 200:
            heir.create(location=location_of(directory)).ok()
        assert path_of(heir.pointer()).exists()


@pytest.mark.parametrize("name", ["a#1", "a?b"])
def test_a_location_that_engines_would_cut_short(client, warehouse, namespace, name):
    location = f"{warehouse.location}/{name}"
    namespace.table("t").create(location=location).fails(400, containing="'#' or '?'")
    client.put("/management/v1/warehouses/cut", {"location": location}).fails(400, containing="'#' or '?'")


def test_a_warehouse_cannot_lie_in_a_table(client, table):
    root = f"{table.metadata()['location']}/inside"
    client.put("/management/v1/warehouses/inside", {"location": root}).fails(409, containing="location of a table")
