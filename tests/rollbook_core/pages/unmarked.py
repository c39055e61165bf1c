"""Finds text that a page would show in English in every language.

python -m tests.rollbook_core.pages.unmarked [FILE…]
"""

import ast
import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
TEMPLATES = ("templates/**/*.html", "templates/**/mail/*.txt")
SOURCES = ("*_app/**/views/*.py", "*_app/**/views.py", "*_app/templatetags/*.py", "rollbook_core/**/views.py")
SOURCES += ("rollbook_core/pages/*.py", "rollbook_core/pages/templatetags/[clv]*.py")
NAMES = r"Rollbook|OpenAI Agents|OpenAI|CrewAI|LangGraph|TypeScript|Python|Excel|OpenAPI|Ctrl K|vCard|curl|mem0"
NAMES += r"|\b[A-Z0-9]{2,}\b"
SHOWN_ATTRIBUTE = re.compile(r'\s(?:aria-label|title|placeholder|alt|label|hx-confirm)="([^"]*)"')
TAG = re.compile(r"{%.*?%}|{{.*?}}")
# Also left out: code, and the partials and blocks that hold attributes.
TRANSLATED = re.compile(
    r"{% blocktranslate.*?{% endblocktranslate %}|{% translate .*?%}|_\((\"[^\"]*\"|'[^']*')\)|{#.*?#}"
    r"|{% partialdef (?:opens|state) %} ?(?:type=|{% if first).*?{% endpartialdef %}"
    r"|{% block size %}\w+"
    r"|<(code|kbd|script|style)\b.*?</\2>|<!doctype html>|&\w+;",
    re.DOTALL,
)
# A capital or a space tells a text from the name of a page, an icon or a class.
SHOWN_ARGUMENT = re.compile(
    r"""(?:label|title|hint|button)=(["'])(.+?)\1|(["'])([A-Z][a-z]+\b.*?)\3|\|(pluralize)"""
    r"""|(?<!=)(?:\|yesno|\|default):"([^"]*[a-z] [a-z][^"]*)\""""
)
MARKS = {"_", "gettext", "gettext_lazy", "ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy", "term"}
# What a service would say is translated when it is shown.
REFUSALS = {
    "Invalid",
    "Forbidden",
    "NotFound",
    "Conflict",
    "StaleVersion",
    "TooOften",
    "Unavailable",
    "TooLarge",
    "field",
}
NOT_PROSE = {"Referer", "Location", "Origin", "Factory", "Slide ", 'Bearer resource_metadata="'}
NOT_SHOWN = {"compile", "info", "warning", "error", "TypeVar", "ValueError", "RuntimeError", "cast"}


def has_words(text):
    return re.search("[A-Za-z]{2}", re.sub(NAMES + r"|\S*[/@_]\S*", "", text))


def in_template(text):
    text = TRANSLATED.sub("", text)
    for tag in TAG.findall(text):
        yield from (found[0] for found in SHOWN_ARGUMENT.finditer(tag) if has_words(found[2] or found[4] or found[0]))
    text = TAG.sub("", text)
    yield from filter(has_words, SHOWN_ATTRIBUTE.findall(text))
    yield from (piece.strip() for piece in re.split(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""", text) if has_words(piece))


def in_source(node):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return
    if isinstance(node, ast.Call):
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        if name in MARKS | REFUSALS | NOT_SHOWN:
            return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        prose = re.match(r"([A-Z][a-z]*[.,']?( |\.$)|[A-Z][a-z]+$|\W*[a-z]+ [a-z]+ [a-z]+)", node.value)
        if prose and has_words(node.value) and node.value not in NOT_PROSE:
            yield node.value
    for child in ast.iter_child_nodes(node):
        yield from in_source(child)


def unmarked(files=()):
    files = files or sorted(file for pattern in (*TEMPLATES, *SOURCES) for file in CHECKOUT.glob(pattern))
    for file in files:
        if file.name == "sentences.py":  # Its English is what it looks for.
            continue
        text = file.read_text(encoding="utf-8")
        for found in in_source(ast.parse(text)) if file.suffix == ".py" else in_template(text):
            yield f"{file.resolve().relative_to(CHECKOUT)}: {found}"


if __name__ == "__main__":
    print("\n".join(unmarked([*map(Path, sys.argv[1:])])))
