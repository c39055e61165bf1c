"""Striking an erased person's words out of a memory or a session that stays."""

from memory_app.models import Memory, Message, MessageVersion, Session
from memory_app.selectors.memories import with_links
from memory_app.services import saving
from memory_app.services.fields import fingerprint
from memory_app.services.sessions.saving import index_record, lock_addresses
from memory_app.services.writes import Write
from rollbook_core.kinds.erasing import strike_rows
from rollbook_core.kinds.marks import Marks
from rollbook_core.search.indexing import update_index
from rollbook_core.tenants.actors import Actor

STRUCK = "memory.struck"
_WORDS = ("content", "categories", "metadata", "source", "speaker", "fact", "value")
"""Its scope, thread and key are how callers find it, so they stay."""


def strike_memory(actor: Actor, public_id: str, marks: Marks) -> None:
    """One that then says the same as another is forgotten."""
    memories, locked = with_links(Memory.objects.filter(public_id=public_id)), None
    while (memory := memories.get()).scope != locked:
        saving.lock_scopes([locked := memory.scope])
    strike_rows(memory.versions.all(), marks, "source reason", state=_WORDS)
    write = Write(memory, STRUCK)
    for name in _WORDS:
        setattr(memory, name, marks.struck(getattr(memory, name)))
    if (same := fingerprint(memory)) != memory.fingerprint and saving.repeats_of(actor, [same]):
        memory.status = Memory.Status.FORGOTTEN
    if write.alters():
        saving.save(actor, [write])


def strike_session(actor: Actor, public_id: str, marks: Marks) -> None:
    sessions = Session.objects.filter(public_id=public_id)
    lock_addresses(sessions)
    session = sessions.get()
    messages = Message.objects.filter(session=session)
    named = [id for id, *said in messages.values_list("id", "content", "name") if marks.hinted_in(said)]
    strike_rows(sessions, marks, "variables summary")
    strike_rows(session.versions.all(), marks, "source reason", state=("variables", "summary"))
    strike_rows(messages, marks, "content name metadata item")
    strike_rows(MessageVersion.objects.filter(message__session=session), marks, "source reason")
    indexed = messages.filter(id__in=named, removed=False, session__retired=False).exclude(content="")
    update_index(actor, Message.KIND, put=[index_record(message) for message in indexed.select_related("session")])
