from datetime import timedelta

from django.utils import timezone

from memory_app.models import Memory, Session
from memory_app.services.forget import remove_expired
from memory_app.services.saving import remove


def served(team, answer):
    return team.admin.get(f"/receipts/{answer['receipt']}")["served"]


def recall(agent, query):
    return agent.post("/memories/recall", {"query": query})


def test_a_receipt_shows_a_memory_as_it_was_then(team, agent):
    memory = agent.remember("The price is 10.")
    before = recall(agent, "price")
    agent.patch(f"/memories/{memory['id']}", {"content": "The price is 12."})
    recall(team.admin, "price")
    agent.delete(f"/memories/{memory['id']}")

    [item] = served(team, before)

    assert (item["content"], item["version"], item["current_version"]) == ("The price is 10.", 1, 3)
    reads = team.admin.all("/receipts", item=memory["id"])
    assert [(read["actor"], read["items"][0]["version"]) for read in reads] == [("admin", 2), ("scout", 1)]
    assert team.admin.all("/receipts", item=memory["id"], actor="scout") == reads[1:]


def test_a_receipt_shows_records_chunks_and_messages_as_they_were_then(team, agent):
    agent.post("/entities", {"type": "customer", "key": "acme", "name": "Acme", "attributes": {"tier": "gold"}})
    agent.post("/sessions/chat/messages", {"messages": [{"role": "user", "content": "How long do refunds take?"}]})
    team.admin.post("/collections", {"name": "help"})
    document = team.admin.post("/collections/help/documents", {"title": "Refunds", "text": "Refunds take 10 days."})
    team.run_jobs()
    answer = agent.post("/context", {"query": "refunds", "session": "chat", "entities": ["customer/acme"]})
    agent.patch("/entities/customer/acme", {"attributes": {"tier": "silver"}})
    team.admin.post("/collections/help/documents", {"title": "Refunds", "text": "Refunds take 12 days."})
    team.run_jobs(within=timedelta(hours=1))

    assert {item["kind"]: item["content"] for item in served(team, answer)} == {
        "entity": "Acme\ntier: gold",
        "message": "How long do refunds take?",
        "chunk": "Refunds take 10 days.",
    }
    [read] = team.admin.all("/receipts", item=document["id"])
    assert team.admin.all("/receipts", session=read["session"]) == [read]

    team.admin.delete(f"/documents/{document['id']}")
    with team.transaction():
        Session.objects.update(expires_at=timezone.now())
    statuses = {item["kind"]: item["status"] for item in served(team, answer)}
    assert statuses == {"entity": "available", "message": "expired", "chunk": "removed"}


def test_a_receipt_says_how_a_memory_went(team, agent):
    expiring, erased = (agent.remember(f"note {n}")["id"] for n in range(2))
    answer = recall(agent, "note")
    with team.transaction():
        Memory.objects.filter(public_id=expiring).update(expires_at=timezone.now())
        remove(team.system, Memory.objects.filter(public_id=erased), "memory.erased")

    for _ in ("before the sweep", "after it"):
        found = {item["id"]: (item["status"], item["content"]) for item in served(team, answer)}
        assert found == {expiring: ("expired", None), erased: ("erased", None)}
        remove_expired(actor=team.system)


def test_an_admin_agent_reads_no_private_memory_through_a_receipt_or_the_trail(team, agent):
    once = agent.remember("marker one", private=True)["id"]
    now = agent.remember("marker two")["id"]
    answer = recall(agent, "one two")
    agent.patch(f"/memories/{once}", {"content": "open", "private": False})
    agent.patch(f"/memories/{now}", {"private": True})

    assert [item["status"] for item in served(team, answer)] == ["private", "private"]
    assert "marker" not in str([served(team, answer), team.admin.all("/receipts"), team.events()])
    page = team.signed_in("admin").get(f"/t/{team.name}/receipts/{answer['receipt']}")
    assert b"marker one" in page.content


def test_an_admin_agent_sees_its_own_private_memory_and_other_agents_see_no_receipt(team, other_team, agent):
    team.admin.remember("my own note", private=True)
    answer = recall(team.admin, "note")

    assert served(team, answer)[0]["content"] == "my own note"
    agent.get(f"/receipts/{answer['receipt']}", 403)
    other_team.admin.get(f"/receipts/{answer['receipt']}", 404)
