"""The job rewrite-manifests: what it merges, and what it keeps."""

import math
import random
import re
import struct

import pytest

from support import ROOT, Process, Serac, avro, bodies, scaled, wait_until
from support.catalog import Warehouse
from support.files import files_in, location_of, path_of, put_file
from support.manifests import (
    DELETED,
    EXISTING,
    Writer,
    data_file,
    deletion_vector,
    entry,
    entry_schema,
    equality_deletes,
    position_deletes,
)
from support.reviews import next_review
from support.rewrites import REWRITE, live_entries, rewritten
from support.scans import longs, partitioned, planned, tasks_of, where


def by_number(namespace, version=2, **properties):
    return partitioned(namespace, "events", "long", properties={"format-version": str(version)} | properties)


@pytest.fixture
def writer(namespace):
    """Three manifests, each with a file in every partition."""
    writer = by_number(namespace)
    for name in "abc":
        writer.append(*(data_file(f"{name}{x}", x, bounds={1: longs(x or 0, 9)}, nulls={2: 0}) for x in (3, None, -1)))
    return writer


def partitions_in(writer, ref):
    return [each["file"]["partition"].get(1000) for each in writer.read(ref["path"])[1]]


def tasks_in(table):
    return {path: (task["data-file"], task["deletes"]) for path, task in tasks_of(table.plan_pages()).items()}


def test_small_manifests_become_one_in_the_order_of_partitions(writer):
    before, old = live_entries(writer), writer.refs
    result = rewritten(writer.table)
    snapshot = writer.catch_up()

    [ref] = writer.refs
    assert live_entries(writer) == before
    assert partitions_in(writer, ref) == [None] * 3 + [-1] * 3 + [3] * 3
    assert ref["partitions"] == [dict(zip(("lower", "upper"), longs(-1, 3), strict=True), nulls=True, nans=False)]
    counts = [ref[name] for name in ("added", "existing", "existing_rows", "least_sequence", "sequence", "snapshot")]
    assert counts == [0, 9, 90, 1, 4, snapshot["snapshot-id"]]
    assert result == {
        "rewritten-manifests": 3,
        "rewritten-bytes": sum(each["length"] for each in old),
        "added-manifests": 1,
        "added-bytes": path_of(ref["path"]).stat().st_size,
        "entries": 9,
        "skipped-manifests": 0,
    }
    assert all(path_of(each["path"]).exists() for each in old)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_entries_keep_what_they_had_and_what_they_inherited(namespace, version):
    writer = by_number(namespace, version)
    later = {"sequence": 1, "file_sequence": 1} if version > 1 else {}
    row_ids = [{"first_row": first} if version == 3 else {} for first in (0, 500, 10)]
    first = writer.commit(writer.manifest(data_file("a", 1, splits=[4, 900], format="ORC"), **row_ids[0]))
    carried = entry(data_file("b", 2, **row_ids[1]), EXISTING, snapshot=first, **later)
    gone = entry(data_file("gone", 1), DELETED, snapshot=first, **later)
    writer.commit(writer.manifest(gone, carried, data_file("c", 2, rows=4), data_file("d", 1, rows=6), **row_ids[2]))
    if version > 1:
        writer.append(equality_deletes("e", 2, keys=[1, 2]))
        writer.append(deletion_vector("v", 1, refers="a") if version == 3 else position_deletes("p", 1, refers="a"))
    writer.append(data_file("f", 2), **{"added_rows": 10} if version == 3 else {})
    writer.refs[0] |= {"first_row": 40} if version == 3 else {}
    writer.commit()
    before, tasks = live_entries(writer), tasks_in(writer.table)
    next_row_id = writer.table.metadata().get("next-row-id")

    assert rewritten(writer.table)["added-manifests"] == min(version, 2)
    writer.catch_up()
    assert live_entries(writer) == before
    assert tasks_in(writer.table) == tasks
    assert writer.table.metadata().get("next-row-id") == next_row_id
    if version == 3:
        assert [before[name]["file"]["first_row"] for name in "abcdf"] == [0, 500, 10, 14, 40]
    assert writer.read(writer.refs[0]["path"])[0]["format-version"] == str(version)


def test_files_from_before_an_upgrade_get_row_ids_and_keep_sequence_number_0(namespace):
    writer = by_number(namespace, 1)
    writer.append(data_file("a", 2, rows=5))
    writer.append(data_file("b", 1, rows=7))
    writer.table.commit(bodies.update("upgrade-format-version", format_version=3)).ok()
    rewritten(writer.table)
    snapshot = writer.catch_up()
    found = {name: (each["sequence"], each["file"]["first_row"]) for name, each in live_entries(writer).items()}
    assert found == {"a": (0, 7), "b": (0, 0)}
    assert (snapshot["first-row-id"], snapshot["added-rows"], writer.table.metadata()["next-row-id"]) == (0, 12, 12)


def test_each_spec_has_its_own_manifests_and_a_lone_one_stays(writer):
    writer.table.commit(
        bodies.update("add-spec", spec={"fields": []}), bodies.update("set-default-spec", spec_id=-1)
    ).ok()
    for file in (data_file("x"), data_file("y"), equality_deletes("z")):
        writer.commit(writer.manifest(file, schema=entry_schema(), spec=1))
    before, lone = live_entries(writer), writer.refs[0]
    assert rewritten(writer.table)["rewritten-manifests"] == 5
    writer.catch_up()
    assert live_entries(writer) == before
    assert sorted((ref["spec"], ref["content"], ref["existing"]) for ref in writer.refs) == [
        (0, 0, 9),
        (1, 0, 2),
        (1, 1, 0),
    ]
    assert lone in writer.refs


@pytest.mark.parametrize(
    ("kind", "avro_type", "ordered", "lower", "upper"),
    [
        ("string", "string", ["", "a", "a\0", "ab", "é"], b"", "é".encode()),
        ("double", "double", [-math.inf, -1.5, 0.0, 2.0, math.nan], struct.pack("<d", -math.inf), struct.pack("<d", 2)),
        ("long", "int", [-(2**31), -1, 0, 7], *longs(-(2**31), 7)),
        ("boolean", "boolean", [False, True], b"\0", b"\1"),
    ],
)
def test_partitions_are_ordered_and_summed_up_by_their_type(namespace, kind, avro_type, ordered, lower, upper):
    writer = partitioned(namespace, "events", kind, avro_type=avro_type)
    for number, value in enumerate(ordered[1::2] + ordered[::2]):
        writer.append(data_file(str(number), value))
    rewritten(writer.table)
    writer.catch_up()
    [ref] = writer.refs
    assert repr(partitions_in(writer, ref)) == repr(ordered)
    assert ref["partitions"] == [{"nulls": False, "nans": kind == "double", "lower": lower, "upper": upper}]


def scatter(writer, manifests, files, partitions):
    dice = random.Random(1)
    writer.commit(
        *(
            writer.manifest(*(data_file(dice.randbytes(100).hex(), dice.randrange(partitions)) for _ in range(files)))
            for _ in range(manifests)
        )
    )


def test_new_manifests_have_the_target_size_and_are_not_merged_again(namespace):
    writer = by_number(namespace, **{"commit.manifest.target-size-bytes": "100000"})
    scatter(writer, 20, 150, 300)
    before = live_entries(writer)
    rewritten(writer.table)
    writer.catch_up()
    assert live_entries(writer) == before
    assert len(writer.refs) > 2
    assert all(87_500 <= ref["length"] < 150_000 for ref in writer.refs[:-1])
    partitions = [x for ref in writer.refs for x in partitions_in(writer, ref)]
    assert partitions == sorted(partitions)
    assert len(planned(writer.table, filter=where("x", "eq", partitions[0]))) == partitions.count(partitions[0])

    pointer = writer.table.pointer()
    assert (rewritten(writer.table)["rewritten-manifests"], writer.table.pointer()) == (0, pointer)
    assert rewritten(writer.table, rewrite_all=True)["rewritten-manifests"] == len(writer.refs)
    assert rewritten(writer.table, target_size_bytes=1 << 20)["added-manifests"] == 1


def test_more_files_than_fit_in_memory_are_sorted_in_groups(postgres, tmp_path):
    with Serac.serve(postgres.create_database(), file_roots=tmp_path, memory_mb=32) as server:
        writer = by_number(Warehouse.new(server.client, tmp_path).new_namespace("sales"))
        scatter(writer, scaled(18, 300), 1000, 50)
        before = live_entries(writer)
        rewritten(writer.table, target_size_bytes=1 << 20)
        writer.catch_up()
    assert live_entries(writer) == before
    partitions = [x for ref in writer.refs for x in partitions_in(writer, ref)]
    groups = 1 + sum(a > b for a, b in zip(partitions, partitions[1:], strict=False))
    assert 1 < groups <= len(partitions) / 5000


def test_the_snapshot_carries_on_the_totals_and_nothing_else_of_its_parent(writer):
    flink = {"flink.job-id": "j", "flink.max-committed-checkpoint-id": "7"}
    start = writer.table.snapshot_ids()[0]
    summary = {"operation": "append", "total-records": "100", "added-records": "10"} | flink
    parent = writer.append(data_file("d", 5), summary=summary)
    writer.table.commit(bodies.set_ref("main", parent, min_snapshots_to_keep=5)).ok()
    rewritten(writer.table)
    snapshot = writer.catch_up()

    assert snapshot["parent-snapshot-id"] == parent
    assert snapshot["summary"] == {
        "operation": "replace",
        "engine-name": "serac",
        **{"manifests-created": "1", "manifests-kept": "0", "manifests-replaced": "4", "entries-processed": "10"},
        **{"changed-partition-count": "0", "total-records": "100", "total-data-files": "10", "total-delete-files": "0"},
    }
    assert writer.table.metadata()["refs"]["main"]["min-snapshots-to-keep"] == 5
    end = writer.append(data_file("e", 5))
    assert planned(writer.table, start_snapshot_id=parent, end_snapshot_id=end) == ["e"]
    assert len(planned(writer.table, start_snapshot_id=start, end_snapshot_id=end)) == 8


def test_a_dry_run_gives_the_same_figures_and_writes_nothing(writer):
    files = files_in(writer.table.directory())
    foreseen = rewritten(writer.table, dry_run=True)
    assert files_in(writer.table.directory()) == files
    assert rewritten(writer.table) == foreseen


def test_a_table_without_snapshots_has_nothing_to_merge(table):
    assert set(rewritten(table).values()) == {0}
    assert table.snapshot_ids() == []


def test_manifests_without_live_files_are_dropped(namespace):
    writer = by_number(namespace)
    for name in "ab":
        writer.append(entry(data_file(name, 1), DELETED, snapshot=1, sequence=0))
    assert rewritten(writer.table)["rewritten-manifests"] == 2
    writer.catch_up()
    assert (writer.refs, planned(writer.table)) == ([], [])


def test_new_files_go_to_the_tables_metadata_path(writer):
    directory = writer.table.directory() / "elsewhere"
    writer.table.commit(bodies.set_properties({"write.metadata.path": location_of(directory)})).ok()
    rewritten(writer.table)
    writer.catch_up()
    assert {path_of(writer.list).parent, path_of(writer.refs[0]["path"]).parent} == {directory}


def _with_unknown_field(writer):
    schema = entry_schema([(1000, "long")])
    schema["fields"].append({"name": "novel", "type": "long", "field-id": 77})
    return writer.manifest(entry(data_file("odd", 1), novel=5), schema=schema)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (_with_unknown_field, "fields that Serac does not know"),
        (lambda writer: writer.manifest(data_file("odd", 1), added=0), "as many files as its manifest list says"),
        (lambda writer: writer.manifest(data_file("odd", 1, offset=4)), "content_offset, which format version 2 lacks"),
    ],
)
def test_a_manifest_that_would_lose_something_is_left_as_it_is(writer, make, cause):
    writer.commit(make(writer))
    odd = writer.refs[0]
    job = writer.table.run_job(REWRITE)
    assert (job["state"], job["result"]["rewritten-manifests"], job["result"]["skipped-manifests"]) == (
        "succeeded",
        3,
        1,
    )
    assert odd["path"] in job["message"]
    assert cause in job["message"]
    writer.catch_up()
    assert odd in writer.refs


def test_a_spec_with_a_fixed_field_is_left_as_it_is(namespace):
    writer = partitioned(namespace, "events", "fixed[2]", avro_type={"type": "fixed", "name": "two", "size": 2})
    for name in "ab":
        writer.append(data_file(name, b"xy"))
    job = writer.table.run_job(REWRITE)
    assert (job["result"]["skipped-manifests"], len(writer.table.snapshot_ids())) == (2, 2)
    assert "of type fixed" in job["message"]


@pytest.mark.parametrize("fault", ["does not exist", "not an Avro file", "cut short", "outside the table's locations"])
def test_a_manifest_that_cannot_be_read_fails_the_job_and_leaves_nothing(writer, lake, fault):
    ref = writer.manifest(position_deletes("p", 1))
    path = path_of(ref["path"])
    if fault == "does not exist":
        path.unlink()
    elif fault == "not an Avro file":
        path.write_bytes(b"PAR1")
    elif fault == "cut short":
        path.write_bytes(avro.container(writer.schema, []))
    else:
        ref["path"] = location_of(put_file(lake / path.name, path.read_bytes()))
    # They come last, after a new manifest of data files has been written.
    writer.refs += [writer.refs[0] | each for each in (writer.manifest(position_deletes("q", 1)), ref)]
    writer.commit()
    files, pointer = files_in(writer.table.directory()), writer.table.pointer()

    job = writer.table.run_job(REWRITE)
    assert job["state"] == "failed"
    assert ref["path"] in job["message"]
    assert fault in job["message"]
    assert (files_in(writer.table.directory()), writer.table.pointer()) == (files, pointer)


def test_a_shared_table_is_refused(writer):
    writer.table.namespace.table("twin").register(writer.table.pointer()).ok()
    writer.table.queue_job(REWRITE).fails(409, containing="shares its location")


def test_an_encrypted_table_is_refused(writer):
    writer.commit(writer.manifest(data_file("secret", 1), key=b"key"))
    job = writer.table.run_job(REWRITE)
    assert (job["state"], job["message"]) == ("failed", "Serac cannot rewrite an encrypted table's manifests")


def test_a_policy_waits_for_enough_to_save_and_for_a_branch_to_be_published(namespace):
    few, audited, due = writers = [Writer(namespace.new_table(name)) for name in ("few", "audited", "due")]
    for writer, count in zip(writers, (3, 4, 4), strict=True):
        for number in range(count):
            writer.append(data_file(str(number)))
    audited.table.commit(bodies.set_ref("audit", audited.table.snapshot_ids()[-1])).ok()
    staged = [audited.append(data_file(name), branch="audit") for name in "xy"][-1]
    due.table.commit(bodies.set_ref("behind", due.table.snapshot_ids()[0])).ok()

    def rewrites_of(writer):
        return [job["result"]["rewritten-manifests"] for job in writer.table.jobs(state="succeeded")]

    namespace.put_policy({REWRITE: {"min-excess-manifests": 3, "every-seconds": 1}}).ok()
    assert wait_until(lambda: rewrites_of(due), "the policy's job") == [4]
    publish = [bodies.set_ref("main", staged), bodies.update("remove-snapshot-ref", ref_name="audit")]
    assert audited.table.jobs() == []
    audited.table.commit(*publish).ok()
    assert wait_until(lambda: rewrites_of(audited), "the job after the branch is published") == [6]
    assert (few.table.jobs(), len(due.table.jobs())) == ([], 1)
    namespace.delete_policy().ok(204)


def test_a_policy_does_not_count_manifests_that_the_job_would_leave(database, writer):
    writer.commit(*(_with_unknown_field(writer) for _ in range(4)))
    writer.table.put_policy({REWRITE: {"min-excess-manifests": 3, "every-seconds": 1}}).ok()
    assert next_review(database, writer.table, REWRITE) is None
    assert writer.table.jobs() == []

    writer.append(data_file("d", 1))
    [job] = wait_until(lambda: writer.table.jobs(state="succeeded"), "the policy's job")
    assert (job["result"]["rewritten-manifests"], job["result"]["skipped-manifests"]) == (4, 4)
    assert next_review(database, writer.table, REWRITE) is None
    assert len(writer.table.jobs()) == 1


def test_a_policys_job_reports_a_missing_manifest(writer):
    path_of(writer.refs[0]["path"]).unlink()
    writer.table.put_policy({REWRITE: {"min-excess-manifests": 2}}).ok()
    [job] = wait_until(lambda: writer.table.jobs(state="failed"), "the policy's job")
    assert writer.refs[0]["path"] in job["message"]


def test_the_manuals_command(server, table):
    writer = Writer(table)
    for name in "ab":
        writer.append(data_file(name))
    [command] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/maintenance/manifests.md").read_text(), re.DOTALL)
    warehouse = table.namespace.warehouse
    script = command.replace("/default/", f"/{warehouse.name}/")
    shell = Process(["sh", "-eu", "-c", script], env={"SERAC_URL": server.url, "SERAC_TOKEN": server.token})
    assert shell.wait() == 0, shell.describe()
    assert warehouse.finished_job()["result"]["rewritten-manifests"] == 2
