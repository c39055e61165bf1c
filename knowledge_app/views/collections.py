from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge_app.models import Collection, DocumentVersion
from knowledge_app.selectors import BY_NAME, access_collection, list_collections
from knowledge_app.services.collections import create_collection, delete_collection, update_collection
from knowledge_app.services.grants import set_readers
from knowledge_app.services.revising import reread_documents
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.providers.endpoints import embedder_names
from rollbook_core.tenants.models import Agent, Role


class CollectionForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        help_text=gettext_lazy("Agents use this name in searches. Their grants follow a rename."),
    )
    embedder = forms.ChoiceField(
        label=gettext_lazy("Embedder"),
        required=False,
        help_text=gettext_lazy("After a change, every passage is embedded again."),
    )
    readers = forms.ChoiceField(
        label=gettext_lazy("Readers"),
        choices=[("everyone", gettext_lazy("Every agent")), ("chosen", gettext_lazy("Only these agents"))],
        required=False,
        widget=forms.RadioSelect,
    )
    agents = forms.MultipleChoiceField(
        label=gettext_lazy("Agents"), required=False, widget=forms.CheckboxSelectMultiple
    )
    version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: PageRequest, collection: Collection | None = None) -> None:
        with request.actor.transaction():
            agents = list(Agent.objects.select_related("identity").order_by("identity__name"))
            embedders = embedder_names()
        granted = [agent.name for agent in agents if collection and collection.name in agent.collections]
        initial = {**vars(collection), "agents": granted} if collection else {}
        initial["readers"] = "chosen" if collection and not collection.shared else "everyone"
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        offered = [agent.name for agent in agents if agent.name in granted or not (agent.admin or agent.disabled)]
        self._offer("agents", [(name, name) for name in offered])
        self._offer("embedder", [("", _("The tenant's default")), *((name, name) for name in embedders)])
        if not embedders:
            self.fields["embedder"].widget = forms.HiddenInput()
            self.initial["embedder"] = ""

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        given["shared"] = given.get("readers") == "everyone"
        if given["shared"] and set(given.get("agents", ())) - set(self.initial.get("agents", ())):
            self.add_error("agents", _("Choose either every agent, or only the ones that you have ticked."))
        return given

    def _offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field: Any = self.fields[name]
        field.choices = choices


@page(Role.VIEWER, "collection.read")
def collections(request: PageRequest) -> HttpResponse:
    failed = Count("documents", filter=Q(documents__latest__status=DocumentVersion.Status.FAILED))
    table = table_page(request, list_collections(request.actor).annotate(failed=failed), {"name": BY_NAME}, "name")
    agents = list(Agent.objects.filter(disabled_at=None, admin=False).select_related("identity").order_by("id"))
    rows = [(each, [agent.name for agent in agents if each.name in agent.collections]) for each in table.rows]
    return show(request, "knowledge/collections.html", {"table": table, "rows": rows})


@page(Role.ADMIN, "collection.created", methods=FORM)
def new_collection(request: PageRequest) -> HttpResponse:
    form = CollectionForm(request)
    if form.is_valid():
        given, actor = form.cleaned_data, request.actor
        with form_errors(request, form), actor.transaction():
            made = create_collection(
                actor=actor, name=given["name"], shared=given["shared"], embedder=given["embedder"]
            )
            set_readers(actor=actor, name=made.name, agents=given["agents"])
            return go_to(request, "collection", made.name, toast=_("Created. Now add its documents."))
    return show(request, "knowledge/collection_new.html", {"form": form})


@page(Role.ADMIN, "collection.updated", methods=FORM)
def collection_settings(request: PageRequest, name: str) -> HttpResponse:
    actor = request.actor
    with actor.transaction():
        collection = access_collection(actor, name)
    form = CollectionForm(request, collection)
    if form.is_valid():
        given = form.cleaned_data
        with form_errors(request, form, replaceable=True), actor.transaction():
            set_readers(actor=actor, name=name, agents=given["agents"])
            changed = update_collection(
                actor=actor,
                name=name,
                new_name=given["name"],
                shared=given["shared"],
                embedder=given["embedder"],
                if_match=given["version"],
            )
            return go_to(request, "collection-settings", changed.name, toast=_("Saved."))
    return show(request, "knowledge/collection_settings.html", {"form": form, "collection": collection})


@page(Role.ADMIN, "knowledge.reread", methods=POST)
def reread(request: PageRequest) -> HttpResponse:
    name = request.GET.get("collection")
    reread_documents(actor=request.actor, collection=name)
    toast = _("The documents are being read again. Agents get the present versions meanwhile.")
    return go_to(request, "collection", name, toast=toast) if name else go_to(request, "collections", toast=toast)


@page(Role.ADMIN, "collection.deleted", methods=POST)
def remove_collection(request: PageRequest, name: str) -> HttpResponse:
    delete_collection(actor=request.actor, name=name)
    return go_to(request, "collections", toast=_("The collection is deleted."))
