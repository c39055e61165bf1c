import pytest

MARKUP = '"><img src=x>'


@pytest.fixture
def get(team):
    client = team.signed_in("editor")
    return lambda page, **query: client.get(f"/t/{team.name}/{page}", query)


def listed(response):
    return [memory.content for memory in response.context_data["table"].rows]


def test_search_finds_parts_of_words_whatever_their_case_and_accents(get, agent):
    texts = ["Đơn hàng của chị Hương", "王伟喜欢绿茶", "Discount of 50% for Acme", "Заказ Ивана"]
    for text in texts:
        agent.remember(text)
    for words, text in zip(["huong don", "绿茶", "% ACM", "иван"], texts, strict=True):
        assert listed(get("memories", q=words)) == [text]


def test_filters_narrow_the_list_and_a_bad_one_is_refused(get, team, agent):
    agent.remember("One", scope="/shared/a", categories=["x"])
    team.admin.remember("Two", scope="/shared/ab")
    agent.delete(f"/memories/{agent.remember('Gone')['id']}")
    assert listed(get("memories", scope="shared/a/")) == listed(get("memories", category="x")) == ["One"]
    assert listed(get("memories", author="admin")) == ["Two"]
    assert listed(get("memories", status="forgotten")) == ["Gone"]
    for bad in ({"status": "odd"}, {"scope": "/a//b"}, {"sort": "odd"}, {"cursor": "odd"}):
        assert get("memories", **bad).status_code == 400


def test_the_list_and_the_playground_show_and_filter_by_entity(get, agent):
    agent.post("/entities", {"type": "customer", "name": "Acme", "key": "acme"})
    agent.remember("Likes tea", entities=["customer/acme"])
    agent.remember("Other tea")
    assert "/entities/customer/records/acme" in get("memories").text
    assert listed(get("memories", entity="customer/acme")) == ["Likes tea"]
    for half_typed in ("cust", "customer/", "customer/ac", "nothing/x"):
        response = get("memories", entity=half_typed)
        assert listed(response) == []
        assert response.context_data["unknown"]
    recalled = get("playground", query="tea", entities="customer/acme").text
    assert "Likes tea" in recalled
    assert "Other tea" not in recalled


def test_paging_keeps_the_sort_and_shows_every_memory_once(get, agent):
    agent.post("/memories/batch", {"memories": [{"content": f"n{n}", "importance": n / 100} for n in range(53)]})
    first = get("memories", sort="-importance")
    assert "?sort=-importance&amp;cursor=" in first.text
    second = get("memories", sort="-importance", cursor=first.context_data["table"].cursor)
    assert listed(first) + listed(second) == [f"n{n}" for n in reversed(range(53))]


def test_htmx_gets_only_the_table_from_the_same_url(team, agent):
    agent.remember("One")
    headers = {"HX-Request": "true", "HX-Target": "results"}
    fragment = team.signed_in("viewer").get(f"/t/{team.name}/memories", headers=headers).text
    assert fragment.strip().startswith('<div id="results"')
    assert "One" in fragment


def test_a_private_memory_shows_to_admins_only(team, agent):
    memory = agent.remember("The secret plan", scope="/shared/hidden", private=True)
    for path in ("memories", f"memories/{memory['id']}", "scopes", "playground?query=plan"):
        assert "/shared/hidden" in team.signed_in("admin").get(f"/t/{team.name}/{path}").text
        assert "/shared/hidden" not in team.signed_in("editor").get(f"/t/{team.name}/{path}").text


def test_history_says_what_changed_and_who_changed_it_on_every_page_of_it(get, team, agent):
    path = f"memories/{agent.remember('Pay on Monday')['id']}"
    team.admin.patch(f"/{path}", {"content": "Pay on Friday", "categories": ["billing"]})
    for step in range(19):
        agent.patch(f"/{path}", {"importance": step / 100})
    first = get(path)
    assert "Pay on <del>Monday</del>" in first.text
    changers = {fact.name: fact.changed_in.actor.name for fact in first.context_data["facts"] if fact.changed_in}
    assert changers == {"categories": "admin", "importance": "scout"}
    assert "added this memory" in get(path, cursor=first.context_data["table"].cursor).text


def test_the_tree_counts_below_each_scope_and_leads_to_deeper_ones(get, agent):
    agent.remember("One", scope="/shared/a/b/deep")
    agent.remember("Two", scope="/shared/a")
    response = get("scopes")
    top = response.text
    assert response.context_data["top"].count == 2
    assert "1 below" in top
    assert ">deep<" not in top
    assert ">deep<" in get("scopes", path="/shared/a/b").text


def test_markup_stays_text_on_every_page(get, team):
    writer = team.agent(MARKUP, write=["/"])
    texts = dict.fromkeys(["source", "thread", "speaker"], MARKUP)
    memory = writer.remember(MARKUP, scope=f"/{MARKUP}/{MARKUP}", categories=[MARKUP], metadata={MARKUP: 1}, **texts)
    path = f"memories/{memory['id']}"
    writer.patch(f"/{path}", {"content": f"{MARKUP} again"})
    for response in (
        *map(get, ["memories", path, f"{path}/edit", "scopes"]),
        get("memories", q=MARKUP, scope=MARKUP, category=MARKUP),
        get("scopes/forget", scope=MARKUP),
        get("playground", query=MARKUP),
    ):
        assert "&lt;img" in response.text
        assert "<img src=x" not in response.text
