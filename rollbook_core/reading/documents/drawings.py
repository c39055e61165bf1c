"""The text of Office's drawings: shapes, charts and diagrams."""

import re
from collections.abc import Iterator

from rollbook_core.reading.documents.base import Block
from rollbook_core.reading.documents.equations import office_math
from rollbook_core.reading.documents.grid import row_text
from rollbook_core.reading.documents.marks import in_font, shifted
from rollbook_core.reading.documents.numbering import Level, ListCounter
from rollbook_core.reading.documents.office import Element, Part, attribute_of, local_name, setting

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I", "circleN": "①"}
_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def drawing_paragraphs(element: Element) -> list[str]:
    """The paragraphs in a shape, table cell, diagram or chart."""
    counter, texts = ListCounter(), []
    for paragraph in element.iter("{*}p"):
        text = "".join(map(_run, paragraph))
        texts.append(_number(paragraph, counter) + text if text.strip() else text)
    return texts


def _run(run: Element) -> str:
    if local_name(run) == "br":
        return "\n"
    if equations := list(run.iter("{*}oMath")):
        return " ".join(map(office_math, equations))
    if setting(run, "rPr", "strike") not in (None, "", "noStrike"):
        return ""
    text = in_font("".join(each.text or "" for each in run.iter("{*}t")), setting(run, "rPr/latin", "typeface"))
    text = in_font(text, setting(run, "rPr/sym", "typeface"), private_only=True)
    return shifted(text, float((setting(run, "rPr", "baseline") or "0").removesuffix("%")))


def _number(paragraph: Element, counter: ListCounter) -> str:
    depth = int(setting(paragraph, "pPr", "lvl") or 0)
    if not (scheme := setting(paragraph, "pPr/buAutoNum", "type")):
        counter.counts = {at: count for at, count in counter.counts.items() if at < depth}
        return ""
    ending = re.search("|".join(_PATTERNS), scheme)
    pattern = (_PATTERNS[ending[0]] if ending else "{}.").format(f"%{depth + 1}")
    start = int(setting(paragraph, "pPr/buAutoNum", "startAt") or 1)
    return counter.next({depth: Level(pattern, _NUMERALS.get(scheme[:7], "1"), start)}, depth)


def graphic_blocks(graphic: Element, part: Part) -> Iterator[Block]:
    """The text of a chart (`chart`) or SmartArt diagram (`relIds`), which lives in a part of its own."""
    target = part.follow(attribute_of(graphic, "id") or attribute_of(graphic, "dm"))
    if target is None:
        return
    root = target.xml()
    yield from map(Block, drawing_paragraphs(root))
    for series in root.iter("{*}ser"):
        name = " ".join(_points(series, "tx").values())
        categories = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        yield Block(row_text([("", name), *((categories.get(at, ""), value) for at, value in values.items())]), "row")


def _points(series: Element, axis: str) -> dict[str, str]:
    return {point.get("idx", ""): point.findtext("{*}v") or "" for point in series.iterfind(f"{{*}}{axis}//{{*}}pt")}
