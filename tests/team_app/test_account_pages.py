from django.test import Client

from rollbook_core.tenants.models import Role, User
from team_app.services import add_member

PASSWORD = "a long walk to the lake"


def sign_in(client, team, password):
    # An address of its own, since failures are also counted by address.
    form = {"login": f"Owner@{team.name}.example", "password": password}
    return client.post("/accounts/login/", form, follow=True, REMOTE_ADDR=f"127.1.0.{team.tenant.id % 250}")


def test_a_link_signs_in_once_and_then_says_how_to_get_another(team):
    assert Client().head(team.login_url).status_code == 405
    assert "Get started" in Client().get(team.login_url, follow=True).text

    second = Client()
    spent = second.get(team.login_url)
    assert spent.status_code == 404
    assert "rollbook tenant login" in spent.text
    assert second.get("/").url == "/accounts/login/?next=/"


def test_someone_who_came_by_link_sets_a_password_signs_out_and_signs_in(team):
    client = Client()
    assert "Set a password" in client.get(team.login_url, follow=True).text
    assert "too short" in client.post("/accounts/password/set/", {"password1": "abc", "password2": "abc"}).text
    saved = client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD}, follow=True)
    assert "Change password" in saved.text

    client.post("/accounts/logout/")
    assert client.get(f"/t/{team.name}/memories").status_code == 302
    assert "not correct" in sign_in(client, team, "wrong").text
    assert sign_in(client, team, PASSWORD).redirect_chain[-1][0] == f"/t/{team.name}/"


def test_repeated_wrong_passwords_are_throttled(team):
    client = Client()
    answers = [sign_in(client, team, "wrong").text for _ in range(7)]
    assert "Too many" not in answers[0]
    assert "Too many" in answers[-1]


def test_sign_up_is_closed(database):
    response = Client().post("/accounts/signup/", {"email": "new@closed.example", "password1": PASSWORD})
    assert "Sign-up is closed" in response.text
    assert not User.objects.filter(email="new@closed.example").exists()


def test_a_member_of_two_tenants_chooses_and_has_each_ones_role(team, other_team):
    add_member(actor=other_team.system, email=f"owner@{team.name}.example", role=Role.VIEWER)
    client = team.signed_in("owner")
    choice = client.get("/").text
    assert f'href="/t/{team.name}/"' in choice
    assert f'href="/t/{other_team.name}/"' in choice
    assert client.get(f"/t/{team.name}/memories/new").status_code == 200
    assert client.get(f"/t/{other_team.name}/memories/new").status_code == 403
