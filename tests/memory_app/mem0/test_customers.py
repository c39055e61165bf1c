"""A user of mem0's clients is the customer whose key is their id."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest


@pytest.fixture(autouse=True)
def stored(agent):
    for user, text in (("mai", "I am allergic to peanuts."), ("mai2", "I am allergic to shrimp.")):
        agent.remember(text, scope=f"/shared/mem0/user/{user}/run/7")
    agent.post("/entities", {"type": "customer", "key": "mai", "name": "Mai"})


def test_a_conversation_draws_on_its_own_customers_alone(agent):
    def context(key):
        asked = [{"role": "user", "content": "What am I allergic to?"}]
        text = agent.post("/turns", {"session": key, "about": f"customer/{key}", "messages": asked})["context"]["text"]
        return "peanuts" in text, "shrimp" in text

    assert (context("mai"), context("vy")) == ((True, False), (False, False))


def test_her_export_and_her_erasure_take_hers_alone(team):
    with ZipFile(BytesIO(team.admin.send("GET", "/entities/customer/mai/export").getvalue())) as archive:
        exported = json.loads(archive.read("data.json"))["memories"]
    assert [each["content"] for each in exported] == ["I am allergic to peanuts."]
    team.admin.post("/erasures", {"entity": "customer/mai", "reason": "She asked."})
    team.run_jobs()
    assert [each["content"] for each in team.admin.all("/memories")] == ["I am allergic to shrimp."]
