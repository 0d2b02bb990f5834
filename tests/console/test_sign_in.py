"""Signing in, staying so, and a new server's first steps."""

import pytest
from playwright.sync_api import expect

from console.browser import Console
from engines.oidc_provider import OidcProvider
from support import Serac, free_port, wait_until
from support.access import Principal, grant, whoami


def token_of(console):
    return console.page.evaluate("JSON.parse(sessionStorage.getItem('serac.tokens')).token")


def sign_in_as_client(console, principal, secret=None):
    console.fill({"Client id": principal.client_id, "Client secret": secret or principal.secret})
    console.page.keyboard.press("Enter")


def test_client_credentials_lead_to_the_page_that_was_asked_for(stranger, scene):
    stranger.allow(401)
    sign_in_as_client(stranger.open(scene.table, "schema"), scene.reader, "wrong")
    expect(stranger.main.get_by_role("alert")).to_contain_text("secret")
    sign_in_as_client(stranger, scene.reader)
    stranger.shows("Columns")
    assert scene.reader.secret not in stranger.page.evaluate("JSON.stringify([sessionStorage, localStorage])")

    stranger.click("Sign out", stranger.page)
    stranger.shows("With a token")
    assert stranger.page.evaluate("sessionStorage.length") == 0


def test_a_session_that_is_ended_asks_again(reader, scene):
    reader.allow(401)
    scene.reader.put(disabled=True).ok()
    reader.open(scene.table).shows("Sign in", "disabled")


def test_seracs_token_is_renewed_in_use(stranger, server, scene):
    sign_in_as_client(stranger.open(), scene.reader)
    stranger.shows("Warehouses")
    stranger.page.clock.set_system_time(stranger.page.evaluate("Date.now() / 1000") + 3000)
    stranger.open(scene.table).shows("Partitioned by")
    assert stranger.requests.count(f"{server.url}/v1/oauth/tokens") == 2
    whoami(server.client, token_of(stranger)).ok()


@pytest.mark.parametrize("client", ["console", "confidential"])
def test_oidc_by_the_code_flow(browser, postgres, lake, client):
    address = f"127.0.0.1:{free_port()}"
    with OidcProvider(token_seconds=8, redirect_uri=f"http://{address}/ui/") as provider:
        settings = provider.console_settings("corp", client)
        with (
            Serac.serve(postgres.create_database(), listen=address, **settings) as server,
            Console(browser, server.url) as console,
        ):
            grant(server.client, "describe", role="corp:writers").ok()
            console.allow(401)
            console.open("/access").click("Continue with corp")
            console.shows("corp:ana", "Granted to the role corp:writers")
            expect(console.card("Owned by you")).to_contain_text("Nothing.")
            assert console.page.url == f"{server.url}/ui/#/access"
            [asked] = [url for url in console.requests if "response_type=code" in url]
            assert "code_challenge_method=S256" in asked

            if client == "console":
                first = token_of(console)
                wait_until(lambda: whoami(server.client, first).status == 401, "the token to expire")
                console.open("/audit").shows("Events")
                assert token_of(console) != first
            stolen = {"code": "c", "code-verifier": "v" * 43, "redirect-uri": console.url}
            server.client.post("/management/v1/sign-in/corp", stolen).fails(401, containing="invalid_grant")


def test_a_code_that_this_tab_did_not_ask_for_is_not_redeemed(stranger):
    stranger.page.goto(f"{stranger.url}?code=planted&state=guessed")
    stranger.settle().shows("did not begin in this tab")
    assert stranger.page.url == stranger.url and not any("sign-in/" in url for url in stranger.requests)


def test_dev_needs_no_sign_in(browser):
    with Serac.dev() as server, Console(browser, server.url) as console:
        console.page.goto(server.url)
        console.settle().follow("default", console.card("Warehouses")).act("New namespace…", "Create", {"Name": "demo"})
        console.click("Drop…")
        assert "Authorization" not in console.curl()
        assert "credential=" not in console.open("/warehouses/default/connect").main.text_content()


def test_an_empty_server_leads_to_a_working_engine(browser, postgres, minio):
    bucket, storage = minio.create_bucket(), minio.storage()
    with Serac.serve(postgres.create_database()) as server, Console(browser, server.url) as console:
        with Console(browser, server.url) as newcomer:
            newcomer.sign_in(Principal.new(server).token).shows("Nothing has been shared with you")
        console.sign_in(server.token).shows("Three steps")
        console.audit()
        console.click("Add a warehouse…")
        console.fill({"Name": "prod", "Location": f"s3://{bucket}/prod", "Endpoint": storage["endpoint"]})
        console.fill({"Access key id": storage["access-key-id"], "Secret access key": "mistyped"})
        assert "mistyped" not in console.curl()
        console.allow(400)
        console.click("Check and save")
        expect(console.dialog.get_by_role("alert")).to_contain_text("secret")
        console.audit()
        console.fill({"Secret access key": storage["secret-access-key"]})
        console.confirm("Check and save").shows("iceberg-aws-bundle", "warehouse=prod")
        console.follow("Trino").shows(f"s3.endpoint={storage['endpoint']}")

        etl = Principal.new(server).grant("manage")
        code = console.follow("PyIceberg").page.get_by_role("group", name="Settings for PyIceberg").text_content()
        pasted = {}
        exec(code.replace("CLIENT-ID:CLIENT-SECRET", etl.credential), pasted)
        pasted["catalog"].create_namespace("from_python")
        console.follow("Namespaces").shows("from_python")

        console.follow("Settings").click("Change…")
        console.fill({"Secret access key": storage["secret-access-key"], "Grace period, in days": "0.5"})
        console.confirm("Check and save").shows("12 hours", storage["endpoint"])
        assert storage["secret-access-key"] not in console.page.content()
