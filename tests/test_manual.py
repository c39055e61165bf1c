"""The Markdown files lead where they say, and agree with the code."""

import json
import re
import tomllib
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from docs import generating
from rollbook.cli import main
from tests.served import CHECKOUT

MANUAL = sorted(CHECKOUT.glob("docs/**/*.md"))
PAGES = [*sorted(CHECKOUT.glob("*.md")), *MANUAL, *sorted(CHECKOUT.glob("[!.]*/README.md"))]


@cache
def tokens(page):
    return MarkdownIt("js-default").parse(page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for opening, inline in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            words = "".join(part.content for part in inline.children).lower()
            anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            assert anchor not in found, f"{page.name} has two headings that #{anchor} could mean."
            found.add(anchor)
    return found


def links(page):
    """Each relative link and picture, as its file and anchor."""
    for token in tokens(page):
        for part in token.children or ():
            if (target := part.attrs.get("href") or part.attrs.get("src")) and not (url := urlsplit(target)).scheme:
                yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_server_the_clients_and_the_changelog_have_one_version():
    server, client = (tomllib.loads((CHECKOUT / each / "pyproject.toml").read_text()) for each in (".", "client"))
    version = server["project"]["version"]
    assert client["project"]["version"] == version
    assert json.loads((CHECKOUT / "client-js/package.json").read_text())["version"] == version
    assert re.search(r"^## (.*)", (CHECKOUT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version
    assert f"rollbook-client-{version}.tgz" in (CHECKOUT / "docs/guides/typescript.md").read_text()


def test_the_reference_has_each_command_with_its_options():
    text = generating.on_page_markdown("<!-- commands -->")
    assert {name for name in main.commands if f"## rollbook {name}" not in text} == set()
    assert "`--clear-password`" in text.partition("## rollbook tenant login")[2].partition("##")[0]


@pytest.mark.slow
def test_the_reference_has_each_route_with_its_fields():
    text = generating.on_page_markdown("<!-- routes -->")
    assert text.count("\n### ") == (CHECKOUT / "docs/openapi.yaml").read_text().count("operationId:")
    turns = text.partition("### `POST /turns`")[2].partition("##")[0]
    assert "| `session` * | string |" in turns
    assert "**Answers** 200 [TurnOutput](#turnoutput)." in turns


def test_the_pages_that_the_code_names_exist():
    sources = [
        *CHECKOUT.glob("[!.]*/**/*.py"),
        *(CHECKOUT / name for name in ("Makefile", "Dockerfile", "compose.yaml")),
    ]
    named = {name for source in sources for name in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text())}
    assert {name for name in named if not (CHECKOUT / name).exists()} == set()
