"""Importing one batch of rows, under the type's lock and by the same rules as any other write."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from entities_app.models import Entity, EntityType, ImportClaim, Proposal, Upload
from entities_app.selectors.naming import named_records
from entities_app.selectors.owners import owner_of
from entities_app.selectors.records import find_records, loaded, survivors
from entities_app.selectors.showing import Links, load_links
from entities_app.services.editing import differing, link_edit, references_in, set_values
from entities_app.services.importing.mapping import Line
from entities_app.services.ownership import with_override
from entities_app.services.proposals import draft_proposals, not_yet_proposed, save_proposals
from entities_app.services.records import new_record
from entities_app.services.saving import Write, save, unique_holders, unique_values, value_taken
from entities_app.values.cleaning import distinct_key, key_from_name
from entities_app.values.edits import Edit
from entities_app.values.fields import Field, FieldType, items_of
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Conflict, Invalid, Problem
from rollbook_core.reading.tables import read_text
from rollbook_core.search.names import name_key
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity

# Which record each row of a batch is about.


def key_digest(key: str) -> int:
    return stable_hash(f"key/{key}")


class Matcher:
    """Looks up a whole batch at once. A row is known by its key, else by a unique value, else by its name."""

    def __init__(self, actor: Actor, upload: Upload, entity_type: EntityType, lines: Sequence[Line]) -> None:
        self._upload, self._type = upload, entity_type
        self._uniques = {line.number: self._unique_values(line) for line in lines}
        self._keys = {line.number: self._possible_keys(line) for line in lines}
        digests = [digest for values in self._uniques.values() for digest in values]
        self._holders = unique_holders(digests)
        keys = {key for possible in self._keys.values() for key in possible}
        found = find_records(actor, (f"{entity_type.name}/{key}" for key in keys))
        # Rows that reach one record by different ways must change one object.
        self._by_id = {entity.id: entity for entity in found.values()}
        self._by_id |= survivors(actor, set(self._holders.values()) - self._by_id.keys())
        self._by_key = {reference.partition("/")[2]: self._by_id[entity.id] for reference, entity in found.items()}
        self._by_name = self._namesakes(actor, [line.edit.name for line in lines if line.edit.name and not line.key])
        keys |= {entity.key for entity in self._by_id.values()}
        claims = ImportClaim.objects.filter(upload=upload, digest__in=[*digests, *map(key_digest, keys)])
        self._claimed = dict(claims.values_list("digest", "row"))

    @property
    def records(self) -> list[Entity]:
        return list(self._by_id.values())

    def match(self, line: Line) -> tuple[str, Entity | None]:
        """The row's key, and the record that it leads to if there is one."""
        for digest, unique in self._uniques[line.number].items():
            if digest in self._claimed:
                raise Invalid(f"Row {self._claimed[digest]} has the same {unique.name}, which must be unique.")
        key, entity = self._chosen(line)
        if earlier := self._claimed.get(key_digest(key)):
            fix = "Keep one of the two." if line.key else "If they are two records, give them a key column."
            raise Invalid(f"Row {earlier} is about the same record, {self._type.name}/{key}. {fix}")
        return key, entity

    def claim(self, line: Line, key: str) -> list[ImportClaim]:
        """Unsaved claims that keep later rows off this row's key, which comes first, and its unique values."""
        digests = [key_digest(key), *self._uniques[line.number]]
        self._claimed |= dict.fromkeys(digests, line.number)
        return [ImportClaim(upload=self._upload, digest=digest, row=line.number) for digest in digests]

    def _chosen(self, line: Line) -> tuple[str, Entity | None]:
        if line.key:
            return line.key, self._by_key.get(line.key)
        for digest in self._uniques[line.number]:
            if entity := self._by_id.get(self._holders.get(digest, 0)):
                return entity.key, entity
        if not self._keys[line.number]:
            raise Invalid("This row has neither a key nor a name.")
        usual, distinct = self._keys[line.number]
        namesakes = self._by_name.get((line.edit.name or "").casefold(), [])
        if usual not in self._by_key and namesakes:
            if len(namesakes) > 1 and not self._uniques[line.number]:
                raise Invalid(f"{len(namesakes)} records have this name. Say which with a key column.")
            usual = namesakes[0].key if len(namesakes) == 1 else usual
        key = distinct if self._is_another(line, usual) else usual
        return key, self._by_key.get(key)

    def _namesakes(self, actor: Actor, names: Sequence[str]) -> dict[str, list[Entity]]:
        """The records with these names, letter case aside, whatever their keys."""
        found: dict[str, list[Entity]] = {}
        for named in loaded(named_records(actor, map(name_key, names)).filter(type=self._type)):
            entity = self._by_key[named.key] = self._by_id.setdefault(named.id, named)
            found.setdefault(entity.name.casefold(), []).append(entity)
        return found

    def _is_another(self, line: Line, key: str) -> bool:
        """Two people may share a name, and `C++` and `C#` a key."""
        unique = self._uniques[line.number].values()
        if unique and key_digest(key) in self._claimed:
            return True
        entity = self._by_key.get(key)
        if entity is None or entity.key != key:
            return False
        other_name = key_from_name(entity.name) == key and name_key(entity.name) != name_key(line.edit.name or "")
        return other_name or any(field.name in entity.attributes for field in unique)

    def _possible_keys(self, line: Line) -> list[str]:
        if line.key or not line.edit.name:
            return [line.key] if line.key else []
        marks = [str(line.edit.attributes[field.name]) for field in self._uniques[line.number].values()]
        key = key_from_name(line.edit.name)
        return [key, distinct_key(key, marks[0] if marks else line.edit.name)]

    def _unique_values(self, line: Line) -> dict[int, Field]:
        fields = self._type.fields
        plain = {name: v for name, v in line.edit.attributes.items() if fields[name].type != FieldType.REFERENCE}
        return unique_values(self._type, plain)


MOST_ERRORS = 1_000
UNCHANGED = "unchanged"


@dataclass
class RowCounts:
    """Each row counts once. One that both changes a record and proposes to a field's owner counts as proposed."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    proposed: int = 0
    failed: int = 0
    errors: list[dict[str, Any]] = field(default_factory=list)

    def count(self, outcome: str, step: int = 1) -> None:
        setattr(self, outcome, getattr(self, outcome) + step)

    def fail(self, row: int, detail: str) -> None:
        self.failed += 1
        if len(self.errors) < MOST_ERRORS:
            self.errors.append({"row": row, "detail": detail})


@dataclass(frozen=True)
class Terms:
    """What holds for every batch of one import."""

    actor: Actor
    upload: Upload
    type: EntityType
    owner: Identity | None
    cause: Cause
    dry_run: bool
    has_names: bool


def import_lines(terms: Terms, lines: Sequence[Line], tally: RowCounts) -> None:
    matcher = Matcher(terms.actor, terms.upload, terms.type, lines)
    batch = _Batch(terms, lines, matcher.records)
    claims = []
    for line in lines:
        try:
            key, entity = matcher.match(line)
            edit, later = batch.linked(line.edit, postpone=True)
            batch.take(line, key, entity, edit)
        except (Invalid, Conflict) as problem:
            tally.fail(line.number, problem.detail)
            continue
        claims.append((matcher.claim(line, key), key, later))
    outcomes = batch.finish()
    for (claim, *_), key, later in claims:
        tally.count(outcomes[claim.row])
        if later:
            claim.postponed = {"key": key, "attributes": later, "outcome": outcomes[claim.row]}
    ImportClaim.objects.bulk_create(claim for own, _, _ in claims for claim in own)


def import_postponed(terms: Terms, claims: Sequence[ImportClaim], tally: RowCounts) -> None:
    """Write the references that led to later rows, now that every row is in."""
    waiting = {claim.row: claim.postponed for claim in claims if claim.postponed}
    lines = [Line(row, each["key"], Edit(attributes=each["attributes"])) for row, each in waiting.items()]
    found = find_records(terms.actor, (f"{terms.type.name}/{line.key}" for line in lines))
    records = {entity.id: entity for entity in found.values()}
    batch = _Batch(terms, lines, list(records.values()))
    if terms.dry_run:
        batch.imagine_claimed()
    for line in lines:
        try:
            edit, _ = batch.linked(line.edit, postpone=False)
            if entity := found.get(f"{terms.type.name}/{line.key}"):
                batch.take(line, line.key or "", records[entity.id], edit)
        except Problem as problem:
            tally.fail(line.number, f"{problem.detail} The rest of the row is not affected.")
    for row, outcome in batch.finish().items():
        if waiting[row]["outcome"] == UNCHANGED:
            tally.count(UNCHANGED, -1)
            tally.count(outcome)
    ImportClaim.objects.filter(upload=terms.upload, digest__in=[each.digest for each in claims]).update(postponed=None)


class _Batch:
    def __init__(self, terms: Terms, lines: Sequence[Line], existing: Sequence[Entity]) -> None:
        self._terms = terms
        self._references = {reference for line in lines for reference in references_in(terms.type, line.edit)}
        self._targets = find_records(terms.actor, self._references)
        held = load_links(terms.actor, (value for entity in existing for value in entity.attributes.values()))
        self._links = Links({**held.records, **{each.public_id: each for each in self._targets.values()}})
        self._holders = unique_holders(digest for line in lines for digest in self._possible_uniques(line))
        self._writes: dict[str, Write] = {}
        self._drafts: dict[int, list[Proposal]] = {}
        self._outcomes: dict[int, str] = {}
        self._identities: dict[str, Identity] = {}

    def imagine_claimed(self) -> None:
        """A dry run has saved no row, so stand-ins take the place of the records that it would have made."""
        prefix = f"{self._terms.type.name}/"
        missing = {key_digest(each.removeprefix(prefix)): each for each in self._references - self._targets.keys()}
        for claim in ImportClaim.objects.filter(upload=self._terms.upload, digest__in=list(missing)):
            self._targets[missing[claim.digest]] = Entity(public_id=missing[claim.digest])

    def linked(self, edit: Edit, *, postpone: bool) -> tuple[Edit, dict[str, Any]]:
        """The prepared edit, and apart from it the fields that may refer to a row further down."""
        entity_type = self._terms.type
        later = {
            name: value
            for name, value in edit.attributes.items()
            if postpone
            and entity_type.fields[name].type == FieldType.REFERENCE
            and not entity_type.fields[name].required
            and any(item not in self._targets and item.startswith(f"{entity_type.name}/") for item in items_of(value))
        }
        now = replace(edit, attributes={name: value for name, value in edit.attributes.items() if name not in later})
        return link_edit(entity_type, now, self._targets), later

    def take(self, line: Line, key: str, entity: Entity | None, edit: Edit) -> None:
        """Plan a row. One that is refused leaves nothing behind."""
        terms = self._terms
        if entity is None:
            edit = edit if terms.has_names else replace(edit, name=key)
            write = new_record(terms.actor, terms.type, edit, key, terms.cause, terms.owner)
            self._hold_unique_values(write.entity, None, -line.number)
            self._writes[key], self._outcomes[line.number] = write, "created"
            return
        edit = _news(line, key, entity, edit)
        values = differing(entity, edit, self._links)
        writers = {terms.actor.name, terms.owner and terms.owner.name}
        own = {path: value for path, value in values.items() if owner_of(entity, path) in writers}
        if own:
            self._update(entity, own)
        others = edit.only(values.keys() - own.keys())
        self._drafts[line.number] = draft_proposals(terms.actor, entity, others, terms.cause, self._identities)
        self._outcomes[line.number] = "updated" if own else UNCHANGED

    def finish(self) -> dict[int, str]:
        """Save what was planned, and say what became of each row."""
        proposals = not_yet_proposed([draft for drafts in self._drafts.values() for draft in drafts])
        new = {proposal.fingerprint for proposal in proposals}
        proposing = [row for row, drafts in self._drafts.items() if any(each.fingerprint in new for each in drafts)]
        if not self._terms.dry_run:
            save(self._terms.actor, list(self._writes.values()))
            save_proposals(self._terms.actor, proposals)
        return self._outcomes | dict.fromkeys(proposing, "proposed")

    def _update(self, entity: Entity, values: dict[str, Any]) -> None:
        after = copy(entity)
        set_values(after, values)
        self._hold_unique_values(after, entity, entity.id)
        write = self._writes.setdefault(entity.key, Write(entity, "entity.updated", self._terms.cause))
        if any(owner_of(entity, path) != self._terms.actor.name for path in values):
            write.override, write.cause = True, with_override(write.cause, "Imported in the owner's place.")
        set_values(entity, values)

    def _hold_unique_values(self, after: Entity, before: Entity | None, holder: int) -> None:
        wanted = unique_values(after.type, after.attributes)
        for digest, unique in wanted.items():
            if self._holders.get(digest, holder) != holder:
                raise value_taken(self._terms.actor, unique, self._holders[digest])
        for digest in unique_values(before.type, before.attributes) if before else ():
            self._holders.pop(digest, None)
        self._holders |= dict.fromkeys(wanted, holder)

    def _possible_uniques(self, line: Line) -> list[int]:
        fields = self._terms.type.fields
        edit = Edit(attributes={name: value for name, value in line.edit.attributes.items() if fields[name].unique})
        if not self._targets.keys() >= set(references_in(self._terms.type, edit)):
            edit = edit.only([field.path for field in fields.values() if field.type != FieldType.REFERENCE])
        attributes = link_edit(self._terms.type, edit, self._targets).attributes
        return list(unique_values(self._terms.type, attributes))


def _news(line: Line, key: str, entity: Entity, edit: Edit) -> Edit:
    """The part of a row that may change its record."""
    if key != entity.key or (not line.key and edit.name in entity.aliases):
        # The row is about a record that was merged away, and a survivor keeps its own values.
        return Edit(
            attributes={name: value for name, value in edit.attributes.items() if name not in entity.attributes}
        )
    # A file that cannot keep the spaces around a text does not mean to remove them.
    as_read = {name: read_text(held) for name, held in entity.attributes.items() if isinstance(held, str)}
    return replace(edit, attributes={n: value for n, value in edit.attributes.items() if value != as_read.get(n)})
