"""Every API route, tried by one tenant's admin with another tenant's ids. Pages are in dashboard/test_roles.py."""

import re
from itertools import count

import pytest
from drf_spectacular.generators import SchemaGenerator

from rollbook.urls import api_routes
from tests.contract.examples import EXAMPLES, NAME, inputs_of
from tests.contract.world import World
from tests.governance_app.erasure.dump import ids_in, rows_of

pytestmark = pytest.mark.slow

FREE_TEXT = {
    *("description", "content", "text", "query", "title", "reason", "override", "source", "speaker", "thread"),
    *("name", "aliases", "key", "model", "api_key", "index", "filter", "sort", "action", "month", "cursor"),
    *("key_column", "name_column", "mapping", "sheet", "tokenizer", "fact", "q", "encoding"),
    *("search", "language", "renamed_from"),
}
"""Fields that take text and refer to nothing that a tenant holds."""


def test_every_route_has_an_example():
    served = {
        (method.upper(), re.sub("<(.*?)>", r"{\1}", f"/api/v1/{route.pattern}"))
        for route in api_routes
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(route.callback.view_class, method) and route.name != "api-schema"
    }

    assert sorted(served - {(each.method, each.route) for each in EXAMPLES}) == [], "Add them to examples.py."


def test_every_field_that_can_refer_to_something_does_so_in_an_example():
    schema = SchemaGenerator().get_schema(public=True)
    named = {
        (each.method.lower(), each.route, name)
        for each in EXAMPLES
        for name, value in (each.query | (each.body or {})).items()
        if NAME.search(str(value))
    }
    fields = {
        (method, route, name)
        for route, operations in schema["paths"].items()
        for method, operation in operations.items()
        for _, name, shape in inputs_of(operation, schema)
        if takes_text(shape.get("items", shape)) and name not in FREE_TEXT
    }

    assert sorted(fields - named) == [], "Name a thing there in examples.py, or list the field as free text."


def takes_text(shape):
    return shape.get("type") == "string" and not shape.keys() & {"enum", "format"}


def with_foreign(example, own, foreign, places):
    place = count()
    return example.filled(lambda name: (foreign if next(place) in places else own)[name])


def test_another_tenants_ids_reveal_nothing_and_change_nothing(database, scripted):
    own, foreign = World(scripted), World(scripted)
    for example in EXAMPLES:
        example.filled(foreign.__getitem__)
    before = rows_of(foreign.team.tenant)
    foreign_ids, sent = ids_in(before), set()

    for example in EXAMPLES:
        places = range(len(example.names))
        for chosen in {*((place,) for place in places), tuple(places)} - {()}:
            attempt = with_foreign(example, own, foreign, chosen)
            response = attempt.send(own.admin)
            answer, sent = response.getvalue().decode(errors="replace"), sent | ids_in(repr(attempt))
            assert response.status_code < 500, (attempt, answer)
            assert foreign.secret not in answer, (attempt, answer)
            assert foreign_ids & ids_in(answer) <= sent, (attempt, answer)
            if foreign_ids & ids_in(attempt.path):
                assert response.status_code == 404, (attempt, answer)
            if response.status_code < 300:
                own.drop_spares()
        # With its own things the same request succeeds, so it was the ids that were refused.
        response = example.filled(own.__getitem__).send(own.admin)
        assert response.status_code < 300, (example, response.content)
        own.drop_spares()
    own.team.run_jobs()

    assert foreign.secret in before
    assert rows_of(foreign.team.tenant) == before
    assert foreign.secret not in rows_of(own.team.tenant)
