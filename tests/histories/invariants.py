"""What must be so of a history once the faults have ended. Each invariant yields its violations."""

import base64
import hashlib
import json
from collections import Counter
from contextlib import suppress

from histories.history import DONE, REFUSED, SHED, UNKNOWN
from histories.ledger import SIDE_EFFECTS
from histories.operations import DELETES_OLD_FILES, token_of


class Evidence:
    """A history, its events, and what the catalog and the store hold now."""

    def __init__(self, history, ledger, warehouse, current):
        self.history = history
        self.ledger = ledger
        self.current = current  # by live table's name, its file and whether the reader may load it
        self.files = warehouse.files(history.name)
        self.kept = [table for table in ledger.tables.values() if not table.may_be_purged]
        self.contents = {}
        for file in self.files.intersection(file for table in self.kept for file, _ in table.versions):
            with suppress(FileNotFoundError):
                self.contents[file] = warehouse.read(file)
        self.last = {table.pointer: self.parse(table.pointer) for table in self.kept}
        self.snapshots = {
            token_of(metadata): {snapshot["snapshot-id"] for snapshot in metadata.get("snapshots", ())}
            for metadata in self.last.values()
            if metadata
        }

    def parse(self, file):
        with suppress(KeyError, ValueError):
            return json.loads(self.contents[file])

    def calls(self, *outcomes):
        return [call for call in self.history.calls if call.outcome in outcomes]

    def landed(self, call):
        """Whether each of the call's snapshots is there, as far as its tables have not been purged."""
        return {snapshot in self.snapshots[token] for token, snapshot in call.snapshots if token in self.snapshots}


def answers_are_proper(evidence):
    yield from evidence.history.improper_answers


def nothing_acknowledged_is_lost(evidence):
    done = evidence.calls(DONE)
    yield from (call for call in done if False in evidence.landed(call))
    owed = Counter(event for call in done if not call.may_change_nothing for event in call.events)
    yield from (f"{count} too few of {event}" for event, count in (owed - evidence.ledger.counts).items())


def nothing_refused_has_landed(evidence):
    """Nor has anything landed twice."""
    yield from (call for call in evidence.calls(REFUSED, SHED) if True in evidence.landed(call))
    allowed = Counter(event for call in evidence.calls(DONE, UNKNOWN) for event in call.events)
    for event, count in (evidence.ledger.counts - allowed).items():
        if event[0] not in SIDE_EFFECTS:
            yield f"{count} too many of {event}"


def no_transaction_is_half_done(evidence):
    yield from (call for call in evidence.history.calls if len(evidence.landed(call)) > 1)


def every_pointers_file_exists_and_parses(evidence):
    """Those of earlier versions too, and of dropped tables, unless a purge or the table's settings allow otherwise."""
    for table in evidence.kept:
        if not (last := evidence.last[table.pointer]):
            yield f"{table.pointer} is missing or no JSON"
            continue
        logged = {entry["metadata-file"] for entry in last.get("metadata-log", ())}
        for file, sha256 in table.versions:
            if file in evidence.contents:
                if hashlib.sha256(evidence.contents[file]).hexdigest() != sha256 or not evidence.parse(file):
                    yield f"{file} is not what was committed"
            elif file in logged or last["properties"][DELETES_OLD_FILES] != "true":
                yield f"{file} is missing"


def replies_show_only_committed_versions(evidence):
    committed = {file for table in evidence.ledger.tables.values() for file, _ in table.versions}
    yield from evidence.history.pointers - committed


def events_replay_to_the_current_state(evidence):
    ledger = evidence.ledger
    yield from ledger.impossible
    replayed = {name: (table.pointer, table.is_granted) for name, table in ledger.live.items()}
    if (replayed if ledger.has_namespace else None) != evidence.current:
        yield f"They give {replayed}, but the catalog has {evidence.current}"


def a_finished_purge_leaves_no_version(evidence):
    for table in evidence.ledger.tables.values():
        if table.is_purged:
            yield from evidence.files.intersection(file for file, _ in table.versions)


def _decoded(text):
    return json.loads(base64.urlsafe_b64decode(text + "=="))


def credentials_reach_one_table(evidence):
    """MinIO's session tokens carry the policy that it enforces."""
    for session, location, may_write in evidence.history.credentials:
        policy = _decoded(_decoded(session.split(".")[1])["sessionPolicy"])
        [objects] = [statement for statement in policy["Statement"] if "s3:GetObject" in statement["Action"]]
        reach = objects["Resource"], "s3:PutObject" in objects["Action"]
        if reach != ([f"arn:aws:s3:::{location.removeprefix('s3://')}/*"], may_write):
            yield f"One for {location} allows {objects}"


INVARIANTS = [
    answers_are_proper,
    nothing_acknowledged_is_lost,
    nothing_refused_has_landed,
    no_transaction_is_half_done,
    every_pointers_file_exists_and_parses,
    replies_show_only_committed_versions,
    events_replay_to_the_current_state,
    a_finished_purge_leaves_no_version,
    credentials_reach_one_table,
]
