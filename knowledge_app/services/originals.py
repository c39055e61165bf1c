"""Original files in Django's storage, which may be remote and so is never called inside a transaction.

A file is a `LooseFile` from before its first byte until a version claims it, and again from its document's deletion.
"""

import hashlib
import mimetypes
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from knowledge_app.models import DocumentVersion, LooseFile
from rollbook_core.base.errors import NotFound
from rollbook_core.base.ids import new_id
from rollbook_core.base.limits import limits
from rollbook_core.base.outbound import Download, fetch
from rollbook_core.base.storage import StorageUnavailable
from rollbook_core.reading.source import Source
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource, charge, count_again
from rollbook_core.tenants.transactions import require_no_transaction

TIME_TO_CLAIM = timedelta(hours=1)


@dataclass(frozen=True)
class Original:
    stored_as: str
    file_name: str
    charset: str
    size: int
    sha256: str

    @classmethod
    def of(cls, version: DocumentVersion) -> "Original":
        return cls(**{name: getattr(version, name) for name in cls.__annotations__})


@contextmanager
def stored(actor: Actor, file: "File[Any]", file_name: str, charset: str = "") -> Iterator[Original]:
    """Store a file, for the block to `claim` or `release`. If the block fails, the file goes."""
    require_no_transaction()
    name = f"{actor.tenant.id}/documents/{new_id('file')}"
    content = hashlib.sha256()
    for piece in file.chunks():
        content.update(piece)
    original = Original(name, file_name, charset, file.size, content.hexdigest())
    with actor.transaction():
        LooseFile.objects.create(stored_as=name, remove_at=timezone.now() + TIME_TO_CLAIM)
    default_storage.save(name, file)
    try:
        yield original
    except Exception:
        with suppress(StorageUnavailable):
            _remove(actor, LooseFile.objects.filter(stored_as=name))
        raise


def download_into(file: IO[bytes], url: str) -> Download:
    hosts, seconds = settings.ALLOWED_PRIVATE_HOSTS, settings.FETCH_SECONDS
    return fetch(url, into=file, allowed_hosts=hosts, max_bytes=limits().upload_bytes, max_seconds=seconds)


def file_name_of(download: Download) -> str:
    """The name tells kinds of text apart, and `/export.php` says less about that than its content type does."""
    name = download.file_name or "page"
    vague = download.content_type in ("text/plain", "application/octet-stream")
    if vague or mimetypes.guess_type(PurePosixPath(name))[0] == download.content_type:
        return name
    return name + (mimetypes.guess_extension(download.content_type) or "")


def claim(actor: Actor, original: Original) -> None:
    """Call in the transaction that gives the file to a version, before it does."""
    charge(actor, Resource.STORAGE, original.size)
    LooseFile.objects.filter(stored_as=original.stored_as).delete()


def release(actor: Actor, names: Iterable[str]) -> None:
    """Remove these files once the open transaction has committed."""
    count_again(Resource.STORAGE)
    gone = set(names) - {""}
    loose = LooseFile.objects.filter(stored_as__in=gone)
    loose.delete()
    LooseFile.objects.bulk_create(LooseFile(stored_as=name, remove_at=timezone.now()) for name in gone)

    def remove() -> None:
        _remove(actor, loose)

    transaction.on_commit(remove, robust=True)


def overdue_files() -> QuerySet[LooseFile]:
    return LooseFile.objects.filter(remove_at__lte=timezone.now())


def remove_loose_files(actor: Actor) -> None:
    """Finish what a crash, or a storage that was away, has left."""
    _remove(actor, overdue_files())


def open_original(version: DocumentVersion) -> IO[bytes]:
    require_no_transaction()
    if not version.stored_as:
        raise NotFound("This version has no file, since its URL has not been fetched.")
    try:
        return default_storage.open(version.stored_as)
    except FileNotFoundError:
        raise NotFound("The original is missing from the storage. Upload it again.", code="file_missing") from None


@contextmanager
def _on_disk(version: DocumentVersion) -> Iterator[Path]:
    """The original's own path, or that of a passing copy if the storage is remote."""
    with open_original(version) as original:
        if (path := _local_path(version.stored_as)) is not None:
            yield path
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            yield Path(copy.name)


@contextmanager
def as_source(version: DocumentVersion) -> Iterator[Source]:
    with _on_disk(version) as path:
        yield Source(path, version.file_name, limits(), bool(version.source), version.charset, version.encoding)


def _local_path(name: str) -> Path | None:
    try:
        path = Path(default_storage.path(name))
    except NotImplementedError:
        return None
    return path if path.is_file() else None


def _remove(actor: Actor, loose: QuerySet[LooseFile]) -> None:
    with actor.transaction():
        files = list(loose)
    if not files:
        return
    for file in files:
        default_storage.delete(file.stored_as)
    with actor.transaction():
        LooseFile.objects.filter(id__in=[file.id for file in files]).delete()
