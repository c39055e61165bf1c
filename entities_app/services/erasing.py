"""Finding a record with all that was merged into it, and deleting it from every place that holds its values."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from entities_app.models import Entity, EntityType, EntityValue, EntityVersion, Proposal, SavedView, Upload
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import access_entity, family_of, loaded
from entities_app.services.editing import set_values
from entities_app.services.importing import IMPORT
from entities_app.services.importing.uploads import opened_tables
from entities_app.services.saving import Write, lock_type, save
from entities_app.values.comparing import folded, phone_digits
from entities_app.values.fields import ATTRIBUTE, Field, FieldType, items_of, link_to
from rollbook_core.audit.trail import Cause, Change, record
from rollbook_core.base.errors import Problem
from rollbook_core.base.paging import by_key
from rollbook_core.base.storage import StorageUnavailable
from rollbook_core.kinds.erasing import Eraser, Subject, ids_of
from rollbook_core.reading.tables import cell_text
from rollbook_core.search.indexing import update_index
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.quotas import Resource, charge

SHORTEST_ADDRESS = 6
LONGEST_TOWN = 24
_ADDRESS = re.compile(r"address|street|dia.?chi|地址|住址")
_TELLING = (FieldType.TEXT, FieldType.NUMBER, FieldType.URL)
"""The types whose unique values can stand for a record."""


class RecordEraser(Eraser):
    counted = {
        "entity": "Records, with those merged into them",
        "entity_version": "Versions of records",
        "proposal": "Proposals",
        "reference": "Other records that lose a reference",
    }

    @classmethod
    def checked(cls, actor: Actor, asked: Subject) -> Subject:
        return replace(asked, entity=access_entity(actor, asked.entity).public_id) if asked.entity else asked

    @classmethod
    def shown(cls, subject: Subject) -> dict[str, Any]:
        return {"record": next((each for each in _family(subject.entity) if not each.survivor_id), None)}

    def find(self) -> None:
        self.family = _family(self.erasure.subject.entity)
        self.ids = self.erasure.found[Entity.KIND] = {entity.id: entity.public_id for entity in self.family}

    def follow(self) -> None:
        """The proposals that change or refer to the family, or that were read from what is erased."""
        found = Q(entity__in=self.family) | Q(derived_from__overlap=list(self.erasure.sources))
        for entity in self.family:
            found |= Q(text__contains=entity.public_id)
        proposals = Proposal.objects.annotate(text=Cast("change", TextField())).filter(found)
        self.proposals = self.erasure.found["proposal"] = ids_of(proposals)

    def mentions(self) -> dict[tuple[str, str], str]:
        read = EntityVersion.objects.exclude(proposer=None).filter(derived_from__overlap=list(self.erasure.sources))
        derived = {(Entity.KIND, id): "derived" for id in read.values_list("entity__public_id", flat=True)}
        return derived | {(Entity.KIND, id): "merged" for id in self.hosts()}

    def lock(self) -> None:
        """Every type, since a record of any may be gaining a reference to an erased one."""
        for name in EntityType.objects.order_by("name").values_list("name", flat=True):
            lock_type(name)

    def counts(self) -> dict[str, int]:
        return {
            "entity": len(self.family),
            "entity_version": self._versions().count(),
            "proposal": len(self.proposals),
            "reference": self._referrers().count(),
        }

    def names(self) -> set[str]:
        return {name for state in self._states() for name in (state["name"], *state["aliases"])}

    def values(self) -> set[str]:
        own = {each for entity in self.family for each in (entity.reference, entity.key)}
        return own | self._held(
            lambda field: field.type == FieldType.EMAIL or (field.unique and field.type in _TELLING)
        )

    def addresses(self) -> set[str]:
        held = self._held(lambda field: field.type == FieldType.TEXT and bool(_ADDRESS.search(folded(field.name))))
        # Letters often give only the first line.
        lines = {line for each in held for line in (each, re.split(r"[,，\n]", each)[0])}
        return {line for line in lines if len(line) >= (SHORTEST_ADDRESS if re.search(r"\d", line) else LONGEST_TOWN)}

    def others(self) -> Iterator[str]:
        """Of its own type. An order called "Okonkwo renewal" is no namesake."""
        others = Entity.objects.filter(type__in=[each.type_id for each in self.family[:1]]).exclude(id__in=self.ids)
        for name, key, aliases in by_key(others.values_list("name", "key", "aliases")):
            yield from (name, key, *aliases)

    def phones(self) -> set[str]:
        return set(map(phone_digits, self._held(lambda field: field.type == FieldType.PHONE)))

    def hosts(self) -> set[str]:
        """The records that it was once merged into and then parted from. Their history holds what they gained."""
        own = set(self.ids.values())
        found, new = set(own), own
        while new:
            merges = EntityVersion.objects.filter(entity__public_id__in=new, fields__contains=["merged_into"])
            new = set(merges.values_list("state__merged_into", flat=True)) - found - {None}
            found |= new
        return found - own

    def jobs(self) -> set[int]:
        """The finished imports of its type. Their errors quote cells, and nothing says whose row each was."""
        types = [entity.type.name for entity in self.family[:1]]
        jobs = Job.objects.filter(kind=IMPORT, payload__options__type__in=types).exclude(finished_at=None)
        return set(jobs.values_list("id", flat=True)) if types else set()

    def erase(self, actor: Actor) -> None:
        """No memory links to them any more."""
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
        return by_key(self._versions().values_list("state", flat=True))

    def _held(self, wanted: Callable[[Field], bool]) -> set[str]:
        """All that it has ever held in such fields."""
        names = [field.name for entity in self.family[:1] for field in entity.type.fields.values() if wanted(field)]
        values = (state["attributes"].get(name) for state in self._states() for name in names)
        return {cell_text(item) for value in values for item in items_of(value)}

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
        for host in Entity.objects.filter(public_id__in=self.hosts()):
            versions = list(history(host).order_by("version"))
            drop_merged_values(versions, states)
            EntityVersion.objects.bulk_update(versions, ["state"])


def _family(public_id: str | None) -> list[Entity]:
    """A surviving record, and those merged into it."""
    entity = Entity.objects.filter(public_id=public_id).first() if public_id else None
    return list(loaded(family_of(entity.survivor or entity))) if entity else []


class ViewEraser(Eraser):
    """A type's definition holds nothing about anyone, but a saved view may search for them."""

    counted = {"saved_view": "Saved views that name it"}
    _ids: Sequence[int] = ()

    def read_files(self, actor: Actor, names: Callable[[Any], bool]) -> None:
        with actor.transaction():
            views = list(SavedView.objects.values_list("id", "name", "query"))
        self._ids = [id for id, name, query in views if names([name, [value for _, value in query]])]

    def counts(self) -> dict[str, int]:
        return {"saved_view": len(self._ids)} if self._ids else {}

    def erase(self, actor: Actor) -> None:
        SavedView.objects.filter(id__in=self._ids).delete()


class UploadEraser(Eraser):
    counted = {"upload": "Files staged for import"}
    _uploads: Sequence[Upload] = ()
    _held: Sequence[Upload] = ()

    def read_files(self, actor: Actor, names: Callable[[Any], bool]) -> None:
        self._uploads = uploads_that_name(actor, names)

    def jobs(self) -> set[int]:
        return {upload.job_id for upload in (*self._uploads, *self._held) if upload.job_id}

    def hold(self) -> None:
        self._held = list(Upload.objects.filter(id__in=[upload.id for upload in self._uploads]).select_for_update())
        self.erasure.files += [upload.path for upload in self._held]

    def counts(self) -> dict[str, int]:
        return {"upload": len(self._uploads)}

    def erase(self, actor: Actor) -> None:
        Upload.objects.filter(id__in=[upload.id for upload in self._held]).delete()


def uploads_that_name(actor: Actor, names: Callable[[Any], bool]) -> list[Upload]:
    """The staged files with a cell that `names` accepts. Call this outside a transaction."""

    def matches(upload: Upload) -> bool:
        try:
            with opened_tables(upload) as parsed:
                tables = parsed.tables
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


def drop_merged_values(versions: list[EntityVersion], states: list[dict[str, Any]]) -> None:
    """Take what a record with these states once brought to another out of that one's unsaved versions."""
    _drop_from_history(versions, "aliases", [name for state in states for name in (state["name"], *state["aliases"])])
    for path in {path for version in versions for path in version.fields if path.startswith(ATTRIBUTE)}:
        _drop_from_history(versions, path, [item for state in states for item in items_of(state_value(state, path))])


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
