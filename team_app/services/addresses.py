"""Changing an account's address. Its identities are renamed, so history and ownership stay with the person."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core import signing
from django.db import transaction
from django.db.models import F, JSONField, Value
from django.db.models.expressions import CombinedExpression
from django.urls import reverse
from django.utils import timezone

from entities_app.models import EntityType, EntityTypeVersion, EntityVersion
from rollbook_core.audit.chain import rename_member
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Invalid, NotFound, Unavailable
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Identity, Member, User
from team_app.models import Invitation
from team_app.selectors import PLACEHOLDER_DOMAIN, holder_of
from team_app.services import mail
from team_app.services.accounts import actors_of, clean_email, prove_address
from team_app.services.members import lock_members

LINK_LIFETIME = timedelta(days=1)


def request_address(*, user: User, email: str, password: str, request_id: str) -> bool:
    """Returns whether the change waits for a mailed link. With no mail server it is made at once, as a claim."""
    email = clean_email(email)
    if user.has_usable_password() and not user.check_password(password):
        raise Invalid.field("password", "This is not your password.")
    if email == user.email and (holder_of(email) == user or not mail.can_mail()):
        raise Invalid.field("email", "This is your address already.")
    if not mail.can_mail():
        _set_address(user, email, request_id, proved=False)
        return False
    token = signing.dumps(email, salt=_salt(user))
    mail.send("address", email, url=settings.BASE_URL + reverse("account-confirm", args=[token]))
    return True


def address_in(*, user: User, token: str) -> str:
    try:
        return str(signing.loads(token, salt=_salt(user), max_age=LINK_LIFETIME))
    except signing.BadSignature:
        detail = "This link was used, is more than a day old, or is for another account than the one signed in."
        raise NotFound(detail, code="link_expired") from None


def confirm_address(*, user: User, token: str, request_id: str) -> None:
    old = user.email
    notify = holder_of(old) == user and not old.endswith(PLACEHOLDER_DOMAIN)
    _set_address(user, address_in(user=user, token=token), request_id, proved=True)
    if notify and user.email != old:
        with suppress(Unavailable):
            mail.send("address_changed", old, new=user.email)


def _salt(user: User) -> str:
    """A link dies with the address and the password that it was asked for under."""
    return f"address:{user.pk}:{user.email}:{user.get_session_auth_hash()}"


def _set_address(user: User, email: str, request_id: str, *, proved: bool) -> None:
    taken = _in_the_way("Another account has this address. Sign in to that one, or give another address.")
    if holder_of(email) not in (None, user):
        raise taken
    with transaction.atomic():
        User.objects.filter(id=user.id).update(email=email)
        for actor, member in actors_of(user, request_id):
            with actor.transaction():
                renamed = _rename(actor, email)
                record(actor, Change("member.email_changed" if renamed else "member.email_confirmed", member.public_id))
        EmailAddress.objects.filter(user=user).delete()
        if proved and not prove_address(User.objects.get(id=user.id)):
            raise taken
    user.email = email


def give_up_claim(member: Member, request_id: str) -> None:
    """Free the member's name in the open tenant, for someone who was invited under it."""
    actor = member_actor(member.tenant, member, request_id)
    _rename(actor, f"{member.public_id.lower()}@unproved{PLACEHOLDER_DOMAIN}")
    record(actor, Change("member.claim_lost", member.public_id))


def _rename(actor: Actor, name: str) -> bool:
    if name == actor.name:
        return False
    lock_members()
    if Invitation.objects.filter(email=name, expires_at__gt=timezone.now()).exists():
        raise _in_the_way(f"In {actor.tenant.name} an invitation to this address is waiting.")
    if Identity.objects.filter(name=name).exists():
        raise _in_the_way(f"In {actor.tenant.name} another member has or had this address, and history keeps names.")
    _rename_owner(actor.name, name)
    rename_member(actor.identity, name)
    return True


def _rename_owner(old: str, new: str) -> None:
    """Types and versions name their owners, where all else points to the identity. It is the same owner still."""
    for entity_type in EntityType.objects.select_for_update(no_key=True).order_by("id"):
        if _replace(entity_type.definition, "owner", old, new):
            entity_type.save(update_fields=["definition"])
    for version in EntityTypeVersion.objects.all():
        state = version.state
        if _replace(state["fields"], "owner", old, new) | _replace([state], "default_owner", old, new):
            version.save(update_fields=["state"])
    renamed = CombinedExpression(F("state"), "||", Value({"owner": new}, JSONField()))
    EntityVersion.objects.filter(state__owner=old).update(state=renamed)


def _replace(objects: list[dict[str, Any]], key: str, old: str, new: str) -> bool:
    found = [each for each in objects if each.get(key) == old]
    for each in found:
        each[key] = new
    return bool(found)


def _in_the_way(message: str) -> Conflict:
    return Conflict(message, code="name_taken", errors={"email": [message]})
