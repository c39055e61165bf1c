"""Fitting a reader of vectors, and a network, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.changes.cases import BOTH, CHANGE, LASTING, OTHERS, PLAIN, Case
from memory_app.changes.model import Array, Network, Reader, unit
from memory_app.changes.topics import lexicon

SHRINKAGE = 0.7
HIDDEN, STEPS, BATCH, RATE, DECAY = 16, 1_500, 96, 0.015, 0.006


@dataclass(frozen=True)
class Choice:
    """Rows of features, of which those that are `right` should score highest. None may be."""

    features: Array
    right: Array
    weight: float


def fit_reader(cases: Sequence[Case], embedder: Any, left_out: set[str]) -> Reader:
    """A topic's direction is its mean, in the space that evens out how one fact's statements and question differ."""
    changes = [case for case in cases if case.changes]
    triples = embedder.embed([text for case in changes for text in case.texts[:3]]).reshape(len(changes), 3, -1)
    centre = triples.mean(axis=(0, 1))
    triples = unit(triples - centre)
    within = (triples - triples.mean(axis=1, keepdims=True)).reshape(-1, len(centre))
    spreads, axes = np.linalg.eigh(within.T @ within)
    evening = axes / np.sqrt(spreads / spreads.mean() + SHRINKAGE)
    evened, attributes = triples @ evening, np.array([case.attribute for case in changes])
    means = np.array([unit(evened[attributes == topic]).sum(axis=(0, 1)) for topic in lexicon().topics])
    for case in cases:
        if case.kind in (LASTING, BOTH, OTHERS) and case.attribute in lexicon().topics:
            texts = unit(unit(embedder.embed(case.texts) - centre) @ evening)
            means[lexicon().topics.index(case.attribute)] += texts.sum(axis=0)
    topics = unit(means) @ evening.T / np.linalg.norm(evened, axis=-1).mean()
    probes = [_probe(cases, kinds, embedder, centre) for kinds in ((CHANGE, PLAIN), (BOTH,), (OTHERS,))]
    counted = np.array([topic not in left_out for topic in lexicon().topics], np.float32)
    return Reader(centre, np.vstack([topics, *probes]).astype(np.float32), counted)


def _probe(cases: Sequence[Case], kinds: Sequence[str], embedder: Any, centre: Array) -> Array:
    """By ridge regression, the direction of the second statements of these kinds."""
    firsts = [case.texts[0] for case in cases]
    seconds = [case for case in cases if len(case.texts) > 2]
    vectors = unit(embedder.embed([*firsts, *(case.texts[1] for case in seconds)]) - centre)
    wanted = np.array([False] * len(firsts) + [case.kind in kinds for case in seconds])
    weighted = vectors.T * np.where(wanted, 0.5 / wanted.mean(), 0.5 / (1 - wanted.mean()))
    penalty = 1 / wanted.mean() * np.eye(len(centre))
    return np.asarray(np.linalg.solve(weighted @ vectors + penalty, weighted @ (2.0 * wanted - 1)))


def fit_network(choices: Sequence[Choice], *, may_abstain: bool) -> Network:
    """Softmax loss, by Adam. With `may_abstain`, "none of them" is one more option, with a score of 0."""
    random, every = np.random.default_rng(0), np.vstack([choice.features for choice in choices])
    mean, spread, width = every.mean(axis=0), every.std(axis=0) + 1e-3, every.shape[1]
    shape = len(choices), max(len(choice.right) for choice in choices)
    features, shares, present = (np.zeros(each, np.float32) for each in ((*shape, width), shape, shape))
    for number, choice in enumerate(choices):
        rows = number, slice(len(choice.right))
        features[rows], present[rows] = (choice.features - mean) / spread, 1
        shares[rows] = choice.right / max(choice.right.sum(), 1)
    start = random.normal(0, 0.15, (width, HIDDEN)), np.zeros(HIDDEN), random.normal(0, 0.2, HIDDEN), np.full(1, -2)
    parts = [part.astype(np.float32) for part in start]
    momenta, squares = [0 * part for part in parts], [0 * part for part in parts]
    weights = np.array([choice.weight for choice in choices])
    for step, batch in enumerate(random.choice(len(choices), (STEPS, BATCH), p=weights / weights.sum()), 1):
        given = features[batch].reshape(-1, width)
        hidden = np.maximum(given @ parts[0] + parts[1], 0)
        odds = np.exp((hidden @ parts[2] + parts[3]).clip(-40, 40)).reshape(BATCH, -1) * present[batch]
        errors = ((odds / (odds.sum(axis=1, keepdims=True) + may_abstain) - shares[batch]) / BATCH).ravel()
        back = np.outer(errors, parts[2]) * (hidden > 0)
        slopes = given.T @ back + DECAY * parts[0], back.sum(axis=0), errors @ hidden + DECAY * parts[2], errors.sum()
        for part, momentum, square, slope in zip(parts, momenta, squares, slopes, strict=True):
            momentum += 0.1 * (slope - momentum)
            square += 0.01 * (slope * slope - square)
            part -= RATE * (1 - step / STEPS) * momentum / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    inner = parts[0] / spread[:, None]
    return Network(*(part.astype(np.float32) for part in (inner, parts[1] - mean @ inner, parts[2], parts[3])))
