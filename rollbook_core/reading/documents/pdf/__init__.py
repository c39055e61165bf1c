"""PDF: each page's text, form values and notes."""

from contextlib import closing

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.pdf.layout import Layout
from rollbook_core.reading.documents.pdf.pages import Fault, Page, PdfFile
from rollbook_core.reading.refusals import Unreadable, damaged
from rollbook_core.reading.source import Source

_WARNINGS: dict[Fault, str] = {
    "scanned": "There is a scan or picture in place of text on {}. Run OCR on the file to make that searchable.",
    "garbled": "The text on {} may be garbled or out of order. Check its chunks, and if so run OCR on the file.",
    "damaged": "The file is damaged on {}, so that text is missing. Save the PDF again, and upload that copy.",
}


def read(source: Source, report: Report) -> list[Block]:
    pages: list[Page] = []
    with closing(PdfFile(source.path)) as file:
        source.check_pages(file.page_count)
        report.title = file.title()
        for index in range(file.page_count):
            pages.append(file.page(index))
            report.progress(len(pages) / file.page_count)
    if pages and not any(page.text.strip() or page.annotations for page in pages):
        if any(page.fault == "damaged" for page in pages):
            raise damaged()
        raise Unreadable(
            "no_text", "The PDF has no text that can be read: it may be a scan. Run OCR on it, and upload the result."
        )
    for fault, warning in _WARNINGS.items():
        report.warn_of_pages([page.number for page in pages if page.fault == fault], warning)
    layout = Layout(pages)
    return [block for page in pages for block in layout.blocks(page)]
