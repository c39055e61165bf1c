"""All that one erasure covers, gathered from the apps."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from entities_app.models import Entity
from entities_app.services import erasing as entities
from knowledge_app.models import Chunk
from knowledge_app.services import erasing as knowledge
from memory_app.models import Memory
from memory_app.models.sessions import Message
from memory_app.services import erasing as memory
from rollbook.governance.erasure.marks import Marks
from rollbook_core.search.models import Entry, Vector
from rollbook_core.search.packing import count_postings
from rollbook_core.tenants.models import Agent

LISTED = 100


@dataclass(frozen=True)
class Subject:
    """What to erase. Items are named by id, so only `scope` is users' text."""

    entity: str | None = None
    scope: str | None = None
    memories: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mention:
    kind: str
    id: str
    why: str
    """It `names` what is erased, was `derived` from it, was once `merged` with it, or is its `source`."""


class Findings:
    """Make and use these inside a transaction."""

    def __init__(self, subject: Subject) -> None:
        self._scope = subject.scope
        family = entities.find_family(subject.entity)
        self.memories = memory.find_memories(named=subject.memories, scope=subject.scope, records=family.ids.values())
        self.records = family.with_proposals(derived_from=self.memories.memories.values())
        self.documents = knowledge.find_documents(subject.documents)
        self._indexed = {
            Entity.KIND: self.records.ids,
            Memory.KIND: self.memories.memories,
            Message.KIND: self.memories.messages,
            Chunk.KIND: self.documents.chunks,
        }
        self._items = {
            Entity.KIND: self.records.ids,
            Memory.KIND: self.memories.memories,
            "session": self.memories.sessions,
            "proposal": self.records.proposals,
            "document": self.documents.documents,
            "archive_rule": self.memories.rules,
        }

    @cached_property
    def marks(self) -> Marks:
        return Marks(
            ids=[id for ids in (*self._indexed.values(), *self._items.values()) for id in ids.values()],
            names=self.records.names(),
            phones=self.records.phones(),
            scope=self._scope,
            texts=self.memories.contents(),
        )

    def items(self) -> list[dict[str, str]]:
        """The first few of each kind, for a preview to show."""
        return [{"kind": kind, "id": id} for kind, ids in self._items.items() for id in sorted(ids.values())[:LISTED]]

    def counts(self) -> dict[str, int]:
        vectors = postings = 0
        for kind, ids in self._indexed.items():
            entries = Entry.objects.filter(kind=kind, item__in=list(ids))
            postings += sum(map(count_postings, entries.values_list("terms", flat=True)))
            vectors += Vector.objects.filter(partition__in=entries.values("partition"), item__in=list(ids)).count()
        counts = self.records.counts() | self.memories.counts() | self.documents.counts()
        return counts | {"vector": vectors, "posting": postings}

    def mentions(self) -> list[dict[str, Any]]:
        """What stays, but that a person should look at. This reads all of the tenant's text."""
        why = {("session", id): "source" for id in self.memories.source_sessions()}
        why |= {(Entity.KIND, id): "derived" for id in entities.derived_records(self.memories.memories.values())}
        why |= {(Entity.KIND, id): "merged" for id in self.records.hosts()}
        if self.marks.has_text:
            agents = Agent.objects.values_list("public_id", "scopes", "description")
            grants = (("agent", id, [[grant["path"] for grant in scopes], about]) for id, scopes, about in agents)
            for kind, id, text in chain(memory.users_text(), entities.users_text(), knowledge.users_text(), grants):
                if (kind, id) not in why and id not in self.marks.ids and self.marks.named_in(text):
                    why[kind, id] = "names"
        return [asdict(Mention(*item, why[item])) for item in sorted(why) if item[1] not in self.marks.ids]
