"""A person's language and time zone."""

import pytest
from django.urls import reverse
from django.utils import translation

from rollbook_core.pages.sentences import said
from tests.entities_app.records import create, define
from tests.team_app.people import address

SAIGON = "Asia/Ho_Chi_Minh"


@pytest.fixture
def chosen(team):
    def client(language="", time_zone=""):
        signed_in = team.signed_in("admin")
        assert signed_in.post("/accounts/locale/", {"language": language, "time_zone": time_zone}).status_code == 302
        return signed_in

    return client


@pytest.mark.parametrize(
    ("accepted", "heading"), [("vi-VN,vi;q=0.9", "Ký ức"), ("zh-CN,zh;q=0.9", "记忆"), ("de", "Memories")]
)
def test_the_browsers_language_is_the_default(team, accepted, heading):
    page = team.signed_in("viewer").get(f"/t/{team.name}/memories", headers={"Accept-Language": accepted})
    assert f"<h1>{heading}</h1>" in page.text


def test_a_chosen_language_comes_before_the_browsers(team, chosen):
    page = chosen("zh-hans").get(f"/t/{team.name}/members", headers={"Accept-Language": "vi"}).text
    assert '<html lang="zh-hans"' in page
    assert "<dt>编辑者</dt>" in page


def test_the_api_stays_english(team):
    response = team.admin.send("GET", "/memories/mem_none", headers={"Accept-Language": "vi"})
    assert response.json()["detail"].startswith("There is no memory with this id")


def test_a_refusal_is_translated_around_the_users_text(team, chosen):
    client, url = chosen("vi"), reverse("collection-new", args=[team.name])
    client.post(url, {"name": "Tea <b> 茶"})
    assert "Đã có bộ tài liệu tên Tea &lt;b&gt; 茶." in client.post(url, {"name": "Tea <b> 茶"}).text


@pytest.mark.parametrize(
    ("english", "shown"),
    [
        ("OCR read pages 2, 5 with low confidence.", "OCR đọc trang 2, 5 với độ tin cậy thấp."),
        ("This proposal was accepted already.", "Đề xuất này đã được xử lý (đã chấp nhận)."),
        ("There is no agent named accepted.", "Không có agent tên accepted."),
        ("Unheard of. Try again later.", "Unheard of. Hãy thử lại sau."),
    ],
)
def test_a_services_sentences_are_translated_one_by_one(english, shown):
    with translation.override("vi"):
        assert said(english) == shown


def test_an_invitation_is_mailed_in_the_inviters_language(team, chosen, mailbox):
    email = address()
    chosen("vi").post(f"/t/{team.name}/invitations", {"email": email, "role": "editor"})
    [mail] = mailbox.to(email)
    assert mail["Subject"] == f"Tham gia {team.name} trên Rollbook"
    assert "với vai trò biên tập viên" in mail.get_content()


def test_a_memorys_times_are_typed_and_shown_in_the_zone(team, chosen):
    client = chosen(time_zone=SAIGON)
    form = {"content": "Tea", "scope": "/shared", "importance": 0.5, "observed_at": "2025-03-31T02:30"}
    page = client.post(f"/t/{team.name}/memories/new", form).url
    [memory] = team.admin.all("/memories")
    assert memory["observed_at"] == "2025-03-30T19:30:00Z"
    assert f"31 Mar 2025, 02:30:00 {SAIGON}" in client.get(page).text
    editor = client.get(f"{page}/edit").text
    assert 'value="2025-03-31T02:30:00"' in editor
    assert f"When it was said or true, in {SAIGON}." in editor


def test_a_records_time_and_a_filter_on_it_are_typed_and_shown_in_the_zone(team, chosen):
    client, things = chosen(time_zone=SAIGON), f"/t/{team.name}/entities/thing"
    define(team, "thing", due={"type": "datetime"})
    client.post(f"{things}/new", {"name": "One", "attributes.due": "2025-03-31T02:30"})
    assert team.admin.get("/entities/thing/one")["attributes"] == {"due": "2025-03-30T19:30:00Z"}
    assert f"31 Mar 2025, 02:30 {SAIGON}" in client.get(f"{things}/records/one").text

    listed = client.get(f"{things}/filter", {"field": "due", "test": "to", "value": "2025-03-31T03:00"})["HX-Redirect"]
    assert listed.endswith("to.due=2025-03-30T20%3A00%3A00Z")
    assert f"2025-03-31 03:00:00 {SAIGON}" in client.get(listed).text


def test_a_time_at_the_end_of_the_calendar_is_shown_in_utc(team, chosen):
    define(team, "thing", due={"type": "datetime"})
    create(team.admin, "One", "thing", due="9999-12-31T23:00:00Z")
    assert "31 Dec 9999, 23:00 UTC" in chosen(time_zone=SAIGON).get(f"/t/{team.name}/entities/thing/records/one").text
