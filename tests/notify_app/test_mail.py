from datetime import timedelta

from django.utils import timezone

from notify_app.models import Subscription
from notify_app.services.mailing import queue_mail
from rollbook_core.tenants.jobs.tasks import chores_due


def test_an_owner_who_asked_is_mailed_once_for_what_is_new(team, agent, settings, mailoutbox):
    settings.SENDS_MAIL = True
    editor, page = team.signed_in("editor"), f"/t/{team.name}/notifications"
    address = team.member("editor").user.email
    team.admin.post("/entities", {"type": "customer", "key": "lan", "name": "Lan Nguyễn"})
    team.admin.post("/entities/customer/lan/transfer", {"owner": address})

    def mails_after(tier=None, *, waited=True):
        if tier:
            agent.post("/entities/customer/lan/proposals", {"attributes": {"tier": tier}})
        if waited:
            with team.transaction():
                Subscription.objects.exclude(mailed_at=None).update(mailed_at=timezone.now() - timedelta(hours=1))
        if queue_mail in chores_due().get(team.tenant, []):
            queue_mail(team.system)
        team.run_jobs()
        return len(mailoutbox)

    assert mails_after("gold") == 0
    editor.post(page, {"wanted": "on"})
    assert [mails_after(), mails_after("silver", waited=False), mails_after(), mails_after()] == [1, 1, 2, 2]
    assert (mailoutbox[1].to, mailoutbox[1].subject) == ([address], f"2 proposals wait for you in {team.name}")
    assert f"/t/{team.name}/proposals" in mailoutbox[1].body
    assert "Nguyễn" not in mailoutbox[1].body
    editor.post(page, {})
    assert mails_after("bronze") == 2


def test_a_server_without_mail_says_so(team):
    response = team.signed_in("editor").post(f"/t/{team.name}/notifications", {"wanted": "on"})
    assert (response.status_code, "ROLLBOOK_EMAIL_URL" in response.text) == (409, True)
