"""What the web server does before it takes requests, so that a first recall is nearly as fast as the later ones."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import Error, connection, transaction
from django.urls import resolve
from django.utils import timezone

from entities_app.selectors.naming import NAMES_A_RECORD
from memory_app.api.recall import RecallInput
from memory_app.changes.model import vocabulary
from memory_app.language.sentences import statements
from memory_app.services.recall import Recall, find_memories, granted_partitions
from rollbook_core.api.authentication import identify
from rollbook_core.api.endpoints import validated
from rollbook_core.audit.trail import write_receipt
from rollbook_core.base.counting import count
from rollbook_core.base.errors import Unauthorized
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.local import default_embedder
from rollbook_core.search.cache import records_of
from rollbook_core.search.features import Meaning
from rollbook_core.search.indexing import EDITION, Record, as_cached
from rollbook_core.search.partitions import Group
from rollbook_core.search.queries import Searched, prepare_query
from rollbook_core.search.terms import document_terms
from rollbook_core.search.vectors import embed_with, text_digest
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import READ, Grants
from rollbook_core.tenants.models import Identity, Tenant
from rollbook_core.tenants.scopes import SHARED
from rollbook_ops.embedded.child import wait_until

QUERY = "Which plan is the custmer on this week?"
TEXTS = ("I am on the Basic plan", "I have moved to Pro", "Thanks", "Hi, is it ready?", "Note: đã đổi gói, 謝謝")


def load_shared() -> None:
    """Before the fork: the tables and patterns that are otherwise made on first use."""
    resolve("/api/v1/memories/recall")
    validated(RecallInput, {"query": QUERY, "scopes": [SHARED]})
    vocabulary().telling(0)
    _ = vocabulary().marks
    for text in TEXTS:
        document_terms(text)
        statements(text)


def warm_up() -> None:
    """In each process: open the model and the connections, and rehearse a recall. No tenant has a negative id."""
    nobody = Actor(Tenant(id=-1), Identity(id=0, kind=Identity.Kind.AGENT), "", Grants.everything(READ), False, None)
    request, searched = Recall(QUERY, [SHARED]), _made_up()
    count("warm-up")
    # The database may be away, which is for requests to report.
    with suppress(Error):
        # A pool that is asked before its first connection is there opens a second, which would stay cold.
        connection.pool.open()  # type: ignore[attr-defined]
        wait_until(lambda: bool(connection.pool.get_stats()["pool_available"]), 1)  # type: ignore[attr-defined]
        with suppress(Unauthorized):
            identify("rb_" + "0" * 48, "")
        query = prepare_query(nobody, QUERY, granted_partitions(nobody, request), names_known=NAMES_A_RECORD)
        with nobody.transaction(by_index=True):
            records_of(searched.group, 0)
            find_memories(replace(query, searched=[searched]), request)
            write_receipt(nobody, action="", query="", items=[])
            transaction.set_rollback(True)
    connection.close()


def _made_up() -> Searched:
    embedder, now, nothing = default_embedder(), timezone.now(), np.zeros(1, np.int64)
    embeddings = embed_with(embedder, [QUERY, *TEXTS])
    records = [Record(-n, text, "", thread="a", observed_at=now + timedelta(n)) for n, text in enumerate(TEXTS, 1)]
    meaning = Meaning(embeddings[text_digest(QUERY)], 1, calibration_of(embedder))
    group = Group("memory", "", None, nothing, nothing, nothing, 0, 0, EDITION)
    return Searched(group, 0, meaning, as_cached(records, embeddings))
