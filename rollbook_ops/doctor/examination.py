"""The checks in their order."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.conf import settings
from django.core.checks import CheckMessage

from rollbook_ops.doctor import configuration, database, model_calls, services
from rollbook_ops.doctor.findings import Findings, error, first_line
from rollbook_ops.embedded.child import is_locked
from rollbook_ops.home import Home

NO_TABLES = frozenset({"database_away", "unmigrated", "new_home", "runtime_role"})
NO_JOBS = frozenset({"broker_away", "stopped", "no_worker", "no_scheduler"})


@dataclass(frozen=True)
class Topic:
    name: str
    check: Callable[[], Findings]
    unless: frozenset[str] = frozenset()
    """The findings after which it could only repeat them."""


def examine(home: Home) -> Iterator[tuple[str, list[CheckMessage] | None]]:
    """Each topic's name and findings, which are None if it was skipped."""
    found: set[str] = set()
    for topic in _topics(home):
        findings = None if found & topic.unless else _run(topic)
        found |= {str(finding.id).removeprefix("rollbook.") for finding in findings or []}
        yield topic.name, findings


def _topics(home: Home) -> Iterator[Topic]:
    yield Topic("Settings", configuration.check_configuration)
    yield Topic("Database", database.check_database)
    yield Topic("Keys", database.check_keys, NO_TABLES)
    yield Topic("Workers", services.check_processes)
    yield Topic("Backlog", services.check_backlog, NO_TABLES | NO_JOBS)
    yield Topic("File store", services.check_store)
    yield Topic("Uploads", services.check_originals, NO_TABLES | {"store"})
    yield Topic("Models", model_calls.check_models)
    if settings.SENDS_MAIL:
        yield Topic("Mail", services.check_mail)
    # Otherwise the address is only a default, where anything may listen.
    if os.environ.get("ROLLBOOK_BASE_URL") or is_locked(home.folder("run") / "serve.lock"):
        yield Topic("Address", services.check_address)


def _run(topic: Topic) -> list[CheckMessage]:
    findings: list[CheckMessage] = []
    try:
        findings.extend(topic.check())
    except Exception as failure:  # Whatever a broken installation does to one check, the others still run.
        findings.append(error("unexpected", f"The check stopped at {type(failure).__name__}: {first_line(failure)}."))
    return findings
