"""One person has one account, and an address that nobody has proved opens nothing."""

import pytest

from rollbook_core.base.errors import Conflict
from rollbook_core.tenants.models import Tenant, User
from team_app.services import create_tenant
from team_app.services.accounts import vouch_for_claim
from tests.team_app.people import (
    OTHER_PASSWORD,
    PASSWORD,
    address,
    at,
    gets_into,
    invite,
    join,
    roles,
    sign_in,
    visitor,
)


def sees(client, name):
    return client.get(f"/t/{name}/members").status_code == 200


@pytest.fixture
def owner(database):
    """A first owner, who gave an address and a password on a server without mail."""
    client, email, first = visitor(), address(), create_tenant(name=address())
    client.get(first.login_url)
    client.post(client.post("/accounts/", {"email": email}).url, {"password1": PASSWORD, "password2": PASSWORD})
    client.email, client.tenant = email, first.tenant
    return client


def test_the_link_to_a_second_tenant_unites_it_with_the_account_that_is_signed_in(owner):
    second = create_tenant(name=address(), email=owner.email)
    assert not sees(owner, second.tenant)

    asked = owner.get(second.login_url, follow=True)
    assert "Is the other account yours?" in asked.text
    assert 'name="password"' not in asked.text
    owner.post("/accounts/unite/")

    assert User.objects.filter(email=owner.email).count() == 1
    assert [sees(each, name) for each in (owner, sign_in(owner.email)) for name in (owner.tenant, second.tenant)] == [
        True
    ] * 4
    assert sees(owner, create_tenant(name=address(), email=owner.email).tenant)


def test_in_another_browser_uniting_takes_the_other_accounts_password(owner):
    second, client = create_tenant(name=address(), email=owner.email), visitor()
    client.get(second.login_url)
    assert "not the other account" in client.post("/accounts/unite/", {"password": OTHER_PASSWORD}).text
    assert (sees(client, owner.tenant), sees(client, second.tenant)) == (False, True)
    client.post("/accounts/unite/", {"password": PASSWORD})
    assert (sees(client, owner.tenant), sees(client, second.tenant)) == (True, True)


def test_the_operator_can_vouch_for_the_one_account_that_claims_an_address(owner):
    vouch_for_claim(owner.email.upper())
    assert sees(owner, create_tenant(name=address(), email=owner.email).tenant)
    with pytest.raises(Conflict, match="0 accounts"):
        vouch_for_claim(address())


def test_a_mistyped_password_on_an_invitation_makes_no_second_account(owner, team):
    url = invite(team, owner.email).url
    refused = visitor().post(url, {"password": PASSWORD + "x"})
    assert "this is not its password" in refused.text
    assert "That account is not mine" in refused.text
    assert User.objects.filter(email=owner.email).count() == 1
    assert sees(join(url), owner.tenant)


def test_an_owner_makes_another_tenant_only_where_the_operator_allows_it(team, settings):
    name = address()
    assert "New tenant" not in team.signed_in("owner").get(at(team)).text
    assert team.signed_in("owner").post("/accounts/signup/", {"name": name}).status_code == 403
    settings.OWNERS_CREATE_TENANTS = True
    for refused in (team.signed_in("admin"), visitor()):
        assert refused.post("/accounts/signup/", {"name": name, "email": name, "password": PASSWORD}).status_code == 403
    assert not Tenant.objects.filter(name=name).exists()
    client = team.signed_in("owner")
    assert "New tenant" in client.get(at(team)).text
    client.post("/accounts/signup/", {"name": name})
    assert sees(client, name)


def test_without_a_password_get_started_asks_for_one_and_signing_out_warns(team):
    client = team.signed_in("owner")
    overview = client.get(at(team))
    assert "So that you can sign in again" in overview.text
    assert 'action="/accounts/logout/"' not in overview.text
    assert "You have no password" in client.get("/accounts/logout/").text
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert "So that you can sign in again" not in client.get(at(team)).text
    assert "You have no password" not in client.get("/accounts/logout/").text


def test_an_editor_cannot_take_an_address_that_is_invited(team):
    email = address()
    url = invite(team, email).url
    assert (
        "an invitation to this address is waiting" in team.signed_in("editor").post("/accounts/", {"email": email}).text
    )
    assert gets_into(join(url), team)


def test_an_editor_who_took_the_address_first_loses_it_and_keeps_their_own_work(team):
    email, editor = address(), team.signed_in("editor")
    editor.post(at(team, "memories/new"), {"content": "Mine", "scope": "/a", "importance": 0.5})
    editor.post("/accounts/", {"email": email})

    rightful = join(invite(team, email, "admin").url, another="on")

    assert gets_into(rightful, team)
    assert roles(team)[email] == "admin"
    assert roles(team)[team.admin.all("/memories")[0]["author"]] == "editor"
    assert editor.get(at(team, "agents")).status_code == 403


def test_an_admin_cannot_take_the_owners_name_by_inviting_it(team):
    email = address()
    team.signed_in("owner").post("/accounts/", {"email": email})
    assert (
        "already a member"
        in team.signed_in("admin").post(at(team, "invitations"), {"email": email, "role": "viewer"}).text
    )
