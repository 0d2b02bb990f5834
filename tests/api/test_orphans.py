"""remove-orphan-files."""

import os

import pytest

from support import bodies
from support.files import files_in, location_of, path_of, put_file
from support.history import History, age
from support.undo import restore, version_of


@pytest.fixture
def history(table):
    return History(table)


def age_all(directory, days=4):
    for path in files_in(directory):
        age(path, days)


def remove(table, **options):
    job = table.run_job("remove-orphan-files", **options)
    assert job["state"] == "succeeded", job
    return job["result"]


def test_it_deletes_old_files_that_nothing_refers_to(table, history):
    history.overwrite(), history.overwrite(branch="side")
    orphans = {
        history.new_file("day=1/lost.parquet", size=10),
        put_file(history.root / "metadata/9-x.metadata.json", b"{}"),
    }
    age_all(history.root)
    young = age(history.new_file(), 2.9)
    before = files_in(history.root)

    dry = remove(table, dry_run=True)
    assert set(map(path_of, dry.pop("sample"))) == orphans
    assert files_in(history.root) == before
    assert remove(table, older_than_seconds=5 * 86400)["deleted-files"] == 0
    assert remove(table) == dry == {"listed-files": len(before), "deleted-files": 2, "deleted-bytes": 12}
    assert young in files_in(history.root) == before - orphans


def test_no_request_takes_younger_files(table):
    table.queue_job("remove-orphan-files", older_than_seconds=259199).fails(400, "BadRequestException", "259200")


def test_spellings_of_one_location_are_one_file(table, history):
    files = [history.new_file(name) for name in ("a", "b c", "d%2Fe/f", "g", "h", "100%", "i+j")]
    spelt = [f"file:{files[0]}", str(files[1]).replace(" ", "%20"), f"FILE://{files[2]}".replace("%", "%25")]
    spelt += [f"file://host{files[3]}", f"{history.root}/data/.//h", f"{files[5]}25", str(files[6])]
    history.add(*spelt)
    age_all(history.root)
    assert remove(table)["deleted-files"] == 0


def test_hidden_files_stay_but_for_the_checksums_of_orphans(table, history):
    history.add(history.new_file("kept"))
    for name in ("_SUCCESS", ".kept.crc", "_checkpoints/offsets/1", ".staging/x", "../metadata/version-hint.text"):
        history.new_file(name)
    orphans = {history.new_file(name) for name in (".lost.crc", "_day=1/lost")}
    age_all(history.root)
    before = files_in(history.root)
    remove(table)
    assert before - files_in(history.root) == orphans


def test_an_implausible_share_stops_it(table, history):
    history.add()
    orphans = [history.new_file() for _ in range(21)]
    age_all(history.root)
    for dry_run in (True, False):
        job = table.run_job("remove-orphan-files", dry_run=dry_run)
        assert job["state"] == "failed" and "21 of the table's 22 files" in job["message"]
        assert bool(job["result"].get("sample")) == dry_run
    assert all(path.exists() for path in orphans)
    assert remove(table, max_orphan_percent=96)["deleted-files"] == 21


def test_the_first_files_stay_retained_while_the_set_of_them_grows(table, history):
    kept = [history.new_file() for _ in range(300)]
    history.add(*kept, *(location_of(history.root / "data" / str(number)) for number in range(30_000)))
    history.new_file()
    age_all(history.root)
    assert remove(table)["deleted-files"] == 1
    assert all(path.exists() for path in kept)


def test_leftover_manifests_do_not_stop_it(table, history):
    history.add()
    for number in range(30):
        put_file(history.root / "metadata" / f"snap-{number}.avro", b"x")
    age_all(history.root)
    assert remove(table)["deleted-files"] == 30


def test_neither_manifests_nor_young_files_make_a_share_plausible(table, history):
    named = [history.new_file() for _ in range(60)]
    for path in named:
        history.add(path)
    stored = [path.rename(path.with_name(f"part-{path.name}")) for path in named]
    for path in stored[:25]:
        age(path, 4)
    assert "25 of the table's 25 files" in table.run_job("remove-orphan-files")["message"]
    assert all(path.exists() for path in stored)


def test_more_than_a_batch_in_two_locations_and_nothing_beside_them(warehouse, table, history):
    elsewhere = warehouse.directory / "elsewhere"
    table.commit(bodies.set_properties({"write.data.path": location_of(elsewhere)})).ok()
    kept = [put_file(elsewhere / "kept", b"x"), put_file(warehouse.directory / "elsewhere2/x", b"x")]
    history.add(kept[0])
    for number in range(600):
        history.new_file(), put_file(elsewhere / f"p={number % 7}" / str(number), b"x")
    age_all(warehouse.directory)
    assert remove(table, max_orphan_percent=100)["deleted-files"] == 1200
    assert all(path.exists() for path in kept)


@pytest.mark.parametrize("target", ["moved", "../another-disk"])
def test_a_symbolic_link_stops_it(table, history, target):
    """Engines read through the link, so neither it nor what it leads to is an orphan."""
    kept = history.new_file()
    history.add(kept)
    (history.root / "data").rename(history.root / target)
    (history.root / "data").symlink_to(target)
    age_all(history.root)
    os.utime(history.root / "data", (1, 1), follow_symlinks=False)

    job = table.run_job("remove-orphan-files")
    assert job["state"] == "failed" and "/data is a symbolic link" in job["message"]
    assert kept.exists()


def test_a_flink_job_in_an_outage_keeps_its_pending_files(table, history):
    history.add(days=6, summary={"flink.job-id": "a"})
    pending, lost = age(history.new_file(), 6.1), age(history.new_file(), 9.1)
    remove(table)
    assert (pending.exists(), lost.exists()) == (True, False)
    remove(table, flink_idle_seconds=86400)
    assert not pending.exists()


def test_an_outage_that_expiry_allows_for_counts_here_too(table, history):
    history.add(days=8, summary={"flink.job-id": "a"})
    pending = age(history.new_file(), 8)
    table.put_policy({"expire-snapshots": {"enabled": False, "flink-idle-seconds": 30 * 86400}}).ok()
    remove(table)
    assert pending.exists()


def test_a_job_that_refuses_to_delete_leaves_the_way_back(table, history):
    lost = history.add(*[history.new_file() for _ in range(30)])
    good = version_of(table)
    history.overwrite()
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[lost])).ok()
    age_all(history.root)
    assert "look orphaned" in table.run_job("remove-orphan-files")["message"]
    assert restore(table, version=good).ok()["outcome"] == "restored"


def test_the_floor_rises_past_versions_that_it_has_looked_at_before(table, history):
    first = history.overwrite()
    good = version_of(table)
    for _ in range(2):
        history.overwrite()
        age(history.new_file(), 4)
        assert remove(table)["deleted-files"] == 1
    restore(table, version=good, dry_run=True).ok()
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[first])).ok()
    age_all(history.root)
    remove(table)
    restore(table, version=good).fails(409, containing="restore floor")


def test_restorable_versions_keep_their_metadata_files(table, history):
    table.commit(bodies.set_properties({"write.metadata.previous-versions-max": "1"})).ok()
    first = history.overwrite()
    restorable = []
    for _ in range(3):
        history.overwrite()
        restorable.append(table.pointer())
    age_all(history.root)
    assert remove(table)["deleted-files"] == 0

    # As PyIceberg expires, deleting nothing.
    table.commit({"action": "remove-snapshots", "snapshot-ids": [first]}).ok()
    remove(table)
    assert history.stored() == history.reached_by(*table.snapshot_ids())
    assert files_in(history.root) - history.stored() == set(map(path_of, [*restorable, table.pointer()]))


def test_an_unreadable_manifest_stops_it(table, history):
    history.add()
    path_of(history.refs[0]["path"]).write_bytes(b"Obj")
    age_all(history.root)
    before = files_in(history.root)
    job = table.run_job("remove-orphan-files")
    assert job["state"] == "failed" and history.refs[0]["path"] in job["message"]
    assert files_in(history.root) == before
