"""What the client answers with. Fields that a newer server adds are kept, as extra attributes."""

from collections.abc import Mapping
from datetime import datetime
from textwrap import indent
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict


class _Result(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class Notice(_Result):
    """Why an answer is poorer than usual, or why work failed."""

    code: str
    detail: str


_Hit = TypeVar("_Hit", bound=_Result)


class Results(list[_Hit]):
    """The hits of a search, best first, with the id of its receipt."""

    def __init__(self, kind: type[_Hit], answer: Mapping[str, Any]) -> None:
        super().__init__(kind.model_validate(each) for each in answer["results"])
        self.receipt: str = answer["receipt"]
        self.notices = [Notice.model_validate(each) for each in answer["notices"]]
        self.masked: list[dict[str, Any]] = answer.get("masked", [])


class _Ranked(_Result):
    score: float
    """Orders the results of one search."""
    relevance: float
    """From 0 to 1, and comparable between searches."""


class Memory(_Result):
    id: str
    content: str
    scope: str
    categories: list[str]
    importance: float
    metadata: dict[str, Any]
    source: str | None
    private: bool
    thread: str | None
    speaker: str | None
    entities: list[str]
    author: str
    status: str
    version: int
    observed_at: datetime
    expires_at: datetime | None
    created_at: datetime
    updated_at: datetime
    fact: str | None = None
    superseded_by: str | None = None
    valid_until: datetime | None = None


class Related(_Result):
    id: str
    content: str


class Remembered(Memory):
    related: list[Related] = []
    """Earlier memories that this one may outdate or repeat."""

    def __eq__(self, other: object) -> bool:
        """It equals the same memory as it is read back."""
        return isinstance(other, Memory) and self.model_dump(exclude={"related"}) == other.model_dump(
            exclude={"related"}
        )


class MemoryHit(Memory, _Ranked):
    outdated_by: str | None = None
    """The id of a later memory that has probably replaced it. This is a guess."""
    passage: str | None = None
    """Of a long memory, the part that matched."""
    explain: dict[str, float | None] | None = None


class Extraction(_Result):
    facts: list[str]
    method: str
    """`model`, or `sentences` if the tenant has no chat model."""
    notices: list[Notice]
    results: list[Memory] = []
    """If they were stored: for each fact, the memory that holds it."""


class ScopeInfo(_Result):
    """`count` takes in the scopes below. As a string, it is drawn as a tree."""

    path: str
    count: int
    categories: list[str]
    oldest: datetime | None
    newest: datetime | None
    children: list["ScopeInfo"]

    def __str__(self) -> str:
        return "\n".join([f"{self.path} ({self.count})", *(indent(str(child), "  ") for child in self.children)])


class ContextItem(_Result):
    kind: str
    id: str
    version: int
    cut: bool


class Context(_Result):
    """As a string, it is the block to put into a prompt."""

    text: str
    tokens: int
    items: list[ContextItem]
    left_out: int
    receipt: str
    notices: list[Notice]

    def __str__(self) -> str:
        return self.text


class Message(_Result):
    id: str
    role: str
    content: str
    name: str | None
    metadata: dict[str, Any]
    item: Any
    author: str
    observed_at: datetime | None = None
    created_at: datetime


class MessageHit(Message, _Ranked):
    passage: str | None = None
    """Of a long message, the part that matched."""


class SessionInfo(_Result):
    id: str
    scope: str
    entities: list[str]
    variables: dict[str, Any]
    summary: str | None
    transcript: str | None = None
    """The latest turns. A list of sessions leaves it out."""
    message_count: int
    closed: bool
    keep: str = "statements"
    keep_on_expiry: bool = False
    expires_at: datetime
    version: int


class Turn(_Result):
    """As a string, it is the block to put into a prompt."""

    session: SessionInfo
    context: Context

    def __str__(self) -> str:
        return self.context.text


class Provenance(_Result):
    actor: str
    proposer: str | None
    at: datetime
    source: str | None
    version: int


class Entity(_Result):
    id: str
    type: str
    key: str
    name: str
    aliases: list[str]
    attributes: dict[str, Any]
    owner: str
    version: int
    archived: bool
    provenance: dict[str, Provenance]
    created_at: datetime
    updated_at: datetime

    @property
    def reference(self) -> str:
        return f"{self.type}/{self.key}"


class EntityHit(Entity, _Ranked):
    matched: str


class Difference(_Result):
    path: str
    before: Any
    after: Any


class Proposal(_Result):
    id: str
    status: str
    entity: str
    proposer: str
    owner: str | None
    differences: list[Difference]
    reason: str | None
    created_at: datetime


class Collection(_Result):
    name: str
    shared: bool
    documents: int


class Document(_Result):
    id: str
    collection: str
    title: str
    version: int
    status: str
    progress: float
    warnings: list[str]
    error: Notice | None


class CitedDocument(_Result):
    id: str
    title: str
    version: int


class Passage(_Ranked):
    id: str
    content: str
    citation: str
    collection: str
    document: CitedDocument
    page: int | None
    locator: str | None
    ocr: bool = False


class Job(_Result):
    id: str
    status: str
    progress: float
    error: Notice | None
    result: dict[str, Any] | None


class Excerpt(_Result):
    before: str
    words: str
    after: str


class ReviewRow(_Result):
    """An item that an erasure has left for a person to decide on."""

    kind: str
    id: str
    why: str
    outcome: str | None
    words: list[Excerpt]
    actions: list[str]


class ScopeGrant(_Result):
    path: str
    access: str


class Identity(_Result):
    tenant: str
    name: str
    admin: bool
    home_scope: str | None
    scopes: list[ScopeGrant]
