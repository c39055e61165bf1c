"""Pairs of memories that may repeat or contradict each other, as an actor may see them."""

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memory_app.models import Memory
from memory_app.models.analysis import Pair
from memory_app.selectors.about import within_reach
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within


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
    found &= has(expires_at=None) | has(expires_at__gt=timezone.now())
    found &= within_reach(actor, f"{side}__about")
    return found if actor.reads_private else found & (has(private=False) | has(author=actor.identity))
