"""The file store: a folder or an S3 bucket, reached as Django's `default_storage`.

With either, a save that returns is durable, a missing file raises `FileNotFoundError`, and any other failure raises
`StorageUnavailable`.
"""

import logging
from collections.abc import Iterator

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from rollbook_core.base.errors import Unavailable
from rollbook_core.base.ids import new_id

FULL = "is full"

logger = logging.getLogger(__name__)


class StorageUnavailable(Unavailable):
    code = "storage_unavailable"


def storage_failure(cause: str) -> StorageUnavailable:
    """`cause` ends the sentence "The file store". Callers see it, so it names no path, host or bucket."""
    logger.error("The file store %s.", cause)
    return StorageUnavailable(f"The file store {cause}. Try again once the server's operator has mended that.")


def try_storage() -> str | None:
    """Raise `StorageUnavailable` unless a file can be written, read and deleted.

    Returns the store's code of refusal if it keeps old versions of that file.
    """
    name = default_storage.save(new_id("probe"), ContentFile(b"probe"))
    try:
        default_storage.open(name).close()
    except FileNotFoundError:
        raise storage_failure("lost a file that it had just taken") from None
    finally:
        refusal: str | None = getattr(default_storage, "delete_for_good", default_storage.delete)(name)
    return refusal


def names_below(folder: str) -> Iterator[str]:
    """Every file in a folder and in the folders below it."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in files:
        yield f"{folder}/{name}"
    for name in folders:
        yield from names_below(f"{folder}/{name}")
