"""Writing a tenant out, from one snapshot and in constant memory."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models.query import ValuesListIterable
from django.utils import timezone

from governance_app.archive.columns import columns_of
from governance_app.archive.reading import Chain, Contents, Manifest, original_name
from governance_app.selectors.targets import require_private_reader
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.audit.trail import Change, record
from rollbook_core.audit.verifying import verify
from rollbook_core.base.masking.finding import Secret
from rollbook_core.base.sql import planned_without
from rollbook_core.base.zips import MANIFEST
from rollbook_core.kinds import all_tables
from rollbook_core.kinds.tables import Table
from rollbook_core.providers.embedders import tenants_choice
from rollbook_core.providers.models import Provider
from rollbook_core.tenants.actors import Actor

ROWS_AT_ONCE = 200


def export_tenant(*, actor: Actor, file: IO[bytes]) -> Manifest:
    """Write the zip to a local file. A slow reader at its other end would keep the snapshot open."""
    require_private_reader(actor)
    with actor.transaction():
        record(actor, Change("tenant.exported", ""))
    seal_tenant(actor.tenant.id)
    with ZipFile(file, "w") as archive:
        with _snapshot(actor):
            verdict = verify(actor=actor)
            manifest = Manifest(
                tenant=actor.tenant.name,
                tokenizer=actor.tenant.tokenizer,
                masking=list(map(Secret, actor.tenant.masking)),
                local_model=tenants_choice(actor).local_model,
                created_at=actor.tenant.created_at,
                exported_at=timezone.now(),
                chain=Chain(ok=verdict.ok, head=verdict.head, unsealed=verdict.unsealed),
                tables={table.file: _write_table(archive, actor, table) for table in all_tables()},
                providers_with_keys=sorted(Provider.objects.exclude(encrypted_key="").values_list("name", flat=True)),
            )
            stored = [table.model.objects.exclude(stored_as="") for table in all_tables() if table.originals]
            originals = [original for rows in stored for original in rows.values_list("sha256", "stored_as")]
        written: set[str] = set()
        for sha256, stored_as in sorted(originals):
            if sha256 not in written and _write_original(archive, sha256, stored_as):
                written.add(sha256)
        manifest.missing_files = sorted({sha256 for sha256, _ in originals} - written)
        archive.writestr(_entry(MANIFEST), manifest.model_dump_json(indent=2) + "\n")
    return manifest


@contextmanager
def _snapshot(actor: Actor) -> Iterator[None]:
    with transaction.atomic(durable=True):
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        with actor.transaction(), planned_without("nestloop"):
            yield


def _write_table(archive: ZipFile, actor: Actor, table: Table) -> Contents:
    columns = columns_of(table)
    rows = table.model.objects.filter(tenant=actor.tenant).order_by("pk")
    rows = rows.values_list(*(path for column in columns for path in column.paths))
    # Cursors are off for the sake of poolers, but one that ends with its transaction is safe behind them.
    streamed: Iterable[tuple[Any, ...]] = ValuesListIterable(rows, chunked_fetch=True, chunk_size=ROWS_AT_ONCE)
    count, checksum = 0, hashlib.sha256()
    with archive.open(_entry(table.file), "w", force_zip64=True) as out:
        for row in streamed:
            values = iter(row)
            spelt = {column.name: column.dump(tuple(islice(values, len(column.paths)))) for column in columns}
            line = json.dumps(spelt, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
            # Some readers end a line at these three as well.
            line = line.replace(b"\xc2\x85", b"\\u0085")
            line = line.replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029")
            out.write(line)
            checksum.update(line)
            count += 1
    return Contents(rows=count, sha256=checksum.hexdigest())


def _write_original(archive: ZipFile, sha256: str, stored_as: str) -> bool:
    try:
        original = default_storage.open(stored_as)
    except FileNotFoundError:
        return False
    with original, archive.open(_entry(original_name(sha256)), "w", force_zip64=True) as out:
        shutil.copyfileobj(original, out)
    return True


def _entry(name: str) -> ZipInfo:
    entry = ZipInfo(name, time.gmtime()[:6])
    entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o600 << 16
    return entry
