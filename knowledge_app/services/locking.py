"""Writers of one collection take turns. They lock its row before they read what they will change."""

from knowledge_app.models import Collection, Document
from knowledge_app.selectors import access_collection, access_document
from rollbook_core.tenants.actors import Actor


def wait_for_turn(collection_id: int) -> None:
    Collection.objects.filter(id=collection_id).select_for_update(no_key=True).exists()


def lock_collection(actor: Actor, name: str) -> Collection:
    """The collection as it is once the writers before us have finished, for an admin."""
    actor.require_admin()
    wait_for_turn(access_collection(actor, name).id)
    return access_collection(actor, name)


def lock_document(actor: Actor, document_id: str) -> Document:
    actor.require_admin()
    wait_for_turn(access_document(actor, document_id).collection_id)
    return access_document(actor, document_id)
