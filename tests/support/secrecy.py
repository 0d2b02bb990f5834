"""The secrets that the tests know of. None may reach a server's log, or a reply but the one that issues it."""

import re
import secrets
from collections import defaultdict

# Every token of Serac's begins so, which also gives away those that only an engine has seen.
TOKEN_HEADER = "eyJhbGciOiJIUzI1NiIsInR5cCI6InNlcmFjK2p3dCJ9."

_SUPPLIED_FIELDS = ("secret-access-key", "client-secret", "account-key")
_VENDED_FIELDS = ("s3.secret-access-key", "s3.session-token", "adls.sas-token", "gcs.oauth2.token")
_ISSUES_CLIENT_SECRET = re.compile(r"/management/v1/principals(/[^/]+/secrets)?$")

# Anything shorter could be in a log by chance, and anything as plain as "x" * 40 in another test's name.
_SHORTEST = 12
_FEWEST_CHARACTERS = 3

# A run has thousands of secrets, too many to search for one by one. Cut into pieces of this size, a text that holds a
# long secret has one piece that begins in the secret's first piece, and lies wholly inside the secret.
_PIECE = 16

_known = set()
_short = [TOKEN_HEADER]
_by_piece = defaultdict(list)
_vended = set()


def _is_telling(secret):
    return isinstance(secret, str) and len(secret) >= _SHORTEST and len(set(secret)) >= _FEWEST_CHARACTERS


def never_log(secret):
    if _is_telling(secret) and TOKEN_HEADER not in secret and secret not in _known:
        _known.add(secret)
        if len(secret) < 2 * _PIECE:
            _short.append(secret)
        else:
            for start in range(_PIECE):
                _by_piece[secret[start : start + _PIECE]].append(secret)
    return secret


def new_secret():
    return never_log(secrets.token_hex(20))


def _values(body, fields):
    """Looks in a principal, a warehouse, a table's config and a list of credentials."""
    if isinstance(body, dict):
        yield from (body[field] for field in fields if isinstance(body.get(field), str))
        for part in (body.get("storage"), body.get("config"), *(body.get("storage-credentials") or ())):
            yield from _values(part, fields)


def note_secrets(body):
    for secret in _values(body, _SUPPLIED_FIELDS + _VENDED_FIELDS):
        never_log(secret)


def _issued_by(reply):
    """A storage credential may be handed out again, but a secret that we supplied or were shown may not."""
    if reply.status != 200 or not reply.body:
        return []
    path = reply.target.partition("?")[0]
    if path.endswith("/v1/oauth/tokens"):
        assert reply.json["access_token"].startswith(TOKEN_HEADER), "TOKEN_HEADER is out of date"
        return [reply.json["access_token"]]
    if reply.method == "POST" and "/management/v1/sign-in/" in path:
        return [reply.json["token"]]
    if reply.method == "POST" and _ISSUES_CLIENT_SECRET.search(path):
        return {reply.json["client-secret"]} - _known
    vended = set(_values(reply.json, _VENDED_FIELDS))
    if path.endswith("/sign"):
        vended.update(reply.json["headers"].get("x-amz-security-token", ()))
    _vended.update(vended - _known)
    return vended & _vended


def check_reply(reply):
    text = "\n".join([*reply.headers.values(), reply.body.decode(errors="replace")])
    for secret in _issued_by(reply):
        text = text.replace(never_log(secret), "")
    assert not leaked_lines(text), f"A secret is in the reply to {reply.method} {reply.target.partition('?')[0]}"


def leaked_lines(text):
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    suspects = {secret for piece in pieces for secret in _by_piece.get(piece, ())}
    leaked = [secret for secret in (*_short, *suspects) if secret in text]
    return [line for line in text.splitlines() if any(secret in line for secret in leaked)] if leaked else []
