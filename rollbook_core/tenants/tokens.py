"""Secrets that are shown once and stored only as a hash: API keys and sign-in links."""

import hashlib
import secrets

KEY_PREFIX = "rb_"
LOOKUP_CHARACTERS = 12


def new_api_key() -> str:
    return KEY_PREFIX + secrets.token_hex(LOOKUP_CHARACTERS // 2 + 20)


def lookup_part(api_key: str) -> str:
    return api_key[: len(KEY_PREFIX) + LOOKUP_CHARACTERS]


def digest(token: str) -> str:
    """Tokens are random, so a plain hash is enough, and it survives a change of `SECRET_KEY`."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
