"""An erasure in the midst of other work. Each test erases from inside a step of that work, from another connection."""

import zlib
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from entities_app.services.importing import running
from governance_app.services.traces import Traces
from knowledge_app.services import ingestion
from memory_app.services import recall, remember
from memory_app.services.erasing import NAMES_FOR_EVERY_LOCK_SLOT
from rollbook_core.search import tasks as embedding
from rollbook_core.search.models import Vector
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.runner import run_job
from rollbook_core.tenants.transactions import LOCK_SLOTS
from tests.cast import in_parallel
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import Customer, marker, say
from tests.governance_app.jobs import finished
from tests.scripted import failure


@pytest.fixture
def erase_now(team):
    """Runs that one job, as a second worker would."""

    def work(body):
        started = team.admin.post("/erasures", body)
        with team.transaction():
            job = Job.objects.get(public_id=started["id"])
        run_job(team.tenant.id, job.id)
        return team.admin.get(f"/jobs/{started['id']}")["status"]

    def erase(**body):
        erase.statuses += in_parallel(work, [body])

    erase.statuses = []
    yield erase
    assert erase.statuses == ["done"]


@pytest.fixture
def erase_before(monkeypatch, erase_now):
    def arrange(owner, name, **body):
        original = getattr(owner, name)

        def step(*arguments, **options):
            monkeypatch.setattr(owner, name, original)
            erase_now(**body)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, step)

    return arrange


def settle(team):
    team.run_jobs()
    team.run_jobs(within=timedelta(minutes=1))


def test_analysis_neither_merges_it_nor_files_others_under_its_name(team, agent, judge, erase_now):
    word = marker()
    agent.remember(f"{word} likes green tea", scope=f"/agent/scout/{word}")
    team.run_jobs()
    agent.remember("She likes green tea")
    verdict = {"scope": word, "action": "merge", "other": f"{word} likes green tea", "merged": f"{word} likes tea"}
    judge.says("She likes green tea", **verdict)
    judge.server.answer(lambda body: erase_now(scope=f"/agent/scout/{word}") or judge.reply(body), {"memories": []})
    settle(team)
    assert (holders(word), agent.recall("tea")) == (set(), ["She likes green tea"])


@pytest.mark.slow
@pytest.mark.parametrize("by", ["entity", "scope"])
def test_promotion_stores_nothing(team, agent, chat_model, erase_now, by):
    lan = Customer().created_by(agent) if by == "entity" else Customer()
    body = {"entity": lan.reference} if by == "entity" else {"scope": "/shared"}
    say(agent, "call", f"I am {lan.name} and I live in Hue.", entities=[lan.reference] if by == "entity" else [])
    chat_model.answer(lambda _: erase_now(**body) or {"facts": [f"{lan.name} lives in Hue."]})
    job = agent.post("/sessions/call/close", query={"scope": "/shared"})
    settle(team)
    assert (holders(lan.word), agent.get(f"/jobs/{job['id']}")["error"]["code"]) == (set(), "erased")


def test_a_summary_is_not_saved(team, agent, chat_model, erase_now):
    word = marker()
    chat_model.answer(lambda _: erase_now(scope="/shared") or f"They spoke of {word}.")
    say(agent, "call", *[f"Turn {number} of {word}." for number in range(21)])
    settle(team)
    assert holders(word) == set()


def test_ingestion_writes_no_chunk(team, library, erase_before):
    word = marker()
    document = library.send("Contract", f"The fee for {word} is ten.")
    erase_before(ingestion, "cut_chunks", documents=[document["id"]])
    settle(team)
    assert (holders(word), library.indexed()) == (set(), 0)


@pytest.mark.slow
def test_an_import_that_names_it_is_stopped_and_says_why(team, erase_before):
    lan = Customer().created_by(team.admin)
    file = SimpleUploadedFile("customers.csv", f"name,tier\nMinh,gold\n{lan.name},gold\n".encode())
    job = team.admin.upload("/entities/import", {"file": file, "type": "customer"})
    erase_before(running._Import, "_import_rows", entity=lan.reference)
    settle(team)
    job = team.admin.get(f"/jobs/{job['id']}")
    assert (holders(lan.word), job["status"], "An erasure stopped" in job["error"]["detail"]) == (set(), "failed", True)


def test_embedding_writes_no_vector(team, agent, embedding_model, erase_before):
    team.run_jobs()
    embedding_model.stop_embedding(failure(400))
    memory = agent.remember("Lan is ill")
    embedding_model.embed()
    erase_before(embedding, "embed_with", memories=[memory["id"]])
    settle(team)
    with team.transaction():
        assert not Vector.objects.exists()


def test_a_write_that_had_already_found_the_record_is_refused(agent, erase_before):
    lan = Customer().created_by(agent)
    erase_before(remember, "lock_scopes", entity=lan.reference)
    refusal = agent.post("/memories", {"content": f"{lan.name} is ill", **lan.about}, 400)
    assert (list(refusal["errors"]), holders(lan.word)) == (["entities"], set())


def test_it_is_not_done_until_the_files_are_gone_and_then_counts_as_it_first_did(team, library, monkeypatch):
    word = marker()
    job = team.admin.post("/erasures", {"documents": [library.add("Contract", f"For {word}.")["id"]]})
    with monkeypatch.context() as away:
        away.setattr(default_storage, "delete", lambda name: 1 / 0)
        team.run_jobs()
    assert (team.admin.get(f"/jobs/{job['id']}")["status"], holders(word)) == ("queued", {"files/documents"})
    settle(team)
    assert (finished(team, job)["erased"]["file"], holders(word)) == (1, set())


def test_the_lock_on_everything_takes_every_slot():
    assert len({zlib.crc32(name.encode()) % LOCK_SLOTS for name in NAMES_FOR_EVERY_LOCK_SLOT}) == LOCK_SLOTS


def test_a_recall_that_it_overtakes_leaves_no_name_in_its_receipt(team, agent, erase_before):
    lan = Customer().created_by(agent)
    erase_before(recall, "write_receipt", entity=lan.reference)
    agent.recall(f"what does {lan.name} want")
    other = agent.post("/memories/recall", {"query": "bolts"})["receipt"]
    assert (holders(lan.word), team.admin.get(f"/receipts/{other}")["query"]) == (set(), "bolts")


def test_a_recall_just_before_its_commit_leaves_none_either(team, agent, monkeypatch):
    lan, erase = Customer().created_by(agent), Traces.erase

    def recalling(traces, marks):
        monkeypatch.setattr(Traces, "erase", erase)
        in_parallel(agent.recall, [f"what does {lan.name} want"])
        erase(traces, marks)

    monkeypatch.setattr(Traces, "erase", recalling)
    result = finished(team, team.admin.post("/erasures", {"entity": lan.reference}))
    assert (holders(lan.word), result["erased"]["receipt_query"]) == (set(), 1)
