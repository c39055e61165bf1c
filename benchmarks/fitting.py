"""Fit the weights of ranking, and score each conversation with weights that were fitted on the others.

    python -m benchmarks.fitting --locomo locomo.json --realtalk Chat_*.json --xquad xquad.en.json … [--write]

It ranks in this process, with the product's own features and no server. A weight is fitted by softmax loss, so that a
question's evidence comes before its other candidates. `--write` replaces rollbook_core/search/weights.json.
"""

import argparse
import json
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import xquad
from benchmarks.harness import set_up_django, temporary_home
from benchmarks.locomo import Conversation, read_conversation, read_realtalk

if TYPE_CHECKING:
    from rollbook_core.providers.local import LocalEmbedder
    from rollbook_core.search.arrays import RecordArrays
    from rollbook_core.search.features import Evidence

CANDIDATES = 150
DECAY = 3e-4
STEPS = 12
ARTICLE_FOLDS = 4
# Notes are fitted on turns, whose dates and speakers tell more of what they say than a note's do.
NOTE_BOOSTS = {"named": 0.26, "in_period": 0.4}
WEIGHTS = Path(__file__).parents[1] / "rollbook_core/search/weights.json"

Array = NDArray[Any]


@dataclass(frozen=True)
class Example:
    """One question: the features of its candidates, and each one's share of its evidence."""

    data_set: str
    fold: int
    columns: Mapping[str, Array]
    shares: Array


class Remembering:
    """An embedder that keeps its vectors in a file, so that another fit takes seconds."""

    def __init__(self, embedder: "LocalEmbedder", file: Path | None) -> None:
        self._embedder, self._file, self.key = embedder, file, embedder.key
        self._known: dict[str, Array] = pickle.loads(file.read_bytes()) if file and file.exists() else {}

    def embed(self, texts: Sequence[str]) -> Array:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known |= zip(new, self._embedder.embed(new), strict=True)
            if self._file:
                self._file.write_bytes(pickle.dumps(self._known))
        return np.array([self._known[text] for text in texts])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._embedder, name)


def indexed(memories: Sequence[Mapping[str, Any]], embedder: Any) -> "RecordArrays":
    """What the cache would hold of them. A memory's item is its place, from 1."""
    from rollbook_core.search.indexing import Record, as_cached
    from rollbook_core.search.vectors import embed_with

    records = [
        Record(
            item,
            memory["content"],
            "",
            thread=memory.get("thread", ""),
            speaker=memory.get("speaker", ""),
            observed_at=datetime.fromisoformat(memory["observed_at"]) if "observed_at" in memory else None,
        )
        for item, memory in enumerate(memories, 1)
    ]
    return as_cached(records, embed_with(embedder, [record.text for record in records]))


def asked(records: "RecordArrays", texts: Sequence[str], embedder: Any) -> Iterator["Evidence"]:
    from rollbook_core.providers.calibration import calibration_of
    from rollbook_core.search.features import Evidence, Meaning, Question
    from rollbook_core.search.names import name_spans, without_spans
    from rollbook_core.search.periods import named_periods
    from rollbook_core.search.terms import query_terms
    from rollbook_core.search.vectors import Embedding

    now, everyone = datetime.now(UTC), set(records.facts["speaker"].tolist())
    named = [{key: spans for key, spans in name_spans(text).items() if key in everyone} for text in texts]
    subjects = [without_spans(t, [s for spans in n.values() for s in spans]) for t, n in zip(texts, named, strict=True)]
    for text, speakers, vector in zip(texts, named, embedder.embed(subjects), strict=True):
        meaning = Meaning(Embedding(0, vector), embedder.trust(text), calibration_of(embedder))
        question = Question(text, query_terms(text), meaning, named_periods(text, now), now, frozenset(speakers))
        yield Evidence(question, records, np.ones(len(records), np.bool_), set())


def example(data_set: str, fold: int, evidence: "Evidence", columns: Mapping[str, Array], items: list[int]) -> Example:
    rough = evidence.match + 0.3 * columns["named"] + 0.4 * columns["in_period"] + 0.5 * columns.get("window", 0)
    rows = np.argsort(-rough - 0.3 * evidence.previous)[:CANDIDATES]
    shares = np.isin(evidence.records.item[rows], items) / len(items)
    return Example(data_set, fold, {name: column[rows] for name, column in columns.items()}, shares)


def of_conversations(talks: Sequence[tuple[str, Conversation]], embedder: Any, *, threads: bool) -> Iterator[Example]:
    for fold, (data_set, talk) in enumerate(talks):
        records = indexed([each if threads else {**each, "thread": ""} for each in talk.memories.values()], embedder)
        items = {turn: item for item, turn in enumerate(talk.memories, 1)}
        texts = [question.text for question in talk.questions]
        for question, evidence in zip(talk.questions, asked(records, texts, embedder), strict=True):
            columns = evidence.of_a_turn() if threads else evidence.of_any_record()
            yield example(data_set, fold, evidence, columns, [items[turn] for turn in question.evidence])


def of_paragraphs(files: Sequence[Path], embedder: Any) -> Iterator[Example]:
    """Each language by itself, and the first one's paragraphs asked in the others."""
    sets = {file.name: xquad.read(file) for file in files}
    for held, question_set in [*((name, name) for name in sets), *((files[0].name, file.name) for file in files[1:])]:
        records = indexed([{"content": text} for text in sets[held].paragraphs], embedder)
        questions = sets[question_set].questions
        for question, evidence in zip(questions, asked(records, [q.text for q in questions], embedder), strict=True):
            name, fold = f"{held} asked from {question_set}", question.article % ARTICLE_FOLDS
            yield example(name, fold, evidence, evidence.of_a_passage(), [question.paragraph + 1])


def fit(features: Array, shares: Array, start: Array | None = None) -> Array:
    """Newton's method, in steps of bounded length."""
    flat, found = features.reshape(-1, features.shape[2]), shares.sum(axis=1)
    weights = np.zeros(flat.shape[1]) if start is None else start.copy()
    for _ in range(STEPS):
        scores = features @ weights
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        means = np.einsum("qc,qcf->qf", odds, features)
        spread = flat * np.sqrt(odds * found[:, None]).reshape(-1, 1)
        curvature = (spread.T @ spread - (means.T * found) @ means) / len(features) + DECAY * np.eye(len(weights))
        step = np.linalg.solve(curvature, (found @ means - shares.ravel() @ flat) / len(features) + DECAY * weights)
        weights -= step / max(1, np.abs(step).max() / 1.5)
        if np.abs(step).max() < 0.01:
            break
    return weights


def fitted(kind: str, examples: Sequence[Example], limit: int) -> dict[str, float]:
    """The weights from all the examples, scaled so that a good match adds up to 1. Prints the held-out recall."""
    from rollbook_core.search.ranking import BOOSTS

    names = list(examples[0].columns)
    features = np.array([np.column_stack(list(each.columns.values())) for each in examples])
    shares, folds = np.array([each.shares for each in examples]), np.array([each.fold for each in examples])
    weights, recalls = fit(features, shares), np.zeros(len(examples))
    for left_out in (folds == fold for fold in set(folds)):
        best = np.argsort(-features[left_out] @ fit(features[~left_out], shares[~left_out], weights))[:, :limit]
        recalls[left_out] = np.take_along_axis(shares[left_out], best, axis=1).sum(axis=1)
    for data_set in dict.fromkeys(each.data_set for each in examples):
        recall = recalls[[each.data_set == data_set for each in examples]]
        print(
            f"{kind}, {data_set}: recall@{limit} {recall.mean():.3f} held out, of {len(recall)} questions", flush=True
        )
    unboosted = weights * [name not in BOOSTS for name in names]
    full = np.percentile((features @ unboosted).max(axis=1), 90)
    return {name: round(float(weight / full), 4) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path, required=True)
    parser.add_argument("--realtalk", type=Path, nargs="*", default=[])
    parser.add_argument("--xquad", type=Path, nargs="*", default=[], help="the English file first")
    parser.add_argument("--vectors", type=Path, help="a file of your own in which to keep the vectors between runs")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with temporary_home() as home, suppress(KeyboardInterrupt):
        set_up_django(home)
        from rollbook_core.providers.local import default_embedder

        embedder = Remembering(default_embedder(), arguments.vectors)
        talks = [
            ("LoCoMo", read_conversation(each, "", bare=False)) for each in json.loads(arguments.locomo.read_bytes())
        ]
        talks += [
            ("REALTALK", read_realtalk(json.loads(file.read_bytes()), "", bare=False)) for file in arguments.realtalk
        ]
        weights = json.loads(WEIGHTS.read_bytes())
        for kind, threads in (("turn", True), ("note", False)):
            weights[kind] = fitted(kind, list(of_conversations(talks, embedder, threads=threads)), 10)
        weights["note"] |= {name: min(weights["note"][name], most) for name, most in NOTE_BOOSTS.items()}
        if arguments.xquad:
            weights["passage"] = fitted("passage", list(of_paragraphs(arguments.xquad, embedder)), 3)
        print(written := json.dumps(weights, indent=2))
        if arguments.write:
            WEIGHTS.write_text(written + "\n")


if __name__ == "__main__":
    main()
