"""Links: to a tenant's pages, in the sidebar and in tabs, and to other sorts and pages of a table."""

from typing import Any
from urllib.parse import quote

from django import template
from django.template import Context
from django.utils.http import RFC3986_SUBDELIMS, urlencode

from rollbook_core.pages import responses
from rollbook_core.pages.tables import Table

register = template.Library()


@register.simple_tag(takes_context=True)
def page_url(context: Context, name: str, /, *parts: object, **query: object) -> str:
    return responses.page_url(context["request"], name, *parts, **query)


@register.inclusion_tag("components/nav_link.html", takes_context=True)
def nav_link(
    context: Context, name: str, *parts: object, label: str, icon: str, count: int = 0, exact: bool = False
) -> dict[str, Any]:
    """A sidebar link, marked as current on its page and, unless `exact`, on those below it."""
    url, here = page_url(context, name, *parts), _here(context)
    current = here == url or (not exact and here.startswith(url.rstrip("/") + "/"))
    return {"url": url, "label": label, "icon": icon, "count": count, "current": current}


@register.inclusion_tag("components/nav_link.html", takes_context=True)
def tab(context: Context, name: str, *parts: object, label: str, icon: str = "", count: int = 0) -> dict[str, Any]:
    return nav_link(context, name, *parts, label=label, icon=icon, count=count, exact=True)


@register.inclusion_tag("components/sort_header.html", takes_context=True)
def sort_header(
    context: Context, table: Table[Any], column: str, label: str, descending: bool = False, css: str = ""
) -> dict[str, Any]:
    """A `th` that sorts by its column. `descending` is the direction of the first click."""
    direction = {column: "ascending", f"-{column}": "descending"}.get(table.sort)
    descends = direction == "ascending" if direction else descending
    url = _with(context, sort=f"-{column}" if descends else column, cursor=None)
    return {"url": url, "label": label, "direction": direction, "css": css}


@register.inclusion_tag("components/pager.html", takes_context=True)
def pager(context: Context, table: Table[Any]) -> dict[str, Any]:
    return {
        "first": context["request"].GET.get("cursor") and _with(context, cursor=None),
        "next": table.cursor and _with(context, cursor=table.cursor),
    }


def _here(context: Context) -> str:
    """The request's path, quoted as `reverse` quotes it."""
    return quote(context["request"].path, safe=RFC3986_SUBDELIMS + "/~:@")


def _with(context: Context, **changes: str | None) -> str:
    query = {**dict(context["request"].GET.lists()), **changes}
    encoded = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    return f"{_here(context)}?{encoded}".removesuffix("?")
