"""Starting to embed again when an embedder changes, whether an admin or the operator changed it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from rollbook.providers.selectors import operators_space, spaces_in_use
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search.indexing import catch_up_vectors
from rollbook_core.search.models import Partition
from rollbook_core.tenants.actors import Actor

# Longer than a write takes from choosing its embedder to its commit.
SETTLING = timedelta(minutes=2)


@contextmanager
def reembedding_if_needed(actor: Actor) -> Iterator[None]:
    """Wrap a change to providers, inside its transaction."""
    before = spaces_in_use(actor)
    yield
    after = spaces_in_use(actor)
    if any(before.get(name, space) != space for name, space in after.items()):
        _start(actor)


def check_vectors(*, actor: Actor) -> None:
    """Notice that the operator changed embedders, and follow each change with one more pass."""
    with actor.transaction():
        row, _ = ModelSettings.objects.select_for_update().get_or_create()
        if row.server_embedder != operators_space():
            ModelSettings.objects.update(server_embedder=operators_space())
            _start(actor)
        elif row.check_vectors_at and row.check_vectors_at <= timezone.now():
            ModelSettings.objects.update(check_vectors_at=None)
            _catch_up(actor)


def _start(actor: Actor) -> None:
    ModelSettings.objects.update_or_create(defaults={"check_vectors_at": timezone.now() + SETTLING})
    _catch_up(actor)


def _catch_up(actor: Actor) -> None:
    if Partition.objects.exists():
        catch_up_vectors(actor)
