"""Second factors and single sign-on, against a real OpenID Connect server on loopback."""

import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from requests.adapters import HTTPAdapter, Retry

from benchmarks.harness import free_port
from rollbook_core.tenants.models import User
from team_app.services import create_login_link
from team_app.services.protection import clear_second_factors, reencrypt_second_factors, require_of_members
from tests.browser import assert_accessible
from tests.team_app.people import PASSWORD, actions, address, at, gets_into, invite, join, sign_in, visitor


def code(secret, step=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))


def set_up_authenticator(client):
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    assert client.post("/accounts/2fa/totp/activate/", {"code": code(secret)}).status_code == 302
    return secret


def require(client, team, *requirements):
    return client.post(at(team, "settings/sign-in"), {"require": requirements})


def test_with_a_second_factor_no_way_in_takes_the_password_alone(team, other_team):
    email = address()
    secret = set_up_authenticator(join(invite(team, email).url))
    member = User.objects.get(email=email).memberships.get()
    by_link = visitor()
    by_link.get(create_login_link(actor=team.system, member=member))
    client = sign_in(email)
    assert not any(gets_into(each, team) for each in (client, by_link, join(invite(other_team, email).url)))

    assert "Incorrect code" in client.post("/accounts/2fa/authenticate/", {"code": "12345"}).text
    client.post("/accounts/2fa/authenticate/", {"code": code(secret, 1)})

    assert gets_into(client, team)
    assert "member.second_factor_added" in actions(team, email)
    assert team.events(actor=email, outcome="denied")
    assert secret not in str(list(Authenticator.objects.filter(user=member.user).values("data")))


def test_a_recovery_code_works_once_also_under_a_new_encryption_key(team, settings):
    email = address()
    first = join(invite(team, email).url)
    set_up_authenticator(first)
    recovery = re.search(r"\d{8}", first.get("/accounts/2fa/recovery-codes/download/").text)[0]
    settings.ENCRYPTION_KEYS = ["a new key", *settings.ENCRYPTION_KEYS]
    assert email not in reencrypt_second_factors()
    settings.ENCRYPTION_KEYS = ["a new key"]
    for works in (True, False):
        client = sign_in(email)
        client.post("/accounts/2fa/authenticate/", {"code": recovery})
        assert gets_into(client, team) is works
    clear_second_factors(actor=team.system, member=User.objects.get(email=email).memberships.get())
    assert gets_into(sign_in(email), team)


def test_another_account_with_the_same_password_does_not_get_round_the_factor(team, other_team):
    email = address()
    earlier = join(invite(other_team, email).url, "the first of two passwords")
    set_up_authenticator(join(invite(team, email).url, another="on"))
    changed = {"oldpassword": "the first of two passwords", "password1": PASSWORD, "password2": PASSWORD}
    earlier.post("/accounts/password/change/", changed)
    assert not any(gets_into(each, team) for each in (sign_in(email), earlier))


def test_an_owner_requires_a_second_factor_and_members_are_led_to_set_one_up(team, agent):
    owner, email = team.signed_in("owner"), address()
    member = join(invite(team, email).url)
    stale = sign_in(email)
    assert "not locked out" in require(owner, team, "second_factor").text
    set_up_authenticator(owner)
    assert "Unused codes" in owner.get("/accounts/2fa/recovery-codes/").text
    require(owner, team, "second_factor")

    assert gets_into(owner, team)
    assert "Set up a second factor" in member.get(at(team, "members"), follow=True).text
    assert member.post(at(team, "memories/new"), {"content": "x", "scope": "/a", "importance": 0.5}).status_code == 302
    assert agent.all("/memories") == team.admin.all("/memories") == []
    secret = set_up_authenticator(member)
    assert gets_into(member, team)

    stale.post("/accounts/reauthenticate/", {"password": PASSWORD})
    stale.post("/accounts/2fa/totp/deactivate/")
    assert "Use authenticator app" in stale.get(at(team, "members"), follow=True).text
    stale.post("/accounts/2fa/reauthenticate/", {"code": code(secret, 1)})
    assert gets_into(stale, team)

    require_of_members(actor=team.system, required=())
    assert gets_into(team.signed_in("viewer"), team)


def test_a_passkey_is_added_and_signs_in_by_itself(team, browse, site):
    email = address()
    url = invite(team, email).url
    # Browsers make passkeys for a name, never for a numeric address.
    home = site.replace("127.0.0.1", "localhost")
    page = browse(None, home + urlsplit(url).path)
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    key = {"hasResidentKey": True, "hasUserVerification": True, "isUserVerified": True}
    devtools.send(
        "WebAuthn.addVirtualAuthenticator", {"options": {"protocol": "ctap2", "transport": "internal", **key}}
    )
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name="Accept").click()
    page.goto(f"{home}/accounts/2fa/webauthn/add/")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    page.get_by_label("Passwordless").check()
    assert_accessible(page)
    page.get_by_role("button", name="Add").click()
    page.get_by_role("heading", name="Recovery Codes").wait_for()
    assert_accessible(page)

    page.context.clear_cookies()
    page.goto(home + at(team, "members"))
    page.get_by_role("button", name="Sign in with a passkey").click()
    page.get_by_role("heading", name="Members", exact=True).wait_for()


@pytest.fixture(scope="module")
def issuer():
    port, folder = free_port(), Path(sys.prefix, "identity-provider")
    assert folder.is_dir(), "`make install` installs the OpenID Connect server."
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(folder)}) as server:
        try:
            patient = requests.Session()
            patient.mount(
                "http://", HTTPAdapter(max_retries=Retry(connect=120, total=None, backoff_factor=0.1, backoff_max=0.5))
            )
            patient.get(f"http://127.0.0.1:{port}").raise_for_status()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture
def sign_on(issuer, settings, database):
    app = {"provider_id": "sso", "name": "sso", "client_id": "rollbook", "secret": "s"}
    options = {"server_url": issuer, "oauth_pkce_enabled": True}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app | {"settings": options}]}}
    settings.SINGLE_SIGN_ON = "Acme ID"

    def go(email, client=None, *, sub=None, verified=True, to="", **answer):
        client, sub = client or visitor(), sub or email
        requests.put(f"{issuer}/users/{sub}", json={"email": email, "email_verified": verified}).raise_for_status()
        there = client.get("/accounts/sso/start/", {"next": to} if to else {}).url
        back = requests.post(there, data=answer or {"sub": sub}, allow_redirects=False)
        assert back.is_redirect, back.text
        client.page = client.get(back.headers["Location"], follow=True)
        return client

    return go


@pytest.mark.slow
def test_single_sign_on_opens_the_account_of_a_proved_address_and_follows_the_person(team, sign_on):
    email = team.member("editor").user.email
    assert "Continue with Acme ID" in visitor().get("/accounts/login/").text
    assert gets_into(sign_on(email, sub=email[:-4]), team)
    assert gets_into(sign_on(address(), sub=email[:-4]), team)
    assert not gets_into(sign_on(address()), team)


def test_an_address_that_the_provider_has_not_confirmed_opens_nothing_unless_the_operator_says(team, sign_on, settings):
    email = team.member("owner").user.email
    client = sign_on(email, verified=False)
    assert "did not confirm your email address" in client.page.text
    assert not gets_into(client, team)
    settings.SINGLE_SIGN_ON_TRUSTS_EMAIL = True
    assert gets_into(sign_on(email, verified=False), team)


def test_single_sign_on_joins_a_claim_only_with_its_session_or_password(team, sign_on):
    one, two = address(), address()
    assert gets_into(sign_on(one, join(invite(team, one).url)), team)
    join(invite(team, two).url)
    client = sign_on(two)
    assert "Is the other account yours?" in client.page.text
    assert not gets_into(client, team)
    client.post("/accounts/unite/", {"password": PASSWORD})
    assert gets_into(sign_on(two), team)
    assert User.objects.filter(email__in=[one, two]).count() == 2


def test_an_owner_requires_single_sign_on_and_an_invited_person_needs_no_password(team, sign_on):
    email, newcomer = address(), address()
    member, url = join(invite(team, email).url), invite(team, newcomer).url
    assert "not locked out" in require(team.signed_in("owner"), team, "sso").text
    require(sign_on(team.member("owner").user.email), team, "sso")

    assert "requires its members to sign in through" in member.get(at(team, "members"), follow=True).text
    member.post("/accounts/", {"email": address(), "password": PASSWORD})
    assert gets_into(sign_on(email, member), team)
    assert not gets_into(sign_in(email), team)

    client = sign_on(newcomer, to=urlsplit(url).path)
    assert "Accept the invitation" in client.page.text
    client.post(url)
    assert gets_into(client, team)


def test_a_refusal_or_an_absent_provider_is_said(sign_on, settings):
    assert "cancelled, refused" in sign_on(address(), action="deny").page.text
    assert "cancelled, refused" in visitor().get("/accounts/sso/back/", {"code": "x", "state": "y"}).text
    settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]["settings"]["server_url"] += "/gone"
    assert "does not answer" in visitor().get("/accounts/sso/start/").text
    settings.SINGLE_SIGN_ON = ""
    assert visitor().get("/accounts/sso/start/").status_code == 404


def test_removing_a_member_lists_the_keys_that_they_made_and_revokes_those_chosen(team, agent):
    admin, owner = team.signed_in("admin"), team.signed_in("owner")
    for _ in range(2):
        admin.post(at(team, f"agents/{team.admin.get('/agents/scout')['id']}/keys/new"), {"hours": 0})
    own, chosen, kept = sorted(team.admin.get("/agents/scout")["keys"], key=lambda key: key["created_at"])
    path = at(team, f"members/{team.member('admin').public_id}")
    assert [key["prefix"] in owner.get(path).text for key in (own, chosen, kept)] == [False, True, True]

    owner.post(f"{path}/remove", {"revoke": [chosen["id"], own["id"]]})

    assert [key["id"] for key in team.admin.get("/agents/scout")["keys"] if key["revoked_at"]] == [chosen["id"]]


def test_unknown_keys_are_limited_by_address_and_known_ones_go_on(team, settings):
    settings.LIMITS = replace(settings.LIMITS, unknown_keys_per_minute=2)
    client = visitor()

    def ask(client, key):
        return client.get("/api/v1/me", headers={"Authorization": f"Bearer {key}"})

    answers = [ask(client, f"rb_guess{n}") for n in range(3)]
    assert [each.status_code for each in answers] == [401, 401, 429]
    assert int(answers[-1]["Retry-After"]) > 0
    assert (ask(client, team.admin.key).status_code, ask(visitor(), "rb_guess").status_code) == (200, 401)
