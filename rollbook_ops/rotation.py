"""Changing the server's keys."""

import secrets

from notify_app.services.webhooks import reencrypt_secrets
from rollbook_core.base.errors import Invalid
from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_core.providers.admin.services import reencrypt_keys
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.keyring import keep_only, needed_keys, require_keys
from rollbook_core.tenants.models import Tenant
from rollbook_ops.home import Home
from rollbook_ops.keys import given_keys, keep_keys
from team_app.services.protection import reencrypt_second_factors


def new_key() -> str:
    return secrets.token_hex(32)


def add_key(purpose: Purpose, home: Home) -> None:
    """Put a new key before the home's. No other process may run on it, since that would lack the key."""
    keep_keys(purpose, [new_key(), *held_keys(purpose)], home)
    require_keys()


def retire_older_keys(purpose: Purpose, home: Home) -> list[str]:
    """Leave only the first key needed. It is safe while the server runs, and can be repeated if it is cut off.

    Returns the providers and webhooks whose secrets cannot be read.
    """
    if purpose == Purpose.AUDIT:
        raise Invalid("Earlier audit keys stay listed for good, since the seals that they made must still verify.")
    first, newest = held_keys(purpose)[0], needed_keys(purpose)[-1]
    if fingerprint(first) != newest:
        raise Invalid(f"The newest {purpose} key is {newest}: put it first in {purpose.variable}, here too.")
    _reencrypt(purpose)
    keep_only(purpose, [first])
    # Until that moment, a process with an older key could still store something.
    unreadable = _reencrypt(purpose)
    if not given_keys(purpose):
        keep_keys(purpose, [first], home)
    return unreadable


def give_up_lost_keys(purpose: Purpose) -> list[str]:
    """Do without the keys that this process lacks. Returns the providers and webhooks whose secrets cannot be read."""
    keep_only(purpose, held_keys(purpose))
    return _reencrypt(purpose)


def writing_key(purpose: Purpose) -> str:
    return fingerprint(held_keys(purpose)[0])


def _reencrypt(purpose: Purpose) -> list[str]:
    if purpose != Purpose.ENCRYPTION:
        return []
    return [f"the second factor of {email}" for email in reencrypt_second_factors()] + [
        f"{actor.tenant.name}/{name}"
        for actor in map(system_actor, Tenant.objects.order_by("name"))
        for name in (*reencrypt_keys(actor=actor), *reencrypt_secrets(actor=actor))
    ]
