"""HTML: all the visible text of a file, or only the main text of a fetched page."""

import re
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from rollbook_core.reading.documents.base import Block, Kind, Report
from rollbook_core.reading.documents.grid import Cell, span, table_blocks
from rollbook_core.reading.documents.html_marks import apply_marks
from rollbook_core.reading.refusals import Unreadable, too_large
from rollbook_core.reading.source import Source

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | set(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form header hr legend li main menu nav ol p section summary td text textarea th tr ul".split()
)
_UNSEEN = {"script", "style", "template", "title", "datalist", "iframe", "desc", "metadata", "annotation", "rp", "rt"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# Browsers show what follows the end of the body; libxml2 drops it.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_FORMATTING = re.compile(r"</?(?:a|b|i|u|em|strong|font|span)(?:\s[^<>]*)?>", re.IGNORECASE)
_AROUND_THE_TEXT = (
    "//nav | //body//*[@role='navigation' or @role='banner' or @role='contentinfo']"
    " | //*[self::header or self::footer or self::aside][not(ancestor::main or ancestor::article or .//h1)]"
)


def read(source: Source, report: Report) -> list[Block]:
    root = parse_html(source.text())
    if root is None:
        return []
    apply_marks(root)
    report.title = " ".join((root.findtext("head/title") or "").split())
    blocks = _main_text(root) if source.main_text_only else _visible_text(root)
    if not blocks and root.find(".//script") is not None:
        raise Unreadable(
            "no_text", "The page draws its text with JavaScript. Print it to PDF in a browser, and upload that."
        )
    if report.title and not any(block.text == report.title for block in blocks):
        blocks.insert(0, Block(report.title, "heading"))
    return blocks


def parse_html(markup: str) -> HtmlElement | None:
    markup = _EARLY_END.sub("", markup)
    # Formatting tags that are never closed nest until the parser gives up, so a second try goes without them.
    for attempt in (markup, _FORMATTING.sub("", markup)):
        parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
        root: HtmlElement | None = etree.fromstring(attempt.encode(), parser)
        if not any(error.level_name == "FATAL" for error in parser.error_log) or not attempt.strip():
            return root
    raise too_large("The page nests its elements too deeply to read")


def _main_text(root: HtmlElement) -> list[Block]:
    """What the page marks as its main part, or else what trafilatura takes for that."""
    for element in root.xpath(_AROUND_THE_TEXT) + [element for element in root.iter("*") if _is_hidden(element)]:
        element.drop_tree()
    for marked in (root.xpath("//main | //*[@role='main']"), root.xpath("//article")):
        if len(marked) == 1 and (blocks := _visible_text(deepcopy(marked[0]))):
            return blocks
    # Only fetched pages need trafilatura, which is slow to import.
    import trafilatura

    # Its own output loses the headings of short pages and breaks up sentences, so it only picks among our blocks.
    main = _letters(trafilatura.extract(deepcopy(root), include_comments=False, favor_recall=True) or "")
    blocks = _visible_text(root)
    picked = [_letters(block.text)[:200] in main for block in blocks]
    if not any(picked):
        return blocks
    first = picked.index(True)
    return [
        block
        for index, block in enumerate(blocks)
        if picked[index]
        or (block.kind == "heading" and any(picked[index : index + 3]))
        or (block.kind == "row" and index > first)
    ]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _is_hidden(element: HtmlElement) -> bool:
    # Some pages hide their whole body until a script has run.
    if element.tag in ("html", "body"):
        return False
    return element.get("hidden") not in (None, "until-found") or bool(_HIDING_STYLE.search(element.get("style", "")))


def _visible_text(element: HtmlElement) -> list[Block]:
    flow = _Flow()
    flow.add_content(element)
    flow.end_block()
    return flow.blocks


class _Flow:
    """Gathers inline text into blocks, as a browser lays it out."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._line: list[str] = []
        self._captions: list[Block] = []
        self._kind: Kind = "paragraph"

    def add_content(self, element: HtmlElement) -> None:
        self._add_text(element.text)
        for child in element:
            if child.tag not in _UNSEEN and not _is_hidden(child):
                self._add_element(child)
            self._add_text(child.tail)

    def end_block(self) -> None:
        text = "\n".join(" ".join(line.split()) for line in "".join(self._line).split("\n")).strip()
        if text:
            self.blocks.append(Block(text, self._kind))
        self.blocks += self._captions
        self._line, self._captions = [], []

    def _add_text(self, text: str | None) -> None:
        if text:
            self._line.append(text.replace("\n", " "))

    def _add_element(self, element: HtmlElement) -> None:
        if element.tag == "br":
            self._line.append("\n")
        elif element.tag == "img":
            if description := element.get("alt", "").strip():
                self._captions.append(Block(description))
        elif element.tag in ("input", "select"):
            self._add_text(f" {_form_value(element)} ")
        elif element.tag == "pre":
            self.end_block()
            self.blocks.append(Block(_preformatted(element)))
        elif element.tag == "table":
            self._add_table(element)
        elif element.tag in _BLOCKS:
            self.end_block()
            outer = self._kind
            self._kind = "heading" if element.tag in _HEADINGS else outer
            self.add_content(element)
            self.end_block()
            self._kind = outer
        else:
            self.add_content(element)

    def _add_table(self, table: HtmlElement) -> None:
        self.end_block()
        rows = []
        for row in table.xpath("tr | thead/tr | tbody/tr | tfoot/tr"):
            cells = [cell for cell in row if cell.tag in ("td", "th")]
            if not _is_hidden(row):
                rows.append([_cell(cell, row.getparent().tag == "thead") for cell in cells if not _is_hidden(cell)])
            for cell in cells:
                cell.clear(keep_tail=True)
        # What is left is the caption, and any text that stands outside a cell.
        self.add_content(table)
        self.end_block()
        self.blocks += table_blocks(rows)


def _cell(cell: HtmlElement, in_header: bool) -> Cell:
    is_bold = len(cell) == 1 and cell[0].tag in ("b", "strong") and not f"{cell.text or ''}{cell[0].tail or ''}".strip()
    return Cell(
        _visible_text(cell),
        width=span(cell.get("colspan")),
        height=span(cell.get("rowspan")),
        stands_out=in_header or cell.tag == "th" or is_bold,
    )


def _preformatted(element: HtmlElement) -> str:
    etree.strip_elements(element, *_UNSEEN, with_tail=False)
    for line_end in element.iter("br", "div"):
        line_end.tail = f"\n{line_end.tail or ''}"
    return str(element.text_content())


def _form_value(control: HtmlElement) -> str:
    if control.tag == "select":
        chosen = control.xpath(".//option[@selected]") or control.xpath(".//option")
        return ", ".join(option.text_content() for option in chosen)
    kind = control.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if control.get("checked") is None else "☒"
    return "" if kind in ("hidden", "password") else str(control.get("value", ""))
