from datetime import timedelta

import pytest
from django.utils import timezone

from rollbook_core.tenants.models import Role, User
from team_app.models import Invitation
from team_app.services import add_member
from tests.cast import in_parallel
from tests.team_app.people import (
    OTHER_PASSWORD,
    PASSWORD,
    actions,
    address,
    at,
    gets_into,
    invite,
    join,
    roles,
    sign_in,
    visitor,
)


def test_a_copied_link_lets_one_person_in_once_and_only_its_hash_is_kept(team):
    email = address()
    new = invite(team, email.upper())
    token = new.url.rpartition("/")[2]
    assert token not in str(vars(new.invitation))
    assert token not in team.signed_in("admin").get(at(team, "members")).text
    assert email in visitor().get(new.url).text
    assert not User.objects.filter(email=email).exists()

    assert "too short" in visitor().post(new.url, {"password": "abc"}).text
    assert gets_into(join(new.url), team)

    assert roles(team)[email] == "editor"
    assert actions(team, email) == ["invitation.accepted", "member.added", "member.signed_in"]
    assert visitor().post(new.url, {"password": OTHER_PASSWORD}).status_code == 404
    assert gets_into(sign_in(email), team)


def test_of_many_who_race_for_one_link_one_gets_in(team):
    email = address()
    url = invite(team, email).url
    statuses = in_parallel(lambda n: visitor().post(url, {"password": f"{PASSWORD} {n}"}).status_code, range(4))
    assert statuses.count(302) == User.objects.filter(email=email).count() == 1


@pytest.mark.parametrize("end", ["expired", "revoke", "renew", "inviter removed", "inviter demoted"])
def test_a_link_stops_working(team, end):
    new, owner = invite(team, address()), team.signed_in("owner")
    inviter = at(team, f"members/{team.member('admin').public_id}")
    if end == "expired":
        with team.transaction():
            Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "inviter removed":
        owner.post(f"{inviter}/remove")
    elif end == "inviter demoted":
        owner.post(inviter, {"role": "editor"})
    else:
        owner.post(at(team, f"invitations/{new.invitation.public_id}/{end}"))

    response = visitor().post(new.url, {"password": PASSWORD})
    assert response.status_code == 404
    assert "Ask for a new one" in response.text


def test_a_link_works_in_no_other_tenant_and_for_no_other_account(team, other_team):
    url = invite(team, address()).url
    assert visitor().get(url.replace(team.name, other_team.name)).status_code == 404
    assert visitor().get("/join/a%00/b%00").status_code == 404
    stranger = other_team.signed_in("owner")
    assert "Sign out to accept" in stranger.post(url).text
    assert not gets_into(stranger, team)


@pytest.mark.parametrize(
    ("email", "role", "status"),
    [("nobody", "editor", 400), ("a@b.example", "king", 400), ("a@b.example", "owner", 403)],
)
def test_a_bad_invitation_is_refused(team, email, role, status):
    assert team.signed_in("admin").post(at(team, "invitations"), {"email": email, "role": role}).status_code == status
    assert team.events(action="invitation.created", outcome="ok") == []


def test_an_admin_cannot_replace_or_revoke_an_invitation_to_own(team):
    new, admin = invite(team, address(), "owner", by="owner"), team.signed_in("admin")
    assert admin.post(at(team, f"invitations/{new.invitation.public_id}/renew")).status_code == 403
    assert admin.post(at(team, f"invitations/{new.invitation.public_id}/revoke")).status_code == 403
    assert admin.post(at(team, "invitations"), {"email": new.invitation.email, "role": "viewer"}).status_code == 403
    assert visitor().get(new.url).status_code == 200


def test_the_link_does_not_open_an_existing_account(team, other_team):
    theirs = other_team.member("owner").user.email
    url, inviter = invite(team, theirs).url, visitor()

    assert "has an account already" in inviter.post(url, {"password": PASSWORD}).text
    assert not gets_into(inviter, other_team)

    rightful = other_team.signed_in("owner")
    rightful.post(url)
    assert gets_into(rightful, team)


def test_an_inviter_who_uses_their_own_link_gains_nothing_from_the_address(team, other_team):
    email = address()
    inviter = join(invite(team, email).url, OTHER_PASSWORD)

    rightful = join(invite(other_team, email).url, another="on")

    assert (gets_into(rightful, other_team), gets_into(rightful, team)) == (True, False)
    assert not gets_into(inviter, other_team)
    assert not gets_into(sign_in(email, OTHER_PASSWORD), other_team)
    assert gets_into(sign_in(email), other_team)


def test_the_operator_never_adds_an_account_that_only_claims_the_address(team, other_team):
    email = address()
    claimant = join(invite(team, email).url)
    add_member(actor=other_team.system, email=email, role=Role.OWNER)
    assert not gets_into(claimant, other_team)


def test_the_same_password_joins_a_second_tenant_with_the_same_account(team, other_team):
    email = address()
    first = join(invite(team, email).url)
    join(invite(other_team, email).url)
    assert gets_into(first, other_team)


def test_two_accounts_of_one_person_become_one_when_given_the_same_password(team, other_team):
    email = address()
    join(invite(team, email).url)
    second = join(invite(other_team, email).url, OTHER_PASSWORD, another="on")
    second.post(
        "/accounts/password/change/", {"oldpassword": OTHER_PASSWORD, "password1": PASSWORD, "password2": PASSWORD}
    )

    client = sign_in(email)

    assert [gets_into(client, each) for each in (team, other_team)] == [True, True]
    assert User.objects.filter(email=email).count() == 1


def test_a_mailed_link_is_hidden_from_the_inviter_and_proves_the_address(team, other_team, mailbox):
    email = address()
    assert invite(team, email).url is None
    assert team.name in mailbox.to(email)[0]["Subject"]
    client = join(mailbox.link(email))
    add_member(actor=other_team.system, email=email, role=Role.VIEWER)
    assert gets_into(client, other_team)


def test_if_the_mail_is_refused_the_link_is_handed_back_and_proves_nothing(team, other_team, mailbox):
    email, mailbox.refusing = address(), True
    client = join(invite(team, email).url)
    add_member(actor=other_team.system, email=email, role=Role.VIEWER)
    assert (gets_into(client, team), gets_into(client, other_team)) == (True, False)
