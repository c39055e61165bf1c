import pytest

from tests.knowledge_app.library import Library, found
from tests.rollbook_core.reading import files

POLICIES = {
    "Refunds": "We refund any purchase within 30 days if you have the receipt.",
    "Giao hàng": "Chúng tôi giao hàng miễn phí tại Đà Nẵng trong hai ngày.",
    "保修": "所有产品的保修期为两年，保修期内免费维修。",
}


def test_each_language_finds_its_passage_and_an_unrelated_question_finds_none(agent, library):
    for title, text in POLICIES.items():
        library.add(title, text)
    questions = ["Can I get a refund on my purchase?", "giao hang mien phi o Da Nang", "产品的保修期是多久？"]

    assert [found(agent, question) for question in questions] == [[text] for text in POLICIES.values()]
    for unrelated in ("Who painted the Mona Lisa?", "Ai đã vẽ bức tranh này?", "月亮离地球有多远？"):
        assert found(agent, unrelated) == []
    assert len(found(agent, "Who painted the Mona Lisa?", min_relevance=0, limit=2)) == 2


def test_a_passage_comes_with_its_citation_and_a_receipt(team, agent, library):
    document = library.upload("Guide.pdf", files.pdf("Shipping is free.", "Returns take ten days."))

    answer = agent.post("/knowledge/search", {"query": "How long do returns take?", "explain": True})

    (hit,) = answer["results"]
    assert hit["document"] == {"id": document["id"], "title": "Guide.pdf", "version": 1}
    assert (hit["page"], hit["locator"], hit["collection"]) == (2, None, "handbook")
    assert hit["citation"] == "Guide.pdf, page 2"
    assert 0.35 <= hit["relevance"] <= 1
    assert hit["explain"]["bm25"] > 0
    items = team.admin.get(f"/receipts/{answer['receipt']}")["items"]
    assert [(item["kind"], item["id"], item["version"]) for item in items] == [("chunk", hit["id"], 1)]


@pytest.mark.slow
def test_a_passage_is_found_by_the_title_and_heading_that_it_stands_under(library):
    filler = " ".join(f"Form {number} goes to the front desk." for number in range(60))
    library.upload("parental_leave.md", f"# Adoption\n\n{filler}\n\nYou get sixteen weeks.".encode())
    library.add("Holidays", "The office is closed at New Year.")

    for query in ("parental leave", "adoption"):
        last = [text for text in library.find(query, limit=10) if text.endswith("You get sixteen weeks.")]
        assert len(last) == 1
        assert query not in last[0].lower()


def test_a_search_keeps_to_the_collections_that_it_names(team, library):
    library.add("Hours", "The shop opens at nine.")
    Library(team, "depot").add("Hours", "The depot opens at six.")

    assert library.find("opens at", collections=["depot"], min_relevance=0) == ["The depot opens at six."]
    assert len(library.find("opens at", min_relevance=0)) == 2


@pytest.mark.parametrize(
    "fault", [{"query": " "}, {"limit": 0}, {"limit": 501}, {"min_relevance": 2}, {"collections": []}, {"scope": "/"}]
)
def test_a_search_that_makes_no_sense_is_refused(agent, fault):
    assert list(agent.post("/knowledge/search", {"query": "hours", **fault}, 400)["errors"]) == list(fault)
