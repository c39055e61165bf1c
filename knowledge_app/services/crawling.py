"""The job that brings a site's documents in line with its pages. It commits with its checkpoint after each request."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urljoin, urlsplit

from django.conf import settings
from django.core.files import File
from django.utils import timezone
from protego import Protego

from knowledge_app.models import DocumentVersion, Site, url_digest
from knowledge_app.services.locking import wait_for_turn
from knowledge_app.services.originals import claim, download_into, file_name_of, stored
from knowledge_app.services.removal import remove_documents
from knowledge_app.services.uploads import add_version, title_of_url
from rollbook_core.base.errors import Problem
from rollbook_core.base.limits import limits
from rollbook_core.base.outbound import Download, OutboundError, check_url
from rollbook_core.reading.parsing import Caps, Links, parse_links
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source
from rollbook_core.tenants.jobs.runner import Postpone, Run

AGENT = "Rollbook"
TURN_SECONDS = 20
# Sitemaps, lists and copies take requests too.
REQUESTS_PER_PAGE = 3
LONGEST_DELAY_SECONDS = 3_600
MOST_ROBOTS_BYTES = 500 * 1024
FAILURES_LISTED = 20
_GONE = (404, 410)
_NOT_PAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".css", ".js", ".zip", ".mp4", ".mp3", ".woff2")


@dataclass
class _State:
    waiting: list[str]
    seen: list[str]
    below: str = ""
    """What the pages' URLs begin with."""
    by_sitemap: bool = False
    requests: int = 0
    next_at: float = 0
    kept: dict[str, str] = field(default_factory=dict)
    """The pages, each with the digest of its text."""
    gone: list[str] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    blocked: int = 0
    limit_reached: bool = False


class _Replaced(Exception):
    """The site was deleted, or has a newer job."""


def crawl(run: Run) -> dict[str, Any] | None:
    with suppress(_Replaced):
        return _Crawl(run).work()
    return None


def note_failure(run: Run) -> None:
    Site.objects.filter(job=run.job).update(error=run.job.error)


class _Crawl:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._robots: dict[str, Protego] = {}
        with self._locked() as site:
            self._most = site.max_pages
            self._state = _State(**run.job.checkpoint) if run.job.checkpoint else _State([site.url], [site.url])

    def work(self) -> dict[str, Any]:
        state, turn_ends = self._state, time.monotonic() + TURN_SECONDS
        while state.waiting and len(state.kept) < self._most and state.requests < REQUESTS_PER_PAGE * self._most + 10:
            pause = max(state.next_at - time.time(), 0)
            if time.monotonic() + pause > turn_ends:
                raise Postpone(timedelta(seconds=pause))
            time.sleep(pause)
            self._visit(state.waiting.pop(0))
            with self._locked():
                self._save()
        state.limit_reached |= bool(state.waiting)
        return self._finish()

    def _visit(self, url: str) -> None:
        state = self._state
        try:
            if self._is_allowed(url):
                state.requests += 1
                with tempfile.NamedTemporaryFile() as file:
                    self._take(download_into(file, url), file)
        except (OutboundError, Unreadable) as problem:
            if not state.below:
                raise
            if isinstance(problem, OutboundError) and problem.http_status in _GONE:
                state.gone.append(url)
                # Its pages would all seem to be gone.
                if not urlsplit(url).path.endswith((".xml", ".gz")):
                    return
            state.failures.append({"url": url, "code": problem.code, "detail": problem.detail})
        finally:
            robots = self._robots.get(urljoin(url, "/robots.txt"))
            state.next_at = time.time() + min((robots and robots.crawl_delay(AGENT)) or 0, LONGEST_DELAY_SECONDS)

    def _is_allowed(self, url: str) -> bool:
        address = urljoin(url, "/robots.txt")
        if address not in self._robots:
            file = io.BytesIO()
            try:
                download_into(file, address)
            except OutboundError as error:
                # A site without the file allows all. One that cannot say is left alone.
                if error.retryable or not error.http_status:
                    raise
            self._robots[address] = Protego.parse(file.getvalue()[:MOST_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        if self._robots[address].can_fetch(url, AGENT):
            return True
        if not self._state.below:
            raise Problem("The site's robots.txt forbids this address. Ask its owner to allow Rollbook.", code="robots")
        self._state.blocked += 1
        self._state.gone.append(url)
        return False

    def _take(self, download: Download, file: IO[bytes]) -> None:
        state, url = self._state, download.url.partition("#")[0]
        is_elsewhere = bool(state.below) and not self._is_below(url)
        if is_elsewhere:
            # Such as a page to sign in, which does not show that the page is gone.
            raise OutboundError("It redirects to an address outside the site.", code="redirected")
        if url in state.kept or not self._is_allowed(url):
            return
        name = file_name_of(download)
        links = parse_links(Source(Path(file.name), name, limits(), True, download.charset), Caps.configured(), url)
        if not state.below:
            state.by_sitemap = links.kind in ("sitemap", "sitemaps")
            state.below = urljoin(url, "/") if state.by_sitemap else _folder(url)
        if (links.kind in ("sitemap", "sitemaps")) == state.by_sitemap:
            self._queue([url], fetched=True)
            self._queue(links.urls)
        if links.kind == "page" and links.digest not in state.kept.values():
            self._keep(url, links, File(file, name), download)
        elif links.kind == "unlisted":
            state.gone.append(url)

    def _is_below(self, url: str) -> bool:
        return (url.partition("?")[0] + "/").startswith(self._state.below) and ".." not in unquote(url).split("/")

    def _queue(self, urls: list[str], *, fetched: bool = False) -> None:
        state, seen = self._state, set(self._state.seen)
        for given in urls:
            try:
                url = check_url(given, allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS)
            except OutboundError:
                continue
            if url in seen or not self._is_below(url) or urlsplit(url).path.lower().endswith(_NOT_PAGES):
                continue
            if len(state.waiting) >= REQUESTS_PER_PAGE * self._most:
                state.limit_reached = True
                return
            seen.add(url)
            state.seen.append(url)
            state.waiting += [] if fetched else [url]

    def _keep(self, url: str, links: Links, file: "File[bytes]", download: Download) -> None:
        actor, state = self._run.system, self._state
        with self._locked() as site:
            if url_digest(url) in site.left_out:
                return
            held = site.collection.documents.filter(latest__source=url).select_related("latest").first()
            if held and held.site_id != site.id:
                return
        state.kept[url] = links.digest
        if (
            held
            and held.latest.state.get("digest") == links.digest
            and held.latest.status != DocumentVersion.Status.FAILED
        ):
            return
        with stored(actor, file, file.name or "", download.charset or "") as original, self._locked() as site:
            if url_digest(url) in site.left_out:
                raise Postpone
            claim(actor, original)
            held = site.documents.filter(latest__source=url).first()
            title = held.title if held else title_of_url(url)
            document = add_version(
                actor, site.collection, title, original=original, url=url, notes={"digest": links.digest}
            )
            document.site = site
            document.save(update_fields=["site"])
            state.updated, state.added = state.updated + bool(held), state.added + (not held)
            self._save()

    def _finish(self) -> dict[str, Any]:
        state = self._state
        if not state.kept:
            cause = (
                state.failures[0]["detail"] if state.failures else "Check the address, and that robots.txt allows it."
            )
            raise Problem(f"No page with text was found at or below {state.below}. {cause}", code="no_pages")
        with self._locked() as site:
            missing = site.documents.exclude(latest__source__in=list(state.kept))
            # A page that was not reached may still be there, behind one that failed.
            if state.failures or state.limit_reached:
                missing = missing.filter(latest__source__in=state.gone)
            removed = remove_documents(self._run.system, missing, "document.deleted")
            site.result = {
                "pages": len(state.kept),
                "added": state.added,
                "updated": state.updated,
                "removed": removed,
                "blocked": state.blocked,
                "failed": len(state.failures),
                "failures": state.failures[:FAILURES_LISTED],
                "limit_reached": state.limit_reached,
            }
            site.error, site.refreshed_at = None, timezone.now()
            site.save(update_fields=["result", "error", "refreshed_at"])
            self._run.report(1, {})
        return {"site": site.public_id, "pages": len(state.kept)}

    def _save(self) -> None:
        state = self._state
        expected = min(len(state.kept) + len(state.waiting) + 1, self._most)
        self._run.report(min(len(state.kept) / expected, 0.99), asdict(state))

    @contextmanager
    def _locked(self) -> Iterator[Site]:
        with self._run.transaction():
            mine = Site.objects.filter(job=self._run.job)
            for collection_id in mine.values_list("collection", flat=True):
                wait_for_turn(collection_id)
            if (site := mine.select_related("collection").first()) is None:
                raise _Replaced
            yield site


def _folder(url: str) -> str:
    """`/help`, `/help/` and `/help/index.html` all stand for the same folder."""
    address = url.partition("?")[0]
    is_file = urlsplit(address).path.lower().endswith((".html", ".htm", ".php", ".aspx", ".jsp"))
    return urljoin(address, ".") if is_file else address.rstrip("/") + "/"
