from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode

from django import template
from django.template import Context
from django.utils.dateformat import format as format_date
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from entities_app.models import Entity, EntityType, SavedView
from entities_app.selectors.records import readable_types
from entities_app.selectors.showing import Links
from entities_app.values.fields import Field, FieldType, items_of
from entities_app.values.money import split_money
from entities_app.views.addresses import record_url
from entities_app.views.proposals import to_decide
from entities_app.views.wording import label_of
from rollbook_core.pages.locales import local
from rollbook_core.pages.responses import page_url
from rollbook_core.pages.templatetags.values import as_text

register = template.Library()
register.filter("label", label_of)

TYPE_ICONS = {"customer": "building", "topic": "tag"}
CELL_CHARACTERS = 80
CELL_ITEMS = 3


@register.simple_tag(takes_context=True)
def entity_types(context: Context) -> list[EntityType]:
    return list(readable_types(context["actor"]))


@register.simple_tag(takes_context=True)
def proposals_to_decide(context: Context) -> int:
    return to_decide(context["actor"]).count()


@register.filter
def pairs(values: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `values.items` would be a field of that name."""
    return list(values.items())


@register.filter
def view_query(view: SavedView) -> str:
    return urlencode(list(map(tuple, view.query)))


@register.filter
def type_icon(entity_type: EntityType) -> str:
    return TYPE_ICONS.get(entity_type.name, "table")


@register.simple_tag(takes_context=True)
def entity_url(context: Context, entity: Entity, name: str = "entity", /, **query: object) -> str:
    return record_url(context["request"], entity, name, **query)


@register.simple_tag(takes_context=True)
def reference_url(context: Context, reference: str) -> str:
    return page_url(context["request"], "entity", *reference.split("/", 1))


@register.simple_tag(takes_context=True)
def entity_link(context: Context, entity: Entity) -> str:
    return format_html('<a href="{}"><bdi>{}</bdi></a>', entity_url(context, entity), entity.name)


@register.simple_tag(takes_context=True)
def field_value(context: Context, field: Field, stored: Any, links: Links, brief: bool = False) -> str:
    """A stored value as fits its field's type. `brief` keeps it short enough for a table's cell."""
    items = links.targets(stored) if field.type == FieldType.REFERENCE else items_of(stored)
    shown = [_item(context, field, item, brief) for item in (items[:CELL_ITEMS] if brief else items)]
    if len(items) > len(shown):
        shown.append(format_html('<span class="muted">+{}</span>', len(items) - len(shown)))
    return format_html_join(" ", "{}", ((each,) for each in shown))


def _item(context: Context, field: Field, item: Any, brief: bool) -> str:
    match field.type:
        case FieldType.REFERENCE:
            return format_html('<a class="badge accent" href="{}">{}</a>', entity_url(context, item), item.name)
        case FieldType.URL:
            return format_html('<a href="{}" rel="noreferrer" target="_blank">{}</a>', item, item.partition("://")[2])
        case FieldType.MONEY:
            amount, currency = split_money(item)
            text = f"{amount:,.2f} {currency}" if amount.as_tuple().exponent == -1 else f"{amount:,f} {currency}"
        case FieldType.DATE:
            text = format_date(date.fromisoformat(item), _("j M Y"))
        case FieldType.DATETIME:
            moment = local(datetime.fromisoformat(item))
            text = f"{format_date(moment, _('j M Y'))}, {moment:%H:%M} {moment.tzinfo}"
        case _:
            text = Truncator(as_text(item)).chars(CELL_CHARACTERS) if brief else as_text(item)
    css = "badge" if field.many or field.type == FieldType.CHOICE else "" if brief else "prose"
    return format_html('<bdi class="{}">{}</bdi>', css, text)
