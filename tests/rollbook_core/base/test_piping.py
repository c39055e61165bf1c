from datetime import UTC, datetime, timedelta

import pytest
from django.db import DataError, connection

from memory_app.models import Memory
from rollbook_core.base import piping
from rollbook_core.base.sql import bigints, insert_all, overlapping, select, send, unsaved

DIVIDE = "SELECT 1 / %s::int"


def test_values_keep_their_types_and_a_percent_sign_stays(team):
    moment = datetime(2025, 3, 1, tzinfo=UTC)
    with team.system.statements():
        assert select("SELECT %(a)s::text || '%%', %(b)s, %(a)s::text", {"b": moment, "a": "%s"}) == [
            ("%s%", moment, "%s")
        ]
        assert select("SELECT %b::bigint[], %s::int", [bigints([-1, 2**62]), None]) == [([-1, 2**62], None)]


def test_a_statement_works_again_after_it_has_failed_and_after_a_rollback(team):
    for _ in range(2):
        with pytest.raises(DataError), team.system.transaction():
            select(DIVIDE, [0])
        with pytest.raises(DataError), team.system.statements():
            select(DIVIDE, [0])
        with team.system.statements():
            assert select(DIVIDE, [1]) == [(1,)]


def test_a_connection_keeps_only_so_many_prepared_statements(team, monkeypatch):
    monkeypatch.setattr(piping, "MOST_PREPARED", 5)
    with team.system.transaction():
        assert [select(f"SELECT {number}", []) for number in range(20)] == [[(number,)] for number in range(20)]
        assert select("SELECT count(*) FROM pg_prepared_statements", [], prepare=False)[0][0] <= 6


@pytest.mark.parametrize("then", [lambda: None, lambda: select("SELECT 1", []), lambda: Memory.objects.count()])
def test_an_error_in_what_was_sent_ahead_takes_back_the_whole_transaction(team, then):
    team.admin.remember("kept")
    with pytest.raises(DataError), team.system.transaction(), overlapping():  # noqa: PT012
        send("UPDATE memory_app_memory SET content = 'lost'", [])
        send(DIVIDE, [0])
        then()
    assert team.admin.recall("kept") == ["kept"]


def test_an_error_beside_it_leaves_the_connection_usable(team):
    with pytest.raises(KeyError), team.system.transaction(), overlapping():  # noqa: PT012
        send(DIVIDE, [0])
        raise KeyError
    assert connection.is_usable()


def test_an_unsaved_row_is_what_the_model_would_make_and_is_stored_whole(team):
    given = {"content": 'é"\\', "scope": "/a", "author": team.system.identity, "ttl": timedelta(days=400, seconds=1)}
    with team.system.transaction():
        ours, usual = unsaved(Memory, **given), Memory(**given)
        names = [field.attname for field in Memory._meta.concrete_fields if not field.name.endswith("_at")]
        assert [getattr(ours, name) for name in names] == [getattr(usual, name) for name in names]
        assert ours.categories is not unsaved(Memory).categories
        insert_all([ours])
        stored = Memory.objects.get(id=ours.id)
        assert [getattr(stored, name) for name in names] == [getattr(ours, name) for name in names]
        assert stored.created_at == ours.created_at
    with pytest.raises(TypeError, match="no field contnet"):
        unsaved(Memory, contnet="")
