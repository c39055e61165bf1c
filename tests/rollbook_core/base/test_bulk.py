"""Large bodies and large reads stay small in memory."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory_app.models import Memory
from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import by_key
from rollbook_core.base.text import load_json


def test_a_body_is_counted_before_it_is_parsed(agent):
    never_closed = b'{"memories": [' + b"{}," * 300_000
    detail = agent.post("/memories/batch", never_closed, 400)["detail"]
    assert "300,002 objects and lists" in detail
    assert "at most 1,000 items" in detail


def test_what_stands_in_strings_is_not_counted(settings):
    settings.LIMITS = replace(settings.LIMITS, body_values=8)
    at_the_limit = ["\\", '"{[,' * 20, [1, 2, 3, 4, 5, 6]]
    assert load_json(json.dumps(at_the_limit).encode()) == at_the_limit
    for over in ([*at_the_limit, 7], [[], []]):
        with pytest.raises(Invalid, match="may hold at most"):
            load_json(json.dumps(over))


def test_rows_are_read_a_page_at_a_time(team, agent):
    agent.post("/memories/batch", {"memories": [{"content": letter} for letter in "abcde"]})
    with team.transaction(), CaptureQueriesContext(connection) as queries:
        rows = by_key(Memory.objects.exclude(content="c").values_list("content", flat=True), 2)
        first = {next(rows), next(rows)}
        assert (first, len(queries)) == ({"a", "b"}, 2)
        assert sorted(rows) == ["d", "e"]
        assert list(by_key(Memory.objects.none())) == []


def test_no_source_reads_through_an_iterator_that_would_load_everything():
    root = Path(__file__).parents[3]
    sources = [path for package in (*root.glob("*_app"), *root.glob("rollbook*")) for path in package.rglob("*.py")]
    assert sources
    assert [path for path in sources if ".iterator(" in path.read_text()] == []
