"""PDF: each page's text, tables, form values and notes. Scanned pages are read by OCR."""

from contextlib import closing
from functools import partial

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.pdf.assembly import page_blocks
from rollbook_core.reading.documents.pdf.pages import PdfFile
from rollbook_core.reading.source import Source


def read(source: Source, report: Report) -> list[Block]:
    pages = []
    with closing(PdfFile(source)) as file:
        source.check_pages(file.page_count)
        report.title = file.title()
        for index in range(file.page_count):
            pages.append(file.page(index, partial(report.ocr_progress, index + 1, file.page_count)))
            report.progress(len(pages) / file.page_count)
    return page_blocks(pages, source, report)
