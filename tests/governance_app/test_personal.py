import io
import json
import zipfile

import pytest

from tests.entities_app.records import create, define
from tests.governance_app.erasure.subjects import say
from tests.governance_app.erasure.test_review import turn

HER = "customer/mo"


def opened(response):
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return archive.read("index.html").decode(), json.loads(archive.read("data.json"))


@pytest.mark.slow
def test_it_holds_all_about_her_and_nothing_of_anyone_else(team, agent):
    create(agent, "Marguerite Okonkwo", key="mo", email="mo@example.com", tier="silver")
    create(agent, "Chidi Okonkwo", key="chidi", email="chidi@example.com", phone="+84 90 123 4567")
    create(agent, "Trần Thị Hoa", key="hoa", company="Lotus", tags=["vegan"])
    agent.post("/entities/customer/hoa/merge", {"into": HER})
    agent.post("/entities/customer/hoa/revert", {"version": 1})
    agent.patch(f"/entities/{HER}", {"attributes": {"tier": "gold"}})
    team.admin.post(f"/entities/{HER}/proposals", {"attributes": {"tier": "platinum"}, "reason": "Chị Hoa said so"})
    edited = agent.remember("Likes <b>tea</b>", entities=[HER])
    agent.patch(f"/memories/{edited['id']}", {"content": "Ms Okonkwo likes coffee"})
    agent.remember("Referred by Chidi Okonkwo (0901234567). Ask Chidi.", entities=[HER])
    agent.remember("Both owe money", entities=[HER, "customer/chidi"])
    agent.remember("Has asthma", entities=["customer/chidi"])
    agent.remember("Seems rude", entities=[HER], private=True)
    ended = turn(agent, HER, "first", "Tôi dị ứng đậu phộng")["session"]
    agent.delete("/sessions/first", query={"scope": ended["scope"]})
    turn(agent, HER, "second", "我要退款")
    turn(agent, "customer/chidi", "second", "My asthma is worse")
    say(agent, "joint", "We owe money", entities=[HER, "customer/chidi"])

    page, data = opened(team.admin.send("GET", f"/entities/{HER}/export"))

    assert [each["content"] for each in data["memories"]] == [
        "Ms Okonkwo likes coffee",
        "Referred by [someone else] ([someone else]). Ask [someone else].",
    ]
    said = [[each["content"] for each in conversation["turns"]] for conversation in data["conversations"]]
    assert said == [["Tôi dị ứng đậu phộng"], ["我要退款"]]
    assert data["withheld"] == {"shared_memories": 1, "shared_conversations": 1, "private_memories": 1}
    for word in ("silver", "gold", "platinum", "&lt;b&gt;tea", "mo@example.com", "đậu phộng", "退款"):
        assert word in page
    for word in ("chidi", "hoa", "lotus", "vegan", "asthma", "owe money", "rude"):
        assert word not in (page + json.dumps(data, ensure_ascii=False)).lower()
    assert team.admin.get(f"/entities/{HER}/export", format="json")["record"]["attributes"]["tier"] == "gold"
    assert len(team.events(action="entity.exported")) == 2


def test_an_admin_downloads_it_from_the_dashboard_with_private_memories(team, agent):
    define(team, "patient", doctor={"type": "reference"}, items={"type": "text"})
    create(agent, "Minh")
    create(agent, "王小明", "patient", key="王", doctor="customer/minh", items="two")
    team.admin.remember("Seems tired", entities=["patient/王"], private=True)
    response = team.signed_in("admin").post(f"/t/{team.name}/export/person", {"entity": "patient/王"})
    page, data = opened(response)
    assert (data["record"]["attributes"], "Seems tired" in page) == ({"doctor": "[someone else]", "items": "two"}, True)


def test_only_an_admin_exports_and_only_what_is_there(team, agent):
    create(agent, "Minh")
    agent.get("/entities/customer/minh/export", 403)
    team.admin.get("/entities/customer/nobody/export", 404)
