"""The app's kinds of data: memories, archiving rules, sessions and their messages."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from entities_app.selectors.showing import load_links
from entities_app.values.fields import link_to
from memory_app.models import (
    ArchiveRule,
    Memory,
    MemoryLink,
    MemoryVersion,
    Message,
    MessageVersion,
    Pair,
    Session,
    SessionLink,
    SessionVersion,
)
from memory_app.privacy import clearance_of
from memory_app.selectors.about import references_of
from memory_app.selectors.conversations import uids_called
from memory_app.selectors.memories import memories_in
from memory_app.selectors.sessions import reachable_sessions
from memory_app.selectors.tidying import list_rules
from memory_app.services import saving
from memory_app.services.archiving import delete_rule
from memory_app.services.erasing import MemoryEraser
from memory_app.services.fields import fingerprint, write_links
from memory_app.services.personal import memory_sections
from memory_app.services.sessions import saving as session_saving
from memory_app.services.sessions.closing import PROMOTE
from memory_app.services.striking import strike_memory, strike_session
from memory_app.services.undoing import VARIABLE, undo_memories, undo_messages, undo_variables
from memory_app.services.writes import ADDED_LATER, TIMES, WORKED_OUT
from rollbook_core.audit.models import ReceiptItem
from rollbook_core.audit.selectors import AsServed, Difference, ServedStatus, at_versions, state_differences
from rollbook_core.base.paging import by_key
from rollbook_core.kinds import DataKind, Indexed, Naming, Total, register
from rollbook_core.kinds.erasing import Review, among
from rollbook_core.kinds.tables import REBUILT, VERSION, Table, in_batches, require_clean
from rollbook_core.search.indexing import Record
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.quotas import Resource
from rollbook_core.tenants.scopes import clean_scope

_WITH_MEMORIES = "With the memories."


def _save_memories(memories: list[Memory]) -> None:
    for memory in memories:
        require_clean(memory.scope, clean_scope(memory.scope))
        memory.fingerprint = fingerprint(memory)
    write_links(Memory.objects.bulk_create(memories))


def _index_memories(actor: Actor) -> Iterator[tuple[list[Record], str]]:
    for memories in in_batches(actor, Memory.objects.exclude(status=Memory.Status.FORGOTTEN)):
        yield [saving.index_record(memory) for memory in memories if saving.is_searchable(memory)], ""


def _memories_users_text(ids: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    versions = among(MemoryVersion.objects.all(), ids, "memory")
    for id, state, *more in by_key(versions.values_list("memory__public_id", "state", "source", "reason")):
        yield id, [[value for name, value in state.items() if name not in ("status", *TIMES, *WORKED_OUT)], more]


def _memories_served(reader: Actor, items: Sequence[ReceiptItem]) -> Iterator[AsServed]:
    for version in MemoryVersion.objects.filter(at_versions("memory", items)).select_related("memory"):
        memory, state = version.memory, dict(version.state)
        if memory.expired:
            yield AsServed(memory.public_id, version.version, ServedStatus.EXPIRED)
        elif (memory.private or state["private"]) and not clearance_of(reader).opens(memory.author_id):
            yield AsServed(memory.public_id, version.version, ServedStatus.PRIVATE)
        else:
            content = state.pop("content")
            yield AsServed(memory.public_id, version.version, ServedStatus.AVAILABLE, content, state, memory.version)


def _differences(reader: Actor, versions: Sequence[MemoryVersion]) -> list[Difference] | None:
    if versions[-1].memory.expired:
        return None
    references = references_of(reader, [each.state["entities"] for each in versions])
    states = [ADDED_LATER | each.state | {"observed_before": []} for each in versions]
    return state_differences([state | {"entities": about} for state, about in zip(states, references, strict=True)])


def _undone_value(reader: Actor, state: dict[str, Any], path: str) -> Any:
    if path != "entities":
        return state.get(path)
    links = [link_to(id) for id in state.get(path) or ()]
    return load_links(reader, [links]).shown(links)


MEMORIES = DataKind(
    name=Memory.KIND,
    model=Memory,
    visible=lambda actor: memories_in(actor, actor.grants.readable),
    naming=Naming("content", "memory"),
    quota=(Resource.MEMORIES, lambda: Memory.objects.filter(status=Memory.Status.ACTIVE).count()),
    total=Total("Memories", "Memories"),
    indexed=Indexed(lambda ids: map(saving.index_record, Memory.objects.filter(id__in=ids)), _index_memories),
    users_text=_memories_users_text,
    review=Review(strike=strike_memory, erase="memories"),
    as_served=_memories_served,
    differences=_differences,
    tables=[
        Table(
            "memories",
            Memory,
            """public_id scope content categories importance metadata source private observed_at expires_at thread
            speaker about author status superseded_by analysis analysis_error left_out narrowed compared key value index
            ttl version created_at updated_at fact valid_until observed_before holds_despite role""",
            {"fingerprint": REBUILT},
            save=_save_memories,
        ),
        Table("memory_versions", MemoryVersion, f"memory {VERSION}"),
        Table(
            "memory_pairs", Pair, "public_id first second kind likeness note status created_at settled_by settled_at"
        ),
    ],
    personal=memory_sections,
    left_out={MemoryLink: REBUILT},
    undo=undo_memories,
    undone_value=_undone_value,
    why_left={
        "duplicate": "Another memory in its scope now says the same.",
        "would_expire": "Its earlier lifetime has run out, so going back would delete it for good.",
    },
    eraser=MemoryEraser,
)

RULES = DataKind(
    name="archive_rule",
    model=ArchiveRule,
    visible=list_rules,
    naming=Naming("scope", "archive-rule"),
    users_text=lambda ids: among(ArchiveRule.objects.all(), ids).values_list("public_id", "scope"),
    review=Review(erase=lambda actor, id: delete_rule(actor=actor, rule_id=id)),
    tables=[
        Table(
            "archive_rules",
            ArchiveRule,
            "public_id scope older_than_days max_importance enabled version archived created_at",
        )
    ],
    undo="A rule is changed back by hand.",
    eraser=_WITH_MEMORIES,
)


def _sessions_users_text(ids: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    names = among(Session.objects.all(), ids).values_list("public_id", "scope", "name")
    states = among(SessionVersion.objects.all(), ids, "session").values_list(
        "session__public_id", "state__variables", "state__summary", "source", "reason"
    )
    said = among(Message.objects.all(), ids, "session").values_list(
        "session__public_id", "content", "name", "metadata", "item"
    )
    causes = among(MessageVersion.objects.exclude(source="", reason=""), ids, "message__session").values_list(
        "message__session__public_id", "source", "reason"
    )
    for rows in (names, states, said, causes):
        for row in by_key(rows):
            yield row[0], row[1:]


def _summaries_served(reader: Actor, items: Sequence[ReceiptItem]) -> Iterator[AsServed]:
    for version in SessionVersion.objects.filter(at_versions("session", items)).select_related("session"):
        session, summary = version.session, version.state["summary"]
        yield _while_alive(session, AsServed(session.public_id, version.version, content=summary))


def _while_alive(session: Session, shown: AsServed) -> AsServed:
    if session.retired or session.expired:
        return AsServed(shown.id, shown.version, ServedStatus.REMOVED if session.retired else ServedStatus.EXPIRED)
    return shown


def _resume_promotions(actor: Actor) -> None:
    for session in Session.objects.filter(promotion=Session.Promotion.PENDING).select_related("closed_by", "author"):
        closer = replace(actor, identity=session.closed_by or session.author)
        key = f"{session.public_id}:{closer.identity.id}"
        enqueue(actor=closer, kind=PROMOTE, payload={"session": session.public_id}, key=key)


SESSIONS = DataKind(
    name="session",
    model=Session,
    visible=reachable_sessions,
    naming=Naming("name", "session"),
    called=uids_called,
    users_text=_sessions_users_text,
    review=Review(strike=strike_session, erase="sessions"),
    as_served=_summaries_served,
    tables=[
        Table(
            "sessions",
            Session,
            """public_id scope name author variables message_count last_position summary summarised_through closed_at
            closed_by promotion promoted_through promoted retired ttl_seconds expires_at version created_at
            updated_at keep keep_on_expiry kept_through""",
        ),
        Table("session_entities", SessionLink, "session entity"),
        Table("session_versions", SessionVersion, f"session {VERSION}"),
    ],
    resume=_resume_promotions,
    undo=undo_variables,
    undone_value=lambda _, state, path: state.get("variables", {}).get(path.removeprefix(VARIABLE)),
    eraser=_WITH_MEMORIES,
)


def _messages_again(items: Sequence[int]) -> Iterator[Record]:
    return map(session_saving.index_record, Message.objects.filter(id__in=items).select_related("session"))


def _index_messages(actor: Actor) -> Iterator[tuple[list[Record], str]]:
    said = Message.objects.filter(removed=False, session__retired=False).exclude(content="")
    for messages in in_batches(actor, said.select_related("session")):
        yield [session_saving.index_record(message) for message in messages], ""


def _messages_served(reader: Actor, items: Sequence[ReceiptItem]) -> Iterator[AsServed]:
    found = Message.objects.filter(public_id__in=[each.item for each in items]).select_related("session")
    messages = {message.public_id: message for message in found}
    for each in items:
        if message := messages.get(each.item):
            state = {"role": message.role, "name": message.name or None}
            shown = AsServed(each.item, each.version, ServedStatus.AVAILABLE, message.content, state, message.version)
            yield _while_alive(message.session, shown)


MESSAGES = DataKind(
    name=Message.KIND,
    model=Message,
    visible=lambda actor: Message.objects.filter(session__in=reachable_sessions(actor)),
    naming=Naming("content", "session", ("session__public_id",)),
    indexed=Indexed(_messages_again, _index_messages),
    as_served=_messages_served,
    ends_with_session=True,
    tables=[
        Table(
            "messages",
            Message,
            "public_id session position role content name metadata item author removed version observed_at created_at",
        ),
        Table("message_versions", MessageVersion, f"message {VERSION}"),
    ],
    undo=undo_messages,
    eraser=_WITH_MEMORIES,
    listed=False,
)

# Messages are last and so undone first, so that a promotion which is under way takes no more from them.
register(MEMORIES, RULES, SESSIONS, MESSAGES, place=40)
