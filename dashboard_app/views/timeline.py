"""One record's changes, conversations and memories, in one list. It spans two apps, so neither can hold it."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.core import signing
from django.db.models import Q
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from entities_app.models import Entity, Proposal
from entities_app.selectors.history import ShownVersion, history, show_versions
from entities_app.selectors.proposals import ShownProposal, list_proposals, show_proposals
from entities_app.selectors.records import access_entity, loaded, readable_records
from memory_app.models import Memory
from memory_app.selectors.conversations import TURNS, Conversation, conversations_with, openings
from memory_app.selectors.memories import list_memories
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

AT_ONCE = 30
KINDS = {
    "all": gettext_lazy("All"),
    "changes": gettext_lazy("Changes"),
    "memories": gettext_lazy("Memories"),
    "conversations": gettext_lazy("Conversations"),
}
OPENING_TURNS = 4
DEEDS = {
    "entity.created": ("plus", gettext_lazy("created this record")),
    "entity.transferred": ("transfer", gettext_lazy("handed it over")),
    "entity.merged": ("merge", gettext_lazy("merged it into another")),
    "entity.absorbed": ("merge", gettext_lazy("merged another record into it")),
    "entity.parted": ("restore", gettext_lazy("undid a merge")),
    "entity.reverted": ("restore", gettext_lazy("went back to an earlier version")),
    "entity.undone": ("restore", gettext_lazy("undid earlier changes")),
    "entity.unlinked": ("trash", gettext_lazy("erased a record that it referred to")),
    "entity.converted": ("settings", gettext_lazy("changed a field's type")),
}
_SALT = "timeline"


@dataclass(frozen=True)
class Position:
    """The last version, memory, conversation and rejection that have been shown."""

    version: int | None = None
    observed_at: str | None = None
    memory: int | None = None
    began_at: str | None = None
    conversation: str = ""
    rejected_at: str | None = None


@dataclass(frozen=True)
class Entry:
    at: datetime
    icon: str
    deed: StrOrPromise
    change: ShownVersion | None = None
    memory: Memory | None = None
    other: Entity | None = None
    """The record that a merge took in."""
    conversation: Conversation | None = None
    opening: Sequence[tuple[str, str]] = ()
    rejection: ShownProposal | None = None


@page(Role.VIEWER, "entity.read")
def timeline(request: PageRequest, type: str, key: str) -> HttpResponse:
    actor, kind, cursor = request.actor, request.GET.get("kind") or "all", request.GET.get("cursor")
    if kind not in KINDS:
        raise Invalid.field("kind", f"Choose one of: {', '.join(KINDS)}.")
    entity, position = access_entity(actor, f"{type}/{key}", follow=False), _position(cursor)
    # The memories and conversations of a merged record show on its survivor.
    sources = {"changes": _changes} | ({} if entity.survivor_id else {"memories": _memories, "conversations": _talks})
    found = [source(actor, entity, position) for name, source in sources.items() if kind in (name, "all")]
    found += [_rejections(actor, entity, position)] if kind in ("changes", "all") else []
    entries = list(islice(heapq.merge(*found, key=lambda entry: entry.at, reverse=True), AT_ONCE))
    more = sum(map(len, found)) > AT_ONCE
    context = {"entity": entity, "entries": entries, "kind": kind, "kinds": KINDS}
    context["cursor"] = _cursor(position, entries) if more else None
    return show(request, "entities/timeline.html#entries" if cursor else "entities/timeline.html", context)


def _changes(actor: Actor, entity: Entity, after: Position) -> list[Entry]:
    versions = history(entity).order_by("-version")
    if after.version is not None:
        versions = versions.filter(version__lt=after.version)
    shown = show_versions(actor, entity, list(versions[: AT_ONCE + 1]))
    merges = [each.version for each in shown if each.version.action == "entity.absorbed"]
    taken = readable_records(actor).filter(public_id__in=[id for version in merges for id in version.derived_from])
    others = {each.public_id: each for each in loaded(taken)}
    return [
        Entry(each.version.at, *_deed(each), each, other=others.get(next(iter(each.version.derived_from), "")))
        for each in shown
    ]


def _deed(change: ShownVersion) -> tuple[str, StrOrPromise]:
    if change.version.action in DEEDS:
        return DEEDS[change.version.action]
    if change.version.proposer:
        return "check", _("accepted a proposal")
    if change.version.fields == ["archived"]:
        return "archive", _("archived it") if change.state["archived"] else _("brought it back from the archive")
    return "edit", _("changed it")


def _rejections(actor: Actor, entity: Entity, after: Position) -> list[Entry]:
    rejected = list_proposals(actor, status=Proposal.Status.REJECTED, entity=entity.reference)
    if entity.survivor_id:
        rejected = rejected.filter(entity=entity)
    if after.rejected_at is not None:
        rejected = rejected.filter(decided_at__lt=after.rejected_at)
    shown = show_proposals(actor, list(rejected.order_by("-decided_at")[: AT_ONCE + 1]))
    return [
        Entry(each.proposal.decided_at or each.proposal.created_at, "close", _("rejected a proposal"), rejection=each)
        for each in shown
    ]


def _memories(actor: Actor, entity: Entity, after: Position) -> list[Entry]:
    memories = list_memories(actor, entity=entity.reference).exclude(TURNS).order_by("-observed_at", "-id")
    if after.observed_at is not None:
        same_moment = Q(observed_at=after.observed_at, id__lt=after.memory)
        memories = memories.filter(Q(observed_at__lt=after.observed_at) | same_moment)
    return [Entry(each.observed_at, "memory", _("remembered"), memory=each) for each in memories[: AT_ONCE + 1]]


def _talks(actor: Actor, entity: Entity, after: Position) -> list[Entry]:
    talks = conversations_with(actor, entity)
    if after.began_at is not None:
        last = datetime.fromisoformat(after.began_at), after.conversation
        talks = [each for each in talks if (each.began_at, each.uid) < last]
    talks = talks[: AT_ONCE + 1]
    said = openings(actor, talks, OPENING_TURNS)
    return [
        Entry(each.began_at, "chat", _("Conversation"), conversation=each, opening=said[each.uid]) for each in talks
    ]


def _position(cursor: str | None) -> Position:
    try:
        return Position(**signing.Signer(salt=_SALT).unsign_object(cursor)) if cursor else Position()
    except signing.BadSignature:
        raise Invalid.field("cursor", "This cursor is not from this list. Start again without it.") from None


def _cursor(start: Position, entries: list[Entry]) -> str:
    reached = dict(vars(start))
    for entry in entries:
        if entry.change:
            reached["version"] = entry.change.version.version
        if entry.rejection:
            reached["rejected_at"] = entry.at.isoformat()
        if entry.memory:
            reached |= {"observed_at": entry.at.isoformat(), "memory": entry.memory.id}
        if entry.conversation:
            reached |= {"began_at": entry.at.isoformat(), "conversation": entry.conversation.uid}
    return signing.Signer(salt=_SALT).sign_object(reached)
