"""A person's account, which spans tenants. What happens to it is an event in each of them, with the member as actor.

An address is a claim until mail or the operator proves it. A claim reserves nothing: several accounts may make the
same one, told apart by their passwords, and no membership is ever given to an account because of a claim.
"""

from collections.abc import Iterator
from contextlib import suppress

from allauth.account.models import EmailAddress
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from rollbook_core.audit.trail import Change, record, record_refusal
from rollbook_core.base.errors import Conflict, Invalid, Unauthorized
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Member, User
from rollbook_core.tenants.transactions import tenant_transaction
from team_app.selectors import claimants, holder_of

EMAIL_CHARACTERS = 254
SIGNED_IN = "member.signed_in"


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= EMAIL_CHARACTERS else "")
    except ValidationError:
        raise Invalid.field("email", "This is not an email address.") from None
    return email


def actors_of(user: User, request_id: str) -> Iterator[tuple[Actor, Member]]:
    """The person as a member of each of their tenants."""
    for member in Member.objects.filter(user=user).select_related("tenant").order_by("tenant"):
        with tenant_transaction(member.tenant.id):
            actor = member_actor(member.tenant, member, request_id)
        yield actor, member


def record_everywhere(*, user: User, action: str, request_id: str) -> None:
    with transaction.atomic():
        for actor, member in actors_of(user, request_id):
            with actor.transaction():
                record(actor, Change(action, member.public_id))


def draft_account(*, email: str, password: str, another: bool = False) -> User:
    """An account that exists once `keep_account` saves it, in the transaction that gives it a tenant.

    Where the address is claimed already, a wrong password is more often mistyped, so it takes asking for `another`.
    """
    user = User(email=clean_email(email))
    if holder_of(user.email):
        message = "This address has an account already, and this is not its password."
        raise Conflict(message, code="account_exists", errors={"password": [message]})
    if not another and claimants(user.email).exists():
        message = "An account uses this address already, and this is not its password."
        raise Conflict(message, code="address_claimed", errors={"password": [message]})
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid.field("password", " ".join(error.messages)) from None
    user.set_password(password)
    return user


def keep_account(user: User, *, proved: bool) -> None:
    if user.pk is None:
        user.save()
    if proved:
        prove_address(user)


def prove_address(user: User) -> bool:
    """False if another account has proved it first."""
    with suppress(IntegrityError), transaction.atomic():
        EmailAddress.objects.update_or_create(user=user, email=user.email, defaults={"verified": True})
        return True
    return False


def vouched_account(email: str) -> User:
    """The account of an address that the operator names. One that merely claims it is passed over."""
    email = clean_email(email)
    if holder := holder_of(email):
        return holder
    user = User.objects.create(email=email, password=make_password(None))
    if prove_address(user):
        return user
    user.delete()
    return vouched_account(email)


def vouch_for_claim(email: str) -> None:
    """The operator's word that the one account which claims the address is its holder's."""
    email = clean_email(email)
    if holder_of(email) is None:
        found = list(claimants(email))
        if len(found) != 1:
            raise Conflict(f"{len(found)} accounts use {email}, so it is not clear which one is meant.")
        prove_address(found[0])


def find_account(*, email: str, password: str, request_id: str) -> User | None:
    """The account that an address and a password open. Several that they open are one person's, and become one."""
    candidates = list(claimants(email))
    if not candidates:
        # An unknown address takes as long as a known one.
        make_password(password)
    opened = [user for user in candidates if user.check_password(password)]
    if len(opened) < 2 or not all(user.is_active for user in opened):
        return min(opened, key=lambda user: user.is_active, default=None)
    protected = [user for user in opened if is_mfa_enabled(user)]
    if len(protected) > 1:
        return protected[0]
    # A password alone must not open what a second factor guards.
    kept = next(iter(protected), opened[0])
    with transaction.atomic():
        for user in opened:
            if user != kept:
                unite_accounts(kept=kept, other=user, request_id=request_id)
    return kept


def unite_accounts(*, kept: User, other: User, request_id: str) -> None:
    """For two accounts of one address, which one person has shown to be theirs."""
    with transaction.atomic():
        proved = holder_of(other.email) == other
        record_everywhere(user=other, action="member.account_merged", request_id=request_id)
        Member.objects.filter(user=other).exclude(tenant__in=kept.memberships.values("tenant")).update(user=kept)
        SocialAccount.objects.filter(user=other).update(user=kept)
        other.delete()
        keep_account(kept, proved=proved)


def record_failed_sign_in(*, email: str, request_id: str) -> None:
    for user in claimants(email):
        record_wrong_secret(user=user, code="wrong_password", request_id=request_id)


def record_wrong_secret(*, user: User, code: str, request_id: str) -> None:
    for actor, member in actors_of(user, request_id):
        record_refusal(actor, SIGNED_IN, Unauthorized("This is wrong.", code=code, target=member.public_id))


def set_locale(*, user: User, language: str, time_zone: str, request_id: str) -> None:
    """A blank one follows the browser."""
    with transaction.atomic():
        User.objects.filter(id=user.id).update(language=language, time_zone=time_zone)
        record_everywhere(user=user, action="member.locale_changed", request_id=request_id)


def set_password(*, user: User, password: str, request_id: str, by_mail: bool = False) -> None:
    """Every other session of the account ends. A reset `by_mail` also proves the address."""
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        keep_account(user, proved=by_mail)
        action = "member.password_reset" if by_mail else "member.password_changed"
        record_everywhere(user=user, action=action, request_id=request_id)
