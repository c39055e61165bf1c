"""Checking a tenant's trail against its keys, a page at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import chain

from rollbook_core.audit.chain import ACTOR, FACT_COLUMNS, Facts, Head, current_head, fetch, is_signed, linked, renamed
from rollbook_core.audit.models import Event, FirstName, Seal, Unsealed
from rollbook_core.tenants.actors import Actor

PAGE = 2_000

_SEALED = f"""
    SELECT s.position, s.link, s.event, {FACT_COLUMNS}
    FROM (SELECT * FROM audit_seal WHERE position > %(after)s AND position <= %(last)s) s
    LEFT JOIN LATERAL (SELECT * FROM audit_event WHERE public_id = s.event OFFSET 0) e ON true
    {ACTOR}
    ORDER BY s.position, e.id
"""
# One statement sees an event either lined up or sealed, however the sealer runs beside it.
_UNSEALED = f"""
    SELECT e.public_id IN (SELECT event FROM audit_unsealed WHERE tenant_id = %(tenant)s), {FACT_COLUMNS}
    FROM audit_event e {ACTOR}
    WHERE (%(first)s OR e.public_id > %(after)s)
        AND NOT EXISTS (SELECT FROM audit_seal WHERE event = e.public_id OFFSET 0)
    ORDER BY e.public_id LIMIT %(page)s
"""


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
    return Verdict(end.position, unsealed, str(end), broken)


def _moment(broken: Break) -> float:
    return broken.at.timestamp() if broken.at else float("-inf")


def _unsealed_breaks(actor: Actor) -> Iterator[Break]:
    rows = None
    while rows is None or len(rows) == PAGE:
        with actor.transaction():
            rows = fetch(_UNSEALED, first=rows is None, after=rows[-1][1] if rows else "", page=PAGE)
            events = [(waits, Facts(*columns)) for waits, *columns in rows]
            heads = _standing(facts.follows for _, facts in events)
            found = [_check(facts, heads) or (None if waits else _lost_seal(facts)) for waits, facts in events]
        yield from filter(None, found)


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
    previous, at = Head(), None
    while previous.position < end.position:
        with actor.transaction():
            start = Seal.objects.filter(position__gt=previous.position).order_by("position").first()
            if start is None:
                return _missing_head(end, previous)
            rows = fetch(_SEALED, after=previous.position, last=min(start.position - 1 + PAGE, end.position))
            heads = _standing(row[-2] for row in rows)
            for position, link, event_id, *columns in rows:
                facts = Facts(*columns) if columns[0] else None
                if broken := _check_link(previous, Head(position, link), event_id, facts, at):
                    return broken
                if facts and (broken := _check(facts, heads)):
                    return broken
                previous, at = Head(position, link), facts and facts.at
    return None


def _check_link(previous: Head, seal: Head, event: str, facts: Facts | None, at: datetime | None) -> Break | None:
    if seal.position <= previous.position:
        return Break(Tampering.INSERTED, event, f"A second event with the id {event} was inserted.", at)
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


def _standing(heads: Iterable[str | None]) -> set[str]:
    """Those of these heads that the chain holds, and the empty one."""
    numbers = {(head or "").partition("-")[0] for head in heads}
    positions = [int(number) for number in numbers if number.isdecimal() and len(number) < 19]
    return {
        "",
        *(str(Head(*row)) for row in Seal.objects.filter(position__in=positions).values_list("position", "link")),
    }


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
