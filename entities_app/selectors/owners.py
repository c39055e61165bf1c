"""Who owns what, and who could."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from entities_app.models import Entity
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import identity_name
from rollbook_core.tenants.models import Identity, Role


def owner_of(entity: Entity, path: str) -> str:
    """The name of the one writer of a path: the field's own owner if it has one, else the record's."""
    field = entity.type.fields.get(path.removeprefix(ATTRIBUTE)) if path.startswith(ATTRIBUTE) else None
    return (field and field.owner) or entity.owner.name


def paths_by_owner(entity: Entity, paths: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for path in paths:
        grouped[owner_of(entity, path)].append(path)
    return dict(grouped)


def possible_owners() -> QuerySet[Identity]:
    """Enabled agents, and members who may edit."""
    editors = Q(member__role__in=[role for role in Role if role.includes(Role.EDITOR)])
    return Identity.objects.filter(Q(agent__isnull=False, agent__disabled_at=None) | editors).order_by("name")


def access_owner(name: str, *, field: str = "owner") -> Identity:
    found = possible_owners().filter(name=identity_name(name)).select_related("agent").first()
    if found is None:
        raise Invalid.field(field, f"{name} cannot own records. Give an enabled agent's name, or an editor's email.")
    return found
