"""The local embedder, and the server-wide models with one small call each. Tenants test their own in the dashboard."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from rollbook_core.providers.calls import call, habits_of
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.endpoints import Endpoint, server_endpoint
from rollbook_core.providers.errors import ProviderError, RequestRejected
from rollbook_core.providers.local import default_embedder
from rollbook_core.providers.models import Kind
from rollbook_core.providers.remote import MAX_DIMENSIONS
from rollbook_ops.doctor.findings import Findings, error

SECONDS = 25
TEXT = "This is a test. Answer ok."


class _Completion(BaseModel):
    choices: list[Any]


class _Row(BaseModel):
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Row] = Field(min_length=1)


def check_models() -> Findings:
    try:
        default_embedder().embed([TEXT])
    except EmbedderUnavailable as failure:
        fix = "Check ROLLBOOK_EMBEDDER and ROLLBOOK_CACHE, then run `rollbook download`."
        yield error("embedder", str(failure), fix)
    # Not through `ask` or `RemoteEmbedder`, which need a tenant to charge.
    for kind, check in ((Kind.CHAT, _chat), (Kind.EMBEDDING, _embedder)):
        if endpoint := server_endpoint(kind):
            try:
                yield from check(endpoint)
            except ProviderError as failure:
                variables = ", ".join(f"ROLLBOOK_{kind.name}_{part}" for part in ("BASE_URL", "MODEL", "API_KEY"))
                cause = f"The server-wide {kind} model failed. {failure.detail}"
                yield error(f"{kind}_model", cause, f"Check {variables}.")


def _chat(endpoint: Endpoint) -> Findings:
    body = {"messages": [{"role": "user", "content": TEXT}], habits_of(endpoint).output_cap: 256}
    if not call(endpoint, "/chat/completions", body, SECONDS, _Completion).choices:
        yield error("chat_model", "The server-wide chat model gave no answer.", "Check ROLLBOOK_CHAT_MODEL.")


def _embedder(endpoint: Endpoint) -> Findings:
    def length(**options: int) -> int:
        body = {"input": [TEXT], "encoding_format": "float", **options}
        return len(call(endpoint, "/embeddings", body, SECONDS, _Embeddings).data[0].embedding)

    wanted, given, habits = endpoint.dimensions, length(), habits_of(endpoint)
    if wanted and wanted < given:
        if habits.vendor.nested_vectors:
            given = wanted
        elif habits.takes_dimensions:
            with suppress(RequestRejected):
                given = length(dimensions=wanted)
    if given != (wanted or given) or given > MAX_DIMENSIONS:
        cause = f"The server-wide embedder gives vectors of {given:,} dimensions, which do not fit."
        fix = f"Set ROLLBOOK_EMBEDDING_DIMENSIONS to a length that the model can give, at most {MAX_DIMENSIONS:,}."
        yield error("dimensions", cause, fix)
