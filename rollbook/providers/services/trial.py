"""The test button: one small real call, made the way that the product makes them."""

import time
from dataclasses import dataclass

from pydantic import BaseModel

from rollbook.providers.selectors import access_provider
from rollbook_core.audit.trail import Change, record
from rollbook_core.providers.chat import Message, ask
from rollbook_core.providers.endpoints import Endpoint, endpoint_of
from rollbook_core.providers.errors import ProviderError, UnusableAnswer
from rollbook_core.providers.models import Kind, Purpose
from rollbook_core.providers.remote import RemoteEmbedder
from rollbook_core.tenants.actors import Actor

CHAT_SECONDS = 25


@dataclass(frozen=True)
class Trial:
    ok: bool
    detail: str
    code: str | None
    dimensions: int | None
    milliseconds: int


class _Ready(BaseModel):
    ok: bool


def try_provider(*, actor: Actor, name: str) -> Trial:
    """A provider that fails is a finding, not a refusal. No stored text is sent."""
    with actor.transaction():
        provider = access_provider(actor, name)
    started = time.monotonic()
    try:
        detail, dimensions = _exercise(actor, endpoint_of(provider))
        code = None
    except ProviderError as error:
        detail, dimensions, code = error.detail + (error.said and f" It said: {error.said}"), None, error.code
    trial = Trial(code is None, detail, code, dimensions, round((time.monotonic() - started) * 1000))
    with actor.transaction():
        record(actor, Change("provider.tested", provider.public_id, provider.version))
    return trial


def _exercise(actor: Actor, endpoint: Endpoint) -> tuple[str, int | None]:
    if endpoint.kind == Kind.EMBEDDING:
        length = RemoteEmbedder(actor, endpoint, Purpose.TEST).fetch(["This is a test.", "So is this."]).shape[1]
        return f"The model answered with vectors of {length:,} dimensions.", length
    question = [Message("user", 'This is a test. Answer {"ok": true}.')]
    try:
        ask(actor, Purpose.TEST, question, _Ready, seconds=CHAT_SECONDS, endpoint=endpoint)
    except UnusableAnswer:
        return "The model answered, but not in the JSON that was asked for. It may be too weak for analysis.", None
    return "The model answered in the JSON that was asked for.", None
