"""What clients do. Each operation makes calls in one history, and says what they mean to the model.

The model has the key "namespace", and for each name the keys in FACETS. To add an operation, write its function and
give it a row in OPERATIONS. If it leaves a new kind of event, give that a row in ledger.py.
"""

import uuid

from histories.history import ANY, DONE, REFUSED, Call
from support import bodies

NAMES = "abcde"
# Commits go to these, which leaves room for renames.
BUSY_NAMES = NAMES[:3]

# "token" is a property that tells one table of a name from the next. Unlike its UUID, it is known without a reply.
FACETS = ("token", "head", "stamp", "grant")

# Some lie in others, and one only begins like another.
CONTESTED_DIRECTORIES = ("x", "x/y", "xy", "xy/z")

OVERLAP = "overlaps the location of another table"
DELETES_OLD_FILES = "write.metadata.delete-after-commit.enabled"


def keys(name, **values):
    return {f"{name}.{facet}": str(value) for facet, value in values.items()}


def vacant(name):
    return keys(name, **dict.fromkeys(FACETS, ""))


def new_token():
    return uuid.uuid4().hex[:12]


def token_of(metadata):
    return metadata["properties"]["token"]


def version_of(name, metadata):
    return keys(name, token=token_of(metadata), head=bodies.head_of(metadata) or "")


def identifier(history, name):
    return {"namespace": [history.name], "name": name}


def note_table(history, name, answer, may_write=True):
    """Keeps what a reply showed, for the next commit and for the invariants."""
    if answer.status != 200:
        history.seen.pop(name, None)
        return None
    history.seen[name] = metadata = answer.json["metadata"]
    history.pointers.add(answer.json["metadata-location"])
    if session := answer.json.get("config", {}).get("s3.session-token"):
        history.credentials.add((session, metadata["location"], may_write))
    return metadata


def load(client, history, name=None, as_reader=False):
    name = name or client.dice.choice(NAMES)
    call = Call(f"load {name}", keys(name, token=ANY) | (keys(name, grant="read") if as_reader else {}))
    query = client.dice.choice(("", "?snapshots=refs"))
    answer = client.read(
        history, call, f"{history.path}/tables/{name}{query}", as_reader and client.cluster.reader.token
    )
    if metadata := note_table(history, name, answer, may_write=not as_reader):
        call.expects |= version_of(name, metadata) | keys(name, stamp=metadata["properties"].get("stamp", ""))
    return call


def load_as_reader(client, history, name=None):
    return load(client, history, name, as_reader=True)


def list_tables(client, history):
    call = Call("list", {"namespace": ANY})
    answer = client.read(history, call, f"{history.path}/tables")
    if call.outcome == DONE:
        listed = {table["name"] for table in answer.json["identifiers"]}
        for name in NAMES:
            call.expects |= keys(name, token=ANY if name in listed else "")
    return call


def create_namespace(client, history):
    call = Call("create the namespace", {"namespace": ""}, {"namespace": "yes"}, events=[("namespace.created", None)])
    client.change(history, call, "POST", f"/v1/{history.warehouse}/namespaces", {"namespace": [history.name]})


def drop_namespace(client, history):
    if client.dice.random() < 0.5:
        for name in NAMES:
            drop(client, history, name)
    call = Call("drop the namespace", {"namespace": ANY}, {"namespace": ""}, events=[("namespace.dropped", None)])
    for name in NAMES:
        call.expects |= keys(name, token="")
    client.change(history, call, "DELETE", history.path)


def _new_table(client, name):
    properties = {
        "token": new_token(),
        "write.metadata.previous-versions-max": "2",
        DELETES_OLD_FILES: client.dice.choice(("true", "true", "false")),
    }
    return {"name": name, "schema": bodies.SCHEMA, "properties": properties}


def _creation(verb, body):
    name = body["name"]
    sets = keys(name, token=token_of(body)) if verb == "created" else {}
    return Call(f"{name} is {verb}", {"namespace": ANY} | keys(name, token=""), sets, events=[(f"table.{verb}", name)])


def create(client, history, name=None, excuse=None, **fields):
    body = _new_table(client, name or client.dice.choice(NAMES)) | fields
    answer = client.change(history, _creation("created", body), "POST", f"{history.path}/tables", body, excuse=excuse)
    note_table(history, body["name"], answer)
    if answer.status == 404:
        create_namespace(client, history)


def create_at_a_contested_location(client, history, name=None):
    root = client.cluster.warehouses[history.warehouse].location
    location = f"{root}/{history.name}/{client.dice.choice(CONTESTED_DIRECTORIES)}"
    create(client, history, name, excuse=OVERLAP, location=location)


def create_in_two_steps(client, history, name=None):
    body = _new_table(client, name or client.dice.choice(NAMES)) | {"stage-create": True}
    staged = client.change(history, _creation("staged", body), "POST", f"{history.path}/tables", body)
    if staged.status == 200:
        path, commit = f"{history.path}/tables/{body['name']}", bodies.finish_staging(staged.json["metadata"])
        note_table(history, body["name"], client.change(history, _creation("created", body), "POST", path, commit))


def _base(client, history, name):
    """As an engine would have it: perhaps out of date. None if the table has to be made first."""
    if name not in history.seen and load(client, history, name).outcome == REFUSED:
        client.dice.choice((create, create_at_a_contested_location, create_in_two_steps))(client, history, name)
    return history.seen.get(name)


def _add_snapshot(call, name, base, **fields):
    commit = bodies.append(base, manifest_list=f"s3://elsewhere/{new_token()}.avro", **fields)
    call.expects |= version_of(name, base)
    call.sets |= keys(name, head=bodies.appended_id(commit))
    call.events += (("table.committed", name),)
    call.snapshots += ((token_of(base), bodies.appended_id(commit)),)
    return commit


def _is_about_the_branch(answer):
    """Then the name still meant the same table, in which Serac looked for the earlier copies."""
    return answer.status == 409 and "main" in answer.error["message"]


def append(client, history):
    name = client.dice.choice(BUSY_NAMES)
    if base := _base(client, history, name):
        call, path = Call(f"append to {name}", {}), f"{history.path}/tables/{name}"
        commit = _add_snapshot(call, name, base)
        note_table(history, name, client.change(history, call, "POST", path, commit, settled_by=_is_about_the_branch))
        client.commits += call.outcome == DONE


def transfer(client, history):
    """Moves rows from one table to another."""
    names = client.dice.sample(BUSY_NAMES, 2)
    if all(bases := [_base(client, history, name) for name in names]):
        call = Call(f"transfer from {names[0]} to {names[1]}", {})
        changes = [
            _add_snapshot(call, name, base, summary={"operation": operation})
            | {"identifier": identifier(history, name)}
            for name, base, operation in zip(names, bases, ("delete", "append"), strict=True)
        ]
        path = f"/v1/{history.warehouse}/transactions/commit"
        client.change(history, call, "POST", path, {"table-changes": changes}, settled_by=lambda answer: False)
        for name in names:
            history.seen.pop(name, None)
        client.commits += call.outcome == DONE


def stamp(client, history):
    """A commit with no requirement, which must neither undo another nor be undone."""
    name, value = client.dice.choice(BUSY_NAMES), new_token()
    call = Call(f"stamp {name}", keys(name, token=ANY), keys(name, stamp=value), events=[("table.committed", name)])
    commit = {"updates": [bodies.set_properties({"stamp": value})]}
    note_table(history, name, client.change(history, call, "POST", f"{history.path}/tables/{name}", commit))
    client.commits += call.outcome == DONE


def rename(client, history):
    old, new = client.dice.sample(NAMES, 2)
    call = Call(f"rename {old} to {new}", keys(old, token=ANY) | keys(new, token=""), vacant(old))
    call.copies = {f"{new}.{facet}": f"{old}.{facet}" for facet in FACETS}
    call.events = [("table.renamed", new)]
    body = {"source": identifier(history, old), "destination": identifier(history, new)}
    client.change(history, call, "POST", f"/v1/{history.warehouse}/tables/rename", body)


def drop(client, history, name=None, purges=False):
    name = name or client.dice.choice(NAMES)
    call = Call(f"drop {name}", keys(name, token=ANY), vacant(name), events=[("table.dropped", name)])
    client.change(history, call, "DELETE", f"{history.path}/tables/{name}?purgeRequested={purges}")


def purge(client, history):
    drop(client, history, purges=True)


def reuse_a_location(client, history):
    """A table moves in where another has just been dropped. Neither one's purge may take the other's files."""
    name = client.dice.choice(BUSY_NAMES)
    if former := history.seen.get(name):
        drop(client, history, name, purges=client.dice.random() < 0.5)
        create(client, history, name, excuse=OVERLAP, location=former["location"])
        if client.dice.random() < 0.5:
            drop(client, history, name, purges=True)


def _set_grant(client, history, route, event, value):
    name = client.dice.choice(NAMES)
    call = Call(f"{event} on {name}", keys(name, token=ANY), keys(name, grant=value), events=[(event, name)])
    call.may_change_nothing = True
    on = {"warehouse": history.warehouse, "namespace": [history.name], "table": name}
    body = {"principal": client.cluster.reader.name, "privilege": "read"} | on
    answer = client.change(history, call, "POST", f"/management/v1/{route}", body, takes_key=False)
    load_as_reader(client, history, name)
    return name, call, answer


def grant(client, history):
    _set_grant(client, history, "grants", "grant.added", "read")


def revoke(client, history):
    name, call, answer = _set_grant(client, history, "grants/revoke", "grant.revoked", "")
    if call.outcome == DONE:
        call.expects |= keys(name, grant="read" if answer.json["revoked"] else "")
        call.may_change_nothing = not answer.json["revoked"]


# With how often each is chosen.
OPERATIONS = {
    append: 100,
    transfer: 20,
    stamp: 40,
    load: 10,
    load_as_reader: 10,
    list_tables: 2,
    create: 1,
    create_at_a_contested_location: 1,
    create_in_two_steps: 1,
    rename: 8,
    drop: 2,
    purge: 2,
    reuse_a_location: 1.5,
    grant: 5,
    revoke: 4,
    drop_namespace: 0.3,
}
