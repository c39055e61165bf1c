"""Keeping a file from its upload until its import ends."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from entities_app.models import Upload
from rollbook_core.base.decoding import clean
from rollbook_core.base.errors import NotFound, TooLarge
from rollbook_core.base.ids import new_id
from rollbook_core.base.limits import limits
from rollbook_core.base.tables import Table, read_tables
from rollbook_core.tenants.actors import Actor

WAITS_FOR = timedelta(days=1)


def stage_upload(*, actor: Actor, file: "File[bytes]") -> Upload:
    """Keep a file for `preview_import` and `start_import`. If no import follows within a day, it is removed."""
    actor.require_admin()
    if file.size > limits().upload_bytes:
        raise TooLarge(f"A file has at most {limits().upload_bytes:,} bytes. Split it into several.")
    public_id = new_id(Upload.id_prefix)
    path = default_storage.save(f"{actor.tenant.id}/imports/{public_id}", file)
    try:
        with actor.transaction():
            name = clean(Path(file.name or "").name)
            return Upload.objects.create(public_id=public_id, name=name, path=path, uploaded_by=actor.identity)
    except BaseException:
        default_storage.delete(path)
        raise


def access_upload(actor: Actor, upload_id: str) -> Upload:
    actor.require_admin()
    upload = Upload.objects.filter(public_id=upload_id, uploaded_by=actor.identity).select_for_update().first()
    if upload is None:
        raise NotFound("This file is no longer here. Upload it again.")
    return upload


@contextmanager
def opened_tables(upload: Upload) -> Iterator[list[Table]]:
    """The readers need a local file, which the storage may not have. Call this outside any transaction."""
    with tempfile.NamedTemporaryFile(prefix="rollbook-import-") as local:
        with default_storage.open(upload.path) as stored:
            shutil.copyfileobj(stored, local)
        local.flush()
        yield read_tables(Path(local.name), upload.name)


def discard(upload: Upload) -> None:
    transaction.on_commit(partial(default_storage.delete, upload.path))
    upload.delete()


def discard_abandoned(*, actor: Actor) -> None:
    actor.require_admin()
    with actor.transaction():
        for upload in Upload.objects.filter(job=None, created_at__lt=timezone.now() - WAITS_FOR).select_for_update():
            discard(upload)
