"""Declarative set-up."""

import json
import re
from contextlib import ExitStack

import pytest

from support import ROOT, Serac, free_port, wait_until
from support.access import list_grants, read_events, sign_in
from support.catalog import Warehouse
from support.files import location_of
from support.metrics import Metrics
from support.secrecy import new_secret
from support.serac import serve_settings


@pytest.fixture
def secret():
    return new_secret()


@pytest.fixture
def declared(tmp_path):
    """The manual's example, on local files."""
    (example,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/setup.md").read_text(), re.S)
    return json.loads(example) | {"warehouses": {"prod": {"location": location_of(tmp_path / "prod")}}}


@pytest.fixture
def settings(postgres, tmp_path, monkeypatch, secret, declared):
    """A function that writes the file as `declared` is then, and gives settings that name it."""
    monkeypatch.setenv("ETL_SECRET", secret)
    database = postgres.create_database()

    def write(**more):
        (tmp_path / "setup.json").write_bytes(json.dumps(declared, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
        return {"database_url": database, "file_roots": tmp_path, "setup_file": tmp_path / "setup.json"} | more

    return write


def as_etl(server, secret):
    return server.client.bearing(sign_in(server.client, "etl", secret).ok()["access_token"])


def kinds(server):
    return sorted(event["kind"] for event in read_events(server.client).ok()["events"])


def test_replicas_apply_it_together_and_again_to_one_effect(settings, secret, tmp_path):
    with ExitStack() as stack:
        given = settings()
        servers = [stack.enter_context(Serac.serve(**given, wait=False)) for _ in range(4)]
        for server in servers:
            server.wait_ready()
        etl = as_etl(servers[0], secret)
        Warehouse(etl, "prod", tmp_path / "prod").namespace("sales").new_table("orders")
        once = ["grant.added", "namespace.created", "principal.created", "role.created", "role.member-added"]
        assert kinds(servers[1]) == [*once, "table.created", "warehouse.created"]
        assert [Metrics(server).total("serac_setup_pending") for server in servers] == [0] * 4

        before = kinds(servers[0])
        servers[0].stop()
        assert kinds(servers[0].start()) == before
        etl.get("/v1/prod/namespaces/sales/tables/orders").ok()


def test_a_changed_file_rotates_and_revokes_but_deletes_nothing(settings, declared, secret, tmp_path):
    Serac.serve(**settings()).stop()
    newer = new_secret()
    (tmp_path / "secret").write_text(f'\ufeff"{newer}" \r\n')
    declared["principals"]["etl"] = {"client-secret": {"file": str(tmp_path / "secret")}}
    declared["revoked"] = declared.pop("grants")
    del declared["warehouses"], declared["namespaces"]
    with Serac.serve(**settings()) as server:
        assert (sign_in(server.client, "etl", secret).status, sign_in(server.client, "etl", newer).status) == (401, 200)
        assert list_grants(server.client).ok()["grants"] == []
        server.client.get("/v1/prod/namespaces/sales").ok()


def test_it_can_stand_in_for_admin_token(settings, declared, secret):
    declared["grants"].append({"principal": "etl", "privilege": "manage"})
    given = settings(admin_token=None)
    assert Serac.run("check", **serve_settings(None, **given)).status == 0
    with Serac.serve(**given) as server:
        as_etl(server, secret).get("/management/v1/principals").ok()


def test_names_and_properties_stay_text(settings, declared):
    declared["roles"] = {"a/b +%2F é": None}
    declared["namespaces"][0]["properties"] = {"env": "prod"}
    del declared["grants"]
    with Serac.serve(**settings()) as server:
        assert server.client.get("/management/v1/roles").ok()["roles"] == [{"name": "a/b +%2F é"}]
        assert server.client.get("/v1/prod/namespaces/sales").ok()["properties"]["env"] == "prod"


def test_what_cannot_work_yet_is_retried_and_keeps_nobody_waiting(settings, declared, secret, tmp_path):
    (tmp_path / "late").write_text("in the way")
    declared["warehouses"] = {"late": {"location": location_of(tmp_path / "late")}} | declared["warehouses"]
    declared["grants"].append({"principal": "etl", "privilege": "read", "warehouse": "late"})
    with Serac.serve(**settings()) as server:
        etl = as_etl(server, secret)
        etl.get("/v1/prod/namespaces/sales").ok()
        assert Metrics(server).total("serac_setup_pending") == 2
        assert "warehouses.late" in server.log()
        (tmp_path / "late").unlink()
        wait_until(lambda: Metrics(server).total("serac_setup_pending") == 0, "the rest to be applied")
        etl.get("/v1/late/namespaces").ok()


def test_a_dead_store_does_not_stop_the_start_or_the_stop(settings, declared):
    storage = {"endpoint": f"http://127.0.0.1:{free_port()}", "access-key-id": "key"}
    storage["secret-access-key"] = {"env": "ETL_SECRET"}
    declared["warehouses"]["dead"] = {"location": "s3://lake/dead", "storage": storage}
    with Serac.serve(**settings()) as server:
        assert Metrics(server).total("serac_setup_pending") == 1


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"grant": []}, ["grant"]),
        ({"grants": {}}, ["grants"]),
        ({"grants": ["read"]}, ["grants[0]", "object"]),
        ({"grants": [{"role": "writers", "privilege": "select"}]}, ["grants[0]", "select"]),
        ({"principals": {"etl": {"client-secret": {"env": "NOT_SET"}}}}, ["principals.etl", "NOT_SET"]),
        ({"principals": {"etl": {"client-secret": {"file": "/nonexistent"}}}}, ["principals.etl", "/nonexistent"]),
        ({"principals": {"etl": {"client-secret": "short"}}}, ["principals.etl", "32"]),
        (
            {"grants": [{"role": "r", "privilege": "read"}], "revoked": [{"privilege": "read", "role": "r"}]},
            ["revoked[0]", "also grants[0]"],
        ),
        ({"principals": {"": {}}}, ["empty"]),
        ({"roles": {"writers": {"member": []}}}, ["roles.writers", "member"]),
        ({"warehouses": {"prod": {"locaton": "s3://lake"}}}, ["warehouses.prod", "locaton"]),
    ],
)
def test_a_mistake_stops_the_start_and_is_named(settings, declared, mistake, said):
    declared.update(mistake)
    result = Serac.run("serve", **serve_settings(None, **settings()))
    assert result.status == 1 and all(words in result.stderr() for words in ["setup_file", *said]), result.describe()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("{}".encode("utf-16"), "is UTF-16"),
        (b" \r\n", "empty"),
        ("\r\n\r\n{\u201croles\u201d: {}}".encode(), "Line 3 has curly quotes"),
        ('{\n\u00a0"roles": {}}'.encode(), "Line 2 has a no-break space"),
        ('{"roles": {"caf\u00e9": {}}}'.encode("cp1252"), "save it as UTF-8"),
        (b'{"roles": {},\r\n}', "no comma after the last"),
        (b'{// teams\n"roles": {}}', "no comments"),
        (b"{'roles': {}}", "double quotes"),
        (b'{"revoked": [],\n"revoked": []}', "given twice: see line 2"),
    ],
)
def test_what_an_editor_did_is_named(database, tmp_path, content, said):
    (tmp_path / "setup.json").write_bytes(content)
    result = Serac.run("serve", **serve_settings(database, setup_file=tmp_path / "setup.json"))
    assert result.status == 1 and said in result.stderr(), result.describe()


def test_check_tries_a_warehouse_that_was_never_applied(settings, declared, tmp_path):
    (tmp_path / "late").write_text("in the way")
    declared["warehouses"]["late"] = {"location": location_of(tmp_path / "late")}
    result = Serac.run("check", **serve_settings(None, **settings()))
    assert result.status == 1
    for line in ("ok +setup_file: warehouses.prod", "FAILED setup_file: warehouses.late.*directory", "ok +database"):
        assert re.search(line, result.stdout()), result.describe()


def test_a_revocation_is_done_once_its_holder_or_object_has_gone(settings, declared):
    declared["revoked"] = [
        {"principal": "gone", "privilege": "manage"},
        {"role": "writers", "privilege": "read", "warehouse": "prod", "namespace": ["sales"], "table": "gone"},
    ]
    with Serac.serve(**settings()) as server:
        assert Metrics(server).total("serac_setup_pending") == 0
        assert server.log().count("nothing to revoke") == 2


def test_policies(settings, declared, tmp_path):
    policy = {"expire-snapshots": {"min-snapshots-to-keep": 3}}
    declared["namespaces"].append({"warehouse": "prod", "namespace": ["sales", "a b"]})
    inner = {"warehouse": "prod", "namespace": ["sales", "a b"]}
    declared["policies"] = [{"warehouse": "prod", "policy": policy}, inner | {"table": "t/1", "policy": {}}]
    with Serac.serve(**settings()) as server:
        table = Warehouse(server.client, "prod", tmp_path / "prod").namespace("sales", "a b").new_table("t/1")
        wait_until(lambda: len(table.effective_policy()["sources"]) == 2, "the table's policy")
        assert table.namespace.warehouse.policy() == policy

    declared["policies"] = [inner | {"table": None, "policy": policy}]
    refusal = Serac.run("serve", **serve_settings((given := settings()).pop("database_url"), **given))
    assert refusal.status == 1 and "policies[0]" in refusal.output()
