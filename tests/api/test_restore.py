"""A table's or view's versions, and going back to one."""

import uuid

import pytest

from support import Postgres, Serac, bodies
from support.access import read_events
from support.bodies import update
from support.catalog import Warehouse, pages
from support.concurrency import at_once
from support.files import files_in, path_of, write_foreign_table
from support.undo import FileWriter, instant, restore, version_of, versions

RESTORED = ("current-snapshot-id", "current-schema-id", "default-sort-order-id", "refs", "properties", "location")
COUNTERS = ("format-version", "last-sequence-number", "next-row-id", "last-column-id", "last-partition-id")


def part(metadata, fields):
    return {field: metadata.get(field) for field in fields}


def spec_of(metadata):
    (spec,) = (spec for spec in metadata["partition-specs"] if spec["spec-id"] == metadata["default-spec-id"])
    return [field for field in spec["fields"] if field["transform"] != "void"]


def mark(relation, value):
    relation.commit(bodies.set_properties({"mark": value})).ok()


def change_everything(table, snapshot):
    partition = {"source-id": 1, "field-id": 1000, "name": "bucket", "transform": "bucket[4]"}
    order = {"source-id": 3, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}
    table.commit(
        *(update("add-schema", schema=bodies.WIDER_SCHEMA), update("set-current-schema", schema_id=-1)),
        *(update("add-spec", spec={"spec-id": 1, "fields": [partition]}), update("set-default-spec", spec_id=-1)),
        update("add-sort-order", sort_order={"order-id": 1, "fields": [order]}),
        update("set-default-sort-order", sort_order_id=-1),
        *(bodies.set_properties({"new": "1"}), update("remove-properties", removals=["old"])),
        *(bodies.set_ref("later", snapshot), update("remove-snapshot-ref", ref_name="audited")),
        update("set-location", location=f"{table.namespace.warehouse.location}/moved"),
    ).ok()


@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_all_goes_back_but_no_counter_and_the_restore_can_be_undone(namespace, replica, format_version):
    table = namespace.new_table("t", properties={"format-version": str(format_version), "old": "1"})
    writer = FileWriter(table)
    good = writer.add("good.parquet")
    table.commit(bodies.set_ref("audited", good, "tag")).ok()
    then, version = table.metadata(), version_of(table)
    bad = writer.add("bad.parquet")
    change_everything(table, bad)
    spoilt, spoilt_version, files = table.metadata(), version_of(table), files_in(namespace.warehouse.directory)

    foreseen = restore(table, version=version, dry_run=True).ok()
    assert (table.metadata(), files_in(namespace.warehouse.directory)) == (spoilt, files)
    report = restore(table.via(replica), version=version).ok()
    assert report == foreseen | {"dry-run": False}
    assert report["changes"]["snapshot-id"] == {"from": bad, "to": good}
    assert sorted(report["changes"]["refs"]) == ["audited", "later", "main"]
    assert (report["changes"]["properties"], report["checked-files"]) == (["old", "new"], 3)

    now = table.metadata()
    assert (part(now, RESTORED), spec_of(now)) == (part(then, RESTORED), [])
    assert part(now, COUNTERS) == part(spoilt, COUNTERS)
    assert now["snapshots"] == spoilt["snapshots"]
    assert [entry["snapshot-id"] for entry in now["snapshot-log"]] == [good, bad, good]
    assert restore(table, version=version).ok()["outcome"] == "unchanged"
    assert table.metadata() == now

    restore(table, version=spoilt_version).ok()
    assert (part(table.metadata(), RESTORED), spec_of(table.metadata())) == (part(spoilt, RESTORED), spec_of(spoilt))


def test_versions_are_listed_and_each_is_found_by_number_and_time(server, namespace, table, ana):
    ana.grant("write", table)
    snapshot = FileWriter(table).add("a.parquet")
    marks = {}
    for number in range(7):
        mark(table.via(ana), str(number))
        marks[version_of(table)] = str(number), instant(server)
        if number == 3:
            table.rename(table := namespace.table("renamed")).ok(204)

    listed = sum(pages(table.client, f"{table.management_path}/versions", "versions", pageSize=4), [])
    assert [entry["version"] for entry in listed] == [10, 9, 8, 6, 5, 4, 3, 2, 1]
    assert (listed[0]["metadata-location"], listed[0]["caller"]) == (table.pointer(), ana.name)
    assert (listed[0]["snapshot-id"], listed[-1]["kind"]) == (snapshot, "table.created")
    for entry in listed[1:7]:
        value, later = marks[entry["version"]]
        for moment in ({"version": entry["version"]}, {"time": entry["time"]}, {"time": later}):
            assert restore(table, dry_run=True, **moment).ok()["restored-version"] == entry["version"]
        restore(table, time=later).ok()
        assert table.metadata()["properties"]["mark"] == value
        assert versions(table)[0]["restored-version"] == entry["version"]
    event = read_events(table.client, table).ok()["events"][-1]
    assert (event["kind"], event["metadata-location"]) == ("table.committed", table.pointer())


@pytest.mark.parametrize("format_version", [1, 2])
def test_partitioning_by_a_later_column_goes_with_its_snapshots(namespace, format_version):
    table = namespace.new_table("t", properties={"format-version": str(format_version)})
    writer = FileWriter(table)
    good, version = writer.add("good.parquet"), version_of(table)
    partition = {"source-id": 3, "field-id": 1000, "name": "note", "transform": "identity"}
    table.commit(
        *(update("add-schema", schema=bodies.WIDER_SCHEMA), update("set-current-schema", schema_id=-1)),
        *(update("add-spec", spec={"spec-id": 1, "fields": [partition]}), update("set-default-spec", spec_id=-1)),
    ).ok()
    writer.add("bad.parquet")
    spoilt, spoilt_version = table.metadata(), version_of(table)

    assert restore(table, version=version).ok()["changes"]["removed-snapshots"] == 1
    now = table.metadata()
    assert (table.snapshot_ids(), len(now["partition-specs"]), now["last-column-id"]) == ([good], 1, 3)
    assert now["last-partition-id"] == (999 if format_version == 1 else 1000)
    restore(table, version=spoilt_version).ok()
    fields = (*RESTORED, *COUNTERS, "snapshots", "partition-specs", "default-spec-id")
    assert part(table.metadata(), fields) == part(spoilt, fields)


def test_an_upgraded_table_goes_back_to_empty_and_takes_writes(table):
    writer = FileWriter(table)
    table.commit(update("upgrade-format-version", format_version=3)).ok()
    writer.add("a.parquet")
    restore(table, version=1).ok()
    now = table.metadata()
    assert (bodies.head_of(now), now["format-version"], now["next-row-id"]) == (None, 3, 10)
    table.append()


def test_a_snapshot_that_an_engine_removed_returns_only_with_its_files(table):
    writer = FileWriter(table)
    tagged, good = writer.add("a.parquet"), writer.add("b.parquet")
    table.commit(bodies.set_ref("audited", tagged, "tag")).ok()
    version = version_of(table)
    table.commit(update("add-schema", schema=bodies.WIDER_SCHEMA), update("set-current-schema", schema_id=-1)).ok()
    bad = writer.add("c.parquet")
    table.commit(update("remove-snapshots", snapshot_ids=[tagged, good]), update("remove-schemas", schema_ids=[0])).ok()

    writer.file("a.parquet").unlink()
    restore(table, version=version, check_files=False).fails(422, containing="a.parquet")
    writer.file("a.parquet").touch()
    assert restore(table, version=version).ok()["lost-refs"] == ["audited"]
    now = table.metadata()
    assert (table.snapshot_ids(), now["current-schema-id"], list(now["refs"])) == ([good, bad], 0, ["main"])
    assert len(table.plan().ok()["file-scan-tasks"]) == 2


@pytest.mark.parametrize("damage", ["data file gone", "metadata file gone", "metadata file changed"])
def test_a_version_without_its_files_is_refused(table, damage):
    writer = FileWriter(table)
    writer.add("a.parquet")
    version, file = version_of(table), path_of(table.pointer())
    writer.add("b.parquet")
    if damage == "data file gone":
        file = writer.file("a.parquet")
    file.write_bytes(file.read_bytes() + b" ") if damage.endswith("changed") else file.unlink()
    pointer = table.pointer()
    restore(table, version=version).fails(422, containing=file.name)
    assert table.pointer() == pointer


def test_what_is_out_of_reach(server, warehouse, namespace):
    before = instant(server)
    table = namespace.new_table("t")
    restore(table, time=before).fails(409, containing="did not exist")
    restore(table, version=2).fails(409, containing="no version 2")
    table.register(write_foreign_table(warehouse.directory / "foreign"), overwrite=True).ok()
    restore(table, version=1).fails(409, containing="UUID")


def test_expiry_raises_the_floor(server, warehouse, namespace, table):
    writer = FileWriter(table)
    writer.add("a.parquet")
    lost, lost_time = version_of(table), instant(server)
    kept = writer.add("b.parquet")
    floor = version_of(table)
    mark(table, "later")
    expiry = {"type": "expire-snapshots", "max-snapshot-age-ms": 1}
    job = table.client.post(f"{table.management_path}/jobs", expiry).ok(202)
    assert (warehouse.finished_job(job)["state"], table.snapshot_ids()) == ("succeeded", [kept])

    listed = versions(table)
    assert [entry["restorable"] for entry in listed] == [entry["version"] >= floor for entry in listed]
    restore(table, version=lost).fails(409, containing=f"floor: the oldest left is version {floor}")
    restore(table, time=lost_time).fails(409, containing="floor")
    restore(namespace, time=lost_time).fails(409, containing="floor")
    (oldest,) = (entry for entry in listed if entry["version"] == floor)
    assert restore(table, time=oldest["time"]).ok()["restored-version"] == floor
    assert (table.snapshot_ids(), table.metadata()["properties"].get("mark")) == ([kept], None)


def test_the_version_before_the_oldest_event_can_still_be_restored(server, table):
    early = instant(server)
    mark(table, "old")
    later = instant(server)
    mark(table, "new")
    table_id = restore(table, version=3).ok()["id"]
    prune = "UPDATE serac.events SET detail = detail - 'version' WHERE %s = ANY (scope) AND detail->'version' < '3'"
    Postgres.query(server.settings["database_url"], prune, table_id)

    assert [(entry["version"], "time" in entry) for entry in versions(table)] == [(3, True), (2, False)]
    restore(table, version=1).fails(409, containing="No event")
    restore(table, time=early).fails(409, containing="No event")
    assert restore(table, version=2, dry_run=True).ok()["restored-version"] == 2
    restore(table, time=later).ok()
    assert table.metadata()["properties"]["mark"] == "old"


def test_a_view_is_not_restored_to_a_query_that_came_after_the_time(server, view):
    def replace(sql):
        view.commit(
            update("add-view-version", view_version=bodies.view_version(sql)),
            update("set-current-view-version", view_version_id=-1),
        ).ok()

    early = instant(server)
    replace("SELECT 2")
    later = instant(server)
    replace("SELECT 3")
    view_id = restore(view, version=3).ok()["id"]
    prune = "UPDATE serac.events SET detail = detail - 'version' WHERE %s = ANY (scope) AND detail->'version' < '3'"
    Postgres.query(server.settings["database_url"], prune, view_id)

    restore(view, time=early).fails(409, containing="No event")
    restore(view, time=later).ok()
    assert view.metadata()["current-version-id"] == 2


def test_a_view_gets_its_query_schema_and_properties_back(view):
    def current():
        metadata = view.metadata()
        (version,) = (each for each in metadata["versions"] if each["version-id"] == metadata["current-version-id"])
        return version["representations"], version["schema-id"], metadata.get("properties", {})

    then = current()
    view.commit(
        bodies.set_properties({"version.history.num-entries": "1"}),
        update("add-schema", schema=bodies.WIDER_SCHEMA),
        update("add-view-version", view_version=bodies.view_version("SELECT 2", ("spark", "trino"), schema_id=-1)),
        update("set-current-view-version", view_version_id=-1),
    ).ok()
    assert [entry["version"] for entry in versions(view)] == [2, 1]
    restore(view, version=1).ok()
    assert current() == then
    assert restore(view, version=1).ok()["outcome"] == "unchanged"


def test_a_writer_that_began_before_the_restore_must_start_again(table):
    FileWriter(table).add("a.parquet")
    commit = bodies.append(table.metadata())
    restore(table, version=1).ok()
    table.send(commit).fails(409, "CommitFailedException")


def test_restores_that_race_with_commits_lose_no_version(table, replica):
    def work(number):
        for turn in range(5):
            restore(table, version=1).ok() if number == 0 else mark(table.via(replica), f"{number}-{turn}")

    at_once(work, range(3))
    listed = versions(table)
    assert [entry["version"] for entry in listed] == list(range(len(listed), 0, -1))
    assert sum("restored-version" not in entry for entry in listed) == 11
    logged = [entry["metadata-file"] for entry in table.metadata()["metadata-log"]]
    assert logged == [entry["metadata-location"] for entry in reversed(listed[1:])]


def test_a_repeat_with_the_same_key_undoes_no_later_commit(table):
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    mark(table, "bad")
    report = restore(table, version=1, headers=headers).ok()
    mark(table, "good")
    assert restore(table, version=1, headers=headers).ok() == report
    assert table.metadata()["properties"]["mark"] == "good"


def test_bad_fields_change_nothing(table):
    mark(table, "kept")
    for fields, cause in [
        ({}, "version or time"),
        ({"version": 1, "time": "2020-01-01"}, "version or time"),
        ({"version": 0}, "version"),
        ({"version": "1"}, "version"),
        ({"time": "yesterday"}, "time"),
        ({"time": "0001-01-01"}, "time"),
        ({"time": "9999-01-01"}, "future"),
        ({"version": 1, "dryrun": True}, "dryrun"),
    ]:
        restore(table, **fields).fails(400, containing=cause)
    assert version_of(table) == 2


def test_without_its_current_file_it_says_what_to_do(postgres, lake):
    with Serac.serve(postgres.create_database(), cache_mb=0, file_roots=lake) as forgetful:
        table = Warehouse.new(forgetful.client, lake).new_namespace("n").new_table("t")
        good, pointer = version_of(table), table.pointer()
        mark(table, "lost")
        path_of(table.pointer()).unlink()
        restore(table, version=good).fails(422, containing="register an earlier one")
        table.register(pointer, overwrite=True).ok()


def test_a_partition_field_cannot_come_back_once_another_has_its_id(namespace):
    table = namespace.new_table("t", properties={"format-version": "1"})

    def partition_by(source, transform):
        field = {"source-id": source, "field-id": 1000, "name": "part", "transform": transform}
        table.commit(update("add-spec", spec={"fields": [field]}), update("set-default-spec", spec_id=-1)).ok()
        return version_of(table)

    plain = version_of(table)
    table.commit(update("add-schema", schema=bodies.WIDER_SCHEMA), update("set-current-schema", schema_id=-1)).ok()
    by_new_column = partition_by(3, "identity")
    restore(table, version=plain).ok()
    latest = partition_by(1, "bucket[4]")
    restore(table, version=by_new_column).fails(409, containing="'part' has since gone to another")
    assert version_of(table) == latest
