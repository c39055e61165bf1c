"""Single values: times, people, scopes, and what changed between two texts."""

import json
import math
import zlib
from datetime import UTC, datetime
from difflib import SequenceMatcher
from typing import Any

import regex
from babel import dates
from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

from rollbook_core.pages.locales import local
from rollbook_core.pages.sentences import said
from rollbook_core.pages.templatetags.icons import icon
from rollbook_core.pages.terms import term
from rollbook_core.tenants.models import Identity

register = template.Library()

UNITS: tuple[tuple[Any, int], ...] = (
    ("year", 365 * 86400),
    ("month", 30 * 86400),
    ("day", 86400),
    ("hour", 3600),
    ("minute", 60),
)
AVATAR_TINTS = 6
# A decimal number is one word. Scripts without spaces are compared character by character.
WORD = regex.compile(r"(?V1)\d+(?:[.,]\d+)+|[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\s+|\X")
# Matching takes quadratic time, so a longer stretch of changes is shown as replaced whole.
MOST_WORDS_MATCHED = 600


register.filter("said", said)
register.filter("term", term)


@register.simple_tag
def when(moment: datetime | None) -> str:
    """A relative time. It is exact on hover, and on a phone, which has none."""
    if not moment:
        return "—"
    here, locale = local(moment), _locale()
    this_year = here.year == timezone.localtime().year
    brief = f"{dates.format_skeleton('MMMd' if this_year else 'yMMMd', here, locale=locale)} {here:%H:%M}"
    parts = (moment.astimezone(UTC).isoformat(), exact_time(moment), brief, _relative(moment))
    return format_html('<time datetime="{}" title="{}" data-exact="{}"><span>{}</span></time>', *parts)


def exact_time(moment: datetime) -> str:
    here = local(moment)
    return f"{dates.format_date(here, locale=_locale())}, {here:%H:%M:%S} {here.tzinfo}"


def _locale() -> str:
    """British English puts the day before the month."""
    language = to_locale(get_language() or "en")
    return "en_GB" if language == "en" else language


def _relative(moment: datetime) -> str:
    ahead = moment - timezone.now()
    for unit, length in UNITS:
        if abs(ahead.total_seconds()) >= length:
            return dates.format_timedelta(ahead, unit, threshold=math.inf, add_direction=True, locale=_locale())
    return _("just now")


@register.simple_tag
def avatar(name: str) -> str:
    tint = zlib.crc32(name.encode()) % AVATAR_TINTS
    return format_html('<span class="avatar tint-{}" aria-hidden="true">{}</span>', tint, name[:1].upper())


@register.simple_tag
def who(identity: Identity | None) -> str:
    """A member with an initial, or an agent or the system with a machine's mark."""
    if not identity:
        return "—"
    if identity.kind == Identity.Kind.MEMBER:
        mark = avatar(identity.name)
    else:
        symbol = icon("bot" if identity.kind == Identity.Kind.AGENT else "settings")
        mark = format_html('<span class="avatar machine">{}</span>', symbol)
    return format_html(
        '<span class="who" title="{0} ({1})">{2}<bdi>{0}</bdi></span>', identity.name, term(identity.kind), mark
    )


@register.simple_tag
def scope_path(scope: str) -> str:
    """A scope on one line. Where room is short, its last segment is cut last."""
    head, _, last = scope.rpartition("/")
    return format_html('<span class="scope" title="{}"><span>{}</span><span>/{}</span></span>', scope, head, last)


@register.filter
def last_segment(scope: str) -> str:
    return scope.rpartition("/")[2]


@register.filter
def as_text(value: Any) -> str:
    """Any stored value, as a person would write it."""
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    if isinstance(value, datetime):
        return f"{local(value):%Y-%m-%d %H:%M:%S} {local(value).tzinfo}"
    return "" if value is None else str(value)


@register.inclusion_tag("components/before_after.html")
def before_after(before: Any, after: Any) -> dict[str, str]:
    """Two values, one above the other, with the words that differ marked."""
    old, new = WORD.findall(as_text(before)), WORD.findall(as_text(after))
    same = _common_runs(old, new)
    return {
        "before": _marked(old, [(start, size) for start, _, size in same], "del"),
        "after": _marked(new, [(start, size) for _, start, size in same], "ins"),
    }


def _common_runs(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Where each run of equal words starts on either side, and its length. The last run ends both texts."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    runs = []
    if max(len(left), len(right)) <= MOST_WORDS_MATCHED:
        for one, other, size in SequenceMatcher(str.isspace, left, right).get_matching_blocks():
            if size:
                runs.append((head + one, head + other, size))
    return [(0, 0, head), *runs, (len(old) - tail, len(new) - tail, tail)]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (one, other) in pairs if one != other), min(len(old), len(new)))


def _marked(words: list[str], kept: list[tuple[int, int]], tag: str) -> str:
    pieces, position = [], 0
    for start, size in kept:
        if start > position:
            pieces.append(format_html("<{0}>{1}</{0}>", tag, "".join(words[position:start])))
        position = start + size
        pieces.append(format_html("{}", "".join(words[start:position])))
    return format_html_join("", "{}", ((piece,) for piece in pieces))


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `.items` would give the value of a user's field of that name."""
    return list(mapping.items())
