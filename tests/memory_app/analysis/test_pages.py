from playwright.sync_api import expect

from tests.browser import PHONE


def test_a_person_settles_pairs_that_opening_the_page_has_found(team, agent, browse):
    for text in ("Lan likes <b>tea</b>", "Lan hates <b>tea</b>", "The launch is on 1 March", "The launch is on 1 May"):
        agent.remember(text)
    page = browse("editor", "tidying", viewport=PHONE)
    expect(page.get_by_text("New memories are being compared.")).to_be_visible()
    team.run_jobs()
    page.locator("section", has_text="Lan likes <b>tea</b>").get_by_role("button", name="Keep newer").click()
    expect(page.get_by_text("1 open pair")).to_be_visible()
    page.get_by_role("link", name="Merge").click()
    page.get_by_label("Merged text").fill("The launch moved from 1 March to 1 May")
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_text("Merged.")).to_be_visible()
    assert sorted(agent.recall("tea launch")) == ["Lan hates <b>tea</b>", "The launch moved from 1 March to 1 May"]
    assert "2 settled pairs" in team.signed_in("viewer").get(f"/t/{team.name}/tidying?show=settled").text


def test_a_rule_is_saved_only_once_its_count_has_been_seen(team, agent):
    agent.remember("old", observed_at="2020-01-01T00:00:00Z")
    admin, base = team.signed_in("admin"), f"/t/{team.name}/tidying/archiving"
    form = {"scope": "/", "older_than_days": 30, "max_importance": 0.5, "enabled": "on"}
    assert "Give a number from 0 to 1" in admin.post(f"{base}/new", form | {"max_importance": 3}).text
    assert "1 memory" in admin.post(f"{base}/new", form).text
    assert team.admin.all("/archive-rules") == []
    assert "30 days" in admin.post(f"{base}/new", form | {"seen": 1}, follow=True).text
    team.run_jobs()
    assert agent.recall("old") == []
    (rule,) = team.admin.all("/archive-rules")
    assert "paused" in admin.post(f"{base}/{rule['id']}", form | {"enabled": ""}, follow=True).text
    assert "No archiving rules" in admin.post(f"{base}/{rule['id']}/delete", follow=True).text
    assert team.signed_in("editor").get(base).status_code == 403
