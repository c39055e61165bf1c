import asyncio
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone
from mcp import Client as McpClient
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from context_app.models import Connection
from context_app.oauth import clients
from rollbook_core.tenants.models import ApiKey
from tests.browser import assert_accessible
from tests.cast import Api, in_parallel
from tests.context_app.mcp.assistants import CALLBACK, VERIFIER, asking
from tests.loopback import LoopbackServer, Reply

ALLOW = {"agent": "scout", "allow": "yes"}


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def decide(team, query, form=ALLOW):
    return team.signed_in("admin").post(f"/t/{team.name}/assistants/connect?{urlencode(query)}", form)


def token(**form):
    return Client().post("/oauth/token", urlencode(form), "application/x-www-form-urlencoded").json()


def redeeming(team, query=None):
    query = query or asking()
    code = query_of(decide(team, query)["Location"])["code"]
    kept = {name: query[name] for name in ("client_id", "redirect_uri")}
    return {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, **kept}


def refreshed(tokens):
    return token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], client_id=asking()["client_id"])


def works(tokens):
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    return {200: True, 401: False}[Client().post("/mcp", body, "application/json", headers=headers).status_code]


def age(team, **span):
    with team.transaction():
        Connection.objects.update(issued_at=F("issued_at") - timedelta(**span))


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.slow
def test_the_sdks_client_discovers_registers_signs_in_and_refreshes(site, team, agent, monkeypatch):
    monkeypatch.delenv("AUTHLIB_INSECURE_TRANSPORT")
    admin, answers, storage = team.signed_in("admin"), [], Storage()
    host = {"Host": urlsplit(site).netloc}

    def as_admin(url):
        page = admin.get(url.removeprefix(site), headers=host).url
        assert "assistant.example" in admin.get(page, headers=host).text
        answers.append(query_of(admin.post(page, ALLOW, headers=host)["Location"]))

    async def visit(url):
        in_parallel(as_admin, [url])

    async def come_back():
        return AuthorizationCodeResult(**answers[-1])

    async def run():
        metadata = OAuthClientMetadata(client_name="Helper", redirect_uris=[CALLBACK])
        auth = OAuthClientProvider(f"{site}/mcp", metadata, storage, visit, come_back)
        async with (
            httpx2.AsyncClient(auth=auth, timeout=120) as http,
            McpClient(streamable_http_client(f"{site}/mcp", http_client=http)) as client,
        ):
            await client.call_tool("remember", {"content": "Lan thích trà sen"})
            first = storage.tokens.access_token
            in_parallel(lambda _: age(team, hours=2), [None])
            assert (await client.call_tool("remember", {"content": "No", "scope": "/hr"})).is_error
            assert storage.tokens.access_token != first

    asyncio.run(run())
    assert (len(answers), answers[0]["iss"]) == (1, site)
    assert [(each["content"], each["author"]) for each in agent.all("/memories")] == [("Lan thích trà sen", "scout")]
    Api(storage.tokens.access_token).get("/me", 401)


@pytest.mark.parametrize("how", ["page", "agent", "idle"])
def test_an_ended_connection_neither_works_nor_refreshes(team, agent, how):
    tokens = token(**redeeming(team))
    assert works(tokens)
    if how == "page":
        admin = team.signed_in("admin")
        admin.post(re.search(r'action="(\S+/revoke)"', admin.get(f"/t/{team.name}/assistants").text)[1])
    elif how == "agent":
        team.admin.delete("/agents/scout")
    else:
        ApiKey.objects.filter(tenant=team.tenant).update(expires_at=timezone.now())
    assert (works(tokens), refreshed(tokens)["error"]) == (False, "invalid_grant")


def test_a_code_and_a_refresh_token_work_once_and_late_reuse_ends_the_connection(team, agent):
    form = redeeming(team)
    first = token(**form)
    assert token(**form)["error"] == "invalid_grant"
    assert not works({"access_token": first["refresh_token"]})
    second = refreshed(first)
    assert (refreshed(first)["error"], works(first), works(second)) == ("invalid_grant", False, True)
    age(team, minutes=2)
    refreshed(first)
    assert not works(second)


def test_a_code_is_tied_to_its_verifier_client_uri_and_resource(team, agent):
    form = redeeming(team)
    for wrong in (
        {"code_verifier": "w" * 43},
        {"code_verifier": ""},
        {"client_id": asking("Other")["client_id"]},
        {"redirect_uri": CALLBACK + "2"},
        {"resource": "https://other.example/mcp"},
        {"code": "\0"},
    ):
        assert "error" in token(**form | wrong), wrong
    assert works(token(**form))


@pytest.mark.parametrize(
    "fault",
    [
        {"redirect_uri": "https://other.example/callback"},
        {"code_challenge": "", "code_challenge_method": ""},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"resource": "https://other.example/mcp"},
        {"client_id": "unknown"},
    ],
)
def test_a_faulty_request_is_shown_and_leads_nowhere(team, agent, fault):
    assert decide(team, asking() | fault).status_code == 400
    assert len(team.admin.get("/agents/scout")["keys"]) == 1


@pytest.mark.parametrize("uri", ["javascript:alert(1)", "http://a.example/", "https://a.example\\@b.example", 7])
def test_only_secure_redirect_uris_are_registered(uri):
    answer = Client().post("/oauth/register", {"redirect_uris": [uri]}, "application/json")
    assert (answer.status_code, answer.json()["error"]) == (400, "invalid_redirect_uri")


def test_a_local_program_may_come_back_on_another_port(team, agent):
    query = asking(callback="http://127.0.0.1:1/done") | {"redirect_uri": "http://127.0.0.1:2/done"}
    assert works(token(**redeeming(team, query)))


def test_a_client_may_be_known_by_its_metadata_document(team, agent, monkeypatch):
    url = "https://assistant.example/client.json"
    document = {"client_id": url, "client_name": "Helper", "redirect_uris": [CALLBACK]}
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, json=document))
    monkeypatch.setattr(clients, "guarded_client", lambda **_: httpx2.Client(transport=transport))
    assert works(token(**redeeming(team, asking() | {"client_id": url})))
    assert decide(team, asking() | {"client_id": url + "?other"}).status_code == 400


def test_a_metadata_document_is_fetched_through_the_guard(team, agent):
    with LoopbackServer() as server:
        assert "could not be fetched" in decide(team, asking() | {"client_id": f"https://{server.host}/c"}).text


def test_in_a_browser_an_admin_denies_and_then_allows(browse, site, team, agent):
    with LoopbackServer() as assistant:
        callback = assistant.script(
            "/done", Reply("<link rel=icon href=data:,>", headers={"Content-Type": "text/html"})
        )
        page = browse("admin", "assistants")
        for button, expected in (("Deny", "error"), ("Allow", "code")):
            page.goto(f"{site}/oauth/authorize?{urlencode(asking(callback=callback))}")
            assert_accessible(page)
            if button == "Allow":
                page.get_by_label("It acts as the agent").select_option("scout")
            page.get_by_role("button", name=button).click()
            page.wait_for_url(f"{callback}?*")
            assert {expected, "state", "iss"} <= query_of(page.url).keys()
