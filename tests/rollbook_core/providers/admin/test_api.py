import logging

import pytest

from rollbook_core.providers.models import Provider
from tests.cast import in_parallel
from tests.scripted import KEY, ScriptedProvider, failure

OPENAI = {"kind": "chat", "base_url": "https://models.example/v1", "model": "small"}


def defaults(team):
    return [provider["name"] for provider in team.admin.all("/providers") if provider["default"]]


def test_a_provider_is_added_listed_replaced_and_deleted(team):
    assert team.admin.get("/providers") == {
        "results": [],
        "next": None,
        "chat": None,
        "embedding": {"source": "local", "model": "granite-embedding-97m-multilingual-r2", "provider": None},
        "embedding_job": None,
    }
    added = team.admin.put("/providers/chính", {**OPENAI, "base_url": " https://models.example/v1/ "}, 200)
    assert (added["base_url"], added["has_key"], added["version"]) == (OPENAI["base_url"], False, 1)
    assert team.admin.get("/providers")["chat"] == {"source": "tenant", "model": "small", "provider": "chính"}
    assert team.admin.put("/providers/chính", OPENAI)["version"] == 1
    assert team.admin.put("/providers/chính", {**OPENAI, "model": "large"}, headers={"If-Match": '"1"'})["version"] == 2
    team.admin.put("/providers/chính", OPENAI, 412, headers={"If-Match": '"1"'})
    team.admin.delete("/providers/chính")
    team.admin.get("/providers/chính", 404)
    actions = [event["action"] for event in team.events(target=added["id"]) if event["outcome"] == "ok"]
    assert actions == ["provider.deleted", "provider.updated", "provider.created"]


def test_only_admins_of_the_tenant_reach_providers_and_usage(agent, other_team, chat_model):
    for method, path in [
        ("GET", "/providers"),
        ("GET", "/providers/chat"),
        ("PUT", "/providers/chat"),
        ("DELETE", "/providers/chat"),
        ("POST", "/providers/chat/test"),
        ("GET", "/usage"),
        ("PUT", "/usage/cap"),
    ]:
        assert agent.send(method, path).status_code == 403
    assert other_team.admin.all("/providers") == []
    other_team.admin.post("/providers/chat/test", expect=404)
    other_team.admin.delete("/providers/chat", 404)


def test_a_first_chat_model_becomes_the_default_but_an_embedder_only_when_told(team):
    team.admin.put("/providers/a", OPENAI)
    team.admin.put("/providers/b", OPENAI)
    team.admin.put("/providers/e", {**OPENAI, "kind": "embedding"})
    assert defaults(team) == ["a"]
    team.admin.put("/providers/b", {**OPENAI, "default": True})
    team.admin.put("/providers/e", {**OPENAI, "kind": "embedding", "default": True})
    team.admin.put("/providers/b", {**OPENAI, "model": "large"})
    assert defaults(team) == ["b", "e"]


def test_parallel_changes_leave_one_default(team):
    in_parallel(lambda number: team.admin.put(f"/providers/p{number % 4}", {**OPENAI, "default": True}), range(8))
    assert (len(team.admin.all("/providers")), len(defaults(team))) == (4, 1)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("kind", "vision", "not a valid choice"),
        ("base_url", "models.example/v1", "http:// or https://"),
        ("base_url", "https://me:secret@models.example/v1", "user name or password"),
        ("base_url", "https://models.example/v1?key=secret", "its own field"),
        ("base_url", "https://models.example/v1/chat/completions", "Leave out /chat/completions"),
        ("model", " ", "blank"),
        ("api_key", "sk-secret\nX-Other: 1", "Copy it again"),
        ("api_key", "sk-secret…", "Copy it again"),
        ("dimensions", 4_001, "1 to 4,000"),
        ("dimensions", 0, "1 to 4,000"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(team, field, value, words):
    problem = team.admin.put("/providers/p", {**OPENAI, "kind": "embedding", field: value}, 400)
    assert words in problem["errors"][field][0]
    assert "secret" not in str(problem)
    assert team.admin.all("/providers") == []


def test_a_private_address_needs_the_operators_leave(team, scripted, settings):
    settings.ALLOWED_PRIVATE_HOSTS = []
    problem = team.admin.put("/providers/p", {**OPENAI, "base_url": scripted.base_url}, 400)
    assert problem["code"] == "private_address"
    assert f"add {scripted.host} to ROLLBOOK_ALLOWED_PRIVATE_HOSTS" in problem["detail"]


def test_the_key_is_encrypted_and_shows_nowhere(team, agent, scripted, caplog):
    caplog.set_level(logging.DEBUG)
    shown = [scripted.serve(team, "chat"), scripted.serve(team, "embedding")]
    for status in (401, 404, 500):
        echo = failure(status, f"No luck with {KEY}, also known as {KEY[:5]}***{KEY[-4:]}.")
        scripted.answer(echo)
        scripted.stop_embedding(echo)
        shown += [team.admin.post(f"/providers/{name}/test") for name in ("chat", "embedding")]
    agent.remember("Lan drinks green tea.")
    team.run_jobs()
    with team.transaction():
        shown += [*Provider.objects.values(), *Provider.objects.all()]
    shown += [team.admin.get("/providers"), team.events(), caplog.text]
    assert KEY not in str(shown)
    assert f"***{KEY[-4:]}" not in str(shown)


def test_a_key_stays_through_changes_but_does_not_follow_to_a_new_address(team, chat_model, settings):
    body = {"kind": "chat", "base_url": chat_model.base_url, "model": "large"}
    assert team.admin.put("/providers/chat", body)["has_key"]
    with ScriptedProvider() as elsewhere:
        settings.ALLOWED_PRIVATE_HOSTS = [elsewhere.host]
        body["base_url"] = elsewhere.base_url
        assert "new address" in team.admin.put("/providers/chat", body, 400)["errors"]["api_key"][0]
        assert not team.admin.put("/providers/chat", {**body, "api_key": None})["has_key"]
        team.admin.post("/providers/chat/test")
        team.admin.put("/providers/chat", {**body, "api_key": " sk-new\n"})
        team.admin.post("/providers/chat/test")
    assert [request.headers["Authorization"] for request in elsewhere.requests] == ["Bearer none", "Bearer sk-new"]


def test_a_test_calls_the_provider_that_it_names(team, chat_model):
    chat_model.serve(team, "chat", "spare", model="spare", default=False)
    chat_model.answer({"ok": True}, "Hello!")
    assert team.admin.post("/providers/spare/test")["detail"] == "The model answered in the JSON that was asked for."
    weak = team.admin.post("/providers/chat/test")
    assert (weak["ok"], "too weak" in weak["detail"]) == (True, True)
    assert [body["model"] for body in chat_model.chats] == ["spare", "scripted-chat"]


def test_a_failed_test_says_why_and_a_good_one_ends_the_rest(team, agent, embedding_model):
    embedding_model.stop_embedding(failure(404, 'model "scripted-embedding" not found, try pulling it first'))
    agent.remember("Lan drinks green tea.")
    failed = team.admin.post("/providers/embedding/test", expect=200)
    assert (failed["ok"], failed["code"], "try pulling it first" in failed["detail"]) == (False, "unknown_model", True)
    embedding_model.embed()
    passed = team.admin.post("/providers/embedding/test")
    assert (passed["ok"], passed["code"], passed["dimensions"]) == (True, None, 768)
    agent.recall("tea")
    assert embedding_model.embedded[-1] == "tea"
