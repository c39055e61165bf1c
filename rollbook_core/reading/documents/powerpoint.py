"""PowerPoint: each slide's title, shapes, tables, charts, speaker notes and comments."""

from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZipFile

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.document import read_pictures
from rollbook_core.reading.documents.drawings import drawing_paragraphs, graphic_blocks
from rollbook_core.reading.documents.grid import Cell, span, table_blocks
from rollbook_core.reading.documents.office import Element, Part, attribute_of, local_name, setting
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source

_ON = {"1", "true"}


def read(source: Source, report: Report) -> list[Block]:
    blocks: list[Block] = []
    unread, missing, lacking = [], [], None
    with ZipFile(source.path) as archive:
        main = office.main_part(archive)
        report.title = office.stored_title(archive)
        entries = main.xml().findall("{*}sldIdLst/{*}sldId")
        source.check_pages(len(entries))
        for number, entry in enumerate(entries, 1):
            slide = main.follow(attribute_of(entry, "id"))
            if slide is None:
                missing.append(number)
            elif found := [block for block in _slide_blocks(slide) if block.text.strip()]:
                blocks += [replace(block, page=number, locator=f"Slide {number}") for block in found]
            elif office.has_pictures(slide):
                try:
                    seen = read_pictures(source, report, office.pictures(slide))
                    blocks += [replace(block, page=number, locator=f"Slide {number}") for block in seen]
                except Unreadable as refusal:
                    unread.append(number)
                    lacking = refusal
            report.progress(number / len(entries))
    if lacking and not blocks:
        raise lacking
    report.warn_of_pages(unread, "No text was read in the pictures that fill {}.", unit="slide")
    report.warn_of_pages(missing, "The file is damaged: it lacks {}. Save it again in PowerPoint.", unit="slide")
    return blocks


def _slide_blocks(slide: Part) -> Iterator[Block]:
    # Shapes are stored from back to front, so the title may be anywhere among them.
    yield from sorted(_shapes(slide.xml(), slide), key=lambda block: block.kind != "heading")
    for notes in slide.linked("notesSlide"):
        yield from _shapes(notes.xml(), notes)
    for comments in slide.linked("comments"):
        root = comments.xml()
        yield from map(Block, drawing_paragraphs(root))
        yield from (Block(comment.text or "") for comment in root.iter("{*}text"))


def _shapes(container: Element, part: Part) -> Iterator[Block]:
    for child in container:
        name = local_name(child)
        if name == "sp":
            role = setting(child, "nvSpPr/nvPr/ph", "type")
            if role != "sldNum":
                text = "\n".join(drawing_paragraphs(child))
                yield Block(text, "heading" if role in ("title", "ctrTitle") else "paragraph")
        elif name == "tbl":
            yield from _table(child)
        elif name in ("chart", "relIds"):
            yield from graphic_blocks(child, part)
        else:
            yield from _shapes(child, part)


def _table(table: Element) -> list[Block]:
    has_header = setting(table, "tblPr", "firstRow") in _ON
    return table_blocks(
        [
            [
                Cell(
                    [Block(text) for text in drawing_paragraphs(cell)],
                    width=span(cell.get("gridSpan")),
                    continues_above=cell.get("vMerge") in _ON,
                    stands_out=has_header and index == 0,
                )
                for cell in row.iterfind("{*}tc")
                if cell.get("hMerge") not in _ON
            ]
            for index, row in enumerate(table.iterfind("{*}tr"))
        ]
    )
