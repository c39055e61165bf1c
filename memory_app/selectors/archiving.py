"""Archiving rules, and the memories that they catch."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memory_app.models import Memory, MemoryVersion
from memory_app.models.analysis import ArchiveRule
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within


def list_rules(actor: Actor) -> QuerySet[ArchiveRule]:
    actor.require_admin()
    return ArchiveRule.objects.order_by("id")


def access_rule(actor: Actor, rule_id: str, *, lock: bool = False) -> ArchiveRule:
    rules = list_rules(actor).filter(public_id=rule_id)
    if rule := (rules.select_for_update() if lock else rules).first():
        return rule
    raise NotFound("There is no archiving rule with this id.")


def caught_by(rule: ArchiveRule, memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """A memory that someone has restored gets the rule's days afresh, or it would be archived again at once."""
    before = timezone.now() - timedelta(days=rule.older_than_days)
    restored = MemoryVersion.objects.filter(memory=OuterRef("id"), action="memory.restored", at__gte=before)
    return memories.filter(
        within("scope", [rule.scope]),
        ~Exists(restored),
        status=Memory.Status.ACTIVE,
        key=None,
        observed_at__lt=before,
        importance__lte=rule.max_importance,
    )
