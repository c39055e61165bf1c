from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Difference:
    """One value in two versions of an item, as a page shows it."""

    label: str
    before: Any
    after: Any
