"""Embedding and chat models."""

import re

from django.core.exceptions import ImproperlyConfigured

from rollbook_core.base.limits import MB
from rollbook_core.providers.model_files import DEFAULT_MODEL
from rollbook_ops.environment import env
from rollbook_ops.home import cache_folder

_base_url = re.compile(r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]{1,5})?(/[^?#\s]*)?")


def _server_provider(prefix: str) -> dict[str, str] | None:
    """A provider for the tenants that have none of their own."""
    base_url, model, api_key = (env.str(f"{prefix}_{part}", "").strip() for part in ("BASE_URL", "MODEL", "API_KEY"))
    if not (base_url or model or api_key):
        return None
    if not model or not _base_url.fullmatch(base_url):
        raise ImproperlyConfigured(
            f"Set both {prefix}_MODEL and {prefix}_BASE_URL (such as https://api.openai.com/v1), or neither."
        )
    if not (api_key.isascii() and api_key.isprintable()):
        raise ImproperlyConfigured(f"{prefix}_API_KEY holds a character that no key has. Copy it again.")
    return {"base_url": base_url.rstrip("/"), "model": model, "api_key": api_key}


EMBEDDER = env.str("ROLLBOOK_EMBEDDER", "") or DEFAULT_MODEL
MODEL_CACHE = cache_folder() / "models"

SERVER_PROVIDERS = {"chat": _server_provider("ROLLBOOK_CHAT"), "embedding": _server_provider("ROLLBOOK_EMBEDDING")}
SERVER_EMBEDDING_DIMENSIONS = env.int("ROLLBOOK_EMBEDDING_DIMENSIONS", None)
SERVER_CHAT_MONTHLY_TOKENS = env.int("ROLLBOOK_CHAT_MONTHLY_TOKENS", None)

CHAT_SECONDS = env.positive("ROLLBOOK_CHAT_SECONDS", 90, float)
EMBEDDING_SECONDS = env.positive("ROLLBOOK_EMBEDDING_SECONDS", 3, float)
EMBEDDING_JOB_SECONDS = env.positive("ROLLBOOK_EMBEDDING_JOB_SECONDS", 60, float)
EMBEDDING_REST_SECONDS = env.float("ROLLBOOK_EMBEDDING_REST_SECONDS", 15)

EXACT_SEARCH_RECORDS = env.int("ROLLBOOK_EXACT_SEARCH_RECORDS", 10_000)
SEARCH_CACHE_BYTES = env.int("ROLLBOOK_SEARCH_CACHE_MB", 128) * MB
INDEX_BUILD_BYTES = env.positive("ROLLBOOK_INDEX_BUILD_MB", 2048) * MB
