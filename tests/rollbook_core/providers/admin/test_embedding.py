"""Memories, while their embedder changes or fails."""

from datetime import timedelta

import pytest
from django.utils import timezone

from rollbook_core.base.errors import Invalid
from rollbook_core.providers.admin.services import choose_local_model
from rollbook_core.providers.admin.tasks import follow_embedder_changes
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.model_files import DEFAULT_MODEL, ENGLISH_MODEL
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search import tasks
from rollbook_core.search.models import Vector
from tests.cast import in_parallel
from tests.scripted import failure, hang

CAR, TEA = "Minh drives a red car.", "Lan drinks green tea."
SOON = timedelta(minutes=1)


@pytest.fixture
def notes(agent, scripted):
    """Two memories, with vectors from the local model. Only an embedder finds the first by `automobile`."""
    scripted.synonyms = {"automobile": "car"}
    agent.post("/memories/batch", {"memories": [{"content": CAR}, {"content": TEA}]})


def best(agent, query):
    answer = agent.post("/memories/recall", {"query": query})
    return answer["results"] and answer["results"][0]["content"], [notice["code"] for notice in answer["notices"]]


def lengths(team):
    with team.transaction():
        return sorted(len(vector) for vector in Vector.objects.values_list("embedding", flat=True))


def settle(team, within=timedelta()):
    """Finish a switch, and the pass that follows it."""
    team.run_jobs(within=within)
    with team.transaction():
        assert ModelSettings.objects.exclude(check_vectors_at=None).update(check_vectors_at=timezone.now())
    follow_embedder_changes(team.system)
    team.run_jobs()


def test_the_old_vectors_serve_throughout_a_switch_from_384_to_768_dimensions(
    team, agent, scripted, notes, monkeypatch
):
    assert lengths(team) == [384, 384]
    job = scripted.serve(team, "embedding")["embedding_job"]
    agent.remember("Hoa plays chess.")
    assert (best(agent, "xe hơi"), scripted.embedded) == ((CAR, []), [])

    seen = []

    def look(_):
        progress = team.admin.get("/providers")["embedding_job"]["progress"]
        return round(progress, 2), lengths(team), best(agent, "xe hơi")

    def look_before_the_second_record(request):
        if request.json()["input"] == [TEA]:
            seen.extend(in_parallel(look, [None]))
        return scripted.vectors(request)

    monkeypatch.setattr(tasks, "BATCH", 1)
    scripted.stop_embedding(look_before_the_second_record)
    team.run_jobs()
    assert seen == [(0.33, [384, 384, 384, 768], (CAR, []))]
    assert team.admin.get(f"/jobs/{job['id']}")["result"] == {"embedded": 3}
    assert (best(agent, "automobile"), scripted.embedded[-1]) == ((CAR, []), "automobile")
    assert team.admin.get("/providers")["embedding_job"] is None
    settle(team)
    assert (lengths(team), best(agent, "automobile")) == ([768] * 3, (CAR, []))


def test_a_deleted_embedder_serves_until_the_local_model_has_taken_over(team, agent, embedding_model, notes):
    team.admin.delete("/providers/embedding")
    assert best(agent, "automobile") == (CAR, [])
    assert "automobile" in embedding_model.embedded
    sent = len(embedding_model.requests)
    settle(team)
    assert (lengths(team), best(agent, "xe hơi")) == ([384, 384], (CAR, []))
    assert len(embedding_model.requests) == sent
    with team.transaction():
        assert ModelSettings.objects.get().outgoing == {}


def test_an_embedder_that_is_replaced_because_it_is_down_holds_nothing_up(team, agent, embedding_model, notes):
    embedding_model.stop_embedding(failure(401))
    team.admin.delete("/providers/embedding")
    agent.remember("Hoa plays chess.")
    assert best(agent, "cờ vua") == ("Hoa plays chess.", ["vectors_pending"])
    team.run_jobs()
    assert best(agent, "xe hơi") == (CAR, [])


def test_switching_back_half_way_needs_no_wait(team, agent, scripted, notes):
    scripted.stop_embedding(failure(503))
    scripted.serve(team, "embedding")
    team.admin.delete("/providers/embedding")
    settle(team)
    assert (lengths(team), best(agent, "xe hơi"), scripted.requests) == ([384, 384], (CAR, []), [])


def test_a_collection_keeps_its_vectors_until_its_new_embedder_has_all(team, agent, scripted):
    team.admin.post("/collections", {"name": "law"})
    team.admin.post("/collections/law/documents", {"title": "Cars", "text": CAR})
    team.run_jobs()
    scripted.serve(team, "embedding", "legal", default=False)
    team.admin.patch("/collections/law", {"embedder": "legal"})

    answer = agent.post("/knowledge/search", {"query": "Minh lái xe hơi màu gì?"})
    assert ([hit["content"] for hit in answer["results"]], answer["notices"], scripted.requests) == ([CAR], [], [])
    settle(team)
    assert agent.post("/knowledge/search", {"query": "red car"})["notices"] == []
    assert (lengths(team), scripted.embedded[-1]) == ([768], "red car")


def test_a_tenant_chooses_among_the_built_in_embedders(team, agent, notes, settings):
    choose_local_model(actor=team.admin.actor, model=ENGLISH_MODEL)
    assert best(agent, "xe hơi") == (CAR, [])
    assert embedder_for(team.system).key == DEFAULT_MODEL
    settle(team)
    assert (embedder_for(team.system).key, lengths(team)) == (ENGLISH_MODEL, [384, 384])
    assert best(agent, "automobile") == (CAR, [])

    with pytest.raises(Invalid, match="Choose one of"):
        choose_local_model(actor=team.admin.actor, model="someone/else")
    settings.EMBEDDER = "the/operators"
    with pytest.raises(Invalid, match="operator has chosen"):
        choose_local_model(actor=team.admin.actor, model=DEFAULT_MODEL)


def test_only_a_change_of_the_vectors_in_use_embeds_again(team, embedding_model, notes):
    assert embedding_model.serve(team, "embedding", api_key="sk-rotated")["embedding_job"] is None
    assert embedding_model.serve(team, "embedding", "spare", model="other", default=False)["embedding_job"] is None
    assert embedding_model.serve(team, "chat")["embedding_job"] is None
    assert embedding_model.serve(team, "embedding", dimensions=256)["embedding_job"]["status"] == "queued"
    settle(team)
    assert lengths(team) == [256, 256]


@pytest.mark.slow
@pytest.mark.parametrize("reply", [failure(500), failure(429), failure(401), hang()], ids=["500", "429", "401", "hang"])
def test_while_the_provider_is_down_writes_succeed_and_recall_says_keywords(
    team, agent, embedding_model, settings, reply
):
    settings.EMBEDDING_SECONDS = 0.3
    embedding_model.synonyms = {"automobile": "car"}
    embedding_model.stop_embedding(reply)
    agent.remember(CAR)
    agent.remember(TEA)
    assert best(agent, "green tea") == (TEA, ["keywords_only"])
    assert len(embedding_model.requests) == 1, "After one failure, nobody waits for it."
    assert team.admin.get("/providers/embedding")["failure"]["detail"].startswith("The provider")

    embedding_model.embed()
    team.run_jobs()
    assert best(agent, "automobile") == (CAR, [])
    assert team.admin.get("/providers/embedding")["failure"] is None


def test_the_job_waits_for_as_long_as_the_provider_is_down(team, agent, scripted, notes):
    scripted.stop_embedding(failure(503))
    job = scripted.serve(team, "embedding")["embedding_job"]
    for _ in range(7):
        team.run_jobs(within=SOON)
    assert (team.admin.get(f"/jobs/{job['id']}")["status"], lengths(team)) == ("queued", [384, 384])
    assert best(agent, "xe hơi") == (CAR, [])
    scripted.embed()
    settle(team, SOON)
    assert lengths(team) == [768, 768]


def test_requests_try_again_after_the_rest(agent, embedding_model, notes, settings):
    settings.EMBEDDING_REST_SECONDS = 0
    embedding_model.embed(failure(500))
    assert best(agent, "red car") == (CAR, ["keywords_only"])
    assert best(agent, "automobile") == (CAR, [])


def test_nobody_calls_before_retry_after_has_passed(team, agent, embedding_model, settings):
    settings.EMBEDDING_REST_SECONDS = 0
    embedding_model.embed(failure(429, retry_after=600))
    agent.remember(CAR)
    team.run_jobs()
    assert best(agent, "red car") == (CAR, ["keywords_only"])
    assert len(embedding_model.requests) == 1


def test_one_tenants_failure_does_not_keep_another_from_the_same_server(team, other_team, agent, embedding_model):
    embedding_model.serve(other_team, "embedding")
    embedding_model.embed(failure(401))
    agent.remember(CAR)
    other_team.admin.remember(TEA)
    assert (lengths(team), lengths(other_team)) == ([], [768])


def test_a_model_swapped_behind_its_name_is_caught_before_vectors_mix(team, agent, embedding_model, notes):
    embedding_model.dimensions = 512
    assert best(agent, "green tea") == (TEA, ["keywords_only"])
    assert "Set the provider's dimensions to 512" in team.admin.get("/providers/embedding")["failure"]["detail"]
    embedding_model.serve(team, "embedding", dimensions=512)
    settle(team)
    assert (lengths(team), best(agent, "automobile")) == ([512, 512], (CAR, []))


def test_a_change_by_the_operator_is_noticed_once(team, agent, scripted, notes, settings):
    follow_embedder_changes(team.system)
    team.run_jobs()
    server_wide = {"base_url": scripted.base_url, "model": "operators", "api_key": ""}
    settings.SERVER_PROVIDERS = {"chat": None, "embedding": server_wide}
    assert (best(agent, "xe hơi"), scripted.requests) == ((CAR, []), [])
    follow_embedder_changes(team.system)
    settle(team)
    assert lengths(team) == [768, 768]
    follow_embedder_changes(team.system)
    assert team.admin.get("/providers")["embedding_job"] is None


def test_a_write_that_was_under_way_during_a_change_gets_its_new_vector_later(team, agent, embedding_model):
    def switch_meanwhile(request):
        in_parallel(lambda _: embedding_model.serve(team, "embedding", dimensions=256), [None])
        return embedding_model.vectors(request)

    follow_embedder_changes(team.system)
    embedding_model.embed(switch_meanwhile)
    agent.remember(CAR)
    team.run_jobs()
    assert lengths(team) == [768]
    settle(team)
    assert lengths(team) == [256]


def test_a_collection_whose_embedder_is_deleted_falls_back_to_the_tenants(team, agent, embedding_model):
    embedding_model.serve(team, "embedding", "legal", dimensions=256, default=False)
    team.admin.post("/collections", {"name": "law", "embedder": "legal"})
    team.admin.post("/collections/law/documents", {"title": "Cars", "text": CAR})
    team.run_jobs()
    assert lengths(team) == [256]
    team.admin.delete("/providers/legal")
    settle(team)
    assert lengths(team) == [768]
    assert [hit["content"] for hit in agent.post("/knowledge/search", {"query": "red car"})["results"]] == [CAR]
