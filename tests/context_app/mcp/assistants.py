"""An assistant's side of OAuth, by hand."""

import json

from authlib.oauth2.rfc7636 import create_s256_code_challenge

from context_app.oauth.clients import register
from context_app.oauth.connections import connect, list_connections

CALLBACK = "https://assistant.example/callback"
VERIFIER = "v" * 43


def asking(name="Trợ lý", callback=CALLBACK):
    """The query with which a newly registered assistant sends an admin to us."""
    client_id, _ = register(json.dumps({"client_name": name, "redirect_uris": [callback]}))
    return {
        "response_type": "code",
        "client_id": client_id,
        "redirect_uri": callback,
        "state": "s",
        "code_challenge": create_s256_code_challenge(VERIFIER),
        "code_challenge_method": "S256",
    }


def connected(team, agent, name="Trợ lý"):
    connect(actor=team.system, agent=agent, client_id="c", client_name=name, redirect_uri=CALLBACK, challenge="c")
    with team.transaction():
        return list_connections(team.system)[0].public_id
