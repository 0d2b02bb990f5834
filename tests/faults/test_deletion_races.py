"""Jobs that delete files, while another replica's commit is on its way to the database."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import bodies
from support.files import files_in
from support.history import History, age
from support.proxy import CHANGE


@pytest.mark.parametrize("settings", [{"max_jobs": 0, "request_timeout_seconds": 120}])
def test_a_commit_decided_before_the_first_job_cannot_build_on_what_that_deleted(server, proxy, namespace):
    table = namespace.new_table("t")
    history = History(table)
    history.add()
    parent = history.add(branch="side")
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[parent])).ok()
    for path in files_in(history.root):
        age(path, 4)
    staged = bodies.next_snapshot(table.metadata(), parent_snapshot_id=parent, manifest_list=history.list)

    with ThreadPoolExecutor() as pool:
        with proxy.stalled(CHANGE) as holding:
            commit = pool.submit(table.via(server).commit, bodies.update("add-snapshot", snapshot=staged))
            assert holding.wait(60)
            assert table.run_job("remove-orphan-files")["result"]["deleted-files"] == 3
        commit.result().fails(409, "CommitFailedException", "has expired")
