"""Double clicks, changes made meanwhile, failed requests and failing models cost nobody their work."""

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE
from tests.scripted import failure, hang
from tests.team_app.people import PASSWORD, address, at, invite

MEMORY = {"scope": "/a", "importance": 0.5}


def twice(page, name, delay):
    page.get_by_role("button", name=name, exact=True).last.dblclick(delay=delay)
    page.wait_for_load_state("networkidle")


@pytest.mark.parametrize("delay", [0, 150])
def test_a_double_click_does_one_thing(team, browse, scripted, settings, site, delay):
    settings.SIGNUP_OPEN = True
    page, sent = browse("owner", "agents/new"), []
    page.on("request", lambda request: request.method == "POST" and "preview" not in request.url and sent.append(1))
    page.get_by_label("Name", exact=True).fill("clerk")
    twice(page, "Create agent", delay)
    expect(page.get_by_text("Copy this key now")).to_be_visible()

    page.goto("providers/new?kind=chat")
    for label, text in (("Name", "main"), ("Base URL", scripted.base_url), ("Model", "m")):
        page.get_by_label(label, exact=True).fill(text)
    twice(page, "Add provider", delay)
    expect(page.get_by_role("heading", name="Your providers")).to_be_visible()

    page.goto("/accounts/signup/")
    page.get_by_label("Team name").fill(address())
    twice(page, "Create tenant", delay)
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    page.context.clear_cookies()
    page.goto(invite(team, address()).url.replace(settings.BASE_URL, site))
    page.get_by_label("Choose a password").fill(PASSWORD)
    twice(page, "Accept the invitation", delay)
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    assert len(sent) == 4


def test_a_failed_search_leaves_no_rows_of_the_last_one(team, agent, browse):
    agent.remember("Mai likes tea")
    page = browse("editor", "memories")
    page.route("**/memories?*", lambda route: route.fulfill(status=408))
    page.locator("main [type=search]").fill("tea")
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    expect(page.get_by_text("Mai likes tea")).to_have_count(0)
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Mai likes")).to_be_visible()


def test_a_providers_test_can_be_cancelled(team, chat_model, browse):
    chat_model.answer(hang())
    page = browse("admin", "providers")
    page.get_by_role("button", name="Test chat").click()
    page.get_by_role("link", name="Cancel the test").click()
    expect(page.get_by_role("link", name="Cancel the test")).to_be_hidden()


def test_a_phone_shows_the_trails_items_and_the_playgrounds_explanations(team, agent, browse):
    agent.remember("Mai likes tea")
    page = browse("admin", "audit", viewport=PHONE)
    expect(page.get_by_role("link", name="Mai likes tea")).to_be_visible()
    page.goto("playground?query=tea")
    expect(page.locator("details[open] th .on-phone").first).to_be_visible()


def test_saving_a_memory_that_was_forgotten_meanwhile_keeps_the_text_and_offers_to_restore_it(team, agent):
    id, client = agent.remember("Tea")["id"], team.signed_in("editor")
    agent.delete(f"/memories/{id}")
    typed, path = {"content": "Trà sen Tây Hồ", "opened": 1}, at(team, f"memories/{id}/edit?field=content")

    refused = client.post(path, typed | {"version": 1})

    for kept in ("forgotten meanwhile", "Trà sen Tây Hồ", 'name="version" value="2"', 'name="restore"'):
        assert kept in refused.text
    client.post(path, typed | {"version": 2, "restore": "1"})
    assert agent.get(f"/memories/{id}")["content"] == "Trà sen Tây Hồ"


def test_a_form_whose_item_is_gone_shows_what_was_typed_but_no_secret(team):
    typed = {"content": "A long and careful note", "api_key": "sk-0123456789abcdef"}
    gone = team.signed_in("editor").post(at(team, "memories/mem_gone/edit"), typed)
    assert (gone.status_code, typed["content"] in gone.text, typed["api_key"] in gone.text) == (404, True, False)


def test_a_providers_form_can_be_saved_again_after_a_change_in_another_tab(team, chat_model):
    chat_model.serve(team, "chat", model="newer")
    client, form = team.signed_in("admin"), {"base_url": chat_model.base_url, "model": "mine", "default": "on"}
    assert 'name="version" value="2"' in client.post(at(team, "providers/chat/edit"), form | {"version": 1}).text
    client.post(at(team, "providers/chat/edit"), form | {"version": 2})
    assert team.admin.get("/providers/chat")["model"] == "mine"


def test_a_wrong_key_shows_on_the_overview_and_analysis_resumes_once_it_is_mended(team, agent, chat_model):
    chat_model.answer(failure(401))
    id = agent.remember("Mai likes tea")["id"]
    team.run_jobs()
    shown = team.signed_in("admin").get(at(team)).text
    assert ("Mend its settings" in shown, "The analysis of 1 memory" in shown, "None has failed" in shown) == (
        True,
        True,
        False,
    )

    chat_model.serve(team, "chat", api_key="sk-mended")

    assert agent.get(f"/memories/{id}")["analysis"] == "pending"
    assert "Mend its settings" not in team.signed_in("admin").get(at(team)).text


def test_embedding_resumes_at_once_when_its_key_is_mended(team, agent, embedding_model):
    embedding_model.stop_embedding(failure(401))
    agent.remember("Mai likes tea")
    team.run_jobs()
    assert "The embedder does not answer" in team.signed_in("admin").get(at(team)).text
    embedding_model.embed()
    embedding_model.serve(team, "embedding", api_key="sk-mended")
    team.run_jobs()
    assert team.admin.get("/providers")["embedding_job"] is None


def test_an_embedder_that_fails_its_test_does_not_become_the_default(team, scripted):
    scripted.stop_embedding(failure(401))
    form = {"name": "main", "base_url": scripted.base_url, "model": "m", "default": "on", "version": 0}
    refused = team.signed_in("admin").post(at(team, "providers/new?kind=embedding"), form)
    assert "did not pass a test" in refused.text
    assert team.admin.get("/providers")["results"] == []


def test_deleting_a_provider_gives_its_collections_the_default(team, scripted):
    scripted.serve(team, "embedding", "special", default=False)
    team.admin.post("/collections", {"name": "faq", "embedder": "special"})
    team.admin.delete("/providers/special")
    assert not team.admin.get("/collections/faq")["embedder"]


def test_a_new_agents_page_has_the_snippet_with_its_key(team):
    form = {"name": "clerk", "path": "/shared", "path_access": "write"}
    made = team.signed_in("admin").post(at(team, "agents/new"), form).context_data
    assert "/api/v1/memories" in made["check"]
    assert f"Bearer {made['secret']}" in made["check"]


def test_spaces_around_a_typed_scope_are_dropped_and_a_stored_scope_stays(team, agent):
    client = team.signed_in("editor")
    client.post(at(team, "memories/new"), MEMORY | {"content": "Tea", "scope": " /dự án / alpha "})
    assert team.admin.all("/memories")[0]["scope"] == "/dự án/alpha"
    id = team.admin.remember("Coffee", scope="/odd ")["id"]
    client.post(at(team, f"memories/{id}/edit?field=scope"), {"scope": "/odd ", "opened": 1, "version": 1})
    assert team.admin.get(f"/memories/{id}")["scope"] == "/odd "
