import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from rollbook_core.base.storage import FULL, storage_failure

_CAUSES = {
    "NoSuchBucket": "has no such bucket as ROLLBOOK_S3_BUCKET names",
    "InvalidAccessKeyId": "does not know ROLLBOOK_S3_ACCESS_KEY",
    "SignatureDoesNotMatch": "refuses ROLLBOOK_S3_SECRET_KEY",
    "QuotaExceeded": FULL,
}

logger = logging.getLogger(__name__)


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Uses the endpoint and the keys that it is given, and no profile, token or proxy from the environment."""

    def __init__(self, *, seconds: float, **options: Any) -> None:
        config = Config(
            defaults_mode="legacy",
            connect_timeout=min(seconds, 5),
            read_timeout=seconds,
            # A caller waits for this, and a job is tried again as a whole.
            retries={"mode": "standard", "total_max_attempts": 2},
            proxies={},
            # Many stores other than Amazon's refuse the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(
            client_config=config,
            transfer_config=TransferConfig(use_threads=False, preferred_transfer_client="classic"),
            # Otherwise the type that the uploader claimed would become a header.
            object_parameters={"ContentType": "application/octet-stream"},
            session_profile=None,
            security_token=None,
            **options,
        )

    def _save(self, name: str, content: "File[Any]") -> str:
        with _explained():
            return str(super()._save(name, content))

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        """Fetch it whole, so that a store that fails does so before an answer has begun.

        The parent fetches at the first read, and its HEAD request takes a missing bucket for a missing file.
        """
        with _explained(), ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            with closing(self.bucket.Object(self._normalize_name(name)).get()["Body"]) as body:
                shutil.copyfileobj(body, copy)
            copy.seek(0)
            on_failure.pop_all()
        return File(copy, name)

    def delete(self, name: str) -> None:
        """With all its versions, if the bucket keeps any and the key may delete them. The doctor tells if not."""
        if refusal := self.delete_for_good(name):
            logger.warning("The file store keeps old versions of a deleted file (%s).", refusal)

    def delete_for_good(self, name: str) -> str | None:
        """Returns the code with which the store refused to list or delete the file's versions, if it did."""
        key, client = self._normalize_name(name), self.bucket.meta.client
        with suppress(FileNotFoundError), _explained():
            if not client.delete_object(Bucket=self.bucket_name, Key=key).get("DeleteMarker"):
                return None
            try:
                pages = client.get_paginator("list_object_versions").paginate(Bucket=self.bucket_name, Prefix=key)
                # Markers last, or a failure would bring the file back.
                for each in [each for part in ("Versions", "DeleteMarkers") for each in pages.search(f"{part}[]")]:
                    if each and each["Key"] == key:
                        client.delete_object(Bucket=self.bucket_name, Key=key, VersionId=each["VersionId"])
            except ClientError as error:
                if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") not in (400, 403, 405, 501):
                    raise
                return str(error.response.get("Error", {}).get("Code", "refused"))
        return None

    def exists(self, name: str) -> bool:
        with _explained():
            return bool(super().exists(name))

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _explained():
            folders, files = super().listdir(name)
        return folders, files


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        if code == "NoSuchKey":
            raise FileNotFoundError from error
        usual = f"failed, and may be full ({code})" if status >= 500 else f"refused the request ({code})"
        raise storage_failure(FULL if status == 507 else _CAUSES.get(code, usual)) from error
    except (BotoCoreError, HTTPError) as error:
        raise storage_failure(f"cannot be reached ({type(error).__name__})") from error
    except OSError as error:
        raise storage_failure(f"cannot pass a file through the temporary folder ({error.strerror})") from error
