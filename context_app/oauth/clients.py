"""Who asks for access.

Anyone may register, and no client has a secret, so a registration proves nothing and is not stored: its id spells out
what it registered. Trust comes from the admin, who is shown where the access goes.
"""

import base64
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import httpx2
from django.conf import settings
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from rollbook_core.base.errors import Invalid
from rollbook_core.base.outbound import OutboundError, guarded_client

LOOPBACK = ("localhost", "127.0.0.1", "::1")
ID_CHARACTERS = 2_000
DOCUMENT_BYTES = 16_000
DOCUMENT_SECONDS = 5


def _redirect_uri(uri: str) -> str:
    parts = urlsplit(uri)
    secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
    # A browser reads a backslash as a slash, and would then go to another host than the one that the admin was shown.
    if not (secure and parts.hostname and parts.port != 0) or "@" in parts.netloc or set(uri) & set("#\\"):
        raise ValueError("A redirect URI is https, or http on localhost, and has no user name or fragment")
    return uri


class Metadata(BaseModel):
    client_name: str = Field(default="", pattern=r"^[^\p{Cc}]{0,200}$")
    redirect_uris: list[Annotated[str, Field(pattern=r"^[!-~]+$"), AfterValidator(_redirect_uri)]] = Field(min_length=1)


class _Document(Metadata):
    client_id: str


def register(body: bytes) -> tuple[str, Metadata]:
    try:
        metadata = Metadata.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        code = "invalid_redirect_uri" if "redirect_uris" in first["loc"] else "invalid_client_metadata"
        raise Invalid(f"{first['loc'][0] if first['loc'] else 'The body'}: {first['msg']}.", code=code) from None
    client_id = base64.urlsafe_b64encode(metadata.model_dump_json().encode()).decode().rstrip("=")
    if len(client_id) > ID_CHARACTERS:
        raise Invalid("Register fewer or shorter redirect URIs.", code="invalid_client_metadata")
    return client_id, metadata


def metadata_of(client_id: str) -> Metadata:
    """An id that is a URL leads to a Client ID Metadata Document, so call this outside a transaction."""
    try:
        if not client_id.startswith("https://"):
            return Metadata.model_validate_json(base64.urlsafe_b64decode(client_id + "=="))
        limits = {"max_bytes": DOCUMENT_BYTES, "max_seconds": DOCUMENT_SECONDS}
        with guarded_client(allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS, **limits) as http:
            answer = http.get(client_id, follow_redirects=False).raise_for_status()
        if (document := _Document.model_validate_json(answer.content)).client_id == client_id:
            return document
    except (OutboundError, httpx2.HTTPError, httpx2.InvalidURL):
        raise Invalid("The assistant's description could not be fetched from its address. Try again later.") from None
    except ValueError:
        pass
    raise Invalid("This request names no assistant that Rollbook can recognise. Start again from the assistant.")


@dataclass(frozen=True)
class Client:
    """As Authlib asks of one. The token route needs no metadata, since a code is tied to its client and URI."""

    id: str
    metadata: Metadata | None = None

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> None:
        return None

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        registered = self.metadata.redirect_uris if self.metadata else []
        try:
            return _comparable(_redirect_uri(redirect_uri)) in map(_comparable, registered)
        except ValueError:
            return False

    def get_allowed_scope(self, scope: str | None) -> str:
        """The agent's grants say what is allowed, so OAuth's scopes add nothing."""
        return scope or ""

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in ("authorization_code", "refresh_token")


def _comparable(uri: str) -> str:
    """A program on the admin's own machine takes whichever port is free (RFC 8252)."""
    parts = urlsplit(uri)
    return uri.replace(parts.netloc, parts.hostname or "", 1) if parts.scheme == "http" else uri
