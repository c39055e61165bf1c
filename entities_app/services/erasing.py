"""Finding a record with all that was merged into it, and deleting it from every place that holds its values."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from entities_app.models import Entity, EntityType, EntityValue, EntityVersion, Proposal, Upload
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import family_of, loaded
from entities_app.services.editing import set_values
from entities_app.services.importing import IMPORT
from entities_app.services.importing.uploads import opened_tables
from entities_app.services.saving import Write, lock_type, save
from entities_app.values.comparing import phone_digits
from entities_app.values.fields import ATTRIBUTE, FieldType, items_of, link_to
from rollbook_core.audit.trail import Cause, Change, record
from rollbook_core.base.errors import Problem
from rollbook_core.base.storage import StorageUnavailable
from rollbook_core.reading.tables import cell_text
from rollbook_core.search.indexing import update_index
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.quotas import Resource, charge

SHORTEST_KEY = 3


@dataclass(frozen=True)
class Records:
    family: list[Entity]
    """A surviving record, and those merged into it."""
    proposals: dict[int, str]

    @property
    def ids(self) -> dict[int, str]:
        return {entity.id: entity.public_id for entity in self.family}

    def with_proposals(self, derived_from: Collection[str]) -> "Records":
        """With the proposals that change or refer to the family, or that were read from these items."""
        found = Q(entity__in=self.family) | Q(derived_from__overlap=list(derived_from))
        for entity in self.family:
            found |= Q(text__contains=entity.public_id)
        proposals = Proposal.objects.annotate(text=Cast("change", TextField())).filter(found)
        return replace(self, proposals=dict(proposals.values_list("id", "public_id")))

    def counts(self) -> dict[str, int]:
        return {
            "entity": len(self.family),
            "entity_version": self._versions().count(),
            "proposal": len(self.proposals),
            "reference": self._referrers().count(),
        }

    def names(self) -> set[str]:
        """All that it has ever been known by. A key that is only a number names it only beside its type."""
        found = {entity.reference for entity in self.family}
        found |= {e.key for e in self.family if len(e.key) >= SHORTEST_KEY and any(map(str.isalpha, e.key))}
        for state in self._states():
            found |= {state["name"], *state["aliases"]}
            for field in self.family[0].type.fields.values():
                if (field.unique or field.type == FieldType.EMAIL) and field.type != FieldType.REFERENCE:
                    found |= set(map(cell_text, items_of(state["attributes"].get(field.name))))
        return found

    def phones(self) -> set[str]:
        fields = [f.name for e in self.family[:1] for f in e.type.fields.values() if f.type == FieldType.PHONE]
        values = (state["attributes"].get(name) for state in self._states() for name in fields)
        return {phone_digits(cell_text(item)) for value in values for item in items_of(value)}

    def hosts(self) -> set[str]:
        """The records that it was once merged into and then parted from. Their history holds what they gained."""
        own = set(self.ids.values())
        found, new = set(own), own
        while new:
            merges = EntityVersion.objects.filter(entity__public_id__in=new, fields__contains=["merged_into"])
            new = set(merges.values_list("state__merged_into", flat=True)) - found - {None}
            found |= new
        return found - own

    def imports(self) -> set[int]:
        """The finished imports of its type. Their errors quote cells, and nothing says whose row each was."""
        types = [entity.type.name for entity in self.family[:1]]
        jobs = Job.objects.filter(kind=IMPORT, payload__options__type__in=types).exclude(finished_at=None)
        return set(jobs.values_list("id", flat=True)) if types else set()

    def erase(self, actor: Actor) -> None:
        """Call under `lock_types`, once no memory links to them."""
        Proposal.objects.filter(id__in=self.proposals).delete()
        self._unlink(actor)
        self._strike_merged_values()
        family = Entity.objects.filter(id__in=self.ids)
        charge(actor, Resource.ENTITIES, -family.filter(survivor=None, archived=False).count())
        family.update(merged_into=None, survivor=None)
        family.delete()
        record(actor, *(Change("proposal.erased", id) for id in self.proposals.values()))
        record(actor, *(Change("entity.erased", id) for id in self.ids.values()))
        update_index(actor, Entity.KIND, remove=list(self.ids))

    def _versions(self) -> QuerySet[EntityVersion]:
        return EntityVersion.objects.filter(entity__in=self.family)

    def _states(self) -> Iterable[dict[str, Any]]:
        return self._versions().values_list("state", flat=True).iterator()

    def _referrers(self) -> QuerySet[Entity]:
        holders = EntityValue.objects.filter(target__in=self.family).values("entity")
        return Entity.objects.filter(id__in=holders).exclude(id__in=self.ids)

    def _unlink(self, actor: Actor) -> None:
        links = [link_to(id) for id in self.ids.values()]
        cause = Cause(reason="A record that it referred to was erased.")
        writes = [Write(each, "entity.unlinked", cause, housekeeping=True) for each in loaded(self._referrers())]
        for write in writes:
            held = write.entity.attributes.items()
            set_values(write.entity, {ATTRIBUTE + name: _without(value, links) for name, value in held})
        save(actor, writes)

    def _strike_merged_values(self) -> None:
        states = list(self._states())
        names = [name for state in states for name in (state["name"], *state["aliases"])]
        for host in Entity.objects.filter(public_id__in=self.hosts()):
            versions = list(history(host).order_by("version"))
            _drop_from_history(versions, "aliases", names)
            for path in {path for version in versions for path in version.fields if path.startswith(ATTRIBUTE)}:
                values = [item for state in states for item in items_of(state_value(state, path))]
                _drop_from_history(versions, path, values)
            EntityVersion.objects.bulk_update(versions, ["state"])


def lock_types() -> None:
    """All of them, since a record of any type may be gaining a reference to an erased one."""
    for name in EntityType.objects.order_by("name").values_list("name", flat=True):
        lock_type(name)


def find_family(public_id: str | None) -> Records:
    entity = Entity.objects.filter(public_id=public_id).first() if public_id else None
    return Records(list(loaded(family_of(entity.survivor or entity))) if entity else [], {})


def derived_records(sources: Collection[str]) -> set[str]:
    """The records with a value that was read from one of these items."""
    derived = EntityVersion.objects.exclude(proposer=None).filter(derived_from__overlap=list(sources))
    return set(derived.values_list("entity__public_id", flat=True))


def users_text() -> Iterator[tuple[str, str, Any]]:
    """Kind, id and text of every record and proposal, history included."""
    columns = ("entity__public_id", "state", "entity__key", "source", "reason")
    for id, state, *more in EntityVersion.objects.values_list(*columns).iterator():
        yield Entity.KIND, id, [state["name"], state["aliases"], list(state["attributes"].values()), more]
    proposals = Proposal.objects.values_list("public_id", "change", "before", "source", "reason", "decision_reason")
    for id, change, before, *more in proposals.iterator():
        yield "proposal", id, [list(change.values()), list(before.values()), more]


def uploads_that_name(actor: Actor, names: Callable[[Any], bool]) -> list[Upload]:
    """The staged files with a cell that `names` accepts. Call this outside a transaction."""

    def matches(upload: Upload) -> bool:
        try:
            with opened_tables(upload) as tables:
                rows = ([cell_text(cell) for cell in row.cells] for table in tables for row in table.rows())
                return names([upload.name, [(each.sheet, each.preamble, each.columns) for each in tables]]) or any(
                    map(names, rows)
                )
        except FileNotFoundError:
            return False
        except StorageUnavailable:
            raise
        except Problem:
            # Nobody can tell what it holds, and it could never be imported.
            return True

    with actor.transaction():
        uploads = list(Upload.objects.all())
    return list(filter(matches, uploads))


def _without(value: Any, items: list[Any]) -> Any:
    if isinstance(value, list):
        return [item for item in value if item not in items] or None
    return None if value in items else value


def _drop_from_history(versions: list[EntityVersion], path: str, items: list[Any]) -> None:
    """Only what a merge brought, and what the record no longer holds."""
    held = items_of(state_value(versions[-1].state, path))
    brought, before = [], []
    for version in versions:
        now = items_of(value := state_value(version.state, path))
        if version.action == "entity.absorbed":
            brought += [item for item in now if item in items and item not in before and item not in held]
        before, left = now, _without(value, brought)
        if path == "aliases":
            version.state[path] = left or []
        elif left is None:
            version.state["attributes"].pop(path.removeprefix(ATTRIBUTE), None)
        else:
            version.state["attributes"][path.removeprefix(ATTRIBUTE)] = left
