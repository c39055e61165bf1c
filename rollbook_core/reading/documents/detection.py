"""Name the reader for a file. Content decides; the file's name only settles what kind of text it is."""

import csv
import json
import re
from zipfile import ZipFile

import olefile

from rollbook_core.reading.documents.base import Report
from rollbook_core.reading.refusals import Unreadable, damaged, megabytes, password_protected, too_large
from rollbook_core.reading.source import Source

HEAD_BYTES = 64 * 1024

_USE_SUPPORTED = "Save it as PDF, an Office or OpenDocument file, CSV, JSON, HTML or plain text, and upload that."
PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}", re.S)
_ARCHIVE = re.compile(rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|.{257}ustar[\0 ][0 ]", re.S)
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-")
_HTML = re.compile(r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(!doctype\s+html|html|head|body|meta|title)[\s>]", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"<(div|p|h[1-6]|table|[ou]l|section|article|main|style|script)[\s>].*</", re.I | re.S)
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\rtf")
_MAILBOX = re.compile(rb"^From \S+ +\w{3} \w{3} [^\n]*\n[\w-]+:", re.MULTILINE)
_NOT_DOCUMENTS = {
    "a HEIC or AVIF picture": rb"....ftyp(hei|mif|avif)",
    "a sound or a video": rb"\0...ftyp|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|RIFF....(WAVE|AVI )|\x1aE\xdf\xa3",
    "a program": rb"\x7fELF|MZ[\x90P]\0",
    "a database": rb"SQLite format 3\0",
    "an Outlook mailbox": rb"!BDN",
}
_NOT_PROSE = {
    "PostScript": r"%!PS",
    "an SVG drawing": r"(<\?xml[^>]*>\s*)?(<!DOCTYPE[^>]*>\s*)?<svg\b",
    "a key, a certificate or an encrypted message in base64": r"-----BEGIN (?!PGP SIGNED)[A-Z ]+-----",
    "uuencoded data": r"begin [0-7]{3} .+\nM.{60}\n",
    "data in hexadecimal": r"(?=[\s\S]{0,300}[a-fA-F])(?:[0-9a-fA-F]{2}\s?){200,}+.?\s*\Z",
}
_MARKDOWN = re.compile(r"^(#{1,6} \S|\|( ?:?-{3,}:? ?\|)+ *$)", re.MULTILINE)

_OFFICE_FOLDERS = {"word": "word", "ppt": "powerpoint", "xl": "table"}
_BINARY_SUFFIXES = {".pdf", ".docx", ".pptx", ".xlsx", ".xls", ".odt", ".ods"}
_TEXT_SUFFIXES = {
    "html": {".html", ".htm", ".xhtml"},
    "markdown": {".md", ".markdown", ".mdx"},
    "table": {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"},
}
# Lines that begin with "# " are comments in these.
_CODE_SUFFIXES = {".py", ".rb", ".sh", ".r", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf"}


def detect_format(source: Source, report: Report) -> str:
    """The name of a module in this package whose `read` is a `Reader`."""
    with source.path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped_format(source)
    if head.startswith(olefile.MAGIC):
        return _compound_format(source)
    if PICTURE.match(head):
        return "pictures"
    if _RTF.match(head):
        return "rtf"
    for what, signature in _NOT_DOCUMENTS.items():
        if re.match(signature, head, re.S):
            raise _unsupported(f"The file is {what}, not a document. {_USE_SUPPORTED}")
    if _ARCHIVE.match(head):
        raise _archive()
    # Mail and web servers sometimes leave their headers in front of a PDF.
    if _PDF.match(head) or (b"%PDF-" in head[:1024] and b"endobj" in head):
        return "pdf"
    if _MAILBOX.match(head) and (source.suffix != ".eml" or len(_MAILBOX.findall(source.path.read_bytes())) > 1):
        raise _unsupported("The file is a mailbox. Save its mails as .eml files, and upload those.")
    if _is_mail(source, head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")):
        return "mail"
    found = _text_format(source, _text_start(source))
    if found != "table" and source.suffix in _BINARY_SUFFIXES:
        report.warnings.append(
            f"The file is named {source.suffix} but holds {'a web page' if found == 'html' else 'plain text'}, "
            "and was read as that. Check that it is the file you meant."
        )
    return found


def _zipped_format(source: Source) -> str:
    with ZipFile(source.path) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise password_protected()
    # `zipfile` never unpacks more of a member than its stated size, so a false size gains nothing.
    if sum(member.file_size for member in members) > source.limits.unpacked_bytes:
        raise too_large(f"Unpacked, the file is larger than {megabytes(source.limits.unpacked_bytes)}")
    names = {member.filename for member in members}
    for name in sorted(names):
        folder = name.partition("/")[0]
        if folder in _OFFICE_FOLDERS and name.endswith(".xml"):
            return _OFFICE_FOLDERS[folder]
    if "mimetype" in names:
        with ZipFile(source.path) as archive, archive.open("mimetype") as stated:
            if re.match(rb"application/vnd\.oasis\.opendocument\.(text|spreadsheet)", stated.read(100)):
                return "opendocument"
    if names & {"mimetype", "[Content_Types].xml", "Index/Document.iwa"}:
        raise _unsupported(f"This kind of document is not supported. {_USE_SUPPORTED}")
    raise _archive()


def _compound_format(source: Source) -> str:
    """The container of old Office files, and of new ones that are encrypted."""
    with olefile.OleFileIO(str(source.path)) as container:
        streams = {path[0].lower() for path in container.listdir()}
    if "encryptedpackage" in streams:
        raise password_protected()
    if streams & {"workbook", "book"}:
        return "table"
    if any(name.startswith("__substg") for name in streams):
        raise _unsupported("The file is an Outlook .msg. Save the mail as .eml or PDF, and upload that.")
    if "worddocument" in streams:
        raise _unsupported("The file is in Word's old .doc format. Save it as .docx or PDF, and upload that.")
    if "powerpoint document" in streams:
        raise _unsupported("The file is in PowerPoint's old .ppt format. Save it as .pptx or PDF, and upload that.")
    raise _unsupported(f"This kind of document is not supported. {_USE_SUPPORTED}") if streams else damaged()


def _text_start(source: Source) -> str:
    if (start := source.start(HEAD_BYTES)) is not None:
        return start
    if source.suffix in _BINARY_SUFFIXES:
        raise damaged()
    raise _unsupported(f"The file holds binary data, not text. {_USE_SUPPORTED}")


def _text_format(source: Source, start: str) -> str:
    for what, signature in _NOT_PROSE.items():
        if re.match(signature, start):
            raise _unsupported(f"The file is {what}, not prose. {_USE_SUPPORTED}")
    if _HTML.match(start):
        return "html"
    for found, suffixes in _TEXT_SUFFIXES.items():
        if source.suffix in suffixes:
            return found
    if _HTML_FRAGMENT.match(start):
        return "html"
    if source.suffix not in _CODE_SUFFIXES and _MARKDOWN.search(start):
        return "markdown"
    return "table" if _is_json(source, start) or _is_delimited(start) else "text"


def _is_mail(source: Source, start: str) -> bool:
    """A memo also begins with From and To, so without a mail's name it takes a header that only programs write."""
    header = re.split(r"\r?\n\r?\n", start.lstrip(), maxsplit=1)[0]
    names = {name.lower() for name in re.findall(r"^([\w-]+):", header, re.MULTILINE)}
    if not re.match(r"[\w-]+:|From ", header):
        return False
    if source.suffix in (".eml", ".mht", ".mhtml"):
        return bool(names & {"from", "to", "subject", "content-type"})
    return "mime-version" in names or ("from" in names and bool(names & {"received", "message-id", "content-type"}))


def _is_json(source: Source, start: str) -> bool:
    if not re.match(r'\[?\s*\{\s*"', start):
        return False
    if source.path.stat().st_size > HEAD_BYTES:
        return True
    for documents in ([start], filter(str.strip, start.split("\n"))):
        try:
            return all(json.loads(document) for document in documents)
        except ValueError:
            continue
    return False


def _is_delimited(start: str) -> bool:
    """Rows of equal width. In prose a space follows a comma, and a tab indents."""
    lines = start.strip("\n").split("\n")[:50]
    for separator in "\t;,":
        rows = list(csv.reader(lines, delimiter=separator))
        is_even = len(rows) > 2 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
        if is_even and all(name and name[0] != " " and len(name) < 50 for name in rows[0]):
            return True
    return False


def _unsupported(detail: str) -> Unreadable:
    return Unreadable("unsupported_format", detail)


def _archive() -> Unreadable:
    return _unsupported("The file is an archive. Unpack it, and upload the files inside.")
