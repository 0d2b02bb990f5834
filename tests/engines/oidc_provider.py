"""A real OIDC provider: npm's oidc-provider."""

import json
import signal
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from engines.programs import installed
from support import Process, free_port, never_log
from support.client import answers
from support.key_server import DISCOVERY, of_issuer
from support.secrecy import new_secret


class OidcProvider:
    client_id = "etl"

    def __init__(self, token_seconds, redirect_uri="http://127.0.0.1/ui/"):
        directory = installed("node-env", Path(__file__).parent / "oidc")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.token_url = f"{self.url}/token"
        self.secret = new_secret()
        self.credential = f"{self.client_id}:{self.secret}"
        self._command = [
            directory / "bin/node",
            directory / "provider.js",
            port,
            token_seconds,
            self.secret,
            redirect_uri,
        ]

    def __enter__(self):
        """Each start makes a new signing key."""
        self._process = Process(self._command)
        self._process.wait_for(lambda: answers(self.url, DISCOVERY), "the OIDC provider to start")
        return self

    def __exit__(self, *_):
        self._process.stop(signal.SIGKILL)

    def settings(self, name):
        return of_issuer(name, url=self.url, audience="urn:serac")

    def console_settings(self, name, client):
        secret = self.secret if client == "confidential" else None
        return self.settings(name) | of_issuer(
            name, console_client_id=client, console_client_secret=secret, console_scope="openid catalog"
        )

    def token(self, **fields):
        form = {"grant_type": "client_credentials", "client_id": self.client_id, "client_secret": self.secret} | fields
        with build_opener(ProxyHandler({})).open(self.token_url, urlencode(form).encode(), timeout=60) as reply:
            return never_log(json.load(reply)["access_token"])
