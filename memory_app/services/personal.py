"""The memories and conversations in one person's export."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.utils import timezone

from entities_app.models import Entity
from entities_app.services.personal import other_people
from memory_app.mem0.scopes import of_customers
from memory_app.models import Memory, MemoryLink, MemoryVersion, Session
from memory_app.privacy import clearance_of
from memory_app.selectors.conversations import session_name
from memory_app.services.sessions.keeping import own_words
from rollbook_core.base.paging import by_key
from rollbook_core.kinds.personal import Person, author, written


def memory_sections(person: Person) -> dict[str, Any]:
    memories = _own_memories(person)
    statements = [each for each in memories if not each.is_turn]
    earlier = _earlier_versions(person, statements)
    return {
        "memories": [_memory(each) | {"history": earlier[each.id]} for each in statements],
        "conversations": _conversations(person, [each for each in memories if each.is_turn]),
    }


def _others_among(person: Person, ids: Iterable[str]) -> set[str]:
    others = set(other_people(person).filter(public_id__in=set(ids)).values_list("public_id", flat=True))
    person.related |= others
    return others


def _own_memories(person: Person) -> list[Memory]:
    """Those about the person and nobody else, and those about nobody in a scope that is named after the person."""
    theirs = Q(id__in=MemoryLink.objects.filter(entity__public_id__in=person.records).values("memory"))
    for record in Entity.objects.filter(public_id__in=person.records).select_related("type"):
        named = Q(scope__endswith=f"/{record.reference}") | Q(scope__contains=f"/{record.reference}/")
        theirs |= Q(about=[]) & (named | of_customers([record]))
    found = [each for each in by_key(Memory.objects.filter(theirs).select_related("author")) if not each.expired]
    others, own = _others_among(person, (id for each in found for id in each.about)), []
    for memory in sorted(found, key=lambda each: (each.observed_at, each.id)):
        if not clearance_of(person.actor).allows(memory):
            person.withheld["private_memories"] += 1
        elif others.intersection(memory.about):
            person.withheld["shared_memories"] += 1
        else:
            own.append(memory)
    return own


def _memory(memory: Memory) -> dict[str, Any]:
    return {
        "id": memory.public_id,
        "content": memory.content,
        **({"key": memory.key, "value": memory.value} if memory.is_item else {}),
        "status": memory.status,
        "observed_at": memory.observed_at,
        "by": author(memory.author),
        "categories": memory.categories,
        "metadata": memory.metadata,
        "source": memory.source or None,
    }


def _earlier_versions(person: Person, memories: list[Memory]) -> dict[int, list[dict[str, Any]]]:
    """Those in which it was about someone else, or private to someone else, are left out."""
    versions = list(MemoryVersion.objects.filter(memory__in=memories).select_related("actor").order_by("id"))
    others = _others_among(person, (id for each in versions for id in each.state["entities"]))
    opened = {each.id for each in memories if clearance_of(person.actor).opens(each.author_id)}
    found = defaultdict(list)
    for each in versions:
        if others.isdisjoint(each.state["entities"]) and (each.memory_id in opened or not each.state["private"]):
            found[each.memory_id].append(written(each) | {"content": each.state["content"]})
    return found


def _conversations(person: Person, turns: list[Memory]) -> list[dict[str, Any]]:
    """Instructions, tool traffic and pasted context are left out, since they may hold anyone's data."""
    found: dict[str, dict[str, Any]] = {}
    for turn in turns:
        ended = {"uid": turn.thread, "id": session_name(turn.source), "began_at": turn.observed_at, "turns": []}
        said = {"at": turn.observed_at, "role": turn.role, "content": turn.content}
        found.setdefault(turn.thread, ended)["turns"].append(said)
    live = Session.objects.filter(links__entity__public_id__in=person.records, expires_at__gt=timezone.now())
    for session in live.distinct():
        if _others_among(person, session.entities.values_list("public_id", flat=True)):
            person.withheld["shared_conversations"] += 1
            continue
        messages = [each for each in session.messages.filter(removed=False).order_by("position") if each.side]
        found[session.public_id] = {
            "uid": session.public_id,
            "id": session.name,
            "began_at": messages[0].said_at if messages else session.created_at,
            "summary": session.summary or None,
            "variables": session.variables,
            "turns": [
                {"at": each.said_at, "role": each.side, "content": words}
                for each in messages
                if (words := own_words(each.content))
            ],
        }
    return sorted(found.values(), key=lambda each: each["began_at"])
