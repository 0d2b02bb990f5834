"""expire-snapshots. tests/engines compares it with Spark's procedure."""

import pytest

from support import bodies
from support.files import files_in, location_of, path_of, put_file
from support.history import DAY_MS, History
from support.manifests import EXISTING
from support.postgres import Postgres


@pytest.fixture
def history(table):
    return History(table)


def expire(table, **options):
    job = table.run_job("expire-snapshots", **options)
    assert job["state"] == "succeeded", job
    return job["result"]


def ref(name, snapshot, kind="tag", **fields):
    return {"action": "set-snapshot-ref", "ref-name": name, "type": kind, "snapshot-id": snapshot} | bodies.dashed(
        fields
    )


def flink(job):
    return {"flink.job-id": job, "flink.operator-id": "sink", "flink.max-committed-checkpoint-id": "1"}


@pytest.mark.parametrize("version", [1, 2])
def test_it_deletes_what_only_expired_snapshots_reach(namespace, version):
    table = namespace.new_table("t", properties={"format-version": str(version)})
    history = History(table)
    moved, gone = history.new_file(), history.new_file(size=100)
    history.add(moved, gone), history.add()
    history.refs = history.refs[:1]
    old = history.snapshot(history.listing(moved, status=EXISTING, removed=[gone]))
    young = history.add(days=1)
    doomed = history.stored() - history.reached[young]
    size = sum(path.stat().st_size for path in doomed)

    before = table.pointer(), files_in(history.root)
    dry = table.run_job("expire-snapshots", dry_run=True)
    assert (table.pointer(), files_in(history.root)) == before
    assert set(map(path_of, dry["result"].pop("sample"))) == doomed
    assert dry["deleted-files"] == 0

    result = expire(table)
    assert result == dry["result"]
    assert result == {"expired-snapshots": 3, "expired-refs": 0, "deleted-files": 5, "deleted-bytes": size} | {
        "deleted-data-files": 1,
        "deleted-manifests": 1,
        "deleted-manifest-lists": 3,
    }
    assert old not in table.snapshot_ids() == [young]
    assert history.stored() == history.reached[young]
    assert expire(table)["deleted-files"] == 0


def test_refs_keep_their_snapshots_by_their_own_rules(table, history):
    s = [history.overwrite(days=20 - day) for day in range(8)]
    table.commit(
        ref("kept", s[0]),
        ref("stale", s[1], max_ref_age_ms=DAY_MS),
        ref("long", s[4], "branch", min_snapshots_to_keep=2),
        ref("main", s[7], "branch", max_snapshot_age_ms=int(14.5 * DAY_MS), max_ref_age_ms=1),
    ).ok()
    assert expire(table)["expired-refs"] == 1
    kept = [s[0], s[3], s[4], s[6], s[7]]
    assert (table.snapshot_ids(), set(table.metadata()["refs"])) == (kept, {"kept", "long", "main"})
    assert history.stored() == history.reached_by(*kept)


def test_a_snapshot_on_no_branch_stays_while_it_is_young(table, history):
    base, _, young = history.overwrite(days=9), history.overwrite(days=8), history.overwrite(days=1)
    table.commit(ref("main", base, "branch")).ok()
    expire(table)
    assert table.snapshot_ids() == [base, young]


def test_a_request_comes_before_the_table_and_that_before_the_policy(warehouse, table, history):
    for _ in range(6):
        history.add()
    warehouse.put_policy({"expire-snapshots": {"enabled": False, "min-snapshots-to-keep": 5}}).ok()
    assert expire(table, dry_run=True)["expired-snapshots"] == 1
    table.commit(bodies.set_properties({"history.expire.min-snapshots-to-keep": "4"})).ok()
    assert expire(table, dry_run=True)["expired-snapshots"] == 2
    assert expire(table, dry_run=True, min_snapshots_to_keep=3)["expired-snapshots"] == 3
    assert expire(table, dry_run=True, max_snapshot_age_ms=2**63 - 1)["expired-snapshots"] == 0


@pytest.mark.parametrize("value", ["30d", "", "-1"])
def test_a_mistyped_property_is_not_taken_for_the_default(table, history, value):
    made = [history.add(), history.add()]
    table.commit(bodies.set_properties({"history.expire.max-snapshot-age-ms": value})).ok()
    job = table.run_job("expire-snapshots")
    assert job["state"] == "failed" and "history.expire.max-snapshot-age-ms" in job["message"]
    assert table.snapshot_ids() == made


def test_flink_can_still_walk_back_to_its_last_commit(table, history):
    history.add(days=9, summary=flink("ended"))
    history.add(days=4, summary=flink("a"))
    kept = [history.add(days=3, summary=flink("a")), history.add(days=2), history.add(days=1, summary=flink("b"))]
    assert expire(table, max_snapshot_age_ms=1)["snapshots-kept-for-flink"] == 2
    assert table.snapshot_ids() == kept
    expire(table, max_snapshot_age_ms=1, flink_idle_seconds=2 * 86400)
    assert table.snapshot_ids() == kept[2:]


def test_a_spark_stream_can_still_find_its_last_epoch(table, history):
    epochs = [history.add(days=days, summary={"spark.sql.streaming.queryId": "q"}) for days in (3, 2)]
    rewrite = history.add(days=1)
    expire(table, max_snapshot_age_ms=1)
    assert table.snapshot_ids() == [epochs[1], rewrite]


def test_a_branch_that_flink_writes_outlasts_its_age(table, history):
    history.add(days=3)
    history.add(days=2, branch="ingest", summary={"flink.job-id": "j"})
    assert table.run_job("expire-snapshots", max_ref_age_ms=DAY_MS)["result"]["expired-refs"] == 0
    ended = table.run_job("expire-snapshots", max_ref_age_ms=DAY_MS, flink_idle_seconds=86400)
    assert (ended["result"]["expired-refs"], list(table.metadata()["refs"])) == (1, ["main"])


def test_statistics_go_with_their_snapshot(table, history):
    old, new = history.add(), history.add()
    paths = {name: put_file(history.root / "metadata" / f"{name}.stats", b"abc") for name in ("own", "shared")}

    def file(snapshot, name):
        return {"snapshot-id": snapshot, "statistics-path": location_of(paths[name]), "file-size-in-bytes": 3}

    footer = {"file-footer-size-in-bytes": 1, "blob-metadata": []}
    table.commit(
        {"action": "set-statistics", "statistics": file(old, "own") | footer},
        {"action": "set-partition-statistics", "partition-statistics": file(old, "shared")},
        {"action": "set-statistics", "statistics": file(new, "shared") | footer},
    ).ok()
    assert expire(table)["deleted-statistics-files"] == 1
    assert (paths["own"].exists(), paths["shared"].exists()) == (False, True)


def test_metadata_files_go_once_they_are_neither_logged_nor_restorable(table, history):
    table.commit(bodies.set_properties({"write.metadata.previous-versions-max": "1"})).ok()
    history.add(), history.add()
    restorable = []
    for _ in range(3):
        history.add(days=1)
        restorable.append(table.pointer())
    assert expire(table)["deleted-metadata-files"] == 4
    assert files_in(history.root) - history.stored() == set(map(path_of, [*restorable, table.pointer()]))


@pytest.mark.parametrize(
    "spell",
    [
        lambda path: f"file:{path}",
        lambda path: str(path).replace(" ", "%20"),
        lambda path: f"file://localhost{path}",
        lambda path: f"file://{path.parent}//../data/{path.name}",
        lambda path: f"dbfs:/mnt/lake/{path.name}",
    ],
)
def test_a_file_that_is_kept_under_another_spelling_stays(table, history, spell):
    file = history.new_file("a b.parquet")
    history.add(file)
    history.overwrite(spell(file))
    assert expire(table)["deleted-manifests"] == 1
    assert file.exists()


def test_it_touches_nothing_outside_the_table(namespace, table, history):
    others = History(namespace.new_table("other"))
    foreign, beside = others.new_file(), put_file(history.root.with_name(history.root.name + "-x") / "f", b"x")
    (history.root / "link").symlink_to(others.root)
    own_metadata = table.pointer()
    history.add(foreign, beside, f"{location_of(history.root)}/../{others.root.name}/data/{foreign.name}", own_metadata)
    history.overwrite()
    assert expire(table)["skipped-files"] == 3
    assert foreign.exists() and beside.exists() and path_of(own_metadata).exists()


def test_a_damaged_snapshot_that_stays_leaves_the_way_back(table, history):
    made = [history.overwrite(), history.overwrite()]
    path_of(history.refs[0]["path"]).unlink()
    before = history.stored()
    job = table.run_job("expire-snapshots")
    assert job["state"] == "failed" and history.refs[0]["path"] in job["message"]
    assert (table.snapshot_ids(), history.stored()) == (made, before)


def test_a_manifest_outside_the_table_fails_the_job(namespace, table, history):
    others = History(namespace.new_table("other"))
    others.add()
    history.snapshot(others.refs[0])
    history.overwrite()
    job = table.run_job("expire-snapshots")
    assert job["state"] == "failed" and "outside the table's locations" in job["message"]
    assert others.stored() == others.reached_by(*others.reached)


def test_another_attempt_carries_on_from_the_commit(database, warehouse, table, history):
    old = [history.overwrite() for _ in range(3)]
    young = history.overwrite(days=1)
    left = {path: path.read_bytes() for path in history.reached_by(*old[1:])}
    job = table.run_job("expire-snapshots")
    for path, content in left.items():
        path.write_bytes(content)
    next(path for path in history.reached[old[1]] if path.suffix == ".parquet").unlink()

    dead = "UPDATE serac.jobs SET state = 'running', due_at = now(), finished_at = NULL WHERE id = %s"
    Postgres.query(database, dead, job["id"])
    job = warehouse.finished_job(job)
    assert (job["state"], job["attempts"], job["result"]["expired-snapshots"]) == ("succeeded", 2, 3)
    assert history.stored() == history.reached[young]


@pytest.mark.parametrize("field", ["parent", "source"])
def test_a_commit_cannot_build_on_an_expired_snapshot(table, history, field):
    old, _ = history.overwrite(), history.overwrite()
    expire(table)
    commit = bodies.append(table.metadata())
    snapshot = commit["updates"][0]["snapshot"]
    if field == "parent":
        snapshot["parent-snapshot-id"] = old
    else:
        snapshot["summary"] = {"operation": "append", "source-snapshot-id": str(old)}
    table.commit(commit["updates"][0]).fails(409, "CommitFailedException", "has expired")


def test_a_commit_may_build_on_a_snapshot_that_it_adds_and_removes(table, history):
    history.add()
    assert table.run_job("expire-snapshots")["state"] == "succeeded"
    commit = bodies.append(table.metadata())
    first = commit["updates"][0]["snapshot"]
    second = first | {"snapshot-id": 7, "parent-snapshot-id": first["snapshot-id"], "sequence-number": 3}
    commit["updates"] += [
        bodies.update("add-snapshot", snapshot=second),
        bodies.set_ref("main", 7),
        bodies.update("remove-snapshots", snapshot_ids=[first["snapshot-id"]]),
    ]
    assert bodies.head_of(table.send(commit).ok()["metadata"]) == 7


def test_parents_that_form_a_cycle_end_the_walk(table, history):
    history.add(days=1, parent_snapshot_id=5)
    table.send(bodies.append(table.metadata(), snapshot_id=5)).ok()
    assert expire(table)["expired-snapshots"] == 0
