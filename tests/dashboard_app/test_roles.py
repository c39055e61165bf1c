"""Every page and action against every role, an outsider and a signed-out visitor. The rows are in routes/."""

import inspect
import pkgutil
import re
from collections import defaultdict
from importlib import import_module
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import URLPattern, resolve, reverse

from rollbook.urls import page_routes, urlpatterns
from rollbook_core.audit.models import Event
from rollbook_core.tenants.models import Role
from team_app.services import add_member
from tests.dashboard_app import routes
from tests.governance_app.erasure.dump import ids_in, rows_of

pytestmark = pytest.mark.slow

ALERT = re.compile(r'(?:role="alert"|class="empty").*?</p>', re.DOTALL)
AREAS = {
    found.name: import_module(f"{routes.__name__}.{found.name}") for found in pkgutil.iter_modules(routes.__path__)
}
# Pages outside any tenant have no roles. Those with a secret in their path are tested with it, in tests/team.
SITE_PAGES = {
    "anyone": {
        *("account_login", "account_signup", "account_inactive", "api-docs", "login-link", "invitation"),
        *("account_reset_password", "account_reset_password_done", "account_reset_password_from_key"),
        *("account_reset_password_from_key_done", "sign-up-finish", "account_logout"),
        *("openid_connect_login", "openid_connect_callback", "words"),
    },
    "signed in": {
        *("home", "tenants", "account", "account-confirm", "account-unite", "account-locale", "sign-in-required"),
        *("account_change_password", "account_set_password", "account_reauthenticate", "oauth-authorize"),
    },
}


def furnished(request, team, area, role):
    """Make what the area's rows need, and return a function that tries one."""
    member = team.member("editor" if role == "viewer" else role).user.email
    fixtures = [request.getfixturevalue(name) for name in list(inspect.signature(area.furnish).parameters)[2:]]
    names = area.furnish(team, member, *fixtures)

    def attempt(client, row, tenant=team):
        url = f"/t/{tenant.name}/{row.path.format(**names)}"
        if row.method == "GET":
            return client.get(url)
        form = {name: value() if callable(value) else str(value).format(**names) for name, value in row.form.items()}
        return client.post(url, form)

    return attempt


def changes(team):
    with team.transaction():
        return Event.objects.filter(outcome="ok").count()


def test_the_table_has_a_row_for_every_route_and_method():
    rows = [row for area in AREAS.values() for row in area.ROWS]
    paths = [urlsplit("/t/acme/" + row.path.format_map(defaultdict(lambda: "1"))).path for row in rows]
    listed = {(resolve(path).url_name, row.method) for path, row in zip(paths, rows, strict=True)}
    served = {
        (route.name, method) for route in page_routes for method in route.callback.rule.methods if method != "HEAD"
    }
    assert sorted(served - listed) == [], "Add a row for each of these to a module in tests/dashboard/routes/."


@pytest.mark.parametrize("role", Role.values)
@pytest.mark.parametrize("area", AREAS)
def test_a_role_may_do_exactly_what_the_table_says(request, team, area, role):
    client, attempt = team.signed_in(role), furnished(request, team, AREAS[area], role)
    for row in AREAS[area].ROWS:
        if Role(role).includes(Role(row.least)):
            response = attempt(client, row)
            assert response.status_code in (200, 204, 302, 303), (row, ALERT.findall(response.getvalue().decode()))
            assert not response.get("Location", "").startswith("/accounts/"), row
        else:
            before = changes(team)
            assert attempt(client, row).status_code == 403, row
            assert changes(team) == before, row


@pytest.mark.parametrize("area", AREAS)
def test_an_outsider_and_a_signed_out_visitor_may_do_none_of_it_nor_an_owner_from_another_tenant(
    request, team, other_team, area
):
    outsider, attempt = other_team.signed_in("owner"), furnished(request, team, AREAS[area], "owner")
    # They own both tenants, so only the tenant in the address keeps the ids apart.
    owner = team.signed_in("owner")
    add_member(actor=other_team.system, email=team.member("owner").user.email, role=Role.OWNER)
    before = rows_of(team.tenant)
    for row in AREAS[area].ROWS:
        if "{" in row.path or "/records/" in row.path or "/collections/" in row.path:
            response = attempt(owner, row, other_team)
            # The reads that served an item are a list, which is empty for an unknown one.
            assert response.status_code == (200 if row.path.startswith("receipts/served") else 404), row
            assert ids_in(response.text) & ids_in(before) <= ids_in(response.request["PATH_INFO"]), row
        assert attempt(outsider, row).status_code == 404, row
        assert attempt(Client(), row).url.startswith("/accounts/login/?next="), row
    assert rows_of(team.tenant) == before


def test_every_page_outside_a_tenant_is_listed_and_asks_for_a_sign_in_if_it_should(database):
    pages = {route.name: route for route in urlpatterns if isinstance(route, URLPattern) and route.name}
    assert set(pages) == SITE_PAGES["anyone"] | SITE_PAGES["signed in"]
    for name, route in pages.items():
        url = reverse(name, kwargs=dict.fromkeys(route.pattern.regex.groupindex, "1"))
        response = Client().get(url)
        assert response.status_code < 500, url
        assert ("login/?next=" in response.get("Location", "")) == (name in SITE_PAGES["signed in"]), url
