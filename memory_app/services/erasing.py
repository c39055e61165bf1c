"""Finding every memory and session that holds what is to be erased, and deleting them for good."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Collate

from memory_app.models import ArchiveRule, Memory, MemoryVersion, Message, Pair, Session, SessionVersion
from memory_app.services import saving
from memory_app.services.pairs import MERGED
from memory_app.services.sessions import saving as session_saving
from rollbook_core.audit.trail import Change, record
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within
from rollbook_core.tenants.transactions import LOCK_SLOTS, lock_names

BATCH = 1_000
NAMES_FOR_EVERY_LOCK_SLOT = [str(number) for number in range(16 * LOCK_SLOTS)]
"""Between them, these take every slot of a lock."""
_CARRY_NO_TEXT = ("memory.superseded", "memory.analysed", "memory.archived", "memory.undone")

Ids = dict[int, str]
"""Public ids, by the keys of their rows."""


@dataclass(frozen=True)
class Memories:
    memories: Ids
    sessions: Ids
    messages: Ids
    rules: Ids

    def counts(self) -> dict[str, int]:
        sessions = Session.objects.filter(id__in=self.sessions)
        return {
            "memory": len(self.memories),
            "memory_version": self._versions().count(),
            "pair": Pair.objects.filter(Q(first__in=self.memories) | Q(second__in=self.memories)).count(),
            "session": len(self.sessions),
            "message": len(self.messages),
            "summary": sessions.exclude(summary="").count(),
            "archive_rule": len(self.rules),
        }

    def contents(self) -> Iterator[str]:
        return self._versions().values_list("state__content", flat=True).iterator()

    def source_sessions(self) -> set[str]:
        """The sessions that these memories were promoted from, and that stay."""
        derived = self._versions().exclude(derived_from=[]).values_list("derived_from", flat=True)
        messages = Message.objects.filter(public_id__in={source for sources in derived for source in sources})
        return set(messages.exclude(session__in=self.sessions).values_list("session__public_id", flat=True))

    def erase(self, actor: Actor) -> None:
        """Call under `lock_everything`."""
        replaced = MemoryVersion.objects.filter(state__superseded_by__in=list(self.memories.values()))
        for version in replaced.exclude(memory__in=self.memories) if self.memories else ():
            version.state["superseded_by"] = None
            version.save(update_fields=["state"])
        ids = list(self.memories)
        for start in range(0, len(ids), BATCH):
            saving.remove(actor, Memory.objects.filter(id__in=ids[start : start + BATCH]), "memory.erased")
        for session in Session.objects.filter(id__in=self.sessions):
            # A promotion that is under way does not keep it.
            session.promotion = Session.Promotion.NONE
            session_saving.remove(actor, session, "session.erased")
        ArchiveRule.objects.filter(id__in=self.rules).delete()
        record(actor, *(Change("archive_rule.erased", id) for id in self.rules.values()))

    def _versions(self) -> QuerySet[MemoryVersion]:
        return MemoryVersion.objects.filter(memory__in=self.memories)


def lock_everything() -> None:
    """Wait for every writer of memories and sessions, since one in any scope may be linking to an erased record."""
    lock_names("session", NAMES_FOR_EVERY_LOCK_SLOT)
    saving.lock_scopes(NAMES_FOR_EVERY_LOCK_SLOT)


def find_memories(*, named: Collection[str], scope: str | None, records: Collection[str]) -> Memories:
    """Those named, those that are or ever were in the scope or about these records, and all that share their text."""
    scopes = [scope] if scope else []
    sessions = _ids(Session.objects.filter(within("scope", scopes) | Q(links__entity__public_id__in=records)))
    messages = _ids(Message.objects.filter(session__in=sessions))
    ever = within("was_in", scopes) | (Q(state__entities__has_any_keys=list(records)) if records else Q())
    versions = MemoryVersion.objects.annotate(was_in=Collate(KT("state__scope"), "C")).filter(ever)
    found = {*named, *versions.values_list("memory__public_id", flat=True).distinct(), *messages.values()}
    memories = _ids(Memory.objects.filter(public_id__in=_with_shared_text(found)))
    return Memories(memories, sessions, messages, _ids(ArchiveRule.objects.filter(within("scope", scopes))))


def missing_memories(ids: Collection[str]) -> set[str]:
    return set(ids) - set(_ids(Memory.objects.filter(public_id__in=ids)).values())


def users_text() -> Iterator[tuple[str, str, Any]]:
    """Kind, id and text of every memory, session and rule, history included."""
    for id, state, *more in MemoryVersion.objects.values_list(
        "memory__public_id", "state", "source", "reason"
    ).iterator():
        told = [value for name, value in state.items() if name not in ("status", *saving.TIMES)]
        yield Memory.KIND, id, [told, more]
    for id, *text in Session.objects.values_list("public_id", "scope", "name").iterator():
        yield "session", id, text
    states = SessionVersion.objects.values_list("session__public_id", "state__variables", "state__summary")
    said = Message.objects.values_list("session__public_id", "content", "name", "metadata", "item")
    for rows in (states, said):
        for row in rows.iterator():
            yield "session", row[0], row[1:]
    for id, scope in ArchiveRule.objects.values_list("public_id", "scope"):
        yield "archive_rule", id, scope


def _ids(rows: QuerySet[Any]) -> Ids:
    return dict(rows.values_list("id", "public_id"))


def _with_shared_text(ids: set[str]) -> set[str]:
    """Text flows to what is derived from an item. Both sides of a merge hold the same."""
    shares = defaultdict(set)
    derived = MemoryVersion.objects.exclude(derived_from=[]).exclude(action__in=_CARRY_NO_TEXT)
    for id, action, sources in derived.values_list("memory__public_id", "action", "derived_from").iterator():
        for source in sources:
            shares[source].add(id)
        if action == MERGED:
            shares[id].update(sources)
    found, new = set(ids), ids
    while new := {other for id in new for other in shares.get(id, ())} - found:
        found |= new
    return found
