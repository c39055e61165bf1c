"""A file to be read, and its bytes as text."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TextIO

import chardet
import webencodings

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import Limits
from rollbook_core.base.text import without_excess_marks
from rollbook_core.reading.refusals import too_large

ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "windows-1252": "Western European",
    "windows-1258": "Vietnamese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "euc-jp": "Japanese",
    "iso-2022-jp": "Japanese",
    "cp949": "Korean",
    "cp874": "Thai",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "mac-roman": "Western European, Mac",
    "cp850": "Western European, DOS",
}
"""What forms offer, and what the detector chooses among. A caller may name any other that Python knows."""

_CANDIDATES = [*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", "big5", "iso-8859-1", "iso-8859-2"]
_SURE = 0.9
_SURROGATE = re.compile("[\ud800-\udfff]")
# Terminals' escapes and the end-of-file mark of DOS are left out: they occur in text.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True)
class Ocr:
    """Where Tesseract is, or else why it cannot be had and what to do about it."""

    program: str = ""
    lacking: str = ""


@dataclass(frozen=True)
class Source:
    """A file, and the terms on which to read it.

    `encoding` is its owner's word, and binds. `charset` is a server's or a mail's, which is often wrong about Unicode.
    """

    path: Path
    name: str
    limits: Limits
    main_text_only: bool = False
    charset: str | None = None
    encoding: str | None = None
    ocr: Ocr | None = None
    """None until a reader has asked for it."""
    depth: int = 0
    """How many files it lies inside."""
    doubts: list[str] = field(default_factory=list)
    """What its owner should know of how it was decoded."""

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def check_pages(self, count: int) -> None:
        if count > self.limits.upload_pages:
            raise too_large(f"The file has {count:,} pages, and the limit is {self.limits.upload_pages:,}")

    def open(self, *, newline: str | None = None) -> TextIO:
        return self.path.open(encoding=self._codec, errors="replace", newline=newline)

    def text(self) -> str:
        with self.open() as file:
            return clean(file.read().lstrip("\ufeff").removesuffix("\x1a"))

    def start(self, characters: int) -> str | None:
        """The text's beginning, or None if the file is binary data."""
        with self.open() as file:
            start = file.read(characters)
        text = start.rstrip("\0")
        # A database dump may hold the odd NUL, while one byte in ten of compressed data is a control character.
        has_controls = len(_NOT_TEXT.findall(text)) > max(2, 0.04 * len(text))
        is_binary = has_controls or ("\0" in start and (not text or "\ufffd" in text))
        return None if is_binary else text.lstrip("\ufeff \t\n")

    @cached_property
    def _codec(self) -> str:
        data = self.path.read_bytes()
        codec = self.encoding or self._detected(data)
        if lost := data.decode(codec, "replace").count("\ufffd"):
            self.doubts.append(
                f"Read as {codec}, {lost:,} of the file's characters are lost and show as \ufffd. If it has another "
                "encoding, name that as `encoding`."
            )
        return codec

    def _detected(self, data: bytes) -> str:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_CANDIDATES, prefer_superset=True)
        codec = (found["encoding"] or "utf-8").lower()
        is_unmarked = codec in ("utf-16-le", "utf-16-be")
        if codec.startswith("utf") and not is_unmarked:
            return codec
        if (stated := webencodings.lookup(self.charset or "")) and not stated.name.startswith("utf"):
            return str(stated.codec_info.name)
        if is_unmarked or found["confidence"] < _SURE:
            self.doubts.append(
                f"The file does not say its encoding, and {codec} was assumed. If letters look wrong, name the right "
                "one as `encoding`, or save the file as UTF-8."
            )
        return codec


def clean_encoding(name: str | None) -> str | None:
    """Refuse a name that is no character set."""
    if not (name := (name or "").strip().lower()):
        return None
    try:
        if b"\\u0041  ".decode(name, "replace") != "A  ":
            return name
    except (LookupError, ValueError):
        pass
    raise Invalid.field("encoding", "This is no known encoding. Name one such as utf-8, windows-1258 or gb18030.")


def clean(text: str, *, keep_line_endings: bool = False) -> str:
    """Return text that PostgreSQL stores and that compares equal however it was saved."""
    text = text.replace("\0", "")
    if not keep_line_endings:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", without_excess_marks(text))
