"""The checks that call Valkey, the file store, the models and the web server."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from knowledge_app.models import DocumentVersion
from rollbook_core.search.tasks import CATCH_UP
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_ops.doctor.examination import Topic, examine
from rollbook_ops.doctor.model_calls import check_models
from rollbook_ops.doctor.services import check_address, check_backlog, check_originals, check_processes, check_store
from rollbook_ops.embedded.child import wait_until
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.home import Home
from rollbook_ops.monitoring.pulse import SCHEDULER, pulsing
from tests.loopback import LoopbackServer, Reply
from tests.scripted import KEY, failure

OURS = {"X-Request-Id": "req_1"}


def test_each_duty_is_missed_until_a_process_takes_it_and_again_once_that_stops(tmp_path, settings, monkeypatch, found):
    home = Home(tmp_path)
    settings.REDIS_URL = home.redis_url
    assert "Check REDIS_URL" in found(check_processes)["broker_away"]
    with Valkey(home).in_use():
        assert found(check_processes).keys() == {"stopped"}
        monkeypatch.setenv("REDIS_URL", home.redis_url)
        with pulsing(["default"]):
            with pulsing([SCHEDULER]):
                assert wait_until(lambda: len(list(check_processes())) == 1, 30)
                assert "error: No worker serves the queue bulk" in found(check_processes)["no_worker"]
            with pulsing(["bulk"]):
                assert wait_until(lambda: found(check_processes).keys() == {"no_scheduler"}, 30)
        settings.REDIS_URL = home.redis_url.replace("unix://:", "unix://:wrong")
        assert "password" in found(check_processes)["broker_away"]


def test_a_job_that_has_waited_long_is_named_by_its_queue(team, found):
    with team.transaction():
        enqueue(actor=team.system, kind=CATCH_UP)
    Ticket.objects.filter(tenant=team.tenant).update(due_at=timezone.now() - timedelta(hours=1))
    assert "Add a `rollbook worker --queue" in found(check_backlog)["slow_queue"]
    team.run_jobs()


def test_a_store_that_takes_no_file_is_named(tmp_path, settings, found):
    assert "store" not in found(check_store)
    settings.MEDIA_ROOT = tmp_path / "file"
    settings.MEDIA_ROOT.touch()
    assert f"Make {settings.MEDIA_ROOT} a folder" in found(check_store)["store"]


def test_a_store_without_the_others_uploads_is_named(team, tmp_path, settings, monkeypatch, found):
    monkeypatch.setattr("rollbook_ops.doctor.services.SAMPLE", 1)
    team.admin.post("/collections", {"name": "manuals"})
    team.admin.upload("/collections/manuals/documents", {"file": SimpleUploadedFile("a.txt", b"Words.")})
    with team.transaction():
        assert DocumentVersion.objects.get().stored_as
    assert found(check_originals) == {}
    settings.MEDIA_ROOT = tmp_path
    assert "lacks 1 of the 1 newest uploads" in found(check_originals)["other_store"]


def test_a_model_that_fails_is_named_without_its_key(scripted, settings, tmp_path, found):
    given = {"base_url": scripted.base_url, "model": "small", "api_key": KEY}
    settings.SERVER_PROVIDERS = {"chat": given, "embedding": given}
    assert found(check_models) == {}
    settings.SERVER_EMBEDDING_DIMENSIONS = 1_024
    assert "of 768 dimensions" in found(check_models)["dimensions"]
    settings.EMBEDDER = str(tmp_path)
    scripted.answer(failure(401, f"No luck with {KEY}."))
    scripted.stop_embedding(Reply("<html>"))
    said = found(check_models)
    assert "ROLLBOOK_EMBEDDER" in said["embedder"]
    assert "ROLLBOOK_CHAT_API_KEY" in said["chat_model"]
    assert "ROLLBOOK_EMBEDDING_BASE_URL" in said["embedding_model"]
    assert KEY not in str(said)


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        (Reply(headers=OURS), set()),
        (Reply(status=502), {"other_site"}),
        (Reply(status=301, headers=OURS), {"redirect_loop"}),
        (Reply(status=400, headers=OURS), {"refused_host"}),
        (Reply(status=503, headers=OURS), {"page"}),
        (Reply(raw=True), {"unreachable"}),
    ],
)
def test_what_the_base_url_answers_is_explained(settings, monkeypatch, found, reply, names):
    with LoopbackServer() as proxy:
        proxy.script("/accounts/login/", reply)
        settings.BASE_URL = proxy.url("")
        monkeypatch.setenv("ROLLBOOK_BASE_URL", settings.BASE_URL)
        assert found(check_address).keys() == names


@pytest.mark.parametrize(("to_a_stranger", "names"), [(200, {"open"}), (400, set())])
def test_a_server_without_a_base_url_is_asked_under_another_name(settings, found, to_a_stranger, names):
    with LoopbackServer() as server:
        server.script("/accounts/login/", Reply(headers=OURS), Reply(status=to_a_stranger, headers=OURS))
        settings.BASE_URL = server.url("")
        assert found(check_address).keys() == names
        assert server.requests[1].headers["Host"] != server.host


def test_a_check_that_crashes_gives_a_sentence_and_stops_no_other(monkeypatch):
    topics = [Topic("First", lambda: {}["oops"]), Topic("Second", list)]
    monkeypatch.setattr("rollbook_ops.doctor.examination._topics", lambda _: topics)
    (_, [crash]), second = examine(None)
    assert crash.is_serious()
    assert crash.msg == "The check stopped at KeyError: 'oops'."
    assert second == ("Second", [])
