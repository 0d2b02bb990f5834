"""A warehouse with one of everything, and markup wherever a user's text can go."""

from console.browser import MARKUP
from support import bodies
from support.access import Principal, Role, fresh_name
from support.bodies import update
from support.catalog import Warehouse
from support.history import History

SQL = f"SELECT '</pre><script>alert(1)</script>{MARKUP}'"


def marked(word):
    return f"{word} {MARKUP}"


def column(number, name, kind="long", **more):
    return {"id": number, "name": marked(name), "type": kind, "required": False} | more


def schema(*columns):
    return {"type": "struct", "schema-id": 0, "fields": list(columns)}


class Scene:
    """`reader` may read `namespace` through `role`, and nothing of `hidden`."""

    def __init__(self, server, lake):
        properties = {marked("key"): marked("value")}
        self.warehouse = Warehouse.new(server.client, lake)
        self.namespace = self.warehouse.new_namespace(marked("sales"), properties=properties)
        self.inner = self.warehouse.new_namespace(marked("sales"), marked("eu"))
        self.hidden = self.warehouse.new_namespace(marked("secret")).new_table(marked("orders of spies"))
        self.table = self.namespace.new_table(
            marked("orders"),
            schema=schema(column(1, "id", "int", doc=MARKUP), column(2, "note", "string")),
            properties=properties,
            location=f"{self.warehouse.location}/orders",
        )
        self.history = History(self.table)
        self.snapshots = [self.append(rows, days=10 - rows) for rows in range(1, 7)]
        self.table.commit(
            update("set-snapshot-ref", ref_name=marked("tag"), type="tag", snapshot_id=self.snapshots[4])
        ).ok()
        self.view = self.namespace.new_view(
            marked("totals"), view_version=bodies.view_version(SQL, ("spark", marked("dialect"))), properties=properties
        )
        self.function = self.namespace.function(marked("double"))
        self.function.put(bodies.function(SQL, doc=MARKUP, properties=properties)).ok()
        self.dropped = self.namespace.new_table(marked("returns"))
        self.dropped.drop().ok(204)

        self.reader = Principal.new(server, marked(fresh_name("reader")))
        self.role = Role.new(server, marked(fresh_name("analysts"))).grant("read", self.namespace)
        self.role.add(self.reader.name).ok(204)

    def append(self, step, **fields):
        totals = {"total-records": step * 1000, "total-files-size": step * 2**20, "total-data-files": step}
        summary = {key: str(value) for key, value in totals.items()} | {"engine-name": MARKUP, marked("key"): MARKUP}
        return self.history.add(summary=summary, **fields)
