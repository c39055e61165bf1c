"""Write into a page's text what its tags and styles show: struck and raised text, equations and list numbers."""

import re

from lxml.html import HtmlElement

from rollbook_core.reading.documents.equations import mathml
from rollbook_core.reading.documents.marks import in_font, lowered, raised
from rollbook_core.reading.documents.numbering import numeral

_BY_TAG = dict.fromkeys(("del", "s", "strike"), "text-decoration:line-through")
_BY_TAG |= {"sup": "vertical-align:super", "sub": "vertical-align:sub"}
# The pages of shops name these in style sheets that are not fetched.
_STRUCK_CLASSES = {"line-through", "text-decoration-line-through", "strikethrough", "strike"}
_SELECTOR = re.compile(r"(\w*)\.([\w-]+)")
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through")
_SHIFT = re.compile(r"vertical-align\s*:\s*(super|sub)\b")
_FONT = re.compile(r"(?<![\w-])font-family\s*:\s*([^;,]+)")
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_NUMERALS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i"}
_NUMERALS |= {"upper-roman": "I", "none": ""}


def apply_marks(root: HtmlElement) -> None:
    rules = _class_rules(root)
    # Children come before their parents.
    for element in reversed(list(root.iterdescendants("*"))):
        classes = element.get("class", "").split()
        styles = [rules.get((tag, name), "") for name in classes for tag in ("", element.tag)]
        style = ";".join([element.get("style", "").lower(), *styles, _BY_TAG.get(element.tag, "")])
        if _STRUCK.search(style) or not _STRUCK_CLASSES.isdisjoint(classes):
            _replace_content(element, "")
        elif element.tag == "math":
            _replace_content(element, mathml(element))
        elif element.tag == "ol":
            _number_items(element, style)
        elif (shift := _SHIFT.search(style)) and element.tag not in ("td", "th", "tr", "img"):
            text = element.text_content()
            if element.xpath("ancestor-or-self::a[contains(@href, '#')] | .//a[contains(@href, '#')]") and text.strip():
                _replace_content(element, f"[{text.strip().strip('[]')}]")
            else:
                _replace_content(element, raised(text) if shift[1] == "super" else lowered(text))
        elif element.text and (font := _FONT.search(f"{style};font-family:{element.get('face', '')}")):
            element.text = _storable(in_font(element.text, font[1]))


def _class_rules(root: HtmlElement) -> dict[tuple[str, str], str]:
    """The rules for one class, by tag and class, which is how word processors export their formatting."""
    rules: dict[tuple[str, str], str] = {}
    for sheet in root.iter("style"):
        for rule in re.sub(r"/\*.*?(?:\*/|\Z)|<!--", "", sheet.text or "", flags=re.S).split("}"):
            selectors, _, body = rule.partition("{")
            for selector in selectors.split(","):
                if named := _SELECTOR.fullmatch(selector.strip()):
                    key = named[1].lower(), named[2]
                    rules[key] = f"{body.lower()};{rules.get(key, '')}"
    return rules


def _replace_content(element: HtmlElement, text: str) -> None:
    del element[:]
    element.text = _storable(text)


def _number_items(numbered: HtmlElement, style: str) -> None:
    styled = _LIST_STYLE.search(style)
    numerals = _NUMERALS.get(styled[1], "1") if styled else numbered.get("type", "1")
    items = numbered.findall("li")
    step = 1 if numbered.get("reversed") is None else -1
    number = _whole(numbered.get("start"), 1 if step > 0 else len(items))
    for item in items if numerals else ():
        number = _whole(item.get("value"), number)
        if item.text_content().strip():
            while not (item.text or "").strip() and len(item) and item[0].tag in ("p", "div", "h2", "h3", "h4"):
                item = item[0]
            item.text = _storable(f"{numeral(number, numerals)}. {item.text or ''}")
        number += step


def _whole(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text) else default


def _storable(text: str) -> str:
    """lxml parses control characters, but refuses to be given them."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)
