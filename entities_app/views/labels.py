import re

from entities_app.values.fields import ATTRIBUTE

_HUMP = re.compile(r"(?<=[a-z]{2})[A-Z](?=[a-z])")


def label_of(name: str) -> str:
    """A type's or a field's name, or a path, as a heading: `attributes.preferred_style` gives `Preferred style`."""
    words = name.removeprefix(ATTRIBUTE).replace("_", " ").strip() or name
    words = _HUMP.sub(lambda letter: f" {letter[0].lower()}", words)
    return words[:1].upper() + words[1:]
