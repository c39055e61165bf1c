"""Read a file of any format into clean, located blocks."""

import re
import unicodedata
from collections.abc import Iterator
from importlib import import_module

from rollbook_core.reading.documents.base import Block, Reader, Report
from rollbook_core.reading.documents.detection import detect_format
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source, clean

LABEL_CHARACTERS = 200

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


def read_document(source: Source, report: Report) -> Iterator[Block]:
    # Importing on demand spares each file the start-up time of the other formats' libraries.
    read: Reader = import_module(f"rollbook_core.reading.documents.{detect_format(source, report)}").read
    heading = ""
    found = False
    for block in read(source, report):
        if text := _clean(block.text):
            found = True
            if block.kind == "heading":
                heading = _label(text)
            yield Block(text, block.kind, block.page, _label(_clean(block.locator)) or heading)
    if not found:
        raise Unreadable("empty", "The file holds no text. Check that it is the right file, and upload it again.")
    report.warnings += source.doubts
    title = _label(_clean(report.title))
    report.title = "" if _NO_TITLE.fullmatch(title) else title


def _clean(text: str) -> str:
    text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", clean(text)))
    text = _GLYPH_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]).translate(_RADICALS), text)
    return "\n".join(line.rstrip() for line in text.split("\n")).strip()


def _label(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LABEL_CHARACTERS else f"{line[: LABEL_CHARACTERS - 1]}…"
