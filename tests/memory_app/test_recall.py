from datetime import UTC, datetime, timedelta

import pytest

from memory_app.api.shapes import MemoryOutput
from memory_app.models import Memory
from memory_app.selectors.about import with_entities
from memory_app.selectors.memories import active_among


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def store(agent, *contents, **fields):
    drafts = [{"content": content, **fields} for content in contents]
    return agent.post("/memories/batch", {"memories": drafts})["results"]


def hits(agent, query, **options):
    return agent.post("/memories/recall", {"query": query, **options})["results"]


DISTRACTORS = ["The office closes at six", "Invoice INV-2040 is paid", "Khách hàng thích trà xanh", "会议改到下周三"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("Maya is allergic to peanuts", "who has to avoid nuts?"),
        ("Maya is allergic to peanuts", "ai bị dị ứng đậu phộng?"),
        ("Maya is allergic to peanuts", "谁对花生过敏？"),
        ("客户要求退款", "退款"),
        ("他养了一只猫", "猫"),
        ("Chị Lan đã chuyển đến Đà Nẵng", "da nang"),
        ("Invoice INV-2041 is overdue", "INV-2041"),
        ("To be or not to be", "to be or not"),
        ('{"city": "Đà Nẵng"}', "Đà Nẵng"),
    ],
)
def test_the_right_memory_comes_first(agent, content, query):
    store(agent, content, *DISTRACTORS)

    assert agent.recall(query)[0] == content


@pytest.mark.parametrize("query", ["?!", "<|endoftext|>", "100% %s %(x)s {a} '; --", "🙂", "word " * 6_000])
def test_any_text_is_a_query(agent, query):
    store(agent, "one thing")

    assert agent.recall(query) == ["one thing"]


def test_an_empty_scope_gives_nothing_and_still_leaves_a_receipt(team, agent):
    answer = agent.post("/memories/recall", {"query": "anything"})

    assert answer["results"] == answer["notices"] == []
    assert team.admin.get(f"/receipts/{answer['receipt']}")["items"] == []


def test_an_answer_is_lifted_by_the_question_before_it_in_its_thread(agent):
    store(agent, "Where did you go on holiday?", "Lisbon, for two weeks.", thread="chat")
    store(agent, "Porto, for two weeks.")

    found = agent.recall("Where did you go on holiday?")

    assert found.index("Lisbon, for two weeks.") < found.index("Porto, for two weeks.") == 2


def test_a_named_speaker_and_a_named_month_each_lift_a_memory(agent):
    agent.remember("I adopted a dog", speaker="Minh", thread="a", observed_at="2023-05-08T00:00:00Z")
    agent.remember("I adopted a dog", speaker="小王", thread="b", observed_at="2023-09-08T00:00:00Z")

    def first(query):
        hit = hits(agent, query, explain=True)[0]
        return hit["speaker"], hit["explain"]["name_boost"] > 1, hit["explain"]["date_boost"] > 1

    assert first("What did Minh adopt?") == ("Minh", True, False)
    assert first("小王的 dog") == ("小王", True, False)
    assert first("Who adopted a dog in May 2023?") == ("Minh", False, True)


def test_the_newer_of_two_conflicting_facts_comes_first(agent):
    agent.remember("The launch is planned for Monday", observed_at=ago(days=400))
    agent.remember("The launch is now planned for next Thursday", observed_at=ago(days=390))

    found = hits(agent, "When is the launch?")

    assert [hit["content"][-8:] for hit in found] == ["Thursday", "r Monday"]
    assert found[0]["score"] >= found[1]["score"]


def test_weights_select_the_composite_formula(agent):
    agent.remember("Deploys happen on Tuesday", importance=0.9, observed_at=ago(days=60))
    agent.remember("Lunch is at noon", importance=0.1, observed_at="2999-01-01T00:00:00Z")

    by_default = hits(agent, "When do deploys happen?", weights={}, explain=True)
    by_recency = hits(agent, "When do deploys happen?", weights={"semantic": 0, "importance": 0, "recency": 1})

    deploys = next(hit for hit in by_default if "Deploys" in hit["content"])
    similarity = 1 / (3 - 2 * deploys["explain"]["cosine"])
    assert deploys["score"] == pytest.approx(0.5 * similarity + 0.3 * 0.25 + 0.2 * 0.9, abs=1e-4)
    assert [hit["score"] for hit in by_recency] == pytest.approx([1, 0.25], abs=1e-4)


def test_min_relevance_lets_an_unrelated_question_return_nothing(agent):
    store(agent, "Refunds take five working days", *DISTRACTORS)

    assert agent.recall("How long do refunds take?", min_relevance=0.35) == ["Refunds take five working days"]
    assert agent.recall("Who painted the Sistine ceiling?", min_relevance=0.35) == []


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"n": {"$gte": 10}}, {"ten", "hundred"}),
        ({"n": {"$gt": 9, "$lt": 100}}, {"ten"}),
        ({"n": {"$lte": 9.5}}, {"nine"}),
        ({"n": 10.0}, {"ten"}),
        ({"n": "10"}, {"text"}),
        ({"n": {"$gte": "1"}}, {"text"}),
        ({"n": {"$ne": 10}}, {"nine", "hundred", "text", "other"}),
        ({"n": {"$in": [9, "10"]}}, {"nine", "text"}),
        ({"n": {"$in": []}}, set()),
        ({"a'%s": {"thành phố": "Đà Nẵng"}}, {"other"}),
    ],
)
def test_filters_compare_metadata_by_type(agent, condition, expected):
    values = {"nine": 9, "ten": 10, "hundred": 100, "text": "10"}
    drafts = [{"content": name, "metadata": {"n": value}} for name, value in values.items()]
    drafts.append({"content": "other", "metadata": {"a'%s": {"thành phố": "Đà Nẵng"}}})
    agent.post("/memories/batch", {"memories": drafts})

    assert set(agent.recall("number", filter=condition)) == expected


def test_a_filter_applies_before_the_limit_and_to_neighbours(agent):
    store(agent, *(f"coffee order {n}" for n in range(130)), thread="t")
    store(agent, "an unrelated remark", thread="t", categories=["rare"])

    assert agent.recall("coffee order", categories=["rare", "other"]) == ["an unrelated remark"]
    assert len(agent.recall("coffee order", limit=131)) == 131


def test_since_and_until_go_by_when_it_was_observed(agent):
    for year in (2021, 2022, 2023):
        agent.remember(f"report {year}", observed_at=f"{year}-06-01T00:00:00Z")

    assert agent.recall("report", since="2022-01-01T00:00:00Z", until="2022-12-31T00:00:00Z") == ["report 2022"]


@pytest.mark.parametrize(
    "options",
    [
        {"query": " "},
        {"query": "x" * 32_001},
        {"limit": 0},
        {"limit": 501},
        {"scopes": []},
        {"scope": "/shared"},
        {"filter": {"n": {"$like": "a"}}},
        {"filter": {"$gte": 1}},
        {"filter": {"n": {"$in": 1}}},
        {"filter": {"n": {"$gt": None}}},
        {"weights": {"half_life_days": 0}},
        {"weights": {"semantics": 1}},
        {"min_relevance": 2},
    ],
)
def test_a_bad_option_is_refused_and_named(agent, options):
    problem = agent.post("/memories/recall", {"query": "x", **options}, 400)

    assert problem["detail"].startswith(next(iter(options)))


def test_a_receipt_says_which_versions_were_served(team, agent):
    memory = agent.remember("Parking is on level 2")
    agent.patch(f"/memories/{memory['id']}", {"content": "Parking is on level 3"})

    receipt_id = agent.post("/memories/recall", {"query": "parking"})["receipt"]

    receipt = team.admin.get(f"/receipts/{receipt_id}")
    assert (receipt["actor"], receipt["query"]) == ("scout", "parking")
    assert receipt["items"] == [{"kind": "memory", "id": memory["id"], "version": 2}]
    assert [each["id"] for each in team.admin.all("/receipts", item=memory["id"])] == [receipt_id]
    agent.get(f"/receipts/{receipt_id}", 403)


def test_a_memory_is_shown_as_its_schema_describes_it(team, agent):
    fields = {"categories": ["a"], "metadata": {"b": [1]}, "source": "s", "thread": "t", "speaker": "Lan"}
    agent.remember("Lan likes tea", expires_at="2999-01-01T00:00:00.5Z", importance=1, **fields)
    agent.remember("Lan likes rice")
    agent.put("/store/items", {"namespace": ["shared"], "key": "k", "value": {"text": "Lan likes chess"}, "ttl": 1.5})

    results = agent.post("/memories/recall", {"query": "Lan"})["results"]

    with team.transaction():
        described = MemoryOutput(with_entities(agent.actor, Memory.objects.all()), many=True).data
    of_a_hit = {"score", "relevance", "outdated_by"}
    shown = {each["id"]: {name: each[name] for name in each.keys() - of_a_hit} for each in results}
    assert shown == {each["id"]: each for each in described}


@pytest.mark.parametrize(
    "change",
    [{"private": True}, {"scope": "/elsewhere"}, {"status": "forgotten"}, {"expires_at": "2001-01-01T00:00:00Z"}],
)
def test_a_memory_that_goes_out_of_reach_during_a_search_is_not_served(team, agent, change):
    team.admin.remember("Lan likes tea", scope="/shared")
    with agent.actor.transaction(by_index=True):
        ids = list(Memory.objects.values_list("id", flat=True))
        assert list(active_among(agent.actor, ["/shared"], ids)) == ids
        Memory.objects.update(**change)
        assert active_among(agent.actor, ["/shared"], ids) == {}


def test_a_query_of_stop_words_finds_them_though_they_have_no_postings(agent):
    agent.post("/memories/batch", {"memories": [{"content": "Her favourite band is The Who"}, {"content": "tea"}]})
    results = agent.post("/memories/recall", {"query": "the who", "explain": True})["results"]
    assert [each["explain"]["bm25"] > 0 for each in results] == [True, False]
