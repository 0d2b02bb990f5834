"""The two sides of the comparison, as programs on pipes.

A program reads lines of five fields with tabs between them: a verb, `table` or `view`, the time, the name of the
current metadata file, and JSON. It answers each with a verdict, a tab, and the new file or a message.

| verb | JSON |
|---|---|
| create | a create request |
| stage | a commit to a table that does not exist |
| register | a metadata file |
| commit | a commit to the current version |
"""

import json
import subprocess
import time
from dataclasses import dataclass, field
from functools import cached_property

from support.environment import child_environment


def now_ms():
    return time.time_ns() // 1_000_000


def text_of(value):
    return json.dumps(value, separators=(",", ":"))


@dataclass
class Step:
    verb: str
    kind: str
    request: dict
    base: dict = field(default_factory=dict)
    base_file: str = ""
    java_base: dict = field(default_factory=dict)  # as Java would write it
    started_ms: int = field(default_factory=now_ms)

    @cached_property
    def text(self):
        return text_of(self.request)

    def is_now(self, time_ms):
        """Whether a time can have come from a clock during this step."""
        return type(time_ms) is int and self.started_ms <= time_ms <= now_ms()


@dataclass
class Outcome:
    """
    A request is `written`, `unchanged`, `invalid` or a `conflict`. Java also tells which requests are too `malformed`
    to parse. `unreadable` means that a side accepted a change, and then could not read its own file.
    """

    verdict: str
    text: str

    @property
    def accepted(self):
        return self.verdict in ("written", "unchanged")

    @property
    def status(self):
        return 200 if self.accepted else {"conflict": 409, "unreadable": 500}.get(self.verdict, 400)

    @cached_property
    def metadata(self):
        return json.loads(self.text)

    def result(self, step):
        return self.metadata if self.verdict == "written" else step.base


class Program:
    def __init__(self, command):
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=child_environment()
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0, f"{self._process.args[0]} ended with {self._process.returncode}"

    def ask(self, verb, kind, file, text):
        self._process.stdin.write(f"{verb}\t{kind}\t{now_ms()}\t{file}\t{text}\n".encode())
        self._process.stdin.flush()
        answer = self._process.stdout.readline()
        assert answer, f"{self._process.args[0]} died of: {verb} {kind} {text}"
        return Outcome(*answer[:-1].decode().split("\t", 1))

    def perform(self, step):
        return self.ask(step.verb, step.kind, step.base_file, step.text)

    def load(self, kind, file, text):
        """The outcome has the file as this side would write it, and the next commit may build on it."""
        return self.ask("register", kind, file, text)


class Driver(Program):
    """Serac's format layer, without a database or a store."""

    def begin(self, _kind):
        """Returns the location for a new table or view."""
        self._steps = 0
        return "s3://lake/t"

    def next_file(self):
        """The name of the file that the last step wrote."""
        self._steps += 1
        return f"s3://lake/t/metadata/{self._steps}.metadata.json"
