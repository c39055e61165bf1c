"""Fit the guess at what outdates what, and score it on what was left out.

    python -m benchmarks.changes.fitting --locomo locomo.json --realtalk Chat_*.json --beam beam-updates.json [--write]

It runs in this process, with the product's own ranking. A scope's reader of texts is fitted without its statements
("known"), or without its attributes and their words too ("new"). The networks are fitted on one half of the attributes
and conversations, and scored on the other. `--write` fits on everything, and replaces memory_app/changes/weights.npz.
`--embedder` scores the shipped weights with another model.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from random import Random
from string import digits
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.changes import cases as sets
from benchmarks.changes.cases import Asked, Case, Scope, Tally, make_scope
from benchmarks.fitting import Remembering, asked, indexed
from benchmarks.harness import set_up_django, temporary_home
from benchmarks.locomo import LIMIT, Conversation, read_conversation, read_realtalk

FOLDS = 4
SCORED_FACTS = 26
SIZES = (*[SCORED_FACTS] * 8, 12, 12, 5, 5, 3, 3, 3, 2, 2, 2, 2, 1, 1)
TALK_SIZES = (12, 12, 12, 3, 3, 1, 1, 1)
WEIGHTS = Path(__file__).parents[2] / "memory_app/changes/weights.npz"


@dataclass(frozen=True)
class Trial:
    """A scope, indexed and asked."""

    name: str
    """Blank if it only serves the fit."""
    weight: float
    scope: Scope
    reader: Any
    half: int | None
    """That of a conversation. A question about an attribute has the attribute's."""
    records: Any
    rankings: list[Any]

    def questions(self, halves: Sequence[int]) -> Iterator[tuple[Asked, Any]]:
        for question, ranking in zip(self.scope.questions, self.rankings, strict=True):
            if (_fold(question.family) % 2 if self.half is None else self.half) in halves:
                yield question, ranking


def _fold(text: str) -> int:
    return crc32(text.encode()) % FOLDS


def _fold_of(case: Case, regime: str) -> int | None:
    if case.kind in sets.LOOSE:
        return None
    return _fold(case.family) if regime == "new" else (_fold(case.attribute + case.kind) + case.place) % FOLDS


def _trial(name: str, weight: float, scope: Scope, reader: Any, embedder: Any, half: int | None = None) -> Trial:
    from rollbook_core.search.features import Evidence
    from rollbook_core.search.ranking import Ranking

    records = indexed(scope.memories, embedder)
    evidence = asked(records, [question.text for question in scope.questions], embedder) if scope.questions else ()
    rankings = [
        Ranking(Evidence(each.question, records, records.facts["thread"] != key, set()) if key else each)
        for each, key in zip(evidence, map(_thread, scope.questions), strict=True)
    ]
    return Trial(name, weight, scope, reader, half, records, rankings)


def _thread(question: Asked) -> int:
    from rollbook_core.search.indexing import thread_key

    return thread_key("", question.thread) if question.thread else 0


def _of_talk(talk: Conversation) -> Scope:
    places = {turn: place for place, turn in enumerate(talk.memories, 1)}
    questions = [Asked(each.text, sets.TALK, {places[turn] for turn in each.evidence}) for each in talk.questions]
    return Scope(list(talk.memories.values()), questions)


def own_trials(cases: dict[str, list[Case]], talks: Sequence[Scope], embedder: Any) -> Iterator[Trial]:
    from benchmarks.changes.learning import fit_reader

    random = Random(0)
    for regime, fold in ((regime, fold) for regime in ("known", "new") for fold in range(FOLDS)):
        out = {case for each in cases.values() for case in each if _fold_of(case, regime) == fold}
        left_out = {case.attribute for case in out} - set(sets.UNFILED) if regime == "new" else set()
        reader = fit_reader([case for each in cases.values() for case in each if case not in out], embedder, left_out)
        for language, each in cases.items():
            mixed = [case for case in each if case in out]
            plain = [case for case in mixed if case.kind != sets.CHANGE]
            styles: list[tuple[str, list[Case], float, sets.Talk | None, Sequence[int]]]
            styles = [("all", mixed, 1 if regime == "known" else 0.6, None, SIZES)]
            if regime == "known":
                styles += [("plain", plain, 2, None, SIZES), ("turns", plain, 2, sets.TALKS[language], TALK_SIZES)]
            for style, pool, weight, talk, sizes in styles:
                for facts in sizes:
                    name = f"{regime} attributes, {style}, {language}" if facts == sizes[0] else ""
                    yield _trial(name, weight, make_scope(pool, random, facts, talk), reader, embedder)
            passing = [case for case in mixed if case.kind == sets.PASSING]
            for _ in range(3 if regime == "known" else 0):
                yield _trial(f"in passing, {language}", 2, sets.make_chat(passing, random), reader, embedder)
        for _ in range(2 if talks and regime == "known" else 0):
            scope = make_scope([case for case in cases["en"] if case in out], random, SCORED_FACTS)
            for turn in random.choice(talks).memories:
                scope.add(turn["content"], random.random())
            yield _trial("known attributes, all, en, among a conversation's turns", 1, scope, reader, embedder)


def _replacements(trial: Trial, halves: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """The rows of memories that answer a question, each with the items that it outdates."""
    rows = {item: row for row, item in enumerate(trial.records.item.tolist())}
    for question, _ in trial.questions(halves):
        for item in question.right - question.stale if question.kind not in (sets.PAST, sets.TOLD) else ():
            if not _replies(trial, [item])[0]:
                yield rows[item], list(question.stale)


def _replies(trial: Trial, items: Sequence[int]) -> Any:
    return np.array([trial.scope.memories[item - 1].get("speaker") == "assistant" for item in items])


def _without_directions(reader: Any, centre: Any) -> Any:
    """As any other embedder is read, if its centre is given."""
    return reader if centre is None else replace(reader, centre=centre, directions=None)


def fit(trials: Sequence[Trial], halves: Sequence[int], centre: Any) -> list[Any]:
    """The three networks. With a `centre` they are for any embedder, and sometimes see only the terms."""
    from benchmarks.changes.learning import Choice, fit_network
    from memory_app.changes.following import compare
    from memory_app.changes.replacing import compare_with

    answers, follows, replaces, random = [], [], [], Random(0)
    for trial in (trial for trial in trials if trial.weight):
        reader, records, weight = _without_directions(trial.reader, centre), trial.records, trial.weight
        trusted = centre is None or random.random() > 0.2
        for question, ranking in trial.questions(halves):
            if question.kind == sets.PAST or (compared := compare(ranking, reader, trusted, _thread(question))) is None:
                continue
            right, stale = (np.isin(records.item[compared.rows], list(s)) for s in (question.right, question.stale))
            searched, scores = ranking.evidence.allowed[compared.rows], ranking.scores[compared.rows]
            if (speaks := (stale if stale.any() else right) & searched).any():
                features = compared.answering(scores, searched).T
                answers.append(Choice(features[searched], speaks[searched], weight))
            # The current statement is followed too, and must lead nowhere.
            (heads,) = (stale | right & searched).nonzero()
            if not len(heads):
                continue
            replies = _replies(trial, records.item[compared.rows])
            possible = compared.later[heads] & (replies[heads, None] | ~replies)
            for head, features, later in zip(
                heads, np.moveaxis(compared.following(heads, scores), 0, -1), possible, strict=True
            ):
                # A reply that repeats a statement comes within a minute of it.
                outdating = (right | stale) & stale[head] & (compared.times > compared.times[head] + 60)
                if later.any():
                    share = 0.5 if stale.any() and not stale[head] else 1
                    follows.append(Choice(features[later], outdating[later], weight * share))
        for row, outdated in _replacements(trial, halves):
            compared = compare_with(records, row, records.embedded, reader, trusted)
            if (earlier := compared.later[:, 0]).any():
                right = np.isin(records.item[compared.rows[earlier]], outdated)
                replaces.append(Choice(compared.replacing(slice(1))[:, earlier, 0].T, right, weight))
    return [fit_network(each, may_abstain=each is not answers) for each in (answers, follows, replaces)]


def score(trials: Sequence[Trial], half: int, networks: Sequence[Any], centre: Any, tally: Tally) -> None:
    from memory_app.changes.following import Followed, Rows, trail_of
    from memory_app.changes.intent import asks_what_happened
    from memory_app.changes.model import Model
    from memory_app.changes.replacing import LIKELY, predecessors
    from memory_app.changes.subjects import Subjects
    from memory_app.models import Memory

    for trial in (trial for trial in trials if trial.name):
        model, name = Model(_without_directions(trial.reader, centre), *networks), trial.name
        rows = {}
        for place, each in enumerate(trial.scope.memories, 1):
            speaker = each.get("speaker", "")
            role = speaker if speaker in ("user", "assistant") else ""
            rows[place] = Memory(content=each["content"], speaker=speaker, role=role)
        for question, ranking in trial.questions([half]):
            hits = ranking.best_first(LIMIT)
            tally.count(f"without: {name}", question, [hit.item for hit in hits], {})

            told = Rows(rows, Subjects(question.text))
            trail = trail_of(ranking, model, thread=_thread(question))
            assert trail
            found = trail.arrange(hits, told, least_relevance=0, keep_order=False)[:LIMIT]
            found = list(map(Followed, hits)) if asks_what_happened(ranking, hits[0]) else found
            outdated = {each.ranked.item: each.outdated_by for each in found if each.outdated_by}
            tally.count(name, question, [each.ranked.item for each in found], outdated)
        for row, stale in _replacements(trial, [half]) if trial.half is None else ():
            trusted = trial.rankings[0].question.trust >= 0.5
            earlier = predecessors(trial.records, row, trial.records.embedded, model, trusted)
            listed = [each.item for each in earlier[:1] if each.odds >= LIKELY]
            if stale:
                tally.note(f"at a write: {name}", "in three", any(each.item in stale for each in earlier[:3]))
                tally.note(f"at a write: {name}", "listed", not set(listed).isdisjoint(stale))
            if listed:
                tally.note(f"at a write: {name}", "wrongly listed", set(listed).isdisjoint(stale))


def public_trials(arguments: argparse.Namespace, reader: Any, embedder: Any) -> Iterator[Trial]:
    samples = json.loads(arguments.locomo.read_bytes()) if arguments.locomo else []
    for number, each in enumerate(samples):
        yield _trial("LoCoMo", 1.5, _of_talk(read_conversation(each, "", bare=False)), reader, embedder, number % 2)
    for number, file in enumerate(arguments.realtalk):
        talk = read_realtalk(json.loads(file.read_bytes()), "", bare=False)
        yield _trial("REALTALK", 1.5, _of_talk(talk), reader, embedder, number % 2)
    for number, scope in enumerate(sets.read_beam(arguments.beam) if arguments.beam else ()):
        yield _trial("BEAM", 20, scope, reader, embedder, number % 2)


def unfitted_trials(paths: Sequence[Path], reader: Any, embedder: Any) -> Iterator[Trial]:
    for path, language in ((path, language) for path in paths for language in sets.LANGUAGES):
        cases, random = [case for case in sets.read_cases(path) if case.attribute == language], Random(0)
        for _ in range(10 if cases else 0):
            yield _trial(
                f"{path.stem.rstrip(digits)}, {language}", 0, make_scope(cases, random, SCORED_FACTS), reader, embedder
            )


def write(trials: Sequence[Trial], reader: Any, signature: Any, of_halves: Sequence[Sequence[Any]]) -> None:
    """A recall's networks for the default embedder are averaged with those that were fitted on each half."""
    from benchmarks.changes.learning import averaged
    from memory_app.changes.model import NETWORKS

    weights = {"signature": signature, "centre": reader.centre, "directions": reader.directions.astype(np.float16)}
    weights |= {f"vocabulary.{part.name}": getattr(reader.vocabulary, part.name) for part in fields(reader.vocabulary)}
    weights["vocabulary.shares"] = reader.vocabulary.shares.astype(np.float16)
    own = fit(trials, [0, 1], None)
    own[:2] = [averaged([each[number] for each in (own, *of_halves)]) for number in (0, 1)]
    for prefix, networks in (("own", own), ("any", fit(trials, [0, 1], signature))):
        for name, network in zip(NETWORKS, networks, strict=True):
            weights |= {f"{prefix}.{name}.{part}": values for part, values in network._asdict().items()}
    np.savez_compressed(WEIGHTS, allow_pickle=False, **weights)


def run(arguments: argparse.Namespace) -> None:
    from benchmarks.changes.learning import fit_reader
    from memory_app.changes.model import NETWORKS, model_for
    from rollbook_core.providers.calibration import calibration_of
    from rollbook_core.providers.local import default_embedder, local_embedder

    model = local_embedder(arguments.embedder) if arguments.embedder else default_embedder()
    embedder, cases, tally = Remembering(model, arguments.vectors), sets.own_cases(), Tally()
    every, calibration = [case for each in cases.values() for case in each], calibration_of(model)
    embedder.embed([text for case in every for text in case.texts] + sets.variations(cases))
    whole = fit_reader(every, embedder, set())
    trials = list(public_trials(arguments, whole, embedder))
    trials += list(own_trials(cases, [each.scope for each in trials if each.name != "BEAM"], embedder))
    trials += unfitted_trials(arguments.cases, whole, embedder)
    of_halves = [] if arguments.embedder else [fit(trials, [1 - half], None) for half in (0, 1)]
    if arguments.write:
        write(trials, whole, calibration.centre, of_halves)
    for half in (0, 1):
        if arguments.embedder:
            score(trials, half, [getattr(model_for(calibration), name) for name in NETWORKS], calibration.centre, tally)
        else:
            score(trials, half, of_halves[half], None, tally)
    tally.show()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--realtalk", type=Path, nargs="*", default=[])
    parser.add_argument("--beam", type=Path)
    parser.add_argument("--cases", type=Path, nargs="*", default=[], help="other sets, which are only scored")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--write", action="store_true")
    either.add_argument("--embedder", help="the name or folder of a local model")
    parser.add_argument("--vectors", type=Path, help="a file of your own in which to keep the vectors between runs")
    arguments = parser.parse_args()
    with temporary_home() as home:
        set_up_django(home)
        run(arguments)


if __name__ == "__main__":
    main()
