"""Messages are removed or brought back, and variables go back one by one. A closed session stays closed."""

import json
from collections.abc import Sequence
from typing import Any

from memory_app.models.sessions import Message, MessageVersion, Session, SessionVersion
from memory_app.services.sessions.fields import merged_variables
from memory_app.services.sessions.saving import lock_addresses, note_messages, save_version
from memory_app.services.sessions.summary import drop_stale_summary
from rollbook_core.audit.models import Version
from rollbook_core.audit.undoing.batches import Item, Undoer
from rollbook_core.audit.undoing.target import Origins

VARIABLE = "variables."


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
            return dict(written.values_list("target", "at")) | origins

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

    def keeps(self, later: set[str], path: str, creation: bool) -> bool:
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
