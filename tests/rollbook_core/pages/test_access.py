"""Every route below /t/<tenant>/, whichever app adds it."""

from urllib.parse import quote

import pytest
from django.test import Client
from django.urls import reverse

from rollbook.urls import page_routes
from rollbook_core.tenants.models import Role
from team_app.services import create_tenant

HTMX = {"HX-Request": "true"}


def attempts(tenant):
    """Each route's rule, with a URL and a method that reach it."""
    for route in page_routes:
        url = reverse(route.name, kwargs={"tenant": tenant, **dict.fromkeys(route.pattern.converters, 1)})
        for method in set(route.callback.rule.methods) - {"HEAD"}:
            yield route.callback.rule, method, url


def denied(team):
    return [event["action"] for event in team.events() if event["outcome"] == "denied"]


def test_every_page_declares_who_may_use_it():
    assert [str(route.pattern) for route in page_routes if not hasattr(route.callback, "rule")] == []


def test_a_signed_out_visitor_is_sent_to_sign_in_from_every_page(team):
    client = Client()
    for _, method, url in attempts(team.name):
        assert client.generic(method, url).url.startswith("/accounts/login/?next="), url


def test_an_outsider_cannot_tell_a_tenant_from_a_missing_one(team, other_team):
    client = other_team.signed_in("owner")
    missing = client.get("/t/no-such-tenant/memories")
    assert missing.status_code == 404
    for _, method, url in attempts(team.name):
        response = client.generic(method, url)
        assert (response.status_code, response.content) == (404, missing.content), url


@pytest.mark.slow
@pytest.mark.parametrize("role", [Role.VIEWER, Role.EDITOR, Role.ADMIN])
def test_a_member_below_a_pages_role_is_refused_and_audited(team, role):
    client = team.signed_in(role.value)
    beyond = [attempt for attempt in attempts(team.name) if not role.includes(attempt[0].role)]
    for _, method, url in beyond:
        assert client.generic(method, url).status_code == 403, url
    assert sorted(denied(team)) == sorted(rule.action for rule, _, _ in beyond)


@pytest.mark.slow
def test_no_page_crashes_on_unknown_ids_or_an_empty_form(team):
    client = team.signed_in("owner")
    for _, method, url in attempts(team.name):
        assert client.generic(method, url).status_code < 500, url


def test_an_expired_sign_in_sends_htmx_back_to_the_whole_page(team):
    headers = {**HTMX, "HX-Current-URL": f"http://testserver/t/{team.name}/scopes"}
    response = Client().post(f"/t/{team.name}/scopes/forget", headers=headers)
    assert response["HX-Redirect"] == f"/accounts/login/?next=/t/{team.name}/scopes"


def test_a_refusal_reaches_htmx_as_a_toast(team):
    response = team.signed_in("viewer").get(f"/t/{team.name}/memories/new", headers=HTMX)
    assert (response.status_code, response["HX-Retarget"]) == (403, "#toasts")
    assert "This needs the role editor, and yours is viewer." in response.text
    assert "<html" not in response.text


def test_nul_is_refused_in_the_path_the_query_and_a_form(team):
    client, root = team.signed_in("editor"), f"/t/{team.name}"
    for response in (
        client.get(f"{root}/memories/a%00"),
        client.get(f"{root}/memories?q=a%00"),
        client.post(f"{root}/memories/new", {"content": "a\0"}),
    ):
        assert response.status_code == 400
        assert "NUL" in response.text
    assert client.get("/t/a%00/memories").status_code == 404


def test_a_post_without_the_csrf_token_changes_nothing(team):
    client = Client(enforce_csrf_checks=True)
    client.force_login(team.member("editor").user)
    response = client.post(f"/t/{team.name}/memories/new", {"content": "Hi", "scope": "/a", "importance": 0.5})
    assert response.status_code == 403
    assert "This form has expired" in response.text
    assert team.admin.all("/memories") == []


def test_pages_allow_no_inline_code_no_framing_and_no_caching(team):
    response = team.signed_in("viewer").get(f"/t/{team.name}/memories")
    policy = response["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert "no-store" in response["Cache-Control"]


@pytest.mark.parametrize("name", ["Đội hỗ trợ", "编辑部", "50% <b>off?#"])
def test_a_tenant_may_be_named_in_any_script(team, name):
    name = f"{name} {team.name}"
    response = Client().get(create_tenant(name=name).login_url, follow=True)
    assert response.redirect_chain[-1][0] == f"/t/{quote(name)}/"
    assert f'href="/t/{quote(name)}/" aria-current="page"' in response.text
    assert "<b>" not in response.text
