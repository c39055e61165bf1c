"""Recognising what is being erased in text that has no link to it.

What surely names it is enough to destroy a copy. What only may is for a person to review.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

from rollbook_core.base.common_words import is_common, is_ordinary
from rollbook_core.base.encryption import decrypt, encrypt
from rollbook_core.kinds.partial_names import TITLES, UNIT, PartialNames, Span, Text, any_of, may_be_spelt, plain
from rollbook_core.search.stopwords import is_vietnamese_syllable
from rollbook_core.search.words import SPACED
from rollbook_core.tenants.scopes import ROOT

ERASED = "[erased]"
FEWEST_DIGITS = 7
"""A shorter number is too common to stand for anyone."""
SHORTEST_CODE = 5
SHORTEST_WORD = 4
FEWEST_WORDS = 3
"""Of a text that is made of common words."""
NATIONAL_DIGITS = 9
"""As many of a phone number's last digits as stay the same with and without its country."""
AROUND = 60
"""Characters on either side of the words that an excerpt shows."""

_ID = re.compile(r"[a-z]{3,4}_[0-9a-v]{24}")
_OWN_KEY = re.compile(r"[a-z_]+")
_SPACED = regex.compile(SPACED, regex.V1)
_DAY = re.compile(r"(?:19|20)\d\d\D?[01]\d\D?[0-3]\d|[0-3]\d\D[0-3]\d\D(?:19|20)\d\d")
_IN_A_PHONE = r"[ ().\-]{0,2}"


@dataclass(frozen=True)
class Excerpt:
    before: str
    words: str
    after: str


class Marks:
    """Letter case, accents and punctuation do not matter.

    `names` match as whole words, and for review also in part. `values` are keys and unique values, and match only if
    they are rare. `addresses` may be shared, so they are for review. `texts` match only whole. `others` are the names
    of records that stay, which are not taken for these.
    """

    def __init__(
        self,
        *,
        ids: Collection[str] = (),
        names: Iterable[str] = (),
        values: Iterable[str] = (),
        phones: Iterable[str] = (),
        addresses: Iterable[str] = (),
        others: Iterable[str] = (),
        scope: str | None = None,
        texts: Iterable[str] = (),
    ) -> None:
        self.ids = set(ids)
        names, values, phones, addresses, others = (
            sorted({each for each in some if each.strip()}) for some in (names, values, phones, addresses, others)
        )
        self._given: dict[str, Any] = {
            "names": names,
            "values": values,
            "phones": phones,
            "addresses": addresses,
            "scope": scope,
        }
        codes = [each for each in (*names, *values) if _is_code(each)]
        names = [each for each in names if not _is_code(each)]
        whole = [*names, *(each for each in values if not _is_code(each) and _is_rare(each))]
        self._parts = PartialNames(names)
        self._whole = any_of(map(_words, whole))
        self._own = {unit for name in whole for unit in UNIT.findall(plain(name))}
        self.others = list(filter(self._could_be_taken_for_it, others))
        taken = {each for other in self.others for each in (_compact(other), *UNIT.findall(plain(other)))}
        sure = [each for each in whole if _is_rare(each) and _compact(each) not in taken]
        self._spellings = [UNIT.findall(each) for each in sure]
        self._names = any_of(map(_words, sure))
        numbers = [_phone(each) for each in phones if len(each) >= FEWEST_DIGITS]
        self._codes = any_of([*(_code(each) for each in codes if _is_rare_code(each)), *numbers])
        self._likely = any_of(_words(each) for each in (*whole, *addresses) if len(UNIT.findall(each)) > 1)
        # A cell that says just "Rose" is about her, though a sentence with that word need not be.
        self._alone = {each for each in names if len(each) > 2 and not each.islower() and _compact(each) not in taken}
        self._texts = {hash(each) for each in (plain(text.strip()) for text in texts) if _says_enough(each)}
        self._scope = (
            None if scope in (None, ROOT) else re.compile(rf"(?<![\w/]){re.escape(scope or '')}(?![\w%@-]|\.\w)")
        )
        self.has_words = bool(names or whole or addresses or self._codes or self._scope)

    def _could_be_taken_for_it(self, other: str) -> bool:
        if self._own.isdisjoint(UNIT.findall(plain(other))):
            return False
        # A key is in lower case.
        text = Text.of(other.title())
        return any(text.find(self._whole)) or any(self._parts.spans(text))

    @cached_property
    def _longer(self) -> regex.Pattern[str] | None:
        """The other names that say more than these."""
        more = {other: set(UNIT.findall(plain(other))) - self._own for other in self.others}
        return any_of(_words(other) for other, units in more.items() if any(map(_tells_apart, units)))

    def sealed(self, *, for_review: bool = True) -> str:
        """Encrypted, for the work that is left once the names are gone. Ids and texts are left out."""
        others = [other for other in self.others if for_review or any(Text.of(other).find(self._whole))]
        return encrypt(json.dumps(self._given | {"others": others}))

    @classmethod
    def unsealed(cls, sealed: str) -> "Marks":
        return cls(**json.loads(decrypt(sealed)))

    def add_texts_of(self, earlier: "Marks") -> None:
        self._texts |= earlier._texts

    def texts_in(self, value: Any) -> set[int]:
        """The whole texts that a value holds, for `drop_texts`."""
        return self._texts & {hash(plain(text.strip())) for text in strings_in(value)} if self._texts else set()

    def drop_texts(self, shared: set[int]) -> None:
        """What an item that stays also says is no sign of the erased."""
        self._texts -= shared

    @property
    def has_text(self) -> bool:
        return self.has_words or bool(self._texts)

    def named_in(self, value: Any) -> bool:
        """Whether any string in a JSON value, key or not, surely holds a mark other than an id."""
        return self.has_text and any(map(self._in_text, strings_in(value)))

    def hinted_in(self, value: Any) -> bool:
        """Whether one holds words to review, sure or not."""
        return self.has_words and any(map(self.spans, strings_in(value)))

    def id_in(self, value: Any) -> bool:
        return any(not self.ids.isdisjoint(_ID.findall(text)) for text in strings_in(value))

    def redacted(self, value: Any) -> Any:
        """The same JSON value, with each string that surely holds a mark replaced. Keys that code reads stay."""
        return _changed(value, lambda text: ERASED if self._in_text(text) else text)

    def struck(self, value: Any) -> Any:
        """The same JSON value, without the words that a review shows."""
        return _changed(value, lambda text: _cut(text, self.spans(text), ERASED))

    def concealed(self, value: Any, gap: str, sparing: "Marks") -> Any:
        """Likewise, but for the words that may as well be the other's."""

        def conceal(text: str) -> str:
            spans = self.spans(text)
            return _cut(text, _outside(spans, sparing.spans(text) if spans else []), gap)

        return _changed(value, conceal)

    def excerpts(self, value: Any) -> Iterator[Excerpt]:
        for text in strings_in(value):
            for start, end in self.spans(text):
                before = "…" * (start > AROUND) + text[max(0, start - AROUND) : start]
                yield Excerpt(before, text[start:end], text[end : end + AROUND] + "…" * (len(text) > end + AROUND))

    def spans(self, written: str) -> list[Span]:
        """All the words that name it or may, in order and apart."""
        text = Text.of(written)
        parts = list(self._parts.spans(text))
        found = [*self._exact(text), *text.find(self._names), *text.find(self._likely), *self._apart(text, parts)]
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def _in_text(self, written: str) -> bool:
        text = Text.of(written)
        if hash(text.plain.strip()) in self._texts or written in self._alone or self._exact(text):
            return True
        whole = self._apart(text, list(text.find(self._names)))
        return any(self._spelt_alike(written[start:end]) for start, end in whole)

    def _exact(self, text: Text) -> list[Span]:
        scopes = self._scope.finditer(text.written) if self._scope else ()
        return [*text.find(self._codes), *(found.span() for found in scopes)]

    def _apart(self, text: Text, spans: list[Span]) -> list[Span]:
        """Those that are not within another record's name."""
        return _outside(spans, list(text.find(self._longer)) if spans else [])

    def _spelt_alike(self, written: str) -> bool:
        """Mai An is not in "mai ăn", but Nguyen Lan is in "Nguyễn Lan"."""
        found = "".join(UNIT.findall(written))
        names = ["".join(units) for units in self._spellings if plain("".join(units)) == plain(found)]
        return any(may_be_spelt(found, name) or (name.isascii() and not found.islower()) for name in names)


def _outside(spans: list[Span], others: list[Span]) -> list[Span]:
    return [span for span in spans if not any(start <= span[0] and span[1] <= end for start, end in others)]


def _cut(text: str, spans: list[Span], gap: str) -> str:
    for start, end in reversed(spans):
        text = text[:start] + gap + text[end:]
    return text


def _compact(name: str) -> str:
    return "".join(UNIT.findall(plain(name)))


def _tells_apart(unit: str) -> bool:
    """An initial or a title does not."""
    return unit not in TITLES and not (len(unit) == 1 and unit.isascii() and unit.isalpha())


def _is_code(value: str) -> bool:
    """Such as an email address, a number, or a record's `type/key`."""
    return not any(map(str.isalpha, value)) or (" " not in value and regex.search(r"[\d@/]", value) is not None)


def _is_rare_code(value: str) -> bool:
    signs = _compact(value)
    if not any(map(str.isalpha, signs)):
        return len(signs) >= FEWEST_DIGITS and len(set(signs)) > 2 and not _DAY.match(value)
    return len(signs) >= SHORTEST_CODE or "@" in value


def _is_rare(name: str) -> bool:
    """Whether a text that holds these words is about what they name."""
    units = UNIT.findall(plain(name))
    if len(units) == 1:
        return len(units[0]) >= SHORTEST_WORD and not (is_common(units[0]) or is_vietnamese_syllable(units[0]))
    everyday = (is_ordinary(unit) or unit.isdigit() or (len(unit) == 1 and unit.isascii()) for unit in units)
    return bool(units) and (not all(everyday) or all(map(is_vietnamese_syllable, units)))


def _says_enough(text: str) -> bool:
    units = UNIT.findall(text[:200])
    words = sum(0.5 if regex.match(r"\p{Han}", unit) else 1 for unit in units)
    return words >= FEWEST_WORDS or (len(units) > 1 and any(map(_is_rare, filter(str.isalpha, units))))


def _words(name: str) -> str:
    """Scripts without spaces have no ends of words to look for."""
    units = UNIT.findall(plain(name))
    before = f"(?<!{SPACED})" if _SPACED.match(units[0][0]) else ""
    after = f"(?!{SPACED})" if _SPACED.match(units[-1][-1]) else ""
    return before + r"[\W_]{0,3}".join(map(regex.escape, units)) + after


def _code(value: str) -> str:
    """Not as a piece of a longer one: `lan@x.vn` is not in `mai.lan@x.vn`, nor `customer/1` in `customer/1-b`."""
    if "@" in value or "/" in value:
        return rf"(?<!{SPACED}[._+\-]?){regex.escape(plain(value))}(?![._@%\-]?{SPACED})"
    return rf"(?<!{SPACED}[_\-]|\d[.,:]){_words(value)}(?![_\-]{SPACED}|[.,:]\d)"


def _phone(digits: str) -> str:
    prefix = "".join(f"(?:{digit}{_IN_A_PHONE})?" for digit in digits[:-NATIONAL_DIGITS])
    # A short number could be the end of any longer one.
    alone = r"(?<!\d)" if len(digits) < NATIONAL_DIGITS else ""
    return rf"{alone}\+?(?:\((?=\+?\d{{1,4}}\)))?{prefix}0?{_IN_A_PHONE.join(digits[-NATIONAL_DIGITS:])}(?!\d)"


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {k if _OWN_KEY.fullmatch(k) else change(k): _changed(v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
