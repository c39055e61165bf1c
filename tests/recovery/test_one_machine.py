"""With the embedded servers, and the keys and files in the home."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from threading import Event

import pytest

from rollbook_core.base.keys import fingerprint
from rollbook_ops.embedded.child import wait_until
from tests.recovery.commands import call, refusal, succeeds
from tests.scripted import KEY, ScriptedProvider
from tests.served import Installation, serving

DOCUMENTS = "/collections/help/documents"


@pytest.fixture(scope="module")
def provider():
    with ScriptedProvider() as provider:
        yield provider


def keep_writing(server, acknowledged, stop):
    """Two memories that come together or not at all, and a document that soon goes again."""
    earlier = None
    for number in count():
        pair = [{"content": f"Pair {number}, {side}.", "scope": "/load"} for side in ("left", "right")]
        call(server, "POST", "/memories/batch", {"memories": pair})
        acknowledged.append(number)
        document = call(server, "POST", DOCUMENTS, {"title": f"Passing {number}", "text": f"Passing {number}"})
        if earlier:
            call(server, "DELETE", f"/documents/{earlier['id']}")
        earlier = document
        if stop.wait(0.3):
            return


@pytest.fixture(scope="module")
def taken(tmp_path_factory, provider):
    """A backup that was made under load, its server's API key and head, and how many pairs came before it."""
    folder = tmp_path_factory.mktemp("first")
    with serving(folder, ROLLBOOK_ALLOWED_PRIVATE_HOSTS=provider.host) as server, ThreadPoolExecutor() as pool:
        call(server, "POST", "/memories", {"content": "We deploy on Tuesdays."})
        call(server, "POST", "/collections", {"name": "help"})
        call(server, "POST", DOCUMENTS, {"title": "Trả hàng", "text": "Trả hàng"})
        settings = {"kind": "chat", "base_url": provider.base_url, "model": "m", "api_key": KEY, "default": False}
        call(server, "PUT", "/providers/spare", settings)
        acknowledged, stop = [], Event()
        writing = pool.submit(keep_writing, server, acknowledged, stop)
        try:
            assert wait_until(lambda: acknowledged and call(server, "GET", "/audit/verify")["head"], 120)
            head, before = call(server, "GET", "/audit/verify")["head"], len(acknowledged)
            succeeds(server, "backup", "backup.zip")
        finally:
            stop.set()
        writing.result()
        assert "stop it first" in refusal(server, "restore", "backup.zip", "--replace")
        assert "stop it first" in refusal(server, "keys", "rotate", "audit")
    return folder / "backup.zip", server.api_key, head, before


@pytest.fixture
def restored(taken, tmp_path, provider):
    with closing(Installation(tmp_path, ROLLBOOK_ALLOWED_PRIVATE_HOSTS=provider.host)) as server:
        assert "Restored" in succeeds(server, "restore", taken[0])
        server.api_key = taken[1]
        yield server


def check_secrets(server, provider, head):
    assert call(server, "GET", f"/audit/verify?head={head}")["ok"]
    provider.requests.clear()
    call(server, "POST", "/providers/spare/test")
    assert provider.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_backup_under_load_restores_to_one_moment_at_which_everything_works(taken, restored, provider):
    file, _, head, before = taken
    assert file.stat().st_mode & 0o777 == 0o600
    assert "--replace" in refusal(restored, "restore", file)

    restored.serve()

    recalled = call(restored, "POST", "/memories/recall", {"query": "release day", "limit": 1})
    assert recalled["results"][0]["content"] == "We deploy on Tuesdays."
    contents = [each["content"] for each in call(restored, "GET", "/memories?scope=/load&limit=500")["results"]]
    pairs = len(contents) // 2
    assert pairs >= before
    assert set(contents) == {f"Pair {number}, {side}." for number in range(pairs) for side in ("left", "right")}

    def documents():
        return call(restored, "GET", DOCUMENTS)["results"]

    # Those that were queued or half read go on.
    assert wait_until(lambda: {each["status"] for each in documents()} == {"ready"}, 180)
    for document in documents():
        assert restored.request("GET", f"/api/v1/documents/{document['id']}/file").text == document["title"]
    check_secrets(restored, provider, head)


def test_after_every_key_is_rotated_the_data_opens_and_so_does_an_earlier_backup(taken, restored, provider):
    file, _, head, _ = taken
    folder = restored.home.folder("secrets")

    def kept():
        return [(folder / purpose).read_text().split() for purpose in ("secret", "encryption", "audit")]

    (secret,), (encryption,), (audit,) = kept()
    for purpose in ("secret", "encryption", "audit"):
        succeeds(restored, "keys", "rotate", purpose)

    new = [keys[0] for keys in kept()]
    assert kept() == [[new[0], secret], [new[1]], [new[2], audit]]
    assert not {secret, encryption, audit} & set(new)
    assert "for good" in refusal(restored, "keys", "retire", "audit")
    restored.web()
    call(restored, "POST", "/memories", {"content": "Written under the new keys."})
    check_secrets(restored, provider, head)
    restored.stop()

    (folder / "encryption").unlink()
    assert "retire encryption --lost" in refusal(restored, "tenant", "list")
    assert "set them again: default/spare" in restored.run("keys", "retire", "encryption", "--lost").stderr

    succeeds(restored, "restore", file, "--replace")
    assert kept() == [[secret], [encryption], [audit]]
    assert (folder / f"audit.replaced-{fingerprint(new[2])}").read_text().split() == [new[2], audit]
