from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job


def access_job(actor: Actor, job_id: str) -> Job:
    """A job is visible to whoever started it, and to admins. A narrowed key sees only those that name it."""
    jobs = Job.objects.all() if actor.admin else Job.objects.filter(started_by=actor.identity)
    if actor.narrowed:
        jobs = jobs.filter(payload__narrowed_key=actor.narrowed_key)
    job = jobs.filter(public_id=job_id).first()
    if job is None:
        raise NotFound("There is no job with this id.")
    return job
