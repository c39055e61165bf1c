"""Accounts by address. Many may claim one; at most one has proved it."""

from allauth.account.models import EmailAddress
from django.db.models import QuerySet

from rollbook_core.tenants.models import User

PLACEHOLDER_DOMAIN = ".invalid"
"""Ends the address of an owner whom the operator made without one. No mail can reach it."""


def claimants(email: str) -> QuerySet[User]:
    return User.objects.filter(email=email).order_by("id")


def holder_of(email: str) -> User | None:
    """The account that has proved the address, by mail or by the operator's word."""
    return (
        claimants(email).filter(id__in=EmailAddress.objects.filter(email=email, verified=True).values("user")).first()
    )
