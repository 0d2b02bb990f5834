"""Restored and undropped tables give the right rows, and take writes again."""

import pytest

from engines import clients
from support import scaled
from support.undo import instant, protect, restore, undrop, unprotect, version_of


@pytest.mark.parametrize("version", scaled([1, 3], [1, 2, 3]))
def test_engines_read_and_write_what_came_back(spark, bare_lake, version):
    lake = bare_lake.create()
    catalog = lake.name.replace("-", "_")
    clients.attach(spark, lake, catalog, **{"cache-enabled": "false"})
    t, table = f"{catalog}.db.t", lake.db.table("t")

    def check(*expected):
        assert clients.rows(spark, f"SELECT * FROM {t}") == list(expected)
        found = clients.pyiceberg_catalog(lake).load_table("db.t").scan().to_arrow().to_pylist()
        assert sorted(tuple(row.values()) for row in found) == list(expected)

    mode = "merge-on-read" if version > 1 else "copy-on-write"
    properties = f"'format-version'={version}, 'write.delete.mode'='{mode}'"
    spark.sql(f"CREATE TABLE {t} (id int, kind string) USING iceberg TBLPROPERTIES ({properties})")
    spark.sql(f"INSERT INTO {t} SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    spark.sql(f"DELETE FROM {t} WHERE id = 3")
    good = version_of(table)

    for change in ("DROP COLUMN kind", "ALTER COLUMN id TYPE bigint", "ADD COLUMN day int", "ADD PARTITION FIELD day"):
        spark.sql(f"ALTER TABLE {t} {change}")
    spark.sql(f"INSERT INTO {t} VALUES (9999999999, 7)")
    restore(table, version=good).ok()
    check((1, "a"), (2, "b"))

    spark.sql(f"ALTER TABLE {t} ADD PARTITION FIELD kind")
    spark.sql(f"INSERT INTO {t} VALUES (4, 'd')")
    spark.sql(f"DELETE FROM {t} WHERE id = 2")
    table.purge().ok(204)
    assert undrop(table).ok()["checked-files"] >= 5
    check((1, "a"), (4, "d"))
    if version == 3:
        assert clients.rows(spark, f"SELECT count(DISTINCT _row_id) FROM {t}") == [(2,)]

    protect(table).ok(204)
    with pytest.raises(Exception, match="is protected"):
        spark.sql(f"DROP TABLE {t} PURGE")
    unprotect(table).ok(204)

    time = instant(lake.server)
    spark.sql(f"ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id)")
    restore(table, time=time).ok()
    spark.sql(f"ALTER TABLE {t} ADD PARTITION FIELD truncate(10, id)")
    spark.sql(f"INSERT INTO {t} VALUES (5, 'e')")
    check((1, "a"), (4, "d"), (5, "e"))

    spark.sql(f"CREATE OR REPLACE TABLE {t} USING iceberg AS SELECT 'oops' AS other")
    spark.sql(f"DROP TABLE {t}")
    restore(lake.db, time=time).ok()
    check((1, "a"), (4, "d"))
