from datetime import timedelta

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard_app.demo.story import turned_back
from dashboard_app.views.connect import CLIENTS
from team_app.services.tenants import set_quotas
from tests.knowledge_app.library import Library
from tests.rollbook_core.reading.files import picture


def overview(team, role="owner", **query):
    return team.signed_in(role).get(f"/t/{team.name}/", query)


def test_the_checklist_follows_what_the_tenant_holds_and_then_goes(team):
    def done():
        return [step.done for step in overview(team).context["steps"]]

    assert done() == [False] * 7
    assert "YOUR_API_KEY" in overview(team).text
    team.admin.remember("Tea at four.")
    assert done() == [True, True] + [False] * 5
    team.admin.recall("tea")
    Library(team).send("Refunds", "They take five days.")
    team.member("viewer")
    team.admin.put("/masking", {"kinds": []})
    assert done() == [True] * 6 + [False]
    team.signed_in("owner").post(
        "/accounts/password/set/", dict.fromkeys(["password1", "password2"], "a long walk home")
    )
    assert "Get started" not in overview(team).text


def test_the_charts_count_writes_recalls_and_refusals_on_their_days(team, other_team, agent):
    with turned_back(timedelta(days=10)):
        agent.remember("Tea at four.")
    other_team.admin.remember("Not ours.")
    agent.post("/memories", {"content": "No.", "scope": "/elsewhere"}, 403)
    for visit in (1, 2):
        agent.remember(f"Visit {visit}.")
        agent.recall("tea")
        charts = overview(team).context["activity"]
        assert {name: each.total for name, each in charts.items()} == {
            "writes": visit + 1,
            "recalls": visit,
            "refusals": 1,
        }
        assert [charts["writes"].bars[day].value for day in (-11, -1)] == [1, visit]
    assert overview(team, days=7).context["activity"]["writes"].total == 2
    assert overview(team, days="all").status_code == 400


def test_a_viewer_sees_no_trace_of_a_private_memory_or_of_the_trail(team, agent):
    agent.remember("The code is 4471.", private=True)
    page = overview(team, "viewer")
    assert page.context["counts"]["memories"] == 0
    assert "4471" not in page.text
    assert "Refusals" not in page.text
    assert "4471" in overview(team).text


def test_a_proposal_waits_for_those_who_may_decide_it(team, agent):
    team.admin.post("/entities", {"type": "customer", "name": "Globex"})
    agent.post("/entities/customer/globex/proposals", {"attributes": {"tier": "gold"}})
    assert "Globex" in overview(team, "admin").text
    assert "Globex" not in overview(team, "editor").text


def test_a_failed_job_leads_to_its_document(team):
    file = SimpleUploadedFile("scan.png", picture())
    team.admin.post("/collections", {"name": "scans"})
    document = team.admin.upload("/collections/scans/documents", {"file": file})
    team.run_jobs()
    (failure,) = overview(team).context["failures"]
    assert (failure.label, failure.url) == ("Reading scan.png", f"/t/{team.name}/knowledge/documents/{document['id']}")
    assert overview(team, "editor").context["failures"] == []


def test_a_quota_shows_once_it_is_nearly_full(team):
    set_quotas(actor=team.system, limits={"memories": 1})
    assert "quota is" not in overview(team).text
    team.admin.remember("Tea at four.")
    assert "The memories quota is full" in overview(team).text


def test_each_client_has_a_snippet_with_this_servers_address(team):
    client = team.signed_in("viewer")
    for name, each in CLIENTS.items():
        text = client.get(f"/t/{team.name}/connect", {"client": name}).text
        assert settings.BASE_URL in each.snippet
        assert f'client={name}" aria-current' in text
        assert "YOUR_ROLLBOOK_URL" not in text
