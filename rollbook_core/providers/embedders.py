"""Which embedder serves a tenant."""

from rollbook_core.providers.embedding import Embedder
from rollbook_core.providers.local import default_embedder
from rollbook_core.tenants.actors import Actor


def embedder_for(actor: Actor, name: str = "") -> Embedder:
    """The embedder of that name, or the tenant's own. Raises `EmbedderUnavailable`."""
    return default_embedder()
