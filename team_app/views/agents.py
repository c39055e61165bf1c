"""The pages of agents: their list, their editor with its preview, and what each changed, read and owns."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.utils.translation import gettext as _

from entities_app.selectors.records import loaded
from rollbook_core.audit.selectors import events, receipts
from rollbook_core.base.errors import Problem
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.actors import own_scope
from rollbook_core.tenants.grants import READ, ScopeGrant
from rollbook_core.tenants.models import Agent, Identity, Role
from team_app.selectors import agent_with_id, idle_reads, list_agents, records_of, sight_of, with_last_use
from team_app.services.agents import AgentSettings, apply_settings, create_agent, update_agent
from team_app.views.grants import AgentForm
from team_app.views.keys import named_agent, shown_once
from team_app.views.visitors import posted

SORTS = {"name": ["identity__name"], "created": ["id"]}
EDITOR = "team/agent_form.html"
UNNAMED = "<name>"


@page(Role.ADMIN, "agent.read")
def agent_list(request: PageRequest) -> HttpResponse:
    agents = with_last_use(list_agents(request.actor))
    if text := request.GET.get("q", "").strip():
        agents = agents.filter(Q(identity__name__icontains=text) | Q(description__icontains=text))
    return show(request, "team/agents.html", {"table": table_page(request, agents, SORTS, "name")})


@page(Role.ADMIN, "agent.created", methods=FORM)
def new_agent(request: PageRequest) -> HttpResponse:
    form = AgentForm(posted(request), None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        with form_errors(request, form):
            new = create_agent(actor=request.actor, name=name, settings=form.settings(own_scope(name)))
            return show(request, "team/agent_created.html", {"agent": new.key.agent, **shown_once(new)})
    return show(request, EDITOR, _editor(request, form, None))


@page(Role.ADMIN, "agent.updated", methods=FORM)
def edit_agent(request: PageRequest, id: str) -> HttpResponse:
    agent = named_agent(request, id)
    form = AgentForm(posted(request), agent)
    if form.is_valid():
        with form_errors(request, form, replaceable=True):
            settings, version = form.settings(own_scope(agent.name)), form.cleaned_data["version"]
            update_agent(actor=request.actor, name=agent.name, settings=settings, if_match=version)
            return go_to(request, "agent", id, toast=_("Saved. The grants apply from its next request."))
    return show(request, EDITOR, _editor(request, form, agent))


@page(Role.ADMIN, "agent.read", methods=POST)
def preview(request: PageRequest) -> HttpResponse:
    """Saves nothing. It answers with the preview, or with the scopes' rows after adding or dropping one."""
    agent = named_agent(request, request.POST["agent"]) if request.POST.get("agent") else None
    form = AgentForm(request.POST, agent)
    form.scopes = [grant for place, grant in enumerate(form.scopes) if str(place) != request.POST.get("drop")]
    if "add" in request.POST:
        form.scopes.append(ScopeGrant("", READ))
    context = _editor(request, form, agent)
    # A form that is still being filled in has no errors to answer for.
    context["form"] = {"scopes": form.scopes}
    return show(request, f"{EDITOR}#{'new-rows' if {'add', 'drop'} & set(request.POST) else 'preview'}", context)


@page(Role.ADMIN, "agent.disabled", methods=POST)
def disable(request: PageRequest, id: str) -> HttpResponse:
    update_agent(actor=request.actor, name=named_agent(request, id).name, settings=AgentSettings(disabled=True))
    return go_to(request, "agent", id, toast=_("Disabled. Its keys no longer work."))


@page(Role.ADMIN, "agent.updated", methods=POST)
def enable(request: PageRequest, id: str) -> HttpResponse:
    update_agent(actor=request.actor, name=named_agent(request, id).name, settings=AgentSettings(disabled=False))
    return go_to(request, "agent", id, toast=_("Enabled. Its keys work again."))


def _editor(request: PageRequest, form: AgentForm, agent: Agent | None) -> dict[str, Any]:
    name = agent.name if agent else form.data.get("name", "").strip() or UNNAMED
    # No row has the id 0, so a new agent has no private memories to find.
    draft = Agent(identity=agent.identity if agent else Identity(id=0, kind=Identity.Kind.AGENT, name=name))
    with request.actor.transaction():
        context = {"form": form, "agent": agent, "idle": agent and idle_reads(agent), **form.rows(request.actor)}
        try:
            apply_settings(draft, form.settings(own_scope(name)))
        except Problem as problem:
            return context | {"unfit": " ".join(text for texts in problem.errors.values() for text in texts)}
        return context | {"sight": sight_of(request.actor, draft)}


BY_TIME = {"at": ["at", "id"]}
RECORD_SORTS = {"name": ["sort_name", "id"], "changed": ["updated_at", "id"]}


@page(Role.ADMIN, "audit.read")
def activity(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    found = events(request.actor, actor=agent.name, outcome=request.GET.get("outcome") or None)
    table = table_page(request, found, BY_TIME, "-at")
    return show(request, "team/agent_activity.html", {"agent": agent, "table": table})


@page(Role.ADMIN, "receipt.read")
def reads(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    table = table_page(request, receipts(request.actor).filter(actor=agent.identity), BY_TIME, "-at")
    return show(request, "team/agent_reads.html", {"agent": agent, "table": table})


@page(Role.ADMIN, "entity.read")
def owned_records(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    records = records_of(request.actor, agent.identity)
    context = {
        "agent": agent,
        "count": records.count(),
        "table": table_page(request, loaded(records), RECORD_SORTS, "-changed"),
    }
    return show(request, "team/agent_records.html", context)
