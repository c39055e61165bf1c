"""The people in a tenant, and their roles."""

from collections.abc import Collection

from django.db.models import Q

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Forbidden
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Member, Role, User
from rollbook_core.tenants.transactions import lock_names
from team_app.models import Invitation
from team_app.selectors import access_member, keys_made_by, list_members, managed_roles
from team_app.services.accounts import vouched_account
from team_app.services.agents import revoke_key


def require_operator(actor: Actor) -> None:
    """An account spans tenants, so what reaches into one is beyond even a tenant's owner."""
    if actor.identity.kind != Identity.Kind.SYSTEM:
        raise Forbidden("Only the server's operator can do this.")


def lock_members() -> None:
    """Changes to a tenant's members take turns. Lock before reading."""
    lock_names("member", ["all"])


def require_manager(actor: Actor, *roles: Role, target: str = "") -> None:
    """Lock the members, then check the role that the actor has now: another request may just have taken it away."""
    actor.require_admin()
    lock_members()
    if actor.role is None:
        held = Role.OWNER if actor.identity.kind == Identity.Kind.SYSTEM else Role.ADMIN
    else:
        own = list_members(actor).filter(identity=actor.identity).first()
        held = Role(own.role) if own else Role.VIEWER
    if not held.includes(Role.ADMIN):
        raise Forbidden("You are no longer an admin of this tenant.", target=target)
    if not set(roles) <= set(managed_roles(held)):
        raise Forbidden("Only an owner can make, change or remove an owner.", target=target)


def add_member(*, actor: Actor, email: str, role: Role) -> Member:
    """The operator's way in, which needs no invitation. Someone who has no account gets one without a password."""
    require_operator(actor)
    with actor.transaction():
        member = admit(vouched_account(email), role)
        record(actor, Change("member.added", member.public_id))
        return member


def admit(user: User, role: Role) -> Member:
    """Make the membership, in the open tenant. Someone who comes back finds their history again."""
    lock_members()
    identity, _ = Identity.objects.get_or_create(name=user.email, defaults={"kind": Identity.Kind.MEMBER})
    if member := Member.objects.filter(Q(identity=identity) | Q(user=user), tenant=identity.tenant_id).first():
        raise Conflict(f"{user.email} is already a member.", target=member.public_id)
    Invitation.objects.filter(email=user.email).delete()
    return Member.objects.create(user=user, identity=identity, role=role)


def change_role(*, actor: Actor, member_id: str, role: Role) -> Member:
    with actor.transaction():
        lock_members()
        member = access_member(actor, member_id)
        require_manager(actor, Role(member.role), role, target=member_id)
        if member.role != role:
            _step_down(actor, member, managed_roles(role))
            member.role = role
            member.save(update_fields=["role"])
            record(actor, Change("member.role_changed", member_id, fields=[role.value]))
        return member


def remove_member(*, actor: Actor, member_id: str, revoking: Collection[str] = ()) -> Member:
    """Anyone may remove themselves. What they wrote and own stays. `revoking` are ids of keys that they made."""
    with actor.transaction():
        lock_members()
        member = access_member(actor, member_id)
        leaving = member.identity == actor.identity
        if not leaving:
            require_manager(actor, Role(member.role), target=member_id)
        _step_down(actor, member, [])
        for key in keys_made_by(actor, member.identity) if revoking else ():
            if key.public_id in revoking:
                revoke_key(actor=actor, name=key.agent.name, key_id=key.public_id)
        record(actor, Change("member.left" if leaving else "member.removed", member_id))
        member.delete()
        return member


def _step_down(actor: Actor, member: Member, still_managed: list[Role]) -> None:
    if member.role == Role.OWNER and not list_members(actor).filter(role=Role.OWNER).exclude(id=member.id).exists():
        raise Conflict(
            "A tenant needs an owner, and this is its last. Make another member an owner first, or delete the tenant.",
            code="last_owner",
            target=member.public_id,
        )
    # A link that they copied would otherwise be a way back to the role.
    beyond = Invitation.objects.filter(invited_by=member.identity).exclude(role__in=still_managed)
    record(actor, *(Change("invitation.revoked", invitation.public_id) for invitation in beyond))
    beyond.delete()
