"""Starting a switch of embedders. The old vectors serve until the job in `tasks` has completed the new ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from rollbook_core.providers.embedders import Choice, as_outgoing, key_of, operators_embedder, tenants_choice
from rollbook_core.providers.model_files import DEFAULT_MODEL
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search.indexing import CATCH_UP, EDITION, catch_up_vectors, rebuild_index
from rollbook_core.search.models import Partition
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue

# Longer than a write or a search takes from choosing its embedder to its end.
SETTLING = timedelta(minutes=2)


@contextmanager
def switching_if_needed(actor: Actor) -> Iterator[None]:
    """Wrap a change to the tenant's embedders, inside its transaction."""
    ModelSettings.objects.select_for_update().get_or_create()
    before = tenants_choice(actor)
    yield
    if _write_down(before, tenants_choice(actor)):
        catch_up_vectors(actor)


def note_operators_change(actor: Actor) -> bool:
    """Whether the operator's embedder is another than before, and has records to embed. Call inside a transaction."""
    ModelSettings.objects.select_for_update().get_or_create()
    choice = tenants_choice(actor)
    return choice.checked != key_of(choice.fallback) and _write_down(choice, choice)


def switch_partitions(actor: Actor, which: Q, embedder: str) -> None:
    """Give some partitions another of the tenant's embedders."""
    partitions = Partition.objects.filter(which)
    partitions.filter(embedder=embedder).update(next_embedder=None)
    partitions.exclude(embedder=embedder).update(next_embedder=embedder)
    if partitions.exists():
        catch_up_vectors(actor)


def checks_due() -> list[QuerySet[Any]]:
    """The rows that call for `check_index`. A tenant with nothing indexed has no embedder to write down."""
    chosen = Coalesce(NullIf("local_model", Value("")), Value(DEFAULT_MODEL), output_field=TextField())
    fallback = key_of(source) if (source := operators_embedder()) else chosen
    noted = ModelSettings.objects.filter(tenant=OuterRef("tenant"))
    return [
        ModelSettings.objects.filter(~Q(server_embedder=fallback) | Q(check_vectors_at__lte=timezone.now())),
        Partition.objects.filter(~Exists(noted)),
        Partition.objects.filter(edition__lt=EDITION),
    ]


def check_index(*, actor: Actor) -> None:
    """Notice an upgrade or the operator's change of embedder, and follow each switch with one more pass.

    That pass embeds what writes under way brought from the old embedder, and drops the old vectors.
    """
    with actor.transaction():
        if note_operators_change(actor):
            catch_up_vectors(actor)
        elif ModelSettings.objects.filter(check_vectors_at__lte=timezone.now()).update(check_vectors_at=None):
            enqueue(actor=actor, kind=CATCH_UP, key="settling", payload={"settling": True})
        if Partition.objects.filter(edition__lt=EDITION).exists():
            rebuild_index(actor)


def _write_down(before: Choice, after: Choice) -> bool:
    """Whether any records are to get their vectors from another embedder than they were."""
    pairs = set(Partition.objects.values_list("embedder", "next_embedder").distinct())
    serving = {name: before.serving(name) for name, _ in pairs}
    outgoing = {name: as_outgoing(old) for name, old in serving.items() if key_of(old) != key_of(after.wanted(name))}
    names = {name for pair in pairs for name in pair if name is not None}
    # A write that is under way may bring the tenant's first record.
    changed = outgoing != before.outgoing or any(
        key_of(before.wanted(n)) != key_of(after.wanted(n)) for n in {"", *names}
    )
    settling = {"check_vectors_at": timezone.now() + SETTLING} if changed else {}
    ModelSettings.objects.update(outgoing=outgoing, server_embedder=key_of(after.fallback), **settling)
    return changed and bool(pairs)
