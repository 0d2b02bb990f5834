"""Requests for tables."""

from oracle.commits import PROPERTIES, Commit, update
from oracle.schemas import Schemas, partition_spec, sort_order

HOUR_MS = 3_600_000
REF_NAMES = ("main", "main", "main", "audit", "v1", "é/1")
KEY_IDS = ("k1", "k2", "k3")
ID_REQUIREMENTS = {
    "last-assigned-field-id": "last-column-id",
    "current-schema-id": "current-schema-id",
    "last-assigned-partition-id": "last-partition-id",
    "default-spec-id": "default-spec-id",
    "default-sort-order-id": "default-sort-order-id",
}


class TableCommit(Commit):
    properties = PROPERTIES | {
        "write.metadata.previous-versions-max": ("1", "2", "2", "+3", "0", "-1", "many"),
        "commit.retry.num-retries": ("0", "5", "05", "5", "-1", " 5"),
        "write.metadata.metrics.column.a": ("full", "none"),
        "write.metadata.metrics.default": ("counts", "everything"),
        "write.metadata.metrics.max-inferred-column-defaults": ("10", "10", "-1", "ten"),
        "encryption.key-id": ("k1",),
    }

    def __init__(self, dice, base, location, started_ms):
        super().__init__(dice, base, location, started_ms)
        self.version = base.get("format-version") or dice.pick((1, 2, 3))
        self.schemas = Schemas(dice, self.version, base.get("last-column-id", 0))
        self.schema = next((s for s in base.get("schemas", ()) if s["schema-id"] == base["current-schema-id"]), None)
        self.snapshots = {snapshot["snapshot-id"]: snapshot for snapshot in base.get("snapshots", ())}
        self.heads = {name: ref["snapshot-id"] for name, ref in base.get("refs", {}).items()}
        self.sequence_number = base.get("last-sequence-number", 0)
        self.next_row_id = base.get("next-row-id", 0)

    def create_request(self):
        dice = self.dice
        schema = self.schemas.new()
        properties = self.some_properties(2) if dice.odds(0.5) else {}
        if self.version != 2 or dice.odds(0.5):
            properties["format-version"] = dice.usually(str(self.version), "0", "4", "5", "two", "03")
        return (
            {"location": self.location + dice.usually("", "/"), "schema": schema, "properties": properties}
            | dice.sometimes(0.5, {"partition-spec": partition_spec(dice, schema, 1000)})
            | dice.sometimes(0.4, {"write-order": sort_order(dice, schema)})
        )

    def stage_request(self):
        """The commit that ends a staged create, sometimes with a part missing or out of place."""
        dice = self.dice
        self.schema = self.schemas.new()
        updates = [
            update("assign-uuid", uuid=dice.uuid()),
            update("upgrade-format-version", format_version=dice.usually(self.version, 0, 4)),
            update("add-schema", schema=self.schema),
            update("set-current-schema", schema_id=-1),
            update("add-spec", spec=partition_spec(dice, self.schema, 1000)),
            update("set-default-spec", spec_id=-1),
            update("add-sort-order", sort_order=sort_order(dice, self.schema)),
            update("set-default-sort-order", sort_order_id=-1),
            update("set-location", location=self.location),
            *self.set_properties(),
            *self.updates(dice.pick((0, 0, 1, 2))),
        ]
        if dice.odds(0.2):
            moved = updates.pop(dice.randrange(len(updates)))
            if dice.odds(0.6):
                updates.insert(dice.randrange(len(updates)), moved)
        others = dice.usually([], [{"type": "assert-current-schema-id", "current-schema-id": 0}], odds=0.01)
        return {"requirements": [{"type": "assert-create"}, *others], "updates": updates}

    def requirements(self):
        dice = self.dice
        found = [self.uuid_requirement("table")] if dice.odds(0.3) else []
        if dice.odds(0.3):
            name = dice.pick(REF_NAMES)
            head = self.base["refs"].get(name, {}).get("snapshot-id")
            head = dice.usually(head, None, -1, -1, 12345, odds=0.12)
            found.append({"type": "assert-ref-snapshot-id", "ref": name, "snapshot-id": head})
        if dice.odds(0.3):
            name = dice.pick(list(ID_REQUIREMENTS))
            offset = dice.usually(0, -1, 1, odds=0.12)
            found.append({"type": f"assert-{name}", name: self.base[ID_REQUIREMENTS[name]] + offset})
        odd = ([{"type": "assert-create"}], [{"type": "assert-view-uuid", "uuid": "v"}], [{"type": "assert-luck"}])
        return found + dice.usually([], *odd, odds=0.015)

    def upgrade(self):
        version = self.dice.usually(min(self.version + 1, 3), 0, 1, 2, 3, 4, 5, odds=0.3)
        self.version = self.schemas.version = max(self.version, min(version, 3))
        return [update("upgrade-format-version", format_version=version)]

    def add_schema(self):
        schema = self.next_schema(self.schemas, self.schema)
        last_id = self.dice.sometimes(0.2, {"last_column_id": self.schemas.last_id + self.dice.pick((0, 0, 2, -1))})
        updates = [update("add-schema", schema=schema, **last_id)]
        if self.dice.odds(0.8):
            self.schema = schema
            updates.append(update("set-current-schema", schema_id=-1))
        return updates

    def retype_source(self):
        layouts = [*self.base.get("partition-specs", ()), *self.base.get("sort-orders", ())]
        sources = {field["source-id"] for layout in layouts for field in layout["fields"]}
        self.schema = self.schemas.retyped(self.schema, sources)
        return [update("add-schema", schema=self.schema), update("set-current-schema", schema_id=-1)]

    def add_spec(self):
        first_id = 1000 if self.version == 1 else self.base.get("last-partition-id", 999) + 1
        spec = self._or_earlier(partition_spec(self.dice, self.schema, first_id), "partition-specs")
        return [update("add-spec", spec=spec), update("set-default-spec", spec_id=-1)][: self.dice.pick((1, 2, 2))]

    def add_sort_order(self):
        order = self._or_earlier(sort_order(self.dice, self.schema), "sort-orders")
        updates = [update("add-sort-order", sort_order=order), update("set-default-sort-order", sort_order_id=-1)]
        return updates[: self.dice.pick((1, 2, 2))]

    def _or_earlier(self, fresh, field):
        return self.dice.usually(fresh, *self.base.get(field, [fresh]), odds=0.12)

    def select_schema(self):
        return [update("set-current-schema", schema_id=self.existing_id("schemas", "schema-id"))]

    def select_spec(self):
        choices = self.dice.pick((1, 1, 2))
        return [
            update("set-default-spec", spec_id=self.existing_id("partition-specs", "spec-id")) for _ in range(choices)
        ]

    def select_sort_order(self):
        ids = [self.existing_id("sort-orders", "order-id") for _ in range(self.dice.pick((1, 2)))]
        return [update("set-default-sort-order", sort_order_id=number) for number in ids]

    def remove_schemas(self):
        ids = self._unused("schemas", "schema-id", "current-schema-id")
        return [update("remove-schemas", schema_ids=ids), *(self.add_schema() if self.dice.odds(0.5) else ())]

    def remove_specs(self):
        return [
            update("remove-partition-specs", spec_ids=self._unused("partition-specs", "spec-id", "default-spec-id"))
        ]

    def _unused(self, field, key, current):
        spared = self.dice.usually(self.base.get(current), None, odds=0.25)
        return self.dice.some([item[key] for item in self.base.get(field, ()) if item[key] != spared] + [77], 3)

    def _snapshot_id(self):
        return self.dice.usually(self.dice.pick(list(self.snapshots) or [12345]), 12345, odds=0.05)

    def _snapshot(self, parent):
        dice = self.dice
        number = dice.usually(dice.getrandbits(63), -1, -7, 0, *self.snapshots, odds=0.03)
        operation = dice.usually(dice.pick(("append", "replace", "overwrite", "delete")), "APPEND", "merge", odds=0.02)
        snapshot = {
            "snapshot-id": number,
            "timestamp-ms": self.started_ms
            + dice.usually(-dice.randint(1, 5000), 20_000, HOUR_MS, -HOUR_MS, odds=0.05),
            "manifest-list": f"{self.location}/metadata/snap-{dice.getrandbits(32)}.avro",
            "summary": dice.usually({"operation": operation, "added-records": "3"}, {}, {"total-records": "3"}),
        }
        if parent is not None or dice.odds(0.03):
            snapshot["parent-snapshot-id"] = -1 if parent is None else parent
        if self.version > 1 or dice.odds(0.2):
            step = dice.usually(int(self.version > 1), -1, -1, 0, 0, 5, odds=0.1)
            snapshot["sequence-number"] = self.sequence_number + step
            self.sequence_number += max(step, 0)
        if dice.odds(0.98 if self.version >= 3 else 0.03):
            first, added = self.next_row_id + dice.usually(0, -1, 10, odds=0.08), dice.pick((0, 3, 2**40))
            snapshot |= {"first-row-id": first, "added-rows": added}
            self.next_row_id = first + added
        if dice.odds(0.01):
            snapshot["manifests"] = [snapshot.pop("manifest-list")]
        snapshot |= dice.sometimes(0.7, {"schema-id": dice.usually(self.base.get("current-schema-id", 0), 77)})
        snapshot |= dice.sometimes(0.1, {"key-id": dice.pick(KEY_IDS)})
        self.snapshots[number] = snapshot
        return snapshot

    def append(self):
        name = self.dice.pick(REF_NAMES[:4])
        snapshot = self._snapshot(self.dice.usually(self.heads.get(name), None, odds=0.15))
        self.heads[name] = snapshot["snapshot-id"]
        return [
            update("add-snapshot", snapshot=snapshot),
            update("set-snapshot-ref", ref_name=name, type="branch", snapshot_id=snapshot["snapshot-id"]),
        ]

    def stage_snapshot(self):
        return [update("add-snapshot", snapshot=self._snapshot(self.heads.get("main")))]

    def repeat_snapshot(self):
        """As a resend would, or after removing it."""
        if not self.snapshots:
            return self.append()
        snapshot = self.dice.pick(list(self.snapshots.values()))
        updates = [update("remove-snapshots", snapshot_ids=[snapshot["snapshot-id"]])] * self.dice.odds(0.4)
        return [*updates, update("add-snapshot", snapshot=snapshot)]

    def set_ref(self):
        dice = self.dice
        earlier = [] if self.snapshots else self.append()
        name = dice.usually(dice.pick(REF_NAMES), "", odds=0.03)
        kind = dice.usually("branch" if name in REF_NAMES[:4] else "tag", "tag", "branch", "TAG", "twig", odds=0.08)
        ref = update("set-snapshot-ref", ref_name=name, type=kind, snapshot_id=self._snapshot_id())
        for field in ("min-snapshots-to-keep", "max-snapshot-age-ms", "max-ref-age-ms"):
            if dice.odds(0.2 if kind == "branch" or field == "max-ref-age-ms" else 0.02):
                ref[field] = dice.usually(dice.pick((1, HOUR_MS)), 0, -1, None, odds=0.1)
        return [*earlier, ref]

    def remove_ref(self):
        name = self.dice.pick([*self.heads, *REF_NAMES[2:4]])
        self.heads.pop(name, None)
        return [update("remove-snapshot-ref", ref_name=name)]

    def remove_snapshots(self):
        ids = self.dice.some(list(self.snapshots), 2) + self.dice.usually([], [12345], [12345, 678], odds=0.15)
        for number in ids:
            self.snapshots.pop(number, None)
        return [update("remove-snapshots", snapshot_ids=ids)]

    def _statistics_file(self):
        path = f"{self.location}/metadata/{self.dice.pick('ab')}.stats"
        size = self.dice.usually(900, -1, None, "900", odds=0.08)
        return {"snapshot-id": self._snapshot_id(), "statistics-path": path, "file-size-in-bytes": size}

    def set_statistics(self):
        dice = self.dice
        file = self._statistics_file()
        blob = {"type": "apache-datasketches-theta-v1", "snapshot-id": 1, "sequence-number": 1, "fields": [1]}
        blob |= dice.sometimes(0.5, {"properties": dice.pick(({}, {"ndv": "3"}))})
        file |= {"file-footer-size-in-bytes": 90, "blob-metadata": [blob] * dice.randint(0, 2)}
        return [update("set-statistics", statistics=file, **dice.sometimes(0.5, {"snapshot_id": self._snapshot_id()}))]

    def set_partition_statistics(self):
        return [update("set-partition-statistics", partition_statistics=self._statistics_file())]

    def remove_statistics(self):
        field = self.dice.pick(("statistics", "partition-statistics"))
        number = self.dice.usually(self.existing_id(field, "snapshot-id"), None, "1", odds=0.1)
        return [update(f"remove-{field}", snapshot_id=number)]

    def add_key(self):
        dice = self.dice
        secret = dice.usually(dice.pick(("a2V5", "a2V5cw==", "a2V5cw", "")), "a2V5cw=", "a", "a-_b", odds=0.15)
        key = {"key-id": dice.pick(KEY_IDS), "encrypted-key-metadata": secret}
        key |= dice.sometimes(0.5, {"encrypted-by-id": dice.pick(KEY_IDS)})
        key |= dice.sometimes(0.5, {"properties": dice.pick(({}, {"algorithm": "AES"}))})
        return [update("add-encryption-key", encryption_key=key)]

    def remove_key(self):
        return [update("remove-encryption-key", key_id=self.dice.usually(self.dice.pick(KEY_IDS), 1, odds=0.1))]

    history = {append: 20, stage_snapshot: 3, repeat_snapshot: 2, set_ref: 8, remove_ref: 3, remove_snapshots: 6}
    layout = {
        add_schema: 14,
        retype_source: 4,
        select_schema: 3,
        remove_schemas: 3,
        add_spec: 10,
        select_spec: 3,
        remove_specs: 3,
        add_sort_order: 5,
        select_sort_order: 2,
    }
    rest = {
        upgrade: 5,
        set_statistics: 4,
        set_partition_statistics: 4,
        remove_statistics: 5,
        add_key: 4,
        remove_key: 3,
        Commit.set_properties: 7,
        Commit.remove_properties: 3,
        Commit.set_location: 3,
        Commit.assign_uuid: 2,
        Commit.misplaced: 0.5,
    }
    themes = (history | layout | rest, history | rest, history | {upgrade: 2}, layout | {upgrade: 2})
