"""A plan as calls of Iceberg's procedures. Names are quoted and text is spelt in hex, so neither can become SQL."""

import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

from plans import Field, Partition, Plan, Rewrite, Value

BATCH_BYTES = 10 << 30
# An append survives four lost races. These, the removal of dangling deletes and one job of Serac's own make four.
COMMITS_IN_A_BURST = 2

_FUNCTIONS = {"year": "years", "month": "months", "day": "days", "hour": "hours"}
_SPARK_TYPES = {
    "boolean": "BOOLEAN",
    "int": "INT",
    "long": "BIGINT",
    "date": "DATE",
    "timestamp": "TIMESTAMP_NTZ",
    "timestamptz": "TIMESTAMP",
}
_REWRITE_OPTIONS: dict[Rewrite, dict[str, Value]] = {
    "small-files": {},
    "files-with-deletes": {"delete-file-threshold": 1},
    "all-files": {"rewrite-all": "true"},
}


def quoted(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def text(value: Value) -> str:
    return f"CAST(X'{str(value).encode().hex()}' AS STRING)"


def _literal(iceberg_type: str, value: Value) -> str | None:
    """None for a type whose values Spark and Iceberg do not compare alike."""
    if iceberg_type == "string":
        return text(value)
    if re.fullmatch(r"decimal\(\d+, ?\d+\)", iceberg_type):
        return f"CAST({text(value)} AS {iceberg_type})"
    if iceberg_type in _SPARK_TYPES:
        return f"CAST({text(value)} AS {_SPARK_TYPES[iceberg_type]})"
    return None


def _condition(catalog: str, field: Field) -> str | None:
    """None where there is no way to say it, which widens the filter."""
    column, transform = quoted(*field["column"]), field["transform"]
    if transform == "identity":
        term = column
    elif transform in _FUNCTIONS:
        term = f"{catalog}.system.{_FUNCTIONS[transform]}({column})"
    elif sized := re.fullmatch(r"(bucket|truncate)\[(\d+)\]", transform):
        term = f"{catalog}.system.{sized[1]}({sized[2]}, {column})"
    else:
        return None
    if field["value"] is None:
        return f"{column} IS NULL"
    literal = _literal(field["type"], field["value"])
    return literal and f"{term} = {literal}"


def _where(catalog: str, batch: list[Partition]) -> str | None:
    alternatives = [
        " AND ".join(filter(None, (_condition(catalog, field) for field in partition["fields"]))) for partition in batch
    ]
    return " OR ".join(f"({each})" for each in alternatives) if all(alternatives) else None


def _sort_order(plan: Plan) -> str | None:
    if plan["strategy"] == "zorder":
        return f"zorder({', '.join(quoted(*key['column']) for key in plan['sort-by'])})"
    keys = (quoted(*key["column"]) + (" DESC" if key["descending"] else " ASC") for key in plan["sort-by"])
    return ", ".join(keys) or None


def _file_groups(plan: Plan, commits: int) -> dict[str, Value]:
    return {
        "max-file-group-size-bytes": plan["max-file-group-size-bytes"],
        "max-concurrent-file-group-rewrites": plan["max-concurrent-file-groups"],
        "partial-progress.enabled": "true",
        "partial-progress.max-commits": commits,
    }


def _call(catalog: str, plan: Plan, procedure: str, options: dict[str, Value], **arguments: str | None) -> str:
    table = quoted(catalog, *plan["namespace"], plan["table"])
    given = [f"`{name}` => {text(value)}" for name, value in {"table": table, **arguments}.items() if value]
    pairs = ", ".join(f"'{name}', {text(value)}" for name, value in options.items())
    return f"CALL {catalog}.system.{procedure}({', '.join(given)}, options => map({pairs}))"


def _rewrite_data(catalog: str, plan: Plan, batch: list[Partition]) -> str:
    # A large batch may commit more often, as long as each commit waits for a whole wave of file groups.
    wave_bytes = max(plan["max-file-group-size-bytes"] * plan["max-concurrent-file-groups"], BATCH_BYTES)
    commits = max(COMMITS_IN_A_BURST, sum(partition["bytes"] for partition in batch) // wave_bytes)
    options = _file_groups(plan, commits) | _REWRITE_OPTIONS[batch[0]["rewrite"]]
    # Iceberg also counts as failed the commits that it did not need, which are fewer than half.
    options["partial-progress.max-failed-commits"] = (commits - 1) // 2
    # Or each data file reads every later equality delete file again, and a stream of upserts outruns the rewrite.
    options["cache-delete-files"] = "true" if batch[0]["rewrite"] == "all-files" else "false"
    return _call(
        catalog,
        plan,
        "rewrite_data_files",
        options,
        strategy="binpack" if plan["strategy"] == "binpack" else "sort",
        sort_order=_sort_order(plan),
        where=_where(catalog, batch),
    )


class _Reach(NamedTuple):
    """What the call for a partition rewrites. A filter that lacks a condition, or has none, takes in others too."""

    conditions: frozenset[str]
    thoroughness: int  # each kind of rewrite also takes the files of those before it

    @classmethod
    def of(cls, partition: Partition) -> "_Reach":
        conditions = filter(None, (_condition("", field) for field in partition["fields"]))
        return cls(frozenset(conditions), get_args(Rewrite).index(partition["rewrite"]))

    def covers(self, other: "_Reach") -> bool:
        return self.thoroughness >= other.thoroughness and self.conditions <= other.conditions


class Batcher:
    """Divides one attempt's plans among calls, so that none repeats what an earlier one took in."""

    def __init__(self) -> None:
        self._called: list[_Reach] = []

    def batches(self, partitions: list[Partition]) -> Iterator[list[Partition]]:
        """The first partition of each gives the kind of rewrite."""
        reaches = ((_Reach.of(each), each) for each in partitions)
        left = [(reach, each) for reach, each in reaches if not any(call.covers(reach) for call in self._called)]
        left.sort(key=lambda pair: (-pair[0].thoroughness, len(pair[0].conditions)))
        batch: list[Partition] = []
        while left:
            widest = left[0][0]
            self._called.append(widest)
            batch += (each for reach, each in left if widest.covers(reach))
            left = [(reach, each) for reach, each in left if not widest.covers(reach)]
            is_full = sum(each["bytes"] for each in batch) >= BATCH_BYTES
            if is_full or not left or left[0][0].thoroughness != widest.thoroughness:
                yield batch
                batch = []


class Call(NamedTuple):
    statement: str
    begins_burst: bool = True


def calls(catalog: str, plan: Plan, batch: list[Partition]) -> Iterator[Call]:
    yield Call(_rewrite_data(catalog, plan, batch))
    # Any other commit makes this fail, which must not take the rewrite's counts with it.
    if plan["remove-dangling-deletes"]:
        options: dict[str, Value] = {"remove-dangling-deletes": "true"}
        yield Call(_call(catalog, plan, "rewrite_data_files", options, where="false"), begins_burst=False)
    # This merges those that still apply, and drops those whose data files were just replaced.
    if with_deletes := [partition for partition in batch if partition["position-deletes"]]:
        options = _file_groups(plan, COMMITS_IN_A_BURST) | _REWRITE_OPTIONS["all-files"]
        yield Call(_call(catalog, plan, "rewrite_position_delete_files", options, where=_where(catalog, with_deletes)))
