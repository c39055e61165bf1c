"""Finds a file's encoding, refuses binary data, and cleans what is decoded."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from rollbook_core.base.errors import Problem
from rollbook_core.base.text import without_excess_marks
from rollbook_core.reading.decoding.code_pages import guess_code_page, is_common_cjk

_BLOCK_BYTES = 256 * 1024
_SAMPLE_BYTES = 32 * 1024
_SHORT_LINE_BYTES = 200
_STRAY_BYTES = "rollbook.stray_bytes"

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Files that carry these labels are nearly always in the larger Windows set, and browsers read them so.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
# Python also has codecs that are no character sets, such as `unicode-escape`. A file may not choose those.
_CHARACTER_SET = re.compile(r"cp(4[3-9]\d|[7-9]\d\d|125\d)$|iso8859|iso2022|gb18030|big5|euc_|koi8|mac-|shift_jis")
_BINARY_SIGNATURES = (
    b"%PDF-",
    b"PK\x03\x04",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"\x1f\x8b",
    b"\xd0\xcf\x11\xe0",
    b"\x7fELF",
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# No multi-byte code page uses a byte below 0x30 inside a character, so cutting at one splits none.
_NON_ASCII_WORD = re.compile(rb"(?<![\x30-\xff])[\x30-\x7f]*+[\x80-\xff][\x30-\xff]*+")


class UnreadableFile(Problem):
    """Its code is `password_protected`, `damaged`, `unsupported_format`, `empty` or `too_large`."""

    code = "damaged"


def decode(data: bytes, *, declared: str | None = None) -> str:
    """Return clean text. `declared` is the charset that a header or tag names; the bytes can overrule it."""
    encoding = detect_encoding(io.BytesIO(data), declared=declared)
    return clean(_trim_marks(data.decode(encoding, _error_handler(encoding))))


def read_lines(path: Path, *, encoding: str | None = None, keep_line_endings: bool = False) -> Iterator[str]:
    """Stream a file's clean lines. To read a file many times, pass the answer of `detect_encoding`."""
    with open_text(path, encoding=encoding) as file:
        for line in file:
            yield clean(_trim_marks(line), keep_line_endings=keep_line_endings)


def open_text(path: Path, *, encoding: str | None = None) -> io.TextIOWrapper:
    """Open a file as decoded but uncleaned text, for a parser that reads blocks and cleans the values it finds."""
    if encoding is None:
        with path.open("rb") as file:
            encoding = detect_encoding(file)
    return path.open(encoding=encoding, errors=_error_handler(encoding), newline="")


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


def detect_encoding(file: BinaryIO, *, declared: str | None = None) -> str:
    """Name the codec of a seekable file, which is read to its end unless its first bytes settle the matter."""
    head = file.read(_SAMPLE_BYTES)
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)
    wide = marked if marked not in (None, "utf-8") else _unmarked_utf16(head)
    if head.startswith(_BINARY_SIGNATURES) or _is_binary(head.decode(wide or "latin-1", "replace")):
        raise UnreadableFile(
            "The file holds binary data, not text. Save it as text in UTF-8, or in another supported format.",
            code="unsupported_format",
        )
    if encoding := marked or wide:
        return encoding
    file.seek(0)
    sample = _non_ascii_passages(file)
    label = _codec_of(declared)
    if not sample:
        return label if label and label.startswith("iso2022") else "utf-8"
    if _is_mostly_utf8(sample):
        return "utf-8"
    if label and "\ufffd" not in sample.decode(label, "replace"):
        return label
    return guess_code_page(sample)


def _trim_marks(text: str) -> str:
    """Drop byte order marks, which joined files have on any line, and the end-of-file mark of DOS."""
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _is_binary(head: str) -> bool:
    text = head.rstrip("\0")
    if head and not text:
        return True
    controls = len(_CONTROL.findall(text))
    # A database dump may hold the odd NUL, while one byte in ten of compressed data is a control character.
    return controls > 2 and controls > 0.04 * len(text)


def _unmarked_utf16(head: bytes) -> str | None:
    pairs = len(head) // 2
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        # Alphabets lie below U+2100, so every other byte of alphabetic text is small.
        if pairs > 1 and high.count(0) > 2 * low.count(0) and sum(byte <= 0x20 for byte in high) > 0.8 * pairs:
            return encoding
    if b"\0" in head or (pairs >= 6 and not head.isascii() and not _is_mostly_utf8(head)):
        for encoding in ("utf-16-le", "utf-16-be"):
            text = head.decode(encoding, "replace")
            # Pairs of bytes from a Chinese code page read as Hangul, so Hangul counts only beside a space or digit.
            hangul = b"\0" in head
            usual = sum(c.isascii() or (is_common_cjk(c) and (hangul or not "가" <= c <= "힣")) for c in text)
            if pairs > 1 and usual > 0.92 * len(text):
                return encoding
    return None


def _non_ascii_passages(file: BinaryIO) -> bytes:
    """Collect what tells encodings apart, wherever it stands: lines that are not ASCII, or such words of long ones."""
    passages: dict[bytes, None] = {}
    size = 0
    while size < _SAMPLE_BYTES and (block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)):
        if block.isascii():
            continue
        for line in (line for line in block.splitlines() if not line.isascii()):
            for passage in [line] if len(line) < _SHORT_LINE_BYTES else _NON_ASCII_WORD.findall(line):
                if passage not in passages and size < _SAMPLE_BYTES:
                    passages[passage[:_SAMPLE_BYTES]] = None
                    size += len(passage)
    return b"\n".join(passages)


def _is_mostly_utf8(sample: bytes) -> bool:
    """Other encodings rarely form UTF-8 by chance, so a minority of bad bytes is damage or pasted text."""
    text = sample.decode("utf-8", "surrogateescape")
    bad = len(_SURROGATE.findall(text))
    return len(_NON_ASCII.findall(text)) - bad >= 2 * bad


def _codec_of(label: str | None) -> str | None:
    try:
        name = codecs.lookup(re.sub(r"^windows-(?=874|9\d\d)", "cp", (label or "").strip("\"' ").lower())).name
    except (LookupError, ValueError):
        return None
    name = _SUPERSETS.get(name, name)
    return name if _CHARACTER_SET.match(name) else None


def _error_handler(encoding: str) -> str:
    return _STRAY_BYTES if encoding == "utf-8" else "replace"


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """A lone bad byte amid UTF-8 is most often a Western letter that another program appended."""
    assert isinstance(error, UnicodeDecodeError)
    rest = error.object[error.start : error.start + 3]
    if re.fullmatch(rb"\xed[\xa0-\xbf][\x80-\xbf]", rest):  # An encoded surrogate.
        return "\ufffd", error.start + 3
    stray = error.object[error.start : error.end]
    return stray.decode("cp1252", "replace") if len(stray) == 1 else "\ufffd", error.end


codecs.register_error(_STRAY_BYTES, _read_stray_bytes)
