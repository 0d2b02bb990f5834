"""Serac's management API, with the standard library alone, so that any Spark installation can run the worker."""

import json
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener


class Unavailable(Exception):
    """Trying again may help."""


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(HTTPRedirectHandler):
    """urllib would send the token to the new address."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _reason(failure: HTTPError) -> str:
    try:
        body = json.load(failure)
        return str(body.get("error_description") or body["error"]["message"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return f"{failure.url} answered {failure.code} {failure.reason}"


def _send(request: Request, timeout: float) -> Any:
    try:
        with build_opener(_NoRedirects).open(request, timeout=timeout) as reply:
            return None if reply.status == 204 else json.load(reply)
    except HTTPError as failure:
        if failure.code == 429 or failure.code >= 500:
            raise Unavailable(_reason(failure)) from None
        raise Refused(failure.code, _reason(failure)) from None
    except (OSError, HTTPException, ValueError) as failure:
        raise Unavailable(f"No usable answer from {request.full_url}: {failure}") from None


@dataclass
class Serac:
    url: str
    token_url: str
    scope: str
    credential: str | None = field(repr=False)
    _token: str = field(default="", repr=False)
    _token_ends: float = 0

    def _sign_in(self, credential: str, timeout: float) -> None:
        client_id, _, secret = credential.partition(":")
        form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
        reply = _send(Request(self.token_url, urlencode(form | {"scope": self.scope}).encode()), timeout)
        self._token = reply["access_token"]
        self._token_ends = time.monotonic() + float(reply.get("expires_in", 600)) / 2

    def send(self, path: str, body: dict[str, object] | None, timeout: float = 20) -> Any:
        """A POST, or without a body a GET."""
        request = Request(f"{self.url}/management/v1{path}", None if body is None else json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if not self.credential:
            return _send(request, timeout)
        if time.monotonic() < self._token_ends:
            request.add_header("Authorization", f"Bearer {self._token}")
            try:
                return _send(request, timeout)
            except Refused as refusal:
                if refusal.status != 401:
                    raise
        self._sign_in(self.credential, timeout)
        request.add_header("Authorization", f"Bearer {self._token}")
        return _send(request, timeout)

    def catalog_properties(self) -> dict[str, str]:
        """Makes Iceberg's REST client sign in alike."""
        properties = {"type": "rest", "uri": self.url, "rest.auth.type": "oauth2" if self.credential else "none"}
        if self.credential:
            properties |= {"credential": self.credential, "oauth2-server-uri": self.token_url, "scope": self.scope}
            # A token can be exchanged only while it is valid, and a worker must outlast any outage.
            properties["token-exchange-enabled"] = "false"
        return properties
