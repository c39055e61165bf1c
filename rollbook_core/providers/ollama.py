"""Two things that Ollama does in silence: it cuts a prompt to fit, and stops loading a model when its caller leaves."""

import threading
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from pydantic import BaseModel, ValidationError

from rollbook_core.providers.client import post, send
from rollbook_core.providers.endpoints import Endpoint
from rollbook_core.providers.errors import ProviderError, RequestRejected

FINGERPRINT = "fp_ollama"
"""What marks its chat answers, on whichever port it listens."""
ASKING_SECONDS = 3
# It keeps a few tokens of a prompt's start, and leaves one free.
SLACK = 4


class _Loaded(BaseModel):
    name: str
    context_length: int = 0


class _Running(BaseModel):
    models: list[_Loaded]


def require_whole_prompt(endpoint: Endpoint, *, estimated: int, read: int, written: int) -> None:
    """Its OpenAI route can neither set the context length nor refuse to cut, so the counts of tokens have to tell."""
    window = _context_length(endpoint)
    # Some versions cut a prompt to the whole window, and others to half of it.
    halved = estimated > window and abs(read - window // 2) <= SLACK
    if window and (read + written >= window - SLACK or halved):
        raise RequestRejected(
            f"The prompt and its answer do not fit Ollama's context of {window:,} tokens, so the model lost part of "
            "the prompt. Start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more.",
            code="context_too_short",
        )


def _context_length(endpoint: Endpoint) -> int:
    """0 if the server does not say."""
    with suppress(ProviderError, ValidationError):
        answer = send(endpoint, "GET", f"{endpoint.base_url.removesuffix('/v1')}/api/ps", None, ASKING_SECONDS)
        for loaded in _Running.model_validate(answer).models:
            if loaded.name in (endpoint.model, f"{endpoint.model}:latest"):
                return loaded.context_length
    return 0


_loading: dict[Endpoint, threading.Lock] = {}


def load_embedder(endpoint: Endpoint, when_loaded: Callable[[], None]) -> None:
    """Keep one request open in the background for as long as a job would wait."""
    lock = _loading.setdefault(endpoint, threading.Lock())

    def load() -> None:
        try:
            with suppress(ProviderError):
                post(endpoint, "/embeddings", {"model": endpoint.model, "input": ["."]}, settings.EMBEDDING_JOB_SECONDS)
                when_loaded()
        finally:
            lock.release()

    if lock.acquire(blocking=False):
        threading.Thread(target=load, daemon=True).start()
