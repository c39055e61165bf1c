"""CrewAI's `Memory`, answered by Rollbook."""

import asyncio
import re
import warnings
from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal, Self

from crewai.memory.types import MemoryMatch, MemoryRecord, ScopeInfo
from crewai.memory.unified_memory import Memory
from pydantic import Field, field_serializer

from rollbook_client import types
from rollbook_client._client import Rollbook
from rollbook_client._errors import Forbidden, NotFound
from rollbook_client._options import RecallOptions
from rollbook_client._paths import covers, join
from rollbook_client._requests import PAGE_ITEMS, given
from rollbook_client._roots import checked_root
from rollbook_client.crewai._agent import Detached
from rollbook_client.crewai._reporting import logged, querying, saving, warn_of_unsent_sources

QUERY_CHARACTERS = 32_000
EXTRACT_CHARACTERS = 200_000
# How CrewAI writes up a task, or a lone agent's run, for extraction.
_WRITE_UP = re.compile(r"(?:Task|Input): (.*?)\nAgent: .*?\nResult: (.*)", re.DOTALL)
_ASKS = re.compile(r"[?؟](?![\w=&])|？|[吗嗎]\W*$")
ASKED = "Asked: "
QUESTION_CHARACTERS = 4_000
_SENTENCE_BREAK = re.compile(r"[.!?]\s+(?=\S)|[。！？\n](?=\S)")

# `Crew.copy()` dumps its memory as a stock one, and then discards the dump.
warnings.filterwarnings("ignore", r"(?s)Pydantic serializer warnings:.*input_type=RollbookMemory", UserWarning)


class RollbookMemory(Memory):
    """The `memory` of a crew, an agent or a flow. CrewAI's `/` is the Rollbook scope `root`."""

    client: Rollbook = Field(default_factory=Rollbook, exclude=True)
    root: str | None = None
    also_read: list[str] = Field(default_factory=list, description="Rollbook scopes that a plain recall adds.")
    entities: list[str] = Field(default_factory=list, description="The records that new memories are about.")
    min_relevance: float = 0

    llm: Any = Field(default_factory=Detached, description="Extracts facts in place of the tenant's chat model.")
    embedder: Any = Field(default_factory=Detached)
    storage: Any = Field(default_factory=Detached)

    def model_post_init(self, context: Any, /) -> None:
        self.root = checked_root(self.client, self.root, read_only=self.read_only)
        for scope in self.also_read:
            checked_root(self.client, scope, read_only=True)
        self._llm_instance = None if isinstance(self.llm, str) else self.llm
        warn_of_unsent_sources()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """The memories are on the server, so there is nothing deep to copy. CrewAI's own fails before Python 3.13."""
        return self.model_copy()

    @field_serializer("llm", "embedder", "storage", when_used="json")
    def _left_out_of_json(self, value: Any) -> None:
        """None of the three can be restored from JSON."""

    def remember(
        self,
        content: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> MemoryRecord | None:
        fields = scope, categories, metadata, importance, source, private, agent_role, root_scope
        return next(iter(self.remember_many([content], *fields)), None)

    def remember_many(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> list[MemoryRecord]:
        """They are stored by the time that this returns."""
        if self.read_only or not contents:
            return []
        if importance is None and "default_importance" in self.model_fields_set:
            importance = self.default_importance
        view = self.client.scope(join(self.root, self.root_scope if root_scope is None else root_scope))
        fields = given({"categories": categories, "metadata": metadata, "importance": importance, "source": source})
        fields |= given({"scope": scope or None, "private": private, "entities": self.entities or None})
        stored: list[types.Memory] = []
        with saving(self, "\n".join(contents), metadata, agent_role):
            for start in range(0, len(contents), PAGE_ITEMS):
                stored += view.remember_many(contents[start : start + PAGE_ITEMS], **fields)
        return [self._record(memory) for memory in stored]

    def extract_memories(self, content: str) -> list[str]:
        """The facts, and each line of a task that asks something: extraction leaves questions out."""
        write_up = _WRITE_UP.fullmatch(content)
        lines = dict.fromkeys(line.strip() for line in write_up[1].splitlines()) if write_up else {}
        asked = [ASKED + line[-QUESTION_CHARACTERS:] for line in lines if _ASKS.search(line)]
        return [*asked, *(fact for fact in self._facts(content, write_up) if ASKED + fact not in asked)]

    def _facts(self, content: str, write_up: re.Match[str] | None) -> list[str]:
        if not isinstance(self.llm, Detached):
            return super().extract_memories(content)
        # The labels, the role and the expected result would each become a memory where sentences stand in for facts.
        if write_up:
            content = "\n\n".join(write_up.groups())
        parts = (content[start : start + EXTRACT_CHARACTERS] for start in range(0, len(content), EXTRACT_CHARACTERS))
        with logged("extract memories"):
            return [fact for part in parts if part.strip() for fact in self.client.extract_memories(part).facts]

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        depth: Literal["shallow", "deep"] = "deep",
        source: str | None = None,
        include_private: bool = False,
    ) -> list[MemoryMatch]:
        if not query.strip() or limit < 1:
            return []
        # A crew recalls by the task's description, whose own sentences an earlier run may have stored. They would be
        # the best matches, and tell the agent nothing.
        breaks = len(_SENTENCE_BREAK.findall(query))
        options: RecallOptions = {
            "categories": categories or None,
            "limit": min(limit + (breaks and 2 * (breaks + 1)), PAGE_ITEMS),
            "min_relevance": self.min_relevance,
            "depth": depth if len(query) >= self.query_analysis_threshold else "shallow",
            "weights": {
                "semantic": self.semantic_weight,
                "recency": self.recency_weight,
                "importance": self.importance_weight,
                "half_life_days": self.recency_half_life_days,
            },
        }
        scopes = [self._path(scope), *(self.also_read if scope is None else ())]
        with querying(self, query, limit) as matches:
            for hit in self.client.recall(query[:QUERY_CHARACTERS], scopes=scopes, **options):
                hidden = hit.private and not include_private and (source is None or hit.source != source)
                echo = breaks and (said := hit.content.removeprefix(ASKED)) in query and said != query
                if not hidden and not echo and len(matches) < limit:
                    matches.append(self._match(hit))
        return matches

    def update(
        self,
        record_id: str,
        content: str | None = None,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
    ) -> MemoryRecord:
        try:
            memory = self.client.get(record_id)
        except NotFound:
            memory = None
        if memory is None or not covers(join(self.root), memory.scope):
            raise ValueError(f"Record not found: {record_id}")
        fields = {"content": content, "categories": categories, "metadata": metadata, "importance": importance}
        change = given(fields, scope=scope and join(self.root, scope))
        return self._record(memory if self.read_only or not change else self.client.update(record_id, **change))

    def forget(
        self,
        scope: str | None = None,
        categories: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
        record_ids: list[str] | None = None,
    ) -> int:
        if record_ids == []:
            return 0
        criteria = given(
            {"ids": record_ids, "categories": categories, "filter": metadata_filter}, older_than=older_than
        )
        if self._path(scope) == "/" and not criteria:
            raise Forbidden("This would forget every memory of the tenant. Give RollbookMemory a root of its own.")
        return self.client.forget(scope=self._path(scope), **criteria)

    def reset(self, scope: str | None = None) -> None:
        self.forget(scope)

    def reset_all(self) -> None:
        """Forget what is below this memory's root, and no more: others share the server."""
        self.forget()

    def close(self) -> None:
        """Nothing is pending, and the client may be shared."""

    def list_records(self, scope: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        memories = self.client.memories(scope=self._path(scope))
        return [self._record(memory) for memory in islice(memories, offset, offset + limit)]

    def list_categories(self, path: str | None = None) -> dict[str, int]:
        memories = self.client.memories(scope=self._path(path))
        return dict(Counter(category for memory in memories for category in memory.categories))

    def list_scopes(self, path: str | None = None) -> list[str]:
        return self.info(path).child_scopes

    def info(self, path: str | None = None) -> ScopeInfo:
        found = self.client.info(self._path(path))
        return ScopeInfo(
            path=self._local(found.path),
            record_count=found.count,
            categories=found.categories,
            oldest_record=_naive(found.oldest) if found.oldest else None,
            newest_record=_naive(found.newest) if found.newest else None,
            child_scopes=[self._local(child.path) for child in found.children],
        )

    def tree(self, path: str | None = None, max_depth: int = 3) -> str:
        def lines(branch: types.ScopeInfo) -> list[str]:
            inner = (f"  {line}" for child in branch.children for line in lines(child))
            return [f"{self._local(branch.path)} ({branch.count} records)", *inner]

        return "\n".join(lines(self.client.tree(self._path(path), depth=max_depth)))

    # CrewAI's own versions of these block the event loop.

    async def aremember(self, *args: Any, **kwargs: Any) -> MemoryRecord | None:
        return await asyncio.to_thread(self.remember, *args, **kwargs)

    async def aremember_many(self, *args: Any, **kwargs: Any) -> list[MemoryRecord]:
        return await asyncio.to_thread(self.remember_many, *args, **kwargs)

    async def aextract_memories(self, content: str) -> list[str]:
        return await asyncio.to_thread(self.extract_memories, content)

    async def arecall(self, *args: Any, **kwargs: Any) -> list[MemoryMatch]:
        return await asyncio.to_thread(self.recall, *args, **kwargs)

    def _path(self, scope: str | None) -> str:
        return join(self.root, self.root_scope, scope)

    def _local(self, path: str) -> str:
        root = join(self.root)
        return join(path.removeprefix(root)) if covers(root, path) else path

    def _record(self, memory: types.Memory) -> MemoryRecord:
        return MemoryRecord(
            **memory.model_dump(include={"id", "content", "categories", "metadata", "importance", "private"}),
            scope=self._local(memory.scope),
            source=memory.source or None,
            created_at=_naive(memory.observed_at),
            last_accessed=_naive(memory.updated_at),
        )

    def _match(self, hit: types.MemoryHit) -> MemoryMatch:
        recent = (datetime.now(UTC) - hit.observed_at).days < self.recency_half_life_days
        reasons = {"semantic": True, "recency": recent, "importance": hit.importance > 0.5}
        return MemoryMatch(record=self._record(hit), score=hit.score, match_reasons=list(filter(reasons.get, reasons)))


def _naive(time: datetime) -> datetime:
    """CrewAI compares times with a naive UTC clock."""
    return time.astimezone(UTC).replace(tzinfo=None)
