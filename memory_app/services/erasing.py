"""Finding every memory and session that holds what is to be erased, and deleting them for good."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Collate

from entities_app.models import Entity
from memory_app.models import ArchiveRule, Memory, MemoryVersion, Message, Pair, Session
from memory_app.services import saving
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.pairs import MERGED
from memory_app.services.sessions import saving as session_saving
from rollbook_core.audit.trail import Change, record
from rollbook_core.kinds.erasing import Eraser, Subject, ids_of, require_present
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within
from rollbook_core.tenants.transactions import LOCK_SLOTS, lock_names

BATCH = 1_000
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
        return asked

    def find(self) -> None:
        """Those named, those that are or ever were in the scope or about the records, and all that share their text."""
        subject, records = self.erasure.subject, list(self.erasure.found[Entity.KIND].values())
        scopes = [subject.scope] if subject.scope else []
        linked = Q(links__entity__public_id__in=records)
        self.sessions = ids_of(Session.objects.filter(within("scope", scopes) | linked))
        self.messages = ids_of(Message.objects.filter(session__in=self.sessions))
        ever = within("was_in", scopes) | (Q(state__entities__has_any_keys=records) if records else Q())
        versions = MemoryVersion.objects.annotate(was_in=Collate(KT("state__scope"), "C")).filter(ever)
        held = versions.values_list("memory__public_id", flat=True).distinct()
        found = _with_shared_text({*subject.memories, *held, *self.messages.values()})
        self.memories = ids_of(Memory.objects.filter(public_id__in=found))
        self.rules = ids_of(ArchiveRule.objects.filter(within("scope", scopes)))
        self.erasure.found.update(
            {
                Memory.KIND: self.memories,
                "session": self.sessions,
                Message.KIND: self.messages,
                "archive_rule": self.rules,
            }
        )
        self.erasure.sources.update(self.memories.values())

    def lock(self) -> None:
        """Wait for every writer of memories and sessions, since one in any scope may be linking to an erased record."""
        lock_names("session", NAMES_FOR_EVERY_LOCK_SLOT)
        saving.lock_scopes(NAMES_FOR_EVERY_LOCK_SLOT)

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

    def texts(self) -> Iterator[str]:
        return self._versions().values_list("state__content", flat=True).iterator()

    def mentions(self) -> dict[tuple[str, str], str]:
        """The sessions that these memories were promoted from, and that stay."""
        derived = self._versions().exclude(derived_from=[]).values_list("derived_from", flat=True)
        messages = Message.objects.filter(public_id__in={source for sources in derived for source in sources})
        staying = messages.exclude(session__in=self.sessions).values_list("session__public_id", flat=True)
        return {("session", id): "source" for id in staying}

    def erase(self, actor: Actor) -> None:
        replaced = MemoryVersion.objects.filter(state__superseded_by__in=list(self.memories.values()))
        for version in replaced.exclude(memory__in=self.memories) if self.memories else ():
            version.state["superseded_by"] = None
            version.save(update_fields=["state"])
        self._drop_rejections()
        ids = list(self.memories)
        for start in range(0, len(ids), BATCH):
            saving.remove(actor, Memory.objects.filter(id__in=ids[start : start + BATCH]), "memory.erased")
        for session in Session.objects.filter(id__in=self.sessions):
            # A promotion that is under way does not keep it.
            session.promotion = Session.Promotion.NONE
            session_saving.remove(actor, session, "session.erased")
        ArchiveRule.objects.filter(id__in=self.rules).delete()
        record(actor, *(Change("archive_rule.erased", id) for id in self.rules.values()))

    def _drop_rejections(self) -> None:
        """A memory that stays no longer names an erased one as not outdating it."""
        erased = set(self.memories.values())
        for version in MemoryVersion.objects.filter(state__holds_despite__has_any_keys=list(erased)) if erased else ():
            version.state["holds_despite"] = [id for id in version.state["holds_despite"] if id not in erased]
            version.save(update_fields=["state"])
        for memory in Memory.objects.filter(holds_despite__overlap=list(erased)):
            memory.holds_despite = [id for id in memory.holds_despite if id not in erased]
            memory.save(update_fields=["holds_despite"])

    def _versions(self) -> QuerySet[MemoryVersion]:
        return MemoryVersion.objects.filter(memory__in=self.memories)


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
