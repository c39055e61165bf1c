"""Routes that show a secret once, asked again under the same Idempotency-Key."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from rollbook_core.api.models import Reply
from tests.cast import Api


def once():
    return {"Idempotency-Key": uuid4().hex}


def rotation_of(team, name):
    return f"/agents/{name}/keys/{team.admin.get(f'/agents/{name}')['keys'][0]['id']}/rotate"


@pytest.mark.parametrize(
    ("path", "body"),
    [("/agents", {"name": "new"}), ("/agents/scout/keys", {}), ("/keys", {"scopes": ["/shared"], "ttl_seconds": 60})],
)
def test_a_retry_gets_the_same_key_which_the_database_cannot_show(team, agent, path, body):
    headers = once()
    first = team.admin.post(path, body, headers=headers)
    events = team.events()
    assert team.admin.post(path, body, headers=headers) == first
    assert team.events() == events
    Api(first["api_key"]).get("/me")
    with team.transaction():
        assert first["api_key"] not in Reply.objects.get().body


def test_a_key_that_rotated_itself_gets_that_answer_again_and_nothing_else(team):
    boss, headers = team.agent("boss", admin=True), once()
    path = rotation_of(team, "boss")
    first = boss.post(path, {}, headers=headers)

    assert boss.post(path, {}, headers=headers) == first
    assert Api(first["api_key"]).get("/me")["name"] == "boss"
    boss.post(path, {}, 401, headers=once())
    boss.post(path, {"overlap_seconds": 5}, 401, headers=headers)
    boss.post("/agents/boss/keys", {}, 401, headers=headers)
    Api(boss.key[:-1] + "x").post(path, {}, 401, headers=headers)
    with team.transaction():
        Reply.objects.update(created_at=timezone.now() - timedelta(minutes=11))
    boss.post(path, {}, 401, headers=headers)


def test_a_revoked_key_is_not_shown_again_what_it_made_for_another(team, agent):
    boss, headers = team.agent("boss", admin=True), once()
    boss.post(path := rotation_of(team, "scout"), {}, headers=headers)
    team.admin.delete(rotation_of(team, "boss").removesuffix("/rotate"))
    boss.post(path, {}, 401, headers=headers)


def test_a_guessable_idempotency_key_never_leads_to_a_secret(team):
    boss, headers = team.agent("boss", admin=True), {"Idempotency-Key": "rotate-1"}
    boss.post(path := rotation_of(team, "boss"), {}, headers=headers)
    boss.post(path, {}, 401, headers=headers)


def test_an_erasure_gets_past_an_answer_that_shows_a_key(team):
    team.admin.post("/agents", {"name": "new"}, headers=once())
    job = team.admin.post("/erasures", {"memories": [team.admin.remember("Tea")["id"]], "reason": "Asked."})
    team.run_jobs()
    assert team.admin.get(f"/jobs/{job['id']}")["status"] == "done"
