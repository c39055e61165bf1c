"""What holds for every page. They are found from the routes, so a new one is tested without being listed."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLPattern, reverse
from playwright.sync_api import expect

from rollbook.urls import urlpatterns
from tests.browser import PHONE, accessibility_faults, fits
from tests.dashboard_app.tour import Tour

pytestmark = pytest.mark.slow

SHOW_PART = """async url => {
    document.getElementById("modal").replaceChildren();
    document.getElementById("modal").style.overflow = "clip";
    await htmx.ajax("GET", url, "#modal");
}"""


# The names of the forms that let a second submit through. The test answers the first with 204, so the page stays.
SENT_TWICE = """() => [...document.querySelectorAll("form[method=post], form[hx-post]")].filter(form => {
    let sent = 0;
    form.noValidate = true;
    form.addEventListener("submit", () => sent++);
    // A part of a page has no surroundings to aim at.
    form.setAttribute("hx-target", "this");
    form.requestSubmit();
    form.requestSubmit();
    return sent > 1;
}).map(form => `${form.getAttribute("action") ?? form.getAttribute("hx-post")} is sent twice.`)"""


def is_html(response):
    return response["Content-Type"].startswith("text/html")


def faults_of(page):
    """axe runs at a desktop's width, and the page must fit a phone's too."""
    faults, desktop = accessibility_faults(page), page.viewport_size
    page.set_viewport_size(PHONE)
    faults += [] if fits(page) else ["It scrolls sideways on a phone."]
    page.set_viewport_size(desktop)
    return faults


def assert_none(faults):
    assert not any(faults.values()), "\n".join(f"{name}: {found}" for name, found in faults.items() if found)


def queries(tour):
    """How many each page makes. Each must answer, with all markup escaped exactly once."""
    counts, faults = {}, {}
    for name, url in tour.pages().items():
        with CaptureQueriesContext(connection) as captured:
            response = tour.client.get(url)
            body = response.getvalue()
        counts[name] = len(captured)
        # The context block is markup of its own, in which users' text is escaped already.
        wrong = [b"<img data-markup"] + ([] if name == "playground-context" else [b"&amp;lt;"])
        faults[name] = [each for each in wrong if is_html(response) and each in body]
        faults[name] += [] if response.status_code == 200 else [response.status_code]
    assert_none(faults)
    return counts


def test_markup_stays_text_and_no_page_makes_more_queries_for_more_rows(team, scripted):
    tour = Tour(team, scripted)

    tour.grow()
    few = queries(tour)
    tour.grow()
    tour.grow()
    # Each list has at least two more rows. One query more is no growth: a search reads vectors only for close results.
    assert_none({name: count > few[name] + 1 and f"{few[name]}, then {count}" for name, count in queries(tour).items()})


def test_every_page_of_a_tenant_is_accessible_keeps_the_policy_and_sends_each_form_once(team, scripted, browse):
    tour, faults = Tour(team, scripted), {}
    page, holder = browse("owner"), browse("owner", "connect")
    for each in (page, holder):
        each.route("**/t/**", lambda to: to.fulfill(status=204) if to.request.method == "POST" else to.fallback())
        each.route("**/logout/", lambda to: to.fulfill(status=204))
    for name, url in tour.pages().items():
        response = tour.client.get(url)
        if not is_html(response):
            response.close()
            continue
        if response.text.lstrip().startswith("<!doctype"):
            page.goto(url)
            faults[name] = faults_of(page) + page.evaluate(SENT_TWICE)
        else:
            # A part of a page, such as a dialog. Its width is for the page that holds it to limit.
            holder.evaluate(SHOW_PART, url)
            expect(holder.locator("#modal > dialog:not([open])")).to_have_count(0)
            faults[name] = faults_of(holder) + holder.evaluate(SENT_TWICE)
    assert_none(faults)


def test_every_page_outside_a_tenant_is_accessible_and_keeps_the_policy(browse, settings):
    settings.SIGNUP_OPEN = settings.SENDS_MAIL = True
    routes = [route for route in urlpatterns if isinstance(route, URLPattern) and route.name]
    urls = [reverse(route.name, kwargs=dict.fromkeys(route.pattern.regex.groupindex, "1")) for route in routes]
    urls.remove(reverse("api-docs"))
    faults = {}
    for page in (browse(None, "/accounts/login/"), browse("owner")):
        for url in [*urls, "/no-such-page"]:
            page.goto(url)
            if (seen := page.title() + page.locator("h1").first.inner_text()) not in faults:
                faults[seen] = faults_of(page)
    assert_none(faults)


def test_the_api_reference_is_accessible_in_light_and_in_dark(browse):
    faults = {}
    for scheme in ("light", "dark"):
        page = browse(None, reverse("api-docs"), color_scheme=scheme)
        page.locator(".opblock").first.wait_for()
        # Every group of routes has the same markup, and axe takes long over them all.
        page.locator(".opblock-tag-section").evaluate_all("groups => groups.slice(1).forEach(each => each.remove())")
        faults[scheme] = faults_of(page)
    assert_none(faults)
