import pytest

from memory_app.selectors import neighbours
from memory_app.services.pairs import queue_comparing


@pytest.fixture
def found(team, agent):
    """The open pairs, once new memories have been compared."""

    def pairs(reader=agent):
        queue_comparing(actor=team.system)
        team.run_jobs()
        return reader.all("/pairs")

    return pairs


@pytest.fixture
def pair(agent, found):
    agent.remember("Lan likes tea", scope="/shared", categories=["tea"])
    agent.remember("Lan hates tea", scope="/shared")
    return found()[0]


def settle(agent, pair, choice, expect=200, **body):
    return agent.post(f"/pairs/{pair['id']}/settle", {"choice": choice, **body}, expect)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("older", "newer", "kind"),
    [
        ("Likes tea", "Hates tea", "conflict"),
        ("The launch is on 1 March", "The launch is on 1 May", "conflict"),
        ("Lan eats pork", "Lan does not eat pork", "conflict"),
        ("Lan prefers email", "Lan prefers to be reached by email", "duplicate"),
        ("客户喜欢喝咖啡", "客户不喜欢喝咖啡", "conflict"),
        ("Khách hàng thích trà xanh", "Khách hàng rất thích trà xanh", "duplicate"),
        ("客户喜欢咖啡", "服务器在河内", None),
        ("Khách hàng thích trà xanh", "Máy chủ đặt tại Hà Nội", None),
        ("Lan prefers to be reached by email", "Minh prefers to be reached by email", None),
    ],
)
def test_likely_pairs_are_listed_and_nothing_changes_by_itself(agent, found, older, newer, kind):
    agent.remember(older)
    agent.remember(newer)
    listed = [(each["older"]["content"], each["newer"]["content"], each["kind"]) for each in found()]
    assert listed == ([(older, newer, kind)] if kind else [])
    assert len(agent.all("/memories")) == 2


def test_an_old_memory_is_found_by_its_terms_beyond_the_window(agent, found, monkeypatch):
    monkeypatch.setattr(neighbours, "WINDOW", 2)
    for text in ["Lan likes tea", "The server is slow", "Invoices go out monthly", "The roof leaks"]:
        agent.remember(text)
    assert found() == []
    agent.remember("Lan hates tea")
    assert [each["older"]["content"] for each in found()] == ["Lan likes tea"]


def test_scopes_threads_and_private_memories_are_kept_apart(team, agent, found):
    other = team.agent("other")
    agent.remember("Lan likes tea", scope="/shared")
    agent.remember("Lan hates tea", scope="/shared/deeper")
    agent.remember("Lan hates tea", scope="/shared", thread="call")
    for text in ("Lan hates tea", "Lan loves tea"):
        other.remember(text, scope="/shared", private=True)
    (private,) = found(other)
    assert (found(), found(team.admin)) == ([], [])
    settle(agent, private, "keep_both", 404)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("choice", "body", "left"),
    [
        ("keep_newer", {}, ["Lan hates tea"]),
        ("keep_older", {}, ["Lan likes tea"]),
        ("keep_both", {}, ["Lan hates tea", "Lan likes tea"]),
        ("merge", {"content": "Lan now hates tea"}, ["Lan now hates tea"]),
    ],
)
def test_a_settled_pair_is_not_raised_again_even_after_a_restore(agent, found, pair, choice, body, left):
    assert settle(agent, pair, choice, **body)["settled_by"] == "scout"
    assert sorted(agent.recall("tea")) == left
    settle(agent, pair, "keep_both", 409)
    for side in ("older", "newer"):
        agent.post(f"/memories/{pair[side]['id']}/restore", {"version": 1})
    assert (len(agent.recall("tea")), found()) == (2, [])


def test_what_the_model_superseded_and_a_person_restored_is_not_raised_again(agent, judge, now, found):
    judge.says("Hates tea", action="supersede", other="Likes tea")
    likes = agent.remember("Likes tea")
    now(agent.remember("Hates tea"))
    agent.post(f"/memories/{likes['id']}/restore")
    assert (found(), len(agent.recall("tea"))) == ([], 2)


def test_three_look_alikes_are_settled_one_pair_after_another(agent, found, pair):
    agent.remember("Lan likes tea a lot", scope="/shared")
    while pairs := found():
        settle(agent, pairs[-1], "keep_newer")
    assert agent.recall("tea") == ["Lan likes tea a lot"]


def test_an_edit_voids_an_open_pair(agent, found, pair):
    agent.patch(f"/memories/{pair['older']['id']}", {"content": "The roof leaks"})
    assert found() == []


def test_settling_is_refused_without_a_grant_on_a_stale_version_or_with_bad_input(team, agent, found, pair):
    settle(team.agent("reader", read=["/shared"]), pair, "keep_both", 403)
    settle(agent, pair, "keep_newer", 412, older_version=2)
    settle(agent, pair, "merge", 400)
    settle(agent, pair, "keep_both", 400, content="x")
    agent.remember("The roof leaks", scope="/shared")
    assert settle(agent, pair, "merge", 409, content="The roof leaks")["code"] == "duplicate"
    assert found() == [pair]
