"""Cut a document's blocks into chunks that fit an embedder's window.

Text that is too long is cut into pieces at its strongest breaks. Neighbours are then joined while they fit,
the weakest breaks first, and equal breaks in the order of a hash of the text after them. Filling chunks from the
top would let one added word move every later cut; this way an edit moves only the cuts near it, and the other
chunks keep their text and so their vectors.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

import regex

from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block

# Tokenizers may count a long run of letters as one unknown token, so length has a cap of its own.
CHARACTERS_PER_TOKEN = 8

_CLOSERS = r"[\p{Pe}\p{Pf}\"']*"
# Not the full stop of an initial, a short title such as "Dr." or a list number.
_STOP = r"\p{Sentence_Terminal}(?<!\b(?:\p{L}|\p{Lu}\p{Ll}|Mrs|Prof)\.|(?:^|\n)\d{1,3}\.)"
# From the strongest to the weakest. A cut falls at the end of a match.
_BREAKS = [
    regex.compile(pattern)
    for pattern in (
        r"\n\n+",
        rf"{_STOP}{_CLOSERS}\n",
        regex.escape(CELL_SEPARATOR),
        rf"{_STOP}{_CLOSERS}\s++(?!\p{{Ll}})|[。！？｡]++{_CLOSERS}\s*",
        r"\n(?!\p{Ll})",
        r"[,;:،؛]\s+|[，；：、]\s*",
        r"\s+",
        # Accents stay with their letter. `\X` would do that too, but takes quadratic time on a run of flags.
        r"(?s).{1,64}\p{M}{0,8}",
        r"(?s).{1,8}\p{M}{0,8}",
        r"(?s).",
    )
]
_BETWEEN_BLOCKS = -1


@dataclass(frozen=True, slots=True)
class Chunk:
    content: str
    page: int | None
    locator: str
    ocr: bool = False


@dataclass(slots=True)
class _Piece:
    text: str
    tokens: int
    # The break before this piece, as an index into `_BREAKS`: the higher, the sooner it is closed.
    bond: int


def chunk(blocks: Iterable[Block], *, window: int, count_tokens: Callable[[str], int]) -> list[Chunk]:
    """Chunks in reading order. Together they hold all the blocks' text once, apart from white space at the cuts."""
    cutter = _Cutter(window, count_tokens)
    return [
        Chunk(content, section[-1].page, section[-1].locator, section[-1].ocr)
        for section in _sections(blocks)
        for content in cutter.contents(section)
    ]


def _sections(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Runs of blocks that one citation covers. Headings go with the text below them."""
    section: list[Block] = []
    for block in blocks:
        if section:
            last = section[-1]
            moves_on = block.kind == "heading" or block.locator != last.locator
            if (block.page, block.ocr) != (last.page, last.ocr) or (moves_on and last.kind != "heading"):
                yield section
                section = []
        section.append(block)
    if section:
        yield section


class _Cutter:
    def __init__(self, window: int, count_tokens: Callable[[str], int]) -> None:
        self._count_tokens = count_tokens
        # Start and end markers are counted once a chunk, not once a piece.
        self._markers = count_tokens("")
        self._room = window - self._markers
        if self._room < 1:
            raise ValueError(f"A window of {window} tokens has no room for text.")

    def contents(self, section: list[Block]) -> Iterator[str]:
        pieces: list[_Piece] = []
        heading_tokens = 0
        for block, following in zip(section, [*section[1:], None], strict=True):
            gap = "\n" if following and block.kind == following.kind == "row" else "\n\n"
            # Headings are bound tightest of all, and the text below leaves room for them.
            bond = len(_BREAKS) if heading_tokens else _BETWEEN_BLOCKS
            room = self._room - heading_tokens if heading_tokens <= self._room // 2 else self._room
            cut = list(self._pieces(block.text + gap, bond, room))
            heading_tokens = heading_tokens + sum(piece.tokens for piece in cut) if block.kind == "heading" else 0
            pieces += cut
        for group in self._join(pieces):
            yield from self._checked(group)

    def _size(self, text: str) -> int:
        """Tokens in the text. What is too long by its length alone is not counted."""
        by_length = len(text.strip()) // CHARACTERS_PER_TOKEN
        return by_length if by_length > self._room else max(by_length, self._count_tokens(text.strip()) - self._markers)

    def _pieces(self, text: str, bond: int, room: int, level: int = 0) -> Iterator[_Piece]:
        tokens = self._size(text)
        if tokens > room:
            for weaker in range(level, len(_BREAKS)):
                parts = _split(text, _BREAKS[weaker])
                if len(parts) > 1:
                    for index, part in enumerate(parts):
                        yield from self._pieces(part, weaker if index else bond, room, weaker + 1)
                    return
        yield _Piece(text, tokens, bond)

    def _join(self, pieces: list[_Piece]) -> Iterator[list[_Piece]]:
        # Each group of pieces is known by its two ends: `other_end` leads from either to the other.
        other_end = list(range(len(pieces)))
        tokens = [piece.tokens for piece in pieces]
        hashes = [crc32(piece.text.strip()[:64].encode(errors="ignore")) for piece in pieces]
        for right in sorted(range(1, len(pieces)), key=lambda index: (-pieces[index].bond, hashes[index])):
            first, last = other_end[right - 1], other_end[right]
            if tokens[first] + tokens[right] <= self._room:
                tokens[first] += tokens[right]
                other_end[first], other_end[last] = last, first
        first = 0
        while first < len(pieces):
            yield pieces[first : other_end[first] + 1]
            first = other_end[first] + 1

    def _checked(self, group: list[_Piece]) -> Iterator[str]:
        """A text may have more tokens than the sum of its pieces, so the whole is counted again."""
        text = "".join(piece.text for piece in group).strip()
        if len(group) > 1 and self._size(text) > self._room:
            middle = len(group) // 2
            cut = min(range(1, len(group)), key=lambda index: (group[index].bond, abs(index - middle)))
            yield from self._checked(group[:cut])
            yield from self._checked(group[cut:])
        elif text:
            yield text


def _split(text: str, breaks: regex.Pattern[str]) -> list[str]:
    """Parts that add up to the text, each with the white space that follows it."""
    end = len(text.rstrip())
    cuts = [match.end() for match in breaks.finditer(text) if match.end() < end]
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]
