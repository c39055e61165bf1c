import io
from dataclasses import replace
from urllib.parse import unquote

import pytest
from django.core.files.storage import default_storage
from django.test import Client
from django.utils import timezone

from knowledge_app.models import LooseFile
from knowledge_app.services.originals import remove_loose_files
from tests.cast import in_parallel
from tests.knowledge_app.library import sections
from tests.rollbook_core.reading import files


def test_an_upload_is_queued_and_then_ready_with_its_chunks_in_order(team, agent, library):
    queued = library.send_file("Guide.pdf", files.pdf("Returns take ten days.", "Shipping is free."))
    ready = library.settled(queued)

    assert (queued["title"], queued["status"], queued["progress"], queued["chunks"]) == ("Guide.pdf", "queued", 0, 0)
    assert (ready["status"], ready["progress"], ready["version"], ready["served_version"]) == ("ready", 1, 1, 1)
    assert (ready["error"], ready["warnings"], ready["chunks"]) == (None, [], 2)
    chunks = agent.all(f"/documents/{ready['id']}/chunks", limit=1)
    assert [(c["content"], c["page"]) for c in chunks] == [("Returns take ten days.", 1), ("Shipping is free.", 2)]
    assert agent.all(f"{library.path}/documents") == [ready]
    assert agent.all(f"{library.path}/documents", status="failed") == []
    assert [event["action"] for event in team.events(target=ready["id"])] == ["document.ready", "document.created"]


def test_a_pdf_whose_text_holds_nul_is_indexed(library):
    glyphs = [(letter, 60 + 6 * place, 700) for place, letter in enumerate("Warranty lasts\0 two years")]

    library.upload("terms.pdf", files.pdf_of_glyphs(glyphs))

    assert library.find("How long does the warranty last?") == ["Warranty lasts two years"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("locked.pdf", lambda: files.pdf("Secret", encrypt="secret"), "password_protected"),
        ("scan.pdf", lambda: files.pdf(files.scan), "no_text"),
        ("cut.docx", lambda: files.word("Some text")[:900], "damaged"),
        ("archive.zip", lambda: files.zipped({"a.txt": b"text"}), "unsupported_format"),
        ("nothing.txt", bytes, "empty"),
    ],
)
def test_a_bad_file_ends_as_failed_with_its_code(library, name, content, code):
    document = library.upload(name, content())

    assert (document["status"], document["error"]["code"], document["served_version"]) == ("failed", code, None)
    assert library.contents(document) == []


@pytest.mark.slow
def test_a_pdf_with_some_scanned_pages_is_ready_with_a_warning_that_names_them(library):
    document = library.upload("mixed.pdf", files.pdf("Typed text.", files.scan, "More typed text."))

    assert document["status"] == "ready"
    assert "page 2" in document["warnings"][0]


@pytest.mark.slow
def test_a_table_gives_the_same_text_however_it_was_saved(library):
    plain = library.upload("a.csv", "Tên,Giá\nCà phê,12\nTrà,8\n".encode())
    saved = library.upload("b.csv", "Tên;Giá\r\nCà phê;12\r\nTrà;8\r\n".encode("utf-16"))

    assert library.contents(plain) == library.contents(saved)
    assert "Tên: Cà phê | Giá: 12" in library.contents(plain)[0]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"title": "Only a title"},
        {"text": "No title"},
        {"title": "Both", "text": "a", "url": "https://example.com/"},
        {"title": "Blank", "text": " \n"},
        {"title": "Line\nbreak", "text": "a"},
        {"title": "x" * 501, "text": "a"},
        {"title": "NUL", "text": "a\0"},
        {"file": "not a file"},
    ],
)
def test_a_request_that_is_not_one_whole_source_is_refused(library, body):
    library.send(**body, expect=400)

    assert library.stored_files() == []


def test_an_oversized_upload_is_refused_before_it_is_read(team, library, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=1_000)
    body = io.BytesIO(b"x" * 100_000)
    response = Client().request(
        REQUEST_METHOD="POST",
        PATH_INFO=f"/api/v1{library.path}/documents",
        CONTENT_TYPE="multipart/form-data; boundary=x",
        CONTENT_LENGTH="100000",
        HTTP_X_API_KEY=team.admin.key,
        **{"wsgi.input": body},
    )

    assert (response.status_code, body.tell()) == (413, 0)
    assert library.send_file("just-over.txt", b"x" * 1_001, 413)["code"] == "too_large"
    assert library.send_file("just-under.txt", b"x" * 1_000)["size"] == 1_000


def test_an_original_comes_back_whole_as_an_inert_attachment(agent, library):
    name, content = "Báo cáo; 报告 100%.html", b"<html><script>alert(1)</script><p>Sales rose.</p></html>"
    document = library.send_file(name, content)

    response = agent.send("GET", f"/documents/{document['id']}/file")

    assert response.getvalue() == content
    assert unquote(response["Content-Disposition"]) == f"attachment; filename*=utf-8''{name}"
    assert (response["X-Content-Type-Options"], response["Content-Security-Policy"]) == ("nosniff", "sandbox")
    assert library.stored_files()[0].name.startswith("file_")


def test_the_same_bytes_again_change_nothing(library):
    first = library.upload("hours.txt", b"We open at nine.")

    assert library.send_file("hours.txt", b"We open at nine.") == first
    assert len(library.stored_files()) == 1


def test_an_upload_repeated_with_its_idempotency_key_is_stored_once(library):
    answers = [library.send_file("a.txt", b"Text.", headers={"Idempotency-Key": "once"}) for _ in range(2)]

    assert answers[0] == answers[1]
    assert library.settled(answers[0])["status"] == "ready"
    assert len(library.stored_files()) == 1


def test_uploads_of_one_title_at_once_become_versions_of_one_document(library):
    answers = in_parallel(lambda n: library.send("Prices", f"Tea costs {n}."), range(5))

    assert len({answer["id"] for answer in answers}) == 1
    assert sorted(answer["version"] for answer in answers) == [1, 2, 3, 4, 5]


def test_deleting_a_document_leaves_nothing_of_any_version(team, library):
    library.add("Bins", sections(3))
    document = library.add("Bins", sections(3, changed=1))

    team.admin.delete(f"/documents/{document['id']}", 412, headers={"If-Match": '"1"'})
    team.admin.delete(f"/documents/{document['id']}")
    library.finish_everything()

    assert (library.find("bolts", min_relevance=0), library.stored_files(), library.indexed()) == ([], [], 0)
    team.admin.get(f"/documents/{document['id']}", 404)


def test_a_file_that_the_storage_failed_to_delete_goes_later(team, library, monkeypatch):
    document = library.send("Hours", "We open at nine.")
    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", lambda name: 1 / 0)
        team.admin.delete(f"/documents/{document['id']}")
    assert len(library.stored_files()) == 1

    remove_loose_files(team.system)

    assert library.stored_files() == []


def test_a_file_whose_request_died_goes_later(team, library, monkeypatch):
    def die(actor, original):
        raise SystemExit

    monkeypatch.setattr("knowledge_app.services.uploads.claim", die)
    with pytest.raises(SystemExit):
        library.send("Hours", "We open at nine.")
    remove_loose_files(team.system)
    assert len(library.stored_files()) == 1

    with team.transaction():
        LooseFile.objects.update(remove_at=timezone.now())
    remove_loose_files(team.system)

    assert library.stored_files() == []


def test_a_storage_without_paths_serves_as_well(team, library, settings):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}

    document = library.add("Hours", "We open at nine.")

    assert library.contents(document) == ["We open at nine."]
    assert library.stored_files() == []


def test_a_guessed_encoding_is_reported_and_the_same_file_can_be_sent_with_the_right_one(library):
    content = "Dvořák, Plzeň".encode("cp1250")
    assert "was assumed" in library.upload("a.txt", content)["warnings"][0]
    named = library.upload("a.txt", content, encoding="windows-1250")
    assert (named["version"], named["warnings"], library.contents(named)) == (2, [], ["Dvořák, Plzeň"])
    assert library.upload("a.txt", content, encoding="windows-1250")["version"] == 2
    assert "encoding" in library.send_file("a.txt", content, 400, encoding="klingon")["errors"]
