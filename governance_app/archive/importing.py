"""Making a tenant from an export.

Until it is whole, the tenant counts as deleted: nobody can see or enter it, and a job waits to purge it in case this
process dies. One last transaction gives it its name and its members.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

from django.core.exceptions import ObjectDoesNotExist
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, transaction
from django.utils import timezone

from governance_app.archive.columns import BadValue, Column, columns_of
from governance_app.archive.reading import BadExport, Export, Lines, Manifest
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Problem
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import planned_without
from rollbook_core.base.text import clean_name
from rollbook_core.kinds import all_kinds, all_tables
from rollbook_core.kinds.tables import Table, in_batches
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search.indexing import update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, embed_texts
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.models import Agent, Identity, Member, Role, Tenant
from rollbook_core.tenants.transactions import tenant_transaction
from team_app.services import NewTenant, create_agent, create_key, create_login_link
from team_app.services.agents import AgentSettings
from team_app.services.deletion import PURGE, purge
from team_app.services.tenants import name_taken

# Putting an export's rows into the open tenant, a batch at a time.


NOT_SET_YET = 0
"""Stands in a required link until the second pass. Foreign keys are checked at the commit."""


def load_rows(export: Export, tables: Sequence[Table]) -> None:
    """Rows keep their order, on which threads and the age of records depend."""
    later = {}
    for place, table in enumerate(tables):
        to_come = {each.model for each in tables[place:]}
        later[table.name] = [column for column in columns_of(table) if column.field.related_model in to_come]
        count = 0
        for lines in export.batches(table):
            _insert(table, lines, later[table.name])
            count += len(lines)
        if (listed := export.manifest.tables.get(table.file)) and listed.rows != count:
            raise BadExport(f"{table.file} has {count:,} rows, and the manifest says {listed.rows:,}.")
    for table in tables:
        for lines in export.batches(table) if later[table.name] else ():
            _link(table, lines, later[table.name])


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Name the place of a fault that only shows when rows are used, such as a version's state of the wrong shape."""
    try:
        yield
    except BadExport:
        raise
    except Problem as problem:
        raise BadExport(f"{place}: {problem.detail}") from problem
    except (IntegrityError, DataError) as error:
        raise BadExport(f"{place}: the database refused it ({str(error).splitlines()[0]}).") from error
    except (LookupError, TypeError, ValueError, AttributeError, ObjectDoesNotExist) as error:
        raise BadExport(f"{place}: a value does not fit the rest ({type(error).__name__}: {error}).") from error


def _insert(table: Table, lines: Lines, later: Sequence[Column]) -> None:
    columns, model = columns_of(table), table.model
    names = {column.name for column in columns}
    for number, given in lines:
        if unknown := set(given) - names:
            raise _bad(table, number, min(unknown), "is no column that this Rollbook knows; upgrade it first")
    rows: list[dict[str, Any]] = [{} for _ in lines]
    for column in columns:
        if column in later:
            values = [None if column.field.null else NOT_SET_YET] * len(lines)
        else:
            values = _values(table, lines, column)
        for row, value in zip(rows, values, strict=True):
            row[column.field.attname] = value
    with blaming(f"{table.file}, lines {lines[0][0]} to {lines[-1][0]}"):
        (table.save or model.objects.bulk_create)([model(**row) for row in rows])


def _link(table: Table, lines: Lines, later: Sequence[Column]) -> None:
    for column in later:
        linked = zip(lines, _values(table, lines, column), strict=True)
        targets = {given["id"]: target for (_, given), target in linked if target}
        rows = list(table.model.objects.filter(public_id__in=targets).only("public_id"))
        for row in rows:
            setattr(row, column.field.attname, targets[row.public_id])
        table.model.objects.bulk_update(rows, [column.field.name])


def _values(table: Table, lines: Lines, column: Column) -> list[Any]:
    values = []
    for number, given in lines:
        try:
            if column.name in given:
                values.append(column.load(given[column.name]))
            elif column.optional:
                values.append(column.field.get_default())
            else:
                raise BadValue("is missing")
        except BadValue as fault:
            raise _bad(table, number, column.name, str(fault)) from None
    if not column.key:
        return values
    wanted = {f"{part}__in": {key[place] for key in values if key} for place, part in enumerate(column.key)}
    found = column.field.related_model.objects.filter(**wanted).order_by(column.key[0])
    with planned_without("sort"):
        ids = {None: None} | {row[1:]: row[0] for row in found.values_list("id", *column.key)}
    for (number, given), key in zip(lines, values, strict=True):
        if key not in ids:
            raise _bad(table, number, column.name, f"names {given[column.name]!r}, which is not in the export")
    return [ids[key] for key in values]


def _bad(table: Table, number: int, name: str, fault: str) -> BadExport:
    return BadExport(f"{table.file}, line {number}: `{name}` {fault}.")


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
            load_rows(export, [table for table in all_tables() if table.model is not Member])
            for kind in all_kinds():
                if kind.check_import:
                    kind.check_import()
            with actor.transaction():
                # Only a trial, to find a fault early: a member would see the tenant.
                _admit_members(actor, export)
                transaction.set_rollback(True)
        with step("Storing its files"):
            for table in all_tables():
                if table.originals:
                    _store_originals(actor, export, table)
        with step("Indexing"), blaming("Indexing"):
            with actor.transaction():
                ModelSettings.objects.update_or_create(defaults={"local_model": export.manifest.local_model})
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


def _store_originals(actor: Actor, export: Export, table: Table) -> None:
    """Each row gets a file of its own, so that deleting one takes nothing from another."""
    for rows in in_batches(actor, table.model.objects.exclude(sha256="")):
        for row in rows:
            row.stored_as = f"{actor.tenant.id}/{table.originals}/{new_id('file')}"
            if original := export.original(row.sha256):
                with original:
                    default_storage.save(row.stored_as, File(original))
        with actor.transaction():
            table.model.objects.bulk_update(rows, ["stored_as"])


def rebuild_index(actor: Actor) -> bool:
    """Returns whether every item has its vector. Those of an embedder that is away are left to the usual job."""
    away: set[str] = set()
    for kind in all_kinds():
        for records, embedder in kind.indexed.records(actor) if kind.indexed else ():
            texts = [each.text for each in records]
            embeddings = NO_EMBEDDINGS if embedder in away else embed_texts(actor, texts, embedder=embedder)
            if texts and not embeddings:
                away.add(embedder)
            with actor.transaction():
                update_index(actor, kind.name, put=records, embeddings=embeddings, embedder=embedder)
    return not away


def _publish(actor: Actor, manifest: Manifest, name: str, owner: Member) -> NewTenant:
    hidden = Tenant._base_manager.filter(id=actor.tenant.id)
    try:
        hidden.update(
            name=name,
            tokenizer=manifest.tokenizer,
            masking=manifest.masking,
            created_at=manifest.created_at,
            deleted_at=None,
        )
    except IntegrityError:
        raise name_taken(name) from None
    record(actor, Change("tenant.imported", manifest.chain.head, fields=[] if manifest.chain.ok else ["broken_chain"]))
    for kind in all_kinds():
        if kind.resume:
            kind.resume(actor)
    return NewTenant(name, _admin_key(actor), create_login_link(actor=actor, member=owner))


def _admit_members(actor: Actor, export: Export) -> Member:
    """Returns the first owner."""
    load_rows(export, [table for table in all_tables() if table.model is Member])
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
