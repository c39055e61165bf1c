"""The local embedder, and the server-wide models with one small call each. Tenants test their own in the dashboard."""

from typing import Any

from pydantic import BaseModel, Field

from rollbook.doctor.findings import Findings, error
from rollbook_core.providers.calls import call, habits_of
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.endpoints import Endpoint, server_endpoint
from rollbook_core.providers.errors import ProviderError
from rollbook_core.providers.local import default_embedder
from rollbook_core.providers.models import Kind

SECONDS = 25
TEXT = "This is a test. Answer ok."


class _Completion(BaseModel):
    choices: list[Any]


class _Embeddings(BaseModel):
    data: list[dict[str, Any]] = Field(min_length=1)


def check_models() -> Findings:
    try:
        default_embedder().embed([TEXT])
    except EmbedderUnavailable as failure:
        fix = "Check ROLLBOOK_EMBEDDER and ROLLBOOK_CACHE, then run `rollbook download`."
        yield error("embedder", str(failure), fix)
    for kind in Kind:
        if endpoint := server_endpoint(kind):
            try:
                _call(endpoint)
            except ProviderError as failure:
                fix = (
                    f"Check ROLLBOOK_{kind.name}_BASE_URL, ROLLBOOK_{kind.name}_MODEL and ROLLBOOK_{kind.name}_API_KEY."
                )
                yield error(f"{kind}_model", f"The server-wide {kind} model failed. {failure.detail}", fix)


def _call(endpoint: Endpoint) -> None:
    """Not through `ask` or `RemoteEmbedder`, which need a tenant to charge."""
    if endpoint.kind == Kind.CHAT:
        body = {"messages": [{"role": "user", "content": TEXT}], habits_of(endpoint).output_cap: 256}
        call(endpoint, "/chat/completions", body, SECONDS, _Completion)
    else:
        call(endpoint, "/embeddings", {"input": [TEXT], "encoding_format": "float"}, SECONDS, _Embeddings)
