"""Deciding on what an erasure has listed for review, and the job that carries the decisions out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from governance_app.services.erasure import run_erasure
from governance_app.services.findings import Mention
from governance_app.services.traces import ERASE, SEALED, erase_replies_about, marks_of
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Invalid, NotFound
from rollbook_core.kinds import DataKind, kind_named
from rollbook_core.kinds.erasing import Subject
from rollbook_core.kinds.marks import Excerpt, Marks
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run

MOST_EXCERPTS = 20


class Action(StrEnum):
    STRIKE = "strike"
    ERASE = "erase"
    KEEP = "keep"


OUTCOMES = {Action.STRIKE: "struck", Action.ERASE: "erased", Action.KEEP: "kept"}
GONE = "gone"


@dataclass(frozen=True)
class Row:
    kind: str
    id: str
    why: str
    outcome: str | None
    words: list[Excerpt]
    actions: list[Action]
    stuck: bool
    """Striking left words in its scope, its id or its grants, which nothing rewrites."""


def access_erasure(actor: Actor, id: str) -> Job:
    actor.require_admin()
    job = Job.objects.filter(kind=ERASE, public_id=id).exclude(payload__has_key="reviews").first()
    if job is None:
        raise NotFound("There is no erasure with this id.")
    return job


def review_rows(actor: Actor, erasure: Job, mentions: Sequence[Mention]) -> list[Row]:
    """Each with its words in place, if the actor may read the item."""
    marks = marks_of(erasure)
    words: dict[str, dict[Excerpt, None]] = defaultdict(dict)
    for name in {each["kind"] for each in mentions}:
        kind = _kind(name)
        if marks and kind.users_text and kind.visible:
            ids = [each["id"] for each in mentions if each["kind"] == name]
            seen = list(kind.visible(actor).filter(public_id__in=ids).values_list("public_id", flat=True))
            for id, text in kind.users_text(seen):
                words[id] |= dict.fromkeys(marks.excerpts(text))
    return [
        Row(
            each["kind"],
            each["id"],
            each["why"],
            each.get("outcome"),
            list(words[each["id"]])[:MOST_EXCERPTS],
            [] if erasure.payload["dry_run"] else _actions(each, marks),
            each.get("stuck", False),
        )
        for each in mentions
    ]


def summary(mentions: Sequence[Mention]) -> dict[str, int]:
    counts = Counter(each.get("outcome", "waiting") for each in mentions)
    return {name: counts[name] for name in ("waiting", *OUTCOMES.values(), GONE)}


def start_review(*, actor: Actor, erasure_id: str, decisions: Mapping[str, Sequence[str]]) -> Job:
    """`decisions` has the ids of listed items, by `Action`."""
    with actor.transaction():
        erasure = access_erasure(actor, erasure_id)
        if erasure.payload["dry_run"] or erasure.status != Job.Status.DONE:
            raise Conflict("Only an erasure that is done can be reviewed, and a preview cannot.", code="not_done")
        chosen = _checked(erasure, decisions)
        subject: dict[str, list[str]] = defaultdict(list)
        for each in _mentions(erasure):
            if chosen.get(each["id"]) == Action.ERASE and isinstance(part := _kind(each["kind"]).review.erase, str):
                subject[part].append(each["id"])
        payload = asdict(Subject()) | subject | {"reason": "", "dry_run": False}
        job = enqueue(actor=actor, kind=ERASE, payload=payload | {"reviews": erasure.public_id, "decisions": chosen})
        record(actor, Change("erasure.reviewed", erasure.public_id))
        return job


def run_erasure_or_review(run: Run) -> dict[str, Any]:
    """A review first erases as any erasure does, so that copies and what was derived go too."""
    payload = run.job.payload
    if "reviews" not in payload:
        return run_erasure(run)
    if "review" not in run.job.checkpoint:
        run.starter.require_admin()
        erases = any(payload[part] for part in asdict(Subject()))
        certificate = run_erasure(run) if erases else {"erased": {}, "mentions": []}
        with run.transaction():
            run.report(0.99, {"review": _carry_out(run, certificate)})
    return dict(run.job.checkpoint["review"])


def _carry_out(run: Run, certificate: dict[str, Any]) -> dict[str, Any]:
    actor, decisions = run.starter, run.job.payload["decisions"]
    erasure = Job.objects.select_for_update(no_key=True).get(public_id=run.job.payload["reviews"])
    marks, mentions = marks_of(erasure), _mentions(erasure)
    listed = {each["id"] for each in mentions}
    mentions += [each for each in certificate["mentions"] if each["id"] not in listed and each["why"] != "names"]
    waiting = [each for each in mentions if "outcome" not in each]
    for each in waiting:
        if action := decisions.get(each["id"]):
            _decide(actor, each, Action(action), marks)
    _note_gone([each for each in waiting if "outcome" not in each])
    struck = [id for id, action in decisions.items() if action == Action.STRIKE]
    result: Any = erasure.result
    counts = Counter(result.get("review", {}).get("counts", {}))
    counts.update(certificate["erased"])
    counts["reply"] += erase_replies_about(struck, marks) if marks else 0
    result |= {"mentions": mentions, "review": summary(mentions) | {"counts": dict(+counts)}}
    if not result["review"]["waiting"]:
        erasure.payload.pop(SEALED, None)
    erasure.save(update_fields=["payload", "result"])
    run.job.payload.pop(SEALED, None)
    run.job.save(update_fields=["payload"])
    return dict(result["review"])


def _decide(actor: Actor, mention: Mention, action: Action, marks: Marks | None) -> None:
    kind, id = _kind(mention["kind"]), mention["id"]
    if action == Action.ERASE and callable(kind.review.erase):
        with suppress(NotFound):
            kind.review.erase(actor, id)
    elif action == Action.STRIKE:
        if not (marks and kind.review.strike and kind.users_text and kind.model.objects.filter(public_id=id).exists()):
            return
        kind.review.strike(actor, id, marks)
        record(actor, Change("erasure.struck", id))
        if any(marks.hinted_in(text) for _, text in kind.users_text([id])):
            mention["stuck"] = True
            return
    mention["outcome"] = OUTCOMES[action]


def _note_gone(waiting: Sequence[Mention]) -> None:
    """Such as the memories and queries that went with a session."""
    for name in {each["kind"] for each in waiting}:
        kind, some = _kind(name), [each for each in waiting if each["kind"] == name]
        left = {id for id, _ in kind.users_text([each["id"] for each in some])} if kind.users_text else set()
        for each in some:
            if each["id"] not in left:
                each["outcome"] = GONE


def _checked(erasure: Job, decisions: Mapping[str, Sequence[str]]) -> dict[str, str]:
    listed, marks = {each["id"]: each for each in _mentions(erasure)}, marks_of(erasure)
    chosen: dict[str, str] = {}
    for action, ids in decisions.items():
        for id in ids:
            if id not in listed:
                raise Invalid.field(action, f"This erasure does not list {id} for review.")
            if chosen.setdefault(id, action) != action:
                raise Invalid.field(action, f"{id} is also in {chosen[id]}. Give each item one action.")
            if (outcome := listed[id].get("outcome")) not in (None, OUTCOMES[Action(action)]):
                raise Conflict(f"{id} is {outcome} already.", code="already_decided")
            if not outcome and action not in (actions := _actions(listed[id], marks)):
                raise Invalid.field(action, f"For {id}, the actions are: {', '.join(actions)}.")
    if not chosen:
        raise Invalid("Decide on at least one item: strike its words out, erase it, or keep it.")
    return chosen


def _actions(mention: Mention, marks: Marks | None) -> list[Action]:
    review = _kind(mention["kind"]).review
    has_words = marks and (marks.has_words or mention["why"] == "derived") and mention["why"] != "source"
    possible = {Action.STRIKE: review.strike and has_words, Action.ERASE: review.erase, Action.KEEP: True}
    return [] if "outcome" in mention else [action for action in Action if possible[action]]


def _mentions(erasure: Job) -> list[Mention]:
    return list((erasure.result or {})["mentions"])


def _kind(name: str) -> DataKind:
    kind = kind_named(name)
    assert kind
    return kind
