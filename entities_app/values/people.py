"""Putting a name together from its parts, in its language's order."""

from collections.abc import Sequence
from enum import Enum, auto

import regex

_UNSPACED = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}ー ]+")
_VIETNAMESE = regex.compile(r"[ăơưĩũ\u1ea0-\u1ef9]", regex.IGNORECASE)
# The commonest family names that no other language spells like this.
_FAMILIES = frozenset(
    "nguyễn trần lê phạm hoàng huỳnh vũ võ đặng bùi đỗ hồ ngô dương lý đinh đào đoàn trịnh trương lâm lương hà".split()  # noqa: SIM905
)


class Part(Enum):
    GIVEN = auto()
    MIDDLE = auto()
    FAMILY = auto()
    FAMILY_FIRST = auto()
    """Its heading is in a language that puts the family name first, as that of the next is."""
    GIVEN_LAST = auto()


_WESTERN = {Part.GIVEN: 0, Part.GIVEN_LAST: 0, Part.MIDDLE: 1, Part.FAMILY: 2, Part.FAMILY_FIRST: 2}


def whole_name(parts: Sequence[tuple[Part | None, str]]) -> str:
    """Parts of unknown kinds stay in their order."""
    known = sorted(((part, text) for part, text in parts if part and text), key=lambda each: _WESTERN[each[0]])
    if any(part is None for part, _ in parts):
        return " ".join(text for _, text in parts if text)
    texts = [text for _, text in known]
    if _UNSPACED.fullmatch("".join(texts)):
        return "".join(reversed(texts)).replace(" ", "")
    by_heading = any(part in (Part.FAMILY_FIRST, Part.GIVEN_LAST) for part, _ in known)
    return " ".join(reversed(texts) if by_heading or (len(texts) > 1 and _is_vietnamese(texts)) else texts)


def _is_vietnamese(texts: Sequence[str]) -> bool:
    """Unless someone has typed the family name as the first name, to make their address book show it first."""
    given, family = (text.lower().partition(" ")[0] for text in (texts[0], texts[-1]))
    return family in _FAMILIES or (given not in _FAMILIES and bool(_VIETNAMESE.search(" ".join(texts))))
