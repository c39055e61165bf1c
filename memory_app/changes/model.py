"""What benchmarks/changes fits: what a text's terms and vector say of it, and three small networks."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from memory_app.changes.vocabulary import Array, Vocabulary
from rollbook_core.providers.calibration import Calibration

NETWORKS = ("answers", "follows", "replaces")
# Two runs of one model agree on the centre of the background almost exactly, and two models hardly at all.
SAME_MODEL = 0.98


class Network(NamedTuple):
    """One hidden layer. It gives the features along the first axis a score, to be compared by softmax."""

    inner: Array
    bias: Array
    outer: Array
    offset: Array

    def __call__(self, features: Array) -> Array:
        hidden = np.maximum(features.reshape(len(features), -1).T @ self.inner + self.bias, 0)
        return np.asarray(hidden @ self.outer + self.offset).reshape(features.shape[1:])


@dataclass(frozen=True, eq=False)
class Reader:
    """How to read texts by their terms, and by one embedder's vectors."""

    vocabulary: Vocabulary
    centre: Array
    directions: Array | None = None
    """One for each topic, and then one for each of `STYLES`. Only for a known embedder."""


@dataclass(frozen=True, eq=False)
class Model:
    reader: Reader
    answers: Network
    """Which memory speaks to a question."""
    follows: Network
    """Which later memory, if any, outdates one that does."""
    replaces: Network
    """Which earlier memory, if any, a new one outdates. It sees no question."""


@lru_cache(maxsize=32)
def model_for(calibration: Calibration) -> Model:
    """An embedder is known by its vectors, under whatever name or provider it is run."""
    weights, centre = _weights(), calibration.centre
    known = weights["signature"]
    if known.shape == centre.shape and unit(known) @ unit(centre) >= SAME_MODEL:
        reader = Reader(vocabulary(), weights["centre"], weights["directions"].astype(np.float32))
        return Model(reader, *_networks(weights, "own"))
    return Model(Reader(vocabulary(), centre), *_networks(weights, "any"))


@cache
def vocabulary() -> Vocabulary:
    stored = Vocabulary(*(_weights()[f"vocabulary.{part.name}"] for part in fields(Vocabulary)))
    return replace(stored, shares=stored.shares.astype(np.float32))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[..., None])


def _networks(weights: Mapping[str, Array], prefix: str) -> list[Network]:
    return [Network(*(weights[f"{prefix}.{name}.{part}"] for part in Network._fields)) for name in NETWORKS]


@cache
def _weights() -> dict[str, Array]:
    with (files(__package__) / "weights.npz").open("rb") as file:
        return dict(np.load(file))
