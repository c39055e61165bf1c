from typing import Any

from django.db.models import Q

from knowledge_app.models import Chunk, Collection, CollectionVersion
from knowledge_app.services.grants import rename_grants, set_readers
from knowledge_app.services.locking import lock_collection
from knowledge_app.services.removal import remove_documents
from rollbook_core.audit.trail import NO_CAUSE, Change, new_version, record, require_version
from rollbook_core.base.errors import Conflict
from rollbook_core.base.text import clean_name
from rollbook_core.providers.endpoints import require_embedder
from rollbook_core.search.switching import switch_partitions
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import lock_names


def create_collection(*, actor: Actor, name: str, shared: bool = True, embedder: str = "") -> Collection:
    actor.require_admin()
    with actor.transaction():
        require_embedder(embedder)
        collection = Collection(name=_free_name(name), shared=shared, embedder=embedder)
        _save(actor, collection, "collection.created", [])
    return collection


def update_collection(
    *,
    actor: Actor,
    name: str,
    new_name: str | None = None,
    shared: bool | None = None,
    embedder: str | None = None,
    if_match: int | None = None,
) -> Collection:
    """What is None stays. After a change of embedder, the old vectors serve until the new ones are complete."""
    with actor.transaction():
        collection = lock_collection(actor, name)
        require_version(collection.version, if_match, target=collection.public_id)
        before = _state(collection)
        if new_name is not None and clean_name(new_name) != collection.name:
            collection.name = _free_name(new_name)
            rename_grants(actor, name, collection.name)
        if shared is not None:
            collection.shared = shared
        if embedder is not None and embedder != collection.embedder:
            require_embedder(embedder)
            collection.embedder = embedder
            switch_partitions(actor, Q(kind=Chunk.KIND, name=collection.public_id), embedder)
        if changed := [field for field, value in _state(collection).items() if value != before[field]]:
            collection.version += 1
            _save(actor, collection, "collection.updated", changed)
    return collection


def stop_using_embedder(actor: Actor, provider: str) -> None:
    """Collections that name a deleted provider take the tenant's default."""
    for name in Collection.objects.filter(embedder=provider).values_list("name", flat=True):
        update_collection(actor=actor, name=name, embedder="")


def delete_collection(*, actor: Actor, name: str, if_match: int | None = None) -> None:
    """Its documents go with it, and so do the grants on it: a later collection of this name starts with none."""
    with actor.transaction():
        collection = lock_collection(actor, name)
        require_version(collection.version, if_match, target=collection.public_id)
        set_readers(actor=actor, name=name, agents=())
        remove_documents(actor, collection.documents.all(), "document.deleted")
        record(actor, Change("collection.deleted", collection.public_id))
        collection.delete()


def _free_name(name: str) -> str:
    name = clean_name(name)
    lock_names("collection", [name])
    if Collection.objects.filter(name=name).exists():
        raise Conflict(f"There is already a collection named {name}. Choose another name.", code="name_taken")
    return name


def _state(collection: Collection) -> dict[str, Any]:
    return {"name": collection.name, "shared": collection.shared, "embedder": collection.embedder}


def _save(actor: Actor, collection: Collection, action: str, changed: list[str]) -> None:
    collection.save()
    facts = {"version": collection.version, "action": action, "state": _state(collection), "fields": changed}
    new_version(CollectionVersion, actor, NO_CAUSE, collection=collection, **facts).save()
    record(actor, Change(action, collection.public_id, collection.version, changed))
