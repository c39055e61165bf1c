"""What Word keeps apart from the text: styles, and the numbering of lists and notes."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rollbook_core.reading.documents.numbering import Level, ListCounter, numeral
from rollbook_core.reading.documents.office import Element, Part, attribute_of, setting

OFF = {None, "0", "false", "off"}

_NUMERALS = {
    "bullet": "",
    "none": "",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "decimalEnclosedCircle": "①",
    "decimalEnclosedCircleChinese": "①",
    "chineseCounting": "一",
    "chineseCountingThousand": "一",
    "taiwaneseCountingThousand": "一",
    "japaneseCounting": "一",
}


class Styles:
    def __init__(self, main: Part) -> None:
        styles = (style for part in main.linked("styles") for style in part.xml().iterfind("{*}style"))
        self._styles = {attribute_of(style, "styleId"): style for style in styles}
        self._inherited: dict[tuple[str | None, str, str], str | None] = {}
        roots = [part.xml() for part in main.linked("numbering")]
        self._lists = {attribute_of(n, "numId"): n for root in roots for n in root.iterfind("{*}num")}
        self._schemes = {attribute_of(s, "abstractNumId"): s for root in roots for s in root.iterfind("{*}abstractNum")}
        self._levels: dict[str, dict[int, Level]] = {}
        self._counters: dict[str | None, ListCounter] = defaultdict(ListCounter)
        self._started: set[tuple[str, int]] = set()
        self._notes: dict[str, dict[str, int]] = defaultdict(dict)

    def is_heading(self, paragraph: Element) -> bool:
        """Word translates a style's id, but not its name."""
        style = self._styles.get(setting(paragraph, "pPr/pStyle") or "")
        if style is not None and re.fullmatch(r"heading \d|title", setting(style, "name") or "", re.IGNORECASE):
            return True
        return any(
            each is not None and setting(each, "pPr/outlineLvl") not in (None, "9") for each in (paragraph, style)
        )

    def of_run(self, run: Element, paragraph_style: str | None, name: str, attribute: str = "val") -> str | None:
        """A property that the run has itself, or by its style, or by its paragraph's."""
        path, style = f"rPr/{name}", None
        if run.find("{*}rPr") is not None:
            if (own := setting(run, path, attribute)) is not None:
                return own
            style = setting(run, "rPr/rStyle")
        styled = self._of_style(style, path, attribute)
        return self._of_style(paragraph_style, path, attribute) if styled is None else styled

    def next_number(self, paragraph: Element) -> str:
        """Call once for each paragraph, in order."""
        style = setting(paragraph, "pPr/pStyle")
        list_id, depth = (
            setting(paragraph, path) or self._of_style(style, path) for path in ("pPr/numPr/numId", "pPr/numPr/ilvl")
        )
        if list_id is None or (numbered := self._lists.get(list_id)) is None:
            return ""
        at, restart = _whole(depth, 0), None
        if (list_id, at) not in self._started:
            self._started.add((list_id, at))
            for override in numbered.iterfind("{*}lvlOverride"):
                if attribute_of(override, "ilvl") == str(at) and (start := setting(override, "startOverride")):
                    restart = _whole(start, 1)
        if list_id not in self._levels:
            self._levels[list_id] = dict(self._read_levels(numbered))
        # Lists of one scheme count on from each other.
        return self._counters[setting(numbered, "abstractNumId")].next(self._levels[list_id], at, restart=restart)

    def note_mark(self, kind: str, note_id: str) -> str:
        """Notes are numbered in the order in which the text refers to them."""
        number = self._notes[kind].setdefault(note_id, len(self._notes[kind]) + 1)
        return f"[{numeral(number, 'i' if kind == 'endnote' else '1')}]"

    def _of_style(self, style_id: str | None, path: str, attribute: str = "val") -> str | None:
        key = style_id, path, attribute
        if key not in self._inherited:
            self._inherited[key] = None  # Styles may be based on each other in a circle.
            if (style := self._styles.get(style_id or "")) is not None:
                own = setting(style, path, attribute)
                self._inherited[key] = (
                    self._of_style(setting(style, "basedOn"), path, attribute) if own is None else own
                )
        return self._inherited[key]

    def _read_levels(self, numbered: Element) -> Iterator[tuple[int, Level]]:
        scheme = self._schemes.get(setting(numbered, "abstractNumId") or "")
        if scheme is not None and (link := setting(scheme, "numStyleLink")):
            scheme = next((each for each in self._schemes.values() if setting(each, "styleLink") == link), None)
        for level in [*(() if scheme is None else scheme.iterfind("{*}lvl")), *numbered.iter("{*}lvl")]:
            pattern, style = setting(level, "lvlText") or "", _NUMERALS.get(setting(level, "numFmt") or "", "1")
            start, is_legal = _whole(setting(level, "start"), 0), setting(level, "isLgl") not in OFF
            yield _whole(attribute_of(level, "ilvl"), 0), Level(pattern, style, start, is_legal)


def _whole(text: str | None, default: int) -> int:
    return int(text[:9]) if text and text.isdecimal() else default
