"""Asking the tenant's chat model. Nothing that it answers is trusted: callers check it against their own rules."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, overload

from django.conf import settings
from pydantic import BaseModel, Field

from rollbook_core.providers import ollama
from rollbook_core.providers.answers import Answer, Schema, read_json, read_text, without_reasoning
from rollbook_core.providers.calls import OLLAMA, Counted, call, estimate_tokens, habits_of, noting_failure
from rollbook_core.providers.endpoints import Endpoint, find_endpoint
from rollbook_core.providers.errors import CapReached, Flagged, NoChatModel, RequestRejected
from rollbook_core.providers.models import Kind, Purpose
from rollbook_core.providers.usage import reached_cap, record_usage
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.transactions import require_no_transaction

# Reasoning counts towards this, so it is far above the length of any answer that we ask for.
MAX_TOKENS = 4_000
ROOM_TO_THINK = 12_000
"""What a model gets on top, once its reasoning has crowded out an answer."""
# Gemini adds its own reason after the first of these, or gives that alone.
FILTERED = ("content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii", "refusal")
WHILE_CAPPED = timedelta(minutes=10)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


class _Part(BaseModel):
    text: str = ""


class _Said(BaseModel):
    content: str | list[_Part] | None = None


class _Choice(BaseModel):
    message: _Said | None = None
    finish_reason: str | None = None


class _Completion(Counted):
    choices: list[_Choice] = Field(min_length=1)
    system_fingerprint: Any = None

    @property
    def text(self) -> str:
        content = (self.choices[0].message or _Said()).content or ""
        return content if isinstance(content, str) else "".join(part.text for part in content)

    @property
    def ending(self) -> str:
        return (self.choices[0].finish_reason or "").lower()

    @property
    def output_tokens(self) -> int:
        """Gemini and xAI count thinking in the total, but not in `completion_tokens`."""
        usage = self.usage or {}
        beyond_prompt = usage.get("total_tokens", 0) - usage["prompt_tokens"] if usage.get("prompt_tokens") else 0
        return max(self.tokens("completion_tokens", self.text), beyond_prompt)

    @property
    def crowded_out(self) -> bool:
        """Whether it ran out of tokens, most of which went on reasoning."""
        answered = estimate_tokens(without_reasoning(self.text))
        return self.ending == "length" and (not answered or self.output_tokens > max(2 * answered, MAX_TOKENS // 2))


def has_chat_model(actor: Actor) -> bool:
    """One short query, inside a transaction or outside. A model that is down or capped still counts."""
    return find_endpoint(actor, Kind.CHAT) is not None


@overload
def ask(
    actor: Actor,
    purpose: Purpose,
    messages: Sequence[Message],
    schema: None = None,
    *,
    charge: Identity | None = None,
    max_tokens: int = MAX_TOKENS,
    seconds: float | None = None,
    endpoint: Endpoint | None = None,
) -> Answer[str]: ...
@overload
def ask(
    actor: Actor,
    purpose: Purpose,
    messages: Sequence[Message],
    schema: type[Schema],
    *,
    charge: Identity | None = None,
    max_tokens: int = MAX_TOKENS,
    seconds: float | None = None,
    endpoint: Endpoint | None = None,
) -> Answer[Schema]: ...
def ask(
    actor: Actor,
    purpose: Purpose,
    messages: Sequence[Message],
    schema: type[BaseModel] | None = None,
    *,
    charge: Identity | None = None,
    max_tokens: int = MAX_TOKENS,
    seconds: float | None = None,
    endpoint: Endpoint | None = None,
) -> Answer[Any]:
    """Call outside any transaction. Every failure is a `ProviderError`.

    The tokens count against `charge`, or else the actor. `endpoint` replaces the tenant's default model.
    """
    require_no_transaction()
    endpoint = endpoint or find_endpoint(actor, Kind.CHAT)
    if endpoint is None:
        raise NoChatModel("This tenant has no chat model. An admin can add one as a provider.")
    if purpose == Purpose.ANALYSIS and (cap := reached_cap(actor)):
        raise CapReached(
            f"Analysis waits until next month, or until the {cap.set_by} raises the monthly cap on tokens.",
            retry_after=WHILE_CAPPED,
        )
    prompt = _with_schema(messages, schema) if schema else messages
    habits, seconds = habits_of(endpoint), seconds or settings.CHAT_SECONDS
    deadline = time.monotonic() + seconds
    text = "\n".join(message.content for message in prompt)
    while True:
        roomy = habits.thinks_long
        with noting_failure(actor, endpoint):
            completion = _complete(endpoint, prompt, schema, max_tokens, seconds)
        read, written = completion.tokens("prompt_tokens", text), completion.output_tokens
        with actor.transaction():
            record_usage(charge or actor.identity, endpoint, purpose, read, written)
        if habits.vendor is OLLAMA or completion.system_fingerprint == ollama.FINGERPRINT:
            with noting_failure(actor, endpoint):
                ollama.require_whole_prompt(endpoint, estimated=estimate_tokens(text), read=read, written=written)
        habits.thinks_long |= completion.crowded_out
        if roomy or not completion.crowded_out or (seconds := deadline - time.monotonic()) <= 0:
            break
    if completion.ending.startswith(FILTERED):
        raise Flagged
    if schema:
        return read_json(completion.text, schema, cut_off=completion.ending == "length")
    return read_text(completion.text, cut_off=completion.ending == "length")


def _with_schema(messages: Sequence[Message], schema: type[BaseModel]) -> list[Message]:
    """The prompt always holds the schema, since some servers accept a `response_format` and then ignore it."""
    described = json.dumps(schema.model_json_schema(), ensure_ascii=False, separators=(",", ":"))
    rule = f"Answer with one JSON object and nothing else. It follows this JSON schema: {described}"
    if messages[0].role == "system":
        return [Message("system", f"{messages[0].content}\n\n{rule}"), *messages[1:]]
    return [Message("system", rule), *messages]


def _formats(schema: type[BaseModel]) -> list[dict[str, Any]]:
    """From the strictest to the plainest."""
    described = {"name": "answer", "schema": schema.model_json_schema()}
    return [
        {"response_format": {"type": "json_schema", "json_schema": described}},
        {"response_format": {"type": "json_object"}},
        {},
    ]


def _complete(
    endpoint: Endpoint, messages: Sequence[Message], schema: type[BaseModel] | None, max_tokens: int, seconds: float
) -> _Completion:
    """What was refused is remembered only once something else has worked, since the prompt may be at fault."""
    habits = habits_of(endpoint)
    formats = _formats(schema)[habits.refused_formats :] if schema else [{}]
    output_cap = habits.output_cap
    # Only for a model that is known to reason: others refuse an effort, or take it as a call to begin.
    effort = {"reasoning_effort": "low"} if habits.thinks_long and habits.takes_effort else {}
    room = ROOM_TO_THINK if habits.thinks_long else 0
    tried_effort = bool(effort)
    # No temperature is sent: reasoning models refuse one.
    body = {"messages": [{"role": message.role, "content": message.content} for message in messages]}
    while True:
        request = {**body, **formats[0], **effort, output_cap: max_tokens + room}
        try:
            completion = call(endpoint, "/chat/completions", request, seconds, _Completion)
        except RequestRejected as error:
            said = error.said.lower()
            if output_cap == "max_tokens" and "max_completion_tokens" in said:
                output_cap = "max_completion_tokens"
            elif room and "tokens" in said:
                room = 0
            elif effort:
                effort = {}
            elif not (formats := formats[1:]):
                raise
        else:
            habits.output_cap = output_cap
            if tried_effort:
                habits.takes_effort = bool(effort)
            if schema:
                habits.refused_formats = len(_formats(schema)) - len(formats)
            return completion
