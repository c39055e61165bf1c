"""The connect card: for each client, a snippet that stores a memory and finds it again."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show, snippet
from rollbook_core.tenants.models import Role


@dataclass(frozen=True)
class Client:
    label: str
    file: str
    title: StrOrPromise

    @property
    def snippet(self) -> str:
        return snippet(self.file)


CLIENTS = {
    "curl": Client("curl", "with_curl.sh", _("In a terminal")),
    "python": Client("Python", "with_python.py", _("With rollbook-client")),
    "crewai": Client("CrewAI", "with_crewai.py", _("As a crew's memory")),
    "langgraph": Client("LangGraph", "with_langgraph.py", _("As a graph's store")),
    "openai-agents": Client("OpenAI Agents", "with_openai_agents.py", _("As an agent's session")),
    "mcp": Client("MCP", "with_mcp.json", _("In an MCP client's settings")),
}


def connect_card(request: PageRequest) -> dict[str, Any]:
    return {"clients": CLIENTS, "client": CLIENTS.get(request.GET.get("client", ""), CLIENTS["curl"])}


@page(Role.VIEWER, "tenant.read")
def connect(request: PageRequest) -> HttpResponse:
    return show(request, "connect/page.html", connect_card(request))
