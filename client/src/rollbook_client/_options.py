"""Keyword arguments that several methods share. They have the names and defaults of the REST API."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Required, TypedDict

from pydantic import BaseModel


class MemoryFields(TypedDict, total=False):
    scope: str | None
    categories: Sequence[str] | None
    importance: float | None
    metadata: Mapping[str, Any] | None
    source: str | None
    private: bool
    observed_at: datetime | None
    expires_at: datetime | None
    thread: str | None
    speaker: str | None
    fact: str | None
    entities: Sequence[str] | None


class NewFields(MemoryFields, total=False):
    supersedes: Sequence[str] | None


class NewMemory(NewFields, total=False):
    content: Required[str]


class MemoryChange(MemoryFields, total=False):
    content: str


class MemorySelection(TypedDict, total=False):
    ids: Sequence[str] | None
    scope: str | None
    categories: Sequence[str] | None
    filter: Mapping[str, Any] | None
    older_than: datetime | None


class Weights(TypedDict, total=False):
    semantic: float
    recency: float
    importance: float
    half_life_days: float


class RecallOptions(TypedDict, total=False):
    categories: Sequence[str] | None
    filter: Mapping[str, Any] | None
    entities: Sequence[str] | None
    since: datetime | None
    until: datetime | None
    as_of: datetime | None
    limit: int
    min_relevance: float
    weights: Weights | None
    depth: Literal["shallow", "deep"]
    explain: bool


class BlockOptions(TypedDict, total=False):
    max_tokens: int
    tokenizer: str | None
    min_relevance: float | None
    collections: Sequence[str] | None


class ContextOptions(BlockOptions, total=False):
    as_of: datetime | None
    entities: Sequence[str] | None


class TurnOptions(BlockOptions, total=False):
    query: str | None
    ttl_seconds: int | None


Keep = Literal["nothing", "statements", "turns"]


class NewMessage(TypedDict, total=False):
    role: Required[str]
    content: str | Sequence[Any] | None
    name: str | None
    observed_at: datetime | None
    metadata: Mapping[str, Any] | None
    item: Any


AnyMessage = NewMessage | Mapping[str, Any] | BaseModel
"""Rollbook's shape, or a message of OpenAI's or Anthropic's library, as a dict or as their own object."""


class EntityChange(TypedDict, total=False):
    name: str | None
    aliases: Sequence[str] | None
    attributes: Mapping[str, Any] | None
    append: Mapping[str, Sequence[Any]] | None
    remove: Mapping[str, Sequence[Any]] | None
    archived: bool | None
    source: str | None
    reason: str | None


class EntitySelection(TypedDict, total=False):
    type: str | None
    filter: Mapping[str, Any] | None
    since: datetime | None
    owner: str | None
    include_archived: bool
