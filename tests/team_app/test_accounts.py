import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from entities_app.models import EntityTypeVersion
from rollbook.settings import team as team_settings
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.tenants.models import Member, Role, Tenant, User
from team_app.services import add_member, create_login_link, create_tenant
from tests.cast import Api
from tests.team_app.people import (
    OTHER_PASSWORD,
    PASSWORD,
    actions,
    address,
    at,
    gets_into,
    invite,
    join,
    sign_in,
    visitor,
)

NEW_PASSWORD = {"password1": OTHER_PASSWORD, "password2": OTHER_PASSWORD}


@pytest.fixture
def applicant(database, settings):
    settings.SIGNUP_OPEN = True
    email = address()
    return {"name": f"Đội {email}", "email": email, "password": PASSWORD}


def test_without_mail_signing_up_makes_a_tenant_at_once_and_then_another(applicant):
    client = visitor()
    assert client.post("/accounts/signup/", applicant, follow=True).status_code == 200
    assert "customer" in client.get(f"/t/{applicant['name']}/types").text
    client.post("/accounts/signup/", {"name": applicant["name"] + " 2"})
    assert [member.role for member in Member.objects.filter(user__email=applicant["email"])] == ["owner", "owner"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"name": "a/b"}, "cannot hold"), ({"email": "x"}, "not an email"), ({"password": "1234567890"}, "too common")],
)
def test_a_refused_sign_up_leaves_nothing(applicant, bad, message):
    assert message in visitor().post("/accounts/signup/", applicant | bad).text
    assert not User.objects.filter(email=applicant["email"]).exists()
    assert not Tenant.objects.filter(name=applicant["name"]).exists()


def test_a_taken_name_is_refused(applicant, team):
    assert "exists already" in visitor().post("/accounts/signup/", applicant | {"name": team.name}).text
    assert not User.objects.filter(email=applicant["email"]).exists()


def test_with_mail_nothing_exists_until_the_link_is_used(applicant, mailbox, team, settings):
    client, email = visitor(), applicant["email"]
    assert "Check your mail" in client.post("/accounts/signup/", applicant).text
    assert not User.objects.filter(email=email).exists()
    link = mailbox.link(email)
    assert client.get(link + "x").status_code == 404
    assert applicant["name"] in client.get(link).text

    client.post(link, applicant)

    assert client.get(f"/t/{applicant['name']}/members").status_code == 200
    add_member(actor=team.system, email=email, role=Role.VIEWER)
    assert gets_into(client, team)
    settings.SIGNUP_OPEN = False
    assert client.post(link, applicant | {"name": email}).status_code == 403


def test_mail_to_one_address_is_throttled_and_a_failure_is_said(applicant, mailbox):
    mailbox.refusing = True
    assert "could not be sent" in visitor().post("/accounts/signup/", applicant).text
    mailbox.refusing = False
    answers = [visitor().post("/accounts/signup/", applicant).text for _ in range(5)]
    assert "too often" in answers[-1]
    assert len(mailbox.messages) == 4


def test_signing_in_and_out_is_audited_in_each_tenant_of_the_account(team, other_team):
    email = address()
    join(invite(team, email).url).post(invite(other_team, email).url)
    sign_in(email, "wrong")
    sign_in(email).post("/accounts/logout/")
    for each in (team, other_team):
        assert [(event["action"], event["outcome"]) for event in each.events(actor=email)[:3]] == [
            ("member.signed_out", "ok"),
            ("member.signed_in", "ok"),
            ("member.signed_in", "denied"),
        ]


def test_an_account_that_is_switched_off_gets_in_by_no_way(team, other_team):
    email = address()
    join(invite(team, email).url)
    User.objects.filter(email=email).update(is_active=False)
    assert not gets_into(sign_in(email), team)
    assert "switched off" in visitor().post(invite(other_team, email).url, {"password": PASSWORD}).text


def test_a_password_is_reset_by_a_link_from_the_base_url_which_works_once(team, mailbox, settings):
    email, client = address(), visitor()
    invite(team, email)
    earlier = join(mailbox.link(email))
    known = client.post("/accounts/password/reset/", {"email": email}, headers={"Host": "other.example"})
    assert known.url == visitor().post("/accounts/password/reset/", {"email": address()}).url
    link = mailbox.link(email)
    assert link.startswith(settings.BASE_URL)

    assert "is changed" in client.post(client.get(link).url, NEW_PASSWORD, follow=True).text

    assert "member.password_reset" in actions(team, email)
    assert not gets_into(earlier, team)
    assert gets_into(sign_in(email, OTHER_PASSWORD), team)
    assert "no longer works" in visitor().get(link).text


def test_without_mail_the_operator_clears_a_forgotten_password(team):
    email, client = address(), visitor()
    earlier = join(invite(team, email).url)
    assert "--clear-password" in client.get("/accounts/password/reset/").text
    client.get(create_login_link(actor=team.system, member=Member.objects.get(user__email=email), clear_password=True))
    client.post("/accounts/password/set/", NEW_PASSWORD)
    assert not gets_into(earlier, team)
    assert gets_into(sign_in(email, OTHER_PASSWORD), team)


def test_the_first_owner_takes_a_real_address_and_keeps_history_and_ownership(database):
    name, email, client = address(), address(), visitor()
    created = create_tenant(name=name)
    api, stand_in = Api(created.api_key), Member.objects.get(tenant__name=name).user.email
    api.put("/entity-types/deal", {"fields": [{"name": "price", "type": "number", "owner": stand_in}]})
    client.get(created.login_url)
    client.post(f"/t/{name}/memories/new", {"content": "Mine", "scope": "/a", "importance": 0.5})
    assert "stand-in" in client.get("/accounts/").text

    client.post(client.post("/accounts/", {"email": email}).url, NEW_PASSWORD)

    assert sign_in(email, OTHER_PASSWORD).get(f"/t/{name}/members").status_code == 200
    assert api.all("/memories")[0]["author"] == email
    deal = next(each for each in api.all("/entity-types") if each["name"] == "deal")
    assert deal["fields"][0]["owner"] == email


def test_past_states_undo_and_the_sealed_trail_survive_a_change_of_address(team, agent):
    client, old, new = team.signed_in("editor"), team.member("editor").user.email, address()
    team.admin.put("/entity-types/deal", {"fields": [{"name": "price", "type": "number", "owner": old}]})
    client.post(at(team, "entities/customer/new"), {"name": "Acme", "key": "acme"})
    then = timezone.now().isoformat()
    team.admin.post("/entities/customer/acme/transfer", {"owner": "scout"})
    seal_tenant(team.tenant.id)

    client.post("/accounts/", {"email": new})

    assert agent.get("/entities/customer/acme", as_of=then)["owner"] == new
    with team.transaction():
        assert old not in str(list(EntityTypeVersion.objects.values_list("state")))
    team.admin.post("/undo", {"agent": "admin", "since": then})
    team.run_jobs()
    assert agent.get("/entities/customer/acme")["owner"] == new
    verdict = team.admin.get("/audit/verify")
    assert verdict["ok"]
    assert verdict["sealed"]


def test_an_address_cannot_be_taken_from_its_holder_or_from_a_teammate(team, other_team):
    mine, teammate = address(), address()
    client = join(invite(team, mine).url)
    join(invite(team, teammate).url)
    for email, password, message in (
        (address(), "wrong", "not your password"),
        (other_team.member("owner").user.email, PASSWORD, "Another account has"),
        (teammate, PASSWORD, "another member has or had"),
    ):
        assert message in client.post("/accounts/", {"email": email, "password": password}).text
    assert gets_into(sign_in(mine), team)


def test_with_mail_a_new_address_waits_for_its_link_in_the_same_account(team, mailbox):
    client, old, new = team.signed_in("editor"), team.member("editor").user.email, address()
    client.post("/accounts/", {"email": new})
    link = mailbox.link(new)
    assert team.signed_in("viewer").post(link).status_code == 404
    assert new in client.get(link).text
    assert not User.objects.filter(email=new).exists()

    client.post(link)

    assert actions(team, new) == ["member.email_changed"]
    assert new in mailbox.to(old)[0].get_content()
    assert client.post(link).status_code == 404
    assert new in client.get(at(team, "members")).text


def test_mail_and_quota_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("ROLLBOOK_EMAIL_URL", "smtp+tls://me%40a.example:p%2Fss@mail.example")
    monkeypatch.setenv("ROLLBOOK_QUOTA_STORAGE", "1.5 GB")
    found = runpy.run_path(team_settings.__file__)
    names = ["EMAIL_HOST", "EMAIL_PORT", "EMAIL_HOST_USER", "EMAIL_HOST_PASSWORD", "EMAIL_USE_TLS"]
    assert [found[name] for name in names] == ["mail.example", 587, "me@a.example", "p/ss", True]
    assert found["QUOTAS"] == {"memories": None, "entities": None, "storage": 3 * 2**29}

    monkeypatch.setenv("ROLLBOOK_QUOTA_MEMORIES", "lots")
    with pytest.raises(ImproperlyConfigured, match="ROLLBOOK_QUOTA_MEMORIES: Give a whole number"):
        runpy.run_path(team_settings.__file__)


def test_choosing_a_language_and_a_time_zone_is_audited(team):
    email = team.member("viewer").user.email
    team.signed_in("viewer").post("/accounts/locale/", {"language": "vi", "time_zone": "Asia/Ho_Chi_Minh"})
    assert User.objects.values_list("language", "time_zone").get(email=email) == ("vi", "Asia/Ho_Chi_Minh")
    assert actions(team, email) == ["member.locale_changed"]
