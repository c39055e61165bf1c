from rollbook_core.audit.trail import Change, record
from rollbook_core.base.encryption import CannotDecrypt, reencrypted
from rollbook_core.providers.models import Provider
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import lock_names


def reencrypt_keys(*, actor: Actor) -> list[str]:
    """Put the providers' keys under the server's newest one. Returns the names of those that no key opens."""
    actor.require_admin()
    unreadable = []
    with actor.transaction():
        lock_names("providers", [""])
        for provider in Provider.objects.exclude(encrypted_key="").order_by("name"):
            try:
                token = reencrypted(provider.encrypted_key)
            except CannotDecrypt:
                unreadable.append(provider.name)
                continue
            if token != provider.encrypted_key:
                # Its settings are the same, so it keeps its version.
                Provider.objects.filter(id=provider.id).update(encrypted_key=token)
                record(actor, Change("provider.reencrypted", provider.public_id))
    return unreadable
