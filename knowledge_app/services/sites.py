"""Sites, such as help centres: adding one, refreshing it when it is due, and removing it."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from knowledge_app.models import Site
from knowledge_app.selectors import access_site
from knowledge_app.services.locking import lock_collection, wait_for_turn
from knowledge_app.services.removal import remove_documents
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.outbound import check_url
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue

CRAWL = "knowledge.crawl"
DEFAULT_PAGES, MOST_PAGES = 200, 2_000
DEFAULT_HOURS, MOST_HOURS = 24, 24 * 365


def add_site(
    *,
    actor: Actor,
    collection: str,
    url: str,
    max_pages: int = DEFAULT_PAGES,
    refresh_hours: int | None = DEFAULT_HOURS,
) -> Site:
    """The same URL again changes that site's terms, and refreshes it."""
    actor.require_admin()
    url = check_url(url, allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS).partition("#")[0]
    if not 0 < max_pages <= MOST_PAGES:
        raise Invalid.field("max_pages", f"A site has 1 to {MOST_PAGES:,} pages. Add its parts as sites of their own.")
    if refresh_hours is not None and not 0 < refresh_hours <= MOST_HOURS:
        raise Invalid.field("refresh_hours", f"Give 1 to {MOST_HOURS:,} hours, or none to refresh only by hand.")
    with actor.transaction():
        locked = lock_collection(actor, collection)
        site = locked.sites.filter(url=url).first() or Site(collection=locked, url=url)
        action = "site.updated" if site.id else "site.created"
        site.max_pages, site.refresh_hours = max_pages, refresh_hours
        _start(actor, site, action)
        return access_site(actor, site.public_id)


def refresh_site(*, actor: Actor, site_id: str) -> Site:
    with actor.transaction():
        site = _lock(actor, site_id)
        if site.is_refreshing:
            raise Conflict("This site is being fetched already. Wait for that to end.", target=site.public_id)
        _start(actor, site, "site.refreshed")
        return site


def delete_site(*, actor: Actor, site_id: str) -> None:
    """Its pages go with it."""
    with actor.transaction():
        site = _lock(actor, site_id)
        remove_documents(actor, site.documents.all(), "document.deleted")
        record(actor, Change("site.deleted", site.public_id))
        site.delete()


def due_sites() -> QuerySet[Site]:
    return Site.objects.filter(due_at__lte=timezone.now())


def refresh_due_sites(actor: Actor) -> None:
    with actor.transaction():
        for site_id in list(due_sites().order_by("collection").values_list("public_id", flat=True)):
            site = _lock(actor, site_id)
            if site.due_at and site.due_at <= timezone.now() and not site.is_refreshing:
                _start(actor, site, "site.refreshed")


def _lock(actor: Actor, site_id: str) -> Site:
    wait_for_turn(access_site(actor, site_id).collection_id)
    return access_site(actor, site_id)


def _start(actor: Actor, site: Site, action: str) -> None:
    """A crawl that is under way finds that the site has another job, and stops."""
    site.job = enqueue(actor=actor, kind=CRAWL)
    site.due_at = timezone.now() + timedelta(hours=site.refresh_hours) if site.refresh_hours else None
    site.save()
    record(actor, Change(action, site.public_id))
