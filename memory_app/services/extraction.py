"""Standalone facts out of a text or a transcript: by the chat model, or else sentence by sentence."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, StringConstraints

from entities_app.selectors.records import resolve_records
from memory_app.language.details import same_language
from memory_app.language.sentences import LONGEST_SENTENCE, sentence_key, split_sentences, statements, without_context
from memory_app.models import USER, Memory, side_of
from memory_app.selectors.neighbours import holders_of
from memory_app.services.edit import confirm_memory
from memory_app.services.fields import Fields, clean_fields
from memory_app.services.prompts import filled, prompt
from memory_app.services.remember import Draft, Remembered, remember_many
from rollbook_core.audit.models import ReceiptItem
from rollbook_core.audit.trail import NO_CAUSE, Cause
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import UNSTORABLE_MESSAGE, storable
from rollbook_core.providers.chat import ask, has_chat_model
from rollbook_core.providers.errors import Flagged, ProviderAway, ProviderError, UnusableAnswer
from rollbook_core.providers.models import Purpose
from rollbook_core.search.searching import Notice
from rollbook_core.tenants.actors import Actor

LONGEST_TEXT = 200_000
# In bytes, which follow tokens more closely than characters do. A part's facts must fit in one answer.
PART_BYTES = 6_000
LEAD_IN_CHARACTERS = 400
ECHO_WITHIN = timedelta(days=1)
MODEL_FAILED = "model_failed"
INCOMPLETE = Notice("incomplete_answer", "Part of the model's answer was cut off or invalid, so facts may be missing.")

INSTRUCTIONS = """\
List the facts in `passages` that are worth remembering: preferences, decisions, events, plans and details.
- Each fact is one sentence that stands alone: name who or what it is about, in place of a pronoun.
- Write each fact in the language of its passage. Keep every name, number and date exactly. Add nothing.
- Turn relative dates, such as "yesterday" or "next Monday", into calendar dates, counting from the passage's `date`.
- Leave out greetings, filler, questions, an assistant's guesses, and whatever is in `already_known`.
- `before` is only there to show what the passages refer to. Take no facts from it."""


@dataclass(frozen=True)
class Turn:
    role: str
    content: str
    name: str = ""
    at: datetime | None = None


@dataclass
class Extracted:
    facts: list[str]
    method: Literal["model", "sentences"]
    """`model` if it read any of the text. A notice then tells of a part that it did not."""
    notices: list[Notice] = field(default_factory=list)
    stored: list[Memory] = field(default_factory=list)
    """If they were stored: for each fact, the memory that holds it."""


class Facts(BaseModel):
    facts: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_SENTENCE)]]


def extract_memories(*, actor: Actor, text: str, fields: Fields, store: bool = False) -> Extracted:
    """Split a text into facts. With `store`, each becomes a memory with these fields, unless one holds it already."""
    if not text.strip() or len(text) > LONGEST_TEXT:
        raise Invalid.field("text", f"Give a text of 1 to {LONGEST_TEXT:,} characters. Send a longer one in pieces.")
    if not storable(text):
        raise Invalid.field("text", UNSTORABLE_MESSAGE)
    fields = clean_fields(fields)
    known = _holders(actor, statements(without_context(text)), fields) if store else {}
    extracted = extract_facts(actor=actor, source=text, observed_at=fields.get("observed_at"), known=known)
    if store:
        if len(extracted.facts) > limits().batch_items:
            raise Invalid.field("text", f"This holds over {limits().batch_items:,} facts. Send it in pieces.")
        # Whoever dates a text vouches that it was said then.
        firsthand = extracted.facts if "observed_at" in fields else ()
        stored = store_facts(actor=actor, facts=extracted.facts, fields=fields, firsthand=firsthand)
        extracted.stored = [each.memory for each in stored]
    return extracted


def extract_facts(
    *,
    actor: Actor,
    source: str | Sequence[Turn],
    observed_at: datetime | None = None,
    known: Collection[str] = (),
    purpose: Purpose = Purpose.EXTRACTION,
    use_model: bool = True,
) -> Extracted:
    """Call outside a transaction. Where the model fails, sentences stand in, with a `MODEL_FAILED` notice.

    Without a model, a transcript gives only what its users stated. `known` sentences are not put into new words.
    """
    turns = [Turn("", source)] if isinstance(source, str) else source
    extracted = Extracted([], "sentences")
    asking = use_model and has_chat_model(actor)
    deadline = time.monotonic() + settings.CHAT_SECONDS
    before = ""
    for part in _parts(turns, observed_at or timezone.now()):
        said = [(turn, sentence) for turn in part for sentence in statements(turn.content)]
        facts = [sentence for turn, sentence in said if not turn.role or side_of(turn.role) == USER]
        repeated = [sentence for _, sentence in said if sentence in known]
        if asking and len(repeated) < len(said):
            try:
                facts = _ask(actor, purpose, part, _data(part, before, repeated), deadline, extracted) + repeated
            except ProviderError as error:
                extracted.notices.append(Notice(MODEL_FAILED, f"{error.detail} Sentences stand in for its facts."))
                asking = isinstance(error, UnusableAnswer | Flagged)
        extracted.facts += facts
        before = part[-1].content[-LEAD_IN_CHARACTERS:]
    distinct: dict[str, str] = {}
    for fact in extracted.facts:
        distinct.setdefault(sentence_key(fact), fact)
    return Extracted(list(distinct.values()), extracted.method, list(dict.fromkeys(extracted.notices)))


def store_facts(
    *,
    actor: Actor,
    facts: Sequence[str],
    fields: Fields,
    firsthand: Collection[str] = (),
    role: str = "",
    cause: Cause = NO_CAUSE,
) -> list[Remembered]:
    """One result for each fact. One that a memory holds already gives it the new date, unless it is an echo.

    An echo is what Rollbook has lately served to the actor. `firsthand` facts are known to be none.
    """
    held = _holders(actor, facts, fields)
    said_at = fields.get("observed_at") or timezone.now()
    echoed = _served_lately(actor, [memory for fact, memory in held.items() if fact not in firsthand])
    restated = {f: memory for f, memory in held.items() if memory not in echoed and said_at not in memory.times}
    for fact, memory in restated.items():
        if len(statements(memory.content)) == 1 and not memory.is_turn:
            held[fact] = confirm_memory(actor=actor, memory_id=memory.public_id, said_at=said_at, cause=cause)
        elif said_at > memory.observed_at and not (memory.is_turn and memory.source == fields.get("source")):
            # The rest of that memory has not been said again, and a turn keeps its date.
            del held[fact]
    new = [fact for fact in facts if fact not in held]
    drafts = [Draft({**fields, "content": fact}, role=role) for fact in new]
    stored = dict(zip(new, remember_many(actor=actor, drafts=drafts, cause=cause), strict=True)) if new else {}
    return [stored.get(fact) or Remembered(held[fact], False) for fact in facts]


def _served_lately(actor: Actor, memories: Sequence[Memory]) -> list[Memory]:
    if not memories:
        return []
    items = ReceiptItem.objects.filter(
        item__in=[memory.public_id for memory in memories],
        receipt__actor=actor.identity,
        receipt__at__gte=timezone.now() - ECHO_WITHIN,
    )
    with actor.transaction():
        served = set(items.values_list("item", flat=True).distinct())
    return [memory for memory in memories if memory.public_id in served]


def _holders(actor: Actor, sentences: Sequence[str], fields: Fields) -> dict[str, Memory]:
    scope = actor.scope_or_home(fields.get("scope"))
    actor.grants.require_write(scope)
    with actor.transaction():
        records = resolve_records(actor, fields.get("entities", []), link=True)
        return holders_of(actor, sentences, scope, records.values())


def _parts(turns: Sequence[Turn], observed_at: datetime) -> Iterator[list[Turn]]:
    """Runs of turns that fit one call. A long turn is cut between sentences."""
    part: list[Turn] = []
    size = 0
    for turn in turns:
        for piece in _pieces(without_context(turn.content)):
            if part and size + len(piece.encode()) > PART_BYTES:
                yield part
                part, size = [], 0
            part.append(Turn(turn.role, piece, turn.name, turn.at or observed_at))
            size += len(piece.encode())
    if part:
        yield part


def _pieces(text: str) -> Iterator[str]:
    if len(text.encode()) <= PART_BYTES:
        yield text.strip()
        return
    piece = ""
    for sentence in split_sentences(text):
        if len((piece + sentence).encode()) > PART_BYTES:
            yield piece
            piece = ""
        # The empty line keeps a sentence without a full stop from being read as a wrapped line.
        piece += f"{sentence}\n\n"
    yield piece


def _data(part: Sequence[Turn], before: str, known: list[str]) -> dict[str, Any]:
    passages = [
        {"date": f"{turn.at:%Y-%m-%d (%A)}", "role": turn.role, "name": turn.name, "text": turn.content}
        for turn in part
    ]
    return {"before": before, "already_known": known, "passages": [filled(passage) for passage in passages]}


def _ask(
    actor: Actor, purpose: Purpose, part: Sequence[Turn], data: dict[str, Any], deadline: float, into: Extracted
) -> list[str]:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise ProviderAway("The model is too slow to read all of a text this long.")
    answer = ask(actor, purpose, prompt(INSTRUCTIONS, data), Facts, seconds=seconds)
    sentences = [sentence for turn in part for sentence in split_sentences(turn.content)]
    if not all(any(same_language(fact, sentence) for sentence in sentences) for fact in answer.value.facts):
        raise UnusableAnswer("The model answered in another language.")
    # A small model that is forced to write JSON may fill the list with scraps of the schema.
    if any("{" in fact for fact in answer.value.facts) and not any("{" in sentence for sentence in sentences):
        raise UnusableAnswer("The model answered with scraps of JSON in place of facts.")
    into.method = "model"
    if not answer.complete:
        into.notices.append(INCOMPLETE)
    return answer.value.facts
