"""A real Chromium on a live server inside the test process, so that a test can also use `team` and run its jobs."""

import os
import re
import shutil
import threading
from urllib.parse import quote

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.conf import settings
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.test.testcases import QuietWSGIRequestHandler
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"width": 1360, "height": 860}
PHONE = {"width": 390, "height": 800}
PATIENCE_MS = 15_000
# The headless shell is Chromium without its own windows and toolbars, which cost a second for each context.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
# Colours are judged where their transitions end. A rule has one impact, so those of less impact need not run.
SERIOUS_FAULTS = """async () => {
    const ending = document.getAnimations().filter(each => each.effect.getComputedTiming().endTime < Infinity);
    ending.forEach(each => each.finish());
    const isSerious = each => ["serious", "critical"].includes(each.impact);
    const lesser = axe._audit.rules.filter(rule => rule.impact && !isSerious(rule));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const {violations} = await axe.run({rules, resultTypes: ["violations"], preload: false, selectors: false});
    return violations.filter(isSerious).map(each => [each.id, each.nodes.map(node => node.html)]);
}"""
# Chromium logs every 4xx answer, and a refusal is no fault of the page.
REFUSAL = re.compile(r"Failed to load resource: .* status of 4\d\d")


@pytest.fixture(scope="session")
def site(database):
    """The live server's address."""
    server = ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler)
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def chromium():
    """For one module only: while Playwright runs, its event loop keeps other tests from starting their own."""
    path = next(filter(None, map(shutil.which, PROGRAMS)), None)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        path = path or shutil.which(playwright.chromium.executable_path)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
        # Django takes that loop for a sign of async code, and would refuse the test's own queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        expect.set_options(timeout=PATIENCE_MS)
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
        # Under that loop Django keeps a second set of connections, which nothing else would give back.
        connections.close_all()


@pytest.fixture
def browse(chromium, site, team):
    """`browse("editor", "memories")` is a Playwright page, signed in as that member, at /t/<tenant>/memories.

    With None for the role, nobody is signed in. Options such as `viewport` go to the browser's context.
    The test fails if a page logs an error, breaks the content security policy, or loads anything from elsewhere.
    """
    contexts, faults = [], []

    def note(message):
        refused = REFUSAL.match(message.text) and settings.STATIC_URL not in message.location["url"]
        if message.type == "error" and not refused:
            faults.append(f"{message.text} ({message.location['url']})")

    def open_page(role, path="", **options):
        context = chromium.new_context(base_url=f"{site}/t/{quote(team.name)}/", **{"viewport": DESKTOP, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        if role:
            session = team.signed_in(role).cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": site}])
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path or "./")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def accessibility_faults(page):
    """What axe finds serious, and whether the page is wider than its window."""
    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    faults = page.evaluate(SERIOUS_FAULTS)
    return faults if fits(page) else [*faults, "It scrolls sideways."]


def fits(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def assert_accessible(page):
    assert accessibility_faults(page) == []
