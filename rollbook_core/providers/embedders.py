"""Which embedder serves a tenant."""

from rollbook_core.providers.embedding import Embedder
from rollbook_core.providers.endpoints import Endpoint, find_endpoint
from rollbook_core.providers.local import default_embedder
from rollbook_core.providers.models import Kind
from rollbook_core.providers.remote import RemoteEmbedder
from rollbook_core.tenants.actors import Actor


def embedder_for(actor: Actor, name: str = "") -> Embedder:
    """The provider of that name, else the tenant's default, else the server-wide one, else the local model.

    It makes no call to a provider. Raises `EmbedderUnavailable` if the local model cannot be loaded.
    """
    return embedder_at(actor, find_endpoint(actor, Kind.EMBEDDING, name))


def embedder_at(actor: Actor, endpoint: Endpoint | None) -> Embedder:
    return RemoteEmbedder(actor, endpoint) if endpoint else default_embedder()
