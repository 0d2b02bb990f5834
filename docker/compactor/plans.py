"""What Serac sends, as openapi/workers.yaml describes it."""

from typing import Literal, TypedDict

Value = str | int | float | bool | None
Rewrite = Literal["small-files", "files-with-deletes", "all-files"]


class Lease(TypedDict):
    id: str
    attempt: int
    seconds: int
    result: dict[str, int]


class Field(TypedDict):
    name: str
    transform: str
    column: list[str]
    type: str
    value: Value


Partition = TypedDict("Partition", {"fields": list[Field], "rewrite": Rewrite, "bytes": int, "position-deletes": bool})


class SortKey(TypedDict):
    column: list[str]
    descending: bool


Plan = TypedDict(
    "Plan",
    {
        "warehouse": str,
        "namespace": list[str],
        "table": str,
        "strategy": Literal["binpack", "sort", "zorder"],
        "sort-by": list[SortKey],
        "max-file-group-size-bytes": int,
        "max-concurrent-file-groups": int,
        "pause-ms": int,
        "wait-ms": int,
        "remove-dangling-deletes": bool,
        "partitions": list[Partition],
        "remaining": int,
        "snapshot-properties": dict[str, str],
    },
)
