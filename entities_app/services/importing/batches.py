"""Importing one batch of rows, under the type's lock and by the same rules as any other write."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from entities_app.models import Entity, EntityType, ImportClaim, Proposal, Upload
from entities_app.selectors.history import Difference
from entities_app.selectors.owners import owner_of
from entities_app.selectors.past import Past, pasts_of
from entities_app.selectors.records import find_records
from entities_app.selectors.showing import Links, load_links, shown_attributes
from entities_app.services.editing import differing, link_edit, references_in, set_values
from entities_app.services.importing.claims import Claims, key_digest
from entities_app.services.importing.mapping import ImportOptions
from entities_app.services.importing.matching import Candidate, Match, Matcher, moved_keys
from entities_app.services.importing.news import news_in
from entities_app.services.importing.report import (
    CREATED,
    MOST_CREATIONS,
    PROPOSED,
    UNCHANGED,
    UNSURE,
    UPDATED,
    Report,
    as_json,
    brief,
    listed,
)
from entities_app.services.importing.rows import Line
from entities_app.services.ownership import with_override
from entities_app.services.proposals import draft_proposals, not_yet_proposed, save_proposals
from entities_app.services.records import new_record
from entities_app.services.saving import Write, save, unique_holders, unique_values, value_taken
from entities_app.values.edits import Edit
from entities_app.values.evidence import Name
from entities_app.values.fields import ATTRIBUTE, FieldType, items_of
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Conflict, Invalid, Problem
from rollbook_core.base.sql import by_index, numbers, select
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity

MOST_CANDIDATES = 3
_NOTE_GIVEN = """
    UPDATE entities_app_entity SET given_in = %s::jsonb -> id::text WHERE id = ANY(%s::bigint[])
"""


@dataclass(frozen=True)
class Terms:
    """What holds for every batch of one import."""

    actor: Actor
    upload: Upload
    type: EntityType
    owner: Identity | None
    options: ImportOptions
    columns: Sequence[str]
    """The fields that the file has."""
    has_names: bool
    newest: int
    """The id of the type's last record before the import, or 0."""

    @property
    def cause(self) -> Cause:
        return Cause(source=self.options.source)

    def matcher(self, lines: Sequence[Line]) -> Matcher:
        return Matcher(self.upload, self.type, self.options, self.columns, self.newest, lines)


def bid_for_records(terms: Terms, lines: Sequence[Line]) -> None:
    matcher = terms.matcher(lines)
    for line in lines:
        matcher.bid(line)
    matcher.claims.save()


def import_lines(terms: Terms, lines: Sequence[Line], report: Report) -> None:
    matcher = terms.matcher(lines)
    batch = _Batch(terms, lines, matcher.records, report, matcher.holders)
    waiting = []
    for line in lines:
        try:
            match = matcher.match(line)
            if not matcher.file_identifies:
                match = batch.left_to_owner(line, match)
            if match.doubts or match.skipped:
                batch.ask(line, match)
                matcher.claim(line, None)
                continue
            edit, later = batch.linked(line.edit, postpone=True)
            if match.record:
                key = match.record.member.key
                batch.update(line, match.record.past, edit, merged=bool(match.record.member.survivor_id))
            else:
                batch.create(line, key := matcher.free_key(line), edit)
        except (Invalid, Conflict) as problem:
            report.fail(line.number, problem)
            continue
        postponed = {"key": key, "attributes": later} if later else None
        matcher.claim(line, key, postponed)
        waiting += [(line.number, postponed)] if postponed else []
    outcomes = batch.finish()
    for outcome in outcomes.values():
        report.count(outcome)
    for row, postponed in waiting:
        postponed["outcome"] = outcomes[row]
    matcher.claims.save()


def import_postponed(terms: Terms, claims: Sequence[ImportClaim], report: Report) -> None:
    """Write the references that led to later rows, now that every row is in."""
    waiting = {claim.row: claim.postponed for claim in claims if claim.postponed}
    lines = [Line(row, each["key"], Edit(attributes=each["attributes"])) for row, each in waiting.items()]
    found = find_records(terms.actor, (f"{terms.type.name}/{line.key}" for line in lines))
    pasts = pasts_of(list(found.values()))
    batch = _Batch(terms, lines, list(found.values()), report, {})
    if terms.options.dry_run:
        batch.imagine_claimed()
    for line in lines:
        try:
            edit, _ = batch.linked(line.edit, postpone=False)
            if entity := found.get(f"{terms.type.name}/{line.key}"):
                batch.update(line, pasts[entity.id], edit, listing=waiting[line.number]["outcome"] != CREATED)
        except Problem as problem:
            report.fail(line.number, problem, " The rest of the row is not affected.")
    for row, outcome in batch.finish().items():
        if waiting[row]["outcome"] == UNCHANGED:
            report.count(UNCHANGED, -1)
            report.count(outcome)
    ImportClaim.objects.filter(upload=terms.upload, digest__in=[each.digest for each in claims]).update(postponed=None)


class _Batch:
    """Plans rows in memory, and then saves them together. A row that is refused leaves nothing behind."""

    def __init__(
        self, terms: Terms, lines: Sequence[Line], existing: Sequence[Entity], report: Report, holders: dict[int, int]
    ) -> None:
        self._terms, self._report = terms, report
        self._references = self._where_they_lead(
            {each for line in lines for each in references_in(terms.type, line.edit)}
        )
        found = find_records(terms.actor, filter(None, self._references.values()))
        self._targets = {given: found[led] for given, led in self._references.items() if led in found}
        held = load_links(terms.actor, (value for entity in existing for value in entity.attributes.values()))
        self._known = {**held.records, **{each.public_id: each for each in self._targets.values()}}
        self._links = Links(self._known)
        self._holders = holders | unique_holders(digest for line in lines for digest in self._unique_links(line))
        self._writers = {terms.actor.name, terms.owner and terms.owner.name}
        self._writes: dict[str, Write] = {}
        self._drafts: dict[int, list[Proposal]] = {}
        self._changes: dict[int, dict[str, Any]] = {}
        self._given: dict[int, Any] = {}
        self._outcomes: dict[int, str] = {}
        self._identities: dict[str, Identity] = {}

    def _where_they_lead(self, references: set[str]) -> dict[str, str | None]:
        """A reference to a row's key means that row's record, whichever key that has."""
        prefix = f"{self._terms.type.name}/"
        keys = [each.removeprefix(prefix) for each in references if each.startswith(prefix)]
        moved = moved_keys(self._terms.upload, keys) if keys else {}
        return {each: each for each in references} | {prefix + key: to and prefix + to for key, to in moved.items()}

    def imagine_claimed(self) -> None:
        """A dry run has saved no row, so stand-ins take the place of the records that it would have made."""
        prefix, claims = f"{self._terms.type.name}/", Claims(self._terms.upload)
        missing = {
            given: led.removeprefix(prefix)
            for given, led in self._references.items()
            if led and given not in self._targets
        }
        claims.load(map(key_digest, missing.values()))
        for given, key in missing.items():
            if claims.get(key_digest(key)):
                self._targets[given] = self._known[given] = Entity(public_id=given, type=self._terms.type, key=key)

    def linked(self, edit: Edit, *, postpone: bool) -> tuple[Edit, dict[str, Any]]:
        """The prepared edit, and apart from it the fields that may refer to a row further down."""
        if not self._references:
            return edit, {}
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

    def left_to_owner(self, line: Line, match: Match) -> Match:
        """Where a file has only names to go by and the one namesake is someone else's, a proposal asks that owner."""
        if line.key or len(match.doubts) != 1 or (only := match.doubts[0]).evidence.name is not Name.SAME:
            return match
        entity = only.past.entity
        theirs = all(owner_of(entity, path) not in self._writers for path in line.edit.paths)
        return Match(only) if theirs and only.evidence.conflicts <= only.evidence.agreements + 1 else match

    def ask(self, line: Line, match: Match) -> None:
        if match.skipped:
            self._report.skipped += 1
            return
        candidates = [self._candidate(each) for each in match.doubts[:MOST_CANDIDATES]]
        question = {"row": line.number, "key": line.key, **_described(line.name, line.edit.attributes)}
        listed(self._report.questions, question | {"candidates": candidates})
        namesakes = sum(each.evidence.name is Name.SAME for each in match.doubts)
        lead = f"{namesakes} records have this name. " if namesakes > 1 else ""
        records = " or ".join(each["record"] for each in candidates)
        self._report.unsure += 1
        self._report.fail(
            line.number, Problem(f"{lead}This may be {records}, or someone else. Say which.", code=UNSURE)
        )

    def create(self, line: Line, key: str, edit: Edit) -> None:
        terms = self._terms
        if (name := line.name or (None if terms.has_names else key)) != edit.name:
            edit = replace(edit, name=name)
        write = new_record(terms.actor, terms.type, edit, key, terms.cause, terms.owner)
        self._hold_unique_values(write.entity, None, -line.number)
        self._writes[key] = write
        self._report.rekeyed += line.key not in (None, key)
        self._note_creation(line, write.entity)

    def update(self, line: Line, past: Past, edit: Edit, *, merged: bool = False, listing: bool = True) -> None:
        terms, entity = self._terms, past.entity
        if past.withdrawn and listing:
            self._create_again(line, entity, edit)
            return
        news = news_in(edit, past, terms.options, self._links, merged=merged)
        values = differing(entity, news.edit, self._links) if news.edit.paths else {}
        differences = self._differences(entity, values)
        own = {path: value for path, value in values.items() if owner_of(entity, path) in self._writers}
        if own != values:
            self._require_free(entity, values, entity.id)
        if own:
            self._write(entity, own)
        if others := values.keys() - own.keys():
            proposed = news.edit.only(others)
            self._drafts[line.number] = draft_proposals(terms.actor, entity, proposed, terms.cause, self._identities)
        self._outcomes[line.number] = UPDATED if own else UNCHANGED
        about = {"row": line.number, "record": entity.reference, "name": entity.name}
        if values and listing:
            self._changes[line.number] = about | {"differences": differences}
        if news.kept:
            self._report.kept += len(news.kept)
            listed(self._report.kept_values, about | {"differences": self._differences(entity, news.kept)})
        if news.given_in:
            self._given[entity.id] = news.given_in

    def finish(self) -> dict[int, str]:
        """Save what was planned, and say what became of each row."""
        proposals = not_yet_proposed([draft for drafts in self._drafts.values() for draft in drafts])
        new = {proposal.fingerprint for proposal in proposals}
        proposing = [row for row, drafts in self._drafts.items() if any(each.fingerprint in new for each in drafts)]
        if not self._terms.options.dry_run:
            save(self._terms.actor, list(self._writes.values()))
            save_proposals(self._terms.actor, proposals)
            if self._given:
                with by_index():
                    select(_NOTE_GIVEN, [json.dumps(self._given), numbers(self._given)])
        outcomes = self._outcomes | dict.fromkeys(proposing, PROPOSED)
        for row, change in self._changes.items():
            if outcomes[row] != UNCHANGED:
                listed(self._report.changes, change | {"outcome": outcomes[row]})
        return outcomes

    def _create_again(self, line: Line, entity: Entity, edit: Edit) -> None:
        """A record whose creation was undone still has its key. It comes back with the row's values and no others."""
        attributes = dict.fromkeys(entity.attributes) | edit.attributes
        self._write(
            entity, differing(entity, Edit(line.name, edit.aliases or [], attributes, archived=False), self._links)
        )
        self._note_creation(line, entity)

    def _note_creation(self, line: Line, entity: Entity) -> None:
        self._outcomes[line.number] = CREATED
        if len(self._report.creations) < MOST_CREATIONS:
            about = {"row": line.number, "record": entity.reference}
            self._report.creations.append(about | _described(entity.name, line.edit.attributes))

    def _candidate(self, candidate: Candidate) -> dict[str, Any]:
        entity, evidence = candidate.past.entity, candidate.evidence
        reasons = {
            "key": candidate.keyed,
            "unique value": evidence.unique,
            "name": evidence.name is Name.SAME,
            "similar name": Name.LIKE <= evidence.name < Name.SAME,
            "other values": evidence.agreements > evidence.unique,
        }
        about = {"record": entity.reference, "shares": [reason for reason, holds in reasons.items() if holds]}
        return about | _described(entity.name, shown_attributes(entity, entity.attributes, self._links))

    def _differences(self, entity: Entity, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        shown = self._links.shown
        return as_json([Difference(path, shown(entity.value_at(path)), shown(new)) for path, new in values.items()])

    def _write(self, entity: Entity, values: dict[str, Any]) -> None:
        after = copy(entity)
        set_values(after, values)
        self._hold_unique_values(after, entity, entity.id)
        write = self._writes.setdefault(entity.key, Write(entity, "entity.updated", self._terms.cause))
        if any(owner_of(entity, path) != self._terms.actor.name for path in values):
            write.override, write.cause = True, with_override(write.cause, "Imported in the owner's place.")
        set_values(entity, values)

    def _hold_unique_values(self, after: Entity, before: Entity | None, holder: int) -> None:
        wanted = self._require_free(after, {}, holder)
        for digest in unique_values(before.type, before.attributes) if before else ():
            self._holders.pop(digest, None)
        self._holders |= dict.fromkeys(wanted, holder)

    def _require_free(self, entity: Entity, values: Mapping[str, Any], holder: int) -> list[int]:
        """Returns the digests of the unique values that the record would hold with these."""
        given = {path.removeprefix(ATTRIBUTE): value for path, value in values.items()}
        wanted = unique_values(entity.type, entity.attributes | given)
        for digest, unique in wanted.items():
            if self._holders.get(digest, holder) != holder:
                raise value_taken(self._terms.actor, unique, self._holders[digest])
        return list(wanted)

    def _unique_links(self, line: Line) -> list[int]:
        """The matcher has looked up the other unique values."""
        if not self._references:
            return []
        entity_type = self._terms.type
        edit = line.edit.only(
            [f.path for f in entity_type.fields.values() if f.unique and f.type == FieldType.REFERENCE]
        )
        if not self._targets.keys() >= set(references_in(entity_type, edit)):
            return []
        return list(unique_values(entity_type, link_edit(entity_type, edit, self._targets).attributes))


def _described(name: str | None, attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": name, "attributes": {field: brief(value) for field, value in attributes.items()}}
