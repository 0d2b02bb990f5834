"""Service accounts of a real kube-apiserver."""

import time

import pytest

from engines import clients
from engines.cluster import kubernetes
from engines.lake import Lake
from support import Serac, wait_until
from support.access import Role, owner_of, whoami
from support.serac import serve_settings

# A session ends unless Java renews it in the last tenth of a token's life, which a busy machine must not miss.
TOKEN_SECONDS = 30


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture(scope="module")
def settings(cluster):
    return cluster.settings_for_pod("serac", may_review=True)


@pytest.fixture(scope="module")
def server(postgres, settings):
    lifetimes = {"issuer_k8s_session_seconds": 3600, "token_lifetime_seconds": TOKEN_SECONDS}
    with Serac.serve(postgres.create_database(), **lifetimes, **settings) as running:
        yield running


def check(postgres, settings):
    return Serac.run("check", **serve_settings(postgres.create_database(), **settings))


def test_an_account_signs_in_with_its_namespace_as_a_role(server, cluster, postgres, settings):
    account = cluster.new_account("etl", "spark")
    caller = whoami(server.client, cluster.token(account)).ok()
    assert (caller["name"], caller["roles"]) == ("k8s:etl:spark", ["k8s:etl"])
    assert "ok     issuer k8s" in check(postgres, settings).stdout()

    # A pod's default token is for the cluster's API, and must not be usable here.
    whoami(server.client, cluster.token(account, audiences=())).fails(401, containing="audience")
    whoami(server.client, cluster.shortened(cluster.token(account), -1)).fails(401, containing="expired")


def test_a_token_ends_with_its_account_or_its_pod(server, cluster):
    doomed, lasting = cluster.new_account("jobs", "doomed"), cluster.new_account("jobs", "lasting")
    pod = {"serviceAccountName": "lasting", "containers": [{"name": "never-run", "image": "none"}]}
    cluster.create("/api/v1/namespaces/jobs/pods", "driver", spec=pod)
    ending = [cluster.token(doomed), cluster.token(lasting, boundObjectRef={"kind": "Pod", "name": "driver"})]
    for token in ending:
        whoami(server.client, token).ok()

    cluster.delete(doomed)
    cluster.delete("/api/v1/namespaces/jobs/pods/driver")
    successor = cluster.new_account("jobs", "doomed")
    wait_until(lambda: all(whoami(server.client, token).status != 200 for token in ending), "the tokens to end")
    for token in ending:
        whoami(server.client, token).fails(401, containing="has gone")
    for account in (successor, lasting):
        whoami(server.client, cluster.token(account)).ok()


def test_without_the_cluster_role_tokens_are_503_unless_review_is_off(cluster, postgres):
    settings = cluster.settings_for_pod("unprivileged", may_review=False)
    token = cluster.token(cluster.new_account("etl", "hopeful"))
    result = check(postgres, settings)
    assert result.status == 1
    assert "tokenreviews answered 403" in result.stdout()
    assert "system:auth-delegator" in result.stdout()

    with Serac.serve(postgres.create_database(), **settings) as server:
        whoami(server.client, token).fails(503)
    with Serac.serve(postgres.create_database(), issuer_k8s_token_review="false", **settings) as server:
        whoami(server.client, token).ok()


def test_seracs_own_token_is_read_again_when_the_kubelet_replaces_it(cluster, postgres):
    settings = cluster.settings_for_pod("renewing", may_review=True)
    token = cluster.token(cluster.new_account("etl", "patient"))
    token_file = settings["issuer_k8s_token_file"]
    renewed = token_file.read_text()
    token_file.write_text(cluster.shortened(renewed, -600))
    with Serac.serve(postgres.create_database(), **settings) as server:
        whoami(server.client, token).fails(503)
        token_file.write_text(renewed)
        wait_until(lambda: whoami(server.client, token).status == 200, "Serac to use its new token")


def test_spark_outlives_its_service_account_token(spark, server, cluster, minio):
    lake = Lake(server, minio).create()
    Role(server.client, "k8s:nightly").grant("create", lake.db)
    # A cold JVM would spend the token's life on loading classes.
    clients.attach(spark, lake, "warm_up")
    spark.sql("SHOW TABLES IN warm_up.db").collect()

    token = cluster.shortened(cluster.token(cluster.new_account("nightly", "spark")), TOKEN_SECONDS)
    clients.attach(spark, lake, "pod", token=token)
    assert clients.rows(spark, "SHOW TABLES IN pod.db") == []
    wait_until(lambda: whoami(server.client, token).status == 401, "the pod's token to expire")
    time.sleep(TOKEN_SECONDS + 1)

    clients.once_renewed(spark.sql, "CREATE TABLE pod.db.late USING iceberg AS SELECT id FROM range(2)")
    assert clients.rows(spark, "SELECT * FROM pod.db.late") == [(0,), (1,)]
    assert owner_of(lake.db.table("late")) == "k8s:nightly:spark"
