"""The grants editor: a form whose rows depend on the tenant's types and collections, and on what was typed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from entities_app.selectors.records import readable_types
from knowledge_app.selectors import readable_collections
from rollbook_core.pages.forms import LongText, typed_scope
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import (
    EVERY_TYPE,
    NONE,
    READ,
    READ_ONLY,
    WRITE,
    Grants,
    ScopeGrant,
    TypeGrant,
)
from rollbook_core.tenants.models import Agent
from rollbook_core.tenants.scopes import SHARED, clean_scope
from team_app.services.agents import DESCRIPTION_CHARACTERS, AgentSettings, require_known_access

OWN_SCOPE = "/agent/<name>"
"""Stands for a new agent's own scope while its name is still being typed."""

Grant = TypeVar("Grant", ScopeGrant, TypeGrant)


@dataclass(frozen=True)
class CollectionRow:
    name: str
    granted: bool
    shared: bool


class AgentForm(forms.Form):
    """Grants come as parallel lists: `path` with `path_access`, and `type` with `type_access`.

    In the form the narrowest row decides, so a Read below a Write is saved as an exception.
    """

    name = forms.CharField(
        label=_("Name"),
        help_text=_("Any script, without / or @. It cannot be changed, and is never used again."),
        widget=forms.TextInput({"autocomplete": "off", "placeholder": "support"}),
    )
    description = LongText(label=_("Description"), rows=2, required=False, max_length=DESCRIPTION_CHARACTERS)
    admin = forms.BooleanField(
        label=_("Admin"), required=False, help_text=_("Holds every grant, and manages the tenant through the API.")
    )
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, agent: Agent | None) -> None:
        initial = {name: getattr(agent, name) for name in self.base_fields} if agent else {}
        super().__init__(data, initial=initial)
        del self.fields["name" if agent else "version"]
        self._stored = [grant["path"] for grant in agent.scopes] if agent else []
        if data is not None:
            self.scopes = [ScopeGrant(path, access or READ) for path, access in _pairs(data, "path")]
            self.types = [TypeGrant(name, access) for name, access in _pairs(data, "type") if access]
            self.collections = data.getlist("collection")
        elif agent:
            self.scopes = [ScopeGrant(**grant) for grant in agent.scopes]
            self.types = [TypeGrant(**grant) for grant in agent.entity_types]
            self.collections = agent.collections
        else:
            self.scopes = [ScopeGrant(OWN_SCOPE, WRITE), ScopeGrant(SHARED, WRITE)]
            self.types, self.collections = [TypeGrant(EVERY_TYPE, WRITE)], []

    def settings(self, own_scope: str) -> AgentSettings:
        """What is typed now, whether or not the other fields are valid. Blank rows are left out."""
        paths = [(self._typed(g.path).replace(OWN_SCOPE, own_scope), g.access) for g in self.scopes if g.path.strip()]
        scopes = [ScopeGrant(clean_scope(path, field="scopes"), access) for path, access in paths]
        require_known_access(scopes, self.types)
        idle = Grants(tuple(scopes), tuple(self.types)).without_effect()
        return AgentSettings(
            description=getattr(self, "cleaned_data", {}).get("description"),
            admin=bool(self["admin"].value()),
            scopes=[_as_meant(grant, idle) for grant in scopes],
            entity_types=[_as_meant(grant, idle) for grant in self.types if grant.access != NONE or grant not in idle],
            collections=self.collections,
        )

    def _typed(self, path: str) -> str:
        return path if path in self._stored else typed_scope(path)

    def rows(self, actor: Actor) -> dict[str, Any]:
        """A grant on a type or collection that does not exist yet keeps its row, so that saving does not drop it."""
        access = {grant.type: grant.access for grant in sorted(self.types, key=lambda grant: grant.access == WRITE)}
        types = dict.fromkeys([EVERY_TYPE, *readable_types(actor).values_list("name", flat=True), *access])
        shared = dict(readable_collections(actor).values_list("name", "shared"))
        return {
            "type_rows": [TypeGrant(name, access.get(name, "")) for name in types],
            "collection_rows": [
                CollectionRow(name, name in self.collections, shared.get(name, False))
                for name in sorted({*shared, *self.collections})
            ],
        }


def _as_meant(grant: Grant, idle: Sequence[ScopeGrant | TypeGrant]) -> Grant:
    return replace(grant, access=READ_ONLY) if grant.access == READ and grant in idle else grant


def _pairs(data: QueryDict, name: str) -> Iterable[tuple[str, str]]:
    return zip(data.getlist(name), data.getlist(f"{name}_access"), strict=False)
