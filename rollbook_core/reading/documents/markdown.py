"""Markdown: headings, tables and struck text are recognised. The rest stays as written, so links and code survive."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.grid import Cell, table_blocks
from rollbook_core.reading.documents.marks import shifted
from rollbook_core.reading.documents.text import paragraphs
from rollbook_core.reading.source import Source

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# Code comes first, so that it stays as written.
_MARKED = re.compile(
    r"^ *(?P<fence>```|~~~)(?s:.*?)(?:^ *(?P=fence)|\Z)|(?P<ticks>`+)[^`\n]+(?P=ticks)"
    r"|~~(?=[^\s~])(?:[^~\n]|\n(?!\n)){1,2000}~~|<(?P<tag>del|s|strike|sup|sub)>(?P<text>.{0,2000}?)</(?P=tag)>",
    re.MULTILINE,
)


def read(source: Source, report: Report) -> Iterator[Block]:
    text = source.text()
    if front := _FRONT_MATTER.match(text):
        report.title = title[1].strip(" \"'") if (title := _TITLE.search(front[1])) else ""
        yield Block(front[1])
        text = text[front.end() :]
    text = _MARKED.sub(_as_shown, text)
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    done = 0
    for index, token in enumerate(tokens):
        if token.level or not token.map or token.type not in ("heading_open", "table_open", "fence"):
            continue
        start, end = token.map
        yield from paragraphs("\n".join(lines[done:start]))
        done = end
        if token.type == "heading_open":
            heading = tokens[index + 1].content
            if token.tag == "h1" and not report.title:
                report.title = heading
            yield Block(heading, "heading")
        elif token.type == "table_open":
            header, _rule, *body = lines[start:end]
            yield from table_blocks([_cells(header, is_header=True), *map(_cells, body)])
        else:
            yield Block("\n".join(lines[start:end]))
    yield from paragraphs("\n".join(lines[done:]))


def _as_shown(marked: re.Match[str]) -> str:
    if marked["fence"] or marked["ticks"]:
        return marked[0]
    return shifted(marked["text"], 1 if marked["tag"] == "sup" else -1) if marked["tag"] in ("sup", "sub") else ""


def _cells(line: str, *, is_header: bool = False) -> list[Cell]:
    # The parser's own cells stop at the header's last column, and would lose the rest of a longer row.
    cells = _CELL_BORDER.split(line.strip().removeprefix("|"))
    return [Cell([Block(cell.replace("\\|", "|"))], stands_out=is_header) for cell in cells]
