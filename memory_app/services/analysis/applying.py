"""Carrying out what is allowed of a model's findings, if the memories that it saw are still current."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from entities_app.services.proposals import suggest_change
from entities_app.values.edits import Edit
from entities_app.values.fields import FieldType, items_of
from memory_app.language.details import other_subjects, rewrite_fault
from memory_app.language.sentences import sentence_key
from memory_app.models import Memory, MemoryVersion, Pair, by_age
from memory_app.selectors.about import subjects_of
from memory_app.selectors.memories import with_links
from memory_app.selectors.neighbours import comparable
from memory_app.services.analysis.asking import Finding
from memory_app.services.analysis.batches import Batch, filing_check, read_categories, read_scope, shown_whole
from memory_app.services.analysis.states import PENDING, conclude
from memory_app.services.fields import fingerprint
from memory_app.services.pairs import MERGED, REWORDING, merge, new_pair, save_pair, supersede
from memory_app.services.saving import lock_scopes, repeats_of, save
from memory_app.services.writes import Write
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Problem
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings
from rollbook_core.tenants.actors import Actor

CAUSE = Cause(source="analysis")
UNANSWERED = "The model's answer left this memory out, or was cut off before it."


def apply_findings(system: Actor, batch: Batch, findings: Sequence[Finding], embeddings: Embeddings) -> None:
    """Call in a transaction. A memory that has changed since the model saw it stays pending."""
    seen = [each.case.memory for each in findings] + [each.other.memory for each in findings if each.other]
    suggested = [read_scope(each.verdict.scope, batch.scope, batch.scopes) for each in findings]
    lock_scopes([batch.scope, *suggested, *(memory.scope for memory in seen)])
    versions = dict(Memory.objects.filter(id__in=[memory.id for memory in seen]).values_list("id", "version"))
    stale = {memory.id for memory in seen if versions.get(memory.id) != memory.version}
    may_file = filing_check(system, batch.scope)
    done, compared = [], []
    for finding, scope in zip(findings, suggested, strict=True):
        memory = _current(finding.case.memory)
        if memory is None or memory.id in stale or memory.analysis != PENDING:
            continue
        other = _current(finding.other.memory) if finding.other and finding.other.memory.id not in stale else None
        if other and not comparable(other):
            other = None
        # Two statements of one fact belong together.
        scope = other.scope if other else scope
        _fill_in(system, batch, finding, memory, scope if may_file(scope) else memory.scope)
        judged = _consolidate(system, finding, memory, other, embeddings) if other else finding.verdict.action == "keep"
        done.append(finding)
        if judged and shown_whole(memory):
            compared.append(memory.id)
    conclude(system, [each.case.memory.id for each in done], Memory.Analysis.DONE)
    Memory.objects.filter(id__in=compared).update(compared=True)
    answered = {each.case.memory.id for each in findings}
    unanswered = [case.memory.id for case in batch.cases if case.memory.id not in answered]
    conclude(system, unanswered, Memory.Analysis.FAILED, UNANSWERED)
    for finding in done:
        _propose(batch.author, finding)


def _current(memory: Memory) -> Memory | None:
    """Read afresh each time, since an earlier finding of the batch may have changed it."""
    return with_links(Memory.objects.filter(id=memory.id)).first()


def _fill_in(system: Actor, batch: Batch, finding: Finding, memory: Memory, scope: str) -> None:
    if memory.status != Memory.Status.ACTIVE:
        return
    write = Write(memory, "memory.analysed", replace(CAUSE, derived_from=(memory.public_id,)))
    if "categories" in memory.left_out:
        memory.categories = read_categories(finding.verdict.categories, batch.categories) or memory.categories
    if "importance" in memory.left_out and finding.verdict.importance is not None:
        memory.importance = finding.verdict.importance
    twin = None
    # A fact's later values will land where this one did.
    if "scope" in memory.left_out and not memory.fact and scope != memory.scope:
        origin, memory.scope = memory.scope, scope
        same = fingerprint(memory)
        if twin := repeats_of(system, [same]).get(same):
            memory.scope = origin
    if changed := write.changed():
        memory.left_out = [name for name in memory.left_out if name not in changed]
        save(system, [write])
    if twin and not _settled(memory, twin):
        with suppress(Problem):
            _merge(system, twin, memory, twin.content, NO_EMBEDDINGS, "It repeats a memory where it would be filed.")
            save_pair(system, new_pair(memory, twin, 1), Pair.Status.MERGED)


def _consolidate(system: Actor, finding: Finding, memory: Memory, other: Memory, embeddings: Embeddings) -> bool:
    """Whether the pair has been dealt with. What the model may not do by itself is listed for a person."""
    assert finding.other
    subjects = subjects_of([memory.id, other.id])
    together = memory.scope == other.scope and subjects[memory.id] == subjects[other.id]
    unchanged = memory.content == finding.case.memory.content and other.content == finding.other.memory.content
    if not (together and unchanged and comparable(memory)) or _settled(memory, other):
        return False
    older, newer = by_age(memory, other)
    pair = new_pair(older, newer, finding.other.likeness)
    if finding.verdict.action == "supersede":
        pair.kind = Pair.Kind.CONFLICT
        if fault := _supersede_fault(older, newer):
            pair.note = f"The model would keep only the newer one, but {fault}."
        else:
            supersede(system, older, newer, replace(CAUSE, reason="The model found that a newer memory replaces it."))
        save_pair(system, pair, Pair.Status.OPEN if fault else Pair.Status.SUPERSEDED)
        return True
    pair.kind, text = Pair.Kind.DUPLICATE, finding.verdict.merged.strip()
    kept, gone = (older, newer) if sentence_key(text) == sentence_key(older.content) else (newer, older)
    text = kept.content if sentence_key(text) == sentence_key(kept.content) else text
    if fault := _merge_fault(kept, gone, text, pair.likeness):
        pair.note = f"The model would merge them, but {fault}."
    else:
        try:
            _merge(system, kept, gone, text, embeddings, "The model found that two memories state one fact.")
        except Problem as problem:
            pair.note = f"The model would merge them, but that was refused. {problem.detail}"
    save_pair(system, pair, Pair.Status.OPEN if pair.note else Pair.Status.MERGED)
    return True


def _merge(system: Actor, kept: Memory, gone: Memory, text: str, embeddings: Embeddings, reason: str) -> None:
    merge(system, kept, gone, text, embeddings, replace(CAUSE, reason=reason))


def _settled(one: Memory, other: Memory) -> bool:
    first, second = sorted((one.id, other.id))
    return Pair.objects.filter(first=first, second=second).exclude(status=Pair.Status.OPEN).exists()


def _supersede_fault(older: Memory, newer: Memory) -> str:
    if older.fact and newer.fact and older.fact != newer.fact:
        return "they name different facts"
    if older.metadata != newer.metadata:
        return "their metadata differs"
    if newer.expires_at and (older.expires_at is None or older.expires_at > newer.expires_at):
        return "that one expires first"
    return "they seem to be about different subjects" if other_subjects(older.content, newer.content) else ""


def _merge_fault(kept: Memory, gone: Memory, text: str, likeness: float) -> str:
    if not text:
        return "it gave no text"
    if kept.fact and gone.fact and kept.fact != gone.fact:
        return "they name different facts"
    if kept.metadata != gone.metadata:
        return "their metadata differs"
    if (kept.expires_at is None) != (gone.expires_at is None):
        return "only one of them expires"
    if fault := rewrite_fault([kept.content, gone.content], text):
        return f"its text {fault}"
    # Otherwise a fact that touches two topics would draw both, and then their neighbours, into one memory.
    rewording = text == kept.content and likeness >= REWORDING
    merged_before = MemoryVersion.objects.filter(memory__in=[kept, gone], action=MERGED)
    return "one of them is a merge already" if not rewording and merged_before.exists() else ""


def _propose(author: Actor, finding: Finding) -> None:
    """A proposal is the author's, and passes the checks that the author's own would."""
    memory = _current(finding.case.memory) if finding.verdict.facts else None
    if memory is None or memory.status != Memory.Status.ACTIVE:
        return
    entities = {entity.reference: entity for entity in finding.case.entities}
    cause = replace(CAUSE, reason="A chat model read this in a memory.", derived_from=(memory.public_id,))
    for fact in finding.verdict.facts:
        field = entities[fact.entity].type.fields.get(fact.field) if fact.entity in entities else None
        if field and field.type != FieldType.REFERENCE and str(fact.value).strip() and fact.value != []:
            edit = (
                Edit(append={field.name: items_of(fact.value)})
                if field.many
                else Edit(attributes={field.name: fact.value})
            )
            with suppress(Problem):
                suggest_change(actor=author, reference=fact.entity, edit=edit, cause=cause)
