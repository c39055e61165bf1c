"""From a version's original to its chunks. None of this runs inside a transaction."""

import mimetypes
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from django.conf import settings
from django.core.files import File

from knowledge_app.chunking import chunk
from knowledge_app.models import Chunk, DocumentVersion
from knowledge_app.parsing import Parsed, parse
from knowledge_app.services.originals import Original, on_disk, stored
from rollbook_core.base.limits import limits
from rollbook_core.base.outbound import Download, fetch
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.search.vectors import text_digest
from rollbook_core.tenants.actors import Actor


@contextmanager
def fetched(actor: Actor, url: str) -> Iterator[Original]:
    """Download and store what a URL holds, for the block to claim."""
    with tempfile.TemporaryFile() as file:
        download = fetch(
            url,
            into=file,
            allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS,
            max_bytes=limits().upload_bytes,
            max_seconds=settings.FETCH_SECONDS,
        )
        name = _file_name(download)
        with stored(actor, File(file, name), name, download.charset or "") as original:
            yield original


def read_original(version: DocumentVersion, on_progress: Callable[[float], None]) -> Parsed:
    with on_disk(version) as path:
        return parse(
            path,
            version.file_name,
            limits=limits(),
            seconds=settings.PARSE_SECONDS,
            memory_bytes=settings.PARSE_MEMORY_BYTES,
            main_text_only=bool(version.source),
            charset=version.charset or None,
            on_progress=on_progress,
        )


def cut_chunks(actor: Actor, version: DocumentVersion, parsed: Parsed) -> Iterator[Chunk]:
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
    subject = _subject(document.title)
    for position, piece in enumerate(pieces):
        labels = dict.fromkeys([subject, piece.locator if piece.locator in headings else ""])
        row = Chunk(
            tenant_id=version.tenant_id,
            version=version,
            position=position,
            content=piece.content,
            page=piece.page,
            locator=piece.locator,
            context="\n".join(label for label in labels if label not in piece.content),
        )
        row.digest = text_digest(row.indexed_text)
        yield row


def _subject(title: str) -> str:
    """A title as words: `refund_policy.pdf` is about a refund policy, not about PDF."""
    stem, dot, suffix = title.rpartition(".")
    return (stem if dot and suffix.isascii() and suffix.isalpha() and len(suffix) <= 5 else title).replace("_", " ")


def _file_name(download: Download) -> str:
    """The name tells kinds of text apart, and `/export.php` says less about that than its content type does."""
    name = download.file_name or "page"
    vague = download.content_type in ("text/plain", "application/octet-stream")
    if vague or mimetypes.guess_type(PurePosixPath(name))[0] == download.content_type:
        return name
    return name + (mimetypes.guess_extension(download.content_type) or "")
