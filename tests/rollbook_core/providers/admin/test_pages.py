import pytest
from playwright.sync_api import expect

from rollbook_core.providers.chat import Message, ask
from rollbook_core.providers.models import Purpose
from tests.browser import PHONE, assert_accessible
from tests.scripted import KEY, failure


def at(team, path):
    return f"/t/{team.name}/{path}"


def form(server, **fields):
    return {"name": "chat", "base_url": server.base_url, "model": "large", "default": "on", "version": 1, **fields}


def test_an_admin_adds_tests_and_deletes_an_embedder_and_watches_it_catch_up(team, agent, scripted, browse):
    agent.remember("Lan drinks green tea.")
    page = browse("admin", "providers")
    page.get_by_role("link", name="Add an embedder").click()
    page.get_by_role("link", name="Cohere").click()
    expect(page.get_by_label("Base URL")).to_have_value("https://api.cohere.ai/compatibility/v1")
    expect(page.get_by_text("starting with the 1 stored now")).to_be_visible()
    for label, value in {"Name": "<b>chính?", "Base URL": scripted.base_url, "Model": "m", "API key": KEY}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Add provider").click()
    expect(page.get_by_text("Embedding in the background")).to_be_visible()

    scripted.embed(failure(401))
    page.get_by_role("button", name="Test <b>chính?").click()
    expect(page.get_by_text("It failed. The provider refused the API key")).to_be_visible()
    page.get_by_role("button", name="Test <b>chính?").click()
    expect(page.get_by_text("vectors of 768 dimensions")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_text("Embedding has finished.")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("button", name="Delete <b>chính?").click()
    expect(page.get_by_text("embeds its 1 record again")).to_be_visible()
    page.get_by_role("button", name="Delete provider").click()
    expect(page.get_by_text("No providers of your own")).to_be_visible()


def test_usage_shows_who_spent_what_and_takes_a_cap(team, agent, chat_model, browse):
    ask(agent.actor, Purpose.DEEP_RECALL, [Message("user", "Hello.")])
    page = browse("admin", "usage", viewport=PHONE)
    expect(page.get_by_role("row", name="scout 100 20")).to_be_visible()
    expect(page.get_by_role("row", name="Deep recall 100 20")).to_be_visible()
    page.get_by_label("Chat tokens a month").fill("100")
    page.get_by_role("button", name="Save cap").click()
    expect(page.get_by_text("Your cap: 120 of 100 used")).to_be_visible()
    expect(page.get_by_text("Analysis is paused")).to_be_visible()
    assert_accessible(page)


@pytest.mark.parametrize(
    "path", ["providers/new", "providers/chat/edit", "providers/chat/test", "providers/chat/delete", "usage"]
)
def test_an_editor_changes_nothing(team, chat_model, path):
    assert team.signed_in("editor").post(at(team, path), form(chat_model)).status_code == 403


def test_editing_keeps_the_key_and_never_shows_it(team, chat_model):
    client, url = team.signed_in("admin"), at(team, "providers/chat/edit")
    refused = client.post(url, form(chat_model, base_url="nowhere", api_key=KEY))
    assert (refused.status_code, "Enter the key again" in refused.text) == (400, True)
    assert KEY not in refused.text + client.get(url).text + client.get(at(team, "providers")).text
    assert "never sent to a new address" in client.post(url, form(chat_model, base_url="https://a.example/v1")).text
    client.post(url, form(chat_model))
    saved = team.admin.get("/providers/chat")
    assert (saved["model"], saved["has_key"]) == ("large", True)
    assert client.post(url, form(chat_model, model="stale")).status_code == 412
    client.post(url, form(chat_model, remove_key="on", version=2))
    assert not team.admin.get("/providers/chat")["has_key"]


def test_adding_does_not_replace_a_provider_of_the_same_name(team, chat_model):
    refused = team.signed_in("admin").post(at(team, "providers/new"), form(chat_model, version=0))
    assert (refused.status_code, "already a provider of this name" in refused.text) == (409, True)
    assert team.admin.get("/providers/chat")["model"] == "scripted-chat"
