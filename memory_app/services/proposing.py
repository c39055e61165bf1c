"""Filling a record's card without a chat model: what a memory plainly states about it goes to its owner."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from entities_app.models import Entity, Proposal
from entities_app.selectors.records import records_by_public_id
from entities_app.services.proposals import suggest_change, withdraw_proposal
from entities_app.services.saving import lock_type
from entities_app.values.cleaning import clean_value
from entities_app.values.edits import Edit
from memory_app.language.stating import Stated, stated_values
from memory_app.models import USER, Memory
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Problem
from rollbook_core.tenants.actors import Actor

QUOTED_CHARACTERS = 400
_QUOTING = "A memory says: "
_AGENTS = ("assistant", "agent", "ai", "bot", "support")


def propose_stated_values(actor: Actor, memories: Sequence[Memory], known: Collection[Entity] = ()) -> None:
    """Call in the transaction that saved them. A proposal passes the checks that the author's own would."""
    speaking = [memory for memory in memories if _speaks_for_its_records(memory)]
    if not speaking:
        return
    records = {record.public_id: record for record in known}
    if others := {id for memory in speaking for id in memory.about} - records.keys():
        records |= records_by_public_id(actor, others)
    for memory in speaking:
        about = list({records[id] for id in memory.about if id in records})
        found = [(each, stated) for each in about for stated in _stated(memory, each)]
        for record, stated in found:
            # It could as well be about the other record.
            if any(other != record and rival.value == stated.value for other, rival in found):
                continue
            name, quoted = stated.field.name, stated.sentence[:QUOTED_CHARACTERS]
            edit = Edit(append={name: [stated.value]}) if stated.field.many else Edit(attributes={name: stated.value})
            cause = Cause(memory.source or "memory", f"{_QUOTING}“{quoted}”", derived_from=(memory.public_id,))
            with suppress(Problem):
                if stated.field.many or _makes_way(actor, record, stated, memory):
                    suggest_change(actor=actor, reference=record.reference, edit=edit, cause=cause)


def _makes_way(actor: Actor, record: Entity, stated: Stated, memory: Memory) -> bool:
    """Withdraw what the actor's earlier memories proposed for this field. False if a later one has proposed a value."""
    lock_type(record.type.name)
    waiting = record.proposals.filter(status=Proposal.Status.PENDING, proposer=actor.identity)
    rivals = {
        each: each.derived_from[0]
        for each in waiting.filter(before__has_key=stated.field.path, reason__startswith=_QUOTING)
        if each.derived_from
        and each.change.get("attributes", {}).get(stated.field.name) != clean_value(stated.field, stated.value)
    }
    if rivals and Memory.objects.filter(public_id__in=rivals.values(), observed_at__gt=memory.observed_at).exists():
        return False
    for each in rivals:
        withdraw_proposal(actor=actor, proposal_id=each.public_id, reason="A later memory gives another value.")
    return True


def _speaks_for_its_records(memory: Memory) -> bool:
    """When an assistant says "our number", it is not the customer's."""
    speaker = memory.speaker or memory.content.partition(":")[0]
    ours = memory.role not in ("", USER) or speaker.strip().lower() in _AGENTS
    return bool(memory.about) and memory.status == Memory.Status.ACTIVE and not (memory.private or ours)


def _stated(memory: Memory, record: Entity) -> list[Stated]:
    names = [record.name, *record.aliases, record.type.name]
    return stated_values(memory.content, list(record.type.fields.values()), names)
