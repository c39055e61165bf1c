"""What guards an account beyond its password: second factors, single sign-on, and the tenants that require them."""

from collections.abc import Collection

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.encryption import CannotDecrypt, reencrypted
from rollbook_core.base.errors import Forbidden, Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Member, Requirement, Role, Tenant, User
from team_app.selectors import holder_of
from team_app.services.accounts import clean_email, prove_address, record_everywhere, vouched_account
from team_app.services.members import require_manager, require_operator

FACTOR_REMOVED = "member.second_factor_removed"


def require_of_members(*, actor: Actor, required: Collection[Requirement], met: Collection[Requirement] = ()) -> None:
    """`met` is what the actor's own session has passed. Nobody can require more, and so lock themselves out."""
    if Requirement.SINGLE_SIGN_ON in required and not settings.SINGLE_SIGN_ON:
        raise Invalid("Whoever runs this server has not set up single sign-on.")
    if Requirement.SINGLE_SIGN_ON in {*required} - {*met}:
        raise Invalid("Sign in through single sign-on yourself first, so that you are not locked out.")
    if Requirement.SECOND_FACTOR in {*required} - {*met}:
        raise Invalid("Set up a second factor for your own account first, so that you are not locked out.")
    after = [each.value for each in Requirement if each in required]
    with actor.transaction():
        require_manager(actor, Role.OWNER)
        if Tenant.objects.filter(id=actor.tenant.id).exclude(requirements=after).update(requirements=after):
            record(actor, Change("tenant.sign_in_changed", "", fields=after))
    actor.tenant.requirements = after


def account_signed_on(*, email: str, visitor: User | None) -> User:
    """The account of an address that the identity provider has proved. `visitor` was signed in already."""
    if not email:
        raise Forbidden(
            "The identity provider did not confirm your email address. Confirm it there, or tell whoever runs this "
            "server.",
            code="address_unconfirmed",
        )
    email = clean_email(email)
    if visitor and visitor.email == email and not holder_of(email):
        prove_address(visitor)
    return vouched_account(email)


def clear_second_factors(*, actor: Actor, member: Member) -> None:
    require_operator(actor)
    with transaction.atomic():
        if Authenticator.objects.filter(user=member.user_id).delete()[0]:
            record_everywhere(user=member.user, action=FACTOR_REMOVED, request_id=actor.request_id)


def reencrypt_second_factors() -> list[str]:
    """Returns the addresses of the accounts with one that cannot be read."""
    unreadable = set()
    with transaction.atomic():
        for factor in Authenticator.objects.select_for_update(of=["self"]).select_related("user"):
            try:
                factor.data |= {name: reencrypted(factor.data[name]) for name in {"secret", "seed"} & {*factor.data}}
            except CannotDecrypt:
                unreadable.add(factor.user.email)
            factor.save(update_fields=["data"])
    return sorted(unreadable)
