"""Form values, text boxes and comments, which lie on top of a page and are no part of its text."""

from pypdf import PageObject
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, PdfObject, StreamObject, create_string_object

from knowledge_app.readers.grid import row_text

PASSWORD_FLAG = 1 << 13


def annotation_texts(page: PageObject) -> list[str]:
    texts = []
    for reference in page.annotations or ():
        annotation = reference.get_object()
        if not isinstance(annotation, DictionaryObject):
            continue
        if annotation.get("/Subtype") == "/Widget":
            texts.append(_field_text(annotation))
        elif annotation.get("/Subtype") not in ("/Link", "/Popup"):
            texts.append(_text(annotation.get("/Contents")))
    # Every button of a radio group carries the group's value.
    return [text for text in dict.fromkeys(texts) if text.strip()]


def _field_text(widget: DictionaryObject) -> str:
    if widget.get_inherited("/Ff", 0) & PASSWORD_FLAG:
        return ""
    value = _text(widget.get_inherited("/V"))
    # A list may store a code, and show a label for it.
    for option in widget.get_inherited("/Opt", ()):
        pair = option.get_object()
        if isinstance(pair, ArrayObject) and _text(pair[0]) == value:
            value = _text(pair[-1])
    return row_text([(_text(widget.get_inherited("/TU")) or _text(widget.get_inherited("/T")), value)])


def _text(stored: PdfObject | None) -> str:
    value = None if stored is None else stored.get_object()
    if isinstance(value, NameObject):
        return "" if value == "/Off" else value.removeprefix("/")
    if isinstance(value, ArrayObject):
        return ", ".join(map(_text, value))
    if isinstance(value, StreamObject):
        return _text(create_string_object(value.get_data()))
    if isinstance(value, bytes):
        return value.decode(errors="ignore")
    return str(value) if isinstance(value, str | int | float) else ""
