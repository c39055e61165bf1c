"""RTF: paragraphs, tables, notes and list numbers. Libraries for it drop the formatting that changes a meaning."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.grid import Cell, table_blocks
from rollbook_core.reading.documents.marks import apart, bracketed, in_font, shifted, spelt_out
from rollbook_core.reading.refusals import damaged
from rollbook_core.reading.source import Source

_TOKEN = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)|[\r\n]+", re.S)
_SIGNS = {"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’"}
_SIGNS |= {"ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ", "~": "\xa0", "_": "-", "nestcell": " "}
_UNSEEN = {
    "colortbl",
    "stylesheet",
    "info",
    "pict",
    "objdata",
    "fldinst",
    "nonshppict",
    "nonesttables",
    "pn",
    "shprslt",
}
_STORIES = {"footnote": "Footnotes", "annotation": "Comments", "fonttbl": "fonts", "title": "title"}
_STORIES |= {f"{kind}{side}": kind.title() for kind in ("header", "footer") for side in ("", "l", "r", "f")}
_SHOWN_THOUGH_STARRED = {"footnote", "annotation", "shpinst", "moMath", "moMathPara"}
_MATH = {"mnum": "{}/", "mden": "{}", "msup": "^{}", "msub": "_{}", "mrad": "√{}"}
_CODE_PAGES = {77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950", 161: "cp1253", 162: "cp1254"}
_CODE_PAGES |= {163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"}
_CODE_PAGES |= {0: "cp1252", 2: "latin-1"}


@dataclass
class _Group:
    """What holds until a closing brace."""

    story: str = ""
    unseen: bool = False
    removed_by: frozenset[str] = frozenset()
    shift: int = 0
    bold: bool = False
    font: int = 0
    stand_ins: int = 1
    """How many characters follow a `\\u`, for programs that know no Unicode."""
    in_table: bool = False
    is_heading: bool = False
    term: tuple[str, int] | None = None
    """The part of an equation that this is, and where its text begins."""


@dataclass
class _Story:
    blocks: list[Block] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    edges: list[list[int]] = field(default_factory=list)
    """Where each row's cells end."""
    cells: list[Cell] = field(default_factory=list)
    all_bold: bool = True


def read(source: Source, report: Report) -> list[Block]:
    parser = _Parser()
    parser.feed(source.path.read_bytes())
    report.title = " ".join(block.text for block in parser.stories.pop("title", _Story()).blocks)
    return [
        replace(block, locator=name)
        for name, story in parser.stories.items()
        for block in (dict.fromkeys(story.blocks) if name in ("Header", "Footer") else story.blocks)
    ]


class _Parser:
    def __init__(self) -> None:
        self.stories = {"": _Story()}
        self._groups = [_Group()]
        self._bytes = bytearray()
        self._code_page = "cp1252"
        self._fonts: dict[int, str] = {}
        self._font_pages: dict[int, str | None] = {}
        self._to_skip = self._notes = 0
        self._starred = False
        self._edges: list[tuple[int, set[str]]] = []
        self._merging: set[str] = set()

    def feed(self, data: bytes) -> None:
        at = data.index(b"{")
        while token := _TOKEN.match(data, at):
            at = token.end()
            word, number, code, sign, brace, text = token.groups()
            if code or text or sign in (b"\\", b"{", b"}"):
                raw = bytes.fromhex(code.decode()) if code else text or sign
                self._bytes += raw[self._to_skip :]
                self._to_skip = max(self._to_skip - len(raw), 0)
            elif word or sign or brace:
                self._decode()
                self._to_skip = 0
                if word == b"bin":
                    at += max(int(number or 0), 0)
                elif brace == b"{":
                    self._groups.append(replace(self._groups[-1], term=None))
                elif brace:
                    self._close()
                    if len(self._groups) == 1:
                        return
                else:
                    self._control((word or sign).decode("latin-1"), int(number or 1))
        raise damaged()

    @property
    def _story(self) -> _Story:
        return self.stories.setdefault(self._groups[-1].story, _Story())

    def _close(self) -> None:
        group = self._groups[-1]
        if group.term:
            word, start = group.term
            if term := "".join(self._story.text[start:]):
                self._story.text[start:] = [apart(_MATH[word].format(bracketed(spelt_out(term))))]
        if len(self._groups) == 2 or group.story != self._groups[-2].story:
            self._end_paragraph()
        self._groups.pop()

    def _control(self, word: str, number: int) -> None:
        group, starred, self._starred = self._groups[-1], self._starred, word == "*"
        if (
            (starred and word not in _SHOWN_THOUGH_STARRED)
            or word in _UNSEEN
            or word in ("sn", "sv")
            or word.endswith("Pr")
        ):
            group.unseen = True
        elif word in _STORIES:
            group.story, group.unseen, group.in_table = _STORIES[word], False, False
            group.shift = 0
        elif group.unseen:
            return
        elif word in _SIGNS:
            self._write(_SIGNS[word])
        elif word in _MATH:
            group.term = word, len(self._story.text)
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._to_skip = group.stand_ins
        elif word == "chftn":
            self._notes += group.story != "Footnotes"
            self._story.text.append(f"[{self._notes}]")
        elif word in ("par", "sect", "page", "\n", "\r", "nestrow"):
            self._write("\n") if group.in_table else self._end_paragraph()
        else:
            self._format(group, word, number)
            self._table(word, number)

    def _format(self, group: _Group, word: str, number: int) -> None:
        match word:
            case "strike" | "striked" | "deleted" | "v":
                group.removed_by = group.removed_by | {word} if number else group.removed_by - {word}
            case "super" | "up":
                group.shift = number
            case "sub" | "dn":
                group.shift = -number
            case "nosupersub":
                group.shift = 0
            case "b":
                group.bold = bool(number)
            case "plain":
                group.removed_by, group.shift, group.bold, group.font = frozenset(), 0, False, 0
            case "pard":
                group.in_table = group.is_heading = False
            case "intbl":
                group.in_table = True
            case "outlinelevel":
                group.is_heading = number < 9
            case "f":
                group.font = number
            case "uc":
                group.stand_ins = max(number, 0)
            case "fcharset":
                self._font_pages[group.font] = _CODE_PAGES.get(number)
            case "ansicpg":
                with suppress(LookupError):
                    self._code_page = codecs.lookup(f"cp{number}").name

    def _table(self, word: str, number: int) -> None:
        story = self._story
        match word:
            case "trowd":
                self._edges = []
            case "clvmrg" | "clmrg":
                self._merging.add(word)
            case "cellx":
                self._edges.append((number, self._merging))
                self._merging = set()
            case "cell":
                is_bold = story.all_bold
                story.cells.append(Cell([Block(self._take_text())], stands_out=is_bold))
            case "row":
                row: list[Cell] = []
                for cell, (_, merging) in zip(story.cells, self._edges + [(0, set())] * len(story.cells), strict=False):
                    if "clmrg" in merging and row:
                        row[-1] = replace(row[-1], width=row[-1].width + 1)
                    else:
                        row.append(replace(cell, continues_above="clvmrg" in merging))
                story.rows.append(row)
                story.cells = []
                story.edges.append([edge for edge, _ in self._edges])

    def _decode(self) -> None:
        if not self._bytes:
            return
        group, raw = self._groups[-1], bytes(self._bytes)
        self._bytes.clear()
        if group.story == "fonts" and not group.unseen:
            self._fonts[group.font] = self._fonts.get(group.font, "") + raw.decode("latin-1").rstrip(";")
        else:
            self._write(raw.decode(self._font_pages.get(group.font) or self._code_page, "replace"))

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if text and not (group.unseen or group.removed_by or group.story == "fonts"):
            self._story.text.append(shifted(in_font(text, self._fonts.get(group.font)), group.shift))
            self._story.all_bold &= group.bold or text.isspace()

    def _take_text(self) -> str:
        story = self._story
        text, story.text, story.all_bold = "".join(story.text), [], True
        return text

    def _end_paragraph(self) -> None:
        story = self._story
        if story.rows:
            story.blocks += table_blocks(_with_widths(story.rows, story.edges))
            story.rows, story.edges = [], []
        if (text := self._take_text()).strip():
            story.blocks.append(Block(text, "heading" if self._groups[-1].is_heading else "paragraph"))


def _with_widths(rows: list[list[Cell]], edges: list[list[int]]) -> list[list[Cell]]:
    """Word merges cells across by leaving out the edges between them."""
    finest = max(edges, key=len, default=[])
    return [
        [
            replace(cell, width=max(sum(left + 20 < edge <= right + 20 for edge in finest), 1))
            for cell, left, right in zip(row, [-(10**9), *own], own, strict=False)
        ]
        if len(row) == len(own) < len(finest)
        else row
        for row, own in zip(rows, edges, strict=True)
    ]
