"""The values before and after each change that an undo lists, read from the versions that its result names."""

from collections.abc import Sequence
from typing import Any

from entities_app.models import EntityVersion
from entities_app.selectors.history import state_value
from entities_app.selectors.links import load_links
from entities_app.values.fields import ATTRIBUTE, link_to
from memory_app.models import MemoryVersion
from memory_app.models.sessions import SessionVersion
from memory_app.services.undoing.sessions import VARIABLE
from rollbook.governance.undo.listing import Entry
from rollbook_core.audit.differences import Difference
from rollbook_core.tenants.actors import Actor

_VERSIONS: dict[str, Any] = {"memory": MemoryVersion, "entity": EntityVersion, "session": SessionVersion}


def field_label(path: str) -> str:
    if path.startswith((ATTRIBUTE, VARIABLE)):
        return path.partition(".")[2]
    return path.replace("_", " ").capitalize()


def add_differences(actor: Actor, changes: Sequence[Entry]) -> None:
    """What is removed altogether has none worth showing."""
    for change in changes:
        model = _VERSIONS.get(change["kind"])
        if model is None or change["outcome"] == "removed" or not change["link"]:
            continue
        numbers = [change["version"], *change["fields"].values()]
        versions = model.objects.filter(**{f"{change['kind']}__public_id": change["id"]}, version__in=numbers)
        states = dict(versions.values_list("version", "state"))
        change["differences"] = [
            Difference(
                field_label(path), *(_shown(actor, states.get(n, {}), path) for n in (change["version"], source))
            )
            for path, source in change["fields"].items()
        ]


def _shown(actor: Actor, state: dict[str, Any], path: str) -> Any:
    if path.startswith(VARIABLE):
        return state.get("variables", {}).get(path.removeprefix(VARIABLE))
    value = state_value(state, path)
    if path == "merged_into":
        return "merged" if value else "not merged"
    if path == "entities":
        value = [link_to(id) for id in value or ()]
    elif not path.startswith(ATTRIBUTE):
        return value
    return load_links(actor, [value]).shown(value)
