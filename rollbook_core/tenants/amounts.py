"""Quotas as an operator writes them. Settings import this, so it needs nothing of Django's."""

import re
from decimal import Decimal

AMOUNT = re.compile(r"(\d{1,3}(?:[,_]\d{3})+|\d{1,18})(\.\d{1,3})?\s*(?:([kmgt])i?b|b)?", re.ASCII)
UNLIMITED = "none"


def parse_quota(text: str, *, size: bool) -> int | None:
    """A count, or a `size` such as 2.5GB, where a KB is 1,024 bytes. None stands for no limit."""
    text = text.strip().lower()
    if text == UNLIMITED:
        return None
    found = AMOUNT.fullmatch(text)
    # Where a dot groups thousands, 1.000 means a thousand; it must not pass for one.
    if found is None or (found[2] and not found[3]) or (text.endswith("b") and not size):
        example = "a size such as 500MB or 2.5GB" if size else "a whole number such as 100000"
        raise ValueError(f"Give {example}, or `{UNLIMITED}` for no limit.")
    unit: int = 1024 ** (" kmgt".index(found[3] or " "))
    return int(Decimal(re.sub("[,_]", "", found[1]) + (found[2] or "")) * unit)
