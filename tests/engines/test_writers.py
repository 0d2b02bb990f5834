"""Commits to tables on MinIO, through two replicas."""

import json
import random
import time

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException

from engines.clients import pyiceberg_catalog
from engines.lake import Lake, split
from support import Serac, bodies, scaled
from support.concurrency import at_once

WRITERS = 16
MOST_ATTEMPTS = 2000


@pytest.fixture
def replicas(postgres):
    database = postgres.create_database()
    with Serac.serve(database) as first, Serac.serve(database) as second:
        yield first, second
        for replica in (first, second):
            failures = [record for record in replica.log_records() if record.get("status", 0) >= 500]
            assert not failures, str(failures)


@pytest.fixture
def lake(replicas, minio):
    lake = Lake(replicas[0], minio).create()
    lake.create_table("events")
    return lake


def until_it_lands(attempt):
    """Repeats `attempt` while it returns None, backing off as engines do."""
    for failures in range(MOST_ATTEMPTS):
        if (result := attempt()) is not None:
            return result
        time.sleep(random.uniform(0, min(0.05 * 2**failures, 2)))
    raise AssertionError(f"A commit lost {MOST_ATTEMPTS} races")


def run_writers(write):
    return [result for results in at_once(write, range(WRITERS)) for result in results]


def main_branch(metadata):
    parents = {snapshot["snapshot-id"]: snapshot.get("parent-snapshot-id") for snapshot in metadata["snapshots"]}
    ids = [metadata["current-snapshot-id"]]
    while parents[ids[-1]]:
        ids.append(parents[ids[-1]])
    return ids


def test_the_history_holds_exactly_the_acknowledged_commits(replicas, lake):
    through = [lake.db.table("events").via(replica) for replica in replicas]

    def append(table):
        commit = bodies.append(table.load(snapshots="refs").ok()["metadata"])
        reply = table.send(commit)
        assert reply.status in (200, 409), reply
        return bodies.appended_id(commit) if reply.status == 200 else None

    def write(writer):
        return [until_it_lands(lambda: append(through[writer % 2])) for _ in range(50)]

    acknowledged = sorted(run_writers(write))

    table = lake.load("events").ok()
    stored = json.load(lake.s3.get_object(**split(table["metadata-location"]))["Body"])
    assert stored == table["metadata"] == through[1].metadata()
    assert sorted(snapshot["snapshot-id"] for snapshot in stored["snapshots"]) == acknowledged
    assert sorted(main_branch(stored)) == acknowledged
    assert stored["last-sequence-number"] == WRITERS * 50


def test_a_transaction_with_one_failing_requirement_changes_no_table(replicas, lake):
    tables = [lake.db.new_table(name) for name in ("first", "second", "third")]
    change = bodies.set_properties({"changed": "yes"})
    before = [table.pointer() for table in tables]

    for stale in tables:
        changes = [table.change(change, require=[bodies.STALE] if table == stale else []) for table in tables]
        lake.warehouse.transact(*changes).fails(409, "CommitFailedException")
        assert [table.via(replicas[1]).pointer() for table in tables] == before

    lake.warehouse.transact(*(table.change(change) for table in tables)).ok(204)
    assert [table.via(replicas[1]).metadata()["properties"]["changed"] for table in tables] == ["yes"] * 3


def test_pyiceberg_writers_lose_and_repeat_no_row(replicas, lake):
    appends = scaled(2, 10)

    def append(catalog, row):
        try:
            catalog.load_table("db.events").append(pa.table({"id": [row]}))
        except CommitFailedException:
            return None
        return row

    def write(writer):
        catalog = pyiceberg_catalog(lake, replicas[writer % 2])
        rows = range(writer * appends, (writer + 1) * appends)
        return [until_it_lands(lambda row=row: append(catalog, row)) for row in rows]

    run_writers(write)

    table = pyiceberg_catalog(lake).load_table("db.events")
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == list(range(WRITERS * appends))
    assert len(table.snapshots()) == WRITERS * appends
