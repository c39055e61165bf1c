import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from structlog.contextvars import bound_contextvars

from rollbook_core.tenants.jobs.models import Job

logger = logging.getLogger(__name__)


@contextmanager
def logged_run(job: Job) -> Iterator[None]:
    """Mark each line of a run with its job and the request that caused it, and end with a line on how it went."""
    started = time.perf_counter()
    with bound_contextvars(request_id=job.request_id, tenant=job.tenant_id, job=job.public_id, kind=job.kind):
        try:
            yield
        finally:
            fields = {"status": job.status, "run": job.runs, "ms": round((time.perf_counter() - started) * 1000, 1)}
            if job.error:
                fields["code"] = job.error["code"]
            level = logging.WARNING if job.status == Job.Status.FAILED else logging.INFO
            logger.log(level, "job", extra={"fields": fields})
