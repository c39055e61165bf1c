"""The servers that Rollbook needs: PostgreSQL, Valkey and the file store."""

import re
from copy import deepcopy
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from rollbook_core.tenants.connections import RuntimeConnection
from rollbook_ops.environment import env, home, require_url

# Two ways into one database: `default` serves as the runtime role, and `owner` migrates.
RUNTIME_ROLE = env.str("ROLLBOOK_RUNTIME_ROLE", "rollbook_runtime")
DATABASE_POOL_SIZE = env.positive("ROLLBOOK_DATABASE_POOL_SIZE", 20)
LOCK_WAIT_SECONDS = env.positive("ROLLBOOK_LOCK_WAIT_SECONDS", 5)

require_url("DATABASE_URL", ["postgresql", "postgres"], "postgresql://user:password@host/name")
_runtime = env.db_url_config(env.str("DATABASE_URL", "") or home.database_url)
# A server whose machine is gone closes no connection. With these, TCP notices within about 10 seconds.
_TCP = {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3, "tcp_user_timeout": 10_000}
_runtime["OPTIONS"] = {"connect_timeout": 5, **_TCP, **_runtime.get("OPTIONS", {})}
_runtime["DISABLE_SERVER_SIDE_CURSORS"] = True
_owner = deepcopy(_runtime)
# Behind PgBouncer a client without a name gets that of the one before, and under the runtime's it would see no rows.
_owner["OPTIONS"]["application_name"] = "rollbook-owner"
_runtime["ENGINE"] = "rollbook_core.tenants.backend"
_runtime["OPTIONS"]["pool"] = {
    "connection_class": RuntimeConnection,
    "min_size": 1,
    "max_size": DATABASE_POOL_SIZE,
    # The engine asks again for as long as the pool is only busy.
    "timeout": 0.25,
    # The pool's own retries come ever more seldom. Once it has given up, the next request makes it try at once.
    "reconnect_timeout": 1,
}

DATABASES = {"default": _runtime, "owner": _owner}
DATABASE_ROUTERS = ["rollbook_core.tenants.isolation.OwnerMigrates"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The cache counts failed sign-ins. It is in PostgreSQL, so that signing in works while Valkey is away.
CACHE_TABLE = "rollbook_cache"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": CACHE_TABLE,
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# The file store: a folder in the home, or an S3 bucket that several machines share.
MEDIA_ROOT = home.path / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700


def configured_store() -> dict[str, Any]:
    given = {
        part: env.str(f"ROLLBOOK_S3_{part}", "").strip() for part in ("BUCKET", "ENDPOINT", "ACCESS_KEY", "SECRET_KEY")
    }
    if not any(given.values()):
        return {"BACKEND": "rollbook_core.base.storage.disk.DiskStorage"}
    # With any of them left out, the client would look for a cloud and for credentials by itself.
    if missing := [f"ROLLBOOK_S3_{part}" for part, value in given.items() if not value]:
        raise ImproperlyConfigured(f"To keep files in S3, set {' and '.join(missing)} too.")
    if not re.fullmatch(r"https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9.-]+)(:[0-9]{1,5})?(/[^?#\s]*)?", given["ENDPOINT"]):
        raise ImproperlyConfigured("ROLLBOOK_S3_ENDPOINT is an address such as https://s3.example.com.")
    if not re.fullmatch(r"[A-Za-z0-9._-]+", given["BUCKET"]):
        raise ImproperlyConfigured("ROLLBOOK_S3_BUCKET is only the bucket's name. A folder goes in ROLLBOOK_S3_PREFIX.")
    return {
        "BACKEND": "rollbook_core.base.storage.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": given["BUCKET"],
            "endpoint_url": given["ENDPOINT"],
            "access_key": given["ACCESS_KEY"],
            "secret_key": given["SECRET_KEY"],
            "region_name": env.str("ROLLBOOK_S3_REGION", "") or "us-east-1",
            "location": env.str("ROLLBOOK_S3_PREFIX", "").strip("/"),
            "seconds": env.float("ROLLBOOK_S3_SECONDS", 15),
        },
    }


STORAGES = {
    "default": configured_store(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}


def checking_certificates(url: str) -> str:
    """Unless its URL says otherwise, Celery takes any certificate."""
    parts = urlsplit(url)
    given = dict(parse_qsl(parts.query))
    if parts.scheme != "rediss":
        return url
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    return url if given.get("ssl_cert_reqs") == "none" else parts._replace(query=urlencode(checks | given)).geturl()


# Celery only delivers the ids of jobs, so it needs no results, acknowledgements or patience.
require_url("REDIS_URL", ["redis", "rediss", "unix"], "redis://:password@host:6379/0")
REDIS_URL = checking_certificates(env.str("REDIS_URL", "") or home.redis_url)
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
