from collections.abc import Iterable
from dataclasses import dataclass

from rollbook.governance.selectors.targets import targets
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.responses import page_url


@dataclass(frozen=True)
class Link:
    label: str
    url: str


def links_to(request: PageRequest, ids: Iterable[str]) -> dict[str, Link]:
    """The pages of those of these items that still exist."""
    found = targets(request.actor, ids)
    return {id: Link(each.label, page_url(request, each.page, *each.parts)) for id, each in found.items()}
