"""A change to a record, as a write or a proposal states it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from entities_app.values.fields import ATTRIBUTE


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
