"""What calls to chat and embedding models share: the way out, and what this process has learnt of each model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from rollbook_core.providers.client import post
from rollbook_core.providers.endpoints import Endpoint
from rollbook_core.providers.errors import BadAnswer, Flagged, ProviderError
from rollbook_core.providers.models import Provider
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import require_no_transaction

# Where well-known providers depart from each other, by their own documentation.


@dataclass(frozen=True)
class Vendor:
    """The defaults suit a small server of unknown make."""

    name: str
    base_url: str = ""
    batch_inputs: int = 32
    batch_tokens: int = 16_000
    input_tokens: int = 2_048
    takes_dimensions: bool = True
    nested_vectors: bool = False
    """Whether the start of a vector is itself a vector, so that one that comes too long can be cut."""
    output_cap: str = "max_tokens"


OPENAI = Vendor("OpenAI", "https://api.openai.com/v1", 2_048, 300_000, 8_192, output_cap="max_completion_tokens")
GEMINI = Vendor(
    "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", 100, 204_800, 2_048, nested_vectors=True
)
COHERE = Vendor("Cohere", "https://api.cohere.ai/compatibility/v1", 96, 49_152, 512, takes_dimensions=False)
OLLAMA = Vendor("Ollama", "http://localhost:11434/v1")
COMPATIBLE = Vendor("OpenAI-compatible")

KNOWN_VENDORS = (OPENAI, GEMINI, COHERE, OLLAMA)
BY_DOMAIN = {"openai.com": OPENAI, "googleapis.com": GEMINI, "cohere.ai": COHERE, "cohere.com": COHERE}


def vendor_at(base_url: str) -> Vendor:
    address = urlsplit(base_url)
    if address.netloc.endswith(":11434"):
        return OLLAMA
    return BY_DOMAIN.get(".".join((address.hostname or "").split(".")[-2:]), COMPATIBLE)


BYTES_PER_TOKEN = 3

Shape = TypeVar("Shape", bound=BaseModel)

logger = logging.getLogger(__name__)


class Counted(BaseModel):
    """An answer with the provider's count of tokens, as far as that is believable."""

    usage: dict[str, OnErrorOmit[Annotated[int, Field(ge=0, lt=10**8)]]] | None = None

    def tokens(self, name: str, text: str) -> int:
        return (self.usage or {}).get(name) or estimate_tokens(text)


@dataclass
class Habits:
    vendor: Vendor
    output_cap: str
    takes_dimensions: bool
    refused_formats: int = 0
    """How many forms of answer, from the strictest, the model is known to refuse."""
    thinks_long: bool = False
    """Whether the model has been seen to spend its tokens on reasoning."""
    takes_effort: bool = True
    rests: dict[bool, tuple[float, str]] = field(default_factory=dict)
    """Until when, and why, jobs (True) and requests (False) leave the model alone."""


@lru_cache(maxsize=1024)
def habits_of(endpoint: Endpoint) -> Habits:
    vendor = vendor_at(endpoint.base_url)
    return Habits(vendor, vendor.output_cap, vendor.takes_dimensions)


def estimate_tokens(text: str) -> int:
    """For models whose tokenizer we do not have. It errs high for English, and is about right for Chinese."""
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def call(endpoint: Endpoint, path: str, body: dict[str, Any], seconds: float, shape: type[Shape]) -> Shape:
    require_no_transaction()
    try:
        return shape.model_validate(post(endpoint, path, {"model": endpoint.model, **body}, seconds))
    except ValidationError:
        raise BadAnswer(
            f"The provider's answer is not that of an OpenAI-compatible {endpoint.kind} model. Check the base URL."
        ) from None


@contextmanager
def noting_failure(actor: Actor, endpoint: Endpoint) -> Iterator[None]:
    """Keep the reason with a tenant's provider, where admins see it until a call works. The operator's is logged."""
    try:
        yield
    except Flagged:
        raise
    except ProviderError as error:
        if endpoint.provider_id is None:
            logger.warning("The server-wide %s model failed: %s", endpoint.kind, error.detail)
        else:
            failure = {"code": error.code, "detail": error.detail}
            with actor.transaction():
                Provider.objects.filter(id=endpoint.provider_id, version=endpoint.version).update(failure=failure)
        raise
