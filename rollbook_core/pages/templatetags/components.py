"""The larger parts that pages are made of. Their markup is in templates/components/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django import template
from django.forms import BaseForm, BoundField
from django.template import Context
from django.template.loader import render_to_string
from django.utils.encoding import escape_uri_path
from django.utils.translation import gettext as _


@dataclass(frozen=True)
class Bar:
    """One day's figure, as `{% day_chart %}` draws it."""

    day: date
    value: int
    percent: int
    """Of the busiest day, rounded up so that a quiet day still shows."""


def bars_by_day(values: Mapping[date, int], first: date, days: int) -> list[Bar]:
    shown = {day: values.get(day, 0) for day in (first + timedelta(days=n) for n in range(days))}
    most = max(1, *shown.values())
    return [Bar(day, value, -(-100 * value // most)) for day, value in shown.items()]


register = template.Library()


@register.inclusion_tag("components/field.html")
def field(bound: BoundField) -> dict[str, Any]:
    """A form field with its label, help and errors."""
    return {"field": bound}


@register.inclusion_tag("components/form_errors.html")
def form_errors(form: BaseForm) -> dict[str, Any]:
    """The errors that belong to no visible field."""
    hidden = [f"{bound.label}: {error}" for bound in form.hidden_fields() for error in bound.errors]
    return {"errors": [*form.non_field_errors(), *hidden]}


@register.inclusion_tag("components/form_fields.html")
def form_fields(form: BaseForm) -> dict[str, Any]:
    return {"form": form}


@register.inclusion_tag("components/dropzone.html")
def dropzone(name: str, label: str, hint: str = "", accept: str = "", multiple: bool = False) -> dict[str, Any]:
    return {"name": name, "label": label, "hint": hint, "accept": accept, "multiple": multiple}


@register.inclusion_tag("components/progress.html")
def progress(done: float | None, total: float = 1, label: str = "") -> dict[str, Any]:
    """A bar with its percentage. With None for `done`, it only shows that work goes on."""
    return {
        "percent": None if done is None else min(100, int(100 * done / (total or 1))),
        "label": label or _("Progress"),
    }


@register.inclusion_tag("components/stat.html")
def stat(label: str, value: object, hint: str = "") -> dict[str, Any]:
    return {"label": label, "value": value, "hint": hint}


@register.inclusion_tag("components/day_chart.html")
def day_chart(bars: Sequence[Bar], label: str, tone: str = "") -> dict[str, Any]:
    """Bars as inline SVG, with a table of their figures behind them."""
    busiest = max(bars, key=lambda bar: bar.value)
    return {"bars": bars, "label": label, "tone": tone, "busiest": busiest, "last": bars[-1]}


@register.inclusion_tag("components/copy.html")
def copy(text: str, label: str = "") -> dict[str, Any]:
    return {"text": text, "label": label or _("Copy")}


@register.inclusion_tag("components/snippet.html")
def snippet(text: str, title: str) -> dict[str, Any]:
    return {"text": text, "title": title}


@register.simple_block_tag
def empty_state(content: str, icon: str, title: str) -> str:
    return render_to_string("components/empty_state.html", {"content": content, "icon": icon, "title": title})


@register.simple_block_tag(takes_context=True)
def filters(context: Context, content: str, target: str = "results") -> str:
    """A form whose fields live in the URL, and that reloads the element `target` as they change."""
    request = context["request"]
    values = {
        "content": content,
        "target": target,
        "path": escape_uri_path(request.path),
        "sort": request.GET.get("sort"),
    }
    return render_to_string("components/filters.html", values)


@register.simple_block_tag(takes_context=True)
def confirm(
    context: Context, content: str, id: str, action: str, title: str, button: str, reason: str = "", danger: bool = True
) -> str:
    """A dialog that says what an action will touch, and posts it. `reason` is "required", "optional" or left out."""
    values = {"id": id, "action": action, "title": title, "button": button, "reason": reason, "danger": danger}
    return render_to_string("components/confirm.html", {**values, "content": content}, context["request"])
