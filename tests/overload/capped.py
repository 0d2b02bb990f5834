"""A server under a memory cap, with its probes watched."""

import re
import threading
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from support import Serac, serac_binary
from support.client import answers

MEGABYTE = 1 << 20
MEMORY_MB = 128


@cache
def is_sanitized():
    return b"san_init" in serac_binary().read_bytes()


def _limit_files():
    """For each place where a group could be made inside ours, its directory and the name of the cap."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        if controllers == "memory":
            yield Path(f"/sys/fs/cgroup/memory{own}"), "memory.limit_in_bytes"
        elif not controllers and Path("/sys/fs/cgroup/cgroup.controllers").exists():
            yield Path(f"/sys/fs/cgroup{own}"), "memory.max"


@contextmanager
def memory_group(megabytes):
    """A cgroup within our own, where the kernel kills what passes the cap. None if we may not make one."""
    for parent, limit in _limit_files():
        group = parent / f"serac-test-{uuid.uuid4().hex[:8]}"
        try:
            with suppress(OSError):
                group.mkdir()
            if (group / limit).exists():
                (group / limit).write_text(str(megabytes * MEGABYTE))
                yield group
                return
        finally:
            if group.exists():
                group.rmdir()
    yield None


def peak_mb(server):
    return int(re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024


@contextmanager
def probed(server):
    """Fails if a probe, which like the kubelet's has a new connection each time, goes unanswered."""
    missed, ending = [], threading.Event()

    def probe():
        while not ending.wait(0.2):
            missed.extend(path for path in ("/healthz", "/readyz") if not answers(server.health_url, path))

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()
    assert not missed


@contextmanager
def capped_server(database, **settings):
    """Its peak must stay under the cap, with or without a cgroup. A sanitizer needs more, and is not held to it."""
    with (
        memory_group(64 * 1024 if is_sanitized() else MEMORY_MB) as group,
        Serac.serve(database, memory_mb=MEMORY_MB, wait=False, **settings) as server,
    ):
        if group:
            (group / "cgroup.procs").write_text(str(server.pid))
        server.process.wait_for(lambda: answers(server.health_url, "/readyz"), "Serac to be ready")
        with probed(server):
            yield server
        server.check()
        print(f"peak of {peak_mb(server):.0f} MB, {'in a' if group else 'with no'} cgroup")
        assert is_sanitized() or peak_mb(server) < MEMORY_MB
