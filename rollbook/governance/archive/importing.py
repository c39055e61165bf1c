"""Making a tenant from an export.

Until it is whole, the tenant counts as deleted: nobody can see or enter it, and a job waits to purge it in case this
process dies. One last transaction gives it its name and its members.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.utils import timezone

from knowledge_app.models import DocumentVersion
from rollbook.governance.archive.loading import blaming, load_rows
from rollbook.governance.archive.manifest import Manifest
from rollbook.governance.archive.reading import BadExport, Export
from rollbook.governance.archive.rebuilding import in_batches, rebuild_index, require_own_versions, resume_work
from rollbook.governance.archive.tables import MEMBERS, TABLES
from rollbook.team.services import NewTenant, create_agent, create_key, create_login_link
from rollbook.team.services.agents import AgentSettings
from rollbook.team.services.deletion import PURGE, purge
from rollbook.team.services.tenants import name_taken
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.ids import new_id
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.models import Agent, Identity, Member, Role, Tenant
from rollbook_core.tenants.transactions import tenant_transaction

ABANDONED_AFTER = timedelta(days=3)

Step = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True)
class Imported:
    new: NewTenant
    owner: str
    """The address that the link signs in."""
    manifest: Manifest
    embedded: bool
    """False if an embedder was away, so that some items are found by keywords alone for now."""


def import_tenant(*, file: IO[bytes], name: str | None = None, step: Step = nullcontext) -> Imported:
    """`step` is entered with a few words for each stage, to show progress."""
    with step("Checking the file"):
        export = Export(file)
    name = clean_name(export.manifest.tenant if name is None else name)
    if Tenant.objects.filter(name=name).exists():
        raise name_taken(name)
    actor, purging = _hidden_tenant()
    try:
        with step("Loading its rows"), blaming("The export"), actor.transaction():
            load_rows(export, [table for table in TABLES if table != MEMBERS])
            require_own_versions()
            with actor.transaction():
                # Only a trial, to find a fault early: a member would see the tenant.
                _admit_members(actor, export)
                transaction.set_rollback(True)
        with step("Storing its files"):
            _store_originals(actor, export)
        with step("Indexing"), blaming("Indexing"):
            embedded = rebuild_index(actor)
        seal_tenant(actor.tenant.id)
        with actor.transaction():
            owner = _admit_members(actor, export)
            new = _publish(actor, export.manifest, name, owner)
            if not Job.objects.filter(id=purging.id, runs=0).delete()[0]:
                raise BadExport("The import took so long that it was given up.")
    except BaseException:
        # An interruption can also arrive just after the last commit.
        if not Tenant.objects.filter(id=actor.tenant.id).exists():
            purge(purging, final=True)
        raise
    seal_tenant(actor.tenant.id)
    return Imported(new, owner.identity.name, export.manifest, embedded)


def _hidden_tenant() -> tuple[Actor, Job]:
    with transaction.atomic():
        # No tenant's own name has a slash.
        tenant = Tenant.objects.create(name=f"importing/{new_id('tnt')}", deleted_at=timezone.now())
        with tenant_transaction(tenant.id):
            Identity.objects.create(kind=Identity.Kind.SYSTEM, name=Identity.SYSTEM_NAME)
            actor = system_actor(tenant)
            return actor, enqueue(actor=actor, kind=PURGE, delay=ABANDONED_AFTER)


def _store_originals(actor: Actor, export: Export) -> None:
    """Each version gets a file of its own, so that deleting one document takes nothing from another."""
    for versions in in_batches(actor, DocumentVersion.objects.exclude(sha256="")):
        for version in versions:
            version.stored_as = f"{actor.tenant.id}/documents/{new_id('file')}"
            if original := export.original(version.sha256):
                with original:
                    default_storage.save(version.stored_as, File(original))
        with actor.transaction():
            DocumentVersion.objects.bulk_update(versions, ["stored_as"])


def _publish(actor: Actor, manifest: Manifest, name: str, owner: Member) -> NewTenant:
    hidden = Tenant._base_manager.filter(id=actor.tenant.id)
    try:
        hidden.update(name=name, created_at=manifest.created_at, deleted_at=None)
    except IntegrityError:
        raise name_taken(name) from None
    record(actor, Change("tenant.imported", manifest.chain.head, fields=[] if manifest.chain.ok else ["broken_chain"]))
    resume_work(actor)
    return NewTenant(name, _admin_key(actor), create_login_link(actor=actor, member=owner))


def _admit_members(actor: Actor, export: Export) -> Member:
    """Returns the first owner."""
    load_rows(export, [MEMBERS])
    owner = (
        Member.objects.filter(tenant=actor.tenant, role=Role.OWNER).select_related("identity").order_by("id").first()
    )
    if owner is None:
        raise BadExport("members.jsonl has no owner, and a tenant needs one.")
    return owner


def _admin_key(actor: Actor) -> str:
    """A key for the oldest admin agent that is enabled, or for a new one."""
    if agent := Agent.objects.filter(admin=True, disabled_at=None).order_by("id").first():
        return create_key(actor=actor, name=agent.name).secret
    name, number = "admin", 1
    while Identity.objects.filter(name=name).exists():
        number += 1
        name = f"admin-{number}"
    return create_agent(actor=actor, name=name, settings=AgentSettings(admin=True)).secret
