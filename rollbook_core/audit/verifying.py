"""Checking a tenant's trail against its keys, a page at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import chain

from rollbook_core.audit.chain import Facts, Head, current_head, facts_of, is_signed, linked, renamed, sealed_among
from rollbook_core.audit.models import Event, FirstName, Seal, Unsealed
from rollbook_core.base.keys import Purpose
from rollbook_core.base.sql import planned_without
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.keyring import lacking_keys

PAGE = 2_000


class Tampering(StrEnum):
    CHANGED = "changed"
    REMOVED = "removed"
    INSERTED = "inserted"
    CUT_OFF = "cut_off"


@dataclass(frozen=True)
class Break:
    kind: Tampering
    event: str
    """Its id, or the nearest one's if no trace of it is left."""
    detail: str
    at: datetime | None = None
    """About where it stands in the trail."""


@dataclass(frozen=True)
class Verdict:
    sealed: int
    unsealed: int
    head: str
    broken: Break | None

    @property
    def ok(self) -> bool:
        return self.broken is None


def verify(*, actor: Actor, head: str | None = None) -> Verdict:
    """Find the first event that is not as the server wrote it. With an earlier `head`, a cut-off tail shows too."""
    actor.require_admin()
    saved = None if head is None else Head.parse(head)
    stray = min(chain(_unsealed_breaks(actor), _false_names(actor)), key=_moment, default=None)
    with actor.transaction():
        end, unsealed = current_head(), Unsealed.objects.filter(tenant=actor.tenant).count()
    broken = min(filter(None, [_first_sealed_break(actor, end), stray]), key=_moment, default=None)
    if broken is None and saved is not None:
        with actor.transaction():
            broken = _missing_head(saved, end)
    elif broken and (lacking := lacking_keys(Purpose.AUDIT)):
        hint = f"But this process lacks the audit key {lacking[0]}, which another has used: restart it with that key."
        broken = replace(broken, detail=f"{broken.detail} {hint}")
    return Verdict(end.position, unsealed, str(end), broken)


def _moment(broken: Break) -> float:
    return broken.at.timestamp() if broken.at else float("-inf")


def _unsealed_breaks(actor: Actor) -> Iterator[Break]:
    events = Event.objects.order_by("public_id").values_list("public_id", flat=True)
    ids: list[str] = []
    while True:
        with actor.transaction():
            with planned_without("sort"):
                ids = list((events.filter(public_id__gt=ids[-1]) if ids else events)[:PAGE])
            found = _check_unsealed(actor, set(ids) - sealed_among(ids))
        yield from found
        if len(ids) < PAGE:
            return


def _check_unsealed(actor: Actor, ids: set[str]) -> list[Break]:
    if not ids:
        return []
    lost = ids - set(Unsealed.objects.filter(tenant=actor.tenant, event__in=ids).values_list("event", flat=True))
    # The sealer may have taken some since the caller looked.
    lost -= sealed_among(lost)
    events = facts_of(ids).values()
    heads = _standing(events)
    found = (_check(facts, heads) or (_lost_seal(facts) if facts.public_id in lost else None) for facts in events)
    return list(filter(None, found))


def _false_names(actor: Actor) -> list[Break]:
    found = []
    with actor.transaction():
        for first in FirstName.objects.select_related("identity"):
            if not is_signed(renamed(first.identity_id, first.name, first.identity.name), first.tag):
                events = Event.objects.filter(actor=first.identity).order_by("at", "id")
                for event in events[:1]:
                    detail = f"The actor of event {event.public_id} was renamed, and not by the server."
                    found.append(Break(Tampering.CHANGED, event.public_id, detail, event.at))
    return found


def _first_sealed_break(actor: Actor, end: Head) -> Break | None:
    seals = Seal.objects.filter(position__lte=end.position).order_by("position")
    previous, at = Head(), None
    while previous.position < end.position:
        with actor.transaction():
            with planned_without("sort"):
                page = list(
                    seals.filter(position__gt=previous.position).values_list("position", "link", "event")[:PAGE]
                )
            if not page:
                return _missing_head(end, previous)
            events = facts_of(event_id for _, _, event_id in page)
            heads = _standing(events.values())
            for position, link, event_id in page:
                facts, seal = events.get(event_id), Head(position, link)
                broken = _check_link(previous, seal, event_id, facts, at) or (_check(facts, heads) if facts else None)
                if broken:
                    return broken
                previous, at = seal, facts.at if facts else None
    return None


def _check_link(previous: Head, seal: Head, event: str, facts: Facts | None, at: datetime | None) -> Break | None:
    if missing := seal.position - previous.position - 1:
        detail = f"The chain lacks {missing:,} of its seals just before event {event}: they were removed."
        return Break(Tampering.REMOVED, event, detail, at)
    if facts is None:
        return Break(Tampering.REMOVED, event, f"Event {event} was removed.", at)
    if is_signed(linked(previous, event, facts), seal.link):
        return None
    detail = f"Event {event}, its actor or its seal was changed after it was sealed."
    if seal.position == 1:
        detail += " As it is the first, check too that ROLLBOOK_AUDIT_KEYS lists every key that this server has used."
    return Break(Tampering.CHANGED, event, detail, at)


def _check(facts: Facts, heads: set[str]) -> Break | None:
    event = facts.public_id
    if not is_signed(facts.tagged, facts.tag):
        detail = f"The server did not write event {event}: it was inserted, or changed before it was sealed."
        return Break(Tampering.INSERTED, event, detail, facts.at)
    if facts.follows not in heads:
        detail = f"Events before {event} were removed: it follows the head {facts.follows}, which the chain now lacks."
        return Break(Tampering.REMOVED, event, detail, facts.at)
    return None


def _lost_seal(facts: Facts) -> Break:
    detail = f"Event {facts.public_id} has no seal and waits for none: its seal was removed."
    return Break(Tampering.REMOVED, facts.public_id, detail, facts.at)


def _standing(events: Iterable[Facts]) -> set[str]:
    """Those of the heads that these events follow which the chain holds, and the empty one."""
    numbers = {facts.follows.partition("-")[0] for facts in events}
    seals = Seal.objects.filter(position__in=[int(each) for each in numbers if each.isdecimal() and len(each) < 19])
    with planned_without("sort"):
        return {"", *(str(Head(*row)) for row in seals.order_by("position").values_list("position", "link"))}


def _missing_head(saved: Head, end: Head) -> Break | None:
    seal = Seal.objects.filter(position__lte=saved.position).order_by("position").last()
    if seal and Head(seal.position, seal.link) == saved:
        return None
    if saved.position > end.position:
        detail = (
            f"The trail was cut off: the saved head covers {saved.position:,} events, and {end.position:,} are left."
        )
    else:
        detail = f"The saved head is not in this chain: it was cut off before event {saved.position:,}, and grew again."
    return Break(Tampering.CUT_OFF, seal.event if seal else "", f"{detail} Or the head is another trail's.")
