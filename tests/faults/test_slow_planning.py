"""Plans that wait for a store hold up neither loads and commits, nor another warehouse's plans."""

import time
from concurrent.futures import ThreadPoolExecutor

from support import Serac, wait_until
from support.catalog import Warehouse
from support.manifests import BucketWriter, data_file
from support.scans import planned, tasks_of
from support.scripted_aws import Bucket, SlowBucket


def new_writer(server, name, bucket):
    warehouse = Warehouse(server.client, name, directory=None)
    server.client.put(warehouse.management_path, {"location": f"s3://lake/{name}", "storage": bucket.storage()}).ok()
    return BucketWriter(warehouse.new_namespace("n").new_table("t"), bucket)


def test_while_all_of_a_warehouses_plans_hang(postgres):
    """It may have 18 plans, of which 9 are at work. With eight reads each, they would take all 64 connections."""
    settings = {"max_requests": 96, "max_plans": 12, "request_timeout_seconds": 300, "database_pool_size": 1}
    with Serac.serve(postgres.create_database(), **settings) as server, SlowBucket() as slow, Bucket() as healthy:
        stuck, other = new_writer(server, "slow", slow), new_writer(server, "healthy", healthy)
        other.append(data_file("a"))
        snapshots = []
        for _ in range(20):
            stuck.refs = []
            snapshots.append(stuck.commit(*(stuck.manifest(data_file(name)) for name in "abcdefgh")))
            slow.slow |= {ref["path"] for ref in stuck.refs}

        with ThreadPoolExecutor(len(snapshots)) as pool:
            try:
                replies = [pool.submit(stuck.table.plan, snapshot_id=snapshot) for snapshot in snapshots]
                wait_until(lambda: sum(reply.done() for reply in replies) == 2, "the refusals")
                wait_until(lambda: len(slow.hanging) >= 18, "the reads")
                refused = stuck.table.plan()
                refused.fails(429, containing="for this warehouse")
                assert int(refused.headers["Retry-After"]) >= 1

                stuck.table.load().ok()
                stuck.table.append()
                assert planned(other.table) == ["a"]
                assert len(slow.hanging) == 18
            finally:
                slow.released.set()
        assert sorted(reply.result().status for reply in replies) == [200] * 18 + [429] * 2


def test_a_late_page_ends_even_after_a_manifest_with_no_files(postgres):
    with Serac.serve(postgres.create_database(), request_timeout_seconds=12) as server, SlowBucket() as bucket:
        writer = new_writer(server, "slow", bucket)
        empty = writer.manifest(added=None, existing=None)
        writer.commit(empty, writer.manifest(data_file("a"), data_file("b")), writer.manifest(data_file("c")))
        bucket.slow = {empty["path"]}
        with ThreadPoolExecutor(1) as pool:
            pages = pool.submit(writer.table.plan_pages)
            wait_until(lambda: bucket.hanging, "the read")
            time.sleep(12 / 4)
            bucket.released.set()
        assert pages.result()[0]["file-scan-tasks"] == []
        assert sorted(tasks_of(pages.result())) == ["a", "b", "c"]
