"""A fact counts wherever it stands in a long text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.search.indexing import EDITION
from rollbook_core.search.models import Entry, Partition, Vector
from rollbook_core.search.passages import LONGEST_PART, part_spans
from rollbook_core.search.switching import check_index

ENGLISH = " ".join(f"On day {n} the team reviewed the quarterly shipping figures and moved on." for n in range(30))
VIETNAMESE = " ".join(f"Ngày {n}, cả nhóm xem lại số liệu giao hàng của quý rồi chuyển việc khác." for n in range(30))
CHINESE = "".join(f"第{n}天，团队回顾了本季度的发货数据，然后讨论了别的事情。" for n in range(40))
OTHERS = [f"Customer {n} {habit}" for n in range(8) for habit in ("plays tennis", "pays by card", "has a dog")]
FACT, QUESTION = "Maya cannot eat shellfish.", "Who has a seafood allergy?"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("around", "fact", "question"),
    [
        (ENGLISH, FACT, QUESTION),
        (VIETNAMESE, "Chị Mai không ăn được tôm cua.", "Ai bị dị ứng hải sản?"),
        (CHINESE, "小梅不能吃虾和螃蟹。", "谁对海鲜过敏？"),
    ],
    ids=["English", "Vietnamese", "Chinese"],
)
def test_a_memory_is_found_and_served_by_the_part_that_matches(agent, around, fact, question):
    agent.post("/memories/batch", {"memories": [{"content": text} for text in OTHERS]})
    long = agent.remember(f"{around} {fact} {around}")

    best = agent.post("/memories/recall", {"query": question})["results"][0]

    assert (best["id"], best["content"], fact in best["passage"]) == (long["id"], long["content"], True)
    assert len(best["passage"].encode()) < 700
    assert fact in agent.post("/context", {"query": question, "max_tokens": 700})["text"]


@pytest.mark.slow
def test_a_message_and_a_store_item_are_found_by_their_last_sentence(agent):
    said = [{"role": "user", "content": text} for text in (f"{ENGLISH} {FACT}", *OTHERS)]
    agent.post("/sessions/chat/messages", {"messages": said})
    for key, message in enumerate(said):
        agent.put("/store/items", {"namespace": ["shared"], "key": str(key), "value": {"text": message["content"]}})

    message = agent.post("/sessions/chat/recall", {"query": QUESTION})["results"][0]
    item = agent.post("/store/items/search", {"namespace_prefix": ["shared"], "query": QUESTION})["items"][0]

    assert (FACT in message["passage"], FACT in item["passage"], item["key"]) == (True, True, "0")


@pytest.mark.slow
def test_what_an_earlier_release_indexed_is_rebuilt_in_the_background(team, agent):
    agent.post("/memories/batch", {"memories": [{"content": text} for text in (*OTHERS, f"{ENGLISH} {FACT}")]})

    def index():
        with team.transaction():
            entries = Entry.objects.order_by("item").values_list("traits", "parts", "length")
            return list(entries), Vector.objects.count(), list(Partition.objects.values_list("parts", "edition"))

    fresh = index()
    with team.transaction():
        Vector.objects.exclude(part=0).delete()
        Entry.objects.update(traits=0, parts=0, version=0)
        Partition.objects.update(edition=EDITION - 1, parts=0, version=0)
    assert agent.recall("shellfish")[0].endswith(FACT)

    check_index(actor=team.system)
    team.run_jobs()

    assert index() == fresh
    assert agent.recall(QUESTION)[0].endswith(FACT)


@given(
    st.lists(st.sampled_from(["word ", "字", "ก", ". ", "。", "\n", "x" * 300, "🙂", "，"]), max_size=400).map("".join)
)
def test_the_parts_hold_all_of_a_text_in_order(text):
    spans = part_spans(text)
    parts = [text[start:end] for start, end in spans]
    assert not parts or "".join("".join(parts).split()) == "".join(text.split())
    assert all(len(part.encode()) <= LONGEST_PART for part in parts)
