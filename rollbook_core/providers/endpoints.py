"""Which remote model serves a tenant: the one named, else its default, else the operator's."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from django.conf import settings

from rollbook_core.base.errors import Invalid
from rollbook_core.base.sql import select
from rollbook_core.providers.models import Kind, Provider
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import current_tenant_id


@dataclass(frozen=True)
class Endpoint:
    """All that a call depends on. Clients are cached by it, so no process can use one that is out of date."""

    kind: str
    base_url: str
    model: str
    dimensions: int | None
    key: str = field(repr=False)
    """Encrypted if it is a tenant's."""
    provider_id: int | None = None
    version: int = 0

    @property
    def server_wide(self) -> bool:
        return self.provider_id is None

    @property
    def space(self) -> str:
        """Two servers may give one name to different models, so the address is part of it."""
        return f"{self.base_url} {self.model} {self.dimensions or ''}"


def endpoint_of(provider: Provider) -> Endpoint:
    return Endpoint(
        provider.kind,
        provider.base_url,
        provider.model,
        provider.dimensions,
        provider.encrypted_key,
        provider.id,
        provider.version,
    )


def server_endpoint(kind: Kind) -> Endpoint | None:
    given = settings.SERVER_PROVIDERS[kind]
    dimensions = settings.SERVER_EMBEDDING_DIMENSIONS if kind == Kind.EMBEDDING else None
    return Endpoint(kind.value, given["base_url"], given["model"], dimensions, given["api_key"]) if given else None


def find_endpoint(actor: Actor, kind: Kind, name: str = "") -> Endpoint | None:
    """Every read and write asks this, so it is one plain query, in the open transaction if there is one."""
    entered = current_tenant_id() == actor.tenant.id
    with nullcontext() if entered else actor.transaction():
        rows = select(
            """SELECT kind, base_url, model, dimensions, encrypted_key, id, version FROM providers_provider
               WHERE kind = %s AND (name = %s OR "default") ORDER BY "default" LIMIT 1""",
            [kind.value, name],
        )
    return Endpoint(*rows[0]) if rows else server_endpoint(kind)


def embedder_names() -> list[str]:
    """The embedding providers of the tenant whose transaction is open."""
    return list(Provider.objects.filter(kind=Kind.EMBEDDING).order_by("name").values_list("name", flat=True))


def require_embedder(name: str, *, field: str = "embedder") -> None:
    """Call inside the tenant's transaction. A blank name stands for the tenant's default."""
    if name and name not in (names := embedder_names()):
        fix = f"Choose one of: {', '.join(names)}." if names else "Add it as a provider first."
        raise Invalid.field(field, f"There is no embedding provider of this name. {fix}")


AFTER_A_CHAT_MODEL_IS_SAVED: list[Callable[[Actor], object]] = []
AFTER_A_PROVIDER_IS_DELETED: list[Callable[[Actor, str], object]] = []
"""The apps add to both from their `tasks`. Each runs in the transaction of the change."""
