"""A file store that is full or away. tests/recovery and the drills use a real S3 server."""

import resource
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from entities_app.models import Upload
from entities_app.services.erasing import uploads_that_name
from entities_app.services.importing.uploads import discard_abandoned, stage_upload
from rollbook.settings.servers import configured_store
from rollbook_core.base.storage import StorageUnavailable, names_below, storage_failure
from tests.knowledge_app.library import Library
from tests.loopback import LoopbackServer, Reply

S3 = {"BUCKET": "files", "ENDPOINT": "http://127.0.0.1:1", "ACCESS_KEY": "given", "SECRET_KEY": "secret"}


def store_for(monkeypatch, **values):
    for name, value in (S3 | values).items():
        monkeypatch.setenv(f"ROLLBOOK_S3_{name}", value)
    return configured_store()


@pytest.fixture
def bucket(settings, monkeypatch):
    """A scripted S3 server as the file store."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "someone-elses")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "someone-elses")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "someone-elses")
    with LoopbackServer() as server:
        store = store_for(monkeypatch, ENDPOINT=server.url(""), PREFIX="/site/")
        settings.STORAGES = settings.STORAGES | {"default": store}
        yield server


def s3_error(status, code):
    return Reply(f"<Error><Code>{code}</Code></Error>", status=status)


def away(*_):
    raise storage_failure("is away")


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_refuses_an_upload_and_keeps_no_part_of_it(team):
    library = Library(team)
    kept = library.send("Kept", "Acknowledged before the disk filled.")

    with files_of_at_most(1_000_000):
        problem = library.send_file("long.txt", b"word " * 300_000, 503)

    assert (problem["code"], problem["detail"][:23]) == ("storage_unavailable", "The file store is full.")
    assert [each["id"] for each in team.admin.all(f"{library.path}/documents")] == [kept["id"]]
    assert len(library.stored_files()) == 1
    assert library.settled(kept)["status"] == "ready"


def test_a_document_waits_for_a_store_that_is_away(team, monkeypatch):
    library = Library(team)
    document = library.send("Returns", "Refunds take ten days.")

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "open", away)
        assert library.settled(document)["status"] != "failed"
        assert team.admin.send("GET", f"/documents/{document['id']}/file").status_code == 503
    team.run_jobs(within=timedelta(minutes=1))

    assert library.settled(document)["status"] == "ready"


def test_an_imported_file_that_could_not_be_removed_is_removed_later(team, monkeypatch):
    form = {"type": "customer", "file": SimpleUploadedFile("a.csv", b"name\nAcme\n")}
    job = team.admin.upload("/entities/import", form)

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", away)
        team.run_jobs()
    assert team.admin.get(f"/jobs/{job['id']}")["result"]["created"] == 1
    assert len(list(names_below(str(team.tenant.id)))) == 1
    discard_abandoned(actor=team.system)

    assert list(names_below(str(team.tenant.id))) == []
    with team.transaction():
        assert not Upload.objects.exists()


def test_an_erasure_does_not_take_a_file_that_is_out_of_reach_for_one_to_erase(team, monkeypatch):
    stage_upload(actor=team.system, file=SimpleUploadedFile("a.csv", b"name\nAcme\n"))
    monkeypatch.setattr(default_storage, "open", away)

    with pytest.raises(StorageUnavailable):
        uploads_that_name(team.system, lambda value: False)


def test_each_failure_of_a_bucket_is_named(bucket):
    def read(reply):
        bucket.script("/files/site/1/a", reply)
        with default_storage.open("1/a") as file:
            return file.read()

    assert read(Reply(b"content")) == b"content"
    headers = bucket.requests[0].headers
    assert "Credential=given/" in headers["Authorization"]
    assert "someone-elses" not in str(headers)
    with pytest.raises(FileNotFoundError):
        read(s3_error(404, "NoSuchKey"))
    for reply, cause in (
        (s3_error(404, "NoSuchBucket"), "ROLLBOOK_S3_BUCKET"),
        (s3_error(403, "SignatureDoesNotMatch"), "ROLLBOOK_S3_SECRET_KEY"),
        (s3_error(403, "AccessDenied"), "refused the request .AccessDenied"),
        (s3_error(507, "XMinioStorageFull"), "is full"),
        (s3_error(500, "InternalError"), "may be full"),
        (Reply(b"half", headers={"Content-Length": "8"}), "cannot be reached"),
        (Reply(b"", raw=True), "cannot be reached"),
    ):
        with pytest.raises(StorageUnavailable, match=cause):
            read(reply)


@pytest.mark.parametrize(
    ("name", "value"), [("ENDPOINT", ""), ("ENDPOINT", "s3.example"), ("SECRET_KEY", ""), ("BUCKET", "s3://files/a")]
)
def test_half_a_configuration_is_refused(monkeypatch, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"ROLLBOOK_S3_{name}"):
        store_for(monkeypatch, **{name: value})


@pytest.mark.parametrize("allowed", [True, False])
def test_a_versioned_bucket_loses_every_version_of_a_deleted_file_or_says_why_not(bucket, allowed):
    entries = [("DeleteMarker", "a", "m"), ("Version", "a", "v1"), ("Version", "ab", "other"), ("Version", "a", "v2")]
    listed = "".join(f"<{tag}><Key>site/{key}</Key><VersionId>{id}</VersionId></{tag}>" for tag, key, id in entries)
    listing = Reply(f"<ListVersionsResult>{listed}</ListVersionsResult>")
    bucket.script("/files", listing if allowed else s3_error(403, "AccessDenied"))
    bucket.script("/files/site/a", Reply(status=204, headers={"x-amz-delete-marker": "true"}))

    refusal = default_storage.delete_for_good("a")

    deleted = [each.path.partition("=")[2] for each in bucket.requests if "versionId" in each.path]
    assert (refusal, deleted) == ((None, ["v1", "v2", "m"]) if allowed else ("AccessDenied", []))
