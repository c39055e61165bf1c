"""An embedder at a provider."""

import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from django.conf import settings
from django.db import connection
from pydantic import BaseModel, FiniteFloat

from rollbook_core.providers import calibration, ollama
from rollbook_core.providers.calls import (
    BYTES_PER_TOKEN,
    OLLAMA,
    Counted,
    call,
    estimate_tokens,
    habits_of,
    noting_failure,
)
from rollbook_core.providers.embedding import EmbedderUnavailable, Vectors, normalised
from rollbook_core.providers.endpoints import Endpoint
from rollbook_core.providers.errors import BadAnswer, ProviderError, RequestRejected
from rollbook_core.providers.models import Purpose, VectorSpace
from rollbook_core.providers.usage import record_usage
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.transactions import tenant_statements, tenant_transaction

MAX_DIMENSIONS = 4_000
# Any model reads this many characters, so a provider that rejects them objects to something else.
SURELY_SHORT = 128
# A few megabytes of JSON, and a share of the work that is cheap to lose.
MOST_INPUTS = 256


class _Row(BaseModel):
    embedding: list[FiniteFloat]
    index: int | None = None


class _Embeddings(Counted):
    data: list[_Row]


class RemoteEmbedder:
    """Made for one actor, who is charged. A caller waits briefly for vectors; a job, which nobody waits for, longer."""

    symmetric = True

    def __init__(self, actor: Actor, endpoint: Endpoint, purpose: Purpose = Purpose.EMBEDDING) -> None:
        self._actor = actor
        self._endpoint = endpoint
        self._purpose = purpose
        self._habits = habits_of(endpoint)
        self._patient = actor.identity.kind == Identity.Kind.SYSTEM or purpose == Purpose.TEST
        self._seconds: float = settings.EMBEDDING_JOB_SECONDS if self._patient else settings.EMBEDDING_SECONDS
        self.key = endpoint.space
        self.window = self._habits.vendor.input_tokens

    def embed(self, texts: Sequence[str]) -> Vectors:
        rests = self._habits.rests
        if rest := rests.get(self._patient):
            if time.monotonic() < rest[0]:
                raise EmbedderUnavailable(rest[1])
            # One caller finds out whether the provider is back, while the others keep away.
            rests[self._patient] = (time.monotonic() + self._seconds, rest[1])
        try:
            return self.fetch(texts)
        except ProviderError as error:
            self._rest_after(error)
            if error.code == "provider_timeout" and self._habits.vendor is OLLAMA and not self._patient:
                ollama.load_embedder(self._endpoint, rests.clear)
            raise EmbedderUnavailable(error.detail) from None

    def fetch(self, texts: Sequence[str]) -> Vectors:
        """Ask the provider, however it has fared of late. Raises `ProviderError`."""
        deadline = time.monotonic() + self._seconds
        parts: list[Vectors] = []
        for batch in self._batches([self._within_window(text) for text in texts]):
            if not self._patient and time.monotonic() > deadline:
                raise EmbedderUnavailable("These are more texts than the provider embeds while a caller waits.")
            with noting_failure(self._actor, self._endpoint):
                parts.append(self._embed_or_shrink(batch))
            self._habits.rests.clear()
        return np.concatenate(parts) if parts else np.zeros((0, self._endpoint.dimensions or 0), np.float32)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self.embed(texts)

    def background(self) -> bytes:
        tenant_id = self._actor.tenant.id
        with suppress(VectorSpace.DoesNotExist):
            return _stored_background(tenant_id, self.key)
        if connection.in_atomic_block:
            # As in a write that is held for its Idempotency-Key. The next search will do it.
            raise EmbedderUnavailable("The embedder is not calibrated yet.")
        vectors = self.embed(calibration.BACKGROUND)
        made = calibration.packed(vectors)
        with self._actor.transaction():
            VectorSpace.objects.update_or_create(
                key=self.key, defaults={"length": vectors.shape[1], "background": made}
            )
        return _stored_background(tenant_id, self.key)

    def trust(self, query: str) -> float:
        return 1.0

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def _rest_after(self, error: ProviderError) -> None:
        asked = error.retry_after.total_seconds() if error.retry_after else 0
        rest = (time.monotonic() + max(asked, settings.EMBEDDING_REST_SECONDS), error.detail)
        self._habits.rests[False] = rest
        # Jobs pace themselves. They keep away only if told to, or if each try would hold a worker for long.
        if asked or (self._patient and error.code == "provider_timeout"):
            self._habits.rests[True] = rest
        else:
            self._habits.rests.pop(True, None)

    def _within_window(self, text: str) -> str:
        """Providers refuse an empty text."""
        start = text.strip().encode(errors="replace")[: self.window * BYTES_PER_TOKEN]
        return start.decode(errors="ignore") or "."

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        vendor = self._habits.vendor
        batch: list[str] = []
        tokens = 0
        for text in texts:
            cost = estimate_tokens(text)
            if len(batch) == min(vendor.batch_inputs, MOST_INPUTS) or tokens + cost > vendor.batch_tokens:
                yield batch
                batch, tokens = [], 0
            batch.append(text)
            tokens += cost
        if batch:
            yield batch

    def _embed_or_shrink(self, texts: list[str]) -> Vectors:
        """A model's true limits may be below ours, and one long text must not keep the others from their vectors."""
        try:
            return self._embed_batch(texts)
        except RequestRejected:
            if half := len(texts) // 2:
                return np.concatenate([self._embed_or_shrink(texts[:half]), self._embed_or_shrink(texts[half:])])
            if len(texts[0]) <= SURELY_SHORT:
                raise
            return self._embed_or_shrink([texts[0][: len(texts[0]) // 2]])

    def _embed_batch(self, texts: list[str]) -> Vectors:
        answer = self._request(texts)
        with self._actor.statements():
            tokens = answer.tokens("prompt_tokens", "".join(texts))
            record_usage(self._actor.identity, self._endpoint, self._purpose, tokens)
        # Gemini leaves out an index of 0, and some servers leave out all of them.
        rows = sorted(answer.data, key=lambda row: row.index or 0)
        if len(rows) != len(texts) or len({len(row.embedding) for row in rows}) != 1:
            raise BadAnswer("The provider did not answer each text with one vector, all of one length.")
        vectors = np.array([array("d", row.embedding) for row in rows])
        if self._habits.vendor.nested_vectors:
            vectors = vectors[:, : self._endpoint.dimensions]
        if not vectors.any(axis=1).all():
            raise BadAnswer("The provider answered with an empty vector. Check that this is an embedding model.")
        self._check_length(vectors.shape[1])
        return normalised(vectors / np.abs(vectors).max(axis=1, keepdims=True))

    def _request(self, texts: list[str]) -> _Embeddings:
        body = {"input": texts, "encoding_format": "float"}
        wanted = self._endpoint.dimensions
        if wanted and self._habits.takes_dimensions:
            try:
                return call(self._endpoint, "/embeddings", {**body, "dimensions": wanted}, self._seconds, _Embeddings)
            except RequestRejected as error:
                if not any(word in error.said.lower() for word in ("dimension", "matryoshka")):
                    raise
                self._habits.takes_dimensions = False
        return call(self._endpoint, "/embeddings", body, self._seconds, _Embeddings)

    def _check_length(self, length: int) -> None:
        if length > MAX_DIMENSIONS:
            raise BadAnswer(
                f"The model gives vectors of {length:,} dimensions, and the most is {MAX_DIMENSIONS:,}. "
                "Set fewer dimensions if the model allows that, or choose another.",
                code="wrong_dimensions",
            )
        expected = self._endpoint.dimensions or _first_length(self._actor.tenant.id, self.key, length)
        if length != expected:
            raise BadAnswer(
                f"The model gives vectors of {length:,} dimensions, not {expected:,}. "
                f"Set the provider's dimensions to {length} to use them.",
                code="wrong_dimensions",
            )


@lru_cache(maxsize=128)
def _stored_background(tenant_id: int, key: str) -> bytes:
    with tenant_statements(tenant_id):
        stored = bytes(VectorSpace.objects.values_list("background", flat=True).get(key=key))
    if not stored.startswith(calibration.EDITION):
        raise VectorSpace.DoesNotExist
    return stored


@lru_cache(maxsize=1024)
def _first_length(tenant_id: int, key: str, length: int) -> int:
    with tenant_transaction(tenant_id):
        return VectorSpace.objects.get_or_create(key=key, defaults={"length": length})[0].length
