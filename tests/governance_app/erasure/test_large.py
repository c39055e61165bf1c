"""A large erasure deletes in batches, and takes the whole tenant's locks only for what is left."""

from datetime import timedelta

import pytest

from memory_app.services import erasing
from tests.cast import in_parallel
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import marker, once, say
from tests.governance_app.jobs import erase, finished


@pytest.fixture
def word(team, monkeypatch):
    """Held by five memories and a session in /gone, and by a reply and a receipt."""
    monkeypatch.setattr(erasing, "BATCH", 2)
    word = marker()
    drafts = [{"content": f"{word} note {number}", "scope": "/gone"} for number in range(5)]
    team.admin.post("/memories/batch", {"memories": drafts}, headers=once())
    say(team.admin, "s", f"{word} said", scope="/gone")
    team.admin.recall(f"{word} note 4", scopes=["/shared"])
    return word


def before_each_batch(monkeypatch, step):
    erase_ahead = erasing.MemoryEraser.erase_ahead

    def stepping(eraser, actor):
        step(len(eraser.memories))
        return erase_ahead(eraser, actor)

    monkeypatch.setattr(erasing.MemoryEraser, "erase_ahead", stepping)


def test_it_counts_as_its_preview_did_and_leaves_nothing(team, word):
    counts = erase(team, scope="/gone", dry_run=True)["erased"]
    assert erase(team, scope="/gone")["erased"] == counts | {"job": 1}
    assert (counts["memory"], counts["message"], counts["receipt_query"]) == (5, 1, 1)
    assert holders(word) == set()


def test_writes_go_on_between_batches_and_are_erased_if_they_belong(team, word, monkeypatch):
    def write(scope):
        if scope == "/gone":
            team.admin.recall(f"{word} note 4", scopes=["/shared"])
        return team.admin.remember(f"{word} late" if scope == "/gone" else "Stays", scope=scope)

    before_each_batch(monkeypatch, lambda left: left == 3 and in_parallel(write, ["/gone", "/shared"]))
    assert erase(team, scope="/gone")["erased"]["memory"] == 6
    assert [memory["content"] for memory in team.admin.all("/memories")] == ["Stays"]
    assert holders(word) == set()


def test_a_run_that_breaks_off_is_completed_by_the_next(team, word, monkeypatch):
    faults = [RuntimeError("The worker died.")]

    def fail_once(left):
        if left == 1 and faults:
            raise faults.pop()

    before_each_batch(monkeypatch, fail_once)
    job = team.admin.post("/erasures", {"scope": "/gone"})
    team.run_jobs()
    assert len(team.admin.all("/memories")) == 1
    team.run_jobs(within=timedelta(minutes=1))
    assert finished(team, job)["erased"]["memory"] == 5
    assert holders(word) == set()
