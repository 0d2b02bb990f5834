"""What writers and operators do to a tended table. Each operation takes the table as it was just loaded."""

import time
from contextlib import suppress
from functools import partial

from histories.tending.invariants import inspect
from histories.tending.tables import HOSTILE, NAMES
from histories.tending.writing import Draft
from support import bodies

BRANCHES = ("main", "main", "main", "side")
MOST_PREPARED = 3
UNDROPS = "a_dropped_table_comes_back_whole"


def take(shared, leaving=0):
    """From a list that other clients use too."""
    with suppress(IndexError):
        while len(shared) > leaving:
            yield shared.pop(0)


def _post(client, table, deed, path, body=None):
    answer = client.send("POST", path, body)
    table.done[deed] += 200 <= answer.status < 300
    return answer


def _send(client, table, deed, draft):
    """After a clear answer its files are the table's, or orphans for good."""
    if 200 <= _post(client, table, deed, table.path, draft.commit).status < 500:
        table.settled += draft.written.items()


def _deliver(client, table, deed, draft):
    """Some writers are slow, so that jobs run between their reading and their commit."""
    if client.dice.random() < 0.8:
        _send(client, table, deed, draft.finish())
    else:
        table.prepared.append((deed, draft.finish()))
        for late in take(table.prepared, leaving=MOST_PREPARED):
            _send(client, table, *late)


def _any_snapshot(client, metadata):
    return client.dice.choice(metadata.get("snapshots") or [None])


def append(client, table, metadata):
    draft = Draft(table, client.dice, metadata, client.dice.choice(BRANCHES))
    draft.add_manifest([draft.new_data_file() for _ in range(client.dice.randint(1, 2))])
    if client.dice.random() < 0.2:
        draft.add_statistics()
    _deliver(client, table, "append", draft)


def delete(client, table, metadata):
    draft = Draft(table, client.dice, metadata, client.dice.choice(BRANCHES))
    draft.delete_some()
    _deliver(client, table, "delete", draft)


def _staged(client, table, metadata):
    """No ref moves, so no requirement guards its parent."""
    draft = Draft(table, client.dice, metadata)
    draft.add_manifest([draft.new_data_file()])
    del draft.commit["updates"][1], draft.commit["requirements"][1]
    return draft


def stage(client, table, metadata):
    _deliver(client, table, "stage", _staged(client, table, metadata))


def cherry_pick(client, table, metadata):
    if source := _any_snapshot(client, metadata):
        draft = Draft(table, client.dice, metadata)
        draft.copy_from(source)
        _deliver(client, table, "cherry-pick", draft)


def _move_ref(deed, name, kind, client, table, metadata):
    if snapshot := _any_snapshot(client, metadata):
        unmoved = bodies.requirement("assert-ref-snapshot-id", ref=name, snapshot_id=bodies.head_of(metadata, name))
        commit = {"requirements": [unmoved], "updates": [bodies.set_ref(name, snapshot["snapshot-id"], kind)]}
        _post(client, table, deed, table.path, commit)


def remove_snapshots(client, table, metadata):
    """An engine's own expiry, which here leaves the files: a restore may bring the snapshots back."""
    heads = {ref["snapshot-id"] for ref in metadata.get("refs", {}).values()}
    if ids := [each["snapshot-id"] for each in metadata.get("snapshots", ()) if each["snapshot-id"] not in heads]:
        removal = bodies.update("remove-snapshots", snapshot_ids=client.dice.sample(ids, min(len(ids), 3)))
        _post(client, table, "an engine's expiry", table.path, {"updates": [removal]})


def restore(client, table, metadata):
    """Also to versions that are said not to be restorable. Half the time only the floor stands in the way."""
    if versions := table.versions(client):
        body = {"version": client.dice.choice(versions)["version"], "check-files": client.dice.random() < 0.5}
        _post(client, table, "restore", f"{table.management_path}/restore", body)


def rename(client, table, metadata):
    old, new = ({"namespace": [table.namespace], "name": name} for name in client.dice.sample(NAMES, 2))
    body = {"source": old, "destination": new}
    if _post(client, table, "rename", f"/v1/{table.warehouse}/tables/rename", body).status == 204:
        table.name = new["name"]


def drop(client, table, metadata):
    """Whoever next finds the table missing undrops it."""
    answer = client.send("DELETE", f"{table.path}?purgeRequested={client.dice.random() < 0.7}")
    table.done["drop"] += answer.status == 204


def undrop(client, table):
    """After a drop without a purge it comes back adopted. A hostile table's files may be past checking."""
    name = client.dice.choice(NAMES)
    body = {"name": name, "check-files": table.temper != HOSTILE}
    answer = _post(client, table, "undrop", f"{table.management_path}/undrop", body)
    if answer.status == 422:
        table.violations[UNDROPS].add(answer.error["message"])
        answer = client.send("POST", f"{table.management_path}/undrop", body | {"check-files": False})
    if answer.status == 200:
        table.name = name


def allow_deletion(client, table, metadata):
    client.send("POST", f"{table.management_path}/allow-deletion")


def _let_days_pass(client, table, metadata):
    """Only between searches for orphans, since none takes days."""
    settled = dict(take(table.settled))
    logged = [entry["metadata-file"] for entry in metadata.get("metadata-log", ())]
    files = dict.fromkeys([*logged, *table.needs(metadata.get("snapshots", ()))]) | settled
    searching = (
        "SELECT id FROM serac.jobs WHERE type = 'remove-orphan-files' AND state = 'running' AND namespace_path = '{}'"
    )
    if client.cluster.query(searching.format(table.namespace)) == []:
        for file, content in files.items():
            table.store.make_old(file, content)
    else:
        table.settled += settled.items()


def let_pauses_pass(client, table, metadata):
    """Those of jobs that failed, and the leases of jobs whose replicas were killed."""
    client.cluster.hasten_jobs()


def _queue(client, table, kind, **options):
    body = {"type": kind} | bodies.dashed(options)
    answer = client.send("POST", f"{table.management_path}/jobs", body)
    if answer.status == 202:
        table.jobs.add(answer.json["id"])


def expire_snapshots(client, table, metadata):
    ages = {
        "max_snapshot_age_ms": client.dice.choice((1, 300, 2000)),
        "max_ref_age_ms": client.dice.choice((300, 5000)),
    }
    _queue(client, table, "expire-snapshots", min_snapshots_to_keep=client.dice.randint(1, 4), **ages)


def remove_orphan_files(client, table, metadata):
    _let_days_pass(client, table, metadata)
    _queue(client, table, "remove-orphan-files", max_orphan_percent=100)


def rewrite_manifests(client, table, metadata):
    _queue(client, table, "rewrite-manifests")


roll_back = partial(_move_ref, "roll back", "main", "branch")
tag = partial(_move_ref, "tag", "label", "tag")


def ambush(client, table, metadata):
    """A job is over in milliseconds, so chance alone seldom puts a change between its reading and its commit."""
    job = client.dice.choice((expire_snapshots, expire_snapshots, remove_orphan_files, rewrite_manifests))
    change = client.dice.choice((roll_back, roll_back, tag, restore, cherry_pick, delete, rename))
    job(client, table, metadata)
    time.sleep(client.dice.uniform(0, 0.01))
    change(client, table, metadata)


def straggle(client, table, metadata):
    """Its parent loses files and expires while it is on its way. The next expiry would remove the evidence."""
    late = _staged(client, table, metadata).finish()
    overtaking = Draft(table, client.dice, metadata)
    overtaking.delete_some()
    _send(client, table, "delete", overtaking.finish())
    _queue(client, table, "expire-snapshots", min_snapshots_to_keep=1, max_snapshot_age_ms=1)
    time.sleep(0.1)
    _send(client, table, "stage", late)
    if loaded := table.load(client):
        inspect(client, table, loaded["metadata"])


def set_policy(client, table, metadata):
    """Then commits queue jobs too."""
    often = {"every-seconds": 1}
    policy = {"expire-snapshots": often | {"max-snapshot-age-ms": 1000}, "rewrite-manifests": often}
    client.send("PUT", table.policy_path, policy)


def remove_policy(client, table, metadata=None):
    return client.send("DELETE", table.policy_path).status in (204, 404)


# With how often each is chosen.
OPERATIONS = {
    append: 30,
    delete: 22,
    stage: 6,
    cherry_pick: 5,
    roll_back: 3,
    tag: 2,
    remove_snapshots: 4,
    restore: 8,
    rename: 3,
    drop: 2,
    allow_deletion: 3,
    let_pauses_pass: 2,
    expire_snapshots: 4,
    remove_orphan_files: 4,
    rewrite_manifests: 3,
    ambush: 12,
    straggle: 3,
    set_policy: 1,
    remove_policy: 1,
    inspect: 15,
}


def operate(client, table):
    [operation] = client.dice.choices(list(OPERATIONS), OPERATIONS.values())
    if not (loaded := table.load(client)):
        return undrop(client, table)
    with suppress(FileNotFoundError):
        operation(client, table, loaded["metadata"])
