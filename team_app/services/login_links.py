"""Links that sign a member in, which only the server's operator makes."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.utils import timezone

from rollbook_core.audit.trail import Change, record, record_refusal
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Member, User
from rollbook_core.tenants.tokens import digest
from rollbook_core.tenants.transactions import tenant_transaction
from team_app.models import LoginLink
from team_app.services.accounts import SIGNED_IN
from team_app.services.members import require_operator

LINK_LIFETIME = timedelta(days=1)


def create_login_link(*, actor: Actor, member: Member, clear_password: bool = False) -> str:
    """A URL that signs the member in, once, within a day. Clearing the password also ends the account's sessions."""
    require_operator(actor)
    token = secrets.token_urlsafe(32)
    with actor.transaction():
        LoginLink.objects.create(member=member, digest=digest(token), expires_at=timezone.now() + LINK_LIFETIME)
        record(actor, Change("login_link.created", member.public_id))
        if clear_password:
            User.objects.filter(id=member.user_id).update(password=make_password(None))
            record(actor, Change("member.password_cleared", member.public_id))
    return f"{settings.BASE_URL}/login/{token}"


def use_login_link(*, token: str, request_id: str) -> Member:
    """Spend a link, and return the member whom it signs in, with their user and tenant."""
    problem = NotFound("This sign-in link was already used, or is more than a day old.", code="link_expired")
    link = LoginLink.objects.filter(digest=digest(token)).select_related("tenant").first()
    if link is None:
        raise problem
    now = timezone.now()
    with tenant_transaction(link.tenant.id):
        member = Member.objects.select_related("identity", "user", "tenant").get(id=link.member_id)
        actor = member_actor(link.tenant, member, request_id)
        if LoginLink.objects.filter(id=link.id, used_at=None, expires_at__gt=now).update(used_at=now):
            record(actor, Change("login_link.used", member.public_id))
            return member
    record_refusal(actor, SIGNED_IN, problem)
    raise problem
