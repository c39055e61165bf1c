"""Following a search's results to the memories that have outdated them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from memory_app.changes.comparing import MOST_TERMS, UNRELATED_ODDS, Comparison, nearest
from memory_app.changes.intent import Intent
from memory_app.changes.model import Model, Reader
from memory_app.changes.subjects import Subjects
from memory_app.changes.vocabulary import Array, keys_of
from memory_app.models import Memory
from rollbook_core.search.ranking import LEAST_TRUST, Ranked, Ranking, with_parts
from rollbook_core.search.terms import document_terms

BY_SCORE, BY_NEARNESS = 12, 24
# This many memories are followed at first, and then their successors, this many times over.
FOLLOWED, STEPS = 4, 3
# A memory is followed if it speaks to the question with this chance, and is brought into the results with the next.
LEAST_FOLLOWED, LEAST_BROUGHT = 0.08, 0.03
# The odds against a change, before the evidence. Lower finds more changes, and more that are none.
DOUBT = 0.75
# With these odds, a second later memory goes ahead of the outdated one too.
SECOND_ODDS = 2
# A memory passes a result of the search only if it is this many times as likely to be the answer.
CLEAR_LEAD = 1.5
# Unless the query is a question, nor does it pass one with this relevance that matches this many times as well.
PLAIN_MATCH, MATCHES_BETTER = 0.35, 4
# What is left of its chance for a memory about a relative whom the question does not ask about.
BESIDE = 0.03
# So that the best results of the search stay among the first ten.
MOST_LIFTED = 4
# With these odds, the likeliest answer's likeliest successor is among the first few. It may be too unsure to mark.
LEAST_SUSPECTED, SUSPECT_AMONG = 0.02, 5
# With no question to go by, a change needs these odds, and this share of the later memory's odds in all.
SURE_ODDS, SURE_SHARE = 6, 0.3
# Among this many results, a long text gives way to the later ones that are this alike, and this near the most alike.
RETOLD_AMONG, RETOLD_LIKENESS, RETOLD_WITHIN = 10, 0.5, 0.1


@dataclass(frozen=True)
class Rows:
    """What only the memories' rows tell, by item. One that is missing may not be served."""

    memories: Mapping[int, Memory]
    subjects: Subjects

    def may_outdate(self, earlier: int, later: int, *, asking: bool = False) -> bool:
        both = earlier in self.memories and later in self.memories
        return both and self.subjects.may_outdate(self.memories[earlier], self.memories[later], asking=asking)

    def is_beside(self, item: int) -> bool:
        return item in self.memories and self.subjects.is_beside(self.memories[item])


@dataclass(frozen=True)
class Followed:
    ranked: Ranked
    outdated_by: int | None = None


def compare(ranking: Ranking, reader: Reader, trusted: bool, thread: int = 0) -> Comparison | None:
    """The best results, and the memories nearest to them. None if there is nothing to compare.

    The turns of `thread` may be among the nearest, even if the search has left them out.
    """
    records, meaning, allowed = ranking.records, ranking.question.meaning, ranking.evidence.embedded
    (rows,) = allowed.nonzero()
    others = allowed | records.embedded & (records.facts["thread"] == thread) if thread else allowed.copy()
    if meaning is None or not len(rows) or others.sum() < 2:
        return None
    scores = -ranking.scores[rows]
    few = (scores <= np.partition(scores, BY_SCORE)[BY_SCORE]) if len(rows) > BY_SCORE else slice(None)
    best = rows[few][scores[few].argsort(kind="stable")[:BY_SCORE]]
    others[best] = False
    leads = np.array([meaning.embedding.vector, records.whole_vectors(best[:1])[0]])
    keys = keys_of(np.array(list(document_terms(ranking.question.text).counts)[:MOST_TERMS], np.int64))
    pool = np.concatenate([best, nearest(records, others, leads, keys, reader, BY_NEARNESS)])
    return Comparison(reader, records, pool, trusted, (meaning.embedding.vector, keys))


def trail_of(
    ranking: Ranking, model: Model, redated: Mapping[int, float] | None = None, thread: int = 0
) -> "Trail | None":
    """`redated` gives some items another time than the index has."""
    compared = compare(ranking, model.reader, ranking.question.trust >= LEAST_TRUST, thread)
    if compared and redated:
        items = ranking.records.item[compared.rows].tolist()
        compared.times = np.array([redated.get(item, at) for item, at in zip(items, compared.times, strict=True)])
    return Trail(ranking, model, compared) if compared else None


class Trail:
    """What the index says of a search's results. Fetch the rows of `items` with theirs, and then `arrange` them."""

    def __init__(self, ranking: Ranking, model: Model, compared: Comparison) -> None:
        self._ranking, self._rows = ranking, compared.rows
        self._items: list[int] = ranking.records.item[compared.rows].tolist()
        self._model, self._compared, self._intent = model, compared, Intent(ranking, model.reader.vocabulary)
        self._times: list[float] = compared.times.tolist()
        searched, ranked = ranking.evidence.allowed[compared.rows], ranking.scores[compared.rows]
        scores = np.where(searched, model.answers(compared.answering(ranked, searched)), -np.inf)
        odds = np.exp(scores - scores.max())
        self._answers: Array = odds / odds.sum()
        self._odds: dict[int, Array] = {}
        """For each place that is followed, the odds of each other outdating it."""
        likeliest = np.argsort(-odds)[:FOLLOWED]
        heads, direct = likeliest[self._answers[likeliest] >= LEAST_FOLLOWED].tolist(), None
        wanted = np.zeros(len(odds), np.bool_)
        wanted[likeliest] = self._answers[likeliest] >= LEAST_BROUGHT
        for _ in range(STEPS):
            if not heads:
                break
            scores = model.follows(compared.following(np.array(heads), ranked))
            found = np.exp(np.minimum(scores, 30)) * compared.later[heads] / DOUBT
            found = np.where(compared.related[heads], found, np.minimum(found, UNRELATED_ODDS))
            if direct is None:
                direct = found.max(axis=0)
            else:
                # A third value must fit the first about as well as the second does, or the trail drifts off its topic.
                found *= np.minimum(2 * np.sqrt(direct / np.maximum(direct[heads, None], 1)), 1)
            # What the search has left out comes in only as a successor.
            found *= searched | (found > 1)
            self._odds |= dict(zip(heads, found, strict=True))
            wanted |= (found >= LEAST_BROUGHT).any(axis=0)
            heads = [place for place in np.flatnonzero((found >= 1).any(axis=0)).tolist() if place not in self._odds]
        suspects = self._odds.get(int(likeliest[0]), 0 * odds) * searched
        self._suspect = int(suspects.argmax()) if suspects.max() >= LEAST_SUSPECTED else None
        wanted[[] if self._suspect is None else self._suspect] = True
        self._wanted: list[int] = wanted.nonzero()[0].tolist()

    def follow_all(self) -> None:
        """Follow the results that are beside the question too, where the two texts alone leave little doubt."""
        odds = (
            np.exp(np.minimum(self._model.replaces(self._compared.replacing(slice(len(self._rows)))), 30))
            * self._compared.later
        )
        odds *= self._compared.related & (odds >= SURE_ODDS) & (odds >= SURE_SHARE * odds.sum(axis=0))
        sure = {old: odds[old] for old in np.flatnonzero(odds.any(axis=1)).tolist() if old not in self._odds}
        self._odds |= sure
        self._wanted = sorted({*self._wanted, *sure, *odds[list(sure)].nonzero()[1].tolist()})

    @property
    def items(self) -> list[int]:
        return [self._items[place] for place in self._wanted]

    def arrange(
        self, hits: Sequence[Ranked], rows: Rows, *, least_relevance: float, keep_order: bool
    ) -> list[Followed]:
        """The hits and what is brought in, best first. With `keep_order`, only an outdating memory moves."""
        current, successors, seconds = self._flow(rows)
        current[[place for place in self._wanted if rows.is_beside(self._items[place])]] *= BESIDE
        found = {hit.item: hit for hit in hits}
        chance = dict(zip(self._items, current.tolist(), strict=True))
        brought = [place for place in self._wanted if self._items[place] not in found]
        more = {hit.item: hit for hit in self._ranking.ranked(self._rows[brought])} if brought else {}
        order = list(found)
        for place in [] if keep_order else sorted(self._wanted, key=lambda place: -current[place])[:MOST_LIFTED]:
            item = self._items[place]
            if chance[item] >= LEAST_BROUGHT and (item in found or more[item].relevance >= least_relevance):
                self._lift(order, found.get(item) or more[item], chance, found | more)
        if self._suspect is not None and self._intent.asks and not keep_order:
            item = self._items[self._suspect]
            if item not in order[:SUSPECT_AMONG] and (item in found or more[item].relevance >= least_relevance):
                order = list(dict.fromkeys([*order[: SUSPECT_AMONG - 1], item, *order]))
        links = {self._items[old]: (self._items[new], p) for old, (new, p) in successors.items()}
        backwards = {self._items[old] for old, (new, _) in successors.items() if self._wants_earlier(old, new)}
        for old, new in [] if keep_order else self._retold(order[:RETOLD_AMONG], rows):
            order = linked(order, {old: new}, set())
        order = linked(order, {old: new for old, (new, _) in links.items()}, backwards)
        order = linked(order, {old: new for old, new in seconds.items() if old not in backwards}, set())
        ranked = [found.get(item) or more[item] for item in order]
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
                hit = replace(hit, score=score, parts=with_parts(hit, **said))
            arranged.append(Followed(hit, later))
        return arranged

    def _flow(self, rows: Rows) -> tuple[Array, dict[int, tuple[int, float]], dict[int, int]]:
        """Each place's chance of being the answer now, and for those that are probably outdated, by which.

        A new value is often said twice. So the last part gives, for an item, a second one that outdates it too.
        """
        current, successors, seconds = self._answers.copy(), {}, {}
        for old in sorted(self._odds, key=self._times.__getitem__):
            odds = np.zeros(len(current))
            for new in (self._odds[old] >= LEAST_BROUGHT).nonzero()[0].tolist():
                odds[new] = self._odds[old][new] * rows.may_outdate(self._items[old], self._items[new])
            shares, (second, best) = odds / (1 + odds.sum()), odds.argsort()[-2:].tolist()
            if odds[best] > 1:
                successors[old] = best, float(shares.sum())
            if odds[second] > SECOND_ODDS:
                seconds[self._items[old]] = self._items[second]
            moving = current[old] * shares
            current += moving
            # Its successor will go ahead of it in any case, and it should stay close behind.
            current[old] -= 0 if old in successors else moving.sum()
        return current, successors, seconds

    def _retold(self, best: list[int], rows: Rows) -> list[tuple[int, int]]:
        """A long text may change one figure in passing. That is too unsure to mark, but the later one goes first."""
        places = [place for place, item in enumerate(self._items) if item in best]
        alike = self._compared.refigured(np.array(places, int))
        near = alike >= np.maximum(alike.max(axis=1, keepdims=True, initial=0) - RETOLD_WITHIN, RETOLD_LIKENESS)
        return [
            (self._items[old], self._items[new])
            for old, new in np.array(places, int)[np.argwhere(near)].tolist()
            if rows.may_outdate(self._items[old], self._items[new], asking=True) and not self._wants_earlier(old, new)
        ]

    def _lift(self, order: list[int], hit: Ranked, chance: Mapping[int, float], hits: Mapping[int, Ranked]) -> None:
        """Move a hit up, or in, past those that are clearly less likely."""

        def blocks(other: Ranked) -> bool:
            return (
                CLEAR_LEAD * chance.get(other.item, 0) >= chance[hit.item]
                or (not self._intent.asks and other.relevance >= max(PLAIN_MATCH, MATCHES_BETTER * hit.relevance))
                or self._intent.looks_up(other.row, hit.row)
                # The networks read a long text whole, and miss the part that made it the best result.
                or (len(other.part_meanings) > 0 and other.item == order[0])
            )

        place = order.index(hit.item) if hit.item in order else len(order)
        blocked = max((at for at in range(place) if blocks(hits[order[at]])), default=-1)
        del order[place : place + 1]
        order.insert(blocked + 1, hit.item)

    def _wants_earlier(self, old: int, new: int) -> bool:
        return self._intent.wants_earlier(self._rows[old], self._rows[new], self._times[old], self._times[new])


def linked(order: Sequence[int], successors: dict[int, int], backwards: set[int]) -> list[int]:
    """Each memory with its successor right ahead of it, or behind it if the earlier one is wanted."""
    if not successors:
        return list(order)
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
