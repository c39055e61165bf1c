"""Finding every memory and session that holds what is to be erased, and deleting them for good."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from heapq import nlargest

from django.db.models import Min, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Collate

from entities_app.models import Entity
from memory_app.mem0.scopes import of_customers
from memory_app.models import USER, ArchiveRule, Memory, MemoryVersion, Message, Pair, Session
from memory_app.selectors.conversations import TURNS
from memory_app.services import saving
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.pairs import MERGED
from memory_app.services.sessions import saving as session_saving
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.paging import by_key
from rollbook_core.kinds.erasing import Eraser, Ids, Subject, ids_of, index_counts, require_present
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within
from rollbook_core.tenants.transactions import LOCK_SLOTS, lock_names

BATCH = 250
FEW_SESSIONS = 20
NAMES_FOR_EVERY_LOCK_SLOT = [str(number) for number in range(16 * LOCK_SLOTS)]
"""Between them, these take every slot of a lock."""
_CARRY_NO_TEXT = ("memory.superseded", "memory.analysed", "memory.archived", "memory.undone")


class MemoryEraser(Eraser):
    counted = {
        "memory": "Memories",
        "memory_version": "Versions of memories",
        "pair": "Pairs in the list of duplicates",
        "session": "Sessions",
        "message": "Messages",
        "summary": "Summaries",
        "archive_rule": "Archiving rules",
    }
    restarts = [ANALYSE]

    @classmethod
    def checked(cls, actor: Actor, asked: Subject) -> Subject:
        require_present(Memory, asked.memories, field="memories")
        ended = set(_turns_in(asked.sessions).values_list("thread", flat=True))
        require_present(Session, [uid for uid in asked.sessions if uid not in ended], field="sessions")
        return asked

    def find(self) -> None:
        """Those named, those that are or ever were in the scope or about the records, and all that share their text."""
        subject, records = self.erasure.subject, list(self.erasure.found[Entity.KIND].values())
        scopes = [subject.scope] if subject.scope else []
        linked = Q(links__entity__public_id__in=records) | Q(public_id__in=subject.sessions)
        self.sessions = ids_of(Session.objects.filter(within("scope", scopes) | linked))
        self.messages = ids_of(Message.objects.filter(session__in=self.sessions))
        ever = within("was_in", scopes) | (Q(state__entities__has_any_keys=records) if records else Q())
        ever |= of_customers(Entity.objects.filter(public_id__in=records).select_related("type"), "was_in")
        versions = MemoryVersion.objects.annotate(was_in=Collate(KT("state__scope"), "C")).filter(ever)
        held = versions.values_list("memory__public_id", flat=True).distinct()
        said = {*self.messages.values(), *_said_in([*subject.sessions, *self.sessions.values()])}
        found = _with_shared_text({*subject.memories, *held, *said, *self.erasure.gone})
        self.memories = ids_of(Memory.objects.filter(public_id__in=found))
        self.rules = ids_of(ArchiveRule.objects.filter(within("scope", scopes)))
        self.erasure.found.update(
            {
                Memory.KIND: self.memories,
                "session": self.sessions,
                Message.KIND: self.messages,
                "archive_rule": self.rules,
                "conversation": self._ended_conversations(),
            }
        )
        self.erasure.sources.update(self.memories.values())

    def is_large(self) -> bool:
        return max(len(self.memories), len(self.messages)) > BATCH or len(self.sessions) > FEW_SESSIONS

    def erase_ahead(self, actor: Actor) -> dict[str, int]:
        """The newest first, so that what was derived goes before its source."""
        if self.memories:
            ids = nlargest(BATCH, self.memories)
            scopes = set(Memory.objects.filter(id__in=ids).values_list("scope", flat=True))
            saving.lock_scopes(scopes)
            # One that has moved meanwhile is left to the last transaction.
            held = list(ids_of(Memory.objects.filter(id__in=ids, scope__in=scopes)))
            counts = _memory_counts(held) | index_counts(Memory.KIND, held)
            saving.remove(actor, Memory.objects.filter(id__in=held), "memory.erased")
            for id in ids:
                del self.memories[id]
            return counts
        if self.sessions:
            sessions = Session.objects.filter(id=self.sessions.popitem()[0])
            session_saving.lock_addresses(list(sessions))
            messages = list(ids_of(Message.objects.filter(session__in=sessions)))
            counts = _session_counts(sessions, messages) | index_counts(Message.KIND, messages)
            _remove_sessions(actor, sessions)
            return counts
        return {}

    def lock(self) -> None:
        """Wait for every writer of memories and sessions, since one in any scope may be linking to an erased record."""
        lock_names("session", NAMES_FOR_EVERY_LOCK_SLOT)
        saving.lock_scopes(NAMES_FOR_EVERY_LOCK_SLOT)

    def counts(self) -> dict[str, int]:
        sessions = Session.objects.filter(id__in=self.sessions)
        counts = _memory_counts(self.memories) | _session_counts(sessions, self.messages)
        return counts | {"archive_rule": len(self.rules)}

    def texts(self) -> Iterator[str]:
        """An assistant says the same to everyone."""
        for ids in _batches(self.memories):
            versions = MemoryVersion.objects.filter(memory__in=ids, memory__role__in=["", USER])
            yield from by_key(versions.values_list("state__content", flat=True))

    def mentions(self) -> dict[tuple[str, str], str]:
        """The sessions that these memories were promoted from, and that stay."""
        derived = self._versions().exclude(derived_from=[]).values_list("derived_from", flat=True)
        messages = Message.objects.filter(public_id__in={source for sources in derived for source in sources})
        staying = messages.exclude(session__in=self.sessions).values_list("session__public_id", flat=True)
        return {("session", id): "source" for id in staying}

    def erase(self, actor: Actor) -> None:
        for ids in _batches(self.memories):
            saving.remove(actor, Memory.objects.filter(id__in=ids), "memory.erased")
        if erased := {*self.memories.values(), *self.erasure.gone}:
            _drop_references(erased)
        _remove_sessions(actor, Session.objects.filter(id__in=self.sessions))
        ArchiveRule.objects.filter(id__in=self.rules).delete()
        record(actor, *(Change("archive_rule.erased", id) for id in self.rules.values()))

    def _ended_conversations(self) -> Ids:
        """The uids of the sessions of which only turns were left, if all of those go. Receipts still name them."""
        turns = Memory.objects.filter(TURNS, id__in=self.memories)
        ended = dict(turns.values_list("thread").annotate(Min("id")))
        scopes = turns.values("scope")
        staying = _turns_in(ended).filter(scope__in=scopes).exclude(id__in=self.memories).values_list("thread")
        live = Session.objects.filter(public_id__in=ended).values_list("public_id")
        going = ended.keys() - {uid for (uid,) in (*staying.distinct(), *live)}
        return {ended[uid]: uid for uid in going}

    def _versions(self) -> QuerySet[MemoryVersion]:
        return MemoryVersion.objects.filter(memory__in=self.memories)


def _turns_in(uids: Collection[str]) -> QuerySet[Memory]:
    return Memory.objects.filter(TURNS, thread__in=uids)


def _said_in(uids: Collection[str]) -> set[str]:
    """The turns that were kept of these sessions, and the messages that they came from, which may be gone."""
    first = MemoryVersion.objects.filter(memory__in=_turns_in(uids), version=1)
    return {id for own, sources in first.values_list("memory__public_id", "derived_from") for id in (own, *sources)}


def _batches(ids: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(ids)
    return (ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))


def _memory_counts(ids: Collection[int]) -> dict[str, int]:
    return {
        "memory": len(ids),
        "memory_version": MemoryVersion.objects.filter(memory__in=ids).count(),
        "pair": Pair.objects.filter(Q(first__in=ids) | Q(second__in=ids)).count(),
    }


def _session_counts(sessions: QuerySet[Session], messages: Collection[int]) -> dict[str, int]:
    return {"session": sessions.count(), "message": len(messages), "summary": sessions.exclude(summary="").count()}


def _remove_sessions(actor: Actor, sessions: QuerySet[Session]) -> None:
    for session in sessions.all():
        # A promotion that is under way does not keep it.
        session.promotion = Session.Promotion.NONE
        session_saving.remove(actor, session, "session.erased")


def _drop_references(erased: set[str]) -> None:
    """A memory that stays no longer names an erased one as its successor, or as not outdating it."""
    naming = Q(state__superseded_by__startswith=Memory.id_prefix) | Q(state__holds_despite__0__isnull=False)
    for version in by_key(MemoryVersion.objects.filter(naming).only("state")):
        state = dict(version.state)
        if state.get("superseded_by") in erased:
            state["superseded_by"] = None
        if "holds_despite" in state:
            state["holds_despite"] = [id for id in state["holds_despite"] if id not in erased]
        if state != version.state:
            MemoryVersion.objects.filter(id=version.id).update(state=state)
    for id, held in by_key(Memory.objects.exclude(holds_despite=[]).values_list("id", "holds_despite")):
        if not erased.isdisjoint(held):
            Memory.objects.filter(id=id).update(holds_despite=[each for each in held if each not in erased])


def _with_shared_text(ids: set[str]) -> set[str]:
    """Text flows to what is derived from an item. Both sides of a merge hold the same."""
    shares = defaultdict(set)
    derived = MemoryVersion.objects.exclude(derived_from=[]).exclude(action__in=_CARRY_NO_TEXT)
    for id, action, sources in by_key(derived.values_list("memory__public_id", "action", "derived_from")):
        for source in sources:
            shares[source].add(id)
        if action == MERGED:
            shares[id].update(sources)
    found, new = set(ids), ids
    while new := {other for id in new for other in shares.get(id, ())} - found:
        found |= new
    return found
