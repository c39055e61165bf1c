from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge_app.models import Site
from knowledge_app.services.sites import refresh_due_sites
from tests.loopback import Reply

pytestmark = pytest.mark.slow


def page(title, *links, text="", head=""):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    body = f"<html><head><title>{title}</title>{head}</head><body><nav>{menu}</nav><main>About {title}. {text}</main>"
    return Reply(body, headers={"Content-Type": "text/html"})


def sitemap(*urls, kind="urlset"):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return Reply(f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>')


def settled(library, site):
    library.finish_everything()
    return library.team.admin.get(f"/sites/{site['id']}")


def add(library, url, **terms):
    return settled(library, library.team.admin.post(f"{library.path}/sites", {"url": url, **terms}, 202))


def refresh(library, site):
    return settled(library, library.team.admin.post(f"/sites/{site['id']}/refresh", None, 202))


def versions(library):
    return {each["title"]: each["version"] for each in library.team.admin.all(f"{library.path}/documents")}


def test_the_pages_below_a_start_page_are_fetched_as_robots_txt_allows_and_kept_up_to_date(team, library, web):
    web.script("/robots.txt", Reply("User-agent: *\nDisallow: /help/*secret"))
    links = "fees#top", "old", "top-secret", "draft", "/helpers", "/shop", "mailto:a@shop.example"
    web.script("/help/", page("Help", *links), page("Help", *links, head="<meta name=token content=2>"))
    web.script("/help/fees", page("Fees", text="Ten."), page("Fees", text="Twelve."))
    web.script("/help/old", page("Old"), Reply(status=404))
    web.script("/help/draft", page("Draft", head='<meta name="robots" content="noindex">'))

    site = add(library, web.script("/help", Reply.redirect("/help/")))

    assert (site["status"], site["documents"], site["result"]["blocked"]) == ("ready", 3, 1)
    assert versions(library) == {"Help": 1, "Fees": 1, "Old": 1}
    assert not {"/help/top-secret", "/helpers", "/shop"} & {request.path for request in web.requests}

    refresh_due_sites(team.admin.actor)
    assert team.admin.get(f"/sites/{site['id']}")["status"] == "ready"
    with team.transaction():
        Site.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    refresh_due_sites(team.admin.actor)

    assert settled(library, site)["result"]["removed"] == 1
    assert versions(library) == {"Help": 1, "Fees": 2}
    assert "Twelve" in library.find("fees")[0]


def test_a_sitemap_decides_what_is_there_but_an_outage_drops_nothing(team, library, web):
    a, b, c = (web.script(f"/{name}", page(name.upper())) for name in "abc")
    listed = web.script("/pages.xml", sitemap(a, b, c), Reply(status=503), sitemap(a, c))
    site = add(library, web.script("/sitemap.xml", sitemap(listed, kind="sitemapindex")))

    assert refresh(library, site)["error"]["code"] == "no_pages"
    assert set(versions(library)) == {"A", "B", "C"}

    team.admin.delete(f"/documents/{team.admin.all(f'{library.path}/documents')[2]['id']}")
    assert refresh(library, site)["error"] is None
    assert set(versions(library)) == {"A"}

    team.admin.delete(f"/sites/{site['id']}")
    assert (versions(library), library.stored_files()) == ({}, [])


def test_the_limit_is_kept_and_reported(library, web):
    site = add(library, web.script("/", page("Home", web.script("/a", page("A")))), max_pages=1)

    assert (site["documents"], site["result"]["limit_reached"]) == (1, True)
    assert [request.path for request in web.requests] == ["/robots.txt", "/"]


def test_a_site_that_forbids_robots_or_is_not_public_is_not_fetched(team, library, web, settings):
    web.script("/robots.txt", Reply("User-agent: Rollbook\nDisallow: /"))

    assert add(library, web.script("/", page("Home")))["error"]["code"] == "robots"
    settings.ALLOWED_PRIVATE_HOSTS = []
    assert team.admin.post(f"{library.path}/sites", {"url": web.url()}, 400)["code"] == "private_address"
    assert [request.path for request in web.requests] == ["/robots.txt"]
