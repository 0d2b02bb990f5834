"""One table's health."""

import pytest

from support import Serac, bodies, scaled, wait_until
from support.catalog import Warehouse
from support.files import path_of
from support.manifests import DELETED, Writer, data_file, deletion_vector, entry, equality_deletes, position_deletes

MB = 1 << 20
BY_DATA = {"fields": [{"source-id": 2, "field-id": 1000, "name": "data", "transform": "identity"}]}


def partitioned(namespace, name="events", **properties):
    return Writer(namespace.new_table(name, partition_spec=BY_DATA, properties=properties), [(1000, "string")])


@pytest.fixture
def writer(namespace):
    return partitioned(namespace)


def files(partition, count, **fields):
    return [data_file(f"{number}.parquet", partition, **fields) for number in range(count)]


def totals(count, size, records):
    return {"count": count, "bytes": size, "records": records}


def advice_of(table):
    health = table.health().ok()
    assert health["score"] == sum(advice["excess"] for advice in health["advice"])
    return [(advice["problem"], advice["excess"]) for advice in health["advice"]]


def worst_of(table):
    partitions = table.health().ok()["worst-partitions"]
    return [(each["partition"]["data"], each["small-files"], each["needs-compaction"]) for each in partitions]


def test_an_empty_table_is_healthy(table):
    health = table.health().ok()
    assert (health["score"], health["advice"], health["worst-partitions"]) == (0, [], [])
    assert health["snapshots"] == {"count": 0, "bytes": 0, "refs": 0}
    assert health["metadata"]["bytes"] == path_of(table.pointer()).stat().st_size
    assert health["scans"] == {"reported": 0, "planned": 0, "hours": []}


def test_a_view_has_no_health(namespace, view):
    namespace.table(view.name).health().fails(404, "NoSuchTableException")


def test_counts_and_sizes_are_of_the_live_files_on_main(writer):
    sizes = [0, 65535, 65536, 384 * MB - 1, 384 * MB, 5000 * MB]
    writer.append(*(data_file(f"{size}", "a", size=size) for size in sizes), entry(data_file("gone", "z"), DELETED))
    deletes = [position_deletes("p", "a", size=7, rows=1), equality_deletes("e", "b", size=9, rows=2)]
    current = writer.append(*deletes, deletion_vector("v", "a", refers="0"))
    manifests = {"count": 2, "bytes": sum(ref["length"] for ref in writer.refs)}
    writer.append(data_file("aside", "c"), branch="audit")

    health = writer.table.health().ok()
    small = {"small": totals(4, sum(sizes[:4]), 40), "target-bytes": 512 * MB}
    assert health["data-files"] == totals(6, sum(sizes), 60) | small
    kinds = {"position": totals(1, 7, 1), "equality": totals(1, 9, 2), "vectors": totals(1, 40, 10)}
    assert health["delete-files"] == totals(3, 56, 13) | kinds
    histogram = {each["from-bytes"]: (each["count"], each["bytes"]) for each in health["file-sizes"] if each["count"]}
    assert histogram == {0: (2, 65535), 65536: (1, 65536), 256 * MB: (2, 768 * MB - 1), 1024 * MB: (1, 5000 * MB)}
    assert health["manifests"] == manifests
    assert health["partitions"]["count"] == 2
    assert [health["snapshots"][field] for field in ("count", "refs", "current-id")] == [3, 2, current]


def test_small_files_are_judged_by_partition_across_manifests(writer):
    writer.append(*files("few", 4), *files("most", 5), *files("large", 9, size=400 * MB), *files(None, 5))
    writer.append(*files("most", 3), *files("lone", 1))
    assert worst_of(writer.table) == [("most", 8, True), (None, 5, True), ("few", 4, False)]
    health = writer.table.health().ok()
    assert health["partitions"] == {"count": 5, "to-compact": 2}
    message = "Queries open 13 small files in 2 partitions, where about 2 would do. Compact the table."
    assert health["advice"] == [{"problem": "small-files", "remedy": "compact", "excess": 11, "message": message}]


@pytest.mark.parametrize(("target", "excess"), [("1000", []), ("5000", [8]), ("0", [9]), ("large", [9])])
def test_small_is_relative_to_the_tables_target(namespace, target, excess):
    writer = partitioned(namespace, **{"write.target-file-size-bytes": target})
    writer.append(*files("a", 10, size=1000))
    assert advice_of(writer.table) == [("small-files", each) for each in excess]


def test_deletes_call_for_compaction_by_number_or_by_share(writer):
    large = {"size": 400 * MB, "rows": 100}
    writer.append(*(file for name in ("many", "deep", "light") for file in files(name, 1, **large)))
    writer.append(*files("wide", 60, **large))
    slight = [position_deletes(f"{number}", name, rows=1) for name in ("many", "wide") for number in range(5)]
    writer.append(*slight, position_deletes("d", "deep", rows=30), position_deletes("l", "light", rows=29))
    assert advice_of(writer.table) == [("delete-files", 6)]
    assert worst_of(writer.table) == [("many", 0, True), ("deep", 0, True), ("wide", 0, False), ("light", 0, False)]


def test_manifests_snapshots_and_metadata_can_be_too_much(writer):
    table = writer.table
    writer.commit(*(writer.manifest(data_file("f", f"{number}")) for number in range(51)))
    metadata = table.metadata()
    more = [bodies.next_snapshot(metadata, sequence_number=number) for number in range(2, 104)]
    table.commit(*(bodies.update("add-snapshot", snapshot=each) for each in more)).ok()
    assert advice_of(table) == [("small-manifests", 50), ("many-snapshots", 3)]

    wanted = {"history.expire.min-snapshots-to-keep": "103", "commit.manifest.target-size-bytes": "100"}
    table.commit(bodies.set_properties(wanted | {f"note-{number}": "x" * MB for number in range(9)})).ok()
    assert advice_of(table) == [("large-metadata", 1)]


def test_each_spec_has_its_own_partitions(namespace):
    writer = Writer(namespace.new_table("evolved"))
    writer.append(data_file("a"), data_file("b"))
    writer.table.commit(bodies.update("add-spec", spec=BY_DATA)).ok()
    writer.commit(Writer(writer.table, [(1000, "string")]).manifest(*files(None, 3), spec=1))
    worst = writer.table.health().ok()["worst-partitions"]
    assert [(each["spec-id"], each["partition"]) for each in worst] == [(1, {"data": None}), (0, {})]


def test_odd_values_and_sizes_do_no_harm(writer):
    odd = "\0\"<é>'\\"
    writer.append(*files(odd, 3), *files("x" * 5000, 2), *files("vast", 2, size=2**63 - 1, rows=2**63 - 1))
    health = writer.table.health().ok()
    assert [each["partition"] for each in health["worst-partitions"]] == [{"data": odd}, None]
    assert health["data-files"]["bytes"] == health["data-files"]["records"] == 2**63 - 1


def test_more_partitions_than_fit_in_memory_are_summed_exactly(postgres, tmp_path):
    """A replica has room for 585 at a time in each of its megabytes."""
    (count, memory_mb), batch = scaled((20_000, 32), (1_000_000, 1024)), 2000
    settings = {"file_roots": tmp_path, "memory_mb": memory_mb, "request_timeout_seconds": 600}
    with Serac.serve(postgres.create_database(), **settings) as small:
        writer = partitioned(Warehouse.new(small.client, tmp_path).new_namespace("sales"))
        starts = range(0, count, batch)
        writer.commit(*(writer.manifest(*(data_file("f", f"{n}") for n in range(at, at + batch))) for at in starts))
        writer.append(*(file for number in range(1, 111) for file in files(f"{number}", number)))
        health = writer.table.health().ok()
        assert health["partitions"] == {"count": count, "to-compact": 107}
        assert health["data-files"]["count"] == count + sum(range(111))
        assert worst_of(writer.table) == [(f"{number}", number + 1, True) for number in range(110, 10, -1)]


def test_figures_are_kept_for_every_replica_until_the_next_commit(writer, replica):
    writer.append(*files("a", 5))
    measured = writer.table.health().ok()
    manifest_list = path_of(writer.list)
    manifest_list.unlink()
    assert writer.table.via(replica).health().ok() == measured
    writer.append(*files("a", 1))
    assert writer.table.via(replica).health().ok()["data-files"]["count"] == 6


def test_damage_is_named_and_a_repair_is_noticed(writer):
    writer.append(*files("a", 5))
    manifest = path_of(writer.refs[0]["path"])
    whole = manifest.read_bytes()
    manifest.write_bytes(whole[:-20])
    writer.table.health().fails(422, containing=manifest.name)
    manifest.write_bytes(whole)
    assert advice_of(writer.table) == [("small-files", 4)]


def test_partition_values_need_read(writer, ana):
    writer.append(*files("oncology", 5))
    table = writer.table.via(ana.grant("describe", writer.table))
    assert table.health().ok()["score"] == 4
    assert b"oncology" not in table.health().body
    assert "oncology" not in str(table.namespace.warehouse.worst_tables())
    ana.grant("read", writer.table)
    assert worst_of(table) == [("oncology", 5, True)]


def test_a_reader_of_one_table_in_a_shared_location_sees_no_partition_values(writer, namespace, ana):
    writer.append(*files("oncology", 5))
    twin = namespace.table("twin")
    twin.register(writer.table.pointer()).ok()
    assert "worst-partitions" not in twin.via(ana.grant("read", twin)).health().ok()
    assert worst_of(twin) == [("oncology", 5, True)]


def test_recent_commits(writer):
    summary = {"operation": "overwrite", "added-records": "7", "deleted-records": "lots", "note": "x"}
    ids = [writer.commit(summary=summary) for _ in range(11)]
    metadata = writer.table.metadata()
    for sequence_number, hours in ((12, 2), (13, 30)):
        old = {"sequence_number": sequence_number, "timestamp_ms": bodies.now_ms() - hours * 3600_000}
        writer.table.commit(bodies.update("add-snapshot", snapshot=bodies.next_snapshot(metadata, **old))).ok()

    commits = writer.table.health().ok()["commits"]
    assert (commits["last-hour"], commits["last-day"]) == (11, 12)
    assert [commit["snapshot-id"] for commit in commits["recent"]] == ids[:0:-1]
    newest = {"snapshot-id": ids[-1], "timestamp-ms": metadata["snapshots"][-1]["timestamp-ms"]}
    assert commits["recent"][0] == newest | {"operation": "overwrite", "added-records": 7}


def report(table, kind, data_files):
    metrics = {"result-data-files": {"unit": "count", "value": data_files}}
    table.client.post(f"{table.path}/metrics", {"report-type": kind, "metrics": metrics}).ok(204)


def test_scans_are_counted_in_memory_and_summed_over_replicas(server, table):
    def scans():
        return table.health().ok()["scans"]

    with Serac.serve(server.settings["database_url"], job_poll_seconds=3600) as unhurried:
        for data_files in (3, -5, "many"):
            report(table.via(unhurried), "scan-report", data_files)
        assert scans()["reported"] == 0
    assert scans()["reported"] == 3

    report(table, "commit-report", 100)
    report(table, "scan-report", 4)
    table.client.post(f"{table.path}/plan", {}).ok()
    wait_until(lambda: scans()["planned"], "the counts to be written")
    assert (scans()["reported"], scans()["planned"]) == (4, 1)
    assert sum(hour["data-files"] for hour in scans()["hours"]) == 7


def test_old_counts_of_scans_go(server, postgres, table):
    old = "INSERT INTO serac.scans VALUES (gen_random_uuid(), now() - interval '25 hours', now(), 1, 0, 0, 0)"
    left = "SELECT 1 FROM serac.scans WHERE hour < now() - interval '1 day'"
    postgres.query(server.settings["database_url"], old)
    report(table, "scan-report", 1)
    wait_until(lambda: not postgres.query(server.settings["database_url"], left), "the old count to go")
