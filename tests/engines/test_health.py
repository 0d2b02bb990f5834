"""Health figures beside those of Spark's metadata tables."""

from collections import Counter

import pytest

from engines import clients
from support import scaled, wait_until


def totals(files):
    size = sum(file.content_size_in_bytes or file.file_size_in_bytes for file in files)
    return {"count": len(files), "bytes": size, "records": sum(file.record_count for file in files)}


@pytest.mark.parametrize("version", scaled([2], [1, 2, 3]))
def test_figures_equal_those_of_sparks_metadata_tables(spark, lake, version):
    catalog = lake.name.replace("-", "_")
    clients.attach(spark, lake, catalog)
    t, table = f"{catalog}.db.t", lake.db.table("t")
    properties = (
        f"'format-version'={version}, 'write.delete.mode'='{'merge-on-read' if version > 1 else 'copy-on-write'}'"
    )
    spark.sql(
        f"CREATE TABLE {t} (id bigint, kind string) USING iceberg PARTITIONED BY (kind) TBLPROPERTIES ({properties})"
    )
    spark.sql(f"INSERT INTO {t} VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'gone'), (5, NULL)")
    spark.sql(f"INSERT INTO {t} SELECT xxhash64(id), IF(id < 20000, 'a', NULL) FROM range(0, 20001, 1, 1)")
    spark.sql(f"DELETE FROM {t} WHERE id = 1 OR kind = 'gone'")

    health = table.health().ok()
    files, manifests, partitions, snapshots = (
        spark.table(f"{t}.{name}").collect() for name in ("files", "manifests", "partitions", "snapshots")
    )
    data, deletes = ([file for file in files if bool(file.content) == wanted] for wanted in (False, True))
    assert bool(deletes) == (version > 1)
    assert totals(data).items() <= health["data-files"].items()
    assert totals(deletes).items() <= health["delete-files"].items()
    assert health["delete-files"]["vectors" if version == 3 else "position"] == totals(deletes)
    assert health["manifests"] == {"count": len(manifests), "bytes": sum(each.length for each in manifests)}
    assert health["snapshots"]["count"] == len(snapshots)
    recent = [(each["snapshot-id"], each["operation"]) for each in health["commits"]["recent"]]
    assert recent == [(each.snapshot_id, each.operation) for each in reversed(snapshots)]

    starts = [each["from-bytes"] for each in health["file-sizes"]]
    histogram = Counter(max(start for start in starts if start <= file.file_size_in_bytes) for file in data)
    assert len(histogram) == 2
    assert {each["from-bytes"]: each["count"] for each in health["file-sizes"] if each["count"]} == histogram

    assert health["partitions"]["count"] == len(partitions)
    fields = ("data-files", "small-bytes", "records", "delete-files", "deleted-records")
    columns = ("file_count", "total_data_file_size_in_bytes", "record_count")
    columns += ("position_delete_file_count", "position_delete_record_count")
    assert {each["partition"]["kind"]: [each[field] for field in fields] for each in health["worst-partitions"]} == {
        each.partition.kind: [each[column] for column in columns]
        for each in partitions
        if each.file_count > 1 or each.position_delete_file_count
    }
    wait_until(lambda: table.health().ok()["scans"]["reported"], "Spark's report of the delete's scan to be counted")
