"""Fitting a reader of terms and vectors, and a network, in NumPy."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex

from benchmarks.changes.cases import BOTH, BYSTANDER, FIRSTS, LASTING, LATERS, OTHERS, PASSING, QUESTIONS, Case
from memory_app.changes.model import Network, Reader, unit
from memory_app.changes.vocabulary import STYLES, Array, Cue, Vocabulary, keys_of, term_of
from rollbook_core.search.arrays import stretches
from rollbook_core.search.terms import Kind, document_terms, query_terms

# The terms have their say too, so the vector's own odds count as their root.
VECTORS_SHARE = 0.5
# A word in a topic's list counts as this many texts that hold it.
LISTED = 2
FIGURES = 1_000
# A term points to this many topics at most.
SLOTS = 6
HIDDEN, STEPS, BATCH, RATE, DECAY = 16, 1_500, 96, 0.012, 0.004
_WORDS = Path(__file__).with_name("words.toml")


@dataclass(frozen=True)
class Choice:
    """Rows of features, of which those that are `right` should score highest. None may be."""

    features: Array
    right: Array
    weight: float


class Example(NamedTuple):
    text: str
    topic: str
    styles: tuple[bool | None, ...]
    """For each of `STYLES`: whether it is one, or None if it does not say."""


def _examples(cases: Sequence[Case]) -> Iterator[Example]:
    for case in cases:
        topic, both = case.attribute, case.kind == BOTH
        first, question = (False, False, False, both), (None, None, None, both)
        if case.kind in (FIRSTS, BYSTANDER):
            styles: list[tuple[bool | None, ...]] = [(False, False, False, None)] * len(case.texts)
        elif case.kind == LATERS:
            styles = [(True, False, False, None)] * len(case.texts)
        elif case.kind == QUESTIONS:
            styles = [(None,) * len(STYLES)] * len(case.texts)
        elif case.kind == LASTING:
            styles = [first, question]
        else:
            styles = [first, (case.changes or case.kind == PASSING, both, case.kind == OTHERS, both), question]
        yield from (Example(text, topic, style) for text, style in zip(case.texts, styles, strict=False))


def fit_reader(cases: Sequence[Case], embedder: Any, left_out: Set[str]) -> Reader:
    names = [name for name in _words()[0] if name not in left_out]
    examples = [each for each in _examples(cases) if each.topic not in left_out]
    places = {name: place for place, name in enumerate(names)}
    topics = np.array([places.get(each.topic, -1) for each in examples])
    styles = np.array([each.styles for each in examples], float)
    vectors = embedder.embed([each.text for each in examples])
    centre = vectors.mean(axis=0)
    vectors = unit(vectors - centre)
    directions = VECTORS_SHARE * _directions(vectors[topics >= 0], topics[topics >= 0], len(names))
    probes = [_probe(vectors[~np.isnan(column)], column[~np.isnan(column)] > 0) for column in styles.T]
    vocabulary = _vocabulary([each.text for each in examples], names, topics, styles)
    return Reader(vocabulary, centre, np.vstack([directions, *probes]).astype(np.float32))


def _directions(vectors: Array, topics: Array, count: int) -> Array:
    """A row for each topic, by softmax regression."""
    weights = np.zeros((count, vectors.shape[1]), np.float32)
    np.add.at(weights, topics, vectors)
    weights, random = 12 * unit(weights), np.random.default_rng(0)
    descent = _Descent([weights], 0.15, 300)
    for batch in random.integers(len(vectors), size=(descent.steps, 512)):
        odds = np.exp((scores := vectors[batch] @ weights.T) - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        odds[np.arange(len(batch)), topics[batch]] -= 1
        descent.step([odds.T @ vectors[batch] / len(batch) + 5e-6 * weights])
    return weights


class _Descent:
    """Adam, at a rate that falls to nothing. It changes the parts in place."""

    def __init__(self, parts: Sequence[Array], rate: float, steps: int) -> None:
        self.steps, self._rate, self._done = steps, rate, 0
        self._parts = [(part, 0 * part, 0 * part) for part in parts]

    def step(self, slopes: Sequence[Array]) -> None:
        self._done += 1
        rate = self._rate * (1 - self._done / self.steps)
        for (part, momentum, square), slope in zip(self._parts, slopes, strict=True):
            momentum += 0.1 * (slope - momentum)
            square += 0.01 * (slope * slope - square)
            part -= rate * momentum / (np.sqrt(square / (1 - 0.99**self._done)) + 1e-8)


def _probe(vectors: Array, wanted: Array) -> Array:
    """The direction of the wanted ones, by ridge regression."""
    weighted = vectors.T * np.where(wanted, 0.5 / wanted.mean(), 0.5 / (1 - wanted.mean())).astype(np.float32)
    penalty = 2 / wanted.mean() * np.eye(vectors.shape[1])
    return np.asarray(np.linalg.solve(weighted @ vectors + penalty, weighted @ (2.0 * wanted - 1)))


def _vocabulary(texts: Sequence[str], names: Sequence[str], topics: Array, styles: Array) -> Vocabulary:
    """A term points to a topic by that topic's share of its texts, and to a style by their log odds."""
    of_topics, of_cues = _words()
    listed, held = [of_topics[name] for name in names], list(map(_keys_in, texts))
    keys = np.unique(np.concatenate([*held, *listed, *of_cues]))
    rows, owners = keys.searchsorted(np.concatenate(held)), np.repeat(np.arange(len(held)), list(map(len, held)))
    counts, cues = np.zeros((len(keys), len(names)), np.float32), np.zeros((len(keys), len(Cue)), np.bool_)
    np.add.at(counts, (rows, topics[owners]), topics[owners] >= 0)
    for column, words in enumerate(listed):
        counts[keys.searchsorted(words), column] += LISTED
    for cue, words in enumerate([*of_cues, _common(texts)]):
        cues[np.isin(keys, words), cue] = True
    leanings = []
    for column in styles.T:
        yes, no = (np.bincount(rows, (column == value)[owners], len(keys)) for value in (1, 0))
        usual = yes.sum() / (yes.sum() + no.sum())
        leanings.append(np.log((yes / usual + 3) / (no / (1 - usual) + 3)))
    likeliest, shares = np.zeros((2, len(keys), SLOTS), np.float32)
    totals, every = counts.sum(axis=1) + 1, np.arange(len(keys))
    for slot in range(SLOTS):
        likeliest[:, slot] = best = counts.argmax(axis=1)
        shares[:, slot], counts[every, best] = counts[every, best] / totals, 0
    columns = (cues, np.column_stack(leanings).astype(np.float16), likeliest.astype(np.int16), shares)
    return Vocabulary(keys, *(np.pad(each, [(0, 1), (0, 0)]) for each in columns))


_term_of = cache(term_of)


def _common(texts: Sequence[str]) -> Array:
    """The frequent words that seldom have a capital inside a sentence, and in Chinese those that are listed."""
    inside = Counter(word for text in texts for word in regex.findall(r"(?<=[\p{Ll},] )\p{Latin}+", text))
    words = [word for word, count in inside.items() if word.islower() and count > 4 * inside[word.title()] + 8]
    chinese = regex.findall(r"\p{Han}{2}", _WORDS.read_text(encoding="utf-8"), overlapped=True)
    return keys_of(np.array(list(map(_term_of, {*words, *chinese})), np.int64))


@cache
def _keys_in(text: str) -> Array:
    return keys_of(np.array(list(document_terms(text).counts), np.int64))


@cache
def _words() -> tuple[dict[str, Array], list[Array]]:
    """The keys of the words that are listed for each topic, and for each cue."""
    written = tomllib.loads(_WORDS.read_text(encoding="utf-8"))

    def keys(words: str, terms_of: Callable[[str], list[int]] = lambda word: [term_of(word)]) -> Array:
        spelt = " ".join(written["lists"][word[1:]] if word[0] == "@" else word for word in words.split())
        terms = [term for word in spelt.replace("'", "").split() for term in terms_of(word)]
        return np.unique(keys_of(np.array(terms, np.int64)))

    def pairs(phrase: str) -> list[int]:
        return [term.hash for term in query_terms(phrase) if term.kind is Kind.PHRASE] or [term_of(phrase)]

    cues = written["cues"] | {"figure": " ".join(map(str, range(FIGURES)))}
    of_cues = [keys(cues[cue.name.lower()]) for cue in Cue if cue is not Cue.COMMON]
    return {name: keys(words, pairs) for name, words in written["topics"].items()}, of_cues


def averaged(networks: Sequence[Network]) -> Network:
    """One network that gives the mean of their scores, which varies less than any one of them."""
    inner, bias, outer, offset = zip(*networks, strict=True)
    return Network(np.hstack(inner), np.hstack(bias), np.hstack(outer) / len(networks), np.mean(offset, axis=0))


def fit_network(choices: Sequence[Choice], *, may_abstain: bool) -> Network:
    """By softmax loss. With `may_abstain`, "none of them" is one more option, with a score of 0."""
    random, every = np.random.default_rng(0), np.vstack([choice.features for choice in choices])
    mean, spread, width = every.mean(axis=0), every.std(axis=0) + 1e-3, every.shape[1]
    features, sizes = ((every - mean) / spread).astype(np.float32), np.array([len(each.right) for each in choices])
    shares = np.concatenate([each.right / max(each.right.sum(), 1) for each in choices]).astype(np.float32)
    starts = sizes.cumsum() - sizes
    start = random.normal(0, 0.15, (width, HIDDEN)), np.zeros(HIDDEN), random.normal(0, 0.2, HIDDEN), np.full(1, -2)
    parts = [part.astype(np.float32) for part in start]
    descent = _Descent(parts, RATE, STEPS)
    weights = np.array([choice.weight for choice in choices])
    for batch in random.choice(len(choices), (STEPS, BATCH), p=weights / weights.sum()):
        rows, owners = stretches(starts[batch], sizes[batch]), np.repeat(np.arange(BATCH), sizes[batch])
        given = features[rows]
        hidden = np.maximum(given @ parts[0] + parts[1], 0)
        odds = np.exp((hidden @ parts[2] + parts[3]).clip(-40, 40))
        totals = (np.bincount(owners, odds) + may_abstain).astype(np.float32)
        errors = (odds / totals[owners] - shares[rows]) / BATCH
        back = np.outer(errors, parts[2]) * (hidden > 0)
        slopes = given.T @ back + DECAY * parts[0], back.sum(axis=0), errors @ hidden + DECAY * parts[2], errors.sum()
        descent.step(slopes)
    inner = parts[0] / spread[:, None]
    return Network(*(part.astype(np.float32) for part in (inner, parts[1] - mean @ inner, parts[2], parts[3])))
