"""Filling in the scope, categories and importance that a writer left out."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from django.db.models import Q

from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from memory_app.services.fields import clean_categories
from rollbook_core.api.narrowed_keys import live_narrowed_keys, minted_grants
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import CONTROL
from rollbook_core.search.models import Partition
from rollbook_core.search.words import normalise
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.models import Agent
from rollbook_core.tenants.scopes import clean_scope, covers, lineage, segments, within

MOST_SCOPES = 60
MOST_KNOWN_CATEGORIES = 60
CATEGORY_SAMPLE = 2_000
MOST_CATEGORIES = 5
MOST_NEW_LEVELS = 3
LONGEST_NAME = 60


def filing_check(actor: Actor, origin: str) -> Callable[[str], bool]:
    """Whether a memory may move from `origin` to a scope: only downwards, and never so that anyone gains access.

    A disabled agent counts, since it can be enabled again, and so does each narrowed key while it lives.
    """
    everyone = [agent_actor(actor.tenant, agent, "").grants for agent in Agent.objects.select_related("identity")]
    everyone += map(minted_grants, live_narrowed_keys())
    closed = {path for grants in everyone if not grants.can_read(origin) for path in grants.readable}
    closed |= {path for grants in everyone if not grants.can_write(origin) for path in grants.writable}
    return lambda scope: covers(origin, scope) and closed.isdisjoint(lineage(scope))


def known_scopes(author: Actor, origin: str, private: bool) -> list[str]:
    """The fullest scopes that a memory may be filed in. A private scope's name never reaches a shared memory."""
    owners = [0, author.identity.id] if private else [0]
    partitions = Partition.objects.filter(within("name", [origin]), kind=Memory.KIND, private_to__in=owners)
    if author.narrowed:
        partitions = partitions.filter(name__in=memories_in(author, [origin]).values("scope"))
    names = dict.fromkeys(partitions.exclude(name=origin).order_by("-size", "name").values_list("name", flat=True))
    return list(filter(filing_check(author, origin), names))[:MOST_SCOPES]


def known_categories(author: Actor, origin: str, private: bool) -> list[str]:
    """Those used lately in and below a scope."""
    visible = Q(private=False) | Q(author=author.identity) if private else Q(private=False)
    labelled = memories_in(author, [origin]).filter(visible, status=Memory.Status.ACTIVE).exclude(categories=[])
    latest = labelled.order_by("-id").values_list("categories", flat=True)[:CATEGORY_SAMPLE]
    return list(dict.fromkeys(name for names in latest for name in names))[:MOST_KNOWN_CATEGORIES]


def read_scope(suggested: str, origin: str, known: Sequence[str]) -> str:
    """The scope that a model means, spelt as the tree spells it. `origin` if it is no fit scope."""
    try:
        scope = clean_scope(suggested if suggested.startswith("/") else f"{origin.rstrip('/')}/{suggested}")
    except Invalid:
        return origin
    spellings = {normalise(path): path for each in (*known, origin) for path in lineage(each)}
    base = next(path for path in reversed(lineage(scope)) if normalise(path) in spellings)
    new = segments(scope)[len(segments(base)) :]
    if len(new) > MOST_NEW_LEVELS or not all(map(_is_name, new)):
        return origin
    return "/" + "/".join([*segments(spellings[normalise(base)]), *new])


def read_categories(suggested: Sequence[str], known: Sequence[str]) -> list[str]:
    spellings = {normalise(name): name for name in known}
    names = [spellings.setdefault(normalise(name), name) for name in map(str.strip, suggested) if _is_name(name)]
    with suppress(Invalid):
        return clean_categories(list(dict.fromkeys(names))[:MOST_CATEGORIES])
    return []


def _is_name(text: str) -> bool:
    return (
        len(text) <= LONGEST_NAME and text == text.strip() and any(map(str.isalnum, text)) and not CONTROL.search(text)
    )
