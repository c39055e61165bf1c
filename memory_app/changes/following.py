"""Following a search's results to the memories that have outdated them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import regex

from memory_app.changes.comparing import Comparison, nearest
from memory_app.changes.model import Array, Model, Reader
from rollbook_core.search.features import DAY_SECONDS
from rollbook_core.search.ranking import LEAST_TRUST, Ranked, Ranking
from rollbook_core.search.terms import document_terms
from rollbook_core.search.words import fold, normalise

BY_SCORE, BY_NEARNESS = 16, 24
# This many memories are followed at first, and then their successors, this many times over.
FOLLOWED, STEPS = 4, 3
# A memory is followed if it speaks to the question with this chance, and is brought into the results with the next.
LEAST_FOLLOWED, LEAST_BROUGHT = 0.08, 0.03
# The odds against a change, before the evidence. Lower finds more changes, and more that are none.
DOUBT = 0.7
# A memory passes a result of the search only if it is this many times as likely to be the answer.
CLEAR_LEAD = 1.5

_PAST = regex.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier"
    r"|used? to(?= )(?<!(?:do|does|should|can)\b.*)"
    r"|at first|in the past|back then|start with|prior to|(?<!how |years? )old"
    r"|(?:did|was|were|had)\b.*\b(?:before|first)"
    r"|before(?=\W*$)|truoc (?:day|kia|do)|(?:hoi|luc|ngay) (?:truoc|xua)|(?:ban|luc) dau)\b"
    r"|[以之从從]前|原[来來先本定价價名]|本来|过去|過去|曾|最[初早]|起初|一开始|当初|[旧舊]"
)
_PAST_WITH_ACCENTS = regex.compile(r"\b(?:cũ|từng(?! (?:ngày|tuần|tháng|năm|bước|cái))|trước khi)\b")
_DAYS_TRIED = 370

Compatible = Callable[[int, int], bool]
"""Whether the second of two items could outdate the first, by what only their rows tell."""


@dataclass(frozen=True)
class Followed:
    ranked: Ranked
    outdated_by: int | None = None


def asks_about_the_past(question: str) -> bool:
    text = normalise(question[:500])
    return bool(_PAST.search(fold(text)) or _PAST_WITH_ACCENTS.search(text))


def compare(ranking: Ranking, reader: Reader, trusted: bool) -> Comparison | None:
    """The best results, and the memories nearest to them. None if there is nothing to compare."""
    records, meaning, allowed = ranking.records, ranking.question.meaning, ranking.evidence.embedded
    (rows,) = allowed.nonzero()
    if meaning is None or len(rows) < 2:
        return None
    best = rows[np.argsort(-ranking.scores[rows], kind="stable")[:BY_SCORE]]
    others = allowed.copy()
    others[best] = False
    leads = np.vstack([meaning.embedding.vector, records.whole_vectors(best[:1].tolist())])
    pool = np.concatenate([best, nearest(records, others, leads, reader, BY_NEARNESS)])
    question = meaning.embedding.vector, list(document_terms(ranking.question.text).counts)
    return Comparison(reader, records, pool, trusted, question)


def trail_of(ranking: Ranking, model: Model, redated: Mapping[int, float] | None = None) -> "Trail | None":
    """`redated` gives some items another time than the index has."""
    compared = compare(ranking, model.reader, ranking.question.trust >= LEAST_TRUST)
    if compared and redated:
        items = ranking.records.item[compared.rows].tolist()
        compared.times = np.array([redated.get(item, at) for item, at in zip(items, compared.times, strict=True)])
    return Trail(ranking, model, compared) if compared else None


class Trail:
    """What the index says of a search's results. Fetch the rows of `items` with theirs, and then `arrange` them."""

    def __init__(self, ranking: Ranking, model: Model, compared: Comparison) -> None:
        self._ranking, self._rows = ranking, compared.rows
        self._items: list[int] = ranking.records.item[compared.rows].tolist()
        self._times: list[float] = compared.times.tolist()
        scores = model.answers(compared.answering(ranking.scores[compared.rows]))
        odds = np.exp(scores - scores.max())
        self._answers: Array = odds / odds.sum()
        self._odds: dict[int, Array] = {}
        """For each place that is followed, the odds of each other outdating it."""
        heads = [place for place in np.argsort(-odds)[:FOLLOWED].tolist() if self._answers[place] >= LEAST_FOLLOWED]
        wanted = self._answers >= LEAST_BROUGHT
        for _ in range(STEPS):
            if not heads:
                break
            scores = model.follows(compared.following(np.array(heads)))
            found = np.exp(np.minimum(scores, 30)) * compared.later[heads] / DOUBT
            self._odds |= dict(zip(heads, found, strict=True))
            wanted |= (found >= LEAST_BROUGHT).any(axis=0)
            heads = [place for place in (found >= 1).any(axis=0).nonzero()[0].tolist() if place not in self._odds]
        self._wanted: list[int] = wanted.nonzero()[0].tolist()

    @property
    def items(self) -> list[int]:
        return [self._items[place] for place in self._wanted]

    def arrange(
        self, hits: Sequence[Ranked], compatible: Compatible, *, least_relevance: float, keep_order: bool
    ) -> list[Followed]:
        """The hits and what is brought in, best first. With `keep_order`, only an outdating memory moves."""
        current, successors = self._flow(compatible)
        found = {hit.item: hit for hit in hits}
        chance = dict(zip(self._items, current.tolist(), strict=True))
        brought = [place for place in self._wanted if self._items[place] not in found]
        more = {hit.item: hit for hit in self._ranking.ranked(self._rows[brought])} if brought else {}
        order = list(found)
        for place in [] if keep_order else sorted(self._wanted, key=lambda place: -current[place]):
            item = self._items[place]
            if chance[item] >= LEAST_BROUGHT and (item in found or more[item].relevance >= least_relevance):
                _lift(order, item, chance)
        links = {self._items[old]: (self._items[new], p) for old, (new, p) in successors.items()}
        backwards = {self._items[old] for old, (new, _) in successors.items() if self._wants_earlier(old, new)}
        order = linked(order, {old: new for old, (new, _) in links.items()}, backwards)
        ranked = [(found | more)[item] for item in order]
        outdates = {new: p for old, (new, p) in links.items() if old in order}
        # They trade scores as they trade places, so scores still descend.
        scores = sorted((hit.score for hit in (hits if keep_order else ranked)), reverse=True)
        scores += scores[-1:] * (len(ranked) - len(scores))
        arranged = []
        for hit, score in zip(ranked, scores, strict=True):
            later, p = links.get(hit.item, (None, None))
            why = {"outdated": p, "outdates": outdates.get(hit.item)}
            why["moved"] = score / hit.score if hit.score and score != hit.score else None
            if said := {name: value for name, value in why.items() if value is not None}:
                hit = replace(hit, score=score, parts={**hit.parts, **said})
            arranged.append(Followed(hit, later))
        return arranged

    def _flow(self, compatible: Compatible) -> tuple[Array, dict[int, tuple[int, float]]]:
        """Each place's chance of being the answer now, and for those that are probably outdated, by which."""
        current, successors = self._answers.copy(), {}
        for old in sorted(self._odds, key=self._times.__getitem__):
            odds = np.zeros(len(current))
            for new in self._wanted:
                if self._odds[old][new] >= LEAST_BROUGHT and compatible(self._items[old], self._items[new]):
                    odds[new] = self._odds[old][new]
            shares, best = odds / (1 + odds.sum()), int(odds.argmax())
            if odds[best] > 1:
                successors[old] = best, float(shares.sum())
            moving = current[old] * shares
            current += moving
            # Its successor will go ahead of it in any case, and it should stay close behind.
            current[old] -= 0 if old in successors else moving.sum()
        return current, successors

    def _wants_earlier(self, old: int, new: int) -> bool:
        """Whether the question is about the past, or names a time when only the earlier held."""
        question = self._ranking.question
        if not question.periods:
            return asks_about_the_past(question.text)

        def named(seconds: float) -> bool:
            return any(period.covers(datetime.fromtimestamp(seconds, UTC), 0) for period in question.periods)

        start, end = self._times[old], self._times[new]
        days = np.arange(start, end, max(DAY_SECONDS, (end - start) / _DAYS_TRIED)).tolist()
        return asks_about_the_past(question.text) or (not named(end) and any(map(named, days)))


def _lift(order: list[int], item: int, chance: dict[int, float]) -> None:
    """Move an item up, or in, past those that are clearly less likely."""
    place = order.index(item) if item in order else len(order)
    blocked = max((at for at in range(place) if CLEAR_LEAD * chance.get(order[at], 0) >= chance[item]), default=-1)
    del order[place : place + 1]
    order.insert(blocked + 1, item)


def linked(order: Sequence[int], successors: dict[int, int], backwards: set[int]) -> list[int]:
    """Each memory with its successor right ahead of it, or behind it if the earlier one is wanted."""
    placed: list[int] = []

    def place(item: int) -> None:
        if item in placed:
            return
        earlier = [old for old in order if successors.get(old) == item and old in backwards]
        placed.extend(old for old in earlier if old not in placed)
        if item in successors and item not in backwards:
            place(successors[item])
        placed.append(item)
        if item in backwards:
            place(successors[item])

    for item in order:
        place(item)
    return placed
