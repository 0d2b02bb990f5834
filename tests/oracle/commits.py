"""What commits to tables and to views have in common."""

from oracle.schemas import Schemas

PROPERTIES = {
    "owner": ("ana", "bob", "", 'é"\n😀'),
    "": ("empty",),
    "comment": ("x",),
    "format-version": ("2",),
    "uuid": ("mine",),
    "write.parquet.compression-codec": ("snappy",),
    "write.metadata.compression-codec": ("gzip", "GZIP", "none", "none", "zstd"),
}


def update(action, **fields):
    return {"action": action} | {name.replace("_", "-"): value for name, value in fields.items()}


class Commit:
    """
    Builds one request on `base`. A recipe is a method that returns updates, and notes enough of their effect for the
    next recipe to be valid too, most of the time.
    """

    properties = PROPERTIES
    themes = ()  # recipes and their weights. A sequence keeps to one, so that its commits meet each other's effects.

    def __init__(self, dice, base, location, started_ms):
        self.dice = dice
        self.base = base
        self.location = location
        self.started_ms = started_ms

    def request(self):
        updates = self.updates(self.dice.usually(self.dice.pick((1, 1, 1, 2, 2, 3)), 0, 6))
        return {"requirements": self.requirements(), "updates": updates}

    def updates(self, recipes):
        theme = self.themes[self.dice.number % len(self.themes)]
        return [each for _ in range(recipes) for each in self.dice.weighted(theme)(self)]

    def some_properties(self, most):
        return {name: self.dice.pick(self.properties[name]) for name in self.dice.some(list(self.properties), most)}

    def existing_id(self, field, key):
        """Usually the id of something in one of the base's lists."""
        known = [item[key] for item in self.base.get(field, ())]
        return self.dice.usually(self.dice.pick(known or [0]), -1, 0, 1, 2, 77, odds=0.15)

    def uuid_requirement(self, kind):
        own = self.base[f"{kind}-uuid"]
        return {"type": f"assert-{kind}-uuid", "uuid": self.dice.usually(own, own.upper(), self.dice.uuid(), odds=0.06)}

    def next_schema(self, maker: Schemas, current):
        if self.dice.odds(0.15):
            return maker.respelt(self.dice.pick(self.base.get("schemas") or [current]))
        return maker.new() if self.dice.odds(0.1) else maker.evolved(current)

    def set_properties(self):
        return [{"action": "set-properties", self.dice.usually("updates", "updated"): self.some_properties(3)}]

    def remove_properties(self):
        names = self.dice.some([*self.base.get("properties", ()), "absent"], 2)
        return [{"action": "remove-properties", self.dice.usually("removals", "removed", "keys", odds=0.1): names}]

    def set_location(self):
        suffix = self.dice.pick(("", "/", "-moved", "-moved-again"))
        return [update("set-location", location=self.dice.usually(self.location + suffix, "", odds=0.1))]

    def assign_uuid(self):
        own = self.base.get("table-uuid") or self.base.get("view-uuid") or self.dice.uuid()
        return [update("assign-uuid", uuid=self.dice.pick((own, own, own.upper(), self.dice.uuid(), "mine")))]

    def misplaced(self):
        """Updates for a table, for a view, and for neither."""
        choices = (
            update("remove-snapshot-ref", ref_name="main"),
            update("set-current-view-version", view_version_id=1),
            update("enable-row-lineage"),
        )
        return [self.dice.pick(choices)]
