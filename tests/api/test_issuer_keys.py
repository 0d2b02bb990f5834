"""When Serac fetches an issuer's keys, and what it does while it cannot."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support import LONG, Serac, wait_until
from support.access import whoami
from support.certificates import Certificate, rsa_key
from support.concurrency import at_once, statuses
from support.key_server import DISCOVERY, KEYS, Key, KeyServer
from support.secrecy import new_secret

FETCH_GAP_SECONDS = 5
REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.create_database()


@pytest.fixture
def serve(database):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Serac.serve(database, **settings))


@pytest.fixture
def provider():
    with KeyServer() as running:
        yield running


def wait_for_status(server, status, make_token):
    wait_until(lambda: whoami(server.client, make_token()).status == status, f"a {status}")


def test_keys_are_fetched_once_and_only_when_needed(serve, provider):
    server = serve(**provider.settings("corp"))
    whoami(server.client, provider.token(aud="other")).fails(401)
    whoami(server.client, provider.token(exp=1)).fails(401)
    assert provider.requests == []

    assert statuses(at_once(lambda _: whoami(server.client, provider.token()), range(16))) == [200] * 16
    assert provider.requests == [DISCOVERY, KEYS]
    assert provider.authorizations == {None}


def test_a_new_key_is_taken_up_and_a_withdrawn_one_dropped(serve, provider):
    server = serve(**provider.settings("corp"))
    old, new = provider.keys[0], Key()
    remembered = provider.token(old)
    whoami(server.client, remembered).ok()

    provider.keys = [new]
    wait_for_status(server, 200, lambda: provider.token(new))
    whoami(server.client, provider.token(old)).fails(401)
    wait_for_status(server, 401, lambda: remembered)


def test_unknown_key_ids_cannot_flood_the_provider(serve, provider):
    server = serve(**provider.settings("corp"))
    start = time.monotonic()

    def send_unknown_keys(_):
        sent = 0
        while sent < 20 or provider.fetches() < 2:
            whoami(server.client, provider.token(Key())).fails(401)
            sent += 1
            time.sleep(0.05)

    at_once(send_unknown_keys, range(8))
    assert provider.fetches() <= 1 + (time.monotonic() - start) / FETCH_GAP_SECONDS
    whoami(server.client, provider.token()).ok()


def test_known_keys_serve_through_an_outage(serve, provider):
    server = serve(**provider.settings("corp"))
    whoami(server.client, provider.token()).ok()

    provider.overrides[KEYS] = (500, {})
    wait_until(
        lambda: whoami(server.client, provider.token(Key())).fails(401) and provider.fetches() > 1, "a failed fetch"
    )
    whoami(server.client, provider.token()).ok()
    assert "answered 500" in server.log()


def test_a_provider_that_is_down_at_first_gives_503_until_it_is_back(serve, provider):
    provider.overrides[DISCOVERY] = (502, b"<html>")
    server = serve(**provider.settings("corp"))
    start = time.monotonic()
    for _ in range(20):
        assert provider.url not in whoami(server.client, provider.token()).fails(503, containing="issuer corp")
    assert len(provider.requests) <= 1 + (time.monotonic() - start) / FETCH_GAP_SECONDS

    provider.overrides.clear()
    wait_for_status(server, 200, provider.token)


def test_a_silent_provider_holds_up_only_its_own_users(serve, provider):
    with KeyServer() as other, ThreadPoolExecutor(1) as pool:
        server = serve(**provider.settings("corp"), **other.settings("other"))
        provider.answering.clear()
        waiting = pool.submit(whoami, server.client, provider.token())
        wait_until(lambda: provider.requests, "the fetch to begin")
        whoami(server.client, other.token()).ok()
        whoami(server.client, server.token).ok()
        waiting.result().fails(503)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        (DISCOVERY, {"issuer": "somebody else"}, "not 'somebody else'"),
        (DISCOVERY, b"<html>", DISCOVERY),
        (KEYS, b"<html>", KEYS),
        (KEYS, {"keys": "none"}, "keys"),
        (KEYS, {}, "keys"),
        (KEYS, {"keys": ["x" * 2**20]}, "large"),
    ],
    ids=["another issuer", "discovery is not JSON", "keys are not JSON", "no list", "no keys", "too large"],
)
def test_a_wrong_document_is_an_outage_whose_cause_is_logged(serve, provider, path, body, cause):
    provider.overrides[path] = (200, body)
    server = serve(**provider.settings("corp"))
    whoami(server.client, provider.token()).fails(503)
    [warning] = (record for record in server.log_records() if record["message"] == "an issuer failed")
    assert cause in warning["detail"]


def test_unusable_keys_do_not_spoil_the_others(serve, provider):
    good = provider.keys[0].public
    broken = [None, "key", {}, {"kty": "OKP"}, {"kty": "oct", "k": "AA"}, good | {"x": "AA"}, good | {"y": 7}]
    broken += [good | {"x": good["y"]}, {"kty": "RSA"}, {"kty": "RSA", "n": "", "e": ""}, {"kty": "RSA", "n": "!"}]
    provider.overrides[KEYS] = (200, {"keys": [*broken, good]})
    server = serve(**provider.settings("corp"))
    whoami(server.client, provider.token(header={"kid": None})).ok()
    whoami(server.client, provider.token(Key(rsa_key(), "RS256"), header={"kid": None})).fails(401)


def test_jwks_url_takes_the_place_of_discovery(serve, provider):
    server = serve(**provider.settings("corp", url="urn:corp", jwks_url=provider.url + KEYS))
    whoami(server.client, provider.token(iss="urn:corp")).ok()
    assert provider.requests == [KEYS]


def test_discovery_cannot_lead_to_keys_in_the_clear(serve, provider):
    # Only 127.0.0.1 is exempt from HTTPS.
    with KeyServer(*provider.keys, host="127.0.0.2") as plain:
        provider.overrides[DISCOVERY] = (200, {"issuer": provider.url, "jwks_uri": plain.url + KEYS})
        server = serve(**provider.settings("corp"))
        whoami(server.client, provider.token()).fails(503)
        assert plain.requests == []
        assert plain.url in server.log()


def test_the_providers_certificate_is_checked(serve, tmp_path):
    authority = Certificate.authority()
    with KeyServer(tls=authority.issue().write(tmp_path)) as provider:
        for ca_file in (None, Certificate.authority("other").write(tmp_path, "other")[0]):
            whoami(serve(**provider.settings("corp", ca_file=ca_file)).client, provider.token()).fails(503)
        assert provider.requests == []
        server = serve(**provider.settings("corp", ca_file=authority.write(tmp_path, "ca")[0]))
        whoami(server.client, provider.token()).ok()


def test_an_authority_file_from_windows(serve, tmp_path):
    authority, ca_file = Certificate.authority(), tmp_path / "ca.crt"
    parts = [each.chain().decode().replace("\n", " \r\n") for each in (Certificate.authority("other"), authority)]
    with KeyServer(tls=authority.issue().write(tmp_path)) as provider:
        ca_file.write_bytes(b"".join(part.encode("utf-8-sig") for part in parts))
        whoami(serve(**provider.settings("corp", ca_file=ca_file)).client, provider.token()).ok()

        ca_file.write_bytes(parts[1].encode("utf-16"))
        server = serve(**provider.settings("corp", ca_file=ca_file))
        whoami(server.client, provider.token()).fails(503)
        assert "ca.crt is UTF-16" in server.log()


def test_a_cluster_with_public_keys_gets_the_pods_token_only_at_its_api(serve, provider, tmp_path):
    authority = Certificate.authority()
    authority.write(tmp_path, "ca")
    own_token = tmp_path / "token"
    own_token.write_text(new_secret())
    with KeyServer(tls=authority.issue().write(tmp_path)) as api:
        api.overrides[REVIEWS] = (201, {"status": {"authenticated": True}})
        cluster = {"type": "kubernetes", "jwks_url": provider.url + KEYS, "api_url": api.url, "token_file": own_token}
        server = serve(**provider.settings("k8s", **cluster))

        assert (
            whoami(server.client, provider.token(sub="system:serviceaccount:etl:spark")).ok()["name"] == "k8s:etl:spark"
        )
        assert (provider.authorizations, api.authorizations) == ({None}, {f"Bearer {own_token.read_text()}"})
        for subject in ("ana", "system:node:a", *(f"system:serviceaccount:{rest}" for rest in ("", "a", "a:b:c"))):
            whoami(server.client, provider.token(sub=subject)).fails(401, containing="service account")


def joining_a_fetch(provider, server, token, *, not_before=0):
    """The replies to a request that fetches the keys, and to one that begins meanwhile."""
    seen = len(provider.requests)
    provider.answering.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(whoami, server.client, token())
        wait_until(lambda: len(provider.requests) > seen or first.done(), "the fetch")
        time.sleep(max(not_before - time.time(), 0))
        second = pool.submit(whoami, server.client, token())
        time.sleep(0.3)
        provider.answering.set()
    return first.result(), second.result()


def test_a_token_that_has_expired_gains_nothing_from_a_verification_under_way(serve, provider):
    server = serve(**provider.settings("corp"))
    expires = int(time.time()) + 2
    token = provider.token(exp=expires)
    _, late = joining_a_fetch(provider, server, lambda: token, not_before=expires + 0.1)
    assert late.status in (401, 503), late


@pytest.mark.skipif(not LONG, reason="It waits for five minutes")
@pytest.mark.timeout(600)
def test_after_an_idle_spell_no_request_is_checked_by_a_withdrawn_key(serve, provider):
    server = serve(**provider.settings("corp"))
    withdrawn, users = provider.keys[0], iter("ab")
    whoami(server.client, provider.token()).ok()
    provider.keys = [Key()]
    time.sleep(315)
    replies = joining_a_fetch(provider, server, lambda: provider.token(withdrawn, sub=next(users)))
    assert statuses(replies) == [401, 401]
