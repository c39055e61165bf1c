"""Fit the guess at what outdates what, and score it on what was left out.

    python -m benchmarks.changes.fitting --locomo locomo.json --realtalk Chat_*.json --beam beam-updates.json [--write]

It runs in this process, with the product's own ranking. A scope's reader of vectors is fitted without its statements
("known"), or without its attributes and their words too ("new"). The networks are fitted on one half of the attributes
and conversations, and scored on the other. `--write` fits on everything, and replaces memory_app/changes/weights.npz.
`--embedder` scores the shipped weights with another model.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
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
SIZES = (*[SCORED_FACTS] * 4, 12, 5, 5, 2, 2, 1, 1)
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


def _trial(name: str, weight: float, scope: Scope, reader: Any, embedder: Any, half: int | None = None) -> Trial:
    from rollbook_core.search.ranking import Ranking

    records = indexed(scope.memories, embedder)
    evidence = asked(records, [question.text for question in scope.questions], embedder) if scope.questions else ()
    return Trial(name, weight, scope, reader, half, records, list(map(Ranking, evidence)))


def _of_talk(talk: Conversation) -> Scope:
    places = {turn: place for place, turn in enumerate(talk.memories, 1)}
    questions = [Asked(each.text, sets.TALK, {places[turn] for turn in each.evidence}) for each in talk.questions]
    return Scope(list(talk.memories.values()), questions)


def own_trials(cases: dict[str, list[Case]], talks: Sequence[Scope], embedder: Any) -> Iterator[Trial]:
    from benchmarks.changes.learning import fit_reader

    random = Random(0)
    for regime, fold in ((regime, fold) for regime in ("known", "new") for fold in range(FOLDS)):
        out = {c for each in cases.values() for c in each if _fold(c.family if regime == "new" else c.texts[0]) == fold}
        left_out = {case.attribute for case in out} if regime == "new" else set()
        reader = fit_reader([case for each in cases.values() for case in each if case not in out], embedder, left_out)
        for language, each in cases.items():
            mixed = [case for case in each if case in out]
            plain = [case for case in mixed if case.kind != sets.CHANGE]
            styles = [("all", mixed, 1 if regime == "known" else 0.4)] + [("plain", plain, 2.5)] * (regime == "known")
            for (style, pool, weight), facts in ((style, facts) for style in styles for facts in SIZES):
                name = f"{regime} attributes, {style}, {language}" if facts == SCORED_FACTS else ""
                yield _trial(name, weight, make_scope(pool, random, facts), reader, embedder)
        for _ in range(2 if talks and regime == "known" else 0):
            scope = make_scope([case for case in cases["en"] if case in out], random, SCORED_FACTS)
            for turn in random.choice(talks).memories:
                scope.add(turn["content"], random.random())
            yield _trial("known attributes, all, en, among a conversation's turns", 1, scope, reader, embedder)


def _replacements(trial: Trial, halves: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """The rows of memories that answer a question, each with the items that it outdates."""
    rows = {item: row for row, item in enumerate(trial.records.item.tolist())}
    for question, _ in trial.questions(halves):
        for item in question.right - question.stale if question.kind != sets.PAST else ():
            yield rows[item], list(question.stale)


def fit(trials: Sequence[Trial], halves: Sequence[int], general: Any) -> list[Any]:
    """The three networks. With a `general` reader they are for any embedder, and sometimes see only the terms."""
    from benchmarks.changes.learning import Choice, fit_network
    from memory_app.changes.following import compare
    from memory_app.changes.replacing import compare_with

    answers, follows, replaces, random = [], [], [], Random(0)
    for trial in (trial for trial in trials if trial.weight):
        reader, records, weight = general or trial.reader, trial.records, trial.weight
        trusted = not general or random.random() > 0.2
        for question, ranking in trial.questions(halves):
            if question.kind == sets.PAST or (compared := compare(ranking, reader, trusted)) is None:
                continue
            right, stale = (np.isin(records.item[compared.rows], list(s)) for s in (question.right, question.stale))
            if (speaks := stale if stale.any() else right).any():
                answers.append(Choice(compared.answering(ranking.scores[compared.rows]), speaks, weight))
            (heads,) = speaks.nonzero()
            for features, later in zip(compared.following(heads), compared.later[heads], strict=True):
                if later.any():
                    follows.append(Choice(features[later], right[later] & stale.any(), weight))
        for row, outdated in _replacements(trial, halves):
            compared = compare_with(records, row, records.embedded, reader, trusted)
            if (earlier := compared.later[:, 0]).any():
                right = np.isin(records.item[compared.rows[earlier]], outdated)
                replaces.append(Choice(compared.replacing(0)[earlier], right, weight))
    return [fit_network(each, may_abstain=each is not answers) for each in (answers, follows, replaces)]


def score(trials: Sequence[Trial], half: int, networks: Sequence[Any], general: Any, tally: Tally) -> None:
    from memory_app.changes.following import trail_of
    from memory_app.changes.model import Model
    from memory_app.changes.replacing import LIKELY, predecessors
    from memory_app.changes.subjects import may_outdate
    from memory_app.models import Memory
    from rollbook_core.search.ranking import newer_first

    for trial in (trial for trial in trials if trial.name):
        model, name = Model(general or trial.reader, *networks), trial.name + (", any embedder" if general else "")
        rows = {
            place: Memory(content=each["content"], speaker=each.get("speaker", ""))
            for place, each in enumerate(trial.scope.memories, 1)
        }
        for question, ranking in trial.questions([half]):
            hits = newer_first(ranking.best_first(2 * LIMIT), ranking)[:LIMIT]
            if not general:
                tally.count(f"without: {name}", question, [hit.item for hit in hits], {})

            def compatible(old: int, new: int, rows: dict[int, Memory] = rows, text: str = question.text) -> bool:
                return may_outdate(rows[old], rows[new], text)

            trail = trail_of(ranking, model)
            assert trail
            found = trail.arrange(hits, compatible, least_relevance=0, keep_order=False)[:LIMIT]
            outdated = {each.ranked.item: each.outdated_by for each in found if each.outdated_by}
            tally.count(name, question, [each.ranked.item for each in found], outdated)
        for row, stale in _replacements(trial, [half]) if trial.half is None else ():
            trusted = trial.rankings[0].question.trust >= 0.5
            earlier = predecessors(trial.records, row, trial.records.embedded, model, trusted)
            listed = [each.item for each in earlier[:1] if each.odds >= LIKELY]
            if stale:
                tally.note(f"at a write: {name}", "in three", any(each.item in stale for each in earlier[:3]))
                tally.note(f"at a write: {name}", "listed", listed == stale)
            if listed:
                tally.note(f"at a write: {name}", "wrongly listed", listed != stale)


def run(arguments: argparse.Namespace) -> None:
    from benchmarks.changes.learning import fit_reader
    from memory_app.changes.model import NETWORKS, Reader, model_for
    from memory_app.changes.topics import lexicon
    from rollbook_core.providers.calibration import calibration_of
    from rollbook_core.providers.local import default_embedder, local_embedder

    model = local_embedder(arguments.embedder) if arguments.embedder else default_embedder()
    embedder, cases, tally = Remembering(model, arguments.vectors), sets.own_cases(), Tally()
    embedder.embed([text for each in cases.values() for case in each for text in case.texts])
    calibration = calibration_of(model)
    whole = fit_reader([case for each in cases.values() for case in each], embedder, set())
    samples = json.loads(arguments.locomo.read_bytes()) if arguments.locomo else []
    talks = [("LoCoMo", _of_talk(read_conversation(each, "", bare=False))) for each in samples]
    talks += [
        ("REALTALK", _of_talk(read_realtalk(json.loads(f.read_bytes()), "", bare=False))) for f in arguments.realtalk
    ]
    trials = list(own_trials(cases, [scope for _, scope in talks], embedder))
    trials += [_trial(name, 1.5, scope, whole, embedder, n % 2) for n, (name, scope) in enumerate(talks)]
    chats = sets.read_beam(arguments.beam) if arguments.beam else ()
    trials += [_trial("BEAM", 12, scope, whole, embedder, n % 2) for n, scope in enumerate(chats)]
    for path, language in ((path, language) for path in arguments.cases for language in sets.LANGUAGES):
        others, random = [case for case in sets.read_cases(path) if case.attribute == language], Random(0)
        scopes = [make_scope(others, random, SCORED_FACTS) for _ in range(20 if others else 0)]
        trials += [_trial(f"{path.name}, {language}", 0, scope, whole, embedder) for scope in scopes]
    general = Reader(calibration.centre)
    for half in (0, 1):
        if arguments.embedder:
            shipped = model_for(calibration)
            score(trials, half, [getattr(shipped, name) for name in NETWORKS], general, tally)
        else:
            score(trials, half, fit(trials, [1 - half], None), None, tally)
    tally.show()
    if arguments.write and not arguments.embedder:
        assert whole.directions is not None
        weights = {"signature": calibration.centre, "centre": whole.centre, "topics": np.array(lexicon().topics)}
        weights["directions"] = whole.directions.astype(np.float16)
        for prefix, reader in (("own", None), ("any", general)):
            for name, network in zip(NETWORKS, fit(trials, [0, 1], reader), strict=True):
                weights |= {f"{prefix}.{name}.{part}": values for part, values in network._asdict().items()}
        np.savez_compressed(WEIGHTS, allow_pickle=False, **weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--realtalk", type=Path, nargs="*", default=[])
    parser.add_argument("--beam", type=Path)
    parser.add_argument("--cases", type=Path, nargs="*", default=[], help="other sets, which are only scored")
    parser.add_argument("--embedder", help="the name or folder of a local model")
    parser.add_argument("--vectors", type=Path, help="a file of your own in which to keep the vectors between runs")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with temporary_home() as home:
        set_up_django(home)
        run(arguments)


if __name__ == "__main__":
    main()
