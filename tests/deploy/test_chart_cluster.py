"""The chart in a real API server. No pod runs there: `Release.pod` starts the image from what the server holds."""

import http.client
import json
import re
import shutil
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import yaml

from deploy.release import NAME, Release
from deploy.tools import CHART, round_trip
from engines.cluster import kubernetes
from support import ROOT, Client, Postgres, free_port
from support.access import whoami
from support.certificates import Certificate
from support.key_server import KeyServer
from support.secrecy import new_secret

MINIMAL = {"image": {"repository": "serac"}, "database": {"url": "postgresql://serac@db.invalid/serac"}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture
def release(cluster, public_directory):
    return Release(cluster, public_directory)


def on_loopback():
    return {"listen": {"host": "127.0.0.1", "apiPort": free_port(), "healthPort": free_port()}}


def manuals_values():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.DOTALL)
    return [yaml.safe_load(block) for block in blocks]


def test_the_manuals_values_serve_and_upgrade(release, cluster, image, postgres, minio):
    values, more = manuals_values()
    values |= on_loopback()
    warehouse = values["setup"]["warehouses"]["prod"]
    warehouse["location"] = f"s3://{minio.create_bucket()}/prod"
    warehouse["storage"]["endpoint"] = minio.endpoint
    client_secret = new_secret()
    release.create_secret("serac-db", {"uri": postgres.create_database()})
    release.create_secret("lake", {"id": minio.access_key, "secret": minio.secret_key})
    release.create_secret("trino", {"client-secret": client_secret})

    notes = release.apply("install", values)
    keys, first = release.keys(), release.deployment()
    assert not any("serviceaccount" in m["mountPath"] for m in release.admitted_pod()["containers"][0]["volumeMounts"])
    with release.pod(image) as pod:
        table = round_trip(pod.url, "prod", credential=f"trino:{client_secret}").split(".")[1]
        assert "warehouse prod" in pod.exec(*re.search(r"exec deployment/serac -- (.*)", notes)[1].split())

    release.apply("upgrade", values)
    assert release.deployment()["spec"] == first["spec"], "An upgrade that changes nothing must replace no pod"

    values["kubernetesIssuer"] = more["kubernetesIssuer"] | {"url": cluster.url}
    values["settings"] = {"issuer_k8s_api_url": cluster.url, "shutdown_delay_seconds": 0}
    # Without the warehouse, only the first secret_key can decrypt its storage key.
    values["setup"] = more["setup"]
    release.apply("upgrade", values)
    assert release.keys() == keys
    assert release.deployment()["spec"]["template"]["metadata"] != first["spec"]["template"]["metadata"]
    with release.pod(image) as pod:
        assert whoami(Client(pod.url, keys["admin_token"])).ok()["name"] == "admin"
        spark = Client(pod.url, cluster.token(cluster.new_account("etl", "spark")))
        assert (
            "s3.session-token"
            in spark.get(
                f"/v1/prod/namespaces/trip/tables/{table}",
                headers={"X-Iceberg-Access-Delegation": "vended-credentials"},
            ).ok()["config"]
        )


def test_tls_to_clients_the_database_and_an_issuer(release, image):
    authority = Certificate.authority()
    chain, key = authority.issue().write(release.directory)
    release.create_secret("tls", {"tls.crt": chain.read_text(), "tls.key": key.read_text()})
    release.create_secret("db-ca", {"ca.crt": authority.chain().decode()})
    release.cluster.create(f"{release.core}/configmaps", "trust", data={"bundle": authority.chain().decode()})
    key.chmod(0o600)
    shutil.chown(key, "nobody")

    with Postgres(ssl="on", ssl_cert_file=chain, ssl_key_file=key) as postgres, KeyServer(tls=(chain, key)) as issuer:
        url = postgres.create_database().removesuffix("?sslmode=disable")
        values = {
            "database": {"url": url, "caSecret": {"name": "db-ca"}},
            "tls": {"existingSecret": "tls"},
            "caBundle": {"name": "trust", "key": "bundle"},
            "adminToken": {"enabled": False},
            "settings": issuer.settings("corp") | {"shutdown_delay_seconds": 0},
        }
        release.apply("install", MINIMAL | on_loopback() | values)
        with release.pod(image) as pod:
            address = urlsplit(pod.url)
            assert address.scheme == "https"
            with closing(http.client.HTTPSConnection(address.netloc, context=authority.trusting())) as api:
                api.request("GET", "/management/v1/whoami", headers={"Authorization": f"Bearer {issuer.token()}"})
                assert json.load(api.getresponse())["name"] == "corp:ana"
            encrypted = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
            assert postgres.query(url, f"{encrypted} WHERE application_name = 'serac'") == [(True,)]


def test_the_generated_secret_key_outlasts_other_values_a_rollback_and_an_uninstall(release):
    release.apply("install", MINIMAL)
    keys = release.keys()
    assert len(set(keys.values())) == 2

    release.apply(
        "upgrade", MINIMAL | {"secretKey": {"existingSecret": {"name": "x"}}, "adminToken": {"enabled": False}}
    )
    assert release.keys() == {"secret_key": keys["secret_key"]}
    release.helm("rollback", NAME)
    assert release.keys() == keys
    release.helm("uninstall", NAME)
    release.apply("install", MINIMAL)
    assert release.keys() == keys

    newer = new_secret()
    careless = MINIMAL | {"secretKey": {"value": newer}}
    refusal = release.helm("upgrade", NAME, CHART, "--values=-", values=careless, status=1).stderr
    assert "OLD,NEW" in refusal and newer not in refusal
    assert release.keys() == keys

    rotated = f"{newer}, {keys['secret_key']}"
    release.apply("upgrade", MINIMAL | {"secretKey": {"value": rotated}})
    release.apply("upgrade", MINIMAL)
    assert release.keys() == keys | {"secret_key": rotated}
    release.apply("upgrade", careless)
    assert release.keys() == keys | {"secret_key": newer}


def test_the_api_server_accepts_every_option(release):
    peers = [{"namespaceSelector": {"matchLabels": {"team": "data"}}}]
    options = {
        "autoscaling": {"enabled": True},
        "ingress": {"enabled": True, "className": "nginx", "host": "serac.example.com", "tlsSecret": "tls"},
        "networkPolicy": {"enabled": True, "metricsFrom": peers, "egress": [{"to": peers}]},
        "grafanaDashboard": {"enabled": True},
        "compactor": {"enabled": True, "image": {"repository": "worker"}, "credentialSecret": {"name": "worker"}},
        "kubernetesIssuer": {"enabled": True},
        "serviceAccount": {"name": "lake", "annotations": {"eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/a"}},
        "podDisruptionBudget": {"maxUnavailable": "25%"},
        "image": {"repository": "serac", "digest": "sha256:" + "0" * 64},
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"key": "system", "operator": "Exists"}],
        "podAnnotations": {"a": "b"},
        "podLabels": {"a": "b"},
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "extraVolumes": [{"name": "lake", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "lake", "mountPath": "/lake"}],
    }
    release.apply("install", MINIMAL)
    release.apply("upgrade", MINIMAL | options)

    made = [item for item in yaml.safe_load_all(release.helm("get", "manifest", NAME).stdout) if item]
    optional = {"HorizontalPodAutoscaler", "Ingress", "NetworkPolicy", "PodDisruptionBudget", "ClusterRoleBinding"}
    assert optional <= {item["kind"] for item in made}
    pod = release.admitted_pod()
    assert (pod["serviceAccountName"], pod["nodeSelector"]) == ("lake", {"pool": "system"})
    assert pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    assert release.get(f"{release.core}/serviceaccounts/lake")["metadata"]["annotations"]["eks.amazonaws.com/role-arn"]


def test_a_pod_security_warning_would_be_noticed(release):
    values = MINIMAL | {"securityContext": {"allowPrivilegeEscalation": True}}
    assert "PodSecurity" in release.helm("install", NAME, CHART, "--values=-", values=values).stderr
