"""The one call for a batch. The model knows memories by labels, so it can name none that it was not shown."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field

from entities_app.models import Entity
from entities_app.values.fields import FieldType
from memory_app.models import Memory
from memory_app.selectors.neighbours import Neighbour
from memory_app.services.analysis.batches import SHOWN_CHARACTERS, Batch, Case
from memory_app.services.prompts import filled, prompt
from rollbook_core.providers.chat import ask
from rollbook_core.providers.models import Purpose
from rollbook_core.tenants.actors import Actor

MOST_ENTITIES = 10

INSTRUCTIONS = """\
You keep a team's store of memories tidy. Give one answer, with its `id`, for each item of `memories`.

Fill in only what its `fill` lists:
- `scope`: the folder that it belongs in. Prefer one of `existing_scopes`. Otherwise give a short new path below \
`root`, or `root` itself.
- `categories`: one to three short labels, in its language. Prefer `existing_categories`.
- `importance`: from 0 (trivial) to 1 (must never be missed).

If it has `similar` memories, choose an `action`, and name the one that it concerns in `other`:
- "supersede": the two cannot both be true now, as with "Likes tea" and "Hates tea". The later date wins.
- "merge": the two state one and the same fact. Give `merged`: one text in their language that keeps every name, \
number and date of both, and adds nothing.
- "keep": in any other case, and when in doubt. Facts that can both be true stay apart, even about one person or topic.

If it is `about` entities and plainly states the value of one of their fields, list that in `facts`."""


class Fact(BaseModel):
    entity: str
    field: str
    value: str | int | float | bool | list[str]


class Verdict(BaseModel):
    id: str
    scope: str = ""
    categories: list[str] = []
    importance: float | None = Field(default=None, ge=0, le=1)
    action: Literal["keep", "merge", "supersede"] = "keep"
    other: str = ""
    merged: str = ""
    facts: list[Fact] = []


class Verdicts(BaseModel):
    memories: list[Verdict]


@dataclass(frozen=True)
class Finding:
    case: Case
    verdict: Verdict
    other: Neighbour | None
    """The neighbour to merge with or supersede."""


def ask_about(actor: Actor, batch: Batch) -> list[Finding]:
    """A finding for each case that the model answered, or that needs no answer."""
    asked = [case for case in batch.cases if case.open]
    numbers = count(1)
    labels: dict[int, str] = defaultdict(lambda: f"m{next(numbers)}")
    cases = {labels[case.memory.id]: case for case in asked}
    verdicts: dict[int, Verdict] = {case.memory.id: Verdict(id="") for case in batch.cases if not case.open}
    if asked:
        data = {
            "root": batch.scope,
            "existing_scopes": batch.scopes,
            "existing_categories": batch.categories,
            "entities": {each.reference: _entity(each) for case in asked for each in case.entities[:MOST_ENTITIES]},
            "memories": [_case(case, labels) for case in asked],
        }
        answer = ask(actor, Purpose.ANALYSIS, prompt(INSTRUCTIONS, data), Verdicts, charge=batch.author.identity)
        for verdict in answer.value.memories:
            if verdict.id in cases:
                verdicts.setdefault(cases[verdict.id].memory.id, verdict)
    findings = []
    for case in batch.cases:
        if given := verdicts.get(case.memory.id):
            named = (
                each for each in case.neighbours if given.action != "keep" and labels[each.memory.id] == given.other
            )
            findings.append(Finding(case, given, next(named, None)))
    return findings


def _case(case: Case, labels: dict[int, str]) -> dict[str, Any]:
    more = {
        "fill": case.memory.left_out,
        "about": [entity.reference for entity in case.entities[:MOST_ENTITIES]],
        "similar": [_memory(each.memory, labels) for each in case.neighbours],
    }
    return _memory(case.memory, labels) | filled(more)


def _memory(memory: Memory, labels: dict[int, str]) -> dict[str, Any]:
    shown = {"id": labels[memory.id], "date": f"{memory.observed_at:%Y-%m-%d}", "speaker": memory.speaker}
    return filled(shown | {"text": memory.content[:SHOWN_CHARACTERS]})


def _entity(entity: Entity) -> dict[str, Any]:
    fields = {
        name: ("list of " if field.many else "") + (" | ".join(field.choices) or field.type)
        for name, field in entity.type.fields.items()
        if field.type != FieldType.REFERENCE
    }
    return {"name": entity.name, "fields": fields}
