"""People who come and go through the pages."""

import secrets

from django.test import Client

PASSWORD = "a long walk to the lake"
OTHER_PASSWORD = "two herons and a kite"


def address():
    return f"lan-{secrets.token_hex(4)}@example.com"


def visitor():
    """A browser with a network address of its own, since attempts are also counted by that."""
    return Client(REMOTE_ADDR="127." + ".".join(str(1 + secrets.randbelow(250)) for _ in range(3)))


def at(team, path=""):
    return f"/t/{team.name}/{path}"


def invite(team, email, role="editor", by="admin"):
    """The invitation, with the link if the page shows it."""
    response = team.signed_in(by).post(at(team, "invitations"), {"email": email, "role": role})
    assert response.status_code == 200, response.text
    return response.context_data["new"]


def join(url, password=PASSWORD, **more):
    client = visitor()
    response = client.post(url, {"password": password, **more})
    assert response.status_code == 302, response.text
    return client


def sign_in(email, password=PASSWORD):
    client = visitor()
    client.post("/accounts/login/", {"login": email, "password": password})
    return client


def gets_into(client, team):
    return client.get(at(team, "members")).status_code == 200


def roles(team):
    rows = team.signed_in("viewer").get(at(team, "members")).context_data["table"].rows
    return {member.identity.name: member.role for member in rows}


def actions(team, actor):
    return [event["action"] for event in reversed(team.events(actor=actor))]
