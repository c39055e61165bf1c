"""Keeping a file from its upload until its import ends. Its row comes first and goes last, so none is left behind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from entities_app.models import ImportClaim, Upload
from rollbook_core.base.bodies import require_upload_size
from rollbook_core.base.errors import NotFound
from rollbook_core.base.ids import new_id
from rollbook_core.base.limits import limits
from rollbook_core.reading.parsing import Caps, ParsedTables, parse_tables
from rollbook_core.reading.source import Source, clean, clean_encoding
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import current_tenant_id, tenant_transaction

WAITS_FOR = timedelta(days=1)


def stage_upload(*, actor: Actor, file: "File[bytes]") -> Upload:
    """Keep a file for `preview_import` and `start_import`. If no import follows within a day, it is removed."""
    actor.require_admin()
    require_upload_size(file.size)
    public_id = new_id(Upload.id_prefix)
    with actor.transaction():
        upload = Upload.objects.create(
            public_id=public_id,
            name=clean(Path(file.name or "").name),
            path=f"{actor.tenant.id}/imports/{public_id}",
            uploaded_by=actor.identity,
        )
    default_storage.save(upload.path, file)
    return upload


def access_upload(actor: Actor, upload_id: str) -> Upload:
    actor.require_admin()
    own = Upload.objects.filter(public_id=upload_id, uploaded_by=actor.identity)
    upload = own.exclude(_abandoned()).select_for_update().first()
    if upload is None:
        raise NotFound("This file is no longer here. Upload it again.")
    return upload


@contextmanager
def opened_tables(
    upload: Upload, encoding: str | None = None, *, first_rows: int | None = None
) -> Iterator[ParsedTables]:
    """The readers need a local file, which the storage may not have. Call this outside any transaction."""
    with tempfile.NamedTemporaryFile(prefix="rollbook-import-") as local:
        with default_storage.open(upload.path) as stored:
            shutil.copyfileobj(stored, local)
        local.flush()
        source = Source(Path(local.name), upload.name, limits(), encoding=clean_encoding(encoding))
        with parse_tables(source, Caps.configured(), first_rows=first_rows) as parsed:
            yield parsed


def discard(upload: Upload) -> None:
    """Remove it once the open transaction has committed. If the storage is away, it is left as abandoned."""
    Upload.objects.filter(id=upload.id).update(job=None, created_at=timezone.now() - WAITS_FOR)
    ImportClaim.objects.filter(upload=upload).delete()

    tenant_id = current_tenant_id()

    def remove() -> None:
        default_storage.delete(upload.path)
        with tenant_transaction(tenant_id):
            Upload.objects.filter(id=upload.id).delete()

    transaction.on_commit(remove, robust=True)


def abandoned_uploads() -> QuerySet[Upload]:
    return Upload.objects.filter(_abandoned())


def discard_abandoned(*, actor: Actor) -> None:
    actor.require_admin()
    with actor.transaction():
        for upload in abandoned_uploads().select_for_update():
            discard(upload)


def _abandoned() -> Q:
    return Q(job=None, created_at__lte=timezone.now() - WAITS_FOR)
