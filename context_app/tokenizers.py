"""The real tokenizers that a request or a tenant may name in place of the safe count.

Only the operator adds to them: a tokenizer's file is a large download, and holds patterns that run on the server.
"""

import logging
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from django.conf import settings
from tokenizers import Tokenizer

from context_app.tokens import Count, count_tokens
from rollbook_core.base.errors import Invalid
from rollbook_core.search.searching import Notice
from rollbook_core.tenants.models import SAFE_COUNT

logger = logging.getLogger(__name__)

BUILT_IN = {
    "o200k_base": "Xenova/gpt-4o",
    "cl100k_base": "Xenova/gpt-4",
    "qwen2.5": "Qwen/Qwen2.5-0.5B-Instruct",
    "deepseek-v3": "deepseek-ai/DeepSeek-V3",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "gpt2": "openai-community/gpt2",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
}
"""Each name with the repository on the Hugging Face hub that has its file."""
FILE = "tokenizer.json"
REST_SECONDS = 300

_resting_until: dict[str, float] = {}


def tokenizer_names() -> list[str]:
    return [SAFE_COUNT, *_sources()]


def check_tokenizer(name: str) -> None:
    if name != SAFE_COUNT and _source_of(name) is None:
        raise Invalid.field(
            "tokenizer",
            f"Choose one of: {', '.join(tokenizer_names())}. The operator adds others with ROLLBOOK_TOKENIZERS.",
        )


def counter_for(name: str) -> tuple[Count, list[Notice]]:
    """Call outside a transaction: the first use downloads. One that cannot be had gives way to the safe count."""
    if name == SAFE_COUNT:
        return count_tokens, []
    source = _source_of(name)
    if source and _resting_until.get(source, 0) <= time.monotonic():
        try:
            return _load(source), []
        except Exception as error:  # The hub's client passes on whatever its HTTP library and the disk raise.
            logger.warning("The tokenizer %s could not be loaded from %s: %s", name, source, error)
            _resting_until[source] = time.monotonic() + REST_SECONDS
    detail = f"The server could not load the tokenizer {name}, so tokens are counted in the safe way."
    return count_tokens, [Notice("tokenizer_unavailable", detail)]


def _sources() -> Mapping[str, str]:
    return {**BUILT_IN, **settings.TOKENIZERS}


def _source_of(name: str) -> str | None:
    """A built-in one also goes by its repository."""
    return _sources().get(name) or (name if name in BUILT_IN.values() else None)


@cache
def _load(source: str) -> Count:
    tokenizer = Tokenizer.from_file(source if Path(source).is_file() else _download(source))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False))


def _download(repository: str) -> str:
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(repository, FILE, cache_dir=settings.MODEL_CACHE)
    return cached if isinstance(cached, str) else hub.hf_hub_download(repository, FILE, cache_dir=settings.MODEL_CACHE)
