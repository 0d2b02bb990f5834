"""How the worker divides a plan among calls, at sizes that no test could write."""

from engines.compactor import worker_module

statements = worker_module("statements")


def partition(rewrite="all-files", day=None, weight=None):
    """A filter can name its `day`, but not its `weight`. It fills a batch."""
    values = [("day", "int", day), ("weight", "double", weight)]
    fields = [
        {"name": name, "transform": "identity", "column": [name], "type": kind, "value": value}
        for name, kind, value in values
        if value is not None
    ]
    return {"fields": fields, "rewrite": rewrite, "bytes": statements.BATCH_BYTES, "position-deletes": False}


def batches(*partitions, batcher=None):
    return list((batcher or statements.Batcher()).batches(list(partitions)))


def test_large_partitions_that_filters_name_get_a_call_each():
    days = [partition(day=n) for n in range(3)]
    assert batches(*days) == [[each] for each in days]


def test_small_ones_share_a_call_with_their_own_kind():
    first, other, second = (
        partition(rewrite, day) | {"bytes": 1}
        for day, rewrite in enumerate(["small-files", "all-files", "small-files"])
    )
    assert batches(first, other, second) == [[other], [first, second]]


def test_the_whole_table_is_rewritten_once_also_across_plans():
    batcher = statements.Batcher()
    planned = [partition(day=1), partition("small-files", day=2), *(partition(weight=n) for n in range(5))]
    [batch] = batches(*planned, batcher=batcher)
    assert (len(batch), batch[0]["rewrite"]) == (len(planned), "all-files")
    assert batches(partition(weight=9), partition(day=9), batcher=batcher) == []


def test_partitions_with_the_same_filter_share_a_call():
    a, b, c, d = (partition(day=day, weight=weight) for weight in (1, 2) for day in (1, 2))
    assert batches(a, b, c, d) == [[a, c], [b, d]]


def test_a_wide_filter_does_not_stand_for_a_more_thorough_rewrite():
    wide, deleted = partition("small-files", weight=1), partition("files-with-deletes", day=1)
    assert batches(wide, deleted) == [[deleted], [wide]]
