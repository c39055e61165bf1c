"""Caps on what one request may hold, and on how many a key makes. The operator sets each as `ROLLBOOK_LIMIT_<NAME>`."""

from dataclasses import dataclass

from django.conf import settings

KB = 1024
MB = 1024 * KB


@dataclass(frozen=True)
class Limits:
    content_characters: int = 32_000
    batch_items: int = 1_000
    body_bytes: int = 10 * MB
    body_levels: int = 32
    body_values: int = 1_000_000
    """A quarter of them may be objects or lists, which take far more memory than they take bytes."""
    metadata_bytes: int = 16 * KB
    value_bytes: int = 1 * MB
    categories: int = 100
    links: int = 100
    scope_segments: int = 16
    scope_bytes: int = 1_024
    page_items: int = 500
    upload_bytes: int = 100 * MB
    upload_pages: int = 5_000
    unpacked_bytes: int = 500 * MB
    requests_per_minute: int = 12_000
    """For each API key. 0 lifts it."""
    unknown_keys_per_minute: int = 60
    """For each network address."""


def limits() -> Limits:
    current: Limits = settings.LIMITS
    return current
