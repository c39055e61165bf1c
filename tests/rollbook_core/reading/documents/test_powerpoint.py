import io

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.rollbook_core.reading import files

PLACE = (0, 0, 900_000, 900_000)


def blank_slide(deck):
    return deck.slides.add_slide(deck.slide_layouts[6])


@pytest.mark.parametrize("save", [bytes, files.strict])
def test_each_slide_gives_its_title_body_and_notes(read, save):
    blocks = read("a.pptx", save(files.slides(("One", "", ""), ("Two", "First\nSecond", "Speak slowly")))).blocks
    assert [(block.text, block.page, block.locator) for block in blocks] == [
        ("One", 1, "Slide 1"),
        ("Two", 2, "Slide 2"),
        ("First\nSecond", 2, "Slide 2"),
        ("Speak slowly", 2, "Slide 2"),
    ]


def test_slides_come_in_the_order_shown_not_the_order_made(read):
    deck = pptx.Presentation(io.BytesIO(files.slides(("Old", "", ""), ("New", "", ""))))
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    assert read("a.pptx", files.saved(deck)).texts == ["New", "Old"]


def test_groups_tables_and_charts_are_read(read):
    deck = pptx.Presentation()
    shapes = blank_slide(deck).shapes
    shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "Grouped"
    files.fill(shapes.add_table(2, 2, *PLACE).table, [["Name", "Role"], ["An", "Owner"]])
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", [5, 7])
    shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, data)
    assert read("a.pptx", files.saved(deck)).texts == [
        "Grouped",
        "Name | Role",
        "Name: An | Role: Owner",
        "Sales | North: 5 | South: 7",
    ]


def test_slides_that_are_only_pictures_are_named_or_refused(read, refusal):
    deck = pptx.Presentation()
    blank_slide(deck).shapes.add_picture(io.BytesIO(files.picture()), 0, 0)
    assert refusal("a.pptx", files.saved(deck)).code == "no_text"
    blank_slide(deck).shapes.add_textbox(*PLACE).text = "Text"
    assert "slide 1." in read("a.pptx", files.saved(deck)).warnings[0]
