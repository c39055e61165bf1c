"""Recalled context that comes back inside a text. Remembering it would store the same things over and over."""

import regex

CONTEXT_TAG = "rollbook-context"
"""Wraps the block that `POST /context` gives. Stored text inside it cannot hold a tag."""

_OPEN, _CLOSE = f"<{CONTEXT_TAG}>", f"</{CONTEXT_TAG}>"
_BLOCK = regex.compile(rf"{_OPEN}(?:(?!{_OPEN}).)*?{_CLOSE}", regex.DOTALL)
# What is left of a block that was cut: tags on lines of their own, and "- [author, date] text" with its further lines.
_SCRAP = regex.compile(
    r"^[ \t]*(?:</?[\w-]+>[ \t\r]*$|- \[[^\n]{1,400}?, \d{4}-\d\d-\d\d\] .*(?:\n  .*)*)", regex.MULTILINE
)


def without_context(text: str) -> str:
    return _SCRAP.sub("", _BLOCK.sub("\n", text))
