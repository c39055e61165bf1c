"""The server's own keys. Of each purpose, the first writes and all of them read."""

import hmac
from enum import StrEnum

from django.conf import settings


class Purpose(StrEnum):
    SECRET = "secret"
    ENCRYPTION = "encryption"
    AUDIT = "audit"

    @property
    def variable(self) -> str:
        return "ROLLBOOK_SECRET_KEY" if self == Purpose.SECRET else f"ROLLBOOK_{self.name}_KEYS"


def held_keys(purpose: Purpose) -> list[str]:
    if purpose == Purpose.SECRET:
        return [str(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)]
    return list(settings.ENCRYPTION_KEYS if purpose == Purpose.ENCRYPTION else settings.AUDIT_KEYS)


def hold_keys(purpose: Purpose, keys: list[str]) -> None:
    """For a command that has just changed them."""
    if purpose == Purpose.SECRET:
        settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = keys
    else:
        setattr(settings, f"{purpose.name}_KEYS", keys)


def fingerprint(key: str) -> str:
    """A name for a key that can be stored and shown."""
    return hmac.digest(key.encode(), b"rollbook.fingerprint", "sha256")[:6].hex()
