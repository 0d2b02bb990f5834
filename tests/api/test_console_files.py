"""How the console's files, and the routes for a browser's sign-in, are served. tests/console uses them."""

import gzip
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support import ROOT, Serac, free_port
from support.client import Client
from support.key_server import DISCOVERY, KEYS, KeyServer, of_issuer
from support.secrecy import new_secret

SOURCE = ROOT / "src" / "console"
FILES = sorted(path for kind in ("html", "css", "svg", "js") for path in SOURCE.rglob(f"*.{kind}"))
SIGN_IN = "/management/v1/sign-in"


def fetch(server, path, **headers):
    with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def test_every_file_is_served_whole_and_all_are_small(server):
    compressed_bytes = 0
    for file in FILES:
        path = f"/ui/{file.relative_to(SOURCE)}"
        status, headers, body = fetch(server, path, Accept_Encoding="gzip, zstd")
        assert (status, gzip.decompress(body)) == (200, file.read_bytes())
        assert fetch(server, path)[2] == file.read_bytes()
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert fetch(server, path, If_None_Match=headers["ETag"])[::2] == (304, b"")
        compressed_bytes += len(body)
    assert len(FILES) > 30 and compressed_bytes < 300_000


@pytest.mark.parametrize(
    ("accepted", "encoding"), [("zstd, GZIP;q=0.5", "gzip"), ("gzip;q=0, identity", None), ("notgzip", None)]
)
def test_only_an_accepted_encoding_is_sent(server, accepted, encoding):
    assert fetch(server, "/ui/", Accept_Encoding=accepted)[1]["Content-Encoding"] == encoding


@pytest.mark.parametrize("path", ["/ui/files.c", "/ui/types.d.ts", "/ui/..%2fREADME.md", "/ui/pages/..", "/ui/a/b"])
def test_nothing_else_is(server, path):
    assert fetch(server, path)[0] == 404


def test_the_root_leads_there(server, database):
    assert [fetch(server, path)[1]["Location"] for path in ("/", "/ui")] == ["ui/"] * 2
    with Serac.serve(database, public_url="https://catalog.example.com/lake") as prefixed:
        assert {fetch(prefixed, path)[1]["Location"] for path in ("/", "/lake", "/lake/", "/lake/ui")} == {"/lake/ui/"}
        assert fetch(prefixed, "/lake/ui/")[2] == (SOURCE / "index.html").read_bytes()


def test_a_stranger_learns_only_how_to_sign_in(database):
    down = {"url": f"http://127.0.0.1:{free_port()}", "audience": "serac"}
    settings = of_issuer("web", **down, console_client_id="console", console_client_secret=new_secret())
    settings |= of_issuer("jobs", url="https://127.0.0.1:1", audience="serac")
    with Serac.serve(database, **settings) as server, closing(Client(server.url)) as stranger:
        assert stranger.get(SIGN_IN).ok() == {"required": True, "client-credentials": True, "issuers": ["web"]}
        stranger.get(f"{SIGN_IN}/jobs").fails(404)
        stranger.post(f"{SIGN_IN}/jobs", {"refresh-token": "r"}).fails(404)
        stranger.post(f"{SIGN_IN}/web", {"code": "c", "redirect-uri": "u"}).fails(400, containing="code-verifier")
        stranger.post(f"{SIGN_IN}/web", {"refresh-token": "r" * 70_000}).fails(413)
        for _ in range(5):
            for reply in (stranger.get(f"{SIGN_IN}/web"), stranger.post(f"{SIGN_IN}/web", {"refresh-token": "r"})):
                reply.fails(503, containing="issuer web")
                assert "127.0.0.1" not in reply.json["error"]["message"]


@pytest.fixture
def issuer():
    with KeyServer() as issuer:
        endpoints = {"jwks_uri": issuer.url + KEYS, "token_endpoint": f"{issuer.url}/token"}
        issuer.overrides[DISCOVERY] = (200, {"issuer": issuer.url} | endpoints)
        yield issuer


@pytest.fixture
def renew(database, issuer):
    """Takes what the issuer is to answer."""
    settings = issuer.settings("web", console_client_id="console")
    with Serac.serve(database, **settings) as server, closing(Client(server.url)) as stranger:

        def renew(status, **body):
            issuer.overrides["/token"] = (status, body)
            return stranger.post(f"{SIGN_IN}/web", {"refresh-token": "r"})

        yield renew


def test_an_id_token_stands_in_or_says_why_not(issuer, renew):
    token, for_console = issuer.token(), issuer.token(aud="console")
    assert renew(200, access_token="opaque", id_token=token).ok() == {"token": token}
    renew(200, access_token="opaque", id_token=for_console).fails(401, containing="issuer_web_audience")
    renew(200, access_token=issuer.token(exp=1), id_token=for_console).fails(401, containing="expired")


def test_missing_keys_are_no_refusal(issuer, renew):
    """A 401 would make the console sign its user out."""
    issuer.overrides[KEYS] = (500, {})
    renew(200, access_token="opaque", id_token=issuer.token()).fails(503, containing="keys")


def test_a_busy_issuer_is_no_refusal(renew):
    renew(429, error="too_many_requests").fails(503, containing="issuer web")
    renew(400, error="invalid_grant").fails(401, containing="invalid_grant")
