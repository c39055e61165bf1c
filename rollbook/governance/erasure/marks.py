"""Recognising what is being erased in text that has no link to it. Marks live in memory only."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import regex

from entities_app.values.comparing import PHONE_TAIL
from rollbook_core.search.words import SPACED, fold, normalise
from rollbook_core.tenants.scopes import ROOT

ERASED = "[erased]"
NATIONAL_DIGITS = 9
"""As many of a phone number's last digits as stay the same with and without its country."""

_ID = re.compile(r"[a-z]{3,4}_[0-9a-v]{24}")
_OWN_KEY = re.compile(r"[a-z_]+")
_PART = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_SPACED = regex.compile(SPACED, regex.V1)


class Marks:
    """Names match as whole words, whatever their letter case, accents and punctuation. `texts` match only whole."""

    def __init__(
        self,
        *,
        ids: Collection[str] = (),
        names: Iterable[str] = (),
        phones: Iterable[str] = (),
        scope: str | None = None,
        texts: Iterable[str] = (),
    ) -> None:
        self.ids = set(ids)
        # A lone word, such as "active", is also what our own answers say.
        self._texts = {hash(plain) for plain in map(_plain, texts) if plain and not _OWN_KEY.fullmatch(plain)}
        patterns = {_name(_plain(name)) for name in names if name.strip()}
        patterns |= {
            r"[ ().\-]{0,2}".join(each[-NATIONAL_DIGITS:]) + r"(?!\d)" for each in phones if len(each) >= PHONE_TAIL
        }
        self._names = regex.compile("|".join(sorted(patterns)), regex.V1) if patterns else None
        self._scope = (
            None if scope in (None, ROOT) else re.compile(rf"(?<![\w/]){re.escape(scope or '')}(?![\w%@-]|\.\w)")
        )

    @property
    def has_text(self) -> bool:
        return bool(self._texts or self._names or self._scope)

    def named_in(self, value: Any) -> bool:
        """Whether any string in a JSON value, key or not, holds a mark other than an id."""
        return self.has_text and any(map(self._in_text, _strings(value)))

    def id_in(self, value: Any) -> bool:
        return any(not self.ids.isdisjoint(_ID.findall(text)) for text in _strings(value))

    def redacted(self, value: Any) -> Any:
        """The same JSON value, with each string that holds a mark replaced. Keys that code reads stay."""
        if isinstance(value, dict):
            return {k if _OWN_KEY.fullmatch(k) else self.redacted(k): self.redacted(v) for k, v in value.items()}
        if isinstance(value, list):
            return [self.redacted(item) for item in value]
        return ERASED if isinstance(value, str) and self._in_text(value) else value

    def _in_text(self, text: str) -> bool:
        if self._scope and self._scope.search(text):
            return True
        plain = _plain(text)
        return hash(plain) in self._texts or bool(self._names and self._names.search(plain))


def _plain(text: str) -> str:
    return fold(normalise(text.strip()))


def _name(name: str) -> str:
    """Scripts without spaces have no ends of words to look for."""
    parts = _PART.findall(name) or [name]
    before = f"(?<!{SPACED})" if _SPACED.match(parts[0][0]) else ""
    after = f"(?!{SPACED})" if _SPACED.match(parts[-1][-1]) else ""
    return before + r"[\W_]{0,3}".join(map(regex.escape, parts)) + after


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
