"""What holds for every page. They are found from the routes, so a new one is tested without being listed."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLPattern, reverse

from rollbook.urls import urlpatterns
from tests.browser import PHONE, accessibility_faults, fits
from tests.dashboard.tour import Tour


def is_html(response):
    return response["Content-Type"].startswith("text/html")


def faults_of(page):
    """axe runs at a desktop's width, and the page must fit a phone's too."""
    faults, desktop = accessibility_faults(page), page.viewport_size
    page.set_viewport_size(PHONE)
    faults += [] if fits(page) else ["It scrolls sideways on a phone."]
    page.set_viewport_size(desktop)
    return faults


def test_markup_stays_text_and_no_page_makes_more_queries_for_more_rows(team, scripted):
    tour = Tour(team, scripted)

    def queries():
        counts = {}
        for name, url in tour.pages().items():
            with CaptureQueriesContext(connection) as captured:
                response = tour.client.get(url)
                body = response.getvalue()
            assert response.status_code == 200, (name, body[-2500:])
            if is_html(response):
                assert b"<img data-markup" not in body, name
                assert b"&amp;lt;" not in body, f"{name} escapes twice"
            counts[name] = len(captured)
        return counts

    tour.grow()
    few = queries()
    tour.grow()
    assert {name: (few[name], count) for name, count in queries().items() if count > few[name]} == {}


def test_every_page_of_a_tenant_is_accessible_and_keeps_the_policy(team, scripted, browse):
    tour, page, faults = Tour(team, scripted), browse("owner"), {}
    for name, url in tour.pages().items():
        response = tour.client.get(url)
        if not is_html(response):
            response.close()
            continue
        if response.text.lstrip().startswith("<!doctype"):
            page.goto(url)
        else:
            page.goto("connect")
            page.evaluate("url => htmx.ajax('GET', url, '#modal')", url)
        faults[name] = faults_of(page)
    assert {name: found for name, found in faults.items() if found} == {}


def test_every_page_outside_a_tenant_is_accessible_and_keeps_the_policy(browse, settings):
    settings.SIGNUP_OPEN = settings.SENDS_MAIL = True
    routes = [route for route in urlpatterns if isinstance(route, URLPattern) and route.name]
    urls = [reverse(route.name, kwargs=dict.fromkeys(route.pattern.regex.groupindex, "1")) for route in routes]
    faults = {}
    for page in (browse(None, "/accounts/login/"), browse("owner")):
        for url in [*urls, "/no-such-page"]:
            page.goto(url, wait_until="networkidle" if url == reverse("api-docs") else "load")
            if (seen := page.title() + page.locator("h1").first.inner_text()) not in faults:
                faults[seen] = faults_of(page)
    assert {name: found for name, found in faults.items() if found} == {}
