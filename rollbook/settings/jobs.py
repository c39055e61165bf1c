"""Celery only delivers the ids of jobs, so it needs no results, acknowledgements or patience."""

from rollbook.settings.environment import env, home, require_url

require_url("REDIS_URL", ["redis", "rediss", "unix"], "redis://:password@host:6379/0")
REDIS_URL = env.str("REDIS_URL", "") or home.redis_url
JOB_LEASE_SECONDS = env.positive("ROLLBOOK_JOB_LEASE_SECONDS", 30)
JOB_RETENTION_DAYS = env.int("ROLLBOOK_JOB_RETENTION_DAYS", 30)

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "rollbook.sweep", "schedule": 2, "options": {"expires": 10, "queue": "clock"}},
    "seal": {"task": "rollbook.seal", "schedule": 2, "options": {"expires": 10, "queue": "clock"}},
    "chores": {"task": "rollbook.chores", "schedule": 60, "options": {"expires": 60}},
}
