import unicodedata

import pytest

from dashboard_app.views.search import excerpt
from rollbook_core.providers.local import default_embedder
from tests.knowledge_app.library import Library


def search(team, text, role="viewer"):
    return team.signed_in(role).get(f"/t/{team.name}/search", {"q": text})


def test_one_embedding_finds_all_three_kinds_and_leaves_no_receipt(team, monkeypatch):
    team.admin.post("/entities", {"type": "customer", "name": "Refund desk"})
    team.admin.remember("A refund above $200 needs approval.")
    team.admin.remember("The office plants are watered on Mondays.")
    Library(team).send("Handbook", "A refund takes five days.")
    team.run_jobs()
    kind, calls = type(default_embedder()), []
    embed = kind.embed
    monkeypatch.setattr(kind, "embed", lambda self, texts: calls.append(texts) or embed(self, texts))

    found = search(team, "refund").context["found"]
    assert (len(found.records), len(found.memories), len(found.documents)) == (1, 1, 1)
    assert calls == [["refund"]]
    assert team.admin.all("/receipts") == []
    document, chunk, _ = found.documents[0]
    url = f"/t/{team.name}/knowledge/documents/{document.public_id}?chunk={chunk.public_id}"
    assert url in search(team, "refund").text
    assert team.signed_in("viewer").get(url).context["sought"] == chunk


def test_a_half_typed_name_or_title_is_found(team):
    team.admin.post("/entities", {"type": "customer", "name": "Nguyễn Thu Hà"})
    Library(team).send("Handbook", "A refund takes five days.")
    assert "<mark>Nguy</mark>ễn Thu Hà" in search(team, "nguy").text
    assert len(search(team, "HANDB").context["found"].documents) == 1


def test_private_forgotten_and_other_tenants_memories_stay_out(team, other_team, agent):
    agent.remember("The safe's code is 4471.", private=True)
    agent.delete("/memories/" + agent.remember("The safe's code was 1200.")["id"])
    other_team.admin.remember("The safe's code is 9999.")
    assert "Nothing matches" in search(team, "safe code", "editor").text
    assert [memory.content for memory, _ in search(team, "safe code", "admin").context["found"].memories] == [
        "The safe's code is 4471."
    ]


@pytest.mark.parametrize(
    ("text", "status"), [(" ", 200), ("(?*\\", 200), ("a/b/c", 200), ("x" * 501, 400), ("\0", 400)]
)
def test_any_text_gets_an_answer(team, text, status):
    assert search(team, text).status_code == status


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        ("<b>Tea</b> is steamed", "is tea", "&lt;b&gt;<mark>Tea</mark>&lt;/b&gt; is steamed"),
        (unicodedata.normalize("NFD", "Đơn hàng trễ"), "don tre", "<mark>Đơn</mark> hàng <mark>trễ</mark>"),
        ("发票抬头须写全称", "发票抬头", "<mark>发票抬头</mark>须写全称"),
        ("用Zalo联系", "zalo", "用<mark>Zalo</mark>联系"),
        ("İzmir tea", "tea", "İzmir <mark>tea</mark>"),
        ("Tea", "?", "Tea"),
    ],
)
def test_an_excerpt_marks_the_words_of_the_query(text, query, shown):
    assert excerpt(text, query) == shown


def test_an_excerpt_of_a_long_text_begins_near_the_match():
    shown = excerpt("word " * 200 + "refund " + "word " * 200, "refund")
    assert shown.startswith("…word")
    assert shown.endswith("…")
    assert "<mark>refund</mark>" in shown[:70]
