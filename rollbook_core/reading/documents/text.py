"""Plain text: paragraphs are parted by blank lines."""

import re
from collections.abc import Iterator

from rollbook_core.reading.decoding import decode
from rollbook_core.reading.documents.base import Block, Report, Source

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def read(source: Source, report: Report) -> Iterator[Block]:
    return paragraphs(decoded(source))


def decoded(source: Source, *, declared: str | None = None) -> str:
    """A server's word on the encoding goes before the file's own."""
    return decode(source.path.read_bytes(), declared=source.charset or declared)


def paragraphs(text: str) -> Iterator[Block]:
    return map(Block, _BLANK_LINE.split(text))
