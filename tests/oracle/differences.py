"""Where two metadata files differ."""

from typing import Any, NamedTuple

# Their order means nothing, and Java keeps some in hash maps.
SETS = {"versions": "version-id", "statistics": "snapshot-id", "partition-statistics": "snapshot-id"}
CLOCK_FIELDS = {"last-updated-ms", "snapshot-log/*/timestamp-ms", "version-log/*/timestamp-ms"}
UUID_FIELDS = {"table-uuid", "view-uuid"}
ABSENT = "(absent)"


class Difference(NamedTuple):
    path: tuple
    java: Any
    serac: Any

    @property
    def place(self):
        """Such as `snapshots/*/summary`."""
        return "/".join("*" if type(part) is int else part for part in self.path)


def in_order(metadata):
    return metadata | {
        name: sorted(metadata[name], key=lambda item, key=key: item[key])
        for name, key in SETS.items()
        if len(metadata.get(name, ())) > 1
    }


def unequal_values(java, serac, path=()):
    if path[-1:] == ("identifier-field-ids",) and set(java) == set(serac):
        return
    if type(java) is dict and type(serac) is dict:
        pairs = ((key, java.get(key, ABSENT), serac.get(key, ABSENT)) for key in java | serac)
    elif type(java) is list and type(serac) is list and len(java) == len(serac):
        pairs = zip(range(len(java)), java, serac, strict=True)
    else:
        yield Difference(path, java, serac)
        return
    for key, theirs, ours in pairs:
        if theirs != ours:
            yield from unequal_values(theirs, ours, (*path, key))


def is_chance(step, difference):
    """Each side reads the clock for itself, and draws a UUID unless it is given one."""
    if difference.place in UUID_FIELDS:
        return step.verb == "create" or (step.verb == "stage" and "assign-uuid" not in step.text.lower())
    return difference.place in CLOCK_FIELDS and step.is_now(difference.java) and step.is_now(difference.serac)


def differences(step, java, serac):
    return [difference for difference in unequal_values(java, serac) if not is_chance(step, difference)]
