"""The checker's verdicts on histories that are small enough to judge by eye."""

import pytest

from histories.history import ANY, DONE, REFUSED, UNKNOWN, Call, History, not_linearisable


def write(start, end, old, new, outcome=DONE):
    return Call("write", {"x": old}, {"x": new}, start=start, end=end, outcome=outcome)


def read(start, end, value, key="x"):
    return Call("read", {key: value}, start=start, end=end, outcome=DONE)


MOVE = Call("move", {"x": ANY}, {"x": ""}, {"y": "x"}, start=3, end=4, outcome=DONE)
IN_DOUBT = write(1, 2, "", "a", UNKNOWN)

LEGAL = {
    "a read during a write sees either": [write(1, 9, "", "a"), read(2, 3, ""), read(4, 5, "a")],
    "a doubtful write never lands": [IN_DOUBT, read(3, 4, "")],
    "a doubtful write lands long after its answer": [IN_DOUBT, read(3, 4, ""), read(5, 6, "a")],
    "a doubtful write explains a refusal": [IN_DOUBT, write(3, 4, "", "b", REFUSED)],
    "a value moves": [write(1, 2, "", "a"), MOVE, read(5, 6, "a", "y"), read(7, 8, "")],
}
ILLEGAL = {
    "a stale read": [write(1, 2, "", "a"), read(3, 4, "")],
    "reads go back in time": [write(1, 9, "", "a"), read(2, 3, "a"), read(4, 5, "")],
    "two writes on one base": [write(1, 4, "", "a"), write(2, 3, "", "b")],
    "a refusal without cause": [write(1, 2, "", "a", REFUSED)],
    "a doubtful write is seen and then lost": [IN_DOUBT, read(3, 4, "a"), read(5, 6, "")],
    "a doubtful write lands before it is sent": [read(-2, -1, "a"), IN_DOUBT],
    "a doubtful write lands on the wrong base": [IN_DOUBT, write(3, 4, "", "b"), read(5, 6, "a")],
    "nothing moves": [MOVE],
}


@pytest.mark.parametrize("name", LEGAL | ILLEGAL)
def test_verdict(name, tmp_path):
    history = History("local", calls=(LEGAL | ILLEGAL)[name])
    assert bool(not_linearisable([history], tmp_path)) == (name in ILLEGAL)
