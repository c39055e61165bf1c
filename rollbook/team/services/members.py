"""The people in a tenant, and the links that sign them in."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from rollbook.team.models import LoginLink
from rollbook_core.audit.trail import Change, record, record_refusal
from rollbook_core.base.errors import Conflict, Forbidden, Invalid, NotFound
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Identity, Member, Role, User
from rollbook_core.tenants.tokens import digest
from rollbook_core.tenants.transactions import tenant_transaction

LINK_LIFETIME = timedelta(days=1)
EMAIL_CHARACTERS = 254


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= EMAIL_CHARACTERS else "")
    except ValidationError:
        raise Invalid.field("email", "This is not an email address.") from None
    return email


def add_member(*, actor: Actor, email: str, role: Role) -> Member:
    """Let a person in. Someone who has no account gets one without a password."""
    actor.require_admin()
    email = clean_email(email)
    with actor.transaction():
        user, _ = User.objects.get_or_create(email=email, defaults={"password": make_password(None)})
        identity, _ = Identity.objects.get_or_create(name=email, defaults={"kind": Identity.Kind.MEMBER})
        member, is_new = Member.objects.get_or_create(
            tenant=actor.tenant, user=user, defaults={"identity": identity, "role": role}
        )
        if not is_new:
            raise Conflict(f"{email} is already a member.", target=member.public_id)
        record(actor, Change("member.added", member.public_id))
        return member


def create_login_link(*, actor: Actor, member: Member) -> str:
    """A URL that signs the member in, once, within a day."""
    if actor.identity.kind != Identity.Kind.SYSTEM:
        # An account spans tenants, so not even a tenant's owner may sign in as someone else.
        raise Forbidden("Only the server's operator can make a sign-in link.")
    token = secrets.token_urlsafe(32)
    with actor.transaction():
        LoginLink.objects.create(member=member, digest=digest(token), expires_at=timezone.now() + LINK_LIFETIME)
        record(actor, Change("login_link.created", member.public_id))
    return f"{settings.BASE_URL}/login/{token}"


def use_login_link(*, token: str, request_id: str) -> Member:
    """Spend a link, and return the member whom it signs in, with their user and tenant."""
    problem = NotFound("This sign-in link was already used, or is more than a day old.", code="link_expired")
    link = LoginLink.objects.filter(digest=digest(token)).select_related("tenant").first()
    if link is None:
        raise problem
    now = timezone.now()
    with tenant_transaction(link.tenant_id):
        member = Member.objects.select_related("identity", "user", "tenant").get(id=link.member_id)
        actor = member_actor(link.tenant, member, request_id)
        if LoginLink.objects.filter(id=link.id, used_at=None, expires_at__gt=now).update(used_at=now):
            record(actor, Change("member.signed_in", member.public_id))
            return member
    record_refusal(actor, "member.signed_in", problem)
    raise problem
