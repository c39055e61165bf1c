"""Which record each row of a batch is about."""

from collections.abc import Sequence

from entities_app.models import Entity, EntityType, ImportClaim, Upload
from entities_app.selectors.naming import named_records
from entities_app.selectors.records import find_records, loaded, survivors
from entities_app.services.importing.rows import Line
from entities_app.services.lookups import unique_holders, unique_values
from entities_app.values.cleaning import distinct_key, key_from_name
from entities_app.values.fields import Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.search.names import name_key
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor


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
        for digest, field in self._uniques[line.number].items():
            if digest in self._claimed:
                raise Invalid(f"Row {self._claimed[digest]} has the same {field.name}, which must be unique.")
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
