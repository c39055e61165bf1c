from datetime import timedelta

import pytest
from django.template import Context, Template
from django.template.loader import render_to_string
from django.utils import timezone

from rollbook_core.pages.forms import CommaList
from rollbook_core.pages.templatetags.values import before_after


def render(source, **values):
    return Template(source).render(Context(values))


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("Pay on Monday", "Pay on Friday", "Pay on <del>Monday</del>", "Pay on <ins>Friday</ins>"),
        (0.8, 0.9, "<del>0.8</del>", "<ins>0.9</ins>"),
        ("周一发货", "周五发货", "周<del>一</del>发货", "周<ins>五</ins>发货"),
        ("<b>", "<i>", "&lt;<del>b</del>&gt;", "&lt;<ins>i</ins>&gt;"),
        (None, ["a"], "", "<ins>a</ins>"),
        ("go go", "go go go", "go go", "go go<ins> go</ins>"),
    ],
)
def test_before_and_after_marks_the_words_that_differ(old, new, before, after):
    assert before_after(old, new) == {"before": before, "after": after}


@pytest.mark.parametrize(
    ("seconds", "words"), [(-5, "just now"), (-60, "1 minute ago"), (-7300, "2 hours ago"), (3 * 86400, "in 3 days")]
)
def test_times_are_relative_and_carry_the_exact_one(seconds, words):
    moment = timezone.now() + timedelta(seconds=seconds)
    shown = render("{% when moment %}", moment=moment)
    assert f'{moment:%H:%M:%S} UTC" data-exact=' in shown
    assert f'{moment:%H:%M}"><span>{words}</span></time>' in shown


def test_a_list_typed_with_commas_keeps_items_that_have_one():
    field, items = CommaList(), ["a, b", 'say "hi"', "合同、发票", "plain"]
    assert field.clean(field.prepare_value(items)) == items
    assert field.clean(" a ,, b，合同、") == ["a", "b", "合同"]


def test_progress_is_a_percentage_or_only_says_that_work_goes_on():
    assert 'value="25"' in render("{% progress 1 4 %}")
    assert "value=" not in render("{% progress None %}")


@pytest.mark.parametrize("status", [400, 403, 404, 429, 500])
def test_error_pages_render_without_a_request_or_a_database(status):
    assert "<h1>" in render_to_string(f"{status}.html")
