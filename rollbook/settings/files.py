"""The file store: a folder in the home, or an S3 bucket that several machines share."""

import re
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from rollbook.settings.environment import env, home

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
