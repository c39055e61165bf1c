"""Plain text: paragraphs are parted by blank lines."""

import re
from collections.abc import Iterator

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.source import Source

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def read(source: Source, report: Report) -> Iterator[Block]:
    return paragraphs(source.text())


def paragraphs(text: str) -> Iterator[Block]:
    return map(Block, _BLANK_LINE.split(text))
