"""The requests that test_sweep.py breaks. To add one, write its function and give it a row in CHANGES or READS.

Each takes a `Scene` and prepares what it needs through the witness. It returns the request, as a function of a server
and headers, and for a change also a function that says whether it has taken effect.
"""

from dataclasses import dataclass

from support import Serac, bodies, undo
from support.access import (
    MANAGEMENT,
    Principal,
    Role,
    fresh_name,
    grant,
    list_grants,
    owner_of,
    read_events,
    revoke,
    set_owner,
)
from support.catalog import Namespace
from support.worker import Lease, queue_compaction

MARK = bodies.set_properties({"marked": "yes"})
FORGETFUL = {"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "1"}


@dataclass
class Scene:
    witness: Serac
    namespace: Namespace  # new and empty
    root: str  # of its warehouse
    warehouse_settings: dict

    def unused_location(self):
        return f"{self.root}/{fresh_name('chosen')}"


def _sending(relation, commit):
    return lambda server, headers: relation.via(server).send(commit, headers=headers)


def append(scene):
    """It also deletes the table's first file."""
    table = scene.namespace.new_table("t", properties=FORGETFUL)
    table.append()
    commit = bodies.append(table.metadata())
    return _sending(table, commit), lambda: bodies.appended_id(commit) in table.snapshot_ids()


def transaction(scene):
    tables = [scene.namespace.new_table(name) for name in "tu"]
    changes = [bodies.append(table.metadata()) | {"identifier": table.identifier} for table in tables]

    def has_landed():
        first, second = (len(table.snapshot_ids()) for table in tables)
        assert first == second, "Half of a transaction landed"
        return first

    return lambda server, headers: scene.namespace.warehouse.via(server).transact(*changes, headers=headers), has_landed


def relocate(scene):
    table, location = scene.namespace.new_table("t"), scene.unused_location()
    commit = {"updates": [bodies.update("set-location", location=location)]}
    return _sending(table, commit), lambda: table.metadata()["location"] == location


def create(scene, **fields):
    table = scene.namespace.table("t")
    return lambda server, headers: table.via(server).create(headers=headers, **fields), table.exists


def create_at_a_location(scene):
    return create(scene, location=scene.unused_location())


def stage(scene):
    send, _ = create(scene, stage_create=True)
    return send, lambda: read_events(scene.witness.client, scene.namespace, kind="table.staged").ok()["events"]


def finish_staging(scene):
    table = scene.namespace.table("t")
    return _sending(table, bodies.finish_staging(table.stage().ok()["metadata"])), table.exists


def register(scene):
    table = scene.namespace.new_table("t")
    file = table.unregister().ok()["metadata-location"]
    return lambda server, headers: table.via(server).register(file, headers=headers), table.exists


def unregister(scene):
    table = scene.namespace.new_table("t")
    return lambda server, headers: table.via(server).unregister(headers=headers), lambda: not table.exists()


def rename(scene):
    table, renamed = scene.namespace.new_table("t"), scene.namespace.table("u")
    return lambda server, headers: table.via(server).rename(renamed, headers=headers), renamed.exists


def drop(scene):
    table = scene.namespace.new_table("t")
    return lambda server, headers: table.via(server).drop(headers=headers), lambda: not table.exists()


def purge(scene):
    table = scene.namespace.new_table(fresh_name("t"))

    def has_landed():
        jobs = [job for job in scene.namespace.warehouse.jobs() if job["table"] == table.name]
        assert table.exists() != bool(jobs), "The drop and its job came apart"
        return jobs

    return lambda server, headers: table.via(server).drop(purgeRequested="true", headers=headers), has_landed


def undrop(scene):
    table = scene.namespace.new_table(fresh_name("t"))
    table.purge().ok(204)

    def has_landed():
        (job,) = (job for job in scene.namespace.warehouse.jobs() if job["table"] == table.name)
        assert table.exists() == (job["state"] == "cancelled"), "The undrop and the end of its purge came apart"
        return table.exists()

    return lambda server, headers: undo.undrop(table.via(server), headers=headers), has_landed


def restore(scene):
    table = scene.namespace.new_table("t")
    table.commit(MARK).ok()

    def send(server, headers):
        return undo.restore(table.via(server), version=1, headers=headers)

    return send, lambda: "marked" not in table.metadata()["properties"]


def restore_namespace(scene):
    marked, dropped = (scene.namespace.new_table(name) for name in "tu")
    time = undo.instant(scene.witness)
    marked.commit(MARK).ok()
    dropped.drop().ok(204)

    def has_landed():
        assert dropped.exists() != ("marked" in marked.metadata()["properties"]), "Half of a restore landed"
        return dropped.exists()

    return lambda server, headers: undo.restore(scene.namespace.via(server), time=time, headers=headers), has_landed


def protect(scene):
    table = scene.namespace.new_table("t")
    return lambda server, _: undo.protect(table.via(server)), lambda: undo.protection(table)["protected"]


def create_view(scene):
    view, version = scene.namespace.view("v"), bodies.view_version()
    return lambda server, headers: view.via(server).create(view_version=version, headers=headers), view.exists


def commit_to_view(scene):
    view = scene.namespace.new_view("v")
    return _sending(view, {"updates": [MARK]}), lambda: "marked" in view.metadata().get("properties", {})


def put_function(scene):
    function = scene.namespace.function("f")
    return lambda server, _: function.via(server).put(), lambda: function.load().status == 200


def create_namespace(scene):
    child = scene.namespace.warehouse.namespace(*scene.namespace.levels, "child")
    return lambda server, headers: child.via(server).create(headers=headers), child.exists


def change_namespace(scene):
    def send(server, headers):
        return scene.namespace.via(server).change(updates={"marked": "yes"}, headers=headers)

    return send, lambda: "marked" in scene.namespace.load().ok()["properties"]


def drop_namespace(scene):
    namespace = scene.namespace
    return lambda server, headers: namespace.via(server).drop(headers=headers), lambda: not namespace.exists()


def add_grant(scene):
    table, role = scene.namespace.new_table("t"), Role.new(scene.witness)
    return lambda server, _: grant(server.client, "read", table, role=role.name), role.grants


def revoke_grant(scene):
    table = scene.namespace.new_table("t")
    role = Role.new(scene.witness).grant("read", table)
    return lambda server, _: revoke(server.client, "read", table, role=role.name), lambda: not role.grants()


def change_owner(scene):
    table, heir = scene.namespace.new_table("t"), Principal.new(scene.witness)
    return lambda server, _: set_owner(table.via(server), heir.name), lambda: owner_of(table) == heir.name


def disable_principal(scene):
    principal = Principal.new(scene.witness)
    return lambda server, _: principal.at(server).put(disabled=True), lambda: principal.whoami().status == 401


def delete_principal(scene):
    principal = Principal.new(scene.witness)
    return lambda server, _: principal.at(server).delete(), lambda: principal.whoami().status == 401


def add_member(scene):
    principal, role = Principal.new(scene.witness), Role.new(scene.witness).grant("describe", scene.namespace)

    def send(server, _):
        return Role(server.client, role.name).add(principal.name)

    return send, lambda: scene.namespace.via(principal).exists()


def create_warehouse(scene):
    path = f"{MANAGEMENT}/warehouses/{fresh_name('w')}"
    body = scene.warehouse_settings | {"location": scene.unused_location()}
    return lambda server, _: server.client.put(path, body), lambda: scene.witness.client.get(path).status == 200


def finish_job(scene):
    table = scene.namespace.new_table("t")
    worker = Principal.new(scene.witness).grant("write", table)
    queue_compaction(table)
    lease = Lease.take(worker)
    return lambda server, _: lease.via(worker.at(server)).finish(), lambda: table.jobs(state="succeeded")


def put_policy(scene):
    policy = {"max-concurrent-jobs": 2}
    return lambda server, _: scene.namespace.via(server).put_policy(policy), lambda: scene.namespace.policy() == policy


def load(scene, **params):
    table = scene.namespace.new_table("t")
    table.append()
    return lambda server: table.via(server).load(**params)


def load_refs(scene):
    return load(scene, snapshots="refs")


def load_as_grantee(scene):
    table = scene.namespace.new_table("t")
    reader = Principal.new(scene.witness).grant("read", table)
    return lambda server: table.via(reader.at(server)).load()


def list_as_grantee(scene):
    reader = Principal.new(scene.witness).grant("read", scene.namespace.new_table("t"))
    return lambda server: reader.at(server).client.get(f"{scene.namespace.path}/tables")


def load_namespace(scene):
    return lambda server: scene.namespace.via(server).load()


def grants(scene):
    Role.new(scene.witness).grant("read", scene.namespace)
    return lambda server: list_grants(server.client, scene.namespace)


def events(scene):
    return lambda server: read_events(server.client, scene.namespace)


# These take an Idempotency-Key.
KEYED_CHANGES = [
    *(append, transaction, relocate, create, create_at_a_location, stage, finish_staging, register, unregister, rename),
    *(drop, purge, create_view, commit_to_view, create_namespace, change_namespace, drop_namespace),
    *(undrop, restore, restore_namespace),
]
CHANGES = [
    *KEYED_CHANGES,
    put_function,
    put_policy,
    protect,
    finish_job,
    *(add_grant, revoke_grant, change_owner, disable_principal, delete_principal, add_member, create_warehouse),
]
READS = [load, load_refs, load_as_grantee, list_as_grantee, load_namespace, grants, events]
