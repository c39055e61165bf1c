import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from rollbook_core.tenants.jobs.runner import Run
from tests.knowledge_app.library import Library
from tests.rollbook_core.reading import files

pytestmark = pytest.mark.slow


def replace(library, document, name, content, expect=202):
    form = {"file": SimpleUploadedFile(name, content)}
    return library.team.admin.upload(f"/documents/{document['id']}/replace", form, expect)


def citation(team, query):
    return team.admin.post("/knowledge/search", {"query": query})["results"][0]["citation"]


def test_a_title_follows_its_file_until_it_is_edited(team, library):
    document = library.upload("fees-2030.txt", b"Shipping costs ten.")
    library.upload("taken.txt", b"Other.")

    assert replace(library, document, "taken.txt", b"x", 409)["code"] == "name_taken"
    assert library.settled(replace(library, document, "cut.pdf", b"%PDF-1.7"))["title"] == "fees-2030.txt"
    library.settled(replace(library, document, "fees-2031.txt", b"Shipping costs twelve."))
    assert citation(team, "shipping costs") == "fees-2031.txt"

    team.admin.patch(f"/documents/{document['id']}", {"title": "taken.txt"}, 409)
    team.admin.patch(f"/documents/{document['id']}", {"title": "Biểu phí"})
    assert citation(team, "shipping costs") == "Biểu phí"
    assert library.settled(replace(library, document, "fees-2032.txt", b"It is free."))["title"] == "Biểu phí"


def test_a_scan_that_was_refused_is_read_again_with_no_new_upload(team, library, settings, monkeypatch):
    settings.OCR = False
    refused = library.upload("scan.pdf", files.pdf(files.scan_of(files.printed("The warranty lasts three years."))))
    assert (refused["error"]["code"], "ROLLBOOK_OCR" in refused["error"]["detail"]) == ("no_text", True)
    settings.OCR = True
    seen, report = [], Run.report
    monkeypatch.setattr(Run, "report", lambda run, share, note=None: seen.append(note) or report(run, share, note))

    document = library.settled(team.admin.post(f"/documents/{refused['id']}/reread", None, 202))

    (hit,) = team.admin.post("/knowledge/search", {"query": "warranty"})["results"]
    assert (document["version"], hit["content"], hit["ocr"]) == (2, "The warranty lasts three years.", True)
    assert {"ocr": {"page": 1, "pages": 1}} in seen
    assert len(library.stored_files()) == 1


def test_one_collection_or_all_are_read_again(team, library):
    documents = [library.add("A", "Tea."), Library(team, "other").add("B", "Rice.")]
    for body, expected in (({"collection": "other"}, [1, 2]), ({}, [2, 3])):
        team.admin.post("/knowledge/reread", body, 202)
        assert [library.settled(each)["served_version"] for each in documents] == expected
