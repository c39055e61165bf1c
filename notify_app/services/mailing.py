"""Mail to the members who asked for it, when proposals wait for them. It holds a count and a link."""

from datetime import timedelta

from django.conf import settings
from django.db.models import BooleanField, Exists, F, Func, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from entities_app.models import Proposal
from notify_app.models import Subscription
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from team_app.selectors import PLACEHOLDER_DOMAIN
from team_app.services import mail

MAIL = "proposal.mail"
BETWEEN_MAILS = timedelta(minutes=15)


def why_no_mail(actor: Actor) -> str:
    """Blank if this member can get mail."""
    if not mail.can_mail():
        return "This server sends no mail. Its operator can set ROLLBOOK_EMAIL_URL."
    return "Your account has no address yet. Give it one first." if actor.name.endswith(PLACEHOLDER_DOMAIN) else ""


def choose_mail(*, actor: Actor, wanted: bool) -> None:
    if wanted and (reason := why_no_mail(actor)):
        raise Conflict(reason, code="no_mail")
    with actor.transaction():
        if wanted:
            changed = Subscription.objects.get_or_create(identity=actor.identity)[1]
        else:
            changed = bool(Subscription.objects.filter(identity=actor.identity).delete()[0])
        if changed:
            record(actor, Change("mail.subscribed" if wanted else "mail.unsubscribed", ""))


def owed_mail() -> QuerySet[Subscription]:
    untold = Func(
        F("id"), OuterRef("told"), template="%(expressions)s)", arg_joiner=" <> ALL(", output_field=BooleanField()
    )
    news = Exists(Proposal.objects.filter(untold, owner=OuterRef("identity"), status=Proposal.Status.PENDING))
    owed = Subscription.objects.filter(news, identity__member__isnull=False)
    return owed.exclude(mailed_at__gt=timezone.now() - BETWEEN_MAILS)


def queue_mail(actor: Actor) -> None:
    if mail.can_mail():
        with actor.transaction():
            for subscription_id in owed_mail().values_list("id", flat=True):
                enqueue(actor=actor, kind=MAIL, key=str(subscription_id))


def mail_owner(run: Run) -> None:
    mine = Subscription.objects.filter(id=int(run.job.key))
    with run.transaction():
        subscription = owed_mail().filter(id__in=mine).select_related("identity").first()
        if subscription is None:
            return
        waiting = Proposal.objects.filter(owner=subscription.identity, status=Proposal.Status.PENDING)
        ids = list(waiting.values_list("id", flat=True))
    tenant = run.job.tenant.name
    links = {name: settings.BASE_URL + reverse(name, args=[tenant]) for name in ("proposals", "notifications")}
    mail.send("proposals", subscription.identity.name, tenant=tenant, count=len(ids), **links)
    with run.transaction():
        mine.update(told=ids, mailed_at=timezone.now())
