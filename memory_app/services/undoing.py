"""Undoing writes to memories and sessions."""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from entities_app.models import Entity
from memory_app.models import Memory, MemoryVersion, Message, MessageVersion, Session, SessionVersion
from memory_app.selectors.memories import with_links
from memory_app.services.fields import fingerprint
from memory_app.services.pairs import MERGED
from memory_app.services.saving import lock_scopes, repeats_of, save
from memory_app.services.sessions.saving import lock_addresses, merged_variables, note_messages, save_version
from memory_app.services.sessions.summary import drop_stale_summary
from memory_app.services.striking import STRUCK
from memory_app.services.writes import ADDED_LATER, SUPERSEDED, TIMES, UNDONE, Write
from rollbook_core.audit.models import Version
from rollbook_core.audit.undoing.batches import Item, Origins, Undo, Undoer
from rollbook_core.base.errors import Conflict
from rollbook_core.base.paging import by_key
from rollbook_core.search.vectors import NO_EMBEDDINGS, embed_texts
from rollbook_core.tenants.models import Identity

# A memory goes back field by field. Whoever later rewrites or repeats it vouches for what it says.


_MEANING = {"content", "status"}
_TEXT = {"content", "value", "index"}
_PUT = {*_TEXT, "observed_at", "expires_at", "ttl"}
"""What one put of a store item sets together."""


def undo_memories(undo: Undo) -> None:
    memories = MemoryUndoer(undo)
    undo.origins = memories.trace(undo.origins)
    memories.carry_out()


class MemoryUndoer(Undoer):
    kind, model = Memory.KIND, MemoryVersion
    life, gone, marks_whole = "status", (Memory.Status.FORGOTTEN.value, None, None), True
    _embeddings = NO_EMBEDDINGS

    def paths(self, version: Version, before: Version | None) -> set[str]:
        paths = {"status" if name == "superseded_by" else name for name in version.fields}
        if before and version.state.get("valid_until") != before.state.get("valid_until"):
            paths.add("status")
        # A merge or a repeat counts even if it left every field as it was.
        return paths | {"content"} if version.action == MERGED else paths or {"observed_at"}

    def value(self, state: dict[str, Any], path: str) -> Any:
        state = ADDED_LATER | state
        if path == "observed_at":
            return [*state["observed_before"], state["observed_at"]]
        if path != "status":
            return state.get(path)
        superseded = state["status"] == Memory.Status.SUPERSEDED
        return state["status"], *((state["superseded_by"], state["valid_until"]) if superseded else (None, None))

    def keeps(self, later: set[str], path: str, creation: bool, version: Version) -> bool:
        said = _TEXT if version.state.get("key") is None else _PUT
        vouches = not said.isdisjoint(later) or version.action in ("memory.confirmed", "memory.restored")
        return path in later or (vouches and (creation or path in said))

    def has_entries(self, path: str, value: Any) -> bool:
        return path in ("categories", "entities", "holds_despite", "metadata")

    def routine(self, version: Version) -> bool:
        if version.action == STRUCK:
            return True
        return version.actor.kind == Identity.Kind.SYSTEM and version.version > 1 and version.action != UNDONE

    def resting_on(self, path: str, routine: Version, written: set[str]) -> set[str]:
        return written if routine.action == MERGED and path in _MEANING else written & {path}

    def group(self, item: Item) -> Hashable:
        key = item.decision.history[-1].state.get("key")
        return hash(key or "".join(_content(item).casefold().split()))

    def trace(self, origins: Origins) -> Origins:
        """Follow derivations from `origins` and from the target's own writes. Returns all origins found on the way."""
        dependants = self._dependants()
        origins, waiting = dict(origins), self.named()

        def follow(source: str, since: datetime) -> None:
            take([each for each in dependants.get(source, ()) if each.at >= since])

        def take(versions: Sequence[MemoryVersion]) -> None:
            waiting.update(each.memory_id for each in versions if each.id not in self.derived)
            self.derived.update(each.id for each in versions)

        for source, since in origins.items():
            follow(source, since)
        while waiting:
            ids = set(waiting)
            waiting.clear()
            for item in self.survey(ids):
                if unsaid := _unsaid_since(item):
                    origins[item.public_id] = unsaid
                    follow(item.public_id, unsaid)
                if parted := _parted_from(item):
                    replaced = dependants.get(item.public_id, ())
                    take([each for each in replaced if each.action == SUPERSEDED and each.memory.public_id in parted])
        return origins

    def prepare(self, items: Sequence[Item]) -> None:
        recalled = [item for item in items if _MEANING & item.decision.values.keys() and _ends_indexed(item)]
        self._embeddings = embed_texts(self.undo.actor, map(_content, recalled)) if recalled else NO_EMBEDDINGS

    def lock(self, ids: Sequence[int]) -> None:
        """All the scopes that they have been in, since they may move back."""
        scopes = MemoryVersion.objects.filter(memory__in=ids).values_list("state__scope", flat=True).distinct()
        locked: set[str] = set()
        while not (found := set(scopes.all())) <= locked:
            lock_scopes(locked := found)

    def write(self, items: Sequence[Item]) -> None:
        memories = with_links(Memory.objects.all()).in_bulk([item.id for item in items])
        writes = [Write(memories[item.id], UNDONE, item.cause) for item in items]
        for item in items:
            for path, value in item.decision.values.items():
                _set(memories[item.id], path, value)
            if "expires_at" in item.decision.values:
                _keep_alive(memories[item.id])
        # One of them may take over another's fingerprint, and the constraint is checked row by row.
        Memory.objects.filter(id__in=memories).update(fingerprint=None)
        # Those that name a fact are put in line as they are saved, which leaves one of them active.
        wanted = [same for memory in memories.values() if not memory.fact and (same := fingerprint(memory))]
        if len(set(wanted)) < len(wanted) or repeats_of(self.undo.actor, wanted):
            raise Conflict("Another memory in this scope says the same.", code="duplicate")
        save(self.undo.actor, writes, self._embeddings)

    def _dependants(self) -> dict[str, list[MemoryVersion]]:
        """The versions that were worked out from other items, by each of those items."""
        derived = MemoryVersion.objects.exclude(derived_from=[]).exclude(action__in=[UNDONE, "memory.analysed"])
        derived = derived.select_related("memory").only("at", "action", "derived_from", "memory__public_id")
        found = defaultdict(list)
        with self.undo.run.transaction():
            for version in by_key(derived):
                for source in set(version.derived_from) - {version.memory.public_id}:
                    found[source].append(version)
        return found


def _unsaid_since(item: Item) -> datetime | None:
    """From when the memory said something that is now taken back."""
    decision = item.decision
    changed = _MEANING & decision.values.keys()
    numbers = {number for number, path in decision.taken if number == 1 or path in changed}
    return min((version.at for version in decision.versions if version.version in numbers), default=None)


def _parted_from(item: Item) -> set[str]:
    """The memories that were merged into this one, by merges that are taken back."""
    merges = [v for v in item.decision.versions if v.action == MERGED and (v.version, "content") in item.decision.taken]
    return {source for version in merges for source in version.derived_from}


def _content(item: Item) -> str:
    return str(item.decision.values.get("content", item.decision.history[-1].state["content"]))


def _ends_indexed(item: Item) -> bool:
    status, *_ = item.decision.values.get("status", (item.decision.history[-1].state["status"], None))
    return status in (Memory.Status.ACTIVE, Memory.Status.SUPERSEDED)


def _set(memory: Memory, path: str, value: Any) -> None:
    """Records and memories that an earlier version names may have been erased since."""
    if path == "status":
        memory.status = value[0]
        memory.superseded_by = Memory.objects.filter(public_id=value[1]).first() if value[1] else None
        memory.valid_until = value[2] and datetime.fromisoformat(value[2])
    elif path == "observed_at":
        *memory.observed_before, memory.observed_at = map(datetime.fromisoformat, value)
    elif path == "entities":
        present = set(Entity.objects.filter(public_id__in=value).values_list("public_id", flat=True))
        memory.about = [id for id in value if id in present]
    elif path in TIMES:
        setattr(memory, path, value and datetime.fromisoformat(value))
    elif path == "ttl":
        memory.ttl = value and timedelta(seconds=value)
    else:
        setattr(memory, path, value)


def _keep_alive(memory: Memory) -> None:
    """Reads renew a store item without a version, so its lifetime starts afresh."""
    if memory.ttl:
        memory.expires_at = timezone.now() + memory.ttl
    elif memory.expired:
        raise Conflict("Its earlier lifetime has run out, so it would be deleted for good.", code="would_expire")


# Messages are removed or brought back, and variables go back one by one. A closed session stays closed.


VARIABLE = "variables."


def undo_messages(undo: Undo) -> None:
    messages = MessageUndoer(undo)
    undo.origins |= messages.trace()
    messages.carry_out()


def undo_variables(undo: Undo) -> None:
    variables = VariableUndoer(undo)
    variables.note(variables.named())
    variables.carry_out()


class MessageUndoer(Undoer):
    kind, model = Message.KIND, MessageVersion
    life, gone = "removed", True

    def trace(self) -> Origins:
        """The messages that are taken back. The trail still knows those of sessions that have expired."""
        origins = {
            item.public_id: item.decision.history[0].at
            for item in self.survey(self.named())
            if (1, "removed") in item.decision.taken
        }
        with self.undo.run.transaction():
            written = self.undo.target.events().filter(action="message.created")
            return {id: at for id, at in written.values_list("target", "at") if self.undo.target.covers(id)} | origins

    def lock(self, ids: Sequence[int]) -> None:
        lock_addresses(Session.objects.filter(messages__in=ids).only("scope", "name").distinct())

    def write(self, items: Sequence[Item]) -> None:
        actor = self.undo.actor
        messages = Message.objects.prefetch_related("session").in_bulk([item.id for item in items])
        for item in items:
            message = messages[item.id]
            message.removed, message.version = item.decision.values["removed"], message.version + 1
            message.save(update_fields=["removed", "version"])
            session = message.session
            session.message_count += -1 if message.removed else 1
            session.save(update_fields=["message_count"])
            drop_stale_summary(actor, session, message)
            if session.retired:
                # Its messages have left the index, and must not return to it.
                message.content = ""
            note_messages(actor, [message], "message.undone", item.cause)


class VariableUndoer(Undoer):
    kind, model = "session", SessionVersion

    def paths(self, version: Version, before: Version | None) -> set[str]:
        old, new = before.state["variables"] if before else {}, version.state["variables"]
        return {VARIABLE + name for name in old | new if _spelt(old.get(name)) != _spelt(new.get(name))}

    def value(self, state: dict[str, Any], path: str) -> Any:
        return _spelt(state["variables"].get(path.removeprefix(VARIABLE)))

    def keeps(self, later: set[str], path: str, creation: bool, version: Version) -> bool:
        return path in later

    def lock(self, ids: Sequence[int]) -> None:
        lock_addresses(Session.objects.filter(id__in=ids).only("scope", "name"))

    def write(self, items: Sequence[Item]) -> None:
        sessions = Session.objects.in_bulk([item.id for item in items])
        for item in items:
            values = item.decision.values.items()
            changes = {path.removeprefix(VARIABLE): value and json.loads(value) for path, value in values}
            variables = merged_variables(sessions[item.id].variables, changes)
            save_version(self.undo.actor, sessions[item.id], "session.undone", item.cause, variables=variables)


def _spelt(value: Any) -> str | None:
    """As JSON, in which 1 and true differ."""
    return None if value is None else json.dumps(value, sort_keys=True, ensure_ascii=False)
