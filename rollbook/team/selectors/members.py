"""A tenant's people, the invitations that wait, and the records that nobody is left to write."""

from django.db.models import QuerySet

from entities_app.models import Entity
from entities_app.selectors.owners import possible_owners
from entities_app.selectors.records import current_records
from rollbook.team.models import Invitation
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Member, Role


def list_members(actor: Actor) -> QuerySet[Member]:
    """Row-level security does not cover memberships, so every query of them starts here."""
    return Member.objects.filter(tenant=actor.tenant).select_related("user", "identity")


def access_member(actor: Actor, member_id: str) -> Member:
    member = list_members(actor).filter(public_id=member_id).first()
    if member is None:
        raise NotFound("There is no member with this id. They may have left.")
    return member


def managed_roles(role: Role) -> list[Role]:
    """The roles that a member may give and take away."""
    return [each for each in Role if role.includes(each)] if role.includes(Role.ADMIN) else []


def list_invitations(actor: Actor) -> QuerySet[Invitation]:
    actor.require_admin()
    return Invitation.objects.select_related("invited_by").order_by("email")


def records_of(actor: Actor, owner: Identity) -> QuerySet[Entity]:
    return current_records(actor).filter(owner=owner)


def stranded_records(actor: Actor) -> int:
    """How many records have an owner who can no longer write: removed, disabled, or only a viewer."""
    retired = Identity.objects.exclude(id__in=possible_owners()).exclude(kind=Identity.Kind.SYSTEM)
    return current_records(actor).filter(owner__in=retired).count()
