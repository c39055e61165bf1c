"""What a tenant requires of how its members sign in, and whether a session has met it."""

from collections.abc import Iterable

from allauth.account.authentication import get_authentication_records
from django.http import HttpRequest

from rollbook_core.tenants.models import Requirement

FIRST_FACTOR_SET_UP = "first_factor_set_up"
"""When this session set it up, and so showed that it holds the factor."""

_METHODS = {"socialaccount": Requirement.SINGLE_SIGN_ON, "mfa": Requirement.SECOND_FACTOR}


def met_by(request: HttpRequest) -> set[Requirement]:
    methods = {record["method"] for record in get_authentication_records(request, request.user)}
    if request.session.get(FIRST_FACTOR_SET_UP):
        methods.add("mfa")
    return {requirement for method, requirement in _METHODS.items() if method in methods}


def unmet(request: HttpRequest, required: Iterable[str]) -> list[Requirement]:
    """Single sign-on comes first, since it starts the session anew."""
    lacking = set(required) - met_by(request)
    return [requirement for requirement in Requirement if requirement in lacking]
