"""The ways into a tenant: an invitation, or signing up.

The link is the only way to accept an invitation: an account's address alone lets nobody in. With a mail server,
signing up makes and reserves nothing until the address is proved.
"""

import secrets
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.urls import reverse
from django.utils import timezone

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Forbidden, NotFound, Unavailable
from rollbook_core.base.text import clean_name, storable
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Member, Role, Tenant, User
from rollbook_core.tenants.tokens import digest
from rollbook_core.tenants.transactions import tenant_transaction
from team_app.models import Invitation
from team_app.selectors import list_invitations, list_members, may_create_tenants, only_claims_its_name
from team_app.services import mail
from team_app.services.accounts import clean_email, keep_account
from team_app.services.addresses import give_up_claim
from team_app.services.members import admit, lock_members, require_manager
from team_app.services.tenants import founding, name_taken

LIFETIME = timedelta(days=7)


@dataclass(frozen=True)
class NewInvitation:
    invitation: Invitation
    url: str | None
    """For the inviter to pass on. None if it was mailed: then only the address may know it."""


def invite(*, actor: Actor, email: str, role: Role) -> NewInvitation:
    """An earlier invitation to the same address stops working. If the mail fails, the link is handed back instead."""
    actor.require_admin()
    email, token = clean_email(email), secrets.token_urlsafe(32)
    with actor.transaction():
        require_manager(actor, role)
        member = list_members(actor).filter(identity__name=email).first()
        if member and not only_claims_its_name(member):
            message = f"{email} is already a member."
            raise Conflict(message, errors={"email": [message]}, target=member.public_id)
        if earlier := Invitation.objects.filter(email=email).first():
            revoke_invitation(actor=actor, invitation_id=earlier.public_id)
        invitation = Invitation.objects.create(
            email=email,
            role=role,
            digest=digest(token),
            mailed=mail.can_mail(),
            invited_by=actor.identity,
            expires_at=timezone.now() + LIFETIME,
        )
        record(actor, Change("invitation.created", invitation.public_id, fields=[role.value]))
    url = settings.BASE_URL + reverse("invitation", args=[actor.tenant.name, token])
    if invitation.mailed:
        try:
            mail.send("invitation", email, inviter=actor.name, tenant=actor.tenant.name, role=role.value, url=url)
        except Unavailable:
            invitation.mailed = False
            with actor.transaction():
                Invitation.objects.filter(id=invitation.id).update(mailed=False)
    return NewInvitation(invitation, None if invitation.mailed else url)


def renew_invitation(*, actor: Actor, invitation_id: str) -> NewInvitation:
    with actor.transaction():
        invitation = _access(actor, invitation_id)
    return invite(actor=actor, email=invitation.email, role=Role(invitation.role))


def revoke_invitation(*, actor: Actor, invitation_id: str) -> None:
    with actor.transaction():
        lock_members()
        invitation = _access(actor, invitation_id)
        require_manager(actor, Role(invitation.role), target=invitation_id)
        invitation.delete()
        record(actor, Change("invitation.revoked", invitation_id))


def open_invitation(*, tenant_name: str, token: str) -> Invitation:
    """The invitation behind a link that still works, with its tenant and inviter."""
    tenant = Tenant.objects.filter(name=tenant_name).first() if storable(tenant_name) else None
    if tenant:
        with tenant_transaction(tenant.id):
            waiting = Invitation.objects.filter(digest=digest(token), expires_at__gt=timezone.now())
            if invitation := waiting.select_related("tenant", "invited_by").first():
                return invitation
    raise _spent()


def accept_invitation(*, invitation: Invitation, user: User, request_id: str) -> Member:
    """`user` is an account that the visitor has opened, or a draft of a new one."""
    if user.email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}, and you are signed in as {user.email}.")
    with tenant_transaction(invitation.tenant.id):
        lock_members()
        deleted, _ = Invitation.objects.filter(id=invitation.id, expires_at__gt=timezone.now()).delete()
        if not deleted:
            raise _spent()
        keep_account(user, proved=invitation.mailed)
        rival = Member.objects.filter(tenant=invitation.tenant, identity__name=user.email).exclude(user=user).first()
        if rival and only_claims_its_name(rival):
            give_up_claim(rival, request_id)
        member = admit(user, Role(invitation.role))
        record(
            member_actor(invitation.tenant, member, request_id),
            Change("invitation.accepted", invitation.public_id),
            Change("member.added", member.public_id),
        )
        return member


def _access(actor: Actor, invitation_id: str) -> Invitation:
    invitation = list_invitations(actor).filter(public_id=invitation_id).first()
    if invitation is None:
        raise NotFound("This invitation was accepted, revoked or replaced meanwhile.")
    return invitation


def _spent() -> NotFound:
    return NotFound(
        "This invitation was used or revoked, is more than a week old, or was not copied whole. Ask for a new one.",
        code="link_expired",
    )


LINK_LIFETIME = timedelta(days=1)
SALT = "sign-up"


@dataclass(frozen=True)
class Application:
    name: str
    email: str


def request_sign_up(*, name: str, email: str) -> None:
    """Mail the link that goes on. The answer is the same whether or not the address has an account."""
    require_open()
    application = Application(clean_name(name), clean_email(email))
    if Tenant.objects.filter(name=application.name).exists():
        raise name_taken(application.name)
    token = signing.dumps(asdict(application), salt=SALT, compress=True)
    mail.send("sign_up", application.email, url=settings.BASE_URL + reverse("sign-up-finish", args=[token]))


def application_in(token: str) -> Application:
    require_open()
    try:
        return Application(**signing.loads(token, salt=SALT, max_age=LINK_LIFETIME))
    except signing.BadSignature:
        raise NotFound(
            "This link is more than a day old, or was not copied whole. Sign up again.", code="link_expired"
        ) from None


def sign_up(*, user: User, name: str, proved: bool, request_id: str) -> Tenant:
    """Make a tenant that `user` owns: an account that the visitor has opened, or a draft of a new one."""
    require_open(user)
    with founding(name, request_id) as system:
        keep_account(user, proved=proved)
        owner = admit(user, Role.OWNER)
        record(member_actor(system.tenant, owner, request_id), Change("member.added", owner.public_id))
        return system.tenant


def require_open(user: User | None = None) -> None:
    if not (may_create_tenants(user) if user and user.pk else settings.SIGNUP_OPEN):
        raise Forbidden("Sign-up is closed. Ask a team's admin for an invitation.", code="signup_closed")
