"""Secrets that are shown once and stored only as a hash: API keys and sign-in links."""

import hashlib
import secrets

KEY_PREFIX = "rb_"
LOOKUP_CHARACTERS = 12
NARROWED_MARK = "_"


def new_api_key() -> str:
    return KEY_PREFIX + secrets.token_hex(LOOKUP_CHARACTERS // 2 + 20)


def new_narrowed_key(lookup: str) -> str:
    """It begins like the key that it stems from, which leads to its tenant."""
    return f"{lookup}{NARROWED_MARK}{secrets.token_hex(20)}"


def is_narrowed(api_key: str) -> bool:
    return api_key.startswith(NARROWED_MARK, len(lookup_part(api_key)))


def lookup_part(api_key: str) -> str:
    return api_key[: len(KEY_PREFIX) + LOOKUP_CHARACTERS]


def digest(token: str) -> str:
    """Tokens are random, so a plain hash is enough, and it survives a change of `SECRET_KEY`."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
