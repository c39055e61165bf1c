"""The job that makes a version searchable: fetch it, cut it, index it while hidden, then serve it in one step.

Each step commits with the note of how far it got, so another worker can carry on after any of them.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.files import File
from django.utils import timezone

from knowledge_app.chunking import chunk
from knowledge_app.models import Chunk, Document, DocumentVersion
from knowledge_app.services.locking import wait_for_turn
from knowledge_app.services.originals import Original, as_source, claim, download_into, file_name_of, stored
from knowledge_app.services.removal import retire_later
from knowledge_app.services.uploads import clean_title, title_after, title_of_url
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Unavailable
from rollbook_core.base.outbound import OutboundError
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.reading.parsing import Caps, Parsed, parse_document
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.vectors import embed_texts, stored_embeddings, text_digest
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE
from rollbook_core.tenants.jobs.runner import Postpone, Run


@contextmanager
def fetched(actor: Actor, url: str) -> Iterator[Original]:
    """Download and store what a URL holds, for the block to claim."""
    with tempfile.TemporaryFile() as file:
        download = download_into(file, url)
        name = file_name_of(download)
        with stored(actor, File(file, name), name, download.charset or "") as original:
            yield original


def cut_chunks(actor: Actor, version: DocumentVersion, parsed: Parsed, title: str) -> Iterator[Chunk]:
    """Unsaved chunks in reading order."""
    document = version.document
    try:
        embedder = embedder_for(actor, document.collection.embedder)
        pieces = chunk(
            parsed.blocks, window=min(embedder.window, settings.CHUNK_TOKENS), count_tokens=embedder.count_tokens
        )
    except EmbedderUnavailable:
        # Keywords can serve the document meanwhile. Few tokenizers make more than a token of three bytes.
        pieces = chunk(parsed.blocks, window=settings.CHUNK_TOKENS, count_tokens=lambda text: len(text.encode()) // 3)
    # Other locators hold numbers, which one new row or slide would change in every chunk after it.
    headings = {block.locator for block in parsed.blocks if block.kind == "heading" and block.locator in block.text}
    subject = _subject(title)
    for position, piece in enumerate(pieces):
        labels = dict.fromkeys([subject, piece.locator if piece.locator in headings else ""])
        row = Chunk(
            tenant_id=version.tenant_id,
            version=version,
            position=position,
            content=piece.content,
            page=piece.page,
            locator=piece.locator,
            ocr=piece.ocr,
            context="\n".join(label for label in labels if label not in piece.content),
        )
        row.digest = text_digest(row.indexed_text)
        yield row


def _subject(title: str) -> str:
    """A title as words: `refund_policy.pdf` is about a refund policy, not about PDF."""
    stem, dot, suffix = title.rpartition(".")
    return (stem if dot and suffix.isascii() and suffix.isalpha() and len(suffix) <= 5 else title).replace("_", " ")


WRITE_BATCH = 1_000
INDEX_BATCH = 256
# A document of more chunks is served by its keywords at once, and its vectors follow.
EMBEDDED_AT_ONCE = 32
TURN_SECONDS = 20
FETCH_TRIES = 2
# The share of the progress that reading the file stands for. Indexing takes the rest.
READING_SHARE = 0.7

Status = DocumentVersion.Status


class _Needless(Exception):
    """The document was deleted, or a newer version is served."""


def ingest(run: Run) -> dict[str, Any] | None:
    try:
        with _step(run) as version:
            if version.status == Status.READY:
                return _result(version)
            _update(version, status=Status.PROCESSING, hidden=True)
        if not version.stored_as:
            version = _fetch(run, version)
        if not version.chunk_count:
            version = _cut(run, version)
        _index(run, version)
        return _result(_serve(run))
    except _Needless:
        with run.transaction():
            _abandon(run, Status.SKIPPED)
        return None


def give_up(run: Run) -> None:
    """The version before stays served."""
    _abandon(run, Status.FAILED)


@contextmanager
def _step(run: Run) -> Iterator[DocumentVersion]:
    """A transaction in which the job's version, as it is now, is still worth working on."""
    with run.transaction():
        version = _locked_version(run)
        if version is None or (version.document.served and version.document.served.version > version.version):
            raise _Needless
        yield version


def _locked_version(run: Run) -> DocumentVersion | None:
    mine = DocumentVersion.objects.filter(job=run.job)
    for collection_id in mine.values_list("document__collection", flat=True):
        wait_for_turn(collection_id)
    return mine.select_related("document__collection", "document__served").first()


def _fetch(run: Run, version: DocumentVersion) -> DocumentVersion:
    try:
        with fetched(run.system, version.source) as original, _step(run) as version:
            claim(run.system, original)
            _update(version, **asdict(original))
    except OutboundError as error:
        if error.retryable and run.job.failures + 1 < FETCH_TRIES:
            raise Unavailable(error.detail, code=error.code) from error
        raise
    return version


def _cut(run: Run, version: DocumentVersion) -> DocumentVersion:
    def report(share: float) -> None:
        with _step(run):
            run.report(share * READING_SHARE)

    def report_ocr(page: int, pages: int) -> None:
        with _step(run):
            run.report(run.job.progress, {"ocr": {"page": page, "pages": pages}})

    with as_source(version) as source:
        parsed = parse_document(source, Caps.configured(), report, report_ocr)
    with _step(run) as version:
        # An earlier run may have stopped halfway through writing them. None is in the index yet.
        version.chunks.all().delete()
        if parsed.title and version.source:
            _adopt_title(version.document, version.source, clean_title(parsed.title))
        title = title_after(version)
    chunks, count = cut_chunks(run.system, version, parsed, title), 0
    while batch := list(islice(chunks, WRITE_BATCH)):
        with _step(run):
            count += len(Chunk.objects.bulk_create(batch))
    with _step(run) as version:
        _update(version, chunk_count=count, warnings=parsed.warnings)
        run.report(READING_SHARE, {})
    return version


def _adopt_title(document: Document, url: str, title: str) -> None:
    if document.title == title_of_url(url) and not document.collection.documents.filter(title=title).exists():
        _update(document, title=title)


def _index(run: Run, version: DocumentVersion) -> None:
    turn_ends = time.monotonic() + TURN_SECONDS
    for start in range(run.job.checkpoint.get("indexed", 0), version.chunk_count, INDEX_BATCH):
        end = min(start + INDEX_BATCH, version.chunk_count)
        with _step(run) as version:
            chunks = list(version.chunks.filter(position__gte=start, position__lt=end))
            equal = Chunk.objects.filter(version=version.document.served, digest__in=[each.digest for each in chunks])
            embedder, ids = version.document.collection.embedder, equal.distinct("digest").values_list("id", flat=True)
            embeddings = stored_embeddings(run.system, Chunk.KIND, list(ids), embedder=embedder)
        if version.chunk_count <= EMBEDDED_AT_ONCE:
            texts = [each.indexed_text for each in chunks]
            embeddings = embed_texts(run.system, texts, embedder=embedder, known=embeddings)
        with _step(run) as version:
            collection = version.document.collection
            records = [Record(each.id, each.indexed_text, collection.public_id) for each in chunks]
            update_index(run.system, Chunk.KIND, put=records, embeddings=embeddings, embedder=collection.embedder)
            run.report(READING_SHARE + (1 - READING_SHARE) * end / version.chunk_count, {"indexed": end})
        if end < version.chunk_count and time.monotonic() > turn_ends and _others_wait():
            raise Postpone


def _others_wait() -> bool:
    """A long document makes way for other bulk jobs, so that a short one is not held up for minutes."""
    return Ticket.objects.filter(queue=BULK_QUEUE, due_at__lte=timezone.now()).exists()


def _serve(run: Run) -> DocumentVersion:
    with _step(run) as version:
        document = version.document
        if replaced := document.served:
            _update(replaced, hidden=True)
            retire_later(run.system, replaced)
        _update(version, status=Status.READY, hidden=False)
        _update(document, served=version, title=title_after(version))
        record(run.system, Change("document.ready", document.public_id, version.version))
    return version


def _abandon(run: Run, status: Status) -> None:
    version = _locked_version(run)
    if version is None or not version.unfinished:
        return
    _update(version, status=status, chunk_count=0, error=run.job.error if status == Status.FAILED else None)
    retire_later(run.system, version)
    record(run.system, Change(f"document.{status}", version.document.public_id, version.version))


def _update(row: Document | DocumentVersion, **values: Any) -> None:
    for name, value in values.items():
        setattr(row, name, value)
    row.save(update_fields=list(values))


def _result(version: DocumentVersion) -> dict[str, Any]:
    return {"document": version.document.public_id, "version": version.version, "chunks": version.chunk_count}
