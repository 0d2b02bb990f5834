"""The built binary in the driver's place. It gives each step to the driver too, and requires the same result."""

import json

from oracle.differences import differences, in_order
from oracle.sides import Outcome, text_of
from support.files import location_of, path_of, put_file, read_metadata


class Server:
    def __init__(self, namespace, driver):
        self._namespace = namespace
        self._driver = driver
        self._names = 0
        self._file = ""

    def begin(self, kind):
        self._names += 1
        self._relation = getattr(self._namespace, kind)(f"r{self._names}")
        self._location = location_of(self._namespace.warehouse.directory / self._relation.name)
        return self._location

    def next_file(self):
        return self._file

    def perform(self, step):
        expected = self._driver.perform(step)
        reply = self._send(step)
        if step.verb == "stage" and reply.status == 404:
            # Without its requirement it is a commit to a table that does not exist.
            assert not expected.accepted and '"assert-create"' not in step.text, (reply, step)
            return expected
        if not expected.accepted:
            # An engine would delete the files of a snapshot that is in the table, if told that it was refused.
            status = 500 if step.verb == "commit" and repeats_a_snapshot(step) and reply.status == 500 else None
            assert expected.text in reply.fails(status or expected.status).replace("\n", " "), (reply, expected, step)
            return expected

        self._file = reply.ok()["metadata-location"]
        assert (self._file == step.base_file) == (expected.verdict == "unchanged"), (reply, expected, step)
        if step.verb == "register" or expected.verdict == "unchanged":
            assert reply.json["metadata"] == expected.result(step)
            return expected

        served = Outcome("written", text_of(read_metadata(self._file)))
        assert reply.json["metadata"] == served.metadata
        assert not differences(step, in_order(expected.metadata), in_order(served.metadata)), (reply, expected, step)
        self._driver.load(step.kind, self._file, served.text)
        return served

    def _send(self, step):
        relation = self._relation
        if step.verb == "register":
            file = put_file(path_of(self._location) / "metadata/0-theirs.metadata.json", step.text.encode())
            reply = relation.register(location_of(file))
            if reply.status != 200:
                file.unlink()
            return reply
        if step.verb == "create":
            body = json.dumps(step.request | {"name": relation.name}).encode()
            return relation.client.post(f"{self._namespace.path}/{relation.collection}", body)
        return relation.send(step.text.encode())


def repeats_a_snapshot(step):
    return any(f'"snapshot-id":{snapshot["snapshot-id"]}' in step.text for snapshot in step.base.get("snapshots", ()))
