"""Giving fields and choices other names.

A name is a label and no value, so it changes in place: in records, their history, proposals and saved views. Who wrote
each value, and when, stays as it was, and earlier versions can still be brought back.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from entities_app.models import EntityType, EntityVersion, Proposal
from entities_app.services.saving import BATCH, reindex
from entities_app.values.fields import ATTRIBUTE, Field
from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import by_key
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Renaming:
    """What one field of a new definition was called before, and what its choices are called now."""

    was: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)


class Names:
    """From the old names to the new ones."""

    def __init__(self, old: Sequence[Field], new: Sequence[Field], renamings: Sequence[Renaming]) -> None:
        known = {each.name: each for each in old}
        self._fields: dict[str, str] = {}
        self._choices: dict[str, dict[str, str]] = {}
        for place, (now, renaming) in enumerate(zip(new, renamings, strict=False)):
            was = _tidy(renaming.was or now.name)
            # A request that is sent again finds its renaming done.
            was = now.name if was not in known and now.name in known else was
            if renaming.was and (was not in known or was in self._fields):
                raise Invalid.field(f"fields.{place}.renamed_from", f"There is no field {was} to rename.")
            if was != now.name:
                self._fields[was] = now.name
            for before, after in ((_tidy(a), _tidy(b)) for a, b in renaming.choices.items()):
                held = known[was].choices if was in known else ()
                if after not in now.choices or not {before, after} & set(held):
                    message = "Give each choice's present name with its new one, which must be among `choices`."
                    raise Invalid.field(f"fields.{place}.renamed_choices", message)
                if before in held and before != after:
                    self._choices.setdefault(was, {})[before] = after
        for taken in (set(self._fields.values()) & known.keys()) - self._fields.keys():
            raise Invalid.field("fields", f"There is a field {taken} already. Remove or rename that one first.")
        # History may hold a field of a new name that was removed long ago.
        self._displaced = {name: f"{name} (earlier)" for name in self._fields.values() if name not in self._fields}

    def __bool__(self) -> bool:
        return bool(self._fields or self._choices)

    def name(self, name: str) -> str:
        return self._fields.get(name) or self._displaced.get(name, name)

    def path(self, path: str) -> str:
        return ATTRIBUTE + self.name(path.removeprefix(ATTRIBUTE)) if path.startswith(ATTRIBUTE) else path

    def value(self, name: str, value: Any) -> Any:
        if not (choices := self._choices.get(name)):
            return value
        if isinstance(value, list):
            return list({repr(new): new for new in (self.value(name, item) for item in value)}.values())
        return choices.get(value, value) if isinstance(value, str) else value

    def field(self, old: Field) -> Field:
        return replace(old, name=self.name(old.name), choices=tuple(self.value(old.name, list(old.choices))))

    def attributes(self, attributes: Mapping[str, Any]) -> dict[str, Any]:
        return {self.name(name): self.value(name, value) for name, value in attributes.items()}

    def by_path(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {self.path(path): self.value(path.removeprefix(ATTRIBUTE), value) for path, value in values.items()}

    def parameter(self, name: str, value: str) -> tuple[str, str]:
        """One pair of a list's query string."""
        test, dot, compared = name.partition(".")
        if dot:
            return f"{test}.{self.name(compared)}", self.value(compared, value)
        if name == "sort":
            return name, "-" * value.startswith("-") + self.path(value.removeprefix("-"))
        return name, self.name(value) if name in ("column", "board") else value


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def rename_stored(actor: Actor, entity_type: EntityType, old: Sequence[Field], names: Names) -> None:
    """Runs under the type's lock, before the records are fitted to the rest of the new definition."""
    renamed = EntityType(id=entity_type.id, name=entity_type.name)
    renamed.fields = {each.name: each for each in map(names.field, old)}
    for records in _batches(entity_type.records.all()):
        changed = []
        for entity in records:
            before = entity.attributes
            entity.type, entity.attributes = renamed, names.attributes(before)
            entity.written_in = names.by_path(entity.written_in)
            entity.given_in = {source: names.by_path(marks) for source, marks in entity.given_in.items()}
            changed += [entity] if entity.attributes != before and not entity.merged_into_id else []
        _update(records, "attributes", "written_in", "given_in")
        reindex(actor, changed)
    for versions in _batches(EntityVersion.objects.filter(entity__type=entity_type)):
        for version in versions:
            version.fields = list(map(names.path, version.fields))
            version.state["attributes"] = names.attributes(version.state["attributes"])
            version.state["written_in"] = names.by_path(version.state["written_in"])
        _update(versions, "fields", "state")
    for proposals in _batches(Proposal.objects.filter(entity__type=entity_type)):
        for proposal in proposals:
            proposal.before = names.by_path(proposal.before)
            proposal.change = {
                part: names.attributes(given) if isinstance(given, dict) else given
                for part, given in proposal.change.items()
            }
        _update(proposals, "before", "change")
    for views in _batches(entity_type.views.all()):
        for view in views:
            view.query = [names.parameter(*pair) for pair in view.query]
        _update(views, "query")


def _batches(rows: Any) -> Iterable[list[Any]]:
    all_rows = by_key(rows, BATCH)
    while batch := list(islice(all_rows, BATCH)):
        yield batch


def _update(rows: Sequence[Any], *columns: str) -> None:
    """Several times faster than `bulk_update`, which writes a CASE for each value."""
    type(rows[0]).objects.bulk_create(rows, update_conflicts=True, unique_fields=["id"], update_fields=columns)
