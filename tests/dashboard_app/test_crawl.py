"""Follows every link and sends every form, in each role, over an empty tenant and the demo. Nothing may be a 5xx."""

from collections import deque
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html
import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import Resolver404, resolve

from dashboard_app.demo import tenant as demo
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.models import Role
from team_app.services import add_member
from tests.browser import accessibility_faults
from tests.cast import Team
from tests.team_app.people import address

pytestmark = pytest.mark.slow

UNMATCHED = "zzqx không có"
ODD = "-9e99'\"<b>%_\\{{0}}/../\u202e😀 "
# After these the crawler would be outside the tenant, or have another role.
ENDINGS = {"tenant-leave", "member-remove"}


def route_of(url):
    """Pages count as the same if they have the same route and the same names in their query."""
    parts = urlsplit(url)
    try:
        name = resolve(parts.path).url_name
    except Resolver404:
        name = parts.path
    return name, tuple(sorted(parse_qs(parts.query)))


def filled(form, text):
    """Every field that a person can type in holds `text`. The others are as the page gave them."""
    values = {}
    for field in form.xpath(".//*[self::input or self::textarea or self::select][@name]"):
        kind = field.get("type", "text") if field.tag != "select" else "select"
        if kind == "file":
            value = SimpleUploadedFile("odd.csv", text.encode()) if form.get("hx-get") is None else ""
        elif kind == "select":
            value = next(iter(field.xpath(".//option[@selected]/@value") or field.xpath(".//option/@value")), "")
        else:
            value = field.get("value", "on") if kind in ("hidden", "checkbox", "radio") else text
        values.setdefault(field.get("name"), []).append(value)
    return values


class Crawl:
    def __init__(self, client, tenant):
        self.client, self.home = client, f"/t/{tenant.name}/"
        self.client.raise_request_exception = False
        self.seen, self.faults, self.pages, self.posts = set(), [], {}, []

    def is_new(self, method, url):
        key = (method, route_of(url))
        new = url.startswith(self.home) and key not in self.seen and key[1][0] not in ENDINGS
        self.seen.add(key)
        return new

    def ask(self, method, url, data=None):
        response = getattr(self.client, method)(url, data)
        if response.status_code >= 500:
            self.faults.append(f"{method} {url} {data}: {response.exc_info and response.exc_info[1]!r}")
        body = response.getvalue()
        response.close()
        return body.decode() if response.get("Content-Type", "").startswith("text/html") else ""

    def read(self):
        waiting = deque([self.home])
        while waiting:
            url = waiting.popleft()
            if not (text := self.ask("get", url).strip()):
                continue
            if text.startswith("<!doctype"):
                self.pages.setdefault(route_of(url)[0], url)
            page = lxml.html.fromstring(text)
            links = (urljoin(url, link) for link in page.xpath("//a/@href | //*[not(self::form)]/@hx-get"))
            waiting += (link for link in links if self.is_new("get", link))
            for form in page.xpath("//form | //button[@hx-post]"):
                to = urljoin(url, form.get("hx-post") or form.get("hx-get") or form.get("action") or "")
                if form.get("hx-post") or form.get("method") == "post":
                    self.posts += [(to, form)] if self.is_new("post", to) else []
                elif self.is_new("search", to):
                    only_query = {"q": UNMATCHED, "query": UNMATCHED}
                    for data in (filled(form, ""), only_query, filled(form, UNMATCHED), filled(form, ODD)):
                        self.ask("get", urlsplit(to).path, data)

    def write(self):
        """The deepest pages first, so that little is deleted before its own forms are tried."""
        for to, form in reversed(self.posts):
            for text in ("", ODD, UNMATCHED):
                self.ask("post", to, filled(form, text))


def crawler(tenant, role):
    client = Client()
    client.force_login(add_member(actor=system_actor(tenant), email=address(), role=role).user)
    return Crawl(client, tenant)


def crawled(tenant):
    """By role. All read before any writes, so that each finds the tenant as it was."""
    crawls = {role: crawler(tenant, role) for role in Role}
    for crawl in crawls.values():
        crawl.read()
    return crawls


def assert_sound(crawls, browse, site, least):
    owner = crawls[Role.OWNER]
    page = browse(None, "/accounts/login/")
    session = owner.client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": site}])
    for url in owner.pages.values():
        page.goto(url)
        owner.faults += [f"{url}: {fault}" for fault in accessibility_faults(page)]
    for crawl in crawls.values():
        crawl.write()
    faults = [f"{role}: {fault}" for role, crawl in crawls.items() for fault in crawl.faults]
    assert not faults, "\n".join(faults)
    assert len(owner.pages) > least


def test_an_empty_tenant(team, browse, site):
    assert_sound(crawled(team.tenant), browse, site, 25)


def test_the_demo(database, monkeypatch, browse, site):
    monkeypatch.setattr(demo, "NAME", "crawled")
    demo.demo_link()
    Team.run_jobs(system_actor(demo.find_demo()))
    assert_sound(crawled(demo.find_demo()), browse, site, 40)
