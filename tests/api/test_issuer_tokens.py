"""Which tokens of an OIDC provider are accepted, and whom they stand for."""

import hmac
import json
import time
from dataclasses import replace

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.utils import base64url_encode

from support import Serac, never_log, wait_until
from support.access import Principal, Role, exchange, grant, owner_of, read_events, unsigned_jwt, whoami
from support.certificates import ec_key, rsa_key
from support.key_server import AUDIENCE, KEYS, Key, KeyServer

TOKEN_SECONDS = 4
SESSION_SECONDS = 10

RSA = Key(rsa_key(), "RS256")
P256 = Key()
KEY_FOR = {f"{family}{bits}": RSA for family in ("RS", "PS") for bits in (256, 384, 512)} | {
    "ES256": P256,
    "ES384": Key(ec_key(ec.SECP384R1), "ES384"),
    "ES512": Key(ec_key(ec.SECP521R1), "ES512"),
}
WEAK = Key(rsa_key(1024), "RS256")
FOR_ENCRYPTION = Key(use="enc")
ONLY_RS256 = Key(rsa_key(), "RS256", alg="RS256")


@pytest.fixture(scope="module")
def corp():
    with KeyServer(P256, RSA, KEY_FOR["ES384"], KEY_FOR["ES512"], WEAK, FOR_ENCRYPTION, ONLY_RS256) as provider:
        yield provider


@pytest.fixture(scope="module")
def partner():
    with KeyServer() as provider:
        yield provider


@pytest.fixture(scope="module")
def stranger():
    """A provider that is not in the settings."""
    with KeyServer() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(postgres, lake, corp, partner):
    settings = corp.settings("corp", audience=f"{AUDIENCE}, api://lake") | partner.settings(
        "partner", name_claim="email", groups_claim="realm_access.roles", session_seconds=SESSION_SECONDS
    )
    with Serac.serve(
        postgres.create_database(), file_roots=lake, token_lifetime_seconds=TOKEN_SECONDS, **settings
    ) as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


def assemble(header, claims, sign=lambda signed: b""):
    signed = b".".join(base64url_encode(json.dumps(part).encode()) for part in (header, claims))
    return never_log((signed + b"." + base64url_encode(sign(signed))).decode())


def signer(key, algorithm):
    return lambda signed: jwt.get_algorithm_by_name(algorithm).sign(signed, key.private)


def load_status(server, table, token):
    return server.client.bearing(token).get(table.path).status


@pytest.mark.parametrize("algorithm", KEY_FOR)
@pytest.mark.parametrize("header", [{}, {"kid": None}, {"typ": "at+jwt"}], ids=str)
def test_rsa_and_ecdsa_signatures_work(server, corp, algorithm, header):
    token = corp.token(KEY_FOR[algorithm], algorithm=algorithm, header=header)
    assert whoami(server.client, token).ok() == {"name": "corp:ana", "roles": [], "administrator": False}


@pytest.mark.parametrize("algorithm", KEY_FOR)
def test_a_changed_token_is_refused(server, corp, algorithm):
    header, claims, signature = corp.token(KEY_FOR[algorithm], algorithm=algorithm).split(".")
    other_claims = corp.token(sub="boss").split(".")[1]
    whoami(server.client, f"{header}.{other_claims}.{signature}").fails(401, containing="signature")
    for wrong in ("", "AA", signature[:-4], signature + "AAAA", "A" * len(signature), "_" * len(signature), "!*"):
        whoami(server.client, f"{header}.{claims}.{wrong}").fails(401, containing="signature")


def test_another_key_cannot_sign_under_a_published_id(server, corp, partner):
    for forger, victim in ((Key(rsa_key(), "RS256"), RSA), (Key(), P256), (partner.keys[0], P256)):
        for key_id in (victim.id, forger.id, None):
            whoami(server.client, corp.token(forger, header={"kid": key_id})).fails(401, containing="signature")


def test_a_token_cannot_bring_or_point_to_its_own_key(server, corp, stranger):
    key = stranger.keys[0]
    for header in ({"jwk": key.public}, {"jku": stranger.url + KEYS}, {"x5u": stranger.url + KEYS}):
        whoami(server.client, corp.token(key, header=header)).fails(401, containing="signature")
    assert stranger.requests == []


@pytest.mark.parametrize("algorithm", ["none", "None", "", None, 7, "es256", "EdDSA"])
def test_an_unsigned_token_is_refused(server, corp, algorithm):
    whoami(server.client, assemble({"alg": algorithm, "kid": P256.id}, corp.claims())).fails(
        401, containing="algorithm"
    )


@pytest.mark.parametrize(
    "header", [{"alg": "HS256", "kid": RSA.id}, {"alg": "HS256", "typ": "serac+jwt"}], ids=["theirs", "ours"]
)
def test_a_public_key_is_no_hmac_secret(server, corp, header):
    pem = RSA.private.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    for secret in (pem, json.dumps(RSA.public).encode(), b""):
        token = assemble(header, corp.claims(), lambda signed, secret=secret: hmac.digest(secret, signed, "sha256"))
        whoami(server.client, token).fails(401)


@pytest.mark.parametrize(
    ("key", "claimed", "used"),
    [
        (RSA, "ES256", "RS256"),
        (RSA, "PS256", "RS256"),
        (P256, "RS256", "ES256"),
        (P256, "ES384", "ES256"),
        (ONLY_RS256, "PS256", "PS256"),
        (FOR_ENCRYPTION, "ES256", "ES256"),
    ],
    ids=["EC for RSA", "another padding", "RSA for EC", "another curve", "not the key's alg", "not the key's use"],
)
def test_the_algorithm_must_fit_the_key(server, corp, key, claimed, used):
    token = assemble({"alg": claimed, "kid": key.id}, corp.claims(), signer(key, used))
    whoami(server.client, token).fails(401, containing="signature")


def test_a_weak_key_is_not_used(server, corp):
    whoami(
        server.client, assemble({"alg": "RS256", "kid": ONLY_RS256.id}, corp.claims(), signer(ONLY_RS256, "RS256"))
    ).ok()
    whoami(server.client, assemble({"alg": "RS256", "kid": WEAK.id}, corp.claims(), signer(WEAK, "RS256"))).fails(401)


def test_a_critical_extension_is_refused(server, corp):
    header = {"alg": "ES256", "kid": P256.id, "crit": ["x"], "x": 1}
    whoami(server.client, assemble(header, corp.claims(), signer(P256, "ES256"))).fails(401)


def test_time_is_checked(server, corp):
    now = time.time()
    whoami(server.client, corp.token(exp=int(now) - 1)).fails(401, containing="expired")
    for expiry in (None, 0, -1, str(int(now) + 3600)):
        whoami(server.client, corp.token(exp=expiry)).fails(401, containing="no expiry")
    for start in (int(now) + 600, "0"):
        whoami(server.client, corp.token(nbf=start)).fails(401, containing="not valid yet")
    for accepted in ({"nbf": int(now) + 30}, {"exp": now + 600.5}, {"exp": 1e300}):
        whoami(server.client, corp.token(**accepted)).ok()


def test_a_remembered_token_still_expires(server, corp):
    expiry = int(time.time()) + 3
    token = corp.token(exp=expiry)
    whoami(server.client, token).ok()
    wait_until(lambda: time.time() > expiry, "the token to expire")
    whoami(server.client, token).fails(401, containing="expired")


def test_the_audience_is_checked(server, corp):
    for audience in ("api://lake", ["account", AUDIENCE], [7, AUDIENCE]):
        whoami(server.client, corp.token(aud=audience)).ok()
    for audience in (None, "", "other", "Serac", "serac2", [], ["other"], [[AUDIENCE]], {AUDIENCE: 1}):
        whoami(server.client, corp.token(aud=audience)).fails(401, containing="issuer_corp_audience")


def test_an_unknown_issuer_is_refused_and_never_contacted(server, corp, stranger):
    whoami(server.client, stranger.token()).fails(401, containing=stranger.url)
    for claimed in (None, "", "serac", 7, [corp.url], corp.url + "/", corp.url.upper(), "x" + "é" * 300, "a\nb"):
        whoami(server.client, corp.token(iss=claimed)).fails(401, containing="issuer")
    assert stranger.requests == []
    assert server.log_records()


@pytest.mark.parametrize("token", ["a.b", "..", "a.b.c", "e30.e30.", "W10.W10.AA", "e30.e30.e30.e30.e30", "." * 5000])
def test_what_is_no_token_is_refused(server, token):
    whoami(server.client, token).fails(401)


@pytest.mark.parametrize(
    "subject", [None, "", 7, ["ana"], "ana\nbob", "ana\0bob", "x" * 600], ids=lambda s: repr(s)[:12]
)
def test_a_token_must_name_a_user(server, corp, subject):
    whoami(server.client, corp.token(sub=subject)).fails(401)


def test_an_unverified_email_address_names_nobody(server, partner):
    for verified in (False, "false"):
        whoami(server.client, partner.token(email="a@b.example", email_verified=verified)).fails(
            401, containing="verified"
        )
    assert (
        whoami(server.client, partner.token(email="a@b.example", email_verified=True)).ok()["name"]
        == "partner:a@b.example"
    )


def test_groups_are_roles(server, corp, partner):
    def roles(token):
        return whoami(server.client, token).ok()["roles"]

    assert roles(corp.token(groups=["b", "/a/é", "b", 7, "", "x\ny"])) == ["corp:/a/é", "corp:b"]
    assert roles(corp.token(groups="only")) == ["corp:only"]
    assert roles(corp.token(groups=['a,"b"', "c\\", "NULL"])) == ["corp:NULL", 'corp:a,"b"', "corp:c\\"]
    assert roles(partner.token(email="e", groups=["no"], realm_access={"roles": ["yes"]})) == ["partner:yes"]
    assert roles(partner.token(email="e", **{"realm_access.roles": ["dotted"]})) == ["partner:dotted"]
    assert roles(partner.token(email="e", realm_access="text")) == []
    # As many as Entra ID puts in a token, and as long.
    assert len(roles(corp.token(groups=[f"{number:036}" for number in range(200)]))) == 200


def test_a_grant_to_a_group_needs_no_account_and_follows_the_token(server, corp, table):
    grant(server.client, "read", table, role="corp:analysts").ok()
    assert load_status(server, table, corp.token(sub="new", groups=["analysts"])) == 200
    assert load_status(server, table, corp.token(sub="new", groups=["interns"])) == 404


def test_names_never_cross_between_issuers_or_to_built_in_ones(server, corp, partner, table):
    Principal.new(server, "ana")
    Role.new(server, "staff")
    for holder in ({"principal": "ana"}, {"role": "staff"}, {"principal": "corp:ana"}, {"role": "corp:staff"}):
        grant(server.client, "read", table, **holder).ok()

    assert load_status(server, table, corp.token(sub="ana")) == 200
    for name in ("ana", "corp:ana", "admin", "serac", "@staff", "@corp:staff"):
        token = partner.token(email=name, realm_access={"roles": ["staff", "corp:staff", "@staff"]})
        assert whoami(server.client, token).ok()["name"] == f"partner:{name}"
        assert load_status(server, table, token) == 404
    assert load_status(server, table, corp.token(sub="staff", groups=["ana"])) == 404


def test_a_user_owns_what_it_creates(server, corp, warehouse):
    grant(server.client, "create", warehouse, role="corp:makers").ok()
    client = server.client.bearing(corp.token(sub="maker", groups=["makers"]))
    table = replace(warehouse, client=client).new_namespace("mine").new_table("t")
    assert load_status(server, table, corp.token(sub="maker")) == 200
    assert load_status(server, table, corp.token(sub="other")) == 404


def test_disabling_a_user_holds_at_once_and_ends_its_sessions_for_good(server, partner):
    user = Principal(server.client, "partner:leaver")
    token = partner.token(email="leaver")
    session = exchange(server.client, token).ok()["access_token"]

    user.put(disabled=True).ok()
    whoami(server.client, token).fails(401, containing="disabled")
    whoami(server.client, session).fails(401)
    assert exchange(server.client, token).status == 401
    whoami(server.client, partner.token(email="stayer")).ok()

    user.put(disabled=False).ok()
    whoami(server.client, token).ok()
    whoami(server.client, session).fails(401)


@pytest.mark.parametrize("disabled_first", [False, True])
def test_deleting_a_user_ends_its_sessions_for_good(server, partner, disabled_first):
    name = f"deleted-{disabled_first}"
    user = Principal(server.client, f"partner:{name}")
    session = exchange(server.client, partner.token(email=name)).ok()["access_token"]
    if disabled_first:
        user.put(disabled=True).ok()
    user.delete().ok(204)
    whoami(server.client, session).fails(401, containing="deleted")
    user.put().ok()
    whoami(server.client, session).fails(401, containing="deleted")
    whoami(server.client, exchange(server.client, partner.token(email=name)).ok()["access_token"]).ok()


def test_whoever_gets_a_deleted_users_name_owns_nothing(server, corp, warehouse):
    user = Principal(server.client, "corp:reused", client=server.client.bearing(corp.token(sub="reused")))
    shared = warehouse.new_namespace("shared")
    own = warehouse.via(user.grant("create", warehouse)).new_namespace("own")
    owned = [own, shared.via(user).new_table("t"), shared.via(user).new_view("v")]
    below = warehouse.new_namespace("own", "below").new_table("t")
    assert below.via(user).exists()

    user.delete().ok(204)
    assert not any(each.via(user).exists() for each in (*owned, below))
    assert [owner_of(each.via(server)) for each in (*owned, below)] == [None, None, None, "admin"]
    assert read_events(user.client, warehouse).ok()["events"] == []


def test_deleting_under_a_mistyped_issuer_is_an_error_and_a_repeat_no_event(server, client, table):
    for kind in (Principal, Role):
        kind(client, "crop:ana").delete().fails(404, containing="No issuer is named crop")
    group = Role(client, "corp:leavers").grant("read", table)
    start = read_events(client, after="now").ok()["cursor"]
    for _ in range(2):
        group.delete().ok(204)
    assert [event["kind"] for event in read_events(client, after=start, kind="role").ok()["events"]] == ["role.deleted"]


def test_taking_an_issuer_out_of_the_settings_ends_its_sessions(server, partner, table):
    url = server.settings["database_url"]
    Principal(server.client, "partner:trino").put(trusted_engine=True, user_issuer="trino").ok()
    with Serac.serve(url, **partner.settings("partner", session_seconds=3600)) as before:
        session = exchange(before.client, partner.token(sub="job")).ok()["access_token"]
        acted = exchange(before.client, unsigned_jwt(sub="cy"), actor_token=partner.token(sub="trino"))
        for_user = acted.ok()["access_token"]
    with Serac.serve(url, **partner.settings("partner")) as without_sessions:
        whoami(without_sessions.client, session).fails(401, containing="issuer partner")
        assert whoami(without_sessions.client, for_user).ok()["engine"] == "partner:trino"

    Principal(server.client, "partner:job").grant("read", table)
    with Serac.serve(url) as without_issuer:
        for token in (session, for_user):
            whoami(without_issuer.client, token).fails(401, containing="issuer partner")
            exchange(without_issuer.client, token).refuses(401, "invalid_client", "issuer partner")
        Principal(without_issuer.client, "partner:job").delete().ok(204)


def test_what_comes_from_a_session_ends_with_its_setting_or_its_provider(server, corp, partner):
    url = server.settings["database_url"]
    with Serac.serve(url, **corp.settings("swapped", session_seconds=3600)) as before:
        Principal(before.client, "swapped:trino").put(trusted_engine=True, user_issuer="swapped").ok()
        session = exchange(before.client, corp.token(sub="trino")).ok()["access_token"]
        for_user = exchange(before.client, unsigned_jwt(sub="cy"), actor_token=session).ok()["access_token"]
        renewed = exchange(before.client, for_user).ok()["access_token"]
    for settings in (corp.settings("swapped"), partner.settings("swapped", session_seconds=3600)):
        with Serac.serve(url, **settings) as after:
            for token in (session, for_user, renewed):
                whoami(after.client, token).fails(401, containing="issuer swapped")


def test_a_token_with_hundreds_of_groups(server, partner):
    groups = [f"{number:036}" for number in range(250)]
    token = partner.token(email="joiner", realm_access={"roles": groups})
    for bearer in (token, exchange(server.client, token).ok()["access_token"]):
        assert whoami(server.client, bearer).ok()["roles"] == [f"partner:{group}" for group in groups]


def test_without_session_seconds_a_token_cannot_be_exchanged(server, corp):
    refusal = exchange(server.client, corp.token()).ok(400)
    assert refusal["error"] == "invalid_grant"
    assert "issuer_corp_session_seconds" in refusal["error_description"]


def test_a_session_outlives_the_issuers_token_and_then_ends(server, partner):
    expiry = int(time.time()) + TOKEN_SECONDS
    token = partner.token(email="job", exp=expiry, realm_access={"roles": ["etl"]})
    session = exchange(server.client, token).ok()["access_token"]
    ends = jwt.decode(session, options={"verify_signature": False})["ends"]
    assert expiry < ends <= time.time() + SESSION_SECONDS

    while time.time() < expiry:
        time.sleep(0.2)
        session = exchange(server.client, session).ok()["access_token"]
    assert exchange(server.client, token).status == 401
    assert whoami(server.client, session).ok() == {
        "name": "partner:job",
        "roles": ["partner:etl"],
        "administrator": False,
    }

    while (renewal := exchange(server.client, session)).status == 200:
        session = renewal.json["access_token"]
        assert jwt.decode(session, options={"verify_signature": False})["exp"] <= ends
        time.sleep(0.2)
    assert renewal.status == 401
