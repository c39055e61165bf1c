"""Tools with which an agent reads and changes records and memories."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from crewai.tools import BaseTool, tool
from pydantic import BaseModel, Field

from rollbook_client._client import Rollbook
from rollbook_client._errors import NotOwner, RollbookError
from rollbook_client._memory_tools import memory_functions
from rollbook_client._options import EntityChange
from rollbook_client.types import Entity

_SHOWN = {"name", "aliases", "attributes", "owner", "archived"}


class Value(BaseModel):
    """One field and its value."""

    # CrewAI sends strict schemas, in which an object cannot have free keys.
    field: str
    value: str | int | float | bool | list[str] | None


class Get(BaseModel):
    entity: str = Field(description="The record, as type/key, such as customer/acme.")


class Search(BaseModel):
    query: str | None = Field(None, description="A name, an exact value or a description. Null lists the latest.")
    type: str | None = Field(None, description="Only records of this type, such as customer or topic.")


class Create(BaseModel):
    type: str = Field(description="Such as customer or topic.")
    name: str
    attributes: list[Value] | None = None


class Change(Get):
    attributes: list[Value] | None = Field(None, description="Fields to set. A null value clears one.")
    append: list[Value] | None = Field(None, description="Values to add to fields that are lists.")
    remove: list[Value] | None = Field(None, description="Values to take out of fields that are lists.")
    reason: str | None = Field(None, description="Why, in a sentence.")

    def change(self) -> EntityChange:
        attributes = {each.field: each.value for each in self.attributes or ()}
        lists = _lists(self.append), _lists(self.remove)
        return {"attributes": attributes or None, "append": lists[0], "remove": lists[1], "reason": self.reason}


def _lists(values: list[Value] | None) -> dict[str, list[Any]] | None:
    lists: dict[str, list[Any]] = {}
    for each in values or ():
        lists.setdefault(each.field, []).extend(each.value if isinstance(each.value, list) else [each.value])
    return lists or None


def _shown(entity: Entity) -> dict[str, Any]:
    return {"entity": entity.reference, **entity.model_dump(include=_SHOWN)}


def _never(*call: Any) -> bool:
    return False


class _Tool(BaseTool):
    action: Callable[[Any], Any] = Field(exclude=True)

    def _run(self, **arguments: Any) -> str:
        try:
            return json.dumps(self.action(self.args_schema(**arguments)), ensure_ascii=False)
        except NotOwner as refusal:
            instead = "Use propose_change with the same arguments" if self.args_schema is Change else "Ask them to"
            return f"Refused: only {refusal.owner} may write this. {instead}."
        except RollbookError as error:
            return f"Failed: {error.detail}"


def entity_tools(client: Rollbook | None = None, *, read_only: bool = False) -> list[BaseTool]:
    """`get_entity` and `search_entities`, and unless read-only `create_entity`, `update_entity`, `propose_change`."""
    entities = (client or Rollbook()).entities

    def get_entity(asked: Get) -> Any:
        return _shown(entities.get(asked.entity))

    def search_entities(asked: Search) -> Any:
        return [_shown(hit) for hit in entities.search(asked.query or None, type=asked.type or None)]

    def create_entity(asked: Create) -> Any:
        attributes = {each.field: each.value for each in asked.attributes or ()}
        return _shown(entities.create(asked.type, asked.name, attributes=attributes))

    def update_entity(asked: Change) -> Any:
        return _shown(entities.update(asked.entity, **asked.change()))

    def propose_change(asked: Change) -> Any:
        proposal = entities.propose(asked.entity, **asked.change())
        return {"proposal": proposal.id, "status": proposal.status, "decided_by": proposal.owner}

    reading = [
        _tool(get_entity, Get, "Read one record, with its fields and its owner."),
        _tool(search_entities, Search, "Find records, such as customers or topics, by name, value or meaning."),
    ]
    writing = [
        _tool(create_entity, Create, "Create a record. Search first, so that you make no duplicate."),
        _tool(update_entity, Change, "Change a record that you own. For anyone else's, use propose_change."),
        _tool(propose_change, Change, "Ask a record's owner for a change. Nothing changes until they accept."),
    ]
    return reading if read_only else reading + writing


def _tool(action: Callable[[Any], Any], schema: type[BaseModel], description: str) -> BaseTool:
    # A cached answer would hide a change, or skip a write.
    return _Tool(
        name=action.__name__, description=description, args_schema=schema, action=action, cache_function=_never
    )


def memory_tools(
    client: Rollbook | None = None, *, scope: str | None = None, entities: Sequence[str] | None = None
) -> list[BaseTool]:
    """`remember`, `recall` and `mark_outdated`, kept to this scope and to memories about these records."""
    return [
        tool(each).model_copy(update={"cache_function": _never}) for each in memory_functions(client, scope, entities)
    ]
