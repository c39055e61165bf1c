"""Where a fetched page or sitemap leads."""

import gzip
import hashlib
from contextlib import suppress
from urllib.parse import urljoin

from lxml import etree

from rollbook_core.reading.documents.base import Report
from rollbook_core.reading.documents.detection import detect_format
from rollbook_core.reading.documents.document import read_document
from rollbook_core.reading.documents.html import parse_html
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source

# As many as a sitemap may list, and as large as it may be.
MOST_LINKS = 50_000
MOST_SITEMAP_BYTES = 50 * 1024 * 1024
LONGEST_URL = 2_000


def read_links(source: Source, url: str) -> tuple[str, list[str], str]:
    """Its kind, its links, and a digest of its content. The kinds are those of `parsing.Links`."""
    data = source.path.read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    if data.startswith(b"\x1f\x8b"):
        with gzip.open(source.path) as packed:
            data = packed.read(MOST_SITEMAP_BYTES)
    if (b"<urlset" in data[:2_000] or b"<sitemapindex" in data[:2_000]) and b"<html" not in data[:2_000]:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
        listed = [(entry.text or "").strip() for entry in root.iterfind("*/{*}loc")]
        return (
            "sitemaps" if etree.QName(root).localname == "sitemapindex" else "sitemap",
            _absolute(url, listed),
            digest,
        )
    try:
        found = detect_format(source, Report(lambda share: None))
    except Unreadable:
        return "unlisted", [], digest
    if found != "html" or (page := parse_html(source.text())) is None:
        return "unlisted" if found == "pictures" else "page", [], digest
    metas = (meta for meta in page.iter("meta") if meta.get("name", "").lower() in ("robots", "rollbook"))
    wishes = {word for meta in metas for word in meta.get("content", "").lower().replace(",", " ").split()}
    links = [] if wishes & {"nofollow", "none"} else page.xpath("//a[not(contains(@rel, 'nofollow'))]/@href")
    base = next(iter(_absolute(url, page.xpath("//base/@href"))), url)
    # Pages hold tokens and times that change with every request. Only their text counts.
    text = ""
    with suppress(Unreadable):
        text = "\n".join(block.text for block in read_document(source, Report(lambda share: None)))
    kind = "page" if text and not wishes & {"noindex", "none"} else "unlisted"
    return kind, _absolute(base, links), hashlib.sha256(text.encode()).hexdigest()


def _absolute(base: str, links: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for link in links[:MOST_LINKS]:
        with suppress(ValueError):
            found[urljoin(base, link.strip()).partition("#")[0]] = None
    return [url for url in found if len(url) <= LONGEST_URL and url.isprintable()]
