from entities_app.values.fields import ATTRIBUTE


def label_of(name: str) -> str:
    """A type's or a field's name, or a path, as a heading: `attributes.preferred_style` gives `Preferred style`."""
    words = name.removeprefix(ATTRIBUTE).replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]
