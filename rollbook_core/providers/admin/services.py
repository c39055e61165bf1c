"""What admins do with providers: adding, changing, trying, deleting and capping them, and re-embedding after."""

import re
import time
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import F
from django.utils import timezone
from pydantic import BaseModel

from rollbook_core.audit.trail import Change, record, require_version
from rollbook_core.base import keys
from rollbook_core.base.encryption import CannotDecrypt, encrypt, reencrypted
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.outbound import OutboundError, check_url
from rollbook_core.base.text import clean_name
from rollbook_core.providers.admin.selectors import access_provider, offered_local_models, providers
from rollbook_core.providers.chat import Message, ask
from rollbook_core.providers.embedders import key_of, tenants_choice
from rollbook_core.providers.endpoints import (
    AFTER_A_CHAT_MODEL_IS_SAVED,
    AFTER_A_PROVIDER_IS_DELETED,
    Endpoint,
    endpoint_of,
)
from rollbook_core.providers.errors import ProviderError, UnusableAnswer
from rollbook_core.providers.model_files import DEFAULT_MODEL
from rollbook_core.providers.models import Kind, ModelSettings, Provider, Purpose
from rollbook_core.providers.remote import MAX_DIMENSIONS, RemoteEmbedder
from rollbook_core.search.indexing import CATCH_UP
from rollbook_core.search.switching import switching_if_needed
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import hasten
from rollbook_core.tenants.keyring import require_unretired
from rollbook_core.tenants.transactions import lock_names

LARGEST_CAP = 10**15


def set_monthly_cap(*, actor: Actor, monthly_tokens: int | None) -> None:
    """None lifts it. The operator's cap on a server-wide provider holds whatever is set here."""
    actor.require_admin()
    if monthly_tokens is not None and not 0 <= monthly_tokens <= LARGEST_CAP:
        raise Invalid.field("monthly_tokens", f"Give a number from 0 to {LARGEST_CAP:,}, or none for no cap.")
    with actor.transaction():
        ModelSettings.objects.update_or_create(defaults={"monthly_tokens": monthly_tokens})
        record(actor, Change("usage_cap.updated", "", fields=["monthly_tokens"]))


def choose_local_model(*, actor: Actor, model: str) -> None:
    """Pick the built-in embedder, which serves while there is no default provider."""
    actor.require_admin()
    if model not in (offered := offered_local_models()):
        fix = f"Choose one of: {', '.join(offered)}." if offered else "The server's operator has chosen its embedder."
        raise Invalid.field("model", f"This model is not offered. {fix}")
    with actor.transaction(), switching_if_needed(actor):
        if key_of(tenants_choice(actor).fallback) != model:
            ModelSettings.objects.update(local_model="" if model == DEFAULT_MODEL else model)
            record(actor, Change("embedder.chosen", "", fields=["model"]))


URL_CHARACTERS = 500
KEY_CHARACTERS = 4_000
NAME_TAKEN = "There is already a provider of this name. Edit that one, or choose another name."
FIELDS = ("kind", "base_url", "model", "encrypted_key", "dimensions", "default")


@dataclass(frozen=True)
class ProviderSettings:
    kind: str
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    """None keeps the stored key, and '' removes it."""
    dimensions: int | None = None
    default: bool | None = None
    """None leaves it as it is. A tenant's first chat model then becomes the default, since it has no other use."""


def save_provider(*, actor: Actor, name: str, given: ProviderSettings, if_match: int | None = None) -> Provider:
    """Add or replace a provider. Nothing is sent to it here, so it can be set up while it is down.

    With an `if_match` of 0, it only adds.
    """
    actor.require_admin()
    name = clean_name(name)
    with actor.transaction():
        lock_names("providers", [""])
        provider = Provider.objects.filter(name=name).first() or Provider(name=name, version=0)
        if if_match == 0 and provider.version:
            raise Conflict(NAME_TAKEN, errors={"name": [NAME_TAKEN]}, target=provider.public_id)
        require_version(provider.version, if_match, target=provider.public_id)
        before = {each: getattr(provider, each) for each in FIELDS}
        _apply(provider, given)
        changed = [each.replace("encrypted", "api") for each in FIELDS if getattr(provider, each) != before[each]]
        if not changed:
            return provider
        action = "provider.updated" if provider.version else "provider.created"
        provider.version, provider.updated_at, provider.failure = provider.version + 1, timezone.now(), None
        with switching_if_needed(actor):
            if provider.default:
                _step_down(actor, provider)
            provider.save()
        record(actor, Change(action, provider.public_id, provider.version, changed))
        if provider.kind == Kind.EMBEDDING:
            hasten(CATCH_UP)
        elif provider.default:
            for resume in AFTER_A_CHAT_MODEL_IS_SAVED:
                resume(actor)
    return provider


def delete_provider(*, actor: Actor, name: str, if_match: int | None = None) -> None:
    """What it embedded is embedded again by the model that is next in line."""
    with actor.transaction():
        lock_names("providers", [""])
        provider = access_provider(actor, name)
        require_version(provider.version, if_match, target=provider.public_id)
        with switching_if_needed(actor):
            provider.delete()
        for settle in AFTER_A_PROVIDER_IS_DELETED:
            settle(actor, name)
        record(actor, Change("provider.deleted", provider.public_id))


def _apply(provider: Provider, given: ProviderSettings) -> None:
    if given.kind not in Kind.values:
        raise Invalid.field("kind", "Give 'chat' or 'embedding'.")
    if given.dimensions is not None and given.kind != Kind.EMBEDDING:
        raise Invalid.field("dimensions", "Only an embedding model has dimensions. Leave this out.")
    if given.dimensions is not None and not 1 <= given.dimensions <= MAX_DIMENSIONS:
        raise Invalid.field("dimensions", f"Give a number from 1 to {MAX_DIMENSIONS:,}.")
    base_url = _clean_url(given.base_url)
    if given.api_key is not None:
        require_unretired(keys.Purpose.ENCRYPTION)
        provider.encrypted_key = _encrypted(given.api_key)
    elif provider.has_key and base_url != provider.base_url:
        raise Invalid.field("api_key", "The stored key is never sent to a new address. Give it again, or remove it.")
    if given.default is not None:
        provider.default = given.default
    elif given.kind != provider.kind:
        provider.default = (
            given.kind == Kind.CHAT and not Provider.objects.filter(kind=Kind.CHAT, default=True).exists()
        )
    provider.kind, provider.base_url, provider.dimensions = given.kind, base_url, given.dimensions
    provider.model = clean_name(given.model.strip(), field="model", without="")


def _clean_url(url: str) -> str:
    try:
        url = check_url(url, allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS).rstrip("/")
    except OutboundError as error:
        raise Invalid(f"base_url: {error.detail}", code=error.code, errors={"base_url": [error.detail]}) from None
    if len(url) > URL_CHARACTERS:
        raise Invalid.field("base_url", f"A base URL has at most {URL_CHARACTERS} characters.")
    if "?" in url or "#" in url:
        raise Invalid.field("base_url", "A base URL has no ? or # part. A key belongs in its own field.")
    if route := re.search(r"/(chat/completions|embeddings)$", urlsplit(url).path):
        raise Invalid.field("base_url", f"Leave out {route[0]}, which is added to each request.")
    return url


def _encrypted(key: str) -> str:
    key = key.strip()
    if len(key) > KEY_CHARACTERS or not re.fullmatch(r"[!-~]*", key):
        raise Invalid.field(
            "api_key", "A key holds only ASCII letters, digits and signs, with no space. Copy it again."
        )
    return key and encrypt(key)


def _step_down(actor: Actor, successor: Provider) -> None:
    for former in Provider.objects.filter(kind=successor.kind, default=True).exclude(name=successor.name):
        Provider.objects.filter(id=former.id).update(default=False, version=F("version") + 1, updated_at=timezone.now())
        record(actor, Change("provider.updated", former.public_id, former.version + 1, ["default"]))


def reencrypt_keys(*, actor: Actor) -> list[str]:
    """Put the providers' keys under the server's newest one. Returns the names of those that no key opens."""
    actor.require_admin()
    unreadable = []
    with actor.transaction():
        lock_names("providers", [""])
        for provider in Provider.objects.exclude(encrypted_key="").order_by("name"):
            try:
                token = reencrypted(provider.encrypted_key)
            except CannotDecrypt:
                unreadable.append(provider.name)
                continue
            if token != provider.encrypted_key:
                # Its settings are the same, so it keeps its version.
                Provider.objects.filter(id=provider.id).update(encrypted_key=token)
                record(actor, Change("provider.reencrypted", provider.public_id))
    return unreadable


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
    """The test button: one small real call, made the way that the product makes them.

    A provider that fails is a finding, not a refusal. No stored text is sent.
    """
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


def require_working_embedder(*, actor: Actor, name: str, given: ProviderSettings) -> None:
    """Try settings that are not saved yet, unless they are the default embedder's already."""
    with actor.transaction():
        provider = providers(actor).filter(name=clean_name(name)).first() or Provider(name=name, version=0)
        before = [getattr(provider, each) for each in FIELDS]
        _apply(provider, given)
    if before != [getattr(provider, each) for each in FIELDS]:
        try:
            # No saved version has this number, so a failure is not noted on the stored provider.
            _exercise(actor, replace(endpoint_of(provider), provider_id=provider.id or 0, version=0))
        except ProviderError as error:
            detail = f"It did not pass a test, so nothing was saved. {error.detail}"
            raise Invalid(detail, errors={"default": [detail]}) from None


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
