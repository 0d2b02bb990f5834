"""What must be so of a tended table. Each invariant yields its violations.

A deleted file never comes back. So if one is missing, and a later load still shows something that needs it, that is a
violation whatever else went on. Such checks also run during a round, before an expiry can remove the evidence.
"""

import json
from contextlib import suppress

from histories.tending.tables import HOSTILE, canonical
from histories.tending.writing import snapshot_of
from support import bodies

FAIR_REFUSALS = ("adopted",)


def _retained(table, metadata):
    """{file: why it is needed}"""
    needed = table.needs(metadata.get("snapshots", ()))
    for each in metadata.get("statistics", ()):
        needed[canonical(each["statistics-path"])] = each["snapshot-id"]
    needed |= {entry["metadata-file"]: "the log" for entry in metadata.get("metadata-log", ())}
    return {file: why for file, why in needed.items() if table.owns(file)}


def no_retained_file_is_missing(client, table, metadata):
    missing = _retained(table, metadata).keys() - table.files()
    if missing and (later := table.load(client)):
        needed = _retained(table, later["metadata"])
        yield from (f"{file}, for {needed[file]}" for file in missing & needed.keys())


def _restoring_needs(table, version):
    file = version["metadata-location"]
    with suppress(FileNotFoundError):
        metadata = json.loads(table.store.read(file))
        if current := snapshot_of(metadata, bodies.head_of(metadata)):
            return {file, *table.needs([current])}
    return {file}


def restorable_versions_are_whole(client, table, metadata):
    needs = {each["version"]: _restoring_needs(table, each) for each in table.restorable_versions(client)}
    files = table.files()
    if any(needed - files for needed in needs.values()):
        for version in (each["version"] for each in table.restorable_versions(client)):
            yield from (f"{file}, for version {version}" for file in needs.get(version, files) - files)


def rewrites_keep_every_file(client, table, metadata):
    """Only jobs write `replace` snapshots here."""
    for snapshot in metadata.get("snapshots", ()):
        if snapshot["summary"]["operation"] == "replace":
            table.parents[snapshot["snapshot-id"]] = snapshot.get("parent-snapshot-id")
            with suppress(FileNotFoundError):
                parent = snapshot_of(metadata, snapshot.get("parent-snapshot-id"))
                if parent and table.data_files(snapshot) != table.data_files(parent):
                    yield f"{snapshot['snapshot-id']} has other files than its parent"


def inspect(client, table, metadata):
    for invariant in (no_retained_file_is_missing, restorable_versions_are_whole, rewrites_keep_every_file):
        for violation in invariant(client, table, metadata):
            table.violations[invariant.__name__].add(violation)
    table.done["inspection"] += 1


def nothing_outside_is_touched(table, jobs, events):
    for file, content in table.outsiders.items():
        with suppress(FileNotFoundError):
            if table.store.read(file) == content:
                continue
        yield f"{file} is missing or changed"
    yield from (
        f"{file} is new" for file in table.store.files(table.namespace) - table.files() - table.outsiders.keys()
    )


def jobs_undo_no_commit(table, jobs, events):
    """A job leaves main where it was, or on a snapshot of its own whose parent is the one before."""
    head = None
    for event in (each for each in events if "metadata-location" in each and "version" in each):
        moved_to = event.get("snapshot-id")
        # A job's snapshot may have expired before anyone saw its parent.
        is_rewrite = moved_to and moved_to not in table.drafted and table.parents.get(moved_to, head) == head
        if event["caller"] != "admin" and moved_to != head and not is_rewrite:
            yield f"main was at {head} before {event}"
        head = moved_to


def jobs_end_well(table, jobs, events):
    yield from (f"Job {job} is lost" for job in table.jobs - {job["id"] for job in jobs})
    for job in jobs:
        is_fair = table.temper == HOSTILE or any(word in job.get("message", "") for word in FAIR_REFUSALS)
        if job["state"] not in ("succeeded", "cancelled") and not (job["state"] == "failed" and is_fair):
            yield json.dumps(job)


AT_REST = [nothing_outside_is_touched, jobs_undo_no_commit, jobs_end_well]
