"""Read a file of any format into clean, located blocks."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from rollbook_core.reading.documents.base import Block, Reader, Report
from rollbook_core.reading.documents.detection import PICTURE, detect_format
from rollbook_core.reading.documents.marks import spelt_out
from rollbook_core.reading.refusals import OcrWanted, Unreadable, damaged, too_large
from rollbook_core.reading.source import Source, clean

LABEL_CHARACTERS = 200
MOST_DEPTH = 5
SHORTEST_DATA = 200

_ENCODED = re.compile(
    r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}+(?:\r?\n[A-Za-z0-9+/]{60,}+)*+(?:\r?\n[A-Za-z0-9+/]+=*$)?=*", re.M
)
_LINE_BREAK = re.compile(r"[\v\f\x85\u2028\u2029]")
# Terminal colours, control codes, soft hyphens and byte-order marks are invisible and split words.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x01-\x08\x0e-\x1f\x7f-\x9f\xad\ufeff\ufffe\uffff]")
# Radicals, ligatures, Arabic letter shapes and vertical punctuation: what fonts draw in place of what people type.
_GLYPH_FORMS = re.compile(r"[\u2f00-\u2fd5\ufb00-\ufdff\ufe10-\ufe19\ufe35-\ufe48\ufe70-\ufefc]+|[\u2e80-\u2ef3]+")
# NFKC leaves these radicals alone.
_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻫⻬⻭⻮⻯⻰⻲⻳",
    "母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄斉齐歯齿竜龙亀龟",
)
# What programs store when nobody has given a title.
_NO_TITLE = re.compile(
    r"untitled|\(anonymous\)|(word )?document\d*|(powerpoint )?presentation\d*|.*\.(docx?|pdf|html?)", re.I
)


def read_document(source: Source, report: Report, reader: str | None = None) -> Iterator[Block]:
    # Importing on demand spares each file the start-up time of the other formats' libraries.
    read: Reader = import_module(f"rollbook_core.reading.documents.{reader or detect_format(source, report)}").read
    heading = ""
    found = has_data = False
    for block in read(source, report):
        prose = _ENCODED.sub(_without_data, block.text)
        has_data |= prose != block.text
        if text := _clean(prose):
            found = True
            if block.kind == "heading":
                heading = _label(text)
            yield replace(block, text=text, locator=_label(_clean(block.locator)) or heading)
    if not found and has_data:
        raise Unreadable(
            "unsupported_format", "The file holds base64 data, not prose. Decode it, and upload the result."
        )
    if not found:
        raise Unreadable("empty", "The file holds no text. Check that it is the right file, and upload it again.")
    if has_data:
        report.warnings.append("The file holds base64 data, which was left out.")
    report.warnings += source.doubts
    title = _label(_clean(report.title))
    report.title = "" if _NO_TITLE.fullmatch(title) else title


def read_embedded(
    outer: Source, report: Report, data: bytes, name: str, *, charset: str | None = None, reader: str | None = None
) -> list[Block]:
    """Read a file that lies inside another, such as an attachment."""
    if outer.depth >= MOST_DEPTH:
        raise too_large(f"It lies more than {MOST_DEPTH} files deep")
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        encoding = outer.encoding if reader else None
        inner = Source(Path(file.name), name, outer.limits, False, charset, encoding, outer.ocr, outer.depth + 1)
        try:
            return list(read_document(inner, report, reader))
        except (Unreadable, OcrWanted, MemoryError, ImportError, ChildProcessError):
            raise
        except Exception as error:  # A damaged file makes its reader raise almost anything.
            raise damaged() from error


def read_pictures(source: Source, report: Report, pictures: Iterable[bytes]) -> list[Block]:
    """Read the pictures of a document or a slide that has no text of its own."""
    blocks = []
    for data in filter(PICTURE.match, pictures):
        with suppress(Unreadable):
            found = read_embedded(source, inner := Report(lambda share: None), data, "picture")
            blocks += [replace(block, page=None) for block in found]
            doubts = (warning.replace("page 1", "a picture") for warning in inner.warnings)
            report.warnings += [doubt for doubt in doubts if doubt not in report.warnings]
    if not blocks:
        advice = (source.ocr and source.ocr.lacking) or "OCR found none in them."
        raise Unreadable("no_text", f"The file holds pictures in place of text. {advice}")
    return blocks


def _without_data(run: re.Match[str]) -> str:
    """Base64 mixes small letters, capitals and digits as no long word, list of codes or path does."""
    text, sample = run[0], run[0][:1_000]
    shares = (sum(map(kind, sample)) / len(sample) for kind in (str.islower, str.isupper))
    return "" if len(text) >= SHORTEST_DATA and min(shares) > 0.1 and any(map(str.isdigit, sample)) else text


def _clean(text: str) -> str:
    text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", clean(spelt_out(text))))
    text = _GLYPH_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]).translate(_RADICALS), text)
    return "\n".join(line.rstrip() for line in text.split("\n")).strip()


def _label(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LABEL_CHARACTERS else f"{line[: LABEL_CHARACTERS - 1]}…"
