"""Replicas restart in turn behind HAProxy, which is told to resend nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

from support import Client, Process, Serac, bodies, free_port, scaled, wait_until
from support.client import answers
from support.environment import require_tool


@contextmanager
def balancer(replicas, directory):
    port = free_port()
    lines = ["defaults", "mode http", "retries 0", "timeout connect 5s", "timeout client 60s", "timeout server 60s"]
    lines += ["listen serac", f"bind 127.0.0.1:{port}", "option httpchk GET /readyz", "timeout check 10s"]
    for number, replica in enumerate(replicas):
        health_port = replica.health_url.rpartition(":")[2]
        lines.append(
            f"server r{number} {replica.settings['listen']} check port {health_port} inter 500ms rise 1 fall 2"
        )
    (directory / "haproxy.cfg").write_text("\n".join(lines) + "\n")
    program = require_tool("/usr/sbin/haproxy", "install the haproxy package")
    process = Process([program, "-db", "-f", directory / "haproxy.cfg"])
    try:
        process.wait_for(lambda: answers(f"http://127.0.0.1:{port}", "/readyz"), "HAProxy to start")
        with closing(Client(f"http://127.0.0.1:{port}", replicas[0].token)) as client:
            yield SimpleNamespace(client=client)
    finally:
        process.stop()


def test_a_rolling_restart_fails_no_request_and_loses_no_commit(postgres, tmp_path, new_table):
    database, enough = postgres.create_database(), threading.Event()

    def write(table):
        acknowledged = []
        while not enough.is_set():
            commit = bodies.append(table.load(snapshots="refs").ok()["metadata"])
            table.send(commit).ok()
            acknowledged.append(bodies.appended_id(commit))
        return acknowledged

    def await_commits_on(replica):
        def serves():
            return replica.log().count('"method":"POST"') >= 20 or any(each.done() for each in writers)

        wait_until(serves, "the replica to take commits")

    with ExitStack() as stack:
        replicas = [Serac.serve(database, file_roots=tmp_path, shutdown_delay_seconds=5) for _ in range(2)]
        for replica in replicas:
            stack.enter_context(replica)
        front = stack.enter_context(balancer(replicas, tmp_path))
        tables = [new_table(front) for _ in range(6)]
        with ThreadPoolExecutor(len(tables)) as pool:
            writers = [pool.submit(write, table) for table in tables]
            try:
                for replica in replicas * scaled(1, 10):
                    await_commits_on(replica)
                    replica.stop()
                    await_commits_on(replica.start())
            finally:
                enough.set()
        for table, writer in zip(tables, writers, strict=True):
            assert table.snapshot_ids() == writer.result() != []
