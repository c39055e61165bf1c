"""mem0's four ids as a scope: `<root>/user/lan/run/7`. Those that a memory has stand in a fixed order."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from django.db.models import Q

from entities_app.models import Entity
from memory_app.items import segment_of
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import SHARED, clean_scope, covers, overlap, segments

IDS = ("user_id", "agent_id", "app_id", "run_id")
ANY = "*"
FOLDER = "mem0"
CUSTOMER = "customer"
SHARED_ROOT = f"{SHARED}/{FOLDER}"
IMPORTED = "mem0:"
"""Before its id at mem0, in the `source` of an imported memory."""


def root_of(actor: Actor) -> str:
    """Keys share their memories, as those of one mem0 project do, unless they are kept out of the shared root."""
    held = actor.grants.readable
    if overlap([SHARED_ROOT], held) or not held:
        return SHARED_ROOT
    parts = segments(actor.home_scope or held[0])
    return "/" + "/".join([*parts[: parts.index(FOLDER) if FOLDER in parts else None], FOLDER])


def scope_of(root: str, ids: Mapping[str, str]) -> str:
    return clean_scope(root.rstrip("/") + "".join(_pair(name, ids[name]) for name in IDS if name in ids), field="ids")


def ids_of(root: str, scope: str) -> dict[str, str]:
    parts = segments(scope)[len(segments(root)) :] if covers(root, scope) else []
    ids = {}
    for kind, value in zip(parts[::2], parts[1::2], strict=False):
        if f"{kind}_id" not in IDS:
            break
        ids[f"{kind}_id"] = unquote(value)
    return ids


def having(root: str, name: str, value: str) -> Q:
    """Memories with this id. The match goes pair by pair, since a user may be called "agent"."""
    wanted = f"/{name.removesuffix('_id')}/[^/]+" if value == ANY else re.escape(_pair(name, value))
    return Q(scope__regex=f"^{re.escape(root)}(/(user|agent|app|run)/[^/]+)*{wanted}(/|$)")


def of_any_user(column: str = "scope") -> Q:
    return Q(**{f"{column}__contains": f"/{FOLDER}/user/"})


def of_customers(records: Iterable[Entity], column: str = "scope") -> Q:
    """The memories of mem0's users who are these records. A user is the customer whose key is their id."""
    found = Q(**{f"{column}__in": []})
    for end in (f"/{FOLDER}{_pair('user_id', each.key)}" for each in records if each.type.name == CUSTOMER):
        found |= Q(**{f"{column}__endswith": end}) | Q(**{f"{column}__contains": end + "/"})
    return found


def _pair(name: str, value: str) -> str:
    segment = value.replace(".", "%2E") if value in (".", "..") else segment_of(value)
    return f"/{name.removesuffix('_id')}/{segment}"
