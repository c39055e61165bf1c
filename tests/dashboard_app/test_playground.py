import json
import shlex

import pytest


@pytest.fixture
def ask(team, agent):
    agent.remember("Ann's invoices go out on Mondays.", scope="/shared/billing", metadata={"seats": 12})
    agent.remember("The office cat is called Mochi.", scope="/shared/office")
    client = team.signed_in("viewer")
    return lambda **query: client.get(f"/t/{team.name}/playground", query)


def test_it_shows_results_in_order_with_why_each_ranked(ask):
    page = ask(query="when are invoices sent").text
    assert page.index("go out on Mondays") < page.index("Mochi")
    assert "BM25" in page


def test_its_curl_line_gets_the_same_results_from_the_api(ask, team):
    options = {"scopes": "/shared", "filter": '{"seats": {"$gte": 10}}', "since": "2020-01-01", "weights": "on"}
    context = ask(query="Ann's $invoices", limit=5, **options).context_data
    body = json.loads(shlex.split(context["curl"])[-1])
    shown = [hit.memory.content for hit in context["recalled"].hits]
    assert team.admin.recall(**body) == shown == ["Ann's invoices go out on Mondays."]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"scopes": "/a//b"}, "empty segment"),
        ({"filter": "{"}, "not valid JSON"),
        ({"filter": '{"a": {"$near": 1}}'}, "Unknown operator"),
        ({"limit": 0}, "greater than or equal to 1"),
    ],
)
def test_a_bad_option_is_named_and_never_ignored(ask, option, message):
    response = ask(query="invoices", **option)
    assert response.status_code == 400
    assert message in response.text
    assert "Mondays" not in response.text
