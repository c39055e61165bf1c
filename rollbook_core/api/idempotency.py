"""`Idempotency-Key`: a change and its stored answer commit together, so a retry never applies it twice."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from rollbook_core.api.authentication import Caller, presented_key
from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.base.encryption import decrypt_under, encrypt_under
from rollbook_core.base.errors import Conflict, Erased, Invalid, Problem
from rollbook_core.base.sql import select
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import chore
from rollbook_core.tenants.models import ApiKey
from rollbook_core.tenants.tokens import digest, lookup_part
from rollbook_core.tenants.transactions import held_writes, tenant_transaction

LIFETIME = timedelta(hours=24)
KEY_CHARACTERS = 255
UNGUESSABLE_CHARACTERS = 32
AFTER_ROTATION = timedelta(minutes=10)
# It need not wait on the disk: if it is lost, the next replay completes the answer again.
_COMPLETE = """
    UPDATE api_reply SET body = %s WHERE api_key_id = %s AND key_digest = %s AND status <> %s
    RETURNING set_config('synchronous_commit', 'off', true)
"""


def answer_once(
    request: Request,
    caller: Caller,
    answer: Callable[[], Response],
    complete: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
) -> Response:
    """Answer, or replay the first answer. Refusals are not stored, so a corrected request may reuse its key.

    `complete` adds what must be read after the commit. It gives a complete answer back as it is.
    """
    reply = _reply_to(request, caller)
    response = _first_answer(reply, answer) if reply else answer()
    if complete and (whole := complete(response.data)) is not response.data:
        response.data = whole
        if reply:
            with tenant_transaction(reply.tenant.id):
                select(_COMPLETE, [_spelt(whole), reply.api_key.id, reply.key_digest, Erased.status])
    return response


def answer_secret_once(request: Request, caller: Caller, answer: Callable[[], Response]) -> Response:
    """As `answer_once`. The answer is stored under the request's two keys, of which the database has only hashes."""
    if (seal := _seal(request)) and (reply := _reply_to(request, caller)):
        return _first_answer(reply, answer, seal)
    return answer()


def replay_rotation(request: Request, key_id: str) -> Response | None:
    """The one answer that a dead key still gets: that to the request in which it replaced itself, a moment ago."""
    seal, token = _seal(request), presented_key(request)
    if not (seal and token.isascii() and token.isprintable()):
        return None
    key = ApiKey.objects.select_related("tenant").filter(lookup=lookup_part(token), digest=digest(token)).first()
    if key is None or key.public_id != key_id:
        return None
    recent = Reply.objects.filter(api_key=key, created_at__gt=timezone.now() - AFTER_ROTATION)
    with tenant_transaction(key.tenant.id):
        first = recent.filter(key_digest=digest(request.headers["Idempotency-Key"])).first()
    return _replayed(first, seal) if first and first.request_digest == _request_digest(request) else None


def _seal(request: Request) -> str:
    """Blank for an `Idempotency-Key` that is short enough to guess: it must not lead a leaked key to its successor."""
    key = request.headers.get("Idempotency-Key", "")
    return f"{presented_key(request)} {key}" if len(key) >= UNGUESSABLE_CHARACTERS else ""


def _reply_to(request: Request, caller: Caller) -> Reply | None:
    key = request.headers.get("Idempotency-Key")
    if key is None:
        return None
    if not 0 < len(key) <= KEY_CHARACTERS:
        raise Invalid(f"An Idempotency-Key has 1 to {KEY_CHARACTERS} characters.")
    api_key = caller.api_key
    if caller.actor.narrowed_key:
        # Keys that stem from one key must not be served each other's answers.
        key = f"{caller.actor.narrowed_key}\n{key}"
    return Reply(
        tenant=api_key.tenant, api_key=api_key, key_digest=digest(key), request_digest=_request_digest(request)
    )


def _first_answer(reply: Reply, answer: Callable[[], Response], seal: str = "") -> Response:
    if replayed := _replay(reply, seal):
        return replayed
    try:
        with held_writes():
            response = answer()
            reply.status, reply.etag = response.status_code, response.get("ETag", "")
            reply.body = encrypt_under(seal, _spelt(response.data)) if seal else _spelt(response.data)
            with tenant_transaction(reply.tenant.id):
                reply.save()
    except (IntegrityError, Problem):
        # A twin request may have committed meanwhile. Ours has rolled back, and the twin's answer stands.
        if replayed := _replay(reply, seal):
            return replayed
        raise
    return response


def _spelt(data: Any) -> str:
    return json.dumps(data, cls=JSONEncoder, ensure_ascii=False)


def _request_digest(request: Request) -> str:
    body = dict(request.data.lists()) if isinstance(request.data, QueryDict) else request.data
    return digest(json.dumps([request.get_full_path(), body], sort_keys=True, default=_file_digest))


def _file_digest(file: UploadedFile) -> str:
    content = hashlib.sha256()
    for chunk in file.chunks():
        content.update(chunk)
    file.seek(0)
    return f"{file.name}:{content.hexdigest()}"


def _replay(wanted: Reply, seal: str) -> Response | None:
    with tenant_transaction(wanted.tenant.id):
        first = Reply.objects.filter(api_key=wanted.api_key, key_digest=wanted.key_digest).first()
        if first is None:
            return None
        if first.created_at < timezone.now() - LIFETIME:
            first.delete()
            return None
    if first.request_digest != wanted.request_digest:
        raise Conflict(
            "This Idempotency-Key was used for a different request. Send a new key with each new request.",
            code="idempotency_conflict",
        )
    return _replayed(first, seal)


def _replayed(first: Reply, seal: str) -> Response:
    if first.status == Erased.status:
        raise Erased("This request was carried out, and its answer has since been erased. Do not send it again.")
    headers = {"Idempotent-Replayed": "true"} | ({"ETag": first.etag} if first.etag else {})
    return Response(
        json.loads(decrypt_under(seal, first.body) if seal else first.body), status=first.status, headers=headers
    )


def _old_replies() -> QuerySet[Reply]:
    return Reply.objects.filter(created_at__lt=timezone.now() - LIFETIME)


@chore(due=_old_replies)
def drop_old_replies(actor: Actor) -> None:
    with actor.transaction():
        _old_replies().delete()


def _expired_keys() -> QuerySet[NarrowedKey]:
    return NarrowedKey.objects.filter(expires_at__lte=timezone.now())


@chore(due=_expired_keys)
def drop_expired_narrowed_keys(actor: Actor) -> None:
    with actor.transaction():
        _expired_keys().delete()
