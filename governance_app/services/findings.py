"""All that one erasure covers, and what it leaves for review, gathered from the kinds of data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rollbook_core.kinds import all_kinds, dependants_first
from rollbook_core.kinds.erasing import Eraser, Erasure, Subject, index_counts
from rollbook_core.kinds.marks import Marks

LISTED = 100
RECEIPT = "receipt"

Mention = dict[str, Any]
"""`kind`, `id` and `why`: it `names` what is erased or may do so `partly`, was `derived` from it, was once `merged`
with it, or is its `source`. A review adds `outcome`."""


def eraser_classes() -> list[type[Eraser]]:
    """In the order in which they lock and delete."""
    return [kind.eraser for kind in dependants_first() if not isinstance(kind.eraser, str)]


def with_receipts(mentions: Sequence[Mention], receipts: Iterable[str]) -> list[Mention]:
    new = sorted(set(receipts) - {each["id"] for each in mentions})
    return [*mentions, *({"kind": RECEIPT, "id": id, "why": "partly"} for id in new)]


class Findings:
    """Make and use these inside a transaction."""

    def __init__(self, subject: Subject, gone: Iterable[str] = ()) -> None:
        self._erasure = Erasure(subject, frozenset(gone))
        self._others: list[str] | None = None
        self._shared: set[int] = set()
        self.erasers = [eraser(self._erasure) for eraser in eraser_classes()]
        self.search()

    def search(self) -> None:
        self._erasure.found.clear()
        self._erasure.sources = set(self._erasure.gone)
        for eraser in reversed(self.erasers):
            eraser.find()
        for eraser in self.erasers:
            eraser.follow()
        if self._others is None:
            self._others = [name for eraser in self.erasers for name in eraser.others()]
        self.marks = Marks(
            ids=self._erasure.gone.union(*(ids.values() for ids in self._erasure.found.values())),
            names=(name for eraser in self.erasers for name in eraser.names()),
            values=(value for eraser in self.erasers for value in eraser.values()),
            phones=(phone for eraser in self.erasers for phone in eraser.phones()),
            addresses=(address for eraser in self.erasers for address in eraser.addresses()),
            others=self._others,
            scope=self._erasure.subject.scope,
            texts=(text for eraser in self.erasers for text in eraser.texts()),
        )
        self._others = self.marks.others
        self.marks.drop_texts(self._shared)

    def keep_ids(self) -> list[str]:
        """Later searches go on from all that this one found, though it may be gone by then."""
        self._erasure.gone = frozenset(self.marks.ids)
        return sorted(self.marks.ids)

    def jobs(self) -> set[int]:
        return {id for eraser in self.erasers for id in eraser.jobs()}

    def items(self) -> list[dict[str, str]]:
        """The first few of each kind, for a preview to show."""
        found = {kind.name: sorted(self._erasure.found[kind.name].values()) for kind in all_kinds() if kind.listed}
        return [{"kind": kind, "id": id} for kind, ids in found.items() for id in ids[:LISTED]]

    def counts(self) -> dict[str, int]:
        counts = Counter({name: count for eraser in self.erasers for name, count in eraser.counts().items()})
        for kind in (kind.name for kind in all_kinds() if kind.indexed):
            counts.update(index_counts(kind, list(self._erasure.found[kind])))
        return dict(counts)

    def mentions(self) -> list[Mention]:
        """What stays, but that a person should look at. This reads all of the tenant's text, but for its receipts."""
        marks = self.marks
        why = {item: reason for eraser in self.erasers for item, reason in eraser.mentions().items()}
        for kind in all_kinds():
            for id, text in (
                kind.users_text(None) if kind.users_text and marks.has_text and kind.name != RECEIPT else ()
            ):
                if id in marks.ids:
                    continue
                self._shared |= marks.texts_in(text)
                if why.get((kind.name, id), "partly") == "partly" and marks.named_in(text):
                    why[kind.name, id] = "names"
                elif (kind.name, id) not in why and marks.hinted_in(text):
                    why[kind.name, id] = "partly"
        marks.drop_texts(self._shared)
        return [{"kind": kind, "id": id, "why": why[kind, id]} for kind, id in sorted(why) if id not in marks.ids]
