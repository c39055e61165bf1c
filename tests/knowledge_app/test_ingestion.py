import pytest

from knowledge_app.models import Chunk
from knowledge_app.services import ingestion
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.runner import run_job
from tests.knowledge_app.library import sections
from tests.rollbook_core.reading import files

pytestmark = pytest.mark.slow


class Killed(BaseException):
    """No handler catches it, so the job is left as a killed worker leaves it."""


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(ingestion, "INDEX_BATCH", 2)
    monkeypatch.setattr(ingestion, "WRITE_BATCH", 2)


@pytest.fixture
def embedded(monkeypatch):
    """Every text that reaches the embedder."""
    texts, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, batch: texts.extend(batch) or embed(self, batch))
    return texts


@pytest.fixture
def midway(monkeypatch):
    """Have something happen once, between the job's second batch and its third."""

    def arrange(event):
        calls, embed_texts = [], ingestion.embed_texts

        def interrupted(*arguments, **options):
            calls.append(1)
            if len(calls) == 3:
                event()
            return embed_texts(*arguments, **options)

        monkeypatch.setattr(ingestion, "embed_texts", interrupted)

    return arrange


def kill():
    raise Killed


def statuses(team, document):
    return [version["status"] for version in team.admin.all(f"/documents/{document['id']}/history")]


def test_of_a_price_list_uploaded_again_only_the_new_price_is_found(team, agent, library):
    first = library.upload("prices.csv", b"item,price\ngreen tea,10\n")
    second = library.upload("prices.csv", b"item,price\ngreen tea,12\n")

    assert (second["id"], second["version"]) == (first["id"], 2)
    assert library.find("price of green tea", min_relevance=0) == ["item: green tea | price: 12"]
    library.finish_everything()
    assert library.indexed() == 1
    assert library.contents(second, version=1) == ["item: green tea | price: 10"]
    assert agent.send("GET", f"/documents/{first['id']}/file").getvalue().endswith(b"12\n")
    agent.get(f"/documents/{first['id']}/chunks", 403, version=1)


def test_a_new_version_embeds_only_what_changed(library, embedded):
    library.add("Store", sections(8))
    embedded.clear()

    library.add("Store", "# New\n\nA first part.\n\n" + sections(8, changed=5))

    assert [text.split("\n\n")[1] for text in embedded] == ["A first part.", "Bin 5 holds nuts."]


def test_the_old_version_alone_is_served_until_the_new_one_is_whole(team, library, midway):
    document = library.add("Store", "Bin 0 holds screws.")
    seen = []
    path = f"/documents/{document['id']}"
    midway(
        lambda: seen.extend([library.find("bin", min_relevance=0), library.contents(document), team.admin.get(path)])
    )

    library.add("Store", sections(6))

    assert seen[0] == seen[1] == ["Bin 0 holds screws."]
    assert (seen[2]["status"], seen[2]["version"], seen[2]["served_version"]) == ("processing", 2, 1)
    assert 0.5 < seen[2]["progress"] < 1
    assert len(library.find("bin", min_relevance=0, limit=20)) == 6


def test_when_a_new_version_fails_the_old_one_stays_served(library):
    library.upload("guide.pdf", files.pdf("Returns take ten days."))

    failed = library.upload("guide.pdf", files.pdf("Returns take five days.", encrypt="secret"))

    assert (failed["status"], failed["version"], failed["served_version"]) == ("failed", 2, 1)
    assert library.find("How long do returns take?") == ["Returns take ten days."]


def test_a_version_that_is_given_up_halfway_leaves_no_chunk_behind(team, library, midway):
    def refuse():
        raise ingestion.OutboundError("No.")

    midway(refuse)
    document = library.add("Store", sections(6))
    assert (document["status"], library.find("bin", min_relevance=0)) == ("failed", [])

    library.finish_everything()

    with team.transaction():
        assert (Chunk.objects.count(), library.indexed()) == (0, 0)


def test_a_failed_document_can_be_tried_again(team, library, settings):
    allowed, settings.PARSE_SECONDS = settings.PARSE_SECONDS, 0
    document = library.add("Hours", "We open at nine.")
    assert document["error"]["code"] == "too_large"
    settings.PARSE_SECONDS = allowed

    retried = library.settled(team.admin.post(f"/documents/{document['id']}/retry", None, 202))

    assert (retried["status"], retried["error"], len(library.stored_files())) == ("ready", None, 1)
    team.admin.post(f"/documents/{document['id']}/retry", None, 409)


def test_a_killed_worker_is_followed_by_one_that_carries_on(library, midway, embedded):
    midway(kill)
    document = library.send("Store", sections(7))
    with pytest.raises(Killed):
        library.team.run_jobs()

    library.finish_everything()

    assert library.settled(document)["status"] == "ready"
    assert len(library.contents(document)) == library.indexed() == len(embedded) == 7


def test_a_worker_killed_while_it_wrote_chunks_leaves_no_duplicates(library, monkeypatch):
    def cut_short(*arguments, cut_chunks=ingestion.cut_chunks):
        yield from list(cut_chunks(*arguments))[:3]
        raise Killed

    document = library.send("Store", sections(5))
    with monkeypatch.context() as patch:
        patch.setattr(ingestion, "cut_chunks", cut_short)
        with pytest.raises(Killed):
            library.team.run_jobs()

    library.finish_everything()

    assert len(library.contents(document)) == library.indexed() == 5


def test_a_version_that_is_overtaken_is_never_served(team, library, midway):
    document = library.send("Store", sections(6))
    midway(lambda: library.add("Store", "The store is closed."))

    library.finish_everything()

    assert statuses(team, document) == ["skipped", "ready"]
    assert library.find("store bin", min_relevance=0) == ["The store is closed."]
    assert library.indexed() == 1


def test_an_earlier_upload_is_served_if_the_one_after_it_fails_first(team, library):
    document = library.send_file("hours.txt", b"We open at nine.")
    library.send_file("hours.txt", b"")

    for ticket in Ticket.objects.filter(tenant=team.tenant, queue="bulk").order_by("-id"):
        run_job(ticket.tenant_id, ticket.job_id)

    assert statuses(team, document) == ["ready", "failed"]
    assert library.contents(document) == ["We open at nine."]


def test_a_document_deleted_during_ingestion_stays_deleted(team, library, midway):
    document = library.send("Store", sections(6))
    midway(lambda: team.admin.delete(f"/documents/{document['id']}"))

    library.finish_everything()

    with team.transaction():
        assert (Chunk.objects.count(), library.indexed(), library.stored_files()) == (0, 0, [])
    assert not Ticket.objects.filter(tenant=team.tenant, queue="bulk").exists()


def test_a_long_document_makes_way_for_one_that_waits(team, library, monkeypatch):
    monkeypatch.setattr(ingestion, "TURN_SECONDS", 0)
    long, short = library.send("Store", sections(6)), library.send("Hours", "We open at nine.")

    library.finish_everything()

    assert [event["target"] for event in team.events(action="document.ready")] == [long["id"], short["id"]]


def test_without_its_embedder_a_document_is_found_by_keywords_and_embedded_later(team, library, monkeypatch, embedded):
    def away(*arguments):
        raise EmbedderUnavailable("Away.")

    with monkeypatch.context() as patch:
        patch.setattr(LocalEmbedder, "embed", away)
        patch.setattr(LocalEmbedder, "count_tokens", away)
        assert library.add("Hours", "We open at nine.")["status"] == "ready"
        assert library.find("open at nine") == ["We open at nine."]

    library.finish_everything()

    assert embedded == ["We open at nine.\n\nHours"]
