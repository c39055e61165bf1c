"""A mail: its headers, its body, and each attachment that can be read."""

from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from mimetypes import guess_extension

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.document import read_embedded
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source

_HEADERS = ("From", "To", "Cc", "Date")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(source: Source, report: Report) -> Iterator[Block]:
    data = source.path.read_bytes()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = source.text().encode()
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), EmailMessage, policy=policy.default)
    if message.get_content_type() in _ENCRYPTED:
        raise Unreadable("password_protected", "The mail is encrypted. Save a decrypted copy, and upload that.")
    report.title = str(message.get("Subject", ""))
    yield Block(report.title, "heading")
    yield Block("\n".join(f"{name}: {value}" for name in _HEADERS for value in message.get_all(name, ())))
    for part in _parts(message):
        yield from _content(part, source, report)
    if message.defects and message.get_content_maintype() == "multipart":
        report.warnings.append("The mail is cut short or malformed, so a part of it may be missing.")


def _parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """Of several forms of one text, HTML is taken: plain text does not show what is struck out."""
    kind = part.get_content_type()
    if not (kind.startswith("multipart/") and part.is_multipart()):
        if kind not in _SIGNATURES:
            yield part
        return
    children = list(part.iter_parts())
    if kind == "multipart/alternative":
        forms = [child for child in children if child.is_multipart() or child.get_content_type() == "text/html"]
        children = forms[-1:] or children[:1]
    elif kind == "multipart/related":
        # The rest is what the text is drawn with: logos and styles.
        children = children[:1] + [child for child in children[1:] if child.is_attachment()]
    for child in children:
        yield from _parts(child)


def _content(part: MIMEPart, source: Source, report: Report) -> Iterator[Block]:
    kind = part.get_content_type()
    is_body = kind in ("text/plain", "text/html") and not part.is_attachment() and not part.get_filename()
    name = part.get_filename() or f"attachment{guess_extension(kind) or ''}"
    data = b"".join(map(bytes, part.iter_parts())) if part.is_multipart() else part.get_payload(decode=True)
    assert isinstance(data, bytes)
    if is_body and part.get_param("format") == "flowed":
        data = data.replace(b"\r\n", b"\n").replace(b" \n", b"" if part.get_param("delsp") == "yes" else b" ")
    inner = Report(lambda share: None)
    reader = ("html" if kind == "text/html" else "text") if is_body else None
    try:
        blocks = read_embedded(source, inner, data, name, charset=part.get_content_charset(), reader=reader)
    except Unreadable as refusal:
        if not (is_body and refusal.code == "empty"):
            report.warnings.append(
                f"{'The text' if is_body else f'The attachment {name}'} was not read. {refusal.detail}"
            )
        return
    report.warnings += [warning if is_body else f"{name}: {warning}" for warning in inner.warnings]
    for block in blocks:
        place = (name, block.page and not block.locator.startswith("Slide") and f"page {block.page}", block.locator)
        yield block if is_body else replace(block, page=None, locator=", ".join(part for part in place if part))
