"""A request to the API, written out for a shell."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from django.conf import settings


def as_curl(route: str, body: Mapping[str, Any]) -> str:
    """The POST of `body` to a route below /api/v1/. The key comes from the reader's environment."""
    return " \\\n  ".join(
        [
            "curl",
            shlex.quote(f"{settings.BASE_URL}/api/v1/{route}"),
            '-H "Authorization: Bearer $ROLLBOOK_API_KEY"',
            "-H 'Content-Type: application/json'",
            f"-d {shlex.quote(json.dumps(body, ensure_ascii=False))}",
        ]
    )
