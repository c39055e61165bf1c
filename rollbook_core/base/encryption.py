"""Encrypts stored secrets, such as providers' API keys."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from rollbook_core.base.errors import Unavailable

TOKEN_START = "gAAAAA"
"""How all that is encrypted here begins, and no JSON does."""


class CannotDecrypt(Unavailable):
    code = "cannot_decrypt"


def encrypt(text: str) -> str:
    """Encrypt with the first of `ENCRYPTION_KEYS`."""
    return _cipher().encrypt(text.encode(errors="surrogatepass")).decode()


def decrypt(token: str) -> str:
    """Decrypt with whichever of `ENCRYPTION_KEYS` fits, so that old keys can stay listed behind a new one."""
    try:
        return _cipher().decrypt(token.encode(errors="replace")).decode(errors="surrogatepass")
    except InvalidToken:
        raise CannotDecrypt(
            "A stored secret cannot be decrypted with any of the server's encryption keys. Add the key that it was "
            "saved with to ROLLBOOK_ENCRYPTION_KEYS, or enter the secret again."
        ) from None


def reencrypted(token: str) -> str:
    """The same secret under the first key. A token that is so already comes back as it is."""
    try:
        _fernet(settings.ENCRYPTION_KEYS[0]).decrypt(token.encode(errors="replace"))
    except InvalidToken:
        return encrypt(decrypt(token))
    return token


def encrypt_under(secret: str, text: str) -> str:
    """For text that only the holder of a random secret may read again, and the server alone may not."""
    return _fernet(secret).encrypt(text.encode()).decode()


def decrypt_under(secret: str, token: str) -> str:
    return _fernet(secret).decrypt(token.encode()).decode()


def _cipher() -> MultiFernet:
    secrets = settings.ENCRYPTION_KEYS
    if isinstance(secrets, str) or not secrets or not all(secrets):
        raise ImproperlyConfigured("ENCRYPTION_KEYS must be a list of one or more secrets, none of them empty.")
    return MultiFernet([_fernet(secret) for secret in secrets])


def _fernet(secret: str) -> Fernet:
    # The label keeps this key apart from any other use of the same secret.
    key = HKDF(SHA256(), length=32, salt=None, info=b"rollbook.encryption").derive(secret.encode())
    return Fernet(base64.urlsafe_b64encode(key))
