import io
from dataclasses import replace

from django.test import Client

from tests.loopback import Reply


def test_a_viewer_reads_and_downloads_but_changes_nothing(team, library):
    document = library.add("Giờ MỞ CỬA", "We open at nine.")
    viewer, base = team.signed_in("viewer"), f"/t/{team.name}/knowledge"
    page = f"{base}/documents/{document['id']}"

    assert "handbook" in viewer.get(base).text
    listing = viewer.get(f"{base}/collections/handbook", {"q": "mở cửa"}).text
    assert "Giờ MỞ CỬA" in listing
    assert "data-uploader" not in listing
    assert "We open at nine." in viewer.get(page).text
    assert viewer.get(f"{page}/file").getvalue() == b"We open at nine."
    assert viewer.get(page, {"version": "x"}).status_code == 400
    writes = [f"{base}/new", f"{page}/retry", f"{page}/delete"]
    writes += [f"{base}/collections/handbook/{action}" for action in ("settings", "delete", "upload", "text", "url")]
    assert {viewer.post(url).status_code for url in writes} == {403}


def test_a_collection_is_made_with_its_readers_and_deleted(team, agent):
    admin, base = team.signed_in("admin"), f"/t/{team.name}/knowledge"

    assert admin.post(f"{base}/new", {"name": "pay?roll", "agents": ["scout"]}, follow=True).status_code == 200
    assert [(each["name"], each["shared"]) for each in agent.all("/collections")] == [("pay?roll", False)]
    assert "already a collection" in admin.post(f"{base}/new", {"name": "pay?roll"}).text
    assert "No collections yet" in admin.post(f"{base}/collections/pay%3Froll/delete", follow=True).text


def test_a_refused_rename_changes_no_grant(team, agent, library):
    team.admin.post("/collections", {"name": "taken"})
    url = f"/t/{team.name}/knowledge/collections/handbook/settings"

    assert team.signed_in("admin").post(url, {"name": "taken", "agents": ["scout"]}).status_code == 409
    assert team.admin.get("/agents/scout")["collections"] == []


def test_a_url_that_failed_says_why_and_can_be_tried_again(team, library, web):
    admin, form = team.signed_in("admin"), f"/t/{team.name}/knowledge/collections/handbook/url"
    assert admin.post(form, {"url": "not a URL"}).status_code == 400

    page = admin.post(form, {"url": web.script("/hours", Reply(status=404), Reply("We open at nine."))}).url
    team.run_jobs()
    assert "The server answered 404" in admin.get(page).text
    admin.post(f"{page}/retry")
    team.run_jobs()

    assert "We open at nine." in admin.get(page).text


def test_an_oversized_form_is_refused_before_it_is_read(team, library, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=1_000)
    body, client = io.BytesIO(b"x" * 100_000), Client(enforce_csrf_checks=True)
    client.cookies[settings.CSRF_COOKIE_NAME] = "a" * 32

    response = client.request(
        REQUEST_METHOD="POST",
        PATH_INFO=f"/t/{team.name}/knowledge/collections/handbook/upload",
        CONTENT_TYPE="multipart/form-data; boundary=x",
        CONTENT_LENGTH="100000",
        **{"wsgi.input": body},
    )

    assert (response.status_code, body.tell()) == (413, 0)


def test_everyone_and_a_ticked_agent_cannot_both_be_chosen(team, agent):
    form = {"name": "pay", "readers": "everyone", "agents": ["scout"]}

    assert "Choose either" in team.signed_in("admin").post(f"/t/{team.name}/knowledge/new", form).text
    assert team.admin.all("/collections") == []
