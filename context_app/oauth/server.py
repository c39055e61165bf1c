"""Authlib's authorization server over our connections: the code grant with PKCE, and refresh tokens that work once."""

from dataclasses import dataclass
from typing import Any

from authlib.integrations.django_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, InvalidGrantError, RefreshTokenGrant
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter

from context_app.models import Connection
from context_app.oauth import connections
from context_app.oauth.clients import Client, Metadata
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Consent:
    admin: Actor
    agent: str


@dataclass(frozen=True)
class _Credential:
    """A code or a refresh token, as Authlib asks of one."""

    connection: Connection
    scope: str | None
    code_challenge_method = "S256"

    @property
    def code_challenge(self) -> str:
        return self.connection.code_challenge

    def get_redirect_uri(self) -> str:
        return self.connection.redirect_uri

    def get_scope(self) -> str | None:
        return self.scope

    def check_client(self, client: Client) -> bool:
        return client.id == self.connection.client_id


def _credential(token: str, column: str, request: Any) -> _Credential | None:
    connection = connections.holder_of(token, column)
    if connection is None:
        connections.note_reuse(token)
    ours = connection and connection.client_id == request.payload.client_id
    return _Credential(connection, request.payload.scope) if connection and ours else None


class _CodeGrant(AuthorizationCodeGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    def generate_authorization_code(self) -> str:
        request = self.request
        return connections.connect(
            actor=request.user.admin,
            agent=request.user.agent,
            client_id=request.client.id,
            client_name=request.client.metadata.client_name,
            redirect_uri=request.payload.data["redirect_uri"],
            challenge=request.payload.data["code_challenge"],
        )

    def save_authorization_code(self, code: str, request: Any) -> None:
        """It is stored as it is made."""

    def query_authorization_code(self, code: str, client: Client) -> _Credential | None:
        return _credential(code, "code_digest", self.request)

    def authenticate_user(self, authorization_code: _Credential) -> Connection:
        return authorization_code.connection

    def delete_authorization_code(self, authorization_code: _Credential) -> None:
        """Saving the tokens has spent it."""


class _RefreshGrant(RefreshTokenGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token: str) -> _Credential | None:
        return _credential(refresh_token, "refresh_digest", self.request)

    def authenticate_user(self, refresh_token: _Credential) -> Connection:
        return refresh_token.connection

    def revoke_old_credential(self, refresh_token: _Credential) -> None:
        """Saving the tokens has spent it."""


class _Pkce(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]


@dataclass
class _Issuer(IssuerParameter):
    url: str

    def get_issuer(self) -> str:
        return self.url


class Server(AuthorizationServer):
    """For one request. `metadata` is that of the client which asks for consent."""

    def __init__(self, issuer: str, metadata: Metadata | None = None) -> None:
        super().__init__(Client, Connection)
        self._resource, self._metadata = f"{issuer}/mcp", metadata
        self.register_grant(_CodeGrant, [_Pkce()])
        self.register_grant(_RefreshGrant)
        self.register_token_generator("default", _new_tokens)
        _Issuer(issuer)(self)

    def query_client(self, client_id: str) -> Client:
        return Client(client_id, self._metadata)

    def create_oauth2_request(self, request: Any) -> Any:
        """Tokens work only at /mcp, so a client that wants one for anything else is refused (RFC 8707)."""
        made = super().create_oauth2_request(request)
        if any(each.rstrip("/").lower() != self._resource for each in made.payload.datalist.get("resource", ())):
            raise OAuth2Error(f"The only resource is {self._resource}.", error="invalid_target")
        return made

    def save_token(self, token: dict[str, Any], request: Any) -> None:
        if not connections.exchange(request.user, access=token["access_token"], refresh=token["refresh_token"]):
            raise InvalidGrantError


def _new_tokens(*, user: Connection, **_: Any) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": connections.new_token(user.api_key),
        "refresh_token": connections.new_token(user.api_key),
        "expires_in": int(connections.ACCESS_LIFE.total_seconds()),
    }
