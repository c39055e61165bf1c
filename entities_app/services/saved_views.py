"""Views of a list that a team shares."""

from collections.abc import Sequence

from entities_app.models import EntityType, SavedView
from entities_app.selectors.records import access_type, require_type_write
from entities_app.services.saving import lock_type
from entities_app.values.cleaning import clean_record_name
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Forbidden, Invalid, NotFound
from rollbook_core.tenants.actors import Actor

MOST_VIEWS = 50


def save_view(*, actor: Actor, type_name: str, name: str, query: Sequence[tuple[str, str]]) -> SavedView:
    """Saving under a name that is taken replaces that view."""
    name = clean_record_name(name)
    with actor.transaction():
        entity_type = _locked(actor, type_name)
        view = entity_type.views.filter(name=name).first() or SavedView(
            type=entity_type, name=name, saved_by=actor.identity
        )
        _require_own(actor, view)
        if not view.pk and entity_type.views.count() >= MOST_VIEWS:
            raise Invalid.field("name", f"A type has at most {MOST_VIEWS} saved views. Delete one first.")
        view.query = list(query)
        view.save()
        record(actor, Change("entity_type.view_saved", entity_type.public_id))
    return view


def delete_view(*, actor: Actor, type_name: str, name: str) -> None:
    with actor.transaction():
        entity_type = _locked(actor, type_name)
        if (view := entity_type.views.filter(name=name).first()) is None:
            raise NotFound("There is no saved view with this name.")
        _require_own(actor, view)
        view.delete()
        record(actor, Change("entity_type.view_deleted", entity_type.public_id))


def _locked(actor: Actor, type_name: str) -> EntityType:
    require_type_write(actor, type_name)
    lock_type(type_name)
    return access_type(actor, type_name)


def _require_own(actor: Actor, view: SavedView) -> None:
    if view.saved_by != actor.identity and not actor.admin:
        raise Forbidden(f"{view.saved_by.name} saved a view of this name. Only they or an admin replace or delete it.")
