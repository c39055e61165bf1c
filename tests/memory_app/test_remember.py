import pytest

from tests.cast import in_parallel


def test_a_bare_memory_gets_its_defaults_and_can_be_recalled_at_once(agent):
    response = agent.send("POST", "/memories", {"content": "The staging database is reset on Fridays."})

    memory = response.json()
    assert (response.status_code, response["ETag"]) == (201, '"1"')
    assert memory == {
        "id": memory["id"],
        "content": "The staging database is reset on Fridays.",
        "scope": "/agent/scout",
        "categories": [],
        "importance": 0.5,
        "metadata": {},
        "source": None,
        "private": False,
        "observed_at": memory["observed_at"],
        "expires_at": None,
        "thread": None,
        "speaker": None,
        "fact": None,
        "related": [],
        "valid_until": None,
        "entities": [],
        "status": "active",
        "version": 1,
        "author": "scout",
        "superseded_by": None,
        "analysis": "none",
        "analysis_error": None,
        "key": None,
        "value": None,
        "created_at": memory["created_at"],
        "updated_at": memory["created_at"],
    }
    assert agent.get(f"/memories/{memory['id']}") | {"related": []} == memory
    assert agent.recall("when is staging wiped?") == [memory["content"]]


def test_every_field_comes_back_as_it_was_given(agent):
    fields = {
        "content": "  Khách thích <b>cà phê</b> sữa đá 🙂\n<|endoftext|> 100% ",
        "scope": "/shared/khách/客户",
        "categories": ["đồ uống", "偏好"],
        "importance": 0.9,
        "metadata": {"city": "Đà Nẵng", "nested": {"seats": [1, 2.5, None]}},
        "source": "ticket 12",
        "private": True,
        "observed_at": "2024-03-01T09:30:00Z",
        "expires_at": "2999-01-01T00:00:00Z",
        "thread": "call-1",
        "speaker": "Lan",
    }

    stored = agent.get(f"/memories/{agent.post('/memories', fields, 201)['id']}")

    assert {name: stored[name] for name in fields} == fields


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("2024-03-01T09:30:00", "2024-03-01T09:30:00Z"),
        ("2024-03-01T09:30:00+07:00", "2024-03-01T02:30:00Z"),
        ("2024-03-01", "2024-03-01T00:00:00Z"),
    ],
)
def test_times_are_kept_in_utc(agent, given, stored):
    assert agent.remember("x", observed_at=given)["observed_at"] == stored


def test_without_a_scope_it_lands_in_root_and_a_scope_wins_over_root(agent):
    assert agent.remember("a", root="shared/crew/")["scope"] == "/shared/crew"
    assert agent.remember("b", root="/shared/crew", scope="/shared/other")["scope"] == "/shared/other"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"content": " \n"}, "content"),
        ({"content": 5}, "content"),
        ({"content": "x" * 32_001}, "content"),
        ({"importance": 1.1}, "importance"),
        ({"importance": "0.5"}, "importance"),
        ({"importance": 10**400}, "importance"),
        ({"private": "yes"}, "private"),
        ({"metadata": {"a": "é" * 9_000}}, "metadata"),
        ({"metadata": []}, "metadata"),
        ({"categories": "one"}, "categories"),
        ({"categories": ["ok", " "]}, "categories.1"),
        ({"observed_at": "yesterday"}, "observed_at"),
        ({"observed_at": "0001-01-01T00:00:00+10:00"}, "observed_at"),
        ({"scope": "/shared//a"}, "scope"),
        ({"scope": "/shared/../a"}, "scope"),
        ({"scope": ""}, "scope"),
        ({"scope": "/shared" + "/a" * 16}, "scope"),
        ({"scope": "/shared/" + "字" * 340}, "scope"),
        ({"root": "/shared/\n"}, "root"),
        ({"author": "admin"}, "author"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(agent, fields, named):
    problem = agent.post("/memories", {"content": "x", **fields}, 400)

    assert list(problem["errors"]) == [named]
    assert problem["detail"].startswith(named)
    assert agent.all("/memories") == []


@pytest.mark.parametrize("text", ["a\x00b", "a\ud800b"])
def test_text_that_postgresql_cannot_store_is_refused_in_any_field(agent, text):
    texts = [{name: text} for name in ("content", "scope", "source", "thread", "speaker", text)]
    for fields in [*texts, {"categories": [text]}, {"metadata": {"k": text}}, {"metadata": {text: 1}}]:
        assert "NUL" in agent.post("/memories", {"content": "x", **fields}, 400)["detail"]
    agent.post("/memories/recall", {"query": text}, 400)


def test_the_longest_content_is_found_by_its_last_word(agent):
    content = "filler " * 4_570 + "zanzibar"
    agent.remember(content)
    agent.remember("something else")

    assert agent.recall("zanzibar")[0] == content


def test_a_batch_answers_in_order_and_folds_its_own_repeats(agent):
    drafts = [{"content": "one"}, {"content": "two"}, {"content": "ONE", "categories": ["n"]}]

    results = agent.post("/memories/batch", {"memories": drafts}, 201)["results"]

    assert [(m["content"], m["categories"]) for m in results] == [("one", ["n"]), ("two", []), ("one", ["n"])]
    assert len(agent.all("/memories")) == 2


def test_a_batch_is_all_or_nothing(agent):
    good = {"content": "fine"}

    agent.post("/memories/batch", {"memories": [good, {"content": "x", "scope": "/secret"}]}, 403)
    long = agent.post("/memories/batch", {"memories": [good, {"content": "x" * 32_001}]}, 400)
    blank = agent.post("/memories/batch", {"memories": [good, {"content": ""}]}, 400)
    many = agent.post("/memories/batch", {"memories": [good] * 1_001}, 400)

    assert list(long["errors"]) == list(blank["errors"]) == ["memories.1.content"]
    assert "1,000" in many["detail"]
    assert agent.all("/memories") == []


def test_a_repeat_confirms_the_memory_that_is_there(team, agent):
    first = agent.remember(
        "Prefers  email",
        scope="/shared",
        categories=["a"],
        importance=0.8,
        observed_at="2024-01-01T00:00:00Z",
        expires_at="2999-01-01T00:00:00Z",
    )
    repeat = {
        "content": "prefers EMAIL ",
        "scope": "/shared",
        "categories": ["b"],
        "observed_at": "2024-06-01T00:00:00Z",
    }

    again = team.agent("helper").post("/memories", repeat, 200)

    changes = {"categories": ["a", "b"], "observed_at": "2024-06-01T00:00:00Z", "expires_at": None, "version": 2}
    assert again == first | changes | {"updated_at": again["updated_at"]}
    last = agent.all(f"/memories/{first['id']}/history")[-1]
    assert (last["action"], last["actor"]) == ("memory.confirmed", "helper")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"content": "Alice owes Bob"}, {"content": "Bob owes Alice"}),
        ({"content": "bán nhà"}, {"content": "bàn nhà"}),
        ({"content": "rooms 1 2"}, {"content": "rooms 12"}),
        ({"content": "客户喜欢咖啡"}, {"content": "客户讨厌啤酒"}),
        ({"scope": "/shared/a"}, {"scope": "/shared/b"}),
        ({"metadata": {"customer": 1}}, {"metadata": {"customer": 2}}),
        ({"private": True}, {"private": False}),
        ({"thread": "t"}, {"thread": "t"}),
    ],
)
def test_look_alikes_stay_apart(agent, one, other):
    for fields in (one, other):
        agent.post("/memories", {"content": "Prefers email", **fields}, 201)


@pytest.mark.parametrize(
    ("one", "other"), [("客户 要求退款。", "客户要求退款。"), ("Hà Nội", "Ha\u0300 No\u0323\u0302i")]
)
def test_spacing_and_unicode_form_do_not_make_a_new_memory(agent, one, other):
    assert agent.remember(one)["id"] == agent.remember(other)["id"]


def test_twenty_identical_writes_at_once_make_one_memory(agent):
    statuses = in_parallel(lambda _: agent.send("POST", "/memories", {"content": "once"}).status_code, range(20))

    assert sorted(statuses) == [200] * 19 + [201]
    assert [memory["version"] for memory in agent.all("/memories")] == [20]


def test_batches_over_the_same_scopes_in_opposite_orders_do_not_deadlock(agent):
    def write(number):
        drafts = [{"content": f"note {number % 4}", "scope": f"/shared/{n}"} for n in range(12)]
        agent.post("/memories/batch", {"memories": drafts[:: 1 if number % 2 else -1]}, 201)

    in_parallel(write, range(8))

    assert agent.get("/scopes")["count"] == 48
