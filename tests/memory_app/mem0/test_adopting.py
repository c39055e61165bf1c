import json

import psycopg
import pytest

from rollbook.cli.adopt import adopt_from
from rollbook_core.base.errors import Invalid
from rollbook_ops.environment import home
from tests.served import fresh_database

PHO = {
    "id": "3c9a1b1e-0000-4000-8000-000000000001",
    "memory": "Thích phở Huế",
    "user_id": "lan",
    "metadata": {"via": "chat"},
    "categories": ["food"],
    "created_at": "2024-07-26T10:29:11.982509-07:00",
    "updated_at": "2024-08-01T00:00:00Z",
}
TEA = {"id": "2", "memory": "喜欢喝茶", "userId": "王", "metadata": None, "createdAt": "2024-01-01T00:00:00"}


@pytest.fixture
def adopt(team, tmp_path, capsys):
    def run(content, encoding="utf-8"):
        path = tmp_path / "export.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)
        adopt_from(team.name, str(path))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ({"count": 2, "results": [PHO, TEA]}, "utf-8-sig"),
        ([{"results": [PHO]}, {"results": [TEA]}], "utf-16"),
        (f"{json.dumps(PHO)}\r\n\r\n{json.dumps(TEA)}\r\n", "ascii"),
    ],
)
def test_memories_keep_their_ids_dates_and_metadata(agent, adopt, content, encoding):
    assert adopt(content, encoding).startswith("2 added")
    assert (
        agent.get(f"http://testserver/mem0/v1/memories/{PHO['id']}/").items()
        >= (
            {name: value for name, value in PHO.items() if name != "id"} | {"created_at": "2024-07-26T17:29:11.982509Z"}
        ).items()
    )
    assert agent.recall("茶", scopes=["/shared/mem0/user/王"]) == ["喜欢喝茶"]


def test_a_second_run_takes_only_what_changed_there_and_keeps_what_changed_here(team, agent, adopt):
    records = [PHO, TEA, PHO | {"id": "3"}, TEA | {"id": "4", "memory": "Old", "expiration_date": "2020-01-01"}]
    assert adopt(records).startswith("2 added, 0 updated, 0 unchanged, 1 repeated, 1 expired, 0 failed")
    events = team.events()
    assert adopt(records).startswith("0 added, 0 updated, 2 unchanged")
    assert team.events() == events

    agent.post("/memories/forget", {"scope": "/shared/mem0/user/王"})
    later = {"memory": "Thích bún bò", "updated_at": "2024-09-01T00:00:00Z"}
    assert adopt([PHO | later, TEA | later]).startswith("0 added, 1 updated, 1 unchanged")
    assert [each["content"] for each in agent.all("/memories")] == ["Thích bún bò"]


def test_bad_records_are_listed_and_the_run_can_be_undone(team, agent, adopt):
    output = adopt(
        [{"name": "Lan"}, PHO, TEA | {"createdAt": "soon"}, TEA | {"memory": "a\0"}, {"id": "5", "memory": "x"}]
    )
    assert [line.split(":")[1] for line in output.splitlines()[:4]] == [f" record {place}" for place in (1, 3, 4, 5)]
    assert len(agent.all("/memories")) == 1
    team.admin.post("/undo", {"request_id": output.split()[-1].rstrip(".")})
    team.run_jobs()
    assert agent.all("/memories") == []
    with pytest.raises(Invalid, match="not JSON"):
        adopt(json.dumps([PHO])[:-5])


def test_a_postgres_store_comes_with_its_dates(team, agent, adopt, capsys):
    with fresh_database(home) as url:
        with pytest.raises(Invalid, match="table `store`"):
            adopt_from(team.name, url)
        with psycopg.connect(url) as source:
            source.execute("""
                CREATE TABLE store (prefix text, key text, value jsonb, created_at timestamptz, updated_at timestamptz,
                    expires_at timestamptz, ttl_minutes int);
                INSERT INTO store VALUES
                    ('memories.lan', 'food', '{"text": "Loves pizza"}', '2024-01-01Z', '2024-02-01Z', NULL, NULL),
                    ('memories.lan', 'gone', '{}', '2024-01-01Z', '2024-02-01Z', '2024-02-02Z', 5)
            """)
        for expected in ("1 added", "0 added, 0 updated, 1 unchanged"):
            adopt_from(team.name, url)
            assert capsys.readouterr().out.startswith(expected)
    search = {"root": "/shared/langgraph", "namespace_prefix": ["memories", "lan"], "query": "Italian food"}
    [item] = agent.post("/store/items/search", search)["items"]
    assert (item["created_at"], item["updated_at"]) == ("2024-01-01T00:00:00Z", "2024-02-01T00:00:00Z")

    assert adopt([item | {"value": {"text": "Loves phở"}, "updated_at": "2024-03-01T00:00:00Z"}]).startswith(
        "0 added, 1 updated"
    )
    assert agent.post("/store/items/search", search)["items"][0]["value"] == {"text": "Loves phở"}


def test_secrets_are_masked_if_the_tenant_asks(team, adopt):
    team.admin.put("/masking", {})
    adopt([PHO | {"memory": "Mật khẩu là pho2024"}])
    assert [each["content"] for each in team.admin.all("/memories")] == ["Mật khẩu là [password]"]
