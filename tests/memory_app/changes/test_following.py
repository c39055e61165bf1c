import numpy as np
import pytest

from memory_app.changes.intent import asks_about_the_past
from memory_app.changes.model import vocabulary
from memory_app.changes.subjects import Subjects
from memory_app.changes.vocabulary import keys_of
from memory_app.models import Memory
from memory_app.services.pairs import queue_comparing
from rollbook_core.search.terms import document_terms
from tests.talk import turn

FEBRUARY, JUNE, NOVEMBER = (f"2025-{month}-10T00:00:00Z" for month in ("02", "06", "11"))
OLD, NEW, ASKED = "I'm on the Basic plan", "I upgraded to Pro yesterday", "Which plan is the customer on?"
BYSTANDERS = ["The parcel smelled of lavender", "Thanks for the quick answer", "I have a tortoise", "It is snowing"]
may_outdate = Subjects().may_outdate


def tell(agent, earlier, later, **fields):
    agent.post("/memories/batch", {"memories": [{"content": each, **fields} for each in BYSTANDERS]})
    return agent.remember(earlier, observed_at=FEBRUARY, **fields), agent.remember(later, observed_at=JUNE, **fields)


def hits(agent, query, **options):
    return agent.post("/memories/recall", {"query": query, **options})["results"]


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        (OLD, NEW, ASKED),
        ("I live in Denver", "We relocated to Seattle in May", "Where does the customer live?"),
        ("Tôi sống ở Huế", "Tôi vừa chuyển vào Đà Nẵng rồi", "Khách hàng sống ở đâu?"),
        ("我开的是本田", "上个月换了一辆宝马", "客户开什么车？"),
        ("I'm engaged to Priya", "The wedding was on Saturday, and we're off on honeymoon", "Is the customer married?"),
        ("Order 4102 has not shipped yet", "Order 4102 arrived this morning", "What is the status of order 4102?"),
        ("My son plays the violin", "He has switched to the drums", "Which instrument does their son play?"),
    ],
)
def test_the_later_memory_comes_first_and_the_earlier_says_so(agent, earlier, later, question):
    old, new = tell(agent, earlier, later)
    found = hits(agent, question, explain=True)
    assert [(each["id"], each["outdated_by"]) for each in found[:2]] == [(new["id"], None), (old["id"], new["id"])]
    assert found[0]["explain"]["outdates"] == found[1]["explain"]["outdated"] > 0.5
    assert [each["score"] for each in found] == sorted((each["score"] for each in found), reverse=True)
    assert new["related"][0] == {"id": old["id"], "content": earlier}
    assert agent.get(f"/memories/{old['id']}")["status"] == "active"


@pytest.mark.parametrize(
    "options", [{"limit": 1}, {"min_relevance": 0.4}, {"weights": {"recency": 0}}, {"depth": "deep"}]
)
def test_no_option_serves_the_earlier_one_ahead(agent, options):
    tell(agent, OLD, NEW)
    assert agent.recall("Basic plan", **options)[0] == NEW


def test_a_filter_is_kept_even_for_a_successor(agent):
    tell(agent, OLD, NEW)
    assert [(each["content"], each["outdated_by"]) for each in hits(agent, ASKED, until=FEBRUARY)] == [(OLD, None)]


def test_of_three_values_the_last_is_first(agent):
    tell(agent, "I live in Denver", "I moved to Seattle")
    agent.remember("I have moved to Boston now", observed_at=NOVEMBER)
    assert agent.recall("Where does the customer live?")[0] == "I have moved to Boston now"


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ("I'm allergic to kiwi", "I'm also allergic to walnuts", "What is the customer allergic to?"),
        ("I live in Denver", "My mother has moved to Seattle", "Where does the customer live?"),
        ("Alice lives in Denver", "Bob moved to Seattle", "Where does Alice live?"),
        ("小王住在杭州", "小李搬到南京了", "小王住在哪里？"),
        ("Order 4102 has not shipped yet", "Order 6630 arrived this morning", "What is the status of order 4102?"),
        ("订单4102还没发货", "订单4101已经签收了", "订单4102什么状态？"),
        ("My address is 5 Mill Lane, Bath", "Send this gift to my aunt at 2 Elm Row, Hull", "What is my address?"),
        ("Số của mình là 0903 111 222", "Số của vợ mình là 0912 444 555", "Số điện thoại của khách?"),
        ("My mother lives in Denver", "I moved to Seattle", "Where does my mother live?"),
        ("I live in Denver", "I'm thinking about Seattle, maybe some day", "Where does the customer live?"),
        ("Tôi sống ở Huế", "Nhà cậu tôi vừa chuyển vào Đà Nẵng", "Khách hàng sống ở đâu?"),
        ("我住在杭州", "我妈妈搬到南京了", "客户住在哪里？"),
    ],
)
def test_what_still_holds_is_not_marked(agent, first, second, question):
    tell(agent, first, second)
    found = hits(agent, question)
    assert [each["outdated_by"] for each in found] == [None] * len(found)
    assert first in [each["content"] for each in found[: 2 if "allergic" in first else 1]]


@pytest.mark.parametrize("question", ["Where did the customer live before?", "Where did they live in March?"])
def test_a_question_about_the_past_gets_the_earlier_one(agent, question):
    tell(agent, "I live in Denver", "I moved to Seattle")
    assert agent.recall(question)[:2] == ["I live in Denver", "I moved to Seattle"]


def test_which_questions_are_about_the_past():
    past = ["What was her old number?", "Where did he use to work?", "Trước đây khách ở đâu?", "他以前住哪？"]
    present = [
        "How old is she?",
        "What is his first name?",
        "What do they use to pay?",
        "Khách đang ở đâu?",
        "他住哪？",
    ]
    assert [each for each in past + present if asks_about_the_past(each)] == past


@pytest.mark.parametrize(
    "difference",
    [{"scope": "/b"}, {"about": ["ent_b"]}, {"speaker": "Minh"}, {"fact": "other"}, {"public_id": "mem_rejected"}],
)
def test_only_a_memory_of_the_same_subject_may_outdate(difference):
    same = {"scope": "/a", "about": ["ent_a"], "speaker": "Lan", "fact": "plan"}
    earlier = Memory(content=OLD, holds_despite=["mem_rejected"], **same)
    assert may_outdate(earlier, Memory(content=NEW, **same))
    assert not may_outdate(earlier, Memory(content=NEW, **same | difference))


def test_anothers_private_memory_is_neither_followed_nor_related(team, agent):
    team.agent("other").remember(NEW, scope="/shared", private=True, observed_at=JUNE)
    agent.remember(OLD, scope="/shared", observed_at=FEBRUARY)
    assert [(each["content"], each["outdated_by"]) for each in hits(agent, ASKED)] == [(OLD, None)]
    related = agent.remember("I switched to the Enterprise plan", scope="/shared")["related"]
    assert [each["content"] for each in related] == [OLD]


@pytest.mark.parametrize("cached", [True, False])
def test_a_batch_says_what_each_may_outdate(agent, settings, cached):
    settings.SEARCH_CACHE_BYTES *= cached
    batch = [{"content": text} for text in (OLD, "I have a tortoise", NEW)]
    results = agent.post("/memories/batch", {"memories": batch})["results"]
    assert [[each["content"] for each in result["related"][:1]] for result in results] == [[], [], [OLD]]
    assert agent.recall(ASKED)[0] == NEW


def test_a_large_batch_lists_only_what_is_much_alike(agent, monkeypatch):
    monkeypatch.setattr("memory_app.api.memories.CLOSELY_COMPARED", 2)
    batch = [{"content": text} for text in (OLD, "I have a tortoise", "I am on the Basic plan now")]
    results = agent.post("/memories/batch", {"memories": batch})["results"]
    assert [[each["content"] for each in result["related"]] for result in results] == [[], [], [OLD]]


def test_the_context_marks_the_earlier_one_and_never_serves_it_alone(agent):
    long = NEW + ", after we had talked it over with the whole team for quite a long while"
    tell(agent, OLD, long)
    lines = agent.post("/context", {"query": ASKED})["text"].splitlines()
    assert lines[3:5] == [f"- [scout, 2025-06-10] {long}", f"- [scout, earlier, probably outdated, 2025-02-10] {OLD}"]
    for tokens in range(50, 130, 8):
        text = agent.post("/context", {"query": ASKED, "max_tokens": tokens})["text"]
        assert OLD not in text or long in text


def memories_in(answer):
    """Each line's text, with whether it is marked."""
    lines = answer["context"]["text"].partition("<memories>\n")[2].partition("\n</memories>")[0].splitlines()
    return [(line.partition("] ")[2], "probably outdated" in line) for line in lines]


@pytest.mark.parametrize(
    ("earlier", "reply", "later", "question"),
    [
        ("I'm on Basic", "Got it, you're on Basic.", "I upgraded to Pro", "Which plan am I on?"),
        ("Tôi sống ở Huế", "Dạ, em đã ghi lại.", "Tôi vừa chuyển vào Đà Nẵng rồi", "Tôi đang sống ở đâu?"),
        ("我开的是本田", "好的，记下了。", "上个月换了一辆宝马", "我开什么车？"),
    ],
)
def test_a_turn_knows_what_a_later_conversation_changed(agent, earlier, reply, later, question):
    turn(agent, *BYSTANDERS[:2], earlier, {"role": "assistant", "content": reply}, session="first")
    told = turn(agent, later, session="second")
    assert (earlier, True) in memories_in(told)
    assert told["context"]["text"].count(later) == 1
    lines = memories_in(turn(agent, question, session="third"))
    assert lines[0] == (later, False)
    assert (earlier, True) in lines[1:3]


def test_a_change_early_in_a_long_conversation_still_comes_with_what_it_outdates(agent):
    turn(agent, OLD, session="first")
    turn(agent, NEW, *(f"Parcel {number} has a dent" for number in range(25)), session="second")
    text = turn(agent, "Which plan am I on?", session="second")["context"]["text"]
    assert text.index(NEW) < text.index("probably outdated") < text.index(OLD)


def test_a_context_marks_a_clear_change_that_its_query_does_not_ask_about(agent):
    tell(agent, "I live in Denver", "I moved to Seattle")
    text = agent.post("/context", {"query": "Which animal do I have?"})["text"]
    assert text.index("Seattle") < text.index("probably outdated") < text.index("Denver")


def test_a_change_whose_earlier_value_is_gone_outdates_nothing_else(team, agent):
    agent.remember("Has a cat called Mít", observed_at=FEBRUARY)
    agent.remember("She has just moved to Đà Nẵng", observed_at=JUNE)
    assert not any(each["outdated_by"] for each in hits(agent, "Which pet does she have?"))
    assert "probably outdated" not in team.signed_in("editor").get(f"/t/{team.name}/current").text


def test_unrelated_notes_and_codes_keep_their_places(agent):
    notes = ["The guarantee lasts two years", "An invoice goes out monthly", "4,380,000", "A customer", "KT-7315-C"]
    agent.post("/memories/batch", {"memories": [{"content": each} for each in notes]})
    for query, note in (("guarantee", notes[0]), ("invoice", notes[1]), ("4380000", notes[2]), ("KT7315C", notes[4])):
        found = hits(agent, query)
        assert (found[0]["content"], [each for each in found if each["outdated_by"]]) == (note, [])


def test_an_assistant_does_not_outdate_its_user():
    user, assistant = (Memory(content=OLD, role=role, speaker=role) for role in ("user", "assistant"))
    assert (may_outdate(user, assistant), may_outdate(assistant, user)) == (False, True)
    assert not may_outdate(*(Memory(content=OLD, role="user", speaker=name) for name in ("Lan", "Minh")))


def test_the_fitted_vocabulary_has_the_terms_that_the_index_makes():
    """If this fails, terms are made in another way now, and the weights need fitting again."""
    for text in ("I moved to London", "Tôi sống ở Hà Nội", "我住在北京"):
        assert np.isin(keys_of(np.array(list(document_terms(text).counts))), vocabulary().keys).mean() > 0.6


def test_another_embedder_finds_a_change_by_its_terms(embedding_model, agent):
    tell(agent, OLD, NEW)
    assert agent.recall(ASKED)[:2] == [NEW, OLD]


def test_as_of_gives_what_held_then(agent):
    for name, at in (("Basic", FEBRUARY), ("Pro", JUNE), ("Team", NOVEMBER)):
        agent.remember(f"On the {name} plan", fact="plan", observed_at=at)
    times = ["2025-01-01T00:00:00Z", FEBRUARY, "2025-06-09T23:59:59Z", JUNE, "2026-01-01T00:00:00Z"]
    held = [[text.split()[2] for text in agent.recall("plan", as_of=at)] for at in times]
    assert held == [[], ["Basic"], ["Basic"], ["Pro"], ["Team"]]
    assert agent.recall("plan", scopes=["/"]) == ["On the Team plan"]
    context = agent.post("/context", {"query": "plan", "as_of": JUNE})["text"]
    assert ("Pro" in context, "Basic" in context, "Team" in context) == (True, False, False)


def test_as_of_keeps_to_grants_and_leaves_out_what_is_forgotten(team, agent):
    old = team.admin.remember(OLD, scope="/theirs", fact="plan", observed_at=FEBRUARY)
    team.admin.remember(NEW, scope="/theirs", fact="plan", observed_at=JUNE)
    assert (agent.recall("plan", as_of=FEBRUARY), team.admin.recall("plan", as_of=FEBRUARY)) == ([], [OLD])
    team.admin.delete(f"/memories/{old['id']}")
    assert team.admin.recall("plan", as_of=FEBRUARY) == []


def test_a_fact_that_changes_back_is_current_again_and_keeps_its_past(agent):
    first, second = "I'm on the Basic plan.", "I'm on the Pro plan."
    for text, at in ((first, FEBRUARY), (second, JUNE), (first, NOVEMBER)):
        agent.post("/memories/extract", {"text": text, "store": True, "observed_at": at})
    assert agent.recall(ASKED)[0] == first
    assert agent.recall(ASKED, as_of="2025-03-01T00:00:00Z") == [first]
    assert agent.recall(ASKED, as_of="2025-07-01T00:00:00Z")[0] == second


def test_tidying_lists_a_guess_and_keeping_both_ends_it(team, agent):
    tell(agent, OLD, NEW)
    queue_comparing(actor=team.system)
    team.run_jobs()
    (pair,) = agent.all("/pairs")
    assert (pair["older"]["content"], pair["newer"]["content"], pair["kind"]) == (OLD, NEW, "conflict")
    agent.post(f"/pairs/{pair['id']}/settle", {"choice": "keep_both"})
    assert not any(each["outdated_by"] for each in hits(agent, ASKED))


@pytest.mark.parametrize(("outdated", "status", "folded"), [("true", "superseded", True), ("false", "active", False)])
def test_a_person_confirms_or_rejects_a_guess_in_one_click(team, agent, outdated, status, folded):
    agent.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    old, new = tell(agent, OLD, NEW, entities=["customer/lan"])
    editor, root = team.signed_in("editor"), f"/t/{team.name}"
    shown = editor.get(f"{root}/current?entity=customer/lan").text
    assert (
        shown.index("I upgraded")
        < shown.index("1 earlier value")
        < shown.index("Basic plan")
        < shown.index("Both hold")
    )
    editor.post(f"{root}/memories/{old['id']}/outdated", {"by": new["id"], "outdated": outdated})
    shown = editor.get(f"{root}/current?scope=/agent").text
    assert ("1 earlier value" in shown, "probably outdated" in shown) == (folded, False)
    assert agent.get(f"/memories/{old['id']}")["status"] == status
    assert not any(each["outdated_by"] for each in hits(agent, ASKED))


def test_a_number_in_a_question_names_its_subject_unless_it_is_being_checked(agent):
    tell(agent, "We have 10 seats", "We now have 25 seats")
    agent.remember("Table 7 ordered the soup", observed_at=FEBRUARY)
    agent.remember("Table 9 ordered the salad instead", observed_at=JUNE)
    assert agent.recall("Do they still have 10 seats?")[0] == "We now have 25 seats"
    assert agent.recall("What has table 7 ordered?")[0] == "Table 7 ordered the soup"


def test_what_happened_in_a_conversation_is_not_outdated_and_what_holds_is(agent):
    tell(agent, "I live in Denver", "I moved to Seattle", thread="chat")
    assert not any(each["outdated_by"] for each in hits(agent, "What did they say about Denver?"))
    for question in ("Where do they live?", "Where did they live before?", "Where did they live in March?"):
        assert any(each["outdated_by"] for each in hits(agent, question))
