"""What a value becomes under an edit."""

from typing import Any, Protocol

from entities_app.values.edits import Edit, path_of
from entities_app.values.fields import items_of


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
