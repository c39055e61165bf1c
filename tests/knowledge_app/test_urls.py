from dataclasses import replace

import pytest

from tests.cast import in_parallel
from tests.loopback import LoopbackServer, Reply
from tests.rollbook_core.reading import files

pytestmark = pytest.mark.slow

HTML = {"Content-Type": "text/html; charset=utf-8"}


def page(days):
    story = f"<p>You may return any item within {days} days of its delivery, as long as it is unused and packed.</p>"
    body = f"<nav><a href='/'>Home</a> <a href='/cart'>Cart</a></nav><article>{story * 3}</article>"
    return Reply(f"<html><head><title>Returns</title></head><body>{body}</body></html>", headers=HTML)


def test_a_page_gives_its_title_and_main_text_and_the_same_url_makes_a_new_version(library, web):
    url = web.script("/returns", page(30), page(14))

    first, second = library.add(url=url), library.add(url=url)

    assert (first["title"], first["url"], first["status"]) == ("Returns", url, "ready")
    assert (second["id"], second["version"]) == (first["id"], 2)
    text = " ".join(library.contents(second))
    assert "within 14 days" in text
    assert "Cart" not in text


def test_a_page_never_takes_the_title_of_another_document(library, web):
    written = library.add("Returns", "Ask the manager.")
    url = web.script("/returns", page(30))

    assert library.add(url=url)["title"] == url
    assert library.contents(written) == ["Ask the manager."]


def test_a_url_may_lead_to_a_file_in_the_encoding_that_its_server_names(library, web):
    table = Reply("名称,价格\n绿茶,12\n".encode("gb18030"), headers={"Content-Type": "text/csv; charset=gb18030"})
    web.script("/export.php", table)

    prices = library.add("Prices", url=web.script("/prices", Reply.redirect("/export.php")))
    guide = library.add(url=web.script("/guide", Reply(files.pdf("Shipping is free."))))

    assert (prices["title"], library.contents(prices)) == ("Prices", ["名称: 绿茶 | 价格: 12"])
    assert library.contents(guide) == ["Shipping is free."]


def test_a_private_host_that_the_operator_has_not_allowed_is_never_called(library, web):
    with LoopbackServer() as intranet:
        detour = web.script("/detour", Reply.redirect(intranet.url()))

        assert library.send(url=intranet.url(), expect=400)["code"] == "private_address"
        assert library.add(url=detour)["error"]["code"] == "private_address"
        assert intranet.requests == []


@pytest.mark.parametrize(
    ("reply", "code", "requests"),
    [(Reply(status=404), "http_error", 1), (Reply(status=503), "http_error", 2), (Reply("x" * 2_000), "too_large", 1)],
)
def test_a_fetch_that_fails_is_tried_again_only_if_that_could_help(team, library, web, settings, reply, code, requests):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=1_000)
    document = library.send(url=web.script("/page", reply))

    library.finish_everything()

    assert (library.settled(document)["error"]["code"], len(web.requests)) == (code, requests)
    team.admin.get(f"/documents/{document['id']}/file", 404)


def test_a_page_deleted_while_it_is_fetched_leaves_no_file(team, library, web):
    def delete_then_answer(request):
        in_parallel(team.admin.delete, [f"/documents/{document['id']}"])
        return page(30)

    document = library.send(url=web.script("/returns", delete_then_answer))

    library.finish_everything()

    assert (len(web.requests), library.stored_files(), library.indexed()) == (1, [], 0)
