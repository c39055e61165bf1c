"""A record's versions, and the record as it was."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from entities_app.models import Entity, EntityVersion
from entities_app.selectors.records import access_entity, loaded, readable_records
from entities_app.selectors.showing import load_links, shown_attributes
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity


@dataclass(frozen=True)
class Difference:
    path: str
    before: Any
    after: Any

    @property
    def field(self) -> str:
        return self.path.removeprefix(ATTRIBUTE)


@dataclass(frozen=True)
class ShownVersion:
    version: EntityVersion
    state: dict[str, Any]
    differences: list[Difference]


def history(entity: Entity) -> QuerySet[EntityVersion]:
    return EntityVersion.objects.filter(entity=entity).select_related("actor", "proposer")


def state_value(state: dict[str, Any], path: str) -> Any:
    """What a version's state holds at one of the paths in its `fields`."""
    if path.startswith(ATTRIBUTE):
        return state.get("attributes", {}).get(path.removeprefix(ATTRIBUTE))
    return state.get(path)


def show_versions(actor: Actor, entity: Entity, versions: Sequence[EntityVersion]) -> list[ShownVersion]:
    """Versions of one record, each with what it changed. References that the actor may not follow are left out."""
    states = {version.version: version.state for version in versions}
    earlier = history(entity).filter(version__in={number - 1 for number in states} - set(states))
    states |= dict(earlier.values_list("version", "state"))
    links = load_links(actor, (value for state in states.values() for value in state["attributes"].values()))
    merges = loaded(readable_records(actor).filter(public_id__in={s["merged_into"] for s in states.values()} - {None}))
    references = {each.public_id: each.reference for each in merges}
    seen = {
        number: state
        | {
            "attributes": shown_attributes(entity, state["attributes"], links),
            "merged_into": references.get(state["merged_into"]),
        }
        for number, state in states.items()
    }
    shown = []
    for version in versions:
        before, after = seen.get(version.version - 1, {}), seen[version.version]
        differences = [Difference(p, state_value(before, p), state_value(after, p)) for p in version.fields]
        shown.append(ShownVersion(version, after, [each for each in differences if each.before != each.after]))
    return shown


def entity_as_of(actor: Actor, reference: str, moment: datetime) -> Entity:
    """An unsaved copy of the record that the reference led to at that time."""
    entity: Entity | None = access_entity(actor, reference, follow=False)
    while entity and (version := history(entity).filter(at__lte=moment).order_by("-version").first()):
        if version.state["merged_into"] is None:
            return _at_version(entity, version)
        entity = loaded(readable_records(actor).filter(public_id=version.state["merged_into"])).first()
    raise NotFound("This record did not exist yet at that time. Its history says when it was created.")


def _at_version(entity: Entity, version: EntityVersion) -> Entity:
    past = copy(entity)
    for part in ("name", "aliases", "attributes", "archived", "written_in"):
        setattr(past, part, version.state[part])
    past.owner = Identity.objects.get(name=version.state["owner"])
    past.version, past.updated_at = version.version, version.at
    return past
