"""What a read served, as it was then. A receipt holds only ids, so this comes from the items' versions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Count, Q, QuerySet

from entities_app.models import Entity, EntityVersion
from entities_app.selectors.showing import load_links, shown_attributes
from entities_app.values.fields import field_lines
from knowledge_app.models import Chunk, Document
from memory_app.models import Memory, MemoryVersion, Message, Session, SessionVersion
from rollbook_core.audit import selectors
from rollbook_core.audit.models import Event, Receipt, ReceiptItem
from rollbook_core.tenants.actors import Actor

Items = Sequence[ReceiptItem]


class Status(StrEnum):
    AVAILABLE = "available"
    PRIVATE = "private"
    EXPIRED = "expired"
    ERASED = "erased"
    REMOVED = "removed"
    """Deleted or erased, with the document or session that held it."""


@dataclass(frozen=True)
class AsServed:
    id: str
    version: int
    status: Status = Status.AVAILABLE
    content: str | None = None
    state: dict[str, Any] = field(default_factory=dict)
    current_version: int | None = None
    kind: str = ""


def receipts(reader: Actor, *, item: str | None = None, **filters: Any) -> QuerySet[Receipt]:
    """The id of a document stands for all its chunks."""
    found = selectors.receipts(reader, **filters)
    return found if item is None else found.filter(id__in=servings(item).values("receipt"))


def servings(item: str) -> QuerySet[ReceiptItem]:
    if item.startswith(f"{Document.id_prefix}_"):
        chunks = Chunk.objects.filter(version__document__public_id=item)
        return ReceiptItem.objects.filter(item__in=chunks.values("public_id"))
    return ReceiptItem.objects.filter(item=item)


def versions_served(item: str, among: Sequence[Receipt]) -> dict[int, int]:
    """The version of the item that each of these receipts holds."""
    return dict(servings(item).filter(receipt__in=among).values_list("receipt", "version"))


def times_served(reader: Actor, item: str) -> dict[str, int]:
    reader.require_admin()
    reads, readers = Count("receipt", distinct=True), Count("receipt__actor", distinct=True)
    return servings(item).aggregate(reads=reads, readers=readers)


def as_served(reader: Actor, receipt: Receipt) -> list[AsServed]:
    reader.require_admin()
    items = list(receipt.items.all())
    found: dict[tuple[str, int], AsServed] = {}
    for prefix, read in _READERS.items():
        if some := [each for each in items if each.item.startswith(f"{prefix}_")]:
            found |= {(shown.id, shown.version): shown for shown in read(reader, some)}
    return [replace(found.get((e.item, e.version)) or _gone(receipt, e), kind=e.kind) for e in items]


def _at_versions(link: str, items: Items) -> Q:
    return reduce(or_, (Q(**{f"{link}__public_id": each.item, "version": each.version}) for each in items))


def _memories(reader: Actor, items: Items) -> Iterator[AsServed]:
    for version in MemoryVersion.objects.filter(_at_versions("memory", items)).select_related("memory"):
        memory, state = version.memory, dict(version.state)
        withheld = (memory.private or state["private"]) and not reader.reads_private
        if memory.expired:
            yield AsServed(memory.public_id, version.version, Status.EXPIRED)
        elif withheld and memory.author_id != reader.identity.id:
            yield AsServed(memory.public_id, version.version, Status.PRIVATE)
        else:
            content = state.pop("content")
            yield AsServed(memory.public_id, version.version, Status.AVAILABLE, content, state, memory.version)


def _entities(reader: Actor, items: Items) -> Iterator[AsServed]:
    versions = list(EntityVersion.objects.filter(_at_versions("entity", items)).select_related("entity__type"))
    links = load_links(reader, (value for each in versions for value in each.state["attributes"].values()))
    for version in versions:
        entity, attributes = version.entity, shown_attributes(version.entity, version.state["attributes"], links)
        state = {name: version.state[name] for name in ("name", "aliases", "owner", "archived")}
        state |= {"type": entity.type.name, "key": entity.key, "attributes": attributes}
        content = "\n".join([state["name"], *field_lines(attributes)])
        yield AsServed(entity.public_id, version.version, Status.AVAILABLE, content, state, entity.version)


def _chunks(reader: Actor, items: Items) -> Iterator[AsServed]:
    chunks = Chunk.objects.filter(public_id__in=[each.item for each in items])
    for chunk in chunks.select_related("version__document__served"):
        document = chunk.version.document
        state = {"document": {"id": document.public_id, "title": document.title}}
        place = {"page": chunk.page, "locator": chunk.locator or None}
        now = document.served.version if document.served else None
        yield AsServed(chunk.public_id, chunk.version.version, Status.AVAILABLE, chunk.content, state | place, now)


def _messages(reader: Actor, items: Items) -> Iterator[AsServed]:
    found = Message.objects.filter(public_id__in=[each.item for each in items]).select_related("session")
    messages = {message.public_id: message for message in found}
    for each in items:
        if message := messages.get(each.item):
            state = {"role": message.role, "name": message.name or None}
            shown = AsServed(each.item, each.version, Status.AVAILABLE, message.content, state, message.version)
            yield _while_alive(message.session, shown)


def _summaries(reader: Actor, items: Items) -> Iterator[AsServed]:
    for version in SessionVersion.objects.filter(_at_versions("session", items)).select_related("session"):
        session, summary = version.session, version.state["summary"]
        yield _while_alive(session, AsServed(session.public_id, version.version, content=summary))


def _while_alive(session: Session, shown: AsServed) -> AsServed:
    if session.retired or session.expired:
        return AsServed(shown.id, shown.version, Status.REMOVED if session.retired else Status.EXPIRED)
    return shown


def _gone(receipt: Receipt, item: ReceiptItem) -> AsServed:
    """The last event of the item, or of a message's session, says how it went."""
    targets = [item.item, receipt.session] if item.kind == Message.KIND and receipt.session else [item.item]
    last = Event.objects.filter(target__in=targets, outcome=Event.Outcome.OK).order_by(*selectors.NEWEST_FIRST).first()
    deed = last.action.rpartition(".")[2] if last else ""
    return AsServed(
        item.item, item.version, Status(deed) if deed in (Status.EXPIRED, Status.ERASED) else Status.REMOVED
    )


_READERS: dict[str, Callable[[Actor, Items], Iterator[AsServed]]] = {
    Memory.id_prefix: _memories,
    Entity.id_prefix: _entities,
    Chunk.id_prefix: _chunks,
    Message.id_prefix: _messages,
    Session.id_prefix: _summaries,
}
