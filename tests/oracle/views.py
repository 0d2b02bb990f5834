"""Requests for views."""

from oracle.commits import PROPERTIES, Commit, update
from oracle.schemas import Schemas

DIALECTS = (["spark"], ["spark"], ["spark"], ["spark"], ["Spark", "trino"], ["trino", "spark"], ["trino"])


class ViewCommit(Commit):
    properties = PROPERTIES | {
        "version.history.num-entries": ("1", "1", "2", "2", "3", "0", "many"),
        "replace.drop-dialect.allowed": ("true", "TRUE", "true", "false", "yes"),
    }

    def __init__(self, dice, base, location, started_ms):
        super().__init__(dice, base, location, started_ms)
        self.schemas = Schemas(dice, 3, 50)

    def create_request(self):
        return {
            "location": self.location + self.dice.usually("", "/"),
            "schema": self.schemas.new(),
            "view-version": self._version(self.dice.pick((0, -1, 4))),
            "properties": self.some_properties(3),
        }

    def requirements(self):
        odd = ([{"type": "assert-create"}], [{"type": "assert-table-uuid", "uuid": self.base["view-uuid"]}])
        return [self.uuid_requirement("view")] * self.dice.odds(0.6) + self.dice.usually([], *odd, odds=0.01)

    def _version(self, schema_id):
        dice = self.dice
        dialects = dice.usually(dice.pick(DIALECTS), [], ["spark", "SPARK"], odds=0.04)
        kind = dice.usually("sql", "SQL", "substrait", odds=0.02)
        return {
            "version-id": dice.usually(1, -1, 0, 2, 3, 20, odds=0.3),
            "schema-id": schema_id,
            "timestamp-ms": self.started_ms - dice.randint(1, 10**7),
            "summary": dice.pick(({}, {"engine-name": "spark"})),
            "default-namespace": dice.usually(["n"], [], ["n", "m"], [""], odds=0.1),
            "representations": [{"type": kind, "sql": f"select {dice.pick('123')}", "dialect": d} for d in dialects],
        } | dice.sometimes(0.2, {"default-catalog": "lake"})

    def add_schema(self):
        return [update("add-schema", schema=self.next_schema(self.schemas, self.base["schemas"][-1]))]

    def add_version(self):
        dice = self.dice
        updates = self.add_schema() if dice.odds(0.4) else []
        version = self._version(-1 if updates else self.existing_id("schemas", "schema-id"))
        if dice.odds(0.2):
            version = dice.pick(self.base["versions"]) | dice.sometimes(0.15, {"x-note": "kept"})
        updates.append(update("add-view-version", view_version=version))
        return updates + [update("set-current-view-version", view_version_id=-1)] * dice.odds(0.8)

    def select_version(self):
        ids = [self.existing_id("versions", "version-id") for _ in range(self.dice.pick((1, 1, 2)))]
        return [update("set-current-view-version", view_version_id=number) for number in ids]

    def upgrade(self):
        return [update("upgrade-format-version", format_version=self.dice.pick((1, 1, 0, 2)))]

    everything = {
        add_version: 20,
        select_version: 7,
        add_schema: 2,
        upgrade: 1,
        Commit.set_properties: 7,
        Commit.remove_properties: 2,
        Commit.set_location: 2,
        Commit.assign_uuid: 1,
        Commit.misplaced: 0.3,
    }
    themes = (everything,)
