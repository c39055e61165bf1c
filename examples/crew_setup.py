"""What the two crews share: their model, and agents of their own."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from crewai import LLM, BaseLLM
from rollbook_client import Conflict, Rollbook


def chat_model() -> BaseLLM:
    """Any OpenAI-compatible model, from MODEL, OPENAI_BASE_URL and OPENAI_API_KEY."""
    if "MODEL" not in os.environ:
        raise SystemExit("Set MODEL to a chat model's name, with OPENAI_API_KEY and, if need be, OPENAI_BASE_URL.")
    return LLM(model=os.environ["MODEL"], provider="openai", base_url=os.environ.get("OPENAI_BASE_URL"))


def sign_in(admin: Rollbook, name: str) -> Rollbook:
    """A client for an agent with the default grants. In production, each agent is given its key once."""
    with suppress(Conflict):
        admin.request("POST", "agents", {"name": name})
    key = admin.request("POST", f"agents/{name}/keys", {"expires_at": datetime.now(UTC) + timedelta(hours=1)})
    return Rollbook(admin.url, key["api_key"])
