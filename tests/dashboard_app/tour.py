"""A tenant with some of everything, where every text that a user can write holds markup, and the way to each page."""

from urllib.parse import urlencode

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from entities_app.services.merging import merge_entities
from memory_app.models import Memory, Pair, Session
from memory_app.services.archiving import create_rule
from rollbook.urls import page_routes
from rollbook_core.tenants.models import Role
from team_app.services import add_member
from tests.cast import Api
from tests.context_app.mcp.assistants import asking, connected
from tests.knowledge_app.library import Library
from tests.rollbook_core.reading.files import pdf, picture
from tests.team_app.people import address, invite

# It ends a quoted attribute of either kind. Names may hold no slash, so it has no closing tag.
MARKUP = "\"'><img data-markup src=x>"
LONG = "Donaudampfschifffahrt" * 4
TYPE, FIELD = f"type{MARKUP}", f"field{MARKUP}"


def text(label):
    return f"{label}{MARKUP}{LONG}"


class Tour:
    def __init__(self, team, scripted):
        self.team, self.scripted, self.rounds = team, scripted, []
        self.client = team.signed_in("owner")
        fields = [{"name": FIELD, "type": "text"}, {"name": "kind", "type": "choice", "choices": [MARKUP]}]
        fields += [{"name": "partner", "type": "reference"}, {"name": "tags", "type": "text", "many": True}]
        team.admin.put(f"/entity-types/{TYPE}", {"fields": fields})
        self.grow()
        self.reports = self._reports()

    def grow(self):
        """Add a row to every list, also to those on the pages of the first round's items."""
        team, n = self.team, len(self.rounds)
        made = {"agent": team.admin.post("/agents", {"name": text(n), "description": text("Does")})}
        self.rounds.append(made)
        first, agent = self.rounds[0], Api(made["agent"]["api_key"])
        writer = Api(first["agent"]["api_key"])
        team.admin.post(f"/agents/{text(0)}/keys", {})
        team.admin.put(f"/entity-types/{text(n)}", {"fields": [{"name": FIELD, "type": "text"}]})
        made["member"] = add_member(actor=team.system, email=address(), role=Role.EDITOR).public_id
        invite(team, address(), by="owner")
        provider = {"kind": "chat", "base_url": self.scripted.base_url, "model": text("model"), "default": False}
        team.admin.put(f"/providers/{text(n)}", provider)
        rule = {"scope": f"/{text(n)}", "older_than_days": 30, "max_importance": 0.5, "enabled": True}
        made["rule"] = create_rule(actor=team.system, fields=rule).public_id
        hook = {"url": self.scripted.url(f"/{text(n)}"), "events": ["job.failed"]}
        made["webhook"] = team.admin.post("/webhooks", hook)["id"]
        team.admin.post(f"/webhooks/{first['webhook']}/test")
        connected(team, text(n), text(n))
        self._add_records(writer, agent, n)
        self._add_memories(writer, agent, made, n)

        made["library"] = Library(team, text(n))
        made["document"] = first["library"].send(text("Tea"), text(f"Tea {n}"))["id"]
        first["library"].send(text(n), text(f"More tea {n}"))
        first["library"].send_file(f"{n}.png", picture(), title=text(f"Scan {n}"))
        made["pdf"] = first["library"].send_file(f"{n}.pdf", pdf(f"Tea on page {n}"))["id"]
        team.run_jobs()
        made["receipt"] = writer.post("/memories/recall", {"query": text("Tea")})["receipt"]
        agent.post("/memories", {"content": "No", "scope": "/elsewhere"}, 403)

    def _add_records(self, writer, agent, n):
        record, why = f"/entities/{TYPE}/{text('a0')}", {"reason": text("Why"), "source": text("From")}
        for key in "abc":
            values = {FIELD: text(key), "kind": MARKUP, "tags": [text("tag")]}
            values |= {"partner": f"{TYPE}/{text('a0')}"} if n or key != "a" else {}
            body = {"type": TYPE, "key": text(f"{key}{n}"), "name": text(f"Tea {n}"), "aliases": [text(f"aka{n}")]}
            writer.post("/entities", body | {"attributes": values})
        writer.patch(record, {"attributes": {FIELD: text(n)}, **why})
        agent.post(f"{record}/proposals", {"attributes": {FIELD: text(f"new{n}")}, **why})
        merge_entities(actor=writer.actor, reference=f"{TYPE}/{text(f'c{n}')}", into=f"{TYPE}/{text(f'b{n}')}")

    def _add_memories(self, writer, agent, made, n):
        about = [f"{TYPE}/{text('a0')}"]
        fields = {"scope": f"/shared/{text(n)}", "categories": [text(n)], "entities": about, "source": text("From")}
        fields |= {"speaker": text("Ann"), "metadata": {MARKUP: text("value")}}
        ids = [agent.remember(text(f"Tea {n} {side}"), **fields)["id"] for side in "ab"]
        made["memory"] = ids[0]
        agent.patch(f"/memories/{self.rounds[0]['memory']}", {"content": text(f"Tea, edit {n}")})
        turn = {"role": MARKUP, "name": text("Ann"), "content": text("Tea"), "metadata": {MARKUP: MARKUP}}
        for name in {text(0), text(n)}:
            writer.post(f"/sessions/{name}/messages", {"messages": [turn], "entities": about})
        writer.patch(f"/sessions/{text(0)}", {"variables": {text(n): text("value")}})
        with self.team.transaction():
            older, newer = Memory.objects.filter(public_id__in=ids).order_by("id")
            made["pair"] = Pair.objects.create(first=older, second=newer, kind="conflict", likeness=0.9).public_id
            made["session"] = Session.objects.get(name=text(n)).public_id

    def _reports(self):
        team, upload_url = self.team, reverse("entity-import", args=[self.team.name, TYPE])
        team.admin.remember(text("Gone"), scope=f"/{text('gone')}")
        erased = team.admin.post("/erasures", {"scope": f"/{text('gone')}", "reason": text("Why")})["id"]
        team.run_jobs()
        table = f"name,{LONG}{MARKUP[1:]}\nx{MARKUP[1:]},x{MARKUP[1:]}\n".encode()
        tried, fresh = (
            self.client.post(upload_url, {"file": SimpleUploadedFile("<img data-markup>.csv", table)}).url
            for _ in range(2)
        )
        run = self.client.post(tried, {"column-0": '["name"]', "column-1": "[]"}).url
        undo = team.admin.post("/undo", {"agent": text(0), "dry_run": True})["id"]
        team.run_jobs()
        return {"erased": erased, "undo": undo, "upload": fresh.split("/")[-1], "run": run.split("/")[-2:]}

    def pages(self):
        """The address of every route that answers a GET, by name. One with parts that are unknown here raises."""
        first, reports = self.rounds[0], self.reports
        record, memory = [TYPE, text("a0")], [first["memory"]]
        parts = {
            "entities/<type>/records/": record,
            "entities/<type>/import/<upload>/": [TYPE, *reports["run"]],
            "entities/<type>/import/": [TYPE, reports["upload"]],
            "entities/": [TYPE],
            "memories/": memory,
            "receipts/served/": memory,
            "receipts/": [first["receipt"]],
            "tidying/pairs/": [self.rounds[-1]["pair"]],
            "tidying/archiving/": [first["rule"]],
            "sessions/": [first["session"]],
            "knowledge/collections/": [text(0)],
            "knowledge/documents/": [first["document"]],
            "providers/": [text(0)],
            "audit/events/": [self.team.events(target=first["memory"])[-1]["id"]],
            "webhooks/": [first["webhook"]],
            "undo/": [reports["undo"]],
            "erasures/": [reports["erased"]],
            "members/": [first["member"]],
            "agents/": [first["agent"]["id"]],
        }
        special = {"document-page": [first["pdf"]], "entity-unmerge": [TYPE, text("c0")]}
        queries = {
            **{name: {"query": text("Tea")} for name in ("playground", "playground-context", "playground-knowledge")},
            **{name: {"field": f"attributes.{FIELD}"} for name in ("entity-value", "entity-edit")},
            **{name: {"q": text("Tea 0")} for name in ("search", "entity-options")},
            "assistant-consent": asking(text("Claude")),
            "entity-filter": {"field": FIELD},
            "document-page": {"chunk": self.team.admin.all(f"/documents/{first['pdf']}/chunks")[0]["id"]},
            "entity-bulk": {"do": f"attributes.{FIELD}", "all": "yes"},
            "entity-revert": {"to": 1},
            "entity-merge": {"into": f"{TYPE}/{text('b0')}"},
            "entity-owners-move": {"owner": text(0)},
            "scope-forget": {"scope": f"/shared/{text(0)}"},
            "provider-new": {"kind": "chat"},
        }
        found = {}
        for route in page_routes:
            if "GET" in route.callback.rule.methods:
                known = [values for start, values in parts.items() if str(route.pattern).startswith(start)]
                given = special.get(route.name) or (known[0] if route.pattern.converters else [])
                url = reverse(route.name, args=[self.team.name, *given])
                found[route.name] = f"{url}?{urlencode(queries.get(route.name, {}))}".removesuffix("?")
        return found
