from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone
from pydantic import BaseModel

from rollbook_core.base.errors import Unavailable
from rollbook_core.providers.chat import Message, ask, has_chat_model
from rollbook_core.providers.errors import NoChatModel, ProviderError
from rollbook_core.providers.models import Purpose
from tests.loopback import Reply
from tests.scripted import KEY, cut_off, failure, hang


class Facts(BaseModel):
    facts: list[str]


def extract(team):
    messages = [Message("system", "List the facts."), Message("user", "Lan sống ở Huế.")]
    return ask(team.system, Purpose.EXTRACTION, messages, Facts)


def failure_of(team):
    with pytest.raises(ProviderError) as raised:
        extract(team)
    return raised.value


def formats(server):
    return [body.get("response_format", {}).get("type") for body in server.chats]


def test_a_tenant_has_no_chat_model_until_it_adds_one(team, other_team, scripted):
    assert isinstance(failure_of(team), NoChatModel)
    scripted.serve(team, "chat")
    with team.transaction():
        assert has_chat_model(team.system)
    assert not has_chat_model(other_team.system)
    assert scripted.requests == []


def test_a_request_holds_the_key_the_schema_and_no_temperature(team, chat_model):
    chat_model.answer({"facts": ["Lan sống ở Huế."]})
    answer = extract(team)
    assert (answer.value.facts, answer.complete) == (["Lan sống ở Huế."], True)
    (body,) = chat_model.chats
    assert set(body) == {"model", "messages", "response_format", "max_tokens"}
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["facts"]
    assert '"required":["facts"]' in body["messages"][0]["content"]
    assert chat_model.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_without_a_schema_the_answer_is_text_without_the_reasoning(team, chat_model):
    chat_model.answer("<think>Be brief.</think>\n客户想要退款。\x00")
    assert ask(team.system, Purpose.SUMMARY, [Message("user", "Sum up.")]).value == "客户想要退款。"
    assert formats(chat_model) == [None]


def test_no_call_is_made_inside_a_transaction(team, chat_model):
    with team.transaction(), pytest.raises(RuntimeError, match="transaction"):
        extract(team)
    assert chat_model.requests == []


@pytest.mark.parametrize("refusal", [failure(400), failure(500, "response_format: unknown type")])
def test_it_falls_back_to_json_mode_then_to_text_and_remembers(team, chat_model, refusal):
    chat_model.answer(lambda body: refusal if "response_format" in body else 'Sure: {"facts": ["a"]}')
    assert extract(team).value.facts == extract(team).value.facts == ["a"]
    assert formats(chat_model) == ["json_schema", "json_object", None, None]


def test_a_prompt_that_is_refused_in_every_form_teaches_nothing(team, chat_model):
    chat_model.answer(failure(400), failure(400), failure(400), {"facts": []})
    assert failure_of(team).code == "provider_rejected"
    extract(team)
    assert formats(chat_model)[-1] == "json_schema"


def test_the_output_cap_takes_the_name_that_the_server_asks_for(team, chat_model):
    refusal = failure(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    chat_model.answer(lambda body: refusal if "max_tokens" in body else {"facts": []})
    extract(team)
    extract(team)
    assert ["max_completion_tokens" in body for body in chat_model.chats] == [False, True, True]
    assert set(formats(chat_model)) == {"json_schema"}


def test_an_answer_cut_off_in_its_third_fact_keeps_two_and_says_so(team, chat_model):
    chat_model.answer(cut_off('{"facts": ["One.", "Two.", "The budget is 15'))
    answer = extract(team)
    assert (answer.value.facts, answer.cut_off) == (["One.", "Two."], True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "code", "again", "wait"),
    [
        (failure(429, retry_after=300), "rate_limited", True, timedelta(seconds=300)),
        (failure(429, retry_after="nan"), "rate_limited", True, None),
        (failure(429, retry_after=10**20), "rate_limited", True, timedelta(hours=6)),
        (failure(429, code="insufficient_quota"), "provider_quota", True, timedelta(minutes=10)),
        (failure(500, f"Failed for {KEY}"), "provider_unavailable", True, None),
        (hang(), "provider_timeout", True, None),
        (Reply([b" "] * 100, pause=0.1), "provider_timeout", True, None),
        (Reply(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{", raw=True), "provider_unavailable", True, None),
        (failure(401, f"Incorrect API key provided: {KEY}"), "provider_key", False, None),
        (failure(400, "API key not valid."), "provider_key", False, None),
        (failure(404, code="model_not_found"), "unknown_model", False, None),
        (Reply.redirect("/elsewhere", status=307), "provider_refused", False, None),
        (Reply("<html>Welcome</html>"), "bad_answer", False, None),
        (Reply.json({"choices": []}), "bad_answer", False, None),
        ("I would rather not.", "unusable_answer", False, None),
    ],
)
def test_a_failure_says_whether_and_when_to_try_again(team, chat_model, settings, reply, code, again, wait):
    settings.CHAT_SECONDS = 0.3 if code == "provider_timeout" else 10
    chat_model.answer(reply)
    error = failure_of(team)
    assert (error.code, isinstance(error, Unavailable), error.retry_after) == (code, again, wait)
    assert KEY not in error.detail + error.said
    assert error.__cause__ is None
    assert len(chat_model.requests) == 1


def test_retry_after_may_be_a_date(team, chat_model):
    chat_model.answer(failure(503, retry_after=format_datetime(timezone.now() + timedelta(minutes=5), usegmt=True)))
    assert timedelta(minutes=4) < failure_of(team).retry_after <= timedelta(minutes=5)


def test_a_host_that_the_operator_no_longer_allows_is_not_called(team, chat_model, settings):
    chat_model.answer({"facts": []})
    extract(team)
    settings.ALLOWED_PRIVATE_HOSTS = []
    assert failure_of(team).code == "private_address"
    assert len(chat_model.requests) == 1


@pytest.mark.parametrize("api_key", [KEY, None])
def test_nothing_comes_from_openai_variables(team, scripted, monkeypatch, api_key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "operators-own")
    monkeypatch.setenv("OPENAI_BASE_URL", scripted.url("/operators-own"))
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: operators-own\nAuthorization: Bearer operators-own")
    scripted.serve(team, "chat", api_key=api_key)
    scripted.answer({"facts": []})
    extract(team)
    (request,) = scripted.requests
    assert "operators-own" not in request.path + str(request.headers)
    assert request.headers["Authorization"] == f"Bearer {api_key or 'none'}"


def test_a_key_that_cannot_be_decrypted_is_a_failure_that_names_the_fix(team, chat_model, settings):
    settings.ENCRYPTION_KEYS = ["another"]
    assert failure_of(team).code == "cannot_decrypt"


def test_the_server_wide_model_serves_tenants_without_their_own(team, other_team, chat_model, settings):
    server_wide = {"base_url": chat_model.base_url, "model": "operators", "api_key": "sk-operator"}
    settings.SERVER_PROVIDERS = {"chat": server_wide, "embedding": None}
    chat_model.answer({"facts": []})
    extract(team)
    settings.ALLOWED_PRIVATE_HOSTS = []
    extract(other_team)
    assert [body["model"] for body in chat_model.chats] == ["scripted-chat", "operators"]
    assert chat_model.requests[1].headers["Authorization"] == "Bearer sk-operator"


def test_calls_with_nearly_the_same_time_left_share_a_connection(team, chat_model, monkeypatch):
    connections = []
    monkeypatch.setattr(chat_model, "verify_request", lambda _, address: connections.append(address) or True)
    for seconds in (89.99, 89.5, 90):
        ask(team.system, Purpose.SUMMARY, [Message("user", "Sum up.")], seconds=seconds)
    assert (len(chat_model.chats), len(connections)) == (3, 1)
