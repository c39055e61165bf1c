"""What an export leaves out, worked out again with the apps' own code: derived columns, look-ups and the index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import F, QuerySet

from entities_app.models import Entity, EntityType
from entities_app.services.saving import add_lookups, text_of
from entities_app.values.comparing import folded
from knowledge_app.models import Chunk, Collection, Document, DocumentVersion
from knowledge_app.services.uploads import INGEST
from memory_app.models import Memory, Message, Session
from memory_app.services.fields import fingerprint, write_links
from memory_app.services.saving import index_record as memory_record
from memory_app.services.saving import is_searchable
from memory_app.services.sessions.closing import PROMOTE
from memory_app.services.sessions.saving import index_record as message_record
from rollbook_core.audit.chain import append_events
from rollbook_core.audit.models import Event
from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import Row
from rollbook_core.base.sql import planned_without
from rollbook_core.base.text import clean_name
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, embed_texts, text_digest
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.models import Agent, Identity, Member
from rollbook_core.tenants.scopes import clean_scope
from team_app.services.accounts import vouched_account

BATCH = 256


def _save_identities(identities: list[Identity]) -> None:
    """The tenant has its system identity already."""
    system = (Identity.SYSTEM_NAME, Identity.Kind.SYSTEM)
    for identity in identities:
        if identity.kind == Identity.Kind.AGENT:
            _require_clean(identity.name, clean_name(identity.name, without="/@"))
    Identity.objects.bulk_create(each for each in identities if (each.name, each.kind) != system)


def _save_members(members: list[Member]) -> None:
    for member in members:
        _require_kind(member.identity, Identity.Kind.MEMBER)
        member.user = vouched_account(member.identity.name)
    Member.objects.bulk_create(members)


def _save_agents(agents: list[Agent]) -> None:
    for agent in agents:
        _require_kind(agent.identity, Identity.Kind.AGENT)
        for path in agent_actor(agent.tenant, agent, "").grants.readable:
            _require_clean(path, clean_scope(path))
    Agent.objects.bulk_create(agents)


def _save_types(types: list[EntityType]) -> None:
    for each in types:
        _require_clean(each.name, clean_name(each.name))
        for name in each.fields:
            clean_name(name, without="")
    EntityType.objects.bulk_create(types)


def _save_entities(entities: list[Entity]) -> None:
    for entity in entities:
        _require_clean(entity.key, clean_name(entity.key, field="key"))
        entity.sort_name = folded(entity.name)
    Entity.objects.bulk_create(entities)


def _save_memories(memories: list[Memory]) -> None:
    for memory in memories:
        _require_clean(memory.scope, clean_scope(memory.scope))
        memory.fingerprint = fingerprint(memory)
    write_links(Memory.objects.bulk_create(memories))


def _save_chunks(chunks: list[Chunk]) -> None:
    for chunk in chunks:
        chunk.digest = text_digest(chunk.indexed_text)
    Chunk.objects.bulk_create(chunks)


def _save_events(events: list[Event]) -> None:
    actors = Identity.objects.in_bulk({event.actor_id for event in events})
    for event in events:
        event.actor = actors[event.actor_id]
    append_events(events)


def _require_clean(given: str, clean: str) -> None:
    if given != clean:
        raise Invalid(f"{given!r} must be spelt {clean!r}.")


def _require_kind(identity: Identity, kind: Identity.Kind) -> None:
    if identity.kind != kind:
        raise Invalid(f"The identity {identity.name} is not of the kind {kind}.")


SAVERS: dict[Any, Callable[[list[Any]], object]] = {
    Identity: _save_identities,
    Member: _save_members,
    Agent: _save_agents,
    EntityType: _save_types,
    Entity: _save_entities,
    Memory: _save_memories,
    Chunk: _save_chunks,
    Event: _save_events,
}
"""For the tables whose rows need more than an insert."""


def rebuild_index(actor: Actor) -> bool:
    """Returns whether every item has its vector. Those of an embedder that is away are left to the usual job."""
    away: set[str] = set()

    def put(kind: str, records: Sequence[Record], embedder: str = "") -> None:
        texts = [record.text for record in records]
        embeddings = NO_EMBEDDINGS if embedder in away else embed_texts(actor, texts, embedder=embedder)
        if texts and not embeddings:
            away.add(embedder)
        with actor.transaction():
            update_index(actor, kind, put=records, embeddings=embeddings, embedder=embedder)

    for entities in in_batches(actor, Entity.objects.filter(merged_into=None).select_related("type")):
        with actor.transaction():
            add_lookups(entities)
        put(Entity.KIND, [Record(entity.id, text_of(entity), entity.type.name) for entity in entities])
    for memories in in_batches(actor, Memory.objects.filter(status=Memory.Status.ACTIVE)):
        put(Memory.KIND, [memory_record(memory) for memory in memories if is_searchable(memory)])
    said = Message.objects.filter(removed=False, session__retired=False).exclude(content="")
    for messages in in_batches(actor, said.select_related("session")):
        put(Message.KIND, [message_record(message) for message in messages])
    with actor.transaction():
        collections = list(Collection.objects.all())
    for collection in collections:
        served = Chunk.objects.filter(version__in=Document.objects.filter(collection=collection).values("served"))
        for chunks in in_batches(actor, served):
            put(Chunk.KIND, [Record(c.id, c.indexed_text, collection.public_id) for c in chunks], collection.embedder)
    return not away


def require_own_versions() -> None:
    own = Document.objects.filter(latest__document=F("id"))
    if stray := (
        Document.objects.exclude(id__in=own).first()
        or Document.objects.filter(served__isnull=False).exclude(served__document=F("id")).first()
    ):
        raise Invalid(f"The document {stray.public_id} names a version of another document.")


def resume_work(actor: Actor) -> None:
    """Start the jobs again that were under way. Chores pick up analysis, comparing and archiving by themselves."""
    for version in DocumentVersion.objects.filter(status__in=DocumentVersion.UNFINISHED).order_by("id"):
        version.job = enqueue(actor=actor, kind=INGEST)
        version.save(update_fields=["job"])
    for session in Session.objects.filter(promotion=Session.Promotion.PENDING).select_related("closed_by"):
        closer = replace(actor, identity=session.closed_by or actor.identity)
        key = f"{session.public_id}:{closer.identity.id}"
        enqueue(actor=closer, kind=PROMOTE, payload={"session": session.public_id}, key=key)


def in_batches(actor: Actor, rows: QuerySet[Row]) -> Iterator[list[Row]]:
    """No transaction is open while the caller has a batch."""
    after = 0
    while True:
        with actor.transaction(), planned_without("sort"):
            batch = list(rows.filter(pk__gt=after).order_by("pk")[:BATCH])
        if not batch:
            return
        yield batch
        after = batch[-1].pk
