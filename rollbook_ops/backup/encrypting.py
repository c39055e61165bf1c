"""Backups in the age format (age-encryption.org), which the `age` program opens too."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyrage

from rollbook_core.base.errors import Invalid
from rollbook_ops.backup.reading import CannotRestore

_BEGINNINGS = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")


def read_recipients(given: Sequence[str]) -> list[Any]:
    """Each is a public key, or the path of a file with one on each line."""
    recipients = []
    for each in given:
        is_key = each.startswith(("age1", "ssh-", "AGE-SECRET-KEY-")) and (
            " " in each or not Path(each[:200]).is_file()
        )
        try:
            keys = [each.strip()] if is_key else _lines(Path(each).read_text(errors="replace"))
            if not keys:
                raise pyrage.RecipientError
            recipients += [
                (pyrage.ssh if key.startswith("ssh-") else pyrage.x25519).Recipient.from_str(key) for key in keys
            ]
        except (OSError, pyrage.RecipientError):
            # What was given may be a private key, so it is not repeated.
            raise Invalid(
                "--encrypt-to takes a public key (age1…, ssh-ed25519 … or ssh-rsa …), or a file of them."
            ) from None
    return recipients


@dataclass
class _Checked:
    """pyrage passes over a failure of its last write."""

    out: IO[bytes]
    failure: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self.out.write(data)
        except OSError as error:
            self.failure = error
            raise

    def flush(self) -> None:
        """Closing the file does that."""


@contextmanager
def encrypting(out: IO[bytes], recipients: Sequence[Any]) -> Iterator[IO[bytes]]:
    """What is written passes through a pipe, so it never lies on a disk in the clear."""
    if not recipients:
        yield out
        return
    reading, writing = os.pipe()

    def encrypt() -> None:
        checked = _Checked(out)
        with os.fdopen(reading, "rb") as plain:
            try:
                pyrage.encrypt_io(plain, checked, recipients)
            finally:
                if checked.failure:
                    raise checked.failure

    with ThreadPoolExecutor(1) as pool:
        encrypted = pool.submit(encrypt)
        # The pipe breaks only if the other end has failed, and that end knows why.
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            yield pipe
        encrypted.result()


@contextmanager
def decrypted(file: Path, identity: Path | None) -> Iterator[IO[bytes]]:
    """A zip is read out of order, so an encrypted one is decrypted into a temporary file that has no name."""
    with file.open("rb") as opened:
        if not opened.peek(64).startswith(_BEGINNINGS):
            yield opened
            return
        if identity is None:
            raise CannotRestore("This backup is encrypted: give the file of its private key with --identity.")
        with tempfile.TemporaryFile() as plain:
            try:
                pyrage.decrypt_io(opened, plain, _identities(identity))
            except (pyrage.DecryptError, OSError) as error:
                raise CannotRestore(
                    f"The backup cannot be decrypted ({error}): check the key, the file, and the room in TMPDIR."
                ) from error
            plain.seek(0)
            yield plain


def _identities(file: Path) -> list[Any]:
    content = file.read_bytes()
    try:
        if b"PRIVATE KEY-----" in content:
            return [pyrage.ssh.Identity.from_buffer(content)]
        return [pyrage.x25519.Identity.from_str(line) for line in _lines(content.decode(errors="replace"))]
    except pyrage.IdentityError:
        raise CannotRestore(f"{file} holds no age or SSH private key, or one that needs a passphrase.") from None


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
