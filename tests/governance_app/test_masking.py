import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.entities_app.records import create, define
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import marker, once

CARD = "My card is 4012 8888 8888 1881"


def test_it_is_off_until_an_admin_turns_it_on_and_then_the_answer_tells(team, agent):
    assert (agent.remember(CARD)["content"], agent.get("/masking")) == (CARD, {"kinds": []})
    agent.put("/masking", {}, 403)
    team.admin.put("/masking", {"kinds": ["cards"]}, 400)
    assert team.admin.put("/masking", {}) == {"kinds": ["card", "password", "key"]}
    headers = once()
    for _ in range(2):
        response = agent.send("POST", "/memories", {"content": CARD}, headers=headers)
        assert (response.json()["content"], response["X-Masked"]) == ("My card is [card number]", "card=1")
        assert response.json()["masked"] == [{"field": "content", "kind": "card", "count": 1}]
    assert "masked" not in agent.remember("Likes tea")


@pytest.mark.slow
def test_no_door_lets_a_secret_reach_a_table_or_a_model(team, agent, embedding_model, chat_model):
    team.admin.put("/masking", {})
    secret = f"{marker()}7"
    text, said = f"My password is {secret}", [{"role": "user", "content": f"mật khẩu là {secret}"}]
    chat_model.answer({"facts": [], "memories": []})
    memory = agent.remember(text, metadata={"password": secret}, source=text)
    agent.patch(f"/memories/{memory['id']}", {"content": f"{text} now"})
    agent.post("/memories/batch", {"memories": [{"content": f"So. {text}"}]}, headers=once())
    agent.post("/memories/extract", {"text": text, "store": True})
    agent.post("/turns", {"session": "a", "about": "customer/mai", "messages": said}, headers=once())
    agent.post("/sessions/b/messages", {"messages": [{"role": "user", "content": [{"type": "text", "text": text}]}]})
    agent.patch("/sessions/b", {"variables": {"pwd": secret}})
    agent.put("/store/items", {"namespace": ["shared"], "key": "k", "value": {"note": text}})
    create(agent, "Minh", company=text)
    agent.post("/entities/customer/minh/proposals", {"attributes": {"tier": text}, "reason": text})
    for path in ("memories/recall", "context", "entities/search", "knowledge/search", "store/items/search"):
        assert agent.post(f"/{path}", {"query": text})["masked"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "remember", "arguments": {"content": f"By MCP. {text}"}}
    agent.post("http://testserver/mcp", call, headers={"Accept": "application/json, text/event-stream"})
    define(team, "login", password={"type": "text"})
    file = SimpleUploadedFile("a.csv", f"name,password\nMinh,{secret}\n".encode())
    team.admin.upload("/entities/import", {"file": file, "type": "login"})
    client = team.signed_in("editor")
    client.post(f"/t/{team.name}/memories/new", {"content": f"Typed. {text}", "scope": "/shared", "importance": 1})
    client.get(f"/t/{team.name}/playground", {"query": text, "q": text})
    team.run_jobs()

    assert holders(secret) == set()
    assert [each for each in chat_model.requests if secret.encode() in each.body] == []
    contents = {each["content"] for each in team.admin.all("/memories")}
    assert contents >= {f"{start} My password is [password]" for start in ("So.", "By MCP.", "Typed.")}
    assert team.admin.get("/entities/login/minh")["attributes"] == {"password": "[password]"}


def test_get_started_offers_it_and_its_page_tries_it_and_turns_it_on(team):
    client, url = team.signed_in("admin"), f"/t/{team.name}/masking"
    assert "Mask secrets" in client.get(f"/t/{team.name}/").text
    tried = client.post(url, {"kinds": ["card"], "sample": CARD, "try": "yes"}).text
    assert (tried.count("card number]"), team.admin.get("/masking")["kinds"]) == (2, [])
    client.post(url, {"kinds": ["iban", "card"]})
    assert team.admin.get("/masking")["kinds"] == ["card", "iban"]
