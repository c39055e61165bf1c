"""What a row may change in its record. An old sheet undoes no later edit, and a list loses nothing."""

from dataclasses import dataclass, field
from typing import Any

from entities_app.selectors.past import Past
from entities_app.services.importing.mapping import ImportOptions
from entities_app.values.comparing import bare_name, same_phone
from entities_app.values.edits import Edit, Reader, lacking, path_of
from entities_app.values.fields import FieldType, items_of
from rollbook_core.reading.tables import read_text
from rollbook_core.search.words import stable_hash

MOST_SOURCES = 20


@dataclass
class News:
    edit: Edit
    kept: dict[str, Any] = field(default_factory=dict)
    """By path, what the row says but the record has moved on from."""
    given_in: dict[str, dict[str, int]] | None = None
    """The record's new `given_in`, if the source has caught up with an edit."""


def news_in(edit: Edit, past: Past, options: ImportOptions, links: Reader, *, merged: bool = False) -> News:
    """`merged` says that the row is about a record that was merged away, whose survivor keeps its own values."""
    entity, source = past.entity, str(stable_hash(options.source))
    marks, agreed = entity.given_in.get(source, {}), {}

    def edited_since(path: str) -> bool:
        """Since this source last gave a value here, someone else has."""
        writes = past.writes(path)
        last = max([marks.get(path, 0), *(step.version for step in writes if step.source == options.source)])
        return bool(writes) and 0 < last < writes[-1].version

    def outdated(path: str, value: Any) -> bool:
        """The record held this before someone else replaced it, so the file is a copy of an older one."""
        writes = past.writes(path)
        is_theirs = bool(writes) and writes[-1].source != options.source and marks.get(path, 0) < writes[-1].version
        return is_theirs and not isinstance(value, list) and not lacking([value], list(past.held(path)), links)

    values: dict[str, Any] = {}
    append, kept = {}, {}
    own = {"name": None if merged else edit.name, "aliases": None if merged else edit.aliases}
    for name, value in {**{name: value for name, value in own.items() if value}, **edit.attributes}.items():
        path = "name" if name == "name" else path_of(name)
        held = entity.value_at(path)
        if merged and held is not None:
            continue
        if isinstance(value, list) and not options.replace_lists:
            more = lacking(value, items_of(held), links)
            fresh = more if options.overwrite or not more else lacking(more, list(past.held(path)), links)
            if fresh != more:
                kept[path] = [*items_of(held), *more]
            if fresh:
                append[name] = fresh
        elif _adds_nothing(past, name, value, held, links):
            writes = past.writes(path)
            if writes and writes[-1].source != options.source and marks.get(path, 0) < writes[-1].version:
                agreed[path] = entity.version
        elif not options.overwrite and (edited_since(path) or outdated(path, value)):
            kept[path] = value
        else:
            values[name] = value
    others = [(name, each) for name, each in entity.given_in.items() if name != source][: MOST_SOURCES - 1]
    return News(
        Edit(values.pop("name", None), values.pop("aliases", None), values, append),
        kept,
        dict(others) | {source: marks | agreed} if agreed else None,
    )


def _adds_nothing(past: Past, name: str, value: Any, held: Any, links: Reader) -> bool:
    if held is None:
        return False
    if isinstance(value, dict):
        return bool(links.meaning(value) == links.meaning(held))
    if value == held or not isinstance(held, str):
        return bool(value == held)
    if name == "name":
        # An alias, a part of the name, or the name without its accents.
        ours, theirs = bare_name(value).split(), bare_name(held).split()
        poorer = set(ours) < set(theirs) or (ours == theirs and value.isascii() and not held.isascii())
        return poorer or value in past.entity.aliases
    if past.entity.type.fields[name].type == FieldType.PHONE:
        return held.startswith("+") and not value.startswith("+") and len(value) > 6 and same_phone(value, held)
    # A file that cannot keep the spaces around a text does not mean to remove them.
    return bool(value == read_text(held))
