"""A change to a record, as a write or a proposal states it, and what a value becomes under it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Protocol

from entities_app.values.fields import ATTRIBUTE, items_of


@dataclass(frozen=True)
class Edit:
    """None leaves a part as it is. In `attributes`, None clears a field. `append` and `remove` also take `aliases`."""

    name: str | None = None
    aliases: list[str] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    append: dict[str, list[Any]] = field(default_factory=dict)
    remove: dict[str, list[Any]] = field(default_factory=dict)
    archived: bool | None = None

    @property
    def replaced(self) -> list[str]:
        """The paths that it sets outright. Only these can go stale."""
        own = [part for part in ("name", "aliases", "archived") if getattr(self, part) is not None]
        return [*own, *map(path_of, self.attributes)]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*self.replaced, *map(path_of, [*self.append, *self.remove])]))

    @property
    def values(self) -> list[Any]:
        return [*self.attributes.values(), *self.append.values(), *self.remove.values()]

    def only(self, paths: Collection[str]) -> "Edit":
        parts: dict[str, Any] = {}
        for part, given in self.as_json().items():
            if isinstance(given, dict):
                parts[part] = {name: value for name, value in given.items() if path_of(name) in paths}
            elif part in paths:
                parts[part] = given
        return Edit(**parts)

    def as_json(self) -> dict[str, Any]:
        return {part: given for part, given in vars(self).items() if given is not None and given != {}}


def path_of(name: str) -> str:
    return name if name == "aliases" else ATTRIBUTE + name


class Reader(Protocol):
    """How the writer sees stored references."""

    def hidden(self, item: Any) -> bool: ...

    def meaning(self, item: Any) -> Any: ...


def edited_values(edit: Edit, current: dict[str, Any], reader: Reader) -> dict[str, Any]:
    """The new value at each of the edit's paths, given the `current` ones. Setting comes first, removing last."""
    given = {part: getattr(edit, part) for part in ("name", "aliases", "archived") if getattr(edit, part) is not None}
    values = current | given
    for name, value in edit.attributes.items():
        values[path_of(name)] = _replaced(current[path_of(name)], value, reader)
    for name, items in edit.append.items():
        held = items_of(values[path_of(name)])
        values[path_of(name)] = [*held, *lacking(items, held, reader)]
    for name, items in edit.remove.items():
        values[path_of(name)] = lacking(items_of(values[path_of(name)]), items, reader)
    return {path: None if value == [] and path != "aliases" else value for path, value in values.items()}


def lacking(items: list[Any], others: list[Any], reader: Reader) -> list[Any]:
    """The items that are not among the others."""
    present = {reader.meaning(item) for item in others}
    return [item for item in items if reader.meaning(item) not in present]


def _replaced(old: Any, new: Any, reader: Reader) -> Any:
    """Sending back what was read changes nothing: links stay on merged records, and unseen ones stay in a list."""
    seen = [item for item in items_of(old) if not reader.hidden(item)]
    if not isinstance(old, list):
        return old if seen and new is not None and not lacking(items_of(new), seen, reader) else new
    if list(dict.fromkeys(map(reader.meaning, seen))) == [reader.meaning(item) for item in items_of(new)]:
        return old
    kept = {reader.meaning(item): item for item in seen}
    return [kept.get(reader.meaning(item), item) for item in items_of(new)] + [i for i in old if reader.hidden(i)]
