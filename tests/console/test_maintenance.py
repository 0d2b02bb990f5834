"""Health, policies, jobs and undoing."""

import time

from playwright.sync_api import expect

from console.scene import marked
from support import bodies, wait_until
from support.history import DAY_MS
from support.undo import instant, protection

SPOIL = bodies.set_properties({marked("spoilt"): "yes"})


def is_spoilt(relation):
    return marked("spoilt") in relation.metadata()["properties"]


def a_whole_second(server):
    """As a datetime-local input takes it: after all changes so far, and before any to come."""
    time.sleep(1)
    return instant(server)[:19].removesuffix(":00")


def test_the_worst_table_leads_to_its_advice_and_a_live_job(admin, reader, scene):
    scene.namespace.new_table("healthy")
    wait_until(lambda: sum(each["current"] for each in scene.warehouse.worst_tables()) == 3, "the measurements")
    assert [cells[1] for cells in reader.open(scene.warehouse, "health").cells("Tables")] == ["Small files", "Healthy"]
    reader.open().row(scene.table.name, reader.card("Needs attention")).get_by_role("link").click()
    reader.shows("Sizes of data files")

    admin.open(scene.table, "health").act("Compact…", "Run").shows("queued", "worker")
    worker = scene.table.client
    lease = worker.post("/management/v1/jobs/lease").ok()["lease"]
    progress = {"attempt": lease["attempt"], "progress": {"phase": marked("merging"), "done": 1, "total": 4}}
    worker.post(f"/management/v1/jobs/{lease['id']}/renew", progress).ok(204)
    admin.shows("running", f"{marked('merging')}: 1 of 4")
    admin.act("Cancel the job…", "Stop it").shows("cancelled")


def test_a_job_that_deletes_is_first_a_dry_run(admin, scene):
    admin.open(scene.table, "maintenance").act("Expire snapshots…", "Run").shows(
        "dry run", "succeeded", "Expired snapshots4"
    )
    assert scene.table.snapshot_ids() == scene.snapshots
    fields = {"Dry run": False, "Snapshots to keep at least": "3"}
    admin.open(scene.table, "maintenance").act("Expire snapshots…", "Run", fields).shows("succeeded")
    assert scene.table.snapshot_ids() == scene.snapshots[3:]


def test_a_list_of_jobs_follows_the_server(admin, scene):
    admin.open(scene.warehouse, "maintenance").shows("No jobs.")
    scene.table.run_job("rewrite-manifests")
    expect(admin.row(scene.table.name)).to_contain_text("succeeded")
    admin.follow("Failed").shows("No jobs.")


def test_a_policy_is_edited_in_parts_and_inherited(admin, reader, scene):
    kept = {"enabled": False, "pause-seconds": 7, "rewrite-all": False}
    scene.namespace.put_policy({"compact": kept}).ok()
    admin.open(scene.namespace, "maintenance")
    admin.act(
        "Edit…", "Save", {"State": "on", "Age of snapshots to keep, in days": "30"}, admin.row("Expire snapshots")
    )
    admin.act("Edit…", "Save", {"Strategy": "binpack"}, admin.row("Compact"))
    admin.act("Limits…", "Save", {"Most jobs at once": "2", "Jobs begin from": "22:00", "Until": "06:00"})
    assert scene.namespace.policy() == {
        "expire-snapshots": {"enabled": True, "max-snapshot-age-ms": 30 * DAY_MS},
        "compact": kept | {"strategy": "binpack"},
        "max-concurrent-jobs": 2,
        "hours": {"from": "22:00", "to": "06:00", "time-zone": "UTC"},
    }
    reader.open(scene.table, "maintenance").shows("30 days", "22:00 to 06:00")
    admin.act("Remove…", "Remove")
    assert scene.namespace.policy() == {}

    scene.namespace.put_policy({"compact": kept}).ok()
    admin.open(scene.namespace, "maintenance").act("Edit…", "Save", {"State": ""}, admin.row("Compact"))
    admin.shows("no job runs unasked")


def test_an_age_beyond_javascripts_integers_stays_for_ever(admin, scene):
    scene.table.put_policy({"expire-snapshots": {"enabled": False, "max-ref-age-ms": 2**63 - 1}}).ok()
    admin.open(scene.table, "maintenance").act("Limits…", "Save", {"Most jobs at once": "2"})
    assert scene.table.policy()["expire-snapshots"]["max-ref-age-ms"] == 2**53 - 1


def test_an_adopted_table_says_that_policies_pass_it_over(admin, scene):
    scene.table.register(scene.table.pointer(), overwrite=True).ok()
    admin.open(scene.table, "maintenance").shows("No policy runs here")
    assert "No policy runs here" not in admin.act("Allow deletion…", "Allow").main.text_content()


def test_a_table_is_restored_after_a_dry_run(admin, server, scene):
    then = a_whole_second(server)
    scene.table.commit(SPOIL).ok()
    admin.open(scene.table, "history").main.get_by_role("button", name="Restore…").first.click()
    admin.click("Dry run")
    admin.shows(f"Properties: {marked('spoilt')}")
    assert is_spoilt(scene.table)
    admin.confirm("Restore").shows("Restored version")
    assert not is_spoilt(scene.table)

    scene.table.commit(SPOIL).ok()
    admin.act("Restore to a time…", "Restore", {"Time": then})
    assert not is_spoilt(scene.table)


def test_a_restore_names_the_tags_that_are_lost(admin, scene):
    scene.table.commit(bodies.update("remove-snapshots", snapshot_ids=[scene.snapshots[4]])).ok()
    admin.open(scene.table, "history").main.get_by_role("button", name="Restore…").first.click()
    admin.click("Restore")
    expect(admin.dialog).to_contain_text(f"These cannot come back: {marked('tag')}")


def test_a_namespace_is_restored(admin, server, scene):
    then = a_whole_second(server)
    scene.table.commit(SPOIL).ok(), scene.view.drop().ok(204)
    admin.open(scene.namespace).click("Restore…")
    admin.fill({"Time": then})
    admin.click("Dry run")
    assert [cells[1] for cells in admin.cells("Tables and views")] == ["restored"] * 2
    assert not scene.view.exists()
    admin.click("Restore")
    admin.dialog.get_by_role("button", name="Close").wait_for()
    admin.audit()
    admin.confirm("Close").shows(scene.view.name)
    assert not is_spoilt(scene.table)


def test_a_drop_is_undone_under_a_new_name(admin, reader, scene):
    admin.open(scene.table).act("Drop…", "Drop", {"Also delete its files": True})
    reader.allow(403)
    reader.open(scene.namespace, "dropped").click("Undrop…", reader.row(scene.table.name))
    reader.click("Undrop")
    expect(reader.dialog.get_by_role("alert")).to_contain_text("manage")

    expect(admin.follow("Dropped").row(scene.table.name)).to_contain_text("then purged")
    admin.act("Undrop…", "Undrop", {"Name": marked("back")}, admin.row(scene.table.name)).shows("6,000")
    assert scene.namespace.table(marked("back")).snapshot_ids() == scene.snapshots


def test_a_drop_is_undone_into_another_namespace(admin, scene):
    scene.warehouse.new_namespace("attic")
    inner = scene.warehouse.new_namespace("attic", "box")
    scene.table.drop().ok(204)
    admin.open(scene.namespace, "dropped").act("Undrop…", "Undrop", {"Into": "attic.box"}, admin.row(scene.table.name))
    admin.shows("6,000")
    assert inner.table(scene.table.name).snapshot_ids() == scene.snapshots


def test_protection_stops_a_drop(admin, scene):
    admin.open(scene.namespace).act("Protect…", "Protect").open(scene.view).shows("protected")
    admin.allow(403)
    admin.click("Drop…"), admin.click("Drop")
    expect(admin.dialog.get_by_role("alert")).to_contain_text("is protected")
    admin.open(scene.namespace).act("Unprotect…", "Unprotect")
    assert not protection(scene.view)["inherited"]
