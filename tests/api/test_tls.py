"""TLS on the listener, and serving under a path prefix."""

import http.client
import socket
import ssl
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import PrivateFormat

from support import Client, Serac, free_port
from support.bodies import set_properties
from support.catalog import Warehouse
from support.certificates import Certificate, ec_key, private_pem, rsa_key
from support.client import answers
from support.concurrency import at_once
from support.serac import serve_settings

ROOT = Certificate.authority()
INTERMEDIATE = Certificate.authority("intermediate", ROOT)
WAREHOUSES = "/management/v1/warehouses"


class TlsClient(Client):
    def _new_connection(self):
        return http.client.HTTPSConnection(urlsplit(self.url).netloc, timeout=300, context=ROOT.trusting())


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.create_database()


@pytest.fixture
def files(tmp_path):
    return INTERMEDIATE.issue("first").write(tmp_path)


@pytest.fixture
def serve(database, files, lake):
    def start():
        settings = {"tls_certificate_file": files[0], "tls_key_file": files[1], "file_roots": lake}
        server = stack.enter_context(Serac.serve(database, wait=False, **settings))
        server.process.wait_for(lambda: answers(server.health_url, "/readyz"), "the plain health listener")
        server.client = TlsClient(server.url, server.token)
        return server

    with ExitStack() as stack:
        yield start


def connect(server):
    address = urlsplit(server.url)
    return socket.create_connection((address.hostname, address.port), timeout=60)


def handshake(server, context=None):
    """The name in the server's certificate, and the protocol's version."""
    with connect(server) as plain, (context or ROOT.trusting()).wrap_socket(plain, server_hostname="127.0.0.1") as tls:
        subject = x509.load_der_x509_certificate(tls.getpeercert(binary_form=True)).subject
        return subject.rfc4514_string().removeprefix("CN="), tls.version()


def presented(server):
    return handshake(server)[0]


def at_most(version):
    context = ROOT.trusting()
    context.maximum_version = version
    return context


@pytest.mark.parametrize("form", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL], ids=["PKCS8", "traditional"])
@pytest.mark.parametrize("new_key", [rsa_key, ec_key])
def test_a_client_that_knows_only_the_root_is_served(serve, files, tmp_path, new_key, form):
    certificate = INTERMEDIATE.issue("mine", new_key())
    certificate.write(tmp_path)
    files[1].write_bytes(private_pem(certificate.key, form))
    server = serve()

    assert handshake(server) == ("mine", "TLSv1.3")
    assert handshake(server, at_most(ssl.TLSVersion.TLSv1_2)) == ("mine", "TLSv1.2")
    server.client.get(WAREHOUSES).ok()


def test_files_as_editors_save_and_join_them(serve, files, tmp_path):
    server = serve()
    for number, change in enumerate(
        [
            lambda text: text.replace("-----BEGIN", "\ufeff-----BEGIN").replace("\n", "\r\n"),
            lambda text: text.replace("\n", " \t\n"),
            lambda text: text.replace("\n", "\r"),
            lambda text: text.replace("-----\n-----", "-" * 10).strip(),
            lambda text: f"Bag Attributes\n    friendlyName: serac\n{text}\n\n",
        ]
    ):
        for file in INTERMEDIATE.issue(f"form{number}").write(tmp_path):
            file.write_bytes(change(file.read_text()).encode())
        assert presented(server) == f"form{number}"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_old_versions_and_plain_http_are_refused(serve):
    server = serve()
    old = at_most(ssl.TLSVersion.TLSv1_1)
    old.minimum_version = ssl.TLSVersion.TLSv1
    old.set_ciphers("DEFAULT:@SECLEVEL=0")
    with pytest.raises((ssl.SSLEOFError, ssl.SSLZeroReturnError, ConnectionResetError)):
        handshake(server, old)
    assert not answers(server.url, "/readyz")
    server.client.get(WAREHOUSES).ok()


def test_a_renewal_needs_no_restart_and_keeps_connections(serve, tmp_path):
    server = serve()
    server.client.get(WAREHOUSES).ok()
    INTERMEDIATE.issue("second", rsa_key()).write(tmp_path)
    assert presented(server) == "second"
    server.client.get(WAREHOUSES).ok()
    assert server.log().count("loaded a new certificate") == 1


def test_a_half_replaced_pair_leaves_the_old_one_in_use(serve, files):
    server = serve()
    chain, key = files
    renewed = INTERMEDIATE.issue("second")

    for content in (b"", renewed.chain()[:200], renewed.chain()[:-200], renewed.chain()):
        chain.write_bytes(content)
        assert presented(server) == "first"
    key.unlink()
    assert presented(server) == "first"
    assert server.log().count("keeping the old certificate") == 1

    key.write_bytes(private_pem(renewed.key))
    assert presented(server) == "second"


def test_handshakes_succeed_all_through_renewals(serve, tmp_path):
    server = serve()

    def renew():
        for _ in range(30):
            INTERMEDIATE.issue("renewed").write(tmp_path)
            assert presented(server) == "renewed"

    def shake():
        assert {presented(server) for _ in range(30)} <= {"first", "renewed"}

    at_once(lambda task: task(), [renew, shake, shake, shake])


def test_large_bodies_cross_in_both_directions(serve, lake):
    server = serve()
    table = Warehouse.new(server.client, lake).new_namespace("sales").new_table("orders")
    properties = {f"key{number}": f"{number:04}" * 1000 for number in range(2000)}
    table.commit(set_properties(properties)).ok()
    for loaded in at_once(lambda _: table.metadata(), range(3)):
        assert loaded["properties"].items() >= properties.items()


def test_an_unfinished_handshake_holds_up_nobody_nor_a_stop(serve):
    server = serve()
    with connect(server) as silent, connect(server) as garbled:
        silent.sendall(b"\x16\x03\x01\x02\x00")
        with suppress(OSError):
            garbled.sendall(bytes(range(256)) * 20)
        server.client.get(WAREHOUSES).ok()
        server.stop()


@pytest.mark.parametrize("command", ["serve", "check"])
def test_what_is_not_a_pair_is_refused_at_the_start(database, files, tmp_path, command):
    def refusal(certificate, key):
        result = Serac.run(command, **serve_settings(database, tls_certificate_file=certificate, tls_key_file=key))
        assert result.status == 1, result.describe()
        assert "PRIVATE KEY" not in result.output()
        return result.output()

    chain, key = files
    locked = tmp_path / "locked.key"
    locked.write_bytes(private_pem(ec_key(), password=b"password"))
    assert "Set both" in refusal(chain, None)
    assert "Set both" in refusal(None, key)
    assert "missing.key" in refusal(chain, tmp_path / "missing.key")
    (tmp_path / "wide.key").write_bytes(key.read_text().encode("utf-16"))
    assert "wide.key is UTF-16" in refusal(chain, tmp_path / "wide.key")
    (tmp_path / "tls.cer").write_bytes(ssl.PEM_cert_to_DER_cert(ROOT.chain().decode()))
    assert "DER" in refusal(tmp_path / "tls.cer", key)
    for pair in ((key, chain), (chain, ROOT.issue().write(tmp_path, "other")[1]), (chain, locked)):
        assert "not a PEM certificate and its unencrypted key" in refusal(*pair)


def test_public_url_adds_a_prefix_under_which_every_path_also_works(database, lake):
    listen = f"127.0.0.1:{free_port()}"
    with Serac.serve(database, listen=listen, public_url=f"http://{listen}/data/ice/", file_roots=lake) as server:
        namespace = Warehouse.new(server.client, lake).new_namespace("a/b")

        def status(path):
            with closing(http.client.HTTPConnection(listen)) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {server.token}"})
                return connection.getresponse().status

        for path in (namespace.path, f"/v1/config?warehouse={namespace.warehouse.name}", WAREHOUSES, "/readyz"):
            assert [status(prefix + path) for prefix in ("", "/data/ice")] == [200, 200]
            assert {status(prefix + path) for prefix in ("/data", "/data/icex", "/data/ice/data/ice")} == {404}


def test_public_url_must_be_a_url(database):
    result = Serac.run("serve", **serve_settings(database, public_url="/iceberg"))
    assert result.status == 1
    assert "Invalid setting public_url" in result.output()
