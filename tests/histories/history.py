"""What clients asked and were told."""

import json
import os
import subprocess
import uuid
from dataclasses import dataclass, field

from support import ROOT, require_tool

DONE, REFUSED, UNKNOWN = "done", "refused", "unknown"
# It had no effect, and says nothing of the catalog: a 429, say, or a read that failed.
SHED = "shed"

ANY = "*"

# More would make the tables large, or the search for an order long.
MOST_CALLS = 300
MOST_UNKNOWN = 6


@dataclass(slots=True)
class Call:
    """One operation, from its first copy's start to its last one's answer.

    To the checker it is a step on a map of texts: if all that it `expects` is so, it `copies` some keys from others
    and then `sets` some. A missing key is "", and ANY is any other value. It is refused only if something is not so.
    """

    text: str
    expects: dict
    sets: dict = field(default_factory=dict)
    copies: dict = field(default_factory=dict)
    events: tuple = ()  # the (kind, table's name) of each that it leaves
    may_change_nothing: bool = False  # and so leave no event, though it is done
    snapshots: tuple = ()  # the (table's token, id) of each that it adds
    client: int = 0
    start: int = 0
    end: int = 0
    outcome: str = UNKNOWN


@dataclass
class History:
    """Of one namespace. No call spans two, so each is checked alone."""

    warehouse: str
    name: str = field(default_factory=lambda: f"n{uuid.uuid4().hex[:12]}")
    calls: list = field(default_factory=list)
    unknown: int = 0
    seen: dict = field(default_factory=dict)  # by table's name, the metadata that any client saw last
    pointers: set = field(default_factory=set)  # that replies showed
    credentials: set = field(default_factory=set)  # (session token, table's location, whether it may write)
    improper_answers: list = field(default_factory=list)

    @property
    def path(self):
        return f"/v1/{self.warehouse}/namespaces/{self.name}"

    @property
    def is_full(self):
        return len(self.calls) >= MOST_CALLS or self.unknown >= MOST_UNKNOWN

    def record(self, call):
        self.calls.append(call)
        self.unknown += call.outcome == UNKNOWN


def not_linearisable(histories, drawings):
    """A line for each history that no order of its calls explains. Porcupine draws those in `drawings`."""
    checker = os.environ.get("SERAC_CHECKER", ROOT / "build/tests/histories/checker")
    fields = ("text", "client", "start", "end", "outcome", "expects", "copies", "sets")
    given = {
        history.name: [{name: getattr(call, name) for name in fields} for call in history.calls if call.outcome != SHED]
        for history in histories
    }
    command = [require_tool(checker, "run make test-histories"), drawings]
    return subprocess.check_output(command, input=json.dumps(given), text=True).splitlines()
