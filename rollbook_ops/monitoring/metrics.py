"""`GET /metrics`, for Prometheus. No label holds a tenant or anything else that a caller can choose."""

import hmac
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from redis import RedisError

from rollbook_core.api.problems import problem_response
from rollbook_core.base.errors import NotFound, Unauthorized
from rollbook_ops.monitoring.pulse import count_living, read_backlog
from rollbook_ops.monitoring.sharing import FOLDER_VARIABLE

_own = CollectorRegistry()
_requests = Counter("rollbook_http_requests", "Requests answered.", ["method", "route", "status"], registry=_own)
_seconds = Histogram(
    "rollbook_http_request_duration_seconds",
    "Time until the answer begins.",
    ["method", "route"],
    buckets=(0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=_own,
)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    # The counts live in files, and trouble with those must not fail a request.
    with suppress(OSError):
        counter, histogram = _series(method, route, status)
        counter.inc()
        histogram.observe(seconds)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _seconds.labels(method, route)


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return problem_response(NotFound("Metrics are off until the operator sets ROLLBOOK_METRICS_TOKEN."))
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(), settings.METRICS_TOKEN.encode()):
        return problem_response(Unauthorized("Send ROLLBOOK_METRICS_TOKEN, as `Authorization: Bearer …`."))
    counts = MultiProcessCollector(None) if FOLDER_VARIABLE in os.environ else _own  # type: ignore[no-untyped-call]
    return HttpResponse(generate_latest(counts) + generate_latest(_State()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _State(Collector):
    """Read at each scrape, so every web server reports the same for the whole installation."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = {"database": 0, "broker": 0}
        with suppress(Error):
            work, up["database"] = read_backlog(), 1
            yield _by("queue", "jobs_waiting", "Jobs that are due and have no worker.", work.waiting)
            yield _by("queue", "jobs_running", "Jobs that a worker holds.", work.running)
            yield _by("queue", "jobs_oldest_wait_seconds", "How long the first has been due.", work.longest_wait)
            yield _by("kind", "jobs_failed", "Jobs given up in the last hour.", work.failed)
            yield GaugeMetricFamily("rollbook_unsealed_events", "Audit events without a seal.", work.unsealed)
            yield GaugeMetricFamily("rollbook_unsealed_oldest_seconds", "The first one's age.", work.unsealed_age)
        with suppress(RedisError):
            living, up["broker"] = count_living(), 1
            yield _by("duty", "processes", "Living processes: workers by their queue, and schedulers.", living)
        yield _by("service", "service_up", "Whether this web server reaches it.", up)


def _by(label: str, name: str, meaning: str, values: dict[str, int] | dict[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"rollbook_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
