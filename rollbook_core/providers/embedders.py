"""Which embedder serves a tenant, also while it switches from one to another."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from django.conf import settings

from rollbook_core.base.sql import select
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable
from rollbook_core.providers.endpoints import Endpoint, server_endpoint
from rollbook_core.providers.local import local_embedder
from rollbook_core.providers.model_files import DEFAULT_MODEL
from rollbook_core.providers.models import Kind
from rollbook_core.providers.remote import RemoteEmbedder
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import current_tenant_id

Source = Endpoint | str
"""A provider, or the name of a local model."""

Made = TypeVar("Made")

CHOICE_COLUMNS = """(
    SELECT json_object_agg(name, json_build_array("default", base_url, model, dimensions, encrypted_key, id, version))
    FROM providers_provider WHERE kind = 'embedding'
), (SELECT json_build_array(local_model, server_embedder, outgoing) FROM providers_modelsettings)"""
"""What `Choice.read` takes. Every search and write needs it, so it can be part of another statement."""


@dataclass(frozen=True)
class Choice:
    """A tenant's embedders. A name is a provider's, or blank for the tenant's default."""

    providers: Mapping[str, Endpoint]
    local_model: str
    checked: str
    outgoing: Mapping[str, Any]

    @classmethod
    def read(cls, providers: Mapping[str, list[Any]] | None, chosen: list[Any] | None) -> "Choice":
        endpoints: dict[str, Endpoint] = {}
        for name, (default, *columns) in (providers or {}).items():
            endpoints |= dict.fromkeys([name, ""] if default else [name], Endpoint(Kind.EMBEDDING.value, *columns))
        return cls(endpoints, *(chosen or ["", "", {}]))

    @property
    def fallback(self) -> Source:
        """For a tenant without a provider of its own."""
        return operators_embedder() or self.local_model or DEFAULT_MODEL

    def wanted(self, name: str) -> Source:
        return self.providers.get(name) or self.providers.get("") or self.fallback

    def serving(self, name: str) -> Source:
        """The one whose vectors are complete."""
        if old := self.outgoing.get(name):
            return _source_at(old) if isinstance(old, str) else Endpoint(**old)
        by_fallback = not (name in self.providers or "" in self.providers)
        # The operator's change is a switch from the moment of the restart, before a chore has written it down.
        changed = by_fallback and self.checked not in ("", key_of(self.fallback))
        return _source_at(self.checked) if changed else self.wanted(name)

    def in_turn(self, name: str, next_name: str | None = None) -> tuple[Source, ...]:
        """The one that serves, and then the one that is taking over, if there is any."""
        sources = (self.serving(name), self.wanted(name if next_name is None else next_name))
        return tuple({key_of(source): source for source in sources}.values())


def tenants_choice(actor: Actor) -> Choice:
    with nullcontext() if current_tenant_id() == actor.tenant.id else actor.statements():
        return Choice.read(*select(f"SELECT {CHOICE_COLUMNS}", {})[0])


def operators_embedder() -> Source | None:
    """An operator who names an embedder names it for every tenant without a provider."""
    return server_endpoint(Kind.EMBEDDING) or (None if settings.EMBEDDER == DEFAULT_MODEL else str(settings.EMBEDDER))


def key_of(source: Source) -> str:
    return source if isinstance(source, str) else source.space


def as_outgoing(source: Source) -> Any:
    """The operator's API key stays out of the tenant's rows."""
    return key_of(source) if isinstance(source, str) or source.server_wide else asdict(source)


def _source_at(key: str) -> Source:
    """One of the operator's, by its key. The present API key is never sent to an earlier address."""
    if not key.startswith(("http://", "https://")):
        return key
    base_url, _, rest = key.partition(" ")
    model, _, dimensions = rest.rpartition(" ")
    present = server_endpoint(Kind.EMBEDDING)
    api_key = present.key if present and present.base_url == base_url else ""
    return Endpoint(Kind.EMBEDDING.value, base_url, model, int(dimensions) if dimensions else None, api_key)


def embedder_at(actor: Actor, source: Source) -> Embedder:
    """It makes no call to a provider. Raises `EmbedderUnavailable` if a local model cannot be loaded."""
    return local_embedder(source) if isinstance(source, str) else RemoteEmbedder(actor, source)


def with_first_working(actor: Actor, sources: tuple[Source, ...], use: Callable[[Embedder], Made]) -> Made:
    """An embedder is often replaced because it has stopped working. The new one's vectors are then better than none."""
    try:
        return use(embedder_at(actor, sources[0]))
    except EmbedderUnavailable:
        if len(sources) == 1:
            raise
        return with_first_working(actor, sources[1:], use)


def embedder_for(actor: Actor, name: str = "") -> Embedder:
    """The one that serves that name now."""
    return with_first_working(actor, tenants_choice(actor).in_turn(name), lambda embedder: embedder)
