"""Which record each row is about: surely one, surely none, or a question for a person.

Rows are compared with the records from before the import, never with each other: a file that lists two rows means two
records. Before anything is written, each row bids for its record, so that the order of rows decides nothing.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from entities_app.models import Entity, EntityType, Upload
from entities_app.selectors.candidates import Nominees, key_holders, nominate
from entities_app.selectors.past import Past, pasts_of
from entities_app.services.importing.claims import (
    OTHER_KEY,
    Claim,
    Claims,
    bid_digest,
    foreign_digest,
    key_digest,
    moved_digest,
)
from entities_app.services.importing.mapping import NEW, SKIP, ImportOptions
from entities_app.services.importing.rows import Line
from entities_app.services.saving import unique_holders, unique_values
from entities_app.values.cleaning import distinct_key, key_from_name
from entities_app.values.comparing import folded
from entities_app.values.evidence import (
    IDENTIFYING,
    Evidence,
    Name,
    Profile,
    Verdict,
    judge,
    judge_keyed,
    role_of,
    weigh,
)
from entities_app.values.fields import Field, FieldType, items_of
from rollbook_core.base.errors import Invalid
from rollbook_core.base.sql import by_index, numbers, select_models
from rollbook_core.search.names import name_key
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.models import Identity

CLEAR_LEAD = 8
_COUNTER = re.compile(r"\D{0,5}\d{1,6}")
"""Keys such as 17 and C-0042, which unrelated sheets both use."""
_FAMILIES = """
    unnest(%(ids)s::bigint[]) asked,
    LATERAL (SELECT * FROM entities_app_entity WHERE {} = asked ORDER BY {} OFFSET 0) entity
"""


class Level(IntEnum):
    DIFFERENT = 0
    UNSURE = 1
    NAMED = 2
    """Only the name says so, and neither side has anything better to go by."""
    SAME = 3
    TWIN = 4
    """The row says exactly what the record does, or did when this source wrote it."""


@dataclass(frozen=True)
class Candidate:
    past: Past
    """Of the record that the row would be written to."""
    level: Level
    evidence: Evidence
    keyed: bool
    member: Entity
    """The record that the row is about: that same one, or one that was merged into it."""

    @property
    def rank(self) -> tuple[int, float]:
        return self.level, self.evidence.support + self.evidence.name + CLEAR_LEAD * self.keyed


@dataclass(frozen=True)
class Match:
    """With neither a record nor doubts, the row is new."""

    record: Candidate | None = None
    doubts: Sequence[Candidate] = ()
    skipped: bool = False


@dataclass
class _Row:
    """What is looked up for a line."""

    keys: list[str]
    """Its own key or its name's, then the one that it gets if that is taken."""
    uniques: dict[int, Field]
    content: int
    nominees: Nominees = field(default_factory=Nominees)


class Matcher:
    """Looks up a whole batch at once. `columns` are the fields that the file has, and `newest` the last earlier id."""

    def __init__(
        self,
        upload: Upload,
        entity_type: EntityType,
        options: ImportOptions,
        columns: Collection[str],
        newest: int,
        lines: Sequence[Line],
    ) -> None:
        self._type, self._options = entity_type, options
        fields = entity_type.fields
        self._columns = [name for name in columns if fields[name].type != FieldType.REFERENCE]
        self._type_identifies = any(role_of(each) in IDENTIFYING for each in fields.values())
        self.file_identifies = any(role_of(fields[name]) in IDENTIFYING for name in columns)
        self._rows = {line.number: self._row(line) for line in lines}
        rows = self._rows.values()
        chosen = {key for line in lines if (key := self._chosen_key(line))}
        keys = {key for row in rows for key in row.keys}
        self._by_key = key_holders(entity_type, keys | chosen | {line.typed_key for line in lines if line.typed_key})
        self.holders = unique_holders(digest for row in rows for digest in row.uniques)
        if newest:
            sides = [([line.name] if line.name else [], line.edit.attributes) for line in lines]
            for row, nominees in zip(rows, nominate(entity_type, sides, newest=newest), strict=True):
                row.nominees = nominees
        self.claims = Claims(upload)
        self.claims.load({*map(key_digest, keys), *(d for line in lines for d in self._marks(line))})
        # A record that someone else made meanwhile counts too, but none that this import made.
        own = {id for key, id in self._by_key.items() if id > newest and self.claims.get(key_digest(key))}
        self._load({*self._by_key.values(), *self.holders.values()}.union(*(r.nominees.ids for r in rows)) - own)
        self.claims.load(d for id, each in self._pasts.items() for d in (bid_digest(id), key_digest(each.entity.key)))

    @property
    def records(self) -> list[Entity]:
        return [past.entity for past in self._pasts.values() if not past.entity.survivor_id]

    def bid(self, line: Line) -> None:
        best = self._sure(line, self._candidates(line))
        if line.key in self._by_key and not (best and best.member.key == line.key):
            self.claims.add(foreign_digest(line.key or ""), Claim(line.number))
        if best is None:
            return
        digest, rank, content = bid_digest(best.member.id), list(best.rank), self._rows[line.number].content
        rival = self.claims.get(digest)
        if rival is None or rank > rival.note["rank"]:
            self.claims.add(digest, Claim(line.number, {"rank": rank, "content": content, "tied": False}))
        elif rank == rival.note["rank"] and content != rival.note["content"]:
            self.claims.add(digest, Claim(rival.row, rival.note | {"tied": True}))

    def match(self, line: Line) -> Match:
        """Raises `Invalid` for a row that repeats an earlier one."""
        self._refuse_repeats(line)
        found = self._candidates(line)
        best = self._sure(line, found)
        if best and self._won(best, line):
            return Match(self._unclaimed(best))
        if not (doubts := [each for each in found if each.level >= Level.SAME or not self._anothers(each, line)]):
            return Match()
        decision = self._options.decisions.get(str(line.number)) or (NEW if self._options.create_unsure else None)
        if decision is None:
            return Match(doubts=doubts)
        if decision in (NEW, SKIP):
            return Match(skipped=decision == SKIP)
        if (id := self._by_key.get(self._chosen_key(line) or "")) not in self._pasts:
            raise Invalid(f"`decisions` names {decision}, and there is no such record.")
        past = self._pasts[self._pasts[id].entity.survivor_id or id]
        return Match(self._unclaimed(Candidate(past, Level.SAME, Evidence(Name.UNKNOWN), False, past.entity)))

    def free_key(self, line: Line) -> str:
        if not (keys := self._rows[line.number].keys):
            raise Invalid("This row has neither a key nor a name.")
        for key in keys:
            if key not in self._by_key and not self.claims.get(key_digest(key)):
                return key
        return distinct_key(keys[0], f"{self._rows[line.number].content}/{line.number}")

    def claim(self, line: Line, key: str | None, postponed: dict[str, Any] | None = None) -> None:
        """Keep later rows off what this one has used. Without a `key`, it was not written."""
        if line.key and line.key != key:
            self.claims.add(moved_digest(line.key), Claim(line.number, key))
        if key is not None:
            self.claims.add(key_digest(key), Claim(line.number, None if key == line.key else OTHER_KEY, postponed))
            row = self._rows[line.number]
            for digest in row.uniques or ([] if line.key else [row.content]):
                self.claims.add(digest, Claim(line.number))

    def _row(self, line: Line) -> _Row:
        fields, attributes = self._type.fields, line.edit.attributes
        plain = {name: value for name, value in attributes.items() if fields[name].type != FieldType.REFERENCE}
        uniques = unique_values(self._type, plain)
        content = stable_hash(json.dumps([line.key, (line.name or "").casefold(), attributes], sort_keys=True))
        if line.key:
            return _Row([line.key, distinct_key(line.key, folded(line.name or str(content)))], uniques, content)
        if not line.name:
            return _Row([], uniques, content)
        key, marks = key_from_name(line.name), [str(attributes[each.name]) for each in uniques.values()]
        return _Row([key, distinct_key(key, marks[0] if marks else str(content))], uniques, content)

    def _marks(self, line: Line) -> list[int]:
        row = self._rows[line.number]
        return [*row.uniques, moved_digest(line.key) if line.key else row.content]

    def _chosen_key(self, line: Line) -> str | None:
        type_name, _, key = self._options.decisions.get(str(line.number), "").partition("/")
        return key if type_name == self._type.name else None

    def _load(self, ids: set[int]) -> None:
        """These records, with their survivors and all that were merged into those."""
        found = self._records("id", ids)
        found |= self._records("id", {each.survivor_id for each in found.values() if each.survivor_id} - found.keys())
        merged = [id for id, each in found.items() if each.version > 1 and not each.survivor_id]
        found |= self._records("survivor_id", merged)
        owners = Identity.objects.in_bulk({each.owner_id for each in found.values()})
        self._families: dict[int, list[int]] = defaultdict(list)
        for entity in found.values():
            entity.type, entity.owner = self._type, owners[entity.owner_id]
            self._families[entity.survivor_id or entity.id].append(entity.id)
        self._pasts = pasts_of(list(found.values()))
        self._profiles = {id: past.profile() for id, past in self._pasts.items()}

    def _records(self, column: str, ids: Collection[int]) -> dict[int, Entity]:
        if not ids:
            return {}
        with by_index():
            rows = select_models([Entity], _FAMILIES.format(column, column), {"ids": numbers(ids)})
        return {entity.id: entity for (entity,) in rows if entity.type_id == self._type.id}

    def _refuse_repeats(self, line: Line) -> None:
        row = self._rows[line.number]
        for digest, unique in row.uniques.items():
            if earlier := self.claims.get(digest):
                raise Invalid(f"Row {earlier.row} has the same {unique.name}, which must be unique.")
        if not line.key:
            if earlier := self.claims.get(row.content):
                raise Invalid(f"Row {earlier.row} says just the same. If they are two records, give them a key column.")
            return
        earlier = self.claims.get(key_digest(line.key))
        if earlier := self.claims.get(moved_digest(line.key)) or (earlier if earlier and not earlier.note else None):
            raise self._repeat(earlier, line.key)

    def _unclaimed(self, candidate: Candidate) -> Candidate:
        if earlier := self.claims.get(key_digest(key := candidate.member.key)):
            raise self._repeat(earlier, key)
        return candidate

    def _repeat(self, earlier: Claim, key: str) -> Invalid:
        return Invalid(f"Row {earlier.row} is about the same record, {self._type.name}/{key}. Keep one of the two.")

    def _won(self, candidate: Candidate, line: Line) -> bool:
        bid = self.claims.get(bid_digest(candidate.member.id))
        return bid is None or (bid.row == line.number and not bid.note["tied"])

    def _anothers(self, candidate: Candidate, line: Line) -> bool:
        """Another row of the file is surely about this record, so this one is about someone else."""
        bid = self.claims.get(bid_digest(candidate.member.id))
        return bool(bid and bid.row != line.number and not bid.note["tied"] and bid.note["rank"][0] >= Level.SAME)

    def _sure(self, line: Line, found: Sequence[Candidate]) -> Candidate | None:
        if not found or (best := found[0]).level < Level.NAMED:
            return None
        holders = {self.holders.get(digest) for digest in self._rows[line.number].uniques} - {None}
        if best.level < Level.TWIN and holders - {best.past.entity.id}:
            return None
        if len(found) == 1:
            return best
        level, score = found[1].rank
        leads = level < best.level or best.rank[1] - score >= CLEAR_LEAD
        return best if best.level > Level.NAMED and leads else None

    def _candidates(self, line: Line) -> list[Candidate]:
        """Those that are not surely different, best first."""
        row = self._rows[line.number]
        ids = {*row.nominees.ids, *map(self._by_key.get, [*row.keys, line.typed_key or ""])}
        ids.update(map(self.holders.get, row.uniques))
        if not (ends := {self._pasts[id].entity.survivor_id or id for id in ids if id in self._pasts}):
            return []
        profile = Profile.of(self._type.fields, [line.name] if line.name else [], line.edit.attributes)
        found = [
            max((self._weighed(line, profile, id) for id in self._families[end]), key=lambda each: each.rank)
            for end in sorted(ends)
        ]
        return sorted((each for each in found if each.level), key=lambda each: each.rank, reverse=True)

    def _weighed(self, line: Line, profile: Profile, id: int) -> Candidate:
        past, row = self._pasts[id], self._rows[line.number]
        entity = past.entity
        evidence = weigh(profile, self._profiles[id], row.nominees.common)
        # What only stands in for a name says nothing against one.
        if evidence.name < Name.LIKE and (not line.edit.name or entity.name == entity.key):
            evidence.name = Name.UNKNOWN
        keyed = bool(line.key) and entity.key in (*row.keys, line.typed_key)
        given = [step.state for step in past.steps if step.source == self._options.source]
        now = {"name": entity.name, "attributes": entity.attributes}
        if (keyed or not line.key) and any(self._says(line, state) for state in (now, *given)):
            level = Level.TWIN
        elif past.withdrawn:
            level = Level.SAME if evidence.unique or judge(evidence) is Verdict.SAME else Level.DIFFERENT
        elif keyed:
            level = _LEVELS[
                judge_keyed(evidence, least=self._least_support(line, profile, entity, evidence, bool(given)))
            ]
        else:
            level = self._without_key(line, profile, id, evidence, given)
        return Candidate(self._pasts[entity.survivor_id or id], level, evidence, keyed, entity)

    def _least_support(
        self, line: Line, profile: Profile, entity: Entity, evidence: Evidence, same_source: bool
    ) -> float:
        """What the other values must say beside a shared key and name."""
        if not _COUNTER.fullmatch(line.key or ""):
            return -12
        if not self._type_identifies or (same_source and evidence.conflicts < 2):
            return -6
        # Another sheet may have given this number to a namesake, so a row that tells more must also confirm something.
        return 1 if entity.source and profile.values and not same_source else 0

    def _without_key(
        self, line: Line, profile: Profile, id: int, evidence: Evidence, given: Sequence[Mapping[str, Any]]
    ) -> Level:
        level, entity = _LEVELS[judge(evidence)], self._pasts[id].entity
        if level is not Level.UNSURE or evidence.name is not Name.SAME:
            return level
        if line.key and not entity.key.startswith(key_from_name(entity.name)):
            # One source does not give one record two keys.
            return Level.DIFFERENT if given and not evidence.anchors and not evidence.personal else level
        if given and evidence.anchors and evidence.conflicts == 1 and not evidence.code_clash:
            # The source has corrected one value of a row that is otherwise as it was.
            return Level.SAME
        theirs = Profile.of(self._type.fields, [], given[-1]["attributes"]) if given else self._profiles[id]
        if profile.identified or theirs.identified:
            return level
        if given or not self._type_identifies:
            # Where records are people, even one value that differs may be a namesake's.
            spare = 0 if self._type_identifies else 1
            return Level.NAMED if evidence.conflicts <= evidence.agreements + spare else level
        return Level.NAMED if not evidence.conflicts and (evidence.agreements or not theirs.values) else level

    def _says(self, line: Line, state: Mapping[str, Any]) -> bool:
        """Whether a record's state holds the row's values in the file's columns, and no others but in lists."""
        if line.name and line.name != state["name"] and name_key(line.name) != name_key(state["name"]):
            return False
        pairs = ((line.edit.attributes.get(name), state["attributes"].get(name)) for name in self._columns)
        return bool(line.name or line.key) and all(_within(ours, theirs) for ours, theirs in pairs)


_LEVELS = {Verdict.DIFFERENT: Level.DIFFERENT, Verdict.UNSURE: Level.UNSURE, Verdict.SAME: Level.SAME}


def _within(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, list):
        return all(item in theirs for item in items_of(ours))
    return bool(ours == theirs)


def moved_keys(upload: Upload, keys: Iterable[str]) -> dict[str, str | None]:
    """Those of the file's keys that do not lead to the record with that key: each with its own, if it has one yet."""
    keys, claims = list(keys), Claims(upload)
    claims.load(digest(key) for key in keys for digest in (moved_digest, foreign_digest))
    moved = {key: claim.note for key in keys if (claim := claims.get(moved_digest(key)))}
    return {key: None for key in keys if claims.get(foreign_digest(key))} | moved
