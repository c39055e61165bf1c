"""What waits for tidying: memories to analyse, pairs to settle, and archiving rules."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from memory_app.models import ArchiveRule, Memory, MemoryVersion, Pair
from memory_app.privacy import clearance_of
from memory_app.selectors.about import within_reach
from memory_app.selectors.memories import memories_in
from rollbook_core.base.errors import NotFound
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.providers.usage import reached_cap
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within


@dataclass(frozen=True)
class Backlog:
    pending: int
    failed: int
    has_model: bool
    paused: bool
    """The monthly cap is reached."""


def in_state(actor: Actor, state: Memory.Analysis) -> QuerySet[Memory]:
    return memories_in(actor, actor.grants.readable).filter(analysis=state, status=Memory.Status.ACTIVE)


def backlog(actor: Actor) -> Backlog:
    pending, failed = (in_state(actor, state).count() for state in (Memory.Analysis.PENDING, Memory.Analysis.FAILED))
    has_model = has_chat_model(actor)
    return Backlog(pending, failed, has_model, has_model and reached_cap(actor) is not None)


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


def readable_pairs(actor: Actor) -> QuerySet[Pair]:
    """Those of which the actor may read both memories."""
    pairs = Pair.objects.select_related("first__author", "second__author", "settled_by")
    return pairs.filter(_readable(actor, "first"), _readable(actor, "second"))


def list_pairs(actor: Actor, *, settled: bool = False, scope: str | None = None, kind: str = "") -> QuerySet[Pair]:
    """An open pair lapses while either memory is not active, or while the two are apart."""
    pairs = readable_pairs(actor)
    if scope is not None:
        pairs = pairs.filter(within("second__scope", actor.grants.readable_within([scope])))
    if kind:
        pairs = pairs.filter(kind=kind)
    if settled:
        return pairs.exclude(status=Pair.Status.OPEN)
    return pairs.filter(
        status=Pair.Status.OPEN,
        first__status=Memory.Status.ACTIVE,
        second__status=Memory.Status.ACTIVE,
        first__scope=F("second__scope"),
        first__private=F("second__private"),
    )


def access_pair(actor: Actor, pair_id: str) -> Pair:
    if pair := readable_pairs(actor).filter(public_id=pair_id).first():
        return pair
    raise NotFound("There is no pair with this id that you may read.")


def uncompared() -> QuerySet[Memory]:
    """Memories that wait to be compared with their neighbours. One that waits for a model is the model's to compare."""
    return Memory.objects.filter(compared=False).exclude(analysis=Memory.Analysis.PENDING)


def _readable(actor: Actor, side: str) -> Q:
    def has(**values: object) -> Q:
        return Q(**{f"{side}__{name}": value for name, value in values.items()})

    found = within(f"{side}__scope", actor.grants.readable) & ~has(status=Memory.Status.FORGOTTEN)
    found &= actor.grants.apart_from_exceptions(f"{side}__scope")
    found &= has(expires_at=None) | has(expires_at__gt=timezone.now())
    return found & within_reach(actor, f"{side}__about") & clearance_of(actor).memories(side)
