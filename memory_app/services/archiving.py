"""Rules that take old memories out of recall. An archived memory keeps its history, and can be restored."""

from typing import TypedDict

from django.db.models import Exists, F, OuterRef, QuerySet

from memory_app.models import ArchiveRule, Memory
from memory_app.selectors.memories import memories_in, with_links
from memory_app.selectors.tidying import access_rule, caught_by, list_rules
from memory_app.services.saving import lock_scopes, save
from memory_app.services.writes import Write
from rollbook_core.audit.trail import Cause, Change, record, require_version
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import days_ago, enqueue
from rollbook_core.tenants.scopes import clean_scope

ARCHIVE = "memory.archive"
BATCH = 500
MOST_DAYS = 36_500
MOST_RULES = 200


class RuleFields(TypedDict, total=False):
    scope: str
    older_than_days: int
    max_importance: float
    enabled: bool


def create_rule(*, actor: Actor, fields: RuleFields) -> ArchiveRule:
    with actor.transaction():
        if list_rules(actor).count() >= MOST_RULES:
            raise Invalid(f"A tenant has at most {MOST_RULES} archiving rules. One rule covers all below its scope.")
        return _save(actor, ArchiveRule(**_clean(fields)), "archive_rule.created", [])


def update_rule(*, actor: Actor, rule_id: str, fields: RuleFields, if_match: int | None = None) -> ArchiveRule:
    with actor.transaction():
        rule = access_rule(actor, rule_id, lock=True)
        require_version(rule.version, if_match, target=rule.public_id)
        changes = {name: value for name, value in _clean(fields).items() if getattr(rule, name) != value}
        vars(rule).update(changes)
        return _save(actor, rule, "archive_rule.updated", list(changes)) if changes else rule


def delete_rule(*, actor: Actor, rule_id: str) -> None:
    """What it has archived stays archived."""
    with actor.transaction():
        rule = access_rule(actor, rule_id, lock=True)
        record(actor, Change("archive_rule.deleted", rule.public_id))
        rule.delete()


def preview_rule(*, actor: Actor, fields: RuleFields) -> int:
    """How many of the memories that the actor may read such a rule would archive now."""
    actor.require_admin()
    rule = ArchiveRule(**_clean(fields))
    with actor.transaction():
        return caught_by(rule, memories_in(actor, [rule.scope])).count()


def rules_with_work() -> QuerySet[ArchiveRule]:
    """All that catch a memory, and maybe a few more: `caught_by` decides."""
    old = Memory.objects.filter(
        tenant=OuterRef("tenant"),
        scope__gte=OuterRef("scope"),
        scope__startswith=OuterRef("scope"),
        observed_at__lt=days_ago(OuterRef("older_than_days")),
        importance__lte=OuterRef("max_importance"),
    )
    return ArchiveRule.objects.filter(Exists(old.filter(status=Memory.Status.ACTIVE, key=None)), enabled=True)


def queue_archiving(*, actor: Actor) -> None:
    with actor.transaction():
        if any(caught_by(rule, Memory.objects.all()).exists() for rule in list_rules(actor).filter(enabled=True)):
            enqueue(actor=actor, kind=ARCHIVE, key="all")


def archive_batch(*, actor: Actor) -> int:
    """Archive some of what is due. Returns how many were due, which is 0 once nothing is."""
    with actor.transaction():
        for rule in list_rules(actor).filter(enabled=True):
            if scopes := dict(caught_by(rule, Memory.objects.all()).values_list("id", "scope")[:BATCH]):
                lock_scopes(scopes.values())
                due = with_links(caught_by(rule, Memory.objects.filter(id__in=scopes)))
                _archive(actor, rule, [memory for memory in due if memory.scope == scopes[memory.id]])
                return len(scopes)
    return 0


def _archive(actor: Actor, rule: ArchiveRule, memories: list[Memory]) -> None:
    reason = f"An archiving rule: over {rule.older_than_days} days old, importance up to {rule.max_importance:g}."
    writes = [Write(each, "memory.archived", Cause(reason=reason, derived_from=(rule.public_id,))) for each in memories]
    for memory in memories:
        memory.status = Memory.Status.ARCHIVED
    save(actor, writes)
    ArchiveRule.objects.filter(id=rule.id).update(archived=F("archived") + len(memories))


def _clean(given: RuleFields) -> RuleFields:
    fields = given.copy()
    if "scope" in fields:
        fields["scope"] = clean_scope(fields["scope"])
    if not 1 <= fields.get("older_than_days", 1) <= MOST_DAYS:
        raise Invalid.field("older_than_days", f"Give a number of days from 1 to {MOST_DAYS:,}.")
    if not 0 <= fields.get("max_importance", 0) <= 1:
        raise Invalid.field("max_importance", "Give a number from 0 to 1.")
    return fields


def _save(actor: Actor, rule: ArchiveRule, action: str, changed: list[str]) -> ArchiveRule:
    rule.version += 1
    rule.save()
    record(actor, Change(action, rule.public_id, rule.version, changed))
    if rule.enabled:
        enqueue(actor=actor, kind=ARCHIVE, key="all")
    return rule
