"""The file store."""

import shutil

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage, storages

from knowledge_app.models import DocumentVersion
from rollbook.doctor.findings import Findings, error, warning
from rollbook_core.base.limits import MB, limits
from rollbook_core.base.storage import StorageUnavailable, try_storage
from rollbook_core.tenants.isolation import OWNER

SAMPLE = 20


def check_store() -> Findings:
    on_disk = isinstance(storages["default"], FileSystemStorage)
    try:
        try_storage()
    except StorageUnavailable as failure:
        fix = f"Make {settings.MEDIA_ROOT} a folder that this user can write to, on a disk with room."
        cause = failure.detail.partition(" Try again")[0]
        yield error(
            "store", cause, fix if on_disk else "Check the ROLLBOOK_S3_* variables, and that the bucket exists."
        )
        return
    if on_disk and (free := shutil.disk_usage(settings.MEDIA_ROOT).free) < 10 * limits().upload_bytes:
        yield warning("low_disk", f"The disk of {settings.MEDIA_ROOT} has {free // MB:,} MB left.", "Make room on it.")


def check_originals() -> Findings:
    """A store can work, and yet not be the one that the other machines use."""
    newest = DocumentVersion.objects.using(OWNER).exclude(stored_as="").order_by("-id")[:SAMPLE]
    names = list(newest.values_list("stored_as", flat=True))
    if missing := sum(not default_storage.exists(name) for name in names):
        yield error(
            "other_store",
            f"The file store lacks {missing} of the {len(names)} newest uploads.",
            "Give every process the same ROLLBOOK_S3_* variables, or the same files/ in ROLLBOOK_HOME.",
        )
