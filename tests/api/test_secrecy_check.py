"""The harness's own search for secrets, on which every other test relies."""

import secrets

import pytest

from support.secrecy import leaked_lines, never_log


@pytest.mark.parametrize("length", [12, 31, 32, 33, 400])
def test_a_secret_is_found_wherever_it_stands(length):
    secret = never_log(secrets.token_hex(length)[:length])
    for offset in range(40):
        line = "x" * offset + secret
        assert leaked_lines(f"clean\n{line}") == [line]
        assert leaked_lines(f"clean\n{line[:-1]}") == []


def test_a_run_of_one_character_is_no_sign_of_a_leak():
    never_log("é" * 31)
    assert leaked_lines("é" * 256) == []
