"""A table that Spark takes through a seeded history, beside a model of the rows in each of its snapshots."""

import itertools
import json
import random
import uuid

from engines import clients
from engines.lake import split
from support import bodies

HOUR_MS = 3_600_000
KINDS = "abc"


class GeneratedHistory:
    """`rows` has each snapshot's (id, kind, amount), worked out here and not read from any engine."""

    def __init__(self, spark, lake, version, seed):
        self.spark, self.lake, self.version = spark, lake, version
        self.dice = random.Random(f"{version} {seed}")
        self.catalog = lake.name.replace("-", "_")
        self.name = f"{self.catalog}.db.t"
        self.table = lake.db.table("t")
        self.rows = {None: set()}
        self._numbers = itertools.count(1)
        self._is_bucketed = False
        clients.attach(spark, lake, self.catalog, **{"cache-enabled": "false"})
        spark.sql(
            f"CREATE TABLE {self.name} (id bigint, kind string, amount bigint) USING iceberg PARTITIONED BY (kind)"
            f" TBLPROPERTIES ('format-version' = {version}, 'write.wap.enabled' = true,"
            " 'write.distribution-mode' = 'none')"
        )
        self.append("main")

    def play(self):
        """Every step at least once, in any order."""
        deck = list(STEPS)
        self.dice.shuffle(deck)
        for step in deck:
            print(step.__name__, end=" ")
            step(self)

    def head(self, branch="main"):
        return bodies.head_of(self.table.metadata(), branch)

    def call(self, procedure, arguments=""):
        self.spark.sql(f"CALL {self.catalog}.system.{procedure}('{self.name}'{arguments})")

    def set_properties(self, properties):
        self.table.commit(bodies.set_properties({name: str(value) for name, value in properties.items()})).ok()

    def note_rewrites(self):
        """Snapshots that the model has not seen must keep their parents' rows."""
        for snapshot in self.table.metadata()["snapshots"]:
            if snapshot["snapshot-id"] not in self.rows:
                assert snapshot["summary"]["operation"] == "replace"
                self.rows[snapshot["snapshot-id"]] = self.rows[snapshot["parent-snapshot-id"]]

    def hours(self):
        """An age that parts the snapshots somewhere, once they are spread out."""
        return self.dice.randint(1, len(self.table.snapshot_ids())) * HOUR_MS

    def spread_out(self):
        """Makes the snapshots ½, 1½, 2½… hours old, so that no age in whole hours depends on when a job runs."""
        metadata = self.table.metadata()
        for rank, snapshot in enumerate(sorted(metadata["snapshots"], key=lambda each: -each["timestamp-ms"])):
            snapshot["timestamp-ms"] = bodies.now_ms() - rank * HOUR_MS - HOUR_MS // 2
        file = f"{metadata['location']}/metadata/00000-{uuid.uuid4()}.metadata.json"
        self.lake.s3.put_object(**split(file), Body=json.dumps(metadata))
        self.table.register(file, overwrite=True).ok()
        self.table.allow_deletion().ok(204)

    def _any_branch(self):
        others = sorted(name for name, ref in self.table.metadata()["refs"].items() if ref["type"] == "branch")
        return self.dice.choice(["main", *others])

    def _any_snapshot(self):
        return self.dice.choice(self.table.snapshot_ids())

    def _change(self, branch, statement, change):
        before = self.rows[self.head(branch)]
        self.spark.sql(statement.format(self.name if branch == "main" else f"{self.name}.branch_{branch}"))
        self.rows[self.head(branch)] = change(before)

    def _new_rows(self):
        """With the query that gives them, as one file for each kind."""
        rows = sorted((next(self._numbers), kind, 0) for kind in self.dice.sample(KINDS, 2) for _ in range(3))
        return set(rows), f"SELECT /*+ COALESCE(1) */ * FROM VALUES {', '.join(map(str, rows))}"

    def append(self, branch=None):
        added, query = self._new_rows()
        self._change(branch or self._any_branch(), f"INSERT INTO {{}} {query}", lambda rows: rows | added)

    def append_to_main(self):
        self.append("main")

    def overwrite(self):
        added, query = self._new_rows()
        self._change(self._any_branch(), f"INSERT OVERWRITE {{}} {query}", lambda rows: added)

    def _pick_rows(self, mode, branch=None):
        """A branch, and some of its ids."""
        mode = mode if self.version > 1 else "copy-on-write"
        self.set_properties({"write.delete.mode": mode, "write.update.mode": mode})
        branch = branch or self._any_branch()
        if len(self.rows[self.head(branch)]) < 2:
            self.append(branch)
        return branch, tuple(self.dice.sample(sorted(row[0] for row in self.rows[self.head(branch)]), 2))

    def _delete(self, mode):
        branch, ids = self._pick_rows(mode)
        self._change(branch, f"DELETE FROM {{}} WHERE id IN {ids}", lambda rows: {r for r in rows if r[0] not in ids})

    def delete_by_copying(self):
        self._delete("copy-on-write")

    def delete_by_position(self):
        self._delete("merge-on-read")

    def update_by_position(self, branch=None):
        branch, ids = self._pick_rows("merge-on-read", branch)
        self._change(
            branch,
            f"UPDATE {{}} SET amount = amount + 1 WHERE id IN {ids}",
            lambda rows: {(number, kind, amount + (number in ids)) for number, kind, amount in rows},
        )

    def delete_a_partition(self):
        kind = self.dice.choice(KINDS)
        statement = f"DELETE FROM {{}} WHERE kind = '{kind}'"
        self._change(self._any_branch(), statement, lambda rows: {row for row in rows if row[1] != kind})

    def _set_ref(self, name, snapshot, kind, *settings):
        values = {"min_snapshots_to_keep": self.dice.randint(1, 3)}
        chosen = {each: values.get(each) or self.hours() for each in settings if self.dice.random() < 0.5}
        self.table.commit(bodies.set_ref(name, snapshot, kind, **chosen)).ok()

    def create_a_branch(self):
        settings = "max_ref_age_ms", "max_snapshot_age_ms", "min_snapshots_to_keep"
        name = f"b{next(self._numbers)}"
        self._set_ref(name, self._any_snapshot(), "branch", *settings)
        self.append(name)

    def create_a_tag(self):
        self._set_ref(f"t{next(self._numbers)}", self._any_snapshot(), "tag", "max_ref_age_ms")

    def set_mains_retention(self):
        self._set_ref("main", self.head(), "branch", "max_snapshot_age_ms", "min_snapshots_to_keep")

    def drop_a_ref(self):
        if len(names := sorted(self.table.metadata()["refs"].keys() - {"main"})) > 1:
            self.table.commit(bodies.update("remove-snapshot-ref", ref_name=self.dice.choice(names))).ok()

    def roll_back(self):
        self.call("set_current_snapshot", f", {self._any_snapshot()}")

    def stage(self):
        added, query = self._new_rows()
        self.spark.conf.set("spark.wap.id", f"audit{next(self._numbers)}")
        try:
            self.spark.sql(f"INSERT INTO {self.name} {query}")
        finally:
            self.spark.conf.unset("spark.wap.id")
        [staged] = set(self.table.snapshot_ids()) - self.rows.keys()
        self.rows[staged] = self.rows[self.head()] | added
        return staged, added

    def cherry_pick(self):
        """Main moves on first, so that two snapshots add the same files."""
        staged, added = self.stage()
        self.append("main")
        before = self.rows[self.head()]
        self.call("cherrypick_snapshot", f", {staged}")
        self.rows[self.head()] = before | added

    def change_the_partitioning(self):
        self.spark.sql(
            f"ALTER TABLE {self.name} {'DROP' if self._is_bucketed else 'ADD'} PARTITION FIELD bucket(2, id)"
        )
        self._is_bucketed = not self._is_bucketed

    def compute_statistics(self):
        self.call("compute_partition_stats")


STEPS = [
    GeneratedHistory.append,
    GeneratedHistory.append_to_main,
    GeneratedHistory.overwrite,
    GeneratedHistory.delete_by_copying,
    GeneratedHistory.delete_by_position,
    GeneratedHistory.update_by_position,
    GeneratedHistory.delete_a_partition,
    GeneratedHistory.create_a_branch,
    GeneratedHistory.create_a_tag,
    GeneratedHistory.create_a_tag,
    GeneratedHistory.set_mains_retention,
    GeneratedHistory.drop_a_ref,
    GeneratedHistory.roll_back,
    GeneratedHistory.stage,
    GeneratedHistory.cherry_pick,
    GeneratedHistory.change_the_partitioning,
    GeneratedHistory.compute_statistics,
]
